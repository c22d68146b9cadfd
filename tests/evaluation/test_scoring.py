"""The evaluator's scores, compared with those of pycocotools."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support.helpers import format_voc_xml, load_dataset_split, write_coco_json, write_file, write_image_file
from support.scoring import build_evaluator

import yolocs
from yolocs import Detections, YolocsError
from yolocs.data.classes import match_classes
from yolocs.evaluation.error_analysis.error_types import analyze_errors
from yolocs.evaluation.evaluator import Evaluator
from yolocs.evaluation.summary import write_results
from yolocs.runtime.outputs import OutputDirectory

COCO_METRIC_NAMES = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl")


def score_with_pycocotools(truth_file, results):
    """Return the twelve COCO metrics of pycocotools for `results`, as a `pytest.approx`."""
    truth = COCO(str(truth_file))
    truth.dataset["info"] = {}
    evaluation = COCOeval(truth, truth.loadRes(results) if results else COCO(), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return pytest.approx(evaluation.stats.tolist(), abs=1e-6)


def list_coco_metrics(metrics):
    return [metrics[key] for key in COCO_METRIC_NAMES]


@pytest.mark.parametrize("seed", range(12))
def test_random_cases_with_crowds_empty_images_ties_and_no_detections(seed):
    rng, annotations, results = np.random.default_rng(seed), [], []
    image_ids = rng.permutation(50)[:8].tolist()
    for image_id in image_ids:
        write_image_file(f"images/{image_id}.jpg", 400, 400)
        for _ in range(rng.integers(12) * (image_id != image_ids[0])):
            box = np.r_[rng.integers(0, 200, 2), rng.integers(5, rng.choice([30, 190]), 2)]
            category = int(rng.choice([1, 5, 90]))
            fields = {"iscrowd": int(rng.random() < 0.15), "area": float(box[2] * box[3] * rng.uniform(0.3, 1))}
            annotations.append((image_id, category, box.tolist(), fields))
            for _ in range(0 if seed == 0 else 130 if rng.random() < 0.03 else rng.integers(4)):
                result = {"bbox": np.abs(box + rng.normal(0, 3, 4)).round(2).tolist(), "score": rng.integers(1, 9) / 10}
                is_wrong = rng.random(2) < 0.1
                results.append(
                    result
                    | {
                        "image_id": image_ids[0] if is_wrong[0] else image_id,
                        "category_id": 7 if is_wrong[1] else category,
                    }
                )
    truth = write_coco_json(
        "truth.json",
        [(image_id, f"{image_id}.jpg") for image_id in image_ids],
        annotations,
        {90: "z", 1: "a", 5: "b", 7: "c"},
    )
    evaluator = build_evaluator(truth, results)
    scores = list_coco_metrics(evaluator.evaluate().metrics)
    assert scores == score_with_pycocotools(truth, results)
    write_results(evaluator, evaluator.dataset.category_ids, OutputDirectory(Path()), "results.json")
    assert json.loads(Path("results.json").read_text())
    assert scores == score_with_pycocotools(truth, json.loads(Path("results.json").read_text()))


def test_coco_api_example_matches_pycocotools(real_data):
    truth = real_data / "cocoapi/instances_val2014_100.json"
    for image in json.loads(truth.read_text())["images"]:
        write_image_file(f"images/{image['file_name']}", image["width"], image["height"])
    results = json.loads((real_data / "cocoapi/instances_val2014_fakebbox100_results.json").read_text())
    scores = list_coco_metrics(build_evaluator(truth, results).evaluate().metrics)
    assert scores == score_with_pycocotools(truth, results)
    assert scores[:3] == pytest.approx([0.504581, 0.696973, 0.572982], abs=1e-6)


def build_crowded_evaluator(count):
    """Write a one-image dataset with `count` objects, and return an `Evaluator` that has detected them all."""
    boxes = [(10 * (index % 20), 10 * (index // 20), 8, 8) for index in range(count)]
    write_image_file("images/a.jpg", 200, 200)
    truth = write_coco_json("truth.json", [(1, "a.jpg")], [(1, 1, box, {}) for box in boxes], {1: "circle"})
    return build_evaluator(truth, [{"image_id": 1, "category_id": 1, "bbox": box, "score": 0.9} for box in boxes])


@pytest.mark.parametrize(("count", "limits"), [(100, (100, 300)), (300, (600, 300)), (400, (800, 800))])
def test_a_perfect_detector_scores_1_on_crowded_images(count, limits, trained_run):
    evaluator = build_crowded_evaluator(count)
    metrics = yolocs.val(weights=trained_run.best, data="data.yaml", noplots=True)
    assert (metrics["max_scored"], metrics["max_det"]) == limits
    evaluator.max_scored = metrics["max_scored"]
    scores = evaluator.evaluate().metrics
    assert (scores["AP"], scores["ARs"], scores["AR100"]) == pytest.approx((1, 1, 100 / count))
    assert yolocs.val(weights=trained_run.best, data="data.yaml", max_det=50, noplots=True)["max_det"] == 50


def test_resume_reevaluates_the_best_model_when_detection_limits_change(train_settings):
    """A version 1 checkpoint does not record its detection limits. Its best fitness here is unreachably high."""
    build_crowded_evaluator(300)
    last = yolocs.train(**train_settings | dict(data="data.yaml", epochs=1)).last
    content = torch.load(last, weights_only=True)
    content["format_version"] = 1
    del content["training"]["scoring"]
    content["training"]["position"] |= {"best_fitness": 2.0, "finished": False}
    content["training"]["batches"] = content["training"]["config"]["epochs"] = 2
    torch.save(content, "unfinished.pt")
    resumed = torch.load(yolocs.train(resume="unfinished.pt").last, weights_only=True)
    assert 0 <= resumed["training"]["position"]["best_fitness"] <= 1


def test_curves_confusions_and_difficult_objects():
    write_image_file("images/a.jpg")
    objects = [("cat", (0, 0, 40, 40), ""), ("cat", (50, 0, 90, 40), ""), ("dog", (0, 50, 40, 90), "")]
    write_file("images/a.xml", format_voc_xml([*objects, ("cat", (100, 0, 200, 100), "<difficult>1</difficult>")]))
    evaluator = Evaluator(load_dataset_split(write_file("data.yaml", "train: images\nval: images"), "val"))
    # The detections: the difficult cat; a small box inside it, which only a crowd region would ignore;
    # a true positive; and the dog, classified as a cat.
    boxes = np.array([[100, 0, 200, 100], [110, 10, 120, 20], [0, 0, 40, 40], [0, 50, 40, 90]], float)
    evaluator.process(0, Detections(boxes, np.array([0.9, 0.8, 0.7, 0.6]), np.zeros(4, int)))
    scores = evaluator.evaluate()
    cat = scores.metrics["per_class"]["cat"]
    assert (cat["AP"], cat["precision"], cat["recall"]) == pytest.approx((0.5 * 51 / 101, 0.5, 0.5))
    assert (scores.metrics["instances"], cat["instances"]) == (3, 2)
    assert sorted(analyze_errors(evaluator, 0.5).list_confusion_pairs().tolist()) == [[0, 0], [0, 1], [0, 2], [2, 0]]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a b c", [0, 1, 2]),
        ("c a b", [2, 0, 1]),
        ("c a", [2, 0]),
        ("a x c", [0, 1, 2]),
        ("b x c", None),
        ("a b c d", None),
    ],
)
def test_classes_match_by_name_and_by_position_only_if_no_name_changes_index(names, expected):
    if expected:
        assert match_classes(names.split(), ["a", "b", "c"], "the data", "the model").tolist() == expected
    else:
        with pytest.raises(YolocsError, match=r"Only in the data: [xd]\."):
            match_classes(names.split(), ["a", "b", "c"], "the data", "the model")


def test_yolov5n_gets_its_reference_score_at_any_batch_size(real_data, monkeypatch):
    monkeypatch.setattr("yolocs.inference.backends.pytorch.CPU_BATCH_PIXELS", 10**9)
    settings = dict(weights=real_data / "weights/yolov5n.pt", data=real_data / "coco-tiny", iou=0.65, noplots=True)
    unbatched, batched = yolocs.val(**settings, batch=1, save_json=True), yolocs.val(**settings, batch=32)
    assert unbatched["AP"] == pytest.approx(0.3308, abs=0.003)
    assert list_coco_metrics(batched) == pytest.approx(list_coco_metrics(unbatched), abs=1e-5)
    results = json.loads(Path("runs/val/exp/yolov5n_predictions.json").read_text())
    assert list_coco_metrics(unbatched) == score_with_pycocotools(
        real_data / "coco-tiny/annotations/instances_val2017.json", results
    )
