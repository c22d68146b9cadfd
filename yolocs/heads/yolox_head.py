"""The head of YOLOX checkpoints, for inference and export, and the trainable head that computes the same function."""

from collections.abc import Sequence
from typing import NoReturn

import torch
from torch import Tensor, nn

from yolocs.config.hyp import Hyp
from yolocs.heads.anchor_head import AnchorHead, DHLevel, build_objectness_path
from yolocs.heads.box_coding import decode_unbounded_boxes, make_cell_grid
from yolocs.nn.blocks import scale_channels
from yolocs.nn.head import Head
from yolocs.nn.registry import register_block
from yolocs.runtime.errors import YolocsError


@register_block
class YOLOXHead(Head):
    """An anchor-free `DH`: each cell predicts its box's offset and the logarithm of its size, both in cells."""

    def __init__(self, channels_in: Sequence[int], strides: Sequence[int], nc: int, channels: int = 256) -> None:
        super().__init__(strides, nc)
        for index, width in enumerate(channels_in):
            self.add_module(str(index), DHLevel(width, nc, 1, channels))

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        return [level(x)[:, :, :, 0] for level, x in zip(self.children(), maps, strict=True)]

    def decode_level(self, logits: Tensor, level: int) -> Tensor:
        center = logits[..., :2] + make_cell_grid(logits.shape[1], logits.shape[2], logits)
        boxes = torch.cat([center, logits[..., 2:4].exp()], -1) * self.strides[level]
        return torch.cat([boxes, logits[..., 4:].sigmoid()], -1).flatten(1, 2)

    def build_loss(self, hyp: Hyp, imgsz: int, smoothing: float) -> NoReturn:
        raise YolocsError("YOLOXHead has no loss, so it cannot be trained; DH has the same layers, with anchors")


class TowerADHLevel(DHLevel):
    """A `DHLevel` whose objectness passes from the box tower through ADH's compression path."""

    def __init__(
        self, channels_in: int, classes: int, anchors: int, channels: int, objectness_widths: Sequence[float]
    ) -> None:
        super().__init__(channels_in, classes, anchors, channels)
        widths = [channels, *(scale_channels(channels, fraction) for fraction in objectness_widths)]
        self.objectness_path, self.objectness_output = build_objectness_path(widths), nn.Conv2d(widths[-1], anchors, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        box_features = self.box_path(x)
        logits = self.predict(box_features, self.objectness_path(box_features), self.class_path(x))
        if self.class_output.out_channels > self.anchors:
            return logits
        # A single class's logit is ignored, but YOLOX ranks boxes with it. So the objectness becomes the logit of
        # the product of both probabilities.
        boxes, objectness, score = logits.split([4, 1, 1], -1)
        product = -torch.cat([-objectness, -score, -objectness - score], -1).logsumexp(-1, keepdim=True)
        return torch.cat([boxes, product.to(logits.dtype), score], -1)


@register_block
class TowerADH(AnchorHead):
    """An ADH with the two towers and the unbounded box coding of `YOLOXHead`, and so with room for its function."""

    decode_boxes = staticmethod(decode_unbounded_boxes)

    def __init__(
        self,
        channels_in: Sequence[int],
        strides: Sequence[int],
        nc: int,
        anchors: object,
        channels: int = 256,
        objectness_widths: Sequence[float] = (0.5, 0.25, 0.125),
    ) -> None:
        super().__init__(strides, nc, anchors)
        self.add_levels(TowerADHLevel(width, nc, self.per_cell, channels, objectness_widths) for width in channels_in)
