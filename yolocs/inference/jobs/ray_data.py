"""`detect --ray`: Ray Data's workers decode the inputs and run the model, and this process gets the results in order.

Only this process writes, so the outputs, the tracking and the checkpoints are those of a job without Ray.
"""

import itertools
import logging
import os
import pickle
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from yolocs.config.detect_settings import DetectConfig
from yolocs.inference.detector import Detector
from yolocs.inference.predictor import InferenceRequest
from yolocs.io.frame_reader import InputError, read_frames
from yolocs.io.sources import Frame, Input
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.host import cpu_count, tune_process
from yolocs.runtime.log import format_count, setup_logging
from yolocs.runtime.plugins import LOADED_FILES
from yolocs.structures import Detections

MAX_IMAGES_PER_TASK, MIN_TASKS_PER_WORKER = 256, 8
TASKS_PER_DATASET = 2048
"""A longer job runs as several datasets in turn, which bounds the part of the input list that Ray holds."""
RESULTS_PER_ROW = 256
_LOCAL_OPTIONS = {"_system_config": {"worker_niceness": 0}}
"""At Ray's default niceness of 15, any other busy process starves the workers."""
_CLUSTER_VARIABLE = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


@dataclass(frozen=True)
class RayCluster:
    """A connection to Ray, and the workers to request from it."""

    ray: Any
    worker_count: int
    has_gpus: bool

    def describe_workers(self) -> str:
        """Format the workers for the log."""
        return f"Ray, {format_count(self.worker_count, 'worker')} with one {'GPU' if self.has_gpus else 'core'} each"

    def detect_inputs(
        self,
        inputs: Iterable[Input],
        input_count: int,
        config: DetectConfig,
        detector: Detector,
        nms: NonMaxSuppression,
        on_error: Callable[[YolocsError], None],
    ) -> Generator[tuple[Frame, Detections]]:
        """Yield each frame of `inputs` with its detections, in order. A frame has its shape, but not its pixels.

        Args:
            inputs: Files that every worker can read at the same location.
            input_count: The number of `inputs`.
            config: The job's settings.
            detector: The model, which the workers load from the same path.
            nms: The resolved thresholds and classes.
            on_error: Receives the error of each input that cannot be read.
        """
        settings = config.to_detector_keywords()
        settings |= {
            "weights": detector.weights,
            "plugin": list(LOADED_FILES),
            "device": "" if self.has_gpus else "cpu",
        }
        settings |= dict.fromkeys(("conf_thres", "classes", "data"))  # `nms` and `detector.names` replace these
        task_size = max(1, min(MAX_IMAGES_PER_TASK, input_count // (self.worker_count * MIN_TASKS_PER_WORKER)))
        for tasks in _iterate_datasets(_split_tasks(inputs, task_size), self.ray):
            dataset = tasks.map_batches(
                _Worker,
                fn_constructor_args=(settings, nms, config.vid_stride),
                batch_size=None,
                compute=self.ray.data.ActorPoolStrategy(size=self.worker_count),
                **{"num_gpus": 1} if self.has_gpus else {"num_cpus": 1},
            )
            for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
                for result in itertools.chain.from_iterable(pickle.loads(row.as_py()) for row in batch["results"]):
                    match result:
                        case InputError():
                            on_error(result)
                        case YolocsError():
                            raise YolocsError(f"a Ray worker failed: {result}")
                        case frame, shape, detections:
                            image = np.broadcast_to(np.uint8(0), shape)
                            yield replace(frame, image=image), replace(detections, names=detector.names)


def apply_ray_defaults(config: DetectConfig) -> DetectConfig:
    """Return `config` with the outputs of a job on Ray. Raise for flags that such a job cannot honor."""
    if not config.ray:
        if config.ray_workers:
            raise YolocsError("--ray-workers would do nothing without --ray")
        return config
    if flags := config.list_changed_flags("save_crop", "save_dataset", "view_img"):
        raise YolocsError(f"{flags[0]} cannot be combined with --ray, whose workers return detections and no pixels")
    if config.device.strip().lower() not in ("", "cpu", "cuda"):
        advice = "give cpu or cuda, and select GPUs with CUDA_VISIBLE_DEVICES or --ray-workers"
        raise YolocsError(f"--device {config.device}: Ray assigns the devices; {advice}")
    return replace(config, nosave=True, save_parquet=True)


@contextmanager
def connect_to_ray(config: DetectConfig) -> Iterator[RayCluster]:
    """Connect to the cluster at `config.ray`, or start a local one. A caller's own connection is used and left open."""
    ray = import_extra("ray")
    import_extra("ray.data")
    is_owner = not ray.is_initialized()
    try:
        if is_owner:
            _initialize_ray(ray, config)
        context = ray.data.DataContext.get_current().copy()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        with ray.data.DataContext.current(context):
            yield _plan_workers(ray, config)
    finally:
        if is_owner:
            ray.shutdown()


def _initialize_ray(ray: Any, config: DetectConfig) -> None:
    if config.ray.startswith("ray://"):
        raise YolocsError("Ray Data does not support ray:// addresses; run on a cluster node, with HOST:PORT or auto")
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    sigterm_handler = signal.getsignal(signal.SIGTERM)
    try:
        if config.ray == "local":
            _start_local_ray(ray, max(cpu_count(), config.ray_workers or 1))
        else:
            ray.init(config.ray, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise YolocsError(f"--ray {config.ray}: cannot connect: {str(error).strip().splitlines()[0]}") from None
    if sigterm_handler is not None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, sigterm_handler)  # Ray's handler exits without finalizing the outputs


def _start_local_ray(ray: Any, core_count: int) -> None:
    """Start a Ray that uses only the loopback interface. `ray.init` has no public option for either change here.

    Its API server starts even without the dashboard, and queries cloud metadata addresses even with usage reporting
    off. And unless clusters are disabled, as they are on macOS, it replaces 127.0.0.1 with a routable address.
    """
    from unittest.mock import patch

    previous_value, os.environ[_CLUSTER_VARIABLE] = os.environ.get(_CLUSTER_VARIABLE), "0"  # for child processes
    try:
        with (
            patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
            patch("ray._private.node.Node.start_api_server"),
        ):
            ray.init(
                "local", num_cpus=core_count, include_dashboard=False, logging_level=logging.ERROR, **_LOCAL_OPTIONS
            )
    finally:
        del os.environ[_CLUSTER_VARIABLE]
        os.environ.update({_CLUSTER_VARIABLE: previous_value} if previous_value else {})


def _plan_workers(ray: Any, config: DetectConfig) -> RayCluster:
    """Choose one worker per GPU, or else per core. An explicit count may be higher, for a cluster that autoscales."""
    resources, device = ray.cluster_resources(), config.device.strip().lower()
    has_gpus = device == "cuda" or (not device and resources.get("GPU", 0) >= 1)
    kind = "GPU" if has_gpus else "CPU"
    available = int(resources.get(kind, 0))
    worker_count = config.ray_workers or available
    if not worker_count or (config.ray == "local" and worker_count > available):
        raise YolocsError(f"Ray has {format_count(available, kind)}, and each worker needs one")
    return RayCluster(ray, worker_count, has_gpus)


def _split_tasks(inputs: Iterable[Input], task_size: int) -> Iterator[tuple[Input, ...]]:
    """Group consecutive images by `task_size`. Each video is a task of its own."""
    for kind, group in itertools.groupby(inputs, key=lambda source: source.kind):
        yield from itertools.batched(group, task_size if kind == "image" else 1)


def _iterate_datasets(tasks: Iterator[tuple[Input, ...]], ray: Any) -> Iterator[Any]:
    """Yield datasets of up to `TASKS_PER_DATASET` blocks, with one pickled task in each."""
    arrow = import_extra("pyarrow")
    blocks = (arrow.table({"inputs": [pickle.dumps(task)]}) for task in tasks)
    yield from (ray.data.from_blocks(list(group)) for group in itertools.batched(blocks, TASKS_PER_DATASET))


class _Worker:
    """A Ray actor that holds one model. Ray restarts it if it dies, and repeats its unfinished tasks."""

    def __init__(self, settings: dict[str, Any], nms: NonMaxSuppression, stride: int) -> None:
        tune_process()
        setup_logging()
        self._stride, self._error = stride, None
        try:
            self._predictor = replace(Detector(**settings).build_predictor(), nms=nms)
        except (YolocsError, OSError) as error:  # returned as a result, so that it is reported without a traceback
            self._error = YolocsError(str(error))

    def __call__(self, batch: dict[str, Any]) -> Iterator[dict[str, list[bytes]]]:
        inputs = [source for task in batch["inputs"] for source in pickle.loads(task)]
        for results in itertools.batched([self._error] if self._error else self._detect(inputs), RESULTS_PER_ROW):
            yield {"results": [pickle.dumps(results)]}

    def _detect(self, inputs: list[Input]) -> Iterator[Any]:
        """Yield a tuple per frame, and the error of each unreadable input before the frames of any later input."""
        predictor, errors = self._predictor, list[YolocsError]()
        frames = read_frames(inputs, self._stride, 0, errors.append, predictor.backend.info.intensity_range)
        requests = (InferenceRequest.from_image(frame, frame.image) for frame in frames)
        for frame, detections in predictor.run(predictor.group_requests(requests)):
            while errors:
                yield errors.pop(0)
            yield replace(frame, image=None), frame.image.shape, detections
        yield from errors
