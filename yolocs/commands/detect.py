"""The `detect` command."""

import itertools
import math
import os
import shutil
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, chdir, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from yolocs.config.detect_settings import DetectConfig
from yolocs.inference.detector import Detector, ShortJobDetector
from yolocs.inference.jobs import resume
from yolocs.inference.jobs.job import FAILURES_FILE, STATE_DIRECTORY, Job, compute_input_checksum
from yolocs.inference.jobs.ray_data import RayCluster, apply_ray_defaults, connect_to_ray
from yolocs.inference.jobs.record import RECORD_NAME, JobRecord, compute_model_checksum, get_recorded_settings
from yolocs.inference.predictor import describe_model
from yolocs.inference.sinks import DetectionWriter, Sink, should_save_labels
from yolocs.io.frame_reader import InputError, read_frames
from yolocs.io.sources import Frame, Input, InputList, is_url
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import require_extra
from yolocs.runtime.files import format_path, quote_argument
from yolocs.runtime.log import create_progress_bar, format_count, log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.run_directories import create_run_directory, find_latest_checkpoint
from yolocs.runtime.spilling import SpillingDict
from yolocs.runtime.threads import BackgroundWorker
from yolocs.structures import Detections, ModelInfo
from yolocs.visualization.drawing import get_default_thickness

if TYPE_CHECKING:
    from yolocs.inference.viewer import Viewer

DEFAULT_IMAGE_COUNT = 8
MAX_SHORT_JOB_IMAGES = 100
"""Up to this number of images, a faster runtime cannot make up for a slower start."""
DatasetSinkFactory = Callable[[Job, str, tuple[str, ...]], AbstractContextManager[Sink]]


def detect(config: DetectConfig, sink_factory: DatasetSinkFactory | None = None) -> Path:
    """Detect objects in `config.source`, write the enabled outputs, and return the run directory.

    `sink_factory` implements `--save-dataset`, and defaults to `open_dataset_sink`.
    """
    config = apply_ray_defaults(config)
    run_directory, stored_record = (config.resume and resume.find_resumable_run(config)) or (None, None)
    if run_directory and stored_record:
        if stored_record.is_complete:
            return _report_complete_run(config, run_directory, stored_record)
        config = apply_ray_defaults(resume.restore_config(config, stored_record))
    _validate_config(config)
    with chdir(resume.get_base_directory(stored_record)) if stored_record else nullcontext():
        inputs, detector = _load_inputs_and_model(config)
    record = _build_record(config, inputs, detector)
    if stored_record and (record.model_checksum, record.thresholds) != (
        stored_record.model_checksum,
        stored_record.thresholds,
    ):
        changed = "the file of --conf" if record.model_checksum == stored_record.model_checksum else detector.weights
        raise YolocsError(f"{changed} has changed since {run_directory} was started; omit --resume to start a new run")
    record, predictor = stored_record or record, detector.build_predictor()
    log.info(describe_model(detector.weights, predictor.max_shape, predictor.nms, predictor.tiling))
    if predictor.tiling and not config.line_thickness:  # labels sized for the whole image would hide small objects
        config = replace(config, line_thickness=get_default_thickness([predictor.tiling.tile_size] * 2))

    with connect_to_ray(config) if config.ray else nullcontext() as cluster:
        log.info(f"device:  {cluster.describe_workers() if cluster else detector.backend.device_name}")
        counts = ", ".join(format_count(count, kind) for kind, count in record.input_counts.items())
        log.info(f"source:  {counts}" + ("" if config.source else " from the model's validation set"))
        viewer, start = _open_viewer() if config.view_img else None, time.monotonic()
        run_directory = run_directory or _create_run_directory(config, inputs)
        with Job(run_directory, record) as job:
            if stored_record:
                job.resume()
                log.info(f"resume:  {format_path(run_directory)}, at input {record.progress.next_index + 1:,}")
                remaining: Iterable[Input] = resume.iterate_remaining_inputs(run_directory, record, inputs)
            else:
                job.start(remaining := inputs)
            _run_job(job, remaining, config, detector, cluster, viewer, sink_factory)
    progress, max_detections = job.progress, predictor.nms.max_detections
    processed = format_count(progress.frame_count, "image" if list(record.input_counts) == ["image"] else "frame")
    duration = f"{'resumed for' if stored_record else 'in'} {time.monotonic() - start:.1f} s"
    summary = f"{format_count(progress.object_count, 'object')} in {processed}, {duration}"
    log.info(f"{summary}. Results are in {format_path(run_directory)}")
    if progress.capped_count and not config.list_changed_flags("max_det"):
        limit = f"the limit of {max_detections:,} objects"
        log.warning(f"{progress.capped_count:,} of {processed} reached {limit}; --max-det raises it")
    _check_failures(progress.failure_count, record)
    return run_directory


