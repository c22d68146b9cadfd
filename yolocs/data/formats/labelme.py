"""Reads the LabelMe format: one JSON file per image, with rectangles, polygons and circles in pixels."""

import math
from typing import Any

import numpy as np

from yolocs.data.formats.annotations import (
    CONVERSION_ERRORS,
    Annotation,
    ImageLabels,
    LabelFile,
    compute_bounding_box,
    make_error_labels,
    normalize_class_name,
    parse_image_shape,
    read_json,
    to_number,
)
from yolocs.data.issues import ERROR
from yolocs.data.spec import LabelOptions
from yolocs.ops.polygons import make_polygon
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import MAX_TEXT_BYTES

_ZERO_AREA_SHAPES = ("point", "points", "line", "linestrip")


def read_labelme(path: str, options: LabelOptions) -> ImageLabels:
    """Read a LabelMe file, merging polygons of one label and `group_id`. Errors become issues of the result."""
    file = LabelFile(path, "labelme", position_unit="shape")
    try:
        content = read_json(path, options.encoding, MAX_TEXT_BYTES)  # The file may embed the image as base64.
        if not (isinstance(content, dict) and isinstance(content.get("shapes"), list)):
            raise YolocsError(f"{path}: not a LabelMe file: expected an object with a list of shapes")
    except YolocsError as error:
        return make_error_labels(file, error)
    image_shape = parse_image_shape(content.get("imageHeight"), content.get("imageWidth"))
    labels = ImageLabels(file, str(content.get("imagePath") or ""), image_shape)
    groups: dict[tuple[str | int, str] | int, list[Annotation]] = {}
    for position, shape in enumerate(content["shapes"], 1):
        try:
            if (shape_type := shape.get("shape_type") or "polygon") in _ZERO_AREA_SHAPES:
                labels.add_issue("no_box", position, shape_type)
                continue
            annotation = _parse_shape(position, shape_type, shape)
        except (*CONVERSION_ERRORS, KeyError, AttributeError):
            labels.add_issue(ERROR, position, "expected a label, and the x, y points of a rectangle, polygon or circle")
            continue
        is_grouped = shape.get("group_id") is not None and len(annotation.polygon)
        groups.setdefault((annotation.label, str(shape["group_id"])) if is_grouped else position, []).append(annotation)
    for annotation, *others in groups.values():
        if others:  # These are the visible parts of one occluded object.
            polygon = np.concatenate([part.polygon for part in (annotation, *others)])
            annotation = annotation._replace(xyxy=compute_bounding_box(polygon), polygon=polygon)
        labels.annotations.append(annotation)
    return labels


def _parse_shape(position: int, shape_type: str, shape: dict[str, Any]) -> Annotation:
    name, points = shape["label"], np.array([(to_number(x), to_number(y)) for x, y in shape["points"]]).reshape(-1, 2)
    if type(name) not in (str, int) or not (name := normalize_class_name(str(name))):
        raise ValueError
    if shape_type == "circle":
        center, edge = points
        points = center + [[-1], [1]] * np.array(math.dist(center, edge))
    if shape_type in ("circle", "rectangle", "mask"):
        return Annotation(position, name, compute_bounding_box(points))
    return Annotation(position, name, compute_bounding_box(points), polygon=make_polygon([points.ravel().tolist()]))
