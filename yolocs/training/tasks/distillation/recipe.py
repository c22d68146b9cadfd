"""The recipe for learning from a teacher alone, on unlabeled images."""

import math

from yolocs.config.hyp import Hyp, HypOverrides
from yolocs.training.recipes import Recipe

CPU_STEPS, GPU_STEPS = 10_000, 30_000
"""The target step count of a run."""
CPU_BATCH, GPU_BATCH = 2, 16
"""The batch size per rank in images, each of which gives four crops."""
MAX_EPOCHS = 300
FROM_SCRATCH_HYP = {"whiten": 0, "frozen_norm_share": 0.12, "muon_lr": 0.01, "lr0": 0.005}
"""The overrides for a student with few initial weights, which needs unfrozen BatchNorm and higher learning rates."""


class DistillRecipe(Recipe):
    """The `distill` recipe."""

    optimizer = "Muon"
    transfers_head = True

    def resolve_hyp(self, overrides: HypOverrides) -> Hyp:
        return overrides.apply_to(Hyp.load("hyp.distill.yaml", **({} if self.fine_tuning else FROM_SCRATCH_HYP)))

    def choose_batch_size(self) -> int:
        return self.world_size * (CPU_BATCH if self.on_cpu else GPU_BATCH)

    def choose_epochs(self, batches_per_epoch: int) -> int:
        return min(math.ceil((CPU_STEPS if self.on_cpu else GPU_STEPS) / batches_per_epoch), MAX_EPOCHS)

    def choose_val_period(self) -> int:
        return 1
