"""Resolves the value of `--data`, which is a YAML file, a directory or an archive, to a `DatasetSpec`."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from yolocs.data import coco2017
from yolocs.data.classes import ClassMap, read_class_names
from yolocs.data.discovery.dataset_yaml import DECLARATION_SUFFIXES, is_dataset_declaration, parse_dataset_yaml
from yolocs.data.discovery.file_types import CLASS_NAME_FILES
from yolocs.data.discovery.path_index import PathRelocator
from yolocs.data.issues import DatasetIssue
from yolocs.data.join import join_sources, prefix_errors
from yolocs.data.listing import list_tree, normalize_path
from yolocs.data.sample import get_sample_directory
from yolocs.data.spec import DatasetSpec, JoinMember, LabelOptions
from yolocs.data.splits import read_splits
from yolocs.io.archives import extract_to_cache, is_archive
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path, join_paths, split_paths
from yolocs.runtime.run_directories import SAMPLE
from yolocs.runtime.yaml_files import find_bundled_yaml

MAX_DECLARATIONS = 2_000
_STANDARD_YAML_STEMS = ("data", "dataset")
_STANDARD_STEMS = (*_STANDARD_YAML_STEMS, "obj")


def locate_dataset(data: str, required_splits: Collection[str] = (), is_explicit: bool = True) -> DatasetSpec:
    """Resolve `data` to a dataset specification, without reading any labels.

    Args:
        data: A YAML file, a directory, an archive or a built-in name. The datasets of a path list are joined.
        required_splits: The splits to download, if `data` is COCO.
        is_explicit: Whether the user specified `data`. If not, COCO is downloaded only after confirmation.
    """
    return _join_specs([_locate_spec(path, required_splits, is_explicit) for path in split_paths(data)])


def locate_training_dataset(reference: str, required_splits: Collection[str] = ()) -> DatasetSpec:
    """Locate the dataset whose `reference` a model has recorded. COCO is downloaded only after confirmation."""
    if not reference:
        raise YolocsError("the model does not record which dataset it was trained on; pass --data")
    return _join_specs([_locate_reference(path, required_splits) for path in split_paths(reference)])


def sample_val_images(data: str, count: int, holdout: str | None = None) -> list[str]:
    """Return up to `count` evenly spaced validation images, or an empty list if the dataset is unavailable.

    `data` and `holdout` are a model's records of `DatasetSpec.reference` and `DatasetSpec.holdout`.
    """
    try:
        paths = read_splits(locate_training_dataset(data).with_holdout(holdout), ["val"])["val"].paths.tolist()
    except YolocsError:
        return []
    return paths[:: max(1, len(paths) // count)][:count]


def locate_in_directory(root: Path) -> DatasetSpec:
    """Return the dataset that a file in `root`, or else in a subdirectory, declares.

    Without a usable declaration the result has no `splits`, and they are discovered when the dataset is read.
    """
    paths = _filter_declarations([str(root / name) for name in sorted(os.listdir(root)) if not name.startswith(".")])
    standard = [path for path in paths if path.stem.lower() in _STANDARD_YAML_STEMS]
    root_specs = [parse_dataset_yaml(path) for path in standard] or _parse_declarations(paths, PathRelocator(root))
    if selected := _get_unique_spec([spec for spec in root_specs if spec.splits or spec.entries]):
        return replace(selected, search_directory=root)
    nested_specs = [] if root_specs else _find_nested_specs(root)
    if selected := _get_unique_spec(_select_usable_specs(nested_specs, root)):
        issue = DatasetIssue("declared", selected.reference)
        return replace(selected, reference=str(root), search_directory=root, issues=(issue, *selected.issues))

    errors = (spec.missing_val_error for spec in (*root_specs, *nested_specs) if _has_standard_stem(spec.reference))
    spec = DatasetSpec(str(root), root, {}, missing_val_error=next(filter(None, errors), ""))
    if declared := _get_unique_spec([spec for spec in root_specs if standard or spec.names]):
        if any("download script" in cause for cause in declared.missing_splits.values()):
            return declared
        issue = DatasetIssue("moved", declared.reference, 0, "its splits were not found, so the directory is searched")
        spec = replace(spec, names=declared.names, options=declared.options, class_map=declared.class_map)
        spec = replace(spec, issues=(*declared.issues, issue) if declared.missing_splits else declared.issues)
    files = (root / name for name in CLASS_NAME_FILES if (root / name).is_file())
    names = spec.names or next((read_class_names(file, spec.options.encoding) for file in files), ())
    return replace(spec, names=names)


def _join_specs(specs: list[DatasetSpec]) -> DatasetSpec:
    if len(specs) == 1:
        return specs[0]
    reference = join_paths(spec.reference for spec in specs)
    return join_sources(DatasetSpec(reference, Path.cwd(), {}), [JoinMember(spec) for spec in specs])


def _locate_reference(reference: str, splits: Collection[str]) -> DatasetSpec:
    if reference == coco2017.YAML_NAME:
        return coco2017.locate_coco(splits, is_explicit=False)
    if reference != SAMPLE and not Path(reference).exists():
        raise YolocsError(f"the model was trained on {reference}, which does not exist; pass --data")
    return _locate_spec(reference, splits, is_explicit=False)


def _locate_spec(data: str, splits: Collection[str], is_explicit: bool, parents: tuple[Path, ...] = ()) -> DatasetSpec:
    """Locate `data` and the `sources` of its YAML. `parents` are the YAML files that include it, to detect cycles."""
    spec = _locate_path(data, splits, is_explicit)
    if spec.entries:
        if (real_path := Path(spec.reference).resolve()) in parents:
            raise YolocsError(f"{spec.display_name} includes itself")
        members = []
        for entry in spec.entries:
            with prefix_errors(entry.class_map.location):
                member = _locate_spec(entry.data, splits, is_explicit, (*parents, real_path))
            members.append(JoinMember(member, entry.class_map))
        return join_sources(spec, members)
    if spec.class_map:  # Only a join applies class rules, so wrap the dataset in a join with one member.
        members = [JoinMember(replace(spec, class_map=ClassMap()))]
        return join_sources(DatasetSpec(spec.reference, spec.root, {}, class_map=spec.class_map), members)
    return spec


def _locate_path(data: str, splits: Collection[str], is_explicit: bool) -> DatasetSpec:
    """Locate one dataset, without resolving the `sources` of its YAML."""
    path = Path(data).expanduser()
    if data == SAMPLE:
        if is_explicit and path.is_dir():
            raise YolocsError(f"--data {SAMPLE} is the built-in sample; for the local directory, write ./{SAMPLE}")
        return replace(locate_in_directory(get_sample_directory()), reference=SAMPLE)
    bundled = find_bundled_yaml(data, "data")
    if bundled is None and path.is_file() and coco2017.is_bundled_yaml(path):
        bundled = path
    if bundled and (not path.exists() or path.samefile(bundled)):
        return coco2017.locate_coco(splits, is_explicit)
    if path.is_dir():
        return locate_in_directory(normalize_path(path))
    if not path.exists():
        raise YolocsError(f"dataset {data} not found; --data takes a directory, archive, YAML, coco.yaml or sample")
    if is_archive(path):
        return replace(locate_in_directory(extract_to_cache(path)), reference=str(normalize_path(path)))
    if not path.name.lower().endswith(DECLARATION_SUFFIXES):
        raise YolocsError(f"{data} is not a dataset YAML, a zip or a tar; give --data one, or the dataset's directory")
    return parse_dataset_yaml(path)


def _filter_declarations(paths: list[str]) -> list[Path]:
    files = [Path(path) for path in paths if path.lower().endswith(DECLARATION_SUFFIXES) and os.path.isfile(path)]
    return [file for file in files if is_dataset_declaration(file)]


def _parse_declarations(paths: list[Path], relocator: PathRelocator) -> list[DatasetSpec]:
    """Parse `paths`. An invalid file is an error only if it is the only one, since it may be a tool's example."""
    if len(paths) == 1:
        return [parse_dataset_yaml(paths[0], relocator)]
    specs = []
    for path in paths:
        relocator.clear_claims()
        with suppress(YolocsError):
            specs.append(parse_dataset_yaml(path, relocator))
    return specs


