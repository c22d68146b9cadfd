"""The anchor-based heads, and the layers that each has for one pyramid level.

Each level maps a feature map to (batch, height, width, anchors, 5 + classes) logits: x, y, w, h, objectness and
classes. With channels-last convolutions, this layout needs no copy.

Plugins subclass `AnchorHead` and `Level` as `Detect` and `CoupledLevel` do, so the names that those two use are public.
"""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, cast

import torch
from torch import Tensor, nn

from yolocs.config.hyp import Hyp
from yolocs.heads.anchors import parse_anchors, select_anchors
from yolocs.heads.box_coding import decode_boxes, decode_cells, make_cell_grid
from yolocs.heads.loss import DetectionLoss, has_cover_loss
from yolocs.nn.blocks import Conv, scale_channels
from yolocs.nn.conv_merging import MergedConv
from yolocs.nn.head import ClassRows, Head
from yolocs.nn.model_config import ModelConfig
from yolocs.nn.registry import register_block
from yolocs.runtime.errors import YolocsError

if TYPE_CHECKING:
    from yolocs.data.dataset import Dataset

COVER_BYTES = 4 * 4
"""The cover loss's bytes per logit: an FP32 copy, two intermediate results and a gradient."""


class Level(nn.Module):
    """The base class for the layers of one pyramid level, with `anchors` predictions per cell."""

    def __init__(self, anchors: int) -> None:
        super().__init__()
        self.anchors = anchors

    def biases(self) -> tuple[Tensor, Tensor]:
        """Return the objectness biases and the class biases of the output layers, as parameters or views of them."""
        raise NotImplementedError

    def class_rows(self, layer: str) -> ClassRows | None:
        """Return the class layout in the output channels of the submodule named `layer`."""
        raise NotImplementedError

    @torch.no_grad()
    def add_priors(self, stride: int, classes: int) -> None:
        """Initialize the biases for about 8 objects in a 640 px image, and for equally frequent classes."""
        objectness, class_bias = self.biases()
        objectness += math.log(8 / (640 / stride) ** 2)
        class_bias += math.log(0.6 / (classes - 0.999999))

    def per_anchor(self, logits: Tensor) -> Tensor:
        """Reshape (batch, anchors * n, height, width) `logits` to (batch, height, width, anchors, n)."""
        batch, _, height, width = logits.shape
        return logits.permute(0, 2, 3, 1).reshape(batch, height, width, self.anchors, -1)


