"""Selects the CPU runtime for a checkpoint, by timing the installed ones once per machine and model architecture."""

import platform
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np

from yolocs.inference.backends.conversion_cache import identify_installation
from yolocs.inference.backends.exported import ExportedBackend
from yolocs.ops.letterbox import round_up_to_stride
from yolocs.runtime.cache import get_cache_path
from yolocs.runtime.files import write_text
from yolocs.runtime.threads import get_model_thread_count

MIN_SPEEDUP = 1.2
"""The factor by which a later runtime must beat the first. A smaller one may be noise, and the first starts sooner."""
MIN_SECONDS = 0.005
"""A model that is faster than this in the first runtime is not timed in the others."""
MAX_TIMED_SIZE, ROUNDS = 384, 5
BackendFactories = Mapping[str, Callable[[], ExportedBackend]]


def select_fastest_runtime(factories: BackendFactories, model_key: object) -> str:
    """Return the key of the fastest of `factories`, which are in order of preference, and cache it for `model_key`."""
    libraries = [identify_installation(name) for name in factories]
    key = platform.node(), get_model_thread_count(), libraries, model_key
    path = get_cache_path("trials", repr(key).encode(), ".txt")
    with suppress(OSError, UnicodeError):
        if (name := path.read_text(encoding="ascii")) in factories:
            return name
    seconds = _time_runtimes(factories)
    preferred, fastest = next(iter(factories)), min(seconds, key=seconds.__getitem__)
    name = fastest if seconds[preferred] > MIN_SPEEDUP * seconds[fastest] else preferred
    with suppress(OSError):
        write_text(path, name)
    return name


def _time_runtimes(factories: BackendFactories) -> dict[str, float]:
    """Return the shortest latency of each runtime that can run the model. They take turns, and so share any load."""
    preferred, *others = factories
    backends = {preferred: factories[preferred]()}
    info = backends[preferred].info
    side = round_up_to_stride(min(info.imgsz, MAX_TIMED_SIZE), info.stride)
    images = np.random.default_rng(0).integers(0, 256, (1, side, side, 3), np.uint8)

    def time_call(backend: ExportedBackend) -> float:
        start = time.perf_counter()
        backend.predict(images, 1)
        return time.perf_counter() - start

    if (latency := min(time_call(backends[preferred]) for _ in range(2))) < MIN_SECONDS:
        return {preferred: latency}
    for name in others:
        with suppress(Exception):  # Each runtime has its own exception types for a model that it cannot run.
            time_call(backend := factories[name]())
            backends[name] = backend
    rounds = [[time_call(backend) for backend in backends.values()] for _ in range(ROUNDS)]
    return dict(zip(backends, np.min(rounds, axis=0).tolist(), strict=True))
