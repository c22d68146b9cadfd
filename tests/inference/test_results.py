"""The results of `Detector` and of the `torch.hub` model."""

import gc
import io
import json
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch
from support.helpers import ROOT, write_file
from support.media import SCENE, assert_same_boxes, write_scene_image, write_scene_video

from yolocs import Detections, Detector, YolocsError
from yolocs.inference.source_images import open_image_input
from yolocs.io.images.codec import read_image, write_image
from yolocs.visualization.drawing import get_class_color

BLANK = np.zeros((100, 200, 3), np.uint8)
TWO_DETECTIONS = Detections(
    np.array([[20, 40, 60, 90], [100.5, 30, 150, 70]]), np.array([0.9, 0.5]), np.array([1, 0]), ("a", "=b")
)


def detect_without_margin(detector, image, **settings):
    """Detect with the hub model's padding, which has no margin."""
    predictor = replace(detector.build_predictor(**settings), margin=0)
    return detector.detect_decoded([open_image_input(image, "a.png", False, None)], predictor)[0]


@pytest.fixture(scope="module")
def detector(trained_run):
    return Detector(trained_run.best, conf=0.05)


@pytest.fixture
def hub_model(trained_run):
    model = torch.hub.load(str(ROOT), "custom", path=trained_run.best, source="local")
    model.conf = 0.05
    return model


def test_box_formats_are_consistent(detector):
    detections, (height, width) = detector(SCENE[:200]), (200, SCENE.shape[1])
    left, top, right, bottom = detections.xyxy[0]
    assert detections.xywh[0] == pytest.approx([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top])
    assert detections.xyxyn[0] * [width, height, width, height] == pytest.approx(detections.xyxy[0])
    assert detections[:1].xywhn[0] * [width, height, width, height] == pytest.approx(detections.xywh[0], rel=1e-5)
    with pytest.raises(YolocsError, match="no source image"):
        _ = TWO_DETECTIONS.xyxyn


def test_json_pandas_and_repr_list_the_detections():
    assert json.loads(TWO_DETECTIONS.to_json())[0] == dict(
        class_id=1, class_name="=b", confidence=0.9, xyxy=[20, 40, 60, 90]
    )
    table = TWO_DETECTIONS.to_pandas()
    assert (
        list(table)
        == list(TWO_DETECTIONS[:0].to_pandas())
        == ["xmin", "ymin", "xmax", "ymax", "confidence", "class", "name"]
    )
    assert table.values.tolist() == [[20, 40, 60, 90, 0.9, 1, "=b"], [100.5, 30, 150, 70, 0.5, 0, "a"]]
    assert repr(TWO_DETECTIONS).split()[:8] == ["Detections:", "1", "=b,", "1", "a", "=b", "0.90", "["]
    assert repr(TWO_DETECTIONS[[0] * 500]).splitlines()[-1].strip() == "and 490 more"
    assert "1 1, 1 0" in repr(Detections(TWO_DETECTIONS.xyxy, TWO_DETECTIONS.confidence, TWO_DETECTIONS.class_id))


def test_plot_and_crop_do_not_modify_the_image():
    annotated = TWO_DETECTIONS.plot(BLANK, labels=False, thickness=1)
    assert (tuple(annotated[60, 20]), tuple(annotated[89, 40]), annotated[41:89, 21:59].any()) == (
        get_class_color(1),
    ) * 2 + (False,)
    assert not BLANK.any()
    first, second = TWO_DETECTIONS.crop("out", SCENE)
    assert np.array_equal(first, SCENE[40:90, 20:60])
    assert second.shape == read_image("out/crops/a/image0.jpg").shape == (40, 50, 3)


def test_plot_uses_the_pixels_at_detection_time(detector):
    buffer = SCENE.copy()
    from_array, from_file = detector(buffer), detector(write_scene_image())
    expected, buffer[:] = from_array.plot(SCENE), 0
    for detections in (from_array, from_file, pickle.loads(pickle.dumps(from_file))):
        assert np.array_equal(detections.plot(), expected)
    assert PIL.Image.open(io.BytesIO(from_file._repr_jpeg_())).size == SCENE.shape[1::-1]
    write_image(Path("a.png"), BLANK)
    with pytest.raises(YolocsError, match="modified or deleted"):
        from_file.plot()
    assert from_file._repr_jpeg_() is None


def test_save_does_not_overwrite_user_files(detector):
    detections = detector(write_scene_image())
    assert (detections.save(), detections.save("out")) == (Path("runs/detect/exp/a.png"), Path("out/a.png"))
    write_file("mine/b.png", "user data")
    for _ in range(2):
        assert np.array_equal(read_image(detections.save("mine/b.png")), detections.plot())
    assert [path.read_text() for path in Path("mine").glob("earlier-*/*")] == ["user data"]
    for path, message in (("a.png", "its source"), (".", "its source"), ("b.gif", "cannot be written")):
        with pytest.raises(YolocsError, match=message):
            detections.save(path)
    results = detector([write_scene_image("day/a.png"), write_scene_image("night/a.png"), SCENE])
    assert [result.save("all").name for result in results] == ["day_a.png", "night_a.png", "image2.jpg"]


