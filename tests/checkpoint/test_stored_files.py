"""Files that earlier releases wrote still open, score as they did, and resume. `stored_runs.py` describes them.

The stored NCNN and LiteRT exports are tested in `extras/`.
"""

import pytest
import torch
from support.stored_runs import CLASS_NAMES, check_extended_model, copy_extended_run, copy_stored_run

import yolocs
from yolocs.checkpoint import load_checkpoint


@pytest.mark.parametrize(
    ("name", "scores"),
    [("best.pt", (0.5927, 0.8924)), ("last.pt", (0.5927, 0.8924)), ("best.onnx", (0.5913, 0.9004))],
)
def test_version_1_scores_the_same(name, scores):
    metrics = yolocs.val(weights=copy_stored_run("version-1") / "weights" / name, noplots=True)
    assert (metrics["AP"], metrics["AP50"]) == pytest.approx(scores, abs=0.002)
    assert tuple(metrics["per_class"]) == CLASS_NAMES


def test_version_1_resumes_to_the_end_in_the_same_directory():
    run_directory = copy_stored_run("version-1")
    earlier_lines = (run_directory / "results.csv").read_text().splitlines()
    resumed = yolocs.train(resume=run_directory)
    lines = (run_directory / "results.csv").read_text().splitlines()
    assert resumed.folder.samefile(run_directory)
    assert ([line[: len(earlier_lines[0])] for line in lines[:-2]], len(lines)) == (earlier_lines, 1 + 12)
    assert resumed.metrics["AP"] == pytest.approx(0.6215, abs=0.015)  # other CPUs round differently


@pytest.mark.parametrize("file_name", ["best.pt", "last.pt", "best.torchscript", "best.onnx", "best_openvino_model"])
def test_extended_version_1_keeps_its_metadata_and_scores(file_name):
    check_extended_model(file_name)


def test_extended_version_1_resumes_with_its_preprocessing_and_holdout():
    run_directory = copy_extended_run()
    earlier_lines = (run_directory / "results.csv").read_text().splitlines()
    stored = load_checkpoint(run_directory / "weights/last.pt")
    resumed = yolocs.train(resume=run_directory)
    lines, final = (run_directory / "results.csv").read_text().splitlines(), load_checkpoint(resumed.last)
    assert resumed.folder.samefile(run_directory)
    header, *epoch_lines = earlier_lines
    assert lines[:-2] == [f"{header},{'metrics/confidence':>20}", *(f"{line},{'nan':>20}" for line in epoch_lines)]
    assert len(lines) == 1 + 6
    for key in ("intensity_range", "tile", "holdout", "provenance"):
        assert getattr(final.info, key) == getattr(stored.info, key)
    # What commit 894ff7d reached from the same checkpoint. Other CPUs round differently.
    assert resumed.history[-1]["train/box_loss"] == pytest.approx(0.10354, rel=0.01)


def test_torch_still_has_its_private_torchscript_loader():
    """If this fails, `TorchScriptBackend` needs another way to open stored .torchscript files."""
    assert callable(torch.jit._serialization.load)
