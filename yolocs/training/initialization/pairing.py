"""Aligns the layers of two model configs, and decides whether a checkpoint needs conversion, and to which model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from yolocs.nn.model_config import LayerSpec, ModelConfig
from yolocs.runtime.log import log

_YOLOCS_EQUIVALENTS = {"C3": "DCFS", "SPP": "SPPF", "Focus": "Conv"}
PRESERVING_CONFIG = "yolocs-preserving"
"""The bundled config that selects `to_yolocs_config` of the initial checkpoint."""


class LayerWeights(NamedTuple):
    """A layer's specification, and its tensors by their state-dict keys relative to the layer."""

    spec: LayerSpec
    tensors: dict[str, Tensor]


def split_state_by_layer(config: ModelConfig, state: Mapping[str, Tensor]) -> list[LayerWeights]:
    """Group a model's state dict by layer. No block is built, so the plugins of `config` need not be loaded."""
    layers = {str(index): LayerWeights(spec, {}) for index, spec in enumerate(config.layer_specs)}
    for key, tensor in state.items():
        index, _, name = key.removeprefix("layers.").partition(".")
        if index in layers:
            layers[index].tensors[name] = tensor
    return list(layers.values())


def align_layers(old: list[LayerWeights], new: list[LayerWeights]) -> dict[int, int]:
    """Map indices in `new` to indices in `old`, in order and with the highest total similarity (Needleman-Wunsch).

    The two heads are always paired. Ties are resolved in favor of the earliest layers.
    """
    old_head, new_head = len(old) - 1, len(new) - 1
    similarity = [[_score_similarity(a, b) for b in new[:-1]] for a in old[:-1]]
    best = np.zeros((len(old), len(new)), int)  # best[i, j] is the highest score for aligning old[i:] with new[j:].
    for i in reversed(range(old_head)):
        for j in reversed(range(new_head)):
            best[i, j] = max(similarity[i][j] + best[i + 1, j + 1], best[i + 1, j], best[i, j + 1])
    pairs, i, j = {}, 0, 0
    while i < old_head and j < new_head:
        if best[i, j] == similarity[i][j] + best[i + 1, j + 1]:
            pairs[j] = i
            i, j = i + 1, j + 1
        elif best[i, j] == best[i + 1, j]:
            i += 1
        else:
            j += 1
    return pairs | {new_head: old_head}


def _score_similarity(old: LayerWeights, new: LayerWeights) -> int:
    """Score two layers from 1 to 10, by their blocks, arguments and tensor shapes.

    Shapes alone are not enough, because between two widths of one model they match only by chance. Every pair scores
    at least 1, so a layer whose block was replaced stays aligned, and keeps the tensors whose shapes still match.
    """
    a, b = old.spec, new.spec
    if a.block.removeprefix("nn.") != b.block.removeprefix("nn."):
        return 1
    same_shapes = {key: x.shape for key, x in old.tensors.items()} == {key: x.shape for key, x in new.tensors.items()}
    # One config may list default arguments that the other omits.
    is_compatible = all(x == y for x, y in zip(a.arguments, b.arguments, strict=False))
    is_identical = (a.arguments, a.keywords) == (b.arguments, b.keywords)
    return 2 + 4 * same_shapes + 3 * is_compatible + is_identical


def pair_layers(teacher: ModelConfig, student: ModelConfig) -> dict[int, int]:
    """Map the student's layer indices to the teacher's, treating a block and its YOLOCS equivalent as equal."""
    layers = ([LayerWeights(_normalize_spec(spec), {}) for spec in config.layer_specs] for config in (teacher, student))
    return align_layers(*layers)


def needs_conversion(teacher: ModelConfig, student: ModelConfig) -> bool:
    """Return whether copying tensors by name would lose the weights of a C3 layer or of the head."""
    old, new = teacher.layer_specs, student.layer_specs
    block_pairs = {(old[i].block, new[j].block) for j, i in pair_layers(teacher, student).items()}
    return _is_yolox(teacher) or bool(block_pairs & {("C3", "DCFS"), ("Detect", "ADH"), ("TowerADH", "ADH")})


