"""The backend for NCNN exports, which does not import torch."""

from pathlib import Path

import numpy as np
import yaml

from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends.exported import ExportedBackend, InferenceFunction
from yolocs.inference.backends.fork_safety import pause_openmp_before_fork
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.threads import get_cpu_concurrency, get_model_thread_count
from yolocs.structures import Array

NCNN_METADATA_FILE_NAME = "metadata.yaml"
"""The metadata file next to the .param file. NCNN's own formats cannot store metadata."""


class NcnnBackend(ExportedBackend):
    """Runs the .param file at `path`, with the weights in the .bin file of the same stem."""

    def __init__(self, path: Path, settings: ModelSettings) -> None:
        super().__init__(path, settings)
        if settings.device.lower() not in ("", "cpu"):
            raise YolocsError(f"--device {settings.device}: YOLOCS runs NCNN models on the CPU")
        self._path, self._half, self._runtime = path, settings.half, import_extra("ncnn")
        pause_openmp_before_fork(self._runtime.ncnn.__file__)
        self.device_name = "NCNN, CPU"
        for file in (path.with_suffix(".bin"), path.with_name(NCNN_METADATA_FILE_NAME)):
            if not file.is_file():
                raise YolocsError(f"{file} is missing; copy the whole directory that `export --include ncnn` wrote")
        content = yaml.safe_load(path.with_name(NCNN_METADATA_FILE_NAME).read_bytes())
        if not isinstance(content, dict) or "yolocs" not in content:
            raise YolocsError(f"{path} was not exported by YOLOCS; export its checkpoint with --include ncnn")
        metadata = {key: str(content[key]) for key in ("stride", "names", "yolocs")}
        self._set_model_info(path, metadata, content["shape"], None)

    def _compile(self, concurrent: bool) -> InferenceFunction:
        network = self._runtime.Net()
        options = network.opt
        options.num_threads = get_cpu_concurrency()[1] if concurrent else get_model_thread_count()
        # By default, NCNN silently computes in FP16 on the ARM CPUs that support it.
        options.use_fp16_packed = options.use_fp16_storage = options.use_fp16_arithmetic = self._half
        if network.load_param(str(self._path)) or network.load_model(str(self._path.with_suffix(".bin"))):
            raise YolocsError(f"{self._path} cannot be loaded: it or its weights are damaged, or need a newer ncnn")

        def infer(batch: Array) -> Array:
            with network.create_extractor() as extractor:
                extractor.input("in0", self._runtime.Mat(batch[0]).clone())  # Layers may overwrite their input.
                status, predictions = extractor.extract("out0")
                if status:
                    raise YolocsError(f"NCNN could not run {self._path}: error {status}")
                return np.array(predictions)[None]

        return infer