def _run_job(
    job: Job,
    inputs: Iterable[Input],
    config: DetectConfig,
    detector: Detector,
    cluster: RayCluster | None,
    viewer: "Viewer | None",
    sink_factory: DatasetSinkFactory | None,
) -> None:
    """Detect objects in `inputs`, and write the outputs of `job` on a background thread."""
    record, writer = job.record, None
    first_index = record.progress.next_index

    def report_error(error: YolocsError) -> None:
        log.error(str(error))
        worker.submit(job.add_failure, error.source if isinstance(error, InputError) else None, str(error))

    def describe_position() -> str:
        return _describe_position(writer.last_frame if writer else None, record.input_count)

    def log_interrupt() -> None:
        path = format_path(job.output_directory.path)
        if job.is_resumable:
            log.info(f"To continue, repeat the command with --resume {quote_argument(path)}")
        log.warning(f"interrupted {describe_position()}. Partial results are in {path}")

    with _call_on_interrupt(log_interrupt), ExitStack() as stack:
        dataset_sink = None
        if config.save_dataset:
            from yolocs.commands.prelabels import open_dataset_sink

            open_sink = sink_factory or open_dataset_sink
            dataset_sink = stack.enter_context(open_sink(job, config.save_dataset, detector.names))
        writer = stack.enter_context(DetectionWriter(job, config, detector.build_predictor().nms, dataset_sink))
        worker = stack.enter_context(BackgroundWorker())
        total = record.input_count if list(record.input_counts) == ["image"] else None
        bar = stack.enter_context(create_progress_bar("detecting", total, initial=first_index if total else 0))
        results = _detect_inputs(inputs, record.input_count - first_index, config, detector, cluster, report_error)
        for frame, detections in stack.enter_context(closing(results)):
            worker.submit(writer.write, frame, detections)
            if frame.number == 1 and frame.input.kind == "image" and bar.total:
                bar.total += math.ceil(frame.total / config.vid_stride) - 1
            elif frame.number == 1 and frame.input.kind == "video":
                bar.total = bar.n + math.ceil(frame.total / config.vid_stride) if frame.total else None
            bar.update()
            if viewer:
                if config.is_tracking:
                    worker.wait()  # the worker thread assigns the ids, and updates the totals that are drawn
                    detections = writer.last_detections
                if not viewer.show(frame, writer.draw_frame(frame, detections)):
                    break
        else:
            job.is_complete = True
    if not job.is_complete:
        log.info(f"The window was closed {describe_position()}.")


def _detect_inputs(
    inputs: Iterable[Input],
    input_count: int,
    config: DetectConfig,
    detector: Detector,
    cluster: RayCluster | None,
    on_error: Callable[[YolocsError], None],
) -> Generator[tuple[Frame, Detections]]:
    """Yield each frame of `inputs` with its detections. For tracking, they include those of low confidence."""
    settings = {}
    if config.is_tracking:
        from yolocs.inference.tracking.tracker import LOW_CONFIDENCE

        embedded_threshold = detector.backend.nms.score_threshold if detector.backend.nms else 0
        settings["conf"] = min(detector.build_predictor().nms.score_threshold, max(LOW_CONFIDENCE, embedded_threshold))
    if cluster:
        nms = detector.build_predictor(**settings).nms
        yield from cluster.detect_inputs(inputs, input_count, config, detector, nms, on_error)
        return
    intensity_range = detector.backend.info.intensity_range
    with closing(read_frames(inputs, config.vid_stride, config.reconnect_seconds, on_error, intensity_range)) as frames:
        yield from detector.detect_frames(frames, track=False, **settings)


def _validate_config(config: DetectConfig) -> None:
    """Raise for an invalid line or region, or a missing package, before any slow work."""
    if config.is_tracking:
        from yolocs.inference.tracking.counts import validate_zones

        validate_zones(config)
    for package in ["ray"] * bool(config.ray) + ["pyarrow"] * config.save_parquet:
        require_extra(package)


def _load_inputs_and_model(config: DetectConfig) -> tuple[InputList, Detector]:
    inputs = InputList(config.source) if config.source else None
    if inputs and "stream" in inputs.kind_counts and (flags := config.list_changed_flags("resume", "ray")):
        raise YolocsError(f"{flags[0]} needs files, and the source is a live stream")
    _require_model(config)
    settings = config.to_detector_keywords()
    if config.ray:  # this copy only supplies the metadata, and must not occupy a worker's GPU
        settings |= {"device": "cpu", "half": False, "cuda_graphs": "auto"}
    counts = inputs.kind_counts if inputs else {"image": DEFAULT_IMAGE_COUNT}
    is_short_job = list(counts) == ["image"] and counts["image"] <= MAX_SHORT_JOB_IMAGES
    detector = (ShortJobDetector if is_short_job else Detector)(**settings)
    detector.weights = detector.weights.absolute()
    return inputs or _find_validation_images(config.data, detector.backend.info), detector


def _build_record(config: DetectConfig, inputs: InputList, detector: Detector) -> JobRecord:
    settings = get_recorded_settings(config) | {"weights": format_path(detector.weights)}
    thresholds = list(detector.build_predictor().nms.class_thresholds or ())
    checksum = compute_model_checksum(detector.weights)
    return JobRecord(settings, os.getcwd(), checksum, thresholds, dict(inputs.kind_counts))


