"""Converts between boxes and grid predictions: decoding logits, and assigning targets to cells and anchors."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

BoxDecoder = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
MAX_LOG_SIZE = 8.0
"""Limits a size logit of `decode_unbounded_boxes`, so that an untrained cell's box area stays finite."""


def decode_boxes(logits: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor]:
    """Decode (..., 4) `logits` to (..., 2) centers and sizes.

    A center is in cells from its cell's corner, and a size is in the unit of `anchors`.
    """
    scaled = 2 * logits.sigmoid()
    return scaled[..., :2] - 0.5, scaled[..., 2:4] * scaled[..., 2:4] * anchors


def decode_unbounded_boxes(logits: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor]:
    """Decode as `decode_boxes` does, but from the center itself and the logarithm of the size relative to `anchors`."""
    return logits[..., :2], logits[..., 2:4].clamp(max=MAX_LOG_SIZE).exp() * anchors


def encode_boxes(center: Tensor, size: Tensor, anchors: Tensor) -> Tensor:
    """Invert `decode_boxes`, and return (..., 4) logits. Boxes outside an anchor's range are clamped near its limit."""
    return (torch.cat([center + 0.5, (size / anchors).sqrt()], -1) / 2).logit(0.02)


def make_cell_grid(height: int, width: int, like: Tensor) -> Tensor:
    """Return the (height, width, 2) x and y index of each cell, with the device and the dtype of `like`."""
    y, x = (torch.arange(side, device=like.device, dtype=like.dtype) for side in (height, width))
    return torch.stack(torch.meshgrid(y, x, indexing="ij")[::-1], -1)


def decode_cells(logits: Tensor, cells: Tensor, anchors: Tensor, stride: int, box_decoder: BoxDecoder) -> Tensor:
    """Decode one level's logits to predictions, as `Head.decode_level` defines them.

    Args:
        logits: (batch, height, width, anchors, 5 + classes).
        cells: (height, width, 2) x and y indices, as from `make_cell_grid`.
        anchors: (anchors, 2) widths and heights in pixels.

    Returns:
        (batch, anchors * height * width, 5 + classes), ordered by anchor, y and x.
    """
    logits = logits.permute(0, 3, 1, 2, 4)
    center, size = box_decoder(logits[..., :4], anchors.view(-1, 1, 1, 2))
    scores = logits[..., 4:].sigmoid()
    if scores.shape[-1] == 2:  # With one class, the class logit is never trained.
        scores = torch.cat([scores[..., :1], torch.ones_like(scores[..., :1])], -1)
    return torch.cat([(center + cells) * stride, size, scores], -1).flatten(1, 3)


class Assignment(NamedTuple):
    """The candidate predictions for each target, as (levels, 3, anchors, targets) tensors.

    The 3 cells are the one that contains the box's center, its neighbor in x, and its neighbor in y. Unmatched
    candidates remain with a weight of zero, which keeps the shapes static.
    """

    indices: Tensor
    """Each candidate's index in its level's output, flattened over batch, y, x and anchor."""
    weights: Tensor
    """The number of times that each candidate counts in the loss."""
    centers: Tensor
    """(levels, 3, 1, targets, 2): the box's center, in cells from the corner of the candidate's cell."""
    sizes: Tensor
    """(levels, 1, 1, targets, 2): the box's size in cells."""


def assign_targets(targets: Tensor, grid_sizes: Tensor, anchors: Tensor, max_ratio: float) -> Assignment:
    """Assign each target to grid cells and anchors on every pyramid level.

    A box matches each anchor whose sides are within `max_ratio` of its own, in the cell that contains its center and in
    the nearer neighbor along each axis.

    Args:
        targets: (targets, 6), as in `Batch.targets`.
        grid_sizes: (levels, 2) widths and heights in cells.
        anchors: (levels, anchors, 2) widths and heights in cells.
    """
    grid_sizes = grid_sizes[:, None]
    centers, sizes = targets[:, 2:4] * grid_sizes, targets[:, 4:6] * grid_sizes
    ratios = sizes[:, None] / anchors[:, :, None]
    matches = torch.maximum(ratios, 1 / ratios).amax(-1) < max_ratio

    from_end = grid_sizes - centers
    backward = (centers % 1 < 0.5) & (centers > 1)
    forward = (from_end % 1 < 0.5) & (from_end > 1)
    cell = centers.floor()
    # For a center on a grid line, the forward neighbor is the center's cell again, which then counts twice.
    is_repeat = forward & ((centers + 0.5).floor() == cell)
    shifts = (forward & ~is_repeat).float() - backward.float()
    along_x, along_y = (shifts * axis for axis in torch.eye(2, device=targets.device))
    cells = torch.minimum(torch.stack([cell, cell + along_x, cell + along_y], 1).clamp(min=0), grid_sizes[:, None] - 1)
    counts = torch.stack([1 + is_repeat.float().sum(-1), *shifts.abs().unbind(-1)], 1)

    width, height = grid_sizes.long()[:, None].unbind(-1)
    x, y = cells.long().unbind(-1)
    first_indices = ((targets[:, 0].long() * height + y) * width + x) * anchors.shape[1]
    return Assignment(
        indices=first_indices[:, :, None] + torch.arange(anchors.shape[1], device=targets.device)[:, None],
        weights=counts[:, :, None] * matches[:, None],
        centers=(centers[:, None] - cells)[:, :, None],
        sizes=sizes[:, None, None],
    )
