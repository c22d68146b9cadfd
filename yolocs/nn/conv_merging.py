"""Merges fused convolutions that read the same tensor into one, to save kernel launches in GPU inference."""

import copy
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from yolocs.nn.blocks import C3, DCFS
from yolocs.nn.extra_blocks import C3Ghost

if TYPE_CHECKING:
    from yolocs.nn.model import Model


def copy_and_merge_convs(fused_model: "Model") -> "Model":
    """Return a copy of `fused_model`, whose batch norms are already fused, with its parallel convolutions merged."""
    model = copy.deepcopy(fused_model)
    for parent in list(model.layers.modules()):
        for name, child in parent.named_children():
            # Compare exact types, because a subclass may override `forward`.
            if type(child) is C3 or type(child) is C3Ghost:
                setattr(parent, name, _MergedC3(child))
            elif type(child) is DCFS and child.split[0] == child.split[1]:
                setattr(parent, name, _MergedDCFS(child))
    model.head.merge_convs()
    return model


class MergedConv(nn.Module):
    """Several fused Convs or plain convolutions as one. With `groups`, each reads a separate slice of the input."""

    def __init__(self, *parts: nn.Module, groups: int = 1) -> None:
        super().__init__()
        convs = [next(module for module in part.modules() if isinstance(module, nn.Conv2d)) for part in parts]
        self.split_sizes = [conv.out_channels for conv in convs]
        self.groups, self.padding = groups, convs[0].padding
        self.weight = nn.Parameter(torch.cat([conv.weight for conv in convs]), requires_grad=False)
        self.bias = nn.Parameter(torch.cat([conv.get_parameter("bias") for conv in convs]), requires_grad=False)
        self.activation: nn.Module = getattr(parts[0], "activation", nn.Identity())

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(torch.conv2d(x, self.weight, self.bias, 1, self.padding, 1, self.groups))


class _MergedC3(nn.Module):
    """A fused C3 whose entry and bypass are one convolution."""

    def __init__(self, block: C3) -> None:
        super().__init__()
        self.entries, self.trunk, self.exit = MergedConv(block.entry, block.bypass), block.trunk, block.exit

    def forward(self, x: Tensor) -> Tensor:
        entry, bypass = self.entries(x).split(self.entries.split_sizes, 1)
        return self.exit(torch.cat([self.trunk(entry), bypass], 1))


class _MergedDCFS(nn.Module):
    """A fused DCFS whose first two branches are one grouped convolution."""

    def __init__(self, block: DCFS) -> None:
        super().__init__()
        self.entry, self.layers, self.activation, self.exit = block.entry, block.layers, block.activation, block.exit
        self.first_branches = MergedConv(*block.branches[:2], groups=2)
        self.branches = nn.ModuleList(block.branches[2:])

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        outputs, x = [self.first_branches(x)], x.chunk(2, 1)[1]
        for layer, branch in zip(self.layers, self.branches, strict=True):
            outputs.append(branch(x := layer(x)))
        return self.exit(self.activation(torch.cat(outputs, 1)))
