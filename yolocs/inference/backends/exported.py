"""The base class of the backends for exports and cached conversions, and their tolerances against torch."""

import json
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends.fork_safety import defer_fork, register_thread_pool_owner
from yolocs.inference.backends.metadata import parse_export_metadata
from yolocs.inference.backends.ultralytics import (
    UltralyticsExport,
    is_ultralytics_export,
    read_ultralytics_export,
    validate_yolov5_layout,
)
from yolocs.ops.boxes import xyxy_to_cxcywh
from yolocs.ops.letterbox import Letterbox
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import format_count
from yolocs.runtime.threads import get_cpu_concurrency, get_model_thread_count
from yolocs.structures import Array, ModelInfo, Shape

FP32_TOLERANCE, FP16_TOLERANCE = 0.002, 0.06
"""The maximum error of a score, and of a box coordinate as a fraction of the box's size."""
InferenceFunction = Callable[..., Array]


def compute_prediction_error(actual: Array, expected: Array) -> float:
    """Return the maximum error between two (n, 5 + classes) arrays of predictions.

    Score errors are absolute. Box errors are divided by the expected box's longer side, or by 16 pixels if that is
    larger. The result is not finite if the shapes differ or any value is not finite.
    """
    if actual.shape != expected.shape:
        return np.inf
    errors = np.abs(actual - expected)
    box_errors = errors[:, :4] / np.maximum(expected[:, 2:4].max(axis=1, keepdims=True), 16)
    return float(np.max([box_errors.max(), errors[:, 4:].max()]))


class OnnxConversion(NamedTuple):
    """A checkpoint as a serialized ONNX model. It is held in memory, since its cache file may be evicted."""

    onnx_model: bytes
    metadata: dict[str, str]

    @property
    def precision(self) -> str:
        return "int8" if "int8" in self.metadata else "fp32"


def describe_cpu(precision: str, runtime: str) -> str:
    """Return the `device_name` of a cached conversion, in the format that `TorchBackend` uses."""
    return f"cpu ({format_count(get_model_thread_count(), 'thread')}), {precision}, {runtime}"


