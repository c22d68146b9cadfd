"""The task interface, and its default: supervised detection on a labeled dataset."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from yolocs.checkpoint import Checkpoint
from yolocs.config.command_settings import TrainConfig
from yolocs.config.hyp import Hyp
from yolocs.data import coco2017
from yolocs.data.dataset import Dataset
from yolocs.data.discovery.locate import locate_dataset, locate_training_dataset
from yolocs.data.spec import DatasetSpec
from yolocs.data.splits import load_splits
from yolocs.io.images.codec import measure_intensity_range
from yolocs.nn.head import Loss
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.distributed import DistributedContext
from yolocs.runtime.files import format_path
from yolocs.runtime.log import log
from yolocs.runtime.run_directories import SAMPLE
from yolocs.structures import IntensityRange, ModelInfo, Provenance
from yolocs.training.initialization.pairing import resolve_student_config
from yolocs.training.initialization.weights import InitialWeights
from yolocs.training.recipes import FastRecipe, PaperRecipe, Recipe

MIN_UNCLIPPED_FRACTION, MIN_USED_FRACTION = 0.8, 0.2
"""The minimum overlap of two intensity ranges, as a fraction of the measured one and of the checkpoint's."""


class TaskOutput(NamedTuple):
    """The result of `TaskModule.forward`."""

    level_logits: list[Tensor]
    """The head's output, one tensor for each pyramid level."""
    loss_terms: list[Tensor]
    """1-D tensors of the loss terms that need no targets, such as those against a teacher."""


class TaskModule(nn.Module):
    """The module that a training step compiles, captures and distributes, with the losses of its output.

    Targets stay out of `forward`, since their shape varies and each new shape would be compiled again.
    """

    def __init__(self, model: Model, label_loss: Loss) -> None:
        super().__init__()
        self.model, self.label_loss = model, label_loss

    @property
    def loss_names(self) -> tuple[str, ...]:
        return self.label_loss.names

    def forward(self, images: Tensor) -> TaskOutput:
        """Run the model on (batch, 3, height, width) RGB `images` in [0, 1]."""
        return TaskOutput(self.model(images), [])

    def compute_losses(self, output: TaskOutput, targets: Tensor) -> Tensor:
        """Return one value for each of `loss_names`, given the (slot_count, 6) `targets` of a `Batch`."""
        return self.label_loss(output.level_logits, targets)

    def follow_schedule(self, lr_factor: float) -> None:
        """Adapt to the learning rate before each batch. `lr_factor` is that rate as a fraction of its peak."""

    def get_task_state(self) -> dict[str, Any]:
        """Return what a resumed run needs besides the model's weights."""
        return {}

    def load_task_state(self, state: dict[str, Any]) -> None:
        """Restore the entries of `state` that `get_task_state` wrote."""


