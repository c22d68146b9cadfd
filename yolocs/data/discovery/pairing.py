"""Pairs parsed labels with image files, by the image path that they record or by the stem of the label file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from yolocs.data.discovery.path_index import ImageIndex
from yolocs.data.formats.annotations import FORMATS, ImageLabels, LabelFile
from yolocs.data.issues import ERROR, DatasetIssue, DatasetIssues, format_yaml_advice
from yolocs.data.listing import get_directory, get_stem
from yolocs.runtime.files import format_path

LABEL_DIRECTORY_NAMES = {"labels", "annotations"}
_Pair = tuple[ImageLabels, str]
"""Labels and the path of their image, which is empty if no image matches."""
_Tie = tuple[ImageLabels, list[str]]
"""Labels and the paths of several different images that match them equally well."""


@dataclass
class Pairing:
    """The result of `pair_labels`."""

    labels: dict[str, list[ImageLabels]] = field(default_factory=lambda: defaultdict(list))
    """Maps each image to its labels, sorted by `rank_labels`. If there are several, their boxes must agree."""
    unused: dict[ImageLabels, DatasetIssue] = field(default_factory=dict)
    """Maps the labels of each unpaired per-image file to the issue that gives the reason."""
    missing: list[ImageLabels] = field(default_factory=list)
    """The entries of multi-image label files whose images were not found."""
    issues: DatasetIssues = field(default_factory=DatasetIssues)


def pair_labels(
    all_labels: Iterable[ImageLabels],
    index: ImageIndex,
    copies: Mapping[str, list[str]] | None = None,
    bases: Sequence[str] = (),
    is_explicit: bool = False,
) -> Pairing:
    """Find the image of each element of `all_labels`.

    Args:
        all_labels: The labels from any number of files.
        index: The candidate images.
        copies: Maps each image that has byte-identical copies to all of them. A match with only those is unambiguous.
        bases: The directories against which to resolve recorded image paths, before that of the label file.
        is_explicit: Whether the user specified the label files. If so, they may be in another split's directory.
    """
    pairing, copies = Pairing(), copies or {}
    by_directory: dict[str, list[ImageLabels]] = defaultdict(list)
    by_file: dict[LabelFile, list[ImageLabels]] = defaultdict(list)
    for labels in all_labels:
        file = labels.file
        (by_directory[get_directory(file.path)] if file.per_image else by_file[file]).append(labels)

    ties: list[_Tie] = []
    for file, group in by_file.items():
        anchor = file.path.rpartition(".")[0].replace("instances_", "")  # CVAT's `instances_a.json` labels `images/a`.
        matches = index.find_by_path([labels.image for labels in group], anchor, [*bases, get_directory(file.path)])
        _add_file_entries(pairing, file, _separate_ties(group, matches, copies, ties))

    pairs = []
    for directory, group in by_directory.items():
        stems, names = [get_stem(labels.file.path) for labels in group], [labels.image for labels in group]
        pairs += _separate_ties(group, index.find_by_stem(stems, names, directory), copies, ties)
    _match_recorded_names(pairs, index)
    _add_per_image_files(pairing, pairs, index, is_explicit)

    if ties:
        labels, paths = ties[0]
        others = f", and {len(ties) - 1:,} more labels are also ambiguous" if len(ties) > 1 else ""
        cause = f"its image could be {format_path(paths[0])} or {format_path(paths[1])}{others}. "
        directories = {get_directory(path).removeprefix(index.root).lstrip("/\\") or "." for path in paths[:2]}
        cause += format_yaml_advice(train=min(directories)) if len(directories) > 1 else "Rename or remove one of them"
        pairing.issues.add(ERROR, labels.file.path, 0, cause)
        for path in {path for _, paths in ties for path in paths} - pairing.labels.keys():
            pairing.labels[path].append(ImageLabels(labels.file, issues=[pairing.issues[-1]]))
    for group in pairing.labels.values():
        if len(group) > 1:
            group.sort(key=rank_labels)
    pairing.labels = dict(pairing.labels)
    return pairing


def rank_labels(labels: ImageLabels) -> tuple[bool, int, str]:
    """Return a sort key that puts readable labels first, and then follows the order of `FORMATS`."""
    return labels.has_errors and not labels.annotations, FORMATS.index(labels.file.format), labels.file.path


def make_missing_image_issues(labels: ImageLabels) -> list[DatasetIssue]:
    """Return the error and the `skipped` issue for `labels`, whose image does not exist."""
    path, image = labels.file.path, labels.image[:200]
    return [DatasetIssue(ERROR, path, 0, f"the image {image} was not found"), DatasetIssue("skipped", path, 0, image)]


def _separate_ties(
    all_labels: list[ImageLabels], matches: list[list[str]], copies: Mapping[str, list[str]], ties: list[_Tie]
) -> list[_Pair]:
    """Return the labels that match at most one distinct image, and append the others to `ties`."""
    pairs = []
    for labels, paths in zip(all_labels, matches, strict=True):
        if len(paths) > 1 and not set(paths) <= set(copies.get(paths[0], ())):
            ties.append((labels, paths))
        else:
            pairs.append((labels, paths[0] if paths else ""))
    return pairs


def _add_file_entries(pairing: Pairing, file: LabelFile, pairs: list[_Pair]) -> None:
    """Add the `pairs` of the multi-image label `file` to `pairing`."""
    first_labels: dict[str, ImageLabels] = {}
    for labels, image in pairs:
        if not image:
            pairing.missing.append(labels)
        elif first_labels.setdefault(image, labels) is labels:
            pairing.labels[image].append(labels)
        else:  # The file lists one image under two ids.
            first_labels[image].annotations += labels.annotations
            first_labels[image].issues += [*labels.issues, file.make_issue("listed_twice", 0, labels.image)]


def _match_recorded_names(pairs: list[_Pair], index: ImageIndex) -> None:
    """Complete the unmatched `pairs` in place, from the image name that each label file records.

    That name is only a fallback for the file's stem, because images are often renamed after labeling.
    """
    paired = {(image, labels.file.format) for labels, image in pairs if image}
    for pair_index, (labels, image) in enumerate(pairs):
        if not image and labels.image:
            directory = get_directory(labels.file.path)
            (paths,) = index.find_by_path([labels.image], directory, [directory])
            if len(paths) == 1 and (paths[0], labels.file.format) not in paired:
                pairs[pair_index] = labels, paths[0]


def _add_per_image_files(pairing: Pairing, pairs: list[_Pair], index: ImageIndex, is_explicit: bool) -> None:
    """Add `pairs` to `pairing`. For each image directory and format, only the nearest label directories are used."""

    @cache
    def rank_directories(label_directory: str, image_directory: str) -> tuple[int, int, bool, bool]:
        parts, image_parts = index.get_parts(label_directory), index.get_parts(image_directory)
        differing = [name for name, image_name in zip(parts, image_parts, strict=False) if name != image_name]
        is_parallel = len(parts) == len(image_parts) and len(differing) == 1
        is_standard = not is_explicit and is_parallel and differing[0] in LABEL_DIRECTORY_NAMES
        split_agreement, shared_count = index.compute_proximity(label_directory, image_directory)
        return split_agreement, shared_count + is_standard, is_standard, label_directory == image_directory

    ranks = [rank_directories(get_directory(labels.file.path), get_directory(image)) for labels, image in pairs]
    best_ranks: dict[tuple[str, str], tuple[int, int, bool, bool]] = {}
    for (labels, image), rank in zip(pairs, ranks, strict=True):
        key = get_directory(image), labels.file.format
        best_ranks[key] = max(rank, best_ranks.get(key, rank))
    for (labels, image), rank in zip(pairs, ranks, strict=True):
        if not image or (rank[0] < 0 and not is_explicit):  # A negative agreement means that the splits differ.
            pairing.unused[labels] = labels.file.make_issue("orphan")
        elif rank < best_ranks[get_directory(image), labels.file.format]:
            pairing.unused[labels] = labels.file.make_issue("unused", 0, "a nearer directory has its image's labels")
        else:
            pairing.labels[image].append(labels)
