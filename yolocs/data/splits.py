"""Reads the splits of a `DatasetSpec` into datasets that share one list of classes, and summarizes them."""

import filecmp
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from yolocs.data import coco2017
from yolocs.data.builder import DatasetBuilder
from yolocs.data.classes import (
    find_unmatched_names,
    format_names,
    match_classes,
    merge_class_names,
    validate_class_count,
)
from yolocs.data.dataset import Dataset, concatenate_datasets
from yolocs.data.discovery.dataset_yaml import YAML_SUFFIXES
from yolocs.data.discovery.declared_splits import check_undeclared_images, select_split_files
from yolocs.data.discovery.file_types import describe_unsupported_format
from yolocs.data.discovery.owners import JOIN_ADVICE, find_owner_specs
from yolocs.data.discovery.search import discover_splits
from yolocs.data.duplicates import drop_copies
from yolocs.data.formats.annotations import disable_gc
from yolocs.data.formats.yolo import get_yolo_label_path
from yolocs.data.holdout import split_holdout
from yolocs.data.join import is_unnamed, read_joined_splits
from yolocs.data.label_cache import Splits, read_cached_splits
from yolocs.data.listing import LABEL_SUFFIXES, list_tree
from yolocs.data.spec import SPLITS, DatasetSpec, SplitSource
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path, format_paths
from yolocs.runtime.log import format_count, log

MAX_ERRORS_SHOWN = 100
_DEPENDENCY_SUFFIXES = (*LABEL_SUFFIXES, *YAML_SUFFIXES, ".names", ".labels")


def load_splits(spec: DatasetSpec, splits: Sequence[str] | None, skip_invalid: bool = False) -> dict[str, Dataset]:
    """Read splits as `read_splits` does, log a summary of each, and raise if they are unusable.

    Args:
        spec: The dataset to read.
        splits: The names of the splits, or None for all that exist.
        skip_invalid: Whether to exclude the images that have errors with a warning, instead of raising.
    """
    for split in ("train", "val") if splits is None else ():
        if split in spec.missing_splits:
            raise YolocsError(spec.missing_splits[split])
    datasets = read_splits(spec, splits)
    errors = list(dict.fromkeys(error for dataset in datasets.values() for error in dataset.issues.errors))
    if errors:
        lines = [str(error) for error in errors[:MAX_ERRORS_SHOWN]]
        if len(errors) > MAX_ERRORS_SHOWN:
            lines.append(f"and {len(errors) - MAX_ERRORS_SHOWN:,} more, which `yolocs check` lists")
        report = "\n  ".join([f"{format_count(len(errors), 'error')} in {spec.display_name}:", *lines])
        if not skip_invalid or not all(len(dataset) for dataset in datasets.values()):
            raise YolocsError(f"{report}\nFix them, or pass --skip-invalid to leave those images out.")
        log.warning(report)
    for split, dataset in datasets.items():
        log.info("\n".join(describe_split(split, dataset)))
        if message := describe_missing_labels(split, dataset):
            raise YolocsError(message)
    return datasets


def read_splits(spec: DatasetSpec, splits: Sequence[str] | None = None) -> dict[str, Dataset]:
    """Read `splits`, or all that exist if it is None. Errors in single files are recorded in `Dataset.issues`."""
    datasets = read_joined_splits(spec, splits, _read_member) if spec.members else _read_single_source(spec, splits)
    for split in datasets.keys() - {"train"} if "train" in datasets else ():
        _report_shared_images(datasets["train"], datasets[split])
    for split in splits or ():
        if split not in datasets:
            raise YolocsError(f"{spec.display_name} has no {split} split")
    return {split: datasets[split] for split in splits or datasets}


def _read_member(spec: DatasetSpec, splits: Sequence[str] | None) -> Splits:
    """Read those of `splits` that one source of a joined dataset has."""
    if spec.members:
        return read_joined_splits(spec, splits, _read_member)
    if splits and spec.has_declared_splits:
        has_val = spec.declares_split("val")
        if not (splits := [split for split in splits if spec.declares_split(*_get_splits_to_read([split], has_val))]):
            return {}
    datasets = _read_single_source(spec, splits)
    for split in splits or datasets:
        if split in datasets and (message := describe_missing_labels(split, datasets[split])):
            raise YolocsError(message)  # the other sources' objects would hide it
    return datasets


