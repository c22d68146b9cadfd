"""Resolves and validates the settings, model and data of a run before its first step."""

import copy
import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from yolocs.checkpoint import Checkpoint
from yolocs.checkpoint.format import copy_to_cpu
from yolocs.config.command_settings import TrainConfig, TrainSettings
from yolocs.config.hyp import Hyp, HypOverrides
from yolocs.data import sample
from yolocs.data.dataset import Dataset
from yolocs.data.loading.tiling import tile_dataset
from yolocs.data.spec import DatasetSpec
from yolocs.evaluation.loop import EvalSettings
from yolocs.nn.model import Model
from yolocs.nn.summary import count_parameters
from yolocs.ops.letterbox import round_up_to_stride
from yolocs.ops.tiles import Tiling
from yolocs.runtime.device import describe_device, get_amp_dtype
from yolocs.runtime.distributed import DistributedContext
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.log import format_count, log
from yolocs.runtime.run_directories import SAMPLE
from yolocs.structures import ModelInfo, ProvenanceChain, format_provenance
from yolocs.training.autotune.batch_size import estimate_max_batch_size
from yolocs.training.initialization.fine_tuning import (
    MIN_DETECTED_FRACTION,
    Survey,
    add_pseudo_labels,
    compute_fit,
    find_unlabeled_classes,
    flatten_scores,
    predict_pseudo_labels,
    survey_dataset,
)
from yolocs.training.initialization.gradient_coherence import measure_gradient_coherence
from yolocs.training.initialization.pairing import needs_conversion
from yolocs.training.initialization.weights import (
    InitialWeights,
    freeze_layers,
    load_backbones,
    load_initial_weights,
    match_classes,
    suggest_pretrained_weights,
    transfer_weights,
)
from yolocs.training.recipes import MIN_RANK_BATCH, Recipe
from yolocs.training.state import ResumeState
from yolocs.training.step_modes import list_allowed_modes
from yolocs.training.tasks import load_task
from yolocs.training.tasks.detection import TrainingTask, compute_dataset_digest
from yolocs.training.validation import Validator

DEFAULT_IMAGE_SIZE = 640
SMALL_DATASET_SIZE = 10_000
"""Below this image count, a run from scratch prints a suggestion to use pretrained weights."""
MIN_BASELINE_AP = 0.01
"""Initial weights that score less are not saved as initial.pt, and are no candidate for best.pt."""
MAX_CPU_BATCH, MAX_GPU_BATCH = 16, 1024
"""The maximum automatic batch size per rank. Larger batches are no faster on a CPU, and accumulation replaces them."""


@dataclass(frozen=True)
class ResumedRun:
    """The state that a resumed run restores."""

    state: ResumeState
    run_directory: Path | None
    """The original run directory, or None if the run continues in a new one."""
    best_checkpoint: Checkpoint | None
    """The best checkpoint so far, or None if it is not available."""


@dataclass(frozen=True)
class TrainingSetup:
    """The resolved inputs of a `Trainer`."""

    settings: TrainSettings
    hyp: Hyp
    model: Model
    spec: DatasetSpec
    train: Dataset
    val: Dataset
    device: torch.device
    distributed: DistributedContext
    task: TrainingTask
    resumed: ResumedRun | None = None
    provenance: ProvenanceChain = None
    baseline: Checkpoint | None = None
    """The initial weights with the dataset's classes, and their scores. None unless they detect something."""
    known_classes: tuple[int, ...] = ()
    """The classes that have trained outputs of their own in the initial weights."""
    pseudo_labels: torch.Tensor | None = None
    """The rows that `add_pseudo_labels` added to `train`."""

    @property
    def info(self) -> ModelInfo:
        """The model metadata that the run's checkpoints record."""
        train, settings = self.train, self.settings
        info = ModelInfo(
            *(train.names, settings.imgsz, settings.data, train.category_ids, train.intensity_range, self.val.holdout),
            tile=settings.tile,
            provenance=self.provenance,
            stride=self.model.stride,
        )
        return self.task.update_model_info(info)

    @cached_property
    def eval_settings(self) -> EvalSettings:
        settings, tiling = self.settings, Tiling(self.settings.tile) if self.settings.tile else None
        batch_size = 2 * settings.batch_size // self.distributed.world_size
        default = EvalSettings(settings.imgsz, batch_size=batch_size, tiling=tiling)
        return default if self.spec.is_coco else default.fit_detection_limits(self.val)

    @property
    def fitness_inputs(self) -> list[object]:
        """The values besides the model that a fitness depends on."""
        return [self.val_digest, self.eval_settings.max_scored, self.eval_settings.nms.max_detections]

    @cached_property
    def data_digest(self) -> str:
        return self.task.compute_data_digest(self.train)

    @cached_property
    def val_digest(self) -> str:
        return compute_dataset_digest(self.val)


