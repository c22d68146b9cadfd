"""The weights and preprocessing settings that fine-tuning keeps from its initial checkpoint."""

import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from support.helpers import have_equal_weights, load_dataset_split, write_file, write_yolo_dataset

import yolocs
from yolocs.checkpoint import load_checkpoint
from yolocs.config.hyp import Hyp
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.ops.boxes import box_iou
from yolocs.structures import IntensityRange
from yolocs.training.initialization.fine_tuning import add_pseudo_labels
from yolocs.training.initialization.gradient_coherence import measure_gradient_coherence
from yolocs.training.optim.build import build_optimizers


def save_changed_checkpoint(path, **changes):
    """Save a copy of the checkpoint at `path` with `changes` applied to its `ModelInfo`, and return its path."""
    checkpoint = load_checkpoint(path)
    replace(checkpoint, info=replace(checkpoint.info, **changes)).save(Path("changed.pt"))
    return "changed.pt"


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_frozen_layers_stay_bit_equal_in_every_checkpoint(trained_run, train_settings, recipe):
    run = yolocs.train(
        **train_settings | dict(epochs=3),
        weights=trained_run.best,
        freeze=4,
        recipe=recipe,
        save_period=1,
        val_period=1,
    )
    initial_weights = load_checkpoint(trained_run.best).weights
    for path in (run.last, run.last.with_name("epoch1.pt")):
        weights = load_checkpoint(path).weights
        changed = {int(key.split(".")[1]) for key in weights if not torch.equal(weights[key], initial_weights[key])}
        assert changed == {4, 5, 6, 9, 10}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [({}, (96, 160)), (dict(imgsz=64), (64, 160)), (dict(tile=128), (128, 128)), (dict(tile=0, imgsz=64), (64, 0))],
)
def test_image_size_and_tiles_are_inherited_unless_overridden(trained_run, sample_directory, flags, expected, capsys):
    weights = save_changed_checkpoint(trained_run.best, imgsz=96, tile=160)
    checkpoint = load_checkpoint(
        yolocs.train(weights=weights, data=sample_directory, epochs=1, noplots=True, **flags).best
    )
    assert (checkpoint.info.imgsz, checkpoint.info.tile) == expected
    assert ("Using --tile 160 --imgsz 96" in capsys.readouterr().out) == (not flags)


@pytest.mark.parametrize(
    ("max_intensity", "expected"), [(1000, IntensityRange(0, 4095)), (60000, IntensityRange(0, 65535))]
)
def test_intensity_range_is_inherited_where_it_fits(trained_run, max_intensity, expected):
    for split in ("train", "val"):
        for index in range(4):
            pixels = np.linspace(index, max_intensity, 64 * 64).astype(np.uint16).reshape(64, 64)
            write_file(
                f"data/images/{split}/{index}.png",
                cv2.imencode(".png", pixels.T if split == "val" else pixels)[1].tobytes(),
            )
            write_file(f"data/labels/{split}/{index}.txt", "0 0.5 0.5 0.4 0.4")
    weights = save_changed_checkpoint(trained_run.best, intensity_range=IntensityRange(0, 4095))
    run = yolocs.train(weights=weights, data="data", imgsz=64, epochs=1, noplots=True)
    assert load_checkpoint(run.best).info.intensity_range == expected


def write_relabeled_dataset(source, names, kept_classes=range(5), splits=("train", "val")):
    """Copy the dataset at `source` with other class `names`, keeping only the labels of `kept_classes` in `splits`."""
    directory = Path(shutil.copytree(source, "relabeled"))
    write_file(directory / "data.yaml", f"{{train: images/train, val: images/val, names: {list(names)}}}")
    for path in (path for split in splits for path in directory.glob(f"labels/{split}/*.txt")):
        path.write_text("".join(line for line in path.read_text().splitlines(True) if int(line[0]) in kept_classes))
    return directory


def fine_tune(trained_run, data, **settings):
    return yolocs.train(**dict(weights=trained_run.best, data=data, epochs=1, noplots=True, noamp=True) | settings)


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_best_checkpoint_is_the_initial_one_if_training_only_harms(trained_run, sample_directory, recipe, capsys):
    """The classes are renamed, so they carry over by their objects, and `paper` has no reason to keep the head."""
    expected = yolocs.val(weights=trained_run.best, data=sample_directory, noplots=True, runtime="torch")["AP"]
    data, hyp = write_relabeled_dataset(sample_directory, "abcde"), dict(lr0=0.1, warmup_min_steps=0)
    run = fine_tune(trained_run, data, recipe=recipe, hyp=hyp, batch=4, optimizer="AdamW")
    assert run.history[-1]["metrics/mAP_0.5:0.95"] < expected - 0.1
    assert run.metrics["AP"] == pytest.approx(expected, abs=1e-4)
    assert yolocs.val(weights=run.best, noplots=True)["AP"] == pytest.approx(expected, abs=1e-3)
    output = capsys.readouterr().out
    assert f"Training took AP from {expected:.3f}" in output
    assert "AP fell for" in output
    assert yolocs.train(resume=run.folder).metrics["AP"] == pytest.approx(expected, abs=1e-4)


