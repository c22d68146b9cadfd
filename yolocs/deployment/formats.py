"""The writer of each export format. A writer creates only the path that it is given."""

import json
import shutil
import subprocess
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from torch import Tensor, nn

from yolocs.config.command_settings import ExportConfig
from yolocs.deployment import litert
from yolocs.deployment.onnx_quantization import quantize_onnx
from yolocs.deployment.quantization import CalibrationData
from yolocs.inference.backends.metadata import build_export_metadata
from yolocs.inference.backends.ncnn import NCNN_METADATA_FILE_NAME
from yolocs.inference.backends.onnx_conversion import INPUT_AXES, ExportWrapper, export_program, trace_onnx
from yolocs.inference.backends.torch_modules import METADATA_FILE_NAME
from yolocs.nn.blocks import Focus, focus_to_conv_weight
from yolocs.nn.model import Model
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.device import select_device
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.log import log
from yolocs.runtime.staging import create_scratch_directory
from yolocs.structures import ModelInfo, Shape

CLASS_OFFSET = 8192
"""The offset in pixels between the boxes of consecutive classes, so that one NMS call treats classes separately."""
_CXCYWH_TO_XYXY = [[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]]
NCNN_PARAM_NAME, NCNN_WEIGHTS_NAME = "model.ncnn.param", "model.ncnn.bin"
SUFFIXES = {"pt2": ".pt2", "onnx": ".onnx", "openvino": "_openvino_model", "ncnn": "_ncnn_model", "tflite": ".tflite"}
"""The suffix of the file or directory of each export format."""


def append_nms(onnx_model: Any, nms: NonMaxSuppression) -> None:
    """Append `nms` to `onnx_model` in place.

    The output becomes `detections`, of shape (n, 7): batch index, left, top, right, bottom, score and class.
    """
    onnx, onnx_graph = import_extra("onnx"), onnx_model.graph

    def add_node(op_type: str, *inputs: Any, output_count: int = 1, **attributes: Any) -> list[str]:
        """Append an operator, and return its output names. An input that is not a name becomes a constant."""
        prefix = f"nms_{len(onnx_graph.node)}"
        input_names = [value if isinstance(value, str) else f"{prefix}_in{index}" for index, value in enumerate(inputs)]
        for name, value in zip(input_names, inputs, strict=True):
            if not isinstance(value, str):
                array = np.asarray(value)
                array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
                onnx_graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        output_names = [f"{prefix}_out{index}" for index in range(output_count)]
        onnx_graph.node.append(onnx.helper.make_node(op_type, input_names, output_names, prefix, **attributes))
        return output_names

    predictions = onnx_graph.output.pop().name
    slices = (add_node("Slice", predictions, [start], [stop], [2]) for start, stop in ((0, 4), (4, 5), (5, 2**31)))
    (boxes,), (objectness,), (classes,) = slices
    probability, class_index = add_node("TopK", classes, [1], output_count=2, axis=2)
    (scores,), (corners,) = add_node("Mul", objectness, probability), add_node("MatMul", boxes, _CXCYWH_TO_XYXY)
    (class_id,) = add_node("Cast", class_index, to=onnx.TensorProto.FLOAT)
    shifted = add_node("Add", corners, *add_node("Mul", class_id, 0.0 if nms.agnostic else float(CLASS_OFFSET)))
    limits = [nms.max_detections], [float(nms.iou_threshold)], [float(nms.score_threshold)]
    (indices,) = add_node("NonMaxSuppression", *shifted, *add_node("Transpose", scores, perm=[0, 2, 1]), *limits)
    (candidates,) = add_node("Concat", corners, scores, class_id, axis=2)
    kept = add_node("GatherND", candidates, *add_node("Gather", indices, [0, 2], axis=1))
    batch_index = add_node("Cast", *add_node("Gather", indices, [0], axis=1), to=onnx.TensorProto.FLOAT)
    onnx_graph.node.append(onnx.helper.make_node("Concat", [*batch_index, *kept], ["detections"], "nms_output", axis=1))
    output = onnx.helper.make_tensor_value_info("detections", onnx.TensorProto.FLOAT, ["detections", 7])
    onnx_graph.output.append(output)


