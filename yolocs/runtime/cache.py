"""The cache of derived files: where it is, and how its entries are named, written and evicted.

An entry is a file or a directory, `<kind>/<hash of key>-<hash of revision><suffix>`. Its record, under `.records/`, has
the time of its last use. A path without a record is never deleted, since YOLOCS_CACHE may also hold a user's files.
"""

import atexit
import functools
import hashlib
import json
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import log
from yolocs.runtime.staging import create_staging_directory, remove_stale_staging

VERSION = 1
"""Part of every key. Increment it when the same inputs would give an entry other contents."""
MAX_BYTES = {"conversions": 2 << 30, "labels": 2 << 30, "hold-outs": 64 << 20, "trials": 4 << 20}
"""The size limits of the kinds whose entries are read into memory at once, and so need no lease."""
MAX_DISK_FRACTION = 0.1
"""The size limit of every other kind, as a fraction of the disk. A command leases these entries while it runs."""
_BLOCK_BYTES = 4096
_UNWRITTEN_RECORD_SECONDS = 24 * 3600
_RECORDS, _LEASES = ".records", ".leases"


def get_cache_root() -> Path:
    """Return the cache's root directory. Derived files go there, so that nothing is written into a dataset."""
    if configured := os.environ.get("YOLOCS_CACHE"):
        return Path(configured).absolute()
    import platformdirs

    default = platformdirs.user_cache_path("yolocs", appauthor=False)
    ancestor = next((path for path in (default, *default.parents) if os.path.exists(path)), default)
    if default.is_absolute() and ancestor.is_dir() and os.access(ancestor, os.W_OK):
        return default
    # Containers and clusters often give a read-only home, or none.
    if not hasattr(os, "getuid"):  # on Windows, the temporary directory is already per user
        return Path(tempfile.gettempdir(), "yolocs")
    private = Path(tempfile.gettempdir(), f"yolocs-{os.getuid()}")
    private.mkdir(0o700, exist_ok=True)
    if private.lstat().st_uid != os.getuid():
        raise YolocsError(f"{default} is not writable, and {private} is another user's; set YOLOCS_CACHE")
    return private


def get_cache_path(kind: str, key: bytes, suffix: str = "", *, revision: bytes = b"") -> Path:
    """Return the path of an entry, which may not exist yet, and record its use. Write it with `write_atomically`.

    Args:
        kind: The subdirectory, which has a size limit of its own.
        key: Every input that identifies the entry.
        suffix: The suffix of the entry's file name.
        revision: The state of those inputs. An entry supersedes the other revisions of its key.
    """
    key_hash, revision_hash = (hashlib.sha256(b"%d %s" % (VERSION, part)).hexdigest() for part in (key, revision))
    entry = get_cache_root() / kind / f"{key_hash[:24]}-{revision_hash[:16]}{suffix}"
    with suppress(OSError):  # a read-only cache can still be read
        mode = 0o700 if kind == "conversions" else 0o777  # a model's weights may be private
        entry.parent.mkdir(mode, parents=True, exist_ok=True)
        if kind not in MAX_BYTES:
            _leases.add(entry)
        record, now = _get_record_path(entry), time.time_ns()
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()
        os.utime(record, ns=(now, now))  # the file system's own clock is too coarse to order two uses
        if not entry.exists() and (kind in MAX_BYTES or _leases.mark_written(entry.parent)):
            _evict_entries(entry.parent)
    return entry


def get_or_create_cache_directory(
    kind: str, key: bytes, write: Callable[[Path], None], *, revision: bytes = b"", source: Path | None = None
) -> Path:
    """Return a directory entry. If it is missing, `write` fills an empty directory, which then becomes the entry.

    A copy of the user's file `source` is never evicted once that file is missing or the copy has been edited.
    """
    entry = get_cache_path(kind, key, revision=revision)
    if not entry.is_dir():
        with create_staging_directory(entry.parent) as staging_directory:
            (contents := staging_directory / "contents").mkdir()
            write(contents)
            try:
                contents.rename(entry)
            except OSError:
                if not entry.is_dir():  # otherwise another process wrote it first
                    raise
            else:
                if source:
                    _get_record_path(entry).write_text(json.dumps([str(source), _measure_entry(entry)]))
    return entry


def find_enclosing_entry(kind: str, path: Path) -> Path | None:
    """Return the real path of the directory entry of that kind that contains `path`, if any."""
    kind_directory = get_cache_root() / kind
    real_directory = kind_directory.resolve()
    entry = next((parent for parent in path.resolve().parents if parent.parent == real_directory), None)
    return entry if entry and _get_record_path(kind_directory / entry.name).exists() else None


@contextmanager
def hold_cache_entries() -> Iterator[None]:
    """Protect the entries that a command uses from eviction, until the last open scope or the process ends."""
    with _leases.mutex:
        _leases.scope_count += 1
    try:
        yield
    finally:
        with _leases.mutex:
            _leases.scope_count -= 1
            if _leases.scope_count <= 0:
                _leases.release()


