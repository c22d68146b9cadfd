"""A teacher checkpoint, and the class mapping and student model config that derive from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from yolocs.checkpoint import Checkpoint, load_checkpoint
from yolocs.data.classes import format_names
from yolocs.data.listing import normalize_path
from yolocs.heads.anchor_head import AnchorHead
from yolocs.inference.backends import is_export, resolve_weights_path
from yolocs.io.pretrained import find_release, identify_checkpoint
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.structures import Provenance
from yolocs.training.initialization.pairing import resolve_student_config, to_yolocs_config
from yolocs.training.initialization.weights import InitialWeights

MAX_CLASSES_SHOWN = 5
_LAYER_SHAPE_KEYS = ("width_multiple", "channel_multiple", "activation")


@dataclass(frozen=True)
class Teacher:
    """A loaded `--teacher`."""

    checkpoint: Checkpoint
    provenance: tuple[Provenance, ...]
    """The teacher's file, followed by the weights that it was trained from."""
    reference: str
    """The value of `--teacher` that finds the same file from any working directory."""

    @classmethod
    def load(cls, name: str) -> "Teacher":
        """Load the checkpoint at the path `name`, or the published weights of that name."""
        path = resolve_weights_path(name)
        if is_export(path):
            raise YolocsError(f"--teacher needs a checkpoint, and {format_path(path)} is an export")
        checkpoint = load_checkpoint(path)
        is_download = find_release(name) and not Path(name).exists()
        provenance = (identify_checkpoint(path), *(checkpoint.info.provenance or ()))
        return cls(checkpoint, provenance, name if is_download else str(normalize_path(path)))

    def to_initial_weights(self) -> InitialWeights:
        """Return the teacher's weights as the student's initial weights."""
        return InitialWeights(self.checkpoint, self.provenance, is_teacher=True)

    def get_class_indices(self, names: tuple[str, ...]) -> list[int]:
        """Return the teacher's class index for each of `names`, with -1 where it has none. Raise if it lacks all."""
        teacher_names = self.checkpoint.info.names
        # Equal lists match by index, since two classes may have the same name.
        if names == teacher_names:
            return list(range(len(teacher_names)))
        if not set(names) & set(teacher_names):
            raise YolocsError(
                f"--teacher must have some class name of the dataset, and it lacks {_format_class_names(names)}. "
                f"It has {_format_class_names(teacher_names)}. Fine-tune it on this dataset, or pass it as --weights"
            )
        return [teacher_names.index(name) if name in teacher_names else -1 for name in names]

    def build_student_config(self, requested: ModelConfig | None) -> ModelConfig:
        """Return the student's model config: `requested` (`--cfg`), or else the teacher's with DCFS and ADH."""
        teacher_config = self.checkpoint.model_config
        student_config = resolve_student_config(teacher_config, requested or to_yolocs_config(teacher_config))
        if not requested and student_config.layer_specs == teacher_config.layer_specs:
            raise YolocsError("--teacher is already a YOLOCS model, so name a student, such as --cfg yolocs-n.yaml")
        teacher_head, student_head = Model(teacher_config).head, Model(student_config).head
        # With the same anchors, each of the student's predictions has one of the teacher's to copy.
        if isinstance(teacher_head, AnchorHead) and teacher_head.strides == student_head.strides:
            return student_config.changed(anchors=teacher_head.anchors.flatten(1).tolist())
        return student_config

    def count_copied_layers(self, student: ModelConfig) -> int:
        """Count the leading layers of `student` that are exact copies of the teacher's, and so need no training."""
        teacher = self.checkpoint.model_config
        if any(teacher.setting(key) != student.setting(key) for key in _LAYER_SHAPE_KEYS):
            return 0
        pairs = enumerate(zip(teacher.layer_specs, student.layer_specs, strict=False))
        return next(index for index, (source, target) in pairs if source != target or target.block != "Conv")


def _format_class_names(names: Sequence[str]) -> str:
    return format_names([repr(name) for name in names], MAX_CLASSES_SHOWN)
