"""Overlaps work in threads. OpenCV, PyAV and the model back ends all release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import closing, suppress
from functools import partial
from itertools import count, islice, takewhile
from typing import Any, Self

from yolocs.runtime.host import cpu_count

# SciPy and torch import this module, which fails once the main thread has returned, unless it is already loaded.
with suppress(RuntimeError):
    import concurrent.futures.thread  # noqa: F401

MAX_CONCURRENT_CALLS = 8
IDLE_TIMEOUT_SECONDS = 0.5
"""An idle worker exits after this time, so a pool that was never shut down cannot keep the process alive."""


class ThreadPool(Executor):
    """Starts calls in submission order, on at most `max_workers` threads."""

    def __init__(self, max_workers: int) -> None:
        self._max_workers = max_workers
        self._tasks: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._workers: set[threading.Thread] = set()
        self._condition = threading.Condition()
        self._idle_count = 0
        self._is_shut_down = False

    def submit[**Parameters, Result](
        self, function: Callable[Parameters, Result], /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Future[Result]:
        future: Future[Result] = Future()
        with self._condition:
            if self._is_shut_down:
                raise RuntimeError("cannot submit a call after shutdown()")
            self._tasks.append((future, partial(function, *args, **kwargs)))
            self._condition.notify()
            if len(self._tasks) > self._idle_count and len(self._workers) < self._max_workers:
                worker = threading.Thread(target=self._run_worker)
                worker.start()
                self._workers.add(worker)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._condition:
            self._is_shut_down = True
            while cancel_futures and self._tasks:
                self._tasks.popleft()[0].cancel()
            self._condition.notify_all()
            workers = self._workers - {threading.current_thread()}  # garbage collection can call this from a worker
        for worker in workers if wait else ():
            worker.join()

    def _run_worker(self) -> None:
        while self._run_next_task():
            pass

    def _run_next_task(self) -> bool:
        """Wait for a task and run it. Return False if there is none, and the worker must exit."""
        with self._condition:
            self._idle_count += 1
            self._condition.wait_for(lambda: self._tasks or self._is_shut_down, IDLE_TIMEOUT_SECONDS)
            self._idle_count -= 1
            if not self._tasks:
                self._workers.discard(threading.current_thread())
                return False
            future, call = self._tasks.popleft()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
        return True


def prefetch_map[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    thread_count: int,
    prefetch_count: int | None = None,
    is_cpu_bound: bool = True,
) -> Generator[Result, None, None]:
    """Yield `function(item)` for each of `items`, in order, computing results in advance in threads.

    Args:
        function: The function to call on the worker threads.
        items: Its arguments, which are consumed lazily on the caller's thread.
        thread_count: The maximum number of threads.
        prefetch_count: The maximum number of results computed ahead of the consumer, by default `thread_count`.
        is_cpu_bound: Limit `thread_count` to the number of cores.
    """
    thread_count = max(1, min(thread_count, cpu_count()) if is_cpu_bound else thread_count)
    pending: deque[Future[Result]] = deque()
    pool = ThreadPool(thread_count)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > (prefetch_count or thread_count):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def prefetch_items[Item](items: Iterable[Item], prefetch_count: int) -> Iterator[Item]:
    """Iterate over `items` on another thread, at most `prefetch_count` items ahead of the consumer."""
    iterator = iter(items)
    with closing(prefetch_map(lambda _: list(islice(iterator, 1)), count(), 1, prefetch_count)) as results:
        for result in takewhile(bool, results):
            yield result[0]


def get_model_thread_count() -> int:
    """Return the number of threads for CPU inference. It applies OMP_NUM_THREADS, which some runtimes ignore."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cpu_count(), max(1, int(limit))) if limit.isdecimal() else cpu_count()


def get_cpu_concurrency() -> tuple[int, int]:
    """Return the number of concurrent model calls on a CPU, and the number of threads per call.

    One image per core scales better than splitting each layer between cores, and avoids spin-waiting.
    """
    call_count = min(get_model_thread_count(), MAX_CONCURRENT_CALLS)
    return call_count, get_model_thread_count() // call_count


class BackgroundWorker:
    """Runs calls in order on one thread. A call's exception is raised by a later `submit` or `wait`."""

    def __init__(self, max_pending: int = 4) -> None:
        self._pool = ThreadPool(1)
        self._pending: deque[Future[Any]] = deque()
        self._max_pending = max_pending

    def submit(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Queue `function(*arguments)`. This blocks while `max_pending` calls are unfinished."""
        while self._pending and (self._pending[0].done() or len(self._pending) >= self._max_pending):
            self._pending.popleft().result()
        self._pending.append(self._pool.submit(function, *arguments))

    def wait(self) -> None:
        """Wait for all submitted calls, and raise the first exception among them."""
        while self._pending:
            self._pending.popleft().result()

    def close(self) -> None:
        """Wait for all submitted calls without raising their exceptions, and stop the thread."""
        self._pool.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self.close()
        if error_type is None:
            self.wait()
