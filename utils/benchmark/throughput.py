"""Measures a training command's steady rate from its progress bar, so that a peer can stay a black box."""

import contextlib
import math
import os
import pty
import re
import signal
import statistics
import subprocess
import termios
import time
from collections.abc import Sequence
from pathlib import Path

from utils.benchmark.measure import Measurement, read_gpu_memory

WARMUP_BATCHES, TIMED_SECONDS = 60, 6


def measure_training_rate(
    command: Sequence[object], directory: Path, gpu: str, image_count: int, batch_size: int
) -> Measurement:
    """Run `command` in a pseudo-terminal for `TIMED_SECONDS` after `WARMUP_BATCHES` of its first epoch, then kill it.

    The result's `seconds` is the time for an epoch of `image_count` images, by a linear fit to the bar's counts.
    """
    # A bar counts images or batches. The bar of a dataset scan has the same total, but names no loss or GPU memory.
    totals = {image_count, math.ceil(image_count / batch_size), image_count // batch_size}
    pattern = re.compile(rf"(?:epoch 0|\dG).*?\b(\d+)/({'|'.join(map(str, totals))})\b")
    controller, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (50, 200))
    process = subprocess.Popen(
        [*map(str, command)], cwd=directory, stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True
    )
    os.close(terminal)
    measurement, fractions_by_time = Measurement(), {}
    try:
        with contextlib.suppress(OSError):  # Reading raises EIO once the command has exited.
            while text := os.read(controller, 1 << 16).decode(errors="replace"):
                measurement.output += text
                for count, total in pattern.findall(text.replace("\r", "\n"))[-1:]:
                    if (fraction := int(count) / int(total)) * image_count >= WARMUP_BATCHES * batch_size:
                        fractions_by_time[time.perf_counter()] = fraction
                if fractions_by_time and (
                    max(fractions_by_time) - min(fractions_by_time) > TIMED_SECONDS
                    or max(fractions_by_time.values()) > 0.95
                ):
                    measurement.gpu_bytes = read_gpu_memory(gpu)
                    break
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        os.close(controller)
    if not measurement.gpu_bytes or len(fractions_by_time) < 3:
        raise SystemExit(f"{' '.join(map(str, command))} showed too few batches to time:\n{measurement.output[-3000:]}")
    measurement.seconds = (
        1 / statistics.linear_regression(list(fractions_by_time), list(fractions_by_time.values())).slope
    )
    return measurement
