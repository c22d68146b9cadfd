"""The outputs of an evaluation: the printed table, `metrics.json`, COCO results files, charts and previews."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from yolocs.data.classes import format_names
from yolocs.data.dataset import Dataset
from yolocs.evaluation.coco_ap import MAX_SCORED
from yolocs.evaluation.error_analysis.error_types import analyze_errors
from yolocs.evaluation.evaluator import CONFIDENCES, Evaluator, Scores
from yolocs.evaluation.loop import EvalSettings
from yolocs.io.text_outputs import make_output_stems
from yolocs.runtime.files import format_path, format_paths, serialize_paths
from yolocs.runtime.log import format_count, log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.threads import BackgroundWorker
from yolocs.structures import ModelInfo
from yolocs.visualization.drawing import SHEET_SIZE, save_contact_sheets

MAX_CLASSES_LISTED = 49
PREVIEW_SHEETS = 3


def describe_evaluation(weights: Path, data: str, split: str, settings: EvalSettings) -> dict[str, Any]:
    """Return the model, dataset and settings of an evaluation, which are the first entries of `metrics.json`."""
    return {
        "weights": str(weights),
        "data": serialize_paths(data),
        "split": split,
        "imgsz": settings.imgsz,
        "tile": settings.tiling.tile_size if settings.tiling else 0,
        "conf_thres": settings.nms.score_threshold,
        "iou_thres": settings.nms.iou_threshold,
        "max_det": settings.nms.max_detections,
        "max_scored": settings.max_scored,
        "detect_iou_thres": settings.detect_iou,
        "detect_max_det": settings.detect_max_detections,
        "agnostic_nms": settings.nms.agnostic,
    }


def report_scores(
    evaluator: Evaluator, scores: Scores, description: dict[str, Any], output_directory: OutputDirectory, verbose: bool
) -> dict[str, Any]:
    """Log the table of `scores`, write `metrics.json`, and return its contents.

    `description` is the result of `describe_evaluation`. With `verbose`, the table lists any number of classes.
    """
    dataset = evaluator.dataset
    skipped = dataset.issues.count_by_kind().get("skipped", 0)
    metrics: dict[str, Any] = description | scores.metrics | {"skipped_images": skipped}
    output_directory.write_text("metrics.json", json.dumps(metrics, indent=2, ensure_ascii=False) + "\n")

    data = format_paths(metrics["data"])
    title = f"{format_path(metrics['weights'])} on {data} ({metrics['split']}, {format_count(len(dataset), 'image')})"
    if skipped:
        title += f". PARTIAL SCORE: {format_count(skipped, 'image')} with errors left out"
    entries = [("all", metrics)]
    if verbose or 1 < len(metrics["per_class"]) <= MAX_CLASSES_LISTED:
        entries += metrics["per_class"].items()
    width = max(len("class"), *(len(name) for name, _ in entries))
    lines = [f"\n{title}", f"{'class':<{width}}  images  instances       P       R    AP50      AP"]
    for name, values in entries:
        cells = "".join(f"{values[key]:8.3f}" for key in ("precision", "recall", "AP50", "AP"))
        lines.append(f"{name:<{width}}{values['images']:8,}{values['instances']:11,}{cells}")
    other_keys = ("AP75", "APs", "APm", "APl", "AR100")
    lines.append(", ".join(f"{key} {metrics[key]:.3f}" for key in other_keys if metrics[key] >= 0))
    lines.append(
        f"P and R are those of detect at --conf {metrics['confidence']:.3f}, where mean F1 is highest, "
        f"and --iou {metrics['detect_iou_thres']:g}{', with --agnostic-nms' if metrics['agnostic_nms'] else ''}."
    )
    if unscored := metrics.get("unscored_classes"):
        lines.append(f"Not scored, because the model lacks them: {format_names(unscored)}.")
    if metrics["max_scored"] > MAX_SCORED:
        lines.append(
            f"Some images are crowded, so AP counts {metrics['max_scored']:,} detections per image and class, "
            f"where COCO's rule counts {MAX_SCORED}."
        )
    log.info("\n".join(lines))
    return metrics


def write_results(
    evaluator: Evaluator, category_ids: Sequence[int], output_directory: OutputDirectory, name: str
) -> None:
    """Write the detections to the file `name` in COCO's results format, with `category_ids` for the classes.

    The JSON is formatted directly, since serializing a million small dictionaries takes several times as long.
    """
    image_ids, results = _get_unique_image_ids(evaluator.dataset), evaluator.get_coco_results()
    if not len(results):
        log.info(f"Nothing was detected. pycocotools cannot read an empty list, so {name} holds one empty box.")
        results = np.zeros((1, 7))
    entries = (
        f'{{"image_id":{image_ids[int(image_index)]},"category_id":{category_ids[int(class_index)]},'
        f'"bbox":[{left},{top},{width},{height}],"score":{score}}}'
        for image_index, left, top, width, height, score, class_index in results.tolist()
    )
    output_directory.write_text(name, "[" + ",\n".join(entries) + "]\n")


def write_submission(output_directory: OutputDirectory, results_name: str, model_name: str) -> None:
    """Zip the results file under the name that COCO's server requires, in which `_` separates the fields."""
    stem = f"detections_test-dev2017_{re.sub('[^A-Za-z0-9]+', '-', model_name)}_results"
    with output_directory.stage_file(f"{stem}.zip") as path, ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.write(output_directory.path / results_name, f"{stem}.json")
    log.info(f"Submit {format_path(output_directory.path / f'{stem}.zip')} to COCO's test-dev server.")


