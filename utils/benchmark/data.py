"""Copies a dataset into YOLO's layout, which every tool can read and the peers may write caches into."""

import shutil
from pathlib import Path

import numpy as np

from yolocs.data.dataset import Dataset
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.splits import read_splits
from yolocs.io.images.codec import read_image, write_image
from yolocs.ops.boxes import xyxy_to_cxcywh
from yolocs.ops.letterbox import fit_shape, resize_image
from yolocs.runtime.yaml_files import write_yaml


def copy_dataset(data: str, directory: Path, counts: dict[str, int | None], long_side: int | None) -> dict[str, int]:
    """Copy the dataset `data` to `directory`, and return the number of images written per split.

    Each split is repeated or truncated to its entry in `counts`. With `long_side`, images are resized to it, in pixels.
    """
    datasets, written = read_splits(locate_dataset(data), ["train", "val"]), {}
    for split, dataset in datasets.items():
        images, labels = directory / "images" / split, directory / "labels" / split
        images.mkdir(parents=True)
        labels.mkdir(parents=True)
        written[split] = counts[split] or len(dataset)
        for output_index in range(written[split]):
            index = output_index % len(dataset)
            source = Path(dataset.paths[index])
            suffix = ".jpg" if long_side else source.suffix
            if output_index >= len(dataset):
                content = (images / f"{index}{suffix}").read_bytes()
                (images / f"{output_index}{suffix}").write_bytes(_pad_image(content, output_index // len(dataset)))
            elif long_side:
                shape = fit_shape(dataset.get_shape(index), (long_side, long_side))
                write_image(images / f"{output_index}{suffix}", resize_image(read_image(source), shape))
            else:
                shutil.copyfile(source, images / f"{output_index}{suffix}")
            (labels / f"{output_index}.txt").write_text(_format_labels(dataset, index))
    names = list(datasets["train"].names)
    write_yaml(
        directory / "data.yaml", {"path": str(directory), "train": "images/train", "val": "images/val", "names": names}
    )
    return written


def _pad_image(content: bytes, length: int) -> bytes:
    """Return the same pixels in a longer file, since YOLOCS counts byte-identical images once and its peers do not."""
    if content.startswith(b"\xff\xd8"):  # a JPEG comment segment
        return content[:2] + b"\xff\xfe" + (length + 2).to_bytes(2) + bytes(length) + content[2:]
    return content + bytes(length)


def _format_labels(dataset: Dataset, image_index: int) -> str:
    """Return an image's YOLO label file. An object with a polygon is written as its first ring."""
    lines, size = [], dataset.shapes[image_index, ::-1]
    for index in dataset.get_object_indices(image_index):
        polygon, points = dataset.get_polygon(index), xyxy_to_cxcywh(dataset.boxes[index]).reshape(2, 2)
        if len(polygon):
            points = polygon[: np.isnan(polygon[:, 0]).argmax()]
        lines.append(" ".join([str(dataset.classes[index]), *(f"{value:.6f}" for value in (points / size).flat)]))
    return "\n".join(lines) + "\n"