class CoupledLevel(Level):
    """One 1x1 convolution predicts the box, the objectness and the classes."""

    def __init__(self, channels_in: int, classes: int, anchors: int) -> None:
        super().__init__(anchors)
        self.output = nn.Conv2d(channels_in, anchors * (5 + classes), 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.per_anchor(self.output(x))

    def biases(self) -> tuple[Tensor, Tensor]:
        bias = self.get_parameter("output.bias").view(self.anchors, -1)
        return bias[:, 4], bias[:, 5:]

    def class_rows(self, layer: str) -> ClassRows | None:
        return ClassRows(self.anchors, leading=5)


class DecoupledLevel(Level):
    """The base class for levels with separate output layers for the box, the objectness and the classes."""

    def __init__(self, classes: int, anchors: int, box_width: int, objectness_width: int, class_width: int) -> None:
        super().__init__(anchors)
        self.box_output = nn.Conv2d(box_width, anchors * 4, 1)
        self.objectness_output = nn.Conv2d(objectness_width, anchors, 1)
        self.class_output = nn.Conv2d(class_width, anchors * classes, 1)

    def predict(self, box: Tensor, objectness: Tensor, classes: Tensor) -> Tensor:
        """Apply each output layer to its feature map, and concatenate the logits of each anchor."""
        parts = self.box_output(box), self.objectness_output(objectness), self.class_output(classes)
        return torch.cat([self.per_anchor(part) for part in parts], 4)

    def biases(self) -> tuple[Tensor, Tensor]:
        return self.get_parameter("objectness_output.bias"), self.get_parameter("class_output.bias")

    def class_rows(self, layer: str) -> ClassRows | None:
        return ClassRows(self.anchors) if layer == "class_output" else None


def build_objectness_path(widths: Sequence[int]) -> nn.Sequential:
    """Build ADH's compression from `widths[0]` to `widths[-1]` channels: a 1x1 Conv, and then 3x3 Convs."""
    return nn.Sequential(*(Conv(widths[i], widths[i + 1], 3 if i else 1) for i in range(len(widths) - 1)))


class ADHLevel(DecoupledLevel):
    """Separate paths for the box, the objectness and the classes. Only the objectness path has several layers."""

    def __init__(
        self,
        channels_in: int,
        classes: int,
        anchors: int,
        class_width: float,
        box_width: float,
        objectness_widths: Sequence[float],
    ) -> None:
        box, class_channels = scale_channels(channels_in, box_width), scale_channels(channels_in, class_width)
        widths = [channels_in, *(scale_channels(channels_in, fraction) for fraction in objectness_widths)]
        super().__init__(classes, anchors, box, widths[-1], class_channels)
        self.box_path = Conv(channels_in, box)
        self.objectness_path = build_objectness_path(widths)
        self.class_path = Conv(channels_in, class_channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.predict(self.box_path(x), self.objectness_path(x), self.class_path(x))


class MergedADHLevel(nn.Module):
    """A fused ADHLevel in which the first convolutions of the three paths are merged into one."""

    def __init__(self, level: ADHLevel) -> None:
        super().__init__()
        self.level, self.rest = level, level.objectness_path[1:]
        self.entries = MergedConv(level.box_path, level.objectness_path[0], level.class_path)

    def forward(self, x: Tensor) -> Tensor:
        box, objectness, classes = self.entries(x).split(self.entries.split_sizes, 1)
        return self.level.predict(box, self.rest(objectness), classes)


class DHLevel(DecoupledLevel):
    """One tower for the classes, and one for the box and the objectness."""

    def __init__(self, channels_in: int, classes: int, anchors: int, channels: int) -> None:
        super().__init__(classes, anchors, channels, channels, channels)
        self.entry = Conv(channels_in, channels)
        self.box_path = nn.Sequential(Conv(channels, channels, 3), Conv(channels, channels, 3))
        self.class_path = nn.Sequential(Conv(channels, channels, 3), Conv(channels, channels, 3))

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        box_features = self.box_path(x)
        return self.predict(box_features, box_features, self.class_path(x))


class AnchorHead(Head):
    """Returns (batch, height, width, anchors, 5 + classes) logits per level: x, y, w, h, objectness and classes."""

    graph_keys = ("nc", "anchors")
    decode_boxes = staticmethod(decode_boxes)
    anchors: Tensor
    """(levels, anchors, 2) widths and heights in pixels."""

    def __init__(self, strides: Sequence[int], nc: int, anchors: object) -> None:
        super().__init__(strides, nc)
        self.register_buffer("anchors", torch.from_numpy(parse_anchors(anchors, len(strides))), persistent=False)
        self.per_cell = self.anchors.shape[1]

    def add_levels(self, levels: Iterable[Level]) -> None:
        """Initialize the biases of `levels`, one per stride, and register them as the submodules "0", "1" and so on."""
        for index, (level, stride) in enumerate(zip(levels, self.strides, strict=True)):
            level.add_priors(stride, self.classes)
            self.add_module(str(index), level)

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        return [level(x) for level, x in zip(self.children(), maps, strict=True)]

    def decode_level(self, logits: Tensor, level: int) -> Tensor:
        cells = make_cell_grid(logits.shape[1], logits.shape[2], logits)
        return decode_cells(logits, cells, self.anchors[level], self.strides[level], self.decode_boxes)

    def build_loss(self, hyp: Hyp, imgsz: int, smoothing: float) -> DetectionLoss:
        return DetectionLoss(self.anchors, self.strides, self.classes, imgsz, hyp, smoothing, self.decode_boxes)

    @classmethod
    def prepare_graph(cls, graph: ModelConfig, hyp: Hyp) -> ModelConfig:
        return graph.changed(anchors=round(hyp.anchors)) if hyp.anchors else graph

    def fit(self, graph: ModelConfig, dataset: "Dataset", imgsz: int, hyp: Hyp, seed: int, refit: bool) -> ModelConfig:
        """Run autoanchor if `refit`, and return `graph` with the resulting anchors."""
        if not refit:
            if isinstance(graph.setting("anchors"), int):
                raise YolocsError("--noautoanchor needs anchor sizes, but --cfg or --hyp gives only an anchor count")
            return graph
        anchors = select_anchors(self.anchors.cpu().numpy(), self.strides, dataset, imgsz, hyp.anchor_t, seed)
        self.anchors.copy_(torch.tensor(anchors))
        return graph.changed(anchors=self.anchors.flatten(1).tolist())

    def class_rows(self, key: str) -> ClassRows | None:
        index, layer, *_ = key.split(".")
        return cast(Level, self.get_submodule(index)).class_rows(layer)

    def loss_bytes(self, levels: Sequence[Tensor], hyp: Hyp) -> int:
        cover = COVER_BYTES * sum(level.numel() for level in levels) if has_cover_loss(hyp, self.classes) else 0
        return super().loss_bytes(levels, hyp) + cover

    def merge_convs(self) -> None:
        for name, level in self.named_children():
            if type(level) is ADHLevel and len(level.objectness_path):
                setattr(self, name, MergedADHLevel(level))


@register_block
class Detect(AnchorHead):
    """YOLOv5's coupled head."""

    def __init__(self, channels_in: Sequence[int], strides: Sequence[int], nc: int, anchors: object) -> None:
        super().__init__(strides, nc, anchors)
        self.add_levels(CoupledLevel(width, nc, self.per_cell) for width in channels_in)


@register_block
class ADH(AnchorHead):
    """The asymmetric decoupled head. The widths are fractions of each level's input channels."""

    def __init__(
        self,
        channels_in: Sequence[int],
        strides: Sequence[int],
        nc: int,
        anchors: object,
        class_width: float = 1.0,
        box_width: float = 0.25,
        objectness_widths: Sequence[float] = (0.5, 0.25, 0.125),
    ) -> None:
        super().__init__(strides, nc, anchors)
        self.add_levels(
            ADHLevel(width, nc, self.per_cell, class_width, box_width, objectness_widths) for width in channels_in
        )


@register_block
class DH(AnchorHead):
    """YOLOX's head (arXiv 2107.08430), with anchors."""

    def __init__(
        self, channels_in: Sequence[int], strides: Sequence[int], nc: int, anchors: object, channels: int = 256
    ) -> None:
        super().__init__(strides, nc, anchors)
        self.add_levels(DHLevel(width, nc, self.per_cell, channels) for width in channels_in)
