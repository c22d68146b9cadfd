"""Concurrency, ordering and shutdown of `ThreadPool`."""

import subprocess
import sys
import threading
import time

import pytest

from yolocs.runtime.threads import ThreadPool


def test_calls_run_concurrently_on_at_most_max_workers_threads():
    barrier = threading.Barrier(3)

    def get_thread(_):
        barrier.wait(10)
        return threading.current_thread()

    with ThreadPool(3) as pool:
        threads = set(pool.map(get_thread, range(12)))
    assert len(threads) == 3
    assert not any(thread.is_alive() for thread in threads)


def test_order_and_exceptions_survive_idle_timeouts(monkeypatch):
    monkeypatch.setattr("yolocs.runtime.threads.IDLE_TIMEOUT_SECONDS", 0.001)
    values = []
    with ThreadPool(1) as pool:
        for value in range(100):
            pool.submit(values.append, value)
            time.sleep(value % 3 * 0.001)
        with pytest.raises(ValueError, match="invalid literal"):
            pool.submit(int, "text").result(10)
    assert values == list(range(100))


def test_shutdown_cancels_the_calls_that_have_not_started():
    pool, release = ThreadPool(1), threading.Event()
    pool.submit(release.wait, 10)
    queued = pool.submit(int)
    pool.shutdown(wait=False, cancel_futures=True)
    release.set()
    assert queued.cancelled()
    with pytest.raises(RuntimeError, match="after shutdown"):
        pool.submit(int)


def test_a_pool_that_is_never_shut_down_lets_the_process_exit():
    program = "from yolocs.runtime.threads import ThreadPool; pool = ThreadPool(1); pool.submit(print, 'done')"
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60) == "done\n"
