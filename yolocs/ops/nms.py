"""Non-maximum suppression, which turns predictions into detections in the same way for every backend."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from yolocs.ops.boxes import cxcywh_to_xyxy, xyxy_to_xywh
from yolocs.structures import Array, Detections

MAX_CANDIDATES = 30_000


@dataclass(frozen=True)
class NonMaxSuppression:
    """Greedy NMS. Its work is bounded by counts and not by time, so the result does not depend on machine load."""

    score_threshold: float
    iou_threshold: float
    max_detections: int
    multi_label: bool = False
    """Whether a box is kept for every class above the threshold, which raises COCO AP, or only for its best class."""
    agnostic: bool = False
    """Whether boxes of different classes suppress each other."""
    classes: tuple[int, ...] | None = None
    """The class indices to keep, or None for all."""
    class_thresholds: tuple[float, ...] | None = None
    """A score threshold for each class, which applies in addition to `score_threshold`."""

    def __call__(self, predictions: Array) -> Detections:
        """Return the detections in one image's `predictions`, in order of decreasing score.

        `predictions` is (n, 5 + classes): cx, cy, w, h, the objectness and the class probabilities.
        """
        # Most backends have already filtered by objectness, and then no copy is needed.
        if not (is_candidate := predictions[:, 4] > self.score_threshold).all():
            predictions = predictions[is_candidate]
        scores = predictions[:, 4:5] * predictions[:, 5:]
        if self.multi_label:
            index, class_id = np.divmod(np.flatnonzero(scores > self.score_threshold), scores.shape[1])
        else:
            class_id = scores.argmax(axis=1)
            index = np.flatnonzero(scores[np.arange(len(scores)), class_id] > self.score_threshold)
            class_id = class_id[index]
        if self.classes is not None:
            is_selected = np.isin(class_id, self.classes)
            index, class_id = index[is_selected], class_id[is_selected]
        score = scores[index, class_id]
        if self.class_thresholds:
            is_selected = self.exceeds_threshold(score, class_id)
            index, class_id, score = index[is_selected], class_id[is_selected], score[is_selected]

        # Lower scores cannot affect the boxes already kept, so add candidates only while too few are kept.
        kept, seen_count = np.empty(0, np.int64), 0
        limit = max(MAX_CANDIDATES, 10 * self.max_detections)
        while len(kept) < self.max_detections and seen_count < min(len(score), limit):
            count = min(max(3 * self.max_detections, 2 * seen_count), limit)
            top_k, seen_count = np.concatenate([kept, _select_top_k(score, count)[seen_count:]]), count
            groups = np.zeros_like(top_k) if self.agnostic else class_id[top_k]
            kept = top_k[batched_nms(cxcywh_to_xyxy(predictions[index[top_k], :4]), groups, self.iou_threshold)]
        kept = kept[: self.max_detections]
        return Detections(cxcywh_to_xyxy(predictions[index[kept], :4]), score[kept], class_id[kept])

    def exceeds_threshold(self, scores: Array, class_id: Array) -> Array:
        """Return an (n,) mask of the `scores` that exceed the threshold of their class."""
        class_thresholds = np.array(self.class_thresholds, scores.dtype)[class_id] if self.class_thresholds else 0
        return (scores > self.score_threshold) & (scores > class_thresholds)

    def filter_detections(self, detections: Detections) -> Detections:
        """Apply the IoU threshold and `max_detections` to `detections` that were combined from several passes."""
        detections = detections[np.argsort(-detections.confidence, kind="stable")]
        groups = np.zeros_like(detections.class_id) if self.agnostic else detections.class_id
        kept = batched_nms(detections.xyxy, groups, self.iou_threshold) if len(detections) else slice(0)
        return detections[kept][: self.max_detections]


def _select_top_k(scores: Array, count: int) -> Array:
    """Return the indices of the `count` highest `scores`, in decreasing order. Ties keep their order."""
    if len(scores) <= count:
        return np.argsort(-scores, kind="stable")
    candidates = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]


def batched_nms(boxes: Array, groups: Array, iou_threshold: float) -> Array:
    """Run greedy NMS separately within each group, and return the indices of the kept boxes in increasing order.

    Args:
        boxes: (n, 4) xyxy, sorted by decreasing score.
        groups: (n,) integers. Only boxes of the same group suppress each other.
        iou_threshold: A box is dropped if its IoU with an earlier kept box exceeds this.
    """
    order = np.argsort(groups, kind="stable")
    rectangles = xyxy_to_xywh(boxes[order].astype(np.float64)).tolist()
    ranks = np.arange(len(boxes), 0, -1, dtype=np.float32)
    bounds = [0, *(np.flatnonzero(np.diff(groups[order])) + 1).tolist(), len(boxes)]
    is_kept = np.zeros(len(boxes), bool)
    for start, stop in itertools.pairwise(bounds):
        is_kept[start:stop][cv2.dnn.NMSBoxes(rectangles[start:stop], ranks[start:stop], 0, iou_threshold)] = True  # type: ignore[arg-type]
    return np.sort(order[is_kept])