def build_training_setup(config: TrainConfig, device: torch.device, distributed: DistributedContext) -> TrainingSetup:
    """Load the data and initial weights of a new run, and resolve its remaining settings from the recipe."""
    overrides, world_size = HypOverrides.from_arguments(config.hyp), distributed.world_size
    config = TrainConfig.from_dict(config.to_dict() | {"recipe": config.recipe or overrides.recipe})
    check_flags(config)
    list_allowed_modes(config, device, world_size)  # Raises for flags that `device` does not support.
    if not (config.cfg or config.weights or config.data):
        config = replace(config, data=SAMPLE)
        log.info(
            "Training yolocs-n on the built-in sample. For the paper's COCO run: python train.py --cfg yolocs-l.yaml"
        )
    is_sample = config.data == SAMPLE
    task = distributed.run_main_process_first(lambda: load_task(config))
    weights = config.weights
    initial = distributed.run_main_process_first(lambda: InitialWeights.load(weights)) if weights else None
    config, initial, model_config = task.resolve_model(config, initial)
    Model(model_config)  # Reports an invalid model YAML before a download or a long dataset scan.

    spec = distributed.run_main_process_first(lambda: task.locate_data(config))
    train, val = load_data(task, spec, config, device, distributed, initial.checkpoint if initial else None)
    recipe_name = config.recipe or ("paper" if spec.is_coco else "fast")
    recipe = task.recipes[recipe_name](model_config, train, val, device.type == "cpu", world_size, is_sample)
    hyp = recipe.resolve_hyp(overrides)

    torch.manual_seed(config.seed)
    model = Model.build_for_training(model_config, len(train.names), hyp)
    default_imgsz = sample.IMAGE_SIZE if is_sample else DEFAULT_IMAGE_SIZE
    imgsz = round_up_to_stride(config.imgsz or config.tile or default_imgsz, model.stride)
    batch_size = config.batch_size or 0
    if batch_size < 1:
        target_size = recipe.choose_batch_size()
        batch_size = distributed.run_on_main_and_broadcast(
            lambda: _fit_batch_size(config, imgsz, target_size, hyp, model, device, world_size)
        )
    resolved = {
        "data": spec.reference,
        "teacher": task.teacher_reference,
        "recipe": recipe_name,
        "imgsz": imgsz,
        "batch_size": batch_size,
        "epochs": config.epochs or (None if config.time else recipe.choose_epochs(math.ceil(len(train) / batch_size))),
        "optimizer": config.optimizer or recipe.optimizer,
        "val_period": config.val_period or recipe.choose_val_period(),
    }
    settings = TrainSettings.from_dict(config.to_dict() | resolved)
    check_batch_size(settings, model.stride, world_size)
    check_hyp(settings, hyp, overrides, train, task)
    setup = TrainingSetup(settings, hyp, model, spec, train, val, device, distributed, task)
    log_run_summary(setup)

    freeze_layers(model, config.freeze)
    inherited = (*task.provenance, *(initial.provenance if initial else ()))
    if not initial:
        model.fit_head(train, imgsz, hyp, config.seed, refit=not config.noautoanchor)
    provenance = tuple(dict.fromkeys((*inherited, *load_backbones(model, initial, distributed))))
    setup = replace(setup, provenance=provenance)
    if initial:
        setup = _start_fine_tuning(setup, initial, recipe, overrides)
        check_hyp(settings, setup.hyp, overrides, train, task)
    _log_augmentation(settings, setup.hyp)
    if not (provenance or is_sample or spec.is_coco) and len(train) < SMALL_DATASET_SIZE:
        suggest_pretrained_weights(model_config, config.cfg, len(train))
    return setup


