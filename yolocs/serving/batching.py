"""Dynamic batching: merges the forward passes of concurrent requests."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from yolocs.inference.backends import Backend, limit_batch_size
from yolocs.runtime.threads import ThreadPool, get_cpu_concurrency
from yolocs.structures import Array


@dataclass(eq=False)
class _PredictCall:
    """The arguments and the result of one call of `BatchingBackend.predict`."""

    images: Array
    min_objectness: float
    result: Future[list[Array]] = field(default_factory=Future)


class BatchingBackend:
    """A `Backend` that any number of threads can call. Calls that are queued together share a forward pass.

    A call never waits for a batch to fill. A single call runs at once on every core. When several are queued, the
    wrapped backend runs in its concurrent mode, until the queue is empty.

    Args:
        backend: The backend to wrap. Its other attributes are delegated.
        max_batch_size: The limit on the images of a merged batch.
        observe_batch: Receives the number of images in each forward pass.
    """

    def __init__(self, backend: Backend, max_batch_size: int, observe_batch: Callable[[int], None]) -> None:
        self._backend, self._max_batch_size, self._observe_batch = backend, max_batch_size, observe_batch
        self._queue: list[_PredictCall] = []
        self._running_count = 0
        self._is_closed = self._is_drained = False
        self._condition = threading.Condition()
        self._scheduler = threading.Thread(target=self._run_scheduler, name="yolocs-batching", daemon=True)
        self._scheduler.start()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def predict(self, images: Array, min_objectness: float) -> list[Array]:
        """Implement `Backend.predict`. The batch uses its lowest `min_objectness`, which the interface permits."""
        call = _PredictCall(images, min_objectness)
        with self._condition:
            if self._is_closed:
                raise RuntimeError("cannot call predict() after close()")
            self._queue.append(call)
            self._condition.notify()
        return call.result.result()

    @contextmanager
    def enable_concurrency(self) -> Iterator[int]:
        """Implement `Backend.enable_concurrency`. The wrapped backend's mode depends only on the queue length."""
        yield 2 * get_cpu_concurrency()[0]

    def close(self) -> None:
        """Finish the queued calls, and stop the scheduler thread."""
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
        self._scheduler.join()

    def _run_scheduler(self) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._queue or self._is_closed)
                if not self._queue:
                    return
                single_call = self._queue.pop() if len(self._queue) == 1 else None
            if single_call:
                self._run_batch([single_call])
                continue
            try:
                self._drain_concurrently()
            except Exception as error:  # Without the scheduler, every later call would block.
                with self._condition:
                    while self._queue:
                        self._queue.pop().result.set_exception(error)

    def _drain_concurrently(self) -> None:
        self._is_drained = False
        with self._backend.enable_concurrency() as thread_count:
            if thread_count == 1:  # cuDNN caches its plans per thread, so a GPU is used by the scheduler thread only.
                return self._drain_queue(1)
            with ThreadPool(thread_count) as pool:  # torch applies the divided thread count to new threads only.
                for _ in range(thread_count):
                    pool.submit(self._drain_queue, thread_count)

    def _drain_queue(self, thread_count: int) -> None:
        """Run batches on one of `thread_count` threads. All of them return once no call is queued or running."""
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._queue or not self._running_count)
                if self._is_drained or not self._queue:
                    self._is_drained = True  # Otherwise, a new call could keep only some of the threads running.
                    self._condition.notify_all()
                    return
                calls = self._dequeue_batch(thread_count - self._running_count)
                self._running_count += 1
            self._run_batch(calls)
            with self._condition:
                self._running_count -= 1

    def _run_batch(self, calls: list[_PredictCall]) -> None:
        try:
            images = calls[0].images if len(calls) == 1 else np.concatenate([call.images for call in calls])
            self._observe_batch(len(images))
            predictions = iter(self._backend.predict(images, min(call.min_objectness for call in calls)))
            results = [[next(predictions) for _ in call.images] for call in calls]
        except Exception as error:
            for call in calls:
                call.result.set_exception(error)
        else:
            for call, result in zip(calls, results, strict=True):
                call.result.set_result(result)

    def _dequeue_batch(self, idle_thread_count: int) -> list[_PredictCall]:
        """Remove and return the oldest call and later ones of its shape, leaving a shard for each other idle thread."""
        calls = [self._queue[0]]
        height, width = shape = calls[0].images.shape[1:3]
        free_count = limit_batch_size(self._backend, (height, width), self._max_batch_size) - len(calls[0].images)
        for call in self._queue[1:]:
            if len(calls) * idle_thread_count >= len(self._queue):
                break
            if call.images.shape[1:3] == shape and len(call.images) <= free_count:
                calls.append(call)
                free_count -= len(call.images)
        self._queue = [call for call in self._queue if call not in calls]
        return calls
