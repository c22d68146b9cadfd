"""`BatchingBackend`, over a backend that records its calls and returns each image's first pixel."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np
import pytest
from support.serving import wait_until

from yolocs.serving.batching import BatchingBackend


class RecordingBackend:
    max_batch_pixels = 1 << 40

    def __init__(self, thread_count=1):
        self.thread_count, self.is_concurrent, self.calls, self.gate = thread_count, False, [], threading.Event()

    def predict(self, images, min_objectness):
        values = images[:, 0, 0, 0].tolist()
        self.calls.append((values, min_objectness, self.is_concurrent))
        assert self.gate.wait(30)
        if -1 in values:
            raise MemoryError("out of device memory")
        return values

    @contextmanager
    def enable_concurrency(self):
        self.is_concurrent = True
        yield self.thread_count
        self.is_concurrent = False


def make_images(*values, side=2):
    return np.stack([np.full((side, side, 3), value) for value in values])


def run_queued_calls(backend, calls):
    """Queue the (images, min_objectness) `calls` in order while a first call blocks, and return their futures."""
    with closing(BatchingBackend(backend, 3, lambda _: None)) as batching, ThreadPoolExecutor(len(calls) + 1) as pool:
        pool.submit(batching.predict, make_images(0), 0.5)
        wait_until(lambda: backend.calls)
        futures = []
        for call in calls:
            futures.append(pool.submit(batching.predict, *call))
            wait_until(lambda: len(batching._queue) == len(futures))
        backend.gate.set()
    return futures


def test_queued_calls_of_one_shape_share_a_batch():
    calls = [(make_images(1), 0.5), (make_images(2, side=4), 0.1), (make_images(3, 4), 0.3), (make_images(5), 0.6)]
    futures = run_queued_calls(backend := RecordingBackend(), calls)
    assert [future.result() for future in futures] == [[1], [2], [3, 4], [5]]
    assert backend.calls == [([0], 0.5, False), ([1, 3, 4], 0.3, True), ([2], 0.1, True), ([5], 0.6, True)]


def test_backend_limit_applies_to_batches():
    (backend := RecordingBackend()).max_batch_pixels = 2 * 2 * 2
    run_queued_calls(backend, [(make_images(value), 0.5) for value in (1, 2, 3)])
    assert [values for values, *_ in backend.calls] == [[0], [1, 2], [3]]


def test_error_reaches_only_its_batch():
    calls = [(make_images(-1), 0.5), (make_images(2, side=4), 0.5)]
    failed, succeeded = run_queued_calls(RecordingBackend(), calls)
    assert isinstance(failed.exception(), MemoryError)
    assert succeeded.result() == [2]


@pytest.mark.parametrize("thread_count", [1, 3])
def test_every_caller_gets_its_own_result(thread_count):
    (backend := RecordingBackend(thread_count)).gate.set()
    sides = np.random.default_rng(0).integers(1, 4, 600)
    with closing(BatchingBackend(backend, 4, lambda _: None)) as batching, ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda index: batching.predict(make_images(index, side=sides[index]), 0), range(600))
        assert list(results) == [[index] for index in range(600)]
        wait_until(lambda: not backend.is_concurrent)
        assert batching.predict(make_images(7), 0) == [7]
        assert backend.calls[-1] == ([7], 0, False)  # a single call uses every core again
