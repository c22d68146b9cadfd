"""Caches the arrays of a large dataset between runs, outside the dataset, until any of its files changes."""

import contextlib
import gc
import hashlib
import json
import os
import time
import zipfile
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from yolocs.data.dataset import ARRAY_FIELDS, Dataset
from yolocs.data.issues import DatasetIssue, DatasetIssues
from yolocs.runtime.cache import get_cache_path
from yolocs.runtime.files import write_atomically

MIN_IMAGES = 1000
"""Smaller datasets are not cached, since they are read in a fraction of a second."""
MTIME_RESOLUTION_NS = 2 * 10**9
"""The coarsest timestamp resolution of a file system. A more recent file could change again and keep its mtime."""
Splits = dict[str, Dataset]
_JSON_FIELDS = ("names", "category_ids", "directories", "source_paths")


def read_cached_splits(key: object, read_splits: Callable[[list[str]], Splits]) -> Splits:
    """Return the cached result of `read_splits`, or call it if there is none or a dependency has changed.

    Args:
        key: The settings that determine the result. Its `repr` and the working directory identify the entry.
        read_splits: Reads the splits, and appends to its argument every file and directory that they depend on.
    """
    cache_path = get_cache_path("labels", repr((key, os.getcwd())).encode(), ".npz")
    with contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        if splits := _load_entry(cache_path):
            return splits

    start_time, dependencies = time.time_ns(), list[str]()
    splits = read_splits(dependencies)
    if sum(map(len, splits.values())) >= MIN_IMAGES and not any(dataset.issues.errors for dataset in splits.values()):
        gc.collect()  # Python's free lists would pin hundreds of megabytes that the labels occupied
        digest, last_change_time = hash_file_stats(dependencies)
        if last_change_time < start_time - MTIME_RESOLUTION_NS:
            with contextlib.suppress(OSError):  # a read-only cache only makes the next run slower
                _save_entry(cache_path, splits, dependencies, digest)
    return splits


def hash_file_stats(paths: list[str]) -> tuple[str, int]:
    """Return a digest of the files' sizes, mtimes and ctimes, and the latest of those times in nanoseconds.

    A missing file counts as zeros, so creating it changes the digest.
    """
    values: list[int] = []
    for path in paths:
        try:
            stat = os.stat(path)
            values += stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        except OSError:
            values += 0, 0, 0
    stats = np.array(values, np.int64).reshape(-1, 3)
    return hashlib.sha256(stats.tobytes()).hexdigest(), int(stats[:, 1:].max(initial=0))


def _save_entry(path: Path, splits: Splits, dependencies: list[str], digest: str) -> None:
    """Write an `.npz` file of the datasets' arrays, with a JSON header for their other fields."""
    metadata, arrays = {}, dict[str, Any]()
    for split, dataset in splits.items():
        metadata[split] = {name: getattr(dataset, name) for name in _JSON_FIELDS}, list(map(astuple, dataset.issues))
        arrays |= {f"{split} {name}": getattr(dataset, name) for name in ARRAY_FIELDS}
    header = json.dumps([dependencies, digest, metadata]).encode()
    with write_atomically(path) as temporary_path, open(temporary_path, "wb") as file:
        np.savez(file, header=np.frombuffer(header, np.uint8), **arrays)


def _load_entry(path: Path) -> Splits:
    """Return the splits that `_save_entry` wrote, or an empty dictionary if a dependency has changed."""
    with np.load(path) as archive:
        dependencies, digest, metadata = json.loads(archive["header"].tobytes())
        if hash_file_stats(dependencies)[0] != digest:
            return {}
        splits = {}
        for split, (values, issues) in metadata.items():
            fields: dict[str, Any] = {name: archive[f"{split} {name}"] for name in ARRAY_FIELDS}
            fields |= {name: tuple(values[name]) for name in _JSON_FIELDS}
            splits[split] = Dataset(**fields, issues=DatasetIssues(DatasetIssue(*issue) for issue in issues))
    return splits
