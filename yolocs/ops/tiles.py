"""Splits a large image into overlapping tiles, and merges their detections.

A view is a region that the model runs on: the whole image, which is always view 0, or one tile.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from yolocs.ops.boxes import box_areas, box_intersections, box_iou, box_sizes
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.errors import YolocsError
from yolocs.structures import Array, Detections, Shape

MIN_TILE_SIZE = 32
EDGE_FRACTION = 0.015
"""A box side within this fraction of the tile size from the tile's edge counts as truncated."""
SAME_OBJECT_IOU = 0.5
TRUNCATED_WEIGHT = 0.5
"""Scales a truncated box's weight in merging, and the score of a merged box that is still truncated."""
LARGE_OBJECT_FRACTION = 0.2
"""An object that spans this fraction of the whole image is detected as well there as in a tile."""
MIN_VISIBLE_FRACTION = 0.25
_OUTWARD_SIGNS = np.array([-1, -1, 1, 1])


@dataclass(frozen=True)
class Tiling:
    """A grid of square tiles of `tile_size` pixels."""

    tile_size: int
    overlap: float = 0.2
    """The minimum overlap of adjacent tiles, as a fraction of `tile_size`."""

    def __post_init__(self) -> None:
        if self.tile_size < MIN_TILE_SIZE:
            raise YolocsError(f"--tile must be 0, or at least {MIN_TILE_SIZE} pixels, not {self.tile_size}")

    def compute_views(self, shape: Shape) -> Array:
        """Return (views, 4) xyxy regions: the whole image, then equally sized tiles if it is larger than one tile."""
        height, width = shape
        tiles = [
            (left, top, min(left + self.tile_size, width), min(top + self.tile_size, height))
            for top in self._compute_offsets(height)
            for left in self._compute_offsets(width)
        ]
        return np.array([(0, 0, width, height), *(tiles if len(tiles) > 1 else ())])

    def _compute_offsets(self, length: int) -> list[int]:
        """Return the evenly spaced start coordinates of the tiles along an axis of `length` pixels."""
        max_offset = max(0, length - self.tile_size)
        steps = math.ceil(max_offset / (self.tile_size * (1 - self.overlap)))
        return np.linspace(0, max_offset, steps + 1).round().astype(int).tolist()


def clip_labels_to_tile(boxes: Array, tile: Array) -> tuple[Array, Array]:
    """Clip (n, 4) xyxy `boxes` to the xyxy `tile`, and drop those with less than `MIN_VISIBLE_FRACTION` inside.

    Returns an (n,) mask of the kept boxes, and those boxes after clipping, still in the image's coordinates.
    """
    clipped = _clip_to_region(boxes, tile)
    is_visible = box_areas(clipped) >= MIN_VISIBLE_FRACTION * box_areas(boxes)
    return is_visible, clipped[is_visible]


def merge_views(view_detections: Sequence[Detections], views: Array, nms: NonMaxSuppression) -> Detections:
    """Merge the detections from the views of one image into one set.

    Args:
        view_detections: The detections in each view, in the image's coordinates.
        views: (views, 4) xyxy regions, from `Tiling.compute_views`.
        nms: The thresholds to apply to the merged boxes.
    """
    if len(view_detections) == 1 or not any(map(len, view_detections)):
        return view_detections[0]
    boxes = np.concatenate([view.xyxy for view in view_detections])
    scores = np.concatenate([view.confidence for view in view_detections])
    view_ids = np.repeat(np.arange(len(view_detections)), [len(view) for view in view_detections])
    cluster_ids = _cluster_boxes(_match_across_views(view_detections, views, nms.agnostic), scores, view_ids)

    image_size, tile_size = box_sizes(views[:2]).max(axis=1).tolist()
    is_truncated = (np.abs(boxes - views[view_ids]) <= EDGE_FRACTION * tile_size) & (views != views[0])[view_ids]
    # The whole image was downscaled, so its scores for small objects are reduced.
    relative_size = np.sqrt(box_areas(boxes)) / (LARGE_OBJECT_FRACTION * image_size)
    scores = scores * np.where(view_ids == 0, relative_size.clip((tile_size / image_size) ** 2, 1), 1)
    weights = scores * np.where(is_truncated.any(axis=1), TRUNCATED_WEIGHT, 1)

    order = np.lexsort((-weights, cluster_ids))
    starts = np.flatnonzero(np.diff(cluster_ids[order], prepend=-1))
    merged, is_complete = _average_clusters(boxes[order], is_truncated[order], weights[order], starts)
    best_scores = np.maximum.reduceat(scores[order], starts) * np.where(is_complete, 1, TRUNCATED_WEIGHT)
    classes = np.concatenate([view.class_id for view in view_detections])[order[starts]]
    detections = Detections(merged.astype(boxes.dtype), best_scores.astype(boxes.dtype), classes)
    return nms.filter_detections(detections[nms.exceeds_threshold(best_scores, classes)])


