"""The geometry of a training image: the positions of its source images on a canvas, and their labels.

The canvas is never rendered. Each source image is warped directly into the output, and one that falls outside the
output is not decoded.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from yolocs.ops.boxes import box_areas, box_intersections, box_sizes, clip_boxes, transform_boxes, transform_points
from yolocs.ops.polygons import compute_visible_extents, rasterize_polygon
from yolocs.structures import PAD_VALUE, Array, Image, Shape

Labels = tuple[Array, Array]
"""The (n,) class indices and the (n, 4) xyxy boxes of an image, in pixels."""

MIN_SIDE, MAX_ASPECT_RATIO = 2, 100
"""A warped box is kept only if its short side exceeds `MIN_SIDE` pixels and its aspect ratio is below the maximum."""
MIN_BOX_VISIBILITY, MIN_POLYGON_VISIBILITY = 0.10, 0.01
"""The fraction of its box's area that an object must retain after the warp, without and with a polygon."""
MAX_PASTE_OCCLUSION = 0.30
"""Copy-paste skips an object that would cover this fraction of any existing box."""


def make_translation(x: float, y: float) -> Array:
    """Return the 3x3 matrix that translates points by (x, y)."""
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


# OpenCV has integer coordinates at pixel centers, and labels have them at pixel corners.
_TO_OPENCV, _FROM_OPENCV = make_translation(-0.5, -0.5), make_translation(0.5, 0.5)


@dataclass(frozen=True)
class ImageLayer:
    """One source image on the canvas."""

    image_index: int
    to_canvas: Array
    """The 3x3 matrix from the loaded image's pixels to the canvas."""
    region: Array
    """The xyxy region of the canvas that the layer covers."""
    mask_polygon: Array | None = None
    """If given, the layer covers only this polygon, in canvas coordinates."""


class Polygon(NamedTuple):
    """An object's polygon. `points` stay in source image coordinates, because most polygons are never transformed."""

    points: Array
    to_canvas: Array
    layer: ImageLayer


