"""Tiled inference, validation and training."""

import shutil
import tracemalloc
from contextlib import nullcontext
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from support.helpers import load_dataset_split, write_coco_json, write_file

import yolocs
from yolocs import Detector, YolocsError
from yolocs.data.loading.tiling import tile_dataset
from yolocs.data.sample import NAMES, draw_sample_image
from yolocs.inference.predictor import InferenceRequest, Predictor
from yolocs.io.images.codec import write_image
from yolocs.ops.boxes import box_iou, xyxy_to_xywh
from yolocs.ops.nms import NonMaxSuppression
from yolocs.ops.tiles import Tiling
from yolocs.structures import ModelInfo


class RedPatchBackend:
    """A backend that detects the visible part of each red patch, unless a side is under 4 px."""

    info, nms, max_batch_pixels = ModelInfo(("red",), 128, stride=32), None, 100_000

    def enable_concurrency(self):
        return nullcontext(2)

    def predict(self, images, _):
        stats = (cv2.connectedComponentsWithStats(np.uint8(image[..., 0] > 127))[2][1:] for image in images)
        predictions = (
            [(x + w / 2, y + h / 2, w, h, 0.9, 1) for x, y, w, h, _ in components if min(w, h) > 3]
            for components in stats
        )
        return [np.array(candidates, np.float32).reshape(-1, 6) for candidates in predictions]


def detect_tiled(*images):
    predictor = Predictor(RedPatchBackend(), NonMaxSuppression(0.25, 0.45, 300), (128, 128), tiling=Tiling(128))
    return list(
        predictor.run(predictor.group_requests(InferenceRequest.from_image(*pair) for pair in enumerate(images)))
    )


@pytest.fixture(scope="module")
def large_dataset(tmp_path_factory):
    """A dataset of two 1152 px images, each a 3x3 grid of sample scenes."""
    directory, annotations = tmp_path_factory.mktemp("large"), []
    for index in range(2):
        canvas = np.full((1152, 1152, 3), 60, np.uint8)
        for cell in range(9):
            image, classes, boxes = draw_sample_image(np.random.default_rng([index, cell, 7]))
            left, top = cell % 3 * 384, cell // 3 * 384
            canvas[top : top + image.shape[0], left : left + image.shape[1]] = image
            shifted = xyxy_to_xywh(boxes + [left, top] * 2).tolist()
            annotations += [(index, label, box, {}) for label, box in zip(classes, shifted, strict=True)]
        write_image(directory / f"images/{index}.png", canvas)
    write_coco_json(directory / "labels.json", [(0, "0.png"), (1, "1.png")], annotations, dict(enumerate(NAMES)))
    return write_file(
        directory / "data.yaml", "train: images\nval: images\nannotations: {train: labels.json, val: labels.json}"
    )


@pytest.mark.parametrize("shape", [(100, 90), (128, 129), (700, 100), (1000, 333)])
def test_every_small_object_is_contained_in_a_tile(shape):
    whole, *tiles = Tiling(128, 0.25).compute_views(shape).tolist()
    assert whole == [0, 0, *shape[::-1]]
    corners = np.zeros(shape, bool)
    for left, top, right, bottom in tiles or [whole]:
        assert (bottom - top, right - left) == tuple(np.minimum(shape, 128))
        corners[top : bottom - 31, left : right - 31] = True
    assert corners[:-31, :-31].all()


@pytest.mark.parametrize("seed", range(8))
def test_objects_of_every_size_are_detected_once_and_unclipped(seed):
    rng, image, boxes = np.random.default_rng(seed), np.zeros((600, 800, 3), np.uint8), np.empty((0, 4), int)
    for size in [(300, 200), (500, 12), *rng.integers(8, 130, (60, 2))]:
        left, top = rng.integers(0, np.subtract((800, 600), size))
        box = np.array([[left, top, left + size[0], top + size[1]]])
        if not box_iou(np.add(box, [-16, -16, 16, 16]), boxes).any():
            image[top : top + size[1], left : left + size[0], 0], boxes = 255, np.vstack([boxes, box])
    (_, empty), (tag, detections), (_, small) = detect_tiled(np.zeros_like(image), image, image[:64, :64])
    assert (len(empty), tag, len(detections)) == (0, 1, len(boxes))
    assert box_iou(boxes, detections.xyxy).max(axis=1).min() > 0.85
    assert (small.xyxy <= 64).all()


