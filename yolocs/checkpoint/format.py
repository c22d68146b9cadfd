"""The YOLOCS checkpoint format: one dictionary of tensors and plain values, as docs/files.md specifies it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from yolocs.checkpoint.migrate import FORMAT_VERSION, migrate_checkpoint
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.errors import YolocsError
from yolocs.structures import ModelInfo


@dataclass(frozen=True)
class Checkpoint:
    """The contents of a checkpoint file, in any of the supported formats."""

    model_config: ModelConfig
    weights: dict[str, Tensor]
    """The state dict of the EMA model, with unfused batch norms."""
    info: ModelInfo
    epoch: int = -1
    """The zero-based index of the last finished epoch."""
    metrics: dict[str, float] = field(default_factory=dict)
    training_state: dict[str, Any] | None = None
    """The state that resuming needs. Only `last.pt` and the periodic checkpoints have it."""
    is_native: bool = False
    """Whether it was read from a YOLOCS file, and not imported from another project's."""

    def model(self) -> Model:
        """Build the model on the CPU with these weights, in evaluation mode."""
        with _SkipRandomInit():
            model = Model(self.model_config)
        try:
            model.load_state_dict(self.weights)
        except RuntimeError as error:
            cause = str(error).splitlines()[1].strip()[:200]
            raise YolocsError(f"the weights do not match the model config {self.model_config.name}: {cause}") from None
        return model.eval()

    def get_model_info(self, model: Model) -> ModelInfo:
        """Return `info` with the stride of `model`, which was built from this checkpoint."""
        return replace(self.info, stride=model.stride)

    def save(self, path: Path) -> None:
        """Write the checkpoint to `path` in the current format version."""
        content = {
            "format": "yolocs",
            "format_version": FORMAT_VERSION,
            "graph_name": self.model_config.name,
            "graph": self.model_config.declaration,
            "weights": self.weights,
            **self.info.to_dict(),
            "epoch": self.epoch,
            "metrics": self.metrics,
            "training": self.training_state,
        }
        with open(path, "wb") as file:
            torch.save(content, file)

    @classmethod
    def from_dict(cls, content: dict[str, Any], path: Path) -> "Checkpoint":
        """Create a checkpoint from the `content` of the YOLOCS file `path`, in any format version."""
        content = migrate_checkpoint(content, path)
        return cls(
            model_config=ModelConfig(content["graph_name"], content["graph"]),
            weights=content["weights"],
            info=ModelInfo.from_dict(content),
            epoch=content["epoch"],
            metrics=content["metrics"],
            training_state=content["training"],
            is_native=True,
        )


class _SkipRandomInit(TorchFunctionMode):
    """Initializes weights to zero before loading, which is faster and leaves the caller's RNG state unchanged."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in (nn.init.kaiming_uniform_, nn.init.uniform_):
            return nn.init.zeros_(kwargs["tensor"])
        return function(*args, **kwargs or {})


def copy_to_cpu(value: Any) -> Any:
    """Recursively copy the tensors in `value` to the CPU, so that a thread can save them while training continues."""
    if isinstance(value, Tensor):
        return value.detach().to("cpu", copy=True)
    if isinstance(value, dict):
        return {key: copy_to_cpu(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(copy_to_cpu(item) for item in value)
    return value
