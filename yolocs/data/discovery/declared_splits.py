"""Selects the images of a declared split, and reads their labels from a declared path or from nearby files.

A `watched` parameter is a list to which a function appends each path whose change must invalidate the label cache.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path

from yolocs.data.builder import ImageSelection
from yolocs.data.discovery.class_names import assign_class_names
from yolocs.data.discovery.file_types import CLASS_NAME_FILES, is_unsupported_format, parse_label_files, read_label_file
from yolocs.data.discovery.list_files import read_declared_list
from yolocs.data.discovery.pairing import Pairing, make_missing_image_issues, pair_labels
from yolocs.data.discovery.path_index import IMAGE_DIRECTORY_NAMES, ImageIndex, parse_split_name
from yolocs.data.discovery.search import scan_directory
from yolocs.data.formats.annotations import ImageLabels
from yolocs.data.formats.yolo import get_adjacent_label_path, get_yolo_label_path, read_yolo
from yolocs.data.issues import ERROR, DatasetIssue
from yolocs.data.listing import FileTree, get_directory, get_stem, list_tree
from yolocs.data.spec import DatasetSpec, SplitSource
from yolocs.io.images.codec import is_image_name
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.log import create_progress_bar

ROBOFLOW_JSON = "_annotations.coco.json"
LabelsByImage = dict[str, list[ImageLabels]]


def select_split_files(source: SplitSource, spec: DatasetSpec, watched: list[str]) -> ImageSelection:
    """Return the images of `source`, each with its labels.

    Args:
        source: One of the declared paths of a split.
        spec: The dataset that `source` belongs to.
        watched: Receives every file and directory whose change would change the result.
    """
    selection = ImageSelection(source_paths=[str(source.images)])
    get_tree = cache(partial(_list_dataset_tree, source, spec, watched))
    images = _list_images(source, spec, selection, get_tree, watched)
    if not images and not selection.issues:
        raise YolocsError(f"no images in {source.images}")
    index, annotations = ImageIndex(images, str(spec.root)), source.annotations
    if not annotations and spec.options.label_format in ("", "coco") and (source.images / ROBOFLOW_JSON).is_file():
        annotations = source.images / ROBOFLOW_JSON

    if annotations:
        by_image = _read_explicit_labels(annotations, source, spec, index, selection, watched)
    else:
        by_image = _read_nearby_labels(source, spec, index, selection, watched)
    files: list[str] = []
    if images and not by_image and not annotations and not spec.is_coco:
        by_image, files = _search_tree_for_labels(get_tree(), spec, images), get_tree().other_files
    all_labels = [labels for group in by_image.values() for labels in group]
    directories = {get_directory(labels.file.path) for labels in all_labels}
    watched += {labels.file.path for labels in all_labels}
    if not all(labels.file.names for labels in all_labels):
        directories |= {*map(get_directory, directories), str(spec.root)}
        files = sorted({*files, *_list_non_image_files(directories, watched)})
        watched += (path for path in files if os.path.basename(path).lower() in CLASS_NAME_FILES)
        watched += (name_files := assign_class_names(all_labels, files, spec))
        selection.source_paths += name_files

    is_exhaustive = bool(all_labels) and all(labels.file.is_exhaustive for labels in all_labels)
    for image in images:
        if image in by_image or not is_exhaustive:
            selection.images[image] = by_image.get(image, [])
        else:
            selection.issues.add("unlisted", image)
    return selection


def check_undeclared_images(spec: DatasetSpec, search_root: bool) -> list[DatasetIssue]:
    """Return issues for the images in `spec.search_directory` that no declared split contains.

    If `spec` has no search directory, `spec.root` is searched only if `search_root` is true.
    """
    root = spec.search_directory or (spec.root if search_root and not spec.is_coco else None)
    if root and spec.has_declared_splits:
        with suppress(YolocsError, OSError):  # The YAML may be in a large, unrelated directory.
            return _report_undeclared_images(spec, list_tree(root, is_search=True))
    return []


def _report_undeclared_images(spec: DatasetSpec, tree: FileTree) -> list[DatasetIssue]:
    declared = _list_declared_images(spec)
    if not (undeclared := [image for image in tree.images if image not in declared]):
        return []
    real = {directory: os.path.realpath(directory) for directory in set(map(get_directory, [*declared, *undeclared]))}
    resolved = {(real[get_directory(image)], os.path.basename(image)) for image in declared}
    undeclared = [path for path in undeclared if (real[get_directory(path)], os.path.basename(path)) not in resolved]
    issues = [DatasetIssue("unlisted", image) for image in undeclared]

    # A YAML that was discovered in a subdirectory may describe only a small example dataset.
    label_stems = set(map(get_stem, tree.label_candidates)) - set(map(get_stem, declared))
    labeled = [image for image in undeclared if get_stem(image) in label_stems]
    for file in (issue.file for issue in spec.issues if issue.kind == "declared" and len(labeled) > len(declared)):
        cause = (
            f"it describes {len(declared):,} images, and {len(labeled):,} labelled images are outside its splits "
            f"(first: {format_path(labeled[0])}). Set --data to this YAML, or to the directory of the other images"
        )
        issues.append(DatasetIssue(ERROR, file, 0, cause))
    return issues


def _list_declared_images(spec: DatasetSpec) -> set[str]:
    """Return the images of all the declared splits of `spec`."""
    images: set[str] = set()
    for source in chain(*spec.splits.values()):
        images.update(_list_images(source, spec, ImageSelection(), partial(_list_dataset_tree, source, spec, []), []))
    return images


def _is_list_file(source: SplitSource) -> bool:
    return source.images.is_file() and not is_image_name(source.images.name)


def _list_images(
    source: SplitSource,
    spec: DatasetSpec,
    selection: ImageSelection,
    get_tree: Callable[[], FileTree],
    watched: list[str],
) -> list[str]:
    """Return the sorted images of a directory, a list file or a single image path. Add any issues to `selection`."""
    if source.images.is_dir():
        tree = list_tree(source.images)
        watched += tree.directories
        selection.issues += (DatasetIssue("not_searched", directory) for directory in tree.excluded_directories)
        return tree.images
    if not _is_list_file(source):
        return [str(source.images)]
    watched.append(str(source.images))
    image_list = read_declared_list(
        source.images, spec.root, spec.options.encoding, lambda: ImageIndex(get_tree().images, get_tree().root)
    )
    selection.issues += image_list.issues
    return sorted(image_list.images)


def _list_dataset_tree(source: SplitSource, spec: DatasetSpec, watched: list[str]) -> FileTree:
    """List all the files that `source` may use. The tree is empty if its root is a large, unrelated directory."""
    root = spec.search_directory or spec.root
    if source.images.parent.parent.name == "ImageSets":  # VOC lists refer to the images next to `ImageSets`.
        root = source.images.parents[2]
    elif not source.images.is_relative_to(root):
        root = _infer_root(source.images)
    with suppress(YolocsError, OSError):
        tree = list_tree(root, is_search=True)
        watched += tree.directories
        return tree
    return FileTree(str(root))


def _infer_root(images: Path) -> Path:
    """Return the dataset directory of a path outside the YAML's root: `a` for `a/photos` and `a/images/train`."""
    parent = images.parent
    is_nested = parent.name.lower() in IMAGE_DIRECTORY_NAMES or parse_split_name(parent.name).is_exact
    has_only_splits = all(parse_split_name(name).is_exact for name in os.listdir(parent) if not name.startswith("."))
    return parent.parent if is_nested or has_only_splits else parent