def write_ncnn(wrapper: ExportWrapper, example: Tensor, directory: Path, half: bool, verbose: bool) -> None:
    """Convert `wrapper` with pnnx at the shape of `example`, into the new `directory`. `wrapper` may be modified."""
    _replace_focus(wrapper)
    # pnnx writes additional files next to its input. Its Python wrapper would also import and run one of them.
    with create_scratch_directory() as scratch:
        Path(scratch, "model.onnx").write_bytes(trace_onnx(wrapper, example, dynamic_axes=()))
        shape = ",".join(map(str, example.shape))
        command = [import_extra("pnnx").EXEC_PATH, "model.onnx", f"inputshape=[{shape}]", f"fp16={half:d}"]
        if status := subprocess.run(command, cwd=scratch, capture_output=not verbose).returncode:
            raise YolocsError(f"pnnx failed with status {status}; --verbose shows its messages")
        _validate_layer_types(Path(scratch, NCNN_PARAM_NAME))
        directory.mkdir()
        for name in (NCNN_PARAM_NAME, NCNN_WEIGHTS_NAME):
            shutil.move(Path(scratch, name), directory)


def _replace_focus(model: nn.Module) -> None:
    """Replace each `Focus` block with an equivalent stride-2 convolution, since NCNN cannot slice with a step."""
    for name, module in list(model.named_modules()):
        if type(module) is Focus:
            source = module.conv.conv
            size = source.kernel_size[0]
            conv = nn.Conv2d(source.in_channels // 4, source.out_channels, 2 * size, stride=2, padding=2 * (size // 2))
            conv.weight, conv.bias = nn.Parameter(focus_to_conv_weight(source.weight).contiguous()), source.bias
            model.set_submodule(name, nn.Sequential(conv, module.conv.activation))


def _validate_layer_types(param_path: Path) -> None:
    """Raise if NCNN lacks a layer type. pnnx reports success even if it leaves an operator such as `Trilu` as is."""
    layer_types = {line.split()[0] for line in param_path.read_text(encoding="utf-8").splitlines()[2:]}
    if unsupported := sorted(name for name in layer_types if import_extra("ncnn").layer_to_index(name) < 0):
        raise YolocsError(f"NCNN has no layer for {', '.join(unsupported)}")


def get_export_name(stem: str, format_name: str, config: ExportConfig) -> str:
    """Return the export's file or directory name by YOLOv5's convention, in which only LiteRT uses a hyphen."""
    if format_name == "tflite":
        precision = "-int8" if config.int8 else "-fp16" if config.half else ""
    else:
        precision = "_int8" if config.int8 else ""
    return stem + precision + SUFFIXES[format_name]


@dataclass
class Exporter:
    """Writes one model in any of the formats in `SUFFIXES`. The formats that derive from ONNX share one trace."""

    model: Model
    info: ModelInfo
    config: ExportConfig
    shape: Shape
    """The input's (height, width)."""
    output_directory: Path
    """The final directory of the exports, to which the dataset paths in their metadata are relative."""
    scratch_directory: Path
    calibration: CalibrationData | None = None
    """The calibration data, for an INT8 export only."""

    @property
    def nms(self) -> NonMaxSuppression:
        """The NMS to embed under `--nms`."""
        config = self.config
        return NonMaxSuppression(config.conf_thres, config.iou_thres, config.topk_all, agnostic=config.agnostic_nms)

    @property
    def dynamic_axes(self) -> tuple[str, ...]:
        """The names of the input axes that the export leaves dynamic."""
        return tuple(INPUT_AXES) if self.config.dynamic else ()

    def write(self, format_name: str, path: Path) -> None:
        """Write the model to `path` with `_write_<format_name>`. For OpenVINO and NCNN, `path` is a directory."""
        with warnings.catch_warnings(action="default" if self.config.verbose else "ignore"):
            getattr(self, f"_write_{format_name}")(path)

    def _write_pt2(self, path: Path) -> None:
        from torch.export.passes import move_to_device_pass

        # The program is captured on the CPU, since GPU kernels add their own shape constraints.
        program = export_program(ExportWrapper(self.model, self.config.half), self._make_example(), self.dynamic_axes)
        # The example would be saved in the file, and would enable guards that reject a side of one stride.
        program.example_inputs = None
        program = move_to_device_pass(program, select_device(self.config.device))
        with open(path, "wb") as file:
            metadata = json.dumps(self._build_metadata(self.output_directory))
            torch.export.save(program, file, extra_files={METADATA_FILE_NAME: metadata})

    def _write_onnx(self, path: Path) -> None:
        onnx = import_extra("onnx")
        onnx_model = onnx.load_from_string(self._serialize_onnx(self.config.half, fuses_activations=False))
        nms_fields = None
        if self.config.nms:
            append_nms(onnx_model, nms := self.nms)
            nms_fields = {"confidence": nms.score_threshold, "iou": nms.iou_threshold, "classes": len(self.info.names)}
            nms_fields["max_detections"] = nms.max_detections
        metadata = build_export_metadata(self.info, self.output_directory, self.config.half, nms_fields)
        onnx.helper.set_model_props(onnx_model, metadata)
        onnx.checker.check_model(onnx_model)
        onnx.save(onnx_model, path)

    def _write_openvino(self, directory: Path) -> None:
        openvino = import_extra("openvino")
        model = openvino.Core().read_model(self._serialize_onnx(half=False, fuses_activations=True))
        metadata = build_export_metadata(self.info, self.output_directory / directory.name, self.config.half)
        for key, value in metadata.items():
            model.set_rt_info(value, ["model_info", key])
        directory.mkdir()
        name = directory.name.removesuffix(SUFFIXES["openvino"])
        openvino.save_model(model, directory / f"{name}.xml", compress_to_fp16=self.config.half)

    def _write_ncnn(self, directory: Path) -> None:
        wrapper = ExportWrapper(self.model, half=False)
        write_ncnn(wrapper, self._make_example(), directory, self.config.half, self.config.verbose)
        metadata = self._build_metadata(self.output_directory / directory.name)
        content = yaml.safe_dump(metadata, encoding="utf-8", allow_unicode=True, sort_keys=False)
        (directory / NCNN_METADATA_FILE_NAME).write_bytes(content)

    def _write_tflite(self, path: Path) -> None:
        log.info("Converting to LiteRT, which can take a few minutes.")
        with litert.suppress_converter_output(self.config.verbose):
            wrapper = ExportWrapper(self.model, half=False)
            content = litert.export_model(wrapper, self._make_example(), self.config.verbose)
            if self.calibration:
                content = litert.quantize_int8(content, self.calibration)
            elif self.config.half:
                content = litert.quantize_fp16(content)
        litert.save_model(content, build_export_metadata(self.info, self.output_directory, self.config.half), path)

    def _build_metadata(self, directory: Path) -> dict[str, Any]:
        """Return the metadata for a format that does not record its input shape, to be stored in `directory`."""
        return {
            "shape": list(self._make_example().shape),
            "stride": self.info.stride,
            "names": dict(enumerate(self.info.names)),
            "dynamic": self.config.dynamic,
            "yolocs": build_export_metadata(self.info, directory, self.config.half)["yolocs"],
        }

    def _serialize_onnx(self, half: bool, fuses_activations: bool) -> bytes:
        """Return the ONNX model, quantized if there is calibration data. See `quantize_onnx`."""
        content = self._export_onnx(half).read_bytes()
        return quantize_onnx(content, self.calibration, fuses_activations) if self.calibration else content

    def _export_onnx(self, half: bool) -> Path:
        """Return the path of the optimized ONNX model in the scratch directory. Each precision is traced only once."""
        path = self.scratch_directory / f"traced-{16 if half else 32}.onnx"
        if not path.exists():
            wrapper = ExportWrapper(self.model, half)
            path.write_bytes(trace_onnx(wrapper, self._make_example(), self.dynamic_axes, self.config.opset))
            optimizer, onnx = import_extra("onnxscript.optimizer"), import_extra("onnx")
            onnx.save(optimizer.optimize(onnx.load(path)), path)
        return path

    def _make_example(self) -> Tensor:
        return torch.zeros(self.config.batch_size, 3, *self.shape)
