"""The command-line entry point. It parses the flags, calls the Python API and sets the exit status."""

import json
import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import yolocs
from yolocs.cli.flags import parse_flags
from yolocs.cli.launch import launch_torchrun_if_needed
from yolocs.cli.ultralytics import reject_ultralytics_syntax
from yolocs.commands.info import show_info
from yolocs.config import command_settings
from yolocs.config.compare_settings import CompareConfig
from yolocs.config.detect_settings import DetectConfig
from yolocs.config.serve_settings import ServeConfig
from yolocs.config.settings import Settings
from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.host import tune_process
from yolocs.runtime.log import log

EXIT_INTERRUPTED = 130
_MODEL_SUFFIXES = (".pt", ".pth", ".onnx", ".xml", ".pt2", ".torchscript", ".param", ".tflite")


def _run_check(**settings: Any) -> None:
    """Run `yolocs check`, and exit with status 1 if the dataset has errors."""
    if settings.get("json"):
        log.setLevel(logging.ERROR)
    report = yolocs.check(**settings)
    if settings.get("json"):
        print(json.dumps(report, indent=2))
    if report["errors"]:
        sys.exit(1)


COMMANDS: dict[str, tuple[type[Settings], Callable[..., Any]]] = {
    "train": (command_settings.TrainConfig, yolocs.train),
    "val": (command_settings.ValConfig, yolocs.val),
    "detect": (DetectConfig, yolocs.detect),
    "export": (command_settings.ExportConfig, yolocs.export),
    "serve": (ServeConfig, yolocs.serve),
    "compare": (CompareConfig, yolocs.compare),
    "distill": (command_settings.DistillConfig, yolocs.distill),
    "tune": (command_settings.TuneConfig, yolocs.tune),
    "check": (command_settings.CheckConfig, _run_check),
    "convert": (command_settings.ConvertConfig, yolocs.convert),
    "info": (command_settings.InfoConfig, show_info),
}


def main(command: str | None = None) -> None:
    """Run `command`, or the command in `sys.argv[1]`, and turn user errors into a message and an exit status."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tune_process()
    try:
        run_command(sys.argv[1:] if command is None else [command, *sys.argv[1:]], f"{command}.py" if command else None)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (YolocsError, OSError) as error:
        has_file = isinstance(error, OSError) and error.filename
        sys.exit(f"error: {error.filename}: {error.strerror}" if has_file else f"error: {error}")  # type: ignore[union-attr]
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)


def run_command(arguments: list[str], program: str | None = None) -> None:
    """Run the command `arguments[0]` with the remaining arguments as flags. `program` is its name in `--help`."""
    name, *flags = arguments or ["--help"]
    if name in ("-h", "--help"):
        lines = (f"  {name:<9}{(cls.__doc__ or '').partition('.')[0]}" for name, (cls, _) in COMMANDS.items())
        print("usage: yolocs COMMAND [--help]\n", *lines, sep="\n")
    elif name == "--version":
        print(yolocs.__version__)
    else:
        settings = parse_command(arguments, program)
        if name == "train" and "RANK" not in os.environ:
            launch_torchrun_if_needed(name, command_settings.TrainConfig.from_dict(settings), flags)
        elif name == "distill" and "RANK" not in os.environ:
            launch_torchrun_if_needed(name, command_settings.DistillConfig.from_dict(settings).to_train_config(), flags)
        COMMANDS[name][1](**settings)


def parse_command(arguments: list[str], program: str | None = None) -> dict[str, Any]:
    """Return the settings that the flags give for the command `arguments[0]`, as text."""
    name, *flags = arguments
    if name == "compare":
        flags = _collect_models(flags)
    reject_ultralytics_syntax([name, *flags], {command: cls for command, (cls, _) in COMMANDS.items()})
    if name not in COMMANDS:
        raise make_unknown_name_error("command", name, COMMANDS)
    return parse_flags(COMMANDS[name][0], program or f"yolocs {name}", flags)


def _collect_models(arguments: list[str]) -> list[str]:
    """Return the `arguments` of `compare` with each positional model after a `--weights`, in the same order.

    A model is an argument before the first flag, or a later one that has the suffix of a model file.
    """
    models: list[str] = []
    others: list[str] = []
    flag = "--weights"
    for argument in arguments:
        if argument.startswith("-"):
            flag, _, value = argument.partition("=")
            if len(flag) > len("--w") and "--weights".startswith(flag):
                flag = "--weights"
                models += [value] if value else []
                continue
        is_model = flag == "--weights" or (argument.endswith(_MODEL_SUFFIXES) and others[-1] != "--name")
        is_pair = "=" in argument and not os.path.lexists(argument)
        (models if is_model and not is_pair and not argument.startswith("-") else others).append(argument)
    return ["--weights", *models, *others] if models else others
