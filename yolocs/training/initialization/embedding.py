"""Constructs DCFS and ADH weights that compute the same function as C3, Detect and YOLOXHead, with no regression.

DCFS and ADH have more activations on each path than C3 and Detect. A signal passes through such an activation either
with an offset, which moves it into the range where the activation is linear, or as a pair of channels, since
SiLU(x) - SiLU(-x) = x. The pair is exact and has no offset to amplify updates, but needs twice the width.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from yolocs.heads.anchor_head import ADHLevel, CoupledLevel, DecoupledLevel, DHLevel
from yolocs.heads.yolox_head import TowerADH, TowerADHLevel, YOLOXHead
from yolocs.nn.blocks import C3, DCFS, Bottleneck, Conv, DCFSLayer
from yolocs.nn.head import Head
from yolocs.training.initialization.regression import calibrate_batch_norm, set_affine, set_filters, to_filters

LINEAR_OFFSET = 4.0
"""SiLU(x + 4) - 4 is within 0.09 of x for any activation output x. A larger offset makes training less stable."""


def can_embed_block(student: nn.Module, teacher: nn.Module) -> bool:
    """Return whether `student` is a DCFS with full branches and the shape of the C3 `teacher`."""
    if type(student) is not DCFS or type(teacher) is not C3 or not isinstance(student.norm, nn.BatchNorm2d):
        return False
    width, branches = teacher.entry.conv.out_channels, cast(list[nn.Conv2d], student.branches)
    return (
        student.entry.conv.weight.shape == (2 * width, *teacher.entry.conv.weight.shape[1:])
        and all(branch.in_channels == branch.out_channels == width for branch in branches)
        and [layer.shortcut for layer in student.layers] == [layer.shortcut for layer in teacher.trunk]
        and all(conv.groups == 1 for conv in teacher.modules() if isinstance(conv, nn.Conv2d))
    )


def embed_block(student: DCFS, teacher: C3, x: Tensor) -> Tensor:
    """Give `student` the function of the fused `teacher`, calibrate it on the input `x`, and return its output."""
    entry_filters, entry_bias = map(
        torch.cat, zip(_get_affine(teacher.bypass), _get_affine(teacher.entry), strict=True)
    )
    maps = list(set_affine(student.entry, x, entry_filters, entry_bias).split(student.split, 1))
    width = student.split[0]
    for layer, bottleneck in zip(student.layers, cast(list[Bottleneck], teacher.trunk), strict=True):
        first, second, third = cast(list[Conv], cast(DCFSLayer, layer).convs)
        filters, bias = _get_affine(bottleneck.exit)
        # The offset goes on the middle convolution, since the next activation hides its error below 0.
        y = set_affine(
            second, set_affine(first, maps[-1], *_get_affine(bottleneck.entry)), filters, bias + LINEAR_OFFSET
        )
        y = set_affine(third, y, to_filters(torch.eye(width), third.conv), torch.full([width], -LINEAR_OFFSET))
        maps.append(maps[-1] + y if layer.shortcut else y)

    branches, batch_norm = cast(list[nn.Conv2d], student.branches), cast(nn.BatchNorm2d, student.norm)
    for branch in branches:
        set_filters(branch, to_filters(torch.eye(width), branch))
    joined = torch.cat([branch(features) for branch, features in zip(branches, maps, strict=True)], 1)
    calibrate_batch_norm(batch_norm, joined)
    # C3's exit reads the last trunk map and the bypass. The branches between them start with zero weight.
    used = torch.arange(-width, width)
    batch_norm.weight[used] = (batch_norm.get_buffer("running_var")[used] + batch_norm.eps).sqrt()
    batch_norm.bias[used] = batch_norm.get_buffer("running_mean")[used] + LINEAR_OFFSET
    filters, bias = _get_affine(teacher.exit)
    exit_filters = torch.zeros_like(student.exit.conv.weight)
    exit_filters[:, used] = filters
    activated = student.activation(batch_norm(joined))
    offsets = (activated - joined).mean((0, 2, 3))  # They are slightly below `LINEAR_OFFSET`.
    return set_affine(student.exit, activated, exit_filters, bias - exit_filters.sum((2, 3)) @ offsets)


def run_and_recalibrate(layer: nn.Module, forward: Callable[[], list[Tensor]]) -> list[Tensor]:
    """Return `forward()`, which gives each BatchNorm of `layer` its input's statistics and keeps its function."""

    def recalibrate(batch_norm: Any, inputs: tuple[Tensor]) -> None:
        scale, mean = batch_norm.weight / (batch_norm.running_var + batch_norm.eps).sqrt(), batch_norm.running_mean
        calibrate_batch_norm(batch_norm, inputs[0])
        batch_norm.weight[:] = scale * (batch_norm.running_var + batch_norm.eps).sqrt()
        batch_norm.bias += scale * (batch_norm.running_mean - mean)

    with ExitStack() as hooks:
        for module in layer.modules():
            if isinstance(module, nn.BatchNorm2d) and module.affine:
                hooks.enter_context(module.register_forward_pre_hook(recalibrate))
        return forward()


