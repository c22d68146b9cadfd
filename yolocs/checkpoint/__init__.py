"""Reads and writes YOLOCS checkpoints, and imports those of YOLOv5 and YOLOX."""

from yolocs.checkpoint.format import Checkpoint
from yolocs.checkpoint.load import get_provenance, load_checkpoint

__all__ = ["Checkpoint", "get_provenance", "load_checkpoint"]