def test_learning_rate_falls_as_the_initial_fit_rises_and_hyp_overrides_it(trained_run, sample_directory, monkeypatch):
    def get_hyp(coherence=0.0, **settings):
        monkeypatch.setattr("yolocs.training.setup.measure_gradient_coherence", lambda *_: coherence)
        return load_checkpoint(fine_tune(trained_run, sample_directory, **settings).last).training_state["hyp"]

    fitting, misfitting = get_hyp(), get_hyp(imgsz=32)
    assert (fitting["muon_lr"], fitting["frozen_norm_share"], fitting["no_mosaic_share"]) == (0.0001, 1, 1)
    assert misfitting["muon_lr"] > 0.001
    assert (get_hyp(coherence=0.05)["muon_lr"], get_hyp(coherence=0.5)["muon_lr"]) == (0.001, 0.002)
    overridden = get_hyp(hyp=dict(muon_lr=0.005, mixup=0.1))
    assert (overridden["muon_lr"], overridden["no_mosaic_share"]) == (0.005, 0.25)


def test_unlabeled_classes_get_pseudo_labels_that_survive_a_resume(trained_run, sample_directory):
    names = load_checkpoint(trained_run.best).info.names
    data = write_relabeled_dataset(sample_directory, names, kept_classes=(3, 4), splits=["train"])
    run = fine_tune(trained_run, data, epochs=3, save_period=1)
    labels, truth = load_checkpoint(run.last).training_state["pseudo_labels"], load_dataset_split(sample_directory)
    is_correct = [
        (box_iou(np.array([box]), objects.xyxy)[0, objects.class_id == class_index] > 0.5).any()
        for image_index, class_index, *box in labels.tolist()
        for objects in [truth.get_labels(int(image_index))]
    ]
    assert set(labels[:, 1].tolist()) == {0, 1, 2}
    assert sum(is_correct) > max(0.7 * len(is_correct), 0.7 * truth.class_counts[:3].sum())
    assert have_equal_weights(yolocs.train(resume=run.last.with_name("epoch1.pt")).last, run.last)


def test_pseudo_labels_leave_the_polygons_of_other_objects_in_place():
    dataset = load_dataset_split(write_yolo_dataset("0 .1 .1 .5 .1 .5 .9\n1 .6 .2 .9 .2 .9 .8 .6 .8"))
    merged = add_pseudo_labels(dataset, np.array([[0, 1, 5, 5, 20, 30.0]]))
    assert merged.get_labels(0).class_id.tolist() == [0, 1, 1]
    assert [len(merged.get_polygon(index)) for index in range(3)] == [*np.diff(dataset.point_offsets), 0]


def test_only_the_outputs_of_new_classes_use_the_head_learning_rate(tiny_config):
    """Adam's first update has the magnitude of the learning rate."""
    model = Model(ModelConfig.load(tiny_config))
    (optimizer,) = build_optimizers(model, "Adam", Hyp.load(lr0=0.001, head_lr=0.1), 0, torch.float32, [0, 3])
    bias = next(model.head.children()).class_output.bias
    initial, bias.grad = bias.detach().clone(), torch.ones_like(bias)
    optimizer.step()
    assert (initial - bias).tolist() == pytest.approx([0.001, 0.1, 0.1, 0.001, 0.1] * 3, rel=0.01)


def test_gradient_coherence_is_higher_for_labels_that_the_model_has_not_learned(trained_run, sample_directory):
    model, dataset = load_checkpoint(trained_run.best).model(), load_dataset_split(sample_directory, "train")
    before = {key: value.clone() for key, value in model.state_dict().items()}
    relabeled = replace(dataset, classes=(dataset.classes + 1) % len(dataset.names))
    learned, new = (
        measure_gradient_coherence(model, labels, 128, Hyp.load(), torch.device("cpu"))
        for labels in (dataset, relabeled)
    )
    assert 0 <= 2 * learned < new < 1
    assert all(torch.equal(value, before[key]) for key, value in model.state_dict().items())
