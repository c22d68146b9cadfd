"""Selects the step mode of a run: from its checkpoint, from cached results, or by benchmarking in child processes."""

import math
import time
from collections.abc import Callable
from functools import partial

import torch

from yolocs.data.loading.augment import CROPS_PER_IMAGE
from yolocs.data.loading.batch_builder import get_crop_size
from yolocs.data.loading.loader import get_target_capacity
from yolocs.runtime.autotune_cache import (
    BenchmarkResult,
    compute_autotune_key,
    load_autotune_results,
    save_autotune_results,
)
from yolocs.runtime.child_process import ChildError, ChildProcess
from yolocs.runtime.log import log
from yolocs.training.autotune.benchmark import Measurement, StepBenchmark, Workload, find_mismatch
from yolocs.training.schedule import Schedule
from yolocs.training.setup import TrainingSetup
from yolocs.training.state import AutotuneResult
from yolocs.training.step_modes import StepMode, list_allowed_modes
from yolocs.training.train_step import TrainStep

MIN_GPU_BATCHES, MIN_GPU_SECONDS = 3_000, 300
MIN_CPU_PIXELS, MIN_CPU_SECONDS = 1e11, 8 * 3600
"""A run that is shorter than this, or has a lower `--time`, is not autotuned. Compilation gains little on a CPU."""
CUDA_GRAPHS_BREAK_EVEN, COMPILE_BREAK_EVEN = 90, 1800
"""The minimum run time in seconds for benchmarking each. A benchmark takes about 20 s, or minutes if it compiles."""
OTHER_PRECISION_FACTOR = 4
"""Multiplies the break-even time of a mode with another precision, which gains less than CUDA graphs or compilation."""
MIN_GAIN = 0.03
"""The fraction of the step time that a mode must save over a simpler mode. A smaller difference could be noise."""
MAX_MEMORY_FRACTION = 0.35
"""CUDA graphs are rejected if the eager step uses more than this fraction of GPU memory. Their memory pool is separate
from the memory of eager steps and validation."""
REFERENCE_TIMEOUT, COMPILE_TIMEOUT, TIMEOUT_MARGIN, TIMEOUT_FACTOR = 900, 900, 60, 3
"""The timeout of a mode is `TIMEOUT_FACTOR` times the duration of the reference benchmark, plus `TIMEOUT_MARGIN`
seconds, plus `COMPILE_TIMEOUT` seconds if it compiles."""
MAX_TIME_FRACTION = 0.25
"""The maximum fraction of the remaining `--time` to spend on autotuning."""


def select_step_mode(
    setup: TrainingSetup, schedule: Schedule, build_step: Callable[..., TrainStep], start_time: float
) -> AutotuneResult:
    """Select the step mode of the run. This is a collective call, and every rank gets the same result.

    Args:
        build_step: Builds the training step from the keyword argument `mode`.
        start_time: The value of `time.monotonic()` when the command started.
    """
    settings, broadcast = setup.settings, setup.distributed.run_on_main_and_broadcast
    modes = list_allowed_modes(settings, setup.device, setup.distributed.world_size)
    stored, batch_count, elapsed = None, schedule.total_batches, time.monotonic() - start_time
    if setup.resumed:
        state = setup.resumed.state
        stored, elapsed = state.step_mode, elapsed + state.seconds
        batch_count = 0 if state.position.finished else batch_count - state.position.batch
    time_limit = broadcast(lambda: 3600 * settings.time - elapsed if settings.time else math.inf)
    should_tune = batch_count > 0 and (settings.speed_trial == "on" or _is_long_run(setup, batch_count, time_limit))
    if len(modes) == 1 or not (should_tune or (stored and stored.key)):
        if modes[0].compiled or modes[0].graphed:
            log.info(f"step:    {modes[0]}")
        return AutotuneResult(modes[0])

    benchmark = StepBenchmark(build_step, _build_workload(setup, schedule), setup.device, torch.get_num_threads())
    autotuner = StepAutotuner(setup, benchmark, modes)
    key = compute_autotune_key(setup.device, autotuner.key, modes)
    if stored and broadcast(lambda: stored.key == key):
        log.info(f"step:    {stored.mode} (from the checkpoint)")
        return stored
    return AutotuneResult(autotuner.tune(batch_count, time_limit), key) if should_tune else AutotuneResult(modes[0])


