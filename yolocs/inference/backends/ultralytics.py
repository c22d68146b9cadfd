"""Reads the ONNX files that Ultralytics exports: YOLOv5u, YOLOv8, YOLO11, YOLO26 and others with the same outputs.

There are two layouts, both in pixels of the input:

- Dense, (batch, 4 + classes, candidates): cx, cy, width, height and the class probabilities.
- Final, (batch, detections, 6): left, top, right, bottom, score and class, by decreasing score. It is the output of an
  end-to-end head, which needs no NMS, or of an embedded NMS, which pads it with zeros.
"""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yolocs.inference.backends.metadata import parse_export_metadata
from yolocs.ops.boxes import xyxy_to_cxcywh
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.structures import Array, ModelInfo, Provenance, Shape

FINAL_COLUMNS = 6
_CANDIDATES_PER_PIXEL = 1 / 8**2 + 1 / 16**2 + 1 / 32**2
_TASK_NAMES = {
    "segment": "segmentation",
    "classify": "classification",
    "pose": "pose estimation",
    "obb": "rotated boxes",
}


class UltralyticsExport(NamedTuple):
    """The properties of an exported model."""

    info: ModelInfo
    nms: NonMaxSuppression | None
    """The embedded NMS, if any."""
    is_final: bool
    """Whether the output has the final layout, and not the dense one."""

    def decode_output(self, output: Array, min_score: float) -> Array:
        """Convert one image's `output` to the (n, 5 + classes) predictions with a score above `min_score`.

        The objectness is the best class's score, so the class probabilities are relative to it.
        """
        output = output.astype(np.float32, copy=False)
        if self.is_final:
            detections = output[output[:, 4] > min_score]
            one_hot = detections[:, 5:6] == np.arange(len(self.info.names))
            return np.column_stack([xyxy_to_cxcywh(detections[:, :4]), detections[:, 4], one_hot])
        best_scores = output[4:].max(axis=0)
        indices = np.flatnonzero(best_scores > min_score)
        candidates, objectness = output.T[indices], best_scores[indices, None]
        return np.column_stack([candidates[:, :4], objectness, candidates[:, 4:] / objectness])


def is_ultralytics_export(metadata: Mapping[str, str]) -> bool:
    """Return whether Ultralytics wrote `metadata`. Neither YOLOCS nor YOLOv5 stores a task."""
    return "task" in metadata and "yolocs" not in metadata


def read_ultralytics_export(
    path: Path, metadata: Mapping[str, str], shape: Shape | None, run_model: Callable[[Shape], Array]
) -> UltralyticsExport:
    """Identify the layout of the ONNX file at `path`.

    Args:
        path: The file.
        metadata: Its stored entries.
        shape: The input's (height, width), or None if it is dynamic.
        run_model: Returns the output for a blank batch of the given shape. A dynamic model declares no output shape.

    Raises:
        YolocsError: If the model is not a detector for RGB images with one of the two layouts.
    """
    _validate_model_kind(path, metadata)
    try:
        class_count = len(ast.literal_eval(metadata["names"]))
        imgsz = int(np.max(shape or ast.literal_eval(metadata.get("imgsz", "640"))))
        has_nms = ast.literal_eval(metadata.get("args", "{}")).get("nms")
    except (ValueError, SyntaxError, LookupError, TypeError, AttributeError):
        raise YolocsError(f"{path}: its metadata is damaged") from None
    info = parse_export_metadata(metadata, path, shape, class_count)
    license_name = metadata.get("license", "").partition(" License")[0]
    source = Provenance(metadata.get("description", "").partition(" model")[0] or "Ultralytics")
    provenance = (source._replace(licence=license_name) if license_name else source,)
    info = replace(info, imgsz=imgsz, provenance=provenance, antialias=False)

    output_shape = run_model(shape or (imgsz, imgsz)).shape
    if len(output_shape) == 3 and output_shape[2] == FINAL_COLUMNS:
        if has_nms:
            nms = _read_embedded_nms(path, output_shape[1])
            return UltralyticsExport(replace(info, nms_iou=nms.iou_threshold), nms, is_final=True)
        # An end-to-end head selects a constant number of candidates, and fails on an input that has fewer.
        min_input_pixels = math.ceil(output_shape[1] / _CANDIDATES_PER_PIXEL)
        return UltralyticsExport(replace(info, nms_iou=1.0, min_input_pixels=min_input_pixels), None, is_final=True)
    if len(output_shape) != 3 or output_shape[1] != 4 + class_count:
        raise YolocsError(
            f"{path} has an output of shape {output_shape}; for {class_count} classes, a detector from Ultralytics has "
            f"(batch, {4 + class_count}, candidates) or (batch, detections, {FINAL_COLUMNS})"
        )
    return UltralyticsExport(info, None, is_final=False)


def validate_yolov5_layout(path: Path, output: Array, has_names: bool) -> None:
    """Raise unless the `output` of a file without YOLOCS's or Ultralytics' metadata has YOLOv5's layout.

    Tools that convert or optimize a model often drop its metadata, and the other layouts would decode to wrong boxes.
    """
    if output.ndim == 3 and output.shape[2] >= FINAL_COLUMNS:
        is_dense = not has_names and output.shape[1] < output.shape[2]
        scores, classes = output[0, :, 4], output[0, :, 5]
        is_final = (np.diff(scores) <= 0).all() and (classes == classes.round()).all()
        if not (is_dense or is_final):
            return
    raise YolocsError(
        f"{path} has an output of shape {output.shape}, which is not a box, an objectness and a score per class, and "
        "no metadata that identifies another layout. For a detector from Ultralytics, use the ONNX file as it was "
        "exported"
    )


def _validate_model_kind(path: Path, metadata: Mapping[str, str]) -> None:
    if (task := metadata["task"]) != "detect":
        raise YolocsError(f"{path} is a model for {_TASK_NAMES.get(task, task)}; only detection models are read")
    # RT-DETR's output has the shape of the final layout, with other coordinates. Older files record no head.
    head = metadata.get("head", "RT-DETR" if "rtdetr" in metadata.get("description", "").lower() else "Detect")
    if not head.endswith("Detect"):
        raise YolocsError(f"{path} has the head {head}, whose output is not read; only YOLO's detection heads are")
    if metadata.get("channels", "3") != "3":
        raise YolocsError(f"{path} takes {metadata['channels']}-channel images; YOLOCS reads every image as RGB")


def _read_embedded_nms(path: Path, max_detections: int) -> NonMaxSuppression:
    """Read the NMS thresholds from the operators' constant inputs, since the metadata omits them.

    A threshold that is not found is assumed to remove no detections.
    """
    onnx = import_extra("onnx")
    onnx_graph = onnx.load(path, load_external_data=False).graph
    constants = {tensor.name: tensor for tensor in onnx_graph.initializer}
    thresholds = {"Greater": 0.0, "NonMaxSuppression": 1.0}
    for node in onnx_graph.node:
        if node.op_type == "Constant":
            constants[node.output[0]] = node.attribute[0].t
        elif node.op_type in ("Cast", "Identity", "Unsqueeze") and node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]
        elif node.op_type in thresholds:
            input_index = 1 if node.op_type == "Greater" else 3
            tensor = constants.get(node.input[input_index]) if len(node.input) > input_index else None
            if tensor is not None and tensor.data_type in (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16):
                # The shortest decimal form recovers 0.1 from its nearest FP32 or FP16 value.
                thresholds[node.op_type] = float(str(onnx.numpy_helper.to_array(tensor).flat[0]))
    return NonMaxSuppression(thresholds["Greater"], thresholds["NonMaxSuppression"], max_detections)
