"""Infers the split of each image from list files and label files, or else from directory names."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from yolocs.data.classes import format_names
from yolocs.data.discovery.file_types import FULL_LIST_STEMS
from yolocs.data.discovery.path_index import (
    IMAGE_DIRECTORY_NAMES,
    SplitHint,
    get_relative_parts,
    infer_path_split,
    normalize_name,
    parse_split_name,
)
from yolocs.data.formats.annotations import ImageLabels
from yolocs.data.issues import DatasetIssues, format_yaml_advice
from yolocs.data.listing import get_directory, get_stem
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.log import format_count

ImageLists = Mapping[str, Iterable[str]]
"""Maps each list file to the images that it names."""
LabelsByImage = Mapping[str, list[ImageLabels]]


@dataclass
class SplitAssignment:
    """The result of `infer_splits`."""

    splits: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Maps each image to its splits. A dataset may put one image in several."""
    list_splits: dict[str, str] = field(default_factory=dict)
    """Maps each list file or multi-image label file that defines a split to that split."""
    issues: DatasetIssues = field(default_factory=DatasetIssues)


def infer_splits(
    root: str, images: list[str], by_image: LabelsByImage, lists: ImageLists, copies: Mapping[str, list[str]]
) -> SplitAssignment:
    """Assign each image to its splits, or record an issue that explains its exclusion.

    Args:
        root: The dataset directory.
        images: All the images under `root`.
        by_image: The labels of each labeled image.
        lists: The images that each list file names.
        copies: Maps each image that has byte-identical copies to all of them, including itself.
    """
    assignment = SplitAssignment()
    listed_directories = _assign_by_lists(assignment, root, by_image, lists)
    hints = _infer_directory_hints(root, by_image, use_common_parent=not assignment.splits)
    listed_splits = {"train"}.union(*assignment.splits.values())
    # A train list does not override a val or test directory, if that directory is the only definition of its split.
    overrides = {
        image: {hint.split}
        for image, hint in hints.items()
        if hint.is_exact and hint.split not in listed_splits and assignment.splits.get(image, {"train"}) == {"train"}
    }

    def is_unassigned(image: str) -> bool:
        return not any(copy in assignment.splits for copy in copies.get(image, [image]))

    for image in filter(is_unassigned, by_image):
        if get_directory(image) in listed_directories and image not in overrides:
            assignment.issues.add("unlisted", image)
    pending = [image for image in by_image if is_unassigned(image) and get_directory(image) not in listed_directories]
    assignment.splits |= {image: {hints[image].split} for image in pending if hints[image].is_exact} | overrides
    _assign_remaining_images(assignment, root, list(filter(is_unassigned, pending)), hints, by_image)
    _assign_unlabeled_images(assignment, root, images, by_image, listed_directories)
    assignment.splits = dict(assignment.splits)
    return assignment


def _assign_by_lists(assignment: SplitAssignment, root: str, by_image: LabelsByImage, lists: ImageLists) -> set[str]:
    """Assign splits from split columns, and from the names of list files and multi-image label files.

    Returns:
        The directories whose images are excluded unless a list file names them.
    """
    members: dict[str, set[str]] = defaultdict(set, {file: set(images) for file, images in lists.items()})
    for image, group in by_image.items():
        for labels in group:
            if not labels.file.per_image:
                members[labels.file.path].add(image)
                if (column_hint := parse_split_name(labels.split)).is_exact:
                    assignment.splits[image].add(column_hint.split)
    # VOC keeps the lists of its other tasks in sibling directories of `Main`.
    voc_roots = {get_directory(get_directory(file)) for file in lists if _is_voc_main_list(file)}
    files = [file for file in members if get_directory(get_directory(file)) not in voc_roots or _is_voc_main_list(file)]
    hints = {file: parse_split_name(get_stem(file)) for file in sorted(files)}
    file_splits = {file: hint.split for file, hint in hints.items() if hint.is_exact}
    assigned = set[str]().union(*(members[file] for file in file_splits))
    inexact = {file: split for file, (split, _) in hints.items() if split and split not in file_splits.values()}
    inexact = {file: split for file, split in inexact.items() if not members[file] & assigned}
    if {*inexact.values(), *file_splits.values()} > {"train"}:
        file_splits |= inexact

    _check_list_conflicts(root, file_splits, members, lists)
    assigned_by_column = set(assignment.splits)
    for file, split in file_splits.items():
        for image in members[file] - assigned_by_column:
            assignment.splits[image].add(split)
    if "train" not in file_splits.values():
        for file in (file for file in hints if file in lists and get_stem(file).lower() in FULL_LIST_STEMS):
            assignment.splits |= {image: {"train"} for image in members[file] - assignment.splits.keys()}
            file_splits[file] = "train"
    assignment.list_splits = file_splits
    has_train = "train" in file_splits.values()
    return {get_directory(image) for file in file_splits if has_train and file in lists for image in members[file]}