class ExportedBackend:
    """The base class of exported models. A subclass implements `_compile`, and calls `_set_model_info` when loaded."""

    info: ModelInfo
    device_name: str
    max_batch_pixels = 1
    nms: NonMaxSuppression | None = None
    can_lower_precision = False
    """Whether the runtime can apply `--half` to a model that was exported in FP32."""
    fuses_int8_activations = False
    """See `quantize_onnx`."""
    owns_thread_pools = False
    """Whether the functions from `_compile` own threads, and must therefore be released before a fork."""

    def __init__(self, path: Path, settings: ModelSettings, *extra_arguments: Any) -> None:
        self._arguments = path, settings, *extra_arguments
        self._fixed_batch_size: int | None = None
        self._ultralytics: UltralyticsExport | None = None
        self._functions: dict[bool, InferenceFunction] = {}
        self._compile_lock = threading.Lock()
        self._is_concurrent = False
        self._takes_threshold = False
        """Whether the model has a second input, which is the `min_objectness` of `SparseWrapper`."""
        self._needs_half_export = settings.half and not self.can_lower_precision

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the constructor's arguments, since a runtime's objects cannot be pickled."""
        return type(self), self._arguments

    def predict(self, images: Array, min_objectness: float) -> list[Array]:
        """Implement `Backend.predict`. For a fixed batch size, `images` is split into chunks and padded with zeros."""
        batch_size, results = self._fixed_batch_size or len(images), []
        for start in range(0, len(images), batch_size):
            chunk = images[start : start + batch_size]
            batch = np.zeros((batch_size, 3, *images.shape[1:3]), np.float32)
            np.multiply(chunk.transpose(0, 3, 1, 2), np.float32(1 / 255), out=batch[: len(chunk)])
            output = self._infer(batch, min_objectness)
            for index in range(len(chunk)):
                if self._ultralytics:
                    results.append(self._ultralytics.decode_output(output[index], min_objectness))
                    continue
                predictions = self._to_predictions(output, index) if self.nms else output[index]
                # Boolean indexing makes a copy, which is necessary because the runtime may reuse `output`.
                results.append(predictions[predictions[:, 4] > min_objectness].astype(np.float32, copy=False))
        return results

    @contextmanager
    def enable_concurrency(self) -> Iterator[int]:
        """Implement `Backend.enable_concurrency`."""
        self._is_concurrent = True
        try:
            # OpenVINO's bindings initialize on first use, and deadlock if two threads do that simultaneously.
            self._infer_blank_batch(Letterbox.from_model_info(self.info, (1, 1), (1, 1)).canvas_shape)
            yield get_cpu_concurrency()[0]
        finally:
            self._is_concurrent = False

    def release_thread_pools(self) -> None:
        """Drop the compiled functions if they own threads. The next call compiles them again."""
        if self.owns_thread_pools:
            self._functions.clear()

    def _compile(self, concurrent: bool) -> InferenceFunction:
        """Return a function from (batch, 3, height, width) FP32 input, and any threshold, to the model's output.

        With `concurrent`, it is optimized for the number of simultaneous callers that `get_cpu_concurrency` returns.
        """
        raise NotImplementedError

    def _infer(self, batch: Array, min_objectness: float = 1) -> Array:
        concurrent = self._is_concurrent
        with defer_fork():
            with self._compile_lock:
                if concurrent not in self._functions:
                    self._functions[concurrent] = self._compile(concurrent)
            thresholds = [np.full(1, min_objectness, np.float32)] if self._takes_threshold else []
            return self._functions[concurrent](batch, *thresholds)

    def _set_model_info(
        self, path: Path, metadata: dict[str, str], input_shape: list[int | None], prediction_size: int | None
    ) -> None:
        """Set `info`, `nms` and the batch limits from the loaded model.

        Args:
            path: The model's file.
            metadata: The entries that `build_export_metadata`, YOLOv5 or Ultralytics wrote.
            input_shape: The batch size, channels, height and width, with None for a dynamic axis.
            prediction_size: The size of the output's last axis, or None to measure it with a forward pass.
        """
        register_thread_pool_owner(self)
        self._fixed_batch_size, _, height, width = input_shape
        properties = json.loads(metadata.get("yolocs", "{}"))
        if self._needs_half_export and properties.get("half") is False:
            raise YolocsError(f"--half: {path} was exported in another precision; omit --half, or re-export with it")
        shape = (height, width) if height and width else None
        self.max_batch_pixels = (self._fixed_batch_size or 1) * (height or 1) * (width or 1)
        if is_ultralytics_export(metadata):
            self._ultralytics = read_ultralytics_export(path, metadata, shape, self._infer_blank_batch)
            self.info, self.nms = self._ultralytics.info, self._ultralytics.nms
            if self.nms:  # With a dynamic batch axis, this NMS drops the images beyond the batch size of the export.
                self._fixed_batch_size = self._fixed_batch_size or 1
            return
        if not properties:
            validate_yolov5_layout(path, self._infer_blank_batch(shape or (128, 128)), "names" in metadata)
        if nms := properties.get("nms"):
            self.nms = NonMaxSuppression(nms["confidence"], nms["iou"], nms.get("max_detections", sys.maxsize))
            prediction_size = 5 + nms["classes"]
        elif prediction_size is None:
            prediction_size = self._infer_blank_batch(shape or (128, 128)).shape[-1]
        self.info = parse_export_metadata(metadata, path, shape, prediction_size - 5)

    def _infer_blank_batch(self, shape: Shape) -> Array:
        return self._infer(np.zeros((self._fixed_batch_size or 1, 3, *shape), np.float32))

    def _to_predictions(self, detections: Array, batch_index: int) -> Array:
        """Convert one image's part of an embedded NMS's (n, 7) `detections` to (m, 5 + classes) predictions."""
        selected = detections[detections[:, 0] == batch_index]
        one_hot = selected[:, 6:7] == np.arange(len(self.info.names))
        return np.column_stack([xyxy_to_cxcywh(selected[:, 1:5]), selected[:, 5], one_hot])