def _start_fine_tuning(
    setup: TrainingSetup, initial: InitialWeights, recipe: Recipe, overrides: HypOverrides
) -> TrainingSetup:
    """Load `initial` into `setup.model` and score it. Return `setup` with the hyperparameters that suit that score."""
    model, train, settings, checkpoint = setup.model, setup.train, setup.settings, initial.checkpoint
    broadcast, is_adaptive = (
        setup.distributed.run_on_main_and_broadcast,
        recipe.transfers_head and setup.task.uses_labels,
    )
    survey = Survey(match_classes(checkpoint, train.names))
    if setup.task.uses_labels:
        survey = broadcast(lambda: survey_dataset(checkpoint, train, settings.imgsz, setup.device))
    retained = find_unlabeled_classes(checkpoint, train) if is_adaptive else []
    is_converted = initial.is_teacher or needs_conversion(checkpoint.model_config, model.model_config)
    baseline = model
    if not (recipe.transfers_head or is_converted):  # The recipe resets the head, and the baseline must keep it.
        baseline = copy.deepcopy(model)
        transfer_weights(checkpoint, baseline, train.names, True, survey.class_map, verbose=False)

    has_same_anchors = model.model_config.setting("anchors") == checkpoint.model_config.setting("anchors")
    keeps_anchors = is_adaptive and has_same_anchors and (retained or survey.detected_fraction >= MIN_DETECTED_FRACTION)
    # The head is fitted before the initial weights load, since converting them needs the anchors.
    model.fit_head(train, settings.imgsz, setup.hyp, settings.seed, refit=not (settings.noautoanchor or keeps_anchors))
    arguments = train, settings, setup.hyp, recipe.transfers_head, survey.class_map, setup.distributed
    if not load_initial_weights(model, initial, *arguments):
        return setup

    metrics = _score_baseline(setup, baseline)
    if metrics["AP"] >= MIN_BASELINE_AP or retained:
        weights = copy_to_cpu(dict(baseline.state_dict()))
        setup = replace(
            setup, baseline=Checkpoint(baseline.model_config, weights, setup.info, metrics=flatten_scores(metrics))
        )
    if retained:
        labels = broadcast(lambda: predict_pseudo_labels(checkpoint, train, settings.imgsz, setup.device))
        setup = replace(setup, train=add_pseudo_labels(train, labels), pseudo_labels=torch.from_numpy(labels))
    fit = compute_fit(metrics, [train.names[index] for index in retained]) if is_adaptive else 0.0
    # Of several classes that start from one, only the first has outputs that fit it. Name matches come first.
    known_classes = tuple(sorted({source: index for index, source in reversed(survey.class_map.items())}.values()))
    has_new_classes = 1 < len(train.names) > len(known_classes)
    # Only a conversion measures the BatchNorm statistics on these images, and only Muon takes whitened steps.
    can_whiten = (
        bool(settings.teacher)
        and settings.optimizer == "Muon"
        and needs_conversion(checkpoint.model_config, model.model_config)
    )
    recipe = replace(
        recipe, fine_tuning=True, fit=fit, has_new_classes=has_new_classes, converted_with_teacher=can_whiten
    )
    # Pseudo-labels are the model's own predictions, so retained classes need the lowest rate whatever the gradients.
    if fit and not (retained or can_whiten):
        # The result must not depend on `overrides`, and a flip could change an object's class.
        hyp = replace(recipe.resolve_hyp(HypOverrides()), fliplr=0)
        coherence = broadcast(lambda: measure_gradient_coherence(model, train, settings.imgsz, hyp, setup.device))
        recipe = replace(recipe, coherence=coherence)
    hyp = recipe.resolve_hyp(overrides)
    log.info(f"initial: AP {metrics['AP']:.3f} and AP50 {metrics['AP50']:.3f} before training")
    if is_adaptive and not can_whiten:
        keys = "lr0", "muon_lr", "no_mosaic_share", "frozen_norm_share"
        values = " ".join(f"{key}={getattr(hyp, key):g}" for key in keys)
        reason = f"a fit of {fit:.0%} makes training gentler, and a gradient coherence of {recipe.coherence:.1%} faster"
        log.info(f"         {reason}:\n         {values}")
    return replace(setup, hyp=hyp, known_classes=known_classes)


