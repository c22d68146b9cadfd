"""The training step: its gradient scale, schedule and optimizers, and the absence of host synchronization."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.multiprocessing
from support.helpers import make_step_settings
from support.training import PEAK_SCHEDULE_VALUES, make_train_batch

from yolocs.config.hyp import Hyp
from yolocs.data.loading.loader import jitter_color
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.training.optim.build import apply_schedule
from yolocs.training.optim.muon import Muon, orthogonalize_tensors
from yolocs.training.schedule import Schedule
from yolocs.training.train_step import TrainStep


def build_train_step(config_path, optimizer="SGD", device="cpu", world_size=1, hyp=None):
    torch.manual_seed(0)
    model = Model(ModelConfig.load(config_path)).move_to_device(torch.device(device))
    return TrainStep(model, make_step_settings(optimizer), hyp or Hyp.load(), 5e-4, world_size)


def compute_update(train_step, batches):
    """Accumulate `batches`, each a range of image seeds, into one step, and return the flat parameter change."""
    # Eval mode freezes BatchNorm, whose statistics would depend on the batch size.
    train_step.model.eval()
    before = torch.cat([parameter.detach().flatten() for parameter in train_step.model.parameters()])
    for index, seeds in enumerate(batches):
        train_step.train_batch(make_train_batch(seeds), PEAK_SCHEDULE_VALUES, step=index == len(batches) - 1)
    return torch.cat([parameter.detach().flatten() for parameter in train_step.model.parameters()]) - before


def run_rank(rank, config_path, directory):
    """Train on this rank's half of 64 images, and save the update in `directory`."""
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", f"file://{directory}/rendezvous", rank=rank, world_size=2)
    batches = [range(rank, 32, 2), range(32 + rank, 64, 2)]
    torch.save(compute_update(build_train_step(config_path, world_size=2), batches), f"{directory}/{rank}.pt")
    torch.distributed.destroy_process_group()


def test_accumulation_and_two_ranks_match_single_batch_update(tiny_config, tmp_path, monkeypatch):
    expected = compute_update(build_train_step(tiny_config), [range(64)])
    assert expected.norm() > 0.01
    accumulated = compute_update(
        build_train_step(tiny_config), [range(start, start + 16) for start in range(0, 64, 16)]
    )
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(run_rank, (tiny_config, tmp_path), 2)
    for update in (accumulated, torch.load("0.pt"), torch.load("1.pt")):
        assert (update - expected).norm() < 1e-3 * expected.norm()


@pytest.mark.parametrize("optimizer", ["SGD", "AdamW", "Muon"])
def test_step_never_reads_from_device(tiny_config, optimizer):
    """The meta device has no values, so any `.item()`, boolean mask or data-dependent shape raises."""
    train_step = build_train_step(tiny_config, optimizer, "meta", hyp=replace(Hyp.load(), clip_norm=10, cover=1))
    batch = make_train_batch(range(4)).to("meta")
    terms = train_step.train_batch(batch, PEAK_SCHEDULE_VALUES, step=True, shape=(96, 96))
    assert (terms.shape, train_step.ema.updates) == ((4,), 1)
    with pytest.raises(RuntimeError):
        terms[0].item()


@pytest.mark.parametrize(
    ("batch", "accumulate", "decay"),
    [(16, 4, 5e-4), (24, 3, 5.625e-4), (40, 2, 6.25e-4), (48, 1, 3.75e-4), (64, 1, 5e-4), (128, 1, 1e-3)],
)
def test_accumulation_and_weight_decay_depend_on_batch_size(batch, accumulate, decay):
    schedule = Schedule(Hyp.load(), batch, 1000, 300_000)
    assert (schedule.get_values(0).accumulation_steps, schedule.get_values(5000).accumulation_steps) == (1, accumulate)
    assert schedule.weight_decay == pytest.approx(decay)


@pytest.mark.parametrize("cosine", [False, True])
def test_optimizer_receives_paper_learning_rates(tiny_config, cosine):
    batches_per_epoch, (sgd,) = 1849, build_train_step(tiny_config).optimizers
    schedule = Schedule(Hyp.load(), 64, batches_per_epoch, 300 * batches_per_epoch, cosine)
    assert schedule.warmup_batches == 5547
    for batch in (0, 1, 900, 1849, 5000, 5547, 5548, 200_000, 300 * batches_per_epoch - 1):
        progress = batch // batches_per_epoch / 300
        learning_rate = 0.01 * (
            1 - 0.99 * (1 - math.cos(math.pi * progress)) / 2 if cosine else (1 - progress) * 0.99 + 0.01
        )
        apply_schedule([sgd], schedule.get_values(batch))
        expected = [np.interp(batch, [0, 5547], [start, learning_rate]) for start in (0, 0, 0.1)]
        assert [group["lr"] for group in sgd.param_groups] == pytest.approx(expected)
        assert sgd.param_groups[0]["momentum"] == pytest.approx(np.interp(batch, [0, 5547], [0.8, 0.937]))
    assert cosine or learning_rate == pytest.approx(1.33e-4)
    assert [Schedule(Hyp.load(), 16, 13, batches).warmup_batches for batches in (390, 3900)] == [195, 1000]


