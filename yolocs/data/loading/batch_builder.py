"""Samples each batch from the seed, and builds it as NumPy arrays. Workers import this, so it must not import torch."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from yolocs.data.dataset import Dataset
from yolocs.data.loading.augment import CROPS_PER_IMAGE, Augmenter, sample_color_gains
from yolocs.ops.boxes import xyxy_to_cxcywh
from yolocs.ops.letterbox import fit_shape, round_up_to_stride
from yolocs.structures import Array, Shape

if TYPE_CHECKING:
    from yolocs.runtime.distributed import DistributedContext


class AugmentationPhase(NamedTuple):
    """The augmentation settings that the schedule varies during a run."""

    layout: Literal["crops", "mosaic", "whole"]
    strength: float = 1.0
    """The factor for the hyperparameters `scale`, `hsv_s` and `hsv_v`."""


@dataclass(frozen=True)
class BatchSpec:
    """The inputs that determine one rank's batch. `shape` is the (height, width) of each image or crop."""

    epoch: int
    image_indices: list[int]
    shape: Shape
    phase: AugmentationPhase


@dataclass(frozen=True)
class BatchSampler:
    """Orders the images of each epoch, and splits them into batches and across ranks."""

    dataset: Dataset
    batch_size: int
    """The total over all ranks."""
    imgsz: int
    stride: int
    rect: bool
    seed: int
    distributed: "DistributedContext"

    def iter_specs(self, start: int, get_phase: Callable[[int], AugmentationPhase]) -> Iterator[BatchSpec]:
        """Yield this rank's shard of each batch. The iterator is infinite, so workers do not restart between epochs.

        Args:
            start: The index of the first batch, counted over the whole run.
            get_phase: Returns the phase for such an index.
        """
        batches_per_epoch = math.ceil(len(self.dataset) / self.batch_size)
        epoch, first_index = divmod(start, batches_per_epoch)
        while True:
            order = self._get_image_order(epoch)
            for index in range(first_index, batches_per_epoch):
                image_indices = order[index * self.batch_size : (index + 1) * self.batch_size]
                yield self._build_spec(epoch, image_indices, get_phase(epoch * batches_per_epoch + index))
            epoch, first_index = epoch + 1, 0

    def _get_image_order(self, epoch: int) -> Array:
        """Return all image indices, sorted by aspect ratio if `rect` is set, and otherwise shuffled."""
        if self.rect:
            return np.argsort(self.dataset.shapes[:, 0] / self.dataset.shapes[:, 1], kind="stable")
        return np.random.default_rng([self.seed, 0, epoch]).permutation(len(self.dataset))

    def _build_spec(self, epoch: int, indices: Array, phase: AugmentationPhase) -> BatchSpec:
        shape, rank, world_size = (self.imgsz, self.imgsz), self.distributed.rank, self.distributed.world_size
        # The shards must be of equal size, so a short last batch may repeat some images.
        shard = np.resize(indices, round_up_to_stride(len(indices), world_size))[rank::world_size].tolist()
        if self.rect:
            height, width = np.max([fit_shape(self.dataset.get_shape(index), shape) for index in indices], axis=0)
            shape = round_up_to_stride(height, self.stride), round_up_to_stride(width, self.stride)
            phase = phase._replace(layout="whole")
        if phase.layout == "crops":
            shape = (get_crop_size(self.imgsz, self.stride),) * 2
        elif len(shard) == 1 and max(shape) == self.stride:
            # BatchNorm needs two values per channel, and the coarsest feature map of this image is 1x1.
            shard.append((shard[0] + 1) % len(self.dataset))
        return BatchSpec(epoch, shard, shape, phase)


def get_crop_size(imgsz: int, stride: int) -> int:
    """Return the side of a training crop in pixels."""
    return round_up_to_stride(imgsz / 2, stride)


class BatchLabels(NamedTuple):
    """The arrays of a batch other than its pixels."""

    targets: Array
    """(object_count, 6): the unpadded rows of `Batch.targets`."""
    color_gains: Array
    """(image_count, 3) float32 factors for hue, saturation and value."""


@dataclass(frozen=True)
class BatchBuilder:
    """Builds batches. A batch depends only on `seed` and its spec, not on the process that builds it."""

    augmenter: Augmenter
    seed: int

    def __call__(self, spec: BatchSpec, output: Array) -> BatchLabels:
        """Write the batch's pixels to the start of the uint8 array `output`, and return its labels."""
        images = view_images(output, spec)
        crop_count = len(images) // len(spec.image_indices)
        augmenter, labels, gains = self.augmenter.configure_for_batch(spec.image_indices, spec.phase.strength), [], []
        for index, crops in zip(spec.image_indices, images.reshape(-1, crop_count, *images.shape[1:]), strict=True):
            rng = np.random.default_rng([self.seed, 1, spec.epoch, index])
            if crop_count > 1:
                labels += augmenter.render_crops(index, rng, crops)
            else:
                labels.append(augmenter.render_image(index, spec.phase.layout == "mosaic", rng, crops[0]))
            gains += [sample_color_gains(augmenter.hyp, rng) for _ in crops]
        targets = [build_targets(index, *objects, spec.shape) for index, objects in enumerate(labels)]
        return BatchLabels(np.concatenate(targets), np.array(gains, np.float32))


def get_images_shape(spec: BatchSpec) -> tuple[int, int, int, int]:
    """Return (image_count, height, width, 3), where each crop of an image counts as one."""
    return len(spec.image_indices) * (CROPS_PER_IMAGE if spec.phase.layout == "crops" else 1), *spec.shape, 3


def view_images(buffer: Array, spec: BatchSpec) -> Array:
    """View the start of the contiguous uint8 `buffer` as the images of `spec`."""
    shape = get_images_shape(spec)
    return buffer.reshape(-1)[: math.prod(shape)].reshape(shape)


def build_targets(image_index: int, classes: Array, boxes: Array, shape: Shape) -> Array:
    """Return one image's (n, 6) rows of `Batch.targets`, from (n, 4) xyxy `boxes` in pixels."""
    return np.column_stack([np.full(len(boxes), image_index), classes, xyxy_to_cxcywh(boxes) / (shape[::-1] * 2)])
