"""Captures a model and its box decoding with `torch.export` or as ONNX, and verifies conversions for the cache."""

import functools
import hashlib
import io
import logging
import threading
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.export import ExportedProgram

from yolocs.checkpoint import load_checkpoint
from yolocs.heads.anchor_head import AnchorHead
from yolocs.heads.sparse_decoding import decode_sparse, supports_sparse_decoding
from yolocs.inference.backends.conversion_cache import CacheEntry
from yolocs.inference.backends.exported import (
    FP16_TOLERANCE,
    FP32_TOLERANCE,
    ExportedBackend,
    OnnxConversion,
    compute_prediction_error,
)
from yolocs.inference.backends.metadata import build_export_metadata
from yolocs.inference.backends.pytorch import TorchBackend
from yolocs.nn.model import Model
from yolocs.runtime.device import get_half_dtype
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.plugins import PACKAGE_DIRECTORY
from yolocs.runtime.threads import ThreadPool
from yolocs.structures import Image, Shape

INPUT_AXES = {"batch": 0, "height": 2, "width": 3}
"""The index of each input axis that can be dynamic."""
TRACED_CELLS, CHECKED_CELLS = (2, 4), ((5, 3), (4, 7))
"""Input (height, width) in strides. They differ, so that verification detects a size that was traced as a constant."""
HALF_ERROR_FACTOR = 3
"""The error that a 16-bit conversion may have, as a multiple of torch's own error in 16 bits."""
CPU = torch.device("cpu")
_TENSOR_NAMES: dict[str, Any] = {"input_names": ["images"], "output_names": ["output0"]}
_KNOWN_PACKAGES = ("yolocs", "torch", "timm")
_EXPORTER_LOCK = threading.Lock()
"""The lock around torch's exporter, which keeps its state in globals."""
BackendFactory = Callable[[OnnxConversion], ExportedBackend]


class ExportWrapper(nn.Module):
    """A fused copy of a model with its box decoding. The input and the output are FP32, even with `half`."""

    def __init__(self, model: Model, half: bool) -> None:
        super().__init__()
        self.dtype = torch.float16 if half else torch.float32
        self.model = model.copy_and_fuse().cast_weights(self.dtype)
        self.eval()

    def forward(self, images: Tensor) -> tuple[Tensor]:
        """Map (batch, 3, height, width) RGB `images` from 0 to 1 to (batch, n, 5 + classes) predictions."""
        return (self.model.head.decode(self.model(images.to(self.dtype))),)


class SparseWrapper(ExportWrapper):
    """An `ExportWrapper` for one image, which omits most predictions whose objectness is below a threshold."""

    def forward(self, images: Tensor, min_objectness: Tensor) -> tuple[Tensor]:  # type: ignore[override]
        head = cast(AnchorHead, self.model.head)
        return (decode_sparse(head, self.model.forward_features(images), min_objectness),)


def export_program(wrapper: ExportWrapper, example: Tensor, dynamic_axes: Collection[str]) -> ExportedProgram:
    """Capture `wrapper` with `torch.export`. The axes that are not in `dynamic_axes` take the sizes of `example`."""
    shape, dimensions = list(example.shape), {}
    # torch.export treats a size of 1 as a constant, and assumes that equal sizes stay equal.
    for size, (name, axis) in enumerate(INPUT_AXES.items(), 2):
        if name in dynamic_axes:
            dimension, unit = torch.export.Dim(name, min=1), 1 if name == "batch" else wrapper.model.stride
            shape[axis], dimensions[axis] = size * unit, dimension if unit == 1 else unit * dimension
    program = torch.export.export(wrapper, (example.new_zeros(shape),), dynamic_shapes=(dimensions or None,))
    for module in program.graph_module.modules():
        for node in module.graph.nodes if isinstance(module, torch.fx.GraphModule) else ():
            node.meta.pop("stack_trace", None)  # It contains absolute paths, which would be saved in the export.
    return program


