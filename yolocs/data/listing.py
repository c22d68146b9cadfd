"""Lists the files of a dataset's directory tree, excluding environments and the outputs of YOLOCS."""

import os
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from yolocs.data.duplicates import get_copied_fraction
from yolocs.io.images.codec import is_image_name
from yolocs.io.text_outputs import CONVERTED_YAML
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.outputs import MANIFEST_NAME, OutputDirectory, is_backup_directory

LABEL_SUFFIXES = (".txt", ".xml", ".json", ".csv", ".tsv")
MAX_FILES = 10_000_000
MAX_UNRELATED = 100_000
"""The number of directories and unrelated files that a searched tree may have, plus an allowance per image."""
COPY_SAMPLE_SIZE = 32
"""The number of images to compare when testing whether a directory is a conversion of the dataset around it."""
_IGNORED_NAMES = {"__MACOSX", "__pycache__", "lost+found", "$RECYCLE.BIN", "System Volume Information"}
_ENVIRONMENT_NAMES = {"node_modules", "site-packages"}
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_COMMANDS = {"train", "val", "detect", "check", "convert"}


@dataclass
class FileTree:
    """The paths of the files and directories below `root`."""

    root: str
    images: list[str] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)
    directories: list[str] = field(default_factory=list)
    excluded_directories: list[str] = field(default_factory=list)
    """Directories that contain no data, or only data that is elsewhere in the tree."""

    @cached_property
    def label_candidates(self) -> list[str]:
        """The files whose suffix is that of a label format."""
        return [path for path in self.other_files if path.lower().endswith(LABEL_SUFFIXES)]


def list_tree(root: str | Path, is_search: bool = False) -> FileTree:
    """List the files below `root` in sorted order, except hidden files, environments and the outputs of YOLOCS.

    Symlinks are followed, and each directory is visited once. With `is_search`, this raises as soon as the tree has
    too many unrelated files to be a dataset.
    """
    tree, seen, outputs = FileTree(str(root)), set(), {}
    pending, unrelated_count = deque([tree.root]), 0
    while pending:
        directory = pending.pop()
        with os.scandir(directory) as scan:
            entries = {entry.name: entry for entry in scan}
        stat = os.stat(directory)
        identity = (stat.st_dev, stat.st_ino) if stat.st_ino else os.path.realpath(directory)
        if directory != tree.root and (identity in seen or _is_non_data_directory(directory, entries)):
            tree.excluded_directories.append(directory)
            continue
        seen.add(identity)
        tree.directories.append(directory)
        if MANIFEST_NAME in entries and directory != tree.root:
            outputs[directory] = OutputDirectory(Path(directory)).list_written_names()
        for name in sorted(entries):
            if name.startswith(".") or name in _IGNORED_NAMES:
                continue
            if (entry := entries[name]).is_dir():
                unrelated_count += 1
                if not (name.startswith("earlier-") and is_backup_directory(Path(name))):
                    # Symlinks are visited last, so that a directory is listed under its real name.
                    (pending.appendleft if entry.is_symlink() else pending.append)(entry.path)
            elif is_image_name(name):
                tree.images.append(entry.path)
            # A broken symlink is kept, to be reported later. A named pipe is skipped, since opening it would block.
            elif entry.is_file() or not os.path.exists(entry.path):
                tree.other_files.append(entry.path)
                unrelated_count += not name.lower().endswith(LABEL_SUFFIXES)
        if len(tree.images) + len(tree.other_files) > MAX_FILES:
            raise YolocsError(f"{format_path(root)} is over the limit of {MAX_FILES:,} files")
        if is_search and unrelated_count > MAX_UNRELATED + 2 * len(tree.images):
            raise _make_not_dataset_error(tree, unrelated_count)
    if is_search and len(tree.other_files) > MAX_UNRELATED + 10 * len(tree.images):
        raise _make_not_dataset_error(tree, len(tree.other_files))
    if outputs:
        _exclude_outputs(tree, outputs)
    for paths in (tree.images, tree.other_files, tree.directories, tree.excluded_directories):
        paths.sort()
    return tree


def normalize_path(path: Path) -> Path:
    """Return the absolute path without `..`.

    Symlinks are resolved only where `..` requires it, since `labels/` may be beside a symlinked `images/`.
    """
    absolute, real = os.path.abspath(path), os.path.realpath(path)
    return Path(absolute if os.path.realpath(absolute) == real else real)


def get_stem(path: str) -> str:
    """Return the file name without its last suffix."""
    name = path.rpartition(os.sep)[2]
    return name.rpartition(".")[0] or name


def get_directory(path: str) -> str:
    """Return `os.path.dirname(path)` for a normalized absolute path, several times faster."""
    return path.rpartition(os.sep)[0] or os.sep


def _is_non_data_directory(directory: str, entries: dict[str, os.DirEntry[str]]) -> bool:
    """Return whether `directory`, which contains `entries`, is a package environment or a `runs/` of results."""
    name = os.path.basename(directory)
    if name in _ENVIRONMENT_NAMES or any(marker in entries for marker in _ENVIRONMENT_MARKERS):
        return True
    if name.lower() != "runs":
        return False
    # The results of YOLOv5 and of the first YOLOCS release have no manifest. Their layout is `runs/<command>/<run>/`.
    results = [entry.path for child, entry in entries.items() if child in _COMMANDS and entry.is_dir()]
    children = [child for path in results for child in os.listdir(path)]
    return bool(results) and not any(child.lower() == "images" or is_image_name(child) for child in children)


def _exclude_outputs(tree: FileTree, outputs: dict[str, list[str]]) -> None:
    """Remove the files that YOLOCS wrote from `tree`. A converted dataset is kept unless its source is in the tree.

    `outputs` maps each output directory to the relative names in its manifest.
    """
    output_paths = {root: {os.path.join(root, *name.split("/")) for name in names} for root, names in outputs.items()}
    written = set[str]().union(*output_paths.values())
    other_images = [path for path in tree.images if path not in written]
    has_other_labels = any(path not in written and path.lower().endswith(LABEL_SUFFIXES) for path in tree.other_files)

    def is_conversion(images: list[str]) -> bool:
        if get_copied_fraction(images, other_images, COPY_SAMPLE_SIZE) > 0.5:
            return True
        # The conversion may join this dataset with larger ones. Labels distinguish a dataset from preview images.
        return has_other_labels and get_copied_fraction(other_images, images, COPY_SAMPLE_SIZE) > 0.5

    excluded: set[str] = set()
    for directory, paths in output_paths.items():
        images = sorted(path for path in paths if is_image_name(os.path.basename(path)) and os.path.exists(path))
        if CONVERTED_YAML not in outputs[directory] or (other_images and is_conversion(images)):
            excluded |= paths
            tree.excluded_directories += [directory] if images else []
    tree.images = [path for path in tree.images if path not in excluded]
    tree.other_files = [path for path in tree.other_files if path not in excluded]


def _make_not_dataset_error(tree: FileTree, unrelated_count: int) -> YolocsError:
    return YolocsError(
        f"{format_path(tree.root)} does not look like a dataset: the search stopped after {unrelated_count:,} other "
        f"files and directories, and {len(tree.images):,} images. "
        "Give --data the dataset's root directory, or a YAML that lists its splits"
    )
