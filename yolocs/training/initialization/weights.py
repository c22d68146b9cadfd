"""The initial weights of a new run: a checkpoint that is copied or converted, and pretrained backbones."""

from dataclasses import dataclass

import torch
from torch import Tensor

from yolocs.checkpoint import Checkpoint, load_checkpoint
from yolocs.config.command_settings import TrainSettings
from yolocs.config.hyp import Hyp
from yolocs.data.dataset import Dataset
from yolocs.inference.backends import resolve_weights_path
from yolocs.io.pretrained import identify_checkpoint
from yolocs.nn.head import ClassRows
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.nn.summary import count_parameters
from yolocs.nn.timm_backbone import get_backbone_name
from yolocs.runtime.distributed import DistributedContext
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import format_count, log
from yolocs.structures import Provenance, format_provenance
from yolocs.training.initialization.conversion import fit_student_weights, sample_crops
from yolocs.training.initialization.pairing import align_layers, needs_conversion, split_state_by_layer

MIN_FINE_TUNING_FRACTION = 0.5
"""A model that gets at least this fraction of its weights from a checkpoint uses the fine-tuning learning rates. The
rates for training from scratch would destroy more than they gain."""
_YOLOX_SIZE_BY_WIDTH = {0.375: "tiny", 0.5: "s", 0.75: "m", 1.0: "l", 1.25: "x"}


@dataclass(frozen=True)
class InitialWeights:
    """The checkpoint from which a new run starts."""

    checkpoint: Checkpoint
    provenance: tuple[Provenance, ...]
    """The checkpoint file, followed by the weights from which it was trained."""
    is_teacher: bool = False
    """A teacher is always converted, because a narrower student has no tensors of the same shape to copy."""

    @classmethod
    def load(cls, weights: str) -> "InitialWeights":
        """Load the checkpoint that the `--weights` value `weights` names."""
        path = resolve_weights_path(weights)
        checkpoint = load_checkpoint(path)
        return cls(checkpoint, (identify_checkpoint(path), *(checkpoint.info.provenance or ())))


def load_backbones(
    model: Model, initial_weights: InitialWeights | None, distributed: DistributedContext
) -> tuple[Provenance, ...]:
    """Load the hub weights of each pretrained timm layer that the checkpoint lacks, and return their provenance."""
    specs = initial_weights.checkpoint.model_config.layer_specs if initial_weights else ()
    layers = [layer for layer in model.pretrained_layers if layer.name not in map(get_backbone_name, specs)]
    if provenance := tuple(distributed.run_main_process_first(layer.load_pretrained) for layer in layers):
        log.info(f"weights: the backbone is {format_provenance(provenance)}")
    return provenance


def load_initial_weights(
    model: Model,
    initial_weights: InitialWeights,
    dataset: Dataset,
    settings: TrainSettings,
    hyp: Hyp,
    keep_head: bool,
    class_map: dict[int, int],
    distributed: DistributedContext,
) -> bool:
    """Copy or convert the checkpoint into a newly initialized `model`. Only the main process runs a conversion.

    Args:
        dataset: Supplies the class names, and the images for a conversion.
        keep_head, class_map: See `transfer_weights`.

    Returns:
        Whether at least `MIN_FINE_TUNING_FRACTION` of the model comes from the checkpoint.
    """
    checkpoint, is_teacher = initial_weights.checkpoint, initial_weights.is_teacher
    log.info(f"weights: {'from the teacher' if is_teacher else format_provenance(initial_weights.provenance)}")
    if is_teacher or needs_conversion(checkpoint.model_config, model.model_config):
        fraction, state = distributed.run_on_main_and_broadcast(
            lambda: (_fit_weights(checkpoint, model, dataset, settings, hyp, class_map), dict(model.state_dict()))
        )
        model.load_state_dict(state)
    else:
        fraction = transfer_weights(checkpoint, model, dataset.names, keep_head, class_map)
    if fraction < MIN_FINE_TUNING_FRACTION:
        advice = "" if is_teacher else "; omit --cfg to use all of the checkpoint"
        log.warning(f"the checkpoint supplies {fraction:.1%} of the model, so it is trained as if from scratch{advice}")
    return fraction >= MIN_FINE_TUNING_FRACTION