@pytest.mark.parametrize("optimizer", ["SGD", "AdamW", "Muon"])
def test_every_parameter_is_in_one_group_and_only_convolutions_decay(tiny_config, optimizer):
    train_step = build_train_step(tiny_config, optimizer)
    groups = [group for member in train_step.optimizers for group in member.param_groups]
    for name, parameter in train_step.model.named_parameters():
        (group,) = (group for group in groups if any(parameter is member for member in group["params"]))
        assert (group["weight_decay"] > 0) == (parameter.dim() == 4)
        assert (group["role"] == "biases") == name.endswith("bias")


@pytest.mark.parametrize("parameter_name", ["layers.1.conv.weight", "layers.1.norm.bias"])
def test_gradient_overflow_in_either_optimizer_skips_both(tiny_config, parameter_name):
    train_step = build_train_step(tiny_config, "Muon", hyp=replace(Hyp.load(), clip_norm=10))
    train_step.scaler = torch.GradScaler("cpu", 1024)
    before = copy.deepcopy(dict(train_step.model.named_parameters()))
    hook = train_step.model.get_parameter(parameter_name).register_hook(lambda gradient: gradient + math.inf)
    train_step.train_batch(make_train_batch(range(4)), PEAK_SCHEDULE_VALUES, step=True)
    torch.testing.assert_close(dict(train_step.model.named_parameters()), before, rtol=0, atol=0)
    assert train_step.scaler.get_scale() == 512
    hook.remove()
    train_step.train_batch(make_train_batch(range(4)), PEAK_SCHEDULE_VALUES, step=True)
    assert 0 < (train_step.model.get_parameter(parameter_name) - before[parameter_name]).norm() < math.inf


def test_ema_averages_weights_and_batch_norm_statistics(tiny_config):
    train_step = build_train_step(tiny_config)
    expected = {
        key: tensor.clone() for key, tensor in train_step.model.state_dict().items() if tensor.is_floating_point()
    }
    for updates in (1, 2, 1500, 40_000):
        train_step.ema.updates = updates - 1
        train_step.train_batch(make_train_batch(range(4)), PEAK_SCHEDULE_VALUES, step=True)
        decay, state = 0.9999 * (1 - math.exp(-updates / 2000)), train_step.model.state_dict()
        expected = {key: decay * tensor + (1 - decay) * state[key] for key, tensor in expected.items()}
    torch.testing.assert_close({key: train_step.ema.model.state_dict()[key] for key in expected}, expected)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-3), (torch.bfloat16, 0.04)])
def test_orthogonalization_applies_polynomial_to_singular_values(dtype, tolerance):
    torch.manual_seed(0)
    shapes = [(16, 16, 1, 1), (16, 16, 3, 3), (48, 8, 1, 1), (16, 24, 1, 1), (24, 16, 1, 1), (16, 4, 3, 3)] * 2
    filters = [torch.randn(shape) * 3**index for index, shape in enumerate(shapes)]
    results = [tensor.clone(memory_format=torch.channels_last) for tensor in filters[:6]] + copy.deepcopy(filters[6:])
    orthogonalize_tensors(results, dtype)
    for original, result in zip(filters, results, strict=True):
        u, values, v = torch.linalg.svd(original.flatten(1).double(), full_matrices=False)
        values = values / values.norm()
        for _ in range(3):
            values = 3.4445 * values - 4.7750 * values**3 + 2.0315 * values**5
        torch.testing.assert_close(result.flatten(1).double(), u * values @ v, rtol=0, atol=tolerance)


def test_muon_matches_torch_muon_on_flattened_weights():
    torch.manual_seed(0)
    start = torch.randn(24, 2, 3, 3)
    actual, expected = torch.nn.Parameter(start.clone()), torch.nn.Parameter(start.flatten(1).clone())
    optimizers = (
        Muon([{"params": [actual], "lr": 0.1}], 0.9, 0.1, torch.float32),
        torch.optim.Muon([expected], 0.1, 0.1, 0.9, ns_steps=3),
    )
    for _ in range(3):
        actual.grad = torch.randn_like(start)
        expected.grad = actual.grad.flatten(1).clone()
        for optimizer in optimizers:
            optimizer.step()
    # `torch.optim.Muon` computes in bf16.
    assert (actual.flatten(1) - expected).norm() < 0.05 * (actual - start).norm()


def test_updated_batch_norm_statistics_match_ema_weights(tiny_config):
    train_step, batch = build_train_step(tiny_config, "Muon"), make_train_batch(range(4))
    train_step.update_bn_statistics([batch])
    stem = train_step.ema.model.layers[0]
    features = stem.conv(jitter_color(batch.images, batch.hsv_gains))
    torch.testing.assert_close(stem.norm.running_mean, features.mean((0, 2, 3)))
    torch.testing.assert_close(stem.norm.running_var, features.var((0, 2, 3)))
    assert not stem.training
