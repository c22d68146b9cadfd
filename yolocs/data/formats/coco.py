"""Reads and writes the COCO format: one JSON file per split, which lists the split's images and annotations."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from sys import intern
from typing import Any, NamedTuple

import numpy as np

from yolocs.data.dataset import AnnotationType, Dataset
from yolocs.data.formats.annotations import (
    CONVERSION_ERRORS,
    Annotation,
    Box,
    ImageLabels,
    LabelFile,
    compute_bounding_box,
    enclose_rotated_box,
    normalize_class_name,
    parse_image_shape,
    parse_rotation_attribute,
    read_json,
)
from yolocs.data.issues import ERROR
from yolocs.data.spec import LabelOptions
from yolocs.ops.boxes import xyxy_to_xywh
from yolocs.ops.polygons import EMPTY_POLYGON, make_polygon
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import MEBIBYTE
from yolocs.structures import Array

MAX_JSON_BYTES = 2048 * MEBIBYTE


class _CocoAnnotation(NamedTuple):
    """A compact form of an element of the JSON's `annotations` list."""

    image_id: str
    category_id: str
    box: Box | None = None
    """The xyxy box in pixels, or None if the annotation is malformed."""
    is_crowd: bool = False
    is_mask: bool = False
    area: float = -1
    polygon: Array = EMPTY_POLYGON


def read_coco(path: str, options: LabelOptions) -> list[ImageLabels]:
    """Return the labels of every image in a COCO JSON file. Raise YolocsError if the file as a whole is invalid."""
    content = _load_coco_json(path, options.encoding)
    file = LabelFile(path, "coco", per_image=False, is_exhaustive=True, position_unit="annotation")
    class_indices, labels_by_id = _read_categories(file, content), _read_images(file, content["images"])
    annotations: list[_CocoAnnotation] = content["annotations"]
    # CVAT marks every mask as a crowd, and a file with only crowds would leave nothing to train on.
    has_only_masks = all(annotation.is_crowd and annotation.is_mask for annotation in annotations)
    types = AnnotationType.ORDINARY, AnnotationType.ORDINARY if has_only_masks else AnnotationType.CROWD
    if has_only_masks and annotations:
        file.issues.append(file.make_issue("masks"))

    max_coordinate = 0.0
    for position, (image_id, category_id, box, is_crowd, _, area, polygon) in enumerate(annotations, 1):
        if (labels := labels_by_id.get(image_id)) is None:
            file.issues.append(file.make_issue(ERROR, position, f"no image has the id {image_id}"))
        elif (class_index := class_indices.get(category_id)) is None:
            labels.add_issue(ERROR, position, f"no category has the id {category_id}")
        elif box is None:
            cause = "expected a bbox of four numbers, polygons of x, y pairs, and numbers for area and iscrowd"
            labels.add_issue(ERROR, position, cause)
        else:
            if max_coordinate < 2:
                max_coordinate = max(max_coordinate, box[2], box[3])
            labels.annotations.append(Annotation(position, class_index, box, types[is_crowd], area, polygon))
    if 0 < max_coordinate <= 1.001:
        raise YolocsError(f"{path}: every box lies within one pixel; COCO boxes are in pixels, not fractions")
    return list(labels_by_id.values())


def serialize_coco(dataset: Dataset, file_names: Sequence[str]) -> str:
    """Return `dataset` as COCO JSON, with one of `file_names` for each image.

    The image ids are preserved if they are distinct integers. Difficult objects are written as crowds.
    """
    ids = [json.loads(id) for id in dataset.ids]
    if any(type(id) is not int for id in ids) or len(set(ids)) < len(ids):
        ids = list(range(1, len(dataset) + 1))
    category_ids = dataset.category_ids or range(1, len(dataset.names) + 1)
    content = {
        "info": {},
        "images": [
            {"id": id, "file_name": name, "width": width, "height": height}
            for id, name, (height, width) in zip(ids, file_names, dataset.shapes.tolist(), strict=True)
        ],
        "categories": [{"id": id, "name": name} for id, name in zip(category_ids, dataset.names, strict=True)],
    }
    boxes = xyxy_to_xywh(dataset.boxes).round(3)
    annotations = (  # This is a generator, because all the polygons as Python floats would take gigabytes.
        {
            "id": index + 1,
            "image_id": ids[image_index],
            "category_id": category_ids[dataset.classes[index]],
            "bbox": boxes[index].tolist(),
            "area": round(float(dataset.areas[index]), 3),
            "iscrowd": int(dataset.annotation_types[index] != AnnotationType.ORDINARY),
            "segmentation": _to_segmentation(dataset.get_polygon(index)),
        }
        for index, image_index in enumerate(dataset.image_indices.tolist())
    )
    return json.dumps(content)[:-1] + ', "annotations": [\n' + ",\n".join(map(json.dumps, annotations)) + "\n]}\n"


def _to_segmentation(polygon: Array) -> list[list[float]]:
    """Convert an (n, 2) `polygon` of closed, NaN-terminated rings to COCO's flat `x, y, ...` list per ring."""
    rings = np.split(polygon.astype(np.float64).round(2), np.flatnonzero(np.isnan(polygon[:, 0])) + 1)[:-1]
    return [ring[:-2].ravel().tolist() for ring in rings]


