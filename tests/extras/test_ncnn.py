"""NCNN exports."""

import os
import shutil
from pathlib import Path

import pytest
import torch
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
from yolocs.inference.backends.onnx_conversion import ExportWrapper


@pytest.fixture
def weights(trained_run):
    return Path(shutil.copy(trained_run.best, "best.pt"))


@pytest.fixture(scope="module")
def export(trained_run, tmp_path_factory):
    return export_with_cli(trained_run.best, tmp_path_factory.mktemp("modèle 検出 "), "ncnn", "_ncnn_model")


@pytest.mark.parametrize("check", [check_concurrent_detection, check_against_onnx])
def test_ncnn_matches_the_checkpoint(export, check):
    check(export)


@pytest.mark.parametrize("check", [check_detection_imports_no_converter, check_detection_after_fork])
def test_ncnn_runs_in_a_new_process(export, check):
    check(export.path)


def test_the_stored_ncnn_export_keeps_its_metadata_and_scores():
    check_extended_model("best_ncnn_model")


@pytest.mark.parametrize("head", HEADS)
def test_ncnn_supports_other_blocks_and_heads(head):
    (path,) = yolocs.export(weights=save_unusual_checkpoint(head), include="ncnn", imgsz=(128, 192))
    assert Detector(path).names == ("thing",)


def test_pnnx_leaves_no_files_or_messages(export):
    names = ("model.ncnn.param", "model.ncnn.bin", "metadata.yaml")
    assert list_written_files(export) == {f"mon été_ncnn_model/{name}" for name in names}
    assert len(export.output.splitlines()) == 3, export.output


def test_a_half_ncnn_export_is_smaller_and_within_tolerance(export, weights):
    (path,) = yolocs.export(weights=weights, include="ncnn", half=True, imgsz=INPUT_SHAPE)
    assert path.name == "best_ncnn_model"
    assert (path / "model.ncnn.bin").stat().st_size < 0.75 * (export.path / "model.ncnn.bin").stat().st_size
    expected = load_reference_detector(weights)(WIDE_IMAGE)[0]
    assert_same_detections(Detector(path, conf=0.05)(WIDE_IMAGE)[0], expected, 3)


def test_ncnn_exports_without_the_legacy_onnx_exporter(weights, monkeypatch):
    monkeypatch.setattr("yolocs.inference.backends.onnx_conversion.has_legacy_exporter", lambda: False)
    (path,) = yolocs.export(weights=weights, include="ncnn", imgsz=INPUT_SHAPE)
    expected = load_reference_detector(weights)(WIDE_IMAGE)
    assert_same_detections(Detector(path, conf=0.05)(WIDE_IMAGE), expected)


def test_an_operation_that_ncnn_lacks_is_named(weights, monkeypatch):
    forward = ExportWrapper.forward
    monkeypatch.setattr(ExportWrapper, "forward", lambda self, images: forward(self, torch.tril(images)))
    with pytest.raises(YolocsError, match=r"NCNN has no layer for .*Trilu"):
        yolocs.export(weights=weights, include="ncnn")
    assert os.listdir() == ["best.pt"]


def test_a_foreign_file_in_the_ncnn_directory_is_kept(weights):
    Path("best_ncnn_model").mkdir()
    Path("best_ncnn_model/metadata.yaml").write_text("user data")
    yolocs.export(weights=weights, include="ncnn")
    assert [path.read_text() for path in Path().glob("earlier-*/**/metadata.yaml")] == ["user data"]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.ncnn.bin", lambda path: os.truncate(path, 1000), "cannot be loaded"),
        ("model.ncnn.param", lambda path: os.truncate(path, 1000), "cannot be loaded"),
        ("model.ncnn.bin", Path.unlink, "copy the whole directory"),
        ("metadata.yaml", Path.unlink, "copy the whole directory"),
        ("metadata.yaml", lambda path: path.write_text("stride: 32"), "not exported by YOLOCS"),
    ],
)
def test_a_damaged_ncnn_export_is_rejected(export, name, damage, message):
    damage(shutil.copytree(export.path, Path("copy")) / name)
    with pytest.raises(YolocsError, match=message):
        Detector("copy")
