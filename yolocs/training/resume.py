"""Builds the `TrainingSetup` of a resumed run from its checkpoint and its run directory."""

import os
import uuid
from dataclasses import replace
from pathlib import Path

import torch

from yolocs.checkpoint import Checkpoint, load_checkpoint
from yolocs.config.command_settings import TrainConfig, TrainSettings
from yolocs.config.hyp import Hyp, HypOverrides
from yolocs.config.settings import Settings
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.ops.letterbox import round_up_to_stride
from yolocs.runtime.distributed import DistributedContext
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path, read_text
from yolocs.runtime.log import log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.run_directories import find_latest_checkpoint
from yolocs.runtime.yaml_files import read_yaml
from yolocs.structures import ProvenanceChain
from yolocs.training.checkpoint_manager import INITIAL_CHECKPOINT, LAST_CHECKPOINT
from yolocs.training.initialization.fine_tuning import add_pseudo_labels
from yolocs.training.initialization.weights import freeze_layers
from yolocs.training.loggers.local import format_history_csv
from yolocs.training.setup import ResumedRun, TrainingSetup, check_batch_size, load_data, log_run_summary
from yolocs.training.state import ResumeState
from yolocs.training.tasks import load_task
from yolocs.training.tasks.detection import TrainingTask

_LOCATION_SETTINGS = ("project", "name", "exist_ok")
MUTABLE_SETTINGS = (
    *(*_LOCATION_SETTINGS, "resume", "data", "teacher", "plugin", "device", "workers", "cache", "noamp"),
    *("speed_trial", "compile", "cuda_graphs", "precision", "noplots", "logger", "save_period", "save_minutes"),
)
"""The settings that may change on resume."""
_NEW_RUN_ADVICE = "To train with other settings, start a new run with --weights"


def restore_device_setting(config: TrainConfig) -> TrainConfig:
    """Return `config` with the resumed run's stored `device`, unless `--device` or torchrun selects one."""
    if not config.resume or config.device or "RANK" in os.environ:
        return config
    state = load_checkpoint(_find_checkpoint(config), mmap=True).training_state
    return replace(config, device=ResumeState.from_dict(state).config.device) if state else config


def build_resumed_setup(
    config: TrainConfig, explicit_names: list[str], device: torch.device, distributed: DistributedContext
) -> TrainingSetup:
    """Restore the run that `config.resume` names. `explicit_names` lists the settings that the user gave.

    Raises:
        YolocsError: If the checkpoint has no training state, or an input or setting that must not change has changed.
    """
    path = _find_checkpoint(config)
    checkpoint = load_checkpoint(path)
    if checkpoint.training_state is None:
        raise YolocsError(f"{path} holds weights only; resume from a YOLOCS last.pt, or fine-tune it with --weights")
    state = ResumeState.from_dict(checkpoint.training_state)
    model, hyp, stored = checkpoint.model().train(), state.hyp, state.config
    _check_settings_unchanged(config, explicit_names, state, model)
    overrides = {name: getattr(config, name) for name in ("resume", *explicit_names) if name in MUTABLE_SETTINGS}
    settings = replace(stored, **overrides)
    check_batch_size(settings, model.stride, distributed.world_size)

    log.info(f"Resuming {format_path(path)}")
    run_directory = distributed.run_on_main_and_broadcast(lambda: _find_run_directory(path, state))
    if run_directory:
        _check_files_unedited(run_directory, stored, hyp)
        requested = Path(settings.project, settings.name)
        is_renamed = config.resume != "newest" and requested != Path(stored.project, stored.name)
        if is_renamed and requested.resolve() != run_directory.resolve():
            run_directory = None
    else:
        log.info("It is not the latest checkpoint of a run directory, so the run continues in a new directory.")
    if not run_directory:  # The stored location may be on another machine.
        settings = replace(settings, **{name: getattr(config, name) for name in _LOCATION_SETTINGS})
    if path.name == f"epoch{checkpoint.epoch}.pt":
        # Resuming a numbered checkpoint starts a branch, whose logged metrics must not mix with the original run's.
        state = replace(state, run_id=uuid.uuid4().hex)

    task = distributed.run_main_process_first(lambda: _load_same_task(settings, stored, checkpoint.info.provenance))
    spec = distributed.run_main_process_first(lambda: task.locate_data(settings, is_recorded=not config.data))
    train, val = load_data(task, spec, settings, device, distributed, checkpoint)
    if len(train) < state.images and train.issues.count_by_kind().get("copy"):
        log.info("The run counts duplicate images separately, so the dataset is read again with them.")
        train, val = load_data(task, replace(spec, keeps_copies=True), settings, device, distributed, checkpoint)
    if train.names != checkpoint.info.names or len(train) != state.images:
        raise YolocsError(f"the dataset's classes or size changed since {path} was saved. {_NEW_RUN_ADVICE}")
    if state.pseudo_labels is not None:
        train = add_pseudo_labels(train, state.pseudo_labels.numpy())
    freeze_layers(model, settings.freeze)
    best_checkpoint = distributed.run_on_main_and_broadcast(lambda: _load_best_checkpoint(path, checkpoint, state))
    resumed, provenance = ResumedRun(state, run_directory, best_checkpoint), checkpoint.info.provenance
    settings = replace(settings, data=spec.reference, teacher=task.teacher_reference)
    setup = TrainingSetup(settings, hyp, model, spec, train, val, device, distributed, task, resumed, provenance)
    baseline = distributed.run_on_main_and_broadcast(lambda: _load_baseline(path, checkpoint))
    setup = replace(
        setup, baseline=baseline, known_classes=tuple(state.known_classes), pseudo_labels=state.pseudo_labels
    )
    if setup.data_digest != state.data_digest:
        log.warning("the training images or labels were edited since the checkpoint; the run uses the edited ones")
    log_run_summary(setup)
    return setup