def _load_coco_json(path: str, encoding: str) -> dict[str, Any]:
    """Parse the file and validate its three lists. Each element of `annotations` becomes a `_CocoAnnotation`."""
    content = read_json(path, encoding, MAX_JSON_BYTES, _compact_entry)
    if not isinstance(content, dict):
        raise YolocsError(f"{path}: not a COCO dataset: expected an object with images, annotations and categories")
    annotations = content.setdefault("annotations", [])  # A test split has no annotations.
    for key in ("images", "annotations", "categories"):
        types = (dict, _CocoAnnotation) if key == "annotations" else (dict,)
        if not (isinstance(content.get(key), list) and all(type(entry) in types for entry in content[key])):
            raise YolocsError(f"{path}: not a COCO dataset: '{key}' must be a list of objects")
    content["annotations"] = [_parse_annotation(entry) if type(entry) is dict else entry for entry in annotations]
    return content


def _compact_entry(entry: dict[str, Any]) -> dict[str, Any] | _CocoAnnotation:
    """Convert each annotation during parsing. As dictionaries of Python floats, COCO's would take gigabytes."""
    if "image_id" in entry and "category_id" in entry and "file_name" not in entry:
        return _parse_annotation(entry)
    if type(id := entry.get("id")) is float and id.is_integer():
        entry["id"] = int(id)
    return entry


def _parse_annotation(entry: dict[str, Any]) -> _CocoAnnotation:
    image_id, category_id = _normalize_id(entry.get("image_id")), _normalize_id(entry.get("category_id"))
    segmentation, bbox, polygon = entry.get("segmentation"), entry.get("bbox"), EMPTY_POLYGON
    try:
        if type(segmentation) is list and segmentation:
            polygon = make_polygon(segmentation if type(segmentation[0]) is list else [segmentation])
        if type(bbox) is list and bbox:
            left, top, width, height = map(float, bbox)
            box = left, top, left + width, top + height
        elif bbox:
            raise TypeError
        else:
            box = compute_bounding_box(polygon)
        is_crowd, area = int(entry.get("iscrowd") or 0) != 0, float(entry.get("area") or -1)
        # CVAT exports a rotated box as it was before the rotation. The box of a polygon or a mask is already final.
        attributes = None if segmentation else entry.get("attributes")
        if type(attributes) is dict and (degrees := parse_rotation_attribute(attributes.get("rotation", 0))):
            box, area = enclose_rotated_box(box, degrees), -1
    except CONVERSION_ERRORS:
        return _CocoAnnotation(image_id, category_id)
    return _CocoAnnotation(image_id, category_id, box, is_crowd, type(segmentation) is dict, area, polygon)


def _normalize_id(id: Any) -> str:
    return intern(str(int(id) if type(id) is float and id.is_integer() else id))  # Data frames export 1 as 1.0.


def _read_categories(file: LabelFile, content: dict[str, Any]) -> dict[str, int]:
    """Set `file.names` and `file.category_ids` in order of id, and return the class index of each category id.

    Roboflow's parent category, which no annotation uses, does not become a class.
    """
    used_ids = {annotation.category_id for annotation in content["annotations"]}
    try:
        categories = sorted(map(_parse_category, content["categories"]))
    except (KeyError, *CONVERSION_ERRORS):
        raise YolocsError(f"{file.path}: each category needs a name and an integer id") from None
    children = defaultdict(set)
    for id, _, parent in categories:
        children[parent].add(id)
    classes = [
        (id, name)
        for id, name, parent in categories
        if str(id) in used_ids or children[name] <= {id} or (parent == name and used_ids)
    ]
    file.category_ids, file.names = tuple(id for id, _ in classes), tuple(name for _, name in classes)
    for key, values in (("id", file.category_ids), ("name", file.names)):
        if len(set(values)) < len(values):
            duplicate = Counter(values).most_common(1)[0][0]
            raise YolocsError(f"{file.path}: two categories have the {key} {duplicate}")
    return {str(id): index for index, id in enumerate(file.category_ids)}


def _parse_category(entry: dict[str, Any]) -> tuple[int, str, str]:
    """Return the id, name and supercategory of a category."""
    if type(entry["name"]) not in (str, int) or not (name := normalize_class_name(str(entry["name"]))):
        raise ValueError
    return int(entry["id"]), name, str(entry.get("supercategory"))


def _read_images(file: LabelFile, entries: list[dict[str, Any]]) -> dict[str, ImageLabels]:
    """Return empty labels for each of the image `entries`, keyed by its id as a string."""
    if not all(type(entry.get("id")) in (int, str) and type(entry.get("file_name")) is str for entry in entries):
        raise YolocsError(f"{file.path}: each image needs a file_name, and an integer or a string as its id")
    labels_by_id = {}
    for entry in entries:
        if str(entry["id"]) in labels_by_id:
            raise YolocsError(f"{file.path}: two images have the id {entry['id']}")
        shape = parse_image_shape(entry.get("height"), entry.get("width"))
        labels_by_id[str(entry["id"])] = ImageLabels(file, entry["file_name"], shape, entry["id"])
    return labels_by_id
