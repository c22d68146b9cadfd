"""End-to-end training runs of a tiny model: their output files, and resuming after an interruption at any point."""

import errno
import itertools
import json
import random
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch
import yaml
from support.helpers import (
    TINY_MODEL_YAML,
    build_cli_command,
    build_cli_environment,
    hash_directory,
    have_equal_weights,
    load_dataset_split,
    to_cli_flags,
    write_file,
)
from support.training import call_before_batch, make_raiser, read_results_csv, run_torchrun

import yolocs
from yolocs import YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.config.hyp import Hyp, HypOverrides
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.loading.batch_builder import BatchBuilder
from yolocs.data.splits import read_splits
from yolocs.evaluation.evaluator import Evaluator
from yolocs.heads.anchors import compute_best_ratios, parse_anchors, select_anchors
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.training import trainer
from yolocs.training.autotune.batch_size import estimate_max_batch_size
from yolocs.training.initialization.weights import transfer_weights
from yolocs.training.recipes import FastRecipe, PaperRecipe
from yolocs.training.train_step import TrainStep

LAST_PATH = Path("runs/train/exp/weights/last.pt")


def test_model_learns_and_run_directory_has_yolov5_layout(trained_run):
    assert trained_run.metrics["AP50"] > 0.3
    expected = {"hyp.yaml", "opt.yaml", "results.csv", "results.png", "labels.jpg", "labels_correlogram.jpg"}
    expected |= {"confusion_matrix.png", "metrics.json", *(f"{name}_curve.png" for name in ("P", "R", "F1", "PR"))}
    expected |= {
        name.format(index)
        for name in ("train_batch{}.jpg", "val_batch{}_labels.jpg", "val_batch{}_pred.jpg")
        for index in range(3)
    }
    assert expected <= {path.name for path in trained_run.folder.iterdir()}
    assert {
        len(cell) for line in (trained_run.folder / "results.csv").read_text().splitlines() for cell in line.split(",")
    } == {20}
    history = read_results_csv(trained_run.folder)
    assert ([metrics["epoch"] for metrics in history], len(history[0])) == (list(range(8)), 17)
    assert list(history[0])[12:] == ["x/lr1", "x/lr2", "train/cover_loss", "val/cover_loss", "metrics/confidence"]
    assert history[-1]["train/box_loss"] < 0.7 * history[0]["train/box_loss"]

    best, last = (torch.load(path, weights_only=True) for path in (trained_run.best, trained_run.last))
    assert (best["format_version"], best["names"][0], best["preprocessing"]["imgsz"]) == (2, "circle", 128)
    assert best["training"] is None is not last["training"]
    assert yolocs.val(weights=trained_run.best, noplots=True)["AP"] == pytest.approx(
        trained_run.metrics["AP"], abs=1e-4
    )


