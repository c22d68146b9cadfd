"""The error type of each detection, after TIDE (Bolya et al., 2020).

The confusion matrix and the report both count from this analysis, so their counts are equal.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from yolocs.data.dataset import Dataset
from yolocs.evaluation.evaluator import Evaluator, ImageResult, to_coco_results
from yolocs.evaluation.matching import IGNORED, MATCH_IOU, UNMATCHED
from yolocs.ops.boxes import box_iou
from yolocs.structures import Array

LOOSE_BOX_IOU = 0.1
"""Below this IoU with every object of its class, a false positive is a background error."""


class ErrorType(IntEnum):
    """The classification of one detection. The values from `BACKGROUND` up are false positives."""

    CORRECT = 0
    IGNORED = 1
    """The detection matches a crowd region or a difficult object."""
    BACKGROUND = 2
    WRONG_CLASS = 3
    LOOSE_BOX = 4
    DUPLICATE = 5


class ErrorAnalysis(NamedTuple):
    """The error types of `detect`'s output. Each array has one element per detection, by image and descending score."""

    dataset: Dataset
    confidence: float
    """The threshold that the counts refer to."""
    results: Array
    """The (n, 7) detections in the format of `to_coco_results`, with unrounded scores."""
    is_kept: Array
    """Whether the detection's confidence exceeds the threshold."""
    error_types: Array
    """The detection's `ErrorType` at the threshold."""
    targets: Array
    """The index of the object that the detection refers to; negative for none."""
    duplicate_below: Array
    """For a wrong-class detection, the confidence of its object's correct detection, or 0 if there is none.

    At thresholds below this value, both detections are kept and this one counts as a duplicate.
    """

    def get_image_slice(self, image_index: int) -> slice:
        """Return the slice of the arrays that contains the detections of one image."""
        return slice(*np.searchsorted(self.results[:, 0], [image_index, image_index + 1]).tolist())

    def select_kept(self, *error_types: ErrorType) -> Array:
        """Return a mask of the detections above the threshold that have one of `error_types`."""
        return np.asarray(self.is_kept & np.isin(self.error_types, error_types))

    def find_missed_objects(self) -> Array:
        """Return the indices of the objects with neither a correct nor a wrong-class detection above the threshold."""
        detected = self.targets[self.select_kept(ErrorType.CORRECT, ErrorType.WRONG_CLASS)]
        return np.setdiff1d(np.flatnonzero(self.dataset.is_ordinary), detected)

    def list_confusion_pairs(self) -> Array:
        """Return (n, 2) predicted and true classes, in which `len(dataset.names)` is the background.

        Each kept detection and each object occurs once, so the rows give precision and the columns give recall.
        """
        classes, background = self.dataset.classes, len(self.dataset.names)
        has_object = self.select_kept(ErrorType.CORRECT, ErrorType.WRONG_CLASS)
        has_no_object = self.select_kept(ErrorType.BACKGROUND, ErrorType.LOOSE_BOX, ErrorType.DUPLICATE)
        missed = self.find_missed_objects()
        predicted = self.results[has_object, 6], self.results[has_no_object, 6], np.full(len(missed), background)
        true = classes[self.targets[has_object]], np.full(has_no_object.sum(), background), classes[missed]
        return np.column_stack([np.concatenate(predicted), np.concatenate(true)]).astype(np.int64)


def analyze_errors(evaluator: Evaluator, confidence: float) -> ErrorAnalysis:
    """Classify each detection in `evaluator` at the threshold `confidence`."""
    dataset, images = evaluator.dataset, evaluator.list_image_results()
    classified = (_classify_detections(dataset, index, image) for index, image in enumerate(images))
    error_types, targets = map(np.concatenate, zip(*classified, strict=True))
    confidences = np.concatenate([image.detections.confidence for image in images])
    is_correct, is_wrong_class = error_types == ErrorType.CORRECT, error_types == ErrorType.WRONG_CLASS
    object_confidences = np.zeros(len(dataset.boxes), confidences.dtype)
    object_confidences[targets[is_correct]] = confidences[is_correct]
    duplicate_below = np.zeros_like(confidences)
    duplicate_below[is_wrong_class] = object_confidences[targets[is_wrong_class]]
    error_types[duplicate_below > confidence] = ErrorType.DUPLICATE
    results = to_coco_results([image.detections for image in images])
    # Scores are not rounded, so that a threshold selects the same detections as in `detect`.
    results[:, 5] = confidences
    return ErrorAnalysis(dataset, confidence, results, confidences > confidence, error_types, targets, duplicate_below)


def _classify_detections(dataset: Dataset, image_index: int, image: ImageResult) -> tuple[Array, Array]:
    """Return each detection's error type and target, given only the detections of higher confidence."""
    objects, detections, matches = dataset.get_object_indices(image_index), image.detections, image.matches
    error_types, targets = np.full(len(matches), ErrorType.BACKGROUND.value, np.int8), matches.copy()
    if len(objects):
        ious = box_iou(detections.xyxy, dataset.boxes[objects]) * (matches == UNMATCHED)[:, None]
        same_class_ious = ious * (detections.class_id[:, None] == dataset.classes[objects])
        for error_type, type_ious, min_iou in (  # A later entry overrides an earlier one.
            (ErrorType.LOOSE_BOX, same_class_ious, LOOSE_BOX_IOU),
            (ErrorType.WRONG_CLASS, ious - same_class_ious, MATCH_IOU),
            (ErrorType.DUPLICATE, same_class_ious, MATCH_IOU),
        ):
            applies = type_ious.max(axis=1) >= min_iou
            error_types[applies], targets[applies] = error_type, objects[type_ious[applies].argmax(axis=1)]
    error_types[matches >= 0], error_types[matches == IGNORED] = ErrorType.CORRECT, ErrorType.IGNORED
    # Only an object's first detection can be a wrong class. Later ones are duplicates.
    on_object = np.flatnonzero((matches >= 0) | (error_types == ErrorType.WRONG_CLASS.value))
    repeated = np.delete(on_object, np.unique(targets[on_object], return_index=True)[1])
    error_types[repeated[matches[repeated] < 0]] = ErrorType.DUPLICATE
    return error_types, targets
