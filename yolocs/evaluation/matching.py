"""Matches one image's detections to its objects, for the curves and the confusion matrix."""

import numpy as np

from yolocs.data.dataset import AnnotationType, Dataset
from yolocs.ops.boxes import box_areas, box_intersections, box_iou
from yolocs.structures import Array, Detections

MATCH_IOU = 0.5
UNMATCHED, IGNORED = -1, -2
"""Sentinel object indices: for a false positive, and for a detection of a crowd or a difficult object."""


def match_detections(dataset: Dataset, image_index: int, detections: Detections) -> Array:
    """Return each detection's object index in `dataset`, `UNMATCHED` or `IGNORED`.

    `detections` is sorted by descending confidence, so the matches above a threshold do not depend on those below it.
    """
    start, stop = dataset.object_offsets[image_index : image_index + 2].tolist()
    boxes, classes, types = dataset.boxes[start:stop], dataset.classes[start:stop], dataset.annotation_types[start:stop]
    is_ordinary, is_crowd = types == AnnotationType.ORDINARY.value, types == AnnotationType.CROWD.value
    ious = box_iou(detections.xyxy, boxes)
    if is_crowd.any():
        areas = box_areas(detections.xyxy)[:, None]
        ious[:, is_crowd] = box_intersections(detections.xyxy, boxes[is_crowd]) / (areas + 1e-12)
    ious *= detections.class_id[:, None] == classes
    is_ignored = (ious[:, ~is_ordinary] >= MATCH_IOU).any(axis=1)
    indices = _match_greedily(ious * is_ordinary)
    return np.where(indices >= 0, start + indices, np.where(is_ignored, IGNORED, UNMATCHED)).astype(np.int32)


def _match_greedily(ious: Array) -> Array:
    """Assign each detection, in order, the unassigned object with the highest IoU of at least `MATCH_IOU`, or -1.

    `ious` has shape (detections, objects).
    """
    object_indices = np.full(len(ious), -1)
    candidates = np.flatnonzero((ious >= MATCH_IOU).any(axis=1))
    unassigned = ious[candidates]
    for index, detection_ious in zip(candidates.tolist(), unassigned, strict=True):
        if detection_ious[best := detection_ious.argmax()] >= MATCH_IOU:
            object_indices[index] = best
            unassigned[:, best] = 0
    return object_indices
