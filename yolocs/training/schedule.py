"""The per-batch schedule of learning rate, momentum, accumulation and augmentation, and the estimator for `--time`."""

import math
import time
from collections import deque
from dataclasses import dataclass, field
from statistics import median_low

from yolocs.config.hyp import Hyp
from yolocs.data.loading.batch_builder import AugmentationPhase

INITIAL_AUGMENTATION_STRENGTH = 0.4
"""The strength of zoom and color jitter in epoch 0, from which it rises to 1 over `hyp.gentle_epochs`."""
SHUTDOWN_SECONDS = 6.0
"""The time reserved for the last checkpoint, the plots and the process exit."""
MAX_TIMINGS = 100
MIN_TIMINGS = 8
"""Fewer timings could all come from a slow start, so they never end a run that has time left."""
STALL_FACTOR = 5
"""A timing above this multiple of the median is a stall, and is excluded from the estimates."""
MAX_UNTIMED_VALIDATION_FRACTION = 0.1
"""The maximum fraction of `--time` that a validation is assumed to take until one has been timed."""


@dataclass(frozen=True)
class ScheduleValues:
    """The optimizer settings for one batch."""

    weight_lr_factor: float
    """The learning rate of the weights, as a multiple of their peak learning rate."""
    bias_lr_factor: float
    """The learning rate of the biases, as a multiple of their peak learning rate."""
    momentum: float
    """The momentum of SGD. The other optimizers use a constant momentum."""
    accumulation_steps: int
    """The number of batches whose gradients are summed for one optimizer step."""


