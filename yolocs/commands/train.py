"""The `train` and `distill` commands."""

import importlib.util
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from yolocs.checkpoint import load_checkpoint
from yolocs.config.command_settings import DistillConfig, TrainConfig
from yolocs.evaluation.evaluator import compute_fitness
from yolocs.evaluation.loop import COCO_IOU
from yolocs.evaluation.summary import describe_evaluation, get_category_ids, report_scores, save_plots, write_results
from yolocs.runtime.device import select_device
from yolocs.runtime.distributed import init_distributed
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path, join_arguments, quote_argument
from yolocs.runtime.log import log
from yolocs.runtime.run_directories import create_run_directory
from yolocs.training.callbacks import Callback, EpochEnd, Run
from yolocs.training.checkpoint_manager import BEST_CHECKPOINT, LAST_CHECKPOINT, CheckpointManager
from yolocs.training.initialization.fine_tuning import flatten_scores, log_score_changes
from yolocs.training.loggers import build_trackers
from yolocs.training.loggers.local import ConsoleLogger, CsvLogger, PlotLogger
from yolocs.training.loggers.trackers import AsyncLogger, TensorBoardLogger
from yolocs.training.resume import build_resumed_setup, restore_device_setting
from yolocs.training.setup import TrainingSetup, build_training_setup
from yolocs.training.trainer import Trainer


def train(config: TrainConfig, explicit_names: list[str], start_time: float, callbacks: Sequence[Callback] = ()) -> Run:
    """Run or resume the training that `config` describes, and score its best checkpoint.

    Args:
        explicit_names: The names of the settings that the user gave.
        start_time: The `time.monotonic` value when the command began, which `--time` counts from.
        callbacks: The user's callbacks, which run after the built-in loggers.
    """
    if not isinstance(callbacks, list | tuple) or not all(isinstance(item, Callback) for item in callbacks):
        raise YolocsError(f"callbacks must be a list of instances of yolocs.Callback, not {callbacks!r}")
    config = restore_device_setting(config)
    device = select_device(config.device, training=True)
    with init_distributed(device) as distributed, ExitStack() as stack:
        if "," in config.device and distributed.world_size == 1:
            raise YolocsError("several GPUs need one process each: start this program with torchrun")
        if config.sync_bn and distributed.world_size > 1 and device.type == "cpu":
            raise YolocsError("--sync-bn needs GPUs")
        if config.resume:
            setup = build_resumed_setup(config, explicit_names, device, distributed)
        else:
            setup = build_training_setup(config, device, distributed)
        trackers = build_trackers(setup.settings.logger) if distributed.is_main_process else []
        path = distributed.run_on_main_and_broadcast(lambda: _choose_run_directory(setup))
        manager, all_callbacks = None, []
        if distributed.is_main_process:
            manager = stack.enter_context(closing(_open_run_directory(setup, path)))
            user_callbacks = [_CheckpointBarrier(manager), *callbacks] if callbacks else []
            all_callbacks = [*_build_local_loggers(setup, manager), *trackers, *user_callbacks]
            for callback in all_callbacks:
                stack.callback(callback.close)
        try:
            trainer = Trainer(setup, manager, all_callbacks, start_time)
            trainer.fit()
            run = Run(path, distributed.all_gather(_score_best_checkpoint(trainer))[0], tuple(trainer.state.history))
            for callback in all_callbacks:
                callback.on_end(run)
        except torch.OutOfMemoryError:
            raise YolocsError(f"out of GPU memory; {_format_memory_advice(setup, path / LAST_CHECKPOINT)}") from None
        except KeyboardInterrupt:
            stack.close()
            if manager and manager.last_path.exists():
                plugins = ["--plugin", *config.plugin] if config.plugin else []
                last_path = format_path(manager.output_directory.get_latest_path(LAST_CHECKPOINT))
                flags = join_arguments(["--resume", last_path, *plugins])
                log.warning(f"interrupted. To resume: python train.py {flags}")
            raise
    log.info(f"Finished in {tqdm.format_interval(trainer.time_estimator.elapsed)}. Results are in {format_path(path)}")
    return run


def distill(
    config: DistillConfig, explicit_names: list[str], start_time: float, callbacks: Sequence[Callback] = ()
) -> Run:
    """Train a student from a teacher on unlabeled images. The arguments are those of `train`."""
    if not (config.resume or (config.teacher and config.source)):
        raise YolocsError("distill needs a teacher and unlabeled images: --teacher yolox_s.pth --source my-images")
    explicit_names = ["recipe", *("data" if name == "source" else name for name in explicit_names)]
    return train(config.to_train_config(), explicit_names, start_time, callbacks)


