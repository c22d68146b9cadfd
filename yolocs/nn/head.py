"""The interface of a detection head. Only the head itself interprets its logits."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

import torch
from torch import Tensor, nn

from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.errors import YolocsError

if TYPE_CHECKING:
    from yolocs.config.hyp import Hyp
    from yolocs.data.dataset import Dataset


class Loss(Protocol):
    """The loss function that `Head.build_loss` returns."""

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each loss term, for the console, results.csv and the loggers."""

    def __call__(self, level_logits: Sequence[Tensor], targets: Tensor, /) -> Tensor:
        """Compute the weighted loss terms, as a 1-D tensor, from a head's output and (slots, 6) `Batch.targets`.

        Each term is a mean over the batch. Training minimizes their sum times the number of images.
        """


class ClassRows(NamedTuple):
    """The layout of the classes in a tensor's first dimension, as `Head.class_rows` returns it.

    Example:
        yolocs.ClassRows(groups=3, leading=5)  # three anchors, each with a box and an objectness before its classes
    """

    groups: int = 1
    """The number of equally sized groups in the dimension."""
    leading: int = 0
    """The number of rows before the classes in each group. One row per class follows them."""


class Head(nn.Module, ABC):
    """The base class of a model's last layer. docs/heads.md has a complete example.

    The builder passes a subclass's constructor `channels_in` and `strides`, with one entry per pyramid level, and the
    parameters in `graph_keys`.
    """

    graph_keys: ClassVar[tuple[str, ...]] = ("nc",)
    """Parameters that receive the model config's value of that name. The first YAML arguments are placeholders."""

    def __init__(self, strides: Sequence[int], nc: int) -> None:
        super().__init__()
        self.strides, self.classes = tuple(strides), nc

    @abstractmethod
    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        """Compute one tensor of logits per pyramid level, in any layout, from one feature map per level."""

    @abstractmethod
    def decode_level(self, logits: Tensor, level: int) -> Tensor:
        """Decode the FP32 `logits` of the pyramid level with index `level` to (batch, predictions, 5 + classes).

        A prediction is cx, cy, w and h in input pixels, the objectness, and the class probabilities. A detection's
        score is the objectness times the class probability.
        """

    @abstractmethod
    def build_loss(self, hyp: "Hyp", imgsz: int, smoothing: float) -> Loss:
        """Build the loss, once the head is on its device. `smoothing` is the value of `--label-smoothing`."""

    def decode(self, level_logits: Sequence[Tensor], level_slice: slice = slice(None)) -> Tensor:
        """Decode the levels in `level_slice`, in order, to FP32 predictions of shape (batch, n, 5 + classes)."""
        level_indices = range(len(level_logits))[level_slice]
        predictions = torch.cat([self.decode_level(level_logits[level].float(), level) for level in level_indices], 1)
        if predictions.shape[2:] != (5 + self.classes,):
            raise YolocsError(f"{type(self).__name__} must decode to (batch, n, 5 + nc), not {[*predictions.shape]}")
        return predictions

    @classmethod
    def prepare_graph(cls, graph: ModelConfig, hyp: "Hyp") -> ModelConfig:
        """Return the model config that a new run builds. Override it if hyperparameters determine the head's shape.

        `graph` is the model config: `graph.setting(key)` reads a key, and `graph.changed(key=value)` returns a copy.
        """
        return graph

    def fit(
        self, graph: ModelConfig, dataset: "Dataset", imgsz: int, hyp: "Hyp", seed: int, refit: bool
    ) -> ModelConfig:
        """Adapt the head to the training set before a new run, and return the model config for checkpoints to store.

        `graph` is the current model config. `refit` is False under `--noautoanchor`.
        """
        return graph

    def class_rows(self, key: str) -> ClassRows | None:
        """Return the class layout of the state-dict entry `key`, so that fine-tuning can copy classes by name."""
        return None

    def loss_bytes(self, levels: Sequence[Tensor], hyp: "Hyp") -> int:
        """Estimate the loss's memory for the logits `levels`. The default counts them, one copy and one gradient."""
        return 3 * sum(level.nbytes for level in levels)

    def merge_convs(self) -> None:
        """Merge fused convolutions that read the same tensor, as `copy_and_merge_convs` does in the other layers."""
