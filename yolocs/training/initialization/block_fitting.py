"""Fits one block of the student to one block of the teacher, whose BatchNorm layers are fused.

A fit function takes the two blocks, the student's input `x` and the teacher's input `teacher_x`, which are (batch,
channels, height, width) feature maps. It sets the student's weights in place, and returns the outputs of the student
and of the teacher. `x` contains the errors of the student's earlier layers, so each fit also corrects those.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn

from yolocs.nn.blocks import C3, DCFS, SPP, SPPF, Bottleneck, Conv, DCFSLayer, Focus, focus_to_conv_weight
from yolocs.training.initialization.regression import (
    PatchSampler,
    RidgeRegression,
    Sensitivity,
    calibrate_batch_norm,
    fit_joint_directions,
    run_and_calibrate,
    set_affine,
    set_filters,
    to_filters,
)

Outputs = tuple[Tensor, Tensor]
FitFunction = Callable[[Any, Any, Tensor, Tensor, Sensitivity], Outputs]

BRANCH_BIAS = 3.5
"""Shifts the outputs of the DCFS branches, which have unit variance and long tails, into the linear range of SiLU."""
IDENTITY_BIAS = 1.5
"""Shifts the output of an activation, which is never far below 0, to where a second activation changes it little."""


def find_fit_function(student: nn.Module, teacher: nn.Module, x: Tensor, teacher_x: Tensor) -> FitFunction | None:
    """Return the function that fits `student` to `teacher`, or None if there is none or if a copy would be exact.

    The types must match exactly, because a subclass may override `forward`.
    """
    fit = _FIT_FUNCTIONS.get((type(student), type(teacher)))
    if not fit or x.shape[2:] != teacher_x.shape[2:]:
        return None
    convs, teacher_convs = ([m for m in block.modules() if isinstance(m, nn.Conv2d)] for block in (student, teacher))
    if fit is _fit_dcfs_to_dcfs and [c.weight.shape for c in convs] == [c.weight.shape for c in teacher_convs]:
        return None
    geometries = [(conv.kernel_size, conv.stride, conv.padding) for conv in (convs[0], teacher_convs[0])]
    if fit is _fit_stem:
        is_compatible = geometries == [((6, 6), (2, 2), (2, 2)), ((3, 3), (1, 1), (1, 1))] and x is teacher_x
    else:
        is_compatible = geometries[0] == geometries[1]
    return fit if is_compatible and all(conv.groups == 1 for conv in convs + teacher_convs) else None


def _fit_conv(student: Conv, teacher: Conv, x: Tensor, teacher_x: Tensor, sensitivity: Sensitivity) -> Outputs:
    channels = sensitivity.select_channels(teacher, student.conv.out_channels)
    return set_affine(student, x, *_remap_filters(teacher, channels, x, teacher_x)), teacher(teacher_x)


def _fit_stem(student: Conv, teacher: Focus, x: Tensor, teacher_x: Tensor, sensitivity: Sensitivity) -> Outputs:
    """Rearrange the 3x3 filters of a `Focus` stem into the equivalent 6x6 filters."""
    channels, conv = sensitivity.select_channels(teacher.conv, student.conv.out_channels), teacher.conv.conv
    filters, bias = focus_to_conv_weight(conv.weight[channels]), conv.get_parameter("bias")[channels]
    return set_affine(student, x, filters, bias), teacher(teacher_x)


def _fit_sppf(student: SPPF, teacher: SPPF | SPP, x: Tensor, teacher_x: Tensor, sensitivity: Sensitivity) -> Outputs:
    x, teacher_x = _fit_conv(student.entry, teacher.entry, x, teacher_x, sensitivity)
    return _fit_conv(student.exit, teacher.exit, student.pool_pyramid(x), teacher.pool_pyramid(teacher_x), sensitivity)


def _fit_c3(student: C3, teacher: C3, x: Tensor, teacher_x: Tensor, sensitivity: Sensitivity) -> Outputs:
    entry_outputs = _fit_conv(student.entry, teacher.entry, x, teacher_x, sensitivity)
    features, teacher_trunk = _fit_trunk(list(student.trunk), teacher, *entry_outputs, sensitivity)
    bypass, teacher_bypass = _fit_conv(student.bypass, teacher.bypass, x, teacher_x, sensitivity)
    x, teacher_x = torch.cat([features[-1], bypass], 1), torch.cat([teacher_trunk, teacher_bypass], 1)
    return _fit_conv(student.exit, teacher.exit, x, teacher_x, sensitivity)


def _fit_dcfs_to_c3(student: DCFS, teacher: C3, x: Tensor, teacher_x: Tensor, sensitivity: Sensitivity) -> Outputs:
    """Fit the entry to C3's bypass and entry, each layer to a bottleneck, and the branches and exit to C3's output."""
    sources = (teacher.bypass, slice(None)), (teacher.entry, slice(None))
    bypass, x = _fit_entry(student, sources, x, teacher_x, sensitivity)
    features, teacher_trunk = _fit_trunk(list(student.layers), teacher, x, teacher.entry(teacher_x), sensitivity)
    target = teacher.exit.conv(torch.cat([teacher_trunk, teacher.bypass(teacher_x)], 1))
    return _fit_exit(student, teacher.exit, [bypass, *features], target, sensitivity)


def _fit_dcfs_to_dcfs(student: DCFS, teacher: DCFS, x: Tensor, teacher_x: Tensor, sensitivity: Sensitivity) -> Outputs:
    """Fit a DCFS block of another width or depth. Its layers are fitted to the teacher's first layers."""
    sources = (teacher.entry, slice(teacher.split[0])), (teacher.entry, slice(teacher.split[0], None))
    features = _fit_entry(student, sources, x, teacher_x, sensitivity)
    teacher_features = [*teacher.entry(teacher_x).split(teacher.split, 1)]
    for teacher_layer in teacher.layers:
        teacher_features.append(teacher_layer(teacher_features[-1]))
    for index, layer in enumerate(cast(list[DCFSLayer], student.layers)):
        if index >= len(teacher.layers):
            features.append(run_and_calibrate(layer, partial(layer, features[-1])))
            continue
        y, teacher_y = features[-1], teacher_features[1 + index]
        for convs in zip(layer.convs, cast(DCFSLayer, teacher.layers[index]).convs, strict=True):
            y, teacher_y = _fit_conv(*cast(tuple[Conv, Conv], convs), y, teacher_y, sensitivity)
        features.append(features[-1] + y if layer.shortcut else y)
    joined = torch.cat([branch(x) for branch, x in zip(teacher.branches, teacher_features, strict=True)], 1)
    return _fit_exit(student, teacher.exit, features, teacher.exit.conv(teacher.activation(joined)), sensitivity)


