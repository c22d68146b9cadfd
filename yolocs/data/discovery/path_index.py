"""Matches declared paths to the files on disk, and infers the split that a file or directory name implies.

Declared paths often come from another machine, so they are matched by stem or by their trailing components.
"""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from yolocs.data.listing import FileTree, get_directory, get_stem, list_tree
from yolocs.io.images.codec import is_image_name
from yolocs.runtime.errors import YolocsError

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
IMAGE_DIRECTORY_NAMES = {"images", "jpegimages", "image", "imgs", "img"}
MAX_CANDIDATES = 16
"""The maximum number of same-named images to rank, so that many directories of `0001.jpg` take linear time."""
_GENERIC_WORDS = (
    "(?:images?|imgs?|photos?|pictures?|pics?|frames?|labels?|annotations?|annos?|anns?|annots?|instances?|data|"
    "datasets?|sets?|splits?|lists?|files?|folder|dir|obj|dev|xmls?|txts?|json|csv|coco|voc|yolo|v)*"
)
_EXACT_SPLIT_NAME = re.compile(f"{_GENERIC_WORDS}({'|'.join(SPLIT_WORDS)}){_GENERIC_WORDS}")
Proximity = tuple[int, int]


class SplitHint(NamedTuple):
    """The split that a name implies. `split` is empty if it implies none."""

    split: str = ""
    is_exact: bool = False
    """Whether the name has only generic words otherwise: true for `obj_train_data`, false for `train_station`."""


@lru_cache(1 << 16)
def parse_split_name(name: str) -> SplitHint:
    """Return the split that a file stem or a directory name implies. Digits and punctuation are ignored."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+", name)]
    if len(name) < 60 and (match := _EXACT_SPLIT_NAME.fullmatch("".join(words))):
        return SplitHint(SPLIT_WORDS[match[1]], True)
    splits = {SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS}
    return SplitHint(splits.pop()) if len(splits) == 1 else SplitHint()


def infer_path_split(parts: list[str]) -> SplitHint:
    """Return the outermost exact hint among the path components `parts`, or else the outermost inexact one."""
    hints = [hint for hint in map(parse_split_name, parts) if hint.split]
    return next((hint for hint in hints if hint.is_exact), hints[0] if hints else SplitHint())


def get_relative_parts(root: str, path: str) -> list[str]:
    """Return the components of `path` after the prefix `root`."""
    return [name for name in path.removeprefix(root).split(os.sep) if name]


def normalize_name(name: str) -> str:
    """Remove the differences between file systems from `name`: case and Unicode normalization form."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def normalize_parts(path: str) -> list[str]:
    """Split a POSIX or Windows `path` into normalized components, with synonyms such as `valid` mapped to `val`."""
    names = (normalize_name(name) for name in path.replace("\\", "/").split("/") if name not in ("", ".", ".."))
    return [SPLIT_WORDS.get(name, name) for name in names]


