"""Writes small datasets under `set/` in which dataset labeled image has the box `BOX`, and summarizes loaded ones."""

import json
from collections import Counter
from pathlib import Path

import numpy as np

from support.helpers import format_voc_xml, write_coco_json, write_file, write_image_file
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.splits import load_splits

BOX = [80, 30, 120, 70]
YOLO_LINE, VOC_XML = "0 0.5 0.5 0.2 0.4\n", format_voc_xml([("cat", BOX, "")])
CSV_HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
SPLITS = {"train": "abc", "val": "de"}
SPLITS_WITH_TEST = {**SPLITS, "test": "f"}
UNSPLIT = {"all": "abcde"}
"""The stems of a dataset that defines no splits."""


def write_pairs(image, label, content=YOLO_LINE, splits=SPLITS):
    """Write an image, and a label file with `content`, for dataset stem in `splits`. Each character is one stem.

    `image` and `label` are path templates in which `{}` is the stem and `{s}` is the split. `label` may be None.
    """
    for split, stems in splits.items():
        for stem in stems:
            write_image_file("set/" + image.format(stem, s=split), seed=ord(stem))
            if label:
                write_file("set/" + label.format(stem, s=split), content)


def write_lists(file, line, splits=SPLITS, header=""):
    """Write a `file` per split with a `line` per stem. Both are templates, as in `write_pairs`."""
    for split, stems in splits.items():
        write_file("set/" + file.format(s=split), header + "".join(line.format(stem, s=split) + "\n" for stem in stems))


def write_coco(file, names, categories=None, classes=None):
    """Write a COCO `file` with one box for dataset image in `names`, whose category ids are `classes` or 1."""
    annotations = [(id, classes[id] if classes else 1, (80, 30, 40, 40), {}) for id in range(len(names))]
    return write_coco_json(f"set/{file}", list(enumerate(names)), annotations, categories or {1: "cat"})


def make_labelme_json(*shapes):
    """Return LabelMe JSON for `shapes`, dataset of which is (shape type, points, extra keys)."""
    shapes = [{"label": "cat", "shape_type": kind, "points": points, **extra} for kind, points, extra in shapes]
    return json.dumps({"shapes": shapes, "imagePath": "..\\renamed.jpg", "imageWidth": 200, "imageHeight": 100})


def load_datasets(data="set", skip_invalid=False):
    return load_splits(locate_dataset(str(data)), None, skip_invalid)


def get_stems(datasets):
    """Return dataset split's sorted stems as a string. A holdout is merged with `train` under the key `all`."""
    stems = {split: sorted(Path(path).stem for path in dataset.paths) for split, dataset in datasets.items()}
    if datasets["val"].holdout:
        stems["all"] = sorted(stems.pop("train") + stems.pop("val"))
    return {split: "".join(names) for split, names in stems.items()}


def count_classes(datasets):
    return dict(Counter(dataset.names[index] for dataset in datasets.values() for index in dataset.classes))


def count_issues(datasets):
    return dict(sum((Counter(dataset.issues.count_by_kind()) for dataset in datasets.values()), Counter()))


def assert_dataset(splits, data="set", name="cat", background_count=0):
    """Assert that `data` has the stems in `splits`, with `BOX` of the class `name`. Return its issue counts."""
    datasets = load_datasets(data)
    count = len("".join(splits.values())) - background_count
    assert (get_stems(datasets), count_classes(datasets)) == (splits, {name: count})
    boxes = np.concatenate([dataset.boxes for dataset in datasets.values()])
    np.testing.assert_allclose(boxes, [BOX] * count, atol=1e-3)
    return count_issues(datasets)
