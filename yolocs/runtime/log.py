"""Logging and progress bars. Under torchrun, ranks other than 0 log only errors."""

import logging
import os
import sys
import threading
from contextlib import nullcontext
from typing import Any

from tqdm import tqdm

log = logging.getLogger("yolocs")


class _ProgressBar(tqdm):  # type: ignore[type-arg]
    """tqdm with a thread lock. Its default lock starts a resource tracker process, which can warn of leaks."""

    _lock = threading.RLock()


class _TqdmHandler(logging.Handler):
    """Prints records above the progress bars: warnings and errors to stderr, and the rest to stdout."""

    def emit(self, record: logging.LogRecord) -> None:
        is_problem = record.levelno >= logging.WARNING
        text = f"{record.levelname.lower()}: {record.getMessage()}" if is_problem else record.getMessage()
        if (stream := sys.stderr if is_problem else sys.stdout) is None:  # as under pythonw
            return
        # On a terminal the bars are cleared and redrawn. In a file that would repeat them after every line.
        with _ProgressBar.external_write_mode(stream) if _is_terminal() else nullcontext():
            print(text, file=stream, flush=True)


def _is_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def setup_logging() -> None:
    """Give the `yolocs` logger a console handler and a level, unless the caller has configured them."""
    if not log.handlers:
        log.addHandler(_TqdmHandler())
        log.propagate = False
    if log.level == logging.NOTSET:
        log.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)


def create_progress_bar(label: str, total: int | None, unit: str = "img", **options: Any) -> "tqdm[Any]":
    """Return a tqdm bar, with `options` passed on. If stderr is not a terminal, it updates only every 30 seconds."""
    is_terminal = _is_terminal()
    return _ProgressBar(
        desc=label,
        total=total,
        unit=unit,
        leave=False,
        dynamic_ncols=True,
        delay=0 if is_terminal else 30,
        mininterval=0.2 if is_terminal else 30,
        maxinterval=60,
        disable=sys.stderr is None or not log.isEnabledFor(logging.INFO),
        **options,
    )


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Format `count` with the singular or plural of `noun`, as in `1 image` and `2,000 images`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
