"""Resolves labels whose declared image size differs from the actual one, by deciding which size the boxes use."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import PIL.Image

from yolocs.data.formats.annotations import Annotation, ImageLabels, compute_bounding_box
from yolocs.data.issues import ERROR, DatasetIssue, format_yaml_advice
from yolocs.io.images.metadata import parse_exif_orientation
from yolocs.runtime.files import format_path
from yolocs.structures import Array, Shape

OVERHANG_TOLERANCE = 0.02
"""A box still fits an image size if it exceeds it by at most this fraction."""
_TRANSPOSED_FLIPS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}
"""Maps each EXIF orientation that swaps x and y to whether x and y are then flipped."""


def read_orientation(path: str) -> int:
    """Return an image's EXIF orientation, which is 1 if it is stored upright or cannot be read."""
    try:
        with PIL.Image.open(path) as image:
            return parse_exif_orientation(image.info.get("exif"))
    except (OSError, SyntaxError, ValueError):
        return 1


def fit_labels_to_images(images: Iterable[tuple[str, Shape, ImageLabels]], label_size: str) -> dict[str, ImageLabels]:
    """Correct the labels whose declared shape differs from the image's actual shape.

    Images with the same two shapes are decided together: one box beyond the smaller shape decides for all of them.

    Args:
        images: The path, actual (height, width) and labels of each image.
        label_size: "real" or "stated" for the size that the boxes use, or empty to infer it from the boxes.

    Returns:
        The new labels of the affected images, by path. They have an `ERROR` issue if the size is ambiguous.
    """
    groups = defaultdict(list)
    for path, actual, labels in images:
        if labels.shape and labels.shape != actual and not labels.file.is_normalized:
            orientation = read_orientation(path) if labels.shape == actual[::-1] else 1
            groups[labels.shape, actual, orientation].append((path, labels))

    fitted, ambiguous = {}, []
    for (declared, actual, orientation), members in groups.items():
        matrix = _compute_transform(declared, actual, orientation)
        boxes = np.nan_to_num([item.xyxy for _, labels in members for item in labels.annotations]).reshape(-1, 4)
        choice = label_size or _infer_label_size(boxes, declared, actual, matrix)
        detail = f"it is {actual[1]}x{actual[0]} upright, and its labels say {declared[1]}x{declared[0]}"
        for path, labels in members:
            if not choice and labels.annotations:
                ambiguous.append((path, labels, detail))
                continue
            annotations, kind = labels.annotations, "stated_size"
            if choice == "stated" and matrix is not None:
                annotations, kind = [_transform_annotation(item, matrix) for item in annotations], "rescaled"
            issue = DatasetIssue(kind, path, 0, detail)
            fitted[path] = replace(labels, annotations=annotations, issues=[*labels.issues, issue])
    if ambiguous:
        path, labels, detail = ambiguous[0]
        others = f", nor do those of {len(ambiguous) - 1:,} more images" if len(ambiguous) > 1 else ""
        cause = (
            f"the size of {format_path(path)} is ambiguous: {detail}. Its boxes do not show which size they use"
            f"{others}. {format_yaml_advice(label_size='stated')}\n  That maps the boxes from the stated size to the "
            "image. `label_size: real` uses them unchanged. `yolocs check` draws the result"
        )
        error = labels.file.make_issue(ERROR, 0, cause)
        fitted |= {path: replace(labels, annotations=[], issues=[error]) for path, labels, _ in ambiguous}
    return fitted


def _compute_transform(declared: Shape, actual: Shape, orientation: int) -> Array | None:
    """Return the (2, 3) affine matrix from the `declared` shape to the upright image.

    The result is None if the labels merely swap height and width, with no EXIF rotation to explain it.
    """
    if orientation in _TRANSPOSED_FLIPS:
        flips = np.array(_TRANSPOSED_FLIPS[orientation])
        return np.column_stack([np.fliplr(np.diag(1.0 - 2 * flips)), flips * actual[::-1]])
    if declared == actual[::-1]:
        return None
    return np.column_stack([np.diag(np.divide(actual, declared)[::-1]), [0, 0]])


def _infer_label_size(boxes: Array, declared: Shape, actual: Shape, matrix: Array | None) -> str:
    """Return the `label_size` that the (n, 4) xyxy `boxes` imply: "real", "stated", or empty if it is ambiguous."""
    corners, margin = boxes.reshape(-1, 2), 1 + OVERHANG_TOLERANCE
    fits_actual, fits_declared = ((corners <= np.multiply(shape[::-1], margin)).all() for shape in (actual, declared))
    if matrix is None:
        return "real" if fits_actual or not fits_declared else ""
    if np.abs(_transform_points(corners, matrix) - corners).max(initial=0) <= 1:
        return "real"
    return "" if fits_actual == fits_declared else "real" if fits_actual else "stated"


def _transform_points(points: Array, matrix: Array) -> Array:
    """Apply a (2, 3) affine `matrix` to (n, 2) `points`."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def _transform_annotation(annotation: Annotation, matrix: Array) -> Annotation:
    """Apply `matrix` to the box, area and polygon. An invalid box is left unchanged, so that it is still reported."""
    box = np.reshape(annotation.xyxy, (2, 2))
    if not np.isfinite(corners := _transform_points(box, matrix)).all() or (box[1] < box[0]).any():
        return annotation
    area = annotation.area * abs(np.linalg.det(matrix[:, :2]))
    polygon = _transform_points(annotation.polygon, matrix).astype(np.float32)
    return annotation._replace(xyxy=compute_bounding_box(corners), area=area, polygon=polygon)
