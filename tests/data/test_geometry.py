"""Seeded property tests of augmentation, polygons, color jitter, letterboxing and NMS."""

import colorsys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from pycocotools import mask as coco_mask
from support.helpers import load_dataset_split, write_coco_json

from yolocs.config.hyp import Hyp
from yolocs.data.loading.augment import Augmenter
from yolocs.data.loading.batch_builder import AugmentationPhase, BatchBuilder, BatchSpec
from yolocs.data.loading.composition import Composition, make_translation
from yolocs.data.loading.image_cache import ImageCache
from yolocs.data.loading.loader import jitter_color, load_batches
from yolocs.io.images.codec import write_image
from yolocs.ops.boxes import box_iou, xyxy_to_xywh
from yolocs.ops.letterbox import Letterbox
from yolocs.ops.nms import NonMaxSuppression
from yolocs.ops.polygons import compute_visible_extents, make_polygon, rasterize_polygon
from yolocs.runtime.distributed import DistributedContext
from yolocs.structures import PAD_VALUE

IMAGE_SIZE = 160


def get_mask_box(mask):
    """Return the xyxy bounding box of the nonzero pixels."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.array([left, top, left + width, top + height])


def make_color_coded_dataset(has_polygons):
    """Build a dataset of black images with one object each, filled in the color channel of other_label class."""
    rng, images, annotations = np.random.default_rng(0), [], []
    for index in range(9):
        height, width = rng.integers(200, 320, 2).tolist()
        (x, y), (w, h) = rng.integers(10, 70, 2).tolist(), rng.integers(80, 120, 2).tolist()
        ring = [x, y, x + w, y, x + w, y + h, x, y + h]
        if has_polygons:
            ring = [x + 20, y, x + w - 20, y, x + w, y + h / 2, x + w - 20, y + h, x + 20, y + h, x, y + h / 2]
        image = np.zeros((height, width, 3), np.uint8)
        image[..., index % 3] = 255 * coco_mask.decode(coco_mask.frPyObjects([ring], height, width))[..., 0]
        write_image(Path(f"set/images/{index}.png"), image)
        images.append((index, f"{index}.png"))
        annotations.append((index, index % 3, (x, y, w, h), {"segmentation": [ring]} if has_polygons else {}))
    for split in ("train", "val"):
        write_coco_json(f"set/annotations/{split}.json", images, annotations, dict(enumerate("rgb")))
    return load_dataset_split("set")


def build_augmenter(dataset, hyp):
    return Augmenter(dataset, hyp, IMAGE_SIZE, ImageCache(dataset, IMAGE_SIZE, "ram", DistributedContext()))


def load_batch(builder, spec):
    return next(load_batches(builder, [spec], torch.device("cpu")))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("has_polygons", "layout", "overrides", "is_tight"),
    [
        (False, "mosaic", dict(flipud=0.5), True),
        (False, "whole", dict(flipud=0.5), True),
        (False, "mosaic", dict(mixup=1), True),
        (False, "mosaic", dict(degrees=30, shear=8, perspective=0.0005), False),
        (False, "whole", dict(degrees=30, shear=8, perspective=0.0005), False),
        (True, "mosaic", dict(flipud=0.5), True),
        (True, "mosaic", dict(copy_paste=1), True),
        (True, "mosaic", dict(degrees=30, shear=5, copy_paste=0.5), False),
        (False, "crops", dict(flipud=0.5), True),
        (True, "crops", dict(flipud=0.5), True),
        (False, "crops", dict(degrees=30, shear=8, perspective=0.0005), False),
    ],
)
def test_augmented_boxes_match_the_augmented_pixels(has_polygons, layout, overrides, is_tight):
    dataset, hyp = make_color_coded_dataset(has_polygons), replace(Hyp.load(), **overrides)
    augmenter, counts = build_augmenter(dataset, hyp), []
    object_area = unlabeled_area = 0
    for seed in range(60):
        image, rng = np.empty((IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8), np.random.default_rng(seed)
        if layout == "crops":
            image = np.empty((IMAGE_SIZE // 2, IMAGE_SIZE // 2, 3), np.uint8)
            [(classes, boxes)] = augmenter.render_crops(seed % 9, rng, image[None])
        else:
            classes, boxes = augmenter.render_image(seed % 9, layout == "mosaic", rng, image)
        counts.append(len(boxes))
        masks = image.astype(int) - image.min(axis=2, keepdims=True) > (40 if hyp.mixup else 110)
        outside = masks.copy()
        for label, box in zip(classes, boxes, strict=True):
            left, top, right, bottom = np.rint(box).astype(int)
            outside[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2, label] = False
            inside = masks[top:bottom, left:right, label]
            may_be_occluded = hyp.mixup or hyp.copy_paste  # Another object may cover this one.
            if is_tight and min(inside.shape) > 8:
                assert inside.mean() > (0.05 if hyp.mixup else 0.3)
                if not may_be_occluded:
                    assert np.abs(get_mask_box(inside) - (0, 0, right - left, bottom - top)).max() <= 2
        object_area, unlabeled_area = object_area + masks.sum(), unlabeled_area + outside.sum()
    assert sum(counts) >= 50
    assert unlabeled_area < (0.003 if has_polygons else 0.02) * object_area  # Only barely visible objects are dropped.


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_mosaic_from_batch_decodes_each_image_once():
    dataset, decoded = make_color_coded_dataset(False), []
    cache, hyp = ImageCache(dataset, IMAGE_SIZE, "off", DistributedContext()), Hyp.load(mosaic_from_batch=1)
    builder = BatchBuilder(Augmenter(dataset, hyp, IMAGE_SIZE, lambda index: decoded.append(index) or cache(index)), 0)
    load_batch(builder, BatchSpec(0, [7, 2, 5, 3], (IMAGE_SIZE, IMAGE_SIZE), AugmentationPhase("mosaic")))
    assert sorted(decoded) == [2, 3, 5, 7]


def test_crops_contain_an_object_and_oversample_rare_classes():
    """The image has one rare object and nine common ones, which are too far from it to be in the same crop."""
    write_image(Path("set/images/0.png"), np.zeros((640, 640, 3), np.uint8))
    annotations = [(0, 0, (20, 20, 30, 30), {}), *[(0, 1, (590, 590 - shift, 30, 30), {}) for shift in range(9)]]
    for split in ("train", "val"):
        write_coco_json(f"set/annotations/{split}.json", [(0, "0.png")], annotations, {0: "rare", 1: "common"})
    builder = BatchBuilder(build_augmenter(load_dataset_split("set"), replace(Hyp.load(), scale=0.2)), 0)
    crop_classes = []
    for epoch in range(100):
        batch = load_batch(
            builder, BatchSpec(epoch, [0], (IMAGE_SIZE // 2, IMAGE_SIZE // 2), AugmentationPhase("crops"))
        )
        assert (batch.size, len(batch.images), len(batch.hsv_gains)) == (1, 4, 4)
        targets = batch.targets[batch.targets[:, 4] > 0]
        crop_classes += [targets[targets[:, 0] == index, 1].unique().item() for index in range(4)]
    # Uniform sampling of objects would give 0.1.
    assert crop_classes.count(0) / len(crop_classes) == pytest.approx(1 / (1 + 9 * 9**-0.5), abs=0.06)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("side", [32, IMAGE_SIZE])
def test_crop_downscales_only_an_object_that_would_not_fit(side):
    dataset = make_color_coded_dataset(False)
    augmenter = build_augmenter(dataset, Hyp.load(scale=0))
    crops, rng = np.empty((1, side, side, 3), np.uint8), np.random.default_rng(0)
    for index, size in enumerate(dataset.get_box_sizes(IMAGE_SIZE)):
        boxes = np.concatenate([augmenter.render_crops(index, rng, crops)[0][1] for _ in range(20)])
        assert (boxes[:, 2:] - boxes[:, :2]).max() == pytest.approx(min(size.max(), 0.7 * side), abs=1)


def test_copy_paste_mirrors_objects_unless_they_would_occlude_others():
    composition, triangle = Composition((100, 100)), make_polygon([[0, 0, 20, 0, 0, 20]])
    for left, top in ((10, 10), (10, 60), (70, 60)):  # The last two are mirror images of each other.
        composition.add_image(0, (20, 20), (left, top), np.array([top]), np.array([[0.0, 0, 20, 20]]), [triangle])
    composition.copy_paste(1.0, np.random.default_rng(0))
    assert (composition.classes[3:].tolist(), composition.boxes[3:].tolist()) == ([10], [[70, 10, 90, 30]])
    source, output = np.random.default_rng(0).integers(0, 99, (20, 20, 3), np.uint8), np.empty((100, 100, 3), np.uint8)
    composition.render(np.eye(3), lambda _: source, output)
    assert np.array_equal(output[10:18, 82:90], source[:8, 7::-1])
    assert (output[24:30, 70:76] == PAD_VALUE).all()


@pytest.mark.parametrize("seed", range(10))
def test_warping_each_image_equals_warping_a_rendered_canvas(seed):
    rng, composition = np.random.default_rng(seed), Composition((200, 200))
    canvas = np.full((200, 200, 3), PAD_VALUE, np.uint8)
    images = [cv2.resize(rng.integers(0, 256, (5, 5, 3), np.uint8), (100, 80)) for _ in range(4)]
    for index, (left, top) in enumerate(((0, 20), (100, 20), (0, 100), (100, 100))):
        canvas[top : top + 80, left : left + 100] = images[index]
        composition.add_image(index, (80, 100), (left, top), np.empty(0, int), np.empty((0, 4)), [])
    warp = np.vstack([cv2.getRotationMatrix2D((100, 100), 25 * (seed % 2), rng.uniform(0.5, 1.5)), [0, 0, 1]])
    warp, output = make_translation(-50, -50) @ warp, np.empty((100, 100, 3), np.uint8)
    composition.render(warp, images.__getitem__, output)
    opencv_warp = (make_translation(-0.5, -0.5) @ warp @ make_translation(0.5, 0.5))[:2]
    errors = np.abs(output.astype(int) - cv2.warpAffine(canvas, opencv_warp, (100, 100), borderValue=(PAD_VALUE,) * 3))
    assert (errors > 1).mean() < 0.06  # They differ only along the seams.


def test_narrow_and_barely_visible_boxes_are_dropped():
    composition = Composition((100, 100))
    boxes = np.array([[10, 10, 30, 30], [10, 10, 12, 30], [46, 0, 96, 40], [44, 0, 94, 40]], float)
    composition.add_image(0, (100, 100), (0, 0), np.arange(4), boxes, [])
    assert composition.transform_labels(np.eye(3), 1, (50, 50))[0].tolist() == [0, 3]


@pytest.mark.parametrize("seed", range(40))
def test_visible_extent_equals_that_of_the_filled_polygon(seed):
    rng, region = np.random.default_rng(seed), np.array([300, 300, 600, 500])
    polygons = []
    for _ in range(3):
        angles = np.arange(6) * np.pi / 3 + rng.uniform(0, 1)
        rings = [rng.uniform(250, 650, 2) + rng.uniform(60, 240) * np.c_[np.cos(angles), np.sin(angles)]]
        polygons.append(make_polygon(ring.ravel().tolist() for ring in [*rings, rng.uniform(0, 9, (3, 2))]))
    offsets = np.arange(3) * len(polygons[0])
    for polygon, box in zip(polygons, compute_visible_extents(np.concatenate(polygons), offsets, region), strict=True):
        mask = rasterize_polygon(polygon, (900, 900))[300:500, 300:600]
        if mask.sum() > 400:
            assert box_iou(box[None], get_mask_box(mask)[None] + 300.0) > 0.85
        elif not mask.any():
            assert np.prod(box[2:] - box[:2]) < 50


def test_visible_extent_of_an_enclosing_polygon_is_the_whole_region():
    polygon = make_polygon([[-50, -50, 500, -50, 500, 500, -50, 500]])
    assert compute_visible_extents(polygon, np.array([0]), np.array([0, 0, 64, 48])).tolist() == [[0, 0, 64, 48]]


def test_color_jitter_equals_colorsys():
    rng = np.random.default_rng(0)
    pixels, gains = rng.integers(0, 256, (8, 10, 10, 3), np.uint8), rng.uniform(0.3, 1.7, (8, 3))
    pixels[:, 0] = rng.choice([0, 114, 255], (8, 10, 3))  # Grays, primary colors and ties.
    jittered = jitter_color(torch.from_numpy(pixels), torch.from_numpy(gains).float())
    assert jittered.is_contiguous(memory_format=torch.channels_last)
    for image, y, x in np.ndindex(8, 10, 10):
        hue, saturation, value = colorsys.rgb_to_hsv(*pixels[image, y, x] / 255) * gains[image]
        expected = colorsys.hsv_to_rgb(hue % 1, min(saturation, 1), min(value, 1))
        assert jittered[image, :, y, x].tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_letterbox_box_transform_matches_the_pixels_and_is_invertible(seed):
    rng = np.random.default_rng(seed)
    height, width = shape = tuple(rng.integers(40, 1500, 2).tolist())
    box = np.array([width // 5, height // 4, width * 3 // 4, height * 4 // 5])
    image = np.zeros((*shape, 3), np.uint8)
    image[box[1] : box[3], box[0] : box[2]] = 255
    fixed = Letterbox.from_canvas(shape, (256, 320))
    for letterbox in (fixed, Letterbox.from_max_shape(shape, (320, 320), 32, seed % 2 / 2)):
        canvas = letterbox.apply(image)
        assert canvas.shape[:2] == letterbox.canvas_shape
        assert np.abs(get_mask_box(canvas[..., 0] > 127) - letterbox.to_canvas(box[None])).max() <= 1
        assert letterbox.to_source(letterbox.to_canvas(box[None]))[0] == pytest.approx(box)


def test_input_shapes_for_a_vga_image():
    assert Letterbox.from_max_shape((480, 640), (640, 640), 32, margin=0.5).canvas_shape == (512, 672)
    assert Letterbox.from_max_shape((480, 640), (640, 640), 32).canvas_shape == (480, 640)


@pytest.mark.parametrize("seed", range(24))
def test_nms_equals_a_naive_greedy_implementation(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(1, 20, (300, 4)) / 20  # Many scores are tied.
    predictions = np.c_[rng.uniform(-40, 40, (300, 2)), rng.uniform(30, 60, (300, 2)), scores].astype(np.float32)
    max_detections, classes = (5, 20, 300)[seed % 3], (0, 2) if seed > 19 else None
    nms = NonMaxSuppression(0.11, 0.45, max_detections, seed % 2 == 0, seed % 4 == 1, classes)
    corners = np.c_[predictions[:, :2] - predictions[:, 2:4] / 2, predictions[:, :2] + predictions[:, 2:4] / 2]
    ious = coco_mask.iou(xyxy_to_xywh(corners).astype(float), xyxy_to_xywh(corners).astype(float), [0] * 300)
    candidates = [
        (prediction[4] * prediction[5 + label], index, label)
        for index, prediction in enumerate(predictions)
        for label in (range(3) if nms.multi_label else [prediction[5:].argmax()])
        if prediction[4] * prediction[5 + label] > 0.11 and label in (nms.classes or range(3))
    ]
    expected = []
    for score, index, label in sorted(candidates, key=lambda candidate: -candidate[0]):
        if all(
            ious[index, other] <= 0.45 for _, other, other_label in expected if other_label == label or nms.agnostic
        ):
            expected.append((score, index, label))
    actual, expected = nms(predictions), expected[:max_detections]
    assert actual.class_id.tolist() == [label for _, _, label in expected]
    assert np.array_equal(actual.xyxy, corners[[index for _, index, _ in expected]])
