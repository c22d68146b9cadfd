"""Parses and validates model configs, which use YOLOv5's YAML format."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from yolocs.config.ultralytics import get_equivalent_config, is_ultralytics_model
from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.yaml_files import BUNDLED_DIRECTORY, find_yaml, read_yaml

MAX_CLASSES = 65_536
_REQUIRED_KEYS = ("backbone", "head")
_DEFAULTS = {
    "nc": 80,
    "depth_multiple": 1.0,
    "width_multiple": 1.0,
    "channel_multiple": 8,
    "ch": 3,
    "activation": None,
    "anchors": None,  # A head that uses anchors validates them.
}
_YAML_CONSTANTS = {"none": None, "null": None, "~": None, "": None, "true": True, "false": False}


@dataclass(frozen=True)
class LayerSpec:
    """One `[from, repeats, block, arguments]` entry of a model config."""

    input_indices: tuple[int, ...]
    """The absolute indices of the layers whose outputs this layer reads. -1 is the input image."""
    repeats: int
    """The number of repeats, already scaled by the depth multiple."""
    block: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


@dataclass(frozen=True)
class ModelConfig:
    """A validated model YAML. Plugin heads receive it as `graph`, and rely on `setting` and `changed`."""

    name: str
    declaration: dict[str, Any]
    """The YAML's content as plain values, which is what a checkpoint stores."""

    def __post_init__(self) -> None:
        try:
            self._validate()
        except YolocsError as error:
            raise YolocsError(f"{self.name}: {error}") from None

    @classmethod
    def load(cls, name: str | Path) -> "ModelConfig":
        """Load a model config from a path, or by the name of a bundled one."""
        if is_ultralytics_model(str(name)):
            raise YolocsError(
                f"{name} is a model for the ultralytics package, whose blocks and head are not built here; "
                f"use --cfg {get_equivalent_config(str(name))}"
            )
        path = find_yaml(name, "models", "model")
        return cls(path.name, parse_scalars(read_yaml(path)))

    @classmethod
    def load_bundled(cls, name: str) -> "ModelConfig":
        """Load the bundled model config `name`, even if the working directory has a file of that name."""
        return cls.load(BUNDLED_DIRECTORY / "models" / f"{name}.yaml")

    def setting(self, key: str) -> Any:
        """Return the value of the top-level `key`, or its default if it is missing or null."""
        value = self.declaration.get(key)
        return _DEFAULTS[key] if value is None else value

    def changed(self, **overrides: Any) -> "ModelConfig":
        """Return a validated copy with the top-level keys in `overrides` replaced."""
        return replace(self, declaration=self.declaration | overrides)

    def scale_width(self, channels: int) -> int:
        """Scale `channels` by `width_multiple`, and round up to a multiple of `channel_multiple`."""
        multiple: int = self.setting("channel_multiple")
        return math.ceil(channels * float(self.setting("width_multiple")) / multiple) * multiple

    @property
    def layer_specs(self) -> list[LayerSpec]:
        """The layers of `backbone`, followed by those of `head`."""
        entries = self.declaration["backbone"] + self.declaration["head"]
        return [self._parse_layer(index, entry) for index, entry in enumerate(entries)]

    def _parse_layer(self, index: int, entry: Any) -> LayerSpec:
        if not (isinstance(entry, list) and [type(field) for field in entry[2:]] == [str, list]):
            raise YolocsError(f"layer {index} must be [from, repeats, block, [arguments]], not {entry}")
        sources, repeats, block, arguments = entry
        sources = sources if isinstance(sources, list) else [sources]
        if not sources or not all(type(source) is int and -index - 1 <= source < index for source in sources):
            raise YolocsError(f"layer {index} can only read earlier layers, not {entry[0]}")
        if type(repeats) is not int or not 1 <= repeats <= 100:
            raise YolocsError(f"layer {index} needs an integer from 1 to 100 for repeats, not {repeats}")
        has_keywords = bool(arguments) and isinstance(arguments[-1], dict)
        return LayerSpec(
            tuple(source + index if source < 0 else source for source in sources),
            max(round(repeats * self.setting("depth_multiple")), 1) if repeats > 1 else 1,
            block,
            tuple(arguments[:-1] if has_keywords else arguments),
            arguments[-1] if has_keywords else {},
        )

    def _validate(self) -> None:
        for key in self.declaration:
            if key not in _DEFAULTS and key not in _REQUIRED_KEYS:
                raise make_unknown_name_error("key", key, [*_REQUIRED_KEYS, *_DEFAULTS])
        for key in _REQUIRED_KEYS:
            if key not in self.declaration:
                raise YolocsError(f"the key '{key}' is missing")
        for key, value_type, maximum in (
            ("nc", int, MAX_CLASSES),
            ("channel_multiple", int, 256),
            ("depth_multiple", int | float, 10),
            ("width_multiple", int | float, 10),
        ):
            if not (isinstance(self.setting(key), value_type) and 0 < self.setting(key) <= maximum):
                raise YolocsError(f"{key} must be a number above 0 and up to {maximum:,}, not '{self.setting(key)}'")
        if self.setting("ch") != 3:
            raise YolocsError("ch must be 3: every image is read as RGB")
        if not all(isinstance(self.declaration[key], list) and self.declaration[key] for key in ("backbone", "head")):
            raise YolocsError("backbone and head must be non-empty lists of layers")
        _ = self.layer_specs  # Parsing the layers validates them.


def parse_scalars(value: Any) -> Any:
    """Recursively convert YAML strings to int, float, bool or None. Other strings, even expressions, are kept."""
    if isinstance(value, dict):
        return {key: parse_scalars(item) for key, item in value.items()}
    if isinstance(value, list):
        return [parse_scalars(item) for item in value]
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[-+]?\d{1,9}", value):
        return int(value)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
        return float(value)
    return _YAML_CONSTANTS.get(value.lower(), value)
