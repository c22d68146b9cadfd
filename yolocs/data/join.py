"""Joins several sources into one dataset, matching their classes by name."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from yolocs.data.classes import find_class_indices, format_names, merge_class_names, validate_class_count
from yolocs.data.dataset import Dataset, SourceSummary, concatenate_datasets
from yolocs.data.discovery.dataset_yaml import make_placeholder_names
from yolocs.data.duplicates import drop_copies
from yolocs.data.holdout import combine_holdout_records
from yolocs.data.issues import DatasetIssue, DatasetIssues
from yolocs.data.label_cache import Splits
from yolocs.data.spec import SPLITS, DatasetSpec, JoinMember
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import format_count

Names = tuple[str, ...]
ReadSplits = Callable[[DatasetSpec, Sequence[str] | None], Splits]


def join_sources(spec: DatasetSpec, members: Sequence[JoinMember]) -> DatasetSpec:
    """Return `spec` with its `members`. If they all declare their classes, the class rules are applied at once."""
    references = [member.spec.reference for member in members]
    for reference, count in Counter(references).items():
        if count > 1:
            raise YolocsError(f"{spec.display_name}: the source {reference} is given {count} times")
    missing = {split: cause for member in reversed(members) for split, cause in member.spec.missing_splits.items()}
    spec = replace(spec, members=tuple(members), missing_splits=missing)
    member_names = [member.spec.names for member in members]
    if any(map(is_unnamed, member_names)):
        return spec
    _validate_rules(spec, member_names)
    return replace(spec, names=_map_classes(spec, member_names)[0])


def read_joined_splits(spec: DatasetSpec, splits: Sequence[str] | None, read_splits: ReadSplits) -> Splits:
    """Read each member with `read_splits`, which omits the splits that a member lacks, and concatenate the results."""

    def read_members(requested: Sequence[str] | None) -> list[Splits]:
        results = []
        for member in spec.members:
            with prefix_errors(f"source {member.spec.display_name}"):
                results.append(read_splits(member.spec.with_holdout(spec.holdout), requested))
        return results

    member_splits = read_members(splits)
    member_names = list(map(_get_names, member_splits))
    try:
        _validate_rules(spec, member_names)
    except YolocsError:
        if splits is None:
            raise
        _validate_rules(spec, list(map(_get_names, read_members(None))))  # a class may occur in other splits only
    names, member_targets = _map_classes(spec, member_names)

    joined = {}
    for split in splits or SPLITS:
        parts = [
            _remap_dataset(datasets[split], member.spec.reference, names, targets)
            for member, datasets, targets in zip(spec.members, member_splits, member_targets, strict=True)
            if split in datasets
        ]
        if parts:
            summaries = tuple(summary for part in parts for summary in part.sources)
            dataset = replace(concatenate_datasets(parts), sources=summaries, holdout=combine_holdout_records(parts))
            joined[split] = drop_copies(dataset) if len(parts) > 1 else dataset
    return joined


@contextmanager
def prefix_errors(prefix: str) -> Iterator[None]:
    """Prepend `prefix` to the message of any `YolocsError` raised in the block."""
    try:
        yield
    except YolocsError as error:
        raise YolocsError(f"{prefix}: {error}") from None


def _get_names(datasets: Splits) -> Names:
    return next((dataset.names for dataset in datasets.values()), ())


def is_unnamed(names: Names) -> bool:
    """Return whether `names` are the placeholders `class0`, `class1`, ... of labels that have only class indices."""
    return names == make_placeholder_names(len(names))


def _apply_member_rules(spec: DatasetSpec, member_names: Sequence[Names]) -> tuple[Names, list[list[str | None]]]:
    """Return the union of the classes after each member's rules, and each member's new names."""
    targets = [member.class_map.apply(names) for member, names in zip(spec.members, member_names, strict=True)]
    return merge_class_names(filter(None, names) for names in targets), targets


def _validate_rules(spec: DatasetSpec, member_names: Sequence[Names]) -> None:
    """Raise if the class rules do not fit `member_names`, or a member has no class names to be joined by."""
    for member, names in zip(spec.members, member_names, strict=True):
        member.class_map.validate(names)
        if len(spec.members) > 1 and is_unnamed(names):
            renamed = find_class_indices(dict(member.class_map.rename), names)
            targets = member.class_map.apply(names)
            if unnamed := [name for index, name in enumerate(names) if targets[index] and index not in renamed]:
                raise YolocsError(
                    f"source {member.spec.display_name} has class indices but no class names "
                    f"({format_names(unnamed)}), so it cannot be joined by name. Add a classes.txt to it, or give its "
                    f"entry under sources a line such as `rename: {{{unnamed[0]}: cat}}`"
                )
    merged_names = _apply_member_rules(spec, member_names)[0]
    spec.class_map.validate(merged_names)
    if not any(spec.class_map.apply(merged_names)):
        raise YolocsError(f"{spec.display_name}: drop and keep leave no class")


def _map_classes(spec: DatasetSpec, member_names: Sequence[Names]) -> tuple[Names, list[list[int]]]:
    """Return the joined class names, and for each member the joined index of each class, or -1 if it is dropped."""
    merged_names, member_targets = _apply_member_rules(spec, member_names)
    new_names = spec.class_map.apply(merged_names)
    kept_names = tuple(dict.fromkeys(filter(None, new_names)))
    names = validate_class_count(spec.names or kept_names, spec.display_name)
    indices = dict(zip(kept_names, find_class_indices(kept_names, names), strict=True))
    member_indices = []
    for member, targets in zip(spec.members, member_targets, strict=True):
        positions = find_class_indices((target or "" for target in targets), merged_names)
        final_names = [None if position is None else new_names[position] for position in positions]
        if missing := [name for name in dict.fromkeys(final_names) if name and indices[name] is None]:
            raise YolocsError(
                f"{spec.display_name}: names lacks classes of the source {member.spec.display_name}: "
                f"{format_names(missing)}. Add them to names, or rename or drop them"
            )
        member_indices.append([-1 if (index := indices.get(name or "")) is None else index for name in final_names])
    return names, member_indices


def _remap_dataset(dataset: Dataset, reference: str, names: Names, targets: list[int]) -> Dataset:
    """Renumber the classes, and remove the objects whose target is -1. Their images are kept."""
    classes = tuple(
        (name, names[target] if target >= 0 else None, count)
        for name, target, count in zip(dataset.names, targets, dataset.class_counts.tolist(), strict=True)
    )
    summary = SourceSummary(reference, len(dataset), bool(dataset.holdout), classes)
    new_classes = np.array(targets, np.int32)[dataset.classes]
    issues = [
        DatasetIssue("dropped", reference, 0, f"{name}, {format_count(count, 'object')}")
        for name, target, count in classes
        if target is None
    ]
    return replace(
        dataset,
        names=names,
        category_ids=(),  # the ids of different sources collide
        classes=new_classes,
        sources=(summary,),
        issues=DatasetIssues([*dataset.issues, *issues]),
    ).select_subset(np.ones(len(dataset), bool), new_classes >= 0)
