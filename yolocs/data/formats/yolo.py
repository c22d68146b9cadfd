"""Reads and writes the YOLO format: one text file per image, and one line per object.

A line is `class cx cy w h`, or a class and polygon vertices. Coordinates are fractions of the image size.
"""

import math
import os
from collections.abc import Sequence

import numpy as np

from yolocs.data.dataset import Dataset
from yolocs.data.formats.annotations import (
    MAX_LABEL_BYTES,
    MAX_OBJECTS_PER_IMAGE,
    Annotation,
    ImageLabels,
    LabelFile,
    make_error_labels,
)
from yolocs.data.issues import ERROR
from yolocs.data.spec import LabelOptions
from yolocs.ops.boxes import xyxy_to_cxcywh
from yolocs.ops.polygons import make_polygon
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import read_dataset_text
from yolocs.structures import Array

MAX_FRACTION = 2.0
"""The largest normalized coordinate. A box may extend beyond its image, but a larger value must be in pixels."""


def read_yolo(path: str, options: LabelOptions) -> ImageLabels:
    """Read a YOLO label file. Errors become issues of the result."""
    labels = ImageLabels(LabelFile(path, "yolo", is_normalized=True))
    try:
        lines = read_dataset_text(path, options.encoding, MAX_LABEL_BYTES).splitlines()
        if len(lines) > 2 * MAX_OBJECTS_PER_IMAGE:
            raise YolocsError(f"{path}: {len(lines):,} lines are over the limit of {MAX_OBJECTS_PER_IMAGE:,}")
    except YolocsError as error:
        return make_error_labels(labels.file, error)
    for line_number, line in enumerate(lines, 1):
        if not (fields := _split_fields(line)):
            continue
        try:
            class_index, values, issue_kind = _parse_fields(fields, options.keypoints)
        except ValueError as error:
            labels.add_issue(ERROR, line_number, str(error))
            continue
        if issue_kind:
            labels.add_issue(issue_kind, line_number)
        if len(values) == 4:
            x, y, half_width, half_height = values[0], values[1], values[2] / 2, values[3] / 2
            box = x - half_width, y - half_height, x + half_width, y + half_height
            labels.annotations.append(Annotation(line_number, class_index, box))
        else:
            box = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
            labels.annotations.append(Annotation(line_number, class_index, box, polygon=make_polygon([values])))
    return labels


def serialize_yolo(dataset: Dataset, image_index: int) -> str:
    """Return one image's boxes as YOLO text, without its crowds and difficult objects."""
    labels = dataset.get_labels(image_index)
    boxes = xyxy_to_cxcywh(labels.xyxy) / (dataset.get_shape(image_index)[::-1] * 2)
    objects = zip(labels.class_id.tolist(), boxes.tolist(), strict=True)
    return "".join(f"{index} {x:.8f} {y:.8f} {width:.8f} {height:.8f}\n" for index, (x, y, width, height) in objects)


def find_ambiguous_polygon(all_labels: Sequence[ImageLabels]) -> tuple[ImageLabels, Annotation] | None:
    """Return the first polygon and its labels if the polygons in `all_labels` look like boxes with keypoints."""
    pairs = [(labels, shape) for labels in all_labels for shape in labels.annotations if len(shape.polygon)]
    if len({len(shape.polygon) for _, shape in pairs}) != 1:  # With keypoints, all objects have equally many points.
        return None
    points = np.stack([shape.polygon[:-2] for _, shape in pairs])
    has_keypoint_lines = any(issue.kind == "keypoints" for labels in all_labels for issue in labels.issues)
    return pairs[0] if has_keypoint_lines or _flag_likely_keypoints(points).mean() > 0.5 else None


def get_adjacent_label_path(image_path: str) -> str:
    """Return `image_path` with the suffix `.txt`."""
    return os.path.splitext(image_path)[0] + ".txt"


def get_yolo_label_path(image_path: str) -> str:
    """Return `image_path` with the suffix `.txt`, and with its last `images` directory replaced by `labels`."""
    head, separator, tail = get_adjacent_label_path(image_path).rpartition(f"{os.sep}images{os.sep}")
    return f"{head}{os.sep}labels{os.sep}{tail}" if separator else tail


