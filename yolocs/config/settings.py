"""Declares settings as dataclass fields, and coerces and validates their values."""

import math
import os
import typing
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, dataclass, field, fields
from numbers import Real
from types import NoneType, UnionType
from typing import Any, Literal, Self

from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.files import join_paths, serialize_paths


def setting(
    default: Any = MISSING,
    help: str = "",
    *,
    aliases: Sequence[str] = (),
    minimum: float | None = None,
    maximum: float | None = None,
    const: str | None = None,
    pairs: bool = False,
    path_list: bool = False,
    per_class: bool = False,
) -> Any:
    """Declare a setting, in the manner of `dataclasses.field`.

    Args:
        default: The value when the setting is omitted or None.
        help: The text for `--help` and the reference pages.
        aliases: Other names for the flag and the keyword.
        minimum: The inclusive lower bound of a number.
        maximum: The inclusive upper bound of a number.
        const: The value of the flag when it has no argument, as in argparse.
        pairs: Accept a mapping in place of a list of `key=value` strings.
        path_list: Accept one path or a list of paths, and store them with `join_paths`.
        per_class: Besides one number, accept text items or a mapping, and store them as a tuple of strings.
    """
    metadata = dict(help=help, aliases=aliases, minimum=minimum, maximum=maximum, const=const)
    return field(default=default, metadata=metadata | dict(pairs=pairs, path_list=path_list, per_class=per_class))


def get_value_type(setting_field: Field[Any]) -> Any:
    """Return the declared type of a setting, without `| None`."""
    if typing.get_origin(setting_field.type) in (UnionType, typing.Union):
        return next(member for member in typing.get_args(setting_field.type) if member is not NoneType)
    return setting_field.type


def is_nested_list(value_type: Any) -> bool:
    """Return whether `value_type` is a tuple of tuples, the type of a flag that takes a list and can be repeated."""
    return typing.get_origin(value_type) is tuple and typing.get_origin(typing.get_args(value_type)[0]) is tuple


def get_item_type(value_type: Any) -> Any:
    """Return the type of the scalars in `value_type`, which may be a tuple or a tuple of tuples."""
    return get_item_type(typing.get_args(value_type)[0]) if typing.get_origin(value_type) is tuple else value_type


def is_number(text: str) -> bool:
    """Return whether `float` accepts `text`."""
    try:
        float(text)
    except ValueError:
        return False
    return True


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Base class that coerces each field to its declared type, from a flag's or YAML's text or from a Python value."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            value = getattr(self, entry.name)
            if value is None and entry.default is not MISSING:
                value = entry.default
            else:
                try:
                    value = _coerce_value(value, get_value_type(entry), entry.metadata)
                except ValueError as error:
                    raise YolocsError(f"{self.format_name(entry.name)} must be {error}, not '{value}'") from None
            object.__setattr__(self, entry.name, value)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Create settings from `values`, whose keys may be aliases. An unknown key raises `YolocsError`."""
        return cls(**cls.resolve_aliases(values))

    @classmethod
    def resolve_aliases(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return `values` keyed by field name. An unknown key, or two keys for one field, raises `YolocsError`."""
        names = {alias: entry.name for entry in fields(cls) for alias in (entry.name, *entry.metadata["aliases"])}
        keys_by_name: dict[str, str] = {}
        for key in values:
            if key not in names:
                raise make_unknown_name_error("setting", key, names)
            if keys_by_name.setdefault(names[key], key) != key:
                raise YolocsError(f"{keys_by_name[names[key]]} and {key} are names of the same setting; give it once")
        return {names[key]: value for key, value in values.items()}

    @classmethod
    def list_explicit_names(cls, values: Mapping[str, Any]) -> list[str]:
        """Return the names of the settings that `values` sets explicitly, even to their defaults."""
        return [name for name, value in cls.resolve_aliases(values).items() if value is not None and value != ""]

    @staticmethod
    def format_name(name: str) -> str:
        """Format the field `name` as messages show it, which is as its flag."""
        return "--" + name.replace("_", "-")

    def list_changed_flags(self, *names: str) -> list[str]:
        """Return the flags of those fields in `names` whose values differ from their defaults."""
        return [self.format_name(name) for name in names if getattr(self, name) != getattr(type(self), name)]

    def to_dict(self) -> dict[str, Any]:
        """Return the settings as built-in types that YAML and checkpoints can store."""
        values = {key: _convert_tuples(value) for key, value in vars(self).items()}
        path_lists = (entry.name for entry in fields(self) if entry.metadata["path_list"])
        return values | {name: serialize_paths(getattr(self, name)) for name in path_lists}


def _convert_tuples(value: Any) -> Any:
    return [_convert_tuples(item) for item in value] if isinstance(value, tuple) else value


def _flatten_items(value: Any, pairs: bool) -> list[Any]:
    """Flatten nested lists and tuples. With `pairs`, a mapping becomes its `key=value` strings."""
    if pairs and isinstance(value, Mapping):
        return [f"{key}={item}" for key, item in value.items()]
    is_sequence = isinstance(value, list | tuple)
    return [item for element in value for item in _flatten_items(element, pairs)] if is_sequence else [value]


def _coerce_value(value: Any, value_type: Any, metadata: Mapping[str, Any]) -> Any:
    """Return `value` as `value_type`, or raise ValueError with a description of the expected value."""
    if metadata["const"] and isinstance(value, bool):
        value = metadata["const"] if value else ""
    if metadata["path_list"] and isinstance(value, list | tuple):
        if not value or not all(path and isinstance(path, str | os.PathLike) for path in value):
            raise ValueError("one or more paths")
        return join_paths(map(str, value))
    if metadata["per_class"]:
        parts = _flatten_items(value, pairs=True)
        if len(parts) != 1 or (isinstance(parts[0], str | os.PathLike) and not is_number(str(parts[0]))):
            return tuple(map(str, parts))
        (value,) = parts
    if is_nested_list(value_type):
        is_nested = isinstance(value, list | tuple) and all(isinstance(item, list | tuple) for item in value)
        # One list of (x, y) pairs is one item, as is one flat list of numbers.
        is_single = not is_nested or all(len(item) == 2 and isinstance(item[0], Real) for item in value)
        groups = [value] if is_single and value not in ([], ()) else value
        return tuple(_coerce_value(group, typing.get_args(value_type)[0], metadata) for group in groups)
    if typing.get_origin(value_type) is tuple:
        items = (item for item in _flatten_items(value, metadata["pairs"]) if item != "" or not metadata["pairs"])
        return tuple(_coerce_value(item, typing.get_args(value_type)[0], metadata) for item in items)
    if typing.get_origin(value_type) is Literal:
        choices = {choice.lower(): choice for choice in typing.get_args(value_type)}
        if str(value).lower() not in choices:
            raise ValueError(f"one of {', '.join(filter(None, choices.values()))}")
        return choices[str(value).lower()]
    if value_type is str:
        if not isinstance(value, str | int | os.PathLike):
            raise ValueError("text or a path")
        return str(value)
    if value_type is bool:
        if not isinstance(value, bool):
            raise ValueError("True or False")
        return value

    minimum, maximum = metadata["minimum"], metadata["maximum"]
    expected = "an integer" if value_type is int else "a number"
    if minimum is not None:
        expected += f" of at least {minimum}" if maximum is None else f" from {minimum} to {maximum}"
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise ValueError(expected) from None
    in_range = (minimum is None or number >= minimum) and (maximum is None or number <= maximum)
    if not (math.isfinite(number) and in_range and value_type(number) == number):
        raise ValueError(expected)
    return value_type(number)
