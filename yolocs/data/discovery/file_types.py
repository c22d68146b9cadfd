"""Detects the format of each file from its contents, and dispatches label files to their readers."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from yolocs.data.discovery.path_index import ImageIndex, parse_split_name
from yolocs.data.formats.annotations import ImageLabels
from yolocs.data.formats.coco import read_coco
from yolocs.data.formats.cvat import read_cvat
from yolocs.data.formats.labelme import read_labelme
from yolocs.data.formats.table import detect_csv_layout, has_image_rows, read_csv, read_image_rows
from yolocs.data.formats.voc import read_voc
from yolocs.data.formats.yolo import read_yolo
from yolocs.data.issues import DatasetIssues
from yolocs.data.listing import LABEL_SUFFIXES, get_directory, get_stem
from yolocs.data.spec import LabelOptions
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.log import create_progress_bar

HEAD_BYTES = 1 << 16
CLASS_NAME_FILES = ("classes.txt", "obj.names", "_darknet.labels", "_classes.txt")
FULL_LIST_STEMS = ("trainval", "default")
"""The stems of the list files that contain all trainable images, in VOC and in CVAT's VOC export."""
_PER_IMAGE_READERS = {".txt": read_yolo, ".xml": read_voc, ".json": read_labelme}
_PER_SPLIT_READERS = {"coco": read_coco, "cvat": read_cvat, "csv": read_csv}
_NUMBER = r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?"
_YOLO_LINE = re.compile(r"[ \t]*-?[\d.]+(?:[ \t,;]+[-+]?[\d.]+(?:[eE][-+]?\d+)?){4}")
_UNSUPPORTED_FORMATS = {
    ".txt": {
        "KITTI": rf"\A[A-Za-z]\S*(?: {_NUMBER}){{14,15}}\s*$",
        "DOTA": r"^(?:-?[\d.]+ ){8}[A-Za-z]",
        "MOT or VisDrone": r"\A\d+,-?\d+,(?=.*\d\d,)(?:-?\d+(?:\.\d\d?)?,){5,7}-?[\d.]+,?\s*$",
        "lines of a class name and a box": rf"\A[A-Za-z][\w -]*?(?: {_NUMBER}){{4}}\s*$",
    },
    ".json": {
        "VGG Image Annotator": r'"shape_attributes"|"_via_',
        "Create ML": r'"annotations"[^{}]*\{[^{}]*"coordinates"',
        "Label Studio JSON": r'"rectanglelabels"|"polygonlabels"',
        "Supervisely": r'"classTitle"',
        "Datumaro": r'"label_id"',
        "VoTT": r'"boundingBox"[^{}]*\{[^{}]*"left"',
        "BDD100K": r'"box2d"',
    },
    ".xml": {"dlib": r"<box +top="},
}
_UNSUPPORTED_SUFFIXES = {
    **{".tfrecord": "TFRecord", ".record": "TFRecord", ".parquet": "Parquet", ".mat": "MATLAB"},
    **{".dcm": "DICOM", ".exr": "OpenEXR", ".jxl": "JPEG XL"},
    **dict.fromkeys((".arw", ".cr2", ".cr3", ".dng", ".nef"), "camera raw"),
}
_UNSUPPORTED_PATTERNS = {
    suffix: {name: re.compile(pattern, re.MULTILINE) for name, pattern in patterns.items()}
    for suffix, patterns in _UNSUPPORTED_FORMATS.items()
}
_INCOMPLETE_CSV = "CSV that lacks a column for the image or for part of the box"
_AMBIGUOUS_CSV = "CSV whose x and y could be a corner or the centre"
_OTHER_COCO_TASKS = ("captions_", "person_keypoints_", "stuff_", "panoptic_", "image_info_")


@dataclass
class ParsedFiles:
    """The result of `parse_label_files`."""

    labels: list[ImageLabels] = field(default_factory=list)
    list_files: list[str] = field(default_factory=list)
    """Files that are named like a split and contain no labels. They may list the images of that split."""
    issues: DatasetIssues = field(default_factory=DatasetIssues)


