"""LiteRT exports. These tests run in a separate environment, with the `tflite` and `onnx` extras."""

import logging
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import flatbuffer_utils
from support.export_checks import (
    HEADS,
    INPUT_SHAPE,
    WIDE_IMAGE,
    assert_same_detections,
    check_against_onnx,
    check_concurrent_detection,
    check_detection_after_fork,
    check_detection_imports_no_converter,
    export_with_cli,
    list_written_files,
    load_reference_detector,
    save_unusual_checkpoint,
)
from support.stored_runs import check_extended_model

import yolocs
from yolocs import Detector, YolocsError


@pytest.fixture
def weights(trained_run):
    return Path(shutil.copy(trained_run.best, "best.pt"))


@pytest.fixture(scope="module")
def export(trained_run, tmp_path_factory):
    return export_with_cli(trained_run.best, tmp_path_factory.mktemp("modèle 検出 "), "tflite", ".tflite")


@pytest.mark.parametrize("check", [check_concurrent_detection, check_against_onnx])
def test_litert_matches_the_checkpoint(export, check):
    check(export)


@pytest.mark.parametrize("check", [check_detection_imports_no_converter, check_detection_after_fork])
def test_litert_runs_in_a_new_process(export, check):
    check(export.path)


def test_the_stored_litert_export_keeps_its_metadata_and_scores():
    check_extended_model("best.tflite")


@pytest.mark.parametrize("head", HEADS)
def test_litert_supports_other_blocks_and_heads(head):
    (path,) = yolocs.export(weights=save_unusual_checkpoint(head), include="tflite", imgsz=(128, 192))
    assert Detector(path).names == ("thing",)


def test_the_litert_converter_leaves_no_files_or_messages(export):
    assert list_written_files(export) == {"mon été.tflite"}
    assert len(export.output.splitlines()) == 4, export.output


def test_a_half_litert_export_is_smaller_and_within_tolerance(export, weights):
    handlers = logging.root.handlers[:]
    (path,) = yolocs.export(weights=weights, include="tflite", half=True, imgsz=INPUT_SHAPE, batch=3)
    assert path.name == "best-fp16.tflite"
    assert path.stat().st_size < 0.75 * export.path.stat().st_size
    expected = load_reference_detector(weights)(WIDE_IMAGE)[0]
    for detections in Detector(path, conf=0.05)([WIDE_IMAGE] * 4):
        assert_same_detections(detections[0], expected, 3)
    assert logging.root.handlers == handlers


def test_litert_takes_channels_last_and_gives_boxes_from_0_to_1(export):
    image = cv2.resize(WIDE_IMAGE, INPUT_SHAPE[::-1])
    run = Interpreter(str(export.path)).get_signature_runner()
    (predictions,) = run(images=image[None].astype(np.float32) / 255)["output0"]
    best = predictions[(predictions[:, 4] * predictions[:, 5:].max(1)).argmax()]
    left, top, right, bottom = load_reference_detector(export.checkpoint_path)(image).xyxy[0]
    assert best[:2] == pytest.approx([(left + right) / 2 / 128, (top + bottom) / 2 / 96], abs=0.01)


def test_int8_quantizes_all_but_the_last_convolutions(weights):
    (path,) = yolocs.export(weights=weights, include="tflite", int8=True, batch=2)
    assert path.name == "best-int8.tflite"
    model = flatbuffer_utils.read_model(str(path))
    subgraph = model.subgraphs[0]
    types = [
        flatbuffer_utils.type_to_name(subgraph.tensors[operator.outputs[0]].type)
        for operator in subgraph.operators
        if flatbuffer_utils.opcode_to_name(model, operator.opcodeIndex) == "CONV_2D"
    ]
    assert (types[0], types[-1]) == ("INT8", "FLOAT32")
    assert types.count("INT8") > types.count("FLOAT32")
    before, after = (yolocs.val(weights=file, noplots=True)["AP"] for file in (weights, path))
    assert after == pytest.approx(before, abs=0.05)


def test_a_damaged_or_foreign_litert_file_is_rejected(export):
    os.truncate(shutil.copy(export.path, "short.tflite"), 20_000)
    with pytest.raises(YolocsError, match="cannot be loaded"):
        Detector("short.tflite")
    model = flatbuffer_utils.read_model(str(export.path))
    model.metadata = None
    flatbuffer_utils.write_model(model, "foreign.tflite")
    with pytest.raises(YolocsError, match="not exported by YOLOCS"):
        Detector("foreign.tflite")
