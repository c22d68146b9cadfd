"""Autotuning with real compilation or several ranks. The tests take a minute or two, and need a C++ compiler."""

import re

import torch
from support.helpers import to_cli_flags, write_file
from support.training import SMALL_MODEL_YAML, run_torchrun

import yolocs
from yolocs.checkpoint import load_checkpoint

PLUGIN_SOURCE = """
import torch, yolocs

@yolocs.register_block
class Halve(torch.nn.Module):
    def forward(self, x):
        return x / 2
"""


def test_autotuning_selects_the_faster_of_the_eager_and_compiled_steps(train_settings, capsys):
    cfg = write_file("halved.yaml", SMALL_MODEL_YAML.replace("[16, 3, 2]]]", "[16, 3, 2]], [-1, 1, Halve, []]]"))
    settings = dict(cfg=cfg, plugin=write_file("halve.py", PLUGIN_SOURCE), epochs=1, hyp={"nominal_batch": 8})
    run = yolocs.train(**train_settings | settings, speed_trial=True)
    output = capsys.readouterr().out
    times = {mode: float(ms) for mode, ms in re.findall(r"fp32, (eager|compiled) +([\d.]+) ms per batch", output)}
    assert times.keys() == {"eager", "compiled"}, output
    selected = re.search(r"step: +fp32, (\w+)", output)[1]
    assert times[selected] <= 1.03 * min(times.values()) + 0.1
    assert load_checkpoint(run.last).training_state["step_mode"]["mode"]["compiled"] == (selected == "compiled")


def test_all_ranks_reject_a_mode_that_crashes_on_one_rank(train_settings, pytestconfig):
    """The compiled step of rank 1 crashes while rank 0 is blocked. The graphed step is compared with the DDP step."""
    settings = dict(cfg=write_file("small.yaml", SMALL_MODEL_YAML), epochs=2, hyp="nominal_batch=8", speed_trial=True)
    result = run_torchrun(f"""
import os, sys, time, torch, yolocs.cli
sys.path.append({str(pytestconfig.rootpath / "tests")!r})
from support.replayed_graphs import install_fake_cuda_graphs
from yolocs.training import trainer
from yolocs.training.step_modes import StepMode
from yolocs.training.autotune import autotuner
from yolocs.training.train_step import TrainStep

def build_step(*arguments, mode):
    if mode.compiled:
        os._exit(7) if os.environ["RANK"] == "1" else time.sleep(1000)
    install_fake_cuda_graphs()
    return TrainStep(*arguments, mode=mode)

def fit(self, fit=trainer.Trainer.fit):
    fit(self)
    weights = torch.cat([parameter.flatten() for parameter in self.train_step.model.parameters()])
    torch.save((self.train_step.cuda_graphs.count, weights), os.environ["RANK"] + ".pt")

trainer.TrainStep, trainer.Trainer.fit = build_step, fit
autotuner.MIN_GAIN = -1000  # The last mode that passes is selected.
modes = [StepMode("fp32"), StepMode("fp32", graphed=True), StepMode("fp32", compiled=True)]
autotuner.list_allowed_modes = lambda *_: modes
yolocs.cli.run_command(["train", *{to_cli_flags(train_settings | settings)}])
""")
    assert result.returncode == 0, result.stderr
    assert re.search("fp32, compiled +rejected: crashed: exit status 7", result.stdout), result.stdout
    assert result.stdout.count("step:    fp32, eager, CUDA graphs") == 1, result.stdout
    (cuda_graph_count, weights_0), (_, weights_1) = torch.load("0.pt"), torch.load("1.pt")
    assert cuda_graph_count
    assert torch.equal(weights_0, weights_1)
