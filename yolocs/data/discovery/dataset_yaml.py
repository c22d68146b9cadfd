"""Parses dataset declarations: the YAML files of YOLOv5, Roboflow and CVAT, and Darknet's `obj.data`."""

import difflib
import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

from yolocs.data.classes import CLASS_MAP_KEYS, MAX_CLASSES, ClassMap, read_class_names, validate_class_count
from yolocs.data.discovery.path_index import SPLIT_WORDS, PathRelocator
from yolocs.data.formats.annotations import FORMATS
from yolocs.data.issues import DatasetIssue
from yolocs.data.listing import normalize_path
from yolocs.data.spec import SPLITS, DatasetSpec, LabelOptions, SourceEntry, SplitSource
from yolocs.io.archives import make_path_filter
from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.files import MEBIBYTE, format_path, read_text
from yolocs.runtime.run_directories import SAMPLE
from yolocs.runtime.yaml_files import find_bundled_yaml, read_yaml

YAML_SUFFIXES = (".yaml", ".yml")
DECLARATION_SUFFIXES = (*YAML_SUFFIXES, ".data")
_OPTION_KEYS = ("encoding", "label_format", "label_size", "kpt_shape", "polygons")
_DATASET_KEYS = (*SPLITS, "path", "names", "nc", "annotations", *_OPTION_KEYS)
_JOIN_KEYS = ("sources", "path", "names", "nc", *CLASS_MAP_KEYS)
_ENTRY_KEYS = ("data", *CLASS_MAP_KEYS)
_NULL_VALUES = ("", "null", "~", "None")


class _PathNotFoundError(YolocsError):
    """A declared path does not exist. The caller may still search for it elsewhere."""


def parse_dataset_yaml(path: Path, relocator: PathRelocator | None = None) -> DatasetSpec:
    """Parse a dataset YAML or a Darknet `.data` file, and resolve its paths.

    Args:
        path: The declaration file.
        relocator: Searches for declared paths that do not exist. The default searches the directory of `path`.
    """
    path = normalize_path(path)
    raw = _read_declaration(path)
    if _is_join_yaml(raw, path):
        return _parse_joined_yaml(raw, path)
    class_map = _parse_class_map(raw, path)
    content, relocator = _filter_known_keys(raw, _DATASET_KEYS, path), relocator or PathRelocator(path.parent)
    annotations, shared_annotations = content.get("annotations", {}), []
    if not isinstance(annotations, dict):
        annotations, shared_annotations = {}, _to_list(annotations)
    annotations = _filter_known_keys(annotations, SPLITS, path)
    declared_root = _parse_path(content.get("path", "."), "path", path)
    roots = [path.parent / declared_root, Path.cwd() / declared_root]
    root = normalize_path(next(filter(Path.is_dir, filter(make_path_filter(path), roots)), path.parent))
    issues: list[DatasetIssue] = []

    def find_path(entry: Any, key: str) -> Path:
        try:
            return _resolve_path(entry, key, roots, path)
        except _PathNotFoundError as error:
            declared = os.path.normpath(os.path.join(declared_root, _parse_path(entry, key, path)))
            if not (relocated := relocator.find_path(declared, path.parent)):
                hint = "\nThe YAML has a download script. It was skipped: YOLOCS never runs one, so run it yourself"
                raise YolocsError(f"{error}{hint if 'download' in raw else ''}") from None
            issues.append(DatasetIssue("moved", str(path), 0, f"{declared} was found at {format_path(relocated)}"))
            return relocated

    splits, missing = {}, {}
    for split in (split for split in SPLITS if split in content):
        try:
            images = [find_path(entry, split) for entry in _to_list(content[split])]
            entries = _to_list(annotations.get(split, shared_annotations[:1]))
            labels = [find_path(entry, "annotations") for entry in entries]
        except YolocsError as error:
            missing[split] = str(error)
            continue
        if len(labels) not in (0, 1, len(images)) or len(shared_annotations) > 1:
            raise YolocsError(f"{path}: annotations must give one path for {split}, or one for each of its image paths")
        splits[split] = list(map(SplitSource, images, cycle(labels)) if labels else map(SplitSource, images))
    if not splits and not missing and not content.keys() - {"path"} and not class_map:
        raise YolocsError(f"{path}: not a dataset YAML: it has no train, val, names or sources key")
    if path.suffix == ".data" and splits:  # Darknet needs only the train list, but its examples declare the others.
        for split in [split for split in missing if split != "train" and not relocator.has_name(content[split])]:
            issues.append(DatasetIssue("moved", str(path), 0, f"{content[split]} was not found"))
            del missing[split]

    # YOLOv5's COCO YAML declares a list file. Evaluate against the official annotations next to that file.
    is_coco = [source.images.parts[-2:] for source in splits.get("val", [])] == [("coco", "val2017.txt")]
    if is_coco and (coco_json := splits["val"][0].images.parent / "annotations/instances_val2017.json").is_file():
        splits["val"] = [SplitSource(splits["val"][0].images, coco_json)]
    if isinstance(content.get("names"), str):
        try:
            content["names"] = str(_resolve_path(content["names"], "names", [path.parent], path))
        except _PathNotFoundError:
            if path.suffix == ".data" and not relocator.find_path(content["names"], path.parent):
                issues.append(DatasetIssue("moved", str(path), 0, f"{content.pop('names')} was not found"))
            else:
                content["names"] = str(find_path(content["names"], "names"))
    entries = [] if splits or missing else [*shared_annotations, *annotations.values()]
    options = _parse_label_options(content, path, tuple(find_path(entry, "annotations") for entry in entries))
    spec = DatasetSpec(str(path), root, splits, parse_class_names(content, path), missing, is_coco, options)
    val_paths = (declared_root, *_to_list(content.get("val", "")))
    is_absolute = any(re.match(r"[/\\~]|\w:", str(entry)) for entry in val_paths)
    val_error = "" if is_absolute or content.get("val") == content.get("train") else missing.get("val", "")
    return replace(spec, issues=tuple(issues), missing_val_error=val_error, class_map=class_map)


