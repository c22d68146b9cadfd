"""Writes a dataset's images, labels and YAML in the directory layout of YOLO, COCO or Pascal VOC."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from yolocs.data.dataset import Dataset
from yolocs.data.formats.coco import serialize_coco
from yolocs.data.formats.voc import serialize_voc
from yolocs.data.formats.yolo import serialize_yolo
from yolocs.data.listing import LABEL_SUFFIXES, get_stem
from yolocs.io.images.codec import IMAGE_SUFFIXES
from yolocs.io.text_outputs import CONVERTED_YAML, make_output_stems, sanitize_file_name
from yolocs.runtime.log import create_progress_bar
from yolocs.runtime.yaml_files import write_yaml

SplitPaths = tuple[str, str | None]
"""The YAML's image path and annotation path for a split. The latter is None for YOLO, where it is implicit."""


def write_dataset(
    output_directory: Path, datasets: Mapping[str, Dataset], format: str, flat: bool = False
) -> list[list[str]]:
    """Copy the images of `datasets`, write their labels and a YAML, and return the image file names of each split.

    Args:
        output_directory: An empty directory.
        datasets: The dataset of each split.
        format: `yolo`, `coco` or `voc`.
        flat: Whether to write a single YOLO split without a subdirectory, as Label Studio requires.
    """
    declaration: dict[str, Any] = {}
    annotations = {}
    write_split = {"yolo": _write_yolo_split, "coco": _write_coco_split, "voc": _write_voc_split}[format]
    file_names = _make_file_names(datasets, is_voc=format == "voc")
    for (split, dataset), names in zip(datasets.items(), file_names, strict=True):
        split_name = "" if flat and format == "yolo" else split
        declaration[split], annotations[split] = write_split(output_directory, split_name, dataset, names)
    if any(annotations.values()):
        declaration["annotations"] = annotations
    class_names = list(next(iter(datasets.values())).names)
    write_yaml(output_directory / CONVERTED_YAML, declaration | {"nc": len(class_names), "names": class_names})
    return file_names


def _write_yolo_split(root: Path, split: str, dataset: Dataset, names: list[str]) -> SplitPaths:
    _copy_images(dataset, root / "images" / split, names)
    for image_index, name in enumerate(names):
        _write_text(root / "labels" / split / f"{get_stem(name)}.txt", serialize_yolo(dataset, image_index))
    return f"images/{split}", None


def _write_coco_split(root: Path, split: str, dataset: Dataset, names: list[str]) -> SplitPaths:
    image_path, label_path = f"images/{split}", f"annotations/instances_{split}.json"
    _copy_images(dataset, root / image_path, names)
    _write_text(root / label_path, serialize_coco(dataset, names))
    return image_path, label_path


def _write_voc_split(root: Path, split: str, dataset: Dataset, names: list[str]) -> SplitPaths:
    for image_index, name in enumerate(names):
        _write_text(root / "Annotations" / f"{get_stem(name)}.xml", serialize_voc(dataset, image_index, name))
    _copy_images(dataset, root / "JPEGImages", names)
    _write_text(root / f"ImageSets/Main/{split}.txt", "".join(f"{get_stem(name)}\n" for name in names))
    return f"ImageSets/Main/{split}.txt", "Annotations"


def _make_file_names(datasets: Mapping[str, Dataset], is_voc: bool) -> list[list[str]]:
    """Return each split's image file names. Stems are unique per split, or across splits in VOC's shared directory."""
    splits = [dataset.paths.tolist() for dataset in datasets.values()]
    names = []
    for paths in [[path for split in splits for path in split]] if is_voc else splits:
        suffixes = [os.path.splitext(path)[1] for path in paths]
        stems = [_sanitize_voc_stem(stem) if is_voc else stem for stem in make_output_stems(paths)]
        # Truncating or sanitizing the stems may have made two of them equal again.
        sanitized = [sanitize_file_name(stem) + suffix for stem, suffix in zip(stems, suffixes, strict=True)]
        names += [stem + suffix for stem, suffix in zip(make_output_stems(sanitized), suffixes, strict=True)]
    remaining = iter(names)
    return [[next(remaining) for _ in split] for split in splits]


def _sanitize_voc_stem(stem: str) -> str:
    """Make `stem` safe for VOC's list files, whose readers split at spaces and treat `a.jpg` as a full file name."""
    stem = "_".join(stem.split())
    return stem.replace(".", "_") if stem.lower().endswith((*IMAGE_SUFFIXES, *LABEL_SUFFIXES)) else stem


def _copy_images(dataset: Dataset, directory: Path, names: list[str]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    with create_progress_bar("copying images", len(names)) as bar:
        for path, name in zip(dataset.paths.tolist(), names, strict=True):
            shutil.copyfile(path, directory / name)
            bar.update()


def _write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
