"""The building blocks that a model config can name.

The builder passes two parameters by name: `channels_in`, and `depth` (the layer's repeats after the depth multiple) if
the block has it. The others come from the layer's YAML arguments, and `channels` is scaled by the width multiple.
Feature maps are (batch, channels, height, width). `Model.fuse` calls the `fold` method of every module that has one.

The names of submodules are state-dict keys, so renaming one breaks existing checkpoints.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from yolocs.runtime.errors import make_unknown_name_error

ACTIVATIONS: dict[str, Callable[..., nn.Module]] = {
    cls.__name__: cls for cls in (nn.SiLU, nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.Hardswish, nn.Mish)
}


class BatchNorm(nn.BatchNorm2d):
    """A BatchNorm2d that saves a kernel launch: it updates `num_batches_tracked` only if `momentum` is None."""

    def forward(self, x: Tensor) -> Tensor:
        if self.momentum is None:
            return super().forward(x)
        statistics = self.running_mean, self.running_var
        return F.batch_norm(x, *statistics, self.weight, self.bias, self.training, self.momentum, self.eps)


def make_batch_norm(channels: int) -> nn.BatchNorm2d:
    """Create a batch norm with the `eps` and `momentum` that all built-in blocks use."""
    return BatchNorm(channels, eps=1e-3, momentum=0.03)


def scale_channels(channels: int, fraction: float) -> int:
    """Return `fraction` of `channels`, rounded down, and at least 1."""
    return max(1, int(channels * fraction))


@torch.no_grad()
def fold_norm(conv: nn.Conv2d, batch_norm: nn.BatchNorm2d, start: int = 0) -> None:
    """Fuse `batch_norm` into the weight and a new bias of the bias-free `conv`, in place.

    `start` is the channel of `batch_norm` that normalizes the first output channel of `conv`.
    """
    assert batch_norm.running_var is not None
    assert batch_norm.running_mean is not None
    channels = slice(start, start + conv.out_channels)
    scale = batch_norm.weight[channels] * torch.rsqrt(batch_norm.running_var[channels] + batch_norm.eps)
    conv.weight *= scale.view(-1, 1, 1, 1)
    conv.bias = nn.Parameter(batch_norm.bias[channels] - batch_norm.running_mean[channels] * scale)


def fuse_shared_batch_norm(convs: Iterable[nn.Module], batch_norm: nn.BatchNorm2d) -> None:
    """Fuse `batch_norm` into the bias-free `convs` whose concatenated outputs it normalizes."""
    start = 0
    for conv in convs:
        assert isinstance(conv, nn.Conv2d)
        fold_norm(conv, batch_norm, start)
        start += conv.out_channels


class Conv(nn.Module):
    """A bias-free convolution, a batch norm and, if `activate`, a SiLU. `padding` defaults to `kernel // 2`."""

    def __init__(
        self,
        channels_in: int,
        channels: int,
        kernel: int | Sequence[int] = 1,
        stride: int = 1,
        padding: int | None = None,
        groups: int = 1,
        *,
        activate: bool = True,
    ) -> None:
        super().__init__()
        height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
        conv_padding = (height // 2, width // 2) if padding is None else padding
        self.conv = nn.Conv2d(channels_in, channels, (height, width), stride, conv_padding, groups=groups, bias=False)
        self.norm: nn.Module = make_batch_norm(channels)
        self.activation: nn.Module = nn.SiLU() if activate else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(self.norm(self.conv(x)))

    def fold(self) -> None:
        """Fuse the batch norm into the convolution, for inference."""
        if isinstance(self.norm, nn.BatchNorm2d):
            fold_norm(self.conv, self.norm)
            self.norm = nn.Identity()


class Bottleneck(nn.Module):
    """A 1x1 Conv and a 3x3 Conv, with a residual connection if `shortcut` is set and the channel counts match."""

    def __init__(
        self, channels_in: int, channels: int, shortcut: bool = True, groups: int = 1, expansion: float = 0.5
    ) -> None:
        super().__init__()
        hidden = scale_channels(channels, expansion)
        self.entry = Conv(channels_in, hidden)
        self.exit = Conv(hidden, channels, 3, groups=groups)
        self.shortcut = shortcut and channels_in == channels

    def forward(self, x: Tensor) -> Tensor:
        y = self.exit(self.entry(x))
        return x + y if self.shortcut else y


class C3(nn.Module):
    """YOLOv5's block: `depth` bottlenecks in parallel with a bypass. Each path has `split` of `channels`."""

    def __init__(
        self, channels_in: int, depth: int, channels: int, shortcut: bool = True, groups: int = 1, split: float = 0.5
    ) -> None:
        super().__init__()
        hidden = scale_channels(channels, split)
        self.entry = Conv(channels_in, hidden)
        self.bypass = Conv(channels_in, hidden)
        self.trunk = nn.Sequential(*(self.make_bottleneck(hidden, shortcut, groups) for _ in range(depth)))
        self.exit = Conv(2 * hidden, channels)

    @staticmethod
    def make_bottleneck(channels: int, shortcut: bool, groups: int) -> nn.Module:
        """Create one block of the trunk. Subclasses override this to use another block."""
        return Bottleneck(channels, channels, shortcut, groups, 1.0)

    def forward(self, x: Tensor) -> Tensor:
        return self.exit(torch.cat([self.trunk(self.entry(x)), self.bypass(x)], 1))