class _Leases:
    """This process's leases. They are listed in a staging directory, whose lock shows that the process is running."""

    def __init__(self) -> None:
        self.mutex, self.scope_count = threading.RLock(), 0
        self._stack = ExitStack()
        self._directories: dict[Path, Path] = {}
        self._written: set[Path] = set()

    def add(self, entry: Path) -> None:
        """Lease `entry`, so that no process evicts it."""
        root = entry.parent.parent
        with self.mutex, _lock_cache(root):
            if root not in self._directories or not self._directories[root].is_dir():
                self._directories[root] = self._stack.enter_context(create_staging_directory(root / _LEASES))
            with open(self._directories[root] / entry.parent.name, "a", encoding="utf-8") as file:
                file.write(f"{entry.name}\n")

    def mark_written(self, kind_directory: Path) -> bool:
        """Return whether this is the first miss of that kind. One eviction per miss would take quadratic time."""
        with self.mutex:
            is_first = kind_directory not in self._written
            self._written.add(kind_directory)
            return is_first

    def release(self) -> None:
        """Evict entries and then end the leases, so that the latest command's entries stay even above the limit."""
        with self.mutex, self._stack:
            while self._written:
                with suppress(OSError):
                    _evict_entries(self._written.pop())
            self._directories.clear()


_leases = _Leases()
_inherited_leases: list[_Leases] = []


def _reset_leases() -> None:
    """Give a forked child empty leases. It keeps a reference to its parent's, so that it never finalizes them."""
    global _leases
    _inherited_leases.append(_leases)
    _leases = _Leases()


atexit.register(lambda: _leases.release())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_leases)


@contextmanager
def _lock_cache(root: Path) -> Iterator[None]:
    """Lock the cache at `root`. Leasing and eviction both take this lock, so a leased entry is never removed."""
    from filelock import FileLock

    (root / _LEASES).mkdir(exist_ok=True)
    with FileLock(root / _LEASES / "lock"):
        yield


def _evict_entries(kind_directory: Path) -> None:
    """Delete stale staging directories, superseded revisions, and the least recently used entries over the limit."""
    remove_stale_staging(kind_directory)
    if not (candidates := _find_evictable_entries(kind_directory)):
        return
    root = kind_directory.parent
    with create_staging_directory(kind_directory) as trash, _lock_cache(root):
        remove_stale_staging(root / _LEASES)
        leased: set[str] = set()
        for lease in (root / _LEASES).glob(f"*/{kind_directory.name}"):
            with suppress(FileNotFoundError):  # its command has just ended
                leased.update(lease.read_text("utf-8").splitlines())
        for entry in candidates:
            if entry.name not in leased:
                with suppress(OSError):  # on Windows, it may be open
                    entry.rename(trash / entry.name)  # atomic, so no process sees a partly deleted entry
                    _get_record_path(entry).unlink()


def _find_evictable_entries(kind_directory: Path) -> list[Path]:
    """Return the entries that are superseded or over the size limit, except any that may be a user's only copy."""
    max_bytes = MAX_BYTES.get(kind_directory.name) or MAX_DISK_FRACTION * shutil.disk_usage(kind_directory).total
    records = []
    for record in (kind_directory.parent / _RECORDS / kind_directory.name).iterdir():
        with suppress(FileNotFoundError):  # another process has evicted it
            records.append((record.stat().st_mtime, record.name, record.read_text()))
    candidates, total_bytes = [], 0
    requested_keys, stored_keys = set[str](), set[str]()
    for last_use_time, name, provenance in sorted(records, reverse=True):
        entry, key_hash = kind_directory / name, name.partition("-")[0]
        # A copy of a user's file stays until its successor is complete. Other entries are deleted before that.
        is_superseded = key_hash in (stored_keys if provenance else requested_keys)
        requested_keys.add(key_hash)
        if not entry.exists():
            if time.time() - last_use_time > _UNWRITTEN_RECORD_SECONDS:
                _get_record_path(entry).unlink(missing_ok=True)
            continue
        stored_keys.add(key_hash)
        state = _measure_entry(entry)
        total_bytes += 0 if is_superseded else state[0]
        if is_superseded or total_bytes > max_bytes:
            if provenance and (reason := _find_reason_to_keep(provenance, state)):
                _warn_once(f"{entry} stays in the cache because {reason}; move or delete it to free the space")
            else:
                candidates.append(entry)
    return candidates


@functools.cache
def _warn_once(message: str) -> None:
    log.warning(message)


def _find_reason_to_keep(provenance: str, state: list[int]) -> str:
    """Return why an entry may be the only copy of a user's data, or an empty string."""
    try:
        source, original_state = json.loads(provenance)
    except ValueError:
        return "its record is damaged"
    if state != original_state:
        return f"it has been edited since it was copied from {source}"
    return "" if os.path.exists(source) else f"{source} is missing"


def _measure_entry(entry: Path) -> list[int]:
    """Return the bytes on disk and the latest modification time in nanoseconds. Hidden files do not count."""
    nested = (os.path.join(parent, name) for parent, _, names in os.walk(entry) for name in names if name[0] != ".")
    byte_count = modification_time = 0
    for path in nested if entry.is_dir() else [str(entry)]:
        with suppress(FileNotFoundError):
            status = os.lstat(path)
            byte_count += max(status.st_size, _BLOCK_BYTES)
            modification_time = max(modification_time, status.st_mtime_ns)
    return [byte_count, modification_time]


def _get_record_path(entry: Path) -> Path:
    return entry.parent.parent / _RECORDS / entry.parent.name / entry.name
