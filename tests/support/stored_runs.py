"""The run directories in `stored/`, which earlier releases wrote, and their datasets.

`version-1`: commit 5d7b861 trained a very small model on the sample, stopped after 10 of 12 epochs, and exported it.

`version-1-extended`: commit 894ff7d fine-tuned a very small model, stopped after 4 of 6 epochs, and exported it to each
of its formats. Its files have the keys that this commit added: `levels`, `tile`, `hold_out` and `started_from`. They
record the dataset as the relative path `shapes`, and `copy_extended_run` writes it there.
"""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

import yolocs
from support.helpers import ROOT
from yolocs.data.sample import write_sample

CLASS_NAMES = ("circle", "square", "triangle", "star", "cross")
EXTENDED_SCORES = {
    "best.pt": (0.6198, 0.7703),
    "last.pt": (0.5785, 0.7505),
    "best.torchscript": (0.6198, 0.7703),  # --dynamic
    "best.onnx": (0.6533, 0.8651),  # --nms
    "best_openvino_model": (0.6142, 0.7811),  # --half
    "best_ncnn_model": (0.6142, 0.7811),  # --half
    "best.tflite": (0.6142, 0.7811),
}
"""AP and AP50, as commit 894ff7d measured them."""


def copy_stored_run(name):
    """Copy the stored run `name` to `run/` in the working directory, and return that path."""
    return Path(shutil.copytree(ROOT / "tests/stored" / name, "run"))


def copy_extended_run():
    """Copy `version-1-extended`, and write its dataset: 40 sample images with 12-bit values, and no val split."""
    write_sample(Path("shapes"), {"train": 40})
    for path in list(Path("shapes").rglob("*.jpg")):
        cv2.imwrite(str(path.with_suffix(".png")), cv2.imread(str(path)).astype(np.uint16) * 16)
        path.unlink()
    return copy_stored_run("version-1-extended")


def check_extended_model(file_name):
    """Assert that a model of `version-1-extended` has the metadata and the scores that it was written with."""
    weights = copy_extended_run() / "weights" / file_name
    info = yolocs.Detector(weights).backend.info
    assert (info.names, info.imgsz, info.tile, tuple(info.intensity_range)) == (CLASS_NAMES, 128, 320, (0, 4095))
    assert [source.name for source in info.provenance] == ["start.pt"]
    assert (info.holdout[:12], len(info.holdout)) == ("097c9477ba66", 7 * 12)
    metrics = yolocs.val(weights=weights, noplots=True)
    assert (metrics["images"], metrics["tile"]) == (7, 320)
    assert (metrics["AP"], metrics["AP50"]) == pytest.approx(EXTENDED_SCORES[file_name], abs=0.002)
