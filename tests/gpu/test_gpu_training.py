"""Training on a GPU: results against the CPU's, host synchronization, CUDA graphs and compilation."""

import copy
import itertools

import pytest
import torch
from support.helpers import load_dataset_split, run_cli

import yolocs
from yolocs.checkpoint import load_checkpoint
from yolocs.config.command_settings import TrainSettings
from yolocs.config.hyp import Hyp
from yolocs.data.loading.augment import Augmenter
from yolocs.data.loading.batch_builder import AugmentationPhase, BatchBuilder, BatchSampler, BatchSpec
from yolocs.data.loading.image_cache import ImageCache
from yolocs.data.loading.loader import get_max_batch_bytes, load_batches
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.distributed import DistributedContext
from yolocs.training.schedule import ScheduleValues
from yolocs.training.step_modes import StepMode
from yolocs.training.train_step import TrainStep

pytestmark = pytest.mark.gpu
CPU, IMAGE_SIZE, LR_VALUES = torch.device("cpu"), 192, ScheduleValues(0.01, 0.01, 0.9, 1)


@pytest.fixture(scope="module")
def builder():
    dataset = load_dataset_split("sample")
    cache = ImageCache(dataset, IMAGE_SIZE, "off", DistributedContext())
    return BatchBuilder(Augmenter(dataset, Hyp.load(), IMAGE_SIZE, cache), 0)


@pytest.fixture(scope="module")
def batch(builder):
    spec = BatchSpec(0, list(range(16)), (IMAGE_SIZE, IMAGE_SIZE), AugmentationPhase("mosaic"))
    return next(load_batches(builder, [spec], CPU))


@pytest.fixture
def model(checkpoint_path):
    return load_checkpoint(checkpoint_path).model().train()


def build_step(model, device, mode, optimizer="SGD"):
    settings = TrainSettings(recipe="paper", batch_size=16, imgsz=IMAGE_SIZE, optimizer=optimizer, val_period=1)
    return TrainStep(copy.deepcopy(model).move_to_device(device), settings, Hyp.load(), 5e-4, mode=mode)


def train_on_sample(*flags):
    """Train yolocs-n on the sample dataset through the CLI, and return stdout and stderr."""
    result = run_cli(
        "train", "--data", "sample", "--cfg", "yolocs-n", "--epochs", 12, "--workers", 2, "--noplots", *flags
    )
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def test_interrupted_run_resumes_and_converges(resumed_run):
    run, stopped_epoch = resumed_run
    assert stopped_epoch < load_checkpoint(run.last).epoch == 11
    assert run.metrics["AP50"] > 0.8


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_mixed_precision_loss_equals_the_cpu_loss(model, batch, gpu, precision):
    expected = build_step(model, CPU, StepMode("fp32")).train_batch(batch, LR_VALUES, step=False)
    actual = build_step(model, gpu, StepMode(precision)).train_batch(batch.to(gpu), LR_VALUES, step=False)
    torch.testing.assert_close(actual.cpu(), expected, rtol=0.05, atol=0)


@pytest.mark.parametrize(("precision", "optimizer"), [("bf16", "SGD"), ("bf16", "Muon"), ("fp16", "SGD")])
def test_step_never_synchronizes_with_the_host(model, batch, gpu, precision, optimizer):
    train_step, batch = build_step(model, gpu, StepMode(precision), optimizer), batch.to(gpu)
    train_step.train_batch(batch, LR_VALUES, step=True)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss_terms = train_step.train_batch(batch, LR_VALUES, step=True)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss_terms.isfinite().all()


def test_pinned_batches_from_workers_equal_those_built_on_the_cpu(builder, gpu):
    sampler = BatchSampler(load_dataset_split("sample"), 8, IMAGE_SIZE, 32, False, 0, DistributedContext())
    all_specs = sampler.iter_specs(0, lambda index: AugmentationPhase("crops" if index < 10 else "mosaic"))
    specs = list(itertools.islice(all_specs, 24))
    actual = list(load_batches(builder, specs, gpu, 2, get_max_batch_bytes(sampler)))
    torch.testing.assert_close(actual, list(load_batches(builder, specs, CPU)), rtol=0, atol=0, check_device=False)


def test_graphed_fp16_run_converges_through_crops_mosaics_and_short_batches():
    output = train_on_sample(
        "--cuda-graphs", "--precision", "fp16", "--batch", 12, "--hyp", "windows=1", "gentle_epochs=4"
    )
    assert "capturing a CUDA graph failed" not in output
    assert yolocs.val(noplots=True)["AP50"] > 0.8


def test_every_uncompiled_mode_passes_the_speed_trial_with_accumulation():
    output = train_on_sample("--speed-trial", "--epochs", 1, "--compile", "off", "--hyp", "nominal_batch=16")
    assert output.count("ms per batch") == 4, output


def test_compiled_step_gives_the_eager_loss(tiny_config, batch, gpu):
    model, batch = Model(ModelConfig.load(tiny_config)), batch.to(gpu)
    steps = [build_step(model, gpu, StepMode("bf16", compiled, compiled)) for compiled in (False, True)]
    expected, actual = ([step.train_batch(batch, LR_VALUES, step=True) for _ in range(5)][-1] for step in steps)
    assert not steps[1].failure
    torch.testing.assert_close(actual, expected, rtol=0.05, atol=0)


@pytest.mark.parametrize("flags", [["--sync-bn"], ["--speed-trial", "--compile", "off", "--precision", "fp16"]])
def test_two_gpus_converge(flags):
    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    assert "rejected:" not in train_on_sample("--device", "0,1", *flags)
    assert yolocs.val(noplots=True)["AP50"] > 0.8
