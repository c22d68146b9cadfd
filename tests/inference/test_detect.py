"""`Detector` and the `detect` command, on images, videos, URLs and live streams."""

import csv
import io
import itertools
import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch
from support.helpers import format_voc_xml, run_loopback_server, write_coco_json, write_file, write_image_file
from support.media import BOXES, SCENE, assert_same_boxes, decode_output_video, write_scene_image, write_scene_video

import yolocs
from yolocs import Detections, Detector, YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.splits import read_splits
from yolocs.io.frame_reader import read_frames
from yolocs.io.images.codec import read_image
from yolocs.io.sources import find_inputs, redact_url
from yolocs.io.text_outputs import make_output_stems
from yolocs.ops.boxes import box_iou, xyxy_to_cxcywh, xyxy_to_xywh
from yolocs.visualization.drawing import draw_detections

SETTINGS = dict(conf=0.05)


@pytest.fixture(scope="module")
def detector(trained_run):
    return Detector(trained_run.best, **SETTINGS)


@pytest.fixture
def detect(trained_run):
    return lambda source, **settings: yolocs.detect(weights=trained_run.best, source=source, **SETTINGS | settings)


def test_every_image_input_type_gives_the_same_boxes(detector):
    detections = detector(SCENE)
    assert box_iou(BOXES, detections.xyxy).max(axis=1).mean() > 0.55
    others = [write_scene_image(), Path("a.png"), PIL.Image.open("a.png"), SCENE / 255]
    batch = detector([*others, SCENE[:100], SCENE])
    for other in (*map(detector, others), detector(SCENE[..., ::-1], bgr=True), *batch[:4], batch[5]):
        assert_same_boxes(other, detections)
    assert detector([]) == []


def test_detections_support_indexing_and_validate_shapes(detector, trained_run):
    detections = detector(SCENE)
    name = detections.class_name[0]
    assert_same_boxes(
        detections[detections.class_id == detections.class_id[0]],
        Detector(trained_run.best, **SETTINGS, classes=name)(SCENE),
    )
    assert (len(detections[0]), len(detections[:0]), len(list(detections))) == (1, 0, len(detections))
    with pytest.raises(ValueError, match="shapes"):
        Detections(np.zeros((2, 4)), np.zeros(3), np.zeros(2))


def test_augmentation_maps_every_pass_back_to_the_objects(trained_run):
    plain, augmented = (Detector(trained_run.best, conf=0.1, iou=1, augment=on)(SCENE) for on in (False, True))
    assert len(augmented) > 1.5 * len(plain) > 0
    assert np.median(box_iou(augmented.xyxy, BOXES).max(axis=1)) > 0.5


def test_output_files_match_the_detections(detect, detector):
    detections, (height, width) = detector(SCENE), SCENE.shape[:2]
    for _ in range(2):  # label files are replaced, not appended to
        run_directory = detect(
            write_scene_image(), save_txt=True, save_conf=True, save_csv=True, save_jsonl=True, exist_ok=True
        )
    expected = np.c_[
        detections.class_id, xyxy_to_cxcywh(detections.xyxy) / [width, height, width, height], detections.confidence
    ]
    np.testing.assert_allclose(np.loadtxt(run_directory / "labels/a.txt", ndmin=2), expected[::-1], atol=1e-5)
    records = list(csv.DictReader((run_directory / "predictions.csv").read_text("utf-8-sig").splitlines()))
    assert [(record["Image Name"], record["Prediction"]) for record in records] == [
        ("a.png", name) for name in detections.class_name
    ]
    record = json.loads((run_directory / "predictions.jsonl").read_text())
    np.testing.assert_allclose([detection["xyxy"] for detection in record["detections"]], detections.xyxy, atol=0.01)
    assert np.array_equal(read_image(run_directory / "a.png"), draw_detections(SCENE.copy(), detections))
    assert len(list(detect("a.png", save_crop=True, nosave=True).rglob("*.jpg"))) == len(detections)


