"""Measures what a run's initial weights already know about its dataset, so that fine-tuning keeps it."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from yolocs.checkpoint import Checkpoint
from yolocs.data.classes import format_names
from yolocs.data.dataset import AnnotationType, Dataset, lengths_to_offsets
from yolocs.evaluation.loop import DEFAULT_IOU, MAX_DETECTIONS
from yolocs.inference.backends.pytorch import TorchBackend
from yolocs.inference.predictor import InferenceRequest, Predictor
from yolocs.nn.model import Model
from yolocs.ops.boxes import box_areas, box_iou, box_sizes
from yolocs.ops.letterbox import MARGIN_STRIDES, round_up_to_stride
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import create_progress_bar, format_count, log
from yolocs.structures import Array, Detections
from yolocs.training.initialization.weights import match_classes

SURVEY_IMAGES, SURVEY_IMAGES_PER_CLASS = 256, 8
"""The most training images that are surveyed, and the number that is taken for each class before the limit applies."""
SURVEY_CONFIDENCE, PSEUDO_LABEL_CONFIDENCE = 0.1, 0.25
MATCH_IOU = 0.5
MIN_ALIAS_FRACTION = 0.3
"""A new class starts from a checkpoint's class that detects at least this fraction of its objects."""
MIN_DETECTED_FRACTION = 0.2
"""The checkpoint's anchors are kept if it detects this fraction of the objects, since new ones would move its boxes."""
FULL_FIT_AP = 0.3
"""An initial mean AP at or above this selects the lowest learning rate."""
MIN_AP_LOSS = 0.01
"""A class is reported as worse if its AP fell by more than this."""


@dataclass(frozen=True)
class Survey:
    """What a checkpoint detects in a sample of the training images."""

    class_map: dict[int, int]
    """Maps a dataset class to the checkpoint's class that has its name, or else that detects its objects."""
    detected_fraction: float = 0.0
    """The fraction of the objects that the checkpoint detects, as any class."""


def survey_dataset(checkpoint: Checkpoint, dataset: Dataset, imgsz: int, device: torch.device) -> Survey:
    """Run `checkpoint` on a sample of `dataset`, and match the classes that have no equal name by their objects."""
    names, class_map = checkpoint.info.names, match_classes(checkpoint, dataset.names)
    try:
        model = checkpoint.model()
    except YolocsError:  # It has a block from a plugin that this run does not load.
        return Survey(class_map)
    votes: list[Counter[int]] = [Counter() for _ in dataset.names]
    for index, detections in _detect_objects(
        checkpoint, model, dataset, _sample_images(dataset), imgsz, device
    ).items():
        labels = dataset.get_labels(index)
        # Detections are sorted by confidence, so the first match is the most confident one.
        for class_index, is_match in zip(
            labels.class_id, box_iou(labels.xyxy, detections.xyxy) >= MATCH_IOU, strict=True
        ):
            votes[class_index][int(detections.class_id[is_match.argmax()]) if is_match.any() else -1] += 1
    aliases = {}
    for index, counts in enumerate(votes):
        source, count = next((pair for pair in counts.most_common() if pair[0] >= 0), (-1, 0))
        if index not in class_map and count >= max(2, MIN_ALIAS_FRACTION * counts.total()):
            aliases[index] = source
    if aliases and len(dataset.names) > 1 and len(names) > 1:
        pairs = [f"{dataset.names[index]} from {names[source]}" for index, source in aliases.items()]
        log.info(f"classes: new ones start from the class that detects their objects: {format_names(pairs)}")
        class_map |= aliases
    total = sum(votes, Counter[int]())
    return Survey(class_map, 1 - total[-1] / max(1, total.total()))


def find_unlabeled_classes(checkpoint: Checkpoint, dataset: Dataset) -> list[int]:
    """Return the classes of `dataset` that have no objects in it, and that `checkpoint` knows by name."""
    return [
        index
        for index in np.flatnonzero(dataset.class_counts == 0).tolist()
        if dataset.names[index] in checkpoint.info.names
    ]


def predict_pseudo_labels(checkpoint: Checkpoint, dataset: Dataset, imgsz: int, device: torch.device) -> Array:
    """Return the objects that `checkpoint` detects for `find_unlabeled_classes`, which would else be background.

    Returns:
        (n, 6) rows of image index, class index and xyxy box in pixels. Detections of labeled objects are left out.
    """
    unlabeled = find_unlabeled_classes(checkpoint, dataset)
    class_map = np.full(len(checkpoint.info.names), -1)
    class_map[[checkpoint.info.names.index(dataset.names[index]) for index in unlabeled]] = unlabeled
    rows = [np.empty((0, 6))]
    image_indices = list(range(len(dataset)))
    for index, detections in _detect_objects(
        checkpoint, checkpoint.model(), dataset, image_indices, imgsz, device
    ).items():
        classes = class_map[detections.class_id]
        is_new = box_iou(detections.xyxy, dataset.get_labels(index).xyxy).max(axis=1, initial=0) < MATCH_IOU
        is_kept = is_new & (classes >= 0) & (detections.confidence >= PSEUDO_LABEL_CONFIDENCE)
        is_kept &= box_sizes(detections.xyxy).min(axis=1) > 0
        rows.append(np.column_stack([np.full(len(classes), index), classes, detections.xyxy])[is_kept])
    labels = np.concatenate(rows)
    names = format_names([dataset.names[index] for index in unlabeled])
    log.info(f"classes: no labels for {names}, so the checkpoint's {format_count(len(labels), 'detection')} stand in")
    return labels


