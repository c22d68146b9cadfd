"""The entry point of `torch.hub.load(repository, "custom", path="best.pt")`. New code should use `yolocs.Detector`."""

import typing

# The aliases are private, because `torch.hub.list` reports every public callable here as a model.
from yolocs import YolocsError as _YolocsError
from yolocs.hub import HubModel as _HubModel

dependencies = ["torch"]


def custom(
    path: str = "", autoshape: bool = True, _verbose: bool = True, device: object = None, **settings: typing.Any
) -> _HubModel:
    """Load a YOLOCS or YOLOv5 checkpoint, or an export. `settings` are the keywords of `yolocs.Detector`.

    `_verbose` is ignored, because loading prints nothing.
    """
    if not autoshape:
        raise _YolocsError("autoshape=False is not supported; use yolocs.checkpoint.load_checkpoint(path).model()")
    return _HubModel(path, device="" if device is None else str(device), **settings)