def _find_nested_specs(root: Path) -> list[DatasetSpec]:
    """Parse the dataset declarations at any depth under `root`."""
    tree = list_tree(root, is_search=True)
    paths = [path for path in tree.other_files if path.lower().endswith(DECLARATION_SUFFIXES)]
    if len(paths) > MAX_DECLARATIONS:  # There is a YAML per image, or `root` is not a dataset.
        paths = list(filter(_has_standard_stem, paths))
    declarations = []
    for path in paths:
        with suppress(YolocsError):
            declarations += _filter_declarations([path])
    return _parse_declarations(declarations, PathRelocator(root, tree))


def _select_usable_specs(specs: list[DatasetSpec], root: Path) -> list[DatasetSpec]:
    """Return the best `specs` whose images are under `root`, or else those that declare settings and no splits.

    A declaration whose images are elsewhere is an example from a tool that is stored in `root`.
    """
    spec_paths = ((spec, spec.get_split_paths(min(spec.splits))) for spec in specs if spec.splits)
    usable = [spec for spec, paths in spec_paths if all(path.is_relative_to(root) for path in paths)]
    usable = [spec for spec in usable if "train" in spec.splits] or usable
    usable = [spec for spec in usable if not spec.issues] or usable
    usable = [spec for spec in usable if _has_standard_stem(spec.reference)] or usable
    unsplit = [spec for spec in specs if not spec.has_declared_splits]
    return usable or [spec for spec in unsplit if spec.options != LabelOptions() or spec.entries or spec.class_map]


def _get_unique_spec(specs: list[DatasetSpec]) -> DatasetSpec | None:
    """Return the first of `specs`, or None if it is empty. Raise YolocsError if they describe different datasets."""
    contents = [(spec.splits, spec.names, spec.entries, spec.class_map) for spec in specs]
    if different := [spec for spec, content in zip(specs, contents, strict=True) if content != contents[0]]:
        files = ", ".join(format_path(spec.reference) for spec in [specs[0], *different[:8]])
        raise YolocsError(f"{files} describe different datasets; give --data the one to use, or several to join them")
    return specs[0] if specs else None


def _has_standard_stem(path: str) -> bool:
    return Path(path).stem.lower() in _STANDARD_STEMS
