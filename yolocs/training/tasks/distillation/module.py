"""A student and its teacher as one module, with the loss between their feature maps."""

from collections.abc import Collection
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from yolocs.config.hyp import Hyp
from yolocs.heads.anchor_head import AnchorHead
from yolocs.heads.distillation_loss import SoftTargetLoss
from yolocs.nn.head import Loss
from yolocs.nn.model import PROBE_SIZE, Model
from yolocs.runtime.device import disable_autocast
from yolocs.structures import PAD_VALUE
from yolocs.training.initialization.pairing import pair_layers
from yolocs.training.tasks.detection import TaskModule, TaskOutput

STATISTICS_DECAY = 0.97
"""The decay per batch of the moving averages of the regression statistics."""
RIDGE_FRACTION = 0.02
"""The ridge penalty, as a fraction of the mean variance of the student's channels."""
MAX_SAMPLES = 2048
"""The approximate number of feature map positions per batch that update the statistics."""
TEACHER_LOSS_NAMES = (*SoftTargetLoss.names, "features")
FEATURE_BLOCKS = ("C3", "DCFS")
"""The teacher's block types whose outputs are compared with the student's."""


class FeatureLoss(nn.Module):
    """The fraction of the teacher's feature variance that no linear map of the student's channels explains.

    The map is a ridge regression over recent batches. The two models may therefore differ in channel count and channel
    order, and the optimizer has no adapter to train.
    """

    gram: Tensor
    """The (student_channels, student_channels) moving covariance of the student's features."""
    cross: Tensor
    """The (student_channels, teacher_channels) moving covariance of the student's features with the teacher's."""

    def __init__(self, student_channels: int, teacher_channels: int) -> None:
        super().__init__()
        self.register_buffer("gram", torch.zeros(student_channels, student_channels))
        self.register_buffer("cross", torch.zeros(student_channels, teacher_channels))

    def forward(self, student: Tensor, teacher: Tensor) -> Tensor:
        """Update the statistics, and return the scalar loss of two (batch, channels, height, width) feature maps."""
        # The teacher's input may have been padded.
        teacher = teacher[:, :, : student.shape[2], : student.shape[3]]
        x, y = (maps.permute(0, 2, 3, 1).flatten(0, 2) for maps in (student, teacher))
        with torch.no_grad():
            # An odd step keeps the samples from falling in only a few columns.
            step = len(x) // MAX_SAMPLES | 1
            x_mean, y_mean = x[::step].float().mean(0), y[::step].float().mean(0)
            x_centered, y_centered = x[::step] - x_mean, y[::step] - y_mean
            self.gram.lerp_(x_centered.T @ x_centered / len(x_centered), 1 - STATISTICS_DECAY)
            self.cross.lerp_(x_centered.T @ y_centered / len(x_centered), 1 - STATISTICS_DECAY)
            weights, variance = self._solve_regression(), y_centered.square().mean() + 1e-6
            bias = y_mean - x_mean @ weights
        predicted = torch.addmm(bias.to(x.dtype), x, weights.to(x.dtype))
        return F.mse_loss(predicted.float(), y.float()) / variance

    def _solve_regression(self) -> Tensor:
        """Return the (student_channels, teacher_channels) weights. Solvers that check errors would sync the GPU."""
        gram = self.gram.clone()
        gram.diagonal().add_(RIDGE_FRACTION * self.gram.diagonal().mean() + 1e-8)
        factor = torch.linalg.cholesky_ex(gram).L
        intermediate = torch.linalg.solve_triangular(factor, self.cross, upper=False)
        weights: Tensor = torch.linalg.solve_triangular(factor.T, intermediate, upper=True)
        return weights


