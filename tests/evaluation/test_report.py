"""The data of `val --report`. tests/extras/test_report_page.py tests the page in a browser."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from support.helpers import write_file, write_image_file
from support.scoring import MARKUP, PERFECT_DETECTIONS, evaluate_boxes, write_test_report

import yolocs
from yolocs import YolocsError
from yolocs.evaluation.coco_ap import compute_class_ap50
from yolocs.evaluation.error_analysis.error_types import analyze_errors
from yolocs.evaluation.error_analysis.errors import compute_error_costs, find_label_issues


def read_report_data(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', Path(path).read_text())[1])


@pytest.mark.parametrize(
    ("error_name", "detections"),
    [
        ("missed", PERFECT_DETECTIONS[1:]),
        ("background", [*PERFECT_DETECTIONS, (1, 500, 0.95)]),
        ("wrong_class", [(2, 0, 0.9), *PERFECT_DETECTIONS[1:]]),
        ("loose_box", [(1, 25, 0.9), *PERFECT_DETECTIONS[1:]]),
        ("duplicate", [*PERFECT_DETECTIONS, (1, 5, 0.8)]),
    ],
)
def test_single_error_accounts_for_all_lost_ap50(error_name, detections):
    evaluator = evaluate_boxes([*detections, (1, 400, 0.99)], crowds=[(390, 0, 80, 80)])
    lost_ap50 = 1 - evaluator.evaluate().metrics["AP50"]
    costs = compute_error_costs(analyze_errors(evaluator, 0.5), 100)
    assert lost_ap50 > 0.05
    assert costs.pop(error_name) == (pytest.approx(lost_ap50), 1)
    if error_name == "loose_box":  # Its object counts as missed, but the cost is attributed to the loose box.
        assert costs.pop("missed") == (pytest.approx(0), 1)
    assert list(costs.values()) == [(pytest.approx(0), 0)] * len(costs)


def test_class_ap50_and_best_confidence_per_class():
    evaluator = evaluate_boxes([*PERFECT_DETECTIONS, (1, 500, 0.3), (2, 420, 0.5), (2, 500, 0.7)])
    first, second = evaluator.evaluate().metrics["per_class"].values()
    assert compute_class_ap50(evaluator.dataset, evaluator.get_coco_results()) == pytest.approx(
        [first["AP50"], second["AP50"]]
    )
    assert (first["best_confidence"], second["best_confidence"]) == pytest.approx((0.5, 0.55), abs=0.002)


def test_label_issues_include_wrong_and_missing_labels_but_not_model_errors():
    labels = [(2, 0, 1), (1, 100, 1), (2, 200, 1), (2, 300, 1)]
    model_errors = [(1, 105, 0.6), (2, 100, 0.5), (2, 225, 0.8), (1, 420, 0.1)]
    issues = find_label_issues(
        evaluate_boxes([(1, 0, 0.9), (2, 0, 0.2), (1, 100, 0.7), (2, 500, 0.8), (1, 500, 0.4), *model_errors], labels),
        0.2,
    )
    assert [(issue.issue_type, issue.xyxy[0], issue.label, issue.predicted) for issue in issues] == [
        ("missing", 500, None, 1),
        ("wrong class", 0, 1, 0),
    ]
    assert [issue.margin for issue in issues] == pytest.approx([0.8, 0.7])


def test_labels_are_not_checked_with_a_weak_model():
    content = read_report_data(write_test_report(evaluate_boxes([(2, 0, 0.9), (1, 500, 0.8), (2, 200, 0.7)])))
    assert (content["meanF1"], content["suspectCount"]) == (pytest.approx(0.25), 0)
    assert len(Path("out/suspects.csv").read_text().splitlines()) == 1


@pytest.mark.parametrize(
    ("confidence", "expected"),
    [(0.7, [[1, 0]]), (0.5, [[1, 0], [2, 3]]), (0.1, [[0, 0], [1, 3], [2, 3]])],
)
def test_an_object_occurs_once_in_the_confusion_matrix(confidence, expected):
    evaluator = evaluate_boxes([(2, 0, 0.9), (3, 0, 0.6), (1, 0, 0.3)], labels=PERFECT_DETECTIONS[:1], names="abc")
    assert sorted(analyze_errors(evaluator, confidence).list_confusion_pairs().tolist()) == expected


@pytest.mark.parametrize("seed", range(8))
def test_metrics_confusion_matrix_and_report_give_the_same_counts(seed):
    rng = np.random.default_rng(seed)
    labels = [(1 + index % 3, 35 * index, 1) for index in range(12)]
    detections = [
        (int(rng.integers(1, 4)), int(rng.integers(550)), rng.integers(1, 1000) / 1000) for _ in range(rng.integers(80))
    ]
    evaluator = evaluate_boxes(detections, labels, names="abc", crowds=[(500, 0, 100, 100)])
    metrics, content = evaluator.evaluate().metrics, read_report_data(write_test_report(evaluator))
    matrix = np.zeros((4, 4), int)
    np.add.at(matrix, tuple(analyze_errors(evaluator, metrics["confidence"]).list_confusion_pairs().T), 1)
    correct, step = matrix.diagonal()[:3], content["thresholds"].index(metrics["confidence"])
    for key, totals in (("precision", matrix[:3].sum(axis=1)), ("recall", matrix[:, :3].sum(axis=0))):
        expected = pytest.approx(correct / np.maximum(totals, 1), abs=1e-6)
        assert [entry[key] for entry in metrics["per_class"].values()] == expected
        assert [entry[key][step] for entry in content["classes"]] == expected
    counts = {name: cost["error_count"] for name, cost in content["losses"].items()}
    assert (content["correctCount"], counts["missed"]) == (correct.sum(), matrix[3].sum())
    assert counts["background"] + counts["loose_box"] + counts["duplicate"] == matrix[:, 3].sum()
    confused = {(pair["predicted"], pair["true"]): pair["count"] for pair in content["confusedPairs"]}
    assert confused == {cell: count for cell, count in np.ndenumerate(matrix[:3, :3]) if count and len(set(cell)) > 1}
    assert counts["wrong_class"] == sum(confused.values())


def test_names_are_escaped_in_html_and_csv():
    page = write_test_report(
        evaluate_boxes([(2, 0, 0.9), *PERFECT_DETECTIONS[1:]], names=("=1+1", MARKUP), file_name="<b>$script.jpg")
    ).read_text()
    assert ("<img" in page, "<b>" in page, page.count("</script>")) == (False, False, 2)
    content = read_report_data("out/report.html")
    assert (content["names"], content["images"][0]["file"]) == (["=1+1", MARKUP], "<b>$script.jpg")
    (entry,) = csv.DictReader(Path("out/suspects.csv").read_text("utf-8-sig").splitlines())
    assert (entry["Suspicion"], entry["Label"], entry["Prediction"]) == ("wrong class", "'=1+1", MARKUP)


@pytest.mark.parametrize("conf", [0.001, 1])
def test_val_writes_the_report_even_with_no_detections(trained_run, sample_directory, conf):
    metrics = yolocs.val(
        weights=trained_run.best, data=sample_directory, report=True, noplots=True, conf=conf, imgsz=64
    )
    content = read_report_data("runs/val/exp/report.html")
    gains = [loss["ap50"] for loss in content["losses"].values()]
    assert 0 < max(gains) <= 1
    assert 0 < len(content["images"]) <= 7
    assert metrics["confidence"] in content["thresholds"]
    assert np.shape([entry["recall"] for entry in content["classes"]]) == (5, len(content["thresholds"]))


def test_a_report_needs_labels(trained_run):
    write_image_file("unlabeled/a.jpg")
    data = write_file("data.yaml", "test: unlabeled\nnames: [circle, square]")
    with pytest.raises(YolocsError, match="needs labels"):
        yolocs.val(weights=trained_run.best, data=data, task="test", report=True)
