"""Writes `report.html`, a self-contained page with the worst images, and `suspects.csv`."""

import base64
import hashlib
import json
import os
from functools import partial
from importlib.resources import files
from string import Template
from typing import Any

import cv2
import numpy as np

from yolocs.data.dataset import Dataset
from yolocs.evaluation.error_analysis.error_types import ErrorAnalysis, ErrorType, analyze_errors
from yolocs.evaluation.error_analysis.errors import (
    MIN_MEAN_F1,
    LabelIssue,
    compute_error_costs,
    count_confused_pairs,
    find_label_issues,
)
from yolocs.evaluation.evaluator import CONFIDENCES, Evaluator, Scores
from yolocs.io.text_outputs import escape_csv_formula, open_csv
from yolocs.ops.boxes import box_intersections, box_sizes, xyxy_to_xywh
from yolocs.ops.letterbox import fit_shape, resize_image
from yolocs.runtime.files import format_path, format_paths
from yolocs.runtime.log import format_count, log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.threads import prefetch_map
from yolocs.structures import Array, Image, Shape

IMAGE_SIDE, CROP_SIDE = 800, 288
MAX_JPEG_BYTES_PER_PIXEL = 0.25
"""The size limit of an embedded JPEG. Noisy images are encoded at a lower quality to keep the page small."""
CROP_SCALE, MIN_CROP_SIDE = 2.2, 96
"""The side of a label issue's crop as a multiple of its box's longer side, and the minimum side in source pixels."""
MAX_BOXES = 1000
MAX_IMAGE_CARDS, MAX_ISSUE_CARDS = 36, 120
SLIDER_STEP = 10
"""The step of the confidence slider, in indices of `CONFIDENCES`."""
THREADS = 4
_TEMPLATE_FILES = ("report.html", "report.css", "report.js")
ISSUE_COLUMNS = ("Image", "Suspicion", "Doubt", "Label", "Prediction", "Confidence", "Left", "Top", "Right", "Bottom")


def rank_images_by_errors(analysis: ErrorAnalysis) -> list[int]:
    """Return the images that have false positives or missed objects, by descending error count."""
    dataset = analysis.dataset
    false_positives = analysis.results[analysis.is_kept & (analysis.error_types >= ErrorType.BACKGROUND), 0]
    missed = dataset.image_indices[analysis.find_missed_objects()]
    image_indices = np.concatenate([false_positives.astype(np.int64), missed])
    error_counts = np.bincount(image_indices, minlength=len(dataset))
    return np.argsort(-error_counts, kind="stable")[: np.count_nonzero(error_counts)].tolist()


def build_image_card(analysis: ErrorAnalysis, min_confidence: float, image_index: int) -> dict[str, Any]:
    """Return the page's data for one image: its JPEG, its labels, and its detections above `min_confidence`.

    A label is left, top, width, height, class, and the threshold from which it is missed. A prediction is left, top,
    width, height, class, confidence, error type, and the threshold below which it is a duplicate.
    """
    dataset, span = analysis.dataset, analysis.get_image_slice(image_index)
    shape, objects = dataset.get_shape(image_index), dataset.get_object_indices(image_index)
    results, targets, duplicate_below = analysis.results[span], analysis.targets[span], analysis.duplicate_below[span]
    # The page turns a wrong class into a duplicate itself, since that depends on the slider.
    error_types = np.where(duplicate_below > 0, ErrorType.WRONG_CLASS, analysis.error_types[span])
    # Each label carries the highest confidence of its detections. From that threshold up, it is missed.
    on_object, missed_from = np.isin(error_types, (ErrorType.CORRECT, ErrorType.WRONG_CLASS)), np.zeros(len(objects))
    np.maximum.at(missed_from, np.searchsorted(objects, targets[on_object]), results[on_object, 5])
    boxes = dataset.boxes[objects].astype(np.float64)
    labels = xyxy_to_xywh(boxes).round(1), dataset.classes[objects], _round_up(missed_from)
    is_drawn = (results[:, 5] > min_confidence) & (error_types != ErrorType.IGNORED)
    confidences = _round_up(results[:, 5])
    predictions = results[:, 1:5].round(1), results[:, 6], confidences, error_types, _round_up(duplicate_below)
    return {
        "image": image_index,
        "view": [0, 0, *shape[::-1]],
        "jpeg": _encode_jpeg(dataset.read_image(image_index, _limit_shape(shape, IMAGE_SIDE))),
        "labels": np.column_stack(labels)[:MAX_BOXES].tolist(),
        "predictions": np.column_stack(predictions)[is_drawn][:MAX_BOXES].tolist(),
    }


