"""Reading datasets in common layouts gives the expected boxes, or an error that names the cause."""

import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from support.helpers import (
    format_voc_xml,
    hash_directory,
    load_dataset_split,
    write_coco_json,
    write_file,
    write_image_file,
    write_yolo_dataset,
)

from yolocs import YolocsError
from yolocs.config.hyp import Hyp
from yolocs.data import label_cache, splits
from yolocs.data.dataset import AnnotationType
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.issues import DatasetIssues
from yolocs.data.loading.image_cache import ImageCache
from yolocs.runtime.distributed import DistributedContext

BOX = [80, 30, 120, 70]


def assert_boxes(dataset, boxes, classes):
    np.testing.assert_allclose(dataset.boxes, boxes, atol=1e-3)
    assert dataset.classes.tolist() == classes


@pytest.mark.parametrize(
    "label",
    [
        "\ufeff0 0.5 0.5 0.2 0.4\r\n",
        "\n\n0\t0.5\t0.5\t0.2\t0.4  \n\n",
        "0 0.5 0.5 0.2 0.4",
        "0.0 5e-1 .5 2E-1 0.4\r",
        "0 0,5 0,5 0,2 0,4",
        "0,0.5,0.5,0.2,0.4,\n,,,,",
        "0, 0.5, 0.5, 0.2, 0.4",
        "0;0,5;0,5;0,2;0,4",
        "0 0.4 0.3 0.6 0.3 0.5 0.7",
    ],
)
def test_yolo_line_variants_give_the_same_box(label):
    dataset = load_dataset_split(write_yolo_dataset(label))
    assert_boxes(dataset, [BOX], [0])
    assert not dataset.issues


def test_one_file_may_mix_boxes_and_polygons():
    dataset = load_dataset_split(write_yolo_dataset("0 0.5 0.5 0.2 0.4\n1 0 0 0.5 0 0.5 1\n"))
    assert_boxes(dataset, [BOX, [0, 0, 100, 100]], [0, 1])
    assert (len(dataset.get_polygon(0)), dataset.get_polygon(1)[:3].tolist()) == (0, [[0, 0], [100, 0], [100, 100]])


def test_clipped_duplicate_and_empty_boxes_are_counted_and_the_image_is_kept():
    lines = ["0 0.5 0.5 0.2 0.4"] * 2 + ["1 0.5 0.5 0 0.4", "1 1.0001 0.5 0.2 0.4", "1 -0.0004 0.5 0.2 0.4"]
    dataset = load_dataset_split(write_yolo_dataset("\n".join(lines)))
    assert_boxes(dataset, [BOX, [180.02, 30, 200, 70], [0, 30, 19.92, 70]], [0, 1, 1])
    assert dataset.issues.count_by_kind() == {"zero_size": 1, "repeated": 1, "clipped": 2}


def test_all_errors_are_listed_at_once_with_file_and_line():
    lines = [
        "0 100 50 40 40",
        "0.7 .5 .5 .2 .2",
        "",
        "2 .5 .5 .2 .2",
        "0 .5 .5 .2",
        "0 nan .5 .2 .2",
        "cat .5 .5 .2 .2",
    ]
    data = write_yolo_dataset("\n".join([*lines, "0 .5 .5 -.2 .2", "0 1.5 .5 .2 .2", "0 .5 .5 .2 .2 .9"]))
    write_file("set/labels/val/a.txt", "-1 .5 .5 .2 .2")
    with pytest.raises(YolocsError) as raised:
        load_dataset_split(data)
    causes = {1: "pixels", 2: "integer", 4: "class 2 is not among 0 to 1", 5: "4 values", 6: "'nan'", 7: "'cat'"}
    for line, cause in (causes | {8: "negative width", 9: "outside its image", 10: "score"}).items():
        assert any(f"train/a.txt:{line}: " in text and cause in text for text in str(raised.value).splitlines()), cause
    assert "val/a.txt:1: " in str(raised.value)


