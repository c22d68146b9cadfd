"""Step mode autotuning and its child processes. The tests that compile or use several ranks are in tests/extras."""

import copy
import ctypes
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import torch
from support.helpers import build_cli_environment, have_equal_weights, write_file
from support.training import SMALL_MODEL_YAML

import yolocs
from yolocs import YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.runtime.autotune_cache import BenchmarkResult, load_autotune_results, save_autotune_results
from yolocs.runtime.child_process import ChildError, ChildProcess
from yolocs.training import trainer
from yolocs.training.autotune import autotuner, benchmark
from yolocs.training.step_modes import StepMode
from yolocs.training.train_step import TrainStep

EAGER, GRAPHED, COMPILED, BOTH = MODES = [StepMode("fp32", a, b) for a in (False, True) for b in (False, True)]


@pytest.fixture
def small_settings(train_settings, tmp_path, monkeypatch):
    """Settings for a small model with two batches per optimizer step, and an empty cache."""
    monkeypatch.setenv("YOLOCS_CACHE", str(tmp_path / "cache"))
    return train_settings | dict(cfg=write_file("small.yaml", SMALL_MODEL_YAML), epochs=1, hyp={"nominal_batch": 8})


def wait_for_exit(pid):
    """Return whether the process exits within 10 seconds."""
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_mode_that_crashes_hangs_or_gives_wrong_gradients_is_rejected(small_settings, monkeypatch, capsys):
    def build_faulty_step(*arguments, mode):
        if mode.graphed and not mode.compiled:
            time.sleep(1000)
        if mode.graphed and mode.compiled:
            ctypes.string_at(0)
        train_step = TrainStep(*arguments, mode=replace(mode, compiled=False))
        if mode.compiled:
            train_step.model.layers[1].conv.weight.register_hook(lambda gradient: 1.2 * gradient)
        return train_step

    expected = yolocs.train(**small_settings)
    monkeypatch.setattr(trainer, "TrainStep", build_faulty_step)
    monkeypatch.setattr(autotuner, "list_allowed_modes", lambda *_: MODES)
    # With a negative MIN_GAIN, any mode that passed would be selected.
    for name, value in dict(TIMEOUT_FACTOR=0, TIMEOUT_MARGIN=2, MIN_GAIN=-100).items():
        monkeypatch.setattr(autotuner, name, value)
    initial_children = psutil.Process().children()
    assert have_equal_weights(yolocs.train(**small_settings, speed_trial=True).last, expected.last)
    output = " ".join(capsys.readouterr().out.split())
    assert f"{GRAPHED} rejected: no result in 2 s" in output
    assert f"{COMPILED} rejected: the gradient of layers.1.conv.weight differs from the eager step's by 20%" in output
    assert f"{BOTH} rejected: crashed" in output
    assert f"step: {EAGER} (benchmarked in" in output
    assert psutil.Process().children() == initial_children


@pytest.fixture
def fake_benchmark(monkeypatch):
    """Run benchmarks in this process with a fixed time per mode, and record the modes and the timeouts."""
    seconds = {EAGER: 1.0, GRAPHED: 0.5, COMPILED: 0.8, BOTH: 0.25}
    calls = SimpleNamespace(benchmarked=[], built=[], timeouts=[])

    def build_step(*arguments, mode):
        calls.built.append(mode)
        return TrainStep(*arguments, mode=EAGER)

    def start_child(call, timeout):
        calls.benchmarked.append(call.args[0])
        calls.timeouts.append(timeout)
        return SimpleNamespace(result=lambda is_cancelled: copy.deepcopy(call)())

    monkeypatch.setattr(trainer, "TrainStep", build_step)
    monkeypatch.setattr(autotuner, "ChildProcess", start_child)
    monkeypatch.setattr(
        autotuner, "list_allowed_modes", lambda settings, *_: MODES[: 4 if settings.compile == "auto" else 2]
    )
    for name, value in dict(MIN_CPU_PIXELS=6 * 4 * 64**2, CUDA_GRAPHS_BREAK_EVEN=5, MIN_CPU_SECONDS=10).items():
        monkeypatch.setattr(autotuner, name, value)
    monkeypatch.setattr(benchmark, "tune_process", lambda: None)
    monkeypatch.setattr(benchmark._StepRunner, "measure_batch_seconds", lambda _: seconds[calls.benchmarked[-1]])
    return calls


def test_modes_are_benchmarked_only_above_break_even_and_are_cached(
    small_settings, fake_benchmark, monkeypatch, capsys
):
    def run_training(**settings):
        """Return the modes that were benchmarked, and the mode that was used."""
        fake_benchmark.benchmarked.clear()
        yolocs.train(**small_settings | dict(noval=True) | settings)
        return fake_benchmark.benchmarked, fake_benchmark.built[-1]

    assert run_training(imgsz=32) == ([], EAGER)
    assert run_training() == ([EAGER, GRAPHED], GRAPHED)
    assert run_training() == ([], GRAPHED)
    assert f"step:    {GRAPHED}, 2.00 times as fast as {EAGER} (from cached results)" in capsys.readouterr().out
    assert run_training(epochs=2) == ([EAGER, COMPILED, BOTH], BOTH)
    assert run_training(epochs=2, compile="off") == ([], GRAPHED)
    assert run_training(batch=3) == ([EAGER, GRAPHED], GRAPHED)
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.99"))
    assert run_training() == ([EAGER, GRAPHED], GRAPHED)