def build_issue_card(dataset: Dataset, issue: LabelIssue) -> dict[str, Any]:
    """Return the page's data for one label issue: a JPEG crop around it, and its box followed by the other labels."""
    shape, labels = dataset.get_shape(issue.image_index), dataset.get_labels(issue.image_index)
    left, top, right, bottom = crop_box = _compute_crop_box(issue.xyxy, shape)
    crop = dataset.read_image(issue.image_index, shape)[top:bottom, left:right]
    is_in_crop = box_intersections(np.array([crop_box]), labels.xyxy)[0] > 0
    is_other_label = is_in_crop & (labels.xyxy != issue.xyxy).any(axis=1)
    boxes = np.concatenate([[issue.xyxy], labels.xyxy[is_other_label][: MAX_BOXES // 10]]).astype(np.float64)
    return {
        "image": issue.image_index,
        "view": [left, top, right - left, bottom - top],
        "jpeg": _encode_jpeg(resize_image(crop, _limit_shape((bottom - top, right - left), CROP_SIDE))),
        "boxes": xyxy_to_xywh(boxes).round(1).tolist(),
        "label": issue.label,
        "predicted": issue.predicted,
        "confidence": round(issue.confidence, 3),
    }


def _round_up(confidences: Array) -> Array:
    """Round up to one of `CONFIDENCES`, which preserves `confidence > threshold` for each of them."""
    return np.asarray(CONFIDENCES[np.searchsorted(CONFIDENCES.astype(np.float32), confidences.astype(np.float32))])


def _compute_crop_box(box: Array, shape: Shape) -> list[int]:
    """Return an xyxy square around `box`, shifted and clipped to fit in an image of `shape`."""
    size = np.array(shape[::-1])
    sides = np.minimum(size, max(MIN_CROP_SIDE, round(CROP_SCALE * float(box_sizes(box).max()))))
    corner = ((box[:2] + box[2:] - sides) / 2).round().astype(int).clip(0, size - sides)
    return [*corner.tolist(), *(corner + sides).tolist()]


def _limit_shape(shape: Shape, side: int) -> Shape:
    return shape if max(shape) <= side else fit_shape(shape, (side, side))


def _encode_jpeg(image: Image) -> str:
    """Return the RGB `image` as a base64 JPEG, at the highest quality that meets `MAX_JPEG_BYTES_PER_PIXEL`."""
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    for quality in (80, 60, 40, 20):
        data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        if len(data) <= MAX_JPEG_BYTES_PER_PIXEL * max(*image.shape, CROP_SIDE) ** 2:
            break
    return base64.b64encode(data.tobytes()).decode()


def write_report(
    evaluator: Evaluator, scores: Scores, metrics: dict[str, Any], output_directory: OutputDirectory
) -> None:
    """Write `report.html` and `suspects.csv` to `output_directory`. `metrics` is the contents of `metrics.json`."""
    dataset, confidence = evaluator.dataset, metrics["confidence"]
    analysis, confidence_index = analyze_errors(evaluator, confidence), int(np.searchsorted(CONFIDENCES, confidence))
    mean_f1 = float(scores.f1[:, confidence_index].mean())
    can_check_labels = mean_f1 >= MIN_MEAN_F1
    issues = find_label_issues(evaluator, confidence) if can_check_labels else []
    ranked_images = rank_images_by_errors(analysis)
    steps = np.arange(SLIDER_STEP, len(CONFIDENCES), SLIDER_STEP)
    steps = np.union1d(steps[CONFIDENCES[steps] >= evaluator.min_confidence], [confidence_index])
    curves = zip(scores.precision[:, steps].round(6).tolist(), scores.recall[:, steps].round(6).tolist(), strict=True)
    build_card = partial(build_image_card, analysis, CONFIDENCES[steps[0]])
    image_cards = list(prefetch_map(build_card, ranked_images[:MAX_IMAGE_CARDS], THREADS))
    issue_cards = list(prefetch_map(partial(build_issue_card, dataset), issues[:MAX_ISSUE_CARDS], THREADS))
    root = os.path.commonpath(list({os.path.dirname(path) for path in dataset.paths.tolist()}))
    for card in (*image_cards, *issue_cards):
        card["file"] = os.path.relpath(dataset.paths[card.pop("image")], root)
    content = {
        "about": metrics
        | {"weights": format_path(metrics["weights"]), "data": format_paths(metrics["data"]), "per_class": None},
        "names": dataset.names,
        "confidence": confidence,
        "thresholds": CONFIDENCES[steps].tolist(),
        "errorTypes": [error_type.name.lower() for error_type in ErrorType],
        "correctCount": int(analysis.select_kept(ErrorType.CORRECT).sum()),
        "losses": {name: cost._asdict() for name, cost in compute_error_costs(analysis, evaluator.max_scored).items()},
        "confusedPairs": [
            {"true": true, "predicted": predicted, "count": count, "instances": int(dataset.class_counts[true])}
            for true, predicted, count in count_confused_pairs(analysis)
        ],
        "classes": [
            values | {"name": name, "precision": precision, "recall": recall}
            for (name, values), (precision, recall) in zip(metrics["per_class"].items(), curves, strict=True)
        ],
        "imagesWithErrors": len(ranked_images),
        "images": image_cards,
        "meanF1": mean_f1,
        "minMeanF1": MIN_MEAN_F1,
        "suspectCount": len(issues),
        "suspects": issue_cards,
    }
    output_directory.write_text("report.html", _render_page(content))
    _write_label_issues(dataset, issues, output_directory)
    path = format_path(output_directory.path / "report.html")
    if can_check_labels:
        log.info(f"The report, with {format_count(len(issues), 'doubtful label')}, is {path}")
    else:
        log.info(f"The report is {path}\nLabels were not checked: mean F1 is {mean_f1:.3f}, below {MIN_MEAN_F1}.")


def _render_page(content: dict[str, Any]) -> str:
    """Return the HTML page with `content` embedded.

    To prevent injection, names are embedded only as JSON with `<` escaped, and the script inserts them as text. The
    content security policy permits only that script, and no external resources.
    """
    page, style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in _TEMPLATE_FILES)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    data = json.dumps(content, separators=(",", ":")).replace("<", r"\u003c")
    return Template(page).substitute(style=style, script=script, script_digest=digest, data=data)


def _write_label_issues(dataset: Dataset, issues: list[LabelIssue], output_directory: OutputDirectory) -> None:
    with open_csv(output_directory, "suspects.csv", ISSUE_COLUMNS) as writer:
        for issue in issues:
            path = escape_csv_formula(format_path(dataset.paths[issue.image_index]))
            label = "" if issue.label is None else escape_csv_formula(dataset.names[issue.label])
            predicted = escape_csv_formula(dataset.names[issue.predicted])
            margin, confidence = f"{issue.margin:.4f}", f"{issue.confidence:.4f}"
            box = (f"{value:.1f}" for value in issue.xyxy)
            writer.writerow([path, issue.issue_type, margin, label, predicted, confidence, *box])