def add_pseudo_labels(dataset: Dataset, labels: Array) -> Dataset:
    """Return `dataset` with the result of `predict_pseudo_labels` appended to each image's objects."""
    image_indices = np.concatenate([dataset.image_indices, labels[:, 0].astype(np.int64)])
    order, boxes = np.argsort(image_indices, kind="stable"), labels[:, 2:]
    added = {
        "boxes": boxes,
        "classes": labels[:, 1],
        "areas": box_areas(boxes),
        "annotation_types": np.full(len(labels), AnnotationType.ORDINARY),
    }
    columns: dict[str, Any] = {
        name: np.concatenate([column := getattr(dataset, name), values.astype(column.dtype)])[order]
        for name, values in added.items()
    }
    # The stable sort keeps the order of the existing objects, so `points` is unchanged.
    point_counts = np.pad(np.diff(dataset.point_offsets), (0, len(labels)))[order]
    object_offsets = lengths_to_offsets(np.bincount(image_indices, minlength=len(dataset)))
    return replace(dataset, **columns, object_offsets=object_offsets, point_offsets=lengths_to_offsets(point_counts))


def compute_fit(metrics: dict[str, Any], retained_names: list[str]) -> float:
    """Return how well a model with these validation `metrics` fits the dataset, from 0 to 1.

    Training has no labels to repair a class of `retained_names`, so if those are half of the classes, the fit is 1.
    """
    class_aps = {name: scores["AP"] for name, scores in metrics["per_class"].items()}
    class_aps |= dict.fromkeys(retained_names, 2 * FULL_FIT_AP)
    return min(1.0, float(np.mean([*class_aps.values()] or [0])) / FULL_FIT_AP)


def flatten_scores(metrics: dict[str, Any]) -> dict[str, float]:
    """Return the AP, the AP50 and each class's AP of `metrics`, as the `metrics` of a checkpoint."""
    class_aps = {f"AP/{name}": float(scores["AP"]) for name, scores in metrics["per_class"].items()}
    return {"AP": float(metrics["AP"]), "AP50": float(metrics["AP50"]), **class_aps}


def log_score_changes(before: dict[str, float], after: dict[str, float]) -> None:
    """Log the scores before and after training, which `flatten_scores` gave, and the classes that got worse."""
    ap, ap50 = (f"from {before[key]:.3f} to {after[key]:.3f}" for key in ("AP", "AP50"))
    log.info(f"\nTraining took AP {ap}, and AP50 {ap50}.")
    keys = [key for key in before if key.startswith("AP/") and after.get(key, before[key]) < before[key] - MIN_AP_LOSS]
    if keys:
        keys.sort(key=lambda key: after[key] - before[key])
        changes = [f"{key.removeprefix('AP/')} ({before[key]:.3f} to {after[key]:.3f})" for key in keys]
        log.info(f"AP fell for {format_count(len(keys), 'class', 'classes')}: {', '.join(changes)}.")


def _sample_images(dataset: Dataset) -> list[int]:
    """Return the indices of a few evenly spaced images for each class, and then of others up to `SURVEY_IMAGES`."""

    def take_evenly(indices: Array, count: int) -> list[int]:
        return indices[np.unique(np.linspace(0, len(indices), count, endpoint=False).astype(int))].tolist()

    image_indices = dataset.image_indices
    by_class = (np.unique(image_indices[dataset.classes == index]) for index in np.flatnonzero(dataset.class_counts))
    chosen = {index for indices in by_class for index in take_evenly(indices, SURVEY_IMAGES_PER_CLASS)}
    return sorted(take_evenly(np.array(sorted(chosen | {*take_evenly(np.arange(len(dataset)), 32)})), SURVEY_IMAGES))


def _detect_objects(
    checkpoint: Checkpoint, model: Model, dataset: Dataset, image_indices: list[int], imgsz: int, device: torch.device
) -> dict[int, Detections]:
    """Return the detections of `model`, built from `checkpoint`, above `SURVEY_CONFIDENCE` by image index."""
    backend = TorchBackend(model.fuse(), checkpoint.get_model_info(model), device, torch.float32)
    nms, size = (
        NonMaxSuppression(SURVEY_CONFIDENCE, DEFAULT_IOU, MAX_DETECTIONS),
        round_up_to_stride(imgsz, model.stride),
    )
    predictor = Predictor(backend, nms, (size, size), MARGIN_STRIDES)
    requests = [InferenceRequest(i, dataset.get_shape(i), partial(dataset.read_image, i)) for i in image_indices]
    requests.sort(key=lambda request: predictor.get_letterbox(request.shape).canvas_shape)
    detections = {}
    with (
        create_progress_bar("surveying", len(requests)) as bar,
        closing(predictor.run(predictor.group_requests(requests))) as results,
    ):
        for index, image_detections in results:
            detections[index] = image_detections
            bar.update()
    return dict(sorted(detections.items()))
