"""Videos and directories of mixed files decode as a player displays them, or are reported. Also tests the plots."""

import json
import logging
import os
import shutil
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import PIL.Image
import pytest
from support.helpers import have_equal_weights, run_loopback_server, write_file, write_image_file, write_yolo_dataset

import yolocs
from yolocs import Detections, Detector, YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.io.frame_reader import read_frames
from yolocs.io.images.codec import read_image
from yolocs.io.sources import find_inputs, read_still_image_bytes
from yolocs.runtime.log import log
from yolocs.structures import IntensityRange
from yolocs.visualization.charts import save_curves, save_history
from yolocs.visualization.drawing import CELL_SIDE, get_class_color, save_contact_sheet

NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
CORNERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]], np.uint8).repeat(24, 0).repeat(32, 1)


def write_video(
    name, ticks=range(40), image=NOISE, codec="mjpeg", audio_seconds=0, configure_stream=lambda stream: None, **options
):
    """Write a video of `image`, and return `name`. `ticks` are the frame times in tenths of a second."""
    layout = "rgb24" if image.ndim == 3 else "gray16le"
    with av.open(name, "w", options=options) as container:
        stream = container.add_stream(codec, 10)
        stream.cctx.height, stream.cctx.width = image.shape[:2]
        stream.cctx.pix_fmt = {"mjpeg": "yuvj444p", "ffv1": layout}.get(codec, "yuv420p")
        configure_stream(stream)
        audio = container.add_stream("aac", 8000, layout="mono") if audio_seconds else None
        for tick in ticks:
            frame = av.VideoFrame.from_ndarray(image, layout)
            frame.pts, frame.time_base = tick, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * audio_seconds), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence) + audio.encode())
    return name


def read_source(source, stride=1, intensity_range=None):
    errors = []
    frames = list(read_frames(find_inputs(source), stride, 1, errors.append, intensity_range))
    return frames, [str(error) for error in errors]


