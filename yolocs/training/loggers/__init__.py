"""The callbacks that record a run: the console, results.csv, TensorBoard, plots, and the experiment trackers."""

from yolocs.runtime.extras import import_extra
from yolocs.training.callbacks import Callback
from yolocs.training.loggers.trackers import AsyncLogger, MlflowLogger, WandbLogger

TRACKERS = {"mlflow": MlflowLogger, "wandb": WandbLogger}


def build_trackers(names: tuple[str, ...]) -> list[Callback]:
    """Build the trackers that `--logger` names. One that is not installed raises an error here, before training."""
    return [AsyncLogger(name, TRACKERS[name](import_extra(name))) for name in dict.fromkeys(names)]
