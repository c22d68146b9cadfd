"""The backend that uses ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np

from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends.exported import ExportedBackend, InferenceFunction, OnnxConversion, describe_cpu
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.host import list_installed_gpus
from yolocs.runtime.log import log
from yolocs.runtime.threads import get_cpu_concurrency, get_model_thread_count
from yolocs.structures import Array

CUDA_PROVIDER = "CUDAExecutionProvider"


class OnnxBackend(ExportedBackend):
    """Runs the ONNX file at `path`, or else the `conversion` of the checkpoint at `path`."""

    def __init__(self, path: Path, settings: ModelSettings, conversion: OnnxConversion | None = None) -> None:
        super().__init__(path, settings, conversion)
        self._runtime, self._directory = import_extra("onnxruntime"), path.absolute().parent
        # Sessions are created again after a fork, when the file may have been replaced.
        self._model = conversion.onnx_model if conversion else path.read_bytes()
        has_gpu = CUDA_PROVIDER in self._runtime.get_available_providers()
        gpu = settings.device.lower().removeprefix("cuda").removeprefix(":")
        if settings.device.lower() not in ("", "cpu") and not (has_gpu and (gpu or "0").isdecimal()):
            raise YolocsError(f"--device {settings.device}: ONNX on a GPU needs onnxruntime-gpu and one GPU index")
        self._providers: list[Any] = ["CPUExecutionProvider"]
        self._needs_gpu = settings.device.lower() not in ("", "cpu")
        if has_gpu and gpu != "cpu":
            self._runtime.preload_dlls()  # The CUDA libraries are in pip packages, which the loader does not search.
            self._providers.insert(0, (CUDA_PROVIDER, {"device_id": int(gpu or 0)}))
        session = self._create_session(get_model_thread_count())
        self._sessions = {get_model_thread_count(): session}
        """The sessions by thread count."""
        self.owns_thread_pools = CUDA_PROVIDER not in session.get_providers()  # CUDA cannot be used after a fork.
        if not settings.device and CUDA_PROVIDER not in session.get_providers() and (gpus := list_installed_gpus()):
            cause = "ONNX Runtime could not start CUDA" if has_gpu else "that needs onnxruntime-gpu"
            log.warning(f"this ONNX file runs on the CPU, not on the {gpus[0].name}: {cause}")
        provider = session.get_providers()[0].removesuffix("ExecutionProvider")
        self.device_name = (
            describe_cpu(conversion.precision, "ONNX Runtime") if conversion else f"ONNX Runtime, {provider}"
        )
        input_shape, output_shape = (
            [size if isinstance(size, int) else None for size in ports[0].shape]
            for ports in (session.get_inputs(), session.get_outputs())
        )
        self._takes_threshold = bool(conversion) and len(session.get_inputs()) > 1
        metadata = conversion.metadata if conversion else session.get_modelmeta().custom_metadata_map
        self._set_model_info(path, metadata, input_shape, output_shape[-1])

    def release_thread_pools(self) -> None:
        """Drop the compiled functions and the sessions if they run on the CPU."""
        super().release_thread_pools()
        if self.owns_thread_pools:
            self._sessions.clear()

    def _create_session(self, thread_count: int) -> Any:
        options = self._runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = thread_count, 3
        options.enable_mem_pattern = False  # Planning memory for each input shape costs more time than it saves.
        options.add_session_config_entry("session.force_spinning_stop", "1")  # Free the cores between calls.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(self._directory))
        session = self._runtime.InferenceSession(self._model, options, self._providers)
        if self._needs_gpu and CUDA_PROVIDER not in session.get_providers():
            raise YolocsError(
                "ONNX Runtime could not start CUDA. Its message above names the cause; "
                '`pip install "onnxruntime-gpu[cuda,cudnn]"` installs the libraries, and --device cpu always works'
            )
        session.disable_fallback()  # Otherwise, one GPU failure would move all later calls to the CPU.
        return session

    def _compile(self, concurrent: bool) -> InferenceFunction:
        thread_count = get_cpu_concurrency()[1] if concurrent else get_model_thread_count()
        if thread_count not in self._sessions:
            self._sessions[thread_count] = self._create_session(thread_count)
        session = self._sessions[thread_count]
        names, output_name = [port.name for port in session.get_inputs()], session.get_outputs()[0].name
        dtype = np.float16 if session.get_inputs()[0].type == "tensor(float16)" else np.float32

        def infer(*inputs: Array) -> Array:
            feed = {name: array.astype(dtype, copy=False) for name, array in zip(names, inputs, strict=True)}
            return session.run([output_name], feed)[0]

        return infer