def _check_list_conflicts(root: str, splits: dict[str, str], members: dict[str, set[str]], lists: ImageLists) -> None:
    """Raise YolocsError if two files in `splits` define conflicting splits.

    Two files may share images only if they define one split identically, or define two splits in one directory.
    """
    first_files: dict[str, str] = {}
    for file, split in splits.items():
        for other in sorted({first_files.setdefault(image, file) for image in members[file]} - {file}):
            directory = get_directory(other)
            if members[other] == members[file] if splits[other] == split else directory == get_directory(file):
                continue
            paths = {splits[path]: _format_relative(root, path) for path in splits if get_directory(path) == directory}
            paths[splits[other]] = _format_relative(root, other)
            hint = format_yaml_advice(**paths) if other in lists else format_yaml_advice(annotations=[*paths.values()])
            raise YolocsError(f"{format_path(other)} and {format_path(file)} give different splits. {hint}")


def _infer_directory_hints(root: str, by_image: LabelsByImage, use_common_parent: bool) -> dict[str, SplitHint]:
    """Return the split that each image's directory names imply, or else those of its label files.

    The directory that contains all the files is used only if `use_common_parent` is true and no other implies a split.
    """
    all_directories = {get_directory(image) for image in by_image}
    all_directories |= {get_directory(labels.file.path) for group in by_image.values() for labels in group}
    common_parent = os.path.commonpath(all_directories)

    @cache
    def infer_hint(*directories: str) -> SplitHint:
        candidates = [infer_path_split(get_relative_parts(common_parent, directory)) for directory in directories]
        return max(candidates, key=lambda hint: (hint.is_exact, bool(hint.split)))

    hints = {
        image: infer_hint(get_directory(image), *(get_directory(labels.file.path) for labels in group))
        for image, group in by_image.items()
    }
    parent_hint = infer_path_split(get_relative_parts(root, common_parent)[-1:])
    if use_common_parent and parent_hint.is_exact and not any(hint.split for hint in hints.values()):
        return dict.fromkeys(by_image, parent_hint)
    return hints


def _assign_remaining_images(
    assignment: SplitAssignment, root: str, images: list[str], hints: Mapping[str, SplitHint], by_image: LabelsByImage
) -> None:
    """Assign the labeled `images`, which are in no list file and in no directory with an exact split name."""
    assigned_splits = set[str]().union(*assignment.splits.values())
    hinted_splits = {hints[image].split for image in images}
    if "" not in hinted_splits and "train" in assigned_splits | hinted_splits:
        assignment.splits |= {image: {hints[image].split} for image in images}
        return
    if "train" in assigned_splits:
        stems = {normalize_name(get_stem(image)) for image in assignment.splits}
        # Exclude the originals of resized images, and unlabeled images for which a tool wrote empty label files.
        redundant = (normalize_name(get_stem(image)) in stems or not by_image[image][0].annotations for image in images)
        if assigned_splits != {"train"} and all(redundant):
            for image in images:
                assignment.issues.add("unlisted", image)
            return
        if assigned_splits != {"train"} or len({get_directory(image) for image in images}) == 1:
            raise _make_unassigned_error(assignment, root, images)
        # Here `train` is one of several class directories, such as `car`, `bus` and `train`.
        assignment.issues.add("not_a_split", get_directory(min(assignment.splits)))
    for directory in sorted({get_directory(image) for image in images if hints[image].split in ("val", "test")}):
        assignment.issues.add("not_a_split", directory)
    assignment.splits |= {image: {"train"} for image in images}


