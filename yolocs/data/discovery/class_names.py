"""Assigns class names to label files, from the dataset's YAML or from the nearest class name file."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

from yolocs.data.classes import find_class_indices, format_names, get_class_key
from yolocs.data.discovery.dataset_yaml import YAML_SUFFIXES, make_placeholder_names, read_name_file
from yolocs.data.discovery.file_types import CLASS_NAME_FILES
from yolocs.data.discovery.owners import find_owners
from yolocs.data.formats.annotations import ImageLabels, LabelFile
from yolocs.data.issues import format_yaml_advice
from yolocs.data.listing import get_directory
from yolocs.data.spec import DatasetSpec
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path

_COMMON_NAME_FILE = re.compile(r"_?(classes|labels|names|(class|label)_?(names|list))\.(txt|names)|data(set)?\.ya?ml")
_CANDIDATE_NAME_FILE = re.compile(r".*\.(names|labels|ya?ml)|.*(class|label|names|categor).*\.txt")
Names = tuple[str, ...]


def assign_class_names(all_labels: Iterable[ImageLabels], files: Iterable[str], spec: DatasetSpec) -> list[str]:
    """Set `names` on each label file that has none, and return the paths of the class name files that were used.

    Args:
        all_labels: The labels whose `file.names` are set in place.
        files: The paths among which to look for class name files.
        spec: The dataset. Its `names` take precedence, except in directories that belong to another dataset.
    """
    declared = () if spec.names == make_placeholder_names(len(spec.names)) else spec.names
    by_directory, label_paths = defaultdict(list), set()
    for labels in all_labels:
        label_paths.add(labels.file.path)
        if not labels.file.names:
            by_directory[get_directory(labels.file.path)].append(labels)
    used = {annotation.label for labels in chain(*by_directory.values()) for annotation in labels.annotations}
    class_count = 1 + max((label for label in used if isinstance(label, int)), default=-1)
    paths = (path for path in files if path not in label_paths and _CANDIDATE_NAME_FILE.fullmatch(_get_name(path)))
    finder = _NameFileFinder(paths if by_directory else (), class_count, spec.options.encoding)
    owners = find_owners([Path(directory) for directory in by_directory], spec) if class_count else {}

    for directory, group in by_directory.items():
        indexed_files, named_files = list[LabelFile](), list[LabelFile]()
        for labels in group:
            has_indices = labels.annotations and type(labels.annotations[0].label) is int
            (indexed_files if has_indices or labels.file.format == "yolo" else named_files).append(labels.file)
        if indexed_files:
            finder.check_consistency(directory, declared)
            if owner := owners.get(Path(directory)):
                finder.used_paths[str(owner.path)] = None
            names = owner.names if owner else declared or finder.find_nearest_names(directory) or spec.names
            for file in indexed_files:
                file.names = names
        if named_files:
            names = declared or finder.find_class_order(directory, [label for label in used if isinstance(label, str)])
            for file in named_files:
                file.names = file.names or names
    return list(finder.used_paths)


class _NameFileFinder:
    """Chooses among candidate class name files, for labels whose highest class index is `class_count - 1`."""

    def __init__(self, paths: Iterable[str], class_count: int, encoding: str) -> None:
        self.used_paths: dict[str, None] = {}
        self._class_count = class_count
        self._by_directory: dict[str, list[str]] = defaultdict(list)
        for path in sorted(paths):
            self._by_directory[get_directory(path)].append(path)
        self._read_names = cache(lambda path: read_name_file(Path(path), encoding))
        self._find_global_names = cache(self._search_all_directories)

    def check_consistency(self, directory: str, names: Names) -> None:
        """Raise YolocsError if a standard class name file in `directory` or its parent contradicts `names`.

        labelImg saves `classes.txt` with the labels, so a mismatch makes the class indices ambiguous.
        """
        for path in chain(self._list_standard_files(directory), self._list_standard_files(get_directory(directory))):
            file_names = self._read_names(path)
            if any(get_class_key(a) != get_class_key(b) for a, b in zip(file_names, names, strict=False)):
                actual, expected = format_names(file_names), format_names(names)
                raise YolocsError(f"{path} lists {actual}, but the dataset's names are {expected}")
            names = names or file_names

    def find_nearest_names(self, directory: str) -> Names:
        """Return the class names from `directory` or its nearest ancestor with any, or else from any directory."""
        for ancestor in _list_ancestors(directory):
            paths = self._by_directory.get(ancestor, [])
            if names := self._read_consistent_names(self._list_standard_files(ancestor)) or self._match_by_count(paths):
                return names
        return self._find_global_names()

    def find_class_order(self, directory: str, used_names: Sequence[str]) -> Names:
        """Return the names in the nearest standard file that has all `used_names`. It determines only their order."""
        for path in chain.from_iterable(map(self._list_standard_files, _list_ancestors(directory))):
            with suppress(YolocsError):
                if None not in find_class_indices(used_names, self._read_names(path)):
                    return self._read_consistent_names([path])
        return ()

    def _search_all_directories(self) -> Names:
        paths = [path for paths in self._by_directory.values() for path in paths]
        exact = [path for path in paths if len(self._try_read_names(path)) == self._class_count]
        return self._match_by_count(exact) or self._match_by_count(list(filter(_is_standard_file, paths)))

    def _match_by_count(self, paths: list[str]) -> Names:
        """Return the names in a commonly named file with at least `class_count`, or in any file with exactly that."""
        common = (path for path in paths if _COMMON_NAME_FILE.fullmatch(_get_name(path)) or _is_standard_file(path))
        matches = [path for path in common if len(self._try_read_names(path)) >= self._class_count]
        exact = (path for path in paths if len(self._try_read_names(path)) == self._class_count)
        return self._read_consistent_names(matches) or self._read_consistent_names(exact)

    def _read_consistent_names(self, paths: Iterable[str]) -> Names:
        """Return the names in the class name files among `paths`. Raise YolocsError if two of them differ."""
        paths = [path for path in paths if self._try_read_names(path) or _is_standard_file(path)]
        names = self._read_names(paths[0]) if paths else ()
        for other in paths[1:]:
            if list(map(get_class_key, self._read_names(other))) != list(map(get_class_key, names)):
                cause = f"{format_path(paths[0])} and {format_path(other)} give different class names"
                raise YolocsError(f"{cause}. {format_yaml_advice(names=list(names[:12]))}")
        self.used_paths |= dict.fromkeys(paths[:1])
        return names

    def _list_standard_files(self, directory: str) -> list[str]:
        return list(filter(_is_standard_file, self._by_directory.get(directory, ())))

    def _try_read_names(self, path: str) -> Names:
        """Return the class names in `path`, or an empty tuple if it is unreadable or contains other text."""
        try:
            names = self._read_names(path)
        except YolocsError as error:
            if _COMMON_NAME_FILE.fullmatch(_get_name(path)) and "UTF-8" in str(error):
                raise
            return ()
        is_other_text = (len(name) > 100 or re.search(r"[{}:#]|\.\w{3}$|\d[ ,]\d*\.\d", name) for name in names)
        return () if not path.lower().endswith(YAML_SUFFIXES) and any(is_other_text) else names


def _list_ancestors(directory: str) -> list[str]:
    """Return `directory` and its ancestors, innermost first."""
    return [directory, *map(str, Path(directory).parents)]


def _is_standard_file(path: str) -> bool:
    return _get_name(path) in CLASS_NAME_FILES


def _get_name(path: str) -> str:
    """Return the lowercase file name of `path`."""
    return path.rpartition(os.sep)[2].lower()
