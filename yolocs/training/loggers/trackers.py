"""Loggers for TensorBoard, MLflow and Weights & Biases, and a wrapper that isolates training from their failures."""

import math
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from yolocs.runtime.log import log
from yolocs.training.callbacks import Callback, EpochEnd, EpochMetrics, Run, RunStart

MLFLOW_RUN_ID_TAG = "yolocs.run_id"


def _flatten_settings(start: RunStart) -> dict[str, Any]:
    """Return the settings and the hyperparameters in one dictionary, with the prefix `hyp/` for the latter."""
    return start.settings | {f"hyp/{key}": value for key, value in start.hyp.items()}


def _select_finite(metrics: EpochMetrics) -> EpochMetrics:
    """Return `metrics` without the non-finite values, such as the scores of an epoch that was not validated."""
    return {name: value for name, value in metrics.items() if math.isfinite(value)}


def _get_best_scores(run: Run) -> EpochMetrics:
    return {f"best/{name}": run.metrics[name] for name in ("AP", "AP50", "AP75", "precision", "recall")}


class AsyncLogger(Callback):
    """Calls the hooks of `logger` on a background thread, and logs their exceptions as warnings.

    If `on_start` fails, no other hook is called. After any other failure, later hooks are still called.
    """

    def __init__(self, name: str, logger: Callback) -> None:
        self._name, self._logger = name, logger
        self._executor = ThreadPoolExecutor(1)
        self._has_started = self._has_failed = False

    def on_start(self, start: RunStart) -> None:
        # This call is synchronous, because its result decides whether the other hooks are submitted.
        self._has_started = self._call_hook(self._logger.on_start, start)

    def on_epoch_end(self, epoch: EpochEnd) -> None:
        self._submit_hook(self._logger.on_epoch_end, epoch)

    def on_end(self, run: Run) -> None:
        self._submit_hook(self._logger.on_end, run)

    def close(self) -> None:
        self._submit_hook(self._logger.close)
        self._executor.shutdown()

    def _submit_hook(self, hook: Callable[..., None], *arguments: Any) -> None:
        if self._has_started:
            self._executor.submit(self._call_hook, hook, *arguments)

    def _call_hook(self, hook: Callable[..., None], *arguments: Any) -> bool:
        """Call `hook`, and return whether it succeeded."""
        try:
            hook(*arguments)
        except Exception as error:  # Each library has its own exception types.
            if not self._has_failed:  # Consecutive failures give one warning, not one per epoch.
                cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
                log.warning(f"{self._name} failed, and training goes on: {cause}")
            self._has_failed = True
        else:
            self._has_failed = False
        return not self._has_failed


