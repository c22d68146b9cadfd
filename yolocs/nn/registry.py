"""The registry that maps the block names in a model config to block and head classes."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, overload

from torch import nn

from yolocs.nn.blocks import C3, DCFS, SPP, SPPF, Bottleneck, BottleneckCSP, Concat, Conv, Focus, Select, Upsample
from yolocs.nn.extra_blocks import ELAN, C3Ghost, CSPVoVNet, DWConv, GhostBottleneck, GhostConv
from yolocs.nn.timm_backbone import Timm
from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.plugins import load_installed_plugins

BLOCKS: dict[str, type[nn.Module]] = {
    block.__name__: block
    for block in (
        *(Conv, Bottleneck, C3, DCFS, SPPF, Upsample, Concat, Select, ELAN, CSPVoVNet, Timm),
        *(Focus, SPP, BottleneckCSP, DWConv, GhostConv, GhostBottleneck, C3Ghost),
    )
} | {"nn.Upsample": Upsample, "nn.MaxPool2d": nn.MaxPool2d, "nn.ZeroPad2d": nn.ZeroPad2d}


@overload
def register_block[Block: type[nn.Module]](block: Block, /, *, name: str = "") -> Block: ...
@overload
def register_block[Block: type[nn.Module]](*, name: str = "") -> Callable[[Block], Block]: ...
def register_block(block: Any = None, /, *, name: str = "") -> Any:
    """Register an `nn.Module` or `Head` subclass for use in model configs, as `name` or under its class name.

    Example:
        @yolocs.register_block(name="Dropout")
        class MapDropout(torch.nn.Dropout2d):
            def __init__(self, probability=0.1):
                super().__init__(probability)
    """
    if block is None:
        return partial(register_block, name=name)
    if not (isinstance(block, type) and issubclass(block, nn.Module)):
        raise YolocsError(f"register_block takes a subclass of torch.nn.Module, not {block!r}")
    name = name or block.__name__
    # The same definition may be registered twice, as when a notebook cell is run again.
    if name in BLOCKS and _locate_definition(BLOCKS[name]) != _locate_definition(block):
        module = BLOCKS[name].__module__
        raise YolocsError(f"the block name '{name}' is taken by {module}; choose another with register_block(name=...)")
    BLOCKS[name] = block
    return block


def find_block(name: str) -> type[nn.Module]:
    """Return the class registered as `name`. Installed plugins are imported if the name is unknown."""
    if name not in BLOCKS:
        load_installed_plugins()  # Deferred, so that built-in models never wait for the entry-point scan.
    if name not in BLOCKS:
        error = make_unknown_name_error("block", name, BLOCKS)
        raise YolocsError(f"{error}\nIf {name} is from outside YOLOCS, name the file that defines it: --plugin FILE")
    return BLOCKS[name]


def _locate_definition(block: type) -> tuple[str, str]:
    """Return the source file (or else the module name) and the qualified name of `block`."""
    file = getattr(sys.modules.get(block.__module__), "__file__", None)
    return os.path.realpath(file) if file else block.__module__, block.__qualname__
