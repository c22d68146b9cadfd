"""The execution modes of a training step: precision, `torch.compile`, and the static gradients of CUDA graphs."""

from dataclasses import dataclass
from itertools import product

import torch
import torch.distributed as dist
from torch import Tensor, nn

from yolocs.config.command_settings import TrainConfig
from yolocs.runtime.device import PRECISIONS, get_amp_dtype
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import log
from yolocs.training.tasks.detection import TaskOutput

MAX_COMPILED_SIZES = 2
"""The number of image sizes to compile for: one for crops and one for whole images."""


@dataclass(frozen=True)
class StepMode:
    """The precision of a training step, and whether it uses `torch.compile` and CUDA graphs."""

    precision: str
    """One of the names in `PRECISIONS`."""
    compiled: bool = False
    graphed: bool = False

    @property
    def dtype(self) -> torch.dtype:
        return next(dtype for dtype, name in PRECISIONS.items() if name == self.precision)

    def __str__(self) -> str:
        execution = "compiled" if self.compiled else "eager"
        return f"{self.precision}, {execution}" + (", CUDA graphs" if self.graphed else "")


def list_allowed_modes(config: TrainConfig, device: torch.device, world_size: int) -> list[StepMode]:
    """Return the step modes that autotuning may choose from, or raise if `device` does not support the flags.

    The first mode enables only what the flags request, and is used unless autotuning finds a faster one.
    """
    default_precision, on_gpu = PRECISIONS[get_amp_dtype(device, config.noamp)], device.type == "cuda"
    syncs_batch_norm = config.sync_bn and world_size > 1
    if config.noamp and config.precision != "auto":
        raise YolocsError(f"--noamp computes in FP32, so it cannot be combined with --precision {config.precision}")
    if on_gpu and config.precision == "bf16" != default_precision:
        raise YolocsError("--precision bf16: this GPU has no bf16 arithmetic; use fp16")
    if config.cuda_graphs == "on" and (not on_gpu or config.multi_scale or syncs_batch_norm):
        raise YolocsError("--cuda-graphs needs a GPU, and cannot be combined with --multi-scale or --sync-bn")

    precisions = ["bf16", "fp16"] if on_gpu and default_precision == "bf16" else [default_precision]
    has_few_shapes = not (config.rect or config.multi_scale)
    options = product(
        precisions if config.precision == "auto" else [config.precision],
        _list_flag_values(config.compile, has_few_shapes),
        _list_flag_values(config.cuda_graphs, on_gpu and has_few_shapes and not syncs_batch_norm),
    )
    modes = [StepMode(*option) for option in options]
    can_autotune = config.speed_trial != "off" and has_few_shapes and device.type in ("cpu", "cuda")
    return modes if config.speed_trial and can_autotune else modes[:1]


def _list_flag_values(flag: str, is_supported: bool) -> list[bool]:
    """Return the candidate values of a `flag` that is "on", "off" or "auto"."""
    return [False, True] if flag == "auto" and is_supported else [flag == "on"]


class StaticGradients:
    """Holds all gradients in one flat buffer, and replaces DistributedDataParallel, whose hooks a CUDA graph skips.

    No collective operation is captured, so the ranks need not capture or replay the same CUDA graphs.
    """

    def __init__(self, network: nn.Module, world_size: int) -> None:
        self._world_size = world_size
        parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        sizes = [parameter.numel() for parameter in parameters]
        self._buffer = parameters[0].new_zeros(sum(sizes))
        for parameter, view in zip(parameters, self._buffer.split(sizes), strict=True):
            parameter.grad = view.as_strided(parameter.shape, parameter.stride())
        for tensor in network.state_dict().values() if world_size > 1 else ():
            dist.broadcast(tensor, 0)

    def all_reduce(self) -> None:
        """Replace the accumulated gradients with their mean over all ranks."""
        if self._world_size > 1:
            dist.all_reduce(self._buffer.div_(self._world_size))

    def zero_grad(self) -> None:
        """Zero the gradients in place, since CUDA graphs hold their addresses."""
        self._buffer.zero_()


class CompiledModule(nn.Module):
    """Compiles `model` for the largest batch of each image size. Others, such as a short last batch, run eagerly."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model
        self._compiled = torch.compile(model.forward, dynamic=False)
        self._batch_sizes: dict[torch.Size, int] = {}
        """The largest batch size so far for each (height, width)."""
        self.compiled_shapes: set[torch.Size] = set()
        """The input shapes that compiled successfully."""
        self.failure = ""

    def reset_shapes(self) -> None:
        """Clear the compiled shapes after a change to the model, so that a failure to recompile is caught too."""
        self._batch_sizes.clear()
        self.compiled_shapes.clear()

    def forward(self, images: Tensor) -> TaskOutput:
        """Run the model on (batch, 3, height, width) `images`, falling back to eager mode if compiling fails."""
        size = images.shape[2:]
        if len(images) > self._batch_sizes.get(size, 0) and len({size, *self._batch_sizes}) <= MAX_COMPILED_SIZES:
            self._batch_sizes[size] = len(images)
            log.info("Compiling the model, which takes a few minutes.")
            try:
                # Without this option the backward pass compiles lazily, and could fail outside this `try`.
                with torch._functorch.config.patch(force_non_lazy_backward_lowering=True):
                    output = self._compiled(images)
            except torch._dynamo.exc.TorchDynamoException as error:
                self.failure = str(error).splitlines()[0]
                log.warning(f"compiling failed, so the run continues in eager mode: {self.failure}")
            else:
                self.compiled_shapes.add(images.shape)
                return output
        return self._compiled(images) if images.shape in self.compiled_shapes else self.model(images)