def test_bytes_tensors_and_directories_are_accepted(detector):
    tensor = torch.from_numpy(SCENE).permute(2, 0, 1)
    write_scene_image("in/a.png"), write_scene_image("in/b.png")
    from_batch, from_directory = detector(torch.stack([tensor, tensor])), detector("in")
    assert len(from_batch) == len(from_directory) == 2
    for other in (*from_batch, *from_directory, *map(detector, (Path("in/a.png").read_bytes(), tensor, tensor / 255))):
        assert_same_boxes(other, detector(SCENE))
    with pytest.raises(YolocsError, match="image bytes: not an image"):
        detector(b"text")


def test_per_call_settings_do_not_persist(detector, trained_run):
    default_result = detector(SCENE)
    assert_same_boxes(
        detector(SCENE, max_det=2, imgsz=160), Detector(trained_run.best, conf=0.05, imgsz=160)(SCENE)[:2]
    )
    assert_same_boxes(detector(SCENE), default_result)
    for settings, message in ((dict(half=True), "fixed once"), (dict(cnof=1), "did you mean 'conf'")):
        for call in (detector, detector.video):
            with pytest.raises(YolocsError, match=message):
                call(write_scene_image(), **settings)


def test_video_results_do_not_retain_frames(detector):
    images, results = [], []
    for frame, detections in detector.video(write_scene_video("long.mp4", 500, image=SCENE[:32, :32]), imgsz=32):
        images.append(weakref.ref(frame.image)), results.append(detections)
        if frame.number == 490:
            gc.collect()
            assert not any(image() is not None for image in images[:40])
            assert detections.plot().shape == (32, 32, 3)
    with pytest.raises(YolocsError, match="do not keep their frames"):
        pickle.loads(pickle.dumps(results))[0].plot()


def test_hub_results_have_yolov5s_shapes_and_columns(hub_model, detector, capsys):
    results = hub_model([write_scene_image(), np.zeros_like(SCENE)], size=192)
    detections = detect_without_margin(detector, SCENE, imgsz=192)
    np.testing.assert_allclose(
        results.xyxy[0], np.c_[detections.xyxy, detections.confidence, detections.class_id], atol=0.01
    )
    np.testing.assert_allclose(results.xywhn[0][:, :4], detections.xywhn, atol=1e-4)
    assert (len(results), results.files, results.names[0]) == (2, ["a.png", "image1.jpg"], "circle")
    assert list(results.pandas().xywh[1]) == ["xcenter", "ycenter", "width", "height", "confidence", "class", "name"]
    assert results.pandas().xyxy[0]["name"].tolist() == detections.class_name
    results.print()
    assert "image 2/2" in capsys.readouterr().out

    crops = results.tolist()[0].crop(save_dir="cut")
    assert [crop["label"].split()[0] for crop in crops] == detections.class_name[::-1]
    assert len(list(Path("cut/crops").rglob("*.jpg"))) == len(detections)
    assert results.render()[0] is results.ims[0]
    for directory in ("runs/detect/exp", "runs/detect/exp2"):
        results.save()
        assert np.array_equal(read_image(f"{directory}/a.png"), results.ims[0])
    assert (results.ims[0] != SCENE).any()


def test_hub_attributes_take_effect_or_are_rejected(hub_model):
    predictions = hub_model.eval().to("cpu")(SCENE).xyxy[0]
    hub_model.conf, hub_model.classes = float(predictions[:, 4].median()), [int(predictions[0, 5])]
    assert torch.equal(
        hub_model(SCENE).xyxy[0],
        predictions[(predictions[:, 4] > hub_model.conf) & (predictions[:, 5] == predictions[0, 5])],
    )
    with pytest.raises(AttributeError, match="unknown attribute 'confidence'"):
        hub_model.confidence = 0.5


def test_hub_results_follow_edits_to_pred(hub_model):
    results = hub_model(SCENE)
    assert len(results.xywh[0]) > 1
    results.pred[0] = results.pred[0][:1]
    results.xyxy[0][0] = torch.tensor([10, 20, 50, 80, 0.5, 1])
    assert results.xywh[0].tolist() == results.tolist()[0].xywh[0].tolist() == [[30, 50, 40, 60, 0.5, 1]]
    assert results.pandas().xyxy[0].values.tolist() == [[10, 20, 50, 80, 0.5, 1, results.names[1]]]
    assert [entry["label"] for entry in results.crop(save=False)] == [f"{results.names[1]} 0.50"]
    assert (results.render()[0] != SCENE).any()
    results.pred = [results.pred[0][:0]]
    assert np.array_equal(results.render()[0], SCENE)
    assert "nothing" in repr(results)


@pytest.mark.parametrize(("runtime", "expected_load_count"), [("auto", 1), ("torch", 0)])
def test_concurrent_hub_calls_do_not_share_augment(trained_run, monkeypatch, runtime, expected_load_count):
    """ONNX Runtime cannot augment, so torch has to load the model once."""
    model = torch.hub.load(str(ROOT), "custom", path=trained_run.best, source="local", conf=0.05, runtime=runtime)
    detectors = [Detector(trained_run.best, conf=0.05, imgsz=192, augment=augment) for augment in (False, True)]
    expected = [detect_without_margin(detector, SCENE) for detector in detectors]
    assert expected[0].confidence.tolist() != expected[1].confidence.tolist()
    loads = []
    monkeypatch.setattr("yolocs.hub.Detector", lambda **settings: loads.append(1) or Detector(**settings))
    requests = [False, True] * 15
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda augment: model(SCENE, 192, augment), requests))
    for augment, actual in zip(requests, results, strict=True):
        np.testing.assert_allclose(actual.detections[0].confidence, expected[augment].confidence, atol=1e-4)
    assert len(loads) == expected_load_count