class DistillationModule(TaskModule):
    """A student and its teacher as one module, whose output includes the loss terms between them.

    Args:
        class_indices: The teacher's index for each of the student's classes, or -1 if it has none. None if
            all are learned as one.
        is_aligned: Whether each student prediction has a teacher prediction at the same position to copy.
        uses_labels: Whether the terms of `label_loss` precede the teacher's.
        dtype: The precision that the teacher runs in.
    """

    class_indices: Tensor | None
    gradient_scale: Tensor | None
    """The fraction of the gradient that a block passes to the blocks before it. None passes all of it."""

    def __init__(
        self,
        model: Model,
        label_loss: Loss,
        teacher: Model,
        class_indices: list[int] | None,
        is_aligned: bool,
        uses_labels: bool,
        hyp: Hyp,
        dtype: torch.dtype,
    ) -> None:
        super().__init__(model, label_loss)
        teacher, device = teacher.copy_and_fuse(), model.device
        self.hyp, self.dtype, self.uses_labels = hyp, dtype, uses_labels
        class_mask = torch.tensor(class_indices, device=device) >= 0 if class_indices and -1 in class_indices else None
        self.soft_loss = SoftTargetLoss(cast(AnchorHead, model.head), is_aligned, hyp.anchor_t, class_mask)
        self.pairs, losses = _build_feature_losses(model, teacher) if hyp.teacher_features else ({}, [])
        self.features = nn.ModuleList(losses).to(device)
        self.teacher = teacher.move_to_device(device, dtype)
        is_identity = class_indices in (None, list(range(teacher.head.classes)))
        self.register_buffer("class_indices", None if is_identity else torch.tensor(class_indices, device=device))
        is_blockwise = hyp.whiten and not uses_labels
        self.register_buffer("gradient_scale", torch.ones((), dtype=dtype, device=device) if is_blockwise else None)

    @property
    def loss_names(self) -> tuple[str, ...]:
        return (*self.label_loss.names, *TEACHER_LOSS_NAMES) if self.uses_labels else TEACHER_LOSS_NAMES

    def follow_schedule(self, lr_factor: float) -> None:
        """Pass more of the gradient between blocks as `lr_factor` falls.

        The gradient from later blocks is so noisy that it allows only small steps. So while the rate is high each block
        learns mostly from its own counterpart in the teacher.
        """
        if self.gradient_scale is not None:
            self.gradient_scale.fill_(max(0.0, 1 - lr_factor))

    def forward(self, images: Tensor) -> TaskOutput:
        level_logits, student_maps = _forward_with_features(self.model, images, self.pairs, self.gradient_scale)
        with disable_autocast(images.device):
            with torch.no_grad():
                bottom, right = (-side % self.teacher.stride for side in images.shape[2:])
                padded = F.pad(images, (0, right, 0, bottom), value=PAD_VALUE / 255) if bottom or right else images
                logits, teacher_maps = _forward_with_features(self.teacher, padded.to(self.dtype), self.pairs.values())
                predictions = self._map_to_student_classes(self.teacher.head.decode(logits))
            soft_losses = self.hyp.teacher_outputs * self.soft_loss(level_logits, predictions)
            feature_loss = soft_losses.new_zeros(1)
            for criterion, (student_index, teacher_index) in zip(self.features, self.pairs.items(), strict=True):
                loss = criterion(student_maps[student_index], teacher_maps[teacher_index])
                feature_loss = feature_loss + self.hyp.teacher_features / len(self.pairs) * loss
        return TaskOutput(level_logits, [soft_losses, feature_loss])

    def compute_losses(self, output: TaskOutput, targets: Tensor) -> Tensor:
        label_terms = [super().compute_losses(output, targets)] if self.uses_labels else []
        return torch.cat([*label_terms, *output.loss_terms])

    def get_task_state(self) -> dict[str, Any]:
        return {"features": self.features.state_dict()}

    def load_task_state(self, state: dict[str, Any]) -> None:
        self.features.load_state_dict(state["features"])

    def _map_to_student_classes(self, predictions: Tensor) -> Tensor:
        """Reorder the class scores of the teacher's (batch, count, 5 + classes) `predictions` to the student's.

        An object of a class that the student lacks becomes background.
        """
        if self.class_indices is None:
            return predictions
        boxes, objectness, class_scores = predictions.tensor_split([4, 5], 2)
        kept_scores = class_scores[..., self.class_indices] * (self.class_indices >= 0)
        fraction = (kept_scores.sum(2, keepdim=True) / class_scores.sum(2, keepdim=True).clamp(min=1e-9)).clamp(1e-6, 1)
        return torch.cat([boxes, objectness * fraction, (kept_scores / fraction).clamp(max=1)], 2)


def _forward_with_features(
    model: Model, images: Tensor, layer_indices: Collection[int], gradient_scale: Tensor | None = None
) -> tuple[list[Tensor], dict[int, Tensor]]:
    """Return the level logits of `model`, and the feature map of each layer in `layer_indices`.

    The scalar `gradient_scale` multiplies the gradient that later layers pass back to those layers.
    """
    captured = {}

    def capture_output(index: int, outputs: list[Tensor]) -> list[Tensor]:
        if index not in layer_indices:
            return outputs
        captured[index] = outputs[0]
        if gradient_scale is None:
            return outputs
        return [torch.lerp(x.detach(), x, gradient_scale.to(x.dtype)) for x in outputs]

    return model.head(model.forward_features(images, capture_output)), captured


def _build_feature_losses(student: Model, teacher: Model) -> tuple[dict[int, int], list[FeatureLoss]]:
    """Return a map from student to teacher layer indices, and a `FeatureLoss` for each pair.

    A pair is a teacher layer in `FEATURE_BLOCKS` and its counterpart in the student, if both have the same stride.
    """
    layer_specs, pairs = teacher.model_config.layer_specs, pair_layers(teacher.model_config, student.model_config)
    pairs = {index: paired for index, paired in pairs.items() if layer_specs[paired].block in FEATURE_BLOCKS}
    student_maps, teacher_maps = (
        _forward_with_features(model, torch.zeros(1, 3, PROBE_SIZE, PROBE_SIZE, device=model.device), indices)[1]
        for model, indices in ((student.copy_and_fuse(), pairs.keys()), (teacher, pairs.values()))
    )
    shapes = {index: (student_maps[index].shape, teacher_maps[paired].shape) for index, paired in pairs.items()}
    pairs = {index: pairs[index] for index, (first, second) in shapes.items() if first[2:] == second[2:]}
    return pairs, [FeatureLoss(*(shape[1] for shape in shapes[index])) for index in pairs]
