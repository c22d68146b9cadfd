"""Fitting a student with DCFS blocks and an ADH head to a teacher with C3 blocks."""

import shutil

import pytest
import torch
import torch.nn.functional as F
from support.helpers import TINY_MODEL_YAML, have_equal_weights, load_dataset_split, write_file

import yolocs
from yolocs.checkpoint import Checkpoint, load_checkpoint
from yolocs.config.hyp import Hyp
from yolocs.nn.blocks import C3
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.nn.summary import count_parameters
from yolocs.runtime.yaml_files import read_yaml
from yolocs.structures import ModelInfo
from yolocs.training.initialization.conversion import fit_student_weights, sample_crops
from yolocs.training.initialization.pairing import needs_conversion, resolve_student_config
from yolocs.training.initialization.regression import PatchSampler, RidgeRegression

STUDENT_YAML = TINY_MODEL_YAML.replace("C3", "DCFS")


def load_narrow(name, width=0.0625):
    return ModelConfig.load(name).changed(width_multiple=width, nc=2)


def make_smooth_images(count, side):
    return F.interpolate(torch.rand(count, 3, 6, 6), (side, side), mode="bilinear")


def build_teacher(model_config, images):
    """Build a teacher whose C3 exits have rank 2, which DCFS can represent. Small gains keep it well conditioned."""
    model = Model(model_config)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.weight.data.uniform_(0.1, 0.3)
        elif isinstance(module, C3):
            weight = module.exit.conv.weight.data
            weight[:] = (torch.randn(len(weight), 2) @ torch.randn(2, len(weight)))[..., None, None]
    torch.optim.swa_utils.update_bn([images], model)
    return model.eval()


@torch.no_grad()
def compute_relative_error(student, teacher, images):
    """Return the fraction of the variance of the teacher's stride-8 logits that the student does not explain."""
    expected, actual = teacher(images)[0], student(images)[student.strides.index(8)]
    return ((actual - expected).square().mean() / expected.var((0, 1, 2)).mean()).item()


@pytest.mark.parametrize(
    ("teacher_name", "student_name", "width"),
    [
        ("yolov5n", "yolocs-n", 0.09),
        ("yolov5x", "yolocs-x", 0.0625),
        ("yolov5n6", "yolocs-n6", 0.0625),
        ("yolov5l", "yolocs-l-no-ocj", 0.0625),
        ("yolov5l", "yolov5l-adh", 0.0625),
    ],
)
def test_fitted_student_predicts_the_teacher_logits(teacher_name, student_name, width):
    torch.manual_seed(0)
    images = make_smooth_images(24, 64)
    teacher, student = build_teacher(load_narrow(teacher_name), images), Model(load_narrow(student_name, width))
    assert needs_conversion(teacher.model_config, student.model_config)
    fit_student_weights(student, teacher, images, {0: 0, 1: 1}, seed=0)
    assert compute_relative_error(student.eval(), teacher, images) < 0.5
    with torch.no_grad():  # Training mode must compute the same function, or the first step would lose the fit.
        torch.testing.assert_close(student.eval()(images), student.train()(images), rtol=0.01, atol=0.01)


def test_fitted_student_retains_most_of_the_teacher_ap_without_training(trained_run, sample_directory):
    """The student has the reverse class order, other anchors and a narrower block."""
    checkpoint = load_checkpoint(trained_run.best)
    anchors = [[1.2 * side for side in level] for level in checkpoint.model_config.setting("anchors")]
    student = Model(
        ModelConfig.load(write_file("student.yaml", STUDENT_YAML.replace("[48]", "[40]"))).changed(anchors=anchors)
    )
    crops = sample_crops(load_dataset_split(sample_directory), 128, 32, Hyp.load(), seed=0)[:48]
    fit_student_weights(student, checkpoint.model(), crops, dict(enumerate(range(5)[::-1])), seed=0)
    info = ModelInfo(checkpoint.info.names[::-1], 128)
    Checkpoint(student.model_config, student.state_dict(), info).save("student.pt")
    assert yolocs.val(weights="student.pt", data="sample", noplots=True)["AP50"] > 0.6 * trained_run.metrics["AP50"]


