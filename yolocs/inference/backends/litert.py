"""The backend for LiteRT exports, which does not import torch."""

from pathlib import Path
from typing import Any

import numpy as np

from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends.exported import ExportedBackend, InferenceFunction
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.threads import get_cpu_concurrency, get_model_thread_count
from yolocs.structures import Array


class LiteRtBackend(ExportedBackend):
    """Runs a .tflite file, whose input is channels-last and whose boxes are fractions of the input's size."""

    owns_thread_pools = True

    def __init__(self, path: Path, settings: ModelSettings) -> None:
        super().__init__(path, settings)
        if settings.device.lower() not in ("", "cpu"):
            raise YolocsError(f"--device {settings.device}: YOLOCS runs LiteRT models on the CPU")
        self._runtime, self._content = import_extra("ai_edge_litert.interpreter"), path.read_bytes()
        self.device_name = "LiteRT, CPU"
        interpreter = self._runtime.Interpreter(model_content=self._content)  # This verifies the file.
        metadata = _read_metadata(self._content)
        if "yolocs" not in metadata:
            raise YolocsError(f"{path} was not exported by YOLOCS; export its checkpoint with --include tflite")
        batch, height, width, channels = interpreter.get_input_details()[0]["shape"].tolist()
        prediction_size = int(interpreter.get_output_details()[0]["shape"][-1])
        self._set_model_info(path, metadata, [batch, channels, height, width], prediction_size)

    def _compile(self, concurrent: bool) -> InferenceFunction:
        thread_count = get_cpu_concurrency()[1] if concurrent else get_model_thread_count()
        free_runners: list[Any] = []  # An interpreter supports only one call at a time.

        def infer(batch: Array) -> Array:
            try:
                runner = free_runners.pop()
            except IndexError:
                interpreter = self._runtime.Interpreter(model_content=self._content, num_threads=thread_count)
                runner = interpreter.get_signature_runner()
            predictions = runner(images=np.ascontiguousarray(batch.transpose(0, 2, 3, 1)))["output0"]
            free_runners.append(runner)
            height, width = batch.shape[2:]
            predictions[..., :4] *= np.array([width, height, width, height], np.float32)
            return predictions

        return infer


def _read_metadata(content: bytes) -> dict[str, str]:
    model = import_extra("ai_edge_litert.schema_py_generated").Model.GetRootAs(content)
    entries = map(model.Metadata, range(model.MetadataLength()))
    return {
        entry.Name().decode(): model.Buffers(entry.Buffer()).DataAsNumpy().tobytes().decode()
        for entry in entries
        if entry.Name() in (b"stride", b"names", b"yolocs")
    }
