"""The backends for exports that torch runs: .pt2 programs, and TorchScript files of earlier releases and YOLOv5."""

import json
import threading
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import nn

from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends.exported import ExportedBackend, InferenceFunction
from yolocs.inference.backends.fork_safety import pause_openmp_before_fork
from yolocs.runtime.device import select_device
from yolocs.runtime.errors import YolocsError
from yolocs.structures import Array

METADATA_FILE_NAME = "config.txt"
"""The name of the extra file in the archive that contains the metadata as JSON."""
_DESERIALIZER_LOCK = threading.Lock()
"""The lock around `torch.export.load`, which keeps its state in a global."""


class TorchModuleBackend(ExportedBackend):
    """The base class of exports that load as an `nn.Module`. A subclass defines `format_name` and `_load_module`."""

    format_name: str

    def __init__(self, path: Path, settings: ModelSettings) -> None:
        super().__init__(path, settings)
        pause_openmp_before_fork(torch._C.__file__)
        config = _read_metadata(path)
        self._device = select_device(settings.device)
        with warnings.catch_warnings(action="ignore"):  # Both loaders warn about torch's internals.
            self._module = self._load_module(path)
        self.device_name = f"{self.format_name}, {self._device}"
        names = list(config["names"].values() if isinstance(config["names"], dict) else config["names"])
        metadata = {"stride": str(config["stride"]), "names": repr(names), "yolocs": config.get("yolocs", "{}")}
        self._set_model_info(path, metadata, [None] * 4 if config.get("dynamic") else config["shape"], 5 + len(names))

    @contextmanager
    def enable_concurrency(self) -> Iterator[int]:
        """Yield 1, since the module is called from a single thread."""
        yield 1

    def _load_module(self, path: Path) -> nn.Module:
        raise NotImplementedError

    def _compile(self, concurrent: bool) -> InferenceFunction:
        module, device = self._module, self._device

        @torch.inference_mode()
        def infer(batch: Array) -> Array:
            return module(torch.from_numpy(batch).to(device))[0].float().cpu().numpy()

        return infer


class Pt2Backend(TorchModuleBackend):
    """Runs a program that `torch.export.save` wrote."""

    format_name = "torch.export"

    def _load_module(self, path: Path) -> nn.Module:
        from torch.export.passes import move_to_device_pass

        with _DESERIALIZER_LOCK, open(path, "rb") as file:
            return move_to_device_pass(torch.export.load(file), self._device).module()


class TorchScriptBackend(TorchModuleBackend):
    """Runs a TorchScript file."""

    format_name = "TorchScript"

    def _load_module(self, path: Path) -> nn.Module:
        from torch.jit._serialization import load  # torch 2.16 removed the public name, `torch.jit.load`.

        return load(str(path), self._device)

    def _compile(self, concurrent: bool) -> InferenceFunction:
        # The profiling passes of the optimized executor cost more time than they save.
        return torch.jit.optimized_execution(False)(super()._compile(concurrent))  # type: ignore[attr-defined]


def _read_metadata(path: Path) -> dict[str, Any]:
    """Return the metadata of a .pt2 or TorchScript file. Both are zip archives with extra files in `ROOT/extra/`."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith(f"/extra/{METADATA_FILE_NAME}"):
                return json.loads(archive.read(name))
    raise YolocsError(f"{path} was not exported by YOLOCS; export its checkpoint with --include pt2")