def trace_onnx(wrapper: ExportWrapper, example: Tensor, dynamic_axes: Collection[str], opset: int = 17) -> bytes:
    """Serialize `wrapper` as ONNX. `dynamic_axes` are keys of `INPUT_AXES`; other axes take the sizes of `example`.

    The deprecated TorchScript-based exporter is used for as long as torch has it. The one that is based on
    `torch.export` takes over 20 times as long for dynamic shapes, and cannot write the oldest operator sets.
    """
    if has_legacy_exporter():
        return _export_with_legacy_exporter(wrapper, example, dynamic_axes, opset)
    return _export_with_dynamo_exporter(wrapper, example, dynamic_axes, opset)


@functools.cache
def has_legacy_exporter() -> bool:
    """Return whether the TorchScript-based ONNX exporter works in the installed torch."""
    import_extra("onnx")
    try:
        with warnings.catch_warnings(action="ignore"):
            _export_with_legacy_exporter(nn.ReLU(), torch.zeros(1), (), 17)
    except Exception:  # The exception type depends on how torch removes the exporter.
        return False
    return True


def _export_with_legacy_exporter(
    module: nn.Module, example: Tensor, dynamic_axes: Collection[str], opset: int
) -> bytes:
    input_axes = {axis: name for name, axis in INPUT_AXES.items() if name in dynamic_axes}
    output_axes = {0: "batch", 1: "anchors"} if "batch" in dynamic_axes else {1: "anchors"}
    file: Any = io.BytesIO()
    axes = {"images": input_axes, "output0": output_axes} if dynamic_axes else None
    inputs = {"images": example} | ({"min_objectness": torch.zeros(1)} if isinstance(module, SparseWrapper) else {})
    options: Any = _TENSOR_NAMES | {"input_names": list(inputs), "opset_version": opset, "dynamic_axes": axes}
    torch.onnx.export(module, tuple(inputs.values()), file, dynamo=False, **options)
    return file.getvalue()


def _export_with_dynamo_exporter(
    wrapper: ExportWrapper, example: Tensor, dynamic_axes: Collection[str], opset: int
) -> bytes:
    import_extra("onnxscript")
    with disable_log_warnings():
        program = export_program(wrapper, example, dynamic_axes)
        result = torch.onnx.export(program, opset_version=opset, verbose=False, **_TENSOR_NAMES)
    assert result
    if (actual_opset := result.model.opset_imports[""]) != opset:
        raise YolocsError(f"torch cannot write this model with --opset {opset}; use --opset {actual_opset}")
    return result.model_proto.SerializeToString()


@contextmanager
def disable_log_warnings() -> Iterator[None]:
    """Suppress log records up to WARNING, in all loggers."""
    previous_level = logging.root.manager.disable
    logging.disable(max(previous_level, logging.WARNING))
    try:
        yield
    finally:
        logging.disable(previous_level)


class UnsupportedModelError(YolocsError):
    """A conversion failure that depends only on the model and the libraries, so that it can be cached."""


def export_cached_onnx(
    path: Path, create_backend: BackendFactory, half: bool, cached_entry: CacheEntry | None
) -> tuple[CacheEntry, ExportedBackend | None]:
    """Convert the checkpoint at `path` to ONNX, and verify the conversion against torch.

    Args:
        path: The checkpoint.
        create_backend: Loads a conversion in the runtime that is to be verified.
        half: Whether that runtime computes in 16 bits.
        cached_entry: An existing entry, which is returned as it is if its fingerprint still matches.

    Returns:
        The entry to cache, and the verified backend if one was created.
    """
    import_extra("onnx")
    # A new thread inherits no modes such as autocast, which would cause a valid conversion to be cached as a failure.
    with _EXPORTER_LOCK, ThreadPool(1) as pool:
        return pool.submit(_export_and_verify, path, create_backend, half, cached_entry).result()


