"""Builds, trains, fuses and reloads the bundled model configs, and checks the errors for invalid ones."""

import copy

import pytest
import torch
from support.helpers import ROOT, TINY_MODEL_YAML, make_step_settings, write_file
from torch.utils.flop_counter import FlopCounterMode

from yolocs import YolocsError
from yolocs.checkpoint import Checkpoint, load_checkpoint
from yolocs.config.hyp import Hyp
from yolocs.data.loading.loader import pad_targets
from yolocs.heads import Detect
from yolocs.nn.blocks import DCFS
from yolocs.nn.conv_merging import copy_and_merge_convs
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.nn.summary import count_parameters, summarize_layers
from yolocs.structures import Batch, ModelInfo
from yolocs.training.schedule import ScheduleValues
from yolocs.training.train_step import TrainStep

# Parameter counts and GFLOPs, derived from the blocks' definitions independently of this code.
EXPECTED_SIZES = {
    "yolocs-n": (2_689_541, 5.97),
    "yolocs-s": (10_507_533, 22.48),
    "yolocs-m": (30_498_789, 65.09),
    "yolocs-l": (57_561_021, 122.53),
    "yolov5s": (7_235_389, 16.44),
    "yolov5m": (21_190_557, 48.88),
    "yolov5l": (46_563_709, 109.00),
    "yolov5l-dcfs": (53_230_429, 114.66),
    "yolov5l-adh": (50_894_301, 116.87),
    "yolov5l-dh": (53_846_909, 149.74),
    "yolocs-l-1x1": (44_679_101, 94.02),
    "yolocs-l-no-ocj": (57_561_021, 122.53),
}
# The model configs that need timm are tested in tests/extras.
CONFIG_NAMES = sorted(path.stem for path in (ROOT / "models").glob("*.yaml") if "Timm" not in path.read_text())
# The parameter counts that YOLOv5 reports for its models of these names.
YOLOV5_PARAMETER_COUNTS = {
    "yolov5x": 86_749_405,
    "yolov5n6": 3_246_940,
    "yolov5s6": 12_626_620,
    "yolov5m6": 35_731_932,
    "yolov5l6": 76_770_172,
    "yolov5x6": 140_794_780,
}


def randomize_batch_norms(module):
    """Give every batch norm in `module` random parameters and statistics, and return `module`."""
    for batch_norm in module.modules():
        if isinstance(batch_norm, torch.nn.BatchNorm2d):
            for tensor, low, high in (
                (batch_norm.weight, 0.8, 2),
                (batch_norm.bias, -1, 1),
                (batch_norm.running_mean, -0.2, 0.2),
            ):
                tensor.data.uniform_(low, high)
            batch_norm.running_var.uniform_(0.5, 1.5)
    return module