def test_memory_does_not_grow_with_the_tile_count():
    image = np.zeros((3000, 3000, 3), np.uint8)
    tracemalloc.start()
    detect_tiled(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # Downscaling the image needs a third of its size. Holding its 900 tiles would need 1.6 times its size.
    assert peak < image.nbytes / 2


def test_tiling_detects_objects_that_downscaling_loses(trained_run, large_dataset):
    settings = dict(weights=trained_run.best, data=large_dataset, noplots=True, imgsz=128)
    downscaled, tiled_metrics = yolocs.val(**settings), yolocs.val(**settings, tile=384)
    assert tiled_metrics["AP50"] > max(0.2, 3 * downscaled["AP50"])
    assert (downscaled["tile"], tiled_metrics["tile"]) == (0, 384)
    for changes, message in ((dict(tile=16), "at least 32"), (dict(tile_overlap=0.5), "would do nothing")):
        with pytest.raises(YolocsError, match=message):
            yolocs.val(**settings, **changes)


def test_training_tile_labels_match_the_source_pixels(large_dataset):
    dataset = load_dataset_split(large_dataset)
    tiles, source_images = (
        tile_dataset(dataset, Tiling(384)),
        [dataset.read_image(image, (1152, 1152)) for image in range(2)],
    )

    def extract_patches(image, boxes):
        return {image[top:bottom, left:right].tobytes() for left, top, right, bottom in np.rint(boxes).astype(int)}

    tile_indices = [index for index in range(len(tiles)) if tiles.get_shape(index) == (384, 384)]
    tile_patches = set().union(
        *(extract_patches(tiles.read_image(index, (384, 384)), tiles.get_labels(index).xyxy) for index in tile_indices)
    )
    for index, image in enumerate(source_images):
        boxes = dataset.get_labels(index).xyxy
        assert set() < extract_patches(image, boxes[(boxes[:, 2:] - boxes[:, :2]).max(axis=1) < 76]) <= tile_patches
    assert len(tile_indices) == len(tiles) - 2


def test_tiled_checkpoint_and_its_export_use_tiles_by_default(trained_run, large_dataset, sample_directory):
    settings = dict(weights=trained_run.best, tile=384, imgsz=128, epochs=1, noplots=True, noamp=True)
    run = yolocs.train(data=large_dataset, **settings)
    assert torch.load(run.best, weights_only=True)["preprocessing"]["tile"] == run.metrics["tile"] == 384
    assert yolocs.val(weights=run.best, noplots=True)["AP"] == pytest.approx(run.metrics["AP"], abs=1e-3)
    assert np.isfinite(run.history[-1]["val/box_loss"])
    assert yolocs.train(resume=run.folder).metrics["tile"] == 384
    image, labels = large_dataset.parent / "images/0.png", load_dataset_split(large_dataset).get_labels(0)
    (export,) = yolocs.export(weights=shutil.copy(run.best, Path("tiled.pt")), include="onnx", data=sample_directory)
    for weights in (run.best, export):
        detector = Detector(weights, conf=0.1)
        with_tiles, without = (
            (box_iou(labels.xyxy, detector(image, **change).xyxy) > 0.5).any(axis=1).mean()
            for change in ({}, {"tile": 0})
        )
        assert with_tiles > max(0.4, 2 * without)
    with pytest.raises(YolocsError, match="no training image is larger"):
        yolocs.train(data=sample_directory, **settings)
