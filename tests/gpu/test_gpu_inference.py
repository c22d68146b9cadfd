"""Validation and detection on a GPU, against the CPU."""

import time

import numpy as np
import pytest
from support.helpers import load_dataset_split

import yolocs
from yolocs.io.images.codec import read_image
from yolocs.ops.boxes import box_iou

pytestmark = pytest.mark.gpu


def test_validation_equals_the_cpu_in_both_precisions(checkpoint_path):
    expected = yolocs.val(weights=checkpoint_path, noplots=True, device="cpu", runtime="torch")["AP"]
    for half in (False, True):
        actual = yolocs.val(weights=checkpoint_path, noplots=True, device="0", half=half)["AP"]
        assert actual == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("cuda_graphs", ["off", "on"])
def test_fp16_detections_equal_the_cpu(checkpoint_path, cuda_graphs):
    detector = yolocs.Detector(checkpoint_path, device="0", half=True, conf=0.2, cuda_graphs=cuda_graphs)
    reference = yolocs.Detector(checkpoint_path, device="cpu", runtime="torch", conf=0.5)
    paths = load_dataset_split("sample").paths[:40].tolist()
    ious = np.concatenate([box_iou(reference(path).xyxy, detector(path).xyxy).max(axis=1, initial=0) for path in paths])
    assert len(ious) > 40
    assert (ious > 0.9).mean() > 0.95


def test_detect_writes_images(checkpoint_path):
    assert list(yolocs.detect(weights=checkpoint_path, device="0").glob("*.jpg"))


def test_detector_in_a_loop_switches_to_cuda_graphs(checkpoint_path):
    detector = yolocs.Detector(checkpoint_path, device="0", half=True)
    image = read_image(load_dataset_split("sample").paths[0])
    expected, deadline = detector(image), time.monotonic() + 40
    while not detector.backend.autotuner.enabled_shapes and time.monotonic() < deadline:
        detector(image)
    actual = [detector(image) for _ in range(4)][-1]
    assert detector.backend.autotuner.runner.cuda_graphs.count
    assert box_iou(expected.xyxy, actual.xyxy).max(axis=1).mean() > 0.95