@pytest.mark.parametrize("name", CONFIG_NAMES)
def test_bundled_config_builds_trains_reloads_and_fuses(name, tmp_path):
    torch.manual_seed(0)
    config = ModelConfig.load(name)
    if name not in EXPECTED_SIZES:
        config = config.changed(width_multiple=0.125)
    model = randomize_batch_norms(Model(config)).move_to_device(torch.device("cpu"))
    strides = (8, 16, 32, 64) if name.endswith("6") else (4, 8, 16, 32) if name.endswith("p2") else (8, 16, 32)
    assert (model.strides, model.stride) == (strides, strides[-1])
    if name in EXPECTED_SIZES:
        assert count_parameters(model) == EXPECTED_SIZES[name][0]
        assert sum(layer.gflops for layer in summarize_layers(model, 640)) == pytest.approx(
            EXPECTED_SIZES[name][1], abs=0.02
        )

    side = 2 * model.stride
    train_step = TrainStep(model, make_step_settings("SGD"), Hyp.load(), 5e-4)
    boxes = torch.tensor([[0, 1, 0.5, 0.5, 0.3, 0.3], [1, 2, 0.5, 0.5, 0.9, 0.9]])
    batch = Batch(
        torch.randint(0, 256, (2, side, side, 3), dtype=torch.uint8), pad_targets(boxes.numpy()), torch.ones(2, 3)
    )
    stem = model.layers[0].conv.weight.clone()
    assert train_step.train_batch(batch, ScheduleValues(1, 1, 0.9, 1), step=False).isfinite().all()
    assert all(parameter.grad.abs().sum() > 0 for parameter in model.parameters())
    train_step.train_batch(batch, ScheduleValues(0.01, 0.01, 0.9, 1), step=True)
    assert not torch.equal(stem, model.layers[0].conv.weight)

    Checkpoint(model.model_config, model.state_dict(), ModelInfo(tuple(map(str, range(80))), 64)).save(
        tmp_path / "model.pt"
    )
    loaded = load_checkpoint(tmp_path / "model.pt").model().move_to_device(torch.device("cpu"))
    (tmp_path / "model.pt").unlink()
    images, fused = torch.rand(1, 3, 64, 128), model.eval().copy_and_fuse()
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in fused.modules())
    with torch.no_grad():
        expected = model(images)
        torch.testing.assert_close(loaded(images), expected, rtol=0, atol=0)
        torch.testing.assert_close(fused(images), expected, rtol=1e-3, atol=1e-3)
        torch.testing.assert_close(copy_and_merge_convs(fused)(images), expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("name", YOLOV5_PARAMETER_COUNTS)
def test_larger_baselines_match_yolov5_parameter_counts(name):
    with torch.device("meta"):
        assert count_parameters(Model(ModelConfig.load(name))) == YOLOV5_PARAMETER_COUNTS[name]


def test_maximum_class_count_builds(tiny_config):
    config = ModelConfig.load(tiny_config).changed(nc=65_536)
    with torch.device("meta"):
        assert Model(config)(torch.zeros(2, 3, 32, 32))[0].shape[-1] == 5 + 65_536
    with pytest.raises(YolocsError, match=r"nc must be .* up to 65,536, not '65537'"):
        config.changed(nc=65_537)


def test_anchors_stay_exact_in_half_precision(tiny_config):
    model = Model(ModelConfig.load(tiny_config).changed(anchors=[[373, 326]] * 3)).move_to_device(
        torch.device("cpu"), torch.bfloat16
    )
    assert model.layers[0].conv.weight.dtype == torch.bfloat16
    assert model.head.anchors[0].tolist() == [[373, 326]]


def test_gflops_and_fused_parameter_count_match_references():
    model = Model(ModelConfig.load("yolov5s")).eval()
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        model(torch.zeros(1, 3, 224, 224))
    assert sum(layer.gflops for layer in summarize_layers(model, 224)) == pytest.approx(counter.get_total_flops() / 1e9)
    assert count_parameters(model.copy_and_fuse()) == 7_225_885


def test_shared_batch_norm_equals_one_per_branch():
    torch.manual_seed(0)
    shared, separate = randomize_batch_norms(DCFS(16, 3, 32)), DCFS(16, 3, 32, ocj=False)
    for part in ("entry", "layers", "exit"):
        setattr(separate, part, copy.deepcopy(getattr(shared, part)))
    start = 0
    for conv, conv_block in zip(shared.branches, separate.branches, strict=True):
        channels = slice(start, start := start + conv.out_channels)
        conv_block.conv.load_state_dict(conv.state_dict())
        conv_block.norm.load_state_dict(
            {key: t[channels] if t.dim() else t for key, t in shared.norm.state_dict().items()}
        )
    x = torch.randn(4, 16, 8, 8)
    for training in (True, False):
        torch.testing.assert_close(separate.train(training)(x), shared.train(training)(x))


@pytest.mark.parametrize("head", ["Detect", "ADH", "DH"])
def test_head_biases_are_initialized_to_priors(head):
    model = Model(ModelConfig.load(write_file("g.yaml", TINY_MODEL_YAML.replace("ADH", head))).changed(nc=80)).eval()
    for level, prior in zip(model(torch.zeros(1, 3, 64, 64)), (-6.685, -5.298, -3.912), strict=True):
        assert level[..., :4].mean().item() == pytest.approx(0, abs=0.3)
        assert level[..., 4].mean().item() == pytest.approx(prior, abs=0.5)
        assert level[..., 5:].mean().item() == pytest.approx(-4.880, abs=0.1)


def test_predictions_are_ordered_by_level_anchor_y_x():
    anchors = torch.arange(1.0, 9).view(2, 2, 2)
    head = Detect((8, 8), (8, 16), 2, anchors.flatten(1).tolist())
    predictions = head.decode([torch.zeros(1, 2, 4, 2, 7), torch.zeros(1, 1, 2, 2, 7)])[0]
    expected = [
        [(x + 0.5) * stride, (y + 0.5) * stride, *anchor, 0.5, 0.5, 0.5]
        for stride, level in zip((8, 16), anchors.tolist(), strict=True)
        for anchor in level
        for y in range(16 // stride)
        for x in range(32 // stride)
    ]
    assert predictions.tolist() == expected


def test_with_one_class_the_score_is_the_objectness():
    predictions = Detect((8,), (8,), 1, 1).decode([torch.full((1, 1, 1, 1, 6), -3.0)])
    assert predictions[0, 0, 5] == 1


def test_config_sets_repeats_activation_and_anchor_count():
    text = TINY_MODEL_YAML.replace("[-1, 1, C3, [48]]", "[-1, 4, Bottleneck, [40, False]]")
    config = ModelConfig.load(write_file("g.yaml", text + "activation: nn.LeakyReLU(0.1)\ndepth_multiple: 0.625\n"))
    model = Model(config.changed(anchors=2))
    assert len(model.layers[5]) == 2  # 2.5 rounds to even
    assert model.layers[0].activation.negative_slope == 0.1
    assert not any(isinstance(module, torch.nn.SiLU) for module in model.modules())
    assert model(torch.zeros(2, 3, 64, 64))[0].shape == (2, 8, 8, 2, 10)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("DCFS", "DCSF", r"layer 3 .*unknown block 'DCSF'; did you mean 'DCFS'"),
        ("[-1, 1, C3", "[7, 1, C3", "layer 5 can only read earlier layers"),
        ("[-1, 3], 1", "[-1, 0], 1", r"layer 8 \(Concat\).*[Ss]izes"),
        ("DCFS, [32]", "DCFS, [32, {kep: 1}]", "unknown argument 'kep'; did you mean 'keep'"),
        ("DCFS, [32]", 'DCFS, [\'__import__("os").mkdir("ran")\']', "expressions are not evaluated"),
        ("DCFS, [32]", "DCFS, []", "layer 3 .*channels"),
        ("nc: 5", "width_multipel: 1", "did you mean 'width_multiple'"),
        ("nc: 5", "activation: __import__('os').mkdir('ran')", "unknown activation"),
        ("[-1, 1, C3, [48]]", "[-1, 1, C3, 48]", r"layer 5 must be \[from, repeats, block"),
        ("[9, 5, 6]", "[9, 5]", "anchors must be"),
        ("anchors: [[10", "# [[10", "'anchors' is missing"),
        ("[[-1, 3], 1, Concat", "[-1, 1, Concat", "layer 8 .*takes several inputs"),
        ("ADH, [nc, anchors]", "Concat, [1]", "exactly one head"),
    ],
)
def test_invalid_config_error_names_the_cause(old, new, message, tmp_path):
    with pytest.raises(YolocsError, match=message):
        Model(ModelConfig.load(write_file("g.yaml", TINY_MODEL_YAML.replace(old, new))))
    assert not (tmp_path / "ran").exists()
