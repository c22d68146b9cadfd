"""An anchor head's loss against a teacher's decoded predictions, which may come from any kind of head."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from yolocs.heads.anchor_head import AnchorHead
from yolocs.heads.box_coding import assign_targets
from yolocs.heads.loss import complete_iou
from yolocs.nn.head import Head

BOX_GAIN, OBJECTNESS_GAIN, CLASS_GAIN = 2.0, 1.0, 0.5
TOP_K_FRACTION = 1 / 16
"""The box and class losses use this fraction of the predictions: those with the highest teacher objectness."""
MIN_MEAN_OBJECTNESS = 0.0015
"""The terms are divided by the teacher's total objectness. This minimum bounds them on a batch with few objects."""
SIMILAR_ANCHOR_RATIO = 1.25
"""A student anchor corresponds to the teacher's if their sides are within this ratio."""


def has_similar_anchors(student: Head, teacher: Head) -> bool:
    """Return whether the two heads' predictions correspond one to one, with equal strides and similar anchors."""
    if not (isinstance(student, AnchorHead) and isinstance(teacher, AnchorHead)):
        return False
    if (student.strides, student.per_cell) != (teacher.strides, teacher.per_cell):
        return False
    ratios = student.anchors.cpu() / teacher.anchors.cpu()
    return bool(torch.maximum(ratios, 1 / ratios).max() < SIMILAR_ANCHOR_RATIO)


class SoftTargetLoss(nn.Module):
    """The box, objectness and class losses of a student against a teacher's soft targets.

    Args:
        similar_anchors: The result of `has_similar_anchors` for the student and the teacher.
        max_ratio: The hyperparameter `anchor_t`.
        class_mask: (classes,) mask of the classes that the teacher knows, or None if it knows all. To such a teacher,
            other objects are background, so objectness is then compared only in proportion to the teacher's.
    """

    class_mask: Tensor | None
    names = ("soft_box", "soft_obj", "soft_cls")
    anchors: Tensor
    """(levels, anchors, 2) widths and heights in cells."""

    def __init__(
        self, student: AnchorHead, similar_anchors: bool, max_ratio: float, class_mask: Tensor | None = None
    ) -> None:
        super().__init__()
        self.strides, self.similar_anchors, self.max_ratio = student.strides, similar_anchors, max_ratio
        self.decode_boxes = student.decode_boxes
        strides = student.anchors.new_tensor(self.strides).view(-1, 1, 1)
        self.register_buffer("anchors", student.anchors / strides, persistent=False)
        self.register_buffer("class_mask", class_mask, persistent=False)

    def forward(self, level_logits: Sequence[Tensor], predictions: Tensor) -> Tensor:
        """Compute the three terms from the student's output and the teacher's `predictions`.

        `predictions` is (batch, n, 5 + classes), with the classes in the student's order.
        """
        match = self._match_by_position if self.similar_anchors else self._match_by_assignment
        targets = match(level_logits, predictions)
        sums = [self._sum_losses(i, level_logits[i], predictions, *target) for i, target in enumerate(targets)]
        objectness = torch.cat([target for target, _ in targets])
        return torch.stack(sums).sum(0) / objectness.sum().clamp(min=MIN_MEAN_OBJECTNESS * len(objectness))

    def _match_by_position(self, level_logits: Sequence[Tensor], predictions: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Match each student prediction with the teacher's prediction for the same cell and anchor.

        Returns, per level, each prediction's target objectness and its index in the flattened teacher `predictions`.
        """
        indices = torch.arange(predictions[..., 0].numel(), device=predictions.device).view(predictions.shape[:2])
        targets = []
        counts = [level[0, ..., 0].numel() for level in level_logits]
        for level, level_indices in zip(level_logits, indices.split(counts, 1), strict=True):
            teacher_indices = level_indices.unflatten(1, (-1, *level.shape[1:3])).permute(0, 2, 3, 1).flatten()
            targets.append((predictions.flatten(0, 1)[teacher_indices, 4], teacher_indices))
        return targets

    def _match_by_assignment(self, level_logits: Sequence[Tensor], predictions: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Assign the teacher's top boxes as if they were labels, and return the same as `_match_by_position`.

        If several boxes match one student prediction, the one with the highest objectness is used.
        """
        flat = predictions.flatten(0, 1)
        scores, top_k = flat[:, 4].topk(_get_top_k_count(len(flat)))
        # The sizes are filled in on the device, because a host-to-device copy would synchronize.
        sides = [predictions.new_full((), level.shape[axis]) for level in level_logits for axis in (2, 1)]
        grid_sizes = torch.stack(sides).view(-1, 2)
        boxes = (flat[top_k, :4] / (grid_sizes[0] * self.strides[0]).repeat(2)).clamp(min=0)
        images = (top_k // predictions.shape[1])[:, None]
        labels = torch.cat([images, torch.zeros_like(images), boxes], 1)
        match = assign_targets(labels, grid_sizes, self.anchors, self.max_ratio)
        targets = []
        for level, indices, weights in zip(level_logits, match.indices.flatten(1), match.weights, strict=True):
            values, candidates = (scores * (weights > 0)).flatten(), top_k.expand_as(weights).flatten()
            target = values.new_zeros(level[..., 0].numel()).scatter_reduce_(0, indices, values, "amax")
            best = candidates * (values == target[indices])
            targets.append((target, top_k.new_zeros(len(target)).scatter_reduce_(0, indices, best, "amax")))
        return targets

    def _sum_losses(self, index: int, level: Tensor, predictions: Tensor, target: Tensor, matches: Tensor) -> Tensor:
        """Return one level's three weighted loss sums. `matches` are indices into the flattened `predictions`."""
        _, height, width, anchors, _ = level.shape
        logits = level.flatten(0, 3)
        weights, top_k = target.topk(_get_top_k_count(len(target)))
        student, teacher = logits.index_select(0, top_k).float(), predictions.flatten(0, 1)[matches[top_k]]
        cells = torch.stack([top_k // anchors % width, top_k // (anchors * width) % height], 1)
        centers, sizes = self.decode_boxes(student[:, :4], self.anchors[index][top_k % anchors])
        ciou = complete_iou(centers + cells, sizes, *(teacher[:, :4] / self.strides[index]).split(2, 1))
        box_loss = ((1 - ciou) * weights).sum()
        objectness_loss = _compute_kl_divergence(logits[:, 4].float(), target)
        objectness_loss = (objectness_loss if self.class_mask is None else objectness_loss * target).sum()
        class_loss = torch.zeros_like(box_loss)
        if student.shape[1] > 6:  # A single class has no class loss.
            divergences = _compute_kl_divergence(student[:, 5:], teacher[:, 5:])
            class_loss = (
                (divergences if self.class_mask is None else divergences * self.class_mask).sum(1) * weights
            ).sum()
        return torch.stack([BOX_GAIN * box_loss, OBJECTNESS_GAIN * objectness_loss, CLASS_GAIN * class_loss])


def _get_top_k_count(prediction_count: int) -> int:
    """Return `TOP_K_FRACTION` of `prediction_count`, but at least 64 if there are that many."""
    return max(round(TOP_K_FRACTION * prediction_count), min(prediction_count, 64))


def _compute_kl_divergence(logits: Tensor, target: Tensor) -> Tensor:
    """Compute the binary cross-entropy minus the entropy of `target`, which is 0 where the two agree."""
    entropy = F.binary_cross_entropy_with_logits(target.logit(1e-7), target, reduction="none")
    return F.binary_cross_entropy_with_logits(logits, target, reduction="none") - entropy
