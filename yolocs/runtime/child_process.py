"""Calls a function in a new process, so that a crash or a hang fails only that call.

Unlike `multiprocessing`, this never runs the user's script again. Classes that the script defines are pickled by value.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO, Self

import cloudpickle
import psutil

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.host import build_python_environment
from yolocs.runtime.plugins import LOADED_FILES, load_plugins

POLL_SECONDS = 0.05
GRACE_SECONDS = 10
"""A child that is still running this long after its timeout terminates itself."""


class ChildError(Exception):
    """A call returned no result. The message gives the reason in one line."""


class ChildProcess[Result]:
    """A call running in a child process, which is killed on `close`, on garbage collection and when its parent exits.

    Args:
        call: A function with no arguments, which cloudpickle can serialize.
        timeout: The maximum duration of the call, in seconds.
    """

    def __init__(self, call: Callable[[], Result], timeout: float) -> None:
        if getattr(sys, "frozen", False):  # `sys.executable` is then the user's program
            raise ChildError("a frozen program cannot start Python")
        self._timeout, self._deadline = timeout, time.monotonic() + timeout
        command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), str(timeout), *map(str, LOADED_FILES)]
        try:
            # Anonymous temporary files need no cleanup and, unlike pipes, cannot fill up and block the child.
            self._output, self._stderr = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
            with tempfile.TemporaryFile() as request:
                _pickle_call(call, request)
                request.seek(0)
                self._process = subprocess.Popen(
                    command, stdin=request, stdout=self._output, stderr=self._stderr, env=build_python_environment()
                )
        except Exception as error:  # pickling the user's objects can raise anything
            raise ChildError(_summarize_error(error)) from error
        self.close = weakref.finalize(self, _close_child, os.getpid(), self._process, self._output, self._stderr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def done(self) -> bool:
        """Whether the process has exited or exceeded its timeout."""
        return self._process.poll() is not None or time.monotonic() > self._deadline

    def result(self, is_cancelled: Callable[[], bool] = lambda: False) -> Result:
        """Wait for the call, close its process and return its result.

        Raises:
            ChildError: The call raised an exception, crashed or timed out, or `is_cancelled()` returned True.
        """
        with self:
            while not self.done:
                if is_cancelled():
                    raise ChildError("")
                time.sleep(POLL_SECONDS)
            self._output.seek(0)
            try:
                failure, value = pickle.load(self._output)
            except (EOFError, pickle.UnpicklingError):
                raise ChildError(self._describe_exit()) from None
        if failure:
            raise ChildError(failure)
        return value

    def _describe_exit(self) -> str:
        code = self._process.poll()
        if code is None:
            return f"no result in {self._timeout:.0f} s"
        if code < 0:
            return f"crashed: {signal.strsignal(-code)}"
        self._stderr.seek(0)
        lines = self._stderr.read().decode(errors="replace").strip().splitlines()
        return f"crashed: {lines[-1] if lines else f'exit status {code}'}"


def _pickle_call(call: object, file: IO[bytes]) -> None:
    """Pickle `call` to `file`.

    Modules that are still being imported are pickled by value, since importing them in the child would repeat the call.
    """
    frames = (frame for frame, _ in traceback.walk_stack(None) if frame.f_code.co_name == "<module>")
    names = {frame.f_globals.get("__name__") for frame in frames} - cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for name in names & sys.modules.keys():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        cloudpickle.dump(call, file)


def _summarize_error(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0][:200]


def _close_child(owner_pid: int, process: "subprocess.Popen[bytes]", *files: IO[bytes]) -> None:
    if os.getpid() == owner_pid and process.poll() is None:  # a fork of the owner must not kill it
        _kill_descendants(process.pid)
        process.kill()
        with suppress(subprocess.TimeoutExpired):  # a process blocked in a driver call cannot be killed
            process.wait(GRACE_SECONDS)
    for file in files:
        file.close()


def _kill_descendants(pid: int) -> None:
    """Kill all descendants of process `pid`, such as a compiler's workers."""
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def _exit_immediately() -> None:
    """Exit without running cleanup handlers, which can hang in a library."""
    _kill_descendants(os.getpid())
    os._exit(0)


def _exit_with_parent(parent_pid: int) -> None:
    """Wait until process `parent_pid` exits, and then exit."""
    with suppress(psutil.Error):
        process = psutil.Process(parent_pid)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    _exit_immediately()


def _serve_call(parent_pid: str, timeout: str, *plugins: str) -> None:
    """Run in the child: load `plugins`, read the call from stdin, and write (failure, value) to stdout."""
    threading.Thread(target=_exit_with_parent, args=(int(parent_pid),), daemon=True).start()
    faulthandler.dump_traceback_later(float(timeout) + GRACE_SECONDS, exit=True)  # works even while the GIL is held
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # the call's printed output must not corrupt the pickled result
        for file in plugins:
            with suppress(YolocsError):  # it may have been deleted since, and the call may not need it
                load_plugins(file)
        try:
            pickle.dump(("", pickle.load(sys.stdin.buffer)()), output)
        except Exception as error:
            pickle.dump((_summarize_error(error), None), output)
    _exit_immediately()


if __name__ == "__main__":
    _serve_call(*sys.argv[1:])
