"""timm backbones. The first run downloads MobileNetV3 from the Hugging Face hub."""

import os
from pathlib import Path

import pytest
import timm
import torch
from support.helpers import ROOT, have_equal_weights, to_cli_flags, write_file
from support.training import run_torchrun

import yolocs
from yolocs import YolocsError
from yolocs.checkpoint import Checkpoint, load_checkpoint
from yolocs.config.hyp import Hyp
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.nn.timm_backbone import Timm
from yolocs.structures import ModelInfo
from yolocs.training.optim.build import build_optimizers
from yolocs.training.optim.muon import Muon

BACKBONE = "mobilenetv3_large_100.ra_in1k"
MODEL_YAML = (ROOT / "models/yolocs-n-mobilenetv3.yaml").read_text()


@pytest.fixture
def offline(monkeypatch):
    """Make timm raise ConnectionError whenever it would load pretrained weights."""

    def create_model(name, pretrained, **options):
        if pretrained:
            raise ConnectionError("no network")
        return create(name, pretrained, **options)

    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", create_model)


@pytest.fixture(scope="module", autouse=True)
def hub_timeout(private_environment):
    """Apply the timeout from `private_environment`. The hub's client reads it on import, which precedes fixtures."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", int(os.environ["HF_HUB_ETAG_TIMEOUT"]))
        yield


@pytest.fixture(scope="module")
def timm_run(private_environment, train_settings, tmp_path_factory):
    overrides = dict(cfg="yolocs-n-mobilenetv3.yaml", epochs=3, save_period=1, project=tmp_path_factory.mktemp("timm"))
    return yolocs.train(**train_settings | overrides)


@torch.no_grad()
def test_backbone_matches_timm_after_fusing_and_with_sync_batch_norm():
    backbone, images = Timm(3, BACKBONE).eval(), torch.rand(2, 3, 64, 96)
    assert backbone.load_pretrained()[:2] == (f"timm/{BACKBONE}", "Apache-2.0")
    reference = timm.create_model(BACKBONE, pretrained=True, features_only=True).eval()
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    expected = reference((images - mean) / std)[2:]
    synchronized = Timm(3, BACKBONE)
    synchronized.load_state_dict(backbone.state_dict())
    torch.testing.assert_close(torch.nn.SyncBatchNorm.convert_sync_batchnorm(synchronized).eval()(images), expected)
    backbone.fold()
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in backbone.modules())
    torch.testing.assert_close(backbone(images), expected, rtol=1e-3, atol=1e-3)


@torch.no_grad()
def test_batch_norm_with_a_shared_input_is_not_fused():
    class Shortcut(torch.nn.Sequential):
        def forward(self, x):
            return [(y := self[0](x)) + self[1](y)]

    backbone, images = Timm(3, "mobilenetv3_small_050"), torch.rand(4, 3, 64, 64)
    backbone.network = Shortcut(torch.nn.Conv2d(3, 8, 1, bias=False), torch.nn.BatchNorm2d(8))
    torch.optim.swa_utils.update_bn([images], backbone)
    expected = backbone.eval()(images)
    backbone.fold()
    torch.testing.assert_close(backbone(images), expected, rtol=1e-3, atol=1e-3)


@torch.no_grad()
@pytest.mark.parametrize("name", ["mambaout_femto", "swin_tiny_patch4_window7_224"])
def test_channels_last_backbone_gives_channels_first_maps(name):
    model = Model(ModelConfig.load(write_file("g.yaml", MODEL_YAML.replace(BACKBONE, name)))).eval()
    backbone, images = model.layers[0], torch.rand(1, 3, 64, 96)
    expected = backbone.network((images - backbone.mean) / backbone.std)
    torch.testing.assert_close([x.permute(0, 2, 3, 1) for x in backbone(images)], expected)
    assert model.strides == (8, 16, 32)
    assert [logits.shape[1:3] for logits in model.fuse()(images)] == [(8, 12), (4, 6), (2, 3)]


@pytest.mark.parametrize("name", ["yolocs-n-mobilenetv3", "yolocs-s-resnet50"])
def test_all_weights_train_and_the_backbone_has_a_lower_learning_rate(name, offline):
    model, hyp = Model(ModelConfig.load(name)), Hyp.load("hyp.fast.yaml")
    assert model.strides == (8, 16, 32)
    with torch.autocast("cpu"):
        level_logits = model(torch.rand(2, 3, 64, 64))
    sum(level.float().square().mean() for level in level_logits).backward()
    assert all(parameter.grad is not None for parameter in model.parameters())
    backbone = set(model.layers[0].parameters())
    groups = [
        (optimizer, group)
        for optimizer in build_optimizers(model, "Muon", hyp, 0, torch.float32)
        for group in optimizer.param_groups
    ]
    assert sum(len(group["params"]) for _, group in groups) == len(list(model.parameters()))
    for optimizer, group in groups:
        if backbone & set(group["params"]):
            assert not isinstance(optimizer, Muon)
            assert group["lr"] < hyp.lr0 / 5


def test_new_run_loads_pretrained_weights_from_the_hub(timm_run):
    checkpoint = load_checkpoint(timm_run.best)
    assert [source[:2] for source in checkpoint.info.provenance] == [(f"timm/{BACKBONE}", "Apache-2.0")]
    stem = timm.create_model(BACKBONE, pretrained=True).conv_stem.weight
    torch.testing.assert_close(checkpoint.weights["layers.0.network.conv_stem.weight"], stem, rtol=0, atol=0.03)


def test_checkpoints_load_offline(timm_run, offline, train_settings):
    assert have_equal_weights(yolocs.train(resume=timm_run.last.with_name("epoch1.pt")).last, timm_run.last)
    fine_tuned = yolocs.train(**train_settings | dict(cfg="yolocs-n-mobilenetv3.yaml", weights=timm_run.best, epochs=1))
    assert [source.name for source in load_checkpoint(fine_tuned.best).info.provenance] == [
        "best.pt",
        f"timm/{BACKBONE}",
    ]
    for export in yolocs.export(weights=timm_run.best, include=["onnx", "pt2"]):
        assert yolocs.Detector(export).backend.info.provenance[0].licence == "Apache-2.0"


def test_two_ranks_share_one_conversion_of_the_neck_and_head(train_settings):
    teacher = Model(ModelConfig.load("yolov5n").changed(nc=2))
    Checkpoint(teacher.model_config, teacher.state_dict(), ModelInfo(("a", "b"), 64)).save("teacher.pt")
    arguments = to_cli_flags(
        train_settings | dict(cfg="yolocs-n-mobilenetv3.yaml", weights="teacher.pt", epochs=1, batch=12)
    )
    result = run_torchrun(f"""
