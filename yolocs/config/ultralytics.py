"""Translates Ultralytics' argument names and model files to the settings of a YOLOCS command."""

import difflib
import re
import shlex
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_origin

from yolocs.config.hyp import Hyp
from yolocs.config.settings import Settings, get_value_type, is_number
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import MEBIBYTE
from yolocs.runtime.yaml_files import find_bundled_yaml, read_yaml

ONLY_DETECTION = "YOLOCS does only object detection with axis-aligned boxes"
HYPERPARAMETERS = frozenset(entry.name for entry in fields(Hyp))
_RENAMED = {
    "split": "task",
    "format": "include",
    "show": "view_img",
    "line_width": "line_thickness",
    "distill_model": "teacher",
    "nbs": "nominal_batch",
}
_NEGATED = {
    "amp": "noamp",
    "plots": "noplots",
    "val": "noval",
    "save": "nosave",
    "show_labels": "hide_labels",
    "show_conf": "hide_conf",
}
_SPECIAL_KEYS = ("model", "pretrained", "quantize", "close_mosaic")
_RESCALED_KEYS = ("box", "cls", "cls_pw")
"""Hyperparameters that have the same name in both projects, and a different scale."""
_OMISSION_CAUSES = {
    "dfl": "the heads here have no distribution focal loss",
    "tracker": "there is one tracker, ByteTrack",
    "deterministic": "--seed fixes the random choices",
    "stream_buffer": "a live stream always yields its latest frame",
    "save_frames": "a video is saved as a video",
    "end2end": "the heads here need NMS; `export --nms` embeds it",
    **dict.fromkeys(("pose", "kobj", "overlap_mask", "mask_ratio", "retina_masks", "dropout"), ONLY_DETECTION),
    **dict.fromkeys(("bgr", "cutmix", "erasing", "auto_augment", "copy_paste_mode"), "no such augmentation exists"),
    **dict.fromkeys(("fraction", "profile", "embed", "show_boxes", "channels_last"), "it has no equivalent"),
}
FOREIGN_KEYS = frozenset([*_RENAMED, *_NEGATED, *_SPECIAL_KEYS, *_OMISSION_CAUSES, *HYPERPARAMETERS])
"""The keys that `translate_settings` knows, other than the commands' own."""

_MODEL_NAME = re.compile(r"yolo(?:v(?:8|9|10)|v?(?:11|12|26)|v5(?=[nsmlx]6?u))(?P<size>[a-z])?[\w-]*\.(?:pt|ya?ml)")
_OTHER_TASK_SUFFIX = re.compile(r"-(seg|pose|obb|cls)\b")
_MAX_PICKLE_BYTES = 16 * MEBIBYTE


def _is_ultralytics_config(declaration: Mapping[str, Any]) -> bool:
    """Return whether a model YAML's content has `scales`, or a Detect without anchors."""
    match declaration.get("head"):
        case [*_, [_, _, "Detect" | "v10Detect", [_]]] if "anchors" not in declaration:
            return True
    return "scales" in declaration


def is_ultralytics_model(name: str) -> bool:
    """Return whether `name` is a checkpoint or a model YAML for the ultralytics package, or such a model's name."""
    path = Path(name)
    try:
        if not path.is_file():
            return bool(_MODEL_NAME.fullmatch(path.name.lower()))
        if path.suffix in (".yaml", ".yml"):
            return _is_ultralytics_config(read_yaml(path))
        with zipfile.ZipFile(path) as archive:
            file = archive.open(next(entry for entry in archive.namelist() if entry.endswith("/data.pkl")))
            return b"cultralytics.nn.tasks\n" in file.read(_MAX_PICKLE_BYTES)  # The GLOBAL opcode and its module.
    except Exception:  # The command that opens a damaged file reports the cause.
        return False


def get_equivalent_config(name: str) -> str:
    """Return the bundled model config with the size letter of the Ultralytics model `name`, by default N."""
    match = _MODEL_NAME.fullmatch(Path(name).name.lower())
    size = match["size"] if match and match["size"] in tuple("nsmlx") else "n"
    return f"yolocs-{size}.yaml"


def format_export_command(checkpoint: str) -> str:
    """Return the command with which Ultralytics exports `checkpoint` to ONNX."""
    return quote_command(["yolo", "export", f"model={checkpoint}", "format=onnx"])


def format_export_hint(checkpoint: str) -> str:
    """Return the sentence that says how to run the Ultralytics `checkpoint`."""
    return f"Run `{format_export_command(checkpoint)}`; val, detect and compare take the ONNX file as --weights"


