"""Reads tabular labels: CSV with one row per object, and the Keras YOLO text format with one row per image."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from yolocs.data.discovery.path_index import SPLIT_WORDS
from yolocs.data.formats.annotations import (
    Annotation,
    Box,
    ImageLabels,
    LabelFile,
    find_decimal_mark,
    normalize_class_name,
    parse_image_shape,
    to_number,
)
from yolocs.data.issues import ERROR
from yolocs.data.spec import LabelOptions
from yolocs.io.images.codec import is_image_name
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import read_dataset_text
from yolocs.structures import Shape

MAX_TITLE_ROWS = 10
UNNAMED_CLASS = "object"
_HEADER_ALIASES = {
    "image": "filename imagepath filepath imagename imagefile imgname imgpath image img fname file path frame "
    "imageid name",
    "class": "classname labelname categoryname class label category labels classes classlabel objectclass cls name "
    "classid categoryid labelid classindex",
    "xmin": "xmin x1 left xtl minx",
    "ymin": "ymin y1 top ytl miny",
    "xmax": "xmax x2 right xbr maxx",
    "ymax": "ymax y2 bottom ybr maxy",
    "cx": "cx xc xcenter centerx xcentre centrex",
    "cy": "cy yc ycenter centery ycentre centrey",
    "x": "x",
    "y": "y",
    "bbox_left": "bboxx",
    "bbox_top": "bboxy",
    "width": "bboxwidth boxwidth bboxw w width",
    "height": "bboxheight boxheight bboxh h height",
    "image_width": "imagewidth imgwidth width w",
    "image_height": "imageheight imgheight height h",
    "split": "split subset set",
    "score": "confidence score conf",
}
"""The accepted headers of each column, least ambiguous first, in the form that `_normalize_header` returns."""
_CLASS_LIKE_HEADER = re.compile(r"class|label|categor|species|^(?:object|tag|kind)s?(?:name)?$|type$")
_METADATA_HEADER = re.compile(
    r"(?:unnamed\d*|index|idx|row|no|(?:annotation|ann|box|bbox|object|image|img|track)?id|(?:box|bbox)?area|depth"
    r"|channels|fold|(?:is)?(?:crowd|difficult|truncated|occluded)|pose|notes?|comments?|url|date|timestamp)"
)
_BOX_COLUMNS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("cx", "cy", "width", "height"),
    ("xmin", "ymin", "width", "height"),
    ("bbox_left", "bbox_top", "width", "height"),
    ("x", "y", "width", "height"),
)
_HEADERLESS_COLUMNS = {name: index for index, name in enumerate(("image", "xmin", "ymin", "xmax", "ymax", "class"))}
_SNIFF_LENGTH = 1 << 16
_PACKED_BOX = re.compile(r"""\{[^{}]*['"](?:x_?min|x1|left|cx)['"][^{}]*\}""")
_IMAGE_ROW = re.compile(r"(.+?\.[A-Za-z]\w+)((?:\s+-?[\d.]+(?:,-?[\d.]+){3},\d+)*)\s*")


@dataclass(frozen=True)
class CsvLayout:
    """The delimiter and the column positions of a CSV file of boxes."""

    delimiter: str
    skipped_rows: int
    """The number of non-blank rows before the data: any titles and the header."""
    columns: dict[str, int]
    """Maps keys of `_HEADER_ALIASES` to column indices."""
    box_columns: tuple[str, ...]
    header: tuple[str, ...] = ()

    @property
    def is_ambiguous(self) -> bool:
        """Whether the `x` and `y` columns could be either a corner or the center."""
        return self.box_columns[0] == "x"


def detect_csv_layout(text: str) -> CsvLayout | None:
    """Infer the layout from the start of `text`. Return None if it is not a table of boxes."""
    for delimiter in ",;\t":
        try:
            rows = [row for _, row in islice(_iterate_rows(text[:_SNIFF_LENGTH], delimiter), MAX_TITLE_ROWS)]
        except csv.Error:
            continue
        for index, row in enumerate(rows):
            for box in _BOX_COLUMNS if len(row) >= 5 else ():
                if "image" in (columns := _match_columns(row, box)) and columns.keys() >= set(box):
                    return CsvLayout(delimiter, index + 1, columns, box, tuple(row))
        if rows and len(rows[0]) == len(_HEADERLESS_COLUMNS) and is_image_name(rows[0][0].rpartition("/")[2]):
            return CsvLayout(delimiter, 0, _HEADERLESS_COLUMNS, _BOX_COLUMNS[0])
    return None


def read_csv(path: str, options: LabelOptions) -> list[ImageLabels]:
    """Return the labels of each image in a CSV file, or an empty list if its scores show that it has predictions."""
    text = read_dataset_text(path, options.encoding)
    if not (layout := detect_csv_layout(text)) or layout.is_ambiguous:
        raise YolocsError(f"{path}: expected a header with filename, class, xmin, ymin, xmax and ymax")
    file, entries = LabelFile(path, "csv", per_image=False), dict[str, ImageLabels]()
    try:
        data_rows = islice(_iterate_rows(text, layout.delimiter), layout.skipped_rows, None)
        rows = [(line, row) for line, row in data_rows if not _is_repeated_header(row, layout)]
    except csv.Error as error:
        raise YolocsError(f"{path}: not valid CSV: {error}") from None
    if any(score.rstrip("0").rstrip(".,") != "1" for score in _get_column_values(rows, layout.columns.get("score"))):
        return []
    _check_unique_headers(path, layout)
    if "class" not in layout.columns:
        layout = _find_class_column(path, layout, rows)
    numbers = {number for name in layout.box_columns for number in _get_column_values(rows, layout.columns[name])}
    # Locales that delimit with semicolons separate thousands with a point, so `1.200` among integers is ambiguous.
    may_group_with_points = layout.delimiter == ";" and any(map(str.isdecimal, numbers))
    decimal_mark = find_decimal_mark(numbers, "" if may_group_with_points else ".")
    column_count = len(layout.header or layout.columns)
    for line, row in rows:
        cells = {name: row[index] for name, index in layout.columns.items() if index < len(row) and row[index]}
        if not (image := cells.get("image")):
            file.issues.append(file.make_issue(ERROR, line, "the row names no image"))
            continue
        if image not in entries:
            entries[image] = ImageLabels(file, image, _parse_image_size(cells), split=cells.get("split", ""))
        if any(row[column_count:]):
            cause = f"the row has more than {column_count} cells; quote any value that contains {layout.delimiter!r}"
            entries[image].add_issue(ERROR, line, cause)
        else:
            _add_row(entries[image], line, cells, layout, decimal_mark)
    box_maxima = (max(annotation.xyxy) for labels in entries.values() for annotation in labels.annotations)
    file.is_normalized = 0 < max(box_maxima, default=0) <= 1.5
    return list(entries.values())


def has_image_rows(text: str) -> bool:
    """Return whether `text` has a line of the form `image x1,y1,x2,y2,class ...`, as in the Keras ports of YOLO."""
    return any((row := _IMAGE_ROW.fullmatch(line)) and row[2] for line in text.splitlines() if len(line) < 20_000)


def read_image_rows(path: str, options: LabelOptions) -> list[ImageLabels]:
    """Return the labels of each `image x1,y1,x2,y2,class ...` line of a text file. Coordinates are in pixels."""
    file, entries = LabelFile(path, "csv", per_image=False), []
    for line, text in enumerate(read_dataset_text(path, options.encoding).splitlines(), 1):
        if row := _IMAGE_ROW.fullmatch(text):
            entries.append(labels := ImageLabels(file, row[1].strip()))
            try:
                for box in row[2].split():
                    left, top, right, bottom, class_index = map(to_number, box.split(","))
                    labels.annotations.append(Annotation(line, int(class_index), (left, top, right, bottom)))
            except (ValueError, OverflowError) as error:
                labels.add_issue(ERROR, line, str(error))
        elif text.strip():
            file.issues.append(file.make_issue(ERROR, line, "expected an image, then boxes as `x1,y1,x2,y2,class`"))
    return entries


def _iterate_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield (line number, cells) for each non-blank row, and for each box in a cell like `[{'xmin': 1, ...}, ...]`."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    first_box = _PACKED_BOX.search(text, 0, _SNIFF_LENGTH)
    keys = list(_parse_packed_box(first_box[0].replace('""', '"'))) if first_box else []
    is_header = bool(keys)
    for row in reader:
        if not any(cells := [cell.strip() for cell in row]):
            continue
        if is_header:
            cells, is_header = cells + keys, False
        boxes = [_parse_packed_box(box) for cell in cells for box in _PACKED_BOX.findall(cell)] if keys else []
        for box in boxes or [{}]:
            yield reader.line_num, cells + [box.get(key, "") for key in keys if box]


def _parse_packed_box(text: str) -> dict[str, str]:
    """Parse a flat JSON or Python dictionary literal, keeping its values as strings."""
    pairs = re.findall(r"""['"](\w+)['"]\s*:\s*('[^']*'|"[^"]*"|[^,}]+)""", text)
    return {key: value.strip().strip("'\"") for key, value in pairs}


def _match_columns(header: list[str], box: tuple[str, ...]) -> dict[str, int]:
    """Map the `box` columns and the other known columns to their indices in `header`.

    Each header is used once, so `width` is the box width if `box` needs one, and otherwise the image width.
    """
    unmatched = {_normalize_header(cell): index for index, cell in enumerate(header)}
    columns = {}
    for name in (*box, "image", "class", "image_width", "image_height", "split", "score"):
        if alias := next((alias for alias in _HEADER_ALIASES[name].split() if alias in unmatched), None):
            columns[name] = unmatched.pop(alias)
    return columns


def _normalize_header(header: str) -> str:
    return re.sub("[^a-z0-9]", "", header.lower())


def _is_repeated_header(row: list[str], layout: CsvLayout) -> bool:
    """Return whether `row` is a repetition of the header, as in concatenated files."""
    index = layout.columns[layout.box_columns[0]]
    return index < len(row) and row[index][:1].isalpha() and _match_columns(row, layout.box_columns) == layout.columns


def _get_column_values(rows: list[tuple[int, list[str]]], index: int | None) -> set[str]:
    """Return the distinct non-empty values of a column."""
    return set() if index is None else {row[index] for _, row in rows if index < len(row) and row[index]}


def _check_unique_headers(path: str, layout: CsvLayout) -> None:
    headers = list(map(_normalize_header, layout.header))
    for index in layout.columns.values() if headers else ():
        if headers.count(headers[index]) > 1:
            raise YolocsError(f"{path}: two columns have the header {layout.header[index]!r}; rename one")


def _find_class_column(path: str, layout: CsvLayout, rows: list[tuple[int, list[str]]]) -> CsvLayout:
    """Return `layout` with a class column that has a nonstandard header. Ignoring one would merge all the classes."""
    known_headers = {header for headers in _HEADER_ALIASES.values() for header in headers.split()}
    candidates: dict[int, set[str]] = {}
    for index, header in enumerate(layout.header):
        key, values = _normalize_header(header), _get_column_values(rows, index)
        if index in layout.columns.values() or key in known_headers or _METADATA_HEADER.fullmatch(key):
            continue
        has_text = any(re.search(r"[^\W\d]", value) and not value.startswith(("[", "{")) for value in values)
        has_class_ids = bool(header and values) and all(value.isdecimal() for value in values)
        if has_text or has_class_ids:
            candidates[index] = values
    matches = [index for index in candidates if _CLASS_LIKE_HEADER.search(_normalize_header(layout.header[index]))]
    if len(matches) == 1 and not all(value.lower() in SPLIT_WORDS for value in candidates[matches[0]]):
        return replace(layout, columns=layout.columns | {"class": matches[0]})
    if candidates:
        examples = ", ".join(f"{layout.header[index]!r} ({min(candidates[index])[:40]!r})" for index in candidates)
        raise YolocsError(
            f"{path}: no column has the header `class`, and these could hold the class: {examples}. "
            "Rename that column to `class`, or add one if all the objects are of one class"
        )
    return layout


def _parse_image_size(cells: dict[str, str]) -> Shape | None:
    """Return the image (height, width). Sizes are integers, so the mark in `1,200` or `1.200` separates thousands."""
    sides = (cells.get(name, "") for name in ("image_height", "image_width"))
    return parse_image_shape(*(re.sub(r"^(\d)[.,](\d{3})$", r"\1\2", side) for side in sides))


def _add_row(labels: ImageLabels, line: int, cells: dict[str, str], layout: CsvLayout, decimal_mark: str) -> None:
    """Append the box in `cells` to `labels`, or record an error for `line`."""
    if not cells.keys() & set(layout.box_columns):  # The row lists an image without objects.
        return
    class_name = normalize_class_name(cells.get("class", "") if "class" in layout.columns else UNNAMED_CLASS)
    try:
        if not class_name:
            raise ValueError("the object has no class")
        a, b, c, d = (to_number(cells.get(name), name, decimal_mark) for name in layout.box_columns)
    except ValueError as error:
        return labels.add_issue(ERROR, line, str(error))
    box: Box = (a, b, c, d)
    if layout.box_columns[0] == "cx":
        box = a - c / 2, b - d / 2, a + c / 2, b + d / 2
    elif layout.box_columns[2] == "width":
        box = a, b, a + c, b + d
    labels.annotations.append(Annotation(line, class_name, box))
