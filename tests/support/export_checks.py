"""Inputs and assertions that the tests of several export formats share."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pytest
import torch

import yolocs
from support.helpers import build_cli_command, build_cli_environment, write_file, write_image_file
from yolocs import Detector, YolocsError
from yolocs.checkpoint import Checkpoint, load_checkpoint
from yolocs.data.sample import draw_sample_image
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.structures import ModelInfo

WIDE_IMAGE = cv2.resize(draw_sample_image(np.random.default_rng(5))[0], (1280, 720))
INPUT_SHAPE = 96, 128
HEADS = ["Detect, [nc, anchors]", "YOLOXHead, [nc, 16]"]
UNUSUAL_MODEL_CONFIG = """
nc: 1
anchors: [[10, 10, 14, 18], [96, 96, 112, 144]]
backbone:
  - [-1, 1, Focus, [16, 3]]
  - [-1, 1, GhostConv, [16, 3, 2]]
  - [-1, 1, Conv, [16, 3, 4]]
  - [-1, 1, DWConv, [16, 3, 2]]
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, SPP, [16, [3, 5, 7]]]
head:
  - [[1, 5], 1, HEAD]
"""
"""A model with one class, rarely used blocks, and pyramid levels at strides 4 and 64."""
FORK_SCRIPT = """
import faulthandler, gc, json, os, sys, threading, warnings
import numpy as np
import yolocs.runtime.threads
from yolocs import Detector

warnings.filterwarnings("ignore", ".*multi-threaded")
yolocs.runtime.threads.cpu_count = lambda: 4
image = np.load("image.npy")

def load_detector():
    return Detector(sys.argv[1], conf=0.05, **json.loads(sys.argv[2]))

def check_detector(detector):
    for detections in (detector(image), *detector([image] * 3)):
        np.testing.assert_allclose(detections.xyxy, expected, atol=0.05)

def detect_until_stopped():
    while not stopped.is_set():
        detector(image)

detector, stopped = load_detector(), threading.Event()
expected = detector(image).xyxy
assert len(expected)
check_detector(detector)
check_detector(load_detector())  # After it is deleted, its thread pools remain.
gc.collect()
for is_busy in (False, True):
    thread = threading.Thread(target=detect_until_stopped, daemon=True)
    if is_busy:
        thread.start()
    if not (child_pid := os.fork()):
        faulthandler.dump_traceback_later(60, exit=True)
        check_detector(detector)
        check_detector(load_detector())
        sys.exit()
    assert os.waitpid(child_pid, 0)[1] == 0
    check_detector(detector)
stopped.set()
thread.join()
"""


class CliExport(NamedTuple):
    """The result of `export_with_cli`."""

    checkpoint_path: Path
    path: Path
    output: str
    """The command's stdout and stderr."""


def assert_same_detections(actual, expected, atol=0.05):
    assert len(actual) == len(expected) > 0
    np.testing.assert_allclose(actual.xyxy, expected.xyxy, atol=atol)
    assert actual.class_name == expected.class_name


def load_reference_detector(weights, shape=INPUT_SHAPE, conf=0.05):
    """Return a torch detector that letterboxes to exactly `shape`, without a margin, as a fixed-shape export does."""
    detector = Detector(weights, conf=conf, runtime="torch")
    detector.backend.info = replace(detector.backend.info, fixed_shape=shape)
    return detector


def export_with_cli(weights, directory, format_name, suffix):
    """Export at `INPUT_SHAPE`, with non-ASCII characters in the file name and the class names."""
    checkpoint, checkpoint_path = load_checkpoint(weights), directory / "mon été.pt"
    names = ("no", "三角: 'é'", *checkpoint.info.names[2:])
    replace(checkpoint, info=replace(checkpoint.info, names=names)).save(checkpoint_path)
    arguments = build_cli_command(
        "export", "--weights", checkpoint_path.name, "--include", format_name, "--img", *INPUT_SHAPE
    )
    result = subprocess.run(arguments, cwd=directory, env=build_cli_environment(), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return CliExport(checkpoint_path, directory / f"mon été{suffix}", result.stdout + result.stderr)


def list_written_files(export):
    """Return the relative paths of the files that `export` created."""
    directory = export.path.parent
    paths = {path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()}
    return paths - {".yolocs-written", export.checkpoint_path.name}


def save_unusual_checkpoint(head):
    """Write a checkpoint of `UNUSUAL_MODEL_CONFIG` with one of `HEADS`, and return its file name."""
    torch.manual_seed(0)
    model = Model(ModelConfig.load(write_file("model.yaml", UNUSUAL_MODEL_CONFIG.replace("HEAD", head))))
    # With the initial BatchNorm statistics, the output would hardly depend on the image.
    torch.optim.swa_utils.update_bn([torch.rand(4, 3, 128, 128)], model)
    Checkpoint(model.model_config, model.state_dict(), ModelInfo(("thing",), 128)).save(Path("unusual.pt"))
    return "unusual.pt"


def check_concurrent_detection(export):
    """Assert that `export` matches its checkpoint when called from several threads, and rejects another `imgsz`."""
    images = [np.roll(WIDE_IMAGE, 100 * step, axis=1) for step in range(8)]
    expected = load_reference_detector(export.checkpoint_path)(images)
    detector = Detector(export.path, conf=0.05)
    with ThreadPoolExecutor(4) as pool:
        for pair in zip([*pool.map(detector, images), *detector(images)], expected * 2, strict=True):
            assert_same_detections(*pair)
    with pytest.raises(YolocsError, match="takes only 96x128"):
        Detector(export.path, imgsz=320)


def check_against_onnx(export):
    """Assert that the metadata and the AP equal those of an ONNX export at the same shape."""
    (onnx_path,) = yolocs.export(weights=shutil.copy(export.checkpoint_path, "best.pt"), imgsz=INPUT_SHAPE)
    assert Detector(export.path).backend.info == Detector(onnx_path).backend.info
    actual, expected = (yolocs.val(weights=path, noplots=True)["AP"] for path in (export.path, onnx_path))
    assert actual == pytest.approx(expected, abs=0.002)


def check_detection_imports_no_converter(path):
    """Assert that detection with the export at `path` imports neither torch nor a converter."""
    for index in range(6):  # With several images, the runtime is first used from several threads.
        write_image_file(f"images/{index}.jpg")
    code = "import sys, yolocs; yolocs.detect(weights=sys.argv[1], source='images')"
    code += "; print({'torch', 'pnnx', 'litert_torch', 'ai_edge_quantizer'} & set(sys.modules))"
    output = subprocess.check_output(
        [sys.executable, "-c", code, path], env=build_cli_environment(), text=True, timeout=120
    )
    assert output.endswith("set()\n")


def check_detection_after_fork(weights, settings_json="{}"):
    """Assert that parent and child both detect, with 4 threads, after forks while the detector is idle and busy."""
    if sys.platform != "linux":
        pytest.skip("needs fork")
    np.save("image.npy", WIDE_IMAGE)
    arguments = [sys.executable, "-c", FORK_SCRIPT, weights, settings_json]
    variables = build_cli_environment() | {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}
    result = subprocess.run(arguments, env=variables, capture_output=True, text=True, timeout=200)
    assert result.returncode == 0, result.stderr
