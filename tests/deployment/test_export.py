"""The `export` command, and inference from ONNX, OpenVINO and .pt2 exports."""

import ast
import json
import os
import re
import shutil
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from support.export_checks import (
    HEADS,
    WIDE_IMAGE,
    assert_same_detections,
    check_detection_imports_no_converter,
    load_reference_detector,
    save_unusual_checkpoint,
)
from support.helpers import ROOT, load_dataset_split, write_file

import yolocs
from yolocs import Detector, YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.deployment.quantization import CalibrationData
from yolocs.inference.backends import onnx_conversion
from yolocs.inference.backends.onnx_conversion import ExportWrapper
from yolocs.ops.tiles import Tiling
from yolocs.runtime.extras import import_extra


@pytest.fixture
def weights(trained_run):
    return Path(shutil.copy(trained_run.best, "best.pt"))


@pytest.mark.parametrize("format_name", ["onnx", "openvino", "pt2"])
def test_dynamic_export_matches_checkpoint_boxes_and_ap(weights, format_name):
    (path,) = yolocs.export(weights=weights, include=format_name, dynamic=True)
    assert_same_detections(
        Detector(path, conf=0.05)(WIDE_IMAGE), Detector(weights, conf=0.05, runtime="torch")(WIDE_IMAGE)
    )
    before, after = (yolocs.val(weights=file, noplots=True)["AP"] for file in (weights, path))
    assert after == pytest.approx(before, abs=0.002)
    assert sorted(Path().glob("[!.]*")) == sorted([weights, path, Path("runs")])


@pytest.mark.parametrize("settings", [dict(batch=3), dict(opset=12), dict(nms=True, conf=0.05, batch=2, opset=12)])
def test_fixed_shape_export_matches_checkpoint_boxes(weights, settings):
    (path,) = yolocs.export(weights=weights, include="onnx", imgsz=(96, 128), **settings)
    expected = load_reference_detector(weights)(WIDE_IMAGE)
    for detections in Detector(path, conf=0.05)([WIDE_IMAGE] * 4):
        assert_same_detections(detections, expected)
    with pytest.raises(YolocsError, match="takes only 96x128"):
        Detector(path, imgsz=320)


def test_half_exports_are_smaller_and_within_tolerance(weights):
    size = yolocs.export(weights=weights, include="onnx")[0].stat().st_size
    paths = yolocs.export(weights=weights, include=["onnx", "openvino", "pt2"], half=True)
    assert paths[0].stat().st_size < 0.7 * size
    expected = load_reference_detector(weights, (128, 128))(WIDE_IMAGE[:, :720])[0]
    for path in paths:
        assert_same_detections(Detector(path, conf=0.05)(WIDE_IMAGE[:, :720])[0], expected, 3)


def test_int8_export_logs_ap_before_and_after(weights, capsys):
    paths = yolocs.export(weights=weights, include=["onnx", "openvino"], int8=True, dynamic=True)
    assert capsys.readouterr().out.count(" before and ") == 2
    assert "QuantizeLinear" in {node.op_type for node in import_extra("onnx").load(paths[0]).graph.node}
    for path in paths:
        scores = [yolocs.val(weights=file, noplots=True)["AP"] for file in (weights, path)]
        assert scores[1] == pytest.approx(scores[0], abs=0.05)


def test_a_tiled_model_is_calibrated_on_its_tiles():
    Path("set/images").mkdir(parents=True)
    cv2.imwrite("set/images/a.png", image := np.random.default_rng(0).integers(0, 256, (64, 192, 3), np.uint8))
    write_file("set/labels/a.txt", "0 0.5 0.5 0.2 0.4")
    dataset = load_dataset_split(write_file("set/data.yaml", "train: images\nval: images\nnames: [cat]"))
    inputs = np.concatenate([*CalibrationData(dataset, Tiling(64), (64, 64), 1).iter_batches()]) * 255
    assert len(inputs) == 5  # There are four overlapping tiles and the whole image.
    assert any(np.allclose(tile, image[:, -64:, ::-1]) for tile in inputs)


def test_int8_ap_of_a_tiled_model_matches_val(weights, sample_directory, capsys, monkeypatch):
    monkeypatch.setattr("yolocs.deployment.verification.MAX_INT8_LOSS", 1)  # This model was not trained on tiles.
    monkeypatch.setattr("yolocs.deployment.quantization.CALIBRATION_IMAGES", 8)
    untiled_ap = yolocs.val(weights=weights, data=sample_directory, noplots=True)["AP"]
    checkpoint = load_checkpoint(weights)
    replace(checkpoint, info=replace(checkpoint.info, tile=192, data=str(sample_directory))).save(weights)
    (path,) = yolocs.export(weights=weights, int8=True, dynamic=True)
    printed = re.search(r"AP (\S+) before and (\S+) after", capsys.readouterr().out).groups()
    scores = [yolocs.val(weights=file, noplots=True)["AP"] for file in (weights, path)]
    assert [*map(float, printed)] == pytest.approx(scores, abs=0.001)
    assert scores[0] != pytest.approx(untiled_ap, abs=0.002)


