"""The `check` command: reads a dataset as training would, decodes every image, and reports all issues."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from yolocs.config.command_settings import CheckConfig
from yolocs.data.dataset import Dataset
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.duplicates import decode_thumbnails, find_near_duplicates
from yolocs.data.issues import ERROR, ISSUE_DESCRIPTIONS, DatasetIssue
from yolocs.data.label_size import read_orientation
from yolocs.data.loading.composition import MIN_SIDE
from yolocs.data.spec import DatasetSpec
from yolocs.data.splits import describe_missing_labels, describe_split, read_splits
from yolocs.io.images.codec import measure_intensity_range
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path, format_paths, serialize_paths, split_paths
from yolocs.runtime.log import format_count, log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.run_directories import create_run_directory
from yolocs.structures import Array
from yolocs.visualization.drawing import SHEET_SIZE, save_contact_sheets


def check(config: CheckConfig) -> dict[str, Any]:
    """Check the dataset `config.data`, write `report.json` and plots to a new run directory, and return the report."""
    imgsz = config.imgsz or 640
    try:
        spec = locate_dataset(config.data)
        datasets = read_splits(spec)
    except YolocsError as error:  # with --json, scripts get a report even if nothing can be read
        if not config.json:
            raise
        failure = DatasetIssue(ERROR, " + ".join(split_paths(config.data)), 0, str(error))
        return {"data": serialize_paths(config.data), "splits": {}, "errors": [_serialize_issue(failure)]}
    location = " + ".join(split_paths(spec.reference))

    directories = [directory for dataset in datasets.values() for directory in dataset.directories]
    output = OutputDirectory(create_run_directory(config.project, config.name, config.exist_ok, directories))
    intensity_range = measure_intensity_range(datasets["train"].paths.tolist()) if "train" in datasets else None
    datasets = {split: replace(dataset, intensity_range=intensity_range) for split, dataset in datasets.items()}
    thumbnails = {split: _verify_images(split, dataset) for split, dataset in datasets.items()}
    if "train" in datasets and "val" in datasets:
        _report_near_duplicates(datasets["train"], datasets["val"], thumbnails)
    if "val" in datasets and datasets["val"].is_ordinary.any():
        for index in np.flatnonzero(datasets["val"].class_counts == 0):
            datasets["val"].issues.add("unscored", location, 0, datasets["val"].names[index])
    for dataset in datasets.values():
        is_tiny = (dataset.get_box_sizes(imgsz).min(axis=1) <= MIN_SIDE) & dataset.is_ordinary
        for index in dataset.image_indices[is_tiny]:
            dataset.issues.add("tiny", dataset.paths[index])

    errors = list(dict.fromkeys(error for dataset in datasets.values() for error in dataset.issues.errors))
    causes = [cause for split, cause in spec.missing_splits.items() if split != "test"]
    causes += filter(None, (describe_missing_labels(split, dataset) for split, dataset in datasets.items()))
    errors += (DatasetIssue(ERROR, location, 0, cause.removeprefix(f"{spec.reference}: ")) for cause in causes)
    names = next((dataset.names for dataset in datasets.values()), spec.names)
    report = {
        "data": serialize_paths(spec.reference),
        "names": list(names),
        "imgsz": imgsz,
        "folder": str(output.path),
        "splits": {split: _summarize_split(dataset, imgsz) for split, dataset in datasets.items()},
        "sources": (sources := _summarize_sources(spec, datasets)),
        "errors": [_serialize_issue(error) for error in errors],
    }
    output.write_text("report.json", json.dumps(report, indent=2) + "\n")
    if not config.noplots:
        with output.stage_files() as staging_directory:
            _save_plots(datasets, staging_directory)

    log.info(f"data:    {spec.display_name}, {format_count(len(names), 'class', 'classes')}")
    for split, dataset in datasets.items():
        log.info("\n".join(describe_split(split, dataset, show_paths=True)))
    if "test" in spec.missing_splits:
        log.info(f"test:    {spec.missing_splits['test']}")
    for summary in sources:
        log.info(_format_source_table(summary))
    log.info(_format_class_table(names, datasets, imgsz))
    log.info("\n  ".join([f"\n{format_count(len(errors), 'error')}" + (":" if errors else "."), *map(str, errors)]))
    suffix = "" if config.noplots else ", with plots beside it"
    log.info(f"Every issue is listed in {format_path(output.path / 'report.json')}{suffix}")
    return report


def _verify_images(split: str, dataset: Dataset) -> dict[int, Array]:
    """Decode every image, record errors and EXIF rotations as issues, and return the thumbnails by image index.

    Before training, only headers and trailers are read. Decoding also finds corruption in the middle of a file.
    """
    thumbnails, paths = {}, dataset.paths.tolist()
    for index, result in enumerate(decode_thumbnails(dataset, f"decoding {split}")):
        if isinstance(result, YolocsError):
            dataset.issues.append(DatasetIssue.from_error(result, paths[index]))
            continue
        thumbnails[index] = result
        if read_orientation(paths[index]) > 1:
            dataset.issues.add("turned", paths[index])
    return thumbnails


def _report_near_duplicates(train: Dataset, val: Dataset, thumbnails: dict[str, dict[int, Array]]) -> None:
    """Add an issue to `val` for each near-duplicate of a training image, unless it is reported as an exact copy."""
    copies = {issue.file for issue in val.issues if issue.kind == "shared"}
    train_paths, val_paths = train.paths[list(thumbnails["train"])], val.paths[list(thumbnails["val"])]
    for index, matches in find_near_duplicates(list(thumbnails["train"].values()), list(thumbnails["val"].values())):
        if val_paths[index] not in copies:
            val.issues.add("near_duplicate", val_paths[index], 0, f"like {format_path(train_paths[matches[0]])}")


def _serialize_issue(issue: DatasetIssue) -> dict[str, Any]:
    cause = ": ".join(filter(None, (ISSUE_DESCRIPTIONS.get(issue.kind), issue.detail)))  # errors have no description
    return {"kind": issue.kind, "file": issue.file, "line": issue.line or None, "cause": cause}


def _compute_box_sides(dataset: Dataset, imgsz: int) -> Array:
    """Return the square root of each ordinary box's area, in pixels at the image size `imgsz`."""
    return np.sqrt(dataset.get_box_sizes(imgsz)[dataset.is_ordinary].prod(axis=1))


