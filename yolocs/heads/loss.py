"""The paper's loss: Complete IoU (arXiv 1911.08287) and binary cross-entropy. The `cover` term is not in the paper."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from yolocs.config.hyp import Hyp
from yolocs.heads.box_coding import BoxDecoder, assign_targets, decode_boxes

EPSILON = 1e-7
FOCAL_ALPHA = 0.25
MIN_COVERED_FRACTION = 0.05
"""The cover loss is divided by the number of covered cells. This minimum bounds it on a batch with few objects."""


def complete_iou(center: Tensor, size: Tensor, target_center: Tensor, target_size: Tensor) -> Tensor:
    """Compute the IoU minus penalties for center distance and aspect ratio.

    Inputs are (..., 2); the result is (...).
    """
    low, high = center - size / 2, center + size / 2
    target_low, target_high = target_center - target_size / 2, target_center + target_size / 2
    # The sides are multiplied explicitly, because the backward pass of `prod` synchronizes with the device.
    overlap_x, overlap_y = (torch.minimum(high, target_high) - torch.maximum(low, target_low)).clamp(min=0).unbind(-1)
    (width, height), (target_width, target_height) = size.unbind(-1), target_size.unbind(-1)
    height, target_height = height + EPSILON, target_height + EPSILON
    intersection = overlap_x * overlap_y
    iou = intersection / (width * height + target_width * target_height - intersection + EPSILON)

    diagonal = (torch.maximum(high, target_high) - torch.minimum(low, target_low)).square().sum(-1) + EPSILON
    distance = (center - target_center).square().sum(-1)
    aspect = 4 / math.pi**2 * (torch.atan2(target_width, target_height) - torch.atan2(width, height)).square()
    aspect_weight = (aspect / (aspect - iou + (1 + EPSILON))).detach()
    return iou - distance / diagonal - aspect_weight * aspect


def compute_class_coverage(targets: Tensor, grids: Tensor, shapes: Sequence[torch.Size], classes: int) -> list[Tensor]:
    """Compute the fraction of each cell that the boxes of each class cover.

    Overlapping boxes add, up to 1. Only the corners of each box are written, and cumulative sums fill its interior, so
    a batch with many boxes needs no more memory.

    Args:
        targets: (targets, 6), as in `Batch.targets`.
        grids: (levels, 2) widths and heights in cells.
        shapes: The (batch, height, width) of each level.

    Returns:
        One (batch, height, width, classes) tensor per level.
    """
    indices, steps = _compute_coverage_steps(targets[:, 2:4], targets[:, 4:6], grids[:, None, :, None])
    (xs, ys), (x_steps, y_steps) = indices.unbind(2), steps.unbind(2)
    padded_width, padded_height = (grids.long() + 2).T[..., None, None, None]
    image, class_id = targets[:, :2].long().T[..., None, None]
    cells = ((image * padded_height + ys[..., None]) * padded_width + xs[:, :, None]) * classes + class_id
    corners, coverage = y_steps[..., None] * x_steps[:, :, None], []
    for (batch, height, width), level_cells, level_corners in zip(shapes, cells, corners, strict=True):
        sums = targets.new_zeros(batch, height + 2, width + 2, classes)
        sums.view(-1).index_add_(0, level_cells.flatten(), level_corners.flatten())
        coverage.append(sums.cumsum_(1).cumsum_(2)[:, :height, :width].clamp(0, 1))
    return coverage


def _compute_coverage_steps(centers: Tensor, sizes: Tensor, grid_sizes: Tensor) -> tuple[Tensor, Tensor]:
    """Return the cell indices where each box's coverage changes, and the changes, both (levels, targets, axes, 4)."""
    edges = torch.stack([centers.sub(sizes, alpha=0.5), centers.add(sizes, alpha=0.5)], -1).clamp(0, 1) * grid_sizes
    indices, (start, end) = edges.long(), edges.frac().unbind(-1)
    return torch.cat([indices, indices + 1], -1), torch.stack([1 - start, end - 1, start, -end], -1)


def has_cover_loss(hyp: Hyp, class_count: int) -> bool:
    """Return whether the loss has the `cover` term, which needs a nonzero gain and more than one class."""
    return bool(hyp.cover) and class_count > 1


