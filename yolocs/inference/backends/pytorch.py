"""The backend that runs a checkpoint in PyTorch."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from yolocs.checkpoint import load_checkpoint
from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends.cuda_graphs import CudaGraphAutotuner, CudaGraphRunner
from yolocs.inference.backends.fork_safety import pause_openmp_before_fork
from yolocs.nn.model import Model, to_input
from yolocs.ops.letterbox import round_up_to_stride
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.device import describe_device, get_half_dtype, select_device
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import log
from yolocs.runtime.threads import ThreadPool, get_cpu_concurrency
from yolocs.structures import PAD_VALUE, Array, ModelInfo

AUGMENT_PASSES = ((1.0, False), (0.83, True), (0.67, False))
"""The scale of each test-time augmentation pass, and whether the pass is flipped horizontally."""
CPU_BATCH_PIXELS = 800_000
"""Less than two 640 px squares. Batching those gains nothing, and glibc page-faults their tensors in on every call."""


def open_checkpoint(path: Path, settings: ModelSettings) -> "TorchBackend":
    """Load the checkpoint at `path` with the device, precision and CUDA graph mode of `settings`."""
    device = select_device(settings.device)
    checkpoint = load_checkpoint(path, mmap=True)
    model = checkpoint.model().fuse()
    dtype = get_half_dtype(device) if settings.half else torch.float32
    if settings.half and dtype == torch.float32:
        log.warning("this CPU has no 16-bit arithmetic, so the model runs in FP32")
    backend = TorchBackend(model, checkpoint.get_model_info(model), device, dtype, settings.augment)
    can_capture = device.type == "cuda" and not settings.augment
    if settings.cuda_graphs == "on":
        if not can_capture:
            raise YolocsError("--cuda-graphs needs a GPU, and cannot be combined with --augment")
        backend.cuda_graph_runner = CudaGraphRunner(backend.model, device, dtype)
    elif settings.cuda_graphs == "auto" and can_capture:
        backend.autotuner = CudaGraphAutotuner(backend.model, device, dtype)
    return backend


class TorchBackend:
    """Implements `Backend` for a `Model`, with optional test-time augmentation or CUDA graphs."""

    nms: NonMaxSuppression | None = None

    def __init__(
        self, model: Model, info: ModelInfo, device: torch.device, dtype: torch.dtype, augment: bool = False
    ) -> None:
        """Take ownership of `model`, which must already be fused, and move it to `device` and `dtype` in place."""
        pause_openmp_before_fork(torch._C.__file__)
        self.model = model.move_to_device(device, dtype)
        self.info, self.device, self.dtype, self.augment = info, device, dtype, augment
        self.device_name = describe_device(device, dtype)
        self.cuda_graph_runner: CudaGraphRunner | None = None
        self.autotuner: CudaGraphAutotuner | None = None
        self.max_batch_pixels = CPU_BATCH_PIXELS if device.type == "cpu" else 1 << 40

    @torch.inference_mode()
    def predict(self, images: Array, min_objectness: float) -> list[Array]:
        """Implement `Backend.predict`."""
        if self.augment:
            return filter_by_objectness(self._predict_augmented(self._prepare_input(images)), min_objectness)
        tuner, start = self.autotuner, time.perf_counter()
        if runner := tuner.runner if tuner and images.shape in tuner.enabled_shapes else self.cuda_graph_runner:
            with runner(images) as predictions:
                return filter_by_objectness(predictions, min_objectness)
        results = self.decode_logits(self.compute_logits(images), min_objectness)
        if tuner:
            tuner.record_call(images, time.perf_counter() - start)
        return results

    @contextmanager
    def enable_concurrency(self) -> Iterator[int]:
        """Implement `Backend.enable_concurrency`. On a CPU, torch's threads are divided among the callers."""
        if self.device.type != "cpu":
            yield 1  # cuDNN caches its plans per thread, so only the calling thread uses a GPU.
            return
        thread_count = torch.get_num_threads()
        caller_count = min(get_cpu_concurrency()[0], thread_count)
        with ThreadPool(1) as pool:  # This sets the count for new threads, but not for the calling thread.
            pool.submit(torch.set_num_threads, thread_count // caller_count)
        try:
            yield caller_count
        finally:
            torch.set_num_threads(thread_count)

    @torch.inference_mode()
    def compute_logits(self, images: Array) -> list[Tensor]:
        """Return the head's logits for each pyramid level, for (batch, height, width, 3) RGB uint8 `images`."""
        return list(self.model(self._prepare_input(images)))

    @torch.inference_mode()
    def decode_logits(self, level_logits: list[Tensor], min_objectness: float) -> list[Array]:
        """Decode `level_logits` to each image's (n, 5 + classes) predictions above `min_objectness`."""
        return filter_by_objectness(self.model.head.decode(level_logits), min_objectness)

    def _prepare_input(self, images: Array) -> Tensor:
        return to_input(torch.from_numpy(images).to(self.device), self.dtype)

    def _predict_augmented(self, images: Tensor) -> Tensor:
        """Return the concatenated predictions of all `AUGMENT_PASSES`, in the pixels of `images`."""
        height, width = images.shape[2:]
        outputs = []
        for index, (scale, is_flipped) in enumerate(AUGMENT_PASSES):
            size = int(height * scale), int(width * scale)
            scaled = F.interpolate(images.flip(3) if is_flipped else images, size, mode="bilinear")
            pad_bottom, pad_right = (round_up_to_stride(side, self.model.stride) - side for side in size)
            level_logits = self.model(F.pad(scaled, (0, pad_right, 0, pad_bottom), value=PAD_VALUE / 255))
            # Skip the coarsest level of the largest pass and the finest level of the smallest, where they are poor.
            level_slice = slice(index == len(AUGMENT_PASSES) - 1, -1 if index == 0 and len(level_logits) > 1 else None)
            if level_logits[level_slice]:
                predictions = self.model.head.decode(level_logits, level_slice)
                predictions[..., :4] *= predictions.new_tensor([width / size[1], height / size[0]] * 2)
                if is_flipped:
                    predictions[..., 0] = width - predictions[..., 0]
                outputs.append(predictions)
        return torch.cat(outputs, 1)


def filter_by_objectness(predictions: Tensor, min_objectness: float) -> list[Array]:
    """Split (batch, n, 5 + classes) `predictions` into one array per image, of those above `min_objectness`.

    The selection runs on the device, so that only the selected predictions are copied to the host.
    """
    mask = predictions[..., 4] > min_objectness
    return np.split(predictions[mask].float().cpu().numpy(), mask.sum(1).cumsum(0)[:-1].tolist())
