"""COCO AP, exactly as pycocotools defines it. This is the only module that imports hotcoco."""

from dataclasses import dataclass
from typing import NamedTuple

import hotcoco
import numpy as np

from yolocs.data.dataset import AnnotationType, Dataset
from yolocs.ops.boxes import xyxy_to_xywh
from yolocs.structures import Array

MAX_SCORED = 100
"""The number of detections per image and class that COCO's protocol scores."""
IOU_THRESHOLD_COUNT = 10
RECALL_THRESHOLDS = np.linspace(0, 1, 101)
_ALL, _SMALL, _MEDIUM, _LARGE = range(4)
_OUTSIDE_EVERY_AREA_RANGE = 1e11


@dataclass(frozen=True)
class CocoScores:
    """The result of a COCO evaluation."""

    summary: dict[str, float]
    """The twelve standard COCO metrics. A metric is -1 if there is no object in its size range."""
    precision: Array
    """The precision, of shape (10 IoU thresholds, 101 recalls, classes). It is -1 for a class with no objects."""


class CocoMatches(NamedTuple):
    """The detections that COCO's protocol scores, by decreasing score. Each array has one row per detection."""

    image_indices: Array
    classes: Array
    is_true_positive: Array
    """(detections, 10 IoU thresholds)."""
    is_ignored: Array
    """(detections, 10 IoU thresholds) flags for a match with a crowd or a difficult object."""


def compute_coco_scores(dataset: Dataset, results: Array, max_scored: int = MAX_SCORED) -> CocoScores:
    """Score `results` against the annotations of `dataset`.

    Args:
        dataset: The ground truth.
        results: (n, 7) detections: image index, left, top, width and height in pixels, score, and class.
        max_scored: The maximum number of detections to score per image and class.
    """
    evaluation = _create_cocoeval(dataset, results)
    evaluation.params.max_dets = sorted({1, 10, MAX_SCORED, max_scored})
    precision, recall = _run_cocoeval(evaluation)
    arrays = {
        "AP": precision[..., _ALL],
        "AP50": precision[0, ..., _ALL],
        "AP75": precision[5, ..., _ALL],
        "APs": precision[..., _SMALL],
        "APm": precision[..., _MEDIUM],
        "APl": precision[..., _LARGE],
        "AR1": recall[..., _ALL, 0],
        "AR10": recall[..., _ALL, 1],
        "AR100": recall[..., _ALL, 2],
        "ARs": recall[..., _SMALL, -1],
        "ARm": recall[..., _MEDIUM, -1],
        "ARl": recall[..., _LARGE, -1],
    }
    return CocoScores({name: average_defined(values) for name, values in arrays.items()}, precision[..., _ALL])


def compute_class_ap50(dataset: Dataset, results: Array, max_scored: int = MAX_SCORED) -> Array:
    """Return each class's AP50, or -1 if it has no objects. This is much faster than `compute_coco_scores`."""
    evaluation = _create_cocoeval(dataset, results)
    parameters = evaluation.params
    parameters.iou_thrs, parameters.max_dets = [0.5], [max_scored]
    parameters.area_rng, parameters.area_rng_lbl = parameters.area_rng[:1], parameters.area_rng_lbl[:1]
    return _run_cocoeval(evaluation)[0][0, :, :, _ALL].mean(axis=0)


def compute_coco_matches(dataset: Dataset, results: Array, max_scored: int = MAX_SCORED) -> CocoMatches:
    """Return the matches from which `compute_coco_scores` computes AP. `results` must be sorted by image."""
    results = results[np.argsort(-results[:, 5], kind="stable")]
    groups = results[:, 0].astype(np.int64) * len(dataset.names) + results[:, 6].astype(np.int64)
    order = np.argsort(groups, kind="stable")
    is_scored = np.empty(len(results), bool)
    is_scored[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order]) < max_scored
    results, groups = results[is_scored], groups[is_scored]

    # hotcoco returns Python lists, which for every image and class of COCO would take gigabytes. A detection in an
    # image that has no object of its class is a false positive, so it is not passed.
    candidates = np.flatnonzero(np.isin(groups, dataset.image_indices * len(dataset.names) + dataset.classes))
    evaluation = _create_cocoeval(dataset, results[candidates])
    parameters = evaluation.params
    parameters.max_dets = [max_scored]
    parameters.area_rng, parameters.area_rng_lbl = parameters.area_rng[:1], parameters.area_rng_lbl[:1]
    evaluation.evaluate()
    is_matched, is_ignored = np.zeros((2, IOU_THRESHOLD_COUNT, len(results)), bool)
    for entry in evaluation.eval_imgs:
        if entry and entry["dtIds"]:
            indices = candidates[np.subtract(entry["dtIds"], 1)]
            is_matched[:, indices], is_ignored[:, indices] = entry["dtMatched"], entry["dtIgnore"]
    image_indices, classes = np.divmod(groups, len(dataset.names))
    return CocoMatches(image_indices, classes, (is_matched & ~is_ignored).T, is_ignored.T)


def _run_cocoeval(evaluation: hotcoco.COCOeval) -> tuple[Array, Array]:
    """Return precision (IoUs, recalls, classes, areas) at the top limit, and recall (IoUs, classes, areas, limits)."""
    evaluation.evaluate()
    evaluation.accumulate()
    assert evaluation.eval is not None
    return np.asarray(evaluation.eval["precision"])[..., -1], np.asarray(evaluation.eval["recall"])


def _create_cocoeval(dataset: Dataset, results: Array) -> hotcoco.COCOeval:
    shapes = enumerate(dataset.shapes.tolist())
    ground_truth = hotcoco.COCO.from_arrays(
        [{"id": index, "height": height, "width": width} for index, (height, width) in shapes],
        [{"id": index, "name": str(index)} for index in range(len(dataset.names))],
        dataset.image_indices,
        dataset.classes.astype(np.int64),
        xyxy_to_xywh(dataset.boxes),
        # An object outside the area range is ignored but matched by plain IoU, which is what `difficult` means.
        area=np.where(dataset.annotation_types == AnnotationType.DIFFICULT, _OUTSIDE_EVERY_AREA_RANGE, dataset.areas),
        iscrowd=(dataset.annotation_types == AnnotationType.CROWD).astype(np.int64),
    )
    return hotcoco.COCOeval(ground_truth, ground_truth.load_res(results), "bbox")


def average_defined(values: Array) -> float:
    """Return the mean of the `values` that are not -1, which marks an undefined value, or -1 if there are none."""
    return float(values[values > -1].mean()) if (values > -1).any() else -1.0
