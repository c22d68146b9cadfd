"""Polygon geometry.

A polygon is an (n, 2) array of one or more rings. Each ring repeats its first point and then ends with a NaN point, so
any two consecutive points form an edge, and the edges between rings drop out of comparisons.
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from yolocs.structures import Array, Shape

EMPTY_POLYGON = np.empty((0, 2), np.float32)
_END_OF_RING = (np.nan, np.nan)


def make_polygon(rings: Iterable[Sequence[float]]) -> Array:
    """Build a polygon from flat `x, y, x, y, ...` rings. Rings of fewer than three points are dropped."""
    flat: list[float] = []
    for ring in rings:
        if len(ring) % 2:
            raise ValueError("a polygon has an odd number of coordinates")
        if len(ring) >= 6:
            flat += (*ring, *ring[:2], *_END_OF_RING)
    return np.array(flat, np.float32).reshape(-1, 2) if flat else EMPTY_POLYGON


def compute_visible_extents(points: Array, starts: Array, region: Array) -> Array:
    """Compute the bounding box of the part of each polygon that lies inside `region`.

    Args:
        points: (points, 2), the concatenated polygons.
        starts: (n,) index of each polygon's first point.
        region: (4,) xyxy.

    Returns:
        (n, 4) xyxy boxes, which are zero for polygons outside `region`.
    """
    start, step = points[:-1], np.diff(points, axis=0)
    step[step == 0] = 1e-9  # This avoids 0 / 0 for axis-parallel edges.
    # Liang-Barsky clipping finds each edge's interval of t in [0, 1] inside the region. 1e-4 includes the border.
    t_low, t_high = (region[:2] - 1e-4 - start) / step, (region[2:] + 1e-4 - start) / step
    t_enter, t_exit = np.minimum(t_low, t_high), np.maximum(t_low, t_high)
    t_enter = np.maximum(np.maximum(t_enter[:, :1], t_enter[:, 1:]), 0)
    t_exit = np.minimum(np.minimum(t_exit[:, :1], t_exit[:, 1:]), 1)
    t_enter[t_enter > t_exit] = np.nan
    first, last = start + t_enter * step, start + t_exit * step
    low = np.fmin.reduceat(np.minimum(first, last), starts)
    high = np.fmax.reduceat(np.maximum(first, last), starts)

    # A polygon can also contain a corner of the region with no edge nearby. Ray casting detects that.
    corners = region[[[0, 1], [2, 1], [0, 3], [2, 3]]]
    below = points[:, 1:] > corners[:, 1]
    crossing_x = start[:, :1] + (corners[:, 1] - start[:, 1:]) / step[:, 1:] * step[:, :1]
    covers = np.logical_xor.reduceat((below[:-1] != below[1:]) & (crossing_x > corners[:, 0]), starts)
    covered = np.where(covers[..., None], corners, np.nan)
    low, high = np.fmin(low, np.fmin.reduce(covered, axis=1)), np.fmax(high, np.fmax.reduce(covered, axis=1))
    extents = np.concatenate([np.maximum(low, region[:2]), np.minimum(high, region[2:])], axis=1)
    return np.fmax(extents, 0)  # NaN becomes 0


def rasterize_polygon(polygon: Array, shape: Shape) -> Array:
    """Return a uint8 mask of `shape`, (height, width), that is 1 inside `polygon`."""
    mask = np.zeros(shape, np.uint8)
    for ring in np.split(polygon, np.flatnonzero(np.isnan(polygon[:, 0])) + 1)[:-1]:
        cv2.fillPoly(mask, [np.rint((ring[:-1] - 0.5) * 16).astype(np.int32)], (1,), shift=4)
    return mask
