"""Checkpoints that run from a cached ONNX conversion, compared with torch."""

import copy
import importlib.util
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from support.export_checks import check_detection_after_fork
from support.helpers import build_cli_environment, write_file

import yolocs
from yolocs import Detector, YolocsError
from yolocs.checkpoint import Checkpoint, load_checkpoint
from yolocs.data.discovery.locate import sample_val_images
from yolocs.inference.backends import cached_onnx, conversion_cache, onnx_conversion, runtime_selection
from yolocs.inference.backends.pytorch import TorchBackend
from yolocs.inference.detector import ShortJobDetector
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.nn.registry import BLOCKS, find_block
from yolocs.structures import ModelInfo
from yolocs.training.initialization.regression import run_and_calibrate


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("YOLOCS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/conversions"


@pytest.fixture(scope="module")
def image_path(trained_run):
    return sample_val_images("sample", 1)[0]


@pytest.fixture
def traced_models(monkeypatch):
    """Return a list to which each model is appended when it is traced."""
    models, trace = [], onnx_conversion._trace_model
    monkeypatch.setattr(onnx_conversion, "_trace_model", lambda model: models.append(model) or trace(model))
    return models


def assert_close_detections(actual, expected, box_tolerance=0.01, score_tolerance=1e-4):
    assert len(expected)
    np.testing.assert_array_equal(actual.class_id, expected.class_id)
    np.testing.assert_allclose(actual.xyxy, expected.xyxy, atol=box_tolerance)
    np.testing.assert_allclose(actual.confidence, expected.confidence, atol=score_tolerance)


def predict_random_image(detector, shape=(96, 160)):
    return detector.backend.predict(np.random.default_rng(1).integers(0, 256, (1, *shape, 3), np.uint8), -1)[0]


def save_plugin_checkpoint(forward, monkeypatch):
    """Register a weightless plugin block that calls `forward`, and return a checkpoint whose first layer it is."""
    find_block("Detect")
    block = type("Custom", (torch.nn.Module,), {"forward": lambda self, x: forward(x)})
    block.__init__ = lambda self: torch.nn.Module.__init__(self)
    block.__module__ = __name__
    monkeypatch.setitem(BLOCKS, "Custom", block)
    if not Path("custom.pt").exists():
        text = "anchors: 1\nnc: 2\nbackbone:\n  - [-1, 1, Custom, []]\n  - [-1, 1, Conv, [8, 3, 2]]\n"
        model_config = ModelConfig.load(write_file("custom.yaml", text + "head:\n  - [-1, 1, Detect, [nc, anchors]]\n"))
        Checkpoint(model_config, Model(model_config).state_dict(), ModelInfo(("a", "b"), 64)).save(Path("custom.pt"))
    return "custom.pt"


@pytest.mark.parametrize(("runtime", "name"), [("auto", "ONNX Runtime"), ("openvino", "OpenVINO")])
def test_detections_match_torch_at_any_shape(trained_run, image_path, runtime, name):
    converted, reference = Detector(trained_run.best, runtime=runtime), Detector(trained_run.best, runtime="torch")
    assert converted.backend.device_name.endswith(f"fp32, {name}")
    assert isinstance(reference.backend, TorchBackend)
    assert converted.backend.info == reference.backend.info
    for imgsz in (128, (96, 224)):
        assert_close_detections(
            converted(image_path, imgsz=imgsz, conf=0.1), reference(image_path, imgsz=imgsz, conf=0.1)
        )
    assert_close_detections(copy.deepcopy(converted)(image_path), reference(image_path))


def test_pretrained_model_ap_matches_torch(real_data):
    settings = dict(weights=real_data / "weights/yolov5n.pt", data=real_data / "coco-tiny", imgsz=192, noplots=True)
    converted, reference = (yolocs.val(**settings, runtime=runtime)["AP"] for runtime in ("onnxruntime", "torch"))
    assert converted == pytest.approx(reference, abs=1e-4)
    assert reference > 0.1


def test_concurrent_misses_write_one_entry_and_a_hit_does_not_import_torch(trained_run, image_path, cache_directory):
    code = "import sys, yolocs; print(len(yolocs.Detector(sys.argv[1])(sys.argv[2])), 'torch' in sys.modules)"
    command = [sys.executable, "-c", code, trained_run.best, image_path]
    processes = [
        subprocess.Popen(command, env=build_cli_environment(), stdout=subprocess.PIPE, text=True) for _ in range(2)
    ]
    count = len(Detector(trained_run.best, runtime="torch")(image_path))
    assert [process.communicate()[0].split()[0] for process in processes] == [str(count)] * 2
    assert len(list(cache_directory.iterdir())) == 1
    assert subprocess.check_output(command, env=build_cli_environment(), text=True) == f"{count} False\n"


def test_changed_weights_plugins_or_libraries_invalidate_the_entry(trained_run, traced_models, monkeypatch):
    weights = Path(shutil.copy(trained_run.best, "a.pt"))
    before = predict_random_image(Detector(weights))
    Detector(shutil.copy(weights, "b.pt"))
    assert len(traced_models) == 1

    checkpoint, times = load_checkpoint(weights), weights.stat()
    replace(checkpoint, weights={key: x * 1.01 for key, x in checkpoint.weights.items()}).save(weights)
    os.utime(weights, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert not np.allclose(predict_random_image(Detector(weights)), before, atol=0.01)
    for text in ("", "# changed"):
        Detector(weights, plugin=write_file("custom_plugin.py", text))
    monkeypatch.setattr(conversion_cache, "identify_installation", lambda package: (package, 2))
    Detector(weights)
    assert len(traced_models) == 5


def test_checkpoint_replaced_during_conversion_is_not_cached(trained_run, cache_directory, monkeypatch):
    weights = shutil.copy(trained_run.best, "a.pt")
    monkeypatch.setattr(
        onnx_conversion, "load_checkpoint", lambda path: load_checkpoint(shutil.copy(trained_run.last, path))
    )
    Detector(weights)
    assert not list(cache_directory.iterdir())


def test_corrupt_entry_is_regenerated(trained_run, cache_directory, traced_models):
    before = predict_random_image(Detector(trained_run.best))
    (entry,) = cache_directory.iterdir()
    content = bytearray(entry.read_bytes())
    content[len(content) // 2] ^= 0x40
    entry.write_bytes(content)
    np.testing.assert_array_equal(predict_random_image(Detector(trained_run.best)), before)
    assert len(traced_models) == 2


def test_detector_works_with_a_deleted_or_unwritable_cache(trained_run, image_path, cache_directory, capsys):
    detector = Detector(trained_run.best)
    shutil.rmtree(cache_directory)
    write_file(cache_directory, "a file at the directory's path")
    for actual in detector([image_path] * 3):
        assert_close_detections(actual, Detector(trained_run.best)(image_path))
    assert "each run converts this model anew" in capsys.readouterr().err


def test_autocast_and_inference_mode_do_not_affect_the_conversion(trained_run):
    with torch.autocast("cpu"), torch.inference_mode():
        assert "ONNX Runtime" in Detector(trained_run.best).backend.device_name


def test_a_block_that_is_redefined_is_converted_again(monkeypatch, traced_models):
    for gain in (1, 1, 1.01):
        weights = save_plugin_checkpoint(lambda x, gain=gain: x * gain, monkeypatch)
        converted = Detector(weights)
        assert "ONNX Runtime" in converted.backend.device_name
        np.testing.assert_allclose(
            predict_random_image(converted), predict_random_image(Detector(weights, runtime="torch")), atol=1e-3
        )
    assert len(traced_models) == 2


@pytest.mark.parametrize(
    ("forward", "cause"),
    [
        (lambda x: x if x.mean() < 0.9 else -x, "depends on the image"),
        (lambda x: x + 30 * torch.onnx.is_in_onnx_export(), "differ from torch's"),
        (lambda x: x.digamma().nan_to_num(0, 0, 0), "digamma"),
    ],
)
def test_a_block_that_cannot_be_converted_runs_in_torch(forward, cause, monkeypatch, traced_models):
    weights = save_plugin_checkpoint(forward, monkeypatch)
    assert isinstance(Detector(weights).backend, TorchBackend)
    with pytest.raises(YolocsError, match=f"--runtime onnxruntime cannot run custom.pt: .*{cause}"):
        Detector(weights, runtime="onnxruntime")
    assert len(traced_models) == 1


@pytest.mark.parametrize(
    ("target", "error"),
    [
        ("onnx_conversion.trace_onnx", RuntimeError("DefaultCPUAllocator: can't allocate memory")),
        ("onnx_runtime.OnnxBackend._create_session", Exception("Exception during initialization: std::bad_alloc")),
        ("onnx_runtime.OnnxBackend._compile", RuntimeError("pthread_create failed, error code: 11")),
    ],
)
def test_a_transient_failure_is_not_cached(trained_run, cache_directory, monkeypatch, target, error):
    with monkeypatch.context() as patch:
        patch.setattr(f"yolocs.inference.backends.{target}", Mock(side_effect=error))
        assert isinstance(Detector(trained_run.best).backend, TorchBackend)
    assert not list(cache_directory.glob("*.yolocs-conversion"))
    assert "ONNX Runtime" in Detector(trained_run.best).backend.device_name


@pytest.mark.parametrize("source_name", ["nn/blocks.py", "ops/letterbox.py", "structures.py"])
def test_the_cache_key_covers_every_source_file(source_name, monkeypatch):
    monkeypatch.setattr("yolocs.runtime.plugins.PACKAGE_DIRECTORY", Path("package"))
    paths = set()
    for source in ("", "# changed"):
        write_file(Path("package", source_name), source)
        paths.add(conversion_cache.get_entry_path(write_file("a.pt", ""), "onnxruntime", half=False))
    assert len(paths) == 2


def test_runtime_selection_follows_installed_packages_and_settings(trained_run, monkeypatch):
    assert isinstance(Detector(trained_run.best, augment=True).backend, TorchBackend)
    for settings in (dict(augment=True), dict(half=True), dict(device=0)):
        with pytest.raises(YolocsError, match=f"cannot be combined with --{next(iter(settings))}"):
            Detector(trained_run.best, runtime="onnxruntime", **settings)
    missing, find_spec = {"onnxruntime"}, importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name, *args: None if name in missing else find_spec(name))
    assert "OpenVINO" in Detector(trained_run.best).backend.device_name
    missing.add("openvino")
    assert isinstance(Detector(trained_run.best).backend, TorchBackend)


def test_omp_num_threads_limits_the_threads(trained_run, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr("yolocs.runtime.threads.cpu_count", lambda: 8)
    assert Detector(trained_run.best).backend._sessions[1].get_session_options().intra_op_num_threads == 1


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino", "torch"])
def test_a_detector_works_after_fork(trained_run, runtime):
    Detector(trained_run.best, runtime=runtime)  # Fill the cache, so that the script does not convert.
    check_detection_after_fork(trained_run.best, f'{{"runtime": "{runtime}"}}')


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
@pytest.mark.parametrize("head", ["ADH", "Detect"])
def test_sparse_decoding_keeps_exactly_the_predictions_above_the_threshold(head, runtime):
    text = "anchors: 2\nnc: 3\nbackbone:\n  - [-1, 1, Conv, [16, 3, 2]]\n  - [-1, 1, Conv, [16, 3, 2]]\n"
    torch.manual_seed(0)
    model = Model(ModelConfig.load(write_file("m.yaml", f"{text}head:\n  - [[0, 1], 1, {head}, [nc, anchors]]\n")))
    with torch.no_grad():
        run_and_calibrate(model.eval(), lambda: model(torch.rand(2, 3, 32, 32)))
    Checkpoint(model.model_config, dict(model.state_dict()), ModelInfo(("a", "b", "c"), 32)).save(Path("m.pt"))
    images = np.random.default_rng(0).integers(0, 256, (1, 24, 40, 3), np.uint8)
    (dense,) = Detector("m.pt", runtime="torch").backend.predict(images, -1)
    backend, objectness = Detector("m.pt", runtime=runtime).backend, np.sort(dense[:, 4])
    for threshold in (objectness[-20:-18].mean(), objectness[-2:].mean(), 1):
        (actual,) = backend.predict(images, threshold)
        np.testing.assert_allclose(actual, dense[dense[:, 4] > threshold], atol=1e-3)


@pytest.mark.parametrize(
    ("other_seconds", "expected"), [(0.005, "openvino"), (0.009, "onnxruntime"), (None, "onnxruntime")]
)
def test_clearly_faster_runtime_is_selected_once(other_seconds, expected, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(runtime_selection, "time", Mock(perf_counter=lambda: clock[0]))

    def create_backend(seconds):
        return Mock(info=Mock(imgsz=64, stride=32), predict=lambda *_: clock.__setitem__(0, clock[0] + seconds))

    factories = {"onnxruntime": lambda: create_backend(0.01), "openvino": lambda: create_backend(other_seconds)}
    assert runtime_selection.select_fastest_runtime(factories, "model") == expected
    assert runtime_selection.select_fastest_runtime(dict.fromkeys(factories), "model") == expected


def test_selected_runtime_runs_the_checkpoint_except_in_a_short_job(trained_run, monkeypatch):
    monkeypatch.setattr(cached_onnx, "select_fastest_runtime", lambda *_: "openvino")
    assert "OpenVINO" in Detector(trained_run.best, device="cpu").backend.device_name
    assert "ONNX Runtime" in ShortJobDetector(trained_run.best, device="cpu").backend.device_name


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
def test_int8_keeps_the_ap_and_is_calibrated_once(trained_run, runtime, monkeypatch, capsys):
    monkeypatch.setattr("yolocs.deployment.quantization.CALIBRATION_IMAGES", 16)
    settings = dict(weights=trained_run.best, runtime=runtime)
    expected, actual = (yolocs.val(**settings, noplots=True, int8=int8)["AP"] for int8 in (False, True))
    assert 0 < abs(actual - expected) < 0.02
    assert f"AP {expected:.4f} before and {actual:.4f} after" in capsys.readouterr().out
    assert "int8" in Detector(**settings, int8=True).backend.device_name
    output = capsys.readouterr().out
    assert ("before and" in output, "Calibrating" in output) == (True, False)


@pytest.mark.parametrize("settings", [dict(half=True), dict(augment=True), dict(runtime="torch"), dict(device="0")])
def test_int8_rejects_settings_that_it_would_ignore(trained_run, settings):
    with pytest.raises(YolocsError, match=f"--int8 cannot be combined with --{next(iter(settings))}"):
        Detector(trained_run.best, int8=True, **settings)
