"""The state that a checkpoint stores for resuming. The field names are stored keys."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from torch import Tensor

from yolocs.config.command_settings import TrainSettings
from yolocs.config.hyp import Hyp
from yolocs.training.callbacks import EpochMetrics
from yolocs.training.step_modes import StepMode


@dataclass
class TrainState:
    """The run's progress."""

    batch: int = 0
    """The index of the next batch, counted over the whole run."""
    last_step: int = -1
    """The index of the batch that ended the last optimizer step."""
    best_fitness: float = -1.0
    best_epoch: int = 0
    finished: bool = False
    history: list[EpochMetrics] = field(default_factory=list)


@dataclass(frozen=True)
class AutotuneResult:
    """The step mode that autotuning selected for a run."""

    mode: StepMode
    key: str = ""
    """The autotuning cache key that selected the mode. A resumed run keeps the mode while the key is equal."""


@dataclass(frozen=True)
class ResumeState:
    """The typed form of a checkpoint's `training` entry."""

    config: TrainSettings
    hyp: Hyp
    learner: dict[str, Any]
    """The training step's state dict: live weights, optimizers, gradient scaler and task state."""
    position: TrainState
    batches: int
    """The total number of batches in the schedule."""
    loss_sums: Tensor
    """The sum of each loss term over the batches of the unfinished epoch."""
    seconds: float
    """The elapsed wall time in seconds."""
    images: int
    """The number of training images."""
    data_digest: str
    scoring: list[object]
    """The inputs of the fitness besides the model. If they change, the best model is scored again."""
    run_id: str
    step_mode: AutotuneResult | None
    known_classes: list[int]
    """The classes that had trained outputs of their own in the initial weights."""
    pseudo_labels: Tensor | None
    """The rows that `add_pseudo_labels` adds to the training set."""

    def to_dict(self) -> dict[str, Any]:
        """Return tensors and plain values, which `torch.load(weights_only=True)` accepts."""
        step_mode = self.step_mode and asdict(self.step_mode)
        converted = {"config": self.config.to_dict(), "hyp": self.hyp.to_dict(), "position": asdict(self.position)}
        return vars(self) | converted | {"step_mode": step_mode}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """Parse the result of `to_dict`."""
        step_mode = stored["step_mode"]
        typed: dict[str, Any] = {
            "config": TrainSettings.from_dict(stored["config"]),
            "hyp": Hyp.from_dict(stored["hyp"]),
            "position": TrainState(**stored["position"]),
            "step_mode": step_mode and AutotuneResult(StepMode(**step_mode["mode"]), step_mode["key"]),
        }
        return cls(**stored | typed)
