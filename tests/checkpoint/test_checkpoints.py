"""Loads YOLOCS checkpoints and synthetic YOLOv5 checkpoints, and rejects unsafe or damaged files."""

import os
import pathlib
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support.helpers import write_file
from torch import nn

from yolocs import YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.nn.conv_merging import copy_and_merge_convs


def test_pickle_with_disallowed_globals_is_rejected_without_running():
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    torch.save({"model": Payload()}, "a.pt")
    with pytest.raises(YolocsError, match="mkdir"):
        load_checkpoint("a.pt")
    assert not Path("ran").exists()


def test_loading_preserves_the_rng_state(trained_run):
    before = torch.get_rng_state()
    load_checkpoint(trained_run.best).model()
    assert torch.equal(torch.get_rng_state(), before)


def test_damaged_newer_and_missing_files_are_rejected(trained_run):
    for content in (b"", b"text", trained_run.best.read_bytes()[:5000]):
        with pytest.raises(YolocsError, match="damaged"):
            load_checkpoint(write_file("a.pt", content))
    torch.save(torch.load(trained_run.best, weights_only=True) | {"format_version": 99}, "a.pt")
    with pytest.raises(YolocsError, match="version 99; upgrade"):
        load_checkpoint("a.pt")
    with pytest.raises(YolocsError, match=r"Ultralytics publishes.*GPL"):
        load_checkpoint("yolov5s.pt")


@pytest.fixture
def make_module(monkeypatch):
    """Return a factory of modules that only hold attributes, under the class paths that YOLOv5's pickles use."""
    for module in ("models", "models.common", "models.yolo", "ultralytics", "ultralytics.nn.modules.conv"):
        monkeypatch.setitem(sys.modules, module, types.ModuleType(module))

    def make_stub(class_name, module_name="", **attributes):
        python_module = sys.modules[
            module_name or ("models.yolo" if class_name in ("Detect", "Model") else "models.common")
        ]
        module = vars(python_module).setdefault(
            class_name, type(class_name, (nn.Module,), {"__module__": python_module.__name__})
        )()
        for name, value in attributes.items():
            setattr(module, name, value)
        return module

    return make_stub


