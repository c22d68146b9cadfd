"""Converts a teacher into a student layer by layer, exactly where it fits and otherwise by regression on crops."""

from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from yolocs.config.hyp import Hyp
from yolocs.data.dataset import Dataset
from yolocs.data.loading.augment import Augmenter
from yolocs.heads.anchor_head import ADHLevel, AnchorHead, CoupledLevel
from yolocs.heads.box_coding import encode_boxes
from yolocs.heads.yolox_head import YOLOXHead
from yolocs.nn.blocks import C3, DCFS, Conv
from yolocs.nn.head import Head
from yolocs.nn.model import Model, to_input
from yolocs.nn.summary import count_parameters
from yolocs.ops.letterbox import fit_shape
from yolocs.runtime.log import create_progress_bar
from yolocs.structures import Image
from yolocs.training.initialization.block_fitting import find_fit_function
from yolocs.training.initialization.embedding import (
    can_embed_block,
    can_embed_head,
    embed_block,
    embed_head,
    run_and_recalibrate,
)
from yolocs.training.initialization.pairing import pair_layers
from yolocs.training.initialization.regression import (
    PatchSampler,
    RidgeRegression,
    Sensitivity,
    run_and_calibrate,
    set_projection,
)

CROP_COUNT, CROP_SIZE = 96, 256
"""Crops that are smaller than `CROP_SIZE` pixels are more numerous, so that the coarsest level has as many samples."""
MIN_GRID_SIZE = 6
"""The minimum number of cells along a crop's side at the coarsest level."""
MAX_CROPS_PER_IMAGE = 8
HEAD_PATH_BIAS = 3.0
"""Shifts a head's hidden features into the nearly linear range of SiLU. No BatchNorm follows the output layers, so a
larger mean would amplify their updates."""
BACKGROUND_WEIGHT = 0.01
"""Added to a cell's objectness to give its sampling weight. Boxes and classes are trained only on objects."""


