"""Keeps loaded models usable after `fork`.

A forked child inherits each runtime's thread pool without its threads, and blocks when it waits for them. OpenVINO also
reuses idle pools process-wide, so a model that the child compiles can block too. The pools are therefore shut down in
the parent before each fork, and both processes create new ones on their next call.
"""

import ctypes
import functools
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

_OMP_PAUSE_SOFT = 1


class ThreadPoolOwner(Protocol):
    """An object whose thread pools must be shut down before a fork."""

    def release_thread_pools(self) -> None: ...


_owners: weakref.WeakSet[ThreadPoolOwner] = weakref.WeakSet()
_active_thread_ids: set[int] = set()
"""The ids of the threads that are inside `defer_fork`."""
_call_finished = threading.Condition()
_entry_lock = threading.Lock()
"""The lock that is held for the duration of a fork, so that no call starts."""


def register_thread_pool_owner(owner: ThreadPoolOwner) -> None:
    """Call `owner.release_thread_pools` before each fork, for as long as `owner` exists."""
    with _entry_lock:
        _register_fork_handlers()
        _owners.add(owner)


@contextmanager
def defer_fork() -> Iterator[None]:
    """Make a fork in another thread wait until the block ends. Blocks must not be nested."""
    with _entry_lock:
        _active_thread_ids.add(threading.get_ident())
    try:
        yield
    finally:
        with _call_finished:
            _active_thread_ids.discard(threading.get_ident())
            _call_finished.notify_all()


@functools.cache
def pause_openmp_before_fork(extension_path: str | None) -> None:
    """Before each fork, shut down the forking thread's pool in the OpenMP library that an extension module links to."""
    if hasattr(os, "register_at_fork") and hasattr(library := ctypes.CDLL(extension_path), "omp_pause_resource_all"):
        os.register_at_fork(before=functools.partial(library.omp_pause_resource_all, _OMP_PAUSE_SOFT))


@functools.cache
def _register_fork_handlers() -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=_prepare_fork, after_in_parent=_entry_lock.release, after_in_child=_entry_lock.release
        )


def _prepare_fork() -> None:
    """Block new calls, wait for the active ones, and release every owner's thread pools."""
    _entry_lock.acquire()
    with _call_finished:  # A signal handler can fork during a call in its own thread.
        _call_finished.wait_for(lambda: _active_thread_ids <= {threading.get_ident()})
    for owner in list(_owners):
        owner.release_thread_pools()
