"""The detection model that is built from a model config."""

import copy
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from yolocs.nn.blocks import build_activation
from yolocs.nn.build import build_block, build_head, find_head
from yolocs.nn.head import Head
from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.errors import YolocsError

if TYPE_CHECKING:
    from yolocs.config.hyp import Hyp
    from yolocs.data.dataset import Dataset

PROBE_SIZE = 128
"""The image size at which each layer runs once when built, to find its channels, its stride and any shape error."""


class Model(nn.Module):
    """Maps (batch, 3, height, width) RGB images in [0, 1] to the head's logits, one tensor per pyramid level."""

    def __init__(self, model_config: ModelConfig) -> None:
        super().__init__()
        self.model_config = model_config
        self.input_indices = [layer_spec.input_indices for layer_spec in model_config.layer_specs]
        self._last_consumer = {source: index for index, sources in enumerate(self.input_indices) for source in sources}
        self.layers = nn.ModuleList()
        *body, head_spec = model_config.layer_specs
        maps = {-1: [torch.zeros(1, 3, PROBE_SIZE, PROBE_SIZE)]}
        for layer_index, layer_spec in enumerate(body):
            inputs = self._get_layer_inputs(layer_index, maps)
            with _add_layer_context(model_config, layer_index):
                self.layers.append(build_block(model_config, layer_spec, [x.shape[1] for x in inputs]).eval())
                with torch.no_grad():
                    maps[layer_index] = self.run_layer(layer_index, inputs)
                if not (maps[layer_index] and all(isinstance(x, Tensor) and x.dim() == 4 for x in maps[layer_index])):
                    raise YolocsError("a block must return one or more (batch, channels, height, width) tensors")
        inputs = self._get_layer_inputs(len(body), maps)
        with _add_layer_context(model_config, len(body)):
            strides = [_compute_stride(x) for x in inputs]
            self.layers.append(build_head(model_config, head_spec, [x.shape[1] for x in inputs], strides))
        self.stride = max(_compute_stride(x) for outputs in maps.values() for x in outputs)
        """The largest stride of any layer. The input's height and width must be multiples of it."""
        if activation := model_config.setting("activation"):
            for module in list(self.modules()):
                if isinstance(getattr(module, "activation", None), nn.SiLU):
                    module.activation = build_activation(activation)
        self.train()

    @classmethod
    def build_for_training(cls, model_config: ModelConfig, class_count: int, hyp: "Hyp") -> "Model":
        """Build a new model for `class_count` classes, with any changes that its head derives from `hyp`."""
        with _add_layer_context(model_config, len(model_config.layer_specs) - 1):
            head = find_head(model_config.layer_specs[-1])
        return cls(head.prepare_graph(model_config.changed(nc=class_count), hyp))

    @property
    def head(self) -> Head:
        head = self.layers[-1]
        assert isinstance(head, Head)
        return head

    @property
    def strides(self) -> tuple[int, ...]:
        """The stride of each of the head's pyramid levels, in pixels."""
        return self.head.strides

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def pretrained_layers(self) -> list[Any]:
        """The layers that declare `is_pretrained`. Each has a `name`, and `load_pretrained` to download its weights."""
        return [layer for layer in self.layers if getattr(layer, "is_pretrained", False)]

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.head(self.forward_features(images))

    def forward_features(
        self, images: Tensor, on_output: Callable[[int, list[Tensor]], list[Tensor]] | None = None
    ) -> list[Tensor]:
        """Run every layer before the head on (batch, 3, height, width) `images`, and return the head's inputs.

        Args:
            on_output: Receives each layer's index and feature maps, and returns the maps that later layers read.
        """
        feature_maps, head_index = {-1: [images]}, len(self.input_indices) - 1
        for index in range(head_index):
            outputs = self.run_layer(index, self.pop_layer_inputs(index, feature_maps))
            feature_maps[index] = on_output(index, outputs) if on_output else outputs
        return self.pop_layer_inputs(head_index, feature_maps)

    def pop_layer_inputs(self, layer_index: int, maps: dict[int, list[Tensor]]) -> list[Tensor]:
        """Return a layer's inputs from `maps`, the outputs by layer index, and delete those no later layer reads."""
        inputs = self._get_layer_inputs(layer_index, maps)
        for source in list(maps):
            if self._last_consumer.get(source, 0) <= layer_index:
                del maps[source]
        return inputs

    def run_layer(self, layer_index: int, inputs: list[Tensor]) -> list[Tensor]:
        """Run the layer at `layer_index` on `inputs`, and return its feature maps as a list, even if there is one."""
        output = self.layers[layer_index](inputs if len(inputs) > 1 else inputs[0])
        return list(output) if isinstance(output, list | tuple) else [output]

    def fit_head(self, dataset: "Dataset", imgsz: int, hyp: "Hyp", seed: int, refit: bool = True) -> None:
        """Call `Head.fit` on the training set, and keep the model config that it returns, which checkpoints store."""
        self.model_config = self.head.fit(self.model_config, dataset, imgsz, hyp, seed, refit)

    def fuse(self) -> "Model":
        """Fuse batch norms into convolutions in place, by calling each module's `fold`, and freeze the model."""
        for module in list(self.layers.modules()):
            if inspect.ismethod(fold := getattr(module, "fold", None)):
                fold()
        return self.eval().requires_grad_(False)

    def copy_and_fuse(self) -> "Model":
        """Return a fused copy for inference, and leave this model unchanged."""
        return copy.deepcopy(self).fuse()

    def cast_weights(self, dtype: torch.dtype) -> "Model":
        """Cast the layers to `dtype` in place. The head's direct buffers keep their dtype, since decoding is FP32."""
        head_buffers = dict(self.head.named_buffers(recurse=False))
        self.to(dtype)
        for name, buffer in head_buffers.items():
            setattr(self.head, name, buffer)
        return self

    def move_to_device(self, device: torch.device, dtype: torch.dtype = torch.float32) -> "Model":
        """Cast to `dtype` and move to `device` in channels-last memory format, the faster one on GPUs and CPUs."""
        options: dict[str, Any] = {"memory_format": torch.channels_last}
        return self.cast_weights(dtype).to(device, **options)

    def _get_layer_inputs(self, layer_index: int, maps: dict[int, list[Tensor]]) -> list[Tensor]:
        return [x for source in self.input_indices[layer_index] for x in maps[source]]


def to_input(images: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Convert (batch, height, width, 3) uint8 `images` to (batch, 3, height, width) in [0, 1], stored channels-last."""
    return images.permute(0, 3, 1, 2).to(dtype).div_(255)


def _compute_stride(feature_map: Tensor) -> int:
    """Return the stride of a feature map that was computed from an image of `PROBE_SIZE`."""
    return PROBE_SIZE // feature_map.shape[2]


@contextmanager
def _add_layer_context(model_config: ModelConfig, layer_index: int) -> Iterator[None]:
    """Re-raise errors as a YolocsError that names the model config, the layer's index and its block."""
    try:
        yield
    except (YolocsError, TypeError, ValueError, RuntimeError, ArithmeticError, AttributeError, AssertionError) as error:
        block = model_config.layer_specs[layer_index].block
        raise YolocsError(f"{model_config.name}: layer {layer_index} ({block}): {error}") from error
