"""Builds evaluators and reports from given detections."""

import json
from pathlib import Path

import numpy as np

from support.helpers import load_dataset_split, write_coco_json, write_file, write_image_file
from yolocs import Detections
from yolocs.evaluation.error_analysis.report import write_report
from yolocs.evaluation.evaluator import Evaluator
from yolocs.runtime.outputs import OutputDirectory

MARKUP = '</script><img src=x onerror="document.title=1"><!--'
PERFECT_DETECTIONS = [(1, 0, 0.9), (1, 100, 0.7), (2, 200, 0.8), (2, 300, 0.6)]
"""The category id, left coordinate and score of 50 px square boxes that match the default labels."""


def build_evaluator(truth_file, results):
    """Return an `Evaluator` that has processed the COCO `results` against the annotations in `truth_file`."""
    write_file("data.yaml", f"train: images\nval: images\nannotations: {{train: {truth_file}, val: {truth_file}}}")
    evaluator = Evaluator(dataset := load_dataset_split("data.yaml", "val"))
    for image_index, image_id in enumerate(dataset.ids):
        entries = [entry for entry in results if entry["image_id"] == json.loads(image_id)]
        entries.sort(key=lambda entry: -entry["score"])
        boxes = np.array([entry["bbox"] for entry in entries], float).reshape(-1, 4)
        boxes[:, 2:] += boxes[:, :2]
        classes = np.array([dataset.category_ids.index(entry["category_id"]) for entry in entries], int)
        evaluator.process(image_index, Detections(boxes, np.array([entry["score"] for entry in entries]), classes))
    return evaluator


def evaluate_boxes(detections, labels=PERFECT_DETECTIONS, names=("a", "b"), file_name="a.jpg", crowds=()):
    """Return an `Evaluator` for one image. `detections` and `labels` have the format of `PERFECT_DETECTIONS`."""
    write_image_file(f"images/{file_name}", 600, 100)
    annotations = [(1, category, (left, 0, 50, 50), {}) for category, left, _ in labels]
    annotations += [(1, 1, box, {"iscrowd": 1}) for box in crowds]
    truth = write_coco_json("truth.json", [(1, file_name)], annotations, dict(enumerate(names, 1)))
    results = [
        dict(image_id=1, category_id=category, bbox=(left, 0, 50, 50), score=score)
        for category, left, score in detections
    ]
    return build_evaluator(truth, results)


def write_test_report(evaluator):
    """Write the report of `evaluator` to `out/`, and return the path of its page."""
    scores = evaluator.evaluate()
    description = dict(weights=f"{MARKUP}.pt", data="data.yaml", split="val", imgsz=640, detect_iou_thres=0.45)
    write_report(evaluator, scores, description | scores.metrics, OutputDirectory(Path("out")))
    return Path("out/report.html")