def quote_command(arguments: list[str]) -> str:
    """Join `arguments` for the platform's shell."""
    return subprocess.list2cmdline(arguments) if sys.platform == "win32" else shlex.join(arguments)


@dataclass
class Translation:
    """The equivalent of some arguments, for the command whose settings are `settings_class`."""

    settings_class: type[Settings]
    settings: dict[str, Any] = field(default_factory=dict)
    """The values by setting name or alias: text, a list of text, or True."""
    hyp: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """One sentence for each argument that was omitted or replaced."""
    models_to_export: list[str] = field(default_factory=list)
    """The checkpoints that Ultralytics must first export to ONNX."""

    def add_arguments(self, arguments: Mapping[str, Any]) -> None:
        """Translate `arguments`, whose values are text, lists of text, booleans or None."""
        for key, value in arguments.items():
            try:
                if value is not None:
                    self._add_argument(key, value, arguments)
            except YolocsError as error:
                if key == "model":  # Without it, the command would run on its default model.
                    raise
                self.notes.append(f"{key} is omitted: {error}".rstrip(".") + ("" if str(error).endswith("?") else "."))

    def add_hyperparameter(self, key: str, value: Any) -> None:
        """Add `key=value` to `hyp`, or raise `YolocsError` if the command does not train."""
        if not self._find_field("hyp"):
            raise YolocsError("it applies only to training")
        if not isinstance(value, str):
            raise YolocsError("it needs one number")
        self.hyp[key] = value

    def replace_checkpoint(self, name: str) -> str:
        """Return the weights to use in place of an Ultralytics checkpoint, or any other `name` unchanged."""
        if not (name.endswith(".pt") and is_ultralytics_model(name)):
            return name
        if not self._find_field("hyp"):
            self.models_to_export.append(name)
            return name.removesuffix(".pt") + ".onnx"
        size = get_equivalent_config(name).removeprefix("yolocs-")[0]
        weights = "yolox_tiny.pth" if size == "n" else f"yolox_{size}.pth"
        self.notes.append(f"{name} is another architecture, and cannot be trained here. {weights} is trained on COCO.")
        return weights

    def replace_config(self, name: str) -> str:
        """Return the model config to use in place of an Ultralytics one, or any other `name` unchanged."""
        if not is_ultralytics_model(name):
            return name
        self.notes.append(f"{name} is another architecture. YOLOCS has the sizes n, s, m, l and x.")
        return get_equivalent_config(name)

    def _add_argument(self, key: str, value: Any, arguments: Mapping[str, Any]) -> None:
        name = "to" if key == "format" and self._find_field("to") else _RENAMED.get(key, key)
        if key in _OMISSION_CAUSES:
            raise YolocsError(_OMISSION_CAUSES[key])
        if key == "model":
            self._add_model(str(value), arguments)
        elif key == "pretrained":
            if isinstance(value, str):
                self._add_setting("weights", value)
        elif key == "quantize":
            if value not in ("8", "16", "32"):
                raise YolocsError("it must be 8, 16 or 32")
            self._add_setting("int8" if value == "8" else "half", value != "32")
        elif key == "close_mosaic":
            epochs = str(arguments.get("epochs"))
            if not (str(value).isdecimal() and epochs.isdecimal() and int(epochs)):
                raise YolocsError("--hyp no_mosaic_share=0.1 ends the mosaics for that fraction of the run")
            self.add_hyperparameter("no_mosaic_share", f"{min(1, int(value) / int(epochs)):.3g}")
        elif key in _RESCALED_KEYS and self._find_field("hyp"):
            raise YolocsError(f"the losses here have another scale. To set it regardless, add --hyp {key}={value}")
        elif name in HYPERPARAMETERS:
            self.add_hyperparameter(name, value)
        elif key in _NEGATED:
            if not isinstance(value := {"0": False, "1": True}.get(str(value), value), bool):
                raise YolocsError("it must be True or False")
            self._add_setting(_NEGATED[key], not value)
        elif key == "cfg" and not _is_model_config(str(value)):
            raise YolocsError("--cfg names a model here. Give the file's settings as flags, or with --hyp")
        elif key == "data" and re.fullmatch(r"coco(8|128)\.yaml", str(value)) and not Path(value).exists():
            self.notes.append(f"{value} is not bundled; sample is the built-in dataset.")
            self._add_setting("data", "sample")
        elif not (key == "optimizer" and str(value).lower() == "auto"):
            self._add_setting(name, value)

    def _add_model(self, name: str, arguments: Mapping[str, Any]) -> None:
        name += ".pt" if _MODEL_NAME.fullmatch(f"{name}.pt") and not Path(name).exists() else ""
        is_foreign, is_config = is_ultralytics_model(name), name.endswith((".yaml", ".yml"))
        if is_foreign and _OTHER_TASK_SUFFIX.search(Path(name).name):
            raise YolocsError(f"{name} is not a detection model, and {ONLY_DETECTION}")
        if is_config or find_bundled_yaml(name, "models"):
            if not self._find_field("cfg"):
                raise YolocsError(f"{name} is a model config, and this command needs trained weights")
            self._add_setting("cfg", name)
        elif arguments.get("resume") is True and not is_foreign:
            self._add_setting("resume", name)
        elif arguments.get("pretrained") is False and is_foreign and self._find_field("cfg"):
            self._add_setting("cfg", name)
        elif self._find_field("weights"):
            self._add_setting("weights", name)
        else:
            raise YolocsError("this command takes no model")

    def _add_setting(self, name: str, value: Any) -> None:
        """Convert `value` to the form that the setting `name` takes, validate it, and add it to `settings`."""
        if not (setting_field := self._find_field(name)):
            if value is False:
                return
            raise YolocsError("this command has no such setting" + self._suggest_key(name))
        value_type = get_value_type(setting_field)
        if value_type is bool and isinstance(value, str) and is_number(value):
            value = bool(float(value))
        elif name == "resume" and value is True:
            value = self.settings.get("resume", True)
        elif name == "device" and isinstance(value, list):
            value = ",".join(value)
        elif name == "imgsz" and isinstance(value, list) and value_type is int and all(map(str.isdecimal, value)):
            value = max(value, key=int, default="")
        elif name == "classes" and isinstance(value, str) and re.fullmatch(r"\d+(,\d+)+", value):
            value = value.split(",")
        elif name == "include" and value == "torchscript":
            self.notes.append("pt2 replaces TorchScript.")
            value = "pt2"
        elif name == "cfg":
            value = self.replace_config(str(value))
        elif name == "weights" and isinstance(value, str):
            value = self.replace_checkpoint(value)
        elif value is False and setting_field.metadata["const"] and setting_field.default == "auto":
            value = "off"
        if value is False:
            return
        if value is True and value_type is not bool and not setting_field.metadata["const"]:
            raise YolocsError(f"{self.settings_class.format_name(name)} needs a value")
        is_list = get_origin(value_type) is tuple
        self.settings_class.from_dict({name: [value] if is_list and isinstance(value, str) else value})
        self.settings[name] = value

    def _suggest_key(self, key: str) -> str:
        """Return a suffix that suggests the closest key, or "" if none is close."""
        keys = [name for entry in fields(self.settings_class) for name in (entry.name, *entry.metadata["aliases"])]
        nearest = difflib.get_close_matches(key, [*keys, "model", *(HYPERPARAMETERS if "hyp" in keys else ())], 1, 0.75)
        return f"; did you mean '{nearest[0]}'?" if nearest else ""

    def _find_field(self, name: str) -> Any:
        entries = fields(self.settings_class)
        return next((entry for entry in entries if name in (entry.name, *entry.metadata["aliases"])), None)


def _is_model_config(name: str) -> bool:
    """Return whether `name` is a model YAML. Ultralytics' `cfg` is a file of settings instead."""
    if find_bundled_yaml(name, "models") or is_ultralytics_model(name):
        return True
    return Path(name).is_file() and "backbone" in read_yaml(Path(name))


def get_keyword_hint(settings_class: type[Settings], key: str, value: Any) -> str | None:
    """Return the message for the unknown Python keyword `key` if it is one of Ultralytics', or else None."""
    if key not in FOREIGN_KEYS or settings_class is Hyp:
        return None
    if key in _OMISSION_CAUSES:
        return f"unknown setting '{key}': {_OMISSION_CAUSES[key]}"
    translation = Translation(settings_class)
    translation.add_arguments({key: value if isinstance(value, bool) else str(value)})
    keywords = [f"{name}={item!r}" for name, item in translation.settings.items()]
    keywords += [f"hyp={{{name!r}: {item}}}" for name, item in translation.hyp.items()]
    advice = f"use {', '.join(keywords)}" if keywords else "omit it"
    exports = [f"First run `{format_export_command(name)}`." for name in translation.models_to_export]
    return " ".join([f"unknown setting '{key}'; {advice}.", *translation.notes, *exports])
