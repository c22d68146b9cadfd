"""YOLOCS, an object detector. Each function here takes its command's flags as keywords.

Importing this loads no heavy library: each call imports what it needs.
"""

import importlib
import inspect
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from yolocs.config import command_settings
from yolocs.config.compare_settings import CompareConfig
from yolocs.config.detect_settings import DetectConfig
from yolocs.config.serve_settings import ServeConfig
from yolocs.config.settings import Settings
from yolocs.runtime.cache import hold_cache_entries
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import setup_logging
from yolocs.runtime.plugins import load_plugins

if TYPE_CHECKING:
    from pathlib import Path

    from yolocs.config import keywords
    from yolocs.inference.detector import Detector
    from yolocs.inference.results import Detections
    from yolocs.inference.tracking.line_counter import LineCounter
    from yolocs.inference.tracking.tracker import Tracker
    from yolocs.nn.head import ClassRows, Head
    from yolocs.nn.registry import register_block
    from yolocs.training.callbacks import Callback, Run

__version__ = "0.2.0"
__all__ = [
    "Callback",
    "ClassRows",
    "Detections",
    "Detector",
    "Head",
    "LineCounter",
    "Tracker",
    "YolocsError",
    "check",
    "compare",
    "convert",
    "detect",
    "distill",
    "export",
    "load_plugins",
    "register_block",
    "serve",
    "train",
    "tune",
    "val",
]
_LAZY = {
    "Detector": "inference.detector",
    "Detections": "inference.results",
    "Tracker": "inference.tracking.tracker",
    "LineCounter": "inference.tracking.line_counter",
    "ClassRows": "nn.head",
    "Head": "nn.head",
    "register_block": "heads",  # Importing `heads` registers the built-in names before a plugin can take them.
    "Callback": "training.callbacks",
}


def _declare_command[Function: Callable[..., Any]](settings_class: type[Settings]) -> Callable[[Function], Function]:
    """Return a decorator that lists the fields of `settings_class` as a function's keywords, for `help` and notebooks.

    Editors read `config.keywords` instead. The function's cache entries are also protected from eviction while it runs.
    """

    def decorate(function: Any) -> Any:
        extras = [p for p in inspect.signature(function).parameters.values() if p.kind == p.KEYWORD_ONLY]
        function.__signature__ = inspect.Signature([*inspect.signature(settings_class).parameters.values(), *extras])
        return hold_cache_entries()(function)

    return decorate


def _prepare_command(config: command_settings.PluginSettings) -> None:
    """Set up logging, and load the plugins in `config`."""
    setup_logging()
    load_plugins(config.plugin)


@_declare_command(command_settings.TrainConfig)
def train(*, callbacks: "Sequence[Callback]" = (), **settings: "Unpack[keywords.TrainKeywords]") -> "Run":
    """Train a model, and return the finished `Run`.

    Example:
        run = yolocs.train(cfg="yolocs-n.yaml", data="my-dataset", epochs=50, hyp={"fliplr": 0})
        print(run.best, run.metrics["AP"])
    """
    start_time, config = time.monotonic(), command_settings.TrainConfig.from_dict(settings)
    from yolocs.commands import train as command

    _prepare_command(config)
    return command.train(config, config.list_explicit_names(settings), start_time, callbacks)


@_declare_command(command_settings.DistillConfig)
def distill(*, callbacks: "Sequence[Callback]" = (), **settings: "Unpack[keywords.DistillKeywords]") -> "Run":
    """Distill a teacher model into a student on unlabeled images, and return the finished `Run`.

    Example:
        run = yolocs.distill(teacher="best.pt", source="my-dataset", cfg="yolocs-n.yaml", time=0.5)
        print(run.best, run.metrics["AP"])  # agreement with the teacher, on holdout images
    """
    start_time, config = time.monotonic(), command_settings.DistillConfig.from_dict(settings)
    from yolocs.commands import train as command

    _prepare_command(config)
    return command.distill(config, config.list_explicit_names(settings), start_time, callbacks)


