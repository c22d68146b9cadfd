"""Samples and applies the augmentations of a training image: mosaic or crop, copy-paste, warp, MixUp and flips."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from yolocs.config.hyp import Hyp
from yolocs.data.dataset import Dataset
from yolocs.data.loading.composition import Composition, Labels, make_translation
from yolocs.ops.boxes import box_sizes, transform_boxes
from yolocs.ops.letterbox import Letterbox, fit_shape
from yolocs.structures import Array, Image, Shape

MIN_ZOOM = 0.05
CROPS_PER_IMAGE = 4
"""A crop's side is half of `imgsz`, so these crops have as many pixels as the image that they replace."""
MAX_CROP_JITTER = 0.4
"""The maximum offset of a crop's object from its center, as a fraction of the crop size."""
MAX_CROP_OVERHANG = 0.075
"""The maximum fraction of a crop's side that lies outside the source image."""
MAX_OBJECT_FRACTION = 0.7
"""Before the random zoom, an image is downscaled until the crop's object spans at most this fraction of the crop."""


@dataclass(frozen=True)
class Augmenter:
    """Renders augmented images. The result depends only on the fields and on the arguments of the call."""

    dataset: Dataset
    hyp: Hyp
    imgsz: int
    load_image: Callable[[int], Image]
    """Returns the image at an index, resized so that its long side is `imgsz`."""
    candidate_indices: Sequence[int] | None = None
    """The images from which mosaics, crops and MixUp sample their additional images. None means the whole dataset."""

    def configure_for_batch(self, image_indices: Sequence[int], strength: float) -> "Augmenter":
        """Return the augmenter for one batch, with the zoom, saturation and value ranges multiplied by `strength`.

        With `hyp.mosaic_from_batch`, it samples only from `image_indices`, and loads each of those images once.
        """
        hyp = self.hyp
        if strength < 1:
            hyp = replace(hyp, scale=strength * hyp.scale, hsv_s=strength * hyp.hsv_s, hsv_v=strength * hyp.hsv_v)
        if hyp.mosaic_from_batch:
            return replace(self, hyp=hyp, load_image=cache(self.load_image), candidate_indices=image_indices)
        return replace(self, hyp=hyp)

    def render_image(self, index: int, allow_mosaic: bool, rng: Generator, output: Image) -> Labels:
        """Render the image at `index` into the (height, width, 3) `output`, and return its labels.

        With `allow_mosaic`, the result is a mosaic with probability `hyp.mosaic`.
        """
        hyp, shape = self.hyp, (output.shape[0], output.shape[1])
        flip = _sample_flip(shape, hyp, rng)
        is_mosaic = rng.random() < hyp.mosaic and allow_mosaic
        composition = self._compose_mosaic(index, rng) if is_mosaic else self._compose_letterbox(index, shape)
        classes, boxes = self._render_warped(composition, flip, rng, output)
        if is_mosaic and rng.random() < hyp.mixup:
            mixup_image, composition = np.empty_like(output), self._compose_mosaic(self._sample_indices(1, rng)[0], rng)
            mixup_classes, mixup_boxes = self._render_warped(composition, flip, rng, mixup_image)
            weight = rng.beta(32, 32)
            cv2.addWeighted(output, weight, mixup_image, 1 - weight, 0, output)
            classes, boxes = np.concatenate([classes, mixup_classes]), np.concatenate([boxes, mixup_boxes])
        return classes, boxes

    def render_crops(self, index: int, rng: Generator, outputs: Array) -> list[Labels]:
        """Render crops into the (crop_count, height, width, 3) `outputs`, and return the labels of each.

        The first crop is of the image at `index`, and the others are of random images. This gives the variety of a
        mosaic, with no seams and more objects.
        """
        indices = [index, *self._sample_indices(len(outputs) - 1, rng)]
        return [self._render_crop(index, rng, output) for index, output in zip(indices, outputs, strict=True)]

    def _render_crop(self, index: int, rng: Generator, output: Image) -> Labels:
        """Render a crop around a random object of the image, or around a random point if it has no objects."""
        shape, crop_size = (output.shape[0], output.shape[1]), np.array(output.shape[1::-1])
        composition = Composition(self._get_loaded_shape(index))
        self._add_image(composition, index, composition.canvas_shape, (0, 0))
        warp, zoom = sample_warp(composition.canvas_shape, shape, self.hyp, rng)
        image_box = transform_boxes(np.array([[0, 0, *composition.canvas_shape[::-1]]]), warp)[0]
        center = rng.uniform(image_box[:2], image_box[2:])
        if len(composition.boxes):
            # AP weights all classes equally, so objects of rare classes are oversampled.
            weights = self.dataset.class_counts[composition.classes] ** -0.5
            box = composition.boxes[[rng.choice(len(weights), p=weights / weights.sum())]]
            scale = 1 / max(1, (box_sizes(box) / crop_size).max() / MAX_OBJECT_FRACTION)
            warp, zoom, image_box = np.diag([scale, scale, 1]) @ warp, scale * zoom, scale * image_box
            center = transform_boxes(box, warp).reshape(2, 2).mean(0)
        shift = (0.5 + rng.uniform(-MAX_CROP_JITTER, MAX_CROP_JITTER, 2)) * crop_size - center
        min_shift, max_shift = np.sort([crop_size - image_box[2:], -image_box[:2]], axis=0)
        overhangs = rng.uniform(0, MAX_CROP_OVERHANG, (2, 2)) * crop_size
        shift = shift.clip(min_shift - overhangs[0], max_shift + overhangs[1])
        warp = _sample_flip(shape, self.hyp, rng) @ make_translation(*shift) @ warp
        composition.render(warp, self.load_image, output)
        return composition.transform_labels(warp, zoom, shape)

    def _render_warped(self, composition: Composition, flip: Array, rng: Generator, output: Image) -> Labels:
        """Render `composition` into `output` through a random warp followed by the 3x3 matrix `flip`."""
        shape = output.shape[0], output.shape[1]
        warp, zoom = sample_warp(composition.canvas_shape, shape, self.hyp, rng)
        composition.render(flip @ warp, self.load_image, output)
        return composition.transform_labels(flip @ warp, zoom, shape)

    def _compose_mosaic(self, index: int, rng: Generator) -> Composition:
        """Arrange the image at `index` and three random ones around a random point of a canvas of twice `imgsz`."""
        composition = Composition((2 * self.imgsz, 2 * self.imgsz))
        x, y = (rng.uniform(0.5, 1.5, 2) * self.imgsz).astype(int).tolist()
        for quadrant, image_index in enumerate(rng.permutation([index, *self._sample_indices(3, rng)]).tolist()):
            height, width = shape = self._get_loaded_shape(image_index)
            left, top = x if quadrant % 2 else x - width, y if quadrant // 2 else y - height
            self._add_image(composition, image_index, shape, (left, top))
        if self.hyp.copy_paste:
            composition.copy_paste(self.hyp.copy_paste, rng)
        return composition

    def _compose_letterbox(self, index: int, canvas_shape: Shape) -> Composition:
        """Center the image at `index` on a canvas."""
        composition, shape = Composition(canvas_shape), self._get_loaded_shape(index)
        self._add_image(composition, index, shape, Letterbox(shape, shape, canvas_shape).padding, use_polygons=False)
        return composition

    def _add_image(
        self, composition: Composition, index: int, shape: Shape, offset: tuple[int, int], use_polygons: bool = True
    ) -> None:
        """Add the image at `index` and its labels, resized to `shape`, with its top-left corner at `offset`."""
        dataset = self.dataset
        objects, (height, width) = dataset.get_object_indices(index), dataset.get_shape(index)
        polygons = [*map(dataset.get_polygon, objects.tolist())] if use_polygons and len(dataset.points) else []
        scale = shape[1] / width, shape[0] / height
        composition.add_image(index, shape, offset, dataset.classes[objects], dataset.boxes[objects], polygons, scale)

    def _sample_indices(self, count: int, rng: Generator) -> list[int]:
        candidates = self.candidate_indices or range(len(self.dataset))
        return [candidates[index] for index in rng.integers(len(candidates), size=count)]

    def _get_loaded_shape(self, index: int) -> Shape:
        return fit_shape(self.dataset.get_shape(index), (self.imgsz, self.imgsz))


