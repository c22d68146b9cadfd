"""Box geometry. `xyxy` is left, top, right, bottom; pixel (0, 0) spans the square from 0 to 1."""

import numpy as np

from yolocs.structures import Array


def xyxy_to_cxcywh(boxes: Array) -> Array:
    """Convert (..., 4) boxes from corners to center x, center y, width and height."""
    return np.concatenate([(boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]], axis=-1)


def cxcywh_to_xyxy(boxes: Array) -> Array:
    """Convert (..., 4) boxes from center x, center y, width and height to corners."""
    return np.concatenate([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., :2] + boxes[..., 2:] / 2], axis=-1)


def xyxy_to_xywh(boxes: Array) -> Array:
    """Convert (..., 4) boxes from corners to COCO's format: left, top, width and height."""
    return np.concatenate([boxes[..., :2], box_sizes(boxes)], axis=-1)


def box_sizes(boxes: Array) -> Array:
    """Return the (..., 2) widths and heights of (..., 4) xyxy `boxes`."""
    return np.subtract(boxes[..., 2:], boxes[..., :2])


def box_areas(boxes: Array) -> Array:
    """Return the (...) areas of (..., 4) xyxy `boxes`."""
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def clip_boxes(boxes: Array, width: float, height: float) -> Array:
    """Clip (..., 4) xyxy `boxes` to an image of `width` by `height` pixels."""
    return np.minimum(np.maximum(boxes, 0), np.array([width, height, width, height], boxes.dtype))


def box_intersections(first: Array, second: Array) -> Array:
    """Return the (n, m) pairwise intersection areas of (n, 4) and (m, 4) xyxy boxes."""
    width = np.minimum(first[:, None, 2], second[:, 2]) - np.maximum(first[:, None, 0], second[:, 0])
    height = np.minimum(first[:, None, 3], second[:, 3]) - np.maximum(first[:, None, 1], second[:, 1])
    return np.asarray(np.maximum(width, 0) * np.maximum(height, 0))


def box_iou(first: Array, second: Array) -> Array:
    """Return the (n, m) pairwise intersection over union of (n, 4) and (m, 4) xyxy boxes."""
    overlap = box_intersections(first, second)
    return np.asarray(overlap / np.maximum(box_areas(first)[:, None] + box_areas(second) - overlap, 1e-12))


def transform_points(points: Array, matrix: Array) -> Array:
    """Apply a 3x3 homography to (..., 2) points."""
    homogeneous = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(homogeneous[..., :2] / homogeneous[..., 2:])


def transform_boxes(boxes: Array, matrix: Array) -> Array:
    """Apply a 3x3 homography to the corners of (n, 4) xyxy `boxes`, and return their (n, 4) bounding boxes."""
    corners = transform_points(boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], matrix)
    return np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1)
