"""The `tune` command."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from yolocs.commands.train import train
from yolocs.config.command_settings import TrainConfig, TuneConfig
from yolocs.config.hyp import HypOverrides
from yolocs.evaluation.evaluator import compute_fitness
from yolocs.runtime.errors import DivergedError, YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.files import format_path, quote_argument, read_text
from yolocs.runtime.log import format_count, log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.run_directories import SEARCH_RECORD, create_run_directory, lock_run_directory
from yolocs.runtime.yaml_files import format_yaml, read_yaml
from yolocs.training.callbacks import Callback, EpochEnd, EpochMetrics, RunStart
from yolocs.training.checkpoint_manager import LAST_CHECKPOINT
from yolocs.training.resume import MUTABLE_SETTINGS
from yolocs.training.search import SearchInputs, SearchState, Trial, build_search_space

BEST_HYP_FILE = "hyp.best.yaml"
UNPRUNED_FRACTION = 0.4
"""The initial fraction of a trial that is never pruned. Early epochs predict little, and favor low learning rates."""
_MUTABLE_SEARCH_SETTINGS = ("trials", *MUTABLE_SETTINGS)


def tune(config: TuneConfig, explicit_names: list[str]) -> Path:
    """Run or resume a hyperparameter search, and return the path of hyp.best.yaml.

    `explicit_names` lists the settings that the user gave.
    """
    import_extra("optuna")
    if "," in config.device or "RANK" in os.environ:
        raise YolocsError("tune runs each trial in this one process, on one device")
    if config.resume:
        path = _find_search_directory(config)
    else:
        path = create_run_directory(config.project, config.name, config.exist_ok)
    output_directory = OutputDirectory(path)
    lock = lock_run_directory(output_directory)
    try:
        search = (
            _resume_search(path, config, explicit_names) if config.resume else _start_search(output_directory, config)
        )
        config = TuneConfig.from_dict(search.settings | {"plugin": config.plugin})

        def save_search() -> None:
            output_directory.write_text(SEARCH_RECORD, search.to_json(), durable=True)

        while (index := len(search.trials)) < config.trials:
            log.info(f"\nTrial {index} of 0 to {config.trials - 1}" + (": the defaults" if index == 0 else ""))
            search.trials.append(_run_trial(search, config, path / f"trial{index}", save_search))
            best_hyp = search.defaults | search.trials[search.best_index].hyp
            output_directory.write_text(BEST_HYP_FILE, format_yaml(best_hyp), durable=True)
            save_search()
    except KeyboardInterrupt:
        log.warning(f"To resume the whole search: yolocs tune --resume {quote_argument(format_path(path))}")
        raise
    finally:
        lock.release()
    _log_search_summary(search, path)
    return path / BEST_HYP_FILE


class _PruningCallback(Callback):
    """Records a trial's fitness curve, and stops the trial when Optuna prunes it. `optuna_trial` is None in trial 0."""

    def __init__(self, optuna_trial: Any, on_start: Callable[[RunStart], None] = lambda _: None) -> None:
        self._optuna_trial, self._on_start = optuna_trial, on_start
        self.curve: list[tuple[int, float]] = []
        self.is_pruned = False

    def on_start(self, start: RunStart) -> None:
        self.start = start
        self._on_start(start)
        for metrics in start.history:
            self._record_epoch(metrics)

    def on_epoch_end(self, epoch: EpochEnd) -> None:
        self._record_epoch(epoch.metrics)
        can_prune = epoch.fitness is not None and UNPRUNED_FRACTION * epoch.epochs <= epoch.epoch + 1 < epoch.epochs
        if can_prune and self._optuna_trial and self._optuna_trial.should_prune():
            self.is_pruned = True
            epoch.stop()

    def _record_epoch(self, metrics: EpochMetrics) -> None:
        # The fitness of an epoch that was not validated is NaN, which fails this comparison.
        if (fitness := compute_fitness(metrics["metrics/mAP_0.5"], metrics["metrics/mAP_0.5:0.95"])) >= 0:
            self.curve.append((int(metrics["epoch"]), fitness))
            if self._optuna_trial:
                self._optuna_trial.report(fitness, int(metrics["epoch"]))