def _fit_entry(
    student: DCFS, sources: Sequence[tuple[Conv, slice]], x: Tensor, teacher_x: Tensor, sensitivity: Sensitivity
) -> list[Tensor]:
    """Fit the entry convolution, and return its bypass output and its trunk output.

    `sources` gives the teacher's convolution and its candidate channels, for the bypass and for the trunk.
    """
    filters, bias = student.entry.conv.weight.clone(), torch.zeros(sum(student.split))
    for (source, candidates), start, width in zip(sources, (0, student.split[0]), student.split, strict=True):
        channels = sensitivity.select_channels(source, width, candidates)
        destination = slice(start, start + len(channels))
        filters[destination], bias[destination] = _remap_filters(source, channels, x, teacher_x)
    return list(set_affine(student.entry, x, filters, bias).split(student.split, 1))


def _fit_exit(student: DCFS, teacher: Conv, inputs: list[Tensor], target: Tensor, sensitivity: Sensitivity) -> Outputs:
    """Fit the branches, which read `inputs`, and the exit to `target`, the teacher's output before its activation."""
    sampler, channels = PatchSampler(target), sensitivity.select_channels(teacher, student.exit.conv.out_channels)
    targets = sampler(target)[:, channels]
    joined = _fit_branches(student, inputs, sampler, targets @ sensitivity.compute_error_weights(teacher, channels))
    weights, bias = RidgeRegression(sampler(joined)).fit(targets)
    return set_affine(student.exit, joined, to_filters(weights, student.exit.conv), bias), teacher.activation(target)


