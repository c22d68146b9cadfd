"""Recipes, which supply defaults for the hyperparameters and settings that the user does not give."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

from yolocs.config.command_settings import Optimizer
from yolocs.config.hyp import Hyp, HypOverrides
from yolocs.data import sample
from yolocs.data.dataset import Dataset
from yolocs.nn.model_config import ModelConfig

PAPER_EPOCHS = 300
PAPER_BATCH_SIZES = ((0.25, 128), (0.5, 64), (0.75, 40), (1.0, 24), (math.inf, 16))
"""Pairs of a maximum width multiple and the published batch size for it."""
MIN_PAPER_GPU_BATCH = 16
"""The minimum per GPU. A smaller shard of a published size underuses the GPU and gives noisy BatchNorm statistics."""
HIGH_AUGMENTATION_ABOVE_WIDTH = 0.5

CPU_STEPS, GPU_STEPS = 1600, 6000
"""The target step count of the `fast` recipe. A GPU step is so much faster that more steps are worth their time."""
MIN_EPOCHS, MAX_EPOCHS = 20, 300
CPU_BATCH, MIN_GPU_BATCH, MAX_GPU_BATCH = 4, 8, 64
MIN_RANK_BATCH = 4
MIN_STEPS_PER_EPOCH = 100
"""The batch size doubles only while an epoch keeps at least this many steps."""
LARGE_DATASET_SIZE = 20_000
"""From this image count, the image cache is unlikely to fit, and decoding four images per sample would stall a GPU."""
VALIDATION_TIME_FRACTION, MAX_VAL_PERIOD = 0.03, 5
"""The target ratio of validation time to training time, and the maximum number of epochs between validations."""
FULL_FIT_LR_FACTOR = 0.05
"""Multiplies the fine-tuning learning rates for initial weights that fit the dataset fully."""
FULL_LR_COHERENCE = 0.1
"""The gradient coherence that restores the full fine-tuning learning rates. Lower ones restore them in proportion."""
_PHASE_KEYS = {
    "no_mosaic_share": {"mosaic", "mixup", "copy_paste", "windows", "mosaic_from_batch"},
    "frozen_norm_share": {"bn_momentum", "norm_images"},
}


@dataclass(frozen=True)
class Recipe(ABC):
    """Chooses the default hyperparameters and settings for a model, a dataset and a device."""

    model_config: ModelConfig
    train: Dataset
    val: Dataset
    on_cpu: bool
    world_size: int = 1
    is_sample: bool = False
    """Whether the dataset is the built-in sample."""
    fine_tuning: bool = False
    """Whether enough of the initial weights were loaded to use the fine-tuning learning rates."""
    fit: float = 0.0
    """How well the initial weights fit the dataset, from 0 to 1. See `compute_fit`."""
    coherence: float = 0.0
    """The result of `measure_gradient_coherence` for the initial weights, which is near 0 if they have converged."""
    has_new_classes: bool = False
    """Whether some class has no output weights of its own in the initial checkpoint."""
    converted_with_teacher: bool = False
    """Whether the initial weights were converted from another architecture, and the run uses Muon and a teacher."""

    optimizer: ClassVar[Optimizer]
    transfers_head: ClassVar[bool]
    """Whether fine-tuning copies the head's output layers, matching classes by name."""

    @abstractmethod
    def resolve_hyp(self, overrides: HypOverrides) -> Hyp:
        """Return the recipe's hyperparameters with the user's `overrides` applied."""

    @abstractmethod
    def choose_batch_size(self) -> int:
        """Return the total batch size over all ranks. The caller reduces it if it does not fit in memory."""

    @abstractmethod
    def choose_epochs(self, batches_per_epoch: int) -> int:
        """Return the number of epochs to train for."""

    @abstractmethod
    def choose_val_period(self) -> int:
        """Return the number of epochs between validations."""


