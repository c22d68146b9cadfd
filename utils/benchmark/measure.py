"""Runs commands alternately, and reports their median times and ratios."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

MEMORY_POLL_SECONDS = 0.5


@dataclass
class Measurement:
    """The time, CPU use, output and peak memory of one execution."""

    seconds: float = 0.0
    """The duration of the whole command, unless the suite replaces it with that of one unit of work."""
    cores_used: float = 0.0
    output: str = ""
    host_bytes: int = 0
    gpu_bytes: int = 0


def read_gpu_memory(gpu: str) -> int:
    """Return the bytes in use on the GPU with index `gpu`."""
    query = ["nvidia-smi", f"--id={gpu}", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query)) << 20


def measure_command(command: Sequence[object], directory: Path, gpu: str | None = None) -> Measurement:
    """Run `command` in `directory`, and measure its time and its peak memory on the host and on GPU `gpu`."""
    measurement, finished = Measurement(), threading.Event()

    def watch_memory(process: psutil.Process) -> None:
        while not finished.wait(MEMORY_POLL_SECONDS):
            with contextlib.suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                # PSS counts shared pages once, but is too slow to read for every short run.
                sizes = [member.memory_full_info().pss for member in tree] if tree[1:] else [process.memory_info().rss]
                measurement.host_bytes = max(measurement.host_bytes, sum(sizes))
            if gpu:
                measurement.gpu_bytes = max(measurement.gpu_bytes, read_gpu_memory(gpu))

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start, start_cpu_time = time.perf_counter(), sum(os.times()[2:4])
        process = subprocess.Popen(
            [*map(str, command)], cwd=directory, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        threading.Thread(target=watch_memory, args=(psutil.Process(process.pid),)).start()
        try:
            status = process.wait()
        finally:
            finished.set()
        measurement.seconds = time.perf_counter() - start
        measurement.cores_used = (sum(os.times()[2:4]) - start_cpu_time) / measurement.seconds
        log.seek(0)
        measurement.output = log.read()
    if status:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{measurement.output[-3000:]}")
    return measurement


def compare_tools(
    title: str, benchmarks: dict[str, Callable[[], Measurement]], repeats: int, image_count: int | None = None
) -> list[dict[str, Any]]:
    """Run each of `benchmarks` once in each of `repeats` rounds, print a table, and return one record per benchmark.

    A record's `ratio` is its median time divided by the first benchmark's. `image_count` gives the images per second.
    """
    measurements: dict[str, list[Measurement]] = {name: [] for name in benchmarks}
    for _ in range(repeats):
        for name, benchmark in benchmarks.items():
            measurements[name].append(benchmark())
    medians = {name: statistics.median(run.seconds for run in runs) for name, runs in measurements.items()}
    baseline_seconds = next(iter(medians.values()))
    records = []
    print(f"\n{title}\n{'':<28}{'seconds':>10}{'images/s':>10}{'ratio':>8}{'cores':>7}{'host GB':>9}{'GPU GB':>8}")
    for name, runs in measurements.items():
        record: dict[str, Any] = {"work": title, "tool": name, "seconds": medians[name]}
        record["ratio"] = medians[name] / baseline_seconds
        record["images_per_second"] = image_count / medians[name] if image_count else None
        record["cores_used"] = statistics.median(run.cores_used for run in runs)
        record["host_gb"] = max(run.host_bytes for run in runs) / 1e9 or None
        record["gpu_gb"] = max(run.gpu_bytes for run in runs) / 1e9 or None
        records.append(record | {"trials": [run.seconds for run in runs], "cores": len(os.sched_getaffinity(0))})
        formats = {
            "seconds": "10.4g",
            "images_per_second": "10.1f",
            "ratio": "8.2f",
            "cores_used": "7.1f",
            "host_gb": "9.2f",
            "gpu_gb": "8.2f",
        }
        cells = (
            format(record[key], spec) if record[key] else " " * int(spec.split(".")[0]) for key, spec in formats.items()
        )
        print(f"{name:<28}{''.join(cells)}", flush=True)
    return records