def _score_baseline(setup: TrainingSetup, model: Model) -> dict[str, Any]:
    """Return the validation metrics of `model` in FP32, on every rank. `model` is left unchanged."""
    model = copy.deepcopy(model).move_to_device(setup.device)
    loss = model.head.build_loss(setup.hyp, setup.settings.imgsz, 0)
    return Validator(setup.val, setup.info, loss, setup.eval_settings, torch.float32, setup.distributed)(
        model
    ).scores.metrics


def load_data(
    task: TrainingTask,
    spec: DatasetSpec,
    config: TrainConfig,
    device: torch.device,
    distributed: DistributedContext,
    checkpoint: Checkpoint | None,
) -> tuple[Dataset, Dataset]:
    """Return the task's training and validation sets, with `--tile` and `--single-cls` applied."""
    train, val = task.load_data(spec, config, device, distributed, checkpoint)
    if tile := config.tile:
        train = distributed.run_main_process_first(lambda: tile_dataset(train, Tiling(tile)))
    return (train.to_single_class(), val.to_single_class()) if config.single_cls else (train, val)


def check_flags(config: TrainConfig) -> None:
    """Raise for a batch size of 0, or a flag that `--noval` makes ineffective."""
    if config.batch_size == 0:
        raise YolocsError("--batch-size must be at least 1, or -1 to fill the GPU")
    unused_flags = config.list_changed_flags("val_period", *(["patience"] if config.patience else []))
    if config.noval and unused_flags:
        raise YolocsError(f"{unused_flags[0]} would do nothing, since --noval validates only the last epoch")


def check_batch_size(settings: TrainSettings, stride: int, world_size: int) -> None:
    """Raise unless the batch divides among `world_size` ranks and gives BatchNorm several values per channel."""
    if settings.batch_size % world_size:
        raise YolocsError(
            f"--batch-size {settings.batch_size} is the total, so it must be a multiple of the {world_size} processes"
        )
    if settings.batch_size == world_size and settings.imgsz == stride:
        raise YolocsError(f"BatchNorm cannot learn from one image of {stride} px; raise --img or --batch-size")


def check_hyp(settings: TrainSettings, hyp: Hyp, overrides: HypOverrides, train: Dataset, task: TrainingTask) -> None:
    """Raise if the user set `--label-smoothing` or a nonzero hyperparameter that this run does not use."""
    if len(train.names) == 1 and settings.label_smoothing:
        raise YolocsError("--label-smoothing would do nothing: a model of one class has no class loss")
    for key, reason in find_unused_hyperparameters(settings, hyp, train, task).items():
        if key in overrides.explicit_sources and getattr(hyp, key):
            raise YolocsError(f"{overrides.explicit_sources[key]}: {key} would do nothing: {reason}")


def find_unused_hyperparameters(
    settings: TrainSettings, hyp: Hyp, train: Dataset, task: TrainingTask
) -> dict[str, str]:
    """Return the hyperparameters that this run does not use, each mapped to the reason."""
    optimizer, no_mosaics = settings.optimizer, settings.rect or not hyp.mosaic
    rules = (
        (("muon_lr", "muon_decay"), optimizer != "Muon", f"the optimizer is {optimizer}"),
        (("muon_decay",), bool(hyp.whiten), "whiten is on, and whitened steps have no weight decay"),
        (("warmup_momentum",), optimizer != "SGD", f"it applies only to SGD, and the optimizer is {optimizer}"),
        (("cls", "cls_pw", "cover"), len(train.names) == 1, "a model of one class has no class loss"),
        (("copy_paste",), not len(train.points), "it needs polygons, and these labels are boxes"),
        (("windows",), hyp.windows < 2 and not hyp.gentle_epochs, "windows last for gentle_epochs, which is 0"),
        (("mosaic", "windows", "no_mosaic_share"), settings.rect, "--rect trains on whole images"),
        (("mixup", "copy_paste", "mosaic_from_batch"), no_mosaics, "it works on mosaics, and this run has none"),
        (("bn_momentum", "norm_images"), hyp.frozen_norm_share == 1, "frozen_norm_share is 1, so BatchNorm is frozen"),
        (("iou_t",), True, "neither YOLOCS nor YOLOv5 reads it"),
    )
    return {key: reason for keys, is_unused, reason in rules if is_unused for key in keys} | task.unused_hyperparameters


