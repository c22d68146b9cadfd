"""Checkpoints a `detect` job, so that `--resume` writes each input exactly once.

A checkpoint lies between two inputs, and holds the size of each file that grows with the job. Resuming truncates those
files to that size, and repeats the later inputs. Their other outputs are written atomically, and are simply replaced.
"""

import csv
import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from yolocs.inference.jobs.record import RECORD_NAME, JobRecord
from yolocs.io.sources import Input
from yolocs.io.text_outputs import escape_csv_formula
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import MEBIBYTE, format_path
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.spilling import SpillingDict
from yolocs.runtime.staging import create_staging_directory, hold_lock

STATE_DIRECTORY, LOCK_NAME = ".yolocs-job", ".yolocs-job.lock"
INPUTS_JOURNAL, FAILURES_FILE = "inputs.jsonl", "failures.csv"
MIN_CHECKPOINT_SECONDS, MAX_CHECKPOINT_SECONDS = 1.0, 60.0
MAX_CHECKPOINT_FRACTION = 0.01
"""On a slow disk, the interval grows so that checkpoints take at most this fraction of the time."""


class AppendOnlyFile:
    """A UTF-8 file that continues after its first `size` bytes, which must have the CRC-32 `checksum`."""

    def __init__(self, path: Path, size: int = 0, checksum: int = 0) -> None:
        self.path, self.size, self.checksum = path, size, checksum
        self._file = open(path, "ab")  # noqa: SIM115
        self._file.truncate(size)

    def write(self, text: str) -> None:
        """Append `text`. It is buffered until `flush`."""
        self._file.write(data := text.encode(errors="backslashreplace"))
        self.size, self.checksum = self.size + len(data), zlib.crc32(data, self.checksum)

    def write_record(self, record: Any) -> None:
        """Append `record` as a line of JSON."""
        self.write(json.dumps(record) + "\n")

    def flush(self, durable: bool = False) -> None:
        """Make the text visible to readers. With `durable`, also sync it to disk."""
        self._file.flush()
        if durable:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        """Flush and close the file."""
        self._file.close()