def is_dataset_declaration(path: Path) -> bool:
    """Return whether a discovered file describes a dataset, and not an environment, a model or a run."""
    has_standard_stem = path.stem.lower() in ("data", "dataset")
    try:
        content = _read_declaration(path)
    except YolocsError:
        if has_standard_stem and path.suffix != ".data":
            raise
        return False
    values = {SPLIT_WORDS.get(key.lower(), key.lower()): value for key, value in content.items()}
    splits = [value for key in SPLITS if isinstance(value := values.get(key), str | list)]
    if "backbone" in values or any(str(value).lower() in ("true", "false") for value in splits):
        return False
    has_paths = bool(splits) and all(isinstance(entry, str) for value in splits for entry in _to_list(value))
    is_standard = has_standard_stem and bool(values.keys() & {*_DATASET_KEYS, *_JOIN_KEYS})
    return is_standard or (has_paths and bool(values.keys() & {"train", "names", "nc"}))


def read_name_file(path: Path, encoding: str) -> tuple[str, ...]:
    """Return the class names in a text or YAML file. A YAML has none unless it lists them inline for one dataset."""
    if not path.name.lower().endswith(YAML_SUFFIXES):
        return read_class_names(path, encoding)
    content = read_yaml(path)
    has_names = isinstance(content.get("names"), list | dict) and not _is_join_yaml(content, path)
    return parse_class_names(content, path) if has_names else ()


def parse_class_names(content: dict[str, Any], path: Path) -> tuple[str, ...]:
    """Return the class names from the `names` and `nc` keys of `content`, which was read from `path`."""
    names, count = content.get("names", []), content.get("nc")
    if isinstance(names, str):  # Darknet gives the path of a class name file.
        names = read_class_names(_resolve_path(names, "names", [path.parent], path), _parse_encoding(content, path))
    if isinstance(names, dict):
        if set(names) != {str(index) for index in range(len(names))}:
            raise YolocsError(f"{path}: the keys of names must be 0 to {len(names) - 1}, each once")
        names = [names[str(index)] for index in range(len(names))]
    if not all(isinstance(name, str) and name for name in names):
        raise YolocsError(f"{path}: each class name must be a non-empty string")
    if count is None:
        return validate_class_count(tuple(names), path)
    if not (isinstance(count, str) and count.isdecimal() and len(count) < 9 and 0 < int(count) <= MAX_CLASSES):
        raise YolocsError(f"{path}: nc must be an integer from 1 to {MAX_CLASSES:,}, not '{count}'")
    if names and len(names) != int(count):
        raise YolocsError(f"{path}: nc is {count}, but there are {len(names)} names")
    return tuple(names) or make_placeholder_names(int(count))


