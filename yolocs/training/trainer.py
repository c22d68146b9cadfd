"""The training loop. It is independent of heads, loss terms and recipes, and reports through callbacks."""

import math
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from yolocs.checkpoint.format import Checkpoint, copy_to_cpu
from yolocs.ops.letterbox import round_up_to_stride
from yolocs.runtime.device import get_half_dtype, set_cudnn_benchmark, synchronize
from yolocs.runtime.errors import DivergedError
from yolocs.runtime.log import create_progress_bar, log
from yolocs.structures import Batch, Shape
from yolocs.training.autotune.autotuner import select_step_mode
from yolocs.training.callbacks import BatchStart, Callback, EpochEnd, EpochMetrics, RunStart
from yolocs.training.checkpoint_manager import CheckpointManager
from yolocs.training.data_loader import TrainDataLoader
from yolocs.training.schedule import Schedule, TimeEstimator
from yolocs.training.setup import ResumedRun, TrainingSetup, find_unused_hyperparameters
from yolocs.training.state import ResumeState, TrainState
from yolocs.training.train_step import TrainStep
from yolocs.training.validation import SCORE_COLUMNS, ValidationResult, Validator

BATCHES_PER_CHECK = 32
"""The number of batches between reads of the loss, which synchronize the GPU, and between the ranks' time checks."""
UNBOUNDED = 10**9