class BottleneckCSP(nn.Module):
    """YOLOv5's block before v4.0. The trunk and the bypass end in plain convolutions, and share one BatchNorm.

    `activation`, if given, follows that BatchNorm instead of the model's activation.
    """

    def __init__(
        self,
        channels_in: int,
        depth: int,
        channels: int,
        shortcut: bool = True,
        groups: int = 1,
        split: float = 0.5,
        *,
        activation: str | None = None,
    ) -> None:
        super().__init__()
        hidden = scale_channels(channels, split)
        self.entry = Conv(channels_in, hidden)
        self.trunk = nn.Sequential(*(C3.make_bottleneck(hidden, shortcut, groups) for _ in range(depth)))
        self.transition = nn.Conv2d(hidden, hidden, 1, bias=False)
        self.bypass = nn.Conv2d(channels_in, hidden, 1, bias=False)
        self.norm: nn.Module = make_batch_norm(2 * hidden)
        # `Model` replaces a bare SiLU by the YAML's `activation`. The container exempts an explicit one.
        self.activation: nn.Module = nn.Sequential(build_activation(activation)) if activation else nn.SiLU()
        self.exit = Conv(2 * hidden, channels)

    def forward(self, x: Tensor) -> Tensor:
        joined = torch.cat([self.transition(self.trunk(self.entry(x))), self.bypass(x)], 1)
        return self.exit(self.activation(self.norm(joined)))

    def fold(self) -> None:
        """Fuse the shared batch norm into the two convolutions, for inference."""
        if isinstance(self.norm, nn.BatchNorm2d):
            fuse_shared_batch_norm([self.transition, self.bypass], self.norm)
            self.norm = nn.Identity()


class Focus(nn.Module):
    """YOLOv5's stem up to v5.0: each 2x2 patch becomes one pixel with four times the channels, then a Conv."""

    def __init__(self, channels_in: int, channels: int, kernel: int = 1) -> None:
        super().__init__()
        self.conv = Conv(4 * channels_in, channels, kernel)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(torch.cat([x[:, :, top::2, left::2] for left in (0, 1) for top in (0, 1)], 1))


def focus_to_conv_weight(weight: Tensor) -> Tensor:
    """Convert the weight of a Focus into that of an equivalent stride-2 convolution on the unsliced input.

    The shape (out, 4 * in, k, k) becomes (out, in, 2 * k, 2 * k).
    """
    by_corner = weight.unflatten(1, (2, 2, -1))  # (out, corner x, corner y, in, kernel y, kernel x)
    return by_corner.permute(0, 3, 4, 2, 5, 1).flatten(4).flatten(2, 3)