def can_embed_head(student: Head, teacher: Head) -> bool:
    """Return whether each level of `student` is an ADH level with room for the function of `teacher`'s level."""

    def has_capacity(level: Any, source: Any) -> bool:
        if (type(level), type(source)) == (ADHLevel, CoupledLevel):
            has_paths = (
                level.anchors == source.anchors
                and level.class_path.conv.out_channels >= level.class_path.conv.in_channels
                and level.box_path.conv.out_channels >= 2 * 4 * level.anchors
            )
        elif (type(student), type(teacher)) == (TowerADH, YOLOXHead):
            has_paths = level.entry.conv.weight.shape == source.entry.conv.weight.shape
        else:
            return False
        return has_paths and all(block.conv.out_channels >= 2 * source.anchors for block in level.objectness_path)

    return student.strides == teacher.strides and all(map(has_capacity, student.children(), teacher.children()))


def embed_head(student: Head, teacher: Head, inputs: list[Tensor], class_map: dict[int, int]) -> None:
    """Give `student` the predictions of the fused `teacher`.

    `class_map` maps student to teacher classes. Other classes keep their priors.
    """
    levels: Any = zip(student.children(), teacher.children(), inputs, strict=True)
    for index, (level, source, x) in enumerate(levels):
        if isinstance(student, TowerADH):
            _embed_yolox_level(level, source, x, class_map, student.anchors[index] / student.strides[index])
        else:
            _embed_coupled_level(level, source, x, class_map)


def _embed_coupled_level(level: ADHLevel, source: CoupledLevel, x: Tensor, class_map: dict[int, int]) -> None:
    """Give `level`, whose input is `x`, the logits of `source`."""
    weight = source.output.weight.view(level.anchors, -1, x.shape[1])
    bias = source.output.get_parameter("bias").view(level.anchors, -1)
    _embed_linear_map([level.box_path], level.box_output, weight[:, :4], bias[:, :4], x)
    objectness_path = cast(list[Conv], level.objectness_path)
    _embed_linear_map(objectness_path, level.objectness_output, weight[:, 4:5], bias[:, 4:5], x)

    width, path = x.shape[1], level.class_path
    y = set_affine(path, x, to_filters(torch.eye(width), path.conv), torch.full([width], LINEAR_OFFSET))
    new_weight, new_bias = _copy_class_rows(level, weight[:, 5:], bias[:, 5:], class_map)
    new_bias -= new_weight[..., :width] @ (y[:, :width] - x).mean((0, 2, 3))


def _embed_yolox_level(
    level: TowerADHLevel, source: DHLevel, x: Tensor, class_map: dict[int, int], anchors: Tensor
) -> None:
    """Make each anchor of `level` predict the one box of `source`. `anchors` is (anchors, 2) sizes in cells."""
    x = set_affine(level.entry, x, *_get_affine(source.entry))
    for tower, source_tower in ((level.class_path, source.class_path), (level.box_path, source.box_path)):
        features = x
        for block, source_block in zip(cast(list[Conv], tower), cast(list[Conv], source_tower), strict=True):
            features = set_affine(block, features, *_get_affine(source_block))
    box, objectness, classes = (
        (output.weight.flatten(1)[None], output.get_parameter("bias")[None])
        for output in (source.box_output, source.objectness_output, source.class_output)
    )
    level.box_output.weight.view(level.anchors, 4, -1)[:] = box[0]
    level.box_output.get_parameter("bias")[:] = (box[1] - F.pad(anchors.log(), (2, 0))).flatten()
    _embed_linear_map(cast(list[Conv], level.objectness_path), level.objectness_output, *objectness, features)
    _copy_class_rows(level, *classes, class_map)


def _copy_class_rows(
    level: DecoupledLevel, weight: Tensor, bias: Tensor, class_map: dict[int, int]
) -> tuple[Tensor, Tensor]:
    """Copy the mapped classes of (anchors, classes, channels) `weight` and (anchors, classes) `bias` into `level`.

    Returns:
        Views of the weight and the bias of `level.class_output`, in the same layouts.
    """
    new_bias = level.class_output.get_parameter("bias").view(level.anchors, -1)
    new_weight = level.class_output.weight.view(*new_bias.shape, -1)
    for index, source_index in class_map.items():
        new_weight[:, index], new_bias[:, index] = 0, bias[:, source_index]
        new_weight[:, index, : weight.shape[2]] = weight[:, source_index]
    return new_weight, new_bias


def _embed_linear_map(blocks: list[Conv], output: nn.Conv2d, weight: Tensor, bias: Tensor, x: Tensor) -> None:
    """Make `blocks` and `output` apply (anchors, n, channels) `weight` and (anchors, n) `bias`, in channel pairs."""
    weight, bias = weight.flatten(0, 1), bias.flatten()
    count = len(weight)
    for block in blocks:
        x = set_affine(block, x, to_filters(torch.cat([weight, -weight]), block.conv), torch.cat([bias, -bias]))
        # The difference of a pair is the signal times a slope, which is 1 for SiLU and above 1 for LeakyReLU.
        slope = block.activation(torch.tensor([-1.0, 1.0])).diff()
        selection = torch.eye(2 * count, x.shape[1])
        weight, bias = (selection[:count] - selection[count:]) / slope, torch.zeros(count)
    output.weight[:], output.get_parameter("bias")[:] = weight[..., None, None], bias


def _get_affine(block: Conv) -> tuple[Tensor, Tensor]:
    """Return the filters and the bias of a fused `block`."""
    return block.conv.weight, block.conv.get_parameter("bias")
