"""Blocks and heads from outside the package. The examples are those of docs/extending.md and docs/heads.md."""

import multiprocessing
import re
import shutil
import sys
from pathlib import Path

import pytest
import torch
from support.helpers import ROOT, TINY_MODEL_YAML, run_cli, write_file
from torch import nn

import yolocs
from yolocs import YolocsError
from yolocs.checkpoint import Checkpoint, load_checkpoint
from yolocs.config.hyp import Hyp
from yolocs.nn.conv_merging import copy_and_merge_convs
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.nn.registry import BLOCKS, find_block
from yolocs.runtime.plugins import load_installed_plugins
from yolocs.structures import ModelInfo
from yolocs.training.initialization.weights import transfer_weights
from yolocs.training.optim.build import build_optimizers

MANUAL = (ROOT / "docs/extending.md").read_text() + (ROOT / "docs/heads.md").read_text()
GATED_MODEL_YAML = TINY_MODEL_YAML.replace(
    "  - [-1, 1, Conv, [32]]\n", "  - [-1, 1, Conv, [32]]\n  - [-1, 1, Gate, []]\n"
).replace("[9, 5, 6]", "[10, 5, 6]")


def get_manual_example(heading, language="python"):
    """Return the first code block in `language` under `heading` in the manual."""
    return re.search(rf"## {heading}\n.*?```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def build_model(*layers, head="Detect, [nc, anchors]", keys="anchors: 1"):
    """Build a model from a stem, the YAML `layers` and `head`. `keys` is the YAML for the other top-level keys."""
    body = "".join(f"  - {layer}\n" for layer in ("[-1, 1, Conv, [8, 3, 2]]", *layers))
    return Model(ModelConfig.load(write_file("g.yaml", f"{keys}\nbackbone:\n{body}head:\n  - [-1, 1, {head}]\n")))


@pytest.fixture(autouse=True)
def unload_plugins(monkeypatch, tmp_path):
    """Restore the block registry, `sys.path` and `sys.modules` after each test."""
    find_block("Detect")
    blocks, modules = dict(BLOCKS), set(sys.modules)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    BLOCKS.clear()
    BLOCKS.update(blocks)
    load_installed_plugins.cache_clear()
    for name in set(sys.modules) - modules:
        if str(vars(sys.modules[name]).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


def test_documented_block_preserves_trained_yolov5n_outputs(real_data, capsys):
    text, lines = (ROOT / "models/yolov5n.yaml").read_text(), get_manual_example("A block", "diff").splitlines()
    for old, new in zip(lines[::2], lines[1::2], strict=True):
        assert text.count(old[1:]) == 1
        text = text.replace(old[1:], new[1:] if old[0] == "-" else f"{old[1:]}\n{new[1:]}")
    yolocs.load_plugins(write_file("gate.py", get_manual_example("A block")))
    checkpoint, model = (
        load_checkpoint(real_data / "weights/yolov5n.pt"),
        Model(ModelConfig.load(write_file("gated.yaml", text))),
    )
    transfer_weights(checkpoint, model, checkpoint.info.names, keep_head=False)
    images = torch.rand(1, 3, 64, 64)
    torch.testing.assert_close(model.eval()(images), checkpoint.model()(images), rtol=0, atol=0)


def test_a_checkpoint_names_its_block_and_loads_no_code(train_settings):
    plugin = write_file("gate.py", get_manual_example("A block") + "\nopen('ran', 'w').close()\n")
    run = yolocs.train(**train_settings | dict(cfg=write_file("gated.yaml", GATED_MODEL_YAML), plugin=plugin, epochs=1))
    assert load_checkpoint(run.last).weights["layers.10.excite.weight"].any()  # It was initialized to zeros.
    Path("ran").unlink()
    result = run_cli("train", "--resume", run.last)
    assert result.returncode == 1
    assert re.search(r"unknown block 'Gate'.*--plugin FILE\n$", result.stderr, re.DOTALL)
    assert not Path("ran").exists()
    assert run_cli("info", "--weights", run.last, "--plugin", plugin).stdout.count("Gate") == 1


@pytest.mark.parametrize("call", ["train", "val", "detect", "export", "check", "Detector"])
def test_every_command_loads_plugins_first(call):
    with pytest.raises(YolocsError, match=r"plugin failing.py:2: ZeroDivisionError"):
        getattr(yolocs, call)(plugin=[write_file("valid.py", ""), write_file("failing.py", "\n1 / 0")])


def test_anchor_free_head_with_custom_loss_trains_validates_and_exports():
    backbone = "".join(f"  - [-1, 1, Conv, [{width}, 3, 2]]\n" for width in (16, 24, 32, 48))
    config = write_file("g.yaml", f"backbone:\n{backbone}head:\n  - [-1, 1, C3, [48]]\n  - [-1, 1, CentreHead, [nc]]\n")
    settings = dict(data="sample", imgsz=128, epochs=3, noamp=True, noplots=True, workers=0)
    run = yolocs.train(cfg=config, plugin=write_file("centre.py", get_manual_example("Example")), **settings)
    assert "anchors" not in load_checkpoint(run.best).model_config.declaration
    score = yolocs.val(weights=run.best, noplots=True)["AP50"]
    assert score > 0.2
    (exported,) = yolocs.export(weights=run.best, include="onnx")
    del BLOCKS["CentreHead"]
    assert yolocs.val(weights=exported, noplots=True)["AP50"] == pytest.approx(score, abs=0.05)
    header = (run.folder / "results.csv").read_text().splitlines()[0]
    assert {"train/centre_loss", "val/centre_loss"} <= set(header.replace(" ", "").split(","))


def test_plugin_head_transfers_classes_by_name():
    yolocs.load_plugins(write_file("centre.py", get_manual_example("Example")))
    old, new = (build_model(head="CentreHead, [nc]", keys=f"nc: {count}").eval() for count in (3, 2))
    transfer_weights(
        Checkpoint(old.model_config, old.state_dict(), ModelInfo(("a", "b", "c"), 64)), new, ("c", "a"), keep_head=True
    )
    images = torch.rand(1, 3, 8, 8)
    torch.testing.assert_close(new(images)[0], old(images)[0][..., [0, 1, 2, 3, 4, 7, 5]])
    new.head.decode_level = lambda logits, level: logits.flatten(1, 2)[..., 1:]
    with pytest.raises(YolocsError, match=r"CentreHead must decode to .* not \[1, 16, 6\]"):
        new.head.decode(new(images))


def test_arguments_bind_by_name_in_any_parameter_order():
    @yolocs.register_block(name="Mine")
    class Block(nn.Conv2d):
        def __init__(self, channels, shift: "float | None" = -1, *, channels_in, kernel: int = 1, **kwargs):
            super().__init__(channels_in, channels, kernel, padding="same", **kwargs)
            self.shift = shift

    keys = "anchors: 1\nwidth_multiple: 2"
    first, second = build_model("[-1, 2, Mine, [16, -0.5, {kernel: 3, bias: false}]]", keys=keys).layers[1]
    assert (first.weight.shape, second.weight.shape) == ((32, 16, 3, 3), (32, 32, 3, 3))
    assert (first.shift, first.bias) == (-0.5, None)
    for arguments, message in (
        ("[8, half]", "'half' is not a valid value for shift"),
        ("[8, {channels_in: 1}]", "unknown"),
    ):
        with pytest.raises(YolocsError, match=message):
            build_model(f"[-1, 1, Mine, {arguments}]")


def test_layer_can_return_and_take_several_feature_maps():
    @yolocs.register_block
    class Pyramid(nn.Module):
        def forward(self, x):
            return x, x[:, :4, ::2, ::2], x[:, 4:, ::2, ::2]

    @yolocs.register_block
    class Difference(nn.Module):
        def __init__(self, channels_in):
            super().__init__()
            self.widths = channels_in

        def forward(self, maps):
            return maps[0] - maps[1]

    pyramid_model = build_model("[-1, 1, Pyramid, []]")
    assert (pyramid_model.strides, pyramid_model.stride) == ((2, 4, 4), 4)
    model = build_model(
        "[-1, 1, Pyramid, []]", "[1, 1, Select, [2]]", "[1, 1, Select, [1]]", "[[2, 3], 1, Difference, []]"
    )
    assert model.layers[4].widths == [4, 4]
    images = torch.rand(2, 3, 16, 16)
    x = model.layers[0](images)[:, :, ::2, ::2]
    torch.testing.assert_close(model(images), model.head([x[:, 4:] - x[:, :4]]))
    for layer, message in (
        ("[1, 1, Conv, [8]]", "takes one input"),
        ("[1, 1, Select, [3]]", "index 3 is out of range"),
    ):
        with pytest.raises(YolocsError, match=f"layer 2 .*{message}"):
            build_model("[-1, 1, Pyramid, []]", layer)


def test_fusing_calls_fold_and_merging_keeps_a_subclass_forward():
    @yolocs.register_block
    class Doubled(BLOCKS["C3"]):
        gain = 1

        def forward(self, x):
            return super().forward(x) * self.gain

        def fold(self):
            self.gain = 2

    model, images = build_model("[-1, 1, Doubled, [8]]").eval(), torch.rand(1, 3, 8, 8)
    expected = model.head([2 * model.layers[1](model.layers[0](images))])
    torch.testing.assert_close(copy_and_merge_convs(model.copy_and_fuse())(images), expected)


def test_linear_weight_gets_weight_decay():
    yolocs.load_plugins(write_file("gate.py", get_manual_example("A block")))
    model = build_model("[-1, 1, Gate, []]")
    (sgd,) = build_optimizers(model, "SGD", Hyp.load(), 0.1, torch.float32)
    decays = {id(parameter): group["weight_decay"] for group in sgd.param_groups for parameter in group["params"]}
    assert [decays[id(parameter)] for parameter in model.layers[1].squeeze.parameters()] == [0.1, 0]


def test_duplicate_name_and_non_module_are_rejected():
    with pytest.raises(YolocsError, match=r"'ADH' is taken by yolocs\.heads"):
        yolocs.register_block(nn.Identity, name="ADH")
    with pytest.raises(YolocsError, match=r"subclass of torch\.nn\.Module"):
        yolocs.register_block(len)
    for _ in range(2):  # A notebook cell may run twice.

        @yolocs.register_block
        class Again(nn.Identity):
            pass

    assert BLOCKS["Again"] is Again
    yolocs.load_plugins(write_file("a/gate.py", get_manual_example("A block")))
    with pytest.raises(YolocsError, match=r"b/gate.py:\d+: the block name 'Gate' is taken by gate"):
        yolocs.load_plugins(shutil.copytree("a", "b") + "/gate.py")


@pytest.mark.parametrize("name", ["counted.py", "json.py", "my-blocks.v2.py"])
def test_plugin_runs_once_and_shadows_no_module(name):
    json = sys.modules["json"]
    write_file("mine/sibling.py", "from pathlib import Path\nLOG = Path('runs.txt')")
    file = write_file(f"mine/{name}", "from sibling import LOG\nwith LOG.open('a') as file:\n    file.write('ran')")
    yolocs.load_plugins([file, file.absolute()])
    assert Path("runs.txt").read_text() == "ran"
    assert sys.modules["json"] is json


def test_missing_or_failing_plugin_is_reported_and_can_be_retried():
    with pytest.raises(YolocsError, match=r"plugin retried.py not found"):
        yolocs.load_plugins("retried.py")
    with pytest.raises(YolocsError, match=r"plugin retried.py: SyntaxError.*line 1"):
        yolocs.load_plugins(write_file("retried.py", "def"))
    yolocs.load_plugins(write_file("retried.py", "value = 7"))
    assert sys.modules["retried"].value == 7


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_workers_can_run_what_a_plugin_defines(method):
    yolocs.load_plugins(write_file("mine/doubling.py", "def double(x):\n    return 2 * x"))
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(sys.modules["doubling"].double, [4]).get(60) == 8


def test_an_installed_package_is_imported_only_for_an_unknown_block(caplog):
    write_file("site/packaged_gate.py", get_manual_example("A block"))
    write_file("site/gate-1.dist-info/METADATA", "Name: gate\nVersion: 1\n")
    write_file("site/gate-1.dist-info/entry_points.txt", "[yolocs.plugins]\nbroken = absent\ngate = packaged_gate\n")
    sys.path.append(str(Path("site").absolute()))
    load_installed_plugins.cache_clear()
    build_model()
    assert "packaged_gate" not in sys.modules
    assert type(build_model("[-1, 1, Gate, []]").layers[1]).__module__ == "packaged_gate"
    assert "the installed plugin broken (absent) failed" in caplog.text