def _read_single_source(spec: DatasetSpec, splits: Sequence[str] | None) -> Splits:
    """Read a dataset that is not joined, and split a holdout from `train` if it has no val split."""
    with disable_gc():
        parts = (_read_declared_splits if spec.has_declared_splits else _discover_and_read_splits)(spec, splits)
    name_lists = [part.names for split_parts in parts.values() for part in split_parts]
    named = [names for names in name_lists if not is_unnamed(names)]
    names = validate_class_count(merge_class_names(named or name_lists), format_path(spec.reference))
    if spec.names and not (is_unnamed(spec.names) and named):
        names = spec.names
    elif len(set(named)) == 1:
        names = named[0]
    _validate_part_names(spec, parts, names)
    datasets = {
        split: concatenate_datasets([_align_classes(part, names, split, spec) for part in split_parts])
        for split, split_parts in parts.items()
    }
    if not (spec.keeps_copies or spec.is_coco):  # COCO's scores must cover exactly the official images
        datasets = {split: drop_copies(dataset) for split, dataset in datasets.items()}
    for dataset in list(datasets.values())[:1]:
        dataset.issues.extend([*spec.issues, *check_undeclared_images(spec, splits is None)])
    if "train" in datasets and "val" not in datasets and not spec.declares_split("val"):
        if spec.missing_val_error:
            raise YolocsError(spec.missing_val_error)
        train, val = split_holdout(datasets.pop("train"), spec)
        datasets = {"train": train, "val": val, **datasets}
    return datasets


def _validate_part_names(spec: DatasetSpec, parts: dict[str, list[Dataset]], names: tuple[str, ...]) -> None:
    """Raise where parts with different classes would be matched to `names` by index."""
    labeled = [[part for part in split_parts if len(part.boxes)] for split_parts in parts.values()]
    named = [part for split_parts in labeled for part in split_parts if not is_unnamed(part.names)]
    has_different_lists = len({part.names for part in named}) > 1
    for part in named if has_different_lists else ():
        if missing := find_unmatched_names(part.names, names):
            cause = f"names lacks classes of {format_path(part.directories[0])}: {format_names(missing)}"
            raise YolocsError(f"{spec.display_name}: {cause}. {JOIN_ADVICE}")
    for split_parts in labeled:
        unnamed = [part for part in split_parts if is_unnamed(part.names)]
        if unnamed and (has_different_lists or len(unnamed) < len(split_parts)):
            raise YolocsError(
                f"{spec.display_name}: the labels of {format_path(unnamed[0].directories[0])} have class indices, "
                f"while others have class names. Add names to the YAML, in the order of those indices. {JOIN_ADVICE}"
            )


def _align_classes(dataset: Dataset, names: tuple[str, ...], split: str, spec: DatasetSpec) -> Dataset:
    """Remap `dataset` to `names`, by index if its classes are unnamed. Give COCO's text labels their category ids."""
    if spec.is_coco and not dataset.category_ids and len(dataset.names) == len(coco2017.CATEGORY_IDS):
        dataset = replace(dataset, category_ids=coco2017.CATEGORY_IDS)
    if dataset.names == names:
        return dataset
    if is_unnamed(dataset.names) and len(dataset.names) <= len(names):
        return dataset.remap_classes(names, np.arange(len(dataset.names)))
    indices = match_classes(dataset.names, names, f"the {split} labels", format_path(spec.reference))
    return dataset.remap_classes(names, indices)


def _get_splits_to_read(splits: Sequence[str], has_val: bool) -> list[str]:
    """Return `splits`, with `train` in place of `val` if the validation images must be held out of it."""
    return list(dict.fromkeys("train" if split == "val" and not has_val else split for split in splits))


