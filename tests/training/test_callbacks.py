"""Training callbacks, and the keyword arguments of the Python API."""

import inspect
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support.helpers import ROOT, build_cli_environment, have_equal_weights, write_file
from support.training import read_results_csv, resolve_recipe

import yolocs
from utils import write_keywords
from yolocs import YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.cli.flags import parse_flags
from yolocs.config.command_settings import TrainConfig
from yolocs.runtime.device import select_device
from yolocs.training import loggers


class RecordingCallback(yolocs.Callback):
    def __init__(self, stop_after=None):
        self.calls, self.stop_after = [], stop_after

    def on_start(self, start):
        self.start = start
        self.calls.append(("start", len(start.history)))

    def on_epoch_end(self, epoch):
        self.calls.append((epoch.epoch, load_checkpoint(self.start.folder / "weights/last.pt").epoch))
        if epoch.epoch == self.stop_after:
            epoch.stop()

    def on_end(self, run):
        self.calls.append(("end", run.metrics["AP"]))

    def close(self):
        self.calls.append("close")


def test_run_stopped_by_callback_can_be_resumed(train_settings):
    settings = train_settings | dict(epochs=4, val_period=3, hyp={"norm_images": 0})
    first, second = RecordingCallback(stop_after=1), RecordingCallback()
    stopped = yolocs.train(**settings, callbacks=[first])
    assert first.calls == [("start", 0), (0, 0), (1, 1), ("end", stopped.metrics["AP"]), "close"]
    assert [math.isnan(metrics["metrics/mAP_0.5"]) for metrics in read_results_csv(stopped.folder)] == [True, False]
    assert load_checkpoint(stopped.best).epoch == 1
    resumed = yolocs.train(resume=True, callbacks=[second])
    assert second.calls[:3] == [("start", 2), (2, 2), (3, 3)]
    assert first.start.run_id == second.start.run_id
    assert have_equal_weights(resumed.last, yolocs.train(**settings).last)


def test_documented_callback_example_stops_run(train_settings):
    code = re.search(r"## Callbacks\n.*?```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)[1]
    exec(code.partition("\nyolocs.train(")[0], variables := {})
    assert len(yolocs.train(**train_settings, val_period=1, callbacks=[variables["StopAt"](0.0)]).history) == 1


def test_callback_exception_propagates_and_keeps_checkpoint(train_settings):
    failing = RecordingCallback()
    failing.on_epoch_end = lambda epoch: 1 / 0
    with pytest.raises(ZeroDivisionError):
        yolocs.train(**train_settings, callbacks=[failing])
    assert (failing.calls[-1], load_checkpoint("runs/train/exp/weights/last.pt").epoch) == ("close", 0)
    with pytest.raises(YolocsError, match="instances of"):
        yolocs.train(**train_settings, callbacks=[RecordingCallback])


@pytest.mark.parametrize("hook", ["on_start", "on_epoch_end", "on_end", "close"])
def test_logger_exception_logs_one_warning(train_settings, hook, monkeypatch, capsys):
    logger = yolocs.Callback()
    setattr(logger, hook, lambda *_: 1 / 0)
    monkeypatch.setattr(loggers, "import_extra", lambda _: None)
    monkeypatch.setitem(loggers.TRACKERS, "wandb", lambda _: logger)
    assert len(yolocs.train(**train_settings, logger="wandb").history) == 2
    assert capsys.readouterr().err.count("wandb failed, and training goes on: division by zero") == 1


def test_uninstalled_logger_is_rejected_before_run(train_settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    with pytest.raises(YolocsError, match="pip install mlflow-skinny"):
        yolocs.train(**train_settings, logger="mlflow")
    assert not Path("runs").exists()


def test_later_hyp_pairs_dicts_and_files_override_earlier_ones(train_settings):
    file = write_file("overrides.yaml", "lr0: 0.5\nmixup: 0.25")
    parsed = parse_flags(TrainConfig, "train", ["--hyp", str(file), "lr0=0.003", "--hyp", "fliplr=0"])["hyp"]
    for hyp in (parsed, [file, {"lr0": 3e-3, "fliplr": 0}], {"lr0": 0.003, "fliplr": 0, "mixup": 0.25}):
        recipe, _, values = resolve_recipe(**train_settings, hyp=hyp)
        assert (recipe, values["lr0"], values["fliplr"], values["mixup"]) == ("fast", 0.003, 0, 0.25)
    for hyp, message in (("lr=1", "--hyp: .*did you mean 'lr[0f]'"), ("lr0=fast", "lr0 must be a number")):
        with pytest.raises(YolocsError, match=message):
            yolocs.train(**train_settings, hyp=hyp)


def test_generated_keywords_match_declared_settings():
    assert write_keywords.TARGET.read_text() == write_keywords.generate_source(), "run `make format`"
    assert {"epochs", "hyp", "callbacks"} <= inspect.signature(yolocs.train).parameters.keys()


def test_mypy_checks_api_keywords():
    program = """from pathlib import Path
import yolocs
yolocs.train(data=Path("a"), batch=8, hyp={"lr0": 0.1}, resume=True, freeze=[0, 1], logger="wandb")
yolocs.Detector("a.pt", conf=0.5, imgsz=320, classes=[0, "cat"])
yolocs.train(epochs="many")
yolocs.val(taks="test")
yolocs.Detector(confidence=0.5)
"""
    options = ["--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / ".mypy_cache", "--follow-imports=silent"]
    arguments = [sys.executable, "-m", "mypy", *options, write_file("program.py", program).absolute()]
    result = subprocess.run(arguments, cwd=ROOT, env=build_cli_environment(), capture_output=True, text=True)
    assert re.findall(r"program.py:(\d): error", result.stdout) == ["5", "6", "7"]


def test_other_accelerator_is_opt_in_and_warns_as_untested(monkeypatch, capsys):
    with pytest.raises(YolocsError, match=r"--device mps: .*has no accelerator"):
        yolocs.train(device="mps")
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 1)
    assert (select_device(""), select_device("mps")) == (torch.device("cpu"), torch.device("mps", 0))
    captured = capsys.readouterr()
    assert "--device mps" in captured.out
    assert "has not been run on mps" in captured.err
