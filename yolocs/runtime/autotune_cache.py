"""Caches the results of autotuning on this machine's devices, as one small JSON file per key."""

import hashlib
import json
import platform
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import torch

from yolocs.runtime.cache import get_cache_path
from yolocs.runtime.files import write_text
from yolocs.runtime.host import get_driver_version
from yolocs.runtime.plugins import compute_code_digests

_SOURCE_PATTERN = "**/*.py"


class BenchmarkResult(NamedTuple):
    """The time per batch of one execution mode, or the reason that the mode failed."""

    seconds: float = 0.0
    """The time per batch."""
    failure: str = ""
    """The reason that the mode must not be used. It is empty on success."""
    is_transient: bool = False
    """Whether the failure may not recur, such as a crash, a timeout or a lack of memory. It is then not cached."""


def compute_autotune_key(device: torch.device, *workload: object) -> str:
    """Hash the device, its driver, the library versions, the source code, the plugins and `repr(workload)`."""
    hardware: tuple[object, ...] = (device.type, platform.node(), torch.get_num_threads())
    if device.type == "cuda":
        gpu = torch.cuda.get_device_properties(device)
        hardware = gpu.name, gpu.total_memory, get_driver_version(), torch.backends.cudnn.version()
    key = hardware, torch.__version__, compute_code_digests(_SOURCE_PATTERN), workload
    return hashlib.sha256(repr(key).encode()).hexdigest()


def load_autotune_results(key: str) -> dict[str, BenchmarkResult]:
    """Return the cached results by mode name. A missing or damaged file gives an empty dictionary."""
    try:
        stored = json.loads(_get_cache_path(key).read_text())
        return {name: BenchmarkResult(float(seconds), str(failure)) for name, (seconds, failure) in stored.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def save_autotune_results(key: str, results: dict[str, BenchmarkResult]) -> None:
    """Cache `results`, except transient failures. An unwritable cache is not an error."""
    persistent = {name: result[:2] for name, result in results.items() if not result.is_transient}
    with suppress(OSError):
        write_text(_get_cache_path(key), json.dumps(persistent))


def _get_cache_path(key: str) -> Path:
    return get_cache_path("trials", key.encode(), ".json")
