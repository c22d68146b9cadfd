"""The paired bootstrap of COCO AP over images.

A resample draws images with replacement, so it is a vector of integer image weights. Matching is independent between
images and is done once; only the precision-recall curves are recomputed. hotcoco's own bootstrap is not used, since it
drops the repeats of an image, which narrows the interval.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from yolocs.evaluation.coco_ap import RECALL_THRESHOLDS, CocoMatches, compute_coco_matches
from yolocs.evaluation.evaluator import Evaluator
from yolocs.runtime.host import cpu_count
from yolocs.runtime.threads import prefetch_map
from yolocs.structures import Array

CONFIDENCE_LEVEL = 0.95
_CHUNK_ELEMENTS = 1 << 18
"""The approximate size of the arrays for one chunk of resamples, so that they fit in the CPU's cache."""


def draw_image_weights(image_count: int, resample_count: int, seed: int) -> Array:
    """Return the (images, resamples) number of times that each resample draws each image."""
    rng = np.random.default_rng(seed)
    weights = np.empty((image_count, resample_count), np.uint8)
    for index in range(resample_count):
        weights[:, index] = np.bincount(rng.integers(image_count, size=image_count), minlength=image_count)
    return weights


def compute_resampled_ap(evaluator: Evaluator, classes: Sequence[int], image_weights: Array) -> Array:
    """Return the (classes, resamples) AP under `image_weights`. It is NaN where a resample lacks the class."""
    dataset = evaluator.dataset
    matches = compute_coco_matches(dataset, evaluator.get_coco_results(), evaluator.max_scored)
    is_ordinary, image_indices = dataset.is_ordinary, dataset.image_indices

    def resample_class(class_id: int) -> Array:
        indices = np.flatnonzero(matches.classes == class_id)
        class_matches = CocoMatches(*(part[indices] for part in matches))
        return _resample_class(class_matches, image_indices[is_ordinary & (dataset.classes == class_id)], image_weights)

    return np.array(list(prefetch_map(resample_class, classes, cpu_count())))


def compute_mean_interval(differences: Array) -> list[float] | None:
    """Return the percentile interval of the mean over classes of the (classes, resamples) `differences`.

    As in COCO AP, each resample's mean is over the classes that it has. The result is None if no resample has any.
    """
    differences = differences[:, ~np.isnan(differences).all(axis=0)]
    if not differences.size:
        return None
    tail = (1 - CONFIDENCE_LEVEL) / 2
    return np.quantile(np.nanmean(differences, axis=0), [tail, 1 - tail]).tolist()


def _resample_class(matches: CocoMatches, object_images: Array, image_weights: Array) -> Array:
    """Return the (resamples,) AP of one class, from its detections and the image index of each of its objects."""
    # Most detections are false positives at every IoU. They matter only through their count before each of the others.
    is_matched = (matches.is_true_positive | matches.is_ignored).any(axis=1)
    segments, matched_count = np.cumsum(is_matched) - is_matched, int(is_matched.sum())
    segment_counts = sparse.csr_array(
        (np.ones(len(segments), np.int32), (segments, matches.image_indices)), (matched_count + 1, len(image_weights))
    )[:-1]
    matched = CocoMatches(*(part[is_matched] for part in matches))
    chunk_size = max(1, _CHUNK_ELEMENTS // max(matched_count, len(object_images), len(image_weights)))
    chunks = []
    for start in range(0, image_weights.shape[1], chunk_size):
        weights = image_weights[:, start : start + chunk_size].astype(np.int32)
        ranks = np.ascontiguousarray((segment_counts @ weights).T).cumsum(axis=1, dtype=np.int32)
        matched_weights = np.ascontiguousarray(weights[matched.image_indices].T)
        chunks.append(_compute_weighted_ap(matched, matched_weights, ranks, weights[object_images].sum(axis=0)))
    return np.concatenate(chunks)


def _compute_weighted_ap(matches: CocoMatches, weights: Array, ranks: Array, object_counts: Array) -> Array:
    """Return the (resamples,) AP, averaged over the IoU thresholds.

    Args:
        matches: The detections that are a true positive or ignored at some IoU threshold.
        weights: (resamples, detections) weights of their images.
        ranks: (resamples, detections) total weight of all of the class's detections, up to and including each.
        object_counts: (resamples,) total weight of the class's objects.
    """
    # For each number of true positives, the number of recall thresholds that it reaches.
    recalls = np.arange(object_counts.max() + 1) / np.maximum(object_counts, 1)[:, None]
    reached_counts = np.searchsorted(RECALL_THRESHOLDS, recalls, side="right").astype(np.float32)
    row_offsets = np.arange(0, reached_counts.size, reached_counts.shape[1])[:, None]
    total = np.zeros(len(weights))
    for is_true_positive, is_ignored in zip(matches.is_true_positive.T, matches.is_ignored.T, strict=True):
        positive_indices, ignored_indices = np.flatnonzero(is_true_positive), np.flatnonzero(is_ignored)
        true_positives = weights.take(positive_indices, axis=1).cumsum(axis=1, dtype=np.int32)
        positives = ranks.take(positive_indices, axis=1)
        if len(ignored_indices):
            ignored_counts = np.pad(weights.take(ignored_indices, axis=1), [(0, 0), (1, 0)]).cumsum(axis=1)
            positives -= ignored_counts.take(np.searchsorted(ignored_indices, positive_indices), axis=1)
        precision = np.divide(true_positives, np.maximum(positives, 1), dtype=np.float32)
        envelope = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
        newly_reached = np.diff(reached_counts.take(true_positives + row_offsets), axis=1, prepend=np.float32(0))
        total += (envelope * newly_reached).sum(axis=1)
    return np.where(object_counts, total / (matches.is_ignored.shape[1] * len(RECALL_THRESHOLDS)), np.nan)