@_declare_command(command_settings.TuneConfig)
def tune(**settings: "Unpack[keywords.TuneKeywords]") -> "Path":
    """Search for better hyperparameters, and return the path of `hyp.best.yaml`, which `train` takes as `hyp`.

    Example:
        best = yolocs.tune(cfg="yolocs-n.yaml", data="my-dataset", epochs=10, trials=20)
        print(best.read_text())
    """
    config = command_settings.TuneConfig.from_dict(settings)
    from yolocs.commands import tune as command

    _prepare_command(config)
    return command.tune(config, config.list_explicit_names(settings))


@_declare_command(command_settings.ValConfig)
def val(**settings: "Unpack[keywords.ValKeywords]") -> dict[str, Any]:
    """Evaluate a model, and return the contents of `metrics.json`.

    Example:
        metrics = yolocs.val(weights="best.pt", data="my-dataset")
        print(metrics["AP"], metrics["per_class"])
    """
    config = command_settings.ValConfig.from_dict(settings)
    from yolocs.commands import val as command

    _prepare_command(config)
    return command.validate(config)


@_declare_command(DetectConfig)
def detect(**settings: "Unpack[keywords.DetectKeywords]") -> "Path":
    """Write annotated images and detection files, and return their directory. To get arrays, use `Detector`.

    Example:
        output_directory = yolocs.detect(weights="best.pt", source="street.jpg", save_csv=True)
        print((output_directory / "predictions.csv").read_text())
    """
    config = DetectConfig.from_dict(settings)
    from yolocs.commands import detect as command

    _prepare_command(config)
    if not config.save_dataset:
        return command.detect(config)
    from yolocs.commands.prelabels import open_dataset_sink

    return command.detect(config, open_dataset_sink)


@_declare_command(ServeConfig)
def serve(**settings: "Unpack[keywords.ServeKeywords]") -> None:
    """Serve a model over HTTP, until Ctrl-C or SIGTERM.

    Example:
        def run_server():
            yolocs.serve(weights="best.pt", port=8080)
    """
    config = ServeConfig.from_dict(settings)
    from yolocs.commands import serve as command

    _prepare_command(config)
    command.serve(config)


@_declare_command(CompareConfig)
def compare(**settings: "Unpack[keywords.CompareKeywords]") -> dict[str, Any]:
    """Evaluate several models on one dataset split, and return the contents of `comparison.json`.

    Example:
        comparison = yolocs.compare(weights=["best.pt", "best.pt"], data="my-dataset")
        print([model["AP"] for model in comparison["models"]])
    """
    config = CompareConfig.from_dict(settings)
    from yolocs.commands import compare as command

    _prepare_command(config)
    return command.compare(config)


@_declare_command(command_settings.ExportConfig)
def export(**settings: "Unpack[keywords.ExportKeywords]") -> "list[Path]":
    """Export a checkpoint, check each export against it, and return their paths.

    Example:
        (path,) = yolocs.export(weights="best.pt", include="onnx")
    """
    config = command_settings.ExportConfig.from_dict(settings)
    from yolocs.commands import export as command

    _prepare_command(config)
    return command.export(config)


@_declare_command(command_settings.CheckConfig)
def check(**settings: "Unpack[keywords.CheckKeywords]") -> dict[str, Any]:
    """Validate a dataset, and return the report that `yolocs check --json` prints.

    Example:
        report = yolocs.check(data="my-dataset")
        assert not report["errors"]
    """
    config = command_settings.CheckConfig.from_dict(settings)
    from yolocs.commands import check as command

    _prepare_command(config)
    return command.check(config)


@_declare_command(command_settings.ConvertConfig)
def convert(**settings: "Unpack[keywords.ConvertKeywords]") -> "Path":
    """Write a dataset as YOLO, COCO or VOC, with its splits, and return its directory.

    Example:
        output_directory = yolocs.convert(data="my-dataset", to="coco", out="my-dataset-coco")
    """
    config = command_settings.ConvertConfig.from_dict(settings)
    from yolocs.commands import convert as command

    setup_logging()
    return command.convert(config)


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(importlib.import_module(f"yolocs.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'yolocs' has no attribute '{name}'")
