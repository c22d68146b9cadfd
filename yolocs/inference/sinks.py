"""Outputs of `detect`: annotated images and videos, label files, crops and tables."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from yolocs.config.detect_settings import DetectConfig
from yolocs.inference.jobs.job import Job
from yolocs.inference.jobs.parquet import convert_to_parquet
from yolocs.inference.results import crop_boxes, format_class_counts, save_crops, save_image, to_frame_record
from yolocs.io.sources import Frame, Input
from yolocs.io.text_outputs import escape_csv_formula, get_crop_source_stem, write_labels
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.log import log
from yolocs.runtime.spilling import SpillingDict
from yolocs.structures import Detections, Image
from yolocs.visualization.drawing import draw_detections

if TYPE_CHECKING:
    from yolocs.io.video import VideoWriter

Sink = Callable[[Frame, Detections], None]
CSV_COLUMNS = ("Image Name", "Prediction", "Confidence", "Frame", "Left", "Top", "Right", "Bottom")


class DetectionWriter(ExitStack):
    """Writes the outputs that `config` enables for `job`, after any tracking. Closing it finalizes them."""

    def __init__(self, job: Job, config: DetectConfig, nms: NonMaxSuppression, dataset_sink: Sink | None) -> None:
        super().__init__()
        self._job, self._directory, self._config, self._nms = job, job.output_directory, config, nms
        self.last_frame: Frame | None = None
        self._has_failed = False
        self._previous_crops: SpillingDict[tuple[str, ...]] = SpillingDict()
        for name in self._directory.iterate_written_names() if config.save_crop else ():
            if name.startswith("crops/"):
                stem = get_crop_source_stem(name)
                self._previous_crops[stem] = (*(self._previous_crops.get(stem) or ()), name)
        sinks = (
            (should_save_labels(config), self._write_labels),
            (config.save_crop, self._write_crops),
            (config.save_csv, self._write_csv),
            (config.save_jsonl or config.save_parquet, self._write_jsonl),
            (not config.nosave, self._write_annotated_frame),
        )
        self._sinks: list[Sink] = [sink for is_enabled, sink in sinks if is_enabled]
        if dataset_sink:
            self._sinks.append(dataset_sink)
        if config.save_csv:
            self._csv = job.open_table(
                "predictions.csv", (*CSV_COLUMNS, "Track") if config.is_tracking else CSV_COLUMNS
            )
        if config.save_jsonl or config.save_parquet:
            self._jsonl = (job.open_output if config.save_jsonl else job.open_journal)("predictions.jsonl")
        if config.save_parquet:
            self.push(self._write_parquet)
        self._track_counter = None
        if config.is_tracking:
            from yolocs.inference.tracking.counts import TrackCounter  # SciPy is slow to import

            self._track_counter = self.enter_context(closing(TrackCounter(job, config, nms)))
        self._videos: dict[Input, VideoWriter] = {}
        self._open_videos = self.enter_context(closing(ExitStack()))  # `closing` keeps a video on Ctrl-C too
        self.callback(job.write_remaining_failures)

    def write(self, frame: Frame, detections: Detections) -> None:
        """Track `detections` if tracking is enabled, and pass them with `frame` to every enabled sink."""
        if self._has_failed:  # frames are queued, and no checkpoint may include one that was not written
            return
        source, self._has_failed = frame.input, True
        if source.kind != "stream" and self.last_frame and source.index != self.last_frame.input.index:
            self._finish_input(self.last_frame.input)
            self._job.advance_to(source.index)
        if self._track_counter:
            detections = self._track_counter.update(frame, detections)
        for sink in self._sinks:
            sink(frame, detections)
        self._job.flush_files()
        self._has_failed = False
        self.last_frame, self.last_detections, progress = frame, detections, self._job.progress
        progress.frame_count += 1
        progress.object_count += len(detections)
        progress.capped_count += len(detections) == self._nms.max_detections
        if source.kind == "image":
            page = f", page {frame.number} of {frame.total}" if frame.number else ""
            log.info(f"{source.label}{page}: {format_class_counts(detections)}")
        elif frame.number == 1 and source.kind == "video":
            log.info(source.label)

    def draw_frame(self, frame: Frame, detections: Detections) -> Image:
        """Return a copy of `frame.image` with the boxes, and any lines and regions, drawn on it."""
        config = self._config
        image = frame.image.copy()
        if self._track_counter:
            self._track_counter.draw_totals(frame, image, config.line_thickness)
        return draw_detections(image, detections, config.line_thickness, not config.hide_labels, not config.hide_conf)

    def _finish_input(self, source: Input) -> None:
        """Finalize the outputs of the file `source`. Files are read in order, so it has no more frames."""
        self._open_videos.close()
        self._videos.clear()
        if self._track_counter:
            self._track_counter.end_sequence(source)

    def _write_annotated_frame(self, frame: Frame, detections: Detections) -> None:
        source = frame.input
        if source.kind == "image":
            save_image(self._directory, frame.file_name, self.draw_frame(frame, detections))
            return
        if source not in self._videos:
            from yolocs.io.video import VideoWriter

            # A live recording can be played while it grows. Any other MP4 file is unusable until it is closed.
            open_path = self._directory.write_in_place if source.kind == "stream" else self._directory.stage_file
            path = self._open_videos.enter_context(open_path(f"{source.stem}.mp4"))
            self._videos[source] = self._open_videos.enter_context(closing(VideoWriter(path, frame)))
        self._videos[source].write(self.draw_frame(frame, detections), frame.seconds)

    def _write_labels(self, frame: Frame, detections: Detections) -> None:
        config, shape = self._config, (frame.image.shape[0], frame.image.shape[1])
        write_labels(self._directory, frame.stem, detections, shape, config.save_conf, config.save_format == 1)

    def _write_crops(self, frame: Frame, detections: Detections) -> None:
        for name in self._previous_crops.get(frame.stem) or ():  # stale crops would be mistaken for this run's
            self._directory.remove(name)
        save_crops(self._directory, frame.stem, crop_boxes(frame.image, detections.xyxy), detections.class_name)

    def _write_csv(self, frame: Frame, detections: Detections) -> None:
        source = frame.input
        file = os.path.basename(source.label)
        file = escape_csv_formula(file if os.path.splitext(file)[0] == source.stem else source.label)
        tracks = [[]] * len(detections) if detections.tracker_id is None else detections.tracker_id[:, None].tolist()
        for (box, score, _), name, track in zip(detections, detections.class_name, tracks, strict=True):
            corners = (f"{value:.1f}" for value in box)
            self._csv.writerow([file, escape_csv_formula(name), f"{score:.4f}", frame.number or "", *corners, *track])

    def _write_jsonl(self, frame: Frame, detections: Detections) -> None:
        self._jsonl.write_record(to_frame_record(frame, detections))

    def _write_parquet(self, error_type: type[BaseException] | None, *_: object) -> None:
        """Convert the records at the end, or on Ctrl-C. After any other error, the last one may be incomplete."""
        if error_type in (None, KeyboardInterrupt):
            self._jsonl.flush()
            with self._directory.stage_file("predictions.parquet") as path:
                convert_to_parquet(self._jsonl.path, path, self._config.is_tracking)


def should_save_labels(config: DetectConfig) -> bool:
    """Return whether to write label files. `--save-conf` and `--save-format` imply `--save-txt`."""
    return bool(config.list_changed_flags("save_txt", "save_conf", "save_format"))