def _export_and_verify(
    path: Path, create_backend: BackendFactory, half: bool, cached_entry: CacheEntry | None
) -> tuple[CacheEntry, ExportedBackend | None]:
    checkpoint = load_checkpoint(path)
    model = checkpoint.model().fuse()
    reference = TorchBackend(model, checkpoint.get_model_info(model), CPU, torch.float32)
    batches = [_make_test_image((height * model.stride, width * model.stride))[None] for height, width in CHECKED_CELLS]
    expected = [reference.predict(batch, -1)[0] for batch in batches]
    fingerprint = hashlib.sha256(np.concatenate(expected).tobytes()).hexdigest() if _uses_plugin(model) else ""
    if cached_entry and cached_entry.fingerprint == fingerprint:
        return cached_entry, None

    def measure_error(other: ExportedBackend | TorchBackend) -> float:
        actual = [other.predict(batch, -1)[0] for batch in batches]
        return np.max([compute_prediction_error(*pair) for pair in zip(actual, expected, strict=True)])

    try:
        conversion = OnnxConversion(_trace_model(model), build_export_metadata(reference.info, None, half))
        backend = create_backend(conversion)
        if backend.info != reference.info:
            raise UnsupportedModelError("its metadata differs from the checkpoint's")
        tolerance = FP32_TOLERANCE
        if half:  # The error of 16-bit arithmetic depends on the model, so torch's own error sets the tolerance.
            half_reference = TorchBackend(model.copy_and_fuse(), reference.info, CPU, get_half_dtype(CPU))
            tolerance = max(FP16_TOLERANCE, HALF_ERROR_FACTOR * measure_error(half_reference))
        if not (max_error := measure_error(backend)) <= tolerance:
            raise UnsupportedModelError(f"its results differ from torch's by {max_error:.2g}")
    except (MemoryError, OSError):
        raise
    except Exception as error:  # The exporter and each runtime have their own exception types.
        # Allocation failures also arrive as those types, so only failures that are known to recur are cached.
        is_permanent = isinstance(error, UnsupportedModelError) or type(error).__name__ == "UnsupportedOperatorError"
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
        return CacheEntry(None, cause, fingerprint, is_cacheable=is_permanent), None
    return CacheEntry(conversion, fingerprint=fingerprint), backend


def _trace_model(model: Model) -> bytes:
    """Return `model` as ONNX with a dynamic height and width, or raise if a plugin's control flow depends on data."""
    example = torch.zeros(1, 3, *(cells * model.stride for cells in TRACED_CELLS))
    is_sparse = supports_sparse_decoding(model.head) and has_legacy_exporter()  # torch.export needs static counts.
    wrapper = (SparseWrapper if is_sparse else ExportWrapper)(model, half=False)
    with warnings.catch_warnings(record=True, action="always") as caught:
        onnx_model = trace_onnx(wrapper, example, ("height", "width"))
    # A trace records only the branches that `example` took, and verification cannot cover every image.
    # The built-in blocks have no data-dependent branches, so their warnings are ignored.
    for warning in caught:
        is_builtin = Path(warning.filename).is_relative_to(PACKAGE_DIRECTORY)
        # The class is compared by name, since torch will remove it with the legacy exporter.
        if warning.category.__name__ == "TracerWarning" and not is_builtin:
            location = f"{Path(warning.filename).name}:{warning.lineno}"
            raise UnsupportedModelError(f"the control flow at {location} depends on the image")
    return onnx_model


def _make_test_image(shape: Shape) -> Image:
    """Return an image of smooth color patches plus noise, so that both coarse and fine filters respond."""
    rng = np.random.default_rng(0)
    patches = cv2.resize(rng.integers(0, 240, (6, 6, 3), np.uint8), shape[::-1])
    return patches + rng.integers(0, 16, patches.shape, np.uint8)


def _uses_plugin(model: Model) -> bool:
    return any(type(module).__module__.partition(".")[0] not in _KNOWN_PACKAGES for module in model.modules())