def test_one_based_class_indices_get_a_hint():
    with pytest.raises(YolocsError, match=r"a.txt:2: class 2 .* look 1-based"):
        load_dataset_split(write_yolo_dataset("1 .5 .5 .2 .2\n2 .5 .5 .2 .2"))


def test_skip_invalid_excludes_whole_images_and_counts_them():
    data = write_yolo_dataset()
    write_image_file("set/images/train/b.jpg")
    write_file("set/labels/train/b.txt", "0 .5 .5 .2 .2\n9 .5 .5 .2 .2")
    write_file("set/images/train/c.jpg", write_image_file("whole.jpg").read_bytes()[:900])
    write_file("set/images/train/d.png", b"")
    with pytest.raises(YolocsError, match=r"(?s)3 errors.*c.jpg: .*truncated.*d.png: .*empty.*b.txt:2"):
        load_dataset_split(data)
    dataset = load_dataset_split(data, skip_invalid=True)
    assert_boxes(dataset, [BOX], [0])
    assert (len(dataset), dataset.issues.count_by_kind()) == (1, {"skipped": 3})


def test_background_images_are_kept_but_a_split_without_labels_raises():
    data = write_yolo_dataset()
    write_image_file("set/images/train/b.jpg")
    write_image_file("set/images/train/c.jpg")
    write_file("set/labels/train/c.txt", "")
    write_file("set/labels/train/gone.txt", "0 .5 .5 .2 .2")
    assert len(load_dataset_split(data)) == 3
    assert load_dataset_split(data).issues.count_by_kind() == {"orphan": 1, "background": 2}
    shutil.rmtree("set/labels/train")
    with pytest.raises(YolocsError, match=r"no labelled objects.*set/labels/train/a.txt"):
        load_dataset_split(data)


@pytest.mark.parametrize("working_directory", [".", "set", "set/train"])
def test_roboflow_yaml_resolves_from_any_working_directory(working_directory, monkeypatch):
    for split in ("train", "valid"):
        write_image_file(f"set/{split}/images/a.jpg")
        write_file(f"set/{split}/labels/a.txt", "0 .5 .5 .2 .4")
    text = "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n"
    text += "nc: 1\nnames: ['a']\nroboflow: {version: 2}"
    data = write_file("set/data.yaml", text).absolute()
    monkeypatch.chdir(working_directory)
    assert_boxes(load_dataset_split(data, "val"), [BOX], [0])
    with pytest.raises(YolocsError, match=r"(?s)not found. Tried:.*/test/images.*set/test/images"):
        locate_dataset(str(data)).get_split_sources("test")


def test_path_that_matches_two_directories_is_rejected():
    data = write_yolo_dataset()
    write_image_file("images/train/other.jpg")
    with pytest.raises(YolocsError, match=r"could be .* or "):
        load_dataset_split(data)


def test_windows_list_file_with_unicode_names_and_adjacent_labels_is_read():
    write_image_file("set[1]/images/träin/猫.JPG", format="JPEG")
    write_file("set[1]/images/träin/猫.txt", "0 .5 .5 .2 .4")
    write_file("set[1]/train.txt", "\ufeffimages\\träin\\猫.JPG\r\n\r\n")
    data = write_file("set[1]/d.yaml", "train: train.txt\nval: images\\träin\nnames: {0: 猫}")
    assert_boxes(load_dataset_split(data), [BOX], [0])
    assert load_dataset_split(data, "val").names == ("猫",)
    assert load_dataset_split(data, "val").issues.count_by_kind() == {"shared": 1}


