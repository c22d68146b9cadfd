"""`Tracker`, `LineCounter`, and `detect --track` and `--line`."""

import csv
import json
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from support.media import decode_output_video

import yolocs
from yolocs import Detections, LineCounter, Tracker, YolocsError
from yolocs.inference.tracking import tracker as kalman
from yolocs.io.images.codec import write_image
from yolocs.ops.boxes import cxcywh_to_xyxy


def make_detections(*objects):
    """Create detections of 40 px square boxes from tuples of center x, center y, score and class index."""
    values = np.array(objects, float).reshape(-1, 4)
    return Detections(
        np.c_[values[:, :2] - 20, values[:, :2] + 20], values[:, 2], values[:, 3].astype(int), ("car", "bus")
    )


def get_track_ids(tracker, frames):
    return [tracker.update(detections).tracker_id.tolist() for detections in frames]


def test_kalman_filter_matches_opencv():
    measurements = np.array([100, 100, 40, 60]) + np.cumsum(
        np.random.default_rng(0).normal([3, -2, 0.5, 0], 1, (20, 4)), axis=0
    )
    state, reference = kalman.create_state(cxcywh_to_xyxy(measurements[:1])), cv2.KalmanFilter(8, 4, 0, cv2.CV_64F)
    reference.transitionMatrix, reference.measurementMatrix = np.eye(8) + np.eye(8, k=4), np.eye(4, 8)
    reference.statePost, reference.errorCovPost = (
        np.r_[measurements[0], [0.0] * 4][:, None],
        np.diag(state[[2, 4]].ravel()),
    )
    for box in measurements[1:]:
        sizes = np.tile(reference.statePost[2:4, 0], 2)
        reference.processNoiseCov = np.diag(np.r_[sizes / 20, sizes / 160] ** 2)
        reference.measurementNoiseCov = np.diag((np.tile(reference.predict()[2:4, 0], 2) / 20) ** 2)
        reference.correct(box[:, None].copy())
        kalman.predict_state(state)
        state = kalman.correct_state(state, cxcywh_to_xyxy(box[None]))
        np.testing.assert_allclose(state[:2].ravel(), reference.statePost.ravel(), atol=1e-6)


def test_objects_keep_their_ids_through_crossing_and_occlusion():
    frames = [make_detections((10 * t, 100, 0.9, 0), (400 - 10 * t, 105, 0.8, 0)) for t in range(40)]
    frames[17:24] = [make_detections()] * 7
    assert get_track_ids(Tracker(), frames) == [[1, 2]] * 17 + [[]] * 7 + [[1, 2]] * 16
    assert get_track_ids(Tracker(patience=6), frames)[-1] == [3, 4]


def test_low_scores_only_continue_tracks_and_single_frames_start_none():
    frames = [make_detections((50, 50, score, 0), (300, 50, 0.2, 0)) for score in (0.9, 0.15, 0.15)]
    frames += [make_detections((50, 50, 0.9, 0), (50, 300, 0.9, 0)), make_detections((50, 50, 0.9, 0))] * 2
    assert get_track_ids(Tracker(), frames) == [[1]] * 7


def test_track_class_has_the_highest_summed_score_and_duplicates_are_dropped():
    tracker, votes = Tracker(), [(0.4, 1), (0.9, 0), (0.3, 1), (0.9, 1)]
    results = [tracker.update(make_detections((50, 50, *vote), (51, 50, 0.26, 0))) for vote in votes]
    assert [result.class_name for result in results] == [["bus"], ["car"], ["car"], ["bus"]]
    assert json.loads(results[-1].to_json())[0]["tracker_id"] == results[-1].to_supervision().tracker_id[0] == 1


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ((0, 200, 300, 200), {("down", "bus"): 1, ("up", "car"): 1}),
        ((300, 210, 0, 190), {("down", "bus"): 1, ("up", "car"): 1}),
        ((450, 0, 450, 400), {("right", "car"): 1}),
        ((450, 400, 451, 0), {("right", "car"): 1}),
    ],
)
def test_crossings_are_counted_by_direction_and_final_class(line, expected):
    tracker, counter = Tracker(), LineCounter(line)
    for t in range(80):
        falling, rising = (50, 150 + 3 * t, 0.9, t > 30), (150, 300 - 3 * t, 0.9, 0)
        jittering, beyond_endpoint = (230, 205 if line[0] else 200, 0.9, 0), (350 + 3 * t, 100 + 3 * t, 0.9, 0)
        counter.update(
            tracker.update(
                make_detections(falling, rising, np.add(jittering, [0, (-1) ** t * 2, 0, 0]), beyond_endpoint)
            )
        )
    assert counter.counts == expected
    with pytest.raises(YolocsError, match="needs tracked"):
        counter.update(make_detections())


