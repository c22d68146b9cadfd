"""Quantizes the convolutions of an ONNX model to INT8, as quantize and dequantize nodes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from yolocs.deployment.quantization import CalibrationData, Node, find_float_nodes
from yolocs.deployment.rounding import Quantizer, fit_quantizer, round_weights
from yolocs.runtime.extras import import_extra
from yolocs.runtime.threads import get_model_thread_count
from yolocs.structures import Array

RANGE_SAMPLES, PATCH_SAMPLES = 512, 96
"""For each calibration image: the values sampled from each tensor, and the patches from each convolution's input."""
_COPYING_OPERATORS = {"Concat", "Split", "Slice", "MaxPool", "Resize"}
"""These move values without changing them, so their inputs and outputs share one quantizer."""
_ELEMENTWISE_OPERATORS = {"Add", "Mul", "Sigmoid"}
_PIXEL_QUANTIZER = Quantizer(1 / 255, 0)


def quantize_onnx(content: bytes, calibration: CalibrationData, fuses_activations: bool) -> bytes:
    """Return the serialized FP32 model `content` with INT8 convolutions.

    Grouped convolutions and those of `find_float_nodes` stay in FP32.

    Args:
        fuses_activations: Whether the runtime applies an activation within an integer convolution, as OpenVINO does.
            ONNX Runtime needs each convolution's output quantized too, which costs accuracy. The first two
            convolutions, whose outputs have the widest ranges, then stay in FP32.
    """
    onnx = import_extra("onnx")
    model = onnx.load_from_string(content)
    nodes = list(model.graph.node)
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for node in nodes:  # The exporter stores equal tensors once.
        if node.op_type == "Identity" and node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]
    float_indices = find_float_nodes([Node(node.op_type == "Conv", node.input, node.output) for node in nodes])
    convs = {
        node.output[0]: _Convolution(node, constants)
        for index, node in enumerate(nodes)
        if node.op_type == "Conv" and index not in float_indices and _is_supported(node, constants)
    }
    convs = dict(list(convs.items())[0 if fuses_activations else 2 :])
    quantizers = _fit_quantizers(model, _group_tensors(nodes, convs, fuses_activations), calibration)
    rng = np.random.default_rng(0)
    for tensors in _compute_tensors(model, {conv.node.input[0] for conv in convs.values()}, calibration):
        for conv in convs.values():
            conv.add_patches(tensors[conv.node.input[0]], quantizers[conv.node.input[0]], rng)
    _rewrite_graph(model.graph, convs, quantizers, fuses_activations)
    return model.SerializeToString()


def _get_attributes(node: Any) -> dict[str, Any]:
    return {entry.name: import_extra("onnx").helper.get_attribute_value(entry) for entry in node.attribute}


def _is_supported(conv: Any, constants: dict[str, Array]) -> bool:
    """Return whether `conv` is 2-D, with constant parameters, one group and no dilation."""
    attributes = _get_attributes(conv)
    is_constant = all(name in constants for name in conv.input[1:]) and constants[conv.input[1]].ndim == 4
    return is_constant and attributes.get("group", 1) == max(attributes.get("dilations", [1])) == 1


@dataclass
class _Convolution:
    """A Conv node, with the statistics of its input patches."""

    node: Any
    constants: dict[str, Array]
    count: int = 0
    sums: Any = 0.0
    """(2, inputs): the sum of the patches before and after quantization."""
    products: Any = field(default=0.0, repr=False)
    """(inputs, inputs): the sum of the outer products of the quantized patches."""

    def add_patches(self, features: Array, quantizer: Quantizer, rng: np.random.Generator) -> None:
        """Accumulate random patches of the (batch, channels, height, width) input `features`."""
        top, left, bottom, right = _get_attributes(self.node).get("pads", [0] * 4)
        padded = np.pad(features, ((0, 0), (0, 0), (top, bottom), (left, right))).transpose(0, 2, 3, 1)
        kernel_shape = self.constants[self.node.input[1]].shape[2:]
        windows = np.lib.stride_tricks.sliding_window_view(padded, kernel_shape, (1, 2))  # type: ignore[call-overload]
        positions = rng.permutation(np.prod(windows.shape[:3]))[: PATCH_SAMPLES * len(features)]
        patches = windows[np.unravel_index(positions, windows.shape[:3])].reshape(len(positions), -1)
        rounded = quantizer.round_values(patches)
        self.count += len(patches)
        self.sums += np.stack([patches, rounded]).sum(axis=1, dtype=np.float64)
        self.products += rounded.T @ rounded

    def quantize_parameters(self) -> tuple[Array, Array, Array]:
        """Return the int8 weight, its scale per output channel, and the FP32 bias that keeps each output's mean."""
        weight, *bias = (self.constants[name] for name in self.node.input[1:])
        matrix, (mean, rounded_mean) = weight.reshape(len(weight), -1), self.sums / self.count
        codes, scales = round_weights(matrix, self.products / self.count - np.outer(rounded_mean, rounded_mean))
        new_bias = sum(bias) + matrix @ mean - scales * (codes @ rounded_mean)
        return codes.reshape(weight.shape), scales, new_bias.astype(np.float32)


