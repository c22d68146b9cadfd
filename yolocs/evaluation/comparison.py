"""The contents of `comparison.json`, and their printed tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from yolocs.data.classes import format_names
from yolocs.evaluation.bootstrap import CONFIDENCE_LEVEL, compute_mean_interval
from yolocs.evaluation.loop import DEFAULT_CONFIDENCE
from yolocs.evaluation.summary import MAX_CLASSES_LISTED
from yolocs.runtime.files import format_path, format_paths
from yolocs.runtime.log import format_count
from yolocs.structures import Array

EXTREME_CLASS_COUNT = 5
"""If there are too many classes to list, the number of each model's largest gains, and of its largest losses."""
MIN_RELIABLE_IMAGES = 30
"""With fewer images, a percentile interval is noticeably too narrow."""
MIN_CLASS_IMAGES = 10
"""A class in fewer images gets no interval: in one image, for example, every resample has nearly the same AP."""


class ModelScores(NamedTuple):
    """One model's scores on the classes that it can predict and that have objects."""

    per_class: dict[str, dict[str, Any]]
    """The `per_class` entry of `metrics.json`."""
    resampled_ap: dict[str, Array]
    """The (resamples,) AP of each class."""


def summarize_scores(scores: ModelScores, baseline: ModelScores, shared_names: Sequence[str]) -> dict[str, Any]:
    """Return a model's AP over the classes in `shared_names`, and for each class, with the changes from `baseline`."""

    def summarize_classes(names: Sequence[str]) -> dict[str, Any]:
        def average_metric(model: ModelScores, key: str) -> float:
            return float(np.mean([model.per_class[name][key] for name in names]))

        summary: dict[str, Any] = {key: average_metric(scores, key) for key in ("AP", "AP50")}
        if scores is baseline or not baseline.per_class.keys() >= set(names):
            return summary | {"AP_change": None, "AP_change_interval": None}
        differences = np.array([scores.resampled_ap[name] - baseline.resampled_ap[name] for name in names])
        change = summary["AP"] - average_metric(baseline, "AP")
        return summary | {"AP_change": change, "AP_change_interval": compute_mean_interval(differences)}

    per_class = {name: summarize_classes([name]) for name in scores.per_class}
    for name, summary in per_class.items():
        if scores.per_class[name]["images"] < MIN_CLASS_IMAGES:
            summary["AP_change_interval"] = None
    return summarize_classes(shared_names) | {"per_class": per_class}


def format_comparison(comparison: dict[str, Any], verbose: bool) -> str:
    """Format the tables of `comparison`. With `verbose`, they list any number of classes."""
    models, level = comparison["models"], f"{CONFIDENCE_LEVEL:.0%}"
    rows = [["", "model", "px", "MB", "ms", "AP50", "AP", "change", f"{level} interval", ""]]
    for number, model in enumerate(models, 1):
        costs = [str(model["imgsz"]), f"{model['size_bytes'] / 1e6:.1f}", f"{model['latency_ms']:.1f}"]
        scores = [f"{model['AP50']:.3f}", f"{model['AP']:.3f}", *_format_change(model)]
        rows.append([str(number), format_path(model["weights"]), *costs, *scores])
    images = format_count(comparison["images"], "image")
    title = f"\nOn {format_paths(comparison['data'])} ({comparison['split']}, {images})"
    if skipped := comparison["skipped_images"]:
        title += f". PARTIAL SCORE: {format_count(skipped, 'image')} with errors left out"
    lines = [title, *_align_columns(rows, left_aligned=(0, 1, 9))]
    if len(comparison["instances"]) > 1:
        lines += ["", *_format_class_table(comparison, verbose)]
    lines.append(
        f"\nChanges are in AP, from model 1. Each interval is from {comparison['resamples']:,} paired resamples of the "
        "images.\nIt does not include the variation between training runs. ms is the median for one decoded image."
    )
    if comparison["images"] < MIN_RELIABLE_IMAGES:
        lines.append(f"With only {images}, the intervals are too narrow to rely on.")
    if excluded := comparison["excluded_classes"]:
        lines.append(f"Not in the overall AP, because a model lacks them: {format_names(excluded)}.")
    lowest_confidence = max(DEFAULT_CONFIDENCE, min(model["conf_thres"] for model in models))
    lines += [
        f"Model {number} has NMS inside that drops the scores below {model['conf_thres']:g}, which lowers its AP. "
        "Export it without NMS."
        for number, model in enumerate(models, 1)
        if model["conf_thres"] > lowest_confidence
    ]
    return "\n".join(lines)


def _format_change(scores: dict[str, Any]) -> list[str]:
    """Return the cells for the change in AP, its interval, and their interpretation."""
    if scores["AP_change_interval"] is None:
        return ["" if scores["AP_change"] is None else f"{scores['AP_change']:+.3f}", "", ""]
    low, high = scores["AP_change_interval"]
    conclusion = "higher" if low > 0 else "lower" if high < 0 else "not significant"
    return [f"{scores['AP_change']:+.3f}", f"{low:+.3f} to {high:+.3f}", conclusion]


def _format_class_table(comparison: dict[str, Any], verbose: bool) -> list[str]:
    """Return the lines that give each class's AP. An asterisk marks a change whose interval excludes 0."""
    models, names = comparison["models"], list(comparison["instances"])
    footer = [f"* The class's {CONFIDENCE_LEVEL:.0%} interval excludes 0. An interval needs {MIN_CLASS_IMAGES} images."]
    if not verbose and len(names) > MAX_CLASSES_LISTED:
        extremes: set[str] = set()
        for model in models[1:]:
            changes = {name: scores["AP_change"] for name, scores in model["per_class"].items() if scores["AP_change"]}
            ranked = sorted(changes, key=changes.__getitem__)
            extremes.update(ranked[:EXTREME_CLASS_COUNT], ranked[-EXTREME_CLASS_COUNT:])
        footer.append(f"These are the largest changes; --verbose lists all {len(names):,} classes.")
        names = [name for name in names if name in extremes]
    rows = [["class", "instances", "AP 1"]]
    rows[0] += [cell for number in range(2, len(models) + 1) for cell in (f"AP {number}", "change ")]
    for name in names:
        rows.append(row := [name, f"{comparison['instances'][name]:,}"])
        for index, model in enumerate(models):
            scores = model["per_class"].get(name)
            row.append(f"{scores['AP']:.3f}" if scores else "-")
            if index:
                change, _, conclusion = _format_change(scores) if scores else ("", "", "")
                row.append(change + ("*" if conclusion in ("higher", "lower") else " "))
    return [*_align_columns(rows, left_aligned=(0,)), *footer]


def _align_columns(rows: list[list[str]], left_aligned: tuple[int, ...]) -> list[str]:
    """Return one line per row, with the cells right-aligned, except in the columns of `left_aligned`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'<' if index in left_aligned else '>'}{width}" for index, width in enumerate(widths)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]
