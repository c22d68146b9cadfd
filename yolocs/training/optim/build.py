"""Builds the optimizers, with parameters grouped by role and not by position, and applies the schedule to them."""

from collections import defaultdict
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import SGD, Adam, AdamW, Optimizer

from yolocs.config.hyp import Hyp
from yolocs.nn.model import Model
from yolocs.runtime.device import has_fused_optimizers
from yolocs.training.optim.muon import Muon, WhitenedMuon
from yolocs.training.schedule import ScheduleValues

BACKBONE_LR_FACTOR = 0.1
"""The learning rate of a pretrained timm backbone, as a fraction of `lr0`. The full rate would erase its features."""


def build_optimizers(
    model: Model, kind: str, hyp: Hyp, weight_decay: float, dtype: torch.dtype, known_classes: Sequence[int] = ()
) -> list[Optimizer]:
    """Build the optimizers for the trainable parameters of `model`.

    Args:
        kind: `SGD`, `Adam`, `AdamW` or `Muon`. Muon trains the hidden convolutions, and AdamW the other parameters.
        weight_decay: Applies only to parameters of two or more dimensions. Muon uses `hyp.muon_decay` instead.
        dtype: The autocast dtype. Muon orthogonalizes in bfloat16 if this is bfloat16, and otherwise in float32.
        known_classes: The classes whose outputs are already trained, and so use `lr0` and not `head_lr`.

    Returns:
        One optimizer, or AdamW followed by Muon. Each parameter group has the extra keys `role` and `peak_lr`.
    """
    by_role: dict[str, list[nn.Parameter]] = defaultdict(list)
    is_whitened = kind == "Muon" and bool(hyp.whiten)
    backbone_modules = {module for layer in model.pretrained_layers for module in layer.modules()}
    class_outputs = _get_row_lr_factors(model, hyp, known_classes) if hyp.head_lr else {}
    for module in model.modules():
        for name, parameter in module.named_parameters(recurse=False):
            role = "biases" if name.endswith("bias") else "weights" if parameter.dim() > 1 else "norms"
            if kind == "Muon" and isinstance(module, nn.Conv2d) and module.bias is None and module.in_channels > 3:
                role = "hidden"
            if is_whitened and isinstance(module, nn.Conv2d) and role != "biases":
                role = "hidden" if module.groups == 1 else "weights"
            if module in backbone_modules:
                role = "backbone_weights" if parameter.dim() > 1 else "backbone"
            if parameter in class_outputs:
                role = "class_outputs"
            if parameter.requires_grad:
                by_role[role].append(parameter)

    def build_groups(lr: float, *roles: str) -> list[dict[str, Any]]:
        return [{"params": by_role[role], "role": role, "lr": lr, "peak_lr": lr} for role in roles if by_role[role]]

    base_groups = build_groups(hyp.lr0, "norms", "weights", "biases")
    base_groups += build_groups(BACKBONE_LR_FACTOR * hyp.lr0, "backbone", "backbone_weights")
    base_groups += build_groups(hyp.head_lr, "class_outputs")
    for group in base_groups:
        group["weight_decay"] = weight_decay if group["role"].endswith("weights") else 0.0
    fused = has_fused_optimizers(model.device)
    if kind == "SGD":
        sgd = SGD(base_groups, momentum=hyp.momentum, nesterov=hyp.momentum > 0, fused=fused)
        # If the gradient scaler skips the first fused step, the buffers that it allocates stay uninitialized.
        for parameter in (parameter for group in base_groups for parameter in group["params"]):
            sgd.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
        return [_scale_row_updates(sgd, class_outputs)]
    betas = hyp.momentum, 0.99 if kind == "Muon" else 0.999
    adam = (Adam if kind == "Adam" else AdamW)(base_groups, betas=betas, fused=fused)
    optimizers: list[Optimizer] = [_scale_row_updates(adam, class_outputs)]
    if muon_groups := build_groups(hyp.muon_lr, "hidden"):
        matrix_dtype = torch.bfloat16 if dtype == torch.bfloat16 else torch.float32
        if is_whitened:
            optimizers.append(WhitenedMuon(muon_groups, hyp.momentum, matrix_dtype))
        else:
            optimizers.append(Muon(muon_groups, hyp.momentum, hyp.muon_decay, matrix_dtype))
    return optimizers


def _get_row_lr_factors(model: Model, hyp: Hyp, known_classes: Sequence[int]) -> dict[Tensor, Tensor]:
    """Map each head parameter that has class rows to its rows' learning rates, as fractions of `hyp.head_lr`."""
    factors: dict[Tensor, Tensor] = {}
    for key, parameter in model.head.named_parameters():
        if layout := model.head.class_rows(key):
            is_new = [False] * layout.leading + [index not in known_classes for index in range(model.head.classes)]
            rows = [1.0 if flag else hyp.lr0 / hyp.head_lr for flag in is_new * layout.groups]
            factors[parameter] = parameter.new_tensor(rows).view(-1, *[1] * (parameter.dim() - 1))
    return factors


def _scale_row_updates(optimizer: Optimizer, factors: dict[Tensor, Tensor]) -> Optimizer:
    """Make `optimizer` multiply the update of each parameter in `factors` by its factors, and return it.

    Scaling the gradients would have no effect, since Adam normalizes them.
    """
    previous: dict[Tensor, Tensor] = {}

    def save_values(*_: object) -> None:
        previous.update({parameter: parameter.detach().clone() for parameter in factors})

    def scale_updates(*_: object) -> None:
        for parameter, factor in factors.items():
            parameter.detach().lerp_(previous[parameter], 1 - factor)

    if factors:
        optimizer.register_step_pre_hook(save_values)
        optimizer.register_step_post_hook(scale_updates)
    return optimizer


def combine_optimizers(optimizers: list[Optimizer]) -> Any:
    """Wrap `optimizers` as one optimizer for `GradScaler`, so that an overflow in any gradient skips all of them."""
    if len(optimizers) == 1:
        return optimizers[0]

    def step() -> None:
        for optimizer in optimizers:
            optimizer.step()

    param_groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    return SimpleNamespace(param_groups=param_groups, step=step)


def apply_schedule(optimizers: list[Optimizer], values: ScheduleValues) -> None:
    """Set the learning rate of every parameter group, and the momentum of SGD, from `values`."""
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            factor = values.bias_lr_factor if group["role"] == "biases" else values.weight_lr_factor
            group["lr"] = group["peak_lr"] * factor
            if isinstance(optimizer, SGD) and group["nesterov"]:
                group["momentum"] = values.momentum