def test_tensorboard_logs_losses(trained_run):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    logged = events.EventAccumulator(str(trained_run.folder)).Reload().Scalars("train/box_loss")
    assert [event.value for event in logged] == pytest.approx(
        [metrics["train/box_loss"] for metrics in read_results_csv(trained_run.folder)], 1e-4
    )


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_resume_is_bit_exact_after_directory_move_and_worker_change(train_settings, recipe, monkeypatch):
    overrides = {"paper": "nominal_batch: 16", "fast": "windows: 1\ngentle_epochs: 2"}[recipe]
    hyp = write_file("hyp.yaml", f"warmup_min_steps: 4\nwarmup_epochs: 0\nmixup: 0.5\n{overrides}")
    settings = train_settings | dict(recipe=recipe, hyp=hyp, epochs=3, val_period=1, save_minutes=0, multi_scale=True)
    uninterrupted = yolocs.train(**settings, name="uninterrupted")
    with monkeypatch.context() as patch:
        call_before_batch(patch, 10, make_raiser(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            yolocs.train(**settings)
    # The `save_minutes` timer wrote this checkpoint during the second epoch.
    assert 6 < load_checkpoint(LAST_PATH).training_state["position"]["batch"] <= 10
    resumed = yolocs.train(resume=shutil.move("runs/train/exp", "elsewhere"), workers=2)
    assert resumed.folder.name == "elsewhere"
    assert have_equal_weights(resumed.last, uninterrupted.last)
    assert have_equal_weights(resumed.best, uninterrupted.best)
    assert read_results_csv(resumed.folder) == read_results_csv(uninterrupted.folder)


def wait_until(condition, process):
    """Poll until `condition()` is true. Fail if `process` exits first, or after a timeout of 120 seconds."""
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.0005)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_resume_is_bit_exact_after_twenty_sigkills(train_settings):
    """One process imports the libraries and forks each run, so that twenty starts take only seconds."""
    settings = {key: str(value) if isinstance(value, Path) else value for key, value in train_settings.items()}
    script = f"""
import os, sys, torch._dynamo, torch.utils.tensorboard, yolocs, yolocs.commands.train
torch.set_num_threads(1)
for line in sys.stdin:
    if (child := os.fork()) == 0:
        os.dup2(2, 1)
        yolocs.train(**({{"resume": "runs/train/exp"}} if line == "resume\\n" else dict({settings | dict(epochs=30, save_minutes=0)}, name=line.strip())))
        os._exit(0)
    print(child, flush=True)
    print(os.waitpid(child, 0)[1], flush=True)
"""  # noqa: E501
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
    with subprocess.Popen([sys.executable, "-c", script], env=build_cli_environment(), **pipes) as process:

        def start_run(command):
            print(command, file=process.stdin)
            return psutil.Process(int(process.stdout.readline()))

        rng, kills_during_save = random.Random(0), 0
        for kill_index in range(20):
            inode = LAST_PATH.stat().st_ino if kill_index else None
            child = start_run("resume" if kill_index else "exp")
            wait_until(lambda inode=inode: LAST_PATH.exists() and LAST_PATH.stat().st_ino != inode, process)
            time.sleep(rng.uniform(0, 0.06))
            if kill_index % 2:
                wait_until(lambda: any(LAST_PATH.parent.glob(".*.partial")), process)
            child.kill()
            assert int(process.stdout.readline()) == signal.SIGKILL
            kills_during_save += any(LAST_PATH.parent.glob(".*.partial"))
            assert load_checkpoint(LAST_PATH).training_state
        for command in ("resume", "uninterrupted"):
            start_run(command)
            assert int(process.stdout.readline()) == 0
    assert kills_during_save >= 3
    for name in ("last.pt", "best.pt"):
        assert have_equal_weights(LAST_PATH.with_name(name), Path("runs/train/uninterrupted/weights", name))
    assert Path("runs/train/exp/results.csv").read_text() == Path("runs/train/uninterrupted/results.csv").read_text()
    assert sorted(path.name for path in LAST_PATH.parent.iterdir()) == ["best.pt", "last.pt"]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_terminates_workers_and_prints_resume_command(train_settings, signal_number):
    arguments = build_cli_command("train", *to_cli_flags(train_settings | dict(epochs=10_000, workers=2)))
    pipes = dict(stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    # Background jobs inherit SIGINT as ignored.
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(arguments, env=build_cli_environment(), preexec_fn=restore_sigint, **pipes) as process:
        try:
            wait_until(LAST_PATH.exists, process)
            children = psutil.Process(process.pid).children(recursive=True)
            # From Python 3.14, tqdm's lock also starts the resource tracker of `multiprocessing`.
            workers = [child for child in children if "resource_tracker" not in child.cmdline()[-1]]
            with pytest.raises(YolocsError, match="another training process"):
                yolocs.train(resume=LAST_PATH)
        finally:
            process.send_signal(signal_number)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, len(workers), psutil.wait_procs(children, 5)[1]) == (130, 2, [])
    assert f"--resume {LAST_PATH}" in errors
    assert "Traceback" not in errors


def test_two_ranks_count_each_image_once_and_stop_early_together(train_settings, sample_directory):
    # Many of each rank's batches then have no labels.
    data = shutil.copytree(sample_directory, "mostly-background")
    for label in sorted(Path(data, "labels/train").iterdir())[3:]:
        label.unlink()
    Path(data, "images/train/train023.jpg").unlink()
    arguments = to_cli_flags(train_settings | dict(data=data, epochs=50, patience=1, workers=1, batch=2))
    result = run_torchrun(f"""
import itertools, yolocs.cli, yolocs.evaluation.evaluator as module
falling = itertools.count(0, -0.01)
module.Scores.fitness = property(lambda _: next(falling))
yolocs.cli.run_command(["train", *{arguments}])
""")
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("Stopped early") == 1
    assert [path.name for path in Path("runs/train").iterdir()] == ["exp"]
    distributed, single_process = json.loads(Path("runs/train/exp/metrics.json").read_text()), yolocs.val(noplots=True)
    assert distributed["images"] == 7
    assert [distributed[key] for key in ("instances", "AP", "AR100")] == pytest.approx(
        [single_process[key] for key in ("instances", "AP", "AR100")]
    )


def test_two_ranks_exit_when_one_fails(train_settings):
    result = run_torchrun(f"""
import os, yolocs.cli, yolocs.training.trainer as module
if os.environ["RANK"] == "1":
    module.Trainer._end_epoch = None
yolocs.cli.run_command(["train", *{to_cli_flags(train_settings | dict(epochs=10_000))}])
""")
    assert result.returncode != 0
    assert "'NoneType' object is not callable" in result.stderr


def test_divergence_stops_the_run_and_keeps_the_checkpoint(train_settings, monkeypatch):
    call_before_batch(monkeypatch, 8, lambda train_step: train_step.model.layers[0].conv.weight.data.fill_(np.inf))
    with pytest.raises(YolocsError, match="diverged"):
        yolocs.train(**train_settings)
    checkpoint = load_checkpoint(LAST_PATH)
    assert checkpoint.epoch == 0
    assert all(tensor.isfinite().all() for tensor in checkpoint.weights.values())


def test_full_disk_keeps_previous_checkpoint(train_settings, monkeypatch):
    save = torch.save

    def save_until_disk_full(content, file):
        if content["epoch"] == 0:
            return save(content, file)
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(torch, "save", save_until_disk_full)
    with pytest.raises(YolocsError, match="No space left"):
        yolocs.train(**train_settings)
    assert (load_checkpoint(LAST_PATH).epoch, list(LAST_PATH.parent.glob(".*"))) == (0, [])


def test_out_of_memory_error_suggests_batch_size(train_settings, monkeypatch):
    call_before_batch(monkeypatch, 0, make_raiser(torch.OutOfMemoryError()))
    with pytest.raises(YolocsError, match="try --batch-size 2, or -1"):
        yolocs.train(**train_settings)


def test_automatic_batch_size_depends_on_memory_and_image_size(train_settings, monkeypatch):
    model, cpu = Model(ModelConfig.load(train_settings["cfg"])), torch.device("cpu")
    monkeypatch.setattr("yolocs.runtime.device.get_free_memory", lambda: 2**30)
    small, large = (estimate_max_batch_size(model, size, cpu, torch.float32, Hyp.load()) for size in (64, 256))
    assert small == pytest.approx(16 * large, rel=0.05)
    monkeypatch.setattr("yolocs.runtime.device.get_free_memory", lambda: 2**23)
    run = yolocs.train(**train_settings | dict(batch=-1, epochs=1))
    assert (
        load_checkpoint(run.last).training_state["config"]["batch_size"]
        == estimate_max_batch_size(model, 64, cpu, torch.float32, Hyp.load(cover=1))
        < 16
    )


def test_exist_ok_backs_up_previous_run(train_settings):
    first = yolocs.train(**train_settings).best.read_bytes()
    second = yolocs.train(**train_settings, exist_ok=True, seed=1)
    assert (
        [path.read_bytes() for path in second.folder.glob("earlier-*/best.pt")] == [first] != [second.best.read_bytes()]
    )


def test_resume_rejects_immutable_flag(train_settings):
    run = yolocs.train(**train_settings)
    assert yolocs.train(**train_settings, resume=True).metrics["AP"] == pytest.approx(run.metrics["AP"])
    with pytest.raises(YolocsError, match="--epochs cannot change on resume"):
        yolocs.train(resume=True, epochs=5)
    with pytest.raises(YolocsError, match="weights only"):
        yolocs.train(resume=run.best)


def test_resume_treats_flag_with_default_value_as_explicit(train_settings):
    run = yolocs.train(**train_settings | dict(seed=3, compile="auto", save_period=1))
    with pytest.raises(YolocsError, match="--seed cannot change on resume: the run has 3"):
        yolocs.train(resume=True, seed=0)
    yolocs.train(resume=True, compile="off", seed=None, weights="")
    settings = yaml.safe_load((run.folder / "opt.yaml").read_text())
    assert (settings["compile"], settings["save_period"]) == ("off", 1)


@pytest.mark.parametrize("freeze", [[3], [0, 2]])
def test_frozen_layers_keep_their_weights(train_settings, trained_run, freeze):
    before = load_checkpoint(trained_run.best).weights
    after = load_checkpoint(yolocs.train(**train_settings, weights=trained_run.best, freeze=freeze).last).weights
    unchanged = [
        index
        for index in (0, 1, 2, 4)
        if torch.equal(*(weights[f"layers.{index}.conv.weight"] for weights in (before, after)))
    ]
    assert unchanged == ([0, 1, 2] if freeze == [3] else freeze)


def test_fine_tuning_lowers_learning_rate(train_settings, trained_run):
    tuned = yolocs.train(**train_settings | dict(epochs=1), weights=trained_run.best)
    scratch, fine_tuned = (load_checkpoint(run.last).training_state["hyp"]["muon_lr"] for run in (trained_run, tuned))
    assert fine_tuned < scratch / 2


def test_rect_single_class_cosine_and_saving_flags(train_settings, sample_directory, monkeypatch):
    shapes, train_batch, before = set(), TrainStep.train_batch, hash_directory(sample_directory)
    monkeypatch.setattr(
        TrainStep,
        "train_batch",
        lambda self, batch, *rest: shapes.add(batch.images.shape[1:3]) or train_batch(self, batch, *rest),
    )
    settings = dict(rect=True, single_cls=True, cos_lr=True, noval=True, save_period=1, optimizer="adam", cache="disk")
    run = yolocs.train(**train_settings | dict(imgsz=128, epochs=3), **settings)
    assert {(96, 128), (128, 96)} <= shapes
    assert (load_checkpoint(run.best).info.names, read_results_csv(run.folder)[-1]["train/cls_loss"]) == (("item",), 0)
    assert [np.isnan(metrics["val/box_loss"]) for metrics in read_results_csv(run.folder)] == [True, True, False]
    assert sorted(path.stem for path in run.best.parent.iterdir()) == ["best", "epoch1", "epoch2", "last"]
    assert list(yolocs.val(noplots=True)["per_class"]) == ["item"]
    assert hash_directory(sample_directory) == before


def mock_batch_durations(monkeypatch, durations=None):
    """Replace `time.monotonic` with a clock that only training batches advance, and return the clock.

    A batch takes 1 second, unless `durations` has a number of seconds for its index.
    """
    clock, indices, train_batch = SimpleNamespace(now=0.0), itertools.count(), TrainStep.train_batch

    def train_timed_batch(*arguments):
        clock.now += (durations or {}).get(next(indices), 1)
        return train_batch(*arguments)

    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    monkeypatch.setattr(TrainStep, "train_batch", train_timed_batch)
    return clock


def test_schedule_is_fitted_to_time_limit(train_settings, monkeypatch):
    clock = mock_batch_durations(monkeypatch)
    run = yolocs.train(**train_settings | dict(epochs=None, time=45 / 3600))
    learning_rates = [metrics["x/lr1"] for metrics in read_results_csv(run.folder)]
    assert 30 < clock.now <= 45
    assert learning_rates[-1] < 0.06 * max(learning_rates)


@pytest.mark.parametrize("stalls", [{1: 40}, {2: 40}, dict.fromkeys(range(1, 6), 8), {20: 40}, {"validation": 40}])
def test_stall_or_slow_start_does_not_end_timed_run_early(train_settings, monkeypatch, stalls):
    """`stalls` gives the seconds of a batch by its index, or of the first validation."""
    clock, stalls, evaluate = mock_batch_durations(monkeypatch, stalls), dict(stalls), Evaluator.evaluate

    def evaluate_with_stall(*arguments):
        clock.now += stalls.pop("validation", 0)
        return evaluate(*arguments)

    monkeypatch.setattr(Evaluator, "evaluate", evaluate_with_stall)
    yolocs.train(**train_settings | dict(epochs=None, time=100 / 3600))
    assert 80 < clock.now <= 100


def test_slow_start_does_not_inflate_remaining_time(train_settings, monkeypatch, capsys):
    clock = mock_batch_durations(monkeypatch, {0: 3600})  # The first batch takes an hour, as if it were compiled.
    yolocs.train(**train_settings | dict(epochs=2, noval=True))
    first_epoch = next(line.split() for line in capsys.readouterr().out.splitlines() if " 0/1 " in line)
    assert first_epoch[-1] == f"00:{(clock.now - 3599) / 2:02.0f}"


def test_mixed_precision_trains(train_settings, monkeypatch):
    exact = read_results_csv(yolocs.train(**train_settings).folder)[0]
    monkeypatch.setattr(trainer, "get_half_dtype", lambda _: torch.bfloat16)
    mixed = read_results_csv(yolocs.train(**train_settings | dict(noamp=False, precision="bf16", epochs=1)).folder)[0]
    assert mixed["train/box_loss"] != exact["train/box_loss"] == pytest.approx(mixed["train/box_loss"], rel=0.1)


def test_compile_failure_falls_back_to_eager_mode(train_settings, monkeypatch, capsys):
    compile = torch.compile
    monkeypatch.setattr(
        torch, "compile", lambda function, **_: compile(function, backend=make_raiser(OSError("no compiler")))
    )
    assert have_equal_weights(yolocs.train(**train_settings, compile=True).last, yolocs.train(**train_settings).last)
    assert "compiling failed" in capsys.readouterr().err


@pytest.mark.parametrize("head", ["ADH", "Detect"])
def test_head_weights_transfer_by_class_name(head, trained_run):
    model_config = ModelConfig.load(write_file("model.yaml", TINY_MODEL_YAML.replace("ADH", head)))
    source, target = Model(model_config).eval(), Model(model_config.changed(nc=3)).eval()
    checkpoint = load_checkpoint(trained_run.best)
    checkpoint = replace(checkpoint, model_config=model_config, weights=source.state_dict())
    transfer_weights(checkpoint, target, ("star", "new", "circle"), True)
    images = torch.rand(1, 3, 64, 64)
    torch.testing.assert_close(
        target(images)[0][..., [0, 1, 2, 3, 4, 5, 7]], source(images)[0][..., [0, 1, 2, 3, 4, 8, 5]]
    )


def test_autoanchor_replaces_only_anchors_that_fit_badly(sample_directory):
    dataset = read_splits(locate_dataset(str(sample_directory)), ["train"])["train"]
    default_anchors = parse_anchors(ModelConfig.load("yolocs-n").setting("anchors"), 3)
    assert select_anchors(default_anchors, (8, 16, 32), dataset, 320, 4, 0) is default_anchors
    fitted = select_anchors(default_anchors * 20, (8, 16, 32), dataset, 320, 4, 0).reshape(-1, 2)
    assert compute_best_ratios(dataset.get_box_sizes(320), fitted).mean() > 0.85
    assert (np.diff(fitted.prod(axis=1)) >= 0).all()


@pytest.mark.parametrize(("size", "batch", "mixup"), [("n", 128, 0), ("s", 64, 0), ("m", 40, 0.1), ("l", 24, 0.1)])
def test_paper_recipe_depends_on_model_size(size, batch, mixup, sample_directory):
    model_config = ModelConfig.load(f"yolocs-{size}")
    recipe = PaperRecipe(
        model_config, load_dataset_split(sample_directory), load_dataset_split(sample_directory, "val"), on_cpu=False
    )
    assert recipe.choose_batch_size() == batch
    assert [replace(recipe, world_size=world_size).choose_batch_size() for world_size in (2, 8)] == [
        max(batch, 32),
        128,
    ]
    hyp = recipe.resolve_hyp(HypOverrides())
    assert hyp.copy_paste == hyp.mixup == mixup
    assert hyp.windows == hyp.gentle_epochs == hyp.cover == 0


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [("", 1), ("windows=0", 0), ("mixup=0.1", 0), ("mosaic=0", 0), ("hyp.fast-large-objects.yaml", 0)],
)
def test_crops_replace_mosaics_unless_overridden(sample_directory, overrides, expected):
    dataset = load_dataset_split(sample_directory)
    hyp = FastRecipe(ModelConfig.load("yolocs-n"), dataset, dataset, on_cpu=True).resolve_hyp(
        HypOverrides.from_arguments(overrides.split())
    )
    assert hyp.windows == expected


