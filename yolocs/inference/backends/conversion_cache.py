"""The on-disk cache of ONNX conversions. An entry is a checksum line, a JSON header line and the serialized model."""

import hashlib
import importlib.util
import json
import os
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends.exported import OnnxConversion
from yolocs.runtime.cache import get_cache_path
from yolocs.runtime.files import compute_sha256, split_paths, write_atomically
from yolocs.runtime.plugins import compute_code_digests

_SUFFIX = ".yolocs-conversion"
_LIBRARIES = ("torch", "onnx", "onnxscript", "onnx_ir", "timm")


class CacheEntry(NamedTuple):
    """The result of converting one checkpoint to ONNX."""

    conversion: OnnxConversion | None
    failure: str = ""
    """The reason that `conversion` is None. It is cached so that a failing conversion is attempted only once."""
    fingerprint: str = ""
    """The SHA-256 of torch's predictions on the test images if the model has plugin blocks, and otherwise empty."""
    is_cacheable: bool = True
    """False for a failure that may be transient, such as an allocation failure."""


def get_entry_path(checkpoint_path: Path, runtime: str, half: bool) -> Path:
    """Return the cache path of a conversion. Its key covers the checkpoint, source code, libraries and precision."""
    libraries = [identify_installation(package) for package in (*_LIBRARIES, runtime)]
    # With `half`, the arithmetic that was verified depends on the CPU's instruction sets.
    instruction_sets = np.show_config(mode="dicts").get("SIMD Extensions") if half else None
    key = compute_sha256(checkpoint_path), compute_code_digests("**/*.py"), libraries, runtime, half, instruction_sets
    return get_cache_path("conversions", repr(key).encode(), _SUFFIX)


def get_int8_entry_path(source: OnnxConversion, runtime: str, settings: ModelSettings) -> Path:
    """Return the cache path of the INT8 form of `source`.

    The key has the dataset's path but not its contents, so that the entry stays usable without the dataset.
    """
    data = [os.path.abspath(path) if os.path.exists(path) else path for path in split_paths(settings.data)]
    model = hashlib.sha256(source.onnx_model).hexdigest(), source.metadata, compute_code_digests("**/*.py")
    key = model, runtime, data, settings.long_side, settings.tile, settings.tile_overlap
    return get_cache_path("conversions", repr(key).encode(), _SUFFIX)


def read_entry(path: Path) -> CacheEntry | None:
    """Return the entry at `path`, or None if it is missing or its checksum does not match."""
    try:
        with open(path, "rb") as file:
            checksum, header, onnx_model = file.readline(), file.readline(), file.read()
    except OSError:
        return None
    if checksum != _compute_checksum(header, onnx_model):
        return None
    metadata, failure, fingerprint = json.loads(header)
    return CacheEntry(OnnxConversion(onnx_model, metadata) if onnx_model else None, failure, fingerprint)


def write_entry(path: Path, entry: CacheEntry) -> None:
    """Write `entry` to `path` atomically."""
    onnx_model, metadata = entry.conversion or (b"", {})
    header = json.dumps([metadata, entry.failure, entry.fingerprint]).encode() + b"\n"
    with write_atomically(path) as temporary_path, open(temporary_path, "wb") as file:
        file.writelines([_compute_checksum(header, onnx_model), header, onnx_model])


def _compute_checksum(header: bytes, onnx_model: bytes) -> bytes:
    return b"%d\n" % zlib.crc32(onnx_model, zlib.crc32(header))


def identify_installation(package: str) -> tuple[str, int] | None:
    """Return the path and modification time of `package`, which identify its version without an import."""
    spec = importlib.util.find_spec(package)
    return (spec.origin, os.stat(spec.origin).st_mtime_ns) if spec and spec.origin else None
