"""Generates the built-in sample dataset of shapes among clutter from a seed, so a first run needs no download."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from yolocs.io.images.codec import write_image
from yolocs.ops.boxes import box_areas, box_intersections, xyxy_to_cxcywh
from yolocs.runtime.cache import get_or_create_cache_directory
from yolocs.structures import Array, Image

IMAGE_SIZE = 192
"""The default training size in pixels. The image files are larger, so that they are easier to inspect."""
EPOCHS = 5
"""The default number of epochs, in which the fast recipe learns the sample."""
NAMES = ("circle", "square", "triangle", "star", "cross")
IMAGE_COUNTS = {"train": 320, "val": 64}
_IMAGE_SHAPES = ((384, 384), (288, 384), (384, 288), (256, 384))


def get_sample_directory() -> Path:
    """Return the sample dataset's directory in the cache, generating it if it is missing."""
    write = partial(write_sample, image_counts=IMAGE_COUNTS)
    return get_or_create_cache_directory("sample", repr(IMAGE_COUNTS).encode(), write)


def write_sample(directory: Path, image_counts: dict[str, int]) -> None:
    """Write a dataset in the YOLO layout to `directory`. `image_counts` maps each split to its number of images."""
    for seed, (split, count) in enumerate(image_counts.items()):
        (directory / "labels" / split).mkdir(parents=True)
        for index in range(count):
            image, classes, boxes = draw_sample_image(np.random.default_rng([seed, index]))
            write_image(directory / "images" / split / f"{split}{index:03}.jpg", image)
            labels = np.column_stack([classes, xyxy_to_cxcywh(boxes) / np.tile(image.shape[1::-1], 2)])
            np.savetxt(directory / "labels" / split / f"{split}{index:03}.txt", labels, "%g")
    (directory / "classes.txt").write_text("\n".join(NAMES) + "\n")


def draw_sample_image(rng: np.random.Generator) -> tuple[Image, list[int], Array]:
    """Return a random image, its objects' class indices, and their (n, 4) xyxy boxes in pixels."""
    height, width = _IMAGE_SHAPES[rng.integers(len(_IMAGE_SHAPES))]
    image = cv2.resize(rng.integers(20, 130, (3, 3, 3), np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)
    _draw_clutter(image, rng, 14)
    classes, boxes = [], np.empty((0, 4))
    for _ in range(rng.integers(3, 12)):
        class_index, radius = int(rng.integers(len(NAMES))), np.exp(rng.uniform(np.log(20), np.log(80)))
        rotation = rng.uniform(-0.4, 0.4)
        center = rng.uniform(radius, (width - radius, height - radius))
        angles, radii = _get_polar_vertices(NAMES[class_index])
        directions = np.column_stack([np.sin(angles + rotation), -np.cos(angles + rotation)])
        points = center + (radius * radii)[:, None] * directions
        box = np.concatenate([points.min(axis=0), points.max(axis=0)])[None]
        if (box_intersections(box, boxes) < 0.15 * np.minimum(box_areas(box), box_areas(boxes))).all():
            color = rng.permutation([255, *rng.integers(60, 256, 2)]).tolist()
            cv2.fillPoly(image, [np.rint((points - 0.5) * 16).astype(np.int32)], color, cv2.LINE_AA, shift=4)
            classes.append(class_index)
            boxes = np.concatenate([boxes, box])
    _draw_clutter(image, rng, 3)
    return cv2.add(image, rng.integers(0, 14, image.shape, np.uint8)), classes, boxes


def _get_polar_vertices(name: str) -> tuple[Array, Array]:
    """Return the angles in radians and the radii, at most 1, of the vertices of the shape `name`."""
    if name == "cross":
        angles = np.add.outer(np.arange(4) * np.pi / 2, [-0.3, 0.3, np.pi / 4]).ravel()
        return angles, np.tile([1, 1, np.sqrt(2) * np.sin(0.3)], 4)
    count, start = {"circle": (48, 0), "square": (4, np.pi / 4), "triangle": (3, 0), "star": (10, 0)}[name]
    return start + np.arange(count) * 2 * np.pi / count, np.resize([1, 0.45 if name == "star" else 1], count)


def _draw_clutter(image: Image, rng: np.random.Generator, count: int) -> None:
    """Draw `count` random lines and arcs on `image`, in place."""
    for _ in range(count):
        start, end = rng.integers(0, image.shape[1::-1], (2, 2)).tolist()
        color, thickness = rng.integers(0, 220, 3).tolist(), int(rng.integers(1, 4))
        if rng.random() < 0.5:
            cv2.line(image, start, end, color, thickness, cv2.LINE_AA)
        else:
            axes, angle = rng.integers(10, 70, 2).tolist(), rng.uniform(0, 360)
            cv2.ellipse(image, start, axes, angle, 0, 150, color, thickness, cv2.LINE_AA)