class SPP(nn.Module):
    """Spatial pyramid pooling, with one max-pool for each size in `kernels`."""

    def __init__(self, channels_in: int, channels: int, kernels: Sequence[int] = (5, 9, 13)) -> None:
        super().__init__()
        hidden = channels_in // 2
        self.entry = Conv(channels_in, hidden)
        self.pools = nn.ModuleList(nn.MaxPool2d(kernel, 1, kernel // 2) for kernel in kernels)
        self.exit = Conv((len(kernels) + 1) * hidden, channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.exit(self.pool_pyramid(self.entry(x)))

    def pool_pyramid(self, x: Tensor) -> Tensor:
        """Concatenate `x` and its pooled versions along the channels."""
        return torch.cat([x, *(pool(x) for pool in self.pools)], 1)


class SPPF(nn.Module):
    """Fast spatial pyramid pooling, with three chained max-pools of size `kernel`."""

    def __init__(self, channels_in: int, channels: int, kernel: int = 5) -> None:
        super().__init__()
        hidden = channels_in // 2
        self.entry = Conv(channels_in, hidden)
        self.pool = nn.MaxPool2d(kernel, 1, kernel // 2)
        self.exit = Conv(4 * hidden, channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.exit(self.pool_pyramid(self.entry(x)))

    def pool_pyramid(self, x: Tensor) -> Tensor:
        """Concatenate `x` and its three pooled versions along the channels."""
        maps = [x]
        for _ in range(3):
            maps.append(self.pool(maps[-1]))
        return torch.cat(maps, 1)


class Upsample(nn.Upsample):
    """An `nn.Upsample` that keeps its input's dtype under CUDA autocast."""

    def __init__(self, size: None = None, factor: float = 2, mode: str = "nearest") -> None:
        super().__init__(size, factor, mode)

    def forward(self, x: Tensor) -> Tensor:
        # CUDA's autocast would upsample in FP32, which doubles the size of this map and of the concatenation after it.
        with torch.autocast("cuda", enabled=False) if x.is_cuda else nullcontext():
            return super().forward(x)


class Concat(nn.Module):
    """Concatenates several feature maps along the channels."""

    def __init__(self, channels_in: Sequence[int], dimension: int = 1) -> None:
        super().__init__()
        if dimension != 1:
            raise ValueError(f"dimension must be 1 (the channels), not {dimension}")

    def forward(self, maps: list[Tensor]) -> Tensor:
        return torch.cat(maps, 1)


class Select(nn.Module):
    """Selects the feature map at `index` from a layer that returns several."""

    def __init__(self, channels_in: Sequence[int], index: int) -> None:
        super().__init__()
        if index >= len(channels_in):
            raise ValueError(f"index {index} is out of range: the input has feature maps 0 to {len(channels_in) - 1}")
        self.index = index

    def forward(self, maps: list[Tensor]) -> Tensor:
        return maps[self.index]


class DCFSLayer(nn.Module):
    """1x1, 3x3 and 1x1 Convs, with a residual connection if `shortcut` is set and the channel counts match."""

    def __init__(self, channels_in: int, channels: int, shortcut: bool) -> None:
        super().__init__()
        self.convs = nn.Sequential(Conv(channels_in, channels), Conv(channels, channels, 3), Conv(channels, channels))
        self.shortcut = shortcut and channels_in == channels

    def forward(self, x: Tensor) -> Tensor:
        y = self.convs(x)
        return x + y if self.shortcut else y


class DCFS(nn.Module):
    """Dense channel compression: a bypass, a trunk and each trunk layer are compressed, then concatenated.

    Args:
        split: The trunk's input channels, as a fraction of `channels`. The bypass gets the remainder.
        layers: The output channels of each trunk layer, as fractions of `channels`.
        keep: The fraction of its input channels that each branch outputs.
        kernel: The kernel size of the branches.
        ocj: Whether the branches share one batch norm after the concatenation, instead of having one each.
    """

    def __init__(
        self,
        channels_in: int,
        depth: int,
        channels: int,
        shortcut: bool = True,
        split: float = 0.5,
        layers: Sequence[float] = (0.5, 0.5, 0.25),
        keep: float = 0.5,
        kernel: int = 3,
        ocj: bool = True,
    ) -> None:
        super().__init__()
        if depth > len(layers):
            raise ValueError(f"a depth of {depth} needs {depth} widths in `layers`, and it has {len(layers)}")
        trunk = [scale_channels(channels, fraction) for fraction in (split, *layers[:depth])]
        widths = [channels - trunk[0], *trunk]
        joined = sum(scale_channels(width, keep) for width in widths)
        self.split = widths[:2]
        self.entry = Conv(channels_in, channels)
        self.layers = nn.ModuleList(DCFSLayer(trunk[i], trunk[i + 1], shortcut) for i in range(depth))
        self.branches = nn.ModuleList(
            nn.Conv2d(width, scale_channels(width, keep), kernel, padding=kernel // 2, bias=False)
            if ocj
            else Conv(width, scale_channels(width, keep), kernel)
            for width in widths
        )
        self.norm: nn.Module = make_batch_norm(joined) if ocj else nn.Identity()
        self.activation: nn.Module = nn.SiLU() if ocj else nn.Identity()
        self.exit = Conv(joined, channels)

    def forward(self, x: Tensor) -> Tensor:
        maps = list(self.entry(x).split(self.split, 1))
        for layer in self.layers:
            maps.append(layer(maps[-1]))
        joined = torch.cat([branch(features) for branch, features in zip(self.branches, maps, strict=True)], 1)
        return self.exit(self.activation(self.norm(joined)))

    def fold(self) -> None:
        """Fuse the shared batch norm, if there is one, into the branches, for inference."""
        if isinstance(self.norm, nn.BatchNorm2d):
            fuse_shared_batch_norm(self.branches, self.norm)
            self.norm = nn.Identity()


def build_activation(text: object) -> nn.Module:
    """Build the activation that `text` names, such as `nn.LeakyReLU(0.1)`. The text is parsed, never evaluated."""
    match = re.fullmatch(r"(?:nn\.)?(\w+)(?:\((\d*\.?\d+)?\))?", str(text))
    if not match or match[1] not in ACTIVATIONS:
        raise make_unknown_name_error("activation", str(text), (f"nn.{name}()" for name in ACTIVATIONS))
    return ACTIVATIONS[match[1]](*([float(match[2])] if match[2] else []))