def test_resumed_run_keeps_its_mode_unless_the_flags_change(small_settings, fake_benchmark, monkeypatch, tmp_path):
    run = yolocs.train(**small_settings | dict(epochs=3, save_period=1))
    monkeypatch.setenv("YOLOCS_CACHE", str(tmp_path / "another"))
    fake_benchmark.benchmarked.clear()
    yolocs.train(resume=run.last.with_name("epoch1.pt"))
    assert (fake_benchmark.benchmarked, fake_benchmark.built[-1]) == ([], BOTH)
    yolocs.train(resume=run.last.with_name("epoch1.pt"), compile="off")
    assert fake_benchmark.built[-1] == GRAPHED


def test_autotuning_counts_against_the_time_limit(small_settings, fake_benchmark, monkeypatch):
    """Each benchmark takes 500 s, and autotuning may use 900 s of the hour."""
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 500 * len(fake_benchmark.benchmarked))
    run = yolocs.train(**small_settings | dict(time=1, epochs=2))
    assert (fake_benchmark.benchmarked, fake_benchmark.timeouts) == (
        [EAGER, GRAPHED],
        pytest.approx([900, 400], abs=60),
    )
    assert load_checkpoint(run.last).training_state["seconds"] > 1000


def test_run_falls_back_to_eager_mode_if_the_child_cannot_start(small_settings, monkeypatch, capsys):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    assert yolocs.train(**small_settings, speed_trial=True).best.exists()
    assert "the benchmark of the eager step failed" in capsys.readouterr().err


@pytest.mark.parametrize("flags", [dict(cuda_graphs=True), dict(precision="fp16")])
def test_unsupported_mode_is_an_error(small_settings, flags):
    with pytest.raises(YolocsError, match="cannot be combined"):
        yolocs.train(**small_settings, **flags)


@pytest.mark.parametrize("arguments", [["job.py"], ["-c", "import job"]])
def test_child_receives_plugins_and_script_classes_without_running_the_script(arguments):
    write_file("plugins/json.py", "class PluginClass: value = 2")  # `import json` would find another module.
    script = """
import sys, yolocs
from yolocs.runtime.child_process import ChildProcess
print("ran", file=open("runs.txt", "a"), flush=True)
yolocs.load_plugins("plugins/json.py")
plugin_object = next(module for name, module in sys.modules.items() if name.startswith("yolocs_plugin")).PluginClass()
class ScriptClass:
    def triple_value(self):
        print("noise")
        return 3 * plugin_object.value
print(ChildProcess(ScriptClass().triple_value, 60).result())
"""
    write_file("job.py", script)
    result = subprocess.run(
        [sys.executable, *arguments], env=build_cli_environment(), capture_output=True, text=True, timeout=100
    )
    assert (result.stdout, Path("runs.txt").read_text()) == ("6\n", "ran\n"), result.stderr


def test_child_error_is_one_line():
    with pytest.raises(ChildError, match=r"^ZeroDivisionError: division by zero$"):
        ChildProcess(lambda: 1 / 0, 60).result()
    with pytest.raises(ChildError, match="crashed: exit status 3"):
        ChildProcess(lambda: os._exit(3), 60).result()


@pytest.mark.parametrize("exit_statement", ["del child; time.sleep(100)", "sys.exit()", "os.kill(os.getpid(), 9)"])
def test_child_and_its_descendants_exit_with_the_parent(exit_statement):
    script = f"""
import os, pathlib, subprocess, sys, time
from yolocs.runtime.child_process import ChildProcess
def start_worker_and_sleep():
    worker = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    pathlib.Path("pids.tmp").write_text(f"{{os.getpid()}} {{worker.pid}}")
    os.rename("pids.tmp", "pids")
    time.sleep(100)
child = ChildProcess(start_worker_and_sleep, 100)
while not os.path.exists("pids") and not child.done:
    time.sleep(0.02)
print(open("pids").read(), flush=True)
{exit_statement}
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], env=build_cli_environment(), stdout=subprocess.PIPE
    ) as parent:
        have_exited = [wait_for_exit(int(pid)) for pid in parent.stdout.readline().split()]
        parent.kill()
    assert have_exited == [True, True]


def test_transient_failures_are_not_cached():
    persistent = {"eager": BenchmarkResult(2.0), "compiled": BenchmarkResult(1.0, "the loss differs")}
    save_autotune_results("key", persistent | {"graphed": BenchmarkResult(failure="out of memory", is_transient=True)})
    assert load_autotune_results("key") == persistent