def test_system_files_are_ignored_and_classes_txt_gives_names():
    write_yolo_dataset().unlink()
    for name in (".DS_Store", "._a.jpg", "Thumbs.db", ".ipynb_checkpoints/a-checkpoint.jpg"):
        write_file(f"set/images/train/{name}", b"\0\1")
    write_file("set/labels/train/classes.txt", "cat\r\ndog\r\n")
    dataset = load_dataset_split("set", "val")
    assert len(load_dataset_split("set")) == 1
    assert load_dataset_split("set").issues == []
    assert dataset.names == ("cat", "dog")
    assert dataset.classes[0] == 1
    with pytest.raises(YolocsError, match=r"classes.txt lists cat, dog, but .* dog, cat"):
        load_dataset_split(write_yolo_dataset(names="[dog, cat]"))


def test_yaml_values_are_read_as_text_and_download_scripts_are_not_run():
    data = write_yolo_dataset(names="[no, on, 007, 1e3, null]\ndownload: |\n  open('ran', 'w')")
    assert load_dataset_split(data).names == ("no", "on", "007", "1e3", "null")
    assert Hyp.load(str(write_file("hyp.yaml", "lr0: 1e-3"))).lr0 == 0.001
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("nc: 3", "nc is 3, but there are 2 names"),
        ("names: [a]", "data.yaml:4: .*'names' appears twice"),
        ("anotations: {}", "did you mean 'annotations'"),
        ("a:\xa01\nb: 2", "non-breaking spaces"),
        ("label_size: big", "unknown label_size 'big'"),
        ("encoding: klingon", "unknown encoding"),
        ("\tx: [", "data.yaml:4: not valid YAML"),
    ],
)
def test_invalid_yaml_error_names_the_cause(extra, message):
    data = write_yolo_dataset()
    with pytest.raises(YolocsError, match=message):
        load_dataset_split(write_file(data, data.read_text() + extra))


def test_copy_of_a_training_image_in_val_is_reported():
    data = write_yolo_dataset()
    shutil.copy("set/images/train/a.jpg", "set/images/val/copy.jpg")
    issues = load_dataset_split(data, "val").issues
    assert [Path(issue.file).name for issue in issues if issue.kind == "shared"] == ["copy.jpg"]


def test_holdout_is_stable_when_the_dataset_moves_and_grows():
    def write_and_get_holdout(root, count):
        for index in range(count):
            write_image_file(f"{root}/images/{index}.jpg", 16, 16, seed=index)
            write_file(f"{root}/labels/{index}.txt", "0 .5 .5 .5 .5")
        train, val = ({Path(path).stem for path in load_dataset_split(root, split).paths} for split in ("train", "val"))
        assert (len(train | val), train & val) == (count, set())
        return val

    expected = write_and_get_holdout("here", 60)
    assert 6 <= len(expected) <= 20
    assert {stem for stem in write_and_get_holdout("moved-and-grown", 90) if int(stem) < 60} == expected


def test_coco_ids_category_order_supercategories_and_crowds_are_read():
    for name in ("a.jpg", "b.jpg", "unnamed.jpg"):
        write_image_file(f"set/train/{name}")
        write_image_file(f"set/valid/{name}")
    crowd = {"iscrowd": 1, "segmentation": {"counts": [3, 5], "size": [100, 200]}}
    annotations = [("x-1", 90, (80, 30, 40, 40), {}), ("x-1", 1, (0, 0, 9, 9), crowd)]
    file = write_coco_json(
        "set/train/_annotations.coco.json", [("x-1", "a.jpg"), (7, "b.jpg")], annotations, {90: "z", 1: "a", 5: "m"}
    )
    content = json.loads(file.read_text())
    for category in content["categories"]:
        category["supercategory"] = "things"
    content["categories"].append({"id": 0, "name": "things", "supercategory": "none"})
    file.write_text(json.dumps(content))
    write_coco_json(
        "set/valid/_annotations.coco.json",
        [(1, "a.jpg")],
        [(1.0, 2.0, (80, 30, 40, 40), {})],
        {2: " z", 3: "m", 4: "a"},
    )

    train, val = load_dataset_split("set"), load_dataset_split("set", "val")
    assert train.names == ("a", "m", "z")
    assert train.category_ids == (1, 5, 90)
    assert val.names == train.names
    assert val.category_ids == (4, 3, 2)
    assert [*map(json.loads, train.ids)] == [7, "x-1"]
    assert train.annotation_types.tolist() == [AnnotationType.ORDINARY, AnnotationType.CROWD]
    assert (train.issues.count_by_kind()["unlisted"], val.issues.count_by_kind()["unlisted"]) == (1, 2)
    assert_boxes(val, [BOX], [2])


