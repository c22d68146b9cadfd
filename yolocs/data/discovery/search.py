"""Discovers the images, labels and splits of a dataset directory that declares no splits."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from yolocs.data.builder import ImageSelection
from yolocs.data.discovery.class_names import assign_class_names
from yolocs.data.discovery.file_types import ParsedFiles, describe_unsupported_format, parse_label_files
from yolocs.data.discovery.inferred_splits import SplitAssignment, infer_splits
from yolocs.data.discovery.list_files import ImageList, try_read_list
from yolocs.data.discovery.pairing import Pairing, make_missing_image_issues, pair_labels, rank_labels
from yolocs.data.discovery.path_index import ImageIndex, get_relative_parts, infer_path_split, parse_split_name
from yolocs.data.duplicates import find_copies
from yolocs.data.formats.annotations import ImageLabels, LabelFile
from yolocs.data.issues import ERROR, DatasetIssue, DatasetIssues
from yolocs.data.listing import LABEL_SUFFIXES, FileTree, get_directory, get_stem
from yolocs.data.spec import SPLITS, DatasetSpec
from yolocs.io.archives import is_archive
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.log import format_count


@dataclass
class DirectoryScan:
    """The parsed label files of a directory tree, paired with its images."""

    index: ImageIndex
    parsed: ParsedFiles
    copies: dict[str, list[str]]
    """Maps each image that has byte-identical copies to all of them, including itself."""
    pairing: Pairing


def scan_directory(tree: FileTree, spec: DatasetSpec) -> DirectoryScan:
    """Parse and pair the label files in `tree`, or only those under `spec.options.annotations` if that is set."""
    index, paths = ImageIndex(tree.images, tree.root), tree.other_files
    if prefixes := tuple(f"{path}{os.sep}" for path in spec.options.annotations):
        paths = [path for path in paths if f"{path}{os.sep}".startswith(prefixes) or _has_list_file_name(path)]
    parsed, copies = parse_label_files(paths, index, spec.options), find_copies(tree.images)
    if prefixes:
        parsed.labels = [labels for labels in parsed.labels if f"{labels.file.path}{os.sep}".startswith(prefixes)]
    return DirectoryScan(index, parsed, copies, pair_labels(parsed.labels, index, copies, is_explicit=bool(prefixes)))


def discover_splits(tree: FileTree, spec: DatasetSpec) -> dict[str, ImageSelection]:
    """Return the images and labels of each split in `tree`, with issues that account for the excluded files."""
    if not tree.images:
        archives = [format_path(path) for path in tree.other_files if is_archive(path)]
        hint = f"; give --data the archive itself: {', '.join(archives[:5])}" if archives else ""
        raise YolocsError(f"no images in {format_path(tree.root)}{hint}")
    scan = scan_directory(tree, spec)
    paired = scan.pairing.labels
    all_labels = [labels for group in paired.values() for labels in group]
    if not any(labels.annotations or labels.issues or not labels.file.per_image for labels in all_labels):
        hints = (infer_path_split(get_relative_parts(tree.root, get_directory(image))) for image in tree.images)
        if all(split == "test" and is_exact for split, is_exact in hints):
            return {"test": ImageSelection({image: [] for image in tree.images}, scan.parsed.issues)}
        raise _make_no_labels_error(tree, scan)
    name_files = assign_class_names(all_labels, tree.other_files, spec)
    inherited = {copy: paired[image] for image in paired for copy in scan.copies.get(image, ()) if copy not in paired}
    issues = DatasetIssues([*scan.parsed.issues, *scan.pairing.issues])
    issues += (DatasetIssue("not_searched", directory) for directory in tree.excluded_directories)
    lists = _read_list_files(scan, spec, issues)
    by_image, listed_images = paired | inherited, {file: image_list.images for file, image_list in lists.items()}
    assignment = infer_splits(tree.root, tree.images, by_image, listed_images, scan.copies)
    splits = _build_selections(assignment, by_image, scan, issues)

    for file, image_list in lists.items():
        if file in assignment.list_splits:
            issues += image_list.issues
        if assignment.list_splits.get(file) in splits:
            splits[assignment.list_splits[file]].source_paths.append(file)
    for selection in splits.values():
        selection.source_paths += name_files
    _report_orphans(tree.root, scan.pairing, splits, issues)
    for issue in issues:
        parts = get_relative_parts(tree.root, issue.file)
        split = assignment.list_splits.get(issue.file) or infer_path_split(parts[:-1]).split
        affects_all = issue.kind in (ERROR, "skipped") and split not in splits
        for name in splits if affects_all else [split if split in splits else next(iter(splits))]:
            splits[name].issues.append(issue)
    return splits


def _has_list_file_name(path: str) -> bool:
    return parse_split_name(get_stem(path)).is_exact and path.lower().endswith(".txt")


def _read_list_files(scan: DirectoryScan, spec: DatasetSpec, issues: DatasetIssues) -> dict[str, ImageList]:
    """Read the candidate list files of `scan`. Add an issue for one that has a split's name but lists no images."""
    lists = {}
    for file in scan.parsed.list_files:
        stem = get_stem(file)
        has_split_name = parse_split_name(stem).is_exact or stem.lower().startswith("split")
        try:
            is_supported = file.lower().endswith((".txt", ".csv")) and not stem.lower().startswith("split")
            if is_supported and (images := try_read_list(file, spec.options.encoding, scan.index, scan.copies)):
                lists[file] = images
            elif has_split_name and os.path.getsize(file):
                issues.add("unused", file, 0, "its name suggests a split, but it is not a list of the dataset's images")
        except YolocsError:
            if has_split_name:
                raise
    return lists


