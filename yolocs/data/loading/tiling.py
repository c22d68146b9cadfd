"""Splits a dataset of large images into a dataset of tiles.

The tiles are stored as files in the cache directory, because loading one would otherwise decode its whole image.
"""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from yolocs.data.dataset import Dataset, lengths_to_offsets
from yolocs.data.label_cache import hash_file_stats
from yolocs.ops.boxes import box_areas, box_sizes
from yolocs.ops.polygons import EMPTY_POLYGON
from yolocs.ops.tiles import Tiling, clip_labels_to_tile
from yolocs.runtime.cache import get_cache_path
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import write_atomically
from yolocs.runtime.host import cpu_count
from yolocs.runtime.log import create_progress_bar, format_count, log
from yolocs.runtime.threads import prefetch_map
from yolocs.structures import Array

MAX_EMPTY_RATIO = 0.25
"""The maximum ratio of empty views to views with objects. Empty tiles of aerial images would dominate training time."""
MIN_OBJECT_FRACTION = 1 / 40
"""The whole-image view omits the objects that are smaller than this fraction of its long side. The tiles have them."""
_JPEG_OPTIONS = (cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)


class _View(NamedTuple):
    """A tile or a whole image, which becomes one image of the tiled dataset."""

    image_index: int
    region: Array
    """The xyxy box of the view in the source image."""
    object_indices: Array
    boxes: Array
    """(n, 4) xyxy boxes in source image coordinates, clipped to `region`."""


def tile_dataset(dataset: Dataset, tiling: Tiling) -> Dataset:
    """Return a dataset of the views that tiled detection uses: each whole image, and its tiles at full resolution."""
    tile_size = tiling.tile_size
    if dataset.shapes.max() <= tile_size:
        raise YolocsError(f"--tile {tile_size} would do nothing: no training image is larger than that")
    views = _limit_empty_views([view for index in range(len(dataset)) for view in _list_views(dataset, index, tiling)])
    image_regions: dict[int, list[Array]] = {}
    for view in views:
        image_regions.setdefault(view.image_index, []).append(view.region)
    paths = []
    with create_progress_bar("cutting tiles", len(image_regions)) as bar:
        for view_paths in prefetch_map(lambda item: _cache_tiles(dataset, *item), image_regions.items(), cpu_count()):
            paths += view_paths
            bar.update()
    log.info(f"         split into {format_count(len(views), 'image')}: tiles of {tile_size} px, and whole images")

    image_indices, regions = np.array([view.image_index for view in views]), np.array([view.region for view in views])
    object_counts = np.array([len(view.boxes) for view in views])
    object_indices = np.concatenate([view.object_indices for view in views])
    boxes, offsets = np.concatenate([view.boxes for view in views]), regions[:, :2].repeat(object_counts, axis=0)
    is_truncated = (boxes != dataset.boxes[object_indices]).any(axis=1)
    polygons = [  # The polygon of a truncated object would extend beyond its tile.
        EMPTY_POLYGON if truncated else (dataset.get_polygon(index) - offset).astype(EMPTY_POLYGON.dtype)
        for index, offset, truncated in zip(object_indices.tolist(), offsets, is_truncated.tolist(), strict=True)
    ]
    return replace(
        dataset,
        paths=np.array(paths),
        ids=dataset.ids[image_indices],
        shapes=box_sizes(regions)[:, ::-1].astype(dataset.shapes.dtype),
        signatures=dataset.signatures[image_indices],
        object_offsets=lengths_to_offsets(object_counts),
        boxes=(boxes - np.tile(offsets, 2)).astype(boxes.dtype),
        classes=dataset.classes[object_indices],
        areas=np.where(is_truncated, box_areas(boxes), dataset.areas[object_indices]),
        annotation_types=dataset.annotation_types[object_indices],
        point_offsets=lengths_to_offsets(np.array([*map(len, polygons)])),
        points=np.concatenate([EMPTY_POLYGON, *polygons]),
    )


def _list_views(dataset: Dataset, index: int, tiling: Tiling) -> list[_View]:
    """Return the whole-image view of the image at `index`, followed by its tiles."""
    object_indices, (whole, *tiles) = dataset.get_object_indices(index), tiling.compute_views(dataset.get_shape(index))
    boxes = dataset.boxes[object_indices]
    is_large = box_sizes(boxes).max(axis=1) >= (MIN_OBJECT_FRACTION * whole.max() if tiles else 0)
    views = [_View(index, whole, object_indices[is_large], boxes[is_large])]
    for tile in tiles:
        visible, clipped_boxes = clip_labels_to_tile(boxes, tile)
        views.append(_View(index, tile, object_indices[visible], clipped_boxes))
    return views


def _limit_empty_views(views: list[_View]) -> list[_View]:
    """Drop the empty views in excess of `MAX_EMPTY_RATIO`, selected with a fixed seed."""
    empty_indices = [index for index, view in enumerate(views) if not len(view.boxes)]
    max_count = math.ceil(MAX_EMPTY_RATIO * (len(views) - len(empty_indices)))
    dropped = set(np.random.default_rng(0).permutation(empty_indices)[max_count:].tolist())
    return [view for index, view in enumerate(views) if index not in dropped]


def _cache_tiles(dataset: Dataset, index: int, regions: list[Array]) -> list[str]:
    """Return the path of each xyxy region of the image at `index`, and write the tiles that are not cached yet."""
    source_path, shape = str(dataset.paths[index]), dataset.get_shape(index)
    key = repr((source_path, dataset.intensity_range)).encode()
    directory = get_cache_path("tiles", key, revision=hash_file_stats([source_path])[0].encode())
    is_jpeg = source_path.lower().endswith((".jpg", ".jpeg"))
    paths, image = [], None
    for left, top, right, bottom in (region.tolist() for region in regions):
        path = directory / f"{left}-{top}-{right}-{bottom}.{'jpg' if is_jpeg else 'png'}"
        if (bottom - top, right - left) == shape:
            path = Path(source_path)
        elif not path.is_file():
            image = dataset.read_image(index, shape) if image is None else image
            tile = cv2.cvtColor(image[top:bottom, left:right], cv2.COLOR_RGB2BGR)
            with write_atomically(path) as temp_path:
                temp_path.write_bytes(cv2.imencode(path.suffix, tile, _JPEG_OPTIONS if is_jpeg else ())[1].tobytes())
        paths.append(str(path))
    return paths
