"""Writes a command's outputs, replacing or deleting only files that YOLOCS wrote and that are unmodified since.

Each output directory has a manifest, `.yolocs-written`, with the name and digest of every file written there.
"""

import errno
import itertools
import json
import os
import re
import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import compute_sha256, format_path
from yolocs.runtime.log import log
from yolocs.runtime.spilling import SpillingDict
from yolocs.runtime.staging import create_staging_directory, remove_stale_staging

MANIFEST_NAME = ".yolocs-written"
_MANIFEST_HEADER = b"# What YOLOCS wrote here. It replaces no other file, and none that has changed.\n"
MAX_BACKUP_WARNINGS = 5
REPLACE_RETRY_SECONDS = (0.05, 0.2, 0.75)
"""Virus scanners and indexers keep a new file open briefly, and Windows cannot replace an open file."""


class OutputDirectory:
    """A directory that a command writes into. File names are relative to it, with forward slashes.

    A file appears atomically, once it is complete. An existing path of that name is first moved to the backup
    directory `earlier-<time>/`, unless it is an unmodified output. While another program prevents a file from being
    replaced, its new version is written to `<stem>.new<suffix>`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._digests = _read_manifest(path / MANIFEST_NAME)
        self._backup_count = 0
        self._fallback_names: dict[str, str] = {}
        self._cleaned_subdirectories: set[str] = set()
        self._lock = threading.RLock()

    def is_unmodified_output(self, name: str) -> bool:
        """Return whether YOLOCS wrote the file `name`, and its digest still matches the manifest."""
        path = self.path / name
        digests = _is_regular_file(path) and self._digests.get(name)
        return bool(digests and _compute_digest(path) in digests)

    def get_latest_path(self, name: str) -> Path:
        """Return the path of the latest version of `name`."""
        return self.path / self._fallback_names.get(name, name)

    def list_written_names(self) -> list[str]:
        """Return every name in the manifest. The files may have been modified or deleted since."""
        return list(self._digests)

    def iterate_written_names(self) -> Iterator[str]:
        """Yield the names of `list_written_names` in bounded memory."""
        return iter(self._digests)

    def is_written_name(self, name: str) -> bool:
        """Return whether `name` is in the manifest."""
        return name in self._digests

    @contextmanager
    def stage_files(self, subdirectory: str = "", durable: bool = False) -> Iterator[Path]:
        """Yield an empty staging directory. If the block succeeds, move its files into `subdirectory`.

        With `durable`, each file is first synced to disk, so that it survives a power failure.
        """
        self.discard_stale_staging()
        self.discard_stale_staging(subdirectory)
        with create_staging_directory(self._make_directory(subdirectory)) as staging_directory:
            yield staging_directory
            for file in sorted(path for path in staging_directory.rglob("*") if path.is_file()):
                if durable:
                    with open(file, "rb+") as stream:
                        os.fsync(stream.fileno())
                self._commit_file(file, Path(subdirectory, file.relative_to(staging_directory)).as_posix())

    @contextmanager
    def stage_file(self, name: str, durable: bool = False) -> Iterator[Path]:
        """Yield a temporary path to write, which becomes `name` if the block succeeds. See `stage_files`."""
        subdirectory, _, file_name = name.rpartition("/")
        with self.stage_files(subdirectory, durable) as staging_directory:
            yield staging_directory / file_name

    @contextmanager
    def write_in_place(self, name: str, keep_existing: bool = False) -> Iterator[Path]:
        """Yield the final path of `name`, for a log or a recording that others may read while it is written.

        With `keep_existing`, the caller continues the existing file, and must have verified that it wrote that file.
        """
        self._make_directory(name.rpartition("/")[0])
        try:
            if not keep_existing:
                self.remove(name)
        except PermissionError:
            name = self._choose_fallback_name(name)
        try:
            yield self.path / name
        finally:
            if _is_regular_file(self.path / name):
                self._record_file(name, self.path / name)

    def write_text(self, name: str, text: str, durable: bool = False) -> None:
        """Write `text` to the file `name` atomically, as UTF-8."""
        with self.stage_file(name, durable) as path:
            path.write_text(text, encoding="utf-8", errors="backslashreplace")

    def remove(self, name: str) -> None:
        """Delete `name` if it is an unmodified output, and otherwise move it to the backup directory."""
        if self.is_unmodified_output(name):
            (self.path / name).unlink()
        else:
            self._back_up_existing(name)

    def move_to_backup(self, name: str, new_name: str = "") -> Path:
        """Move the file, link or directory `name` to `earlier-<time>/`, as `new_name` if given. Return its new path."""
        with self._lock:
            source, target = self.path / name, self._backup_directory / (new_name or name)
            while os.path.lexists(target):
                target = target.with_name(target.name + "+")
            target.parent.mkdir(parents=True, exist_ok=True)
            old_path = source.parent.resolve() / source.name
            try:
                os.rename(source, target)
            except OSError as error:
                if error.errno != errno.EXDEV:  # `shutil.move` would leave a copy of a file that is open elsewhere
                    raise
                shutil.move(source, target)
            _retarget_symlinks(old_path, target)
            return target

    def discard_stale_staging(self, subdirectory: str = "") -> None:
        """Delete the staging directories of killed processes. Each subdirectory is listed once."""
        if subdirectory not in self._cleaned_subdirectories:
            self._cleaned_subdirectories.add(subdirectory)
            remove_stale_staging(self.path / subdirectory)

    def retry_replacements(self) -> None:
        """Rename each `<stem>.new<suffix>` to its intended name, if that file is no longer open elsewhere."""
        for name, fallback_name in list(self._fallback_names.items()):
            if self.is_unmodified_output(fallback_name) and self._try_replace(self.path / fallback_name, name):
                del self._fallback_names[name]

    def _commit_file(self, file: Path, name: str) -> None:
        """Move the staged `file` to `name`, with retries, or to a fallback name if `name` stays open elsewhere."""
        self._make_directory(name.rpartition("/")[0])
        for delay in (0, *(() if name in self._fallback_names else REPLACE_RETRY_SECONDS)):
            if delay:
                time.sleep(delay)
            if self._try_replace(file, name):
                if fallback_name := self._fallback_names.pop(name, None):
                    self._remove_fallback(fallback_name)
                return
        previous_name = self._fallback_names.get(name)
        if not (previous_name and self._try_replace(file, previous_name)):
            self._replace_file(file, self._choose_fallback_name(name))
            if previous_name:
                self._remove_fallback(previous_name)

    def _try_replace(self, file: Path, name: str) -> bool:
        """Move `file` to `name`. Return False if permission to replace the existing file is denied."""
        digests = self._digests.get(name)
        try:
            self._replace_file(file, name)
        except PermissionError:
            if not os.path.lexists(self.path / name):
                raise
            if digests:  # the manifest must keep the digest of the version that is still on disk
                self._record_digest(name, digests[-1])
            return False
        return True

    def _replace_file(self, file: Path, name: str) -> None:
        if not self.is_unmodified_output(name):
            self._back_up_existing(name)
        self._record_file(name, file)
        os.replace(file, self.path / name)

    def _choose_fallback_name(self, name: str) -> str:
        """Return an unused `<stem>.new<suffix>` name. An existing file may be the only copy of an earlier result."""
        stem, suffix = os.path.splitext(name)
        candidates = (f"{stem}.new{index if index > 1 else ''}{suffix}" for index in itertools.count(1))
        fallback_name = next(candidate for candidate in candidates if not os.path.lexists(self.path / candidate))
        self._fallback_names[name] = fallback_name
        log.warning(
            f"{format_path(self.path / name)} is out of date: it cannot be replaced, perhaps because another "
            f"program has it open. Its new version is {format_path(self.path / fallback_name)}"
        )
        return fallback_name

    def _remove_fallback(self, fallback_name: str) -> None:
        with suppress(PermissionError):
            if self.is_unmodified_output(fallback_name):
                (self.path / fallback_name).unlink()

    def _back_up_existing(self, name: str) -> None:
        """Move `name` to the backup directory if it exists, and log a warning."""
        with self._lock:
            if not os.path.lexists(self.path / name):
                return
            backup_path, self._backup_count = self.move_to_backup(name), self._backup_count + 1
            if self._backup_count <= MAX_BACKUP_WARNINGS:
                cause = "has changed since YOLOCS wrote it" if name in self._digests else "is not a known YOLOCS output"
                log.warning(f"{format_path(self.path / name)} {cause}, so it was moved to {format_path(backup_path)}")
            elif self._backup_count == MAX_BACKUP_WARNINGS + 1:
                log.warning(f"further conflicting files are also moved to {format_path(self._backup_directory)}")

    def _make_directory(self, subdirectory: str) -> Path:
        """Create and return `subdirectory`. Symbolic links are followed, so `weights/` can be on a larger disk."""
        directory = self.path / subdirectory
        if not directory.is_dir():
            with self._lock:
                if subdirectory:
                    self._make_directory(subdirectory.rpartition("/")[0])
                    if not directory.is_dir():
                        self._back_up_existing(subdirectory)
                directory.mkdir(parents=True, exist_ok=True)
        return directory

    def _record_file(self, name: str, content: Path) -> None:
        """Record the digest of the file `content` in the manifest, under `name`."""
        self._record_digest(name, _compute_digest(content))

    def _record_digest(self, name: str, digest: str) -> None:
        manifest_path = self.path / MANIFEST_NAME
        with self._lock:
            if not _is_manifest(manifest_path):
                # A process that was killed between creating the manifest and writing its header leaves it empty.
                if not _is_regular_file(manifest_path) or manifest_path.stat().st_size:
                    self._back_up_existing(MANIFEST_NAME)
                manifest_path.write_bytes(_MANIFEST_HEADER)
            if (previous := (self._digests.get(name) or ())[-1:]) != (digest,):
                with open(manifest_path, "a", encoding="ascii") as file:
                    file.write(json.dumps([name, digest]) + "\n")
                self._digests[name] = (*previous, digest)

    @cached_property
    def _backup_directory(self) -> Path:
        name = time.strftime("earlier-%Y%m%d-%H%M%S")
        candidates = (self.path / (name + "+" * index) for index in itertools.count())
        return next(directory for directory in candidates if not os.path.lexists(directory))


def is_backup_directory(directory: Path) -> bool:
    """Return whether `directory` is named like `OutputDirectory`'s backup directories."""
    return bool(re.fullmatch(r"earlier-\d{8}-\d{6}\+*", directory.name))


