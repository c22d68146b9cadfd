"""Imports YOLOX checkpoints, tiny to X. They hold only tensors, so the model config is inferred from their shapes."""

import re
from pathlib import Path
from typing import Any

from torch import Tensor

from yolocs.checkpoint.format import Checkpoint
from yolocs.data.coco2017 import CATEGORY_IDS, read_coco_names
from yolocs.nn.blocks import focus_to_conv_weight
from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.errors import YolocsError
from yolocs.structures import ModelInfo

TINY_WIDTH, TINY_SIZE, DEFAULT_SIZE = 0.375, 416, 640
_STEM_KEY = "backbone.backbone.stem.conv.conv.weight"
_LAYER_INDICES = {
    **{f"backbone.backbone.dark{stage + 2}.{i}": 1 + 2 * stage + i for stage in range(4) for i in range(2)},
    "backbone.backbone.stem.conv": 0,
    "backbone.backbone.dark5.2": 9,
    "backbone.lateral_conv0": 10,
    "backbone.C3_p4": 13,
    "backbone.reduce_conv1": 14,
    "backbone.C3_p3": 17,
    "backbone.bu_conv2": 18,
    "backbone.C3_n3": 20,
    "backbone.bu_conv1": 21,
    "backbone.C3_n4": 23,
}
_SPP_INDEX, _HEAD_INDEX = 8, 24
_COMMON_NAMES = {"conv1": "entry", "conv2": "exit", "bn": "norm"}
_C3_NAMES = {"conv1": "entry", "conv2": "bypass", "conv3": "exit", "m": "trunk"}
_HEAD_NAMES = {
    "stems": "entry",
    "reg_convs": "box_path",
    "cls_convs": "class_path",
    "reg_preds": "box_output",
    "obj_preds": "objectness_output",
    "cls_preds": "class_output",
}


def is_yolox(content: Any) -> bool:
    """Return whether the unpickled `content` is a YOLOX checkpoint or state dict."""
    state = _get_state_dict(content) if isinstance(content, dict) else None
    return isinstance(state, dict) and "head.obj_preds.0.weight" in state


def _get_state_dict(content: dict[str, Any]) -> Any:
    """Return the state dict, which YOLOX's trainer saves under `model`, and `torch.save` may save directly."""
    return content.get("model", content)


def import_yolox_checkpoint(content: dict[str, Any], path: Path) -> Checkpoint:
    """Convert the unpickled `content` of the YOLOX file `path`. A model with 80 classes is assumed to be for COCO."""
    state: dict[str, Tensor] = _get_state_dict(content)
    if _STEM_KEY not in state or any(".dconv." in key for key in state):
        raise YolocsError(f"{path} is YOLOX-Nano or YOLOX-Darknet53; only YOLOX tiny, S, M, L and X are read")
    weights = {_rename_key(key, path): x.float() if x.is_floating_point() else x for key, x in state.items()}
    # YOLOX's input is BGR in [0, 255].
    weights[_rename_key(_STEM_KEY, path)] = 255 * focus_to_conv_weight(state[_STEM_KEY].float()).flip(1)
    class_count, width = len(state["head.cls_preds.0.bias"]), len(state[_STEM_KEY]) / 64
    bottlenecks = sum(bool(re.fullmatch(r"backbone\.C3_p3\.m\.\d+\.conv1\.conv\.weight", key)) for key in state)
    model_config = _build_model_config(path.name, class_count, round(bottlenecks / 3, 2), width)
    if class_count != len(CATEGORY_IDS):
        names = tuple(f"class{index}" for index in range(class_count))
        return Checkpoint(model_config, weights, ModelInfo(names, DEFAULT_SIZE))
    imgsz = TINY_SIZE if width == TINY_WIDTH else DEFAULT_SIZE
    return Checkpoint(model_config, weights, ModelInfo(read_coco_names(), imgsz, "coco.yaml", CATEGORY_IDS))


def _build_model_config(name: str, class_count: int, depth: float, width: float) -> ModelConfig:
    """Derive YOLOX's config from YOLOv5's: a deeper second stage, SPPF before the last C3, and another head."""
    baseline = ModelConfig.load_bundled("yolov5l").declaration
    backbone, neck = baseline["backbone"][:_SPP_INDEX], baseline["head"][:-1]
    backbone[4] = [-1, 9, "C3", [256]]
    backbone += [[-1, 1, "SPPF", [1024, 5]], [-1, 3, "C3", [1024, False]]]
    head = [*neck, [[17, 20, 23], 1, "YOLOXHead", ["nc"]]]
    declaration = dict(nc=class_count, depth_multiple=depth, width_multiple=width, backbone=backbone, head=head)
    return ModelConfig(name, declaration)


def _rename_key(key: str, path: Path) -> str:
    """Translate a YOLOX state-dict `key` to the YOLOCS key. `path` is for the error message."""
    parts = key.split(".")
    if parts[0] == "head" and parts[1] in _HEAD_NAMES:
        index, parts = _HEAD_INDEX, [parts[2], _HEAD_NAMES[parts[1]], *parts[3:]]
    elif prefix := next((prefix for prefix in _LAYER_INDICES if key.startswith(f"{prefix}.")), None):
        index, parts = _LAYER_INDICES[prefix], parts[prefix.count(".") + 1 :]
        parts[0] = parts[0] if index == _SPP_INDEX else _C3_NAMES.get(parts[0], parts[0])
    else:
        raise YolocsError(f"{path} is a modified YOLOX, which is not read: it has {key}")
    return ".".join(["layers", str(index), *(_COMMON_NAMES.get(part, part) for part in parts)])
