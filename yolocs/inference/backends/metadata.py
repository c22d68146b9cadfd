"""The metadata of an export: YOLOv5's `stride` and `names` keys, and a `yolocs` key that contains JSON."""

import ast
import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import join_paths, split_paths
from yolocs.structures import ModelInfo, Shape

FORMAT_VERSION = 1


def build_export_metadata(
    info: ModelInfo, directory: Path | None, half: bool, nms: dict[str, Any] | None = None
) -> dict[str, str]:
    """Return the metadata entries to store in an export.

    Args:
        info: The description of the model.
        directory: The export's final directory, if any. Dataset paths are stored relative to it, so that they do not
            reveal the user's home directory.
        half: Whether the export is in FP16.
        nms: The parameters of the embedded NMS, if any.
    """
    data = (_to_relative_path(path, directory) for path in split_paths(info.data))
    fields = {"format_version": FORMAT_VERSION, **info.to_dict(), "data": join_paths(data), "half": half, "nms": nms}
    del fields["names"]  # The class names are stored under YOLOv5's key.
    return {"stride": str(info.stride), "names": repr(dict(enumerate(info.names))), "yolocs": json.dumps(fields)}


def parse_export_metadata(metadata: Mapping[str, str], path: Path, shape: Shape | None, class_count: int) -> ModelInfo:
    """Return the `ModelInfo` of an export by YOLOCS or YOLOv5.

    Args:
        metadata: The stored entries. Without `names`, the classes are named class0, class1 and so on.
        path: The export's file, against whose directory relative dataset paths are resolved.
        shape: The input's (height, width), or None if it is dynamic.
        class_count: The number of classes in the model's output.
    """
    try:
        fields = json.loads(metadata.get("yolocs", "{}"))
        stored_names = ast.literal_eval(metadata.get("names", "[]"))
        names = tuple(str(stored_names[index]) for index in range(len(stored_names)))
        defaults = {"preprocessing": {"imgsz": max(shape or [640])}}
        placeholders = [f"class{index}" for index in range(class_count)]
        info = ModelInfo.from_dict(defaults | fields | {"names": names or placeholders})
        stride = int(metadata.get("stride", 32))
    except (ValueError, SyntaxError, LookupError, TypeError):
        raise YolocsError(f"{path}: its metadata is damaged") from None
    if fields.get("format_version", 1) > FORMAT_VERSION:
        raise YolocsError(f"{path} has format version {fields['format_version']}; upgrade YOLOCS to read it")
    if class_count < 1 or (names and class_count != len(names)):
        raise YolocsError(f"{path} does not output a box, an objectness and a score per class, as YOLOCS and YOLOv5 do")
    directory = path.absolute().parent
    data = (os.path.normpath(directory / data) if data.startswith(".") else data for data in split_paths(info.data))
    return replace(info, data=join_paths(data), stride=stride, fixed_shape=shape)


def _to_relative_path(path: str, directory: Path | None) -> str:
    """Return `path` relative to `directory`. It is unchanged if it is not absolute, or if `directory` is None."""
    try:
        return "./" + Path(os.path.relpath(path, directory)).as_posix() if directory and os.path.isabs(path) else path
    except ValueError:  # The paths are on different Windows drives.
        return ""
