"""ONNX files with Ultralytics' layouts are decoded, and other layouts are rejected."""

import json
import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from onnx import helper
from support.helpers import write_image_file, write_yolo_dataset
from support.ultralytics_onnx import (
    build_metadata,
    to_dense_output,
    write_constant_model,
    write_nms_model,
    write_onnx_model,
)

import yolocs
from yolocs import Detector, YolocsError
from yolocs.cli import run_command
from yolocs.io.images.codec import write_image
from yolocs.ops.letterbox import Letterbox
from yolocs.structures import ModelInfo

IMAGE = np.zeros((64, 128, 3), np.uint8)
"""A fixed 64 px model receives it at half scale, below 16 rows of padding."""
DETECTIONS = [(8, 20, 28, 40, 0.875, 1), (8, 20, 28, 36, 0.75, 1), (40, 24, 60, 32, 0.5, 0), (0, 16, 4, 20, 0.125, 0)]
"""The first two have an IoU of 0.8."""
SOURCE_BOXES = np.array([(16, 8, 56, 48), (16, 8, 56, 40), (80, 16, 120, 32)])
DYNAMIC = ("batch", 3, "height", "width")


@pytest.mark.parametrize(("batch_size", "dtype"), [(1, np.float32), (2, np.float16)])
def test_dense_output_is_decoded_and_suppressed(batch_size, dtype):
    path = write_constant_model(
        "m.onnx", to_dense_output(DETECTIONS, 2), build_metadata(), (batch_size, 3, 64, 64), dtype
    )
    for detections in Detector(path)([IMAGE] * 3):
        assert detections.xyxy.tolist() == SOURCE_BOXES[[0, 2]].tolist()
        assert (detections.class_name, detections.confidence.tolist()) == (["dog", "cat"], [0.875, 0.5])


def test_dense_output_keeps_each_class_score():
    output = to_dense_output([(16, 24, 48, 40, 0.5, 0)], 2)
    output[5, 0] = 0.3
    path = write_constant_model("m.onnx", output, build_metadata())
    metrics = yolocs.val(weights=path, data=write_yolo_dataset(), save_json=True, noplots=True)
    results = json.loads(Path("runs/val/exp/m_predictions.json").read_text())
    assert [(result["category_id"], result["score"]) for result in results] == [(0, 0.5), (1, 0.3)]
    assert metrics["AP"] == pytest.approx(1)


@pytest.mark.parametrize("row_count", [4, 6], ids=["four rows", "as many rows as a dense output"])
def test_end_to_end_output_is_suppressed_only_on_request(row_count):
    output = np.pad(DETECTIONS, [(0, row_count - len(DETECTIONS)), (0, 0)])
    detector = Detector(write_constant_model("m.onnx", output, build_metadata()))
    assert detector(IMAGE).xyxy.tolist() == SOURCE_BOXES.tolist()
    assert detector(IMAGE).class_name == ["dog", "dog", "cat"]
    assert len(detector(IMAGE, iou=0.7)) == len(detector(IMAGE, agnostic_nms=True)) == 2


def test_embedded_nms_sets_thresholds_and_covers_every_image():
    detector = Detector(write_nms_model("m.onnx", DETECTIONS, 0.6, 0.9))
    nms = detector.build_predictor().nms
    assert (nms.score_threshold, nms.iou_threshold, nms.max_detections) == (0.6, 0.9, 10)
    assert [len(predictions) for predictions in detector.backend.predict(np.stack([IMAGE] * 3), 0)] == [2, 2, 2]
    assert detector(IMAGE).confidence.tolist() == [0.875, 0.75]
    with pytest.raises(YolocsError, match=r"NMS inside, with --conf 0\.6"):
        detector(IMAGE, conf=0.1)


def test_dynamic_end_to_end_model_gets_enough_candidates():
    """The model selects the best 84 of its candidates, and a 64 px square is the smallest input with that many."""
    nodes = [
        helper.make_node("MaxPool", ["images"], [f"level{stride}"], kernel_shape=[stride] * 2, strides=[stride] * 2)
        for stride in (8, 16, 32)
    ]
    nodes += [helper.make_node("Reshape", [f"level{stride}", "flat"], [f"flat{stride}"]) for stride in (8, 16, 32)]
    nodes += [
        helper.make_node("Concat", ["flat8", "flat16", "flat32"], ["candidates"], axis=2),
        helper.make_node("TopK", ["candidates", "count"], ["values", "indices"]),
        helper.make_node("Transpose", ["values"], ["columns"], perm=[0, 2, 1]),
        helper.make_node("Concat", ["columns", "columns"], ["output0"], axis=2),
    ]
    path = write_onnx_model("m.onnx", nodes, dict(flat=[0, 3, -1], count=[84]), DYNAMIC, build_metadata())
    assert len(Detector(path, imgsz=32)([IMAGE[:8]] * 3)) == 3