def test_conversion_is_deterministic_selects_fine_tuning_and_is_skipped_on_resume(trained_run, train_settings, capsys):
    settings = train_settings | dict(
        cfg=write_file("student.yaml", STUDENT_YAML),
        weights=trained_run.best,
        epochs=3,
        save_period=1,
        imgsz=32,
        batch=12,
    )
    first, second = yolocs.train(**settings), yolocs.train(**settings)
    assert capsys.readouterr().out.count("converting to student.yaml") == 2
    resumed = yolocs.train(resume=shutil.copy(first.last.with_name("epoch1.pt"), "copy.pt"))
    assert "converting" not in capsys.readouterr().out
    assert have_equal_weights(first.last, second.last)
    assert have_equal_weights(first.last, resumed.last)
    assert float(read_yaml(first.folder / "hyp.yaml")["muon_lr"]) <= Hyp.load("hyp.fast-finetune.yaml").muon_lr


def test_mostly_incompatible_checkpoint_keeps_the_from_scratch_learning_rates(trained_run, train_settings, capsys):
    cfg = write_file("student.yaml", TINY_MODEL_YAML.replace("48", "40").replace("32", "24"))
    run = yolocs.train(**train_settings | dict(cfg=cfg, weights=trained_run.best, epochs=1))
    assert "as if from scratch" in capsys.readouterr().err
    assert float(read_yaml(run.folder / "hyp.yaml")["muon_lr"]) > Hyp.load("hyp.fast-finetune.yaml").muon_lr


def test_teacher_with_focus_and_spp_is_fully_converted():
    """Up to YOLOv5 v5.0, the stem is a Focus block, and SPP precedes the last backbone block."""
    torch.manual_seed(0)
    model_config, images = load_narrow("yolov5n"), make_smooth_images(24, 64)
    layers = model_config.declaration["backbone"]
    old_backbone = [[-1, 1, "Focus", [64, 3]], *layers[1:8], [-1, 1, "SPP", [1024]], [-1, 3, "C3", [1024, False]]]
    teacher = build_teacher(model_config.changed(backbone=old_backbone), images)
    student = Model(resolve_student_config(teacher.model_config, load_narrow("yolocs-n")))
    fitted_counts = fit_student_weights(student, teacher, images, {0: 0, 1: 1}, seed=0)
    assert sum(fitted_counts.values()) == count_parameters(student)
    assert count_parameters(student) == count_parameters(Model(load_narrow("yolocs-n")))
    assert compute_relative_error(student.eval(), teacher, images) < 0.5


def test_layers_that_the_teacher_lacks_are_not_fitted():
    images = make_smooth_images(8, 64)
    student, teacher = Model(load_narrow("yolocs-n-p2")), build_teacher(load_narrow("yolov5n"), images)
    fitted_counts = fit_student_weights(student, teacher, images, {}, seed=0)
    assert {2, 17, 27, 30} <= fitted_counts.keys()
    assert not {18, 21, 22, 24} & fitted_counts.keys()


def test_models_with_the_same_blocks_need_no_conversion():
    assert not needs_conversion(ModelConfig.load("yolov5n"), ModelConfig.load("yolov5s"))
    assert not needs_conversion(ModelConfig.load("yolocs-n"), ModelConfig.load("yolocs-n6"))


def test_regression_on_patches_recovers_a_convolution():
    torch.manual_seed(0)
    conv, x = torch.nn.Conv2d(4, 3, 3, padding=1).requires_grad_(False), torch.randn(8, 4, 12, 10)
    sampler = PatchSampler(x)
    weights, bias = RidgeRegression(sampler(x, 3)).fit(sampler(conv(x)))
    torch.testing.assert_close((weights, bias), (conv.weight.flatten(1), conv.bias.data), rtol=0, atol=0.005)


def test_blank_images_give_finite_weights_and_nonzero_filters():
    teacher, student = build_teacher(load_narrow("yolov5n"), make_smooth_images(8, 64)), Model(load_narrow("yolocs-n"))
    fit_student_weights(student, teacher, torch.zeros(1, 3, 32, 32), {0: 1}, seed=0)
    assert all(tensor.isfinite().all() for tensor in student.state_dict().values())
    assert all(weight.flatten(1).any(1).all() for key, weight in student.named_parameters() if "conv.weight" in key)