def test_failed_verification_keeps_the_existing_export(weights, monkeypatch):
    (path,) = yolocs.export(weights=weights, include="onnx")
    previous_content, forward = path.read_bytes(), ExportWrapper.forward
    monkeypatch.setattr(ExportWrapper, "forward", lambda self, images: forward(self, torch.flip(images, [1])))
    with pytest.raises(YolocsError, match="differs from the checkpoint"):
        yolocs.export(weights=weights, include="onnx")
    assert (path.read_bytes(), sorted(os.listdir())) == (previous_content, [".yolocs-written", "best.onnx", "best.pt"])


@pytest.mark.parametrize("format_name", ["onnx", "openvino"])
def test_detection_from_an_export_does_not_import_torch(weights, format_name):
    (path,) = yolocs.export(weights=weights, include=format_name)
    check_detection_imports_no_converter(path)


def test_the_default_format_is_onnx(weights):
    assert yolocs.export(weights=weights) == [Path("best.onnx")]


def test_onnx_with_external_weights_loads_from_another_directory(weights):
    onnx, (path,) = import_extra("onnx"), yolocs.export(weights=weights)
    Path("split").mkdir()
    onnx.save(onnx.load(path), "split/model.onnx", save_as_external_data=True, location="weights.data")
    assert_same_detections(Detector("split/model.onnx", conf=0.05)(WIDE_IMAGE), Detector(path, conf=0.05)(WIDE_IMAGE))


def test_a_dynamic_pt2_runs_in_plain_torch_and_contains_no_local_path():
    (path,) = yolocs.export(weights=save_unusual_checkpoint(HEADS[0]), include="pt2", dynamic=True)
    extra_files, model = {"config.txt": ""}, load_checkpoint("unusual.pt").model()
    module = torch.export.load(path, extra_files=extra_files).module()
    assert json.loads(extra_files["config.txt"])["names"] == {"0": "thing"}
    for shape in ((1, 3, 64, 64), (3, 3, 64, 320), (2, 3, 192, 64)):  # The stride is 64.
        images = torch.rand(shape)
        torch.testing.assert_close(module(images)[0], model.head.decode(model(images)), atol=0.01, rtol=1e-3)
    assert not any(os.fsencode(directory) in path.read_bytes() for directory in (ROOT, sys.prefix))


def test_a_fixed_pt2_keeps_its_shape_and_moves_to_the_selected_device(weights, monkeypatch):
    (path,) = yolocs.export(weights=weights, include="pt2", imgsz=(96, 128), batch=3)
    expected = load_reference_detector(weights)(WIDE_IMAGE)
    for detections in Detector(path, conf=0.05)([WIDE_IMAGE] * 4):
        assert_same_detections(detections, expected)
    with pytest.raises(YolocsError, match="takes only 96x128"):
        Detector(path, imgsz=320)
    # On the meta device, as on a GPU, an operation fails if a weight or a constant is still on the CPU.
    monkeypatch.setattr("yolocs.inference.backends.torch_modules.select_device", lambda _: torch.device("meta"))
    assert Detector(path).backend._module(torch.zeros(3, 3, 96, 128, device="meta"))[0].is_meta


def test_a_damaged_or_foreign_pt2_is_rejected():
    with zipfile.ZipFile("foreign.pt2", "w") as archive:
        archive.writestr("archive/archive_format", "pt2")
    with pytest.raises(YolocsError, match="not exported by YOLOCS"):
        Detector("foreign.pt2")
    with pytest.raises(YolocsError, match="cannot be loaded"):
        Detector(write_file("truncated.pt2", Path("foreign.pt2").read_bytes()[:40]))


