"""Inference with CUDA graphs, and the autotuner that enables them for the batch shapes on which they are faster."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor

from yolocs.nn.conv_merging import copy_and_merge_convs
from yolocs.nn.model import Model, to_input
from yolocs.runtime.autotune_cache import (
    BenchmarkResult,
    compute_autotune_key,
    load_autotune_results,
    save_autotune_results,
)
from yolocs.runtime.child_process import ChildError, ChildProcess
from yolocs.runtime.cuda_graphs import MAX_GRAPHS, CudaGraphs
from yolocs.runtime.device import synchronize
from yolocs.runtime.log import log
from yolocs.structures import Array

BatchShape = tuple[int, ...]
ResultsByMode = dict[str, BenchmarkResult]

MAX_PIXELS = 8 * 640**2
"""The maximum batch size x height x width to autotune. A larger batch saturates a GPU without CUDA graphs."""
MIN_CALL_COUNT = 8
"""The number of calls with one shape after which that shape becomes a candidate for a CUDA graph."""
MAX_TRACKED_SHAPES = 1000
MIN_EAGER_SECONDS = 5
"""The eager inference time on candidate shapes after which a benchmark starts."""
BENCHMARK_TIMEOUT = 180
"""The time limit of the benchmark process, in seconds."""
MIN_FREE_BYTES = 2 << 30
"""The GPU memory needed for the benchmark process's CUDA context and cuDNN workspace."""
TIMED_CALLS, TIMING_ROUNDS = 20, 3
BOX_TOLERANCE, SCORE_TOLERANCE = 0.01, 0.05
"""The limits on the mean box error, as a fraction of the mean box side, and on the maximum score error."""


class CudaGraphRunner:
    """Runs a fused model, with its parallel convolutions merged, as one CUDA graph per repeated batch shape."""

    def __init__(self, model: Model, device: torch.device, dtype: torch.dtype) -> None:
        with torch.inference_mode(False):
            model = copy_and_merge_convs(model).move_to_device(device, dtype)
        self._predict = partial(_compute_predictions, model, dtype)
        self.cuda_graphs, self._lock = CudaGraphs(device), threading.Lock()

    @contextmanager
    def __call__(self, images: Array) -> Iterator[Tensor]:
        """Yield (batch, n, 5 + classes) predictions for uint8 `images`. They are valid only within the context."""
        with self._lock:
            yield self.cuda_graphs.run(self._predict, torch.from_numpy(images))


@dataclass
class CudaGraphAutotuner:
    """Counts eager calls, and benchmarks CUDA graphs for repeated shapes in a background process."""

    model: Model
    device: torch.device
    dtype: torch.dtype

    def __post_init__(self) -> None:
        self._call_counts: Counter[BatchShape] = Counter()
        self._pending_batches: dict[BatchShape, Array] = {}
        """One example batch for each candidate shape that has not been benchmarked."""
        self._eager_seconds = 0.0
        self._running: tuple[ChildProcess[list[ResultsByMode]], list[BatchShape]] | None = None
        self._candidate_count = 0
        self._lock = threading.Lock()
        self.enabled_shapes: set[BatchShape] = set()
        self.runner: CudaGraphRunner | None = None
        """The runner for `enabled_shapes`, or None while that set is empty."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the constructor's arguments, since a copy cannot share the child process or the CUDA graphs."""
        return CudaGraphAutotuner, (self.model, self.device, self.dtype)

    def record_call(self, images: Array, seconds: float) -> None:
        """Record an eager call on `images` that took `seconds`, and start or collect a benchmark if one is due."""
        shape = images.shape
        with self._lock:
            if self._running and self._running[0].done:
                self._finish_benchmark(*self._running)
            can_track = shape in self._call_counts or len(self._call_counts) < MAX_TRACKED_SHAPES
            if math.prod(shape[:3]) > MAX_PIXELS or not can_track:
                return
            self._call_counts[shape] += 1
            if self._call_counts[shape] == MIN_CALL_COUNT and self._candidate_count < MAX_GRAPHS:
                self._candidate_count += 1
                if results := load_autotune_results(self._get_cache_key(shape)):
                    self._apply_results(shape, results)
                else:
                    self._pending_batches[shape] = images.copy()
            if shape in self._pending_batches and not self._running:
                self._eager_seconds += seconds
                if self._eager_seconds >= MIN_EAGER_SECONDS:
                    self._start_benchmark()

    def _start_benchmark(self) -> None:
        batches, self._pending_batches, self._eager_seconds = self._pending_batches, {}, 0.0
        if not _has_free_memory(self.device):
            return
        call = partial(benchmark_cuda_graphs, self.model, self.device, self.dtype, list(batches.values()))
        try:
            self._running = ChildProcess(call, BENCHMARK_TIMEOUT), list(batches)
        except ChildError as error:
            log.info(f"The CUDA graph benchmark could not start: {error}")

    def _finish_benchmark(self, child: ChildProcess[list[ResultsByMode]], shapes: list[BatchShape]) -> None:
        self._running = None
        try:
            all_results = child.result()
        except ChildError as error:
            all_results = [{"graphs": BenchmarkResult(failure=str(error), is_transient=True)}] * len(shapes)
        for shape, results in zip(shapes, all_results, strict=True):
            save_autotune_results(self._get_cache_key(shape), results)
            self._apply_results(shape, results)

    def _apply_results(self, shape: BatchShape, results: ResultsByMode) -> None:
        """Enable CUDA graphs for `shape` if `results` show that they are correct and faster, and log the decision."""
        eager, graphed = (results.get(name, BenchmarkResult()) for name in ("eager", "graphs"))
        if graphed.failure or not 0 < graphed.seconds < eager.seconds:
            reason = graphed.failure or f"{1000 * graphed.seconds:.1f} ms, against {1000 * eager.seconds:.1f} ms eager"
            log.info(f"CUDA graphs disabled for shape {shape[:3]}: {reason}")
            return
        log.info(f"CUDA graphs enabled for shape {shape[:3]}: {eager.seconds / graphed.seconds:.1f} times as fast")
        self.runner = self.runner or CudaGraphRunner(self.model, self.device, self.dtype)
        self.enabled_shapes.add(shape)

    def _get_cache_key(self, shape: BatchShape) -> str:
        return compute_autotune_key(self.device, self._model_description, self.dtype, shape)

    @cached_property
    def _model_description(self) -> str:
        return repr((self.model, self.model.input_indices))