def test_directories_globs_and_lists_give_unique_output_names(detect):
    files = [write_scene_image(name) for name in ("set[1]/a.jpg", "set[1]/a.png", "set[1]/b.png", "night/b.png")]
    write_file("set[1]/._a.jpg", ""), write_file("list.txt", "\r\n".join(files).replace("/", "\\"))
    assert sorted(path.name for path in detect("set[1]").glob("[!.]*")) == ["a_jpg.jpg", "a_png.png", "b.png"]
    assert len(list(detect("list.txt").glob("[!.]*"))) == 4
    assert len(list(detect("*/b.png").glob("[!.]*"))) == 2
    assert (
        len({*map(str.lower, make_output_stems(["a.jpg", "a.png", "a_jpg.jpg", "A.JPG", "x/a.jpg", "x_a.jpg"]))}) == 6
    )
    with pytest.raises(YolocsError, match="overwrite their sources"):
        detect("night", project=".", name="night", exist_ok=True)


def test_damaged_inputs_are_reported_and_the_others_are_processed(detect, capsys):
    (
        write_scene_image("in/b.png"),
        write_file("in/a.jpg", write_image_file("whole.jpg").read_bytes()[:900]),
        write_file("in/c.mp4", "text"),
    )
    with pytest.raises(YolocsError, match="2 of 3 inputs"):
        detect("in")
    errors = capsys.readouterr().err
    assert ("in/a.jpg" in errors, "in/c.mp4" in errors, Path("runs/detect/exp/b.png").exists()) == (True,) * 3


def test_class_names_are_escaped_in_paths_and_csv_cells(trained_run):
    names = ("../../up", "/abs", "=1+1", "..", "@名前\n$x^$")
    checkpoint = load_checkpoint(trained_run.best)
    replace(checkpoint, info=replace(checkpoint.info, names=names)).save(Path("odd.pt"))
    run_directory = yolocs.detect(
        weights="odd.pt", source=write_scene_image(), conf=0.001, save_crop=True, save_csv=True
    )
    assert {len(path.relative_to(run_directory / "crops").parts) for path in Path().rglob("*.jpg")} == {2}
    with open(run_directory / "predictions.csv", encoding="utf-8-sig", newline="") as file:
        cells = {record["Prediction"] for record in csv.DictReader(file)}
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "@")) for cell in cells)


def test_output_video_preserves_frames_rate_and_colors(detect):
    run_directory = detect(write_scene_video("clip.mp4"), save_txt=True)
    times, first = decode_output_video(run_directory / "clip.mp4")
    assert times == pytest.approx(np.arange(12) * 0.08)
    assert np.median(np.abs(first.astype(int) - SCENE)) <= 4
    assert {path.name for path in (run_directory / "labels").iterdir()} == {
        f"clip_{frame_number}.txt" for frame_number in range(1, 13)
    }
    assert decode_output_video(detect("clip.mp4", vid_stride=5) / "clip.mp4")[0] == pytest.approx([0, 0.4, 0.8])


def test_rotated_odd_sized_and_raw_videos_are_written(detect):
    rotated_video = write_scene_video("phone.mp4", image=np.rot90(SCENE[:200]), rotation=-90)
    assert np.median(np.abs(decode_output_video(detect(rotated_video) / "phone.mp4")[1].astype(int) - SCENE[:200])) <= 6
    assert decode_output_video(
        detect(write_scene_video("odd.avi", codec="mjpeg", image=SCENE[:101, :151])) / "odd.mp4"
    )[1].shape == (
        102,
        152,
        3,
    )
    assert len(decode_output_video(detect(write_scene_video("raw.h264", format="h264")) / "raw.mp4")[0]) == 12


def test_video_with_non_utf8_metadata_is_read(detect):
    file = Path(write_scene_video("old.avi", codec="mjpeg"))
    assert b"cafe terrace" in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(b"cafe terrace", "café terrace".encode("latin-1")))
    assert len(decode_output_video(detect(file) / "old.mp4")[0]) == 12


def test_video_prefetch_is_bounded(detector, monkeypatch):
    decoded = []
    monkeypatch.setattr("yolocs.io.video.to_display_image", lambda *_: decoded.append(1) or SCENE)
    results = detector.video(write_scene_video("long.mp4", 900, image=SCENE[:32, :32]))
    threads = torch.get_num_threads()
    assert [frame.number for frame, _ in itertools.islice(results, 3)] == [1, 2, 3]
    assert torch.get_num_threads() == threads  # the caller's thread count is unchanged
    time.sleep(0.3)
    results.close()
    assert len(decoded) < 700