def test_voc_floats_parts_difficult_objects_and_wrong_sizes_are_read():
    part = "<part><name>head</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></part>"
    objects = [("dog", (80.0, 30, 120.5, 70), part), ("cat", (1, 2, 3, 4), "<difficult>1</difficult>")]
    for stem in ("a", "b", "unlisted"):
        write_image_file(f"set/JPEGImages/{stem}.jpg")
        write_file(f"set/Annotations/{stem}.xml", format_voc_xml(objects, 100, 50))
    write_file("set/ImageSets/Main/train.txt", "a\r\n")
    write_file("set/ImageSets/Main/val.txt", "b")
    dataset = load_dataset_split("set")
    assert_boxes(dataset, [[80, 30, 120.5, 70], [1, 2, 3, 4]], [1, 0])
    assert dataset.names == ("cat", "dog")
    assert dataset.get_shape(0) == (100, 200)
    assert dataset.annotation_types.tolist() == [0, AnnotationType.DIFFICULT]
    assert dataset.issues.count_by_kind() == {"stated_size": 1, "difficult": 1, "unlisted": 1}


YOLO_LINE = "1 0.500000 0.500000 0.200000 0.400000\n"
VOC_XML = format_voc_xml([("dog", BOX, "<occluded>0</occluded>")])
TOOL_EXPORTS = {
    "CVAT YOLO 1.1": (
        "obj_train_data/{}.jpg",
        {"obj_train_data/{}.txt": YOLO_LINE, "obj.names": "cat\ndog\n", "obj.data": "classes = 2"},
    ),
    "CVAT Ultralytics": (
        "images/train/{}.jpg",
        {
            "labels/train/{}.txt": YOLO_LINE,
            "train.txt": "".join(f"data/images/train/{stem}.jpg\n" for stem in "abcdef"),
            "data.yaml": "names:\n  0: cat\n  1: dog\npath: .\ntrain: train.txt\n",
        },
    ),
    "CVAT VOC": (
        "JPEGImages/{}.jpg",
        {"Annotations/{}.xml": VOC_XML, "ImageSets/Main/default.txt": "\n".join("abcdef"), "labelmap.txt": "#"},
    ),
    "CVAT COCO": ("images/default/{}.jpg", {"annotations/instances_default.json": "{}.jpg"}),
    "Label Studio YOLO": (
        "images/{}.jpg",
        {"labels/{}.txt": YOLO_LINE, "classes.txt": "cat\ndog\n", "notes.json": "{}"},
    ),
    "Label Studio VOC": ("images/{}.jpg", {"Annotations/{}.xml": VOC_XML}),
    "Label Studio COCO": ("images/{}.jpg", {"result.json": "../../label-studio\\media/upload/1/{}.jpg"}),
    "labelImg YOLO": ("{}.jpg", {"{}.txt": YOLO_LINE, "classes.txt": "cat\ndog\n"}),
    "labelImg VOC": ("{}.jpg", {"{}.xml": VOC_XML}),
    "Roboflow VOC": ("train/{}.jpg", {"train/{}.xml": VOC_XML, "README.roboflow.txt": "exported"}),
    "Roboflow COCO": ("train/{}.jpg", {"train/_annotations.coco.json": "{}.jpg"}),
}


