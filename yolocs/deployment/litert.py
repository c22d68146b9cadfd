"""Converts a model to a LiteRT file in FP32, FP16 or INT8."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from yolocs.deployment.quantization import CalibrationData, Node, find_float_nodes
from yolocs.runtime.extras import import_extra
from yolocs.runtime.threads import get_model_thread_count

_FLOAT_PREFIX = "float/"
"""The name prefix of the outputs that stay in floating point. The quantizer selects operators by output name."""
_CALIBRATION_CHUNK_SIZE = 16
"""The number of batches per call of the calibrator, which holds all of its input in memory."""


class LiteRtWrapper(nn.Module):
    """Adapts a model to the interface of YOLOv5's .tflite files: channels-last input, and boxes from 0 to 1."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.eval()

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        """Map (batch, height, width, 3) `images` to (batch, n, 5 + classes) predictions with normalized boxes."""
        _, height, width, _ = images.shape
        (predictions,) = self.network(images.permute(0, 3, 1, 2))
        return {"output0": predictions * torch.tensor([1 / width, 1 / height] * 2 + [1] * (predictions.shape[2] - 4))}


def export_model(network: nn.Module, example: Tensor, verbose: bool) -> bytes:
    """Return `network` as an FP32 LiteRT model with the shape of `example`. Both arguments are channels-first."""
    converter = import_extra("litert_torch")
    converter.config.show_progress = verbose
    inputs = {"images": example.permute(0, 2, 3, 1).contiguous()}
    # Without constant folding, each call would rebuild the cell grids.
    model = converter.convert(LiteRtWrapper(network), sample_kwargs=inputs, runtime_constant_folding=True)
    return model.model_content()


def quantize_fp16(content: bytes) -> bytes:
    """Return the LiteRT model in `content` with its weights stored in FP16."""
    quantizer = import_extra("ai_edge_quantizer").Quantizer(content)
    quantizer.add_weight_only_config(".*", "*", 16, algorithm_key="float_casting")
    return _run_quantizer(quantizer)


def quantize_int8(content: bytes, calibration: CalibrationData) -> bytes:
    """Return the LiteRT model in `content` in INT8, except for its input, its output and `find_float_nodes`."""
    utils = import_extra("ai_edge_litert.tools.flatbuffer_utils")
    model = utils.read_model_from_bytearray(content)
    subgraph = model.subgraphs[0]
    nodes = [
        Node(utils.opcode_to_name(model, operator.opcodeIndex) == "CONV_2D", operator.inputs, operator.outputs)
        for operator in subgraph.operators
    ]
    for tensor in (subgraph.tensors[output] for index in find_float_nodes(nodes) for output in nodes[index].outputs):
        tensor.name = _FLOAT_PREFIX.encode() + tensor.name
    quantizer = import_extra("ai_edge_quantizer").Quantizer(bytes(utils.convert_object_to_bytearray(model)))
    quantizer.add_static_config(f"^(?!{_FLOAT_PREFIX})", "*", activation_num_bits=8, weight_num_bits=8)
    for port in ("INPUT", "OUTPUT"):
        quantizer.update_quantization_recipe(".*", port, algorithm_key="no_quantize")
    ranges, batches = None, calibration.iter_batches()
    while inputs := [{"images": batch} for batch in islice(batches, _CALIBRATION_CHUNK_SIZE)]:
        ranges = quantizer.calibrate({"serving_default": inputs}, ranges, num_threads=get_model_thread_count())
    return _run_quantizer(quantizer, ranges)


def save_model(content: bytes, metadata: Mapping[str, str], path: Path) -> None:
    """Write the LiteRT model in `content` to `path`, with the entries of `metadata` added."""
    utils = import_extra("ai_edge_litert.tools.flatbuffer_utils")
    schema = import_extra("ai_edge_litert.schema_py_generated")
    model = utils.read_model_from_bytearray(content)
    for key, value in metadata.items():
        model.metadata.append(schema.MetadataT(name=key, buffer=len(model.buffers)))
        model.buffers.append(schema.BufferT(data=np.frombuffer(value.encode(), np.uint8)))
    utils.write_model(model, path)


@contextmanager
def suppress_converter_output(verbose: bool) -> Iterator[None]:
    """Discard the converter's native stderr output unless `verbose`, and restore the root logger's handlers."""
    handlers, saved_stderr = logging.root.handlers[:], os.dup(2)
    try:
        if not verbose:
            if sys.stderr:
                sys.stderr.flush()
            with open(os.devnull, "wb") as devnull:
                os.dup2(devnull.fileno(), 2)
        yield
    finally:
        if sys.stderr:
            sys.stderr.flush()
        os.dup2(saved_stderr, 2)
        os.close(saved_stderr)
        logging.root.handlers[:] = handlers


def _run_quantizer(quantizer: Any, ranges: Any = None) -> bytes:
    return bytes(quantizer.quantize(ranges, enable_progress_bar=False, enable_progress_report=False).quantized_model)