def _build_selections(
    assignment: SplitAssignment, by_image: Mapping[str, list[ImageLabels]], scan: DirectoryScan, issues: DatasetIssues
) -> dict[str, ImageSelection]:
    """Group the images by split. Byte-identical copies in one split become one image with the labels of all.

    `by_image` extends `scan.pairing.labels` with the labels that unlabeled copies inherit.
    """
    members, paired, copies = defaultdict(list), scan.pairing.labels, scan.copies
    for image, names in assignment.splits.items():
        for name in names:
            members[name].append(image)
    splits = {name: ImageSelection() for name in SPLITS if name in members}
    for name, selection in splits.items():
        representatives: dict[str, str] = {}
        has_paired_images = any(image in paired for image in members[name])
        for image in sorted(members[name], key=lambda image: (image not in paired, image)):
            is_unlabeled_copy = has_paired_images and image in by_image and image not in paired
            if is_unlabeled_copy and any(copy in paired and copy in assignment.splits for copy in copies[image]):
                continue  # The labeled original has a split, so this copy is probably a demo image.
            first = representatives.setdefault(copies[image][0], image) if image in copies else image
            if first == image:
                selection.images[image] = by_image.get(image, [])
            elif image in paired:
                selection.images[first] = sorted([*selection.images[first], *paired[image]], key=rank_labels)
    used = set[str]().union(*(selection.images for selection in splits.values()))
    duplicates = {image for image in copies.keys() - used if not used.isdisjoint(copies[image])}
    issues += (issue for issue in assignment.issues if issue.file not in duplicates)
    issues += (DatasetIssue("copy", image) for image in sorted(duplicates))
    return splits


def _report_orphans(root: str, pairing: Pairing, splits: dict[str, ImageSelection], issues: DatasetIssues) -> None:
    """Add `issues` for the labels that have no image, and an error if there are also images that have no labels."""
    paired_files = {labels.file for group in pairing.labels.values() for labels in group}
    used_files = {group[0].file for selection in splits.values() for group in selection.images.values() if group}
    orphans = [issue for labels, issue in pairing.unused.items() if labels.annotations and issue.kind == "orphan"]
    issues += pairing.unused.values()
    missing: dict[LabelFile, DatasetIssue] = {}
    for labels in pairing.missing:
        if labels.file in used_files:
            issues += make_missing_image_issues(labels)
        elif labels.file not in missing:
            detail = f"it names {labels.image[:200]}, which was not found"
            missing[labels.file] = labels.file.make_issue("orphan", 0, detail)
    issues += missing.values()
    orphans += (issue for file, issue in missing.items() if file not in paired_files)
    unread = [issue for issue in issues if issue.kind == "unread" and issue.file.lower().endswith(LABEL_SUFFIXES)]
    by_stem = {get_stem(labels.file.path): issue for labels, issue in pairing.unused.items() if labels.annotations}

    # If labels are unused while images are unlabeled, the labels were most likely intended for those images.
    labeled_splits = [selection for selection in splits.values() if any(selection.images.values())]
    unlabeled = [(split, image) for split in labeled_splits for image, group in split.images.items() if not group]
    orphans += (by_stem[get_stem(image)] for _, image in unlabeled if get_stem(image) in by_stem)
    paired_directories = {get_directory(file.path) for file in paired_files}
    isolated_orphans = [issue for issue in orphans if get_directory(issue.file) not in paired_directories]
    excluded_images = [issue.file for issue in issues if issue.kind == "unlabelled"]
    if unlabeled and (orphans or unread):
        issues.append(_make_mismatch_issue(root, [*orphans, *unread], [image for _, image in unlabeled]))
        for selection, image in unlabeled:
            selection.images[image] = [ImageLabels(LabelFile(image, "yolo"), issues=[issues[-1]])]
    elif len(excluded_images) >= len(isolated_orphans) / 2 > 1:
        issues.append(_make_mismatch_issue(root, isolated_orphans, excluded_images))


def _make_mismatch_issue(root: str, unused: list[DatasetIssue], images: list[str]) -> DatasetIssue:
    """Return the error for a dataset that has both `unused` label files and unlabeled `images`."""
    cause = (
        f"{format_count(len({issue.file for issue in unused}), 'label file')} went unused (first: {unused[0]}) while "
        f"{format_count(len(images), 'image')} went without labels (first: {format_path(images[0])}). If they belong "
        "together, make their names match. If not, delete those label files, or give each background image an empty one"
    )
    return DatasetIssue(ERROR, root, 0, cause)


def _make_no_labels_error(tree: FileTree, scan: DirectoryScan) -> YolocsError:
    prefix = f"no labelled objects for the {format_count(len(tree.images), 'image')} in {format_path(tree.root)}"
    if first := next((labels for labels in scan.parsed.labels if labels.annotations), None):
        cause = f"names {first.image[:200]}, which was not found" if first.image else "has no image with the same stem"
        return YolocsError(f"{prefix}: {format_path(first.file.path)} {cause}")
    if unread := [issue for issue in scan.parsed.issues if issue.kind == "unread"]:
        format = Counter(issue.detail for issue in unread).most_common(1)[0][0]
        example = next(issue.file for issue in unread if issue.detail == format)
        return YolocsError(f"{prefix}: {describe_unsupported_format(example, format)}")
    return YolocsError(f"{prefix}: no file there contains YOLO, COCO, VOC, LabelMe, CVAT or CSV boxes")