def _run_trial(search: SearchState, config: TuneConfig, directory: Path, save_search: Callable[[], None]) -> Trial:
    """Run or resume the next trial in `directory`. The first trial uses the defaults, and sets `search.space`.

    `save_search` is called only once training has started, so a search with invalid settings leaves no record.
    """

    def check_inputs(start: RunStart) -> None:
        inputs = SearchInputs.from_settings(config, start.settings["data"])
        search.inputs = search.inputs or inputs
        inputs.check_unchanged(search.inputs)
        save_search()

    optuna_trial = search.suggest_trial() if search.trials else None
    values: dict[str, float] = optuna_trial.params if optuna_trial else {}
    settings = {key: value for key, value in config.to_dict().items() if key != "trials"}
    settings |= dict(project=directory.parent, name=directory.name, exist_ok=True, resume="", hyp=[*config.hyp, values])
    trial_config, explicit_names = TrainConfig.from_dict(settings), []
    callback = _PruningCallback(optuna_trial, check_inputs)
    if (directory / LAST_CHECKPOINT).is_file():  # The search was interrupted during this trial.
        trial_config = replace(trial_config, resume=str(directory))
        explicit_names = ["hyp", *(key for key in MUTABLE_SETTINGS if settings[key])]
    try:
        metrics = train(trial_config, explicit_names, time.monotonic(), [callback]).metrics
    except DivergedError:
        if not optuna_trial:
            raise
        log.info("This trial diverged.")
        return Trial(values, "diverged", 0.0, callback.curve)
    if not optuna_trial:
        start, explicit_keys = callback.start, HypOverrides.from_arguments(config.hyp).explicit_sources
        search.defaults = {"recipe": start.settings["recipe"]} | start.hyp
        search.space = build_search_space(start.hyp, [*explicit_keys, *start.unused_hyp])
        values = {key: start.hyp[key] for key in search.space}
    fitness = compute_fitness(metrics["AP50"], metrics["AP"])
    return Trial(values, "pruned" if callback.is_pruned else "complete", fitness, callback.curve)


def _start_search(output_directory: OutputDirectory, config: TuneConfig) -> SearchState:
    """Return a new search, after backing up any earlier one so that its trials are neither lost nor resumed."""
    trial_paths = [path for path in output_directory.path.glob("trial*") if path.name.removeprefix("trial").isdecimal()]
    for path in (*trial_paths, *output_directory.path.glob(SEARCH_RECORD), *output_directory.path.glob(BEST_HYP_FILE)):
        log.info(f"{format_path(path)} was moved to {format_path(output_directory.move_to_backup(path.name))}")
    return SearchState(config.to_dict())


def _find_search_directory(config: TuneConfig) -> Path:
    """Return the directory of the most recently updated search that `config.resume` matches."""
    if config.resume != "newest":
        root, pattern = Path(config.resume).expanduser(), SEARCH_RECORD
    elif config.list_changed_flags("name"):
        root, pattern = Path(config.project, config.name), SEARCH_RECORD
    else:
        root, pattern = Path(config.project), f"*/{SEARCH_RECORD}"
    if not (record_paths := list(root.glob(pattern))):
        raise YolocsError(f"there is no search to resume in {root}")
    return max(record_paths, key=lambda path: path.stat().st_mtime_ns).parent


def _resume_search(path: Path, config: TuneConfig, explicit_names: list[str]) -> SearchState:
    """Load the search in `path` and apply the explicit settings, or raise if an immutable one differs."""
    try:
        search = SearchState.from_json(read_text(path / SEARCH_RECORD))
    except (ValueError, LookupError, TypeError):
        raise YolocsError(f"{path / SEARCH_RECORD} is not the record of a search, or it is damaged") from None
    if not search.inputs:
        # A record of version 0.1 has no digests, so the first trial's inputs are hashed as they are now.
        with suppress(YolocsError, KeyError):
            data = read_yaml(path / "trial0/opt.yaml")["data"]
            search.inputs = SearchInputs.from_settings(TuneConfig.from_dict(search.settings), data)
    values = config.to_dict()
    for name in explicit_names:
        if name not in _MUTABLE_SEARCH_SETTINGS and values[name] != search.settings[name]:
            flag = config.format_name(name)
            raise YolocsError(f"{flag} cannot change on resume: the search has {search.settings[name]!r}")
        search.settings[name] = values[name]
    return search


def _log_search_summary(search: SearchState, path: Path) -> None:
    keys = list(search.space)
    widths = [max(9, len(key) + 2) for key in keys]
    lines = ["\ntrial  outcome   fitness" + "".join(f"{key:>{width}}" for key, width in zip(keys, widths, strict=True))]
    for index, trial in enumerate(search.trials):
        values = "".join(f"{trial.hyp[key]:{width}.3g}" for key, width in zip(keys, widths, strict=True))
        lines.append(f"{index:5}  {trial.outcome:<9}{trial.fitness:8.3f}{values}")
    best, default = search.trials[search.best_index].fitness, search.trials[0].fitness
    lines.append(
        f"The best of {format_count(len(search.trials), 'trial')} is trial {search.best_index}: {best:.3f}, against "
        f"{default:.3f} for the defaults. Part of any gain is noise, so confirm it with another --seed.\n"
        f"To train with it: --hyp {quote_argument(format_path(path / BEST_HYP_FILE))}"
    )
    log.info("\n".join(lines))
