"""Rejects a command line in Ultralytics' style, with the equivalent YOLOCS command. It runs before `parse_flags`."""

import os
import re
from collections.abc import Mapping
from dataclasses import Field, fields
from typing import Any

from yolocs.cli.flags import UNSUPPORTED_FLAGS
from yolocs.config.settings import Settings, get_value_type, is_number
from yolocs.config.ultralytics import (
    FOREIGN_KEYS,
    HYPERPARAMETERS,
    ONLY_DETECTION,
    Translation,
    format_export_command,
    quote_command,
)
from yolocs.runtime.errors import YolocsError, make_unknown_name_error

_OTHER_TASKS = ("segment", "pose", "obb", "classify")
_COMMANDS_BY_MODE = {
    "train": ["train"],
    "val": ["val"],
    "export": ["export"],
    "predict": ["detect"],
    "track": ["detect", "--track"],
    "benchmark": ["val", "--task", "speed"],
}
_PAIR = re.compile(r"([A-Za-z][\w-]*)=(.*)", re.DOTALL)
_CONSTANTS = {"true": True, "false": False, "none": None, "": None}


def reject_ultralytics_syntax(arguments: list[str], settings_classes: Mapping[str, type[Settings]]) -> None:
    """Raise `YolocsError` with the equivalent command if `arguments` use Ultralytics' syntax, names or model files.

    Args:
        arguments: The command line, without the program.
        settings_classes: The settings of each command.
    """
    command, remainder = _split_command(arguments, settings_classes)
    if not command:
        return
    translation = Translation(settings_classes[command[0]])
    flags = _translate_arguments(remainder, translation)
    if [*command, *flags] == arguments:
        return
    if command == ["export"] and translation.models_to_export:
        export_command = format_export_command(translation.models_to_export[0])
        raise YolocsError(f"only Ultralytics can export its checkpoints: run `{export_command}`. That file runs here")
    for name, value in translation.settings.items():
        flags += _format_flag(Settings.format_name(name), value)
    if translation.hyp:
        flags += ["--hyp", *(f"{key}={value}" for key, value in translation.hyp.items())]
    commands = [*map(format_export_command, translation.models_to_export), quote_command(["yolocs", *command, *flags])]
    if translation.models_to_export:
        header = "YOLOCS runs an Ultralytics model from its ONNX export. The equivalent commands are:"
    else:
        header = "the equivalent YOLOCS command is:"
    raise YolocsError("\n".join([header, *(f"  {line}" for line in commands), *translation.notes]))