def sample_warp(canvas_shape: Shape, output_shape: Shape, hyp: Hyp, rng: Generator) -> tuple[Array, float]:
    """Sample a perspective, rotation, zoom, shear and translation within the ranges of `hyp`.

    Returns:
        The 3x3 matrix from canvas pixels to output pixels, and its zoom factor. At a zoom of 1, a canvas that is larger
        than the output is cropped, not resized.
    """
    tilt_x, tilt_y, rotation, zoom, shear_x, shear_y, shift_x, shift_y = rng.uniform(-1, 1, 8).tolist()
    zoom, angle = max(hyp.zoom + zoom * hyp.scale, MIN_ZOOM), math.radians(rotation * hyp.degrees)
    cos, sin, (height, width) = zoom * math.cos(angle), zoom * math.sin(angle), output_shape
    shear_x, shear_y = (math.tan(math.radians(amount * hyp.shear)) for amount in (shear_x, shear_y))
    tilt = np.array([tilt_x, tilt_y]) * hyp.perspective
    tilt /= max(1, np.abs(tilt) @ canvas_shape[::-1] / 1.8)  # Keeps the canvas corners in front of the vanishing line.
    warp = (
        make_translation((0.5 + shift_x * hyp.translate) * width, (0.5 + shift_y * hyp.translate) * height)
        @ np.array([[1, shear_x, 0], [shear_y, 1, 0], [0, 0, 1]])
        @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        @ np.array([[1, 0, 0], [0, 1, 0], [*tilt, 1]])
        @ make_translation(-canvas_shape[1] / 2, -canvas_shape[0] / 2)
    )
    return warp, zoom


def sample_color_gains(hyp: Hyp, rng: Generator) -> Array:
    """Sample the (3,) factors for hue, saturation and value. The training step applies them on the device."""
    return 1 + rng.uniform(-1, 1, 3) * (hyp.hsv_h, hyp.hsv_s, hyp.hsv_v)


def _sample_flip(shape: Shape, hyp: Hyp, rng: Generator) -> Array:
    """Sample the flips as a 3x3 matrix. It is multiplied into the warp, so flipping needs no pass over the pixels."""
    horizontal, vertical = rng.random() < hyp.fliplr, rng.random() < hyp.flipud
    signs = np.diag([-1 if horizontal else 1, -1 if vertical else 1, 1])
    return np.asarray(make_translation(shape[1] * horizontal, shape[0] * vertical) @ signs)