def sample_crops(dataset: Dataset, imgsz: int, stride: int, hyp: Hyp, seed: int) -> Tensor:
    """Return (count, 3, size, size) model inputs: augmented crops around objects, at the training scale."""

    def load_image(index: int) -> Image:
        return dataset.read_image(index, fit_shape(dataset.get_shape(index), (imgsz, imgsz)))

    size = min(imgsz, max(CROP_SIZE, MIN_GRID_SIZE * stride))
    count = min(max(CROP_COUNT, CROP_COUNT * CROP_SIZE**2 // size**2), MAX_CROPS_PER_IMAGE * len(dataset))
    augmenter, rng = Augmenter(dataset, hyp, imgsz, load_image), np.random.default_rng([seed, 4])
    crops = np.empty((count, 1, size, size, 3), np.uint8)
    for index, crop in zip(np.resize(rng.permutation(len(dataset)), count).tolist(), crops, strict=True):
        augmenter.render_crops(index, rng, crop)
    return to_input(torch.from_numpy(crops[:, 0]))


@torch.no_grad()
def fit_student_weights(
    student: Model, teacher: Model, images: Tensor, class_map: dict[int, int], seed: int
) -> dict[int, float]:
    """Fit the weights of a newly initialized `student` to `teacher`, in place.

    Args:
        images: (batch, 3, height, width) model inputs on the CPU.
        class_map: Maps a class index of the student to that of the teacher, for the classes that both have.

    Returns:
        For the index of each fitted or copied layer, about how many of its parameters come from the teacher.
    """
    pairs, head_index, counts = pair_layers(teacher.model_config, student.model_config), len(student.layers) - 1, {}
    fused_teacher = teacher.copy_and_fuse().move_to_device(images.device)
    student_pass = _LayerwisePass(student.eval().move_to_device(images.device), images)
    teacher_pass = _LayerwisePass(fused_teacher, images)
    if _can_preserve_features(student, teacher):
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            return _embed_model(student, teacher, fused_teacher, images, class_map)
    with torch.random.fork_rng([]), create_progress_bar("converting", head_index, "layer") as bar:
        torch.manual_seed(seed)
        sensitivity = Sensitivity(fused_teacher, images)
        for index, layer in enumerate(student.layers[:head_index]):
            inputs = student_pass.advance_to(index)
            if (teacher_index := pairs.get(index)) is not None:
                source, teacher_inputs = fused_teacher.layers[teacher_index], teacher_pass.advance_to(teacher_index)
                if fit := find_fit_function(layer, source, inputs[0], teacher_inputs[0]):
                    y, teacher_y = fit(layer, source, inputs[0], teacher_inputs[0], sensitivity)
                    student_pass.outputs[index], teacher_pass.outputs[teacher_index] = [y], [teacher_y]
                    # The extra input and output channels of a wider student stay random.
                    counts[index] = count_parameters(layer) * min(1, teacher_y.shape[1] / y.shape[1]) ** 2
                else:
                    teacher_pass.outputs[teacher_index] = fused_teacher.run_layer(teacher_index, teacher_inputs)
                    if _copy_if_compatible(teacher.layers[teacher_index], layer):
                        counts[index] = count_parameters(layer)
            if index not in student_pass.outputs:
                student_pass.outputs[index] = run_and_calibrate(layer, partial(student.run_layer, index, inputs))
            bar.update()
        inputs, teacher_inputs = student_pass.advance_to(head_index), teacher_pass.advance_to(pairs[head_index])
        if count := _fit_head(student.head, fused_teacher.head, inputs, teacher_inputs, class_map):
            counts[head_index] = count
    student.train()
    return counts


def _can_preserve_features(student: Model, teacher: Model) -> bool:
    """Return whether each layer before the student's head can compute exactly what the teacher's does."""
    return (
        student.model_config.setting("activation") == teacher.model_config.setting("activation")
        and [spec.input_indices for spec in student.model_config.layer_specs]
        == [spec.input_indices for spec in teacher.model_config.layer_specs]
        and all(
            can_embed_block(layer, source) or _is_compatible(source, layer)
            for layer, source in zip(student.layers[:-1], teacher.layers[:-1], strict=True)
        )
    )


def _embed_model(
    student: Model, teacher: Model, fused_teacher: Model, images: Tensor, class_map: dict[int, int]
) -> dict[int, float]:
    """Convert a student for which `_can_preserve_features` holds. Only a head with no exact form is fitted."""
    forward, head_index = _LayerwisePass(student, images), len(student.layers) - 1
    for index, layer in enumerate(student.layers[:head_index]):
        inputs = forward.advance_to(index)
        if _copy_if_compatible(teacher.layers[index], layer):
            forward.outputs[index] = run_and_recalibrate(layer, partial(student.run_layer, index, inputs))
        else:
            forward.outputs[index] = [embed_block(cast(DCFS, layer), cast(C3, fused_teacher.layers[index]), inputs[0])]
    inputs, counts = forward.advance_to(head_index), dict(enumerate(map(count_parameters, student.layers)))
    if can_embed_head(student.head, fused_teacher.head):
        has_class_logits = teacher.head.classes > 1 or isinstance(teacher.head, YOLOXHead)
        embed_head(student.head, fused_teacher.head, inputs, class_map if has_class_logits else {})
    else:
        counts[head_index] = _fit_head(student.head, fused_teacher.head, inputs, inputs, class_map)
    student.train()
    return dict(counts)


class _LayerwisePass:
    """A forward pass of `model` on `images`, which the caller advances one layer at a time."""

    def __init__(self, model: Model, images: Tensor) -> None:
        self._model, self.outputs, self._next_index = model, {-1: [images]}, 0

    def advance_to(self, index: int) -> list[Tensor]:
        """Run any skipped layers, and return the inputs of layer `index`. The caller must then set `outputs[index]`."""
        for skipped in range(self._next_index, index):
            self.outputs[skipped] = self._model.run_layer(skipped, self._model.pop_layer_inputs(skipped, self.outputs))
        self._next_index = index + 1
        return self._model.pop_layer_inputs(index, self.outputs)


def _is_compatible(source: nn.Module, target: nn.Module) -> bool:
    """Return whether two modules have the same type and the same tensor shapes."""
    shapes = [{key: tensor.shape for key, tensor in module.state_dict().items()} for module in (source, target)]
    return type(source) is type(target) and shapes[0] == shapes[1]


def _copy_if_compatible(source: nn.Module, target: nn.Module) -> bool:
    """Copy the state of `source` into `target` if `_is_compatible` holds, and return whether it does."""
    if is_compatible := _is_compatible(source, target):
        target.load_state_dict(source.state_dict())
    return is_compatible


def _fit_head(
    student: Head, teacher: Head, inputs: list[Tensor], teacher_inputs: list[Tensor], class_map: dict[int, int]
) -> int:
    """Fit each level whose stride the teacher has, and return their parameter count. Other head types give 0."""
    if not (isinstance(student, AnchorHead) and isinstance(teacher, AnchorHead | YOLOXHead)):
        return 0
    level_logits, count = teacher(teacher_inputs), 0
    class_map = class_map if teacher.classes > 1 else {}  # The class logit of a single-class model may be untrained.
    for level, x, stride, anchors in zip(student.children(), inputs, student.strides, student.anchors, strict=True):
        if stride in teacher.strides and isinstance(level, ADHLevel | CoupledLevel):
            index = teacher.strides.index(stride)
            # Each anchor is fitted to the teacher's anchor of the nearest size. YOLOX has one prediction per cell.
            teacher_anchors = teacher.anchors[index] if isinstance(teacher, AnchorHead) else anchors[:1]
            nearest = torch.cdist(anchors.log(), teacher_anchors.log()).argmin(1)
            predictions = teacher.decode_level(level_logits[index], index).unflatten(1, (-1, *x.shape[2:]))
            sampler = PatchSampler(x, predictions[..., 4].amax(1) + BACKGROUND_WEIGHT)
            predictions = predictions[sampler.image_index, :, sampler.y, sampler.x][:, nearest]
            centers = predictions[..., :2] / stride - torch.stack([sampler.x, sampler.y], 1)[:, None]
            box_logits = encode_boxes(centers, predictions[..., 2:4], anchors)
            _fit_level(level, x, sampler, torch.cat([box_logits, predictions[..., 4:].logit(1e-6)], 2), class_map)
            count += count_parameters(level)
    return count


def _fit_level(
    level: ADHLevel | CoupledLevel, x: Tensor, sampler: PatchSampler, targets: Tensor, class_map: dict[int, int]
) -> None:
    """Fit `level`, with input `x`, to `targets`: (samples, anchors, 5 + the teacher's class count) logits."""
    # For boxes, objectness and classes: the hidden layers, the output layer, and the offset in an anchor's outputs.
    branches: list[tuple[nn.Module, nn.Conv2d, int]]
    if isinstance(level, CoupledLevel):
        branches = [(nn.Identity(), level.output, offset) for offset in (0, 4, 5)]
    else:
        paths = level.box_path, level.objectness_path, level.class_path
        outputs = level.box_output, level.objectness_output, level.class_output
        branches = [(path, output, 0) for path, output in zip(paths, outputs, strict=True)]
    branch_logits, column_maps = targets.tensor_split([4, 5], 2), ({i: i for i in range(4)}, {0: 0}, class_map)
    for (path, output, offset), logits, columns in zip(branches, branch_logits, column_maps, strict=True):
        features = x
        for block in (module for module in path.modules() if isinstance(module, Conv)):
            regression = RidgeRegression(sampler(features, sampler.get_patch_size(block.conv)))
            directions, _ = regression.fit_reduced_rank(logits.flatten(1), block.conv.out_channels)
            features = set_projection(block, features, directions, HEAD_PATH_BIAS)
        if columns:
            weight, bias = RidgeRegression(sampler(features)).fit(logits[..., list(columns.values())].flatten(1))
            channels = torch.arange(output.out_channels).view(level.anchors, -1)[:, offset:][:, list(columns)].flatten()
            output.weight[channels], output.get_parameter("bias")[channels] = weight[..., None, None], bias
