"""The callbacks that write to the terminal and the run directory: the epoch line, results.csv and the plots."""

import math
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from yolocs.data.dataset import Dataset
from yolocs.data.loading.loader import jitter_color
from yolocs.ops.boxes import cxcywh_to_xyxy
from yolocs.runtime.log import log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.threads import BackgroundWorker
from yolocs.structures import Array, Detections
from yolocs.training.callbacks import BatchStart, Callback, EpochEnd, EpochMetrics, Run, RunStart
from yolocs.training.validation import SCORE_COLUMNS
from yolocs.visualization.drawing import SHEET_SIZE, save_contact_sheet

MAX_DATA_WAIT_FRACTION = 0.3
"""A warning is logged if an epoch spends more than this fraction of its time waiting for data."""
PREVIEW_BATCH_COUNT = 3
YOLOV5_COLUMNS = (
    *("epoch", "train/box_loss", "train/obj_loss", "train/cls_loss"),
    *("metrics/precision", "metrics/recall", "metrics/mAP_0.5", "metrics/mAP_0.5:0.95"),
    *("val/box_loss", "val/obj_loss", "val/cls_loss", "x/lr0", "x/lr1", "x/lr2"),
)


class ConsoleLogger(Callback):
    """Logs one table row per epoch, and warns once if the data loader is the bottleneck."""

    def __init__(self) -> None:
        self._epoch_count, self._has_warned = 0, False

    def on_start(self, start: RunStart) -> None:
        self._loss_names = start.loss_names

    def on_epoch_end(self, epoch: EpochEnd) -> None:
        metrics, widths = epoch.metrics, {name: max(9, len(name) + 2) for name in self._loss_names}
        if not self._epoch_count:
            names = "".join(f"{name:>{width}}" for name, width in widths.items())
            log.info(f"\n    epoch{names}       P       R    conf    AP50      AP    img/s  waiting      left")
        self._epoch_count += 1
        progress = f"{epoch.epoch}/{epoch.epochs - 1}"
        losses = "".join(f"{metrics[f'train/{name}_loss']:{width}.4f}" for name, width in widths.items())
        scores = "".join(" " * 8 if math.isnan(metrics[name]) else f"{metrics[name]:8.3f}" for name in SCORE_COLUMNS)
        remaining = "" if epoch.seconds_left is None else tqdm.format_interval(epoch.seconds_left)
        log.info(f"{progress:>9}{losses}{scores}{epoch.images_per_second:9,.1f}{epoch.waiting:9.0%}{remaining:>10}")
        # The first epoch starts the workers and fills the cache, so it is not representative.
        if epoch.waiting > MAX_DATA_WAIT_FRACTION and self._epoch_count > 1 and not self._has_warned:
            advice = "increase --workers, or use --cache disk"
            log.warning(f"{epoch.waiting:.0%} of the epoch was spent waiting for data; {advice}")
            self._has_warned = True


def format_history_csv(history: Sequence[EpochMetrics]) -> str:
    """Format `history` as results.csv: `YOLOV5_COLUMNS`, then other metrics. A missing value is written as NaN."""
    names = dict.fromkeys([*YOLOV5_COLUMNS, *(name for metrics in history for name in metrics)])
    columns = sorted(names, key=lambda name: name == "metrics/confidence")
    lines = [[f"{name:>20}" for name in columns]]
    lines += ([f"{metrics.get(name, math.nan):20.5g}" for name in columns] for metrics in history)
    return "".join(",".join(line) + "\n" for line in lines)


class CsvLogger(Callback):
    """Rewrites all of results.csv after each epoch, so that a resumed run never duplicates or loses an epoch."""

    def __init__(self, output_directory: OutputDirectory) -> None:
        self._output_directory = output_directory
        self._history: list[EpochMetrics] = []

    def on_start(self, start: RunStart) -> None:
        self._write_history(start.history)

    def on_epoch_end(self, epoch: EpochEnd) -> None:
        self._write_history([*self._history, epoch.metrics])

    def on_end(self, run: Run) -> None:
        self._write_history(run.history)  # A run that stops early validates its last epoch after `on_epoch_end`.

    def _write_history(self, history: Sequence[EpochMetrics]) -> None:
        self._history = list(history)
        if history:
            self._output_directory.write_text("results.csv", format_history_csv(history), durable=True)


class PlotLogger(Callback):
    """Saves previews of the first batches and the label charts on a background thread, and results.png at the end."""

    def __init__(self, output_directory: OutputDirectory, dataset: Dataset) -> None:
        self._output_directory, self._dataset = output_directory, dataset
        self._worker = BackgroundWorker()

    def on_batch(self, batch: BatchStart) -> None:
        if batch.number >= PREVIEW_BATCH_COUNT:
            return
        images, targets, gains = batch.batch[:3]
        jittered = jitter_color(images[:SHEET_SIZE], gains[:SHEET_SIZE])
        pixels = (jittered * 255).round().byte().permute(0, 2, 3, 1).cpu().numpy()
        self._worker.submit(self._save_preview, batch.number, pixels, targets.cpu().numpy())
        if batch.number == 0:
            self._worker.submit(self._save_label_charts)

    def on_end(self, run: Run) -> None:
        self._worker.wait()
        from yolocs.visualization.charts import save_history

        with self._output_directory.stage_file("results.png") as path:
            save_history(path, run.history)

    def close(self) -> None:
        self._worker.close()

    def _save_preview(self, batch_index: int, images: Array, targets: Array) -> None:
        """Save (n, height, width, 3) `images` as a contact sheet, with the boxes of the padded `targets`."""
        detections = []
        for index, image in enumerate(images):
            labels = targets[(targets[:, 0] == index) & (targets[:, 4] > 0)]
            boxes = cxcywh_to_xyxy(labels[:, 2:]) * (image.shape[1::-1] * 2)
            detections.append(Detections(boxes, np.ones(len(labels)), labels[:, 1].astype(int), self._dataset.names))
        with self._output_directory.stage_file(f"train_batch{batch_index}.jpg") as path:
            save_contact_sheet(path, list(images), detections)

    def _save_label_charts(self) -> None:
        from yolocs.visualization.charts import save_label_charts

        with self._output_directory.stage_files() as directory:
            save_label_charts(directory, *self._dataset.get_normalized_labels(), self._dataset.names)
