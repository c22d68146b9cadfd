"""Helpers that run, interrupt and inspect training."""

import csv
import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

import yolocs
from support.helpers import build_cli_environment, write_file
from yolocs.data.loading.loader import pad_targets
from yolocs.structures import Batch
from yolocs.training.schedule import ScheduleValues
from yolocs.training.train_step import TrainStep

PEAK_SCHEDULE_VALUES = ScheduleValues(1, 1, 0.937, 1)
SMALL_MODEL_YAML = """
anchors: [[10, 10, 14, 18, 18, 14]]
backbone: [[-1, 1, Conv, [8, 3, 2]], [-1, 1, Conv, [8, 3, 2]], [-1, 1, Conv, [16, 3, 2]]]
head: [[-1, 1, Detect, [nc, anchors]]]
"""


def make_train_batch(seeds):
    """Return a batch with one random 64 px image for each of `seeds`.

    Every image has the same boxes, so that means over positive matches weight the images equally.
    """
    pixels = np.stack([np.random.default_rng(seed).integers(0, 256, (64, 64, 3), np.uint8) for seed in seeds])
    boxes = [[slot, 1, 0.4, 0.6, size, size] for slot in range(len(seeds)) for size in (0.2, 0.7)]
    return Batch(torch.from_numpy(pixels), pad_targets(np.array(boxes)), torch.full((len(pixels), 3), 1.01))


def read_results_csv(run_directory):
    """Return the metrics of each epoch, keyed by column name."""
    with open(Path(run_directory, "results.csv")) as file:
        return [{key.strip(): float(value) for key, value in line.items()} for line in csv.DictReader(file)]


def call_before_batch(monkeypatch, batch_index, action):
    """Call `action(train_step)` before the batch with `batch_index`, counted from this call in this process."""
    train_batch, calls = TrainStep.train_batch, itertools.count()

    def train_batch_with_action(self, *arguments):
        if next(calls) == batch_index:
            action(self)
        return train_batch(self, *arguments)

    monkeypatch.setattr(TrainStep, "train_batch", train_batch_with_action)


def make_raiser(error):
    """Return a function that accepts any positional arguments and raises `error`."""

    def raise_error(*_):
        raise error

    return raise_error


def run_torchrun(script):
    """Run the Python source `script` in two ranks over the loopback interface, and return the completed process."""
    launcher = ["-m", "torch.distributed.run", "--nnodes=1", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    launcher += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", write_file("script.py", script)]
    options = dict(
        env=build_cli_environment() | {"GLOO_SOCKET_IFNAME": "lo"}, capture_output=True, text=True, timeout=200
    )
    return subprocess.run([sys.executable, *launcher], **options)


def train_until_interrupt(batch_count, **settings):
    """Train for `batch_count` batches, and then interrupt the run with KeyboardInterrupt."""

    class InterruptCallback(yolocs.Callback):
        calls = itertools.count()

        def on_batch(self, batch):
            if next(self.calls) == batch_count:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        yolocs.train(**settings, callbacks=[InterruptCallback()])


def resolve_recipe(**settings):
    """Return the recipe name, optimizer name and hyperparameters that a run with `settings` starts with."""
    train_until_interrupt(0, **settings, name="probe", exist_ok=True)
    options, hyp = (yaml.safe_load(Path("runs/train/probe", name).read_text()) for name in ("opt.yaml", "hyp.yaml"))
    return options["recipe"], options["optimizer"], hyp
