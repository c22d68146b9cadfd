"""Finds the bundled YAML files, and reads YAML safely, with every scalar as a string."""

from pathlib import Path
from typing import Any

import yaml

from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.files import MEBIBYTE, read_text, write_text

MAX_DEPTH = 32
MAX_VALUES = 200_000  # with aliases expanded
_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has models/ and data/ inside the package; a checkout has them beside it.
BUNDLED_DIRECTORY = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


def find_bundled_yaml(name: str | Path, directory: str) -> Path | None:
    """Return the file in the bundled `directory` that `yolocs-s`, `yolocs-s.yaml` or `models/yolocs-s.yaml` names."""
    path = Path(name)
    if path.parent not in (Path(), Path(directory)) or not path.name:
        return None
    bundled_path = BUNDLED_DIRECTORY / directory / f"{path.name.removesuffix('.yaml')}.yaml"
    return bundled_path if bundled_path.is_file() else None


def find_yaml(name: str | Path, directory: str, kind: str) -> Path:
    """Return the file `name` if it exists, or else its match in the bundled `directory`. `kind` is for the error."""
    yaml_path = Path(name) if Path(name).is_file() else find_bundled_yaml(name, directory)
    if yaml_path is None:
        names = sorted(path.name for path in (BUNDLED_DIRECTORY / directory).glob("*.yaml"))
        raise make_unknown_name_error(f"{kind} file", str(name), names)
    return yaml_path


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML mapping. Every scalar stays a string, so `no` and `007` are not converted."""
    text = read_text(path, 2 * MEBIBYTE)
    try:
        _check_size(text, path)
        content = yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; the file has non-breaking spaces, which must be plain ones" if "\xa0" in text else ""
        raise YolocsError(f"{path}:{line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise YolocsError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    if not isinstance(content, dict):
        raise YolocsError(f"{path}: expected `key: value` lines")
    return content


def write_yaml(path: Path, content: dict[str, Any]) -> None:
    """Write `content` to `path` atomically."""
    write_text(path, format_yaml(content))


def format_yaml(content: dict[str, Any]) -> str:
    """Serialize `content` as YAML, keeping the order of its keys."""
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True)


class _TextLoader(yaml.CBaseLoader):
    """Loads every scalar as a string, and rejects duplicate keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:  # YAML would silently keep the last
                raise yaml.MarkedYAMLError(problem=f"the key '{key.value}' appears twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return mapping


def _check_size(text: str, path: Path) -> None:
    """Reject excessive nesting and alias expansion from the parser's events, before any object is constructed."""
    value_count = 0
    open_collections: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, value_count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start_count = open_collections.pop()
            anchor_sizes[anchor] = value_count - start_count
        value_count += anchor_sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_collections) > MAX_DEPTH:
            raise YolocsError(f"{path}: nesting is over the limit of {MAX_DEPTH} levels")
        if value_count > MAX_VALUES:
            raise YolocsError(f"{path}: with its aliases expanded it is over the limit of {MAX_VALUES:,} values")
