"""Loads training batches onto a device, through worker processes or in this one, and applies color jitter there."""

import sys
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing

import cv2
import numpy as np
import torch
from torch import Tensor

from yolocs.data.loading.augment import CROPS_PER_IMAGE
from yolocs.data.loading.batch_builder import (
    BatchBuilder,
    BatchSampler,
    BatchSpec,
    get_crop_size,
    get_images_shape,
    view_images,
)
from yolocs.runtime.device import Uploader
from yolocs.runtime.distributed import DistributedContext
from yolocs.runtime.host import cpu_count
from yolocs.runtime.threads import prefetch_map
from yolocs.runtime.worker_pool import WorkerPool
from yolocs.structures import Array, Batch

MIN_TARGET_CAPACITY = 64
MAX_WORKERS = 16
PREFETCH_BATCHES = 2
"""The batches that are requested ahead of the consumer, in addition to one for each worker."""


def jitter_color(images: Tensor, gains: Tensor) -> Tensor:
    """Multiply the hue, saturation and value of each image by its gains. Hue wraps around, and the others are clipped.

    Args:
        images: (batch, height, width, 3) RGB uint8.
        gains: (batch, 3) factors for hue, saturation and value.

    Returns:
        The model's input: (batch, 3, height, width) RGB float32 in [0, 1], in channels-last memory format.
    """
    red, green, blue = images.permute(3, 0, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
    hue_gain, saturation_gain, value_gain = gains.T[..., None, None]
    value = torch.maximum(torch.maximum(red, green), blue)
    minimum = torch.minimum(torch.minimum(red, green), blue)
    chroma = value - minimum

    # The distance of a hue from red, in units of 60 degrees, is (value - red + green + blue - 2 * minimum) / chroma.
    distance_from_red = (value - red).add_(green).add_(blue).sub_(minimum, alpha=2).div_(chroma.clamp(min=1))
    hue = distance_from_red.sub_(3).copysign_((blue - green).sub_(0.5)).add_(3).mul_(hue_gain / 6)  # 1 is 360 degrees.
    saturation = chroma.div_(value.clamp(min=1)).mul_(saturation_gain).clamp_(max=1)
    value = value.mul_(value_gain / 255).clamp_(max=1)
    chroma = saturation.mul_(value)

    # A channel equals `value` within 60 degrees of its hue, and falls linearly to `value - chroma` at 120 degrees.
    channels = []
    for channel_hue in (0, 1 / 3, 2 / 3):
        offset = hue - channel_hue
        attenuation = offset.sub_(offset.round()).abs_().mul_(6).sub_(1).clamp_(0, 1)
        channels.append(torch.addcmul(value, chroma, attenuation, value=-1))
    return torch.stack(channels, 3).permute(0, 3, 1, 2)


def get_target_capacity(object_count: int) -> int:
    """Return the padded length of `Batch.targets`. It is a power of two, so the training step sees few shapes."""
    return max(MIN_TARGET_CAPACITY, 1 << (object_count - 1).bit_length())


def pad_targets(targets: Array, pin_memory: bool = False) -> Tensor:
    """Pad (object_count, 6) `targets` with zeros to a (capacity, 6) tensor."""
    padded = torch.zeros(get_target_capacity(len(targets)), 6, pin_memory=pin_memory)
    padded.numpy()[: len(targets)] = targets
    return padded


def get_default_worker_count(device: torch.device, distributed: DistributedContext) -> int:
    """Return the number of workers for one rank.

    A GPU rank uses all its cores but one. A model on a CPU is much slower than the loader, so it needs few workers.
    """
    if getattr(sys, "frozen", False):  # `sys.executable` is then the user's program, not Python.
        return 0
    core_count = cpu_count() // distributed.local_world_size
    return core_count // 8 if device.type == "cpu" else max(1, min(core_count - 1, MAX_WORKERS))


def get_max_batch_bytes(sampler: BatchSampler) -> int:
    """Return the size of one rank's largest batch of pixels. That is a batch of crops, whose size is rounded up."""
    crop_count = sampler.batch_size // sampler.distributed.world_size * CROPS_PER_IMAGE
    return crop_count * get_crop_size(sampler.imgsz, sampler.stride) ** 2 * 3


def load_batches(
    builder: BatchBuilder, specs: Iterable[BatchSpec], device: torch.device, worker_count: int = 0, max_bytes: int = 0
) -> Generator[Batch, None, None]:
    """Yield the batch of each spec on `device`. Close the generator to end the workers.

    Args:
        worker_count: The number of worker processes. With 0, batches are built on the calling thread.
        max_bytes: The size of the largest batch's pixels, which each worker's shared buffer must hold.
    """
    upload = Uploader(device)
    pin_memory = upload.is_asynchronous
    pool: WorkerPool[BatchSpec, tuple[Array, Array]] | None = None

    # The calling thread allocates, since malloc keeps the freed memory of each other thread in a separate arena.
    requests = ((spec, torch.empty(get_images_shape(spec), dtype=torch.uint8, pin_memory=pin_memory)) for spec in specs)

    def build_batch(request: tuple[BatchSpec, torch.Tensor]) -> Batch:
        spec, images = request
        if pool:
            with pool.call(spec) as ((targets, gains), output):
                np.copyto(images.numpy(), view_images(output, spec))
        else:
            targets, gains = builder(spec, images.numpy())
        gains_tensor = torch.from_numpy(gains).pin_memory() if pin_memory else torch.from_numpy(gains)
        return Batch(images, pad_targets(targets, pin_memory), gains_tensor, len(images) // len(spec.image_indices))

    with ExitStack() as stack:
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(0)  # The model and the workers already use every core.
        batches: Iterable[Batch] = map(build_batch, requests)
        if worker_count:
            pool = stack.enter_context(WorkerPool(builder, worker_count, max_bytes))
            prefetch_count = worker_count + PREFETCH_BATCHES
            prefetched = prefetch_map(build_batch, requests, worker_count, prefetch_count, is_cpu_bound=False)
            batches = stack.enter_context(closing(prefetched))
        for batch in batches:
            images, targets, gains = upload(batch.images, batch.targets, batch.hsv_gains)
            yield Batch(images, targets, gains, batch.crops_per_image)
