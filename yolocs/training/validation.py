"""Validation during training, sharded over the ranks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from yolocs.data.dataset import Dataset
from yolocs.data.loading.batch_builder import build_targets
from yolocs.data.loading.loader import pad_targets
from yolocs.evaluation.evaluator import Evaluator, Scores
from yolocs.evaluation.loop import EvalSettings, ValBatch, ValidationLoop
from yolocs.inference.backends.pytorch import TorchBackend
from yolocs.nn.head import Loss
from yolocs.nn.model import Model
from yolocs.ops.tiles import clip_labels_to_tile
from yolocs.runtime.distributed import DistributedContext
from yolocs.structures import Array, ModelInfo

SCORE_COLUMNS = {
    "metrics/precision": "precision",
    "metrics/recall": "recall",
    "metrics/confidence": "confidence",
    "metrics/mAP_0.5": "AP50",
    "metrics/mAP_0.5:0.95": "AP",
}
"""Maps each score column of results.csv to its key in metrics.json."""


class ValidationResult(NamedTuple):
    """The result of one validation. `losses` has the mean of each loss term, in the order of `Loss.names`."""

    evaluator: Evaluator
    scores: Scores
    losses: list[float]


@dataclass(frozen=True)
class Validator:
    """Computes the detection scores and mean losses of a model on `dataset`, in the precision `dtype`."""

    dataset: Dataset
    info: ModelInfo
    loss: Loss
    settings: EvalSettings
    dtype: torch.dtype
    distributed: DistributedContext

    def __call__(self, model: Model) -> ValidationResult:
        """Validate `model`. Every rank must call this, and receives the same result, which counts each image once."""
        backend = TorchBackend(model.copy_and_fuse(), self.info, model.device, self.dtype)
        batch_losses: dict[tuple[int, ...], torch.Tensor] = {}

        def predict_batch(batch: ValBatch) -> list[Array]:
            level_logits, targets = backend.compute_logits(batch.images), []
            for slot, (index, letterbox) in enumerate(zip(batch.indices, batch.letterboxes, strict=True)):
                labels = self.dataset.get_labels(index)
                visible, boxes = clip_labels_to_tile(labels.xyxy, letterbox.source_region)
                class_ids = labels.class_id[visible]
                targets.append(build_targets(slot, class_ids, letterbox.to_canvas(boxes), letterbox.canvas_shape))
            losses = self.loss(level_logits, pad_targets(np.concatenate(targets)).to(backend.device))
            batch_losses[batch.indices[0], *batch.letterboxes[0].source_region] = losses * len(batch.indices)
            return backend.decode_logits(level_logits, self.settings.nms.score_threshold)

        local_batches = slice(self.distributed.rank, None, self.distributed.world_size)
        evaluator = ValidationLoop(backend, self.dataset, self.settings).run(local_batches, predict_batch)
        zeros = torch.zeros(len(self.loss.names), device=backend.device)
        # Sorting fixes the order of the floating-point sum.
        local_sums = sum((batch_losses[key] for key in sorted(batch_losses)), zeros).tolist()
        shards = self.distributed.all_gather((evaluator.image_results, local_sums))
        evaluator.image_results = {index: result for results, _ in shards for index, result in results.items()}
        mean_losses = np.sum([sums for _, sums in shards], axis=0) / self.settings.count_inputs(self.dataset)
        return ValidationResult(evaluator, evaluator.evaluate(), mean_losses.tolist())
