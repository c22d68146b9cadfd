"""Worker processes that fill shared buffers.

Each worker is a new interpreter that imports only what its function needs. Unlike `multiprocessing`, this never runs
the user's script again, works in a daemonic process, and needs no fork of a process that has threads. A worker exits
when its standard input closes, which the kernel guarantees when the parent dies.
"""

import io
import itertools
import logging
import logging.handlers
import os
import pickle
import queue
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.host import build_python_environment, tune_process
from yolocs.runtime.log import log
from yolocs.runtime.shared_buffer import SharedBuffer

ALIGNMENT_BYTES = 64
SINGLE_THREADED = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


class WorkerPool[Request, Result]:
    """Runs `function(request, output)` in `worker_count` processes, for callers on any number of threads.

    Args:
        function: A picklable callable. All workers share one copy of the NumPy arrays that it holds.
        worker_count: The number of processes.
        output_bytes: The length of each worker's `output`, a uint8 array that the function writes bulk results to.
    """

    def __init__(
        self, function: Callable[[Request, NDArray[np.uint8]], Result], worker_count: int, output_bytes: int
    ) -> None:
        self._processes: list[subprocess.Popen[bytes]] = []
        self._idle_workers: queue.SimpleQueue[tuple[subprocess.Popen[bytes], SharedBuffer]] = queue.SimpleQueue()
        payload, spans, descriptors = _serialize_function(function)
        for _ in range(worker_count):
            output = SharedBuffer.allocate(output_bytes)
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=build_python_environment() | SINGLE_THREADED,
                pass_fds=[*descriptors, *payload.descriptors, *output.descriptors],
                start_new_session=True,  # Ctrl-C goes to the parent alone, which then closes the pool.
            )
            self._processes.append(process)
            _send_message(process.stdin, (payload, spans, output))
            self._idle_workers.put((process, output))

    @contextmanager
    def call(self, request: Request) -> Iterator[tuple[Result, NDArray[np.uint8]]]:
        """Wait for an idle worker, and yield its result and its output array, which is valid only inside the block."""
        process, output = self._idle_workers.get()
        try:
            assert process.stdout
            try:
                _send_message(process.stdin, request)
                result, error, records = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                raise YolocsError(_describe_exit(process.wait())) from None
            for record in records:
                if log.isEnabledFor(record.levelno):
                    log.handle(record)
            if error:
                raise error
            yield result, output.array
        finally:
            self._idle_workers.put((process, output))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            with suppress(BrokenPipeError), process:  # Closes the pipes, and waits for the exit status.
                pass


class _SharingPickler(pickle.Pickler):
    """Collects the memory of NumPy arrays, and the descriptors of shared buffers, instead of copying their bytes."""

    def __init__(self, file: io.BytesIO) -> None:
        self.array_buffers: list[pickle.PickleBuffer] = []
        self.descriptors: list[int] = []
        super().__init__(file, protocol=5, buffer_callback=self.array_buffers.append)

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, SharedBuffer):
            self.descriptors += value.descriptors
        return NotImplemented


def _serialize_function(function: object) -> tuple[SharedBuffer, list[slice], list[int]]:
    """Return a buffer with the pickle and then its arrays, the span of each, and the descriptors that it refers to."""
    pickler = _SharingPickler(file := io.BytesIO())
    pickler.dump(function)
    parts = [file.getbuffer(), *(buffer.raw() for buffer in pickler.array_buffers)]
    offsets = [0, *itertools.accumulate(len(part) + -len(part) % ALIGNMENT_BYTES for part in parts)]
    payload = SharedBuffer.allocate(offsets.pop())
    spans = [slice(offset, offset + len(part)) for offset, part in zip(offsets, parts, strict=True)]
    for span, part in zip(spans, parts, strict=True):
        payload.array.data[span] = part
    return payload, spans, pickler.descriptors


def _send_message(pipe: Any, message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _describe_exit(status: int) -> str:
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return f"a data loader worker exited ({cause}). If memory ran out, lower --workers or pass --cache off"


def _serve_requests() -> None:
    """Run in a worker: answer requests from standard input until it closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_process()
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2 if sys.stderr else os.open(os.devnull, os.O_WRONLY), 1)  # Library output must not corrupt the replies.
    log_records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    log.addHandler(logging.handlers.QueueHandler(log_records))
    payload, spans, output = pickle.load(requests)
    pickled_function, *array_buffers = (payload.array.data[span] for span in spans)
    function = pickle.loads(pickled_function, buffers=array_buffers)
    while True:
        request, result, error = pickle.load(requests), None, None
        try:
            result = function(request, output.array)
        except YolocsError as user_error:
            error = YolocsError(str(user_error))
        except Exception:
            error = RuntimeError(f"a data loader worker failed:\n{traceback.format_exc()}")  # type: ignore[assignment]
        _send_message(replies, (result, error, [log_records.get() for _ in range(log_records.qsize())]))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        _serve_requests()
    os._exit(0)
