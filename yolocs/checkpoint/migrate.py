"""Upgrades the contents of a checkpoint to the current format version, so that no other code handles an older one."""

import uuid
from pathlib import Path
from typing import Any

import torch.nn.functional as F

from yolocs.runtime.errors import YolocsError

FORMAT_VERSION = 2


def migrate_checkpoint(content: dict[str, Any], path: Path) -> dict[str, Any]:
    """Return `content`, which was loaded from `path`, with every key that `FORMAT_VERSION` requires."""
    version = content["format_version"]
    if version > FORMAT_VERSION:
        raise YolocsError(f"{path} has format version {version}; upgrade YOLOCS to read it")
    if version == 1:
        content = {"hold_out": None, **content, "format_version": 2}
        if state := content["training"]:
            # Version 1 has a base form, without `run_id`, that kept the cover loss inside the class loss.
            if "run_id" not in state and state["hyp"]["cover"] and len(content["names"]) > 1:
                state["loss_sums"] = F.pad(state["loss_sums"], (0, 1))
            # An empty `scoring` differs from that of any run, so a resumed run scores its best model again.
            content["training"] = {
                "run_id": uuid.uuid4().hex,
                "scoring": [],
                "step_mode": None,
                "pseudo_labels": None,
                "known_classes": [],
                **state,
            }
    return content