def _read_declared_splits(spec: DatasetSpec, splits: Sequence[str] | None) -> dict[str, list[Dataset]]:
    """Return the parts of each split: one dataset per `SplitSource`, each with its own cache entry."""
    owners = find_owner_specs(spec)

    def read_part(source: SplitSource) -> Dataset:
        owner = owners.get(source, spec)

        def build_part(dependencies: list[str]) -> Splits:
            selection = select_split_files(source, owner, dependencies)
            dependencies += selection.images
            return {"part": DatasetBuilder(selection, owner).build()}

        # The result also depends on which other sources use the same annotations.
        peers = [other for other in chain(*spec.splits.values()) if other.annotations == source.annotations]
        settings = owner.root, owner.search_directory, owner.names, owner.options
        dataset = read_cached_splits((source, settings, source.annotations and peers), build_part)["part"]
        dataset.issues.extend(owner.issues if source in owners else ())
        return dataset

    return {
        split: [read_part(source) for source in spec.get_split_sources(split)]
        for split in _get_splits_to_read(splits or list(spec.splits), spec.declares_split("val"))
    }


def _discover_and_read_splits(spec: DatasetSpec, splits: Sequence[str] | None) -> dict[str, list[Dataset]]:
    """Infer the splits from the files below `spec.root`, and return each as a list of one dataset."""

    def build_splits(dependencies: list[str]) -> Splits:
        tree = list_tree(spec.root, is_search=True)
        dependencies += tree.directories + tree.images
        dependencies += (path for path in tree.other_files if path.lower().endswith(_DEPENDENCY_SUFFIXES))
        selections = discover_splits(tree, spec)
        required = _get_splits_to_read(splits or SPLITS, "val" in selections)
        if "train" in required and "val" in selections and "val" not in required:
            required.append("val")  # without it, the caller would split a holdout from train
        return {split: DatasetBuilder(selections[split], spec).build() for split in required if split in selections}

    key = spec.root, spec.names, spec.options, tuple(splits or ())
    return {split: [dataset] for split, dataset in read_cached_splits(key, build_splits).items()}


def _report_shared_images(train: Dataset, other: Dataset) -> None:
    """Add an issue to `other` for each image that is also in `train`, as the same file or a byte-identical copy."""
    train_paths = dict(zip(train.signatures.tolist(), train.paths.tolist(), strict=True))
    for signature, path in zip(other.signatures.tolist(), other.paths.tolist(), strict=True):
        if (match := train_paths.get(signature)) and (match == path or filecmp.cmp(match, path, shallow=False)):
            other.issues.add("shared", path, 0, "" if match == path else f"a copy of {format_path(match)}")


def describe_split(split: str, dataset: Dataset, show_paths: bool = False) -> list[str]:
    """Return the lines that summarize a split's counts, sources and issues, and its paths if `show_paths`."""
    object_count = int(dataset.is_ordinary.sum())
    line = f"{split + ':':<9}{format_count(len(dataset), 'image')}, {format_count(object_count, 'object')}"
    if polygon_count := int(np.count_nonzero(np.diff(dataset.point_offsets))):
        line += f", {polygon_count:,} with polygons"
    if dataset.holdout and not dataset.sources:
        line += " (held out of the training images, since the dataset has no val split)"
    paths = [f"from {format_path(path)}" for path in dataset.source_paths] if show_paths else []
    sources = [
        f"{format_count(summary.image_count, 'image')} from {format_paths(summary.reference)}"
        + (", held out of its training images" if summary.is_held_out else "")
        for summary in dataset.sources
    ]
    return [line, *(f"         {detail}" for detail in [*sources, *paths, *dataset.issues.format_summary()])]


def describe_missing_labels(split: str, dataset: Dataset) -> str | None:
    """Return an error message if a split other than `test` has images but no ordinary objects, or else None."""
    if split == "test" or dataset.is_ordinary.any() or not len(dataset):
        return None
    if issue := next((issue for issue in dataset.issues if issue.kind == "unread"), None):
        return f"the {split} split has no labelled objects: {describe_unsupported_format(issue.file, issue.detail)}"
    example = get_yolo_label_path(str(dataset.paths[0]))
    return f"the {split} split has no labelled objects. In YOLO's layout, {dataset.paths[0]} would have {example}"
