"""Finds the dataset that owns each declared path, for a YAML whose splits combine several datasets."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from yolocs.data.classes import find_class_indices, format_names, get_class_key
from yolocs.data.discovery.dataset_yaml import YAML_SUFFIXES, make_placeholder_names, parse_dataset_yaml, read_name_file
from yolocs.data.discovery.file_types import CLASS_NAME_FILES
from yolocs.data.issues import DatasetIssue
from yolocs.data.spec import DatasetSpec, LabelOptions, SplitSource
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path

JOIN_ADVICE = "To join datasets with different classes, list them under `sources:`, where they can be renamed"
_OWNER_FILES = (*(stem + suffix for stem in ("data", "dataset") for suffix in YAML_SUFFIXES), *CLASS_NAME_FILES)


class Owner(NamedTuple):
    """The nearest class name file at or above a path. The class indices under it refer to its `names`."""

    path: Path
    names: tuple[str, ...]


def find_owners(paths: Collection[Path], spec: DatasetSpec) -> dict[Path, Owner]:
    """Return the owner of each path whose class indices refer to the owner's names, and not to `spec.names`.

    The result is empty if all `paths` have one owner, since a YAML may rename a single dataset's classes, as in YOLOv5.
    """
    if len(paths) < 2 or spec.is_coco:
        return {}
    try:
        common_directory = Path(os.path.commonpath(list(paths)))
    except ValueError:  # The paths are on different drives.
        common_directory = None

    @cache
    def find_owner(path: Path) -> Owner | None:
        owner = _read_owner(path, spec.options.encoding)
        return owner if owner or path in (common_directory, path.parent) else find_owner(path.parent)

    owners = {path: find_owner(path) for path in paths}
    if len(distinct := dict.fromkeys(owners.values())) < 2:
        return {}
    declared = () if spec.names == make_placeholder_names(len(spec.names)) else spec.names
    has_same_names = len({tuple(map(get_class_key, owner.names if owner else declared)) for owner in distinct}) == 1
    overridden = set()
    for owner in filter(None, distinct) if declared else ():
        indices = find_class_indices(owner.names, declared)
        if unlisted := [name for name, index in zip(owner.names, indices, strict=True) if index is None]:
            is_renamed = has_same_names and all(index in (None, position) for position, index in enumerate(indices))
            is_extended = indices[: len(declared)] == list(range(len(declared)))
            if not (is_renamed or is_extended):
                cause = f"names lacks classes of {format_path(owner.path)}: {format_names(unlisted)}"
                raise YolocsError(f"{spec.display_name}: {cause}. {JOIN_ADVICE}")
            overridden.add(owner)
    return {path: owner for path, owner in owners.items() if owner and owner not in overridden}


def find_owner_specs(spec: DatasetSpec) -> dict[SplitSource, DatasetSpec]:
    """Map each split source that belongs to another dataset to a copy of `spec` with that dataset's settings."""
    sources = [source for sources in spec.splits.values() for source in sources]
    owners = find_owners(dict.fromkeys(source.images for source in sources), spec)
    specs = {owner: _apply_owner(spec, owner) for owner in dict.fromkeys(owners.values())}
    return {source: specs[owners[source.images]] for source in sources if source.images in owners}


def _read_owner(directory: Path, encoding: str) -> Owner | None:
    """Return the first standard file in `directory` that gives class names other than placeholders."""
    for path in (directory / name for name in _OWNER_FILES if os.path.isfile(f"{directory}{os.sep}{name}")):
        with suppress(YolocsError):  # The file may belong to another tool.
            names = read_name_file(path, encoding)
            if names != make_placeholder_names(len(names)):
                return Owner(path, names)
    return None


def _apply_owner(spec: DatasetSpec, owner: Owner) -> DatasetSpec:
    """Return `spec` with the class names and directory of `owner`, and with its label options if `spec` has none."""
    options = spec.options
    if owner.path.suffix in YAML_SUFFIXES and str(owner.path) != spec.reference:
        owner_spec = parse_dataset_yaml(owner.path)
        if owner_spec.class_map:
            raise YolocsError(f"{spec.display_name}: {format_path(owner.path)} renames or drops classes. {JOIN_ADVICE}")
        options = owner_spec.options if options == LabelOptions() else options
    is_renumbered = spec.names and owner.names != spec.names[: len(owner.names)]
    issues = (DatasetIssue("renumbered", str(owner.path)),) if is_renumbered else ()
    return replace(spec, names=owner.names, options=options, search_directory=owner.path.parent, issues=issues)
