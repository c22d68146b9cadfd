"""The `export` command."""

import shutil
from dataclasses import replace
from pathlib import Path

import torch

from yolocs.checkpoint import get_provenance, load_checkpoint
from yolocs.config.command_settings import ExportConfig, ModelSettings
from yolocs.data.discovery.locate import locate_dataset, sample_val_images
from yolocs.deployment.formats import SUFFIXES, Exporter, get_export_name
from yolocs.deployment.quantization import CalibrationData, load_calibration_splits
from yolocs.deployment.verification import compare_accuracy, compare_outputs
from yolocs.inference.backends import open_backend, resolve_input_shape, resolve_weights_path
from yolocs.inference.backends.pytorch import TorchBackend
from yolocs.inference.predictor import resolve_tiling
from yolocs.io.pretrained import get_download_directory
from yolocs.runtime.device import select_device
from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.extras import require_extra
from yolocs.runtime.files import format_path, format_paths
from yolocs.runtime.log import log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.run_directories import SAMPLE
from yolocs.runtime.staging import create_scratch_directory

VERIFICATION_IMAGE_COUNT = 4
_UNSUPPORTED_FORMATS = ("coreml", "saved_model", "pb", "edgetpu", "tfjs", "paddle")
_FORMAT_ALIASES = {"litert": "tflite"}
_REQUIRED_PACKAGES = {
    "onnx": ("onnx", "onnxscript"),
    "openvino": ("onnx", "onnxscript", "openvino"),
    "ncnn": ("pnnx", "ncnn", "onnx"),
    "tflite": ("litert_torch",),
}


def export(config: ExportConfig) -> list[Path]:
    """Export a checkpoint in each format of `config.include`, and return the paths of the exports.

    Each export is written to a scratch directory and verified against the checkpoint before it is moved to its final
    path, so a failure leaves any existing export unchanged.
    """
    formats = _resolve_formats(config)
    if select_device(config.device).type != "cpu" and formats != ["pt2"]:
        log.info(f"--device {config.device} applies only to pt2. The other formats are the same on any device.")
    weights = resolve_weights_path(config.weights)
    checkpoint = load_checkpoint(weights)
    model = checkpoint.model()
    info = replace(checkpoint.get_model_info(model), provenance=get_provenance(checkpoint, weights))
    shape = resolve_input_shape(config.imgsz, info, weights)
    precision = "INT8" if config.int8 else "FP16" if config.half else "FP32"
    size = "any shape" if config.dynamic else f"{shape[0]}x{shape[1]} px"
    log.info(f"model:   {format_path(weights)}, {size}, {precision}")

    calibration, tiling = None, resolve_tiling(ModelSettings(), info)
    if config.int8:
        train, val = load_calibration_splits(config.data, info)
        calibration = CalibrationData(train, tiling, shape, config.batch_size)
    else:
        data = locate_dataset(config.data).reference if config.data else info.data
        if not (image_paths := sample_val_images(data, VERIFICATION_IMAGE_COUNT, info.holdout)):
            data, image_paths = SAMPLE, sample_val_images(SAMPLE, VERIFICATION_IMAGE_COUNT)
        log.info(f"data:    {format_paths(data)}, to check the exports on")

    reference, export_paths = TorchBackend(model.copy_and_fuse(), info, torch.device("cpu"), torch.float32), []
    # Exports of downloaded weights go to the working directory, since users would not find them in the cache.
    directory = Path() if weights.parent == get_download_directory() else weights.parent
    output_directory = OutputDirectory(directory)
    with create_scratch_directory() as scratch:
        exporter = Exporter(model, info, config, shape, directory.absolute(), Path(scratch), calibration)
        for format_name in formats:
            target = directory / get_export_name(weights.stem, format_name, config)
            is_replacement = target.is_dir() or output_directory.is_unmodified_output(target.name)
            staged_path = Path(scratch, "staged", target.name)
            staged_path.parent.mkdir(exist_ok=True)
            try:
                exporter.write(format_name, staged_path)
                device = config.device if format_name == "pt2" else "cpu"
                backend = open_backend(staged_path, ModelSettings(device=device))
                if backend.info.names != info.names:
                    raise YolocsError("its stored class names differ from the checkpoint's")
                if config.int8:
                    result = compare_accuracy(backend, reference, val, shape, tiling)
                else:
                    nms = exporter.nms if config.nms else None
                    result = compare_outputs(backend, reference, image_paths, shape, config.half, nms, tiling)
            except Exception as error:  # Each exporter has its own exception types.
                if config.verbose:
                    raise
                cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
                raise YolocsError(f"{target} was not written, and any existing export is unchanged: {cause}") from error
            del backend  # The backend may still have the staged files memory-mapped.
            with output_directory.stage_files(durable=True) as staging_directory:
                shutil.move(staged_path, staging_directory)
            suffix = "; it replaces the earlier export" if is_replacement else ""
            log.info(f"{format_path(target)}: {result}{suffix}")
            export_paths.append(target)
    return export_paths


def _resolve_formats(config: ExportConfig) -> list[str]:
    """Return the distinct formats of `config.include`. Raise if a format, flag combination or package is unusable."""
    names = [name.lower() for name in config.include or ["onnx"]]
    formats = list(dict.fromkeys(_FORMAT_ALIASES.get(name, name) for name in names))
    has_explicit_opset = bool(config.list_changed_flags("opset"))
    static = [name for name in formats if name in ("ncnn", "tflite")]
    nms_flags = config.list_changed_flags("conf_thres", "iou_thres", "topk_all", "agnostic_nms")
    for name in formats:
        if name == "torchscript":
            raise YolocsError("torch 2.16 removed TorchScript export; use --include pt2. .torchscript files still load")
        if name in ("engine", "tensorrt"):
            raise YolocsError("TensorRT builds its engine from ONNX: use --include onnx, then trtexec (docs/export.md)")
        if name in _UNSUPPORTED_FORMATS:
            raise YolocsError(f"the {name} format is not supported; use --include onnx, then that platform's converter")
        if name not in SUFFIXES:
            raise make_unknown_name_error("format", name, SUFFIXES)
    for is_invalid, message in (
        (config.int8 and config.half, "choose --int8 or --half, not both"),
        (config.int8 and {"pt2", "ncnn"} & set(formats), "--int8 is for onnx, openvino and tflite"),
        (config.dynamic and static, f"--dynamic is not for {' or '.join(static)}; set the shape with --img"),
        (config.batch_size > 1 and "ncnn" in formats, "--batch-size is not for ncnn, which takes one image at a time"),
        (config.int8 and config.opset < 13, "--int8 needs --opset 13 or later"),
        (config.nms and formats != ["onnx"], "--nms is for onnx alone"),
        (nms_flags and not config.nms, f"{', '.join(nms_flags)} would do nothing without --nms"),
        (has_explicit_opset and not {"onnx", "openvino"} & set(formats), "--opset is for onnx and openvino"),
    ):
        if is_invalid:
            raise YolocsError(message)
    for name in formats:
        for package in _REQUIRED_PACKAGES.get(name, ()):
            require_extra(package)
    return formats
