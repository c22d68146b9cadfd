"""The conversion that preserves a YOLOv5 model's function, against the model that it came from."""

import pytest
import torch
import torch.nn.functional as F

import yolocs
from yolocs.checkpoint import load_checkpoint
from yolocs.heads.yolox_head import TowerADH, YOLOXHead
from yolocs.nn.blocks import Conv
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.training.initialization.conversion import fit_student_weights
from yolocs.training.initialization.embedding import embed_head
from yolocs.training.initialization.pairing import resolve_student_config, to_yolocs_config
from yolocs.training.initialization.regression import run_and_calibrate


@pytest.mark.parametrize(
    ("name", "activation"), [("yolov5n", "nn.SiLU()"), ("yolov5m", "nn.LeakyReLU(0.1)"), ("yolov5n6", "nn.Hardswish()")]
)
@torch.no_grad()
def test_converted_model_gives_the_logits_of_its_source_on_unseen_images(name, activation, monkeypatch):
    """A random network amplifies the error of SiLU at the default offset, so a larger one isolates the wiring."""
    monkeypatch.setattr("yolocs.training.initialization.embedding.LINEAR_OFFSET", 20.0)
    torch.manual_seed(0)
    config = ModelConfig.load(name).changed(nc=4, width_multiple=0.25, activation=activation)
    images, unseen = (F.interpolate(torch.rand(4, 3, 16, 16), (128, 128)) for _ in range(2))
    teacher = Model(config).eval()
    run_and_calibrate(teacher, lambda: teacher(images))
    student = Model(resolve_student_config(config, ModelConfig.load("yolocs-preserving")).changed(nc=3))
    fit_student_weights(student, teacher, images, {0: 3, 2: 1}, seed=0)
    assert not {"C3", "Detect"} & {spec.block for spec in student.model_config.layer_specs}
    for actual, expected in zip(student.eval()(unseen), teacher(unseen), strict=True):
        torch.testing.assert_close(
            actual[..., [0, 1, 2, 3, 4, 5, 7]], expected[..., [0, 1, 2, 3, 4, 8, 6]], atol=0.02, rtol=0.001
        )


def test_bundled_config_is_the_conversion_of_yolov5n():
    converted = to_yolocs_config(ModelConfig.load("yolov5n"))
    assert repr(Model(converted)) == repr(Model(ModelConfig.load("yolocs-preserving")))


def test_converted_yolov5n_keeps_its_ap(real_data):
    settings = dict(weights=real_data / "weights/yolov5n.pt", data=real_data / "coco-tiny", imgsz=160, noplots=True)
    run = yolocs.train(**settings, cfg="yolocs-preserving", epochs=1, batch=16, freeze=24)
    expected = yolocs.val(**settings, runtime="torch")["AP"]
    assert load_checkpoint(run.best.with_name("initial.pt")).metrics["AP"] > 0.95 * expected > 0.1


@pytest.mark.parametrize("classes", [1, 3])
@torch.no_grad()
def test_each_anchor_of_a_converted_yolox_head_gives_its_boxes_and_scores(classes):
    torch.manual_seed(0)
    teacher, student = YOLOXHead([8], [16], classes, 32).eval(), TowerADH([8], [16], classes, [[9, 40, 70, 30]], 32)
    features, unseen = torch.randn(2, 4, 8, 6, 5)
    run_and_calibrate(teacher, lambda: teacher([features]))
    expected = teacher.decode(teacher([unseen]))
    for block in (module for module in teacher.modules() if isinstance(module, Conv)):
        block.fold()
    embed_head(student.eval(), teacher, [features], {index: index for index in range(classes)})
    for actual in student.decode(student([unseen])).chunk(2, 1):
        torch.testing.assert_close(actual[..., :4], expected[..., :4], atol=0.01, rtol=0.001)
        scores = (values[..., 4:5] * values[..., 5:] for values in (actual, expected))
        torch.testing.assert_close(*scores, atol=1e-4, rtol=0)