def mean_abs_error(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def send_file(request):
    body = Path(request.path[1:]).read_bytes()
    request.send_response(200)
    request.send_header("Content-Length", str(len(body)))
    request.end_headers()
    request.wfile.write(body)


@pytest.fixture
def messages(caplog, monkeypatch):
    monkeypatch.setattr(log, "propagate", True)
    caplog.set_level(logging.INFO, log.name)
    return caplog


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", {}),
        ("a.avi", {}),
        ("a.mp4", {"movflags": "faststart"}),
        ("a.mp4", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.wmv", {"codec": "wmv2"}),
        ("a.flv", {"codec": "flv"}),
    ],
)
def test_truncated_video_is_reported(name, options):
    intact = Path(write_video(name, **options)).read_bytes()
    assert [len(result) for result in read_source(name)] == [40, 0]
    write_file(name, intact[: len(intact) // 2])
    frames, (error,) = read_source(name)
    assert 0 < len(frames) < 40
    assert error.startswith(f"{name}: ")
    assert f"after frame {len(frames)}" in error


@pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
def test_video_with_a_missing_or_zero_filled_tail_is_reported(name):
    intact = Path(write_video(name)).read_bytes()
    for content in (intact[: len(intact) * 94 // 100], intact[: len(intact) // 2].ljust(len(intact), b"\0")):
        write_file(name, content)
        assert len(read_source(name)[1]) == 1
    write_file(name, intact[: len(intact) // 2])
    with run_loopback_server(send_file) as address:
        assert "truncated" in read_source(f"http://{address}/{name}")[1][0]


@pytest.mark.parametrize("suffix", ["mkv", "avi", "mp4"])
def test_intact_videos_report_no_errors(suffix):
    options = {"movflags": "faststart"} if suffix == "mp4" else {}
    with run_loopback_server(send_file) as address:
        for settings in (
            dict(ticks=[0, 1, 2, 30, 31, 90]),
            dict(ticks=range(6), audio_seconds=4),
            dict(ticks=range(50, 56)),
        ):
            name = write_video(f"a.{suffix}", **settings, **options)
            for source in (name, f"http://{address}/{name}"):
                frames, errors = read_source(source)
                assert (len(frames), errors) == (6, [])


def test_edit_list_and_trailing_bytes_are_not_damage():
    file = Path(write_video("a.mp4", range(-30, 10), codec="libx264"))
    file.write_bytes(file.read_bytes() + b"the camera's own notes")
    assert [len(result) for result in read_source("a.mp4")] == [10, 0]


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotated_or_mirrored_video_is_upright(degrees, mirrored):
    write_video(
        "a.mp4", [0], CORNERS, configure_stream=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored)
    )
    rotated = np.rot90(CORNERS, degrees // 90)
    assert mean_abs_error(read_source("a.mp4")[0][0].image, rotated[:, ::-1] if mirrored else rotated) < 3


def test_pixel_aspect_is_applied_before_rotation():
    def configure_stream(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(90)

    write_video("a.mp4", [0], CORNERS, "libx264", configure_stream=configure_stream)
    assert mean_abs_error(read_source("a.mp4")[0][0].image, np.rot90(CORNERS.repeat(2, 1))) < 8


def test_high_bit_depth_video_is_scaled_like_images():
    shades = np.dstack([CORNERS[..., 0]] * 3)
    write_video("thermal.mkv", [0], 7000 + shades[..., 0].astype(np.uint16), "ffv1")
    assert mean_abs_error(read_source("thermal.mkv")[0][0].image, shades) == 0
    assert (
        mean_abs_error(read_source("thermal.mkv", intensity_range=IntensityRange(7000, 7765))[0][0].image, shades // 3)
        == 0
    )


def test_every_file_in_a_directory_is_read_or_reported(messages):
    image_paths = [
        write_image_file(f"in/a.{suffix}", 64, 48, seed=1) for suffix in ("avif", "gif", "jp2", "ppm", "tga")
    ]
    PIL.Image.open("in/a.ppm").convert("L").save("in/b.pgm")
    pages = [PIL.Image.new("RGB", (32, 32), (value,) * 3) for value in (0, 50, 100, 150, 200)]
    for name in ("in/moving.gif", "in/stack.tif"):
        pages[0].save(name, save_all=True, append_images=pages[1:])
    write_video("in/clip.m2ts", range(3), codec="libx264")
    (
        write_file("in/notes.txt", ""),
        write_file("in/more/c.jpg", ""),
        write_file("in/raw.nef", Path("in/stack.tif").read_bytes()),
    )
    for name in ("gone.jpg", "gone.mp4", "gone"):
        os.symlink("nowhere", f"in/{name}")

    frames, errors = read_source("in")
    frames_by_name = {}
    for frame in frames:
        frames_by_name.setdefault(Path(frame.input.label).name, []).append(frame)
    assert {name: [frame.number for frame in group] for name, group in frames_by_name.items()} == {
        **{path.name: [0] for path in image_paths},
        **{"b.pgm": [0], "clip.m2ts": [1, 2, 3], "moving.gif": [1, 2, 3, 4, 5], "stack.tif": [1, 2, 3, 4, 5]},
    }
    assert max(mean_abs_error(frames_by_name[path.name][0].image, read_image("in/a.ppm")) for path in image_paths) < 8
    assert [frame.image[0, 0, 0] for frame in frames_by_name["stack.tif"]] == [0, 50, 100, 150, 200]
    assert errors == [
        "in/gone.jpg: it is a broken link to nowhere",
        "in/gone.mp4: it is a broken link to nowhere",
        "in/raw.nef: .nef images are not supported; convert the file to PNG, TIFF or JPEG",
    ]
    assert "in/gone: it is a broken link" in messages.text
    assert "1 other file (notes.txt) and 1 subdirectory (more) in in" in messages.text
    assert [frame.number for frame in read_source("in/stack.tif", stride=2)[0]] == [1, 3, 5]
    colliding = [str(write_image_file(name)) for name in ("stack_1.jpg", "b_1.jpg")]
    inputs = find_inputs("in/stack.tif", "in/clip.m2ts", "in/b.pgm", *colliding)
    assert [group.stem for group in inputs] == ["stack_tif", "clip", "b", "stack_1", "b_1"]


def test_url_with_a_stream_suffix_is_a_live_stream():
    assert [find_inputs(f"http://127.0.0.1/a.{end}")[0].kind for end in ("mjpg", "m2ts")] == ["stream", "video"]


def test_a_video_given_as_an_image_points_to_the_video_method():
    with pytest.raises(YolocsError, match=r"a\.mp4 is a video.*\.video\("):
        read_still_image_bytes(write_video("a.mp4", [0]), "a.mp4")


def test_model_uses_one_intensity_range_for_high_bit_depth_images(train_settings, sample_directory):
    """A 16-bit copy of a dataset, whose intensity range undoes its offset, gives the same results as the original."""
    for name in ("uint8", "uint16"):
        for index, path in enumerate(sorted(Path(shutil.copytree(sample_directory, name)).glob("images/*/*"))):
            gray = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
            if index % 2 and "train" in path.parts:
                gray[:4, :4], gray[:4, 4:8] = 0, 255
            else:
                gray = gray // 2 + 60  # a per-image intensity range would stretch this
            path.unlink()
            cv2.imwrite(str(path.with_suffix(".png")), gray if name == "uint8" else gray + np.uint16(7000))
    settings = train_settings | dict(cache="disk", save_period=1, epochs=3)
    uint8_run, uint16_run = (yolocs.train(**settings | dict(data=name)) for name in ("uint8", "uint16"))
    assert [load_checkpoint(run.best).info.intensity_range for run in (uint8_run, uint16_run)] == [None, (7000, 7255)]
    assert have_equal_weights(uint8_run.last, uint16_run.last)
    first_checkpoint = shutil.copy(min(uint16_run.best.parent.glob("epoch*.pt")), "early.pt")
    assert have_equal_weights(yolocs.train(resume=first_checkpoint).last, uint16_run.last)

    def collect_results(weights, name):
        file, detector = f"{name}/images/val/val000.png", Detector(weights, conf=0.0001, max_det=5)
        detections = [*detector([file, PIL.Image.open(file), cv2.imread(file, -1)]), next(detector.video(file))[1]]
        run_directory = yolocs.detect(
            weights=weights, source=file, nosave=True, save_jsonl=True, conf=0.0001, max_det=5
        )
        yolocs.val(weights=weights, data=name, save_json=True, name=name, exist_ok=True, noplots=True, conf=0.0001)
        scored = json.loads(Path(f"runs/val/{name}/best_predictions.json").read_text())
        assert len(scored) > len(detections[0]) == 5
        boxes = json.loads((run_directory / "predictions.jsonl").read_text())["detections"]
        return [result.confidence.tolist() for result in detections], boxes, scored

    assert collect_results(uint16_run.best, "uint16") == collect_results(uint16_run.best, "uint8")
    (export,) = yolocs.export(weights=uint16_run.best, include=["onnx"])
    assert Detector(export).backend.info.intensity_range == (7000, 7255)


def test_detect_writes_every_page_and_check_reports_damaged_scan_data(trained_run):
    pages = [PIL.Image.new("RGB", (64, 48), (value,) * 3) for value in (40, 90, 140)]
    pages[0].save("stack.tif", save_all=True, append_images=pages[1:])
    run_directory = yolocs.detect(weights=trained_run.best, source="stack.tif", save_jsonl=True, conf=0.99)
    assert [read_image(run_directory / f"stack_{page_number}.tif")[0, 0, 0] for page_number in (1, 2, 3)] == [
        40,
        90,
        140,
    ]
    assert [json.loads(line)["frame"] for line in (run_directory / "predictions.jsonl").read_text().splitlines()] == [
        1,
        2,
        3,
    ]

    data, file = write_yolo_dataset(), Path("set/images/train/a.jpg")
    write_file(file, file.read_bytes()[:1000] + file.read_bytes()[1500:])
    (error,) = yolocs.check(data=data, noplots=True)["errors"]
    assert (error["file"].endswith(str(file)), "damaged" in error["cause"]) == (True, True)


def test_a_curve_marks_its_best_point(monkeypatch):
    figures, x = [], np.linspace(0, 1, 101)
    monkeypatch.setattr("yolocs.visualization.charts.save_figure", lambda figure, path: figures.append(figure))
    save_curves(Path("a.png"), x, np.array([1 - x, x * 0 + 0.5]), ["a", "b"], np.arange(2), "Confidence", "F1", 0.3)
    mark = figures[0].axes[0].lines[-1]
    assert (mark.get_label(), mark.get_xydata().tolist()) == ("best 0.60 at 0.300", [[0.3, pytest.approx(0.6)]])


@pytest.mark.parametrize("epochs", [1, 2, 3, 50])
def test_epoch_ticks_are_integers(epochs, monkeypatch):
    figures = []
    monkeypatch.setattr("yolocs.visualization.charts.save_figure", lambda figure, path: figures.append(figure))
    history = [{"epoch": epoch, "train/box_loss": 1, "metrics/mAP_0.5": np.nan} for epoch in range(epochs)]
    history[-1]["metrics/mAP_0.5"] = 0.5  # validated only at the end
    save_history(Path("a.png"), history)
    for axes in figures[0].axes:
        low, high = axes.get_xlim()
        ticks = {tick for tick in axes.get_xticks() if low <= tick <= high}
        assert 0 in ticks
        assert ticks <= set(range(epochs + 3))


def test_no_box_on_a_crowded_sheet_is_hidden_by_a_label():
    corners = np.mgrid[20:420:20, 20:300:20].reshape(2, -1).T
    detections = Detections(
        np.c_[corners, corners + 14], np.ones(len(corners)), np.zeros(len(corners), int), ("platelet",)
    )
    save_contact_sheet(Path("a.png"), [np.zeros((CELL_SIDE, CELL_SIDE, 3), np.uint8)], [detections])
    sheet = read_image("a.png")
    assert (sheet[corners[:, 1], corners[:, 0]] == get_class_color(0)).all()
    insides = np.array([sheet[top + 2 : top + 12, left + 2 : left + 12].any() for left, top in corners])
    assert insides.mean() < 0.02
    assert sheet[:18].any()  # there is still a label, where it hides nothing
