"""Depthwise and GhostNet blocks (arXiv 1911.11907), and the blocks that the paper compares DCFS with."""

import math

import torch
from torch import Tensor, nn

from yolocs.nn.blocks import C3, Conv, scale_channels


class DWConv(Conv):
    """A depthwise Conv: `groups` is the greatest common divisor of `channels_in` and `channels`."""

    def __init__(
        self, channels_in: int, channels: int, kernel: int = 1, stride: int = 1, *, activate: bool = True
    ) -> None:
        groups = math.gcd(channels_in, channels)
        super().__init__(channels_in, channels, kernel, stride, groups=groups, activate=activate)


class GhostConv(nn.Module):
    """A Conv computes half of the channels, and a depthwise 5x5 Conv of those computes the other half."""

    def __init__(
        self, channels_in: int, channels: int, kernel: int = 1, stride: int = 1, *, activate: bool = True
    ) -> None:
        super().__init__()
        half = channels // 2
        self.primary = Conv(channels_in, half, kernel, stride, activate=activate)
        self.cheap = DWConv(half, half, 5, activate=activate)

    def forward(self, x: Tensor) -> Tensor:
        x = self.primary(x)
        return torch.cat([x, self.cheap(x)], 1)


class GhostBottleneck(nn.Module):
    """Two GhostConvs with a residual connection. At stride 2, a DWConv downsamples both paths."""

    def __init__(self, channels_in: int, channels: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        if stride not in (1, 2):
            raise ValueError(f"the stride must be 1 or 2, not {stride}")
        half = channels // 2
        self.trunk = nn.Sequential(
            GhostConv(channels_in, half),
            DWConv(half, half, kernel, 2, activate=False) if stride == 2 else nn.Identity(),
            GhostConv(half, channels, activate=False),
        )
        self.shortcut: nn.Module = nn.Identity()
        if stride == 2:
            self.shortcut = nn.Sequential(
                DWConv(channels_in, channels_in, kernel, 2, activate=False), Conv(channels_in, channels, activate=False)
            )

    def forward(self, x: Tensor) -> Tensor:
        return self.trunk(x) + self.shortcut(x)


class C3Ghost(C3):
    """A C3 with GhostBottlenecks, which ignore `shortcut` and `groups`."""

    @staticmethod
    def make_bottleneck(channels: int, shortcut: bool, groups: int) -> nn.Module:
        return GhostBottleneck(channels, channels)


class ELAN(nn.Module):
    """YOLOv7's block (arXiv 2207.02696). It concatenates two 1x1 Convs and the output of each pair of 3x3 Convs."""

    def __init__(self, channels_in: int, depth: int, channels: int, split: float = 0.5) -> None:
        super().__init__()
        hidden = scale_channels(channels, split)
        self.bypass = Conv(channels_in, hidden)
        self.entry = Conv(channels_in, hidden)
        self.pairs = nn.ModuleList(
            nn.Sequential(Conv(hidden, hidden, 3), Conv(hidden, hidden, 3)) for _ in range(depth)
        )
        self.exit = Conv((depth + 2) * hidden, channels)

    def forward(self, x: Tensor) -> Tensor:
        maps = [self.bypass(x), self.entry(x)]
        for pair in self.pairs:
            maps.append(pair(maps[-1]))
        return self.exit(torch.cat(maps, 1))


class CSPVoVNet(nn.Module):
    """Scaled-YOLOv4's block (arXiv 2011.08036).

    `split` of the channels pass through `depth` 3x3 Convs, whose outputs are concatenated once, at the end.
    """

    def __init__(self, channels_in: int, depth: int, channels: int, split: float = 0.5) -> None:
        super().__init__()
        self.hidden = scale_channels(channels, split)
        self.entry = Conv(channels_in, channels)
        self.chain = nn.ModuleList(Conv(self.hidden, self.hidden, 3) for _ in range(depth))
        self.transition = Conv(depth * self.hidden, channels)
        self.exit = Conv(2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        maps = [x[:, -self.hidden :]]
        for conv in self.chain:
            maps.append(conv(maps[-1]))
        return self.exit(torch.cat([x, self.transition(torch.cat(maps[1:], 1))], 1))