@torch.no_grad()
def transfer_weights(
    checkpoint: Checkpoint,
    model: Model,
    names: tuple[str, ...],
    keep_head: bool,
    class_map: dict[int, int] | None = None,
    verbose: bool = True,
) -> float:
    """Align the layers of `checkpoint` and `model`, and copy each tensor whose name and shape match within a pair.

    Args:
        names: The class names of `model`.
        keep_head: Whether to copy the head's per-class tensors partially, omitting the classes that only one model has.
        class_map: Maps a class index of `model` to that of `checkpoint`. The default matches classes by name.
        verbose: Whether to log what was copied.

    Returns:
        The fraction of the elements of the model's state dict that were copied.
    """
    state, old_class_count = model.state_dict(), len(checkpoint.info.names)
    old = split_state_by_layer(checkpoint.model_config, checkpoint.weights)
    new = split_state_by_layer(model.model_config, state)
    pairs = align_layers(old, new)
    # Two different timm networks may have unrelated tensors of the same name and shape.
    pairs = {j: i for j, i in pairs.items() if get_backbone_name(new[j].spec) == get_backbone_name(old[i].spec)}
    class_map = match_classes(checkpoint, names) if class_map is None else class_map
    copy_by_class = keep_head and (bool(class_map) or len(names) != old_class_count)
    copied_count = 0
    for new_index, old_index in pairs.items():
        for key, tensor in new[new_index].tensors.items():
            if (source := old[old_index].tensors.get(key)) is None:
                continue
            layout = model.head.class_rows(key) if copy_by_class and new_index == len(new) - 1 else None
            if layout and source.shape == (layout.groups * (layout.leading + old_class_count), *tensor.shape[1:]):
                copied_count += _copy_class_rows(source, tensor, layout, class_map)
            elif source.shape == tensor.shape:
                copied_count += tensor.copy_(source).numel()
    fraction = copied_count / sum(tensor.numel() for tensor in state.values())
    if not verbose:
        return fraction
    _log_fraction(fraction, "copied", class_map if copy_by_class else {})
    for label, layers, paired in (("new in this model", new, pairs), ("unused in the checkpoint", old, pairs.values())):
        _log_layers(label, [f"{i} ({layer.spec.block})" for i, layer in enumerate(layers) if i not in paired])
    return fraction


def match_classes(checkpoint: Checkpoint, names: tuple[str, ...]) -> dict[int, int]:
    """Map each index in `names` to the index of the checkpoint's class of that name, if there is one."""
    return {new: checkpoint.info.names.index(name) for new, name in enumerate(names) if name in checkpoint.info.names}


def freeze_layers(model: Model, freeze: tuple[int, ...]) -> None:
    """Apply `--freeze`. One value is a count of leading layers, and several values are layer indices."""
    frozen, layer_count = set(range(freeze[0]) if len(freeze) == 1 else freeze), len(model.layers)
    if max(frozen, default=0) >= layer_count or len(frozen) == layer_count:
        raise YolocsError(f"--freeze must leave a layer to train, and this model's layers are 0 to {layer_count - 1}")
    for index, layer in enumerate(model.layers):
        layer.requires_grad_(index not in frozen)


def suggest_pretrained_weights(model_config: ModelConfig, cfg: str, image_count: int) -> None:
    """Log the flag that starts the same run from permissively licensed COCO weights. `cfg` is the value of `--cfg`."""
    width, images = model_config.setting("width_multiple"), format_count(image_count, "image")
    size = next((size for max_width, size in _YOLOX_SIZE_BY_WIDTH.items() if width <= max_width), "x")
    # Only a YOLOCS model is guaranteed to have a counterpart for each layer of YOLOX.
    can_keep_config = model_config.name.startswith("yolocs-") or not cfg
    advice = f"add --weights yolox_{size}.pth" if can_keep_config else "replace --cfg with --weights yolox_s.pth"
    log.info(f"hint:    with only {images}, pretrained weights usually do far better: {advice}")


def _copy_class_rows(source: Tensor, target: Tensor, layout: ClassRows, class_map: dict[int, int]) -> int:
    """Copy each group's leading rows and the rows of the classes in `class_map`, and return the element count."""
    source, target = source.unflatten(0, (layout.groups, -1)), target.unflatten(0, (layout.groups, -1))
    start = layout.leading
    count = target[:, :start].copy_(source[:, :start]).numel()
    return count + sum(target[:, start + new].copy_(source[:, start + old]).numel() for new, old in class_map.items())


def _fit_weights(
    checkpoint: Checkpoint, model: Model, dataset: Dataset, settings: TrainSettings, hyp: Hyp, class_map: dict[int, int]
) -> float:
    """Fit `model` to `checkpoint`, and return the fitted fraction of its parameters, not counting timm backbones."""
    crops = sample_crops(dataset, settings.imgsz, model.stride, hyp, settings.seed)
    log.info(f"         converting to {model.model_config.name}, on {len(crops)} crops of the training images")
    fitted = fit_student_weights(model, checkpoint.model(), crops, class_map, settings.seed)
    sizes = {i: count_parameters(layer) for i, layer in enumerate(model.layers) if layer not in model.pretrained_layers}
    fraction = sum(fitted.get(index, 0) for index in sizes) / sum(sizes.values())
    _log_fraction(fraction, "converted", class_map)
    _log_layers("from scratch", [str(index) for index, size in sizes.items() if index not in fitted and size])
    return fraction


def _log_fraction(fraction: float, action: str, class_map: dict[int, int]) -> None:
    classes = f", with {format_count(len(class_map), 'class', 'classes')} carried over" if class_map else ""
    log.info(f"         {fraction:.1%} of the model was {action} from the checkpoint{classes}")


def _log_layers(label: str, layers: list[str]) -> None:
    if layers:
        log.info(f"         {label}: layer{'s' * (len(layers) > 1)} {', '.join(layers)}")