def make_placeholder_names(count: int) -> tuple[str, ...]:
    """Return `class0`, `class1` and so on, for a dataset that has `count` unnamed classes."""
    return tuple(f"class{index}" for index in range(count))


def _read_declaration(path: Path) -> dict[str, Any]:
    """Read a YAML file, or a Darknet `.data` file with its keys translated to those of the YAML."""
    if path.suffix != ".data":
        return read_yaml(path)
    lines = re.findall(r"^[ \t]*(\w+)[ \t]*=(.*)$", read_text(path, MEBIBYTE), re.MULTILINE)
    keys = {**SPLIT_WORDS, "names": "names", "classes": "nc"}
    return {keys[key.lower()]: value.strip() for key, value in lines if key.lower() in keys}


def _is_join_yaml(content: dict[str, Any], path: Path) -> bool:
    """Return whether the YAML joins datasets. Other tools use `source` and `sources` for credits and URLs."""
    for key, value in content.items():
        if difflib.get_close_matches(key.lower(), ["sources"], cutoff=0.8):
            entries = (entry.get("data") if isinstance(entry, dict) else entry for entry in _to_list(value))
            paths = [_parse_path(entry, key, path) for entry in entries if entry and isinstance(entry, str)]
            is_exact, has_splits = key.lower() == "sources", any(name.lower() in SPLIT_WORDS for name in content)
            if is_exact and not has_splits:
                return True
            if (is_exact or not has_splits) and any(os.path.exists(path.parent / entry) for entry in paths):
                return True  # `_parse_joined_yaml` reports the misspelled key, or the splits that conflict with it.
    return False


def _parse_joined_yaml(raw: dict[str, Any], path: Path) -> DatasetSpec:
    """Parse a YAML that has a `sources` key. `locate_dataset` resolves the `entries` of the result."""
    for key in raw:
        if key.lower() in SPLIT_WORDS or key.lower() in ("annotations", *_OPTION_KEYS):
            raise YolocsError(f"{path}: {key} cannot be combined with sources; put it in the source's own data.yaml")
    content = _validate_keys(raw, _JOIN_KEYS, str(path))
    if content["sources"] in (*_NULL_VALUES, []):
        raise YolocsError(f"{path}: sources must list at least one dataset")
    root = _parse_path(content.get("path", "."), "path", path)
    entries = []
    for position, entry in enumerate(_to_list(content["sources"]), 1):
        location = f"{path}: sources, item {position}"
        entry = _validate_keys(entry, _ENTRY_KEYS, location) if isinstance(entry, dict) else {"data": entry}
        if not isinstance(data := entry.get("data", ""), str) or data in _NULL_VALUES:
            raise YolocsError(f"{location}: data must be the path of one dataset, not '{data}'")
        class_map = ClassMap.from_yaml(entry, f"{path}: source {data}")
        try:
            data = str(_resolve_path(data, "sources", [path.parent / root, Path.cwd() / root], path))
        except _PathNotFoundError:
            if data != SAMPLE and not find_bundled_yaml(data, "data"):
                raise
        entries.append(SourceEntry(data, class_map))
    if isinstance(names_file := content.get("names"), str) and names_file and not (path.parent / names_file).is_file():
        raise YolocsError(f"{path}: names must be a list such as [cat, dog], or a file of names, not '{names_file}'")
    names = parse_class_names(content, path) if content.get("names") else ()
    if "nc" in content and not names:
        raise YolocsError(f"{path}: nc needs names, since sources are joined by class name")
    if len(set(names)) < len(names):
        raise YolocsError(f"{path}: names lists '{max(names, key=Counter(names).__getitem__)}' more than once")
    class_map = ClassMap.from_yaml(content, str(path))
    return DatasetSpec(str(path), path.parent, {}, names, entries=tuple(entries), class_map=class_map)


def _parse_class_map(raw: dict[str, Any], path: Path) -> ClassMap:
    """Parse the class rules of a YAML that may also contain other tools' keys, such as `name` and `crop`."""
    rules = {key: raw[key] for key in raw if difflib.get_close_matches(key.lower(), CLASS_MAP_KEYS, cutoff=0.85)}
    return ClassMap.from_yaml(_validate_keys(rules, CLASS_MAP_KEYS, str(path)), str(path)) or ClassMap()