def count_common_prefix(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the number of leading elements that are equal in both sequences."""
    pairs = zip(first, second, strict=False)
    return next((index for index, (a, b) in enumerate(pairs) if a != b), min(len(first), len(second)))


def count_common_suffix(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the number of trailing elements that are equal in both sequences."""
    return count_common_prefix(first[::-1], second[::-1])


class ImageIndex:
    """An index of the image paths under `root`.

    Each query yields a list of its best matches, which has several elements if they are tied. An `anchor` is the
    path, derived from the label or list file, to which the nearest match is preferred.
    """

    def __init__(self, images: Sequence[str], root: str) -> None:
        self.images, self.root = images, root
        self._image_set = set(images)
        self._expanded_stems: set[str] = set()
        self._candidate_groups: dict[str, dict[str, list[str]]] = {}
        self._parts_cache: dict[str, list[str]] = {}
        self._nearby_cache: dict[str, list[str]] = {}

    def has_stem(self, stem: str) -> bool:
        """Return whether any image has the stem `stem`, which may itself end in an image suffix."""
        return normalize_name(stem) in self._by_tail or normalize_name(_strip_image_suffix(stem)) in self._by_tail

    def find_by_stem(self, stems: Sequence[str], recorded_names: Sequence[str], directory: str) -> list[list[str]]:
        """Return the matching images for each per-image label file in `directory`.

        Args:
            stems: The stem of each label file.
            recorded_names: The image name in each file, or an empty string. It only breaks ties within a stem.
            directory: The directory of the label files.
        """
        candidates = []
        for stem, name in zip(stems, recorded_names, strict=True):
            if normalize_name(stem) not in self._by_tail and is_image_name(stem):  # For example, `a.jpg.xml`.
                stem, name = _strip_image_suffix(stem), stem
            paths = self._get_candidates(normalize_name(stem), directory)
            if len(paths) > 1:
                paths = _prefer_exact_name(paths, name.replace("\\", "/").rpartition("/")[2], stem)
            candidates.append(paths)
        return self._select_nearest(candidates, directory)

    def find_by_path(self, queries: Sequence[str], anchor: str, bases: Sequence[str] = ()) -> list[list[str]]:
        """Return the matching images for each of `queries`, the image paths that one file records.

        A query is resolved against `bases` if possible, and is otherwise matched by its longest trailing components.
        """
        matches = [[self.find_exact(query, bases)] for query in queries]
        if unresolved := [index for index, (path,) in enumerate(matches) if not path]:
            nearest = self._select_nearest([self._match_tail(queries[index], anchor) for index in unresolved], anchor)
            for index, paths in zip(unresolved, nearest, strict=True):
                matches[index] = paths
            _resolve_duplicate_matches(queries, matches)
        return matches

    def find_exact(self, query: str, bases: Sequence[str]) -> str:
        """Return the image that `query` names relative to one of `bases`, or an empty string."""
        for base in bases:
            if (path := f"{base}{os.sep}{query}") in self._image_set:
                return path
        normalized = (os.path.normpath(os.path.join(base, query.replace("\\", "/"))) for base in bases)
        return next((path for path in normalized if path in self._image_set), "")

    def compute_proximity(self, anchor: str, directory: str) -> Proximity:
        """Return the split agreement of two paths, and the number of components that they have in common.

        The agreement is 1 if they imply the same split, -1 if they have different exact split names, and otherwise 0.
        """
        anchor_parts, parts = self.get_parts(anchor), self.get_parts(directory)
        prefix_length = count_common_prefix(anchor_parts, parts)
        first, second = infer_path_split(anchor_parts[prefix_length:]), infer_path_split(parts[prefix_length:])
        agreement = 0
        if first.split and second.split:
            agreement = 1 if first.split == second.split else -int(first.is_exact and second.is_exact)
        # Paths under one split directory agree at least as well as `labels/train` and `images/train` do.
        if not agreement and any(parse_split_name(name).is_exact for name in parts[:prefix_length]):
            agreement = 1
        return agreement, prefix_length + len(set(anchor_parts[prefix_length:]) & set(parts[prefix_length:]))

    def get_parts(self, directory: str) -> list[str]:
        """Return the normalized components of `directory` relative to `root`."""
        if directory not in self._parts_cache:
            self._parts_cache[directory] = normalize_parts(directory.removeprefix(self.root))
        return self._parts_cache[directory]

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        """The images by normalized stem. `_expand_stem` adds longer keys, such as `directory/stem`, on demand."""
        table = defaultdict(list)
        for path in self.images:
            table[normalize_name(get_stem(path))].append(path)
        return dict(table)

    @cached_property
    def _directories_by_part(self) -> dict[str, set[str]]:
        """The image directories by each of their normalized components."""
        table: dict[str, set[str]] = defaultdict(set)
        for directory in set(map(get_directory, self.images)):
            for name in self.get_parts(directory):
                table[name].add(directory)
        return table

    def _match_tail(self, query: str, anchor: str) -> list[str]:
        """Return the images that have the most trailing components in common with `query`."""
        parent, _, name = query.replace("\\", "/").rpartition("/")
        key = stem = normalize_name(_strip_image_suffix(name))
        if parent and len(self._by_tail.get(stem, ())) > 1:
            self._expand_stem(stem)
            for part in reversed(normalize_parts(parent)):
                if f"{part}/{key}" not in self._by_tail:
                    break
                key = f"{part}/{key}"
        paths = self._get_candidates(key, anchor)
        if is_image_name(name):  # The suffix must match too, since `a.png` may be the mask of `a.jpg`.
            paths = [path for path in paths if normalize_name(os.path.basename(path)) == normalize_name(name)]
        return _prefer_exact_name(paths, name, name) if len(paths) > 1 else paths

    def _expand_stem(self, stem: str) -> None:
        """Index the images that have `stem` under each trailing sequence of their path components."""
        if stem not in self._expanded_stems:
            self._expanded_stems.add(stem)
            for path in self._by_tail[stem]:
                key = stem
                for part in reversed(self.get_parts(get_directory(path))):
                    key = f"{part}/{key}"
                    self._by_tail.setdefault(key, []).append(path)

    def _get_candidates(self, key: str, anchor: str) -> list[str]:
        """Return the images indexed under `key`. Above `MAX_CANDIDATES`, keep those in directories near `anchor`."""
        paths = self._by_tail.get(key, [])
        if len(paths) <= MAX_CANDIDATES:
            return paths
        if key not in self._candidate_groups:
            self._candidate_groups[key] = defaultdict(list)
            for path in paths:
                self._candidate_groups[key][get_directory(path)].append(path)
        groups, nearby = self._candidate_groups[key], self._find_nearby_directories(anchor)
        return [path for parent in nearby for path in groups.get(parent, ())] if nearby else paths[:MAX_CANDIDATES]

    def _find_nearby_directories(self, anchor: str) -> list[str]:
        """Return the directories that have the rarest components of `anchor`, or none if there are too many."""
        if anchor not in self._nearby_cache:
            groups = sorted(filter(None, map(self._directories_by_part.get, self.get_parts(anchor))), key=len)
            directories = groups[0] if groups else set()
            for group in groups[1:]:
                directories = directories & group or directories
            self._nearby_cache[anchor] = sorted(directories) if len(directories) <= MAX_CANDIDATES else []
        return self._nearby_cache[anchor]

    def _select_nearest(self, candidates: list[list[str]], anchor: str) -> list[list[str]]:
        """Reduce each list in `candidates` to the paths whose directories rank highest relative to `anchor`."""
        if all(len(paths) < 2 for paths in candidates):
            return candidates
        coverage = Counter(directory for paths in candidates for directory in set(map(get_directory, paths)))

        @cache
        def rank_directory(directory: str) -> tuple[Proximity, bool, bool, bool, int]:
            parts, has_majority = self.get_parts(directory), 2 * coverage[directory] > len(candidates)
            is_standard = not IMAGE_DIRECTORY_NAMES.isdisjoint(parts)
            depth_rank = -abs(len(parts) - len(self.get_parts(anchor)))
            return self.compute_proximity(anchor, directory), directory == anchor, is_standard, has_majority, depth_rank

        def select_best(paths: list[str]) -> list[str]:
            best_rank = max((rank_directory(get_directory(path)) for path in paths), default=None)
            return [path for path in paths if rank_directory(get_directory(path)) == best_rank]

        # A directory that is outranked for most of its matches has unrelated images with the same names. Exclude it
        # even where it has the only candidate.
        wins = Counter(directory for paths in candidates for directory in set(map(get_directory, select_best(paths))))
        eligible = {directory for directory, count in coverage.items() if 2 * wins[directory] >= count}
        return [select_best([path for path in paths if get_directory(path) in eligible]) for paths in candidates]


class PathRelocator:
    """Finds declared files and directories that have moved under `root`, which is listed on first use."""

    def __init__(self, root: Path, tree: FileTree | None = None) -> None:
        self._root, self._tree = root, tree
        self._claims: dict[tuple[Path, str], list[str]] = {}

    def find_path(self, query: str, anchor: Path) -> Path | None:
        """Return the path with the most trailing components in common with `query`, preferably under `anchor`.

        Return None if several paths tie, or if a different query with the same `anchor` has claimed the best one.
        """
        query_parts, ranks = normalize_parts(query), {}
        for path in self._by_name.get(query_parts[-1], ()) if query_parts else ():
            parts = normalize_parts(path.removeprefix(str(self._root)))
            length = count_common_suffix(query_parts, parts)
            # `val/images` must not match `train/images`, although their last components are equal.
            if any(infer_path_split(names[-length - 1 : -length]).is_exact for names in (query_parts, parts)):
                continue
            is_full_match = length == len(normalize_parts(path.removeprefix(str(anchor))))
            ranks[path] = length, Path(path).is_relative_to(anchor), is_full_match
        best = [path for path, rank in ranks.items() if rank == max(ranks.values())] if len(ranks) < 1000 else []
        if len(best) == 1 and self._claims.setdefault((anchor, best[0]), query_parts) == query_parts:
            return Path(best[0])
        return None

    def has_name(self, query: str) -> bool:
        """Return whether any directory or non-image file has the same name as the last component of `query`."""
        return "".join(normalize_parts(query)[-1:]) in self._by_name

    def clear_claims(self) -> None:
        """Allow the paths that `find_path` has returned to match other queries."""
        self._claims.clear()

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        with suppress(YolocsError, OSError):  # The YAML may be in a large, unrelated directory.
            tree = self._tree or list_tree(self._root, is_search=True)
            for path in (*tree.directories[1:], *tree.other_files):
                paths.setdefault("".join(normalize_parts(os.path.basename(path))), []).append(path)
        return paths


def _strip_image_suffix(name: str) -> str:
    return name.rpartition(".")[0] if is_image_name(name) else name


def _prefer_exact_name(paths: list[str], name: str, stem: str) -> list[str]:
    """Keep, within each directory, the `paths` with exactly `name`, or else with exactly `stem`, or else all."""
    matched = {get_directory(path) for path in paths if os.path.basename(path) == name}
    paths = [path for path in paths if get_directory(path) not in matched or os.path.basename(path) == name]
    matched = {get_directory(path) for path in paths if get_stem(path) == stem}
    return [path for path in paths if get_directory(path) not in matched or get_stem(path) == stem]


def _resolve_duplicate_matches(queries: Sequence[str], matches: list[list[str]]) -> None:
    """Clear `matches` in place where different queries, such as `day/1.jpg` and `night/1.jpg`, matched one image.

    A query keeps the image if all its directories match, or if it alone has the most trailing ones in common.
    """
    indices_by_path = defaultdict(list)
    for index, paths in enumerate(matches):
        if paths:
            indices_by_path[paths[0]].append(index)
    for path, indices in indices_by_path.items():
        if len(indices) > 1:
            actual_parts = normalize_parts(get_directory(path))
            parents = {index: tuple(normalize_parts(queries[index])[:-1]) for index in indices}
            lengths = {parts: count_common_suffix(parts, actual_parts) for parts in parents.values()}
            complete = [parts for parts, length in lengths.items() if length == len(parts)]
            longest = [parts for parts, length in lengths.items() if length == max(lengths.values())]
            accepted = {*complete, *(longest if len(longest) == 1 else ())}
            for index in indices:
                matches[index] = matches[index] if parents[index] in accepted else []