class Trainer:
    """Runs the epochs of `setup`, with validation, checkpoints and early stopping.

    Args:
        manager: Writes the checkpoints. None on every rank but the main process.
        callbacks: Empty on every rank but the main process.
        start_time: The `time.monotonic` value when the command began, which `--time` counts from.
    """

    def __init__(
        self, setup: TrainingSetup, manager: CheckpointManager | None, callbacks: Sequence[Callback], start_time: float
    ) -> None:
        self.setup, self.checkpoint_manager, self.callbacks = setup, manager, callbacks
        self.settings, self.distributed = settings, distributed = setup.settings, setup.distributed
        self.batches_per_epoch = batches_per_epoch = math.ceil(len(setup.train) / settings.batch_size)
        self.max_batches = settings.epochs * batches_per_epoch if settings.epochs else UNBOUNDED
        self.schedule = Schedule(setup.hyp, settings.batch_size, batches_per_epoch, self.max_batches, settings.cos_lr)
        model, weight_decay = setup.model.move_to_device(setup.device), self.schedule.weight_decay
        build_module = partial(setup.task.build_module, None if settings.single_cls else setup.train.names)
        build_step = partial(
            TrainStep,
            model,
            settings,
            setup.hyp,
            weight_decay,
            distributed.world_size,
            build_module,
            setup.known_classes,
        )
        self.autotune_result = select_step_mode(setup, self.schedule, build_step, start_time)
        self.train_step = build_step(mode=self.autotune_result.mode)
        label_loss = self.train_step.task_module.label_loss
        dtype = torch.float32 if settings.noamp else get_half_dtype(setup.device)
        self.validator = Validator(setup.val, setup.info, label_loss, setup.eval_settings, dtype, distributed)
        validation_interval = batches_per_epoch * (UNBOUNDED if settings.noval else settings.val_period)
        validation_batches = setup.eval_settings.count_inputs(setup.val) / 2 / settings.batch_size
        self.time_estimator = TimeEstimator(start_time, validation_interval, validation_batches)
        self.state, self.run_id = TrainState(), uuid.uuid4().hex
        self.loss_sums = torch.zeros(len(self.train_step.task_module.loss_names), device=setup.device)
        self.best_validation: ValidationResult | None = None
        """The validation result of best.pt, or None if it was computed before this process started."""
        self._last_save_time = time.monotonic()
        if setup.resumed:
            self._resume_run(setup.resumed)

    def fit(self) -> None:
        """Train until the schedule ends, `--patience` runs out or a callback stops the run."""
        state, setup = self.state, self.setup
        if self.checkpoint_manager:
            start = RunStart(
                *(self.checkpoint_manager.path, self.run_id, self.settings.to_dict(), setup.hyp.to_dict()),
                unused_hyp=tuple(find_unused_hyperparameters(self.settings, setup.hyp, setup.train, setup.task)),
                names=setup.train.names,
                loss_names=self.train_step.task_module.loss_names,
                history=tuple(map(dict, state.history)),
            )
            for callback in self.callbacks:
                callback.on_start(start)
        if state.finished:
            log.info("This run had already finished. To train its model further, start a new one with --weights.")
            return
        # The lambda reads `self.schedule` on each call, since `--time` replaces it during the run.
        loader = TrainDataLoader(setup, lambda batch_index: self.schedule.get_phase(batch_index))
        with closing(loader.iterate_batches(state.batch)) as batches:
            while not state.finished:
                epoch = state.batch // self.batches_per_epoch
                epoch_end = self._end_epoch(epoch, loader, *self._train_epoch(epoch, batches))
                for callback in self.callbacks:
                    callback.on_epoch_end(epoch_end)
                if self.distributed.all_gather(epoch_end.stopped)[0] and not state.finished:
                    self._stop_run(epoch_end, loader)
                    return
        if state.batch < self.schedule.total_batches:
            log.info(f"Stopped early: no gain in the {self.settings.patience} epochs after epoch {state.best_epoch}.")

    def get_resume_state(self) -> ResumeState:
        """Return the state that a checkpoint stores. It references the live tensors and does not copy them."""
        return ResumeState(
            config=self.settings,
            hyp=self.setup.hyp,
            learner=self.train_step.state_dict(),
            position=self.state,
            batches=self.schedule.total_batches,
            loss_sums=self.loss_sums,
            seconds=self.time_estimator.elapsed,
            images=len(self.setup.train),
            data_digest=self.setup.data_digest,
            scoring=self.setup.fitness_inputs,
            run_id=self.run_id,
            step_mode=self.autotune_result,
            known_classes=list(self.setup.known_classes),
            pseudo_labels=self.setup.pseudo_labels,
        )

    def load_resume_state(self, stored: ResumeState) -> None:
        """Restore the result of `get_resume_state`."""
        self.train_step.load_state_dict(stored.learner)
        self.state, self.run_id = stored.position, stored.run_id
        self.schedule = replace(self.schedule, total_batches=stored.batches)
        self.loss_sums.copy_(stored.loss_sums)
        self.time_estimator.start_time -= stored.seconds

    def _resume_run(self, resumed: ResumedRun) -> None:
        """Restore `resumed`, rescore its best checkpoint if the fitness inputs changed, and write missing files."""
        self.load_resume_state(resumed.state)
        state = self.state
        if not resumed.best_checkpoint:
            if state.best_fitness >= 0:
                log.warning(f"the best.pt of epoch {state.best_epoch} is missing, so the best fitness is reset")
            state.best_fitness = -1.0
        elif resumed.state.scoring != self.setup.fitness_inputs:
            best_model = resumed.best_checkpoint.model().move_to_device(self.setup.device)
            state.best_fitness = self.validator(best_model).scores.fitness
        if self.checkpoint_manager and resumed.best_checkpoint:
            self.checkpoint_manager.save_best(resumed.best_checkpoint)
        is_only_model = state.finished and not resumed.best_checkpoint
        if is_only_model or not resumed.run_directory:
            self._save_checkpoint(best=is_only_model)

    def _train_epoch(self, epoch: int, batches: Iterator[Batch]) -> tuple[float, float]:
        """Train the rest of `epoch`. Return the images per second and the fraction of time spent waiting for data."""
        state, world_size, dataset_size = self.state, self.distributed.world_size, len(self.setup.train)
        first_batch, image_count, wait_seconds, is_save_due = epoch * self.batches_per_epoch, 0, 0.0, False
        # Reading the loss stalls nothing in a single CPU process.
        check_interval = 1 if self.setup.device.type == "cpu" and world_size == 1 else BATCHES_PER_CHECK
        has_few_shapes = not (self.settings.rect or self.settings.multi_scale)
        self.train_step.zero_grad()  # As in the paper's runs, the previous epoch's partial accumulation is dropped.

        def has_batches_left() -> bool:
            return state.batch < min(first_batch + self.batches_per_epoch, self.schedule.total_batches)

        start_time = wait_start = time.monotonic()
        initial = (state.batch - first_batch) * self.settings.batch_size
        progress_bar = create_progress_bar(f"epoch {epoch}", dataset_size, initial=initial)
        with progress_bar as bar, set_cudnn_benchmark(has_few_shapes):
            while has_batches_left():
                batch = next(batches)
                wait_seconds += time.monotonic() - wait_start
                has_stepped = self._train_batch(batch)
                image_count += batch.size * world_size
                bar.update(min(batch.size * world_size, dataset_size - bar.n))
                if state.batch % check_interval == 0 or not self.time_estimator.has_enough_timings:
                    losses = self._compute_mean_losses(state.batch - first_batch).items()
                    bar.set_postfix_str(", ".join(f"{name} {value:.4f}" for name, value in losses), refresh=False)
                    is_save_due = self._check_time()
                if is_save_due and has_stepped and has_batches_left():
                    self._save_checkpoint()
                    is_save_due = False
                wait_start = time.monotonic()
        synchronize(self.setup.device)
        seconds = time.monotonic() - start_time
        return image_count / seconds, wait_seconds / seconds

    def _train_batch(self, batch: Batch) -> bool:
        """Train on `batch`, and return whether the optimizers stepped."""
        state = self.state
        for callback in self.callbacks:
            callback.on_batch(BatchStart(state.batch, batch))
        if (frozen := self.schedule.is_batch_norm_frozen(state.batch)) != self.train_step.is_batch_norm_frozen:
            self.train_step.set_batch_norm_frozen(frozen)
            # The shared weights can adapt to only one rank's frozen statistics.
            self.distributed.broadcast_tensors(list(self.train_step.model.buffers()))
        schedule_values = self.schedule.get_values(state.batch)
        step = state.batch - state.last_step >= schedule_values.accumulation_steps
        shape = self._sample_multi_scale_shape(batch)
        self.loss_sums += self.train_step.train_batch(batch, schedule_values, step, shape)
        if step:
            state.last_step = state.batch
        state.batch += 1
        return step

    def _sample_multi_scale_shape(self, batch: Batch) -> Shape | None:
        """Return the (height, width) in pixels to resize `batch` to under `--multi-scale`, or else None."""
        if not self.settings.multi_scale:
            return None
        stride, imgsz = self.setup.model.stride, self.settings.imgsz
        rng = np.random.default_rng([self.settings.seed, 3, self.state.batch])
        size = max(2 * stride, int(rng.integers(imgsz // 2, imgsz * 3 // 2 + stride)) // stride * stride)
        height, width = (round_up_to_stride(side * size / imgsz, stride) for side in batch.images.shape[1:3])
        return height, width

    def _compute_mean_losses(self, batch_count: int) -> dict[str, float]:
        """Return each loss term's mean over all ranks and the epoch's `batch_count` batches. Raise if not finite."""
        means = np.mean(self.distributed.all_gather(self.loss_sums.tolist()), axis=0) / batch_count
        if not np.isfinite(means).all():
            raise self._make_diverged_error()
        return dict(zip(self.train_step.task_module.loss_names, means.tolist(), strict=True))

    def _make_diverged_error(self) -> DivergedError:
        keys = ("lr0", "muon_lr") if self.settings.optimizer == "Muon" else ("lr0",)
        advice = "--hyp " + " ".join(f"{key}={getattr(self.setup.hyp, key) / 3:.2g}" for key in keys)
        if self.train_step.dtype != torch.float32:
            advice += ", or --noamp"
        return DivergedError(
            f"training diverged: values are no longer finite. No checkpoint was replaced. Try {advice}"
        )

    def _check_time(self) -> bool:
        """Refit the schedule to `--time`, and return whether a checkpoint is due. The main process decides both."""
        settings, total_batches = self.settings, self.schedule.total_batches
        self.time_estimator.record_batches(self.state.batch)
        if settings.time and (remaining := self.time_estimator.estimate_remaining_batches(settings.time)) is not None:
            total_batches = min(self.state.batch + remaining, self.max_batches)
        is_save_due = not settings.nosave and time.monotonic() - self._last_save_time > 60 * settings.save_minutes
        total_batches, is_save_due = self.distributed.all_gather((total_batches, is_save_due))[0]
        self.schedule = replace(self.schedule, total_batches=total_batches)
        return is_save_due

    def _end_epoch(self, epoch: int, loader: TrainDataLoader, throughput: float, wait_fraction: float) -> EpochEnd:
        """Record the metrics of `epoch`, validate and save if they are due, and return the callbacks' argument."""
        settings, state, schedule = self.settings, self.state, self.schedule
        state.history.append(self._build_epoch_metrics(epoch))
        self.loss_sums.zero_()
        state.finished = state.batch >= schedule.total_batches
        fitness = None
        if state.finished or (not settings.noval and (epoch + 1) % settings.val_period == 0):
            fitness = self._validate_epoch(epoch, loader)
            state.finished |= 0 < settings.patience <= epoch - state.best_epoch
        is_best = fitness is not None and state.best_epoch == epoch
        numbered = settings.save_period > 0 and epoch > 0 and epoch % settings.save_period == 0
        if state.finished or numbered or not settings.nosave:
            self._save_checkpoint(state.finished if settings.nosave else is_best, numbered)
        seconds_left = self.time_estimator.estimate_seconds(schedule.total_batches - state.batch)
        metrics = dict(state.history[-1])
        return EpochEnd(epoch, schedule.epochs, metrics, fitness, is_best, throughput, wait_fraction, seconds_left)

    def _stop_run(self, epoch_end: EpochEnd, loader: TrainDataLoader) -> None:
        """Save a run that a callback stopped, validating its last epoch so that it is a candidate for best.pt."""
        if epoch_end.fitness is None:
            self._validate_epoch(epoch_end.epoch, loader)
        self._save_checkpoint(best=self.settings.nosave or self.state.best_epoch == epoch_end.epoch)
        log.info(f"Stopped by a callback after epoch {epoch_end.epoch}.")

    def _build_epoch_metrics(self, epoch: int) -> EpochMetrics:
        """Return the training losses and learning rates of `epoch`, with NaN in the validation columns."""
        losses = self._compute_mean_losses(self.state.batch - epoch * self.batches_per_epoch)
        schedule_values, lr0 = self.schedule.get_values(self.state.batch - 1), self.setup.hyp.lr0
        return {
            "epoch": epoch,
            **{f"train/{name}_loss": value for name, value in losses.items()},
            **dict.fromkeys([*SCORE_COLUMNS, *(f"val/{name}_loss" for name in self.validator.loss.names)], math.nan),
            **dict.fromkeys(["x/lr0", "x/lr1"], lr0 * schedule_values.weight_lr_factor),
            "x/lr2": lr0 * schedule_values.bias_lr_factor,
        }

    def _validate_epoch(self, epoch: int, loader: TrainDataLoader) -> float:
        """Validate the EMA model, add the results to the last entry of the history, and return the fitness."""
        start_time, state, train_step = time.monotonic(), self.state, self.train_step
        if self.setup.hyp.norm_images and not (state.finished or train_step.is_batch_norm_frozen):
            batch_count = math.ceil(self.setup.hyp.norm_images / self.settings.batch_size)
            train_step.update_bn_statistics(loader.replay_batches(max(0, state.batch - batch_count), state.batch))
        # The BatchNorm statistics differ between ranks.
        self.distributed.broadcast_tensors(train_step.ema.tensors)
        _, scores, losses = validation = self.validator(train_step.ema.model)
        self.time_estimator.record_validation(time.monotonic() - start_time)
        state.history[-1] |= {column: scores.metrics[key] for column, key in SCORE_COLUMNS.items()}
        names = self.validator.loss.names
        state.history[-1] |= {f"val/{name}_loss": value for name, value in zip(names, losses, strict=True)}
        if scores.fitness >= state.best_fitness:
            state.best_fitness, state.best_epoch = scores.fitness, epoch
        if state.best_epoch == epoch or self.settings.nosave:
            self.best_validation = validation
        return scores.fitness

    def _save_checkpoint(self, best: bool = False, numbered: bool = False) -> None:
        """Save the EMA model and the resume state, as in `CheckpointManager.save_checkpoint`. Raise if not finite."""
        self._last_save_time = time.monotonic()
        ema, history, info = self.train_step.ema, self.state.history, self.setup.info
        if not torch.stack(torch._foreach_norm(ema.tensors)).isfinite().all():
            raise self._make_diverged_error()
        if self.checkpoint_manager:
            weights, training_state = copy_to_cpu((dict(ema.model.state_dict()), self.get_resume_state().to_dict()))
            metrics = dict(history[-1]) if history else {}
            checkpoint = Checkpoint(ema.model.model_config, weights, info, len(history) - 1, metrics, training_state)
            self.checkpoint_manager.save_checkpoint(checkpoint, best, numbered)
