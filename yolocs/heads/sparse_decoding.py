"""Computes boxes and classes only in the cells whose objectness passes a threshold, which are usually very few."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from yolocs.heads.anchor_head import ADH, ADHLevel, AnchorHead, CoupledLevel, Detect
from yolocs.heads.box_coding import decode_cells
from yolocs.nn.head import Head


def supports_sparse_decoding(head: Head) -> bool:
    """Return whether the box and class paths of `head` read only their own cell. A subclass may change that."""
    return type(head) in (ADH, Detect)


def decode_sparse(head: AnchorHead, maps: list[Tensor], min_objectness: Tensor) -> Tensor:
    """Return a subsequence of `head.decode(head(maps))` that has every prediction above `min_objectness`.

    Args:
        head: A fused head for which `supports_sparse_decoding` holds.
        maps: The head's inputs for one image, each of shape (1, channels, height, width).
        min_objectness: A (1,) tensor.
    """
    predictions = []
    for level, x, anchors, stride in zip(head.children(), maps, head.anchors, head.strides, strict=True):
        assert isinstance(level, ADHLevel | CoupledLevel)
        if isinstance(level, ADHLevel):
            objectness = level.objectness_output(level.objectness_path(x))
        else:
            rows = slice(4, None, 5 + head.classes)
            objectness = F.conv2d(x, level.output.weight[rows], level.output.get_parameter("bias")[rows])
        scores = objectness.flatten(2)[0].amax(0).sigmoid()
        # The first cell is always selected, since some runtimes fail on empty tensors.
        indices = (torch.cat([min_objectness, scores[1:]]) >= min_objectness).nonzero()[:, 0]
        features = _select_cells(x, indices)
        if isinstance(level, ADHLevel):
            parts = [
                _apply_pointwise(output, path.activation(_apply_pointwise(path.conv, features)))
                for path, output in ((level.box_path, level.box_output), (level.class_path, level.class_output))
            ]
            parts.insert(1, _select_cells(objectness, indices))
            widths = 4, 1, head.classes
            logits = torch.cat([part.reshape(-1, level.anchors, n) for part, n in zip(parts, widths, strict=True)], 2)
        else:
            logits = _apply_pointwise(level.output, features)
        cells = torch.stack([indices % x.shape[3], indices // x.shape[3]], 1).float()
        logits = logits.reshape(1, 1, -1, level.anchors, 5 + head.classes)
        predictions.append(decode_cells(logits, cells[None], anchors, stride, head.decode_boxes))
    return torch.cat(predictions, 1)


def _select_cells(x: Tensor, indices: Tensor) -> Tensor:
    """Return (n, channels) features from a (1, channels, height, width) map, for (n,) flattened cell `indices`."""
    return x.flatten(0, 1).flatten(1).index_select(1, indices).T


def _apply_pointwise(conv: nn.Conv2d, features: Tensor) -> Tensor:
    """Apply a 1x1 `conv` to (n, channels) `features`."""
    return F.linear(features, conv.weight.flatten(1), conv.bias)