def _assign_unlabeled_images(
    assignment: SplitAssignment, root: str, images: list[str], by_image: LabelsByImage, listed_directories: set[str]
) -> None:
    """Assign an unlabeled image as a background if its directory has labeled images or is under a split directory."""
    direct_splits: dict[str, set[str]] = defaultdict(set)
    exhaustive_directories, label_directories = set(listed_directories), {}
    for image in by_image.keys() & assignment.splits.keys():
        directory, file = get_directory(image), by_image[image][0].file
        direct_splits[directory] |= assignment.splits[image]
        label_directories[directory] = get_directory(file.path)
        if file.is_exhaustive:
            exhaustive_directories.add(directory)
    subtree_splits: dict[str, set[str]] = defaultdict(set)
    for directory, splits in direct_splits.items():
        ancestors = _list_ancestors(root, directory)
        roots = (path for path in ancestors if _is_image_root(path, splits, label_directories[directory]))
        if directory not in exhaustive_directories and (image_root := next(roots, None)):
            subtree_splits[image_root] |= splits
    labeled_ancestors = {path for directory in direct_splits for path in _list_ancestors(root, directory)}
    labeled_splits = set[str]().union(*direct_splits.values())
    stems = {normalize_name(get_stem(image)) for image in by_image}

    @cache
    def find_splits(directory: str) -> tuple[set[str], bool]:
        """Return the splits of `directory`, and whether it inherits them from an ancestor."""
        if directory in direct_splits:
            return direct_splits[directory], False
        ancestors = _list_ancestors(root, directory)
        hint = infer_path_split([os.path.basename(path) for path in ancestors[1::-1] if path not in labeled_ancestors])
        if hint.is_exact and hint.split not in labeled_splits:
            return {hint.split}, False
        splits = next((subtree_splits[path] for path in ancestors if path in subtree_splits), set())
        return (splits & {hint.split} if hint.is_exact else splits), True

    for image in images:
        if image not in by_image and image not in assignment.splits:
            splits, is_inherited = find_splits(get_directory(image))
            if get_directory(image) in exhaustive_directories:
                assignment.issues.add("unlisted", image)
            # An image with the stem of a labeled image is probably its mask or a visualization of its labels.
            elif len(splits) != 1 or (is_inherited and normalize_name(get_stem(image)) in stems):
                assignment.issues.add("unlabelled", image)
            else:
                assignment.splits[image] = splits


def _make_unassigned_error(assignment: SplitAssignment, root: str, images: list[str]) -> YolocsError:
    """Return the error for labeled `images` that are outside the dataset's splits."""
    directories: dict[str, set[str]] = defaultdict(set)
    for image, splits in assignment.splits.items():
        for split in splits:
            directories[split].add(get_directory(image))
    locations = format_names([format_path(path) for path in sorted(set(map(get_directory, images)))], 3)
    paths = {split: _format_relative(root, os.path.commonpath(directories[split])) for split in sorted(directories)}
    count = format_count(len(images), "labelled image")
    return YolocsError(
        f"{format_path(root)} has splits ({', '.join(paths)}), and also {count} outside them, in {locations}. "
        f"{format_yaml_advice(**paths)}\n  A split may be a list of directories, as in `train: [a, b]`."
    )


def _is_voc_main_list(file: str) -> bool:
    return os.path.basename(get_directory(file)).lower() == "main"


def _is_image_root(directory: str, splits: set[str], label_directory: str) -> bool:
    """Return whether every image under `directory` belongs to the dataset.

    That is the case if it is named after one of `splits`, or is an image directory without `label_directory` in it.
    """
    hint = parse_split_name(name := os.path.basename(directory))
    has_labels = f"{label_directory}{os.sep}".startswith(f"{directory}{os.sep}")
    return (hint.is_exact and hint.split in splits) or (name.lower() in IMAGE_DIRECTORY_NAMES and not has_labels)


def _list_ancestors(root: str, directory: str) -> list[str]:
    """Return `directory` and its ancestors below `root`, innermost first."""
    parts = get_relative_parts(root, directory)
    return [os.path.join(root, *parts[:length]) for length in range(len(parts), 0, -1)]


def _format_relative(root: str, path: str) -> str:
    """Return `path` relative to `root`, with forward slashes."""
    return "/".join(get_relative_parts(root, path)) or "."
