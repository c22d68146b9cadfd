"""Reads and writes the Pascal VOC format: one XML file per image.

Coordinates are used as written, with no 1-based offset, because that is what labeling tools write.
"""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from yolocs.data.dataset import AnnotationType, Dataset
from yolocs.data.formats.annotations import (
    LINE_ATTRIBUTE,
    MAX_LABEL_BYTES,
    MAX_OBJECTS_PER_IMAGE,
    Annotation,
    ImageLabels,
    LabelFile,
    compute_bounding_box,
    enclose_rotated_box,
    find_decimal_mark,
    make_error_labels,
    normalize_class_name,
    parse_image_shape,
    parse_rotation_attribute,
    read_xml,
    to_number,
)
from yolocs.data.issues import ERROR
from yolocs.data.spec import LabelOptions
from yolocs.ops.polygons import make_polygon
from yolocs.runtime.errors import YolocsError

MAX_ELEMENTS = 25 * MAX_OBJECTS_PER_IMAGE
_BOX_TAGS = ("xmin", "ymin", "xmax", "ymax")
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def read_voc(path: str, options: LabelOptions) -> ImageLabels:
    """Read a Pascal VOC file. Errors become issues of the result."""
    file = LabelFile(path, "voc")
    try:
        root = read_xml(path, options.encoding, MAX_LABEL_BYTES, MAX_ELEMENTS)
        if root.tag != "annotation":
            raise YolocsError(f"{path}: not Pascal VOC: it starts with <{root.tag}>, not <annotation>")
    except YolocsError as error:
        return make_error_labels(file, error)
    shape = parse_image_shape(root.findtext("size/height"), root.findtext("size/width"))
    labels = ImageLabels(file, root.findtext("filename", "").strip(), shape)
    decimal_mark = find_decimal_mark(coordinate.text or "" for box in root.iter("bndbox") for coordinate in box)
    for element in root.findall("object"):  # Only direct children are objects; a nested `part` is not.
        try:
            if not _is_flag_set(element, "deleted"):
                labels.annotations.append(_parse_object(element, decimal_mark))
        except ValueError as error:
            labels.add_issue(ERROR, int(element.attrib[LINE_ATTRIBUTE]), str(error))
    return labels


def serialize_voc(dataset: Dataset, image_index: int, file_name: str) -> str:
    """Return one image's boxes as VOC XML. Crowds, which VOC lacks, become difficult, so scoring still ignores them."""
    root, (height, width) = Element("annotation"), dataset.get_shape(image_index)
    _add_children(root, filename=file_name)
    _add_children(SubElement(root, "size"), width=width, height=height, depth=3)
    for index in range(*dataset.object_offsets[image_index : image_index + 2]):
        element, is_ignored = SubElement(root, "object"), dataset.annotation_types[index] != AnnotationType.ORDINARY
        _add_children(element, name=dataset.names[dataset.classes[index]], difficult=int(is_ignored))
        coordinates = (f"{value:.3f}".rstrip("0").rstrip(".") for value in dataset.boxes[index].tolist())
        _add_children(SubElement(element, "bndbox"), **dict(zip(_BOX_TAGS, coordinates, strict=True)))
    indent(root)
    return tostring(root, "unicode") + "\n"


def _parse_object(element: Element, decimal_mark: str) -> Annotation:
    line, name = int(element.attrib[LINE_ATTRIBUTE]), normalize_class_name(element.findtext("name", ""))
    kind = AnnotationType.DIFFICULT if _is_flag_set(element, "difficult") else AnnotationType.ORDINARY
    if not name:
        raise ValueError("the object has no name")
    if (box := element.find("bndbox")) is not None:
        left, top, right, bottom = (to_number(box.findtext(tag), f"bndbox/{tag}", decimal_mark) for tag in _BOX_TAGS)
        return Annotation(line, name, enclose_rotated_box((left, top, right, bottom), _get_rotation(element)), kind)
    if (points := element.find("polygon")) is not None:  # It has `x1`, `y1` and so on, or `pt` with `x` and `y`.
        nodes = [node for node in points.iter() if re.fullmatch(r"[xy]\d*", node.tag)]
        nodes.sort(key=lambda node: (len(node.tag), node.tag[1:]))
        decimal_mark = find_decimal_mark((node.text or "" for node in nodes), decimal_mark)
        polygon = make_polygon([[to_number(node.text, f"polygon/{node.tag}", decimal_mark) for node in nodes]])
        return Annotation(line, name, compute_bounding_box(polygon), kind, polygon=polygon)
    hint = "; rotated boxes (robndbox) are not supported" if element.find("robndbox") is not None else ""
    raise ValueError(f"the object has no bndbox and no polygon{hint}")


def _get_rotation(element: Element) -> float:
    """Return the rotation of an object in degrees. CVAT exports it as an attribute, with the unrotated box."""
    for attribute in element.findall("attributes/attribute") if element.find("attributes") is not None else ():
        if attribute.findtext("name") == "rotation":
            return parse_rotation_attribute(attribute.findtext("value"))
    return 0


def _is_flag_set(element: Element, flag: str) -> bool:
    return element.findtext(flag, "").strip().lower() in ("1", "1.0", "true")


def _add_children(parent: Element, **values: object) -> None:
    """Append a text element to `parent` for each `tag=value` argument."""
    for tag, value in values.items():
        if _INVALID_XML_CHARACTER.search(str(value)):
            raise YolocsError(f"{value!r} has a character that XML cannot hold; rename it, or choose another format")
        SubElement(parent, tag).text = str(value)
