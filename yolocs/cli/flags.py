"""Builds a command's argument parser from its settings class."""

import argparse
import typing
from dataclasses import fields
from typing import Any, Literal, NoReturn

from yolocs.config.settings import Settings, get_item_type, get_value_type, is_nested_list, is_number
from yolocs.runtime.errors import YolocsError, make_unknown_name_error

_HOSTED_LOGGING_HINT = "not supported; --logger wandb records the run, and WANDB_ENTITY chooses the account"
_EVOLVE_HINT = "not supported; `yolocs tune --trials N` searches for hyperparameters, and takes the same flags"
_EXPORT_FORMAT_HINT = "TensorFlow and Core ML exports are not supported; convert the ONNX export with their tools"
UNSUPPORTED_FLAGS = {
    "bucket": "cloud buckets are not supported; copy the run directory with your cloud provider's tool",
    **dict.fromkeys(("entity", "upload-dataset", "bbox-interval", "artifact-alias"), _HOSTED_LOGGING_HINT),
    **dict.fromkeys(("evolve", "evolve-population", "resume-evolve"), _EVOLVE_HINT),
    "image-weights": "weighted sampling is not supported; add more images of the rare classes instead",
    "quad": "not supported; --multi-scale also trains on larger images",
    "visualize": "feature maps are not supported; put a forward hook on the model of yolocs.checkpoint.load_checkpoint",
    "dnn": "not supported; ONNX files run on ONNX Runtime, so drop the flag",
    "update": "not supported; best.pt already holds weights only",
    "save-hybrid": "not supported, since it mixes labels into the score; use --save-txt",
    **dict.fromkeys(("keras", "mlmodel", "per-tensor", "topk-per-class", "optimize"), _EXPORT_FORMAT_HINT),
    "save-json": "COCO results come from val; detect has --save-jsonl, a line for each image, and --save-csv",
    "workspace": "this is a TensorRT option; export ONNX and pass that file to trtexec",
    "local-rank": "torch.distributed.launch is deprecated; use torchrun, or --device 0,1",
}
"""The error message for each flag of YOLOv5 or its launchers that YOLOCS does not support."""
_OVERRIDABLE = ("project", "name", "out", "imgsz")
"""Text and list settings that hold one value and name no input, so a repeated flag overrides the earlier one."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise YolocsError(message)


class _StoreOnce(argparse.Action):
    """Reject a second, different value for a flag that names one input or takes one complete list."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        if (previous := getattr(namespace, self.dest, "")) not in ("", values):
            first, second = (" ".join(value) if isinstance(value, list) else value for value in (previous, values))
            raise YolocsError(f"{self.option_strings[0]} is given twice, as '{first}' and '{second}'; give it once")
        setattr(namespace, self.dest, values)


class _ExtendThresholds(argparse.Action):
    """Collect the items of a repeated per-class flag. A later plain number overrides an earlier one."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        previous = getattr(namespace, self.dest, [])
        if any(map(is_number, values)):
            previous = [item for item in previous if not is_number(item)]
        setattr(namespace, self.dest, [*previous, *values])


def parse_flags(cls: type[Settings], program: str, arguments: list[str]) -> dict[str, Any]:
    """Return the values of the flags in `arguments` by field name, as text. The settings class `cls` coerces them."""
    parser = _Parser(prog=program, description=cls.__doc__, argument_default=argparse.SUPPRESS, allow_abbrev=False)
    names_by_flag: dict[str, str] = {"--help": "help"}
    for setting_field in fields(cls):
        flags = [cls.format_name(name) for name in (setting_field.name, *setting_field.metadata["aliases"])]
        names_by_flag |= dict.fromkeys(flags, setting_field.name)
        parser.add_argument(*flags, dest=setting_field.name, **_build_argument_options(setting_field))
    namespace, extra = parser.parse_known_args([_expand_flag(argument, names_by_flag) for argument in arguments])
    if extra:
        hint = "; ensembles are not supported, so give one --weights" if extra[0].endswith(".pt") else ""
        raise YolocsError(f"unexpected argument '{extra[0]}'{hint}")
    if getattr(namespace, "task", "") == "study":
        raise YolocsError("--task study is not supported; run val once for each --img size")
    if len(getattr(namespace, "data", ())) == 1:
        (namespace.data,) = namespace.data
    return vars(namespace)


def _build_argument_options(setting_field: Any) -> dict[str, Any]:
    """Return the keywords of `add_argument` for a setting."""
    value_type, default = get_value_type(setting_field), setting_field.default
    help_text = setting_field.metadata["help"].replace("%", "%%")
    if value_type is bool:
        return {"action": "store_true", "help": help_text}
    if default not in (None, "", ()):
        help_text += f" (default: {' '.join(map(str, default)) if isinstance(default, tuple) else default})"
    is_list = typing.get_origin(value_type) is tuple or setting_field.metadata["path_list"]
    options: dict[str, Any] = {"help": help_text, "nargs": "+" if is_list else None}
    is_repeatable, value_type = is_nested_list(value_type), get_item_type(value_type)
    if is_repeatable:
        options["action"] = "append"
    elif setting_field.metadata["per_class"]:
        options |= {"nargs": "+", "action": _ExtendThresholds}
    elif (is_list or value_type is str) and setting_field.name not in _OVERRIDABLE:
        # Two lists of numbers cannot be concatenated: `--freeze 3` is a count, but `--freeze 3 5` lists indices.
        options["action"] = "extend" if is_list and value_type not in (int, float) else _StoreOnce
    if setting_field.metadata["const"]:
        options |= {"nargs": "?", "const": setting_field.metadata["const"]}
    choices = typing.get_args(value_type) if typing.get_origin(value_type) is Literal else ()
    return options | {"metavar": "|".join(filter(None, choices)) or ("TEXT" if value_type is str else "N")}


def _expand_flag(argument: str, names_by_flag: dict[str, str]) -> str:
    """Return `argument` with its flag in full. Underscores and any unambiguous prefix are accepted."""
    if not argument.startswith("--"):
        return argument
    original_flag, equals, value = argument.partition("=")
    flag = original_flag.replace("_", "-")
    if flag not in names_by_flag:
        if flag[2:] in UNSUPPORTED_FLAGS:
            raise YolocsError(f"{original_flag}: {UNSUPPORTED_FLAGS[flag[2:]]}")
        matches = {name: full_flag for full_flag, name in reversed(names_by_flag.items()) if full_flag.startswith(flag)}
        if not matches:
            raise make_unknown_name_error("flag", original_flag, names_by_flag)
        if len(matches) > 1:
            raise YolocsError(f"{original_flag} could be {' or '.join(sorted(matches.values()))}")
        (flag,) = matches.values()
    return flag + equals + value
