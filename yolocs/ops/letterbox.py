"""Letterboxing: resizes and pads an image to the network's input shape, and maps boxes between the two."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from yolocs.ops.boxes import clip_boxes
from yolocs.structures import PAD_VALUE, Array, Image, ModelInfo, Shape

MARGIN_STRIDES = 0.5
"""The border that validation and detection add, in strides. It helps with objects at the edge of the image."""


def fit_shape(shape: Shape, max_shape: Shape) -> Shape:
    """Return the largest (height, width) within `max_shape` that has the aspect ratio of `shape`."""
    ratio = min(max_shape[0] / shape[0], max_shape[1] / shape[1])
    return max(1, round(shape[0] * ratio)), max(1, round(shape[1] * ratio))


def resize_image(image: Image, shape: Shape, antialias: bool = True) -> Image:
    """Resize `image` bilinearly to `shape`, (height, width).

    With `antialias`, a large reduction halves the image repeatedly, which averages every pixel at a fraction of
    INTER_AREA's cost.
    """
    while antialias and image.shape[0] > 2 * shape[0] and image.shape[1] > 2 * shape[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[:2] == shape else cv2.resize(image, shape[::-1])


def round_up_to_stride(size: float, stride: int) -> int:
    """Return the smallest multiple of `stride` that is at least `size`."""
    return math.ceil(size / stride) * stride


@dataclass(frozen=True)
class Letterbox:
    """The geometry of an image of `source_shape` that is resized to `content_shape` and centered in `canvas_shape`."""

    source_shape: Shape
    content_shape: Shape
    canvas_shape: Shape
    offset: tuple[int, int] = (0, 0)
    """For a tile, its left and top in the full image. Source boxes are in the full image's coordinates."""
    antialias: bool = True

    @classmethod
    def from_canvas(cls, source: Shape, canvas: Shape) -> "Letterbox":
        """Fit an image of shape `source` into a canvas of exactly the shape `canvas`."""
        return cls(source, fit_shape(source, canvas), canvas)

    @classmethod
    def from_max_shape(cls, source: Shape, max_shape: Shape, stride: int, margin: float = 0) -> "Letterbox":
        """Fit `source` within `max_shape`, add `margin` strides, and pad to the next multiple of `stride`."""
        content = fit_shape(source, max_shape)
        height, width = (round_up_to_stride(side + margin * stride, stride) for side in content)
        return cls(source, content, (height, width))

    @classmethod
    def from_model_info(cls, info: ModelInfo, source: Shape, max_shape: Shape, margin: float = 0) -> "Letterbox":
        """Use the model's fixed input shape if it has one, or else `from_max_shape`.

        The result depends only on this image, so its detections do not depend on the rest of its batch.
        """
        if info.fixed_shape:
            letterbox = cls.from_canvas(source, info.fixed_shape)
        else:
            letterbox = cls.from_max_shape(source, max_shape, info.stride, margin)
            while math.prod(canvas := letterbox.canvas_shape) < info.min_input_pixels:
                height, width = (max(side, min(canvas) + info.stride) for side in canvas)
                letterbox = replace(letterbox, canvas_shape=(height, width))
        return letterbox if info.antialias else replace(letterbox, antialias=False)

    @property
    def padding(self) -> tuple[int, int]:
        """The left and top padding in pixels. An odd pixel goes to the right or the bottom."""
        return (self.canvas_shape[1] - self.content_shape[1]) // 2, (self.canvas_shape[0] - self.content_shape[0]) // 2

    @property
    def source_region(self) -> Array:
        """The (4,) xyxy region of the full image that the canvas shows."""
        return np.add(self.offset * 2, (0, 0, *self.source_shape[::-1]))

    def apply(self, image: Image) -> Image:
        """Resize `image` to `content_shape`, and pad it with `PAD_VALUE` to `canvas_shape`."""
        left, top = self.padding
        bottom = self.canvas_shape[0] - self.content_shape[0] - top
        right = self.canvas_shape[1] - self.content_shape[1] - left
        content = resize_image(image, self.content_shape, self.antialias)
        return cv2.copyMakeBorder(content, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(PAD_VALUE,) * 3)

    def to_canvas(self, boxes: Array) -> Array:
        """Map (n, 4) xyxy `boxes` from source pixels to canvas pixels."""
        return (boxes - self.offset * 2) * self._scale + self.padding * 2

    def to_source(self, boxes: Array) -> Array:
        """Map (n, 4) xyxy `boxes` from canvas pixels to source pixels, clipped to `source_region`."""
        clipped = clip_boxes(((boxes - self.padding * 2) / self._scale).astype(boxes.dtype), *self.source_shape[::-1])
        return clipped + np.array(self.offset * 2, boxes.dtype)

    @property
    def _scale(self) -> Array:
        (height, width), (source_height, source_width) = self.content_shape, self.source_shape
        return np.array([width / source_width, height / source_height] * 2)
