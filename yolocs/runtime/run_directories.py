"""Creates, finds and locks run directories."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.outputs import OutputDirectory, check_outside_dataset, is_backup_directory
from yolocs.runtime.staging import remove_stale_staging
from yolocs.runtime.yaml_files import read_yaml

if TYPE_CHECKING:
    import filelock

LOCK = ".lock"
SAMPLE = "sample"
"""The `--data` value that selects the built-in dataset."""
SEARCH_RECORD = "search.json"
"""The file that marks a directory as a hyperparameter search."""


def lock_run_directory(directory: OutputDirectory) -> "filelock.BaseFileLock":
    """Lock `directory` against other training processes, until the lock is released or this process exits."""
    import filelock  # it imports asyncio, which `detect` does not need

    path = directory.path / LOCK
    if path.is_symlink() or path.is_dir() or (path.exists() and path.stat().st_size):  # a lock file is empty
        directory.remove(LOCK)
    lock = filelock.FileLock(path, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise YolocsError(f"another training process is using {directory.path}") from None
    return lock


def create_run_directory(
    project: str, name: str, exist_ok: bool, dataset_directories: Sequence[str] = (), subdirectories: Sequence[str] = ()
) -> Path:
    """Create and return `project/name`, or if it exists `name2`, `name3` and so on. This is safe between processes.

    Args:
        project: The parent directory.
        name: The name of the run directory, before any numeric suffix.
        exist_ok: Reuse `project/name` if it exists.
        dataset_directories: The image and label directories, which the outputs must not overlap.
        subdirectories: The subdirectories that the command will write to, which are checked for overlap too.
    """
    previous_run = None
    for index in itertools.count(1):
        directory = Path(project) / f"{name}{index if index > 1 else ''}"
        if exist_ok or not directory.exists():
            for subdirectory in ("", *subdirectories):
                check_outside_dataset(directory / subdirectory, dataset_directories)
        try:
            directory.mkdir(parents=True, exist_ok=exist_ok)
            break
        except FileExistsError:
            if exist_ok or not directory.exists():
                raise YolocsError(f"cannot create the run directory {directory}: a file has that name") from None
            previous_run = directory
    if previous_run:  # it may have been killed
        for subdirectory in ("", "weights", "labels"):
            remove_stale_staging(previous_run / subdirectory)
    return directory


def find_latest_checkpoint(name: str, project: str = "runs") -> Path:
    """Return the latest `weights/<name>` under `project`. Trials of `tune` and runs on the sample rank last."""
    matches = Path(project).glob(f"**/weights/{name}")
    paths = [path for path in matches if not any(map(is_backup_directory, path.parents))]
    if not paths:
        raise YolocsError(f"no run under {project}/ has a {name}; train first, or give a checkpoint's path")
    return max(paths, key=lambda path: (not _is_trial_or_sample_run(path.parent.parent), path.stat().st_mtime_ns))


def _is_trial_or_sample_run(run_directory: Path) -> bool:
    is_on_sample = (opt_path := run_directory / "opt.yaml").is_file() and read_yaml(opt_path).get("data") == SAMPLE
    return is_on_sample or (run_directory.parent / SEARCH_RECORD).is_file()