class PaperRecipe(Recipe):
    """The `paper` recipe, which is that of YOLOv5 r6.1."""

    optimizer = "SGD"
    transfers_head = False

    def resolve_hyp(self, overrides: HypOverrides) -> Hyp:
        is_large = self.model_config.setting("width_multiple") > HIGH_AUGMENTATION_ABOVE_WIDTH
        return overrides.apply_to(Hyp.load("hyp.scratch-high.yaml") if is_large else Hyp.load())

    def choose_batch_size(self) -> int:
        width = self.model_config.setting("width_multiple")
        published = next(size for max_width, size in PAPER_BATCH_SIZES if width <= max_width)
        return published if self.on_cpu else max(published, MIN_PAPER_GPU_BATCH * self.world_size)

    def choose_epochs(self, batches_per_epoch: int) -> int:
        return PAPER_EPOCHS

    def choose_val_period(self) -> int:
        return 1


class FastRecipe(Recipe):
    """The `fast` recipe, for small datasets."""

    optimizer = "Muon"
    transfers_head = True

    def resolve_hyp(self, overrides: HypOverrides) -> Hyp:
        files = ["hyp.fast.yaml"]
        if self.fine_tuning:
            files.append("hyp.fast-finetune.yaml")
        if self.converted_with_teacher:
            files.append("hyp.fast-teacher.yaml")
        defaults = Hyp.load(*files)
        if self.fit and not self.converted_with_teacher:
            defaults = self._adapt_to_fit(defaults, overrides)
        requested = overrides.apply_to(defaults)
        # Crops replace mosaics unless `overrides` changes `mosaic` or enables an augmentation that needs mosaics.
        use_crops = requested.mosaic == 1 and not (requested.mixup or requested.copy_paste)
        mosaic_from_batch = not self.on_cpu and len(self.train) >= LARGE_DATASET_SIZE
        return overrides.apply_to(replace(defaults, windows=int(use_crops), mosaic_from_batch=int(mosaic_from_batch)))

    def _adapt_to_fit(self, hyp: Hyp, overrides: HypOverrides) -> Hyp:
        """Interpolate by `fit` from `hyp` to a low learning rate, whole images, frozen BatchNorm and no cover loss.

        `coherence` sets a lower bound for the learning rate, since a good score does not imply convergence.
        A phase keeps its length if `overrides` has a key that applies only in that phase.
        """
        factor = max(FULL_FIT_LR_FACTOR**self.fit, min(1, self.coherence / FULL_LR_COHERENCE))
        values = {"lr0": hyp.lr0 * factor, "muon_lr": hyp.muon_lr * factor, "cover": hyp.cover * (1 - self.fit)}
        values["head_lr"] = hyp.lr0 * self.has_new_classes
        for key, dependent_keys in _PHASE_KEYS.items():
            if not dependent_keys & overrides.values.keys():
                values[key] = getattr(hyp, key) + (1 - getattr(hyp, key)) * self.fit
        return Hyp.from_dict(hyp.to_dict() | {key: float(f"{value:.2g}") for key, value in values.items()})

    def choose_batch_size(self) -> int:
        size = CPU_BATCH if self.on_cpu else MIN_GPU_BATCH
        while not self.on_cpu and size < MAX_GPU_BATCH and len(self.train) >= 2 * size * MIN_STEPS_PER_EPOCH:
            size *= 2
        return max(size, MIN_RANK_BATCH * self.world_size)

    def choose_epochs(self, batches_per_epoch: int) -> int:
        if self.is_sample:
            return sample.EPOCHS
        steps = CPU_STEPS if self.on_cpu else GPU_STEPS
        return min(max(MIN_EPOCHS, round(steps / batches_per_epoch)), MAX_EPOCHS)

    def choose_val_period(self) -> int:
        # Training on an image takes about three times as long as validating on it.
        relative_cost = len(self.val) / (3 * len(self.train))
        return min(MAX_VAL_PERIOD, math.ceil(relative_cost / VALIDATION_TIME_FRACTION))
