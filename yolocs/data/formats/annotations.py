"""Defines the types that every label reader returns, and the parsing helpers that the readers share."""

import gc
import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from yolocs.data.dataset import AnnotationType
from yolocs.data.issues import ERROR, DatasetIssue
from yolocs.ops.polygons import EMPTY_POLYGON
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import _ENCODING_ADVICE, decode_text, read_bytes, read_dataset_text
from yolocs.structures import Array, Shape

FORMATS = ("coco", "labelme", "cvat", "voc", "yolo", "csv")
"""In order of preference: if several files agree on an image, the earliest format preserves the most information."""
MAX_OBJECTS_PER_IMAGE = 20_000
MAX_LABEL_BYTES = 32 << 20
MAX_COORDINATE = 65_535
"""The maximum side of a JPEG, in pixels. `120,125` must be a decimal, since 120125 exceeds this."""
CONVERSION_ERRORS = (TypeError, ValueError, OverflowError)
LINE_ATTRIBUTE = "source line"
"""The XML attribute in which `read_xml` stores an element's line number. No real attribute name has a space."""
_GROUPED_NUMBER = re.compile(r"[-+]?([1-9]\d{0,2})[.,](\d{3})")
_DECIMAL_NUMBER = re.compile(r"[-+]?\d*([.,])\d+")
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))
Box = tuple[float, float, float, float]


class Annotation(NamedTuple):
    """One labeled object. Its coordinates are in pixels, unless its `LabelFile.is_normalized` is true."""

    position: int
    """The 1-based position in the label file, counted in `LabelFile.position_unit`."""
    label: str | int
    """The class name, or an index into `LabelFile.names`."""
    xyxy: Box
    kind: AnnotationType = AnnotationType.ORDINARY
    area: float = -1
    """The area that the file records, in square pixels, or -1 if it records none."""
    polygon: Array = EMPTY_POLYGON


@dataclass(slots=True, eq=False)
class LabelFile:
    """The properties that all the labels in one file share."""

    path: str
    format: str
    per_image: bool = True
    """Whether the file is named after its only image. Otherwise it records the paths of its images."""
    is_exhaustive: bool = False
    """Whether even an image without objects has an entry, so that an image without an entry is not in the dataset."""
    is_normalized: bool = False
    """Whether coordinates are fractions of the image size, and not pixels."""
    position_unit: str = "line"
    """What `Annotation.position` counts: `line`, `shape` or `annotation`."""
    names: tuple[str, ...] = ()
    category_ids: tuple[int, ...] = ()
    issues: list[DatasetIssue] = field(default_factory=list)
    """The issues that do not belong to a single image."""

    def make_issue(self, kind: str, position: int = 0, detail: str = "") -> DatasetIssue:
        """Return an issue for the annotation at `position`, or for the whole file if `position` is 0."""
        if self.position_unit != "line" and position:
            position, detail = 0, f"{self.position_unit} {position}" + (f": {detail}" if detail else "")
        return DatasetIssue(kind, self.path, int(position), detail)


@dataclass(slots=True, eq=False)
class ImageLabels:
    """The labels of one image in one label file."""

    file: LabelFile
    image: str = ""
    """The image path that the file records, if any."""
    shape: Shape | None = None
    """The image (height, width) that the file records, if any."""
    id: int | str | None = None
    split: str = ""
    annotations: list[Annotation] = field(default_factory=list)
    issues: list[DatasetIssue] = field(default_factory=list)

    def add_issue(self, kind: str, position: int = 0, detail: str = "") -> None:
        """Record an issue for the annotation at `position`. An `ERROR` excludes the image from the dataset."""
        self.issues.append(self.file.make_issue(kind, position, detail))

    @property
    def has_errors(self) -> bool:
        return bool(self.issues) and any(issue.kind == ERROR for issue in self.issues)


def make_error_labels(file: LabelFile, error: YolocsError) -> ImageLabels:
    """Return empty labels that carry `error`, for a per-image `file` that could not be parsed."""
    return ImageLabels(file, issues=[DatasetIssue.from_error(error, file.path)])