def _get_unique_image_ids(dataset: Dataset) -> list[str]:
    """Return each image's id as JSON. Duplicates, as in `day/1.jpg` and `night/1.jpg`, become the output stems."""
    ids: list[str] = dataset.ids.tolist()
    counts = Counter(ids)
    if len(counts) == len(ids):
        return ids
    stems = make_output_stems(dataset.paths.tolist())
    return [id if counts[id] == 1 else json.dumps(stem) for id, stem in zip(ids, stems, strict=True)]


def save_plots(evaluator: Evaluator, scores: Scores, output_directory: OutputDirectory) -> None:
    """Write the curves, the confusion matrix and the preview sheets to `output_directory`."""
    with output_directory.stage_files() as staging_directory, BackgroundWorker() as background:
        background.submit(_save_previews, evaluator, scores.metrics["confidence"], staging_directory)
        _save_charts(evaluator, scores, staging_directory)


def _save_charts(evaluator: Evaluator, scores: Scores, directory: Path) -> None:
    from yolocs.visualization.charts import save_confusion_matrix, save_curves  # matplotlib is slow to import.

    dataset, confidence = evaluator.dataset, scores.metrics["confidence"]
    is_measured = evaluator.min_confidence <= CONFIDENCES
    names = list(scores.metrics["per_class"])
    for file_name, title, curves in (
        ("P_curve.png", "Precision", np.where(scores.recall > 0, scores.precision, np.nan)),
        ("R_curve.png", "Recall", scores.recall),
        ("F1_curve.png", "F1", scores.f1),
    ):
        best = confidence if title == "F1" else None
        x, y = CONFIDENCES[is_measured], curves[:, is_measured]
        save_curves(directory / file_name, x, y, names, scores.classes, "Confidence", title, best)
    legend = [f"{name} {values['AP50']:.3f}" for name, values in scores.metrics["per_class"].items()]
    x, y = np.linspace(0, 1, scores.precision_at_recall.shape[1]), scores.precision_at_recall
    save_curves(directory / "PR_curve.png", x, y, legend, scores.classes, "Recall", "Precision")
    pairs = analyze_errors(evaluator, confidence).list_confusion_pairs()
    save_confusion_matrix(directory / "confusion_matrix.png", pairs, dataset.names, confidence)


def _save_previews(evaluator: Evaluator, confidence: float, directory: Path) -> None:
    """Write contact sheets of the first images, with their labels and with their detections above `confidence`."""
    dataset = evaluator.dataset
    for sheet_index, start in enumerate(range(0, min(len(dataset), PREVIEW_SHEETS * SHEET_SIZE), SHEET_SIZE)):
        indices = range(start, min(len(dataset), start + SHEET_SIZE))
        unfiltered = (evaluator.image_results[index].detections for index in indices)
        predictions = [detections[detections.confidence > confidence] for detections in unfiltered]
        sheets = [
            (directory / f"val_batch{sheet_index}_labels.jpg", [*map(dataset.get_labels, indices)]),
            (directory / f"val_batch{sheet_index}_pred.jpg", predictions),
        ]
        paths, shapes = dataset.paths[indices].tolist(), [*map(dataset.get_shape, indices)]
        save_contact_sheets(paths, shapes, sheets, dataset.intensity_range)


def get_category_ids(info: ModelInfo, dataset: Dataset) -> tuple[int, ...]:
    """Return the COCO category id of each class: the dataset's if it has them, else the model's, else the index."""
    model_ids = info.category_ids if info.names == dataset.names else ()
    return dataset.category_ids or model_ids or tuple(range(len(dataset.names)))