def test_export_falls_back_to_dynamo_without_the_legacy_exporter(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch.onnx._internal.torchscript_exporter.utils", None)
    monkeypatch.setattr(onnx_conversion, "has_legacy_exporter", onnx_conversion.has_legacy_exporter.__wrapped__)
    assert not onnx_conversion.has_legacy_exporter()
    weights = save_unusual_checkpoint(HEADS[0])
    # The export verifies itself at two shapes.
    (path,) = yolocs.export(weights=weights, dynamic=True, nms=True, conf=0.001)
    onnx_model = import_extra("onnx").load(path)
    assert (onnx_model.opset_import[0].version, onnx_model.graph.input[0].name) == (17, "images")
    assert not any(os.fsencode(directory) in path.read_bytes() for directory in (ROOT, sys.prefix))
    assert Detector(weights).backend.device_name.endswith("ONNX Runtime")
    with pytest.raises(YolocsError, match="cannot write this model with --opset 12; use --opset 18"):
        yolocs.export(weights=weights, opset=12)


def test_torch_still_has_the_legacy_onnx_exporter():
    """If this fails, delete the legacy exporter's code path, and measure the latency of the first detection again."""
    assert onnx_conversion.has_legacy_exporter()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (dict(include="ncnn", dynamic=True), "--dynamic is not for ncnn"),
        (dict(include=["onnx", "LiteRT"], dynamic=True), "--dynamic is not for tflite"),
        (dict(include="ncnn", batch=2), "one image at a time"),
        (dict(include="ncnn", int8=True), "--int8 is for onnx, openvino and tflite"),
        (dict(include="tflite", nms=True), "--nms is for onnx alone"),
        (dict(include=["ncnn", "tflite"], opset=12), "--opset is for onnx and openvino"),
        (dict(include="ncnn"), "pip install pnnx ncnn onnx$"),
        (dict(include="tflite"), rf'-m venv litert-env\n.*pip install "{re.escape(str(ROOT))}\[tflite\]"'),
        (dict(include=["onnx", "TorchScript"]), "use --include pt2"),
        (dict(include="pt2", int8=True), "--int8 is for onnx, openvino and tflite"),
    ],
)
def test_invalid_export_settings_are_rejected_before_loading_weights(settings, message, monkeypatch):
    for package in ("pnnx", "litert_torch"):
        monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(YolocsError, match=message):
        yolocs.export(weights="absent.pt", **settings)


@pytest.mark.parametrize(
    ("direct_url", "requirement"),
    [
        (None, "yolocs[tflite]==9.0"),
        ({"url": "file:///yolocs.whl", "archive_info": {}}, "yolocs[tflite] @ file:///yolocs.whl"),
        ({"url": "file:///y", "vcs_info": {"vcs": "git", "commit_id": "ab12"}}, "yolocs[tflite] @ git+file:///y@ab12"),
    ],
)
def test_litert_install_command_uses_the_installed_package_source(direct_url, requirement, monkeypatch):
    write_file("site/yolocs-9.0.dist-info/METADATA", "Name: yolocs\nVersion: 9.0\n")
    if direct_url:
        write_file("site/yolocs-9.0.dist-info/direct_url.json", json.dumps(direct_url))
    monkeypatch.syspath_prepend(Path("site").absolute())
    monkeypatch.setattr("yolocs.runtime.extras.__file__", os.path.abspath("site/yolocs/runtime/extras.py"))
    monkeypatch.setitem(sys.modules, "litert_torch", None)
    with pytest.raises(YolocsError, match=re.escape(f'pip install "{requirement}"')):
        import_extra("litert_torch")


def test_loading_an_export_requires_only_its_runtime(monkeypatch):
    for module in ("ncnn", "ai_edge_litert.interpreter"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(YolocsError, match=r"pip install ncnn$"):
        Detector(write_file("best_ncnn_model/model.ncnn.param", "").parent)
    with pytest.raises(YolocsError, match=r"pip install ai-edge-litert$"):
        Detector(write_file("best.tflite", ""))


def test_onnx_export_has_the_yolov5_interface(real_data):
    (path,) = yolocs.export(weights=shutil.copy(real_data / "weights/yolov5n.pt", "n.pt"), include="onnx", opset=12)
    image = cv2.resize(cv2.imread(str(real_data / "coco-tiny/val2017/000000532481.jpg")), (640, 640))
    blob = cv2.dnn.blobFromImage(image, 1 / 255, swapRB=True)
    session, network = import_extra("onnxruntime").InferenceSession(path), cv2.dnn.readNetFromONNX(str(path))
    (predictions,) = session.run(["output0"], {"images": blob})
    network.setInput(blob)
    assert predictions.shape == (1, 25200, 85)
    np.testing.assert_allclose(network.forward(), predictions, rtol=1e-3, atol=0.01)
    metadata = session.get_modelmeta().custom_metadata_map
    best = predictions[0, (predictions[0, :, 4] * predictions[0, :, 5:].max(1)).argmax()]
    expected = load_reference_detector("n.pt", (640, 640))(image, bgr=True)[0]
    assert ast.literal_eval(metadata["names"])[best[5:].argmax()] == expected.class_name[0]
    assert metadata["stride"] == "32"
    assert best[:2] - best[2:4] / 2 == pytest.approx(expected.xyxy[0, :2], abs=0.1)
