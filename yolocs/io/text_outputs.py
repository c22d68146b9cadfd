"""Names output files, and writes YOLO label files and CSV files that are safe to open in a spreadsheet."""

import csv
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from yolocs.ops.boxes import xyxy_to_cxcywh
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.spilling import SpillingDict
from yolocs.structures import Detections, Shape

CONVERTED_YAML = "data.yaml"
"""Only `convert` writes this file, so it identifies a converted dataset."""
StemEntry = tuple[str, str, bool]
"""A path, its stem, and whether its output names have frame numbers."""
_FRAME_SUFFIX, _CROP_SUFFIX = re.compile(r"(.*)_[1-9]\d*", re.DOTALL), re.compile(r"\.crop\d+$")


@contextmanager
def open_text(directory: OutputDirectory, name: str, encoding: str) -> Iterator[TextIO]:
    """Open the file `name` for line-buffered writing, so that it can be read while it grows."""
    with directory.write_in_place(name) as path, open(path, "w", 1, encoding, "backslashreplace", "") as file:
        yield file


@contextmanager
def open_csv(directory: OutputDirectory, name: str, columns: Sequence[str]) -> Iterator[Any]:
    """Yield a `csv.writer`, after writing `columns`. A byte-order mark makes Excel decode non-ASCII text correctly."""
    with open_text(directory, name, "utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        yield writer


def escape_csv_formula(cell: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `cell` as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def make_output_stems(paths: Sequence[str], has_frames: Sequence[bool] = ()) -> list[str]:
    """Return a unique stem per path. Colliding stems get their directory or suffix: `day_a`, or `a_jpg` and `a_png`.

    A path whose entry in `has_frames` is true also reserves its stem with any frame number, so next to `clip_1.jpg` the
    stem of `clip.mp4` is `clip_mp4`.
    """
    stems = [Path(path).stem for path in paths]
    flags = has_frames or [False] * len(paths)
    return list(resolve_stem_collisions(lambda: zip(paths, stems, flags, strict=True), dict))


def resolve_stem_collisions(
    iterate_entries: Callable[[], Iterable[StemEntry]], create_dict: Callable[[], Any] = SpillingDict
) -> Iterator[str]:
    """Yield the stems of `make_output_stems`, in several passes over the entries.

    Args:
        iterate_entries: Returns a new iterator over the entries for each pass.
        create_dict: Creates the dictionaries that hold all per-entry state. The default bounds memory.
    """

    def count_stems() -> Callable[[str, bool], bool] | None:
        """Return a test of whether an entry's current stem collides, or None if no stem does."""
        counts, multi_frame_keys, frame_stems, has_frames = create_dict(), create_dict(), create_dict(), False
        has_collisions = False
        for _, stem, is_multi_frame in iterate_entries():
            key = _CROP_SUFFIX.sub("", stem.lower())  # some file systems ignore case
            counts[key] = count = (counts.get(key) or 0) + 1
            has_collisions |= count > 1
            if is_multi_frame:
                multi_frame_keys[stem.lower()] = has_frames = True
        for _, stem, _ in iterate_entries() if has_frames else ():
            match = _FRAME_SUFFIX.fullmatch(_CROP_SUFFIX.sub("", stem.lower()))
            if match and match[1] in multi_frame_keys and stem.lower() not in multi_frame_keys:
                frame_stems[match[1]] = has_collisions = True

        def is_colliding(stem: str, is_multi_frame: bool) -> bool:
            return counts.get(_CROP_SUFFIX.sub("", stem.lower())) > 1 or (
                is_multi_frame and stem.lower() in frame_stems
            )

        return is_colliding if has_collisions else None

    def add_directories(index: int, path: str, stem: str) -> str:
        return "_".join(os.path.splitext(os.path.abspath(path))[0][len(common) :].lstrip(os.sep).split(os.sep))

    def add_suffix(index: int, path: str, stem: str) -> str:
        return stem + Path(path).suffix.replace(".", "_")

    def add_position(index: int, path: str, stem: str) -> str:
        return f"{stem}_{index + 1}"

    common = ""
    for rename in itertools.chain([add_directories, add_suffix], itertools.repeat(add_position)):
        if not (is_colliding := count_stems()):
            break
        if rename is add_directories:
            paths = (os.path.abspath(path) for path, stem, flag in iterate_entries() if is_colliding(stem, flag))
            directories = (directory for directory, _ in itertools.groupby(map(os.path.dirname, paths)))
            common = reduce(lambda first, second: os.path.commonpath([first, second]), directories)
        renamed = create_dict()
        for index, (path, stem, flag) in enumerate(iterate_entries()):
            renamed[f"{index:012}"] = path, rename(index, path, stem) if is_colliding(stem, flag) else stem, flag
        iterate_entries = renamed.values
    return (stem for _, stem, _ in iterate_entries())


def make_crop_stem(stem: str, ordinal: int) -> str:
    """Return the stem of an image's `ordinal`-th crop of one class: `a`, `a.crop2`, `a.crop3` and so on."""
    return stem if ordinal == 1 else f"{stem}.crop{ordinal}"


def get_crop_source_stem(name: str) -> str:
    """Return the stem of the image that the crop file `name` was made from."""
    return _CROP_SUFFIX.sub("", Path(name).stem)


def write_labels(
    directory: OutputDirectory,
    stem: str,
    detections: Detections,
    shape: Shape,
    with_confidence: bool,
    use_xyxy: bool = False,
) -> None:
    """Write `labels/STEM.txt`, lowest score first as YOLOv5 does. With no `detections`, remove the file instead.

    Each line holds the class index, the box, the score if `with_confidence`, and any track id. The box is xyxy if
    `use_xyxy` and otherwise cxcywh, in fractions of the image, whose height and width are `shape`.
    """
    name = f"labels/{stem}.txt"
    if not len(detections):
        directory.remove(name)
        return
    boxes = (detections.xyxy if use_xyxy else xyxy_to_cxcywh(detections.xyxy)) / (shape[::-1] * 2)
    table = np.column_stack([detections.class_id, boxes, *([detections.confidence] if with_confidence else [])])
    lines = [" ".join(f"{value:g}" for value in values) for values in table.tolist()]
    if detections.tracker_id is not None:
        lines = [f"{line} {id}" for line, id in zip(lines, detections.tracker_id.tolist(), strict=True)]
    directory.write_text(name, "".join(line + "\n" for line in reversed(lines)))


def sanitize_file_name(text: str) -> str:
    """Convert `text` to a single portable path component of at most 200 bytes, which cannot leave its directory."""
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.|[. ]$', "_", text.encode()[:200].decode(errors="ignore")) or "_"