@dataclass
class Composition:
    """Image layers on a canvas, in drawing order, and the labels of their objects."""

    canvas_shape: Shape
    layers: list[ImageLayer] = field(default_factory=list)
    classes: Array = field(default_factory=lambda: np.empty(0, np.int32))
    boxes: Array = field(default_factory=lambda: np.empty((0, 4)))
    """(n, 4) xyxy boxes in canvas pixels, which may extend beyond the canvas."""
    polygons: dict[int, Polygon] = field(default_factory=dict)
    """Maps an index in `boxes` to its polygon, for the objects that have one."""

    def add_image(
        self,
        image_index: int,
        shape: Shape,
        offset: tuple[int, int],
        classes: Array,
        boxes: Array,
        polygons: Sequence[Array] = (),
        scale: tuple[float, float] = (1, 1),
    ) -> None:
        """Add a source image and its labels.

        Args:
            shape: The (height, width) of the loaded image.
            offset: The canvas position (x, y) of its top-left corner.
            classes: (n,) class indices.
            boxes: (n, 4) xyxy boxes.
            polygons: The points of each object, which are empty for an object with no polygon.
            scale: The (x, y) factors from the coordinates of `boxes` and `polygons` to the loaded image's pixels.
        """
        (left, top), (height, width) = offset, self.canvas_shape
        region = max(left, 0), max(top, 0), min(left + shape[1], width), min(top + shape[0], height)
        layer = ImageLayer(image_index, make_translation(left, top), np.array(region))
        self.layers.append(layer)
        to_canvas = np.array([[scale[0], 0, left], [0, scale[1], top], [0, 0, 1]])
        for index, points in enumerate(polygons, len(self.boxes)):
            if len(points):
                self.polygons[index] = Polygon(points, to_canvas, layer)
        self._append_labels(classes, boxes * (scale * 2) + offset * 2)

    def copy_paste(self, fraction: float, rng: np.random.Generator) -> None:
        """Paste a copy of a random `fraction` of the objects that have polygons, mirrored about the canvas center."""
        height, width = self.canvas_shape
        mirror = np.array([[-1, 0, width], [0, 1, 0], [0, 0, 1]], np.float64)
        for index in rng.permutation(list(self.polygons))[: round(fraction * len(self.polygons))]:
            boxes, box = clip_boxes(self.boxes, width, height), transform_boxes(self.boxes[[index]], mirror)
            region = clip_boxes(box, width, height)
            occlusions = box_intersections(region, boxes) / (box_areas(boxes) + 1e-7)
            if box_areas(region)[0] > 0 and (occlusions < MAX_PASTE_OCCLUSION).all():
                points, to_canvas, source = self.polygons[index]
                mask_polygon = transform_points(points, mirror @ to_canvas)
                self.layers.append(ImageLayer(source.image_index, mirror @ source.to_canvas, region[0], mask_polygon))
                self.polygons[len(self.boxes)] = Polygon(points, mirror @ to_canvas, self.layers[-1])
                self._append_labels(self.classes[[index]], box)

    def transform_labels(self, warp: Array, zoom: float, output_shape: Shape) -> Labels:
        """Return the labels in output pixels, without the objects that are too small, too narrow or barely visible.

        Args:
            warp: The 3x3 matrix from canvas pixels to output pixels.
            zoom: The scale factor of `warp`.
            output_shape: The (height, width) to which the boxes are clipped.
        """
        canvas_boxes = clip_boxes(self.boxes, *self.canvas_shape[::-1])
        warped = transform_boxes(np.concatenate([canvas_boxes, [[0, 0, *self.canvas_shape[::-1]]]]), warp)
        clipped = clip_boxes(warped, *output_shape[::-1])
        boxes, visible_region = clipped[:-1], clipped[-1]
        min_visibility = np.full(len(boxes), MIN_BOX_VISIBILITY)
        if self.polygons:
            min_visibility[list(self.polygons)] = MIN_POLYGON_VISIBILITY
            # A polygon gives a tighter box only if the object was clipped or the warp is not axis-aligned.
            is_clipped = ((boxes != warped[:-1]) | (canvas_boxes != self.boxes)).any(axis=1)
            indices = np.flatnonzero((is_clipped | (not _is_axis_aligned(warp))) & (box_areas(boxes) > 0)).tolist()
            if indices := [index for index in indices if index in self.polygons]:
                polygons = [transform_points(*self.polygons[index][:2]) for index in indices]
                points = transform_points(np.concatenate(polygons), warp)
                offsets = np.cumsum([0, *map(len, polygons[:-1])])
                boxes[indices] = compute_visible_extents(points, offsets, visible_region)
        short, long = np.sort(box_sizes(boxes)).T
        min_areas = min_visibility * (box_areas(canvas_boxes) * zoom**2)
        keep = (short > MIN_SIDE) & (long < MAX_ASPECT_RATIO * short) & (short * long > min_areas) & (min_areas > 0)
        return self.classes[keep], boxes[keep]

    def render(self, warp: Array, load_image: Callable[[int], Image], output: Image) -> None:
        """Draw the layers into the (height, width, 3) `output`. `warp` is the 3x3 matrix from the canvas to it."""
        height, width = output.shape[:2]
        warped = transform_boxes(np.array([layer.region for layer in self.layers]), warp)
        regions = np.rint(clip_boxes(warped, width, height)).astype(int)
        covered_area = box_areas(regions[[layer.mask_polygon is None for layer in self.layers]]).sum()
        if covered_area != height * width or not _is_axis_aligned(warp):
            output.fill(PAD_VALUE)
        images: dict[int, Image] = {}
        for layer, (left, top, right, bottom) in zip(self.layers, regions.tolist(), strict=True):
            if left >= right or top >= bottom:
                continue
            if layer.image_index not in images:
                images[layer.image_index] = load_image(layer.image_index)
            target, to_target = output[top:bottom, left:right], make_translation(-left, -top) @ warp
            if layer.mask_polygon is None:
                _warp_layer(images[layer.image_index], layer, to_target, target)
            else:
                pasted = target.copy()
                _warp_layer(images[layer.image_index], layer, to_target, pasted)
                mask = rasterize_polygon(transform_points(layer.mask_polygon, to_target), (bottom - top, right - left))
                cv2.copyTo(pasted, mask, target)

    def _append_labels(self, classes: Array, boxes: Array) -> None:
        self.classes, self.boxes = np.concatenate([self.classes, classes]), np.concatenate([self.boxes, boxes])


def _is_axis_aligned(matrix: Array) -> bool:
    """Return whether the 3x3 `matrix` has no rotation, shear or perspective."""
    return not (matrix[0, 1] or matrix[1, 0] or matrix[2, 0] or matrix[2, 1])


def _warp_layer(image: Image, layer: ImageLayer, canvas_to_target: Array, target: Image) -> None:
    """Warp `image`, the pixels of `layer`, into `target` in place."""
    matrix, border = canvas_to_target @ layer.to_canvas, cv2.BORDER_REPLICATE
    if not _is_axis_aligned(matrix):
        # The image does not fill its bounding rectangle, so crop it to the canvas and leave the other pixels unchanged.
        crop = transform_boxes(layer.region[None], np.linalg.inv(layer.to_canvas))[0]
        left, top = np.floor(crop[:2] + 1e-6).astype(int)
        right, bottom = np.ceil(crop[2:] - 1e-6).astype(int)
        image, border = image[top:bottom, left:right], cv2.BORDER_TRANSPARENT
        matrix = matrix @ make_translation(left, top)
    matrix = _TO_OPENCV @ matrix @ _FROM_OPENCV
    if matrix[2, 0] or matrix[2, 1]:
        cv2.warpPerspective(image, matrix, target.shape[1::-1], target, borderMode=border)
    else:
        cv2.warpAffine(image, matrix[:2] / matrix[2, 2], target.shape[1::-1], target, borderMode=border)