def generate_moving_circle():
    for x in range(60, 200, 10):
        yield cv2.circle(np.full((256, 256, 3), 60, np.uint8), (x, 128), 32, (255, 200, 80), -1, cv2.LINE_AA)


def test_track_ids_appear_in_every_output(trained_run):
    with av.open("clip.mp4", "w") as container:
        stream = container.add_stream("libx264", Fraction(10))
        stream.cctx.height = stream.cctx.width = 256
        for image in generate_moving_circle():
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    save_flags = dict(save_conf=True, save_csv=True, save_jsonl=True)
    run_directory = yolocs.detect(
        weights=trained_run.best, source="clip.mp4", conf=0.2, line=(125, 0, 125, 256), **save_flags
    )
    records, crossings = (
        list(csv.reader((run_directory / name).read_text("utf-8-sig").splitlines()))
        for name in ("predictions.csv", "crossings.csv")
    )
    assert [record[-1] for record in records] == ["Track"] + ["1"] * 14
    assert crossings[1:] == [["clip.mp4", "right", records[-1][1], "1"]]
    assert np.loadtxt(run_directory / "labels/clip_14.txt")[6] == 1
    assert (
        json.loads((run_directory / "predictions.jsonl").read_text().splitlines()[-1])["detections"][0]["tracker_id"]
        == 1
    )
    assert decode_output_video(run_directory / "clip.mp4")[1][230, 125, 0] > 150  # the line


def test_directory_of_images_is_one_sequence(trained_run, capsys):
    for index, image in enumerate(generate_moving_circle()):
        write_image(Path(f"frames/{index:02}.png"), image)
    yolocs.detect(weights=trained_run.best, source="frames", conf=0.2, line=(0, 900, 256, 900), nosave=True)
    output = capsys.readouterr()
    assert ("the images: 1 track" in output.out, "--line lies outside" in output.err) == (True, True)
    for line in ((1, 2, 3), (1, 2, 1, 2)):
        with pytest.raises(YolocsError, match="two different points"):
            yolocs.detect(weights=trained_run.best, source="frames", line=line)


@pytest.mark.parametrize("velocity", [(0, 20), (0, 28), (0, 60), (70, 90)])
@pytest.mark.parametrize("first_frame", [0, 5])
def test_a_fast_object_keeps_one_id_and_is_counted(velocity, first_frame):
    tracker, counter = Tracker(), LineCounter((-100, 300, 1000, 300))
    centers = np.arange(20)[:, None] * velocity + np.random.default_rng(0).normal(0, 1, (20, 2))
    tracker_ids = []
    for detections in [make_detections()] * first_frame + [make_detections((*center, 0.9, 0)) for center in centers]:
        counter.update(tracked := tracker.update(detections))
        tracker_ids.append(tracked.tracker_id.tolist())
    assert tracker_ids[first_frame + 2 :] == [[1]] * 18
    assert counter.totals == {"down": 1, "up": 0}


def test_fast_objects_in_adjacent_lanes_keep_their_ids():
    frames = [make_detections((50 * t, 100, 0.9, 0), (50 * t + 20, 150, 0.8, 0)) for t in range(10)]
    assert get_track_ids(Tracker(), frames) == [[1, 2]] * 10


def test_false_detections_near_each_other_start_no_track():
    centers = [(100, 100), (160, 100), (160, 170), (90, 190), (100, 120)]
    assert (
        get_track_ids(Tracker(), [make_detections(), *(make_detections((*center, 0.9, 0)) for center in centers)])
        == [[]] * 6
    )