def test_imported_yolov5_blocks_match_their_definitions(make_module):
    torch.manual_seed(0)

    def build_conv(width_in, width, kernel=1, stride=1, groups=1, class_name="Conv"):
        layer = nn.Conv2d(width_in, width, kernel, stride, kernel // 2, groups=groups, bias=False)
        nn.init.kaiming_normal_(layer.weight)
        return make_module(class_name, conv=layer, bn=nn.BatchNorm2d(width, 1e-3))

    def build_ghost_conv(width_in, width, *kernel_and_stride):
        half = width // 2
        return make_module(
            "GhostConv", cv1=build_conv(width_in, half, *kernel_and_stride), cv2=build_conv(half, half, 5, groups=half)
        )

    def run_block(module, x, act=F.silu):
        if type(module).__name__ == "GhostConv":
            return torch.cat([x := run_block(module.cv1, x, act), run_block(module.cv2, x, act)], 1)
        return act(module.bn(module.conv(x)))

    identity = nn.Identity()
    inner = make_module(
        "GhostBottleneck",
        conv=nn.Sequential(build_ghost_conv(8, 4), identity, build_ghost_conv(4, 8)),
        shortcut=identity,
    )
    focus, depthwise, ghost_conv, downsample, c3, spp = body = [
        make_module("Focus", conv=build_conv(12, 16, 3)),
        build_conv(16, 24, 3, groups=8, class_name="DWConv"),
        build_ghost_conv(24, 16, 3, 2),
        make_module(
            "GhostBottleneck",
            conv=nn.Sequential(
                build_ghost_conv(16, 16), build_conv(16, 16, 3, 2, 16, "DWConv"), build_ghost_conv(16, 32)
            ),
            shortcut=nn.Sequential(build_conv(16, 16, 3, 2, 16, "DWConv"), build_conv(16, 32)),
        ),
        make_module(
            "C3Ghost", cv1=build_conv(32, 8), cv2=build_conv(32, 8), cv3=build_conv(16, 16), m=nn.Sequential(inner)
        ),
        make_module("SPP", cv1=build_conv(16, 8), cv2=build_conv(24, 8)),
    ]
    arguments = [16, 3], [24, 3], [16, 3, 2], [32, 3, 2], [16], [8, [3, 5]], [[0, 1, 0, 1]], [2, 1, 0]
    block_names = [*(type(block).__name__ for block in body), "nn.ZeroPad2d", "nn.MaxPool2d"]
    declaration = {"backbone": [[-1, 1, *fields] for fields in zip(block_names, arguments, strict=True)]}
    declaration["head"] = [[[7], 1, "Detect", ["nc", "anchors"]]]
    head = make_module("Detect", m=nn.ModuleList([nn.Conv2d(8, 7, 1)]), nc=2)
    head.register_buffer("anchors", torch.tensor([[[0.0, 1.0]]]))  # as before autoanchor
    layers = nn.Sequential(*body, nn.ZeroPad2d((0, 1, 0, 1)), nn.MaxPool2d(2, 1), head)
    model = make_module("Model", model=layers, yaml=declaration, names=["a", "b"], stride=torch.tensor([8.0])).eval()
    torch.save({"model": model}, "old.pt")

    images = torch.rand(1, 3, 64, 96)
    x = F.pixel_unshuffle(images, 2).unflatten(1, (3, 2, 2)).permute(0, 3, 2, 1, 4, 5).flatten(1, 3)
    x = run_block(ghost_conv, run_block(depthwise, run_block(focus.conv, x)))
    first, middle, last = downsample.conv
    x = run_block(last, run_block(middle, run_block(first, x), identity), identity) + run_block(
        downsample.shortcut[1], run_block(downsample.shortcut[0], x, identity), identity
    )
    trunk = run_block(c3.cv1, x)
    trunk = trunk + run_block(inner.conv[2], run_block(inner.conv[0], trunk), identity)
    x = run_block(spp.cv1, run_block(c3.cv3, torch.cat([trunk, run_block(c3.cv2, x)], 1)))
    x = run_block(spp.cv2, torch.cat([x, F.max_pool2d(x, 3, 1, 1), F.max_pool2d(x, 5, 1, 2)], 1))
    expected = head.m[0](layers[6:8](x)).permute(0, 2, 3, 1)[:, :, :, None]
    imported = load_checkpoint("old.pt").model()
    for variant in (imported, copy_and_merge_convs(imported.copy_and_fuse())):
        torch.testing.assert_close(variant(images), [expected], rtol=1e-4, atol=1e-4)


def save_yolov5_checkpoint(make_module, blocks, layer_specs, channels):
    """Save `blocks`, of stride 1, with a one-level head. Return the path and the head's convolution."""
    head = make_module("Detect", m=nn.ModuleList([nn.Conv2d(channels, 7, 1)]), nc=2)
    head.register_buffer("anchors", torch.ones(1, 1, 2))
    declaration = {"backbone": layer_specs, "head": [[[len(blocks) - 1], 1, "Detect", ["nc", "anchors"]]]}
    attributes = dict(yaml=declaration, names=["a", "b"], stride=torch.tensor([1.0]))
    torch.save({"model": make_module("Model", model=nn.Sequential(*blocks, head), **attributes).eval()}, "yolov5.pt")
    return "yolov5.pt", head.m[0]


def make_batch_norm(channels):
    batch_norm = nn.BatchNorm2d(channels, 1e-3)
    for tensor in (batch_norm.weight, batch_norm.bias, batch_norm.running_mean, batch_norm.running_var):
        nn.init.uniform_(tensor, 0.5, 1.5)
    return batch_norm


def make_conv(make_module, channels_in, channels, activation, kernel=1):
    conv = nn.Conv2d(channels_in, channels, kernel, padding=kernel // 2, bias=False)
    return make_module("Conv", conv=conv, bn=make_batch_norm(channels), act=activation)


@pytest.mark.parametrize(
    ("activation", "csp_activation"),
    [(nn.Hardswish(), nn.LeakyReLU(0.1)), (nn.SiLU(), nn.LeakyReLU(0.1)), (nn.ReLU(), nn.SiLU())],
)
def test_bottleneck_csp_checkpoint_keeps_its_activations(make_module, activation, csp_activation):
    torch.manual_seed(0)
    entry, exit, first, second = (
        make_conv(make_module, channels_in, channels, activation, kernel)
        for channels_in, channels, kernel in [(3, 8, 1), (16, 16, 1), (8, 8, 1), (8, 8, 3)]
    )
    children = dict(cv1=entry, cv2=nn.Conv2d(3, 8, 1, bias=False), cv3=nn.Conv2d(8, 8, 1, bias=False), cv4=exit)
    trunk = nn.Sequential(make_module("Bottleneck", cv1=first, cv2=second))
    block = make_module("BottleneckCSP", **children, bn=make_batch_norm(16), act=csp_activation, m=trunk)
    path, output_conv = save_yolov5_checkpoint(make_module, [block], [[-1, 1, "BottleneckCSP", [16]]], 16)

    def run_conv(module, x):
        return activation(module.bn(module.conv(x)))

    images = 4 * torch.randn(1, 3, 8, 8)
    x = run_conv(entry, images)
    x = torch.cat([block.cv3(x + run_conv(second, run_conv(first, x))), block.cv2(images)], 1)
    expected = output_conv(run_conv(exit, csp_activation(block.bn(x)))).permute(0, 2, 3, 1)[:, :, :, None]
    load_checkpoint(path).save("resaved.pt")
    model = load_checkpoint("resaved.pt").model()
    for variant in (model, copy_and_merge_convs(model.copy_and_fuse())):
        torch.testing.assert_close(variant(images), [expected], rtol=1e-4, atol=1e-4)


def test_mixed_activations_are_rejected(make_module):
    blocks = [make_conv(make_module, 3, 8, nn.ReLU()), make_conv(make_module, 8, 8, nn.SiLU())]
    path, _ = save_yolov5_checkpoint(make_module, blocks, [[-1, 1, "Conv", [8]]] * 2, 8)
    with pytest.raises(YolocsError, match=r"mixes the activations nn.ReLU\(\), nn.SiLU\(\)"):
        load_checkpoint(path)


def test_ultralytics_blocks_load_only_inside_a_yolov5_model(make_module):
    concat = make_module("Concat", "ultralytics.nn.modules.conv")
    blocks = [make_conv(make_module, 3, 8, nn.SiLU()), concat]
    path, _ = save_yolov5_checkpoint(make_module, blocks, [[-1, 1, "Conv", [8]], [[0, 0], 1, "Concat", [1]]], 16)
    assert load_checkpoint(path).model()(torch.rand(1, 3, 8, 8))[0].shape == (1, 8, 8, 1, 7)
    torch.save({"model": concat}, "yolov8.pt")
    with pytest.raises(YolocsError, match="another model"):
        load_checkpoint("yolov8.pt")


def test_legacy_file_format_is_named_in_the_error():
    torch.save({"model": torch.zeros(1)}, "legacy.pt", _use_new_zipfile_serialization=False)
    with pytest.raises(YolocsError, match=r"PyTorch before 1\.6"):
        load_checkpoint("legacy.pt")


def test_four_level_yolov5_checkpoint_from_windows_loads(make_module):
    class WindowsPath:
        def __reduce__(self):
            return pathlib.WindowsPath, ("C:\\", "runs")

    convs = [
        make_module("Conv", conv=nn.Conv2d(8 if n else 3, 8, 3, 2, 1, bias=False), bn=nn.BatchNorm2d(8, 1e-3))
        for n in range(6)
    ]
    head = make_module("Detect", m=nn.ModuleList(nn.Conv2d(8, 14, 1) for _ in range(4)), nc=2)
    head.register_buffer("anchors", torch.full((4, 2, 2), 1.5))
    declaration = {"nc": 80, "anchors": 2, "backbone": [[-1, 1, "Conv", [8, [3, 3], 2, "None"]]] * 6}
    declaration["head"] = [[[2, 3, 4, 5], 1, "Detect", ["nc", "anchors"]]]
    attributes = dict(yaml=declaration, names={0: "a", 1: "b"}, stride=torch.tensor([8.0, 16, 32, 64]))
    model = make_module("Model", model=nn.Sequential(*convs, head), **attributes).half().eval()
    options = {"imgsz": 448, "save_dir": WindowsPath()}
    torch.save({"model": None, "ema": model, "best_fitness": np.array([0.5]), "opt": options}, "p6.pt")

    checkpoint = load_checkpoint("p6.pt")
    imported, x = checkpoint.model(), torch.rand(1, 3, 128, 128)
    assert (checkpoint.info.names, checkpoint.info.imgsz, imported.stride) == (("a", "b"), 448, 64)
    assert imported.head.anchors[:, 0, 0].tolist() == [12, 24, 48, 96]
    predictions, model = imported.head.decode(imported(x)), model.float()
    for conv in convs:
        x = nn.functional.silu(conv.bn(conv.conv(x)))
    torch.testing.assert_close(predictions[0, -8:, 4], head.m[3](x)[0, [4, 11]].sigmoid().flatten())