def check_outside_dataset(directory: Path, dataset_directories: Iterable[str | Path]) -> None:
    """Raise `YolocsError` if outputs in `directory` could later be read as a dataset's images or labels."""
    output_path = directory.resolve()
    for dataset_path in (Path(path).resolve() for path in dataset_directories):
        # A dataset in the working directory has runs/ inside it, and that is never read as data.
        is_inside = output_path.is_relative_to(dataset_path) and not Path.cwd().resolve().is_relative_to(dataset_path)
        contains_dataset = directory.name == "labels" and dataset_path.is_relative_to(output_path)
        if output_path == dataset_path or is_inside or contains_dataset:
            raise YolocsError(
                f"the outputs in {format_path(directory)} would lie among the images or labels in "
                f"{format_path(dataset_path)}; choose another output directory"
            )


def _retarget_symlinks(old_path: Path, new_path: Path) -> None:
    """After a move from `old_path` to `new_path`, restore the targets of links that point outside the moved tree."""
    for link in [new_path] if new_path.is_symlink() else [path for path in new_path.rglob("*") if path.is_symlink()]:
        target = Path(os.path.normpath((old_path / link.relative_to(new_path)).parent / link.readlink()))
        if not target.is_relative_to(old_path):
            link.unlink()
            link.symlink_to(target)


def _read_manifest(path: Path) -> SpillingDict[tuple[str, ...]]:
    """Return the last two digests of each name in the manifest at `path`.

    The previous digest is kept because a crash can occur between recording a file and replacing it.
    """
    digests: SpillingDict[tuple[str, ...]] = SpillingDict()
    if _is_manifest(path):
        with open(path, "rb") as file:
            for line in itertools.islice(file, 1, None):
                with suppress(ValueError, TypeError):  # a line truncated by a crash only leaves its file unrecorded
                    name, digest = json.loads(line)
                    if not Path(name).is_absolute() and ".." not in Path(name).parts:
                        digests[name] = (*(digests.get(name) or ())[-1:], digest)
    return digests


def _is_manifest(path: Path) -> bool:
    if not _is_regular_file(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(_MANIFEST_HEADER)) == _MANIFEST_HEADER


def _is_regular_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _compute_digest(path: Path) -> str:
    return compute_sha256(path)[:32]