@pytest.mark.parametrize("tool", TOOL_EXPORTS)
def test_annotation_tool_exports_are_read_unmodified(tool):
    image_name, files = TOOL_EXPORTS[tool]
    for stem in "abcdef":
        write_image_file("set/" + image_name.format(stem))
    for name, content in files.items():
        if content.endswith("{}.jpg"):
            annotations = [(id, 1, (80, 30, 40, 40), {"segmentation": []}) for id in range(6)]
            write_coco_json(f"set/{name}", enumerate(map(content.format, "abcdef")), annotations, {0: "cat", 1: "dog"})
        else:
            for stem in "abcdef":
                write_file("set/" + name.format(stem), content)
    expected, train, val = hash_directory("set"), load_dataset_split("set"), load_dataset_split("set", "val")
    assert [split.names[index] for split in (train, val) for index in split.classes] == ["dog"] * 6
    np.testing.assert_allclose(np.concatenate([train.boxes, val.boxes]), [BOX] * 6)
    assert (train.issues, hash_directory("set")) == ([], expected)


@pytest.mark.parametrize("has_declared_splits", [True, False])
def test_label_cache_is_used_and_invalidated_by_changes(monkeypatch, has_declared_splits):
    monkeypatch.setattr(label_cache, "MIN_IMAGES", 1)
    monkeypatch.setattr(label_cache, "MTIME_RESOLUTION_NS", 10**7)
    data, label = write_yolo_dataset(), Path("set/labels/train/a.txt")
    if not has_declared_splits:
        write_file(data, "names: [cat, dog]")

    def load_from_cache():
        """Load once to fill the cache, and again with `DatasetBuilder` disabled, so that only a cache hit succeeds."""
        time.sleep(0.03)
        fresh = load_dataset_split(data)
        with monkeypatch.context() as patch:
            patch.setattr(splits, "DatasetBuilder", None)
            cached = load_dataset_split(data)
        assert (cached.boxes.tolist(), cached.issues) == (fresh.boxes.tolist(), fresh.issues)
        return cached

    expected = hash_directory("set")
    assert (load_from_cache().classes.tolist(), hash_directory("set")) == ([0], expected)
    stat = label.stat()
    label.write_text(label.read_text().replace("0", "1", 1))
    os.utime(label, ns=(stat.st_atime_ns, stat.st_mtime_ns))  # the size and mtime are unchanged
    assert load_from_cache().classes.tolist() == [1]
    write_image_file("set/images/train/b.jpg")
    assert len(load_from_cache()) == 2
    write_file("set/labels/train/b.txt", "0 .5 .5 .1 .1")
    assert load_from_cache().classes.tolist() == [1, 0]
    write_file(data, data.read_text().replace("cat, dog", "x, y, z"))
    assert load_from_cache().names == ("x", "y", "z")


def test_image_cache_modes_are_equal_and_an_edit_invalidates_the_disk_cache():
    data = write_yolo_dataset()
    for seed in (1, 2):
        write_image_file("set/images/train/a.jpg", seed=seed)
        dataset = load_dataset_split(data)
        expected = ImageCache(dataset, 64, "off", DistributedContext())(0)
        for cache in (ImageCache(dataset, 64, mode, DistributedContext()) for mode in ("auto", "ram", "disk", "disk")):
            assert cache.mode != "off"
            assert all(np.array_equal(cache(0), expected) for _ in range(2))


def test_labels_are_stored_in_flat_arrays():
    dataset = load_dataset_split(write_yolo_dataset("0 0 0 .5 0 .5 1"))
    arrays = [value for value in vars(dataset).values() if not isinstance(value, tuple | str | DatasetIssues | None)]
    assert arrays
    assert all(isinstance(array, np.ndarray) and not array.dtype.hasobject for array in arrays)


@pytest.mark.parametrize(
    ("name", "expected"), [("bccd", (205, 87, 3)), ("aquarium", (448, 127, 7)), ("coco-tiny", (80, 80, 80))]
)
def test_real_datasets_have_the_expected_counts(real_data, name, expected):
    train, val = load_dataset_split(real_data / name), load_dataset_split(real_data / name, "val")
    assert (len(train), len(val), len(train.names)) == expected
