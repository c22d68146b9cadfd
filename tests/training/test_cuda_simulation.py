"""The GPU code paths that can be tested without a GPU: on fake CUDA tensors, and with simulated CUDA graphs."""

import copy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support.helpers import make_step_settings
from support.replayed_graphs import FakeCudaGraph, install_fake_cuda_graphs
from support.training import PEAK_SCHEDULE_VALUES, make_train_batch
from torch._subclasses import FakeTensorMode

from yolocs import Detector
from yolocs.config.hyp import Hyp
from yolocs.inference.backends import cuda_graphs
from yolocs.io.images.codec import read_image
from yolocs.nn.blocks import Concat
from yolocs.nn.conv_merging import copy_and_merge_convs
from yolocs.nn.model import Model, to_input
from yolocs.nn.model_config import ModelConfig
from yolocs.training.step_modes import StepMode, list_allowed_modes
from yolocs.training.train_step import TrainStep


@pytest.fixture
def cuda_with_bf16(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    monkeypatch.setattr(torch.cuda.amp.common, "amp_definitely_not_available", lambda: False)


@pytest.mark.filterwarnings("ignore:Accessing the data pointer of FakeTensor")
@pytest.mark.skipif(not torch.version.cuda, reason="this PyTorch has no CUDA autocast")
@pytest.mark.parametrize(("precision", "optimizer"), [("bf16", "Muon"), ("fp16", "AdamW")])
def test_step_and_detection_run_on_fake_cuda_tensors(tiny_config, precision, optimizer, cuda_with_bf16, monkeypatch):
    """Fake tensors raise on mixed devices and on host reads, and use CUDA autocast. They have no backward pass."""
    model, device, concat_dtypes = Model(ModelConfig.load(tiny_config)), torch.device("cuda", 0), []
    detector, batch = copy_and_merge_convs(model.copy_and_fuse()), make_train_batch(range(2))

    def set_zero_gradients(_):
        for parameter in model.parameters():
            parameter.grad = torch.zeros_like(parameter)

    monkeypatch.setattr(torch.Tensor, "backward", set_zero_gradients)
    with FakeTensorMode(allow_non_fake_inputs=True) as fake, torch.no_grad():
        for module in (*model.modules(), *detector.modules()):
            for name, tensor in (*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)):
                moved = fake.from_tensor(tensor.detach()).to(device)
                setattr(module, name, torch.nn.Parameter(moved) if isinstance(tensor, torch.nn.Parameter) else moved)
            if isinstance(module, Concat):
                module.register_forward_hook(lambda _, __, output: concat_dtypes.append(output.dtype))
        mode, hyp = StepMode(precision), Hyp.load("hyp.fast.yaml", clip_norm=10)
        train_step, batch = TrainStep(model, make_step_settings(optimizer), hyp, 5e-4, mode=mode), batch.to(device)
        loss_terms = train_step.train_batch(batch, PEAK_SCHEDULE_VALUES, step=True)
        assert concat_dtypes == [mode.dtype]  # The upsampled input has not promoted the output to FP32.
        predictions = detector.head.decode(detector(to_input(batch.images)))
    assert (loss_terms.device, loss_terms.dtype, train_step.ema.updates) == (device, torch.float32, 1)
    assert (predictions.device, predictions.shape) == (device, (2, 3 * (64 + 16 + 4), 10))


@pytest.mark.parametrize(
    ("flags", "expected_count", "expected_last"),
    [
        ({}, 8, "fp16, compiled, CUDA graphs"),
        (dict(compile=False, precision="bf16"), 2, "bf16, eager, CUDA graphs"),
        (dict(noamp=True, cuda_graphs="off"), 2, "fp32, compiled"),
        (dict(sync_bn=True), 4, "fp16, compiled"),
        (dict(multi_scale=True), 1, "bf16, eager"),
        (dict(speed_trial="off", cuda_graphs=True, precision="fp16"), 1, "fp16, eager, CUDA graphs"),
    ],
)
def test_flags_limit_the_allowed_modes(flags, expected_count, expected_last, cuda_with_bf16):
    settings = replace(make_step_settings("SGD"), **{"noamp": False} | flags)
    modes = list_allowed_modes(settings, torch.device("cuda"), 2)
    assert (len(modes), str(modes[-1])) == (expected_count, expected_last)


def build_eager_and_graphed_steps(model, optimizer, hyp):
    modes = [StepMode("fp32", graphed=graphed) for graphed in (False, True)]
    return [TrainStep(copy.deepcopy(model), make_step_settings(optimizer), hyp, 5e-4, mode=mode) for mode in modes]


