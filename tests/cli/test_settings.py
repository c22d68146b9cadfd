"""Every setting either takes effect or is rejected."""

import json
import shutil
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from support.helpers import ROOT, TINY_MODEL_YAML, write_file, write_yolo_dataset
from support.media import SCENE, write_scene_image
from support.training import call_before_batch, make_raiser, read_results_csv, resolve_recipe, train_until_interrupt
from torch import OutOfMemoryError

import yolocs
from yolocs import Detector, YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.cli import COMMANDS, run_command
from yolocs.cli.flags import parse_flags


def test_a_partial_hyp_file_changes_only_its_keys(train_settings, trained_run):
    settings = train_settings | dict(weights=trained_run.best)
    recipe, optimizer, hyp = resolve_recipe(**settings)
    changed = resolve_recipe(**settings, hyp=write_file("custom.yaml", "fliplr: 0.0"))
    assert (recipe, hyp["fliplr"]) == ("fast", 0.5)
    assert changed == (recipe, optimizer, hyp | {"fliplr": 0})


def test_a_complete_yolov5_hyp_file_selects_the_papers_recipe(train_settings):
    before_r6 = (ROOT / "data/hyps/hyp.scratch-low.yaml").read_text().replace("copy_paste:", "iou_t: 0.2 #")
    for file in ("hyp.scratch-high.yaml", write_file("old.yaml", before_r6)):
        assert resolve_recipe(**train_settings, hyp=file)[:2] == ("paper", "SGD")


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_saved_hyp_file_reproduces_recipe(train_settings, recipe):
    first = resolve_recipe(**train_settings, recipe=recipe, hyp=write_file("custom.yaml", "norm_images: 0"))
    assert resolve_recipe(**train_settings, hyp=shutil.copy("runs/train/probe/hyp.yaml", "kept.yaml")) == first


def test_the_hyp_file_of_a_version_1_run_gives_its_recipe(train_settings):
    assert resolve_recipe(**train_settings, hyp=ROOT / "tests/stored/version-1/hyp.yaml")[:2] == ("fast", "Muon")


def test_warm_up_ends_by_the_middle_of_a_short_run(train_settings):
    rates = [
        epoch_metrics["x/lr0"]
        for epoch_metrics in read_results_csv(yolocs.train(**train_settings | dict(epochs=4), recipe="paper").folder)
    ]
    assert rates[2:] == pytest.approx([0.01 * (1 - 0.9 * epoch / 4) for epoch in (2, 3)])


@pytest.mark.parametrize(
    ("settings", "hyp_text", "message"),
    [
        (dict(recipe="paper"), "muon_lr: 0.1", "muon_lr would do nothing: the optimizer is SGD"),
        (dict(rect=True), "mixup: 0.1", "mixup would do nothing"),
        ({}, "copy_paste: 0.5", "needs polygons"),
        ({}, "recipe: quick", "unknown recipe 'quick'"),
        (dict(single_cls=True, label_smoothing=0.1), "", "no class loss"),
        (dict(noval=True, val_period=2), "", "--val-period would do nothing"),
        (dict(imgsz=32, batch=1), "", "BatchNorm cannot learn from one image"),
        (dict(batch_size=2), "", "are names of the same setting"),
    ],
)
def test_training_rejects_ineffective_settings(train_settings, settings, hyp_text, message):
    with pytest.raises(YolocsError, match=message):
        yolocs.train(**train_settings | settings, hyp=write_file("custom.yaml", hyp_text) if hyp_text else "")
    assert not Path("runs").exists()


def test_nosave_keeps_periodic_checkpoints(train_settings):
    run = yolocs.train(**train_settings | dict(epochs=3), nosave=True, save_period=1)
    assert sorted(path.stem for path in run.best.parent.iterdir()) == ["best", "epoch1", "epoch2", "last"]


def test_training_completes_with_last_batch_of_one_tiny_image(train_settings):
    assert len(read_results_csv(yolocs.train(**train_settings | dict(imgsz=32, batch=23), recipe="paper").folder)) == 2


