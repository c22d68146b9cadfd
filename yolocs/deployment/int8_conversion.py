"""Quantizes a checkpoint's cached ONNX conversion, for `--int8` in the commands that run a model."""

from collections.abc import Callable

from yolocs.config.command_settings import ModelSettings
from yolocs.deployment.onnx_quantization import quantize_onnx
from yolocs.deployment.quantization import CalibrationData, load_calibration_splits
from yolocs.deployment.verification import compare_accuracy
from yolocs.inference.backends.exported import ExportedBackend, OnnxConversion
from yolocs.inference.predictor import get_default_imgsz, resolve_tiling
from yolocs.ops.letterbox import round_up_to_stride
from yolocs.runtime.log import log


def quantize_conversion(
    conversion: OnnxConversion, create_backend: Callable[[OnnxConversion], ExportedBackend], settings: ModelSettings
) -> OnnxConversion:
    """Return `conversion` in INT8, calibrated on `settings.data`. Its metadata entry `int8` gives the cost in AP."""
    reference = create_backend(conversion)
    info, tiling = reference.info, resolve_tiling(settings, reference.info)
    size = round_up_to_stride(settings.long_side or get_default_imgsz(tiling, info), info.stride)
    train, val = load_calibration_splits(settings.data, info)
    log.info("Calibrating INT8 on the training images. The result is cached.")
    calibration = CalibrationData(train, tiling, (size, size), batch_size=1)
    quantized = conversion._replace(
        onnx_model=quantize_onnx(conversion.onnx_model, calibration, reference.fuses_int8_activations)
    )
    report = compare_accuracy(create_backend(quantized), reference, val, (size, size), tiling)
    return quantized._replace(metadata=conversion.metadata | {"int8": report})