def test_replayed_steps_equal_eager_steps(tiny_config, monkeypatch):
    """The batches, learning rates and loss scales change, gradients accumulate, and every third batch is smaller."""
    install_fake_cuda_graphs(monkeypatch.setattr)
    model = Model(ModelConfig.load(tiny_config)).move_to_device(torch.device("cpu"))
    eager, graphed = build_eager_and_graphed_steps(model, "Muon", Hyp.load("hyp.fast.yaml"))
    expected_losses, actual_losses = [], []
    for train_step, losses in ((eager, expected_losses), (graphed, actual_losses)):
        train_step.scaler = torch.GradScaler("cpu", 4, growth_interval=2)
        for index in range(9):
            batch = make_train_batch(range(index, index + (2 if index % 3 == 2 else 3)))
            schedule_values = replace(PEAK_SCHEDULE_VALUES, weight_lr_factor=1 / (index + 1))
            losses.append(train_step.train_batch(batch, schedule_values, step=index % 2 == 1))
    assert [cuda_graph.replay_count for cuda_graph, *_ in graphed.cuda_graphs._graphs.values()] == [4, 1]
    torch.testing.assert_close(actual_losses, expected_losses)
    torch.testing.assert_close(graphed.model.state_dict(), eager.model.state_dict())


def test_freezing_batch_norm_captures_a_new_cuda_graph(tiny_config, monkeypatch):
    install_fake_cuda_graphs(monkeypatch.setattr)
    eager, graphed = build_eager_and_graphed_steps(Model(ModelConfig.load(tiny_config)), "SGD", Hyp.load())
    for train_step in (eager, graphed):
        for index in range(6):
            train_step.set_batch_norm_frozen(index >= 3)
            train_step.train_batch(make_train_batch(range(2)), PEAK_SCHEDULE_VALUES, step=True)
    assert graphed.cuda_graphs.count == 2
    torch.testing.assert_close(graphed.model.state_dict(), eager.model.state_dict())


def test_failed_capture_falls_back_to_eager_steps(tiny_config, monkeypatch):
    install_fake_cuda_graphs(monkeypatch.setattr)
    model = Model(ModelConfig.load(tiny_config))
    model.register_forward_hook(lambda _, __, level_logits: level_logits[0].sum().item() and None)
    eager, graphed = build_eager_and_graphed_steps(model, "SGD", Hyp.load())
    for train_step in (eager, graphed) * 3:
        train_step.train_batch(make_train_batch(range(2)), PEAK_SCHEDULE_VALUES, step=True)
    assert "not permitted" in graphed.failure
    torch.testing.assert_close(graphed.model.state_dict(), eager.model.state_dict())


@pytest.mark.parametrize(
    ("is_correct", "is_faster", "expected_enabled"), [(True, True, True), (True, False, False), (False, True, False)]
)
def test_detector_enables_cuda_graphs_only_if_they_are_correct_and_faster(
    trained_run, sample_directory, is_correct, is_faster, expected_enabled, monkeypatch, tmp_path
):
    install_fake_cuda_graphs(monkeypatch.setattr)
    children, replays, replay = [], [], FakeCudaGraph.replay

    def start_child(call, timeout):
        children.append(SimpleNamespace(done=True, result=call))
        return children[-1]

    def record_replay(cuda_graph):
        replays.append(cuda_graph)
        if is_correct:
            replay(cuda_graph)

    def time_call(call, images, device):
        """Return 2 seconds for an eager call, and 1 or 3 seconds for a call that replays a CUDA graph."""
        replays.clear()
        call(images)
        return (1.0 if is_faster else 3.0) if replays else 2.0

    patches = dict(ChildProcess=start_child, _time_call=time_call, _has_free_memory=lambda _: True)
    for name, value in (patches | dict(MIN_EAGER_SECONDS=0, MIN_CALL_COUNT=2)).items():
        monkeypatch.setattr(cuda_graphs, name, value)
    monkeypatch.setattr(FakeCudaGraph, "replay", record_replay)
    monkeypatch.setenv("YOLOCS_CACHE", str(tmp_path))
    images = [read_image(path)[:128, :128] for path in sorted(sample_directory.glob("images/train/*"))[:7]]
    expected_detections = list(map(Detector(trained_run.best, runtime="torch", conf=0.05), images))
    assert sum(map(len, expected_detections))
    for _ in range(2):  # The second detector loads the cached benchmark result.
        detector = Detector(trained_run.best, runtime="torch", conf=0.05)
        backend = detector.backend
        backend.autotuner = cuda_graphs.CudaGraphAutotuner(backend.model, backend.device, backend.dtype)
        for image, expected in zip(images, expected_detections, strict=True):
            replays.clear()
            np.testing.assert_allclose(detector(image).xyxy, expected.xyxy, atol=0.01)
        assert len(replays) == expected_enabled  # These are the replays for the last image.
        assert len(backend.autotuner.enabled_shapes) == expected_enabled
        if expected_enabled:
            assert backend.autotuner.runner.cuda_graphs.count == 1
    assert len(children) == 1