def read_json(path: str, encoding: str, max_bytes: int, hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """Parse a JSON file of at most `max_bytes`, with `hook` as the `object_hook`. Raise YolocsError if invalid."""
    try:
        return json.loads(read_dataset_text(path, encoding, max_bytes), object_hook=hook)
    except json.JSONDecodeError as error:
        raise YolocsError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise YolocsError(f"{path}: its nesting or a number's length is over the limit") from None


def read_xml(path: str, encoding: str, max_bytes: int, max_elements: int) -> Element:
    """Parse an XML file, and return its root. The encoding that the file declares overrides `encoding`.

    Each element has its line number in `LINE_ATTRIBUTE`. ElementTree's parser discards those, so this uses expat.
    """
    builder, parser = TreeBuilder(), expat.ParserCreate()
    element_count = 0

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal element_count
        element_count += 1
        if element_count > max_elements:
            raise YolocsError(f"{path}: it is over the limit of {max_elements:,} XML elements")
        attributes[LINE_ATTRIBUTE] = str(parser.CurrentLineNumber)
        builder.start(tag, attributes)

    def reject_entity(*_: object) -> None:
        raise YolocsError(f"{path}:{parser.CurrentLineNumber}: XML entity declarations are not supported")

    parser.StartElementHandler, parser.EndElementHandler = start_element, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, reject_entity
    data = read_bytes(path, max_bytes)
    try:  # Decode first, since expat does not support the East Asian encodings.
        parser.Parse(decode_text(data, path, _get_declared_encoding(data) or encoding, _ENCODING_ADVICE), True)
    except expat.ExpatError as error:
        raise YolocsError(f"{path}:{error.lineno}: not valid XML: {expat.ErrorString(error.code)}") from None
    except (ValueError, LookupError):
        raise YolocsError(f"{path}:1: it is not in the encoding that it declares; save the file as UTF-8") from None
    return builder.close()


def _get_declared_encoding(xml: bytes) -> str:
    if xml.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "UTF-16"
    declaration = re.match(rb"(?:\xef\xbb\xbf)?<\?xml[^>]*encoding=['\"]([\w.-]+)", xml)
    name = declaration[1].decode() if declaration else ""
    return "UTF-8" if name.lower().startswith("utf") else name  # .NET declares UTF-16 in files that it saves as UTF-8.


@contextmanager
def disable_gc() -> Iterator[None]:
    """Suspend the garbage collector, which would repeatedly traverse the millions of objects that parsing creates."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def parse_image_shape(height: Any, width: Any) -> Shape | None:
    """Return (height, width), or None unless both are positive numbers. Tools write 0 for an unknown size."""
    try:
        shape = int(to_number(height)), int(to_number(width))
    except CONVERSION_ERRORS:
        return None
    return shape if min(shape) > 0 else None


def to_number(value: Any, name: str = "a value", decimal_mark: str = ".") -> float:
    """Convert `value`, which may have a decimal point or comma, to a finite float, or raise ValueError.

    Args:
        value: A number or a string.
        name: The name of the field, for the error message.
        decimal_mark: The only mark to accept where it could also be a thousands separator, as in `1,200`.
    """
    if value is None:
        raise ValueError(f"the object has no {name}")
    text = value.strip() if isinstance(value, str) else ""
    if text and text[-4:-3] != decimal_mark and _could_be_grouped(text):
        integer = text[:-4] + text[-3:]
        raise ValueError(f"{name} is {text!r}, which could be {integer} or a decimal; remove thousands separators")
    try:
        if math.isfinite(number := float(text.replace(",", ".") if isinstance(value, str) else value)):
            return number
    except CONVERSION_ERRORS:
        pass
    raise ValueError(f"{name} is {str(value)[:40]!r}, not a number")


def find_decimal_mark(numbers: Iterable[str], default: str = ".") -> str:
    """Return the decimal mark of the unambiguous `numbers`, such as `0,5`, or `default` if there are none."""
    matches = (_DECIMAL_NUMBER.fullmatch(text.strip()) for text in numbers)
    marks = {match[1] for match in matches if match and not _could_be_grouped(match[0])}
    return "." if "." in marks else "," if marks else default


def _could_be_grouped(text: str) -> bool:
    """Return whether `text` could be an integer coordinate with a thousands separator."""
    return (match := _GROUPED_NUMBER.fullmatch(text)) is not None and int(match[1] + match[2]) <= MAX_COORDINATE


@lru_cache(maxsize=4096)
def normalize_class_name(name: str) -> str:
    """Return `name` in Unicode NFC form, with its whitespace collapsed and without invisible characters."""
    return " ".join(unicodedata.normalize("NFC", name).translate(_INVISIBLE_CHARACTERS).split())


def enclose_rotated_box(box: Box, degrees: float) -> Box:
    """Return the axis-aligned xyxy box that encloses the xyxy `box` after a rotation about its center."""
    if not degrees:
        return box
    left, top, right, bottom = box
    cosine, sine = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    width, height = right - left, bottom - top
    if min(width, height) < 0:  # Keep the negative size, so that the box is reported as invalid.
        return box
    half_width, half_height = (width * cosine + height * sine) / 2, (width * sine + height * cosine) / 2
    x, y = (left + right) / 2, (top + bottom) / 2
    return x - half_width, y - half_height, x + half_width, y + half_height


def parse_rotation_attribute(value: Any) -> float:
    """Return the degrees in CVAT's `rotation` attribute, or 0 for a user-defined, non-numeric one of that name."""
    try:
        return 0 if isinstance(value, bool) else to_number(value)
    except ValueError:
        return 0


def compute_bounding_box(points: Array) -> Box:
    """Return the xyxy box around the (n, 2) `points`, ignoring the NaN rows that separate a polygon's rings."""
    if np.isnan(points).all(axis=0).any():
        raise ValueError("a shape has too few points")
    (left, top), (right, bottom) = np.nanmin(points, axis=0).tolist(), np.nanmax(points, axis=0).tolist()
    return left, top, right, bottom