def _split_fields(line: str) -> list[str]:
    """Split `line` at whitespace, semicolons or commas. Commas in five or more spaced fields are decimal marks."""
    fields = line.replace(";", " ").split()
    if "," not in line:
        return fields
    if len(fields) >= 5 and not any(field[0] == "," or field[-1] == "," for field in fields):
        return [field.replace(",", ".") for field in fields]
    return [field.strip() for field in line.rstrip(", \t").split(",") if line.strip(", \t")]


def _parse_fields(fields: list[str], has_keypoints: bool | None) -> tuple[int, list[float], str]:
    """Parse the `fields` of one line, or raise ValueError. If `has_keypoints` is None, infer it from the values.

    Returns:
        The class index, the coordinates, and the issue kind for any ignored trailing values, or an empty string.
    """
    message = f"expected `class cx cy w h` or a class and a polygon, but found {len(fields)} values"
    if len(fields) < 5:
        raise ValueError(message)
    class_index, *values = map(_parse_number, fields)
    issue_kind = ""
    if len(values) == 5:
        if not values[4].is_integer():
            raise ValueError(f"{message}; a fractional sixth value is the score of a saved prediction")
        values, issue_kind = values[:4], "track_id"
    elif len(values) > 5 and (_are_keypoints(values[4:]) if has_keypoints is None else has_keypoints):
        values, issue_kind = values[:4], "keypoints"
    elif len(values) % 2:
        raise ValueError(f"{message}; if keypoints follow the box, add kpt_shape to the dataset's YAML")
    if class_index < 0 or not class_index.is_integer():
        raise ValueError(f"the class must be a non-negative integer, not {fields[0]}")
    if (maximum := max(map(abs, values))) > MAX_FRACTION:
        raise ValueError(f"{maximum:g} looks like pixels; coordinates must be fractions of the image, from 0 to 1")
    return int(class_index), values, issue_kind


def _are_keypoints(values: list[float]) -> bool:
    """Return whether the `values` after a box include visibility flags or -1, the marker of an absent keypoint."""
    flags = values[2::3]
    has_flags = len(values) % 3 == 0 and {0, 1, 2}.issuperset(flags) and (2 in flags or len(values) % 2 == 1)
    return has_flags or -1 in values


def _flag_likely_keypoints(points: Array) -> Array:
    """Flag the polygons whose first two points look like the center and size of a box that contains the others.

    Args:
        points: Normalized vertices, of shape (polygon_count, point_count, 2).

    Returns:
        A boolean array of shape (polygon_count,).
    """
    centers, sizes, keypoints = points[:, 0], points[:, 1], points[:, 2:]
    values = keypoints.reshape(len(keypoints), -1)
    if values.shape[1] % 3 == 0 and np.isin(values[:, 2::3], (0, 1)).all():
        return np.ones(len(points), bool)
    is_absent = (keypoints == 0).all(axis=2, keepdims=True)
    keypoints = np.where(is_absent, centers[:, None], keypoints)
    is_inside = (np.abs(keypoints - centers[:, None]) <= 0.6 * sizes[:, None]).all(axis=(1, 2))
    # A small polygon also passes that test, but its second vertex is near the others and its first is on their edge.
    midpoints, spans = (keypoints.max(axis=1) + keypoints.min(axis=1)) / 2, np.ptp(keypoints, axis=1)
    offsets = np.abs(centers - midpoints)
    is_size_distant = (np.abs(sizes - midpoints) > 3 * np.maximum(spans, offsets).max(1)[:, None]).any(1)
    fills_box = (spans > 0.25 * sizes).all(axis=1) & (offsets < 0.3 * spans).all(axis=1)
    return is_inside & (is_size_distant | fills_box)


def _parse_number(field: str) -> float:
    try:
        if "_" not in field and math.isfinite(number := float(field)):
            return number
    except ValueError:
        pass
    raise ValueError(f"{field[:40]!r} is not a number")