class Job(ExitStack):
    """The progress and the growing files of one run. Only one thread at a time may use it.

    Call `start` or `resume` once. The job is recorded as complete if it exits normally with `is_complete` set.
    """

    def __init__(self, run_directory: Path, record: JobRecord) -> None:
        super().__init__()
        self.output_directory, self.record = OutputDirectory(run_directory), record
        self.progress = replace(record.progress)
        """The totals so far. `record` has those of the latest checkpoint."""
        self.state_directory = run_directory / STATE_DIRECTORY
        """Holds the journals, which are intermediate files that are deleted once the job is complete."""
        self.is_complete = self.is_resumable = False
        self._files: dict[str, AppendOnlyFile] = {}
        self._state_getters: dict[str, Callable[[], Any]] = {}
        self._failures: SpillingDict[tuple[int, str, str]] = SpillingDict()
        """The input index, label and message of each failure, by ordinal."""
        self._reported_count = self.progress.failure_count
        self._failure_table: Any = None
        self._checkpoint_time = time.monotonic() + MIN_CHECKPOINT_SECONDS

    def start(self, inputs: Iterable[Input]) -> None:
        """Record a new job over `inputs`. A job on live streams, or in another process's directory, is not recorded."""
        if "stream" in self.record.input_counts or not self._acquire_lock():
            self.output_directory.discard_stale_staging()
            self.state_directory = self.enter_context(create_staging_directory(self.output_directory.path))
            return
        self.output_directory.remove(RECORD_NAME)
        if self.output_directory.is_written_name(FAILURES_FILE):
            self.output_directory.remove(FAILURES_FILE)
        shutil.rmtree(self.state_directory, ignore_errors=True)
        self.state_directory.mkdir()
        self.push(self._finalize_record)
        journal = self.open_journal(INPUTS_JOURNAL)
        for source in inputs:
            journal.write_record([source.kind, source.label, source.stem])
        self.record.input_checksum = compute_input_checksum(inputs)
        self.is_resumable = True
        self._save_checkpoint(durable=False)

    def resume(self) -> None:
        """Continue from `record`. Raise, with nothing modified, if a file no longer matches it."""
        directory = self.output_directory.path
        if not self._acquire_lock() or JobRecord.from_directory(directory) != self.record:
            raise YolocsError(f"another process is using {format_path(directory)}")
        for key, (name, size, checksum) in self.record.files.items():
            path = (directory / key).with_name(name)
            size, checksum = self.record.closed_files.get(key, (size, checksum))
            is_extended = key in self.record.closed_files and path.is_file() and path.stat().st_size > size
            if is_extended or path.is_symlink() or _compute_prefix_checksum(path, size) != checksum:
                raise YolocsError(
                    f"{format_path(path)} was modified or deleted after the interruption, so the job cannot continue. "
                    "Restore that file, or omit --resume to start again"
                )
        self.is_resumable, self.record.closed_files = True, {}
        self._write_record()
        self.push(self._finalize_record)
        if FAILURES_FILE in self.record.files:
            self._open_failure_table()

    def open_output(self, name: str) -> AppendOnlyFile:
        """Open the output file `name`, at the position of the latest checkpoint."""
        is_recorded = name in self.record.files
        disk_name = self.record.files[name][0] if is_recorded else name
        path = self.enter_context(self.output_directory.write_in_place(disk_name, keep_existing=is_recorded))
        if not is_recorded:  # record the file before it exists, or `resume` would take it for the user's
            self.record.files[name] = path.name, 0, 0
            self._write_record()
        return self._open_file(name, path)

    def open_journal(self, name: str) -> AppendOnlyFile:
        """Open the file `name` in `state_directory`, at the position of the latest checkpoint."""
        return self._open_file(f"{STATE_DIRECTORY}/{name}", self.state_directory / name)

    def open_table(self, name: str, columns: Sequence[str]) -> Any:
        """Return a `csv.writer` for the output file `name`. A new file starts as in `open_csv`."""
        writer = csv.writer(file := self.open_output(name))
        if not file.size:
            file.write("\ufeff")
            writer.writerow(columns)
        return writer

    def register_state(self, name: str, get_state: Callable[[], Any]) -> Any:
        """Store the JSON-serializable `get_state()` in each checkpoint. Return its stored value, or None."""
        self._state_getters[name] = get_state
        return self.record.states.get(name)

    def add_failure(self, source: Input | None, message: str) -> None:
        """Note that the file `source` could not be read. The reader is ahead, so this counts only in `advance_to`."""
        self._failures[str(self._reported_count)] = (source.index, source.label, message) if source else (0, "", "")
        self._reported_count += 1

    def flush_files(self) -> None:
        """Make all written rows visible to readers."""
        for file in self._files.values():
            file.flush()

    def advance_to(self, index: int) -> None:
        """Declare that all outputs of the inputs before `index` are written, and save a checkpoint if one is due."""
        self._write_failures(index)
        self.progress.next_index = index
        if self.is_resumable and (start := time.monotonic()) >= self._checkpoint_time:
            self._save_checkpoint(durable=True)
            interval = (time.monotonic() - start) / MAX_CHECKPOINT_FRACTION
            self._checkpoint_time = start + min(max(interval, MIN_CHECKPOINT_SECONDS), MAX_CHECKPOINT_SECONDS)

    def write_remaining_failures(self) -> None:
        """Count and write every failure, when the job stops. No checkpoint may follow."""
        self._write_failures(self.record.input_count)

    def _acquire_lock(self) -> bool:
        """Lock the run directory until the job exits. Return False if another process has locked it."""
        try:
            self.enter_context(hold_lock(self.output_directory.path / LOCK_NAME, blocking=False))
        except (BlockingIOError, FileExistsError):
            return False
        except OSError:  # the file system has no locks
            pass
        return True

    def _open_file(self, key: str, path: Path) -> AppendOnlyFile:
        _, size, checksum = self.record.files.get(key, ("", 0, 0))
        self._files[key] = self.enter_context(closing(AppendOnlyFile(path, size, checksum)))
        return self._files[key]

    def _open_failure_table(self) -> Any:
        self._failure_table = self._failure_table or self.open_table(FAILURES_FILE, ("Source", "Error"))
        return self._failure_table

    def _write_failures(self, end_index: int) -> None:
        while (failure := self._failures.get(str(self.progress.failure_count))) and failure[0] < end_index:
            _, label, message = failure
            if label:
                self._open_failure_table().writerow(
                    map(escape_csv_formula, (label, message.removeprefix(f"{label}: ")))
                )
            self.progress.failure_count += 1

    def _save_checkpoint(self, durable: bool) -> None:
        for key, file in self._files.items():
            file.flush(durable)
            self.record.files[key] = file.path.name, file.size, file.checksum
        # The states are copied, since the record may be written again before the next checkpoint.
        self.record.states = json.loads(json.dumps({name: get() for name, get in self._state_getters.items()}))
        self.record.progress = replace(self.progress)
        self._write_record(durable)

    def _write_record(self, durable: bool = False) -> None:
        if self.is_resumable:
            self.output_directory.write_text(RECORD_NAME, self.record.to_json(), durable)

    def _finalize_record(self, error_type: type[BaseException] | None, *_: object) -> None:
        """Write the record after the outputs have closed. If the job is complete, delete its intermediate files."""
        if self.is_complete and not error_type:
            self.record = replace(self.record, progress=self.progress, files={}, states={}, is_complete=True)
        elif error_type in (None, KeyboardInterrupt):
            self.record.closed_files = {key: (file.size, file.checksum) for key, file in self._files.items()}
        self._write_record()
        if self.record.is_complete:
            shutil.rmtree(self.state_directory, ignore_errors=True)


def read_journal(path: Path) -> Iterator[Any]:
    """Yield the records that `AppendOnlyFile.write_record` wrote to `path`."""
    with open(path, "rb") as file:
        yield from map(json.loads, file)


def compute_input_checksum(inputs: Iterable[Input]) -> int:
    """Return a CRC-32 of the labels of `inputs`."""
    checksum = 0
    for source in inputs:
        checksum = zlib.crc32(source.label.encode(errors="surrogatepass"), checksum)
    return checksum


def _compute_prefix_checksum(path: Path, size: int) -> int | None:
    """Return the CRC-32 of the first `size` bytes of `path`, or None if it has fewer."""
    if size > (path.stat().st_size if path.is_file() else 0):
        return None
    checksum = 0
    if size:
        with open(path, "rb") as file:
            for start in range(0, size, MEBIBYTE):
                checksum = zlib.crc32(file.read(min(MEBIBYTE, size - start)), checksum)
    return checksum
