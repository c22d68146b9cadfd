"""The evaluator. AP follows COCO's protocol, and each metric that has a threshold describes `detect`'s output."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from yolocs.data.dataset import Dataset
from yolocs.evaluation.coco_ap import MAX_SCORED, average_defined, compute_coco_scores
from yolocs.evaluation.matching import IGNORED, match_detections
from yolocs.ops.boxes import xyxy_to_xywh
from yolocs.structures import Array, Detections

CONFIDENCES = np.arange(1001) / 1000
"""The confidence thresholds at which precision and recall are computed."""


class ImageResult(NamedTuple):
    """The detections of one image, and their matches to its objects."""

    ap_detections: Detections
    """The detections for AP under COCO's protocol, in which a box can have several classes."""
    detections: Detections
    """The output of `detect` at the lowest confidence. At a higher confidence, its output is a prefix of these."""
    matches: Array
    """The result of `match_detections` for `detections`."""


@dataclass(frozen=True)
class Scores:
    """The metrics and the per-class curves of one evaluation."""

    metrics: dict[str, Any]
    """The scores as they appear in `metrics.json`."""
    classes: Array
    """The indices of the classes that have objects, which correspond to the first axis of each curve."""
    precision: Array
    """The precision, of shape (classes, len(CONFIDENCES)). `recall` and `f1` have the same shape."""
    recall: Array
    f1: Array
    precision_at_recall: Array
    """COCO's precision at IoU 0.5, of shape (classes, 101 recalls)."""

    @property
    def fitness(self) -> float:
        return compute_fitness(self.metrics["AP50"], self.metrics["AP"])


def compute_fitness(ap50: float, ap: float) -> float:
    """Return the weighted score by which epochs and tuning trials are ranked."""
    return float(0.1 * ap50 + 0.9 * ap)


class Evaluator:
    """Collects the detections of each image of a dataset with `process`, and scores them with `evaluate`."""

    def __init__(self, dataset: Dataset, min_confidence: float = 0.0, max_scored: int = MAX_SCORED) -> None:
        """Set the lowest confidence threshold to consider, and the detections that AP scores per image and class."""
        self.dataset, self.min_confidence, self.max_scored = dataset, min_confidence, max_scored
        self.image_results: dict[int, ImageResult] = {}

    def process(self, image_index: int, ap_detections: Detections, detections: Detections | None = None) -> None:
        """Record one image's detections, which must be sorted by descending confidence and use the dataset's classes.

        `ImageResult` describes the two sets. `detections` defaults to `ap_detections`.
        """
        detections = ap_detections if detections is None else detections
        matches = match_detections(self.dataset, image_index, detections)
        self.image_results[image_index] = ImageResult(ap_detections, detections, matches)

    def list_image_results(self) -> list[ImageResult]:
        """Return the result of every image, in dataset order."""
        return [self.image_results[index] for index in range(len(self.dataset))]

    def get_coco_results(self) -> Array:
        """Return the detections that AP is computed from, in the format of `to_coco_results`."""
        return to_coco_results([image.ap_detections for image in self.list_image_results()])

    def evaluate(self) -> Scores:
        """Compute the scores. Precision and recall are reported at the confidence with the highest mean F1."""
        dataset, results = self.dataset, self.get_coco_results()
        coco = compute_coco_scores(dataset, results, self.max_scored)
        instances = dataset.class_counts
        classes = np.flatnonzero(instances)
        precision, recall = _compute_curves(self.list_image_results(), instances)
        f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
        min_index = int(np.searchsorted(CONFIDENCES, self.min_confidence - 1e-9))
        best = _find_best_threshold(f1.mean(axis=0), min_index, min_index)
        pairs = np.unique((dataset.image_indices * len(instances) + dataset.classes)[dataset.is_ordinary])
        image_counts = np.bincount(pairs % len(instances), minlength=len(instances))
        per_class = {
            get_unique_name(dataset.names, class_id): {
                "AP": average_defined(coco.precision[..., class_id]),
                "AP50": average_defined(coco.precision[0, :, class_id]),
                "precision": float(precision[index, best]),
                "recall": float(recall[index, best]),
                "best_confidence": round(float(CONFIDENCES[_find_best_threshold(f1[index], min_index, best)]), 3),
                "images": int(image_counts[class_id]),
                "instances": int(instances[class_id]),
            }
            for index, class_id in enumerate(classes.tolist())
        }
        metrics = coco.summary | {
            "precision": float(precision[:, best].mean()),
            "recall": float(recall[:, best].mean()),
            "confidence": round(float(CONFIDENCES[best]), 3),
            "images": len(dataset),
            "instances": int(instances.sum()),
            "per_class": per_class,
        }
        return Scores(metrics, classes, precision, recall, f1, coco.precision[0][:, classes].T)


def to_coco_results(images: Sequence[Detections]) -> Array:
    """Return (n, 7) image index, left, top, width, height, score and class, rounded as in a results file."""
    return np.column_stack([
        np.repeat(np.arange(len(images)), [len(detections) for detections in images]),
        xyxy_to_xywh(np.concatenate([detections.xyxy for detections in images]).astype(np.float64)).round(3),
        np.concatenate([detections.confidence for detections in images]).astype(np.float64).round(5),
        np.concatenate([detections.class_id for detections in images]),
    ])  # fmt: skip


def _compute_curves(images: Sequence[ImageResult], instances: Array) -> tuple[Array, Array]:
    """Return the precision and recall of the detections above each of `CONFIDENCES`, for the classes with objects."""
    confidences = np.concatenate([image.detections.confidence for image in images])
    class_ids = np.concatenate([image.detections.class_id for image in images]).astype(np.int64)
    matches = np.concatenate([image.matches for image in images])
    # Bin i + 1 has the detections whose highest threshold is CONFIDENCES[i]. NMS also compares in the scores' dtype.
    bin_count = len(CONFIDENCES) + 1
    cells = class_ids * bin_count + np.searchsorted(CONFIDENCES.astype(confidences.dtype), confidences)

    def count_above_thresholds(mask: Array) -> Array:
        counts = np.bincount(cells[mask], minlength=len(instances) * bin_count).reshape(-1, bin_count)[instances > 0]
        return counts[:, :0:-1].cumsum(axis=1)[:, ::-1]

    true_positives, positives = count_above_thresholds(matches >= 0), count_above_thresholds(matches != IGNORED)
    return true_positives / np.maximum(positives, 1), true_positives / instances[instances > 0, None]


def _find_best_threshold(f1: Array, min_index: int, default_index: int) -> int:
    """Return the index, from `min_index`, at which `f1` is highest, or `default_index` if `f1` is zero throughout.

    F1 is constant between two detections' scores, so the middle of the maximal indices is the most robust choice.
    """
    best = min_index + np.flatnonzero(f1[min_index:] == f1[min_index:].max())
    return int(best[len(best) // 2]) if f1[min_index:].any() else default_index


def get_unique_name(names: tuple[str, ...], index: int) -> str:
    """Return the name of class `index`, followed by the index if another class has the same name."""
    return names[index] if names.count(names[index]) == 1 else f"{names[index]} ({index})"