@dataclass(frozen=True)
class Schedule:
    """Maps a batch index, counted from 0 over the whole run, to its optimizer and augmentation settings."""

    hyp: Hyp
    batch_size: int
    batches_per_epoch: int
    total_batches: int
    """The number of batches in the run. Under `--time` the last epoch may be incomplete."""
    cosine: bool = False

    @property
    def epochs(self) -> int:
        return math.ceil(self.total_batches / self.batches_per_epoch)

    @property
    def warmup_batches(self) -> int:
        hyp = self.hyp
        from_epochs = round(hyp.warmup_epochs * self.batches_per_epoch)
        requested = max(from_epochs, hyp.warmup_min_steps, round(hyp.warmup_share * self.total_batches))
        # The cap keeps a short run from being all warm-up.
        return min(requested, self.total_batches // 2)

    @property
    def weight_decay(self) -> float:
        """`hyp.weight_decay` scaled by the images per optimizer step, since the loss is a sum over those images."""
        images_per_step = self.batch_size * self._get_accumulation_steps(1)
        return self.hyp.weight_decay * (images_per_step / self.hyp.nominal_batch if self.hyp.nominal_batch else 1)

    def get_values(self, batch_index: int) -> ScheduleValues:
        """Return the optimizer settings for `batch_index`, with warm-up and decay applied."""
        hyp, decay_factor = self.hyp, self._get_decay_factor(batch_index)
        warmup_progress = min(1, batch_index / self.warmup_batches) if self.warmup_batches else 1
        initial_bias_factor = hyp.warmup_bias_lr / hyp.lr0 if hyp.lr0 else 0
        return ScheduleValues(
            weight_lr_factor=warmup_progress * decay_factor,
            bias_lr_factor=initial_bias_factor + warmup_progress * (decay_factor - initial_bias_factor),
            momentum=hyp.warmup_momentum + warmup_progress * (hyp.momentum - hyp.warmup_momentum),
            accumulation_steps=self._get_accumulation_steps(warmup_progress),
        )

    def get_phase(self, batch_index: int) -> AugmentationPhase:
        """Return the augmentation phase: crops, then mosaics, then whole images. A run may skip any of them."""
        hyp, epoch, strength = self.hyp, batch_index // self.batches_per_epoch, 1.0
        if epoch < hyp.gentle_epochs:
            # Augmentation prevents overfitting, which takes many epochs. Before that it only slows learning.
            strength = INITIAL_AUGMENTATION_STRENGTH + (1 - INITIAL_AUGMENTATION_STRENGTH) * epoch / hyp.gentle_epochs
        if self._is_in_final_fraction(hyp.no_mosaic_share, batch_index):
            return AugmentationPhase("whole", strength)
        return AugmentationPhase("crops" if epoch < hyp.crop_epochs else "mosaic", strength)

    def is_batch_norm_frozen(self, batch_index: int) -> bool:
        """Return whether `batch_index` lies in the final `hyp.frozen_norm_share` of the run."""
        return self._is_in_final_fraction(self.hyp.frozen_norm_share, batch_index)

    def _is_in_final_fraction(self, fraction: float, batch_index: int) -> bool:
        return fraction > 0 and batch_index >= (1 - fraction) * self.total_batches

    def _get_accumulation_steps(self, warmup_progress: float) -> int:
        return max(1, round(1 + warmup_progress * (self.hyp.nominal_batch / self.batch_size - 1)))

    def _get_decay_factor(self, batch_index: int) -> float:
        """Return the learning rate factor, from 1 down to `hyp.lrf`. Without `hyp.hold_share` it changes per epoch."""
        if hold_fraction := self.hyp.hold_share:
            progress = max(0, batch_index / self.total_batches - hold_fraction) / (1 - hold_fraction)
        else:
            progress = (batch_index - batch_index % self.batches_per_epoch) / self.total_batches
        decay_progress = (1 - math.cos(math.pi * progress)) / 2 if self.cosine else progress
        return 1 + (self.hyp.lrf - 1) * decay_progress


@dataclass
class TimeEstimator:
    """Estimates the remaining batches and seconds of a run from its recent batch and validation timings."""

    start_time: float
    """The `time.monotonic` value when the command began, minus the seconds that a resumed run had already used."""
    validation_interval: float
    """The number of batches between validations."""
    validation_batches: float
    """The assumed duration of a validation, in training batches, until one has been timed."""
    _timings: deque[tuple[int, float]] = field(default_factory=lambda: deque(maxlen=MAX_TIMINGS))
    """The batch count and the seconds per batch of each recent interval."""
    _validation_seconds: list[float] = field(default_factory=list)
    _last_record: tuple[int, float] | None = None
    """The completed batch count and the time of the last `record_batches` call."""

    @property
    def elapsed(self) -> float:
        """The seconds since `start_time`."""
        return time.monotonic() - self.start_time

    @property
    def has_enough_timings(self) -> bool:
        return len(self._timings) >= MIN_TIMINGS

    def record_batches(self, completed_batches: int) -> None:
        """Time the batches since the last call. The first call only starts the timer, which excludes start-up."""
        now = time.monotonic()
        if self._last_record:
            batch_count = completed_batches - self._last_record[0]
            self._timings.append((batch_count, (now - self._last_record[1]) / batch_count))
        self._last_record = completed_batches, now

    def record_validation(self, seconds: float) -> None:
        """Record a validation that took `seconds`, and exclude it from the batch timings."""
        self._validation_seconds.append(seconds)
        if self._last_record:
            self._last_record = self._last_record[0], self._last_record[1] + seconds

    def estimate_remaining_batches(self, hours: float) -> int | None:
        """Return how many more batches fit in a total run time of `hours`, or None until a batch has been timed."""
        if not self._timings:
            return None
        batch_seconds, validation_seconds = self._estimate_costs()
        if not self._validation_seconds:
            validation_seconds = min(validation_seconds, MAX_UNTIMED_VALIDATION_FRACTION * hours * 3600)
        seconds_left = hours * 3600 - self.elapsed - SHUTDOWN_SECONDS
        batch_count = max(0, int((seconds_left - 2 * validation_seconds) / batch_seconds))
        return batch_count if self.has_enough_timings or seconds_left <= 0 else max(1, batch_count)

    def estimate_seconds(self, batch_count: int) -> float | None:
        """Return the duration of `batch_count` batches with their validations, or None until a batch has been timed."""
        return batch_count * self._estimate_costs()[0] if self._timings else None

    def _estimate_costs(self) -> tuple[float, float]:
        """Return the seconds per batch, including amortized validation time, and the seconds per validation."""
        stall_threshold = STALL_FACTOR * median_low(seconds for _, seconds in self._timings)
        timings = [(batch_count, seconds) for batch_count, seconds in self._timings if seconds <= stall_threshold]
        batch_seconds = sum(count * seconds for count, seconds in timings) / sum(count for count, _ in timings)
        validation_seconds = self.validation_batches * batch_seconds
        if self._validation_seconds:  # A single measured validation may include a stall.
            validation_seconds = median_low([STALL_FACTOR * validation_seconds, *self._validation_seconds])
        return batch_seconds + validation_seconds / self.validation_interval, validation_seconds
