"""Loads a checkpoint file of any supported format without executing code from it."""

import pickle
import re
from pathlib import Path

import torch

from yolocs.checkpoint import yolov5, yolox
from yolocs.checkpoint.format import Checkpoint
from yolocs.config.ultralytics import format_export_hint, is_ultralytics_model
from yolocs.io.pretrained import find_release, identify_checkpoint
from yolocs.runtime.errors import YolocsError
from yolocs.structures import Provenance

_LEGACY_HEADER = pickle.dumps(torch.serialization.MAGIC_NUMBER, protocol=2)


def load_checkpoint(name: str | Path, mmap: bool = False) -> Checkpoint:
    """Load the YOLOCS, YOLOv5 or YOLOX checkpoint at the path `name` onto the CPU.

    With `mmap`, tensors are read only when they are used, and the file stays open as long as the result exists.
    """
    path = Path(name)
    if not path.is_file():
        raise YolocsError(f"weights file {name} not found{_format_download_hint(path.name)}")
    with path.open("rb") as file:
        if file.read(len(_LEGACY_HEADER)) == _LEGACY_HEADER:
            raise YolocsError(
                f"{path} has the file format of PyTorch before 1.6, which is not read. If you trust it, load and save "
                "it with PyTorch 1.6 or later in the directory of the code that trained it"
            )
    try:
        global_names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        with torch.serialization.safe_globals(yolov5.make_stub_classes(global_names, path)):
            content = torch.load(path, map_location="cpu", weights_only=True, mmap=mmap)
        if isinstance(content, dict) and content.get("format") == "yolocs":
            return Checkpoint.from_dict(content, path)
        importer = yolox.import_yolox_checkpoint if yolox.is_yolox(content) else yolov5.import_yolov5_checkpoint
        return importer(content, path)
    except (YolocsError, PermissionError, MemoryError):
        raise
    except Exception as error:  # A corrupt pickle can raise almost any exception.
        raise YolocsError(f"{path} is not a YOLOCS, YOLOv5 or YOLOX checkpoint, or it is damaged") from error


def get_provenance(checkpoint: Checkpoint, path: Path) -> tuple[Provenance, ...]:
    """Return the provenance that `checkpoint` records, or else that of the file `path` itself."""
    return (identify_checkpoint(path),) if checkpoint.info.provenance is None else checkpoint.info.provenance


def _format_download_hint(name: str) -> str:
    """Return a suffix for the "not found" error that says how to get the weights `name`, or "" if it is unknown."""
    if release := find_release(name):
        return f". {release.publisher} publishes it under {release.license}; the bare name, --weights {name}, gets it"
    if is_ultralytics_model(name):
        return f". It is an Ultralytics model. {format_export_hint(name)}"
    if re.fullmatch(r"yolocs-[nsmlx]\.pt|yolocs-[ns](6|-p2)\.pt", name):
        stem = name.removesuffix(".pt")
        return f". No YOLOCS weights are published yet; --cfg {stem}.yaml trains from scratch, or from other --weights"
    return ""