def _open_viewer() -> "Viewer":
    from yolocs.inference.viewer import Viewer

    return Viewer()


def _report_complete_run(config: DetectConfig, run_directory: Path, record: JobRecord) -> Path:
    """Handle `--resume` of a job that has finished, with the same exit status as when it finished."""
    shutil.rmtree(run_directory / STATE_DIRECTORY, ignore_errors=True)  # the process may have been killed before this
    log.info(f"{format_path(run_directory)} is complete, with {format_count(record.input_count, 'input')}")
    with chdir(resume.get_base_directory(record)):
        source = config.source if is_url(config.source) else config.source and record.settings["source"]
        if source and compute_input_checksum(InputList(source)) != record.input_checksum:
            log.warning("the source has changed since that run started; omit --resume to start a new run")
    _check_failures(record.progress.failure_count, record)
    return run_directory


def _check_failures(failure_count: int, record: JobRecord) -> None:
    if failure_count:
        hint = "" if "stream" in record.input_counts else f"; {FAILURES_FILE} lists the causes"
        input_count = format_count(record.input_count, "input")
        raise YolocsError(f"{failure_count:,} of {input_count} could not be read completely{hint}")


@contextmanager
def _call_on_interrupt(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` on Ctrl-C. Enter this context first, so that the call comes after the outputs have closed."""
    try:
        yield
    except KeyboardInterrupt:
        callback()
        raise


def _describe_position(frame: Frame | None, input_count: int) -> str:
    """Format how far the run got, given the last processed `frame`, such as "after frame 4 of 12 in a.mp4"."""
    if frame is None:
        return "before the first frame"
    position = frame.input.label
    if frame.number:
        position = f"frame {frame.number:,}{f' of {frame.total:,}' if frame.total else ''} in {position}"
    if input_count > 1 and frame.input.kind != "stream":
        position += f" (input {frame.input.index + 1:,} of {input_count:,})"
    return f"after {position}"


def _create_run_directory(config: DetectConfig, inputs: InputList) -> Path:
    """Create the run directory. Raise if it would overwrite `inputs`, or write among their dataset's labels."""

    def iterate_directories(resolve: Callable[[str], str] = str) -> Iterator[str]:
        """Yield each directory that holds an input file once."""
        files = (resolve(source.location) for source in inputs if os.path.isabs(source.location))
        directories: SpillingDict[bool] = SpillingDict()
        for directory, _ in itertools.groupby(map(os.path.dirname, files)):
            directories[directory] = True
        return iter(directories)

    requested = Path(config.project, config.name)
    is_abandoned = bool(config.resume) and _is_abandoned(requested)
    if config.exist_ok:
        resolved = requested.resolve()
        rewritten = ["crops"] * config.save_crop + ["dataset"] * bool(config.save_dataset)
        for source_directory in itertools.chain(iterate_directories(), iterate_directories(os.path.realpath)):
            directory = Path(source_directory).resolve()
            if directory == resolved or any(directory.is_relative_to(resolved / name) for name in rewritten):
                raise YolocsError(f"the results would overwrite their sources in {requested}; choose another --name")
    dataset_directories = []
    for image_directory in (directory + os.sep for directory in iterate_directories()):
        root, separator, split_path = image_directory.rpartition(f"{os.sep}images{os.sep}")
        # Label files from a previous `detect` run do not count as a dataset, so that the command can be repeated.
        if separator and (label_directory := Path(root, "labels", split_path)).is_dir():
            label_names = (path.relative_to(root).as_posix() for path in label_directory.glob("*.txt"))
            if not all(map(OutputDirectory(Path(root)).is_unmodified_output, label_names)):
                dataset_directories += [image_directory, str(label_directory)]
    subdirectories = ["labels"] if should_save_labels(config) else []
    exist_ok = config.exist_ok or is_abandoned
    return create_run_directory(config.project, config.name, exist_ok, dataset_directories, subdirectories)


def _is_abandoned(run_directory: Path) -> bool:
    """Return whether `run_directory` has only what a process leaves if it is killed before it records its job."""
    return all(path.name.startswith(".yolocs-") and path.name != RECORD_NAME for path in run_directory.glob("*"))


def _require_model(config: DetectConfig) -> None:
    """Raise with a download hint if `--weights` is unset and no run has a best.pt."""
    if not config.weights:
        try:
            find_latest_checkpoint("best.pt")
        except YolocsError as error:
            command = f"python detect.py --weights yolox_s.pth --source {quote_argument(config.source or 'image.jpg')}"
            raise YolocsError(f"{error}\nTo download a model that knows COCO's 80 classes: {command}") from None


def _find_validation_images(data: str, info: ModelInfo) -> InputList:
    """Return up to `DEFAULT_IMAGE_COUNT` validation images of `data`, or by default of the model's training dataset."""
    from yolocs.data.discovery.locate import locate_dataset, sample_val_images

    paths = sample_val_images(locate_dataset(data).reference if data else info.data, DEFAULT_IMAGE_COUNT, info.holdout)
    if not paths:
        raise YolocsError("the model's validation images were not found; pass --source")
    return InputList(*paths)
