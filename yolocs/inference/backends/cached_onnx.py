"""Runs a checkpoint on a CPU from its cached ONNX conversion, without importing torch."""

import importlib.util
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends.conversion_cache import (
    CacheEntry,
    get_entry_path,
    get_int8_entry_path,
    read_entry,
    write_entry,
)
from yolocs.inference.backends.exported import ExportedBackend, OnnxConversion
from yolocs.inference.backends.onnx_runtime import OnnxBackend
from yolocs.inference.backends.openvino import OpenVinoBackend
from yolocs.inference.backends.runtime_selection import select_fastest_runtime
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.host import may_have_gpu
from yolocs.runtime.log import log, setup_logging

RUNTIMES: dict[str, type[OnnxBackend | OpenVinoBackend]] = {"onnxruntime": OnnxBackend, "openvino": OpenVinoBackend}
"""The runtimes in order of preference. ONNX Runtime starts much sooner."""


def open_cached_onnx(path: Path, settings: ModelSettings, is_short_job: bool = False) -> ExportedBackend | None:
    """Open the ONNX conversion of the checkpoint at `path`, and create the conversion if it is not cached.

    Args:
        is_short_job: Use the runtime that starts soonest, and not the one with the lowest latency.

    Returns:
        The backend, or None if the checkpoint must run in torch.

    Raises:
        YolocsError: If `settings.runtime` or `settings.int8` requires a runtime that cannot run the checkpoint.
    """
    if not (path.is_file() and (runtimes := _list_runtimes(settings))):
        return None
    runtime, settings = runtimes[0], replace(settings, device="cpu")
    entry, backend = _load_entry(path, runtime, settings)
    if not (conversion := entry.conversion):
        if settings.runtime != "auto" or settings.int8:
            flag = "--int8" if settings.runtime == "auto" else f"--runtime {runtime}"
            raise YolocsError(f"{flag} cannot run {path}: {entry.failure}")
        log.info(f"This model runs in torch, since {runtime} cannot run it: {entry.failure}")
        return None
    if len(runtimes) > 1 and (settings.int8 or not is_short_job):
        factories = {name: partial(RUNTIMES[name], path, settings, conversion) for name in runtimes}
        # The size of the conversion identifies the architecture, so that retrained weights are not timed again.
        if (fastest := select_fastest_runtime(factories, len(conversion.onnx_model))) != runtime:
            fastest_entry, fastest_backend = _load_entry(path, fastest, settings)
            if fastest_entry.conversion:
                runtime, conversion, backend = fastest, fastest_entry.conversion, fastest_backend
    if settings.int8:
        return RUNTIMES[runtime](path, settings, _load_int8_conversion(path, runtime, settings, conversion))
    return backend or RUNTIMES[runtime](path, settings, conversion)


def _load_entry(path: Path, runtime: str, settings: ModelSettings) -> tuple[CacheEntry, ExportedBackend | None]:
    """Read or create the conversion of `path` for `runtime`. Also return its backend, if verification created one."""
    get_current_path = partial(get_entry_path, path, runtime, settings.half)
    cached_entry = read_entry(entry_path := get_current_path())
    # A plugin's code can change without changing the key, as in a notebook, so its fingerprint is always recomputed.
    if cached_entry and not cached_entry.fingerprint:
        return cached_entry, None
    from yolocs.inference.backends.onnx_conversion import export_cached_onnx

    entry, backend = export_cached_onnx(path, partial(RUNTIMES[runtime], path, settings), settings.half, cached_entry)
    # Training may have replaced the checkpoint during the conversion.
    if entry is not cached_entry and entry.is_cacheable and get_current_path() == entry_path:
        _try_write_entry(entry_path, entry)
    return entry, backend


def _load_int8_conversion(path: Path, runtime: str, settings: ModelSettings, source: OnnxConversion) -> OnnxConversion:
    """Read or create the INT8 form of `source`, and log its cost in AP."""
    setup_logging()  # `Detector` is otherwise silent.
    entry_path = get_int8_entry_path(source, runtime, settings)
    if not (conversion := (entry := read_entry(entry_path)) and entry.conversion):
        from yolocs.deployment.int8_conversion import quantize_conversion

        conversion = quantize_conversion(source, partial(RUNTIMES[runtime], path, settings), settings)
        _try_write_entry(entry_path, CacheEntry(conversion))
    log.info(f"int8:    {conversion.metadata['int8']}")
    return conversion


def _list_runtimes(settings: ModelSettings) -> list[str]:
    """Return the installed keys of `RUNTIMES` that `settings` allow. With none, the checkpoint runs in torch."""
    conflicts = settings.torch_only_flags
    candidates = [name for name in RUNTIMES if RUNTIMES[name].can_lower_precision or not settings.half]
    if settings.runtime == "auto" and not settings.int8:
        installed = list(filter(importlib.util.find_spec, candidates)) if importlib.util.find_spec("onnx") else []
        return installed if installed and not conflicts and is_cpu_device(settings.device) else []
    if settings.runtime == "torch":
        if not settings.int8:
            return []
        conflicts.append("--runtime torch")
    if settings.half and (settings.int8 or settings.runtime not in candidates):
        conflicts.append("--half")
    if settings.device.strip().lower() not in ("", "cpu"):
        conflicts.append(f"--device {settings.device}")
    if conflicts:
        flag = "--int8" if settings.int8 else f"--runtime {settings.runtime}"
        raise YolocsError(f"{flag} cannot be combined with {conflicts[0]}")
    if settings.runtime == "auto":
        import_extra("onnxruntime")  # It calibrates INT8 for either runtime.
        return list(filter(importlib.util.find_spec, candidates))
    import_extra(settings.runtime)
    return [settings.runtime]


def is_cpu_device(device: str) -> bool:
    """Return whether `--device` selects the CPU. torch is imported only if the machine may have a GPU."""
    if device.strip():
        return device.strip().lower() == "cpu"
    if not ("torch" in sys.modules or may_have_gpu()):
        return True
    from yolocs.runtime.device import select_device

    return select_device("").type == "cpu"


def _try_write_entry(path: Path, entry: CacheEntry) -> None:
    try:
        write_entry(path, entry)
    except OSError as error:
        cause = f"{path.parent}: {error.strerror}"
        log.warning(f"{cause}, so each run converts this model anew. Set YOLOCS_CACHE to a writable directory")