def _clip_to_region(boxes: Array, region: Array) -> Array:
    return np.minimum(np.maximum(boxes, region[[0, 1, 0, 1]]), region[[2, 3, 2, 3]]).astype(boxes.dtype)


def _average_clusters(boxes: Array, is_truncated: Array, weights: Array, starts: Array) -> tuple[Array, Array]:
    """Return one box per cluster, and whether each of its four sides was untruncated in some view.

    Each side is the weighted mean over the views that did not truncate it, or the outermost value if all did.

    Args:
        boxes: (n, 4) xyxy, sorted by cluster.
        is_truncated: (n, 4) flags, one per side.
        weights: (n,) weights, which are squared.
        starts: The index of each cluster's first box.
    """
    side_weights = np.where(is_truncated, 0, weights[:, None].astype(np.float64) ** 2)
    total = np.add.reduceat(side_weights, starts)
    outermost = np.maximum.reduceat(boxes * _OUTWARD_SIGNS, starts) * _OUTWARD_SIGNS
    merged = np.divide(np.add.reduceat(side_weights * boxes, starts), total, out=outermost, where=total > 0)
    return merged, total.min(axis=1) > 0


def _match_across_views(detections: Sequence[Detections], views: Array, agnostic: bool) -> Array:
    """Return (pairs, 2) indices of boxes from two views that match inside the region common to both.

    The indices refer to the concatenation of the views' `detections`. Unless `agnostic`, the classes must match too.
    """
    starts = np.cumsum([0, *map(len, detections)])
    pairs = [np.empty((0, 2), np.int64)]
    nonempty = np.flatnonzero(np.diff(starts))
    for position, view in enumerate(nonempty.tolist()):
        region, earlier = views[view], nonempty[:position]
        for other in earlier[box_intersections(region[None], views[earlier])[0] > 0].tolist():
            overlap = _clip_to_region(region, views[other])
            a, b = _clip_to_region(detections[view].xyxy, overlap), _clip_to_region(detections[other].xyxy, overlap)
            a_indices, b_indices = (np.flatnonzero(box_sizes(boxes).all(axis=1)) for boxes in (a, b))
            if not (len(a_indices) and len(b_indices)):
                continue
            is_match = box_iou(a[a_indices], b[b_indices]) > SAME_OBJECT_IOU
            if not agnostic:
                is_match &= detections[view].class_id[a_indices, None] == detections[other].class_id[b_indices]
            i, j = is_match.nonzero()
            pairs.append(np.column_stack([starts[view] + a_indices[i], starts[other] + b_indices[j]]))
    return np.concatenate(pairs)


def _cluster_boxes(pairs: Array, scores: Array, view_ids: Array) -> Array:
    """Return each box's cluster id. The highest-scoring `pairs` merge first, and two boxes of one view never do."""
    cluster_ids, box_views = list(range(len(scores))), view_ids.tolist()
    members: dict[int, dict[int, int]] = {}
    for first, second in pairs[np.argsort(-scores[pairs].prod(axis=1), kind="stable")].tolist():
        target, source = cluster_ids[first], cluster_ids[second]
        target_boxes, source_boxes = (members.setdefault(root, {box_views[root]: root}) for root in (target, source))
        if target_boxes.keys().isdisjoint(source_boxes):
            target_boxes |= members.pop(source)
            for box in source_boxes.values():
                cluster_ids[box] = target
    return np.array(cluster_ids)