class TensorBoardLogger(Callback):
    """Writes the metrics of each epoch to an event file in `directory`."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._writer: Any = None

    def on_epoch_end(self, epoch: EpochEnd) -> None:
        from torch.utils.tensorboard import SummaryWriter  # A slow import, which must not delay start-up.

        self._writer = self._writer or SummaryWriter(str(self._directory), purge_step=epoch.epoch)
        for name, value in _select_finite(epoch.metrics).items():
            if name != "epoch":
                self._writer.add_scalar(name, value, epoch.epoch)
        self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()


class MlflowLogger(Callback):
    """Logs settings, metrics and the best checkpoint to MLflow. A resumed run continues its MLflow run."""

    def __init__(self, mlflow: Any) -> None:
        self._mlflow = mlflow
        self._status = "KILLED"
        self._pending: list[EpochMetrics] = []

    def on_start(self, start: RunStart) -> None:
        # With the default number of retries, an unreachable server blocks for minutes.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
        self._client = client = self._mlflow.MlflowClient()
        experiment_id, tags = self._resolve_experiment_id(), {MLFLOW_RUN_ID_TAG: start.run_id}
        existing_runs = client.search_runs([experiment_id], f"tags.`{MLFLOW_RUN_ID_TAG}` = '{start.run_id}'")
        run = existing_runs[0] if existing_runs else client.create_run(experiment_id, None, tags, start.folder.name)
        self._run_id = run.info.run_id
        client.update_run(self._run_id, "RUNNING")
        # MLflow parameters are immutable, and a resumed run may change some settings, such as the device.
        settings = [(key, str(value)) for key, value in _flatten_settings(start).items() if key not in run.data.params]
        client.log_batch(self._run_id, params=[self._mlflow.entities.Param(*pair) for pair in settings])
        logged_epochs = {metric.step for metric in client.get_metric_history(self._run_id, "epoch")}
        self._pending = [metrics for metrics in start.history if metrics["epoch"] not in logged_epochs]

    def on_epoch_end(self, epoch: EpochEnd) -> None:
        self._pending.append(epoch.metrics)
        self._flush_pending()

    def on_end(self, run: Run) -> None:
        self._status = "FINISHED"
        self._flush_pending()
        self._log_metrics(_get_best_scores(run), 0)
        self._client.log_artifact(self._run_id, str(run.best), "weights")

    def close(self) -> None:
        self._client.set_terminated(self._run_id, self._status)

    def _resolve_experiment_id(self) -> str:
        """Return the ID of the experiment that the environment selects, or of `yolocs` by default.

        As in MLflow, only a name can create an experiment, and a name and an ID that are both set must match.
        """
        name, experiment_id = os.environ.get("MLFLOW_EXPERIMENT_NAME"), os.environ.get("MLFLOW_EXPERIMENT_ID")
        if experiment_id:
            if name and (actual := self._client.get_experiment(experiment_id).name) != name:
                raise ValueError(f"MLFLOW_EXPERIMENT_ID selects '{actual}', but MLFLOW_EXPERIMENT_NAME is '{name}'")
            return experiment_id
        experiment = self._client.get_experiment_by_name(name or "yolocs")
        return experiment.experiment_id if experiment else self._client.create_experiment(name or "yolocs")

    def _flush_pending(self) -> None:
        """Log the pending epochs in order. If a request fails, the rest stay pending until the next call."""
        while self._pending:
            self._log_metrics(_select_finite(self._pending[0]), int(self._pending[0]["epoch"]))
            del self._pending[0]

    def _log_metrics(self, values: EpochMetrics, step: int) -> None:
        time_ms = int(time.time() * 1000)
        names = (name.replace(":", "-") for name in values)  # MLflow on Windows rejects a colon.
        pairs = zip(names, values.values(), strict=True)
        self._client.log_batch(self._run_id, [self._mlflow.entities.Metric(*pair, time_ms, step) for pair in pairs])


class WandbLogger(Callback):
    """Logs settings, metrics and the best checkpoint to Weights & Biases. A resumed run keeps its run ID."""

    def __init__(self, wandb: Any) -> None:
        self._wandb = wandb
        self._exit_code = 1

    def on_start(self, start: RunStart) -> None:
        self._run = self._wandb.init(
            project=os.environ.get("WANDB_PROJECT", "yolocs"),
            name=os.environ.get("WANDB_NAME", start.folder.name),
            dir=os.environ.get("WANDB_DIR", start.folder),
            id=start.run_id,
            resume="allow",
            reinit="create_new",  # The calling program may have an active run.
            config=_flatten_settings(start),
            allow_val_change=True,
            settings={"console": "off"},
        )
        self._run.define_metric("*", step_metric="epoch")

    def on_epoch_end(self, epoch: EpochEnd) -> None:
        self._run.log(_select_finite(epoch.metrics))

    def on_end(self, run: Run) -> None:
        self._exit_code = 0
        self._run.summary.update(_get_best_scores(run))
        self._run.log_artifact(str(run.best), f"model-{self._run.id}", "model", ["best"])

    def close(self) -> None:
        self._run.finish(self._exit_code)
