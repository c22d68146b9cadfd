"""Tests that compare a CUDA GPU with the CPU. They need no data, and run with `pytest -m gpu`."""

import subprocess
import time
from pathlib import Path

import pytest
import torch
from support.helpers import build_cli_command, build_cli_environment

import yolocs
from yolocs.checkpoint import load_checkpoint


@pytest.fixture(scope="session", autouse=True)
def gpu(private_environment):
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU, and a session of GPU tests alone: pytest -m gpu")
    return torch.device("cuda", 0)


@pytest.fixture(scope="session")
def resumed_run(gpu, tmp_path_factory):
    """A run of yolocs-n on the sample dataset that was resumed after SIGTERM, and the epoch at which it stopped."""
    project = tmp_path_factory.mktemp("gpu")
    arguments = build_cli_command(
        "train", "--data", "sample", "--cfg", "yolocs-n", "--epochs", 12, "--project", project
    )
    with subprocess.Popen([*arguments, "--workers", "2"], env=build_cli_environment()) as process:
        while process.poll() is None and not Path(project, "exp/weights/best.pt").exists():
            time.sleep(0.05)
        time.sleep(0.2)
        process.terminate()
    stopped_epoch = load_checkpoint(project / "exp/weights/last.pt").epoch
    return yolocs.train(resume=project / "exp"), stopped_epoch


@pytest.fixture(scope="session")
def checkpoint_path(resumed_run):
    return resumed_run[0].best
