"""Staging directories, which hold output until it is complete. A later run deletes those of killed processes."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_STAGING_NAME = re.compile(r"(\.yolocs-\w{8,16})\.(?:partial|lock)")


@contextmanager
def create_staging_directory(parent: Path) -> Iterator[Path]:
    """Yield an empty hidden directory in `parent`, and delete it afterwards. A lock file marks it as in use."""
    directory, process_id = parent / f".yolocs-{os.urandom(8).hex()}.partial", os.getpid()
    with hold_lock(directory.with_suffix(".lock"), blocking=True):
        directory.mkdir()
        try:
            yield directory
        finally:
            if os.getpid() == process_id:  # a forked child does not own it
                shutil.rmtree(directory, ignore_errors=True)


def remove_stale_staging(parent: Path) -> None:
    """Delete the staging directories in `parent` that no running process has locked."""
    try:
        stems = {match[1] for name in os.listdir(parent) if (match := _STAGING_NAME.fullmatch(name))}
    except OSError:
        return
    for stem in stems:
        with suppress(OSError), hold_lock(parent / f"{stem}.lock", blocking=False):
            shutil.rmtree(parent / f"{stem}.partial", ignore_errors=True)


@contextmanager
def hold_lock(path: Path, blocking: bool) -> Iterator[None]:
    """Create and lock the file `path`, and delete it afterwards. Unless `blocking`, raise OSError if it is locked.

    Every output file takes one of these locks, and `filelock` would double the time to write a small file.
    """
    if sys.platform == "win32":  # Windows deletes a temporary file when its process ends
        with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_TEMPORARY), "wb"):
            yield
        return
    import fcntl

    process_id = os.getpid()
    while True:
        with open(path, "ab", buffering=0) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if blocking else fcntl.LOCK_NB))
            except OSError:
                if not blocking:  # on a file system without locks, staging works and is never treated as stale
                    raise
            if not path.exists():  # another process deleted it as stale before it was locked
                continue
            try:
                yield
            finally:
                if os.getpid() == process_id:
                    with suppress(OSError):
                        path.unlink()
            return


@contextmanager
def create_scratch_directory() -> Iterator[Path]:
    """Yield a private staging directory in the system's temporary directory, after deleting any stale ones there."""
    remove_stale_staging(parent := Path(tempfile.gettempdir()))
    with create_staging_directory(parent) as directory:
        directory.chmod(0o700)
        yield directory
