"""Reads, merges and matches lists of class names, and applies a dataset YAML's `rename`, `drop` and `keep` keys."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from yolocs.data.formats.annotations import normalize_class_name
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import read_dataset_text
from yolocs.structures import Array

MAX_CLASSES = 65_536
CLASS_MAP_KEYS = ("rename", "drop", "keep")
_YAML_NULLS = ("", "~", "null", "Null", "NULL")


def read_class_names(path: str | Path, encoding: str = "") -> tuple[str, ...]:
    """Read a file that has one class name per line, such as `classes.txt`."""
    names = tuple(line.strip() for line in read_dataset_text(path, encoding).rstrip().splitlines())
    if "" in names:
        raise YolocsError(f"{path}:{names.index('') + 1}: a blank line makes the indices of later classes ambiguous")
    return validate_class_count(names, path)


def validate_class_count(names: tuple[str, ...], location: object) -> tuple[str, ...]:
    """Return `names`, or raise an error that starts with `location` if there are more than `MAX_CLASSES`."""
    if len(names) > MAX_CLASSES:
        raise YolocsError(f"{location}: {len(names):,} classes are over the limit of {MAX_CLASSES:,}")
    return names


def get_class_key(name: str) -> str:
    """Return `name` normalized and case-folded. Names with equal keys are one class, unless one file has both."""
    return normalize_class_name(name).casefold()


def find_class_indices(names: Iterable[str], target_names: Sequence[str]) -> list[int | None]:
    """Return the index of each name in `target_names`, or None. An exact match precedes a match of class keys."""
    by_name = {name: index for index, name in reversed(list(enumerate(target_names)))}
    by_key = {get_class_key(name): index for name, index in by_name.items()}
    return [by_name.get(name, by_key.get(get_class_key(name))) for name in names]


def merge_class_names(name_lists: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """Return the ordered union of the classes, in their first spelling. Two spellings in one list are two classes."""
    merged: dict[str, None] = {}
    seen_keys: set[str] = set()
    for names in name_lists:
        keys = {name: get_class_key(name) for name in names}
        key_counts = Counter(keys.values())
        merged |= {name: None for name, key in keys.items() if key not in seen_keys or key_counts[key] > 1}
        seen_keys.update(key_counts)
    return tuple(merged)


def match_classes(names: Sequence[str], target_names: Sequence[str], owner: str, target_owner: str) -> Array:
    """Return the index in `target_names` of each class in `names`, or raise if a class has no match.

    Classes match by position if the lists are equally long and no common name has moved, and otherwise by name.
    `owner` and `target_owner` describe the two lists in the error message, as in "the dataset" and "the model".
    """
    indices = find_class_indices(names, target_names)
    is_unmoved = (match in (None, index) or target_names[index] == names[index] for index, match in enumerate(indices))
    if len(names) == len(target_names) and all(is_unmoved):
        return np.arange(len(names))
    if None not in indices:
        return np.array(indices, np.int64)
    extra, missing = find_unmatched_names(names, target_names), find_unmatched_names(target_names, names)
    raise YolocsError(
        f"the classes of {owner} are not those of {target_owner}. Only in {owner}: {format_names(extra)}. "
        f"Only in {target_owner}: {format_names(missing)}"
    )


def find_unmatched_names(names: Sequence[str], target_names: Sequence[str]) -> list[str]:
    """Return the names that `find_class_indices` does not find in `target_names`."""
    return [name for name, index in zip(names, find_class_indices(names, target_names), strict=True) if index is None]


def format_names(names: Sequence[str], max_count: int = 12) -> str:
    """Join the first `max_count` names with commas, and append the number of the remaining ones."""
    suffix = f" and {len(names) - max_count} more" if len(names) > max_count else ""
    return (", ".join(names[:max_count]) or "none") + suffix


@dataclass(frozen=True)
class ClassMap:
    """The `rename`, `drop` and `keep` rules of a dataset YAML.

    All three refer to the input names, so renames do not chain and can swap two classes.
    """

    location: str = ""
    """The file and entry that declare the rules, for error messages."""
    rename: tuple[tuple[str, str], ...] = ()
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rename or self.drop or self.keep)

    @classmethod
    def from_yaml(cls, content: Mapping[str, Any], location: str) -> "ClassMap":
        """Parse and validate the rules in a YAML mapping. `location` starts each error message."""
        rename = content.get("rename") or {}
        if not isinstance(rename, dict):
            raise YolocsError(f"{location}: rename must be a mapping such as {{old: new}}, not '{rename}'")
        for old_name, new_name in rename.items():
            if not isinstance(new_name, str) or new_name.strip() in _YAML_NULLS:
                raise YolocsError(
                    f"{location}: rename: {old_name} must map to one class name, not '{new_name}'. "
                    "To merge classes, rename each to the same name; to remove one, list it under drop"
                )
        drop, keep = (_parse_names(content, key, location) for key in ("drop", "keep"))
        if drop and keep:
            raise YolocsError(f"{location}: drop and keep cannot be combined; give one of them")
        if "keep" in content and not keep:
            raise YolocsError(f"{location}: keep must list at least one class")
        return cls(location, tuple((old, new.strip()) for old, new in rename.items()), drop, keep)

    def validate(self, names: Sequence[str]) -> None:
        """Raise if a rule refers to a class that is not in `names`, or if two rules conflict."""
        old_names = [old_name for old_name, _ in self.rename]
        for key, values in (("rename", old_names), ("drop", self.drop), ("keep", self.keep)):
            if unknown := find_unmatched_names(values, names):
                raise YolocsError(f"{self.location}: {key}: no class '{unknown[0]}' among {format_names(names, 100)}")
        targets, renamed = self.apply(names), find_class_indices(old_names, names)
        for old_name, index in zip(old_names, renamed, strict=True):
            if renamed.count(index) > 1:
                raise YolocsError(f"{self.location}: rename: '{old_name}' is given twice, in different spellings")
            if index is not None and targets[index] is None:
                cause = "is not listed under keep" if self.keep else "is also listed under drop"
                raise YolocsError(f"{self.location}: rename: '{old_name}' {cause}")

    def apply(self, names: Sequence[str]) -> list[str | None]:
        """Return the new name of each class in `names`, or None if it is dropped."""
        matched = {names[index] for index in find_class_indices(self.keep or self.drop, names) if index is not None}
        selected = matched if self.keep else set(names) - matched
        indices = find_class_indices((old_name for old_name, _ in self.rename), names)
        renamed = {names[index]: new for index, (_, new) in zip(indices, self.rename, strict=True) if index is not None}
        # A new name that differs from another only in case denotes the same class.
        spellings = [name for name in names if name in selected and name not in renamed]
        for old_name, new_name in renamed.items():
            if (index := find_class_indices([new_name], spellings)[0]) is None:
                spellings.append(new_name)
            else:
                renamed[old_name] = spellings[index]
        return [renamed.get(name, name) if name in selected else None for name in names]


def _parse_names(content: Mapping[str, Any], key: str, location: str) -> tuple[str, ...]:
    value = content.get(key) or []
    names = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in names):
        raise YolocsError(f"{location}: {key} must be a list of class names, not '{value}'")
    return tuple(names)
