"""Parses a model config's anchors, and runs autoanchor, which refits them if they match too few boxes."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import log
from yolocs.structures import Array

if TYPE_CHECKING:  # Inference imports the heads too, and must not pay for importing the dataset readers.
    from yolocs.data.dataset import Dataset

RECALL_THRESHOLD = 0.98
"""Anchors that match more than this fraction of the boxes are kept."""
GENERATIONS = 1000
MAX_BOXES = 20_000
"""A sample of this many boxes determines the anchors as well as the whole dataset does."""
MIN_SIDE = 2.0
MAX_ANCHORS_PER_LEVEL = 100


def parse_anchors(value: Any, level_count: int) -> Array:
    """Convert a model config's `anchors` value to (levels, anchors, 2) widths and heights in pixels.

    An integer `value` is the number of anchors per level, and gives placeholders for autoanchor to replace.
    """
    if type(value) is int and 0 < value <= MAX_ANCHORS_PER_LEVEL:
        return np.ones((level_count, value, 2), np.float32)
    with suppress(TypeError, ValueError):
        anchors = np.array(value, np.float32).reshape(len(value), -1, 2)
        if len(anchors) == level_count and 0 < anchors.shape[1] <= MAX_ANCHORS_PER_LEVEL and (anchors > 0).all():
            return anchors
    raise YolocsError(
        f"the key 'anchors' is {'missing' if value is None else 'invalid'}: anchors must be a count, or {level_count} "
        "equally long lists of widths and heights, one for each input of the head"
    )


def select_anchors(
    anchors: Array, strides: tuple[int, ...], dataset: "Dataset", imgsz: int, max_ratio: float, seed: int
) -> Array:
    """Return `anchors`, or anchors that are fitted to `dataset` if recall is low and those match more boxes.

    Args:
        anchors: (levels, anchors, 2) widths and heights in pixels. The result has the same shape.
        imgsz: The image size, in pixels, at which the boxes are measured.
        max_ratio: The ratio between a box's side and an anchor's side below which they match (`anchor_t`).
    """
    rng = np.random.default_rng([seed, 2])
    sizes = dataset.get_box_sizes(imgsz)[dataset.is_ordinary]
    jittered = sizes * rng.uniform(0.9, 1.1, len(dataset))[dataset.image_indices[dataset.is_ordinary], None]

    def compute_recall(candidates: Array) -> float:
        return float((compute_best_ratios(jittered, candidates.reshape(-1, 2)) > 1 / max_ratio).mean())

    recall = compute_recall(anchors)
    if recall <= RECALL_THRESHOLD:
        fitted = fit_anchors(sizes, anchors.size // 2, max_ratio, rng).reshape(anchors.shape)
        if (fitted_recall := compute_recall(fitted)) > recall:
            log.info(f"anchors: refitted; they match {fitted_recall:.1%} of the boxes, up from {recall:.1%}")
            return fitted[np.argsort(np.argsort(strides))]  # The finest level gets the smallest anchors.
    log.info(f"anchors: kept; they match {recall:.1%} of the boxes")
    return anchors


def compute_best_ratios(sizes: Array, anchors: Array) -> Array:
    """Return how well each of (n, 2) `sizes` matches the closest of (m, 2) `anchors`, as (n,) ratios in (0, 1].

    The ratio of a box and an anchor is smaller / larger for the width or the height, whichever is lower.
    """
    width, height = np.log(sizes.T.astype(np.float32))
    log_ratio = np.full(len(sizes), np.inf, np.float32)
    for anchor_width, anchor_height in np.log(anchors).tolist():
        np.minimum(log_ratio, np.maximum(np.abs(width - anchor_width), np.abs(height - anchor_height)), out=log_ratio)
    return np.exp(-log_ratio)


def fit_anchors(sizes: Array, count: int, max_ratio: float, rng: "np.random.Generator") -> Array:
    """Fit `count` anchors to (n, 2) `sizes` by k-means, then by random mutations that raise the mean ratio.

    Returns (count, 2) widths and heights in the unit of `sizes`, in order of increasing area.
    """
    sample = sizes[(sizes >= MIN_SIDE).any(axis=1)] if (sizes >= MIN_SIDE).any() else sizes
    sample = np.resize(rng.permutation(sample), (min(max(len(sample), count), MAX_BOXES), 2))
    std = sample.std(axis=0) + 1e-6
    cv2.setRNGSeed(int(rng.integers(2**31)))
    criteria = cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 30, 1e-5
    points, labels = (sample / std).astype(np.float32), np.zeros(len(sample), np.int32)
    anchors = (cv2.kmeans(points, count, labels, criteria, 10, cv2.KMEANS_PP_CENTERS)[2] * std).clip(MIN_SIDE)

    def compute_fitness(candidates: Array) -> float:
        ratios = compute_best_ratios(sample, candidates)
        return float((ratios * (ratios > 1 / max_ratio)).mean())

    best_fitness = compute_fitness(anchors)
    for _ in range(GENERATIONS):
        mutation = (rng.random(anchors.shape) < 0.9) * rng.random() * 0.1 * rng.standard_normal(anchors.shape)
        mutated = (anchors * (1 + mutation).clip(0.3, 3)).clip(MIN_SIDE)
        if (fitness := compute_fitness(mutated)) > best_fitness:
            anchors, best_fitness = mutated, fitness
    return np.asarray(anchors[np.argsort(anchors.prod(axis=1))], np.float32)
