"""Write yolocs/config/keywords.py, which tells editors and type checkers each command's keywords."""

import json
import typing
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, Literal

from yolocs.cli import COMMANDS
from yolocs.config import command_settings
from yolocs.config.settings import Settings, get_item_type, get_value_type, is_nested_list

TARGET = Path(command_settings.__file__).with_name("keywords.py")
HEADER = '''"""Keywords for editors and type checkers. Do not edit: `make format` generates this file."""

# fmt: off
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict

Text = str | int | PathLike[str]
'''


def format_accepted_type(setting_field: Field[Any]) -> str:
    """Return the annotation of the values that `Settings` coerces to the field's type. None selects the default."""
    value_type = get_value_type(setting_field)
    is_list = typing.get_origin(value_type) is tuple
    is_nested, value_type = is_nested_list(value_type), get_item_type(value_type)
    if typing.get_origin(value_type) is Literal:
        text = f"Literal[{', '.join(json.dumps(choice) for choice in typing.get_args(value_type) if choice)}]"
    else:
        text = "Text" if value_type is str else value_type.__name__
    if setting_field.metadata["pairs"]:
        text += " | Mapping[str, float | str]"
    if setting_field.metadata["per_class"]:
        text += " | Text | Mapping[str, float] | Mapping[int, float]"
    for _ in range(3 if is_nested else 0):  # several lists of (x, y) pairs
        text = f"Sequence[{text} | float]" if "[" in text else f"Sequence[{text}]"
    if (is_list and not is_nested) or setting_field.metadata["path_list"] or setting_field.metadata["per_class"]:
        text += f" | Sequence[{text}]"
    return text + (" | bool" if setting_field.metadata["const"] else "") + " | None"


def format_typed_dict(settings_class: type[Settings], base: type[Settings] | None = None) -> str:
    """Return the source of the TypedDict for `settings_class`, without the keywords inherited from `base`."""
    base_name = _get_typed_dict_name(base) if base else "TypedDict"
    lines = [f"\n\nclass {_get_typed_dict_name(settings_class)}({base_name}, total=False):"]
    inherited = {keyword.name for keyword in _list_keyword_fields(base)} if base else set()
    for keyword in _list_keyword_fields(settings_class):
        for name in (keyword.name, *keyword.metadata["aliases"]) if keyword.name not in inherited else ():
            lines += [f"    {name}: {format_accepted_type(keyword)}", f'    """{keyword.metadata["help"]}"""']
    return "\n".join(lines) + "\n"


def generate_source() -> str:
    """Return the contents of keywords.py."""
    classes: list[type[Settings]] = [
        command_settings.PluginSettings,
        command_settings.RunSettings,
        command_settings.DetectorConfig,
        *(cls for cls, _ in COMMANDS.values() if cls is not command_settings.InfoConfig),
    ]
    bases = (next((base for base in cls.__mro__[1:] if base in classes), None) for cls in classes)
    return HEADER + "".join(map(format_typed_dict, classes, bases))


def _list_keyword_fields(settings_class: type[Settings]) -> list[Field[Any]]:
    """Return the fields that are passed by keyword, which is all but the positional `weights` of `Detector`."""
    is_detector = settings_class is command_settings.DetectorConfig
    return [entry for entry in fields(settings_class) if not (is_detector and entry.name == "weights")]


def _get_typed_dict_name(settings_class: type[Settings]) -> str:
    return settings_class.__name__.removesuffix("Config").removesuffix("Settings") + "Keywords"


if __name__ == "__main__":
    TARGET.write_text(generate_source())