def test_batch_norm_is_frozen_for_final_fraction_across_resume(train_settings):
    settings = train_settings | dict(
        recipe="fast", epochs=5, val_period=1, save_period=1, hyp={"frozen_norm_share": 0.4}
    )
    uninterrupted = yolocs.train(**settings)
    epochs = [uninterrupted.last.with_name(f"epoch{epoch}.pt") for epoch in (1, 2, 3, 4)]
    before, frozen, _, last = (load_checkpoint(path).training_state["learner"]["model"] for path in epochs)
    for key in (key for key in last if ".norm." in key and last[key].is_floating_point()):
        assert not torch.equal(before[key], frozen[key])
        assert torch.equal(frozen[key], last[key]) == ("running" in key)
    assert have_equal_weights(yolocs.train(resume=epochs[2]).last, uninterrupted.last)


def test_phases_are_crops_then_mosaics_then_whole_images(train_settings, monkeypatch):
    build_batch, specs = BatchBuilder.__call__, []
    monkeypatch.setattr(
        BatchBuilder, "__call__", lambda self, spec, out: specs.append(spec) or build_batch(self, spec, out)
    )
    hyp = write_file("hyp.yaml", "windows: 1\ngentle_epochs: 2\nno_mosaic_share: 0.25\nnorm_images: 0")
    yolocs.train(**train_settings | dict(epochs=4, imgsz=128), recipe="fast", hyp=hyp, workers=0)
    phases = [((64, 64), "crops")] * 12 + [((128, 128), "mosaic")] * 6 + [((128, 128), "whole")] * 6
    assert [(spec.shape, spec.phase.layout) for spec in specs] == phases


def test_run_that_counted_duplicate_images_resumes_with_them(train_settings, monkeypatch):
    data = Path(shutil.copytree(train_settings["data"], "data"))
    for path in (min(data.glob("images/train/*")), min(data.glob("labels/train/*"))):
        shutil.copy(path, path.with_stem("duplicate"))
    with monkeypatch.context() as patch:
        patch.setattr("yolocs.data.splits.drop_copies", lambda dataset: dataset)
        uninterrupted = yolocs.train(**train_settings | dict(data=data, epochs=3), save_period=1)
    assert have_equal_weights(yolocs.train(resume=uninterrupted.last.with_name("epoch1.pt")).last, uninterrupted.last)
