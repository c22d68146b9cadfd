"""The `Backend` interface over checkpoints and exports. A runtime is imported only when its format is opened."""

import os
import pkgutil
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends.cached_onnx import open_cached_onnx
from yolocs.io.pretrained import fetch_release_file, find_release
from yolocs.ops.letterbox import round_up_to_stride
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.run_directories import find_latest_checkpoint
from yolocs.structures import Array, ModelInfo, Shape

EXPORT_BACKENDS = {
    ".onnx": "onnx_runtime:OnnxBackend",
    ".xml": "openvino:OpenVinoBackend",
    ".pt2": "torch_modules:Pt2Backend",
    ".torchscript": "torch_modules:TorchScriptBackend",
    ".param": "ncnn:NcnnBackend",
    ".tflite": "litert:LiteRtBackend",
}
"""The backend class for each file suffix, as `module:class` within this package."""
_NMS_LIMITS: Any = (
    ("score_threshold", "--conf", max),
    ("iou_threshold", "--iou", min),
    ("max_detections", "--max-det", min),
)
"""For each limit of `NonMaxSuppression`: its field, its flag, and the function that selects the stricter value."""


class Backend(Protocol):
    """A loaded model that turns batches of images into predictions."""

    info: ModelInfo
    device_name: str
    nms: NonMaxSuppression | None
    """The NMS that is embedded in an exported model, if any."""
    max_batch_pixels: int
    """The value of batch size x height x width above which a larger batch is no faster."""

    def predict(self, images: Array, min_objectness: float) -> list[Array]:
        """Run the model on a batch.

        Args:
            images: (batch, height, width, 3) RGB uint8 pixels.
            min_objectness: Predictions whose objectness is at or below this value may be omitted.

        Returns:
            For each image, (n, 5 + classes) predictions as `Head.decode` returns them: cx, cy, width and height
            in input pixels, the objectness, and the class probabilities.
        """

    def enable_concurrency(self) -> AbstractContextManager[int]:
        """Optimize for throughput within the context, and yield the number of threads that should call `predict`."""


def limit_batch_size(backend: Backend, shape: Shape, max_batch_size: int) -> int:
    """Return the largest batch size, from 1 to `max_batch_size`, that speeds up `backend` on inputs of `shape`."""
    return max(1, min(max_batch_size, backend.max_batch_pixels // (shape[0] * shape[1])))


def resolve_input_shape(imgsz: tuple[int, ...] | None, info: ModelInfo, weights: Path) -> Shape:
    """Return the (height, width) that `imgsz` specifies, rounded up to the stride. The default is `info.imgsz`.

    Raises:
        YolocsError: If `imgsz` has over two values, or conflicts with the fixed shape of the export at `weights`.
    """
    sides = [round_up_to_stride(side, info.stride) for side in imgsz or (info.imgsz,)]
    if len(sides) > 2:
        raise YolocsError(f"--img takes one side, or a height and a width, but got {len(sides)} values")
    if not (fixed_shape := info.fixed_shape):
        return sides[0], sides[-1]
    if imgsz and sides not in ([max(fixed_shape)], list(fixed_shape)):
        raise YolocsError(f"{weights} takes only {fixed_shape[0]}x{fixed_shape[1]}; omit --img, or export it again")
    return fixed_shape


def resolve_nms(backend: Backend, default_nms: NonMaxSuppression, overrides: dict[str, Any]) -> NonMaxSuppression:
    """Return `default_nms` with the `overrides` that are not None, limited by any NMS embedded in `backend`.

    An embedded NMS runs first, and the detections that it drops cannot be recovered. A looser default is therefore
    tightened to the embedded value, and a looser override raises `YolocsError`. A model's own `nms_iou`
    replaces the default, except in class-agnostic NMS, which the model has not applied.
    """
    if backend.info.nms_iou is not None and not default_nms.agnostic:
        default_nms = replace(default_nms, iou_threshold=backend.info.nms_iou)
    overrides = {name: value for name, value in overrides.items() if value is not None}
    nms = replace(default_nms, **overrides)
    for name, flag, select_stricter in _NMS_LIMITS if backend.nms else ():
        embedded = getattr(backend.nms, name)
        if select_stricter(getattr(nms, name), embedded) != getattr(nms, name):
            if name in overrides:
                raise YolocsError(f"this export has NMS inside, with {flag} {embedded:g}; re-export it to relax that")
            nms = replace(nms, **{name: embedded})
    return nms


def is_export(path: Path) -> bool:
    """Return whether `path` names an exported model, and not a checkpoint. Any directory counts as an export."""
    return path.suffix in EXPORT_BACKENDS or path.is_dir()


def resolve_weights_path(weights: str) -> Path:
    """Return the path that `--weights` refers to.

    `weights` is a path, a run directory (its best.pt), the name of published weights (downloaded if necessary), or
    empty (the latest run's best.pt).
    """
    if not weights:
        return find_latest_checkpoint("best.pt")
    path = Path(weights).expanduser()
    if not os.path.lexists(path) and (release := find_release(weights)):
        return fetch_release_file(weights, release)
    return path / "weights/best.pt" if (path / "weights/best.pt").is_file() else path


def open_backend(path: Path, settings: ModelSettings, is_short_job: bool = False) -> Backend:
    """Load the checkpoint or export at `path`, with the runtime, device and precision that `settings` select.

    With `is_short_job`, the start-up time selects among the CPU runtimes.
    """
    if is_export(path):
        return _open_export(path, settings)
    if backend := open_cached_onnx(path, settings, is_short_job):
        return backend
    from yolocs.inference.backends.pytorch import open_checkpoint

    return open_checkpoint(path, settings)


def _open_export(path: Path, settings: ModelSettings) -> Backend:
    if not path.exists():
        raise YolocsError(f"weights file {path} not found")
    if flags := settings.torch_only_flags + settings.list_changed_flags("runtime", "int8"):
        raise YolocsError(f"{flags[0]} needs a .pt checkpoint, not an export")
    if path.is_dir():
        model_paths = sorted([*path.glob("*.xml"), *path.glob("*.param")])
        if not model_paths:
            raise YolocsError(f"{path} contains no weights/best.pt and no OpenVINO or NCNN model")
        path, *others = model_paths
        if others:
            raise YolocsError(f"{path.parent} contains both {path.name} and {others[0].name}; pass one as --weights")
    backend_class = pkgutil.resolve_name(f"{__name__}.{EXPORT_BACKENDS[path.suffix]}")
    try:
        return backend_class(path, settings)
    except (YolocsError, OSError):
        raise
    except Exception as error:  # Each runtime has its own exception types.
        raise YolocsError(f"{path} cannot be loaded: {str(error).strip().splitlines()[-1]}") from error
