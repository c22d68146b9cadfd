"""The built-in heads, with their decoding, target assignment, losses and anchors. Importing this registers them.

In the losses, tensor shapes depend only on the input shapes, and no operation synchronizes with the device.
"""

from yolocs.heads.anchor_head import ADH, DH, Detect
from yolocs.heads.yolox_head import TowerADH, YOLOXHead

# `yolocs.register_block` resolves here, so that the built-in heads are registered before any plugin's blocks.
from yolocs.nn.registry import register_block

__all__ = ["ADH", "DH", "Detect", "TowerADH", "YOLOXHead", "register_block"]
