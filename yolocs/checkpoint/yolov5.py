"""Imports YOLOv5 checkpoints, from v2.0 on. They pickle whole modules, whose classes are replaced by inert stubs."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from torch import Tensor

from yolocs.checkpoint.format import Checkpoint
from yolocs.config.ultralytics import format_export_hint
from yolocs.data.coco2017 import CATEGORY_IDS, read_coco_names
from yolocs.nn.model_config import ModelConfig, parse_scalars
from yolocs.runtime.errors import YolocsError
from yolocs.structures import ModelInfo

_ALLOWED_GLOBALS = re.compile(
    r"(models\.(yolo|common|experimental)|(torch|ultralytics)\.nn\.modules\.\w+)\.\w+"
    r"|numpy\.(ndarray|dtype|_?core\.multiarray\.(scalar|_reconstruct))"
    r"|pathlib\.(_local\.)?(Posix|Windows)Path|argparse\.Namespace"
)
_SUBMODULE_NAMES = {
    **{block: {"bn": "norm"} for block in ("Conv", "DWConv")},
    **{block: {"cv1": "entry", "cv2": "exit"} for block in ("Bottleneck", "SPP", "SPPF")},
    **{block: {"cv1": "entry", "cv2": "bypass", "cv3": "exit", "m": "trunk"} for block in ("C3", "C3Ghost")},
    "BottleneckCSP": {"cv1": "entry", "cv2": "bypass", "cv3": "transition", "cv4": "exit", "m": "trunk", "bn": "norm"},
    "GhostConv": {"cv1": "primary", "cv2": "cheap"},
    "GhostBottleneck": {"conv": "trunk"},
}
"""For each block, the YOLOCS name of each YOLOv5 submodule whose name differs."""
_CONFIG_KEYS = ("depth_multiple", "width_multiple", "channel_multiple", "ch", "activation", "backbone", "head")


class PickleStub:
    """Stores the attributes that a pickle assigns to it, and has no behavior."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        if isinstance(state, dict):
            vars(self).update(state)


def make_stub_classes(global_names: list[str], path: Path) -> list[Any]:
    """Return the `safe_globals` entries, as (stub class, name) pairs, for the `global_names` in the file `path`.

    Raises YolocsError if there is a name that YOLOv5 never saves.
    """
    modules = {name.rpartition(".")[0] for name in global_names}
    # Recent YOLOv5 imports some blocks from the ultralytics package, but its model class stays in `models.yolo`.
    if "models.yolo" not in modules and any(module.startswith("ultralytics.") for module in modules):
        raise YolocsError(
            f"{path} is from the ultralytics package (YOLOv5u, YOLOv8 or later), which is another model. "
            + format_export_hint(str(path))
        )
    if disallowed := [name for name in global_names if not _ALLOWED_GLOBALS.fullmatch(name)]:
        raise YolocsError(f"{path} was not opened: it names {', '.join(sorted(disallowed))}, and could run code")
    return [(type(name.rpartition(".")[2], (PickleStub,), {}), name) for name in global_names]


def import_yolov5_checkpoint(content: dict[str, Any], path: Path) -> Checkpoint:
    """Convert the unpickled `content` of the YOLOv5 file `path`, using its EMA weights if it has them."""
    model = content.get("ema") or content["model"]
    layers = list(model._modules["model"]._modules.values()) if "model" in model._modules else []
    if not layers or type(layers[-1]).__name__ != "Detect":
        raise YolocsError(f"{path} is not a detection model; YOLOv5's segmentation and classification are not read")
    *body, head = layers
    if "m" not in head._modules:
        raise YolocsError(f"{path} is from YOLOv5 v1.0, whose Detect has no convolutions; v2.0 and later are read")
    weights = {
        name: tensor for index, layer in enumerate(body) for name, tensor in _iter_tensors(layer, f"layers.{index}.")
    }
    for level, conv in head._modules["m"]._modules.items():
        weights |= dict(_iter_tensors(conv, f"layers.{len(body)}.{level}.output."))

    # The module's anchors include any changes by autoanchor; those in the YAML do not.
    strides = vars(model)["stride"].float()
    anchors = head._buffers["anchors"].float() * strides.view(-1, 1, 1)
    anchors = anchors.clamp(min=1e-6)  # Before autoanchor has run, the placeholder anchors include a zero.
    declaration = parse_scalars({key: model.yaml[key] for key in _CONFIG_KEYS if key in model.yaml})
    _declare_activations(declaration, layers, path)
    model_config = ModelConfig(path.name, {"nc": head.nc, "anchors": anchors.flatten(1).tolist(), **declaration})
    names = tuple(str(model.names[index]) for index in range(head.nc))
    options = content.get("opt")
    imgsz = options.get("imgsz") if isinstance(options, dict) else None
    is_coco = names == read_coco_names()
    info = ModelInfo(
        names,
        imgsz=imgsz if isinstance(imgsz, int) else 640 if strides.max() < 64 else 1280,
        data="coco.yaml" if is_coco else "",
        category_ids=CATEGORY_IDS if is_coco else (),
    )
    return Checkpoint(model_config, weights, info)


def _declare_activations(declaration: dict[str, Any], layers: list[Any], path: Path) -> None:
    """Add the modules' activations to `declaration`. They depend on YOLOv5's version, which its YAML does not give."""
    activations = {activation for layer in layers for activation in _list_conv_activations(layer)} - {"nn.Identity()"}
    if len(activations) > 1:
        raise YolocsError(f"{path} mixes the activations {', '.join(sorted(activations))}; a model can have only one")
    if activations - {"nn.SiLU()"}:
        declaration["activation"] = activations.pop()
    for layer, layer_spec in zip(layers, declaration["backbone"] + declaration["head"], strict=True):
        if type(layer).__name__ == "BottleneckCSP":
            layer_spec[3].append({"activation": _format_activation(layer._modules["act"])})


def _list_conv_activations(module: Any) -> Iterator[str]:
    if {"conv", "act"} <= module._modules.keys():
        yield _format_activation(module._modules["act"])
    for child in module._modules.values():
        yield from _list_conv_activations(child)


def _format_activation(module: Any) -> str:
    return f"nn.{type(module).__name__}({getattr(module, 'negative_slope', '')})"


def _iter_tensors(module: Any, prefix: str) -> Iterator[tuple[str, Tensor]]:
    """Yield the state-dict entries of the stub `module` under their YOLOCS keys, with floats as FP32."""
    for name, tensor in (module._parameters | module._buffers).items():
        if tensor is not None:
            yield prefix + name, tensor.detach().float() if tensor.is_floating_point() else tensor
    renames = _SUBMODULE_NAMES.get(type(module).__name__, {})
    for name, child in module._modules.items():
        yield from _iter_tensors(child, f"{prefix}{renames.get(name, name)}.")
