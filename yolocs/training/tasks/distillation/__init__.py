"""The tasks that have a teacher: `train --teacher` on labeled data, and `distill` on unlabeled images."""

import hashlib
from dataclasses import dataclass, replace
from typing import ClassVar

import torch

from yolocs.checkpoint import Checkpoint
from yolocs.config.command_settings import TrainConfig
from yolocs.config.hyp import Hyp
from yolocs.data.dataset import Dataset
from yolocs.data.spec import DatasetSpec
from yolocs.heads.anchor_head import AnchorHead
from yolocs.heads.distillation_loss import has_similar_anchors
from yolocs.nn.head import Loss
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.distributed import DistributedContext
from yolocs.runtime.errors import YolocsError
from yolocs.structures import ModelInfo, Provenance
from yolocs.training.initialization.pairing import resolve_student_config
from yolocs.training.initialization.weights import InitialWeights
from yolocs.training.recipes import Recipe
from yolocs.training.tasks.detection import TaskModule, TrainingTask
from yolocs.training.tasks.distillation.module import DistillationModule
from yolocs.training.tasks.distillation.recipe import DistillRecipe
from yolocs.training.tasks.distillation.teacher import Teacher
from yolocs.training.tasks.distillation.unlabeled import load_unlabeled_images, locate_unlabeled_images


def load_task(config: TrainConfig) -> TrainingTask | None:
    """Load `config.teacher` and return its task, or None if the run has no teacher."""
    if config.recipe not in DistillationTask.recipes:
        return TeacherTask(Teacher.load(config.teacher)) if config.teacher else None
    if not (config.teacher and config.data):
        raise YolocsError("the distill recipe needs a teacher and unlabeled images; see `yolocs distill --help`")
    return DistillationTask(Teacher.load(config.teacher))


@dataclass(frozen=True)
class TeacherTask(TrainingTask):
    """Learns from the dataset's labels, and from a teacher's predictions and feature maps."""

    teacher: Teacher

    unused_hyperparameters: ClassVar[dict[str, str]] = {}

    @property
    def provenance(self) -> tuple[Provenance, ...]:
        return self.teacher.provenance

    @property
    def teacher_reference(self) -> str:
        return self.teacher.reference

    def resolve_model(
        self, config: TrainConfig, initial: InitialWeights | None
    ) -> tuple[TrainConfig, InitialWeights | None, ModelConfig]:
        config, initial, model_config = super().resolve_model(config, initial)
        _validate_student_head(model_config)
        return config, initial, model_config

    def load_data(
        self,
        spec: DatasetSpec,
        config: TrainConfig,
        device: torch.device,
        distributed: DistributedContext,
        checkpoint: Checkpoint | None,
    ) -> tuple[Dataset, Dataset]:
        train, val = super().load_data(spec, config, device, distributed, checkpoint)
        if not config.single_cls:
            self.teacher.get_class_indices(train.names)  # Raises for a missing class now, before a slow conversion.
        return train, val

    def get_cache_key(self, class_names: tuple[str, ...]) -> object:
        checkpoint = self.teacher.checkpoint
        return checkpoint.model_config.declaration, checkpoint.info.names == class_names, self.uses_labels

    def build_module(
        self, class_names: tuple[str, ...] | None, model: Model, label_loss: Loss, hyp: Hyp, dtype: torch.dtype
    ) -> TaskModule:
        class_indices = None if class_names is None else self.teacher.get_class_indices(class_names)
        teacher = self.teacher.checkpoint.model()
        is_aligned = has_similar_anchors(model.head, teacher.head)
        return DistillationModule(model, label_loss, teacher, class_indices, is_aligned, self.uses_labels, hyp, dtype)


@dataclass(frozen=True)
class DistillationTask(TeacherTask):
    """Learns from a teacher alone, on unlabeled images."""

    recipes: ClassVar[dict[str, type[Recipe]]] = {"distill": DistillRecipe}
    unused_hyperparameters: ClassVar[dict[str, str]] = dict.fromkeys(
        ("box", "obj", "obj_pw", "cls", "cls_pw", "fl_gamma", "cover"),
        "it belongs to the label loss, and distill uses no labels",
    )
    default_initialization = "from its teacher"
    score_caption = "These scores measure agreement: the ground truth is the teacher's detections on the holdout set."
    uses_labels = False

    def resolve_model(
        self, config: TrainConfig, initial: InitialWeights | None
    ) -> tuple[TrainConfig, InitialWeights | None, ModelConfig]:
        """Inherit the teacher's preprocessing, and freeze the leading layers that the student copies exactly."""
        teacher, requested = self.teacher, ModelConfig.load(config.cfg) if config.cfg else None
        if initial:
            model_config = resolve_student_config(initial.checkpoint.model_config, requested)
        else:
            model_config = teacher.build_student_config(requested)
        _validate_student_head(model_config)
        if not (initial or config.list_changed_flags("freeze")):
            config = replace(config, freeze=(teacher.count_copied_layers(model_config),))
        info = teacher.checkpoint.info
        config = replace(config, imgsz=config.imgsz or info.imgsz, tile=config.tile or info.tile)
        return config, initial or teacher.to_initial_weights(), model_config

    def locate_data(self, config: TrainConfig, is_recorded: bool = False) -> DatasetSpec:
        return locate_unlabeled_images(config.data)

    def load_data(
        self,
        spec: DatasetSpec,
        config: TrainConfig,
        device: torch.device,
        distributed: DistributedContext,
        checkpoint: Checkpoint | None,
    ) -> tuple[Dataset, Dataset]:
        teacher = self.teacher.checkpoint
        return distributed.run_on_main_and_broadcast(lambda: load_unlabeled_images(spec, teacher, config, device))

    def compute_data_digest(self, dataset: Dataset) -> str:
        """Hash the images alone. The pseudo-labels differ slightly between devices, and are not learned from."""
        return hashlib.sha256(dataset.signatures.tobytes()).hexdigest()

    def update_model_info(self, info: ModelInfo) -> ModelInfo:
        """Record the teacher's dataset, since `val` cannot score a model on unlabeled images."""
        return replace(info, data=self.teacher.checkpoint.info.data, holdout=self.teacher.checkpoint.info.holdout)


def _validate_student_head(model_config: ModelConfig) -> None:
    """Raise unless the head of `model_config` is an `AnchorHead`, which the soft-target loss requires."""
    if not isinstance(head := Model(model_config).head, AnchorHead):
        raise YolocsError(f"only ADH, DH and Detect can learn from a teacher, and not {type(head).__name__}")
