"""Reads CVAT's native format: one XML file per task, with an element per image or a track per object."""

import math
import os
import re
from pathlib import Path
from xml.etree.ElementTree import Element

from yolocs.data.formats.annotations import (
    LINE_ATTRIBUTE,
    Annotation,
    ImageLabels,
    LabelFile,
    compute_bounding_box,
    enclose_rotated_box,
    normalize_class_name,
    parse_image_shape,
    read_xml,
    to_number,
)
from yolocs.data.issues import ERROR
from yolocs.data.listing import list_tree
from yolocs.data.spec import LabelOptions
from yolocs.ops.polygons import make_polygon
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import MAX_TEXT_BYTES, format_path
from yolocs.runtime.log import log

MAX_ELEMENTS = 5_000_000
_COORDINATE_ATTRIBUTES = {
    "box": ("xtl", "ytl", "xbr", "ybr"),
    "ellipse": ("cx", "cy", "rx", "ry"),
    "mask": ("left", "top", "width", "height"),
    "polygon": (),
}
_EXPORT_ADVICE = "export it as CVAT for images"


def read_cvat(path: str, options: LabelOptions) -> list[ImageLabels]:
    """Return the labels of every image and annotated frame in a CVAT XML file. Raise YolocsError if it is invalid."""
    root = read_xml(path, options.encoding, MAX_TEXT_BYTES, MAX_ELEMENTS)
    file = LabelFile(path, "cvat", per_image=False, is_exhaustive=root.find("track") is None)
    declared = (label for label in root.iterfind("meta/*/labels/label") if label.find("parent") is None)
    class_names = (normalize_class_name(label.findtext("name", "")) for label in declared)
    file.names = tuple(dict.fromkeys(filter(None, class_names)))
    entries = []
    for image in root.findall("image"):
        size = parse_image_shape(image.get("height"), image.get("width"))
        entries.append(ImageLabels(file, image.get("name", ""), size, split=image.get("subset", "")))
        for shape in image:
            _add_shape(entries[-1], shape, shape.get("label", ""))

    if len({track.get("task_id") for track in root.findall("track")}) > 1:
        raise YolocsError(f"{path}: its tracks are from several videos; {_EXPORT_ADVICE}")
    size = parse_image_shape(*(root.findtext(f"meta//original_size/{side}") for side in ("height", "width")))
    frames: dict[str, ImageLabels] = {}
    is_image_task = not file.is_exhaustive and not entries and root.findtext("meta//mode") == "annotation"
    image_names = _map_frames_to_images(path, root) if is_image_task else {}
    for track in root.findall("track"):
        for shape in track:
            if shape.get("outside") != "1":
                frame = shape.get("frame", "")
                name = image_names.get(frame, f"frame_{frame:0>6}")  # This is CVAT's name for a video frame.
                _add_shape(frames.setdefault(name, ImageLabels(file, name, size)), shape, track.get("label", ""))
    return [*entries, *frames.values()]


def _map_frames_to_images(path: str, root: Element) -> dict[str, str]:
    """Map frame numbers to image paths, relative to the XML file, for a task of images exported as CVAT for video.

    That export has no image names. By default, CVAT numbers a task's images in lexicographical order.
    """
    directory = Path(path).parent
    frame_count, start_frame = (root.findtext(f"meta//{tag}", "").strip() for tag in ("size", "start_frame"))
    step = re.fullmatch(r"step=([1-9]\d{0,8})", root.findtext("meta//frame_filter", "").strip())
    prefix = f"{path}: it is a task of images exported as CVAT for video, which has no image names"
    for candidate in (directory / "images", directory, directory.parent / "images"):
        if images := list_tree(candidate, is_search=True).images if candidate.is_dir() else []:
            break
    if frame_count != str(len(images)):
        raise YolocsError(f"{prefix}. Found {frame_count} frames and {len(images)} images; {_EXPORT_ADVICE}")
    names = sorted(Path(os.path.relpath(image, directory)).as_posix() for image in images)
    if names != sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(32), name)):
        raise YolocsError(f"{prefix}. Their lexicographical and natural orders differ; {_EXPORT_ADVICE}")
    log.warning(f"{format_path(path)} names no images, so frames are matched to images sorted by name, CVAT's default")
    start = int(start_frame) if re.fullmatch(r"\d{1,9}", start_frame) else 0
    return {str(start + index * int(step[1] if step else 1)): name for index, name in enumerate(names)}


def _add_shape(labels: ImageLabels, shape: Element, name: str) -> None:
    """Append `shape` to `labels` as an annotation of the class `name`, or record an issue."""
    line = int(shape.attrib[LINE_ATTRIBUTE])
    if shape.tag not in _COORDINATE_ATTRIBUTES:
        return labels.add_issue("no_box", line, shape.tag)
    try:
        if not (name := normalize_class_name(name)):
            raise ValueError("the object has no label")
        labels.annotations.append(_parse_shape(line, name, shape))
    except ValueError as error:
        labels.add_issue(ERROR, line, str(error))


def _parse_shape(line: int, name: str, shape: Element) -> Annotation:
    if shape.tag == "polygon":
        values = shape.get("points", "").replace(";", ",").split(",")
        polygon = make_polygon([[to_number(value, "a point") for value in values]])
        return Annotation(line, name, compute_bounding_box(polygon), polygon=polygon)
    # `_COORDINATE_ATTRIBUTES` gives the meaning of these four values for each tag.
    a, b, c, d = (to_number(shape.get(key), key) for key in _COORDINATE_ATTRIBUTES[shape.tag])
    if shape.tag == "mask":
        return Annotation(line, name, (a, b, a + c, b + d))
    degrees = to_number(shape.get("rotation", 0), "rotation")
    if shape.tag == "box":
        return Annotation(line, name, enclose_rotated_box((a, b, c, d), degrees))
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    half_width, half_height = math.hypot(c * cosine, d * sine), math.hypot(c * sine, d * cosine)
    return Annotation(line, name, (a - half_width, b - half_height, a + half_width, b + half_height))
