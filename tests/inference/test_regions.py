"""`RegionCounter`, and `detect` with several lines and regions."""

import csv
from collections import Counter

import matplotlib.path
import numpy as np
import pytest
from support.jobs import write_moving_circle

import yolocs
from yolocs import Detections, Tracker, YolocsError
from yolocs.cli import run_command
from yolocs.inference.tracking.region_counter import RegionCounter
from yolocs.io.images.codec import read_image
from yolocs.visualization.drawing import LINE_COLOR, REGION_COLOR


def make_tracked(*centers, size=40):
    """Create detections of square boxes at `centers`, with ids from 1."""
    points, count = np.array(centers, float).reshape(-1, 2), len(centers)
    boxes = np.c_[points - size / 2, points + size / 2]
    return Detections(boxes, np.ones(count), np.zeros(count, int), ("car",), np.arange(count) + 1)


def collect_events(xs, counter):
    """Move one track along y = 50, at 10 frames per second. None is a frame without a detection."""
    frames = [make_tracked() if x is None else make_tracked((x, 50)) for x in xs]
    events = [event for index, frame in enumerate(frames) for event in counter.update(frame, index / 10)]
    return [(event.kind, event.frame_number, event.dwell_seconds) for event in events + counter.end_visits()]


def read_table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("seed", range(10))
def test_occupancy_matches_matplotlib_in_concave_polygons(seed):
    rng = np.random.default_rng(seed)
    angles = (np.arange(9) + rng.uniform(0, 0.9, 9)) * 2 * np.pi / 9
    polygon = 200 + rng.uniform(30, 200, (9, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    counter, balance = RegionCounter(polygon[:: (-1) ** seed]), Counter()
    for index, centers in enumerate(rng.uniform(0, 400, (10, 30, 2))):
        for event in counter.update(make_tracked(*centers, size=0), index):
            balance[event.tracker_id] += 1 if event.kind == "entry" else -1
        is_inside = matplotlib.path.Path(polygon).contains_points(centers)
        assert [balance[id] for id in range(1, 31)] == is_inside.tolist()
        assert counter.occupancy == is_inside.sum()


@pytest.mark.parametrize(
    ("xs", "last_event"),
    [
        ([90, 110, 150, 190, 201, 203, 230], ("exit", 5, 0.3)),  # the exit is dated at the first frame outside
        ([90, *[101, 98] * 10, 60], ("exit", 21, 1.9)),  # jitter on the border
        ([90, 150, *[None] * 30, 150, 250], ("exit", 34, 3.2)),  # an occlusion
        ([90, 150, 160, *[None] * 31], ("exit", 3, 0.1)),  # a lost track
        ([90, 150, 160, *[None] * 10], ("exit", 3, 0.1)),
        ([90, 150, 160, 160], ("end", 4, 0.2)),
    ],
)
def test_a_visit_has_one_entry_and_one_last_event(xs, last_event):
    assert collect_events(xs, RegionCounter((100, 0, 200, 100))) == [("entry", 2, None), pytest.approx(last_event)]


@pytest.mark.parametrize(
    ("region", "message"),
    [
        ((0, 0, 9, 9, 0), "three or more corners"),
        ((0, 0), "three or more corners"),
        ((0, 0, 9, 0, 0, 9, 9, 9), "edges that cross"),
        ((0, 0, 5, 5, 9, 9), "no area"),
        ((3, 0, 3, 9), "no area"),
    ],
)
def test_invalid_regions_are_rejected_before_the_model_loads(region, message):
    with pytest.raises(YolocsError, match=message):
        yolocs.detect(weights="missing.pt", region=region)


def test_a_track_starts_at_the_threshold_of_its_class():
    detections = Detections(np.array([[0, 0, 9, 9], [50, 50, 59, 59.0]]), np.array([0.5, 0.5]), np.array([0, 1]))
    assert Tracker([0.6, 0.4]).update(detections).class_id.tolist() == [1]


def test_lines_and_regions_are_counted_and_drawn(trained_run, tmp_path, capsys):
    write_moving_circle("in", 8)
    zones = "--line 90 0 90 256 --line 170 0 170 256 --region 110 40 170 40 170 220 110 220 110 40 --region 0 0 1 1"
    run_command(["detect", "--weights", str(trained_run.best), "--source", "in", "--conf", "0.2", *zones.split()])
    run_directory = tmp_path / "runs/detect/exp"
    events = [
        (row["Frame"], row["Event"], row["Zone"], row["Direction"]) for row in read_table(run_directory / "events.csv")
    ]
    assert events == [
        ("3", "crossing", "line 1", "right"),
        ("4", "entry", "region 1", ""),
        ("7", "crossing", "line 2", "right"),
        ("7", "exit", "region 1", ""),
    ]
    crossings = [(row["Line"], row["Direction"], row["Count"]) for row in read_table(run_directory / "crossings.csv")]
    assert crossings == [("1", "right", "1"), ("2", "right", "1")]
    occupancy = [
        (row["Frame"], row["Count"]) for row in read_table(run_directory / "occupancy.csv") if row["Region"] == "1"
    ]
    assert occupancy == [("1", "0"), ("4", "1"), ("7", "0")]
    (totals,) = read_table(run_directory / "regions.csv")
    assert (totals["Entries"], totals["Exits"], totals["Mean dwell seconds"]) == ("1", "1", "3.000")
    assert "--region 0 0 1 1 is in pixels, not fractions" in capsys.readouterr().err
    image = read_image(run_directory / "0.jpg").astype(int)
    assert np.abs(image[240, 90] - LINE_COLOR).max() < np.abs(image[240, 90] - REGION_COLOR).max()
    assert np.abs(image[220, 140] - REGION_COLOR).max() < np.abs(image[220, 140] - LINE_COLOR).max()
    assert min(image[240, 90].max(), image[220, 140].max()) > 150


def test_four_real_cars_each_enter_and_leave_a_region_once(real_data):
    weights, video = real_data / "weights/yolov5n.pt", real_data / "video/car-detection.mp4"
    if not video.exists():
        pytest.skip(f"{video} is missing")
    region = [(100, 140), (660, 140), (700, 300), (60, 300)]
    run_directory = yolocs.detect(weights=weights, source=video, region=region, nosave=True, vid_stride=3)
    events = read_table(run_directory / "events.csv")
    expected = [(track, event) for track in "1234" for event in ("entry", "exit")]
    assert sorted((row["Track"], row["Event"]) for row in events) == expected
    assert all(0.5 < float(row["Dwell seconds"]) < 1.5 for row in events if row["Event"] == "exit")
