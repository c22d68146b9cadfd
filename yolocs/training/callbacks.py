"""The callback API of a training run. Each hook receives one value object and has no reference to the trainer."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from yolocs.structures import Batch

EpochMetrics = dict[str, float]
"""The metrics of one epoch, keyed by the column names of results.csv. A metric that was not measured is NaN."""


@dataclass(frozen=True)
class RunStart:
    """The argument of `Callback.on_start`."""

    folder: Path
    """The run directory."""
    run_id: str
    """A unique identifier that stays the same when the run is resumed."""
    settings: dict[str, Any]
    """The run's settings, as in opt.yaml."""
    hyp: dict[str, Any]
    """The run's hyperparameters, as in hyp.yaml."""
    unused_hyp: tuple[str, ...]
    """The keys of `hyp` that have no effect on this run."""
    names: tuple[str, ...]
    """The class names."""
    loss_names: tuple[str, ...]
    """The names of the loss terms."""
    history: tuple[EpochMetrics, ...]
    """The metrics of the epochs that a resumed run has already completed."""


@dataclass(frozen=True)
class BatchStart:
    """The argument of `Callback.on_batch`."""

    number: int
    """The index of the batch, counted from 0 over the whole run."""
    batch: Batch
    """The batch, whose `images` and `targets` are tensors on the training device."""


@dataclass
class EpochEnd:
    """The argument of `Callback.on_epoch_end`."""

    epoch: int
    """The index of the epoch, from 0."""
    epochs: int
    """The number of epochs in the whole run. Under `--time` it is an estimate."""
    metrics: EpochMetrics
    """The epoch's line of results.csv, by column name. The scores are NaN if the epoch was not validated."""
    fitness: float | None
    """0.1 AP50 + 0.9 AP, which selects best.pt. None if this epoch was not validated."""
    is_best: bool
    """Whether best.pt now holds this epoch's weights."""
    images_per_second: float
    """The training throughput of this epoch."""
    waiting: float
    """The fraction of the epoch's time that was spent waiting for the data loader."""
    seconds_left: float | None
    """The estimated remaining time of the run in seconds, or None until a batch has been timed."""
    stopped: bool = field(default=False, init=False)

    def stop(self) -> None:
        """End the run after this epoch. It is scored and plotted as usual, and can be resumed."""
        self.stopped = True


@dataclass(frozen=True)
class Run:
    """A finished training run."""

    folder: Path
    """The run directory."""
    metrics: dict[str, Any]
    """The scores of `best`, as in metrics.json."""
    history: tuple[EpochMetrics, ...] = ()
    """The metrics of each epoch, as in results.csv."""

    @property
    def best(self) -> Path:
        """The path of the best epoch's checkpoint."""
        return self.folder / "weights/best.pt"

    @property
    def last(self) -> Path:
        """The path of the latest checkpoint, which a run resumes from."""
        return self.folder / "weights/last.pt"


class Callback:
    """The base class of training callbacks.

    Override any hook, and pass an instance in `yolocs.train(callbacks=[...])`. Only the main process calls the hooks.

    Example:
        class StopAtTarget(yolocs.Callback):
            def on_epoch_end(self, epoch):
                if epoch.metrics["metrics/mAP_0.5"] > 0.9:
                    epoch.stop()
    """

    def on_start(self, start: RunStart) -> None:
        """Called before the first batch of a new or a resumed run."""

    def on_batch(self, batch: BatchStart) -> None:
        """Called before each batch is trained on. Reading its tensors synchronizes the host with the GPU."""

    def on_epoch_end(self, epoch: EpochEnd) -> None:
        """Called after the epoch has been validated and its checkpoints have been written."""

    def on_end(self, run: Run) -> None:
        """Called after best.pt has been scored."""

    def close(self) -> None:
        """Called last, even if the run failed or was interrupted."""