class StepAutotuner:
    """Benchmarks step modes against the eager step, and caches the results. Every rank must make the same calls."""

    def __init__(self, setup: TrainingSetup, benchmark: StepBenchmark, modes: list[StepMode]) -> None:
        """Load the cached results, unless `--speed-trial on` is set. `modes[0]` is the mode that the flags request."""
        model, settings, distributed = setup.model, setup.settings, setup.distributed
        self._benchmark, self._modes, self._distributed = benchmark, modes, distributed
        self._eager_mode = StepMode(modes[0].precision)
        self._is_forced = is_forced = settings.speed_trial == "on"
        model_key = repr(model), model.input_indices, [parameter.requires_grad for parameter in model.parameters()]
        step_key = settings.recipe, settings.optimizer, settings.sync_bn, [*map(bool, setup.hyp.to_dict().values())]
        task_key = setup.task.get_cache_key(setup.train.names)
        key = compute_autotune_key(setup.device, model_key, task_key, step_key, benchmark.workload, self._eager_mode)
        self.key = key = compute_autotune_key(setup.device, distributed.all_gather(key))
        self._results = {} if is_forced else distributed.run_on_main_and_broadcast(lambda: load_autotune_results(key))
        self._reference: Measurement | None = None
        self._reference_duration, self._deadline = 0.0, math.inf

    def tune(self, batch_count: int, time_limit: float) -> StepMode:
        """Benchmark the modes whose break-even time the run reaches, and return the fastest one with correct results.

        Args:
            batch_count: The number of remaining batches.
            time_limit: The remaining seconds of `--time`, or infinity.
        """
        start_time, eager_mode = time.monotonic(), self._eager_mode
        self._deadline = start_time + MAX_TIME_FRACTION * time_limit
        try:
            if str(eager_mode) not in self._results:
                self._measure_reference()
            duration = min(batch_count * self._results[str(eager_mode)].seconds, time_limit)
            candidates = [mode for mode in self._modes if self._is_forced or duration >= self._get_break_even(mode)]
            for mode in candidates:
                if str(mode) not in self._results:
                    self._evaluate_mode(mode)
        except ChildError as error:
            log.warning(f"the speed trial is skipped, because the benchmark of the eager step failed: {error}")
            log.info(f"step:    {self._modes[0]}")
            return self._modes[0]

        best_mode, speedup = self._select_fastest(candidates), ""
        source = f"benchmarked in {time.monotonic() - start_time:.0f} s" if self._reference else "from cached results"
        if best_mode != eager_mode and (result := self._results.get(str(best_mode))):
            speedup = f", {self._results[str(eager_mode)].seconds / result.seconds:.2f} times as fast as {eager_mode}"
        log.info(f"step:    {best_mode}{speedup} ({source})")
        return best_mode

    def _get_break_even(self, mode: StepMode) -> float:
        """Return the minimum run time, in seconds, that justifies benchmarking `mode`."""
        requested = self._modes[0]
        if mode == requested:
            return 0
        compile_break_even = MIN_CPU_SECONDS if self._benchmark.device.type == "cpu" else COMPILE_BREAK_EVEN
        seconds = compile_break_even if mode.compiled and not requested.compiled else CUDA_GRAPHS_BREAK_EVEN
        return seconds * (1 if mode.precision == requested.precision else OTHER_PRECISION_FACTOR)

    def _select_fastest(self, modes: list[StepMode]) -> StepMode:
        """Return the fastest of `modes` that passed, or the eager mode if the requested one failed and none passed."""
        best_mode, best_seconds = self._modes[0], math.inf
        for mode in modes:
            seconds, failure, _ = self._results.get(str(mode), BenchmarkResult(math.inf))
            if not failure and seconds < (1 - MIN_GAIN) * best_seconds:
                best_mode, best_seconds = mode, seconds
        if self._results.get(str(best_mode), BenchmarkResult()).failure:
            log.warning(f"{best_mode} did not pass the speed trial. To use it anyway, pass --speed-trial off")
            return self._eager_mode
        return best_mode

    def _measure_reference(self) -> Measurement:
        """Benchmark the eager mode, whose results and duration are the reference for the other modes."""
        log.info("trial:   benchmarking the step modes and caching the results; --speed-trial off skips this")
        if self._benchmark.device.type == "cuda":
            torch.cuda.empty_cache()
        start_time = time.monotonic()
        self._reference = reference = self._measure_in_child(self._eager_mode, REFERENCE_TIMEOUT)
        self._reference_duration = time.monotonic() - start_time
        self._record_result(self._eager_mode, BenchmarkResult(reference.seconds))
        return reference

    def _evaluate_mode(self, mode: StepMode) -> None:
        """Benchmark `mode`, compare its tensors with the reference, and record the result."""
        if self._is_past_deadline():
            return
        reference = self._reference or self._measure_reference()
        if mode.graphed and max(self._distributed.all_gather(reference.memory_fraction)) > MAX_MEMORY_FRACTION:
            failure = f"the eager step uses over {MAX_MEMORY_FRACTION:.0%} of GPU memory"
            self._record_result(mode, BenchmarkResult(failure=failure, is_transient=True))
            return
        if mode.compiled and not mode.graphed:
            log.info("         compiling, which takes a few minutes")
        timeout = TIMEOUT_FACTOR * self._reference_duration + TIMEOUT_MARGIN + COMPILE_TIMEOUT * mode.compiled
        try:
            actual = self._measure_in_child(mode, timeout)
            mismatch = find_mismatch(actual.samples, reference.samples, reference.perturbed_samples)
            result = BenchmarkResult(actual.seconds, mismatch)
        except ChildError as error:
            if self._is_past_deadline():  # The mode did not cause this failure, so it is not recorded.
                log.info(f"         {mode!s:<30}stopped: the speed trial has used {MAX_TIME_FRACTION:.0%} of --time")
                return
            result = BenchmarkResult(failure=str(error), is_transient=True)
        self._record_result(mode, result)

    def _is_past_deadline(self) -> bool:
        return any(self._distributed.all_gather(time.monotonic() >= self._deadline))

    def _measure_in_child(self, mode: StepMode, timeout: float) -> Measurement:
        """Benchmark `mode` in one child process per rank, for at most `timeout` seconds.

        If any child fails, all of them are terminated, and every rank raises the same `ChildError`.
        """
        distributed, measurement, failure = self._distributed, None, ""
        group_id = distributed.generate_shared_id()
        measure = partial(self._benchmark.measure_mode, mode, mode == self._eager_mode, group_id)
        try:
            child = ChildProcess(measure, min(timeout, max(0, self._deadline - time.monotonic())))
            measurement = child.result(is_cancelled=lambda: distributed.is_signal_set(group_id))
        except ChildError as error:
            failure = str(error)
            distributed.set_signal(group_id)
        if failure := next(filter(None, distributed.all_gather(failure)), ""):
            raise ChildError(failure)
        assert measurement
        return measurement

    def _record_result(self, mode: StepMode, local_result: BenchmarkResult) -> None:
        """Reduce the results of all ranks to the slowest time and any failure, then cache and log that."""
        times, failures, are_transient = zip(*self._distributed.all_gather(local_result), strict=True)
        self._results[str(mode)] = result = BenchmarkResult(max(times), max(failures), any(are_transient))
        if self._distributed.is_main_process:
            save_autotune_results(self.key, self._results)
        summary = f"rejected: {result.failure}" if result.failure else f"{1000 * result.seconds:,.1f} ms per batch"
        log.info(f"         {mode!s:<30}{summary}")


def _is_long_run(setup: TrainingSetup, batch_count: int, time_limit: float) -> bool:
    """Return whether the remaining batches and seconds of the run justify autotuning."""
    if setup.device.type == "cpu":
        pixel_count = batch_count * setup.settings.batch_size * setup.settings.imgsz**2
        return pixel_count >= MIN_CPU_PIXELS and time_limit >= MIN_CPU_SECONDS
    return batch_count >= MIN_GPU_BATCHES and time_limit >= MIN_GPU_SECONDS


def _build_workload(setup: TrainingSetup, schedule: Schedule) -> Workload:
    imgsz, batch_size = setup.settings.imgsz, setup.settings.batch_size // setup.distributed.world_size
    crop_layouts = [(CROPS_PER_IMAGE, get_crop_size(imgsz, setup.model.stride))] if setup.hyp.crop_epochs else []
    # A mosaic contains about twice as many objects as one image.
    target_capacity = get_target_capacity(2 * batch_size * len(setup.train.boxes) // len(setup.train))
    accumulation_steps = schedule.get_values(schedule.total_batches).accumulation_steps
    return Workload((*crop_layouts, (1, imgsz)), batch_size, target_capacity, accumulation_steps)