def _read_explicit_labels(
    path: Path, source: SplitSource, spec: DatasetSpec, index: ImageIndex, selection: ImageSelection, watched: list[str]
) -> LabelsByImage:
    """Read the label file or directory `path`, and pair its labels with the images in `index`."""
    sharing = [other for other in chain(*spec.splits.values()) if other is not source and other.annotations == path]
    bases = [str(source.images), str(spec.root), str(source.images.parent)]
    if path.is_dir():
        tree = list_tree(path)
        watched += [*tree.directories, *tree.label_candidates]
        parsed = parse_label_files(tree.other_files, index, spec.options)
        all_labels = parsed.labels
        selection.issues += parsed.issues
    else:
        watched.append(str(path))
        all_labels = read_label_file(str(path), index, spec.options)
    pairing = pair_labels(_exclude_other_splits(all_labels, index, bases[1:]), index, bases=bases, is_explicit=True)
    if not sharing:
        selection.issues += pairing.unused.values()
    other_bases = [*bases[1:], *(str(other.images) for other in sharing)]
    pairing.missing = [labels for labels in pairing.missing if not _is_file_under(other_bases, labels.image)]
    if not pairing.labels and not pairing.missing and path.is_file():
        raise YolocsError(f"{path} names none of the images in {source.images}")
    _record_pairing_issues(pairing, source, selection)
    return pairing.labels


def _exclude_other_splits(all_labels: list[ImageLabels], index: ImageIndex, bases: list[str]) -> list[ImageLabels]:
    """Drop the labels whose image path resolves to a file outside `index`, provided that some resolve inside it."""
    entries = (labels for labels in all_labels if not labels.file.per_image)
    with_paths = [labels for labels in entries if "/" in labels.image or "\\" in labels.image]
    unmatched = [labels for labels in with_paths if not index.find_exact(labels.image, bases)]
    if len(unmatched) == len(with_paths):
        return all_labels
    excluded = {labels for labels in unmatched if _is_file_under(bases, labels.image)}
    return [labels for labels in all_labels if labels not in excluded]