def _fit_trunk(
    layers: list[nn.Module], teacher: C3, x: Tensor, teacher_x: Tensor, sensitivity: Sensitivity
) -> tuple[list[Tensor], Tensor]:
    """Fit `layers` to the teacher's bottlenecks in order. Any additional layers keep their random weights.

    Returns:
        `x` followed by the output of each layer, and the output of the teacher's whole trunk.
    """
    features = [x]
    for layer, bottleneck in zip(layers, cast(list[Bottleneck], teacher.trunk), strict=False):
        assert isinstance(layer, DCFSLayer | Bottleneck)
        first, second, *extra_blocks = (module for module in layer.modules() if isinstance(module, Conv))
        y, teacher_y = _fit_conv(first, bottleneck.entry, features[-1], teacher_x, sensitivity)
        y, teacher_y = _fit_conv(second, bottleneck.exit, y, teacher_y, sensitivity)
        for block in extra_blocks:
            width = y.shape[1]
            y = set_affine(block, y, to_filters(torch.eye(width), block.conv), torch.full([width], IDENTITY_BIAS))
        features.append(features[-1] + y if layer.shortcut else y)
        teacher_x = teacher_x + teacher_y if bottleneck.shortcut else teacher_y
    for layer in layers[len(teacher.trunk) :]:
        features.append(run_and_calibrate(layer, partial(layer, features[-1])))
    return features, teacher.trunk[len(layers) :](teacher_x)


def _fit_branches(student: DCFS, features: list[Tensor], sampler: PatchSampler, targets: Tensor) -> Tensor:
    """Set each branch to the directions of its input that best predict `targets`, and return the exit's input."""
    convs = [cast(nn.Conv2d, branch.conv if isinstance(branch, Conv) else branch) for branch in student.branches]
    # The deepest branch is fitted first, because its input contains most of the information of the others.
    patches = (sampler(x, sampler.get_patch_size(conv)) for conv, x in zip(convs[::-1], features[::-1], strict=True))
    branch_directions = fit_joint_directions(patches, [conv.out_channels for conv in convs[::-1]], targets)[::-1]
    for branch, conv, directions, x in zip(student.branches, convs, branch_directions, features, strict=True):
        set_filters(conv, to_filters(directions, conv))
        if isinstance(branch, Conv):
            calibrate_batch_norm(branch.norm, conv(x), BRANCH_BIAS)
    joined = torch.cat([branch(x) for branch, x in zip(student.branches, features, strict=True)], 1)
    if isinstance(student.norm, nn.BatchNorm2d):
        calibrate_batch_norm(student.norm, joined, BRANCH_BIAS)
    return student.activation(student.norm(joined))


def _remap_filters(teacher: Conv, channels: Tensor, x: Tensor, teacher_x: Tensor) -> tuple[Tensor, Tensor]:
    """Return the teacher's filters and biases for the output `channels`, transformed to read `x`, not `teacher_x`.

    Only the 1x1 mapping from `x` to `teacher_x` is fitted, which needs far fewer samples than whole filters. For equal
    widths it is regularized toward the identity, which preserves the features that these images never activate.
    """
    sampler = PatchSampler(x)
    inputs, targets = sampler(x), sampler(teacher_x)
    is_residual = inputs.shape == targets.shape
    weights, offset = RidgeRegression(inputs).fit(targets - inputs if is_residual else targets)
    mapping = weights + torch.eye(len(weights)) if is_residual else weights
    filters, bias = teacher.conv.weight[channels], teacher.conv.get_parameter("bias")[channels]
    return torch.einsum("oiyx,ij->ojyx", filters, mapping), bias + filters.sum((2, 3)) @ offset


_FIT_FUNCTIONS: dict[tuple[type, type], FitFunction] = {
    (Conv, Conv): _fit_conv,
    (Conv, Focus): _fit_stem,
    (SPPF, SPPF): _fit_sppf,
    (SPPF, SPP): _fit_sppf,
    (C3, C3): _fit_c3,
    (DCFS, C3): _fit_dcfs_to_c3,
    (DCFS, DCFS): _fit_dcfs_to_dcfs,
}