@dataclass(frozen=True)
class TrainingTask:
    """Supplies a run's initial model, data, losses and cache key. Autotuning pickles it, so it holds no dataset."""

    recipes: ClassVar[dict[str, type[Recipe]]] = {"paper": PaperRecipe, "fast": FastRecipe}
    unused_hyperparameters: ClassVar[dict[str, str]] = dict.fromkeys(
        ("teacher_outputs", "teacher_features"), "this run has no --teacher"
    )
    """The keys that the task ignores, each with the reason."""
    default_initialization: ClassVar[str] = ""
    """Where the model comes from without `--weights`, as the summary prints it. Empty for random weights."""
    uses_labels: ClassVar[bool] = True
    """Whether the loss reads the dataset's labels."""
    score_caption: ClassVar[str] = ""
    """Printed above the final scores if they are not against human labels."""

    @property
    def provenance(self) -> tuple[Provenance, ...]:
        """The weights that the task learns from, which checkpoints record first."""
        return ()

    @property
    def teacher_reference(self) -> str:
        """The value of `--teacher` that finds the same file from any working directory."""
        return ""

    def resolve_model(
        self, config: TrainConfig, initial: InitialWeights | None
    ) -> tuple[TrainConfig, InitialWeights | None, ModelConfig]:
        """Return `config` with inherited settings, the initial weights and the model config.

        `initial` is the loaded `--weights`, or None.
        """
        requested = ModelConfig.load(config.cfg) if config.cfg else None
        if not initial:
            default_name = "yolocs-n.yaml" if config.data == SAMPLE else "yolocs-s.yaml"
            return config, None, requested or ModelConfig.load(default_name)
        if initial.checkpoint.is_native:
            config = _inherit_preprocessing(initial.checkpoint, config)
        return config, initial, resolve_student_config(initial.checkpoint.model_config, requested)

    def locate_data(self, config: TrainConfig, is_recorded: bool = False) -> DatasetSpec:
        """Find or download `config.data`. With `is_recorded`, that value comes from a checkpoint, not from the user."""
        if is_recorded:
            return locate_training_dataset(config.data, ["train", "val"])
        return locate_dataset(config.data or coco2017.YAML_NAME, ["train", "val"], bool(config.data))

    def load_data(
        self,
        spec: DatasetSpec,
        config: TrainConfig,
        device: torch.device,
        distributed: DistributedContext,
        checkpoint: Checkpoint | None,
    ) -> tuple[Dataset, Dataset]:
        """Return the training and validation sets. `checkpoint` is that of `config.resume`, or else of `--weights`."""
        log.info(f"data:    {spec.display_name}" + (f" in {format_path(spec.root)}" if spec.is_coco else ""))
        resumed = checkpoint if config.resume else None
        if resumed:
            spec = spec.with_holdout(resumed.info.holdout)
        splits = distributed.run_main_process_first(lambda: load_splits(spec, ["train", "val"], config.skip_invalid))
        train, val = splits.values()
        intensity_range = checkpoint.info.intensity_range if checkpoint else None
        if not resumed:
            intensity_range = _choose_intensity_range(measure_intensity_range(train.paths.tolist()), intensity_range)
        if intensity_range:
            black, white = intensity_range.black, intensity_range.white
            log.info(f"         high-bit-depth images are scaled from {black:g} (black) to {white:g} (white)")
        return replace(train, intensity_range=intensity_range), replace(val, intensity_range=intensity_range)

    def compute_data_digest(self, dataset: Dataset) -> str:
        """Return a hash of what the task learns from in `dataset`. It does not depend on the files' paths."""
        return compute_dataset_digest(dataset)

    def update_model_info(self, info: ModelInfo) -> ModelInfo:
        """Return the metadata that checkpoints record, given that of the training data."""
        return info

    def get_cache_key(self, class_names: tuple[str, ...]) -> object:
        """Return a value whose `repr` covers all that the task adds to a step, for the autotuning cache."""
        return None

    def build_module(
        self, class_names: tuple[str, ...] | None, model: Model, label_loss: Loss, hyp: Hyp, dtype: torch.dtype
    ) -> TaskModule:
        """Wrap `model`, which is on its device. `class_names` is None under `--single-cls`."""
        return TaskModule(model, label_loss)


def compute_dataset_digest(dataset: Dataset) -> str:
    """Return a hash of the images and labels, which does not depend on their paths."""
    columns = dataset.signatures, dataset.boxes, dataset.classes, dataset.object_offsets
    return hashlib.sha256(b"".join(column.tobytes() for column in columns)).hexdigest()


def _inherit_preprocessing(checkpoint: Checkpoint, config: TrainConfig) -> TrainConfig:
    """Fill in `imgsz` and `tile` from the initial checkpoint. Its `imgsz` applies only with its own `tile`."""
    inherited = {}
    if config.tile is None and checkpoint.info.tile:
        inherited["tile"] = checkpoint.info.tile
    if config.imgsz is None and config.tile in (None, checkpoint.info.tile):
        inherited["imgsz"] = checkpoint.info.imgsz
    if inherited:
        flags = " ".join(f"{config.format_name(name)} {value}" for name, value in inherited.items())
        log.info(f"Using {flags}, as {format_path(config.weights)} was trained.")
    return TrainConfig.from_dict(config.to_dict() | inherited)


def _choose_intensity_range(measured: IntensityRange | None, initial: IntensityRange | None) -> IntensityRange | None:
    """Keep the initial checkpoint's intensity range, unless it would clip or darken the new high-bit-depth images."""
    if not (measured and initial):
        return measured or initial
    overlap = min(measured.white, initial.white) - max(measured.black, initial.black)
    if overlap >= max(
        MIN_UNCLIPPED_FRACTION * (measured.white - measured.black), MIN_USED_FRACTION * (initial.white - initial.black)
    ):
        return initial
    log.info(f"         the checkpoint's range, {initial.black:g} to {initial.white:g}, does not fit these images")
    return measured