import os, yolocs.cli, yolocs.training.initialization.weights as module
fit_weights = module.fit_student_weights
module.fit_student_weights = lambda *args: os.mkdir("converted-by-" + os.environ["RANK"]) or fit_weights(*args)
yolocs.cli.run_command(["train", *{arguments}])
""")
    assert result.returncode == 0, result.stderr
    assert [path.name for path in Path().glob("converted-by-*")] == ["converted-by-0"]
    provenance = load_checkpoint("runs/train/exp/weights/best.pt").info.provenance
    assert [source.name for source in provenance] == ["teacher.pt", f"timm/{BACKBONE}"]


def test_offline_error_suggests_disabling_pretrained(offline, train_settings):
    with pytest.raises(YolocsError, match=r"no network\n.*\{pretrained: false\}"):
        yolocs.train(**train_settings | dict(cfg="yolocs-n-mobilenetv3.yaml"))
    config = write_file("g.yaml", MODEL_YAML.replace(BACKBONE, "mobilenetv3_small_050, {pretrained: false}"))
    assert load_checkpoint(yolocs.train(**train_settings | dict(cfg=config, epochs=1)).best).info.provenance == ()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("mobilenetv3_lage_100", "did you mean 'mobilenetv3_large_100'"),
        ("'local-dir:resnet18'", "unknown timm model"),
        ("resnet18, 9", "does not have 9 levels"),
    ],
)
def test_invalid_backbone_arguments_are_rejected(arguments, message):
    with pytest.raises(YolocsError, match=message):
        Model(ModelConfig.load(write_file("g.yaml", MODEL_YAML.replace(BACKBONE, arguments))))