def test_letterbox_reaches_minimum_area_and_keeps_content():
    rng = np.random.default_rng(0)
    for height, width, side, min_pixels in rng.integers(1, [2000, 2000, 700, 60_000], (200, 4)).tolist():
        info = ModelInfo((), side, stride=32, min_input_pixels=min_pixels)
        letterbox = Letterbox.from_model_info(info, (height, width), (side, side))
        plain = Letterbox.from_max_shape((height, width), (side, side), 32)
        assert math.prod(letterbox.canvas_shape) >= min_pixels
        assert letterbox.content_shape == plain.content_shape
        assert not np.any(np.mod(letterbox.canvas_shape, 32))
        assert letterbox == plain or math.prod(plain.canvas_shape) < min_pixels


def test_val_and_detector_resize_with_one_bilinear_interpolation():
    """The model's score is the brightest input pixel, which averaging would reduce."""
    image = np.zeros((512, 512, 3), np.uint8)
    image[3:5, 3:5] = 200
    nodes = [
        helper.make_node("ReduceMax", ["images"], ["brightest"], keepdims=0),
        helper.make_node("Mul", ["brightest", "mask"], ["score"]),
        helper.make_node("Add", ["score", "box"], ["output0"]),
    ]
    constants = dict(mask=np.float32([[[0, 0, 0, 0, 1, 0]]]), box=np.float32([[[0, 0, 9, 9, 0, 1]]]))
    path, data = write_onnx_model("m.onnx", nodes, constants, (1, 3, 64, 64), build_metadata()), write_yolo_dataset()
    Path("set/images/val/a.jpg").unlink()
    write_image(Path("set/images/val/a.png"), image)
    expected = pytest.approx([cv2.resize(image, (64, 64)).max() / 255], abs=1e-4)
    assert Detector(path)(image).confidence.tolist() == expected
    yolocs.val(weights=path, data=data, save_json=True, noplots=True)
    assert [result["score"] for result in json.loads(Path("runs/val/exp/m_predictions.json").read_text())] == expected


def test_prelabels_and_info_use_the_metadata(capsys):
    metadata = build_metadata(description="Ultralytics YOLO11n model trained on a.yaml", license="AGPL-3.0 License (x)")
    path = write_constant_model("m.onnx", to_dense_output(DETECTIONS, 2), metadata, DYNAMIC)
    output_directory = yolocs.detect(weights=path, source=write_image_file("in/a.jpg").parent, save_dataset="voc")
    (annotation_path,) = output_directory.rglob("*.xml")
    assert annotation_path.read_text().count("<name>dog</name>") == 1
    run_command(["info", "--weights", "m.onnx"])
    assert "trained at 64 px\nstarted from Ultralytics YOLO11n (licence: AGPL-3.0)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("output", "metadata", "message"),
    [
        (np.zeros((38, 21)), build_metadata(task="segment"), "model for segmentation"),
        (np.zeros((11, 21)), build_metadata(task="pose"), "model for pose estimation"),
        (np.zeros((21, 7)), build_metadata(task="obb"), "model for rotated boxes"),
        (np.zeros((1, 2)), build_metadata(task="classify"), "model for classification"),
        (DETECTIONS, build_metadata(head="RTDETRDecoder"), "has the head RTDETRDecoder"),
        (DETECTIONS, build_metadata(description="Ultralytics rtdetr-l model"), "has the head RT-DETR"),
        (DETECTIONS, build_metadata(channels=1), "1-channel images"),
        (DETECTIONS, build_metadata() | {"names": "{0:"}, "metadata is damaged"),
        (np.zeros((7, 21)), build_metadata(), r"shape \(1, 7, 21\); for 2 classes"),
        (np.random.default_rng(0).random((6, 21)), {}, "no metadata that identifies another layout"),
        (np.pad(DETECTIONS, [(0, 20), (0, 0)]), {}, "no metadata that identifies another layout"),
        (np.pad(DETECTIONS, [(0, 20), (0, 0)]), build_metadata(["cat"], task=None), "no metadata that identifies"),
    ],
)
def test_other_layout_is_rejected_with_its_cause(output, metadata, message):
    with pytest.raises(YolocsError, match=message):
        Detector(write_constant_model("m.onnx", output, metadata))


def test_yolov5_layout_without_metadata_is_still_read():
    output = np.tile([18, 30, 20, 20, 0.01, 0.9], (21, 1))
    output[3, 4] = 0.9
    assert Detector(write_constant_model("m.onnx", output, {}))(IMAGE).xyxy.tolist() == SOURCE_BOXES[:1].tolist()
