"""`compare`, and its bootstrap against pycocotools on datasets that repeat the resampled images."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support.helpers import write_coco_json, write_file, write_image_file
from support.scoring import build_evaluator
from support.ultralytics_onnx import build_metadata, to_dense_output, write_constant_model, write_nms_model

import yolocs
from yolocs import YolocsError
from yolocs.cli import run_command
from yolocs.data.dataset import AnnotationType
from yolocs.evaluation.bootstrap import compute_mean_interval, compute_resampled_ap, draw_image_weights
from yolocs.runtime.log import log

IMAGE_COUNT = 8
BOXES = {"cat": (0, 0, 16, 16), "dog": (32, 32, 64, 64), "bird": (0, 32, 16, 48), "fish": (40, 0, 60, 20)}


def make_random_scene(seed):
    """Write ground truth with crowds and a rare class, and return it with detections that include false positives."""
    rng, annotations, results = np.random.default_rng(seed), [], []
    for image_id in range(IMAGE_COUNT):
        write_image_file(f"images/{image_id}.jpg", 200, 200)
        for category in [*rng.integers(1, 3, rng.integers(6)).tolist(), *[3] * (image_id == 2)]:
            box = np.r_[rng.integers(0, 100, 2), rng.integers(30, 100, 2)]
            annotations.append(
                (image_id, category, box.tolist(), {"iscrowd": int(category < 3 and rng.random() < 0.2)})
            )
            results += [(image_id, category, box + rng.normal(0, 4, 4)) for _ in range(rng.integers(4))]
        results += [(image_id, int(rng.integers(1, 4)), rng.uniform(5, 100, 4)) for _ in range(6)]
    images = [(image_id, f"{image_id}.jpg") for image_id in range(IMAGE_COUNT)]
    scores = (rng.permutation(len(results)) + 1) / 1000
    return write_coco_json("truth.json", images, annotations, {1: "a", 2: "b", 3: "c"}), [
        dict(image_id=image_id, category_id=category, bbox=box.round(2).tolist(), score=score)
        for (image_id, category, box), score in zip(results, scores.tolist(), strict=True)
    ]


def score_with_pycocotools(truth, results, image_ids, max_scored):
    """Return each class's AP on a dataset that has one image for each entry of `image_ids`."""

    def repeat_entries(entries):
        pairs = enumerate(image_ids)
        copies = [entry | {"image_id": index} for index, id in pairs for entry in entries if entry["image_id"] == id]
        return [entry | {"id": index} for index, entry in enumerate(copies, 1)]

    coco = COCO()
    images = [{"id": index} for index in range(len(image_ids))]
    coco.dataset = truth | {"info": {}, "images": images, "annotations": repeat_entries(truth["annotations"])}
    coco.createIndex()
    evaluation = COCOeval(coco, coco.loadRes(repeat_entries(results)), "bbox")
    evaluation.params.maxDets, evaluation.params.areaRng = [max_scored], evaluation.params.areaRng[:1]
    evaluation.evaluate(), evaluation.accumulate()
    class_ap = evaluation.eval["precision"].mean(axis=(0, 1, 3, 4))
    return np.where(class_ap < 0, np.nan, class_ap)


@pytest.mark.parametrize(("seed", "max_scored"), [(0, 100), (1, 100), (2, 3)])
def test_resampled_ap_equals_pycocotools(seed, max_scored):
    truth_path, results = make_random_scene(seed)
    evaluator, truth = build_evaluator(truth_path, results), json.loads(truth_path.read_text())
    evaluator.max_scored, weights = max_scored, draw_image_weights(IMAGE_COUNT, 12, seed)
    image_ids = evaluator.dataset.ids.astype(int)
    expected = [score_with_pycocotools(truth, results, image_ids.repeat(draw), max_scored) for draw in weights.T]
    assert np.isnan(expected).any()
    np.testing.assert_allclose(compute_resampled_ap(evaluator, [0, 1, 2], weights).T, expected, atol=1e-6)


def test_unit_weights_give_the_ap_of_val_with_tied_scores_and_difficult_objects():
    truth_path, results = make_random_scene(3)
    evaluator = build_evaluator(truth_path, [result | {"score": round(result["score"], 2)} for result in results])
    types = evaluator.dataset.annotation_types.copy()
    types[::5] = AnnotationType.DIFFICULT
    evaluator.dataset = replace(evaluator.dataset, annotation_types=types)
    scores = evaluator.evaluate()
    actual = compute_resampled_ap(evaluator, scores.classes, np.ones((IMAGE_COUNT, 1), np.uint8))
    assert actual[:, 0] == pytest.approx([values["AP"] for values in scores.metrics["per_class"].values()], abs=1e-6)


def test_interval_of_a_mean_matches_the_normal_approximation():
    values = np.random.default_rng(0).normal(size=400)
    resampled_means = values @ draw_image_weights(400, 4000, 0) / 400
    expected = values.mean() + np.array([-1.96, 1.96]) * values.std() / 20
    assert compute_mean_interval(resampled_means[None]) == pytest.approx(expected, abs=0.006)