def parse_label_files(paths: Iterable[str], index: ImageIndex, options: LabelOptions) -> ParsedFiles:
    """Detect the format of each of `paths`, and read those that contain labels.

    A file of unknown format is ignored, unless it has the stem of an image in `index` and is in a directory of label
    files. In that case it is read as a label file, so that its errors are reported.
    """
    parsed, paths = ParsedFiles(), list(paths)
    unrecognized, label_directories = [], set()
    coco_directories = {get_directory(path) for path in paths if os.path.basename(path).startswith("instances")}
    with create_progress_bar("reading labels", len(paths), "file") as bar:
        for path in paths:
            bar.update()
            suffix, name = _get_suffix(path), os.path.basename(path)
            if suffix in _UNSUPPORTED_SUFFIXES:
                parsed.issues.add("unread", path, 0, _UNSUPPORTED_SUFFIXES[suffix])
            elif suffix not in LABEL_SUFFIXES or name.lower() in CLASS_NAME_FILES:
                continue
            elif name.startswith(_OTHER_COCO_TASKS) and get_directory(path) in coco_directories:
                parsed.issues.add("unused", path, 0, "it is for a COCO task other than detection")
            elif (format := _detect_format(path, suffix, head := _read_head(path), index)) is None:
                stem = get_stem(path)
                if unsupported := _match_unsupported_format(suffix, head):
                    parsed.issues.add("unread", path, 0, unsupported)
                elif parse_split_name(stem).split or stem.lower() in (*FULL_LIST_STEMS, "split", "splits"):
                    parsed.list_files.append(path)
                if suffix in _PER_IMAGE_READERS and index.has_stem(stem):
                    is_in_labels = os.path.basename(get_directory(path)).lower() == "labels"
                    unrecognized.append((path, suffix, is_in_labels and suffix == ".txt" and not unsupported))
            elif options.label_format not in ("", format):
                parsed.issues.add("unused", path, 0, f"label_format is {options.label_format}")
            elif not (labels := _read_labels(path, suffix, format, options)):
                parsed.issues.add("unused", path, 0, "it names no image, or contains predictions")
            else:
                parsed.labels += labels
                if labels[0].file.per_image and head.strip():
                    label_directories.add((get_directory(path), suffix))
    list_files = set(parsed.list_files)
    for path, suffix, has_yolo_path in unrecognized:
        is_among_labels = has_yolo_path or (get_directory(path), suffix) in label_directories
        # `val003.txt` among label files belongs to `val003.jpg`, but `val.txt` is a list even if `val.jpg` exists.
        if is_among_labels and not (path in list_files and get_stem(path).isalpha()):
            parsed.labels.append(_PER_IMAGE_READERS[suffix](path, options))
            list_files.discard(path)
    parsed.list_files = [path for path in parsed.list_files if path in list_files]
    return parsed


def read_label_file(path: str, index: ImageIndex, options: LabelOptions) -> list[ImageLabels]:
    """Read a label file that the user specified. Raise YolocsError with the cause if it yields no labels."""
    suffix, head = _get_suffix(path), _read_head(path)
    format = _detect_format(path, suffix, head, index)
    if not format and (unsupported := _match_unsupported_format(suffix, head)):
        raise YolocsError(describe_unsupported_format(path, unsupported))
    default_format = {".xml": "cvat", ".csv": "csv", ".tsv": "csv", ".txt": "csv"}.get(suffix, "coco")
    if not (labels := _read_labels(path, suffix, format or default_format, options)):
        raise YolocsError(f"{path}: it names no image, or contains a model's predictions")
    return labels


def is_unsupported_format(path: str) -> bool:
    """Return whether the file is in a format that is recognized but not supported."""
    return bool(_match_unsupported_format(_get_suffix(path), _read_head(path)))


def describe_unsupported_format(path: str, format: str) -> str:
    """Return the error message, with advice, for a file in the unsupported `format`."""
    advice = {
        _AMBIGUOUS_CSV: "name them xmin and ymin, or cx and cy",
        _INCOMPLETE_CSV: "name the columns filename, class, xmin, ymin, xmax and ymax",
    }.get(format, "export COCO, VOC or YOLO instead")
    return f"the format of {format_path(path)} is not supported: {format}; {advice}"