def _group_tensors(nodes: Sequence[Any], convs: dict[str, _Convolution], fuses_activations: bool) -> list[set[str]]:
    """Return the names of the tensors to quantize, in groups that share a quantizer."""
    groups = DisjointSet(conv.node.input[0] for conv in convs.values())
    downstream = set(convs)  # The tensors that are computed from an integer convolution without leaving integers.
    for node in nodes:
        if node.op_type in _COPYING_OPERATORS | _ELEMENTWISE_OPERATORS and node.input[0] in downstream:
            downstream.update(node.output)
    for node in reversed(nodes):
        if not fuses_activations and node.output[0] in convs:
            groups.add(node.output[0])
        if not any(name in groups for name in node.output):
            continue
        if node.op_type in _COPYING_OPERATORS:
            for name in (*node.output, *(node.input if node.op_type == "Concat" else node.input[:1])):
                groups.add(name)
                groups.merge(name, node.output[0])
        elif node.op_type in _ELEMENTWISE_OPERATORS and not fuses_activations:
            for name in node.input if downstream.issuperset(node.input) else ():
                groups.add(name)
    return groups.subsets()


def _compute_tensors(model: Any, names: Collection[str], calibration: CalibrationData) -> Iterator[dict[str, Array]]:
    """Run `model` on each calibration batch, and yield the tensors in `names`."""
    onnx, runtime = import_extra("onnx"), import_extra("onnxruntime")
    probe, output_names = onnx.load_from_string(model.SerializeToString()), sorted(names)
    probe.graph.ClearField("output")
    probe.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, output_names))
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = get_model_thread_count(), 3
    session = runtime.InferenceSession(probe.SerializeToString(), options, ["CPUExecutionProvider"])
    thresholds = {port.name: np.ones(1, np.float32) for port in session.get_inputs()[1:]}
    for batch in calibration.iter_batches():
        outputs = session.run(output_names, {"images": batch.transpose(0, 3, 1, 2), **thresholds})
        yield dict(zip(output_names, outputs, strict=True))


def _fit_quantizers(model: Any, groups: list[set[str]], calibration: CalibrationData) -> dict[str, Quantizer]:
    """Return the quantizer of each tensor in `groups`."""
    sigmoids = [node for node in model.graph.node if node.op_type == "Sigmoid"]
    products = [set(node.input) for node in model.graph.node if node.op_type == "Mul"]
    silu_inputs = {node.input[0] for node in sigmoids if {*node.input, *node.output} in products}
    quantizers = dict.fromkeys(("images", *(node.output[0] for node in sigmoids)), _PIXEL_QUANTIZER)
    measured = [sorted(group) for group in groups if not group <= quantizers.keys()]
    samples, rng = defaultdict(list), np.random.default_rng(0)
    for tensors in _compute_tensors(model, [name for group in measured for name in group], calibration):
        for name, tensor in tensors.items():
            samples[name].append(tensor.ravel()[rng.integers(tensor.size, size=RANGE_SAMPLES * len(tensor))])
    for group in measured:
        values = np.concatenate([sample for name in group for sample in samples[name]])
        quantizers |= dict.fromkeys(group, fit_quantizer(values, not silu_inputs.isdisjoint(group)))
    return {name: quantizers[name] for group in groups for name in group}


def _rewrite_graph(
    graph: Any, convs: dict[str, _Convolution], quantizers: dict[str, Quantizer], fuses_activations: bool
) -> None:
    """Insert the quantize and dequantize nodes into `graph`, and replace the parameters of `convs`."""
    onnx, nodes = import_extra("onnx"), []

    def add_constant(name: str, value: Any) -> str:
        graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
        return name

    def add_node(op_type: str, source: str, prefix: str, scale: Any, zero_point: Any) -> str:
        name, axis = f"{prefix}/{op_type}", {"axis": 0} if np.ndim(scale) else {}
        parameters = add_constant(f"{name}/scale", np.float32(scale)), add_constant(f"{name}/zero", zero_point)
        nodes.append(onnx.helper.make_node(op_type, [source, *parameters], [name], name, **axis))
        return name

    def add_parameter(name: str, codes: Array, scales: Array) -> str:
        return add_node("DequantizeLinear", add_constant(name, codes), name, scales, np.zeros(len(codes), codes.dtype))

    def add_activation(name: str) -> None:
        if name in quantizers:
            parameters = name, quantizers[name].scale, np.uint8(quantizers[name].zero_point)
            replacements[name] = add_node(
                "DequantizeLinear", add_node("QuantizeLinear", name, *parameters), *parameters
            )

    replacements: dict[str, str] = {}
    add_activation("images")
    for node in graph.node:
        inputs, name = list(node.input), node.output[0]
        if conv := convs.get(name):
            codes, scales, bias = conv.quantize_parameters()
            bias_scales = scales * quantizers[inputs[0]].scale
            bias_codes = np.rint(bias / bias_scales.astype(np.float64)).clip(-(2**30), 2**30).astype(np.int32)
            inputs[1:] = [
                add_parameter(f"{name}/weight", codes, scales),
                add_constant(f"{name}/bias", bias)
                if fuses_activations
                else add_parameter(f"{name}/bias", bias_codes, bias_scales),
            ]
        # A floating-point layer reads the exact tensor.
        if conv or node.op_type not in ("Conv", "Flatten", "Reshape", "Transpose"):
            inputs = [replacements.get(source, source) for source in inputs]
        nodes.append(onnx.NodeProto.FromString(node.SerializeToString()))
        nodes[-1].input[:] = inputs
        for output in node.output:
            add_activation(output)
    used = {name for node in nodes for name in node.input}
    initializers = [tensor for tensor in graph.initializer if tensor.name in used]
    graph.CopyFrom(onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, initializers))