def _load_baseline(path: Path, checkpoint: Checkpoint) -> Checkpoint | None:
    """Return the initial.pt beside `path`, or None if it is missing or belongs to another run than `checkpoint`."""
    try:
        baseline = load_checkpoint(path.with_name(Path(INITIAL_CHECKPOINT).name))
    except YolocsError:
        return None
    # `data` is left out of the comparison, since the dataset may have moved.
    is_same_run = replace(baseline.info, data="") == replace(checkpoint.info, data="")
    return baseline if is_same_run and "AP" in baseline.metrics else None


def _find_checkpoint(config: TrainConfig) -> Path:
    """Return the checkpoint path for `config.resume`, which is "newest", a directory or a file."""
    if config.resume == "newest":
        search_root = str(Path(config.project, config.name)) if config.list_changed_flags("name") else config.project
        return find_latest_checkpoint("last.pt", search_root)
    path = Path(config.resume).expanduser().absolute()
    return next(filter(Path.is_file, (path / LAST_CHECKPOINT, path / "last.pt")), path)


def _load_same_task(settings: TrainSettings, stored: TrainSettings, provenance: ProvenanceChain) -> TrainingTask:
    """Load the run's task. The teacher file may have moved, but its SHA-256 must equal that of `provenance[0]`."""
    if settings.teacher and not (stored.teacher and provenance):
        raise YolocsError(f"--teacher cannot change on resume: the run has none. {_NEW_RUN_ADVICE}")
    try:
        task = load_task(settings)
    except YolocsError as error:
        raise YolocsError(f"{error}. The run needs its teacher; if that has moved, give --teacher") from None
    if task.provenance and provenance and task.provenance[0].sha256 != provenance[0].sha256:
        raise YolocsError(f"--teacher {format_path(settings.teacher)} is not this run's teacher. {_NEW_RUN_ADVICE}")
    return task