@pytest.fixture
def data():
    """A dataset with a cat, a dog and a bird in each 64 px image."""
    names = ["cat", "dog", "bird"]
    lines = [
        f"{index} {(left + right) / 128} {(top + bottom) / 128} {(right - left) / 64} {(bottom - top) / 64}\n"
        for index, (left, top, right, bottom) in enumerate(map(BOXES.get, names))
    ]
    for index in range(10):
        write_image_file(f"set/images/{index}.jpg", 64, 64), write_file(f"set/labels/{index}.txt", "".join(lines))
    return write_file("set/data.yaml", f"train: images\nval: images\nnames: {names}")


@pytest.fixture
def messages(monkeypatch):
    """The list of the logged information and warnings."""
    logged = []
    monkeypatch.setattr(log, "info", logged.append), monkeypatch.setattr(log, "warning", logged.append)
    return logged


def write_model(path, names, missed=()):
    """Write a model that detects the box of each of its classes, except those in `missed`."""
    detections = [(*BOXES[name], 0.9, index) for index, name in enumerate(names) if name not in missed]
    return write_constant_model(path, to_dense_output(detections, len(names)), build_metadata(names))


def test_classes_are_matched_by_name_and_only_shared_ones_count(data, messages):
    write_model("a.onnx", ["cat", "dog", "bird"], missed=["dog"])
    write_model("b.onnx", ["fish", "dog", "cat"])
    write_model("c.onnx", ["dog", "bird", "cat"], missed=["dog", "bird"])
    run_command(["compare", "a.onnx", "b.onnx", "c.onnx", "--data", str(data)])
    comparison = json.loads(Path("runs/compare/exp/comparison.json").read_text())
    first, second, third = comparison["models"]
    assert [first["AP"], second["AP"], third["AP"]] == pytest.approx([0.5, 1, 0.5])
    assert (comparison["excluded_classes"], first["AP_change"]) == (["bird"], None)
    assert [second["AP_change"], *second["AP_change_interval"]] == pytest.approx([0.5] * 3)
    assert third["per_class"]["bird"]["AP_change"] == pytest.approx(-1)
    assert first["size_bytes"] == Path("a.onnx").stat().st_size
    rows = [line.split() for line in "\n".join(messages).splitlines()]
    assert ["bird", "10", "1.000", "-", "0.000", "-1.000*"] in rows
    assert [row[-1] for row in rows if row[1:2] in (["b.onnx"], ["c.onnx"])] == ["higher", "significant"]


def test_rare_class_gets_a_change_but_no_interval(data, messages):
    write_file("set/labels/0.txt", "0 0.125 0.125 0.25 0.25")
    models = [write_model("a.onnx", ["cat", "dog"]), write_model("b.onnx", ["cat", "dog"], missed=["cat", "dog"])]
    per_class = yolocs.compare(weights=models, data=data)["models"][1]["per_class"]
    assert (per_class["cat"]["AP_change_interval"], per_class["dog"]["AP_change_interval"]) == ([-1, -1], None)
    assert f"{per_class['dog']['AP_change']:+.3f}\n" in "".join(messages)


def test_scores_equal_those_of_val(trained_run):
    comparison = yolocs.compare(weights=[trained_run.best] * 2, resamples=100)
    metrics, (first, second) = yolocs.val(weights=trained_run.best, noplots=True), comparison["models"]
    assert (first["AP"], first["AP50"]) == pytest.approx((metrics["AP"], metrics["AP50"]))
    assert (second["AP_change"], second["AP_change_interval"]) == (0, [0, 0])
    assert min(first["AP"], first["latency_ms"]) > 0


def test_unequal_conditions_are_reported(data, messages):
    write_file(data, "train: images\nnames: [cat, dog, bird]")
    models = [write_model("a.onnx", ["cat", "dog"]), write_nms_model("b.onnx", [(0, 0, 9, 9, 0.9, 0)], 0.25, 0.7)]
    yolocs.compare(weights=models, data=data)
    assert "b.onnx does not record this holdout" in "".join(messages)
    assert "Model 2 has NMS inside that drops the scores below 0.25" in "".join(messages)


def test_single_class_model_merges_the_classes_of_all(data):
    item_model = write_constant_model("b.onnx", to_dense_output([(*BOXES["cat"], 0.9, 0)], 1), build_metadata(["item"]))
    comparison = yolocs.compare(weights=[write_model("a.onnx", ["cat", "dog", "bird"]), item_model], data=data)
    assert [model["AP"] for model in comparison["models"]] == pytest.approx([1, 34 / 101])


@pytest.mark.parametrize(
    ("class_lists", "message"),
    [
        ([["cat"]], "two or more models"),
        ([["cat"], ["dog"]], "no labeled class is common"),
        ([["cat"], ["fish"]], r"1\.onnx: the classes of the dataset are not those of the model"),
    ],
)
def test_invalid_comparison_creates_no_run(data, class_lists, message):
    models = [write_model(f"{index}.onnx", names) for index, names in enumerate(class_lists)]
    with pytest.raises(YolocsError, match=message):
        yolocs.compare(weights=models, data=data)
    assert not Path("runs").exists()