def _parse_label_options(content: dict[str, Any], path: Path, annotations: tuple[Path, ...]) -> LabelOptions:
    def get_choice(key: str, choices: tuple[str, ...]) -> str:
        if (value := str(content.get(key, "")).lower()) and value not in choices:
            raise YolocsError(f"{path}: {make_unknown_name_error(key, value, choices)}")
        return value

    has_polygons = get_choice("polygons", ("true", "false")) == "true"
    if has_polygons and "kpt_shape" in content:
        raise YolocsError(f"{path}: kpt_shape cannot be combined with `polygons: true`")
    keypoints = True if "kpt_shape" in content else False if has_polygons else None
    label_format, label_size = get_choice("label_format", FORMATS), get_choice("label_size", ("stated", "real"))
    return LabelOptions(_parse_encoding(content, path), label_format, label_size, keypoints, annotations)


def _parse_encoding(content: dict[str, Any], path: Path) -> str:
    encoding = str(content.get("encoding", ""))
    with suppress(LookupError, ValueError):
        "a".encode(encoding or "utf-8")
        return encoding
    raise YolocsError(f"{path}: unknown encoding '{encoding}'; examples are cp1252, gbk, shift_jis and utf-16")


def _validate_keys(content: dict[str, Any], keys: tuple[str, ...], location: str) -> dict[str, Any]:
    """Return `content` with lowercase keys, each of which must be in `keys`."""
    result = {}
    for key, value in content.items():
        if key.lower() not in keys:
            raise YolocsError(f"{location}: {make_unknown_name_error('key', key, keys)}")
        if key.lower() in result:
            raise YolocsError(f"{location}: the key '{key.lower()}' appears twice")
        result[key.lower()] = value
    return result


def _filter_known_keys(content: dict[str, Any], keys: tuple[str, ...], path: Path) -> dict[str, Any]:
    """Return the non-null items of `content` whose normalized key is in `keys`.

    Other tools' keys, such as `roboflow` and `download`, are ignored. A likely typo of a known key is an error.
    """
    result: dict[str, Any] = {}
    for raw_key, value in content.items():
        key = SPLIT_WORDS.get(raw_key.lower(), raw_key.lower())
        if key in result:
            raise YolocsError(f"{path}: two keys give the {key} split")
        if key in keys and value not in (*_NULL_VALUES, []):
            result[key] = value
        elif key not in keys and difflib.get_close_matches(key, set(keys) - set(content), cutoff=0.75):
            raise YolocsError(f"{path}: {make_unknown_name_error('key', raw_key, keys)}")
    return result


def _to_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _parse_path(value: Any, key: str, yaml_path: Path) -> str:
    """Validate that `value` is a string, and return it with forward slashes and with `~` expanded."""
    if not isinstance(value, str):
        raise YolocsError(f"{yaml_path}: {key} must be a path, not {value}")
    return os.path.expanduser(value.replace("\\", "/"))


def _resolve_path(value: Any, key: str, roots: list[Path], yaml_path: Path) -> Path:
    """Resolve the path `value` against `roots`. Raise YolocsError unless it identifies exactly one existing path."""
    entry = _parse_path(value, key, yaml_path)
    candidates = [root / entry for root in roots]
    if os.path.normpath(candidates[0]) == str(yaml_path.parent):  # `.` would also match the working directory.
        candidates = candidates[:1]
    # Roboflow writes `../train/images` for a directory that is next to the YAML.
    if entry.startswith("../") and os.path.exists(adjacent := yaml_path.parent / entry.removeprefix("../")):
        candidates = [adjacent, candidates[0]]
    existing = [path for path in reversed(candidates) if os.path.exists(path)]
    matches = {os.path.realpath(path): path for path in filter(make_path_filter(yaml_path), existing)}
    if len(matches) > 1:
        raise YolocsError(f"{yaml_path}: {key}: {entry} could be {' or '.join(matches)}; write the full path")
    if not matches:
        candidates += [yaml_path.parent / entry.removeprefix("../")] if entry.startswith("../") else []
        tried = "".join(f"\n  {path}" for path in dict.fromkeys(map(os.path.normpath, candidates)))
        hint = "\nAn archive can use only its own files; unpack it to use others" if existing else ""
        raise _PathNotFoundError(f"{yaml_path}: {key}: {entry} not found. Tried:{tried}{hint}")
    return normalize_path(matches.popitem()[1])