def resolve_student_config(teacher: ModelConfig, requested: ModelConfig | None) -> ModelConfig:
    """Return the model config to train from a checkpoint whose config is `teacher`.

    `requested` is the config of `--cfg`. The default is `teacher`, or `to_yolocs_config` of a YOLOX model.
    """
    if requested and requested.declaration != ModelConfig.load_bundled(PRESERVING_CONFIG).declaration:
        return _match_pooling_order(teacher, requested)
    return to_yolocs_config(teacher) if requested or _is_yolox(teacher) else teacher


def to_yolocs_config(config: ModelConfig) -> ModelConfig:
    """Return `config` with each C3 and its head replaced by a DCFS and an ADH that can compute the same function."""
    if not any(spec.block in ("C3", "Detect", "YOLOXHead") for spec in config.layer_specs):
        return config
    backbone, head = config.declaration["backbone"], config.declaration["head"]
    layers = [_to_yolocs_layer(*pair) for pair in zip(backbone + head, config.layer_specs, strict=True)]
    anchors = config.declaration.get("anchors") or ModelConfig.load_bundled(PRESERVING_CONFIG).setting("anchors")
    rewritten = config.changed(anchors=anchors, backbone=layers[: len(backbone)], head=layers[len(backbone) :])
    return replace(rewritten, name=f"{PRESERVING_CONFIG} from {config.name}")


def _to_yolocs_layer(declaration: list[Any], spec: LayerSpec) -> list[Any]:
    """Rewrite the YAML entry of a C3 layer as DCFS, and that of a head as ADH. Return other entries unchanged."""
    inputs, repeats, block, _ = declaration
    if block == "C3":
        shortcut = spec.arguments[1] if len(spec.arguments) > 1 else spec.keywords.get("shortcut", True)
        return [
            inputs,
            repeats,
            "DCFS",
            [spec.arguments[0], shortcut, {"layers": [0.5] * spec.repeats, "keep": 1.0, "kernel": 1}],
        ]
    if block == "YOLOXHead":
        return [inputs, 1, "TowerADH", ["nc", "anchors", *declaration[3][1:]]]
    # The box path passes each of its 12 outputs as a pair of channels, which 64 input channels allow at this width.
    return [inputs, 1, "ADH", ["nc", "anchors", {"box_width": 0.375}]] if block == "Detect" else declaration


def _is_yolox(config: ModelConfig) -> bool:
    return config.layer_specs[-1].block == "YOLOXHead"


def _normalize_spec(spec: LayerSpec) -> LayerSpec:
    """Replace the block with its YOLOCS equivalent, and drop the keyword arguments."""
    return replace(spec, block=_YOLOCS_EQUIVALENTS.get(spec.block, spec.block), keywords={})


def _match_pooling_order(teacher: ModelConfig, student: ModelConfig) -> ModelConfig:
    """Return `student`, with SPPF moved before its last backbone block if `teacher` has that order.

    YOLOX and YOLOv5 up to v5.0 do. Fitting one layer at a time cannot compensate for the opposite order.
    """
    old, new = (config.layer_specs[: len(config.declaration["backbone"])][-2:] for config in (teacher, student))
    *earlier, pooling = student.declaration["backbone"]
    if [_normalize_spec(spec).block for spec in (*old, *new)] != ["SPPF", "DCFS", "DCFS", "SPPF"]:
        return student
    spec = new[0]
    is_sequential = [spec.input_indices for spec in new] == [(len(earlier) - 2,), (len(earlier) - 1,)]
    if not (is_sequential and spec.arguments and needs_conversion(teacher, student)):
        return student
    shortcut = old[1].arguments[1] if len(old[1].arguments) > 1 else True
    keywords = {key: value for key, value in spec.keywords.items() if key != "shortcut"}
    moved = [-1, earlier[-1][1], spec.block, [spec.arguments[0], shortcut, *spec.arguments[2:], keywords]]
    log.info(f"config:  to match the checkpoint, SPPF is moved before the backbone's last {spec.block} block")
    return student.changed(backbone=[*earlier[:-1], [-1, *pooling[1:]], moved])
