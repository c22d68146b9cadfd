"""Reads list files, which name one image per line, and resolves each line to an image path."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path

from yolocs.data.discovery.path_index import ImageIndex
from yolocs.data.issues import ERROR, DatasetIssues
from yolocs.data.listing import LABEL_SUFFIXES, get_directory
from yolocs.io.archives import make_path_filter
from yolocs.io.images.codec import is_image_name
from yolocs.io.sources import read_list_entries
from yolocs.runtime.errors import YolocsError

MAX_MISSING_IMAGES = 20_000


@dataclass
class ImageList:
    """The resolved images of a list file, as an ordered set, and the issues of its lines."""

    images: dict[str, None] = field(default_factory=dict)
    issues: DatasetIssues = field(default_factory=DatasetIssues)


def read_declared_list(file: Path, root: Path, encoding: str, build_index: Callable[[], ImageIndex]) -> ImageList:
    """Read a list file that a dataset YAML declares.

    Args:
        file: The list file. Its entries are resolved against its directory, `root` and the working directory.
        root: The dataset's root directory.
        encoding: The text encoding of `file`, or an empty string for the default.
        build_index: Returns an index of all the dataset's images. It is called only if an entry does not resolve.
    """
    lines, bases = read_list_entries(file, encoding), [str(file.parent), str(root), os.getcwd()]
    get_index, missing_count, is_allowed = cache(build_index), 0, make_path_filter(file)
    entries, matches = list[tuple[int, str]](), list[list[str]]()
    while batch := list(islice(lines, MAX_MISSING_IMAGES + 1)):  # Batching lets an invalid list fail early.
        paths = [_resolve_entry(entry, bases, is_allowed) for _, entry in batch]
        if not all(paths):
            relocated = _search_index(file, batch, get_index(), bases)
            paths = [exact or fallback for exact, fallback in zip(paths, relocated, strict=True)]
        entries += batch
        matches += paths
        if (missing_count := missing_count + paths.count([])) > MAX_MISSING_IMAGES:
            break
    return _build_image_list(file, entries, matches, {})


def try_read_list(file: str, encoding: str, index: ImageIndex, copies: Mapping[str, list[str]]) -> ImageList | None:
    """Read a file that is named like a split. Return None unless at least half its lines name images in `index`."""
    path, bases = Path(file), [get_directory(file), index.root]
    lines = read_list_entries(path, encoding)
    entries = list(islice(lines, MAX_MISSING_IMAGES))
    if not any(_search_index(path, entries, index, bases)):
        return None
    entries += lines
    matches = _search_index(path, entries, index, bases)
    if entries and not matches[0] and file.lower().endswith(".csv"):  # Skip the header.
        entries, matches = entries[1:], matches[1:]
    is_list = 2 * sum(map(bool, matches)) >= len(matches) > 0
    return _build_image_list(path, entries, matches, copies) if is_list else None


def _resolve_entry(entry: str, bases: Sequence[str], is_allowed: Callable[[str], bool]) -> list[str]:
    """Return a list of the first existing file that `entry` names relative to one of `bases`, or an empty list."""
    # Darknet's lists, and therefore CVAT's, start with a `data/` directory that the export does not have.
    paths = (os.path.join(base, form) for form in dict.fromkeys((entry, entry.removeprefix("data/"))) for base in bases)
    return [os.path.normpath(path) for path in islice(filter(is_allowed, filter(os.path.isfile, paths)), 1)]


def _search_index(file: Path, entries: list[tuple[int, str]], index: ImageIndex, bases: list[str]) -> list[list[str]]:
    """Return the best matches in `index` for each (line number, text) entry of the list `file`."""
    return index.find_by_path([_extract_image_path(entry) for _, entry in entries], str(file.with_suffix("")), bases)


def _extract_image_path(entry: str) -> str:
    """Return the image path in `entry`, without any trailing columns, or without the suffix of a label file."""
    if not is_image_name(entry.rpartition("/")[2]):
        for separator in re.finditer(r'[\s,;"]', entry[:1000]):
            if is_image_name(entry[: separator.start()].rpartition("/")[2]):
                return entry[: separator.start()]
    return entry.rpartition(".")[0] if entry.lower().endswith(LABEL_SUFFIXES) else entry


def _build_image_list(
    file: Path, entries: list[tuple[int, str]], matches: list[list[str]], copies: Mapping[str, list[str]]
) -> ImageList:
    """Collect the entries that match one image or only `copies` of it, and record an error for each other entry."""
    image_list, missing_count = ImageList(), 0
    for (line_number, entry), paths in zip(entries, matches, strict=True):
        if paths and set(paths[1:]) <= set(copies.get(paths[0], ())):
            if paths[0] in image_list.images:
                image_list.issues.add("listed_twice", file, line_number)
            image_list.images[paths[0]] = None
            continue
        cause = f"the image {entry[:200]} " + (f"could be {paths[0]} or {paths[1]}" if paths else "was not found")
        if (missing_count := missing_count + 1) > MAX_MISSING_IMAGES:
            raise YolocsError(f"{file}:{line_number}: {cause}, nor were {MAX_MISSING_IMAGES:,} others")
        image_list.issues.add(ERROR, file, line_number, cause)
        image_list.issues.add("skipped", file, line_number)
    return image_list
