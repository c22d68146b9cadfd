"""The AP50 cost of each error type, the confused class pairs, and the labels that the model's output contradicts."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from yolocs.evaluation.coco_ap import compute_class_ap50
from yolocs.evaluation.error_analysis.error_types import ErrorAnalysis, ErrorType
from yolocs.evaluation.evaluator import Evaluator
from yolocs.evaluation.matching import MATCH_IOU, UNMATCHED, match_detections
from yolocs.ops.boxes import box_areas, box_intersections, box_iou, xyxy_to_xywh
from yolocs.ops.nms import NonMaxSuppression
from yolocs.structures import Array

MIN_MEAN_F1 = 0.7
"""The mean F1 needed to check labels. Below it, too many disagreements with the labels are the model's errors."""
MIN_NESTED_FRACTION = 0.9
"""The fraction of the smaller of two boxes that must be inside the other for them to count as nested."""
_AGNOSTIC_NMS = NonMaxSuppression(0, MATCH_IOU, 1 << 30, agnostic=True)


class ErrorCost(NamedTuple):
    """The effect of one error type on the evaluation."""

    ap50: float
    """The gain in the AP50 of `detect`'s output if this error type is corrected."""
    error_count: int
    """The number of errors at the confidence threshold of the analysis."""


def compute_error_costs(analysis: ErrorAnalysis, max_scored: int) -> dict[str, ErrorCost]:
    """Correct each error type separately and score the results again. The gains need not add up to 1 - AP50."""
    dataset, results = analysis.dataset, analysis.results
    before = compute_class_ap50(dataset, results, max_scored)

    def compute_gain(after: Array) -> float:
        # A class whose objects were all missed has none left, and counts as AP50 1.
        return max(0.0, float((np.where(after < 0, 1, after) - before)[before >= 0].mean()))

    # Nearly every object has a false positive of low confidence nearby. Those do not count as detecting it.
    detected = analysis.targets[analysis.is_kept | (analysis.error_types == ErrorType.CORRECT)]
    is_retained = np.isin(np.arange(len(dataset.boxes)), detected) | ~dataset.is_ordinary
    after = compute_class_ap50(dataset.select_subset(np.ones(len(dataset), bool), is_retained), results, max_scored)
    costs = {"missed": ErrorCost(compute_gain(after), len(analysis.find_missed_objects()))}
    for error_type in (ErrorType.BACKGROUND, ErrorType.WRONG_CLASS, ErrorType.LOOSE_BOX, ErrorType.DUPLICATE):
        after = compute_class_ap50(dataset, _correct_errors(analysis, error_type), max_scored)
        costs[error_type.name.lower()] = ErrorCost(compute_gain(after), int(analysis.select_kept(error_type).sum()))
    return costs


def count_confused_pairs(analysis: ErrorAnalysis) -> list[tuple[int, int, int]]:
    """Return the true class, predicted class and count of each off-diagonal confusion cell, by descending count."""
    background = len(analysis.dataset.names)
    counts = Counter(
        (true, predicted)
        for predicted, true in analysis.list_confusion_pairs().tolist()
        if predicted != true and background not in (predicted, true)
    )
    return [(*pair, count) for pair, count in counts.most_common()]


def _correct_errors(analysis: ErrorAnalysis, error_type: ErrorType) -> Array:
    """Remove the detections of `error_type`. The best one of each unmatched object becomes a true positive."""
    dataset, results, targets = analysis.dataset, analysis.results, analysis.targets
    is_error, matched = analysis.error_types == error_type, targets[analysis.error_types == ErrorType.CORRECT]
    if error_type == ErrorType.DUPLICATE:  # Its object may be unmatched, but then has a wrong-class detection.
        return np.asarray(results[~is_error])
    candidates = np.flatnonzero(is_error & (targets >= 0) & ~np.isin(targets, matched))
    objects, first_indices = np.unique(targets[candidates], return_index=True)
    corrected = results[candidates[first_indices]]
    corrected[:, 1:5], corrected[:, 6] = xyxy_to_xywh(dataset.boxes[objects]), dataset.classes[objects]
    return np.concatenate([results[~is_error], corrected])


class LabelIssue(NamedTuple):
    """A label that is probably wrong or missing, given a confident detection that contradicts it."""

    issue_type: Literal["wrong class", "missing"]
    margin: float
    """The detection's score, minus the highest score of any overlapping detection that matches a label."""
    image_index: int
    xyxy: Array
    """The label's box, or for a missing label the detection's."""
    label: int | None
    """The labeled class, or None for a missing label."""
    predicted: int
    confidence: float


def find_label_issues(evaluator: Evaluator, confidence: float) -> list[LabelIssue]:
    """Return the labels that `detect`'s output at `confidence` contradicts, by descending `margin`."""
    image_indices = range(len(evaluator.dataset))
    issues = (issue for index in image_indices for issue in _find_image_issues(evaluator, index, confidence))
    return sorted(issues, key=lambda issue: -issue.margin)


def _find_image_issues(evaluator: Evaluator, image_index: int, confidence: float) -> Iterator[LabelIssue]:
    labels = evaluator.dataset.get_labels(image_index)
    ap_detections, detections, matches = evaluator.image_results[image_index]
    if not (is_false_positive := (detections.confidence > confidence) & (matches == UNMATCHED)).any():
        return
    # Only the multi-label detections have the score of a label's class where another class scores higher.
    matched = ap_detections[match_detections(evaluator.dataset, image_index, ap_detections) != UNMATCHED]
    reported_indices: set[int] = set()
    for box, score, class_id in _AGNOSTIC_NMS.filter_detections(detections[is_false_positive]):
        ious = box_iou(box[None], labels.xyxy)[0]
        matched_scores = matched.confidence[box_iou(box[None], matched.xyxy)[0] >= MATCH_IOU]
        if (margin := score - float(matched_scores.max(initial=0))) <= 0:
            continue
        if ious.max(initial=0) < MATCH_IOU:
            if not _is_loose_box(box, labels.xyxy[labels.class_id == class_id], matched.xyxy):
                yield LabelIssue("missing", margin, image_index, box, None, class_id, score)
        elif labels.class_id[nearest := int(ious.argmax())] != class_id and nearest not in reported_indices:
            reported_indices.add(nearest)
            label = int(labels.class_id[nearest])
            yield LabelIssue("wrong class", margin, image_index, labels.xyxy[nearest], label, class_id, score)


def _is_loose_box(box: Array, label_boxes: Array, matched_boxes: Array) -> bool:
    """Return whether `box` is a poorly localized detection of one of `label_boxes`, and so not a missing label.

    That holds if the two are nested (a part or a group), or overlap while none of `matched_boxes` covers the label.
    """
    min_areas = np.minimum(box_areas(box), box_areas(label_boxes))
    is_nested = box_intersections(box[None], label_boxes)[0] > MIN_NESTED_FRACTION * min_areas
    is_missed = box_iou(label_boxes, matched_boxes).max(axis=1, initial=0) < MATCH_IOU
    return bool((is_nested | (is_missed & (box_iou(box[None], label_boxes)[0] >= MATCH_IOU / 2))).any())
