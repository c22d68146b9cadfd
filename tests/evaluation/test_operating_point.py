"""`val` against `Detector`, and on datasets whose classes differ from the model's."""

import json
import shutil
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from support.helpers import load_dataset_split, write_file

import yolocs
from yolocs import YolocsError
from yolocs.evaluation.loop import EvalSettings, ValidationLoop
from yolocs.evaluation.summary import write_submission
from yolocs.ops.tiles import Tiling
from yolocs.runtime.outputs import OutputDirectory


def measure_detector(detector, dataset):
    """Return the mean precision and recall at IoU 0.5, computed without the evaluator."""
    true_positives, positives = Counter(), Counter()
    for image_index, path in enumerate(dataset.paths):
        unmatched = list(dataset.get_labels(image_index))
        for box, _, class_id in detector(str(path)):
            ious = [compute_iou(box, label_box) * (label == class_id) for label_box, _, label in unmatched]
            positives[class_id] += 1
            if max(ious, default=0) >= 0.5:
                true_positives[class_id] += 1
                del unmatched[np.argmax(ious)]
    instances = Counter(dataset.classes.tolist())
    return [
        np.mean([true_positives[key] / max(totals[key], 1) for key in instances]) for totals in (positives, instances)
    ]


def compute_iou(first, second):
    overlap = (np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])).clip(0).prod()
    return overlap / ((first[2:] - first[:2]).prod() + (second[2:] - second[:2]).prod() - overlap)


def test_precision_and_recall_match_the_detector_on_identical_pixels(trained_run, sample_directory):
    # `val` decodes a large JPEG at a reduced scale and `Detector` decodes it in full, so their pixels differ slightly.
    shutil.copytree(sample_directory, "lossless")
    for path in [*Path("lossless/images").rglob("*.jpg")]:
        cv2.imwrite(str(path.with_suffix(".png")), cv2.imread(str(path)))
        path.unlink()
    dataset, detector = load_dataset_split("lossless", "train"), yolocs.Detector(trained_run.best, runtime="torch")
    settings = EvalSettings(128)
    metrics = ValidationLoop(detector.backend, dataset, settings).run().evaluate().metrics
    expected = measure_detector(yolocs.Detector(trained_run.best, runtime="torch", conf=metrics["confidence"]), dataset)
    assert min(expected) > 0.1
    assert [metrics["precision"], metrics["recall"]] == pytest.approx(expected)


@pytest.mark.parametrize("tiling", [None, Tiling(128)])
def test_ap_does_not_depend_on_the_detect_nms(trained_run, sample_directory, tiling):
    backend, settings = yolocs.Detector(trained_run.best, runtime="torch").backend, EvalSettings(64, tiling=tiling)
    default, limited = (
        ValidationLoop(
            backend, load_dataset_split(sample_directory, "val"), replace(settings, detect_max_detections=limit)
        ).run()
        for limit in (1000, 1)
    )
    np.testing.assert_array_equal(default.get_coco_results(), limited.get_coco_results())
    assert {len(image.detections) for image in limited.list_image_results()} == {1}
    assert max(len(image.ap_detections) for image in limited.list_image_results()) > 1


def test_val_records_the_detect_nms(trained_run, sample_directory):
    settings = dict(weights=trained_run.best, data=sample_directory, noplots=True, runtime="torch", imgsz=64)
    keys = ("iou_thres", "max_det", "detect_iou_thres", "detect_max_det")
    default, explicit = yolocs.val(**settings), yolocs.val(**settings, iou=0.7, max_det=20)
    assert [default[key] for key in keys] == [0.6, 300, 0.45, 1000]
    assert [explicit[key] for key in keys] == [0.7, 20, 0.7, 20]
    assert (default["agnostic_nms"], yolocs.val(**settings, single_cls=True)["agnostic_nms"]) == (False, True)


@pytest.fixture
def relabel_dataset(sample_directory):
    """Return a function that copies the dataset with a new class 0, and adds a label line to each val image."""

    def relabel(new_line, keep_labels=True):
        shutil.copytree(sample_directory / "images/val", "extended/images/val")
        for path in (sample_directory / "labels/val").glob("*.txt"):
            lines = [line.split(" ", 1) for line in path.read_text().splitlines() if keep_labels]
            text = "".join(f"{int(class_id) + 1} {box}\n" for class_id, box in lines)
            write_file(f"extended/labels/val/{path.name}", text + new_line)
        names = ["new", *load_dataset_split(sample_directory, "val").names]
        return write_file("extended/data.yaml", f"val: images/val\nnames: {json.dumps(names)}")

    return relabel


def test_val_scores_the_shared_classes_and_names_the_others(trained_run, sample_directory, relabel_dataset, capsys):
    settings = dict(weights=trained_run.best, noplots=True, runtime="torch")
    expected = yolocs.val(**settings, data=sample_directory)
    actual = yolocs.val(**settings, data=relabel_dataset("0 0.5 0.5 0.2 0.2"), report=True)
    assert (expected["unscored_classes"], actual["unscored_classes"]) == ([], ["new"])
    assert expected["AP"] > 0
    for key in ("AP", "precision", "recall", "instances", "per_class"):
        assert actual[key] == expected[key]
    assert "Not scored, because the model lacks them: new." in "".join(capsys.readouterr())


def test_val_rejects_a_dataset_with_no_object_of_a_shared_class(trained_run, relabel_dataset):
    with pytest.raises(YolocsError, match="none of the classes that are labeled in the dataset: new"):
        yolocs.val(weights=trained_run.best, data=relabel_dataset("0 0.5 0.5 0.2 0.2", False), runtime="torch")
    assert not Path("runs").exists()


def test_submission_has_the_name_that_cocos_server_requires():
    output_directory = OutputDirectory(Path("out"))
    output_directory.write_text("results.json", "[1]")
    write_submission(output_directory, "results.json", "my_model v2")
    with zipfile.ZipFile("out/detections_test-dev2017_my-model-v2_results.zip") as archive:
        assert archive.namelist() == ["detections_test-dev2017_my-model-v2_results.json"]
        assert archive.read(archive.namelist()[0]) == b"[1]"
