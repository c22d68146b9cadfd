"""Builds ONNX models that have the outputs and the metadata keys of Ultralytics' exports."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def write_onnx_model(path, nodes, constants, input_shape, metadata, dtype=np.float32):
    """Write a model whose `nodes` compute "output0" from "images" and `constants`, and return its path."""
    element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    onnx_graph = helper.make_graph(
        nodes,
        "model",
        [helper.make_tensor_value_info("images", element_type, input_shape)],
        [helper.make_tensor_value_info("output0", element_type, ["batch", "rows", "columns"])],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    onnx_model = helper.make_model(onnx_graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(onnx_model, metadata)
    onnx.save(onnx_model, path)
    return Path(path)


def build_metadata(names=("cat", "dog"), **entries):
    """Return the metadata of a 64 px detector. An entry of None is omitted."""
    metadata = dict(task="detect", stride=32, imgsz=[64, 64], names=dict(enumerate(names))) | entries
    return {key: str(value) for key, value in metadata.items() if value is not None}


def to_dense_output(detections, class_count, candidate_count=21):
    """Convert (left, top, right, bottom, score, class) `detections` to a (4 + classes, candidates) output."""
    output = np.zeros((4 + class_count, candidate_count))
    for index, (left, top, right, bottom, score, class_id) in enumerate(detections):
        output[:4, index] = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
        output[4 + class_id, index] = score
    return output


def write_constant_model(path, output, metadata, input_shape=(1, 3, 64, 64), dtype=np.float32):
    """Write a model that returns `output` for every image."""
    nodes = [
        helper.make_node("Shape", ["images"], ["batch_size"], end=1),
        helper.make_node("Concat", ["batch_size", "ones"], ["repeats"], axis=0),
        helper.make_node("Tile", ["output", "repeats"], ["output0"]),
    ]
    constants = {"output": np.array([output], dtype), "ones": np.ones(2, np.int64)}
    return write_onnx_model(path, nodes, constants, input_shape, metadata, dtype)


def write_nms_model(path, detections, score_threshold, iou_threshold):
    """Write a dynamic model with NMS over constant `detections`. It outputs zeros for all but the first image."""
    detections, make_node = np.array(detections, np.float32), helper.make_node
    nodes = [
        make_node("Constant", [], ["iou"], value=numpy_helper.from_array(np.array([iou_threshold], np.float32))),
        make_node("NonMaxSuppression", ["boxes", "scores", "limit", "iou"], ["selected"]),
        make_node("Gather", ["selected", "two"], ["indices"], axis=1),
        make_node("Greater", ["score_column", "confidence"], ["is_confident"]),
        make_node("Cast", ["is_confident"], ["mask"], to=TensorProto.FLOAT),
        make_node("Mul", ["detections", "mask"], ["confident"]),
        make_node("Gather", ["confident", "indices"], ["kept"], axis=1),
        make_node("Shape", ["images"], ["batch_size"], end=1),
        make_node("Concat", ["batch_size", "image_shape"], ["output_shape"], axis=0),
        make_node("Shape", ["kept"], ["kept_shape"]),
        make_node("Sub", ["output_shape", "kept_shape"], ["trailing"]),
        make_node("Concat", ["leading", "trailing"], ["pads"], axis=0),
        make_node("Pad", ["kept", "pads"], ["output0"]),
    ]
    constants = dict(detections=detections[None], boxes=detections[None, :, :4], scores=detections[None, None, :, 4])
    constants |= dict(score_column=detections[None, :, 4:5], confidence=np.float32(score_threshold), two=2)
    constants |= dict(limit=[10], image_shape=[10, 6], leading=[0, 0, 0])
    return write_onnx_model(path, nodes, constants, ("batch", 3, "height", "width"), build_metadata(args={"nms": True}))
