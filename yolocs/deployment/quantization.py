"""INT8 quantization: the calibration data, and the nodes that stay in floating point."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from yolocs.data.dataset import Dataset
from yolocs.data.discovery.locate import locate_dataset, locate_training_dataset
from yolocs.data.splits import load_splits
from yolocs.ops.letterbox import Letterbox
from yolocs.ops.tiles import Tiling
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import log
from yolocs.structures import Array, Image, ModelInfo, Shape

CALIBRATION_IMAGES = 128


@dataclass(frozen=True)
class CalibrationData:
    """Input batches of (height, width) `shape`, from the images of `dataset` or, with `tiling`, from their tiles."""

    dataset: Dataset
    tiling: Tiling | None
    shape: Shape
    batch_size: int

    def iter_batches(self) -> Iterator[Array]:
        """Yield (batch_size, height, width, 3) RGB batches from 0 to 1. The last batch is filled by repetition."""
        regions = self._sample_regions()
        for start in range(0, len(regions), self.batch_size):
            batch = np.resize(regions[start : start + self.batch_size], (self.batch_size, 5))
            yield np.stack([self._read_region(*region) for region in batch.tolist()]).astype(np.float32) / 255

    def _sample_regions(self) -> Array:
        """Return up to `CALIBRATION_IMAGES` random regions as (n, 5): image index, left, top, right and bottom."""
        rng = np.random.default_rng(0)
        regions = []
        for image_index in rng.permutation(len(self.dataset))[:CALIBRATION_IMAGES].tolist():
            height, width = self.dataset.get_shape(image_index)
            tiles = self.tiling.compute_views((height, width)).tolist() if self.tiling else [(0, 0, width, height)]
            regions += [(image_index, *tile) for tile in tiles]
        return rng.permutation(regions)[:CALIBRATION_IMAGES]

    def _read_region(self, image_index: int, left: int, top: int, right: int, bottom: int) -> Image:
        pixels = self.dataset.read_image(image_index, self.dataset.get_shape(image_index))[top:bottom, left:right]
        return Letterbox.from_canvas(pixels.shape[:2], self.shape).apply(pixels)


def load_calibration_splits(data: str, info: ModelInfo) -> tuple[Dataset, Dataset]:
    """Return the training and validation sets of `data`, or by default of the dataset that `info` records."""
    splits = ["train", "val"]
    try:
        spec = locate_dataset(data, splits) if data else locate_training_dataset(info.data, splits)
    except YolocsError as error:
        raise YolocsError(f"--int8 needs a dataset to calibrate on: {error}") from None
    spec = spec.with_holdout(info.holdout)
    log.info(f"data:    {spec.display_name}")
    train, val = load_splits(spec, splits).values()
    return replace(train, intensity_range=info.intensity_range), replace(val, intensity_range=info.intensity_range)


class Node(NamedTuple):
    """An operator in a computation graph of any format, with the identifiers of its input and output tensors."""

    is_conv: bool
    inputs: Sequence[Any]
    outputs: Sequence[Any]


def find_float_nodes(nodes: Sequence[Node]) -> list[int]:
    """Return the indices of the topologically sorted `nodes` that have no convolution downstream.

    These are the box decoding, whose tensors mix pixels and probabilities, and the last convolutions, which feed it.
    """
    conv_ancestors: set[Any] = set()
    float_indices = []
    for index, node in reversed(list(enumerate(nodes))):
        if not conv_ancestors.intersection(node.outputs):
            float_indices.append(index)
        if node.is_conv or conv_ancestors.intersection(node.outputs):
            conv_ancestors.update(node.inputs)
    return float_indices
