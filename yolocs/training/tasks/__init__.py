"""Training tasks: what a run learns from. The trainer and the setup see only the `TrainingTask` interface."""

from yolocs.config.command_settings import TrainConfig
from yolocs.training.tasks import distillation
from yolocs.training.tasks.detection import TrainingTask


def load_task(config: TrainConfig) -> TrainingTask:
    """Return the task that `config` selects, with any model that it needs loaded."""
    return distillation.load_task(config) or TrainingTask()
