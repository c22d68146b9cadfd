"""Estimates the largest batch size that fits in the memory of a device."""

import copy
from typing import Any

import torch
from torch import Tensor

from yolocs.config.hyp import Hyp
from yolocs.nn.model import PROBE_SIZE, Model
from yolocs.nn.summary import count_parameters
from yolocs.runtime.device import enable_autocast, get_usable_memory

PEAK_MEMORY_FACTOR = 1.3
"""The ratio of peak memory to the tensors saved for the backward pass. It covers intermediate gradients, the loss,
workspaces and fragmentation."""
BYTES_PER_PARAMETER = 4 * 6
"""Six float32 copies: the weight, its gradient, two optimizer states, the EMA and the fused copy of the EMA."""


def estimate_max_batch_size(model: Model, imgsz: int, device: torch.device, dtype: torch.dtype, hyp: Hyp) -> int:
    """Return the largest number of images per rank, which is at least 1.

    The estimate extrapolates from the tensors that a small forward pass saves, so it cannot run out of memory itself.
    """
    model_copy = copy.deepcopy(model).move_to_device(device).train()
    storage_sizes: dict[int, int] = {}

    def record_size(tensor: Tensor) -> Any:
        storage_sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    def measure_bytes(batch_size: int) -> int:
        storage_sizes.clear()
        with torch.autograd.graph.saved_tensors_hooks(record_size, lambda x: x), enable_autocast(dtype, device):
            level_logits = model_copy(torch.zeros(batch_size, 3, PROBE_SIZE, PROBE_SIZE, device=device))
        return sum(storage_sizes.values()) + model_copy.head.loss_bytes(level_logits, hyp)

    bytes_per_image = (measure_bytes(3) - measure_bytes(2)) * (imgsz / PROBE_SIZE) ** 2 * PEAK_MEMORY_FACTOR
    available_bytes = get_usable_memory(device) - BYTES_PER_PARAMETER * count_parameters(model)
    return max(1, int(available_bytes / bytes_per_image))
