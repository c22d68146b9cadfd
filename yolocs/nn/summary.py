"""Counts a model's parameters and FLOPs, layer by layer."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from yolocs.nn.model import PROBE_SIZE, Model


@dataclass(frozen=True)
class LayerSummary:
    """The size of one layer. The field names are the keys of `info --json`, where `row` is the layer's index."""

    row: int
    sources: list[int]
    repeats: int
    block: str
    parameters: int
    gflops: float


def count_parameters(module: nn.Module) -> int:
    """Return the number of parameter elements in `module`, trainable or not."""
    return sum(parameter.numel() for parameter in module.parameters())


@torch.no_grad()
def summarize_layers(model: Model, imgsz: int) -> list[LayerSummary]:
    """Summarize each layer. FLOPs are twice the convolutions' multiply-adds on one `imgsz` x `imgsz` image."""
    probe = copy.deepcopy(model).eval().move_to_device(torch.device("cpu"))
    flops, area_ratio = [0.0] * len(probe.layers), (imgsz / PROBE_SIZE) ** 2

    def count_flops(i: int, conv: nn.Conv2d, _: Any, output: Tensor) -> None:
        cells = output.shape[2] * output.shape[3]
        # A globally pooled map, as in squeeze-and-excitation, has one cell at any image size.
        is_pooled = cells == 1 and model.stride < PROBE_SIZE
        flops[i] += 2 * conv.weight.numel() * (1 if is_pooled else cells * area_ratio)

    for i, layer in enumerate(probe.layers):
        for module in layer.modules():
            if isinstance(module, nn.Conv2d):
                module.register_forward_hook(partial(count_flops, i))
    probe(torch.zeros(1, 3, PROBE_SIZE, PROBE_SIZE))
    return [
        LayerSummary(i, list(spec.input_indices), spec.repeats, spec.block, count_parameters(layer), flops[i] / 1e9)
        for i, (spec, layer) in enumerate(zip(model.model_config.layer_specs, model.layers, strict=True))
    ]
