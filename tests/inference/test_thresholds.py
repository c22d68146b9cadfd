import json

import numpy as np
import pytest
from support.jobs import write_moving_circle

from yolocs import Detector
from yolocs.cli.flags import parse_flags
from yolocs.config.command_settings import DetectorConfig
from yolocs.inference.thresholds import resolve_thresholds
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.errors import YolocsError

NAMES = ("car", "traffic light", "a=b", "car")


def resolve_flags(*flags):
    return resolve_thresholds(DetectorConfig.from_dict(parse_flags(DetectorConfig, "", list(flags))).conf_thres, NAMES)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--conf", "0.4"], (0.4,) * 4),
        (["--conf", "0.4", "--conf", "0.5"], (0.5,) * 4),
        (["--conf", "car=0.5"], (0.5, 0.25, 0.25, 0.5)),
        (["--conf", "traffic light = .6", "0.1", "--conf", "a=b=1"], (0.1, 0.6, 1, 0.1)),
        (["--conf", "3=0.7"], (0.25, 0.25, 0.25, 0.7)),
    ],
)
def test_flag_forms(flags, expected):
    assert resolve_flags(*flags) == expected


def test_metrics_file_is_overridden_by_explicit_classes(tmp_path):
    best = {"car (3)": 0.3, "traffic light": 0.4, "a=b": 0.5}
    per_class = {name: {"best_confidence": value} for name, value in best.items()}
    (tmp_path / "metrics.json").write_text(json.dumps({"per_class": per_class}), encoding="utf-8-sig")
    assert resolve_flags("--conf", str(tmp_path / "metrics.json")) == (0.25, 0.4, 0.5, 0.3)
    assert resolve_flags("--conf", "1=0.9", str(tmp_path), "0.2") == (0.2, 0.9, 0.5, 0.3)
    with pytest.raises(YolocsError, match="belongs to another model"):
        resolve_thresholds([str(tmp_path)], ("cat", "dog"))


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (["cra=0.5"], "unknown class 'cra'"),
        (["car=50"], "from 0 to 1"),
        (["car=nan"], "from 0 to 1"),
        (["0,5"], "from 0 to 1"),
        (["0.1", "0.2"], "two defaults"),
        (["car=0.1", "0=0.2"], "two thresholds"),
    ],
)
def test_invalid_items_name_the_cause(items, message):
    with pytest.raises(YolocsError, match=message):
        resolve_flags("--conf", *items)


@pytest.mark.parametrize("seed", range(5))
def test_class_thresholds_equal_one_run_per_class(seed):
    rng = np.random.default_rng(seed)
    predictions = (rng.random((300, 8)) * [100, 100, 40, 40, 1, 1, 1, 1]).astype(np.float32)
    thresholds = tuple(rng.uniform(0.1, 0.7, 3).tolist())
    actual = NonMaxSuppression(min(thresholds), 0.45, 1000, class_thresholds=thresholds)(predictions)
    for index, threshold in enumerate(thresholds):
        expected = NonMaxSuppression(threshold, 0.45, 1000, classes=(index,))(predictions)
        assert len(expected)
        np.testing.assert_array_equal(actual.xyxy[actual.class_id == index], expected.xyxy)


def test_tracks_start_at_the_threshold_of_their_class(trained_run):
    write_moving_circle("in", 4)
    detector = Detector(trained_run.best, classes="circle")
    counts = [
        [len(detections) for _, detections in detector.video("in", track=True, conf=conf)]
        for conf in ({"circle": 0.2, "star": 1}, {"circle": 1, "star": 0.2})
    ]
    assert counts == [[1] * 4, [0] * 4]