def _check_settings_unchanged(config: TrainConfig, explicit_names: list[str], state: ResumeState, model: Model) -> None:
    """Raise if an explicit setting differs from `state` and would be ignored. Repeating the run's command is valid."""
    values = {name: getattr(config, name) for name in explicit_names if name not in (*MUTABLE_SETTINGS, "hyp")}
    if config.imgsz:
        values["imgsz"] = round_up_to_stride(config.imgsz, model.stride)
    if config.batch_size == -1:
        del values["batch_size"]
    for name, value in values.items():
        if value != (expected := getattr(state.config, name)):
            flag = config.format_name(name)
            raise YolocsError(f"{flag} cannot change on resume: the run has {expected!r}. {_NEW_RUN_ADVICE}")
    _check_values_equal("--hyp differs", state.hyp, HypOverrides.from_arguments(config.hyp).apply_to(state.hyp))
    layer_specs = model.model_config.layer_specs
    if config.cfg and Path(config.cfg).is_file() and ModelConfig.load(config.cfg).layer_specs != layer_specs:
        raise YolocsError(f"{config.cfg} was edited, and the model config cannot change on resume. {_NEW_RUN_ADVICE}")


def _check_files_unedited(run_directory: Path, stored: TrainSettings, hyp: Hyp) -> None:
    """Raise if opt.yaml or hyp.yaml was edited. YOLOv5 resumes from these files, so its users expect edits to apply."""
    if (path := run_directory / "opt.yaml").is_file():
        literals, values = {"true": True, "false": False, "null": None}, read_yaml(path)
        parsed = {key: literals.get(str(text), text) for key, text in values.items() if key not in MUTABLE_SETTINGS}
        edited_settings = TrainSettings.from_dict(stored.to_dict() | parsed)
        _check_values_equal(f"{format_path(path)} was edited", stored, edited_settings)
    if (path := run_directory / "hyp.yaml").is_file():
        edited_hyp = HypOverrides.from_arguments([str(path)]).apply_to(hyp)
        _check_values_equal(f"{format_path(path)} was edited", hyp, edited_hyp)


def _check_values_equal(cause: str, stored: Settings, actual: Settings) -> None:
    """Raise for the first key whose value in `actual` differs from `stored`. `cause` begins the message."""
    actual_values = actual.to_dict()
    for key, value in stored.to_dict().items():
        if actual_values[key] != value:
            raise YolocsError(f"{cause}, and {key} cannot change on resume: the run has {value!r}. {_NEW_RUN_ADVICE}")


def _find_run_directory(path: Path, state: ResumeState) -> Path | None:
    """Return the run directory if `path` is verifiably its latest checkpoint, so that no later work is overwritten."""
    run_directory = path.parent.parent
    if path != run_directory / LAST_CHECKPOINT:
        return None
    is_recorded = OutputDirectory(run_directory).is_unmodified_output(LAST_CHECKPOINT)
    return run_directory if is_recorded or _matches_results_csv(run_directory, state) else None


def _matches_results_csv(run_directory: Path, state: ResumeState) -> bool:
    """Return whether results.csv equals the history in `state`, or is one epoch ahead of it.

    This identifies the latest checkpoint in a directory that has no record of its written files.
    """
    history = state.position.history
    try:
        lines = read_text(run_directory / "results.csv").splitlines()
    except YolocsError:
        return False
    return bool(history) and format_history_csv(history).splitlines() in (lines, lines[:-1])


def _load_best_checkpoint(path: Path, checkpoint: Checkpoint, state: ResumeState) -> Checkpoint | None:
    """Return the run's best checkpoint so far, which is `checkpoint` or the best.pt beside `path`, or else None."""
    position = state.position
    if position.best_fitness < 0:
        return None
    # `checkpoint` is the best one if it was saved at the end of the best epoch.
    if checkpoint.epoch == position.best_epoch and not state.loss_sums.any():
        return replace(checkpoint, training_state=None)
    try:
        best_checkpoint = load_checkpoint(path.with_name("best.pt"))
    except YolocsError:
        return None
    # Metrics are compared by `repr`, since they may be NaN. With `--nosave`, best.pt holds the last epoch.
    expected_metrics = (repr(position.history[epoch]) for epoch in (position.best_epoch, -1))
    return replace(best_checkpoint, training_state=None) if repr(best_checkpoint.metrics) in expected_metrics else None
