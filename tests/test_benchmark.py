"""The accuracy benchmark's scoring, summary and bookkeeping. Its training runs are too long for tests."""

from pathlib import Path

import pytest
from support.helpers import load_dataset_split

import yolocs
from utils.benchmark.accuracy import check_run_conditions
from utils.benchmark.runner import RunResult, score_label_files
from utils.benchmark.summary import summarize_results


def test_label_file_scores_match_validation_metrics(trained_run, sample_directory):
    metrics = yolocs.val(weights=trained_run.best, data=sample_directory, save_txt=True, save_conf=True, noplots=True)
    scores = score_label_files(load_dataset_split(sample_directory, "val"), Path("runs/val/exp/labels"))
    assert metrics["AP"] > 0.05
    assert scores == pytest.approx((metrics["AP"], metrics["AP50"]), abs=1e-3)


def test_summary_reports_median_over_seeds():
    runs = [("long", 0, 90, 0.9), ("short", 0, 31, 0.1), ("short", 1, 30, 0.6), ("short", 2, 20, 0.2)]
    table = summarize_results(
        [RunResult("set", "tool", length, seed, seconds, 1, ap, ap) for length, seed, seconds, ap in runs]
    )
    assert table["set"]["tool"] == [("short", 30, 0.2, 0.2, 0.1, 0.6, 3), ("long", 90, 0.9, 0.9, 0.9, 0.9, 1)]


def test_directory_rejects_different_run_conditions():
    check_run_conditions(Path("results"), {"size": "n", "img": 320})
    check_run_conditions(Path("results"), {"size": "n", "img": 320})
    with pytest.raises(SystemExit, match=r"holds runs made with .*320"):
        check_run_conditions(Path("results"), {"size": "n", "img": 640})