class _CheckpointBarrier(Callback):
    """Runs before the user's callbacks, and blocks until the epoch's checkpoints are on disk."""

    def __init__(self, manager: CheckpointManager) -> None:
        self._manager = manager

    def on_epoch_end(self, epoch: EpochEnd) -> None:
        self._manager.wait_for_writes()


def _choose_run_directory(setup: TrainingSetup) -> Path:
    """Return the directory that a resumed run continues in, or else create one."""
    if setup.resumed and setup.resumed.run_directory:
        return setup.resumed.run_directory
    settings, dataset_directories = setup.settings, setup.train.directories + setup.val.directories
    return create_run_directory(settings.project, settings.name, settings.exist_ok, dataset_directories)


def _open_run_directory(setup: TrainingSetup, path: Path) -> CheckpointManager:
    """Lock the run directory `path`, back up any other run in it, and write the settings files."""
    manager = CheckpointManager(path)
    if not (setup.resumed and setup.resumed.run_directory):
        manager.back_up_previous_run()
    manager.write_settings(setup.settings.to_dict(), setup.hyp.to_dict())
    if setup.baseline and not setup.settings.nosave:
        manager.save_initial(setup.baseline)
    log.info(f"run:     {format_path(path)}")
    return manager


def _build_local_loggers(setup: TrainingSetup, manager: CheckpointManager) -> list[Callback]:
    loggers = [ConsoleLogger(), CsvLogger(manager.output_directory)]
    if importlib.util.find_spec("tensorboard"):
        loggers.append(AsyncLogger("TensorBoard", TensorBoardLogger(manager.path)))
    if not setup.settings.noplots:
        loggers.append(PlotLogger(manager.output_directory, setup.train))
    return loggers


def _format_memory_advice(setup: TrainingSetup, last_path: Path) -> str:
    batch_size = max(1, setup.settings.batch_size // setup.distributed.world_size // 2) * setup.distributed.world_size
    if not (setup.resumed or last_path.exists()):
        return f"try --batch-size {batch_size}, or -1 to choose it automatically"
    return (
        "a resumed run keeps its batch size, so free the GPU or add GPUs and --resume, or start a new run "
        f"with --weights {quote_argument(format_path(last_path))} --batch-size {batch_size}"
    )


def _score_best_checkpoint(trainer: Trainer) -> dict[str, Any]:
    """Score best.pt as `val` would, and write its plots. Return metrics.json's contents, or {} on other ranks."""
    manager, setup, settings = trainer.checkpoint_manager, trainer.setup, trainer.validator.settings
    if setup.spec.is_coco:
        settings = replace(settings, nms=replace(settings.nms, iou_threshold=COCO_IOU))
    if manager:
        manager.wait_for_writes()
    if trainer.best_validation and trainer.validator.dtype == torch.float32 and not setup.spec.is_coco:
        evaluator, scores, _ = trainer.best_validation
    else:
        ema = trainer.train_step.ema
        if manager:
            best_path = manager.output_directory.get_latest_path(BEST_CHECKPOINT)
            ema.model.load_state_dict(load_checkpoint(best_path).weights)
        setup.distributed.broadcast_tensors(ema.tensors)
        evaluator, scores, _ = replace(trainer.validator, settings=settings, dtype=torch.float32)(ema.model)
    baseline, trained_scores = setup.baseline, flatten_scores(scores.metrics)
    # `--nosave` asks for the last epoch alone.
    is_worse = baseline and compute_fitness(baseline.metrics["AP50"], baseline.metrics["AP"]) > scores.fitness
    if baseline and is_worse and not setup.settings.nosave:
        model = baseline.model().move_to_device(setup.device)
        evaluator, scores, _ = replace(trainer.validator, settings=settings, dtype=torch.float32)(model)
        log.info(
            "\nNo epoch scored higher than the initial weights, so best.pt holds those. last.pt is the trained model."
        )
        if manager:
            manager.save_best(baseline)
            manager.wait_for_writes()
    if not manager:
        return {}

    if setup.task.score_caption:
        log.info(f"\n{setup.task.score_caption}")
    metadata = describe_evaluation(manager.best_path, setup.spec.reference, "val", settings)
    metadata["skipped_training_images"] = setup.train.issues.count_by_kind().get("skipped", 0)
    metrics = report_scores(evaluator, scores, metadata, manager.output_directory, verbose=False)
    if baseline:
        log_score_changes(baseline.metrics, trained_scores)
    if setup.spec.is_coco:
        category_ids = get_category_ids(setup.info, setup.val)
        write_results(evaluator, category_ids, manager.output_directory, "best_predictions.json")
    if not setup.settings.noplots:
        save_plots(evaluator, scores, manager.output_directory)
    return metrics