def _read_nearby_labels(
    source: SplitSource, spec: DatasetSpec, index: ImageIndex, selection: ImageSelection, watched: list[str]
) -> LabelsByImage:
    """Read the label files in the image directories and in their sibling `labels` directories.

    YOLOv5's rule, `labels/a.txt` for `images/a.jpg`, takes precedence. Other files apply to the remaining images.
    """
    directories = {get_directory(image) for image in index.images}
    siblings = {get_directory(get_yolo_label_path(os.path.join(path, "a"))) for path in directories} - directories
    files = set(_list_non_image_files(directories | siblings, watched))
    by_image: LabelsByImage = {}
    sibling_pairs = [(image, file) for image in index.images if (file := get_yolo_label_path(image)) in files]
    sibling_pairs = [(image, file) for image, file in sibling_pairs if get_directory(file) in siblings]
    adjacent_pairs = [(image, file) for image in index.images if (file := get_adjacent_label_path(image)) in files]
    pairs, allows_yolo = sibling_pairs or adjacent_pairs, spec.options.label_format in ("", "yolo")
    if pairs and allows_yolo and not all(is_unsupported_format(file) for _, file in pairs):
        with create_progress_bar("reading labels", len(pairs), "file") as bar:
            for image, file in pairs:
                by_image[image] = [read_yolo(file, spec.options)]
                bar.update()

    stems = {get_stem(image) for image in by_image}
    files = {file for file in files if get_stem(file) not in stems}
    if _is_list_file(source):  # The directories also contain the files of other splits.
        files = {file for file in files if index.has_stem(get_stem(file)) or not file.endswith((".txt", ".xml"))}
        files = files if len(by_image) < len(index.images) else set()
    watched += files
    parsed = parse_label_files(sorted(files), index, spec.options)
    pairing = pair_labels(parsed.labels, index, is_explicit=True)
    if source.images.is_dir():
        selection.issues += [*parsed.issues, *pairing.unused.values()]
    if by_image and sibling_pairs:
        unused = set()
        for image, group in pairing.labels.items():
            # This accepts a name that differs in case, such as `labels/A.TXT` for `images/a.jpg`.
            if accepted := [labels for labels in group if get_directory(labels.file.path) in siblings]:
                by_image.setdefault(image, accepted)
            unused |= {labels.file.path for labels in group if labels not in accepted}
        detail = "the labels directory takes precedence"
        selection.issues += (DatasetIssue("unused", file, 0, detail) for file in sorted(unused))
        return by_image
    paired_files = {labels.file for group in pairing.labels.values() for labels in group}
    pairing.missing = [labels for labels in pairing.missing if labels.file in paired_files and not by_image]
    _record_pairing_issues(pairing, source, selection)
    return pairing.labels | by_image


def _search_tree_for_labels(tree: FileTree, spec: DatasetSpec, images: list[str]) -> LabelsByImage:
    """Return the labels anywhere in `tree` that belong to `images` or to byte-identical copies of them."""
    scan = scan_directory(tree, spec)
    if scan.pairing.issues.errors:  # Some labels match several images, so retry with only the declared images.
        scan = scan_directory(replace(tree, images=sorted(_list_declared_images(spec))), spec)
    paired = scan.pairing.labels
    by_image = {
        image: paired.get(image) or next((paired[copy] for copy in scan.copies.get(image, ()) if copy in paired), [])
        for image in images
    }
    return {image: group for image, group in by_image.items() if group}


def _record_pairing_issues(pairing: Pairing, source: SplitSource, selection: ImageSelection) -> None:
    selection.issues += pairing.issues
    if source.images.is_dir():  # A list file selects a subset on purpose, so its omissions are not errors.
        selection.issues += (issue for labels in pairing.missing for issue in make_missing_image_issues(labels))


def _list_non_image_files(directories: set[str], watched: list[str]) -> list[str]:
    """Return the entries directly in `directories` that are neither images nor hidden."""
    watched += directories
    entries = ((path, name) for path in filter(os.path.isdir, directories) for name in os.listdir(path))
    return [f"{path}{os.sep}{name}" for path, name in entries if not name.startswith(".") and not is_image_name(name)]


def _is_file_under(bases: list[str], path: str) -> bool:
    """Return whether `path`, resolved against any of `bases`, is an existing file."""
    return any(os.path.isfile(os.path.join(base, path.replace("\\", "/"))) for base in bases)
