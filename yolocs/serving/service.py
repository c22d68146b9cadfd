"""Turns an uploaded file into its JSON record, independently of HTTP."""

import json
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from yolocs.config.serve_settings import ServeConfig
from yolocs.config.settings import is_number
from yolocs.inference.backends import limit_batch_size
from yolocs.inference.detector import Detector
from yolocs.inference.predictor import InferenceRequest, Predictor
from yolocs.inference.results import Detections, to_image_record
from yolocs.io.images.codec import decode_upload
from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.host import cpu_count, release_free_memory
from yolocs.runtime.threads import get_cpu_concurrency
from yolocs.serving.batching import BatchingBackend
from yolocs.serving.metrics import ServerMetrics

MAX_VALUE_LENGTH = 1000
"""The limit on the characters of one class name or threshold in a query."""
MIN_TRIM_PIXELS = 16_000_000
"""After an image of this size, free memory is returned to the kernel. Otherwise each thread would retain its peak."""


class Upload(NamedTuple):
    """An encoded image from a client. `name` is only text for the response, and is never used as a path."""

    name: str
    data: bytes


class DetectionService:
    """Loads the model of `config`, and runs each request's `Predictor` on a thread pool over one `BatchingBackend`."""

    def __init__(self, config: ServeConfig) -> None:
        self.config, self.metrics = config, ServerMetrics()
        self.detector = Detector(**config.to_detector_keywords())
        backend, predictor = self.detector.backend, self.detector.build_predictor()
        with backend.enable_concurrency() as caller_count:  # This also compiles the concurrent mode in advance.
            batch_size = limit_batch_size(backend, predictor.max_shape, predictor.batch_size)
        self._backend = BatchingBackend(backend, predictor.batch_size, self.metrics.batch_size.observe)
        self.detector.backend = self._backend
        self.default_predictor = self.detector.build_predictor()
        # One set of batches is prepared while another runs. A tiled image fills its own batches, at full resolution.
        thread_count = 2 if predictor.tiling else max(2 * caller_count * batch_size, get_cpu_concurrency()[0], 3)
        self._pool = ThreadPoolExecutor(min(thread_count, config.max_requests), "yolocs-request")
        self._decode_semaphore = threading.Semaphore(cpu_count())

    def warm_up(self) -> None:
        """Run one blank image, so that the first request does not wait for the runtime to initialize."""
        image = np.zeros((*self.default_predictor.max_shape, 3), np.uint8)
        self._run_predictor(self.default_predictor, InferenceRequest.from_image(None, image))

    def build_predictor(self, query: Sequence[tuple[str, str]]) -> Predictor:
        """Return the predictor for a request's (name, value) `query` parameters, or raise `YolocsError`."""
        settings: dict[str, list[str]] = {}
        for name, value in query:
            if name not in ("conf", "classes"):
                raise make_unknown_name_error("query parameter", name[:MAX_VALUE_LENGTH], ("conf", "classes"))
            for item in self._split_list(value):
                if len(item) > MAX_VALUE_LENGTH:
                    raise YolocsError(f"{name} has a value of over {MAX_VALUE_LENGTH:,} characters")
                # `Detector` treats any other `conf` as the path of a metrics.json, which a client must not select.
                if name == "conf" and not (is_number(number := item.rpartition("=")[2]) and 0 <= float(number) <= 1):
                    raise YolocsError(f"conf takes a number from 0 to 1, or CLASS=NUMBER, not '{item}'")
                settings.setdefault(name, []).append(item)
        try:
            return self.detector.build_predictor(**settings) if settings else self.default_predictor
        except YolocsError as error:
            raise YolocsError(str(error).removeprefix("--")) from None

    def submit_upload(self, upload: Upload, predictor: Predictor) -> Future[str]:
        """Queue `upload`. The result is its JSONL record, or a `YolocsError` if it cannot be decoded."""
        return self._pool.submit(self._detect_upload, upload, predictor)

    def close(self) -> None:
        """Finish the running requests, and stop the threads."""
        self._pool.shutdown(cancel_futures=True)
        self._backend.close()

    def _split_list(self, value: str) -> list[str]:
        """Split `value` at commas, unless it is a class name that contains one, with or without a threshold."""
        if value in self.detector.names or value.rpartition("=")[0] in self.detector.names:
            return [value]
        return [item for part in value.split(",") if (item := part.strip())]

    def _detect_upload(self, upload: Upload, predictor: Predictor) -> str:
        with self._decode_semaphore:
            request = self._decode_request(upload, predictor)
        shape, detections = request.shape, self._run_predictor(predictor, request)
        del request
        if shape[0] * shape[1] >= MIN_TRIM_PIXELS:
            release_free_memory()
        self.metrics.count_detections(detections.class_name)
        return json.dumps(to_image_record(upload.name, shape, detections)) + "\n"

    def _decode_request(self, upload: Upload, predictor: Predictor) -> InferenceRequest:
        """Decode `upload`. Without tiling, keep only its resized pixels, so that waiting for a batch is cheap."""
        max_pixels = round(self.config.max_megapixels * 10**6)
        image = decode_upload(upload.data, upload.name, max_pixels, self.detector.backend.info.intensity_range)
        shape = image.shape[0], image.shape[1]
        if not predictor.tiling:
            letterbox = predictor.get_letterbox(shape)
            image = replace(letterbox, canvas_shape=letterbox.content_shape).apply(image)
        return InferenceRequest(None, shape, lambda _: image)

    def _run_predictor(self, predictor: Predictor, request: InferenceRequest) -> Detections:
        with closing(predictor.run([[request]], overlap=bool(predictor.tiling))) as results:
            ((_, result),) = results
        return Detections(result.xyxy, result.confidence, result.class_id, self.detector.names)
