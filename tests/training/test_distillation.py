"""Learning from a teacher: `distill`, `train --teacher`, their losses and the whitened optimizer."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from support.helpers import TINY_MODEL_YAML, have_equal_weights, make_step_settings, write_file, write_image_file
from support.training import PEAK_SCHEDULE_VALUES, call_before_batch, make_raiser, make_train_batch

import yolocs
from yolocs import YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.config.command_settings import TrainConfig
from yolocs.config.hyp import Hyp
from yolocs.heads.anchor_head import Detect
from yolocs.heads.distillation_loss import SoftTargetLoss, has_similar_anchors
from yolocs.heads.yolox_head import YOLOXHead
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.files import compute_sha256
from yolocs.training.initialization.pairing import to_yolocs_config
from yolocs.training.optim.muon import Muon, WhitenedMuon
from yolocs.training.tasks.distillation.module import DistillationModule, FeatureLoss
from yolocs.training.tasks.distillation.unlabeled import load_unlabeled_images, locate_unlabeled_images
from yolocs.training.train_step import TrainStep

ANCHORS = [[10, 10, 14, 18], [24, 24, 28, 36]]


@pytest.fixture
def image_directory(sample_directory):
    """Return a copy of the sample images, in their subdirectories and without labels."""
    return Path(shutil.copytree(sample_directory, "unlabeled", ignore=shutil.ignore_patterns("*.txt", "*.yaml")))


@pytest.fixture
def distill_settings(trained_run, image_directory):
    return dict(teacher=trained_run.best, source=image_directory, epochs=1, noamp=True, noplots=True)


def test_narrower_student_learns_from_unlabeled_images(trained_run, distill_settings, sample_directory):
    settings = distill_settings | dict(
        cfg=write_file("narrow.yaml", TINY_MODEL_YAML + "width_multiple: 0.6\n"), epochs=4
    )
    run = yolocs.distill(**settings | dict(noplots=False))
    untrained = yolocs.distill(**settings | dict(epochs=1), hyp={"muon_lr": 0, "lr0": 0})
    teacher_ap, student_ap, initial_ap = (
        yolocs.val(weights=result.best, noplots=True)["AP50"] for result in (trained_run, run, untrained)
    )
    # The scores are against the ground truth of the teacher's dataset.
    assert student_ap > max(initial_ap + 0.03, 0.6 * teacher_ap)

    best = load_checkpoint(run.best)
    assert best.info.provenance[0].sha256 == compute_sha256(trained_run.best)
    assert best.metrics["metrics/mAP_0.5:0.95"] == pytest.approx(run.metrics["AP"], abs=0.01)
    assert run.folder == Path("runs/distill/exp")
    assert {"results.csv", "results.png", "opt.yaml", "hyp.yaml"} <= {path.name for path in run.folder.iterdir()}


def test_resume_is_bit_exact_and_requires_same_teacher(distill_settings, trained_run, monkeypatch):
    settings = distill_settings | dict(teacher=shutil.copy(trained_run.best, "teacher.pt"), save_minutes=0)
    uninterrupted = yolocs.distill(**settings, name="uninterrupted")
    with monkeypatch.context() as patch:
        call_before_batch(patch, 5, make_raiser(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            yolocs.distill(**settings)
    shutil.move("teacher.pt", "moved.pt")
    with pytest.raises(YolocsError, match="if that has moved, give --teacher"):
        yolocs.distill(resume=True)
    with pytest.raises(YolocsError, match="is not this run's teacher"):
        yolocs.distill(resume=True, teacher=trained_run.last)
    resumed = yolocs.distill(resume=True, teacher="moved.pt")
    assert resumed.folder.name == "exp"
    assert have_equal_weights(resumed.last, uninterrupted.last)


def test_unreadable_images_raise_or_are_skipped_and_logged(distill_settings, image_directory, capsys):
    write_file(image_directory / "text.jpg", "not an image")
    content = write_image_file(image_directory / "truncated.png", 300, 300).read_bytes()
    write_file(image_directory / "truncated.png", content[: len(content) // 2])
    write_file(image_directory / "clip.mp4", "")
    with pytest.raises(YolocsError, match=r"(?s)cannot be read.*text\.jpg.*--skip-invalid"):
        yolocs.distill(**distill_settings)
    capsys.readouterr()
    assert yolocs.distill(**distill_settings, skip_invalid=True).metrics["skipped_training_images"] == 2
    printed = "".join(capsys.readouterr())
    assert all(name in printed for name in ("text.jpg", "truncated.png", "clip.mp4"))


def test_video_frames_are_held_out_in_contiguous_ranges(trained_run, image_directory):
    Path("frames").mkdir()
    for index, image_path in enumerate(sorted(image_directory.rglob("*.jpg"))[:30]):
        shutil.copy(image_path, f"frames/frame_{index}.jpg")
    train, val = load_unlabeled_images(
        locate_unlabeled_images("frames"), load_checkpoint(trained_run.best), TrainConfig(), torch.device("cpu")
    )
    holdout_indices = {int(Path(path).stem[6:]) for path in val.paths}
    assert (len(train), len(holdout_indices)) == (24, 6)
    assert all({index - 1, index + 1} & holdout_indices for index in holdout_indices)


def test_invalid_teacher_source_and_hyp_are_rejected(distill_settings, train_settings, trained_run):
    checkpoint = load_checkpoint(trained_run.best)
    info = replace(checkpoint.info, names=tuple("abcde"))
    replace(checkpoint, info=info).save(Path("other.pt"))
    with pytest.raises(YolocsError, match=f"it lacks '{checkpoint.info.names[0]}'"):
        yolocs.train(**train_settings, teacher="other.pt")
    with pytest.raises(YolocsError, match="this run has no --teacher"):
        yolocs.train(**train_settings, hyp="teacher_features=2")
    with pytest.raises(YolocsError, match="needs a teacher and unlabeled images"):
        yolocs.distill(teacher=trained_run.best)
    with pytest.raises(YolocsError, match="has 1 image; a holdout set needs two"):
        yolocs.distill(**distill_settings | dict(source=write_image_file("one/a.jpg", 64, 64).parent))
    with pytest.raises(YolocsError, match="distill uses no labels"):
        yolocs.distill(**distill_settings, hyp="box=0.1")


def test_teacher_affects_labeled_run_only_through_its_loss_terms(trained_run, train_settings):
    settings = train_settings | dict(epochs=1)
    without_teacher, run = yolocs.train(**settings), yolocs.train(**settings, teacher=trained_run.best)
    zero_weighted = yolocs.train(
        **settings, teacher=trained_run.best, hyp={"teacher_outputs": 0, "teacher_features": 0}
    )
    assert have_equal_weights(zero_weighted.last, without_teacher.last)
    assert not have_equal_weights(run.last, without_teacher.last)
    assert all(run.history[0][f"train/{name}_loss"] > 0 for name in ("box", "soft_obj", "features"))
    assert [entry.name for entry in load_checkpoint(run.best).info.provenance] == ["best.pt"]


def test_converted_weights_take_whitened_steps_only_with_teacher(trained_run, train_settings):
    settings = train_settings | dict(
        cfg=write_file("dcfs.yaml", TINY_MODEL_YAML.replace("C3", "DCFS")), weights=trained_run.best, epochs=1
    )
    for teacher in (trained_run.best, None):
        hyp = load_checkpoint(yolocs.train(**settings, teacher=teacher).last).training_state["hyp"]
        assert (hyp["whiten"] == 1 and hyp["frozen_norm_share"] == 1) == bool(teacher)


def test_loss_is_invariant_to_teacher_class_order(trained_run):
    teacher, swapped = (load_checkpoint(trained_run.best).model() for _ in range(2))
    order = torch.arange(teacher.head.classes).roll(1)
    for level in swapped.head.children():
        for tensor in level.class_output.parameters():
            tensor.data = tensor.data.unflatten(0, (3, -1))[:, order].flatten(0, 1)
    images = F.interpolate(torch.rand(2, 3, 8, 8), (64, 64))

    def compute_class_loss(classes):
        module = DistillationModule(teacher, None, swapped, classes, True, False, Hyp.load(), torch.float32)
        return module.compute_losses(module(images), None)[module.loss_names.index(SoftTargetLoss.names[2])].item()

    assert compute_class_loss(order.argsort().tolist()) == pytest.approx(0, abs=1e-6)
    assert compute_class_loss(list(range(len(order)))) > 1e-4


@pytest.mark.parametrize(
    "teacher",
    [Detect([4, 4], (8, 16), 2, ANCHORS), Detect([4], (32,), 2, [[9, 40]]), YOLOXHead([4, 4], (8, 16), 2, 4)],
    ids=["similar anchors", "other anchors and strides", "no anchors"],
)
def test_optimized_logits_converge_to_teacher_prediction(teacher):
    student = Detect([4, 4], (8, 16), 2, ANCHORS)
    teacher_predictions = teacher.decode(
        teacher([torch.zeros(2, 4, 64 // stride, 96 // stride) for stride in teacher.strides])
    ).detach()
    teacher_predictions[..., 4] = 1e-5
    nearest = (teacher_predictions[1, :, :2] - torch.tensor([70, 27])).norm(dim=1).argmin()
    teacher_predictions[1, nearest] = expected = torch.tensor([70, 27, 21, 16, 0.8, 0.1, 0.9])
    level_logits = [torch.zeros(2, 64 // stride, 96 // stride, 2, 7, requires_grad=True) for stride in student.strides]
    loss, optimizer = (
        SoftTargetLoss(student, has_similar_anchors(student, teacher), 4),
        torch.optim.Adam(level_logits, 0.1, (0.5, 0.9)),
    )
    for step in range(120):
        optimizer.param_groups[0]["lr"] = 0.2 * (1 - step / 120)
        optimizer.zero_grad()
        loss(level_logits, teacher_predictions).sum().backward()
        optimizer.step()
    background_predictions, predictions = student.decode(level_logits).detach()
    assert background_predictions[:, 4].max() < 0.01
    for prediction in predictions[predictions[:, 4] > 0.1]:
        torch.testing.assert_close(prediction, expected, rtol=0.03, atol=0.02)
    assert predictions[:, 4].max() > 0.75


def test_feature_loss_equals_least_squares_residual():
    torch.manual_seed(0)
    student = torch.randn(2, 6, 16, 16) + 3
    teacher = F.conv2d(student, torch.randn(10, 6, 1, 1)) + 2 * torch.randn(2, 10, 16, 16)
    x, y = (maps.permute(0, 2, 3, 1).flatten(0, 2) for maps in (student, teacher))
    x = F.pad(x, (0, 1), value=1)
    residual = (x @ torch.linalg.lstsq(x, y).solution - y).square().mean() / y.var(0, correction=0).mean()
    assert FeatureLoss(6, 10)(student, teacher).item() == pytest.approx(residual.item(), rel=0.01)


def test_whitened_step_changes_output_by_about_learning_rate_unlike_muon():
    torch.manual_seed(0)
    x = F.conv2d(torch.randn(8, 8, 16, 16), torch.randn(8, 8, 1, 1)) + 20
    conv, y = torch.nn.Conv2d(8, 8, 3), F.conv2d(x, torch.randn(8, 8, 3, 3))
    whitened, plain = (
        WhitenedMuon([{"params": [conv.weight], "lr": 0.01}], 0.9, torch.float32),
        Muon([{"params": [conv.weight], "lr": 0.01}], 0.9, 0, torch.float32),
    )
    whitened.update_statistics(conv, lambda: conv(x))
    changes = []
    for muon in (whitened, plain):
        muon.zero_grad()
        F.mse_loss(before := conv(x), y).backward()
        muon.step()
        assert F.mse_loss(conv(x), y) < F.mse_loss(before, y)
        changes.append(F.mse_loss(conv(x), before).sqrt().item() / 0.01)
    assert 0.2 < changes[0] < 2 < 20 < changes[1]


@pytest.mark.parametrize("is_aligned", [True, False])
def test_step_never_reads_from_device(tiny_config, is_aligned):
    """The other teacher has other anchors, more classes, more levels, and a stride that the images do not fit."""
    student = Model(ModelConfig.load(tiny_config)).move_to_device(torch.device("meta"))
    teacher = Model(ModelConfig.load(tiny_config if is_aligned else "yolocs-n6.yaml"))

    def build_module(model, label_loss, hyp, dtype):
        return DistillationModule(model, label_loss, teacher, [4, 0, 1, 2, 3], is_aligned, not is_aligned, hyp, dtype)

    train_step = TrainStep(
        student, make_step_settings("Muon"), Hyp.load("hyp.distill.yaml"), 0, build_module=build_module
    )
    losses = train_step.train_batch(
        make_train_batch(range(2)).to("meta"), PEAK_SCHEDULE_VALUES, step=True, shape=(96, 96)
    )
    assert losses.shape == (len(train_step.task_module.loss_names),) == (4 if is_aligned else 7,)


def test_default_student_is_teacher_config_with_dcfs_and_adh():
    teacher_config = ModelConfig.load(write_file("teacher.yaml", TINY_MODEL_YAML.replace("ADH", "Detect")))
    changes = {
        (source.block, target.block)
        for source, target in zip(teacher_config.layer_specs, to_yolocs_config(teacher_config).layer_specs, strict=True)
        if source != target
    }
    assert changes == {("C3", "DCFS"), ("Detect", "ADH")}
    assert Model(to_yolocs_config(teacher_config)).strides == Model(teacher_config).strides


def test_teacher_does_not_train_the_classes_that_it_lacks(tiny_config):
    student, teacher = (Model(ModelConfig.load(tiny_config)) for _ in range(2))
    module = DistillationModule(student, None, teacher, [2, -1, 0, -1, 4], True, False, Hyp.load(), torch.float32)
    module.compute_losses(module(torch.rand(2, 3, 64, 64)), None).sum().backward()
    gradient = sum(level.class_output.bias.grad.view(3, 5).abs().sum(0) for level in student.head.children())
    assert (gradient > 0).tolist() == [True, False, True, False, True]