@torch.inference_mode()
def benchmark_cuda_graphs(
    model: Model, device: torch.device, dtype: torch.dtype, batches: list[Array]
) -> list[ResultsByMode]:
    """Time the eager model and its CUDA graph on each of `batches`, and verify that their predictions match.

    Returns:
        For each batch, its results under the keys "eager" and "graphs".
    """
    runner, results = CudaGraphRunner(model, device, dtype), []

    def eager(images: Array) -> Tensor:
        return _compute_predictions(model, dtype, torch.from_numpy(images).to(device))

    def graphed(images: Array) -> Tensor:
        with runner(images) as predictions:
            return predictions

    for images in batches:
        altered = 255 - images[:, ::-1]  # The last two calls below are replays, and must have different inputs.
        matches = [_is_close(graphed(batch), eager(batch)) for batch in (images, images, altered, images)]
        failure = runner.cuda_graphs.failure or ("" if all(matches) else "their results differ from eager mode's")
        timings = [[_time_call(call, images, device) for call in (eager, graphed)] for _ in range(TIMING_ROUNDS)]
        eager_seconds, graph_seconds = map(min, zip(*timings, strict=True))
        results.append({"eager": BenchmarkResult(eager_seconds), "graphs": BenchmarkResult(graph_seconds, failure)})
    return results


def _compute_predictions(model: Model, dtype: torch.dtype, images: Tensor) -> Tensor:
    """Return the predictions for (batch, height, width, 3) uint8 `images` on the device, with no host sync."""
    return model.head.decode(model(to_input(images, dtype)))


def _is_close(actual: Tensor, expected: Tensor) -> bool:
    errors = (actual - expected).abs()
    boxes_match = errors[..., :4].mean() <= BOX_TOLERANCE * expected[..., 2:4].mean()
    return bool(boxes_match and errors[..., 4:].max() <= SCORE_TOLERANCE)


def _time_call(call: Callable[[Array], Tensor], images: Array, device: torch.device) -> float:
    """Return the mean duration of `call(images)` in seconds."""
    synchronize(device)
    start = time.perf_counter()
    for _ in range(TIMED_CALLS):
        call(images)
    synchronize(device)
    return (time.perf_counter() - start) / TIMED_CALLS


def _has_free_memory(device: torch.device) -> bool:
    """Return whether the benchmark process can run without taking GPU memory that this process may need."""
    return torch.cuda.mem_get_info(device)[0] > MIN_FREE_BYTES + 3 * torch.cuda.memory_reserved(device)