def log_run_summary(setup: TrainingSetup) -> None:
    """Log the model, teacher, recipe and device of `setup`, and warn of settings that weaken the run."""
    settings, model, hyp, world_size = setup.settings, setup.model, setup.hyp, setup.distributed.world_size
    default = "on a pretrained backbone" if model.pretrained_layers else "from scratch"
    source = f"from {format_path(settings.weights)}" if settings.weights else setup.task.default_initialization
    size = f"{count_parameters(model):,} parameters, {format_count(len(setup.train.names), 'class', 'classes')}"
    log.info(f"model:   {model.model_config.name}, {size}, {source or default}")
    if setup.task.provenance:
        log.info(f"teacher: {format_provenance(setup.task.provenance)}")
    hours = "1 hour" if settings.time == 1 else f"{settings.time or 0:g} hours"
    duration = format_count(settings.epochs, "epoch") if settings.epochs and not settings.time else hours
    sizes = f"batch {settings.batch_size}, {settings.imgsz} px"
    log.info(f"recipe:  {settings.recipe}, {duration}, {sizes}, {settings.optimizer}")
    dtype = list_allowed_modes(settings, setup.device, world_size)[0].dtype
    rank_batch_size = settings.batch_size // world_size
    sharding = f", {world_size} processes with {format_count(rank_batch_size, 'image')} of a batch each"
    log.info(f"device:  {describe_device(setup.device, dtype)}{sharding if world_size > 1 else ''}")
    if world_size > 1 and rank_batch_size < MIN_RANK_BATCH and setup.device.type == "cuda" and not settings.sync_bn:
        log.warning(f"BatchNorm is noisy at {rank_batch_size} images per GPU; raise --batch-size, or pass --sync-bn")
    if hyp.copy_paste and not len(setup.train.points):
        log.warning("copy_paste needs polygons and these labels are boxes, so it is skipped, unlike in published runs")


def _log_augmentation(settings: TrainSettings, hyp: Hyp) -> None:
    """Log what replaces plain mosaics, unless the whole run trains on whole images."""
    if hyp.no_mosaic_share == 1:
        return
    if hyp.windows == 1 and hyp.crop_epochs and not settings.rect:
        until = f", until epoch {hyp.crop_epochs}" if hyp.crop_epochs < (settings.epochs or math.inf) else ""
        log.info(f"images:  crops around the objects (windows) replace mosaics{until}")
    if hyp.mosaic_from_batch:
        log.info("images:  mosaics draw from their own batch: a quarter of the decoding, for less variety in a step")


def _fit_batch_size(
    config: TrainConfig, imgsz: int, target_size: int, hyp: Hyp, model: Model, device: torch.device, world_size: int
) -> int:
    """Return the total batch size: `target_size` limited by memory, or a GPU's maximum under `--batch-size -1`."""
    max_side = round(imgsz * (1.5 if config.multi_scale else 1))
    max_size = estimate_max_batch_size(model, max_side, device, get_amp_dtype(device, config.noamp), hyp)
    if config.teacher:
        # Half of the memory is reserved for the teacher's weights, its forward pass and the compared feature maps.
        max_size = max(1, max_size // 2)
    per_rank = math.ceil(target_size / world_size)
    if device.type == "cpu":
        return world_size * min(max_size, MAX_CPU_BATCH, per_rank)
    return world_size * min(max_size, MAX_GPU_BATCH if config.batch_size == -1 else per_rank)