def test_image_and_video_urls_are_read(detect, detector):
    def respond(request):
        body = Path(request.path[1:].partition("?")[0]).read_bytes()
        request.send_response(200)
        request.send_header("Content-Length", str(len(body)))
        request.end_headers()
        request.wfile.write(body)

    with run_loopback_server(respond) as address:
        assert_same_boxes(detector(f"http://me:secret@{address}/{write_scene_image()}?token=1"), detector(SCENE))
        assert (
            len(decode_output_video(detect(f"http://{address}/{write_scene_video('clip.mkv')}") / "clip.mp4")[0]) == 12
        )


def make_mjpeg_camera(is_up):
    """Return a handler that serves Motion JPEG at about 200 fps while `is_up()`, and a list with one item per frame.

    A frame's brightness is the number of frames sent so far, divided by 8.
    """
    sent = []

    def respond(request):
        if not is_up():
            return request.send_error(503)
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        while is_up():
            PIL.Image.new("RGB", (64, 48), (len(sent) // 8 % 256,) * 3).save(jpeg := io.BytesIO(), "JPEG", quality=100)
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
            request.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")
            sent.append(1)
            time.sleep(0.005)

    return respond, sent


def test_stream_yields_its_latest_frame_and_reconnects():
    outage = [0, 0]
    respond, sent = make_mjpeg_camera(lambda: not outage[0] < time.monotonic() < outage[1])
    with run_loopback_server(respond) as address:
        frames, samples = read_frames(find_inputs(f"http://{address}/live"), 1, 60, pytest.fail), []
        for frame in frames:
            samples.append((frame.number, float(frame.seconds), len(sent) // 8 - int(frame.image[0, 0, 0])))
            time.sleep(0.2)  # a slow model
            if len(samples) == 6:
                outage[:] = time.monotonic(), time.monotonic() + 2
            if len(samples) == 12:
                frames.close()
    frame_numbers, seconds, lags = np.array(samples).T
    assert (np.diff(frame_numbers) > 0).all()
    assert frame_numbers[-1] > 3 * len(samples)
    assert np.diff(seconds).max() >= 1.5  # the outage is not filled with frames
    assert np.median(lags) <= 3


def test_multiple_streams_are_recorded_without_credentials(detect, capsys):
    respond, sent = make_mjpeg_camera(lambda: len(sent) < 400)
    with run_loopback_server(respond) as address:
        write_file("all.streams", f"http://me:hunter2@{address}/one\nhttp://{address}/two?pwd=hunter2\n")
        with pytest.raises(YolocsError, match="2 of 2 inputs"):
            detect("all.streams", reconnect_seconds=0.5, save_jsonl=True)
    videos = sorted(Path("runs/detect/exp").glob("*.mp4"))
    assert [(path.stem[-4:], len(decode_output_video(path)[0]) > 1) for path in videos] == [
        ("_one", True),
        ("_two", True),
    ]
    assert "hunter2" not in f"{capsys.readouterr()}{videos}{Path('runs/detect/exp/predictions.jsonl').read_text()}"
    assert redact_url("rtsp://me:p@ss/w@127.0.0.1/a?key=1&b=2") == "rtsp://***@127.0.0.1/a?key=***&b=***"


def test_yolo_voc_and_coco_labels_give_equal_datasets_and_scores(trained_run, sample_directory):
    reference = read_splits(locate_dataset(str(sample_directory)), ["val"])["val"]
    images, annotations = [(index, Path(path).name) for index, path in enumerate(reference.paths)], []
    for index, name in images:
        labels = reference.get_labels(index)
        annotations += [(index, 50 - label, xyxy_to_xywh(box).tolist(), {}) for box, _, label in labels]
        objects = [(reference.names[label], box, "") for box, _, label in labels]
        write_file(f"xml/{Path(name).stem}.xml", format_voc_xml(objects, *reference.get_shape(index)[::-1]))
    write_coco_json(
        "labels.json", images, annotations, {50 - index: name for index, name in enumerate(reference.names)}
    )
    expected = yolocs.val(weights=trained_run.best, data=sample_directory, noplots=True)
    assert expected["AP"] > 0.05
    for labels in ("xml", "labels.json"):
        data = write_file("data.yaml", f"val: {sample_directory}/images/val\nannotations: {{val: {labels}}}")
        other = read_splits(locate_dataset(str(data)), ["val"])["val"]
        np.testing.assert_allclose(other.boxes, reference.boxes)
        assert np.array(other.names)[other.classes].tolist() == np.array(reference.names)[reference.classes].tolist()
        assert yolocs.val(weights=trained_run.best, data=data, noplots=True)["AP"] == pytest.approx(
            expected["AP"], abs=1e-9
        )


def test_val_marks_a_partial_score_times_the_model_and_writes_labels(trained_run, sample_directory, capsys):
    data = Path(shutil.copytree(sample_directory, "damaged"))
    write_file(data / "labels/val/val000.txt", "oops")
    metrics = yolocs.val(weights=trained_run.best, data=data, skip_invalid=True, task="speed", save_txt=True)
    assert (metrics["images"], metrics["skipped_images"], metrics["conf_thres"]) == (6, 1, 0.25)
    assert metrics["ms_per_image"]["model"] > 0
    assert "PARTIAL SCORE" in capsys.readouterr().out
    assert list(Path("runs/val/exp/labels").glob("val00[1-6].txt"))


def test_files_are_read_in_numeric_order():
    names = ["cam1.9", "cam1.10", "frame", "frame1", "frame002", "frame10", "t_1.25", "t_1.5", "t_10"]
    expected = [write_scene_image(f"{directory}/{name}.png") for directory in ("day2", "day10") for name in names]
    assert [source.label for source in find_inputs("day*/*")] == expected
    assert [source.label for source in find_inputs("day2")] == expected[: len(names)]


def test_a_glob_skips_the_results_of_earlier_runs(detect):
    write_scene_image("day/a.jpg")
    for settings in (dict(project="out"), dict(save_dataset="yolo"), dict(exist_ok=True)):
        output_directory = detect("**/*.jpg", save_crop=True, save_jsonl=True, **settings)
        assert len((output_directory / "predictions.jsonl").read_text().splitlines()) == 1
    write_scene_image("out/exp/mine.jpg")
    assert [source.label for source in find_inputs("**/*.jpg")] == ["day/a.jpg", "out/exp/mine.jpg"]
    crop_count = len(list(Path("out/exp/crops").rglob("*.jpg")))
    assert len(find_inputs("out/*/crops/**/*.jpg")) == len(find_inputs("out/exp/**/*.jpg")) - 2 == crop_count > 0
    with pytest.raises(YolocsError, match=r"matches only .* of earlier runs"):
        find_inputs("runs/**/*.jpg")


def test_interrupted_run_reports_its_position(detect, monkeypatch, capsys):
    def interrupt_at_frame_5(self, frames, **settings):
        yield from itertools.islice(detect_frames(self, frames, **settings), 5)
        raise KeyboardInterrupt

    detect_frames = Detector.detect_frames
    monkeypatch.setattr(Detector, "detect_frames", interrupt_at_frame_5)
    write_scene_image("in/a.png"), write_scene_video("in/b.mp4")
    with pytest.raises(KeyboardInterrupt):
        detect("in", track=True)
    expected = "interrupted after frame 4 of 12 in in/b.mp4 (input 2 of 2). Partial results are in runs/detect/exp"
    assert capsys.readouterr().err.endswith(f"warning: {expected}\n")
    assert len(decode_output_video("runs/detect/exp/b.mp4")[0]) == 4


@pytest.mark.parametrize("runtime", ["auto", "torch"])
def test_a_thread_that_outlives_the_main_thread_can_track(trained_run, runtime):
    program = """if True:
        import sys, threading, yolocs

        detector = yolocs.Detector(sys.argv[1], runtime=sys.argv[2])

        def count_frames():
            threading.main_thread().join()
            print(len(list(detector.video("a.mp4", track=True))))

        threading.Thread(target=count_frames).start()
    """
    write_scene_video("a.mp4", 120)
    command = [sys.executable, "-c", program, trained_run.best, runtime]
    result = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert (result.stdout.split()[-1:], result.stderr) == (["120"], "")