class DetectionLoss:
    """The box, objectness and class losses of an anchor head, and optionally the cover loss.

    Args:
        anchors: (levels, anchors, 2) in pixels, on the device on which the loss is computed.
        smoothing: The label smoothing of the class targets.
    """

    def __init__(
        self,
        anchors: Tensor,
        strides: Sequence[int],
        classes: int,
        imgsz: int,
        hyp: Hyp,
        smoothing: float = 0,
        box_decoder: BoxDecoder = decode_boxes,
    ) -> None:
        count = len(strides)
        self.hyp, self.classes, self.smoothing, self.decode_boxes = hyp, classes, smoothing, box_decoder
        self.names = ("box", "obj", "cls", "cover") if has_cover_loss(hyp, classes) else ("box", "obj", "cls")
        self.anchors = anchors / anchors.new_tensor(strides).view(-1, 1, 1)
        self.balance = (4.0, 1.0, 0.4) if count == 3 else (4.0, 1.0, 0.25, 0.06, 0.02, *[0.02] * count)[:count]
        self.gains = anchors.new_tensor([hyp.box, hyp.obj * (imgsz / 640) ** 2, hyp.cls * classes / 80]) * 3 / count
        self._grid_size_cache: dict[tuple[tuple[int, int], ...], Tensor] = {}

    def __call__(self, level_logits: Sequence[Tensor], targets: Tensor) -> Tensor:
        """Compute the weighted terms in `names` from an anchor head's output and (slots, 6) `Batch.targets`."""
        grid_sizes = self._get_grid_sizes(level_logits)
        match = assign_targets(targets, grid_sizes, self.anchors, self.hyp.anchor_t)
        indices = match.indices.flatten(1)
        selected = [level.flatten(0, 3).index_select(0, i) for level, i in zip(level_logits, indices, strict=True)]
        logits = torch.stack(selected).float().unflatten(1, match.indices.shape[1:])
        box_logits, _, class_logits = logits.split([4, 1, self.classes], -1)
        weights = match.weights / match.weights.sum((1, 2, 3), keepdim=True).clamp(min=1)

        ciou = complete_iou(*self.decode_boxes(box_logits, self.anchors[:, None, :, None]), match.centers, match.sizes)
        box_loss = ((1 - ciou) * weights).sum()

        # If several boxes match one prediction, the highest IoU is its target, regardless of the write order.
        ious = (ciou.detach().clamp(min=0) * (match.weights > 0)).flatten(1)
        objectness_loss = torch.zeros_like(box_loss)
        for level, index, level_ious, balance in zip(level_logits, indices, ious, self.balance, strict=True):
            scores = level[..., 4].float().flatten()
            target = torch.zeros_like(scores).scatter_reduce_(0, index, level_ious, "amax")
            objectness_loss = objectness_loss + balance * self._compute_bce(scores, target, self.hyp.obj_pw).mean()

        class_loss = torch.zeros_like(box_loss)
        if self.classes > 1:
            is_class = targets[:, 1:2] == torch.arange(self.classes, device=targets.device)
            target = (is_class * (1 - self.smoothing) + self.smoothing / 2).expand_as(class_logits)
            class_loss = (self._compute_bce(class_logits, target, self.hyp.cls_pw).mean(-1) * weights).sum()
        terms = torch.stack([box_loss, objectness_loss, class_loss]) * self.gains
        if "cover" in self.names:
            coverage = compute_class_coverage(targets, grid_sizes, [x.shape[:3] for x in level_logits], self.classes)
            cover = self.hyp.cover * torch.stack(list(map(self._compute_cover_loss, level_logits, coverage))).mean()
            terms = torch.cat([terms, cover[None]])
        return terms

    def _compute_cover_loss(self, level: Tensor, coverage: Tensor) -> Tensor:
        """Train every cell's class logits on `coverage`, an easier task that speeds up learning to find centers."""
        logits = level[..., 5:].float()
        target = coverage[:, :, :, None].expand_as(logits)
        minimum = MIN_COVERED_FRACTION * logits.numel() / self.classes
        return F.binary_cross_entropy_with_logits(logits, target, reduction="sum") / target.sum().clamp(min=minimum)

    def _compute_bce(self, logits: Tensor, target: Tensor, positive_weight: float) -> Tensor:
        """Compute the elementwise binary cross-entropy, as a focal loss if `fl_gamma` is nonzero."""
        weight = None if positive_weight == 1 else logits.new_full((1,), positive_weight)
        loss = F.binary_cross_entropy_with_logits(logits, target, pos_weight=weight, reduction="none")
        if self.hyp.fl_gamma:
            probability = logits.sigmoid()
            error = (target * (1 - probability) + (1 - target) * probability).clamp(min=1e-12)
            loss = loss * (target * FOCAL_ALPHA + (1 - target) * (1 - FOCAL_ALPHA)) * error**self.hyp.fl_gamma
        return loss

    def _get_grid_sizes(self, level_logits: Sequence[Tensor]) -> Tensor:
        """Return the (levels, 2) grid widths and heights, cached because a host-to-device copy synchronizes."""
        sizes = tuple((level.shape[2], level.shape[1]) for level in level_logits)
        if sizes not in self._grid_size_cache:
            self._grid_size_cache[sizes] = self.anchors.new_tensor(sizes)
        return self._grid_size_cache[sizes]
