"""A backbone from the timm library, as one layer that returns several feature maps."""

import copy
import logging
import re
from typing import Any

import torch
from torch import Tensor, nn

from yolocs.nn.blocks import fold_norm
from yolocs.nn.model_config import LayerSpec
from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.extras import import_extra
from yolocs.structures import UNKNOWN, Provenance


def get_backbone_name(layer_spec: LayerSpec) -> str | None:
    """Return the name of the timm model that `layer_spec` declares, or None for any other block."""
    if layer_spec.block != "Timm":
        return None
    return str(layer_spec.keywords.get("name") or layer_spec.arguments[0]).removeprefix("timm/")


class Timm(nn.Module):
    """Returns the last `levels` feature maps of the timm model `name`, finest first. Construction downloads nothing."""

    mean: Tensor
    std: Tensor

    def __init__(self, channels_in: int, name: str, levels: int = 3, pretrained: bool = True) -> None:
        super().__init__()
        if channels_in != 3:
            raise ValueError("a timm backbone reads the image, so it must be the first layer")
        self.name, self.level_count, self.is_pretrained = name.removeprefix("timm/"), levels, pretrained
        self.network = self._create_network(pretrained=False)
        self.is_channels_last = getattr(self.network, "output_fmt", None) == "NHWC"
        config: Any = self.network.pretrained_cfg
        for key in ("mean", "std"):
            self.register_buffer(key, torch.tensor(config[key]).view(3, 1, 1))

    def forward(self, images: Tensor) -> list[Tensor]:
        maps: list[Tensor] = self.network((images - self.mean) / self.std)
        return [x.permute(0, 3, 1, 2) for x in maps] if self.is_channels_last else maps

    def load_pretrained(self) -> Provenance:
        """Load the pretrained weights from the Hugging Face hub or its cache, and return their provenance."""
        logger = logging.getLogger("timm")
        level = logger.level
        logger.setLevel(logging.ERROR)  # timm would warn that the classifier's weights are unused.
        try:
            pretrained_network = self._create_network(pretrained=True)
        except Exception as error:  # The hub's client raises its own exception types.
            cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
            raise YolocsError(
                f"cannot get the weights of timm/{self.name} from the Hugging Face hub: {cause}\n"
                "To train without them, end the layer's arguments with {pretrained: false}"
            ) from error
        finally:
            logger.setLevel(level)
        self.network.load_state_dict(pretrained_network.state_dict())
        config: Any = pretrained_network.pretrained_cfg
        license_name = re.sub("^apache", "Apache", config.get("license") or UNKNOWN)
        return Provenance(config.get("hf_hub_id") or self.name, license_name)

    @torch.no_grad()
    def fold(self) -> None:
        """Fuse each batch norm into the convolution that produces its input.

        That is wrong if another operation also reads the convolution's output, so the network stays unfused if fusing
        changes its output on a test image.
        """
        fused = copy.deepcopy(self.network).eval()
        # This pseudo-noise leaves the random number generator untouched.
        images = torch.linspace(-9_999, 9_999, 3 * 128**2).sin().view(1, 3, 128, 128).to(self.mean)
        names = {module: name for name, module in fused.named_modules()}
        producers: dict[Tensor, nn.Conv2d] = {}
        conv_by_batch_norm: dict[nn.BatchNorm2d, nn.Conv2d] = {}

        def record_call(module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
            if isinstance(module, nn.Conv2d) and module.bias is None:
                producers[output] = module
            elif type(module) is nn.BatchNorm2d and inputs[0] in producers:
                conv_by_batch_norm[module] = producers[inputs[0]]

        hooks = [module.register_forward_hook(record_call) for module in names]
        expected = fused(images)
        for hook in hooks:
            hook.remove()
        for batch_norm, conv in conv_by_batch_norm.items():
            fold_norm(conv, batch_norm)
            fused.set_submodule(names[batch_norm], nn.Identity())
        if all((a - b).norm() <= 1e-3 * b.norm() for a, b in zip(fused(images), expected, strict=True)):
            self.network = fused

    def _create_network(self, pretrained: bool) -> nn.Module:
        timm = import_extra("timm")
        # timm also accepts hub addresses and directories, which a checkpoint must not be able to open.
        if not (re.fullmatch(r"[\w.-]+", self.name) and timm.is_model(self.name)):
            error = make_unknown_name_error("timm model", self.name, timm.list_models())
            raise YolocsError(str(error).partition("; choose from")[0])
        options: dict[str, Any] = {"features_only": True, "out_indices": tuple(range(-self.level_count, 0))}
        if self.name.startswith(("swin_", "swinv2_")):
            options["strict_img_size"] = False  # By default, Swin accepts only its training image size.
        try:
            network: nn.Module = timm.create_model(self.name, pretrained, **options)
        except IndexError:
            raise YolocsError(f"{self.name} does not have {self.level_count} levels") from None
        for name, module in list(network.named_modules()):
            # --sync-bn replaces each batch norm, which would drop the activation that timm keeps inside it.
            if isinstance(module, timm.layers.BatchNormAct2d):
                plain = nn.BatchNorm2d(module.num_features, module.eps, module.momentum)
                plain.load_state_dict(module.state_dict())
                network.set_submodule(name, nn.Sequential(plain, module.drop, module.act))
            elif type(module) is nn.Conv2d and module.groups == module.in_channels > 1:
                module.__class__ = _DepthwiseConv
        return network


class _DepthwiseConv(nn.Conv2d):
    """A depthwise convolution that trains in FP32 on a CPU, where its bf16 backward pass is up to 10 times slower.

    A 3x3 kernel at stride 1 is not slower, so it stays under autocast.
    """

    def forward(self, x: Tensor) -> Tensor:
        is_fast_in_bf16 = (self.kernel_size, self.stride) == ((3, 3), (1, 1))
        if is_fast_in_bf16 or not (self.training and x.is_cpu and torch.is_autocast_enabled("cpu")):
            return super().forward(x)
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)