def _summarize_split(dataset: Dataset, imgsz: int) -> dict[str, Any]:
    sides = _compute_box_sides(dataset, imgsz)
    return {
        "paths": list(dataset.source_paths),
        "images": len(dataset),
        "instances": int(dataset.is_ordinary.sum()),
        "per_class": dict(zip(dataset.names, dataset.class_counts.tolist(), strict=True)),
        "box_side_percentiles": {str(rank): float(np.percentile(sides, rank)) for rank in (5, 50, 95) if len(sides)},
        "counts": dataset.issues.count_by_kind(),
        "notes": [_serialize_issue(issue) for issue in dataset.issues if issue.kind != ERROR],
    }


def _summarize_sources(spec: DatasetSpec, datasets: dict[str, Dataset]) -> list[dict[str, Any]]:
    """Return, for each source of a joined dataset, its image counts and its classes before and after the join."""
    references = (member.spec.reference for member in spec.members)
    entries: dict[str, Any] = {reference: {"data": reference, "images": {}, "classes": {}} for reference in references}
    for split, dataset in datasets.items():
        for summary in dataset.sources:
            entry = entries[summary.reference]
            entry["images"][split] = summary.image_count
            for name, joined_name, count in summary.classes:
                counts = entry["classes"].setdefault(name, {"joined_as": joined_name, "instances": {}})["instances"]
                counts[split] = counts.get(split, 0) + count
    return list(entries.values())


def _format_source_table(summary: dict[str, Any]) -> str:
    width, splits = max(map(len, ("class", *summary["classes"]))), summary["images"]
    lines = [
        f"\nsource:  {format_paths(summary['data'])}, {format_count(len(summary['classes']), 'class', 'classes')}",
        f"  {'class':<{width}}{''.join(f'{split:>10}' for split in splits)}",
    ]
    for name, entry in summary["classes"].items():
        joined_name = entry["joined_as"]
        change = "   dropped" if joined_name is None else "" if joined_name == name else f"   -> {joined_name}"
        lines.append(f"  {name:<{width}}{''.join(f'{count:10,}' for count in entry['instances'].values())}{change}")
    return "\n".join(lines)


def _format_class_table(names: tuple[str, ...], datasets: dict[str, Dataset], imgsz: int) -> str:
    """Return a table of each class's object count per split, and its median box side in pixels at `imgsz`."""
    width = max(map(len, ("class", *names)))
    counts = [dataset.class_counts for dataset in datasets.values()]
    classes = np.concatenate([[], *(dataset.classes[dataset.is_ordinary] for dataset in datasets.values())])
    sides = np.concatenate([[], *(_compute_box_sides(dataset, imgsz) for dataset in datasets.values())])
    lines = [f"\n{'class':<{width}}{''.join(f'{split:>10}' for split in datasets)}   median side at {imgsz} px"]
    for index, name in enumerate(names):
        side = f"{np.median(sides[classes == index]):14.0f}" if (classes == index).any() else ""
        lines.append(f"{name:<{width}}{''.join(f'{split_counts[index]:10,}' for split_counts in counts)}{side}")
    return "\n".join(lines)


def _save_plots(datasets: dict[str, Dataset], directory: Path) -> None:
    """Save label charts for the first split, and a contact sheet of labeled images for each split."""
    from yolocs.visualization.charts import save_label_charts

    for dataset in list(datasets.values())[:1]:
        save_label_charts(directory, *dataset.get_normalized_labels(), dataset.names)
    for split, dataset in datasets.items():
        invalid_paths = {error.file for error in dataset.issues.errors}
        shuffled = np.random.default_rng(0).permutation(len(dataset)).tolist()
        # Images with an EXIF rotation come first, since only inspection shows if their labels are for the raw pixels.
        rotated_paths = {issue.file for issue in dataset.issues if issue.kind == "turned"}
        rotated = [index for index in shuffled if dataset.paths[index] in rotated_paths][: SHEET_SIZE // 2]
        order = dict.fromkeys(rotated + shuffled)
        if indices := [index for index in order if dataset.paths[index] not in invalid_paths][:SHEET_SIZE]:
            sheet = directory / f"{split}_labels.jpg", [dataset.get_labels(index) for index in indices]
            shapes = [dataset.get_shape(index) for index in indices]
            save_contact_sheets(dataset.paths[indices].tolist(), shapes, [sheet], dataset.intensity_range)
