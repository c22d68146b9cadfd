"""Compares imported YOLOX checkpoints with a reference forward pass, which is written from YOLOX's paper."""

import json

import pytest
import torch
import torch.nn.functional as F
from support.helpers import write_image_file

import yolocs
from yolocs import YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.commands.info import show_info
from yolocs.nn.conv_merging import copy_and_merge_convs


def run_reference_yolox(state, bgr, width=8, depth=1, classes=3):
    """Return the predictions for `bgr`. Tensors that `state` lacks are created, with the statistics of `bgr`."""

    def run_conv(name, x, channels, kernel=1, stride=1):
        weight = state.setdefault(f"{name}.conv.weight", torch.randn(channels, x.shape[1], kernel, kernel))
        x = F.conv2d(x, weight, None, stride, kernel // 2)
        batch_norm = {
            "running_mean": x.mean((0, 2, 3)),
            "running_var": 1.5 * x.var((0, 2, 3)),  # The factor keeps the deep network from amplifying rounding errors.
            "weight": 0.3 + torch.rand(channels) / 2,
            "bias": torch.rand(channels) - 0.5,
        }
        state.setdefault(f"{name}.bn.num_batches_tracked", torch.tensor(1))
        return F.silu(
            F.batch_norm(x, *(state.setdefault(f"{name}.bn.{k}", v) for k, v in batch_norm.items()), eps=1e-3)
        )

    def run_csp(name, x, channels, repeats=depth, shortcut=False):
        half = channels // 2
        trunk = run_conv(f"{name}.conv1", x, half)
        for i in range(repeats):
            trunk = (
                run_conv(f"{name}.m.{i}.conv2", run_conv(f"{name}.m.{i}.conv1", trunk, half), half, 3)
                + shortcut * trunk
            )
        return run_conv(f"{name}.conv3", torch.cat([trunk, run_conv(f"{name}.conv2", x, half)], 1), channels)

    def run_output(name, x, channels):
        weight = state.setdefault(f"{name}.weight", torch.randn(channels, x.shape[1], 1, 1) / 4)
        return F.conv2d(x, weight, state.setdefault(f"{name}.bias", torch.randn(channels)))

    corners = bgr[..., ::2, ::2], bgr[..., 1::2, ::2], bgr[..., ::2, 1::2], bgr[..., 1::2, 1::2]
    x, maps = run_conv("backbone.backbone.stem.conv", torch.cat(corners, 1), width, 3), []
    for stage, repeats in ((2, depth), (3, 3 * depth), (4, 3 * depth)):
        name, channels = f"backbone.backbone.dark{stage}", width << stage - 1
        maps.append(x := run_csp(f"{name}.1", run_conv(f"{name}.0", x, channels, 3, 2), channels, repeats, True))
    name = "backbone.backbone.dark5"
    x = run_conv(f"{name}.1.conv1", run_conv(f"{name}.0", x, 16 * width, 3, 2), 8 * width)
    x = run_conv(f"{name}.1.conv2", torch.cat([F.max_pool2d(x, k, 1, k // 2) for k in (1, 5, 9, 13)], 1), 16 * width)
    top = run_conv("backbone.lateral_conv0", run_csp(f"{name}.2", x, 16 * width), 8 * width)
    x = run_csp("backbone.C3_p4", torch.cat([F.interpolate(top, scale_factor=2), maps[2]], 1), 8 * width)
    middle = run_conv("backbone.reduce_conv1", x, 4 * width)
    p3 = run_csp("backbone.C3_p3", torch.cat([F.interpolate(middle, scale_factor=2), maps[1]], 1), 4 * width)
    p4 = run_csp(
        "backbone.C3_n3", torch.cat([run_conv("backbone.bu_conv2", p3, 4 * width, 3, 2), middle], 1), 8 * width
    )
    p5 = run_csp("backbone.C3_n4", torch.cat([run_conv("backbone.bu_conv1", p4, 8 * width, 3, 2), top], 1), 16 * width)
    predictions = []
    for n, x in enumerate((p3, p4, p5)):
        x = run_conv(f"head.stems.{n}", x, 4 * width)
        box_features, class_features = (
            run_conv(f"head.{tower}.{n}.1", run_conv(f"head.{tower}.{n}.0", x, 4 * width, 3), 4 * width, 3)
            for tower in ("reg_convs", "cls_convs")
        )
        box = run_output(f"head.reg_preds.{n}", box_features, 4)
        box[:, 0] += torch.arange(x.shape[3])
        box[:, 1] += torch.arange(x.shape[2])[:, None]
        box[:, 2:] = box[:, 2:].exp()
        scores = (
            run_output(f"head.obj_preds.{n}", box_features, 1),
            run_output(f"head.cls_preds.{n}", class_features, classes),
        )
        predictions.append(torch.cat([box * (8 << n), torch.cat(scores, 1).sigmoid()], 1).flatten(2).mT)
    return torch.cat(predictions, 1)


def save_yolox_checkpoint(path, **size):
    """Save a random YOLOX checkpoint at `path`, and return RGB images with their reference predictions."""
    torch.manual_seed(0)
    bgr = torch.rand(4, 3, 96, 128) * 255
    predictions = run_reference_yolox(state := {}, bgr, **size)
    torch.save({"start_epoch": 300, "model": state}, path)
    return bgr.flip(1) / 255, predictions


@pytest.mark.parametrize("size", [dict(classes=80), dict(depth=2, width=16, classes=1)])
def test_imported_checkpoint_matches_the_reference(size):
    images, expected = save_yolox_checkpoint("x.pth", **size)
    checkpoint = load_checkpoint("x.pth")
    assert checkpoint.info.names[0] == ("person" if size.get("classes") == 80 else "class0")
    model = checkpoint.model()
    for variant in (model, copy_and_merge_convs(model.copy_and_fuse())):
        torch.testing.assert_close(variant.head.decode(variant(images)), expected, rtol=1e-4, atol=1e-3)


def test_bare_state_dict_loads():
    images, expected = save_yolox_checkpoint("x.pth")
    torch.save(torch.load("x.pth")["model"], "bare.pth")
    model = load_checkpoint("bare.pth").model()
    torch.testing.assert_close(model.head.decode(model(images)), expected, rtol=1e-4, atol=1e-3)


def test_checkpoint_detects_and_exports_with_unknown_license(capsys):
    save_yolox_checkpoint("yolox_s.pth")
    # A dynamic export pads its input as the checkpoint does; a fixed-shape export has no margin.
    (export,) = yolocs.export(weights="yolox_s.pth", include=["onnx"], imgsz=64, dynamic=True)
    image = write_image_file("a.png", 64, 64)
    direct, exported = (yolocs.Detector(weights, imgsz=64)(image) for weights in ("yolox_s.pth", export))
    assert len(direct) == len(exported) > 0
    for weights in ("yolox_s.pth", export):
        capsys.readouterr()
        show_info(weights=weights, json=True)
        (source,) = json.loads(capsys.readouterr().out)["started_from"]
        assert (source["name"], source["licence"]) == ("yolox_s.pth", "unknown")


def test_training_converts_to_yolocs_of_the_same_size(train_settings):
    save_yolox_checkpoint("x.pth")
    config = load_checkpoint(
        yolocs.train(**train_settings | dict(cfg="", weights="x.pth", epochs=1, batch=24, imgsz=32)).best
    ).model_config
    assert [config.layer_specs[index].block for index in (6, 8, 9, 24)] == ["DCFS", "SPPF", "DCFS", "TowerADH"]
    assert config.setting("width_multiple") == 0.125


@pytest.mark.parametrize(
    ("key", "message"),
    [("backbone.bu_conv1.dconv.conv.weight", "YOLOX-Nano"), ("backbone.attention.weight", "modified YOLOX.*attention")],
)
def test_unsupported_yolox_models_are_rejected(key, message):
    save_yolox_checkpoint("x.pth")
    torch.save({"model": torch.load("x.pth")["model"] | {key: torch.zeros(1)}}, "x.pth")
    with pytest.raises(YolocsError, match=message):
        load_checkpoint("x.pth")