def _detect_format(path: str, suffix: str, head: str, index: ImageIndex) -> str | None:
    """Return the element of `FORMATS` that matches `head`, the start of the file, or None if none matches."""
    if suffix == ".txt":
        if not head.strip():
            return "yolo" if index.has_stem(get_stem(path)) and not parse_split_name(get_stem(path)).is_exact else None
        if _has_yolo_lines(head) and not _match_unsupported_format(suffix, head[:200]):
            return "yolo"
        return "csv" if has_image_rows(head) or _is_box_csv(head) else None
    if suffix == ".xml":
        root = re.search(r"<([A-Za-z][\w.-]*)", head)
        if root and root[1] == "annotations":
            return "cvat" if re.search(r"<(?:image|track|meta)\b", head) else None
        return "voc" if root and root[1] == "annotation" else None
    if suffix == ".json":
        if re.search(r'"shapes"\s*:\s*\[', head) and re.search(r'"(?:points|imagePath|imageData)"', head):
            return "labelme"
        return "coco" if _is_coco_json(path, head) else None
    return "csv" if _is_box_csv(head) else None


def _has_yolo_lines(head: str) -> bool:
    """Return whether the first line, or at least a third of the lines, are in YOLO format.

    Prose may contain a line of numbers, and a label file may contain a header or a malformed line.
    """
    lines = head.strip()[:2000].splitlines()
    return bool(_YOLO_LINE.match(lines[0])) or 3 * sum(bool(_YOLO_LINE.match(line)) for line in lines) >= len(lines)


def _is_box_csv(head: str) -> bool:
    return (layout := detect_csv_layout(head)) is not None and not layout.is_ambiguous


def _is_coco_json(path: str, head: str) -> bool:
    if not head.lstrip().startswith("{"):
        return False
    if len(head) > HEAD_BYTES // 4:  # The start of a large file has only one of COCO's three lists.
        head += _read_head(path, from_end=True)
    keys = re.findall(r'"(images|annotations|categories)"\s*:\s*\[|"(file_name|image_id|category_id)"\s*:', head)
    return len(set(keys)) >= 3 and ('"bbox"' in head or '"categories"' in head or '"caption"' not in head)


def _read_labels(path: str, suffix: str, format: str, options: LabelOptions) -> list[ImageLabels]:
    if format not in _PER_SPLIT_READERS:
        return [_PER_IMAGE_READERS[suffix](path, options)]
    if suffix == ".txt" and has_image_rows(_read_head(path)):
        return read_image_rows(path, options)
    return _PER_SPLIT_READERS[format](path, options)


def _match_unsupported_format(suffix: str, head: str) -> str:
    """Return the name of the unsupported format that `head` matches, or an empty string."""
    if suffix in (".csv", ".tsv"):
        if "region_shape_attributes" in head:
            return "VGG Image Annotator"
        if detect_csv_layout(head):
            return _AMBIGUOUS_CSV
        return _INCOMPLETE_CSV if re.search(r"(?i)\b(?:[xy]_?m(?:in|ax)|bbox(?:es)?)\b", head[:500]) else ""
    patterns = _UNSUPPORTED_PATTERNS.get(suffix, {})
    return next((name for name, pattern in patterns.items() if pattern.search(head)), "")


def _read_head(path: str, from_end: bool = False) -> str:
    """Return the first or last `HEAD_BYTES` of a file, decoded so that ASCII text is intact in any encoding.

    An unreadable file gives "?", which matches no format.
    """
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        if from_end:
            file.seek(max(0, os.fstat(file.fileno()).st_size - HEAD_BYTES))
        data = file.read(HEAD_BYTES).lstrip(b"\xef\xbb\xbf\xff\xfe")
        return data.replace(b"\0", b"").decode("latin-1") or "?" * bool(data)
    return "?"


def _get_suffix(path: str) -> str:
    return "." + path.rpartition(".")[2].lower()
