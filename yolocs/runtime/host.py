"""Queries the host's GPUs, cores and memory within a container's limits, and configures YOLOCS's processes."""

import atexit
import ctypes
import gc
import io
import math
import os
import platform
import shutil
import subprocess
import sys
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

GPU_DEVICE_FILES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/nvmap")
"""The device files of NVIDIA's driver, AMD's driver, WSL and Jetson."""
SHARED_MEMORY = Path("/dev/shm")
CGROUPS, PROCESS_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
"""Parameters of glibc's `mallopt`."""


class GpuInfo(NamedTuple):
    name: str
    driver: int
    """The driver's major version."""
    capability: float


def may_have_gpu() -> bool:
    """Return False if torch would certainly find no CUDA or ROCm device. This does not import torch."""
    return not _are_gpus_hidden() and bool(shutil.which("nvidia-smi") or any(map(os.path.exists, GPU_DEVICE_FILES)))


def list_installed_gpus() -> list[GpuInfo]:
    """Return the GPUs that `nvidia-smi` reports, or an empty list if CUDA_VISIBLE_DEVICES hides them all."""
    try:
        records = [line.rsplit(",", 2) for line in _query_nvidia_smi("name,driver_version,compute_cap")]
        return [GpuInfo(name, int(driver.split(".")[0]), float(capability)) for name, driver, capability in records]
    except ValueError:
        return []


@cache
def get_driver_version() -> str:
    """Return the full version of NVIDIA's driver, or an empty string if `nvidia-smi` is unavailable."""
    return "".join(_query_nvidia_smi("driver_version")[:1])


def _query_nvidia_smi(fields: str) -> list[str]:
    """Return one CSV line of `fields` per GPU."""
    program = shutil.which("nvidia-smi")
    if not program or _are_gpus_hidden():
        return []
    query = [program, f"--query-gpu={fields}", "--format=csv,noheader"]
    try:
        return subprocess.run(query, capture_output=True, text=True, check=True, timeout=20).stdout.splitlines()
    except (OSError, subprocess.SubprocessError):  # nvidia-smi is installed, but there is no driver or GPU
        return []


def _are_gpus_hidden() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles")


def cpu_count() -> int:
    """Return the number of cores that this process may use, given its CPU affinity and its cgroup's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _read_cpu_quota())


def get_free_memory(shared: bool = False) -> int:
    """Return the bytes that this process can still allocate. With `shared`, /dev/shm limits them too."""
    import psutil

    free = [psutil.virtual_memory().available, *([get_free_shared_memory()] if shared else [])]
    for group in _iter_cgroups("memory"):
        limit = _read_tokens(group / "memory.max") or _read_tokens(group / "memory.limit_in_bytes")
        if limit and limit[0].isdecimal():
            tokens = _read_tokens(group / "memory.stat")
            usage = dict(zip(tokens[::2], tokens[1::2], strict=True))
            # The page cache is charged to the cgroup too, but it can be reclaimed.
            counters = ("anon", "shmem") if "anon" in usage else ("total_rss", "total_shmem")
            used = sum(int(usage.get(counter, 0)) for counter in counters)
            free.append(max(0, int(limit[0]) - used))
    return int(min(free))


def get_free_shared_memory() -> int:
    """Return the free bytes in /dev/shm, or `sys.maxsize` on a system without it."""
    return shutil.disk_usage(SHARED_MEMORY).free if SHARED_MEMORY.is_dir() else sys.maxsize


@cache
def _read_cpu_quota() -> int:
    """Return the lowest CPU quota of this process's cgroups, rounded up to whole cores."""
    cores = [sys.maxsize]
    for group in _iter_cgroups("cpu"):
        quota = _read_tokens(group / "cpu.max")
        quota = quota or _read_tokens(group / "cpu.cfs_quota_us") + _read_tokens(group / "cpu.cfs_period_us")
        if len(quota) == 2 and quota[0].isdecimal():
            cores.append(math.ceil(int(quota[0]) / int(quota[1])))
    return min(cores)


def _iter_cgroups(controller: str) -> Iterator[Path]:
    """Yield the directories of this process's v1 and v2 cgroups and their ancestors. Each may set a limit."""
    for line in PROCESS_CGROUPS.read_text().splitlines() if PROCESS_CGROUPS.is_file() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            leaf = Path(path.lstrip("/"))
            yield from (CGROUPS / controllers / group for group in (leaf, *leaf.parents))


def _read_tokens(file: Path) -> list[str]:
    """Return the whitespace-separated tokens of `file`, or an empty list if it is unreadable."""
    return file.read_text().split() if os.access(file, os.R_OK) else []


def build_python_environment() -> dict[str, str]:
    """Return environment variables with which a child interpreter imports from this process's `sys.path`."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path)}


def tune_process() -> None:
    """Configure garbage collection, stdout, warnings and malloc. Call this only in a process that YOLOCS started."""
    # Importing torch creates a million permanent objects. Scanning them costs half a second, at start-up and at exit.
    gc.set_threshold(50_000)
    atexit.register(_skip_final_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot encode must not abort a run
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", ".*decompression bomb")  # the image decoder enforces a pixel limit itself
    if platform.libc_ver()[0] == "glibc":
        # By default glibc returns each large tensor to the kernel, and every step then faults its pages in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def release_free_memory() -> None:
    """Return malloc's free pages to the kernel, which `tune_process` otherwise prevents."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _skip_final_collection() -> None:
    """Exempt all objects from the collection at exit, unless Triton is loaded: its bindings report them as leaks."""
    if "triton" not in sys.modules:
        gc.freeze()
