"""The backend that uses OpenVINO."""

import threading
from pathlib import Path
from typing import Any

from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends.exported import ExportedBackend, InferenceFunction, OnnxConversion, describe_cpu
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.log import log
from yolocs.runtime.threads import get_cpu_concurrency, get_model_thread_count
from yolocs.structures import Array

PRECISION_PROPERTY = "INFERENCE_PRECISION_HINT"


class OpenVinoBackend(ExportedBackend):
    """Runs the OpenVINO .xml file at `path`, or else the `conversion` of the checkpoint at `path`, on the CPU."""

    can_lower_precision = True
    fuses_int8_activations = True
    owns_thread_pools = True

    def __init__(self, path: Path, settings: ModelSettings, conversion: OnnxConversion | None = None) -> None:
        super().__init__(path, settings, conversion)
        if settings.device.lower() not in ("", "cpu"):
            raise YolocsError(f"--device {settings.device}: OpenVINO models run on the CPU")
        core = _create_core()
        self._model = model = core.read_model(conversion.onnx_model if conversion else path)
        # By default, OpenVINO silently computes in bf16 on the CPUs that support it.
        self._precision = core.get_property("CPU", PRECISION_PROPERTY).get_type_name() if settings.half else "f32"
        if settings.half and conversion and self._precision == "f32":
            log.warning("this CPU has no 16-bit arithmetic, so the model runs in FP32")
        precision = {"f32": conversion.precision if conversion else "fp32", "f16": "fp16"}.get(
            self._precision, self._precision
        )
        self.device_name = describe_cpu(precision, "OpenVINO") if conversion else "OpenVINO, CPU"
        input_shape, output_shape = (
            [size.get_length() if size.is_static else None for size in port.get_partial_shape()]
            for port in (model.input(0), model.output(0))
        )
        self._takes_threshold = bool(conversion) and len(model.inputs) > 1
        metadata = conversion.metadata if conversion else _read_metadata(model)
        self._set_model_info(path, metadata, input_shape, output_shape[-1])

    def _compile(self, concurrent: bool) -> InferenceFunction:
        options = {
            PRECISION_PROPERTY: self._precision,
            "NUM_STREAMS": str(get_cpu_concurrency()[0] if concurrent else 1),
            "INFERENCE_NUM_THREADS": str(get_model_thread_count()),
        }
        compiled, thread_local = _create_core().compile_model(self._model, "CPU", options), threading.local()

        def infer(*inputs: Array) -> Array:
            if not hasattr(thread_local, "request"):
                thread_local.request = compiled.create_infer_request()
            thread_local.request.start_async(list(inputs), share_inputs=True)
            thread_local.request.wait()
            return thread_local.request.get_output_tensor(0).data

        return infer


def _create_core() -> Any:
    """Create a Core. Do not store it, since OpenVINO's threads run for as long as a Core or compiled model exists."""
    core = import_extra("openvino").Core()
    core.set_property({"FORCE_TBB_TERMINATE": True})  # By default, TBB's workers outlive the last Core.
    return core


def _read_metadata(model: Any) -> dict[str, str]:
    keys = [key for key in ("stride", "names", "yolocs") if model.has_rt_info(["model_info", key])]
    return {key: model.get_rt_info(["model_info", key]).astype(str) for key in keys}
