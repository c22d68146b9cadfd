"""The exponential moving average (EMA) of a model's weights, which is the model that is validated and saved."""

import copy
import math

import torch
from torch import Tensor

from yolocs.nn.model import Model

DECAY, RAMP_STEPS = 0.9999, 2000


def compute_decay(updates: int) -> float:
    """Return the decay of update number `updates`. It rises from 0, so the random initial weights vanish quickly."""
    return DECAY * (1 - math.exp(-updates / RAMP_STEPS))


class ModelEma:
    """Holds `model`, a copy of `source` in eval mode, whose floating-point `tensors` track those of `source`."""

    def __init__(self, source: Model) -> None:
        self.model = copy.deepcopy(source).eval().requires_grad_(False)
        self.updates = 0
        self.tensors, self._source_tensors = _list_float_tensors(self.model), _list_float_tensors(source)

    @torch.no_grad()
    def update(self) -> None:
        """Move the average toward the current source weights. Call it after each optimizer step."""
        self.updates += 1
        torch._foreach_lerp_(self.tensors, self._source_tensors, 1 - compute_decay(self.updates))


def _list_float_tensors(model: Model) -> list[Tensor]:
    """Return the parameters and the floating-point buffers, such as the BatchNorm statistics."""
    return [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