def test_resume_accepts_original_settings_and_rejects_edited_files(train_settings):
    settings = train_settings | dict(
        imgsz=50, hyp=write_file("custom.yaml", "fliplr: 0"), cfg=write_file("custom-model.yaml", TINY_MODEL_YAML)
    )
    directory = yolocs.train(**settings).folder
    assert yolocs.train(**settings, resume=True).folder == directory
    for file, old, new, message in (
        (Path("custom.yaml"), "0", "1", "fliplr cannot change"),
        (Path("custom-model.yaml"), "C3, [48]", "C3, [40]", "model config cannot change"),
        (directory / "opt.yaml", "epochs: 2", "epochs: 9", "opt.yaml was edited, and epochs cannot change"),
        (directory / "hyp.yaml", "mixup: 0.0", "mixup: 0.5", "hyp.yaml was edited, and mixup cannot change"),
    ):
        text = file.read_text()
        file.write_text(text.replace(old, new))
        with pytest.raises(YolocsError, match=message):
            yolocs.train(**settings, resume=True)
        file.write_text(text)


def test_resume_applies_name(train_settings):
    directory = yolocs.train(**train_settings).folder
    assert yolocs.train(resume=directory, name="copy").folder == Path("runs/train/copy")
    with pytest.raises(YolocsError, match="no run under runs/train/mistyped/"):
        yolocs.train(resume=True, name="mistyped")


def test_out_of_memory_on_resume_advises_a_command_that_works(train_settings, monkeypatch):
    train_until_interrupt(7, **train_settings)
    with monkeypatch.context() as patch:
        call_before_batch(patch, 0, make_raiser(OutOfMemoryError()))
        with pytest.raises(YolocsError, match="a new run with --weights") as raised:
            yolocs.train(resume=True)
    advice = str(raised.value).partition("a new run with ")[2].split()
    run_command(["train", *advice, "--data", str(train_settings["data"]), "--epochs", "1", "--img", "64", "--noplots"])
    assert "batch_size: 2" in Path("runs/train/exp2/opt.yaml").read_text()


def test_a_detectors_attributes_take_effect(trained_run):
    detector = Detector(trained_run.best, conf=0.01)
    unfiltered = detector(SCENE)
    detector.conf = median = float(np.median(unfiltered.confidence))
    assert (detector.conf, len(detector(SCENE))) == (median, (unfiltered.confidence > median).sum())
    detector.classes = [class_index := int(unfiltered.class_id[0])]
    assert set(detector(SCENE).class_id) == {class_index} != set(unfiltered.class_id)
    for name, value, error, message in (
        ("confidence", 0.5, AttributeError, "unknown attribute 'confidence'"),
        ("half", True, AttributeError, "fixed once the model is loaded"),
        ("conf", 85, YolocsError, "from 0 to 1"),
        ("classes", [9], YolocsError, "0 to 4"),
    ):
        with pytest.raises(error, match=message):
            setattr(detector, name, value)
    assert set(detector(SCENE).class_id) == {class_index}


def test_class_index_takes_precedence_over_numeric_class_name(trained_run, capsys):
    checkpoint = load_checkpoint(trained_run.best)
    replace(checkpoint, info=replace(checkpoint.info, names=tuple("12345"))).save(Path("digits.pt"))
    assert set(Detector("digits.pt", conf=0, classes=[1])(SCENE).class_name) == {"2"}
    assert "the class named '1' is number 0" in capsys.readouterr().err


def test_operating_point_is_at_or_above_confidence_threshold(trained_run):
    assert yolocs.val(weights=trained_run.best, conf=0.7, noplots=True)["confidence"] >= 0.7


def test_save_conf_implies_save_txt_and_speed_task_applies_conf(trained_run, sample_directory):
    directory = yolocs.detect(weights=trained_run.best, source=write_scene_image(), conf=0.05, save_conf=True)
    assert np.loadtxt(directory / "labels/a.txt", ndmin=2).shape[1] == 6
    assert yolocs.val(weights=trained_run.best, data=sample_directory, task="speed", conf=0.1)["conf_thres"] == 0.1