def _split_command(arguments: list[str], command_names: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """Return the YOLOCS command that the task and the mode select, or [] if there is none, and the other arguments."""
    remainder = list(arguments)
    words: list[str] = []
    while remainder and len(words) < 2 and remainder[0] in ("detect", *_OTHER_TASKS, *_COMMANDS_BY_MODE):
        words.append(remainder.pop(0))
    if not words and remainder and remainder[0] in command_names:
        return remainder[:1], remainder[1:]
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        key, _, value = argument.partition("=")
        is_selector = key == "mode" or (key == "task" and value in ("detect", *_OTHER_TASKS))
        if is_selector and value and not previous.startswith("--"):
            if key == "mode" and value not in _COMMANDS_BY_MODE:
                raise make_unknown_name_error("mode", value, _COMMANDS_BY_MODE)
            words.append(value)
            remainder.remove(argument)
    if task := next((word for word in words if word in _OTHER_TASKS), None):
        raise YolocsError(f"there is no {task} task: {ONLY_DETECTION}")
    modes = list(dict.fromkeys(word for word in words if word in _COMMANDS_BY_MODE))
    if len(modes) > 1:
        raise YolocsError(f"give one command, not both {modes[0]} and {modes[1]}")
    if modes:
        return _COMMANDS_BY_MODE[modes[0]], remainder
    has_source = any(argument.startswith("source=") for argument in arguments)
    return ["detect"] if words or (has_source and _PAIR.match(arguments[0])) else [], remainder


def _translate_arguments(arguments: list[str], translation: Translation) -> list[str]:
    """Add the foreign arguments to `translation`, and return the others, with Ultralytics' model files replaced."""
    settings_class, pending = translation.settings_class, list(arguments)
    fields_by_name = {
        name: entry for entry in fields(settings_class) for name in (entry.name, *entry.metadata["aliases"])
    }
    known_keys = FOREIGN_KEYS | fields_by_name.keys()
    pairs: dict[str, Any] = {}
    kept: list[str] = []
    current_field, needs_value = None, False  # The setting of the latest flag, and whether no value has followed it.
    while pending:
        argument = pending.pop(0)
        if argument.startswith("--"):
            flag, equals, value = argument.partition("=")
            key = flag[2:].replace("-", "_")
            current_field = _find_flag_field(key, fields_by_name)
            needs_value = not equals and current_field is not None and _requires_value(current_field)
            if not current_field and key in FOREIGN_KEYS and key.replace("_", "-") not in UNSUPPORTED_FLAGS:
                has_value = pending and not pending[0].startswith("--") and not _is_known_pair(pending[0], known_keys)
                parsed = _parse_value(value if equals else pending.pop(0), pending) if equals or has_value else True
                if key in HYPERPARAMETERS and "hyp" in fields_by_name and isinstance(parsed, str):
                    translation.add_hyperparameter(key, parsed)  # As a flag, even `--box` has YOLOCS's scale.
                else:
                    pairs[key] = parsed
            else:
                kept.append(flag + equals + _replace_model(value, current_field, translation))
            continue
        if not needs_value and argument in known_keys and pending and pending[0].startswith("="):  # `epochs = 3`
            argument += pending.pop(0)
            argument += pending.pop(0) if argument.endswith("=") and pending else ""
        takes_pairs = current_field and (current_field.metadata["pairs"] or current_field.metadata["per_class"])
        match = None if needs_value or takes_pairs else _PAIR.fullmatch(argument)
        if match and (not current_field or _is_known_pair(argument, known_keys)):
            pairs[match[1].replace("-", "_")], current_field = _parse_value(match[2], pending), None
        elif not current_field and argument in known_keys:  # A boolean by its name alone, such as `half`.
            pairs[argument] = True
        else:
            kept.append(_replace_model(argument, current_field, translation))
        needs_value = False
    translation.add_arguments(pairs)
    return kept


def _find_flag_field(key: str, fields_by_name: Mapping[str, Field[Any]]) -> Field[Any] | None:
    """Return the setting that `key` names or abbreviates."""
    abbreviated = (entry for name, entry in fields_by_name.items() if name.startswith(key))
    return fields_by_name.get(key) or next(abbreviated, None)


def _requires_value(setting_field: Field[Any]) -> bool:
    return get_value_type(setting_field) is not bool and not setting_field.metadata["const"]


def _is_known_pair(argument: str, known_keys: frozenset[str]) -> bool:
    """Return whether `argument` is `key=value` with one of `known_keys`, and not a path such as `split=val/`."""
    return "=" in argument and argument.partition("=")[0] in known_keys and not os.path.lexists(argument)


def _replace_model(value: str, setting_field: Field[Any] | None, translation: Translation) -> str:
    name = setting_field.name if setting_field else ""
    if name == "weights":
        return translation.replace_checkpoint(value)
    return translation.replace_config(value) if name == "cfg" and value else value


def _parse_value(text: str, pending: list[str]) -> Any:
    """Return `text` as a boolean, None, a list or text. The rest of a list such as `[0, 2]` is taken from `pending`."""
    while text.startswith(("[", "(")) and text.endswith(",") and not text.endswith(("],", "),")) and pending:
        text += pending.pop(0)
    text = text.removesuffix(",")
    if text[:1] + text[-1:] in ("[]", "()"):
        return [item for part in text[1:-1].split(",") if (item := part.strip(" '\""))]
    if len(text) > 1 and text[0] + text[-1] in ("''", '""'):  # cmd.exe does not remove single quotes.
        return text[1:-1]
    return _CONSTANTS.get(text.lower(), text)


def _format_flag(flag: str, value: Any) -> list[str]:
    if isinstance(value, str):
        return [f"{flag}={value}"] if value.startswith("-") and not is_number(value) else [flag, value]
    return [flag] if value is True else [flag, *value]