def test_reaching_default_max_det_logs_warning(trained_run, capsys):
    yolocs.detect(weights=trained_run.best, source=write_scene_image(), conf=0, iou=1, imgsz=256, nosave=True)
    assert "reached the limit of 1,000 objects" in capsys.readouterr().err


def test_export_reports_its_fixed_settings_and_rejects_overrides(trained_run, sample_directory):
    (path,) = yolocs.export(weights=shutil.copy(trained_run.best, "best.pt"), nms=True, imgsz=(96, 128), topk_all=50)
    metrics = yolocs.val(weights=path, data=sample_directory, noplots=True)
    assert [metrics[key] for key in ("imgsz", "conf_thres", "iou_thres", "max_det")] == [128, 0.25, 0.45, 50]
    for call, settings, message in (
        (yolocs.val, dict(imgsz=320), "takes only 96x128"),
        (Detector, dict(imgsz=(128, 128)), "takes only 96x128"),
        (yolocs.val, dict(conf=0.01), "NMS inside, with --conf 0.25"),
        (Detector, dict(iou=0.7), "NMS inside, with --iou 0.45"),
        (Detector, dict(half=True), "another precision"),
        (Detector, dict(cuda_graphs=True), "needs a .pt checkpoint"),
    ):
        with pytest.raises(YolocsError, match=message):
            call(weights=path, **settings)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("detect --save-json", "detect has --save-jsonl"),
        ("predict", "yolocs detect"),
        ("export --conf 0.4", "--conf-thres would do nothing without --nms"),
        ("export --int8 --include pt2 onnx", "--int8 is for onnx, openvino and tflite"),
        ("export --device 0", "sees 0 CUDA GPUs"),
        ("info --cfg yolocs-n --weights a.pt", "not both"),
    ],
)
def test_command_rejects_ineffective_flags(line, message):
    with pytest.raises(YolocsError, match=message):
        run_command(line.split())


def test_directory_with_two_openvino_models_is_rejected():
    write_file("models/a.xml", ""), write_file("models/b.xml", "")
    with pytest.raises(YolocsError, match=r"contains both a\.xml and b\.xml"):
        Detector("models")


def test_images_with_one_stem_get_distinct_ids(trained_run):
    write_yolo_dataset(names="[circle, square]")
    data = write_file("set/data.yaml", "val: [images/train, images/val]\nnames: [circle, square]")
    yolocs.val(weights=trained_run.best, data=data, conf=0, save_json=True, noplots=True)
    results = json.loads(Path("runs/val/exp/best_predictions.json").read_text())
    assert {result["image_id"] for result in results} == {"train_a", "val_a"}


@pytest.mark.parametrize("command", COMMANDS)
def test_repeated_flag_keeps_both_values_or_is_rejected(command):
    settings_class = COMMANDS[command][0]
    names = {field.name for field in fields(settings_class)}
    list_names = {"data", "hyp", "plugin", "logger", "classes", "include"}
    list_names |= {"weights"} if command == "compare" else set()
    for name in names & list_names:
        assert parse_flags(settings_class, command, [f"--{name}", "1", f"--{name}", "2", "3"])[name] == ["1", "2", "3"]
    for name in names & {"weights", "cfg", "teacher", "source", "resume", "device", "freeze"} - list_names:
        with pytest.raises(YolocsError, match=f"--{name} is given twice, as '1' and '2'"):
            parse_flags(settings_class, command, [f"--{name}", "1", f"--{name}", "2"])
        assert parse_flags(settings_class, command, [f"--{name}", "1"] * 2) == parse_flags(
            settings_class, command, [f"--{name}", "1"]
        )
    for name in names & {"epochs", "imgsz", "name", "out"}:
        assert parse_flags(settings_class, command, [f"--{name}", "1", f"--{name}", "2"])[name] in ("2", ["2"])
