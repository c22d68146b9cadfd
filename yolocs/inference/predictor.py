"""The inference pipeline: tile, batch, letterbox, run the model, apply NMS, and map boxes back to the source image."""

import itertools
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from yolocs.config.command_settings import ModelSettings
from yolocs.inference.backends import Backend, limit_batch_size
from yolocs.ops.letterbox import Letterbox
from yolocs.ops.nms import NonMaxSuppression
from yolocs.ops.tiles import Tiling, merge_views
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.threads import prefetch_map
from yolocs.structures import Array, Detections, Image, ModelInfo, Shape

MAX_BATCH_BYTES = 24 << 20
"""Limits the already decoded images of one batch, which are kept for drawing. About ten batches are in flight."""
POSTPROCESS_THREADS = 4


def resolve_tiling(settings: ModelSettings, info: ModelInfo) -> Tiling | None:
    """Return the tiling that `--tile` selects, by default that of training, or None for whole images."""
    tile_size = info.tile if settings.tile is None else settings.tile
    if not tile_size and settings.list_changed_flags("tile_overlap"):
        raise YolocsError("--tile-overlap would do nothing without --tile")
    return Tiling(tile_size, settings.tile_overlap) if tile_size else None


def get_default_imgsz(tiling: Tiling | None, info: ModelInfo) -> int:
    """Return the default of `--img`. Tiles keep their resolution, unless the model was trained on resized tiles."""
    if not tiling:
        return info.imgsz
    return round(tiling.tile_size * info.imgsz / info.tile) if info.tile else tiling.tile_size


def describe_model(weights: Path, max_shape: Shape, nms: NonMaxSuppression, tiling: Tiling | None) -> str:
    """Format the log line that gives the weights, the input size, the tiling and the NMS thresholds."""
    size = "x".join(map(str, dict.fromkeys(max_shape)))
    tiles = f", on tiles of {tiling.tile_size} px and whole images" if tiling else ""
    by_class = f" to {max(nms.class_thresholds):g} by class" if nms.class_thresholds else ""
    thresholds = f"conf {nms.score_threshold:g}{by_class}, IoU {nms.iou_threshold:g}"
    return f"model:   {format_path(weights)}, at {size} px{tiles}, {thresholds}"


class InferenceRequest(NamedTuple):
    """One image or tile to detect objects in."""

    tag: Any
    """An arbitrary value that is returned with the detections."""
    shape: Shape
    read: Callable[[Shape], Image]
    """Returns the pixels. It receives the shape that they will be resized to, and may decode directly at that shape."""
    decoded_bytes: int = 0
    """The memory that the request holds before `read` is called."""
    offset: tuple[int, int] = (0, 0)
    """For a tile, its left and top in the source image, in pixels."""

    @classmethod
    def from_image(cls, tag: Any, image: Image, offset: tuple[int, int] = (0, 0)) -> "InferenceRequest":
        """Create a request for a decoded RGB `image`."""
        return cls(tag, (image.shape[0], image.shape[1]), lambda _: image, image.nbytes, offset)


class InputBatch(NamedTuple):
    """A batch of model inputs, with the tag and the letterbox of each."""

    tags: list[Any]
    letterboxes: list[Letterbox]
    images: Array
    """(batch, height, width, 3) RGB uint8."""


PredictFunction = Callable[[InputBatch], list[Array]]
"""Returns one (candidates, 5 + classes) array of predictions per image, as `Backend.predict` does."""
BatchResults = list[tuple[Any, list[Detections]]]


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """Runs a backend on a sequence of requests, overlapping preprocessing, the forward pass and NMS."""

    backend: Backend
    nms: NonMaxSuppression
    max_shape: Shape
    """Each image is resized to fit within this height and width."""
    margin: float = 0
    """The padding added to each dimension, in multiples of the model's stride."""
    batch_size: int = 16
    thread_count: int = 2
    """The number of threads that read and letterbox images."""
    tiling: Tiling | None = None
    letterbox_factory: Callable[[Shape], Letterbox] | None = None
    """Maps an image's shape to its letterbox, instead of `Letterbox.from_model_info`."""
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The accumulated time under the keys "model" and "nms"."""
    extra_nms: tuple[NonMaxSuppression, ...] = ()
    """Additional NMS configurations for the same forward pass. They are not timed."""

    def get_letterbox(self, shape: Shape) -> Letterbox:
        """Return the letterbox for a source image of `shape`."""
        if self.letterbox_factory:
            return self.letterbox_factory(shape)
        return Letterbox.from_model_info(self.backend.info, shape, self.max_shape, self.margin)

    def group_requests(self, requests: Iterable[InferenceRequest]) -> Iterator[list[InferenceRequest]]:
        """Group `requests` for `run`: into batches, or singly with tiling, where one image fills several batches."""
        return ([request] for request in requests) if self.tiling else self._batch_requests(requests)

    def run(
        self, groups: Iterable[list[InferenceRequest]], predict: PredictFunction | None = None, overlap: bool = True
    ) -> Generator[tuple[Any, Detections]]:
        """Yield `(tag, detections)` for each request, in order. Boxes are in pixels of the source image.

        Args:
            groups: The result of `group_requests`.
            predict: A replacement for `backend.predict`.
            overlap: Whether the stages run concurrently. If False, `seconds` holds true latencies.
        """
        with closing(self.run_all_nms(groups, predict, overlap)) as results:
            yield from ((tag, detections[0]) for tag, detections in results)

    def run_all_nms(
        self, groups: Iterable[list[InferenceRequest]], predict: PredictFunction | None = None, overlap: bool = True
    ) -> Generator[tuple[Any, list[Detections]]]:
        """Run as `run` does, but yield a list of detections: those of `nms`, then those of each `extra_nms`."""
        if not self.tiling:
            return self._run(groups, predict, overlap)
        return self._run_tiled(self.tiling, itertools.chain.from_iterable(groups), predict, overlap)

    def _batch_requests(self, requests: Iterable[InferenceRequest]) -> Iterator[list[InferenceRequest]]:
        """Batch consecutive requests with equal input shapes, so that no image's padding depends on another."""
        for canvas, adjacent in itertools.groupby(requests, lambda item: self.get_letterbox(item.shape).canvas_shape):
            batch_size = limit_batch_size(self.backend, canvas, self.batch_size)
            group: list[InferenceRequest] = []
            for request in adjacent:
                group.append(request)
                if len(group) == batch_size or sum(member.decoded_bytes for member in group) >= MAX_BATCH_BYTES:
                    yield group
                    group = []
            if group:
                yield group

    def _run_tiled(
        self, tiling: Tiling, requests: Iterable[InferenceRequest], predict: PredictFunction | None, overlap: bool
    ) -> Generator[tuple[Any, list[Detections]]]:
        """Detect in each image and its tiles, and merge the results. Tiles are cropped lazily, to bound memory."""
        pending: deque[Array] = deque()

        def decode_request(request: InferenceRequest) -> tuple[InferenceRequest, Image]:
            return request, request.read(request.shape)

        def generate_views() -> Iterator[InferenceRequest]:
            decoded = prefetch_map(decode_request, requests, 1) if overlap else map(decode_request, requests)
            for request, image in decoded:
                pending.append(views := tiling.compute_views(request.shape))
                for left, top, right, bottom in views.tolist():
                    yield InferenceRequest.from_image(request.tag, image[top:bottom, left:right], (left, top))

        with closing(self._run(self._batch_requests(generate_views()), predict, overlap)) as results:
            for tag, whole_image in results:
                views = pending.popleft()
                tiles = (detections for _, detections in itertools.islice(results, len(views) - 1))
                per_view, *extra_per_view = zip(whole_image, *tiles, strict=True)
                start = time.perf_counter()
                detections = merge_views(per_view, views, self.nms)
                self.seconds["nms"] += time.perf_counter() - start
                extras = zip(extra_per_view, self.extra_nms, strict=True)
                yield tag, [detections, *(merge_views(parts, views, nms) for parts, nms in extras)]

    def _run(
        self, groups: Iterable[list[InferenceRequest]], predict: PredictFunction | None, overlap: bool
    ) -> Generator[tuple[Any, list[Detections]]]:
        forward = partial(self._forward, predict)
        if overlap:
            results = self._run_overlapped(prefetch_map(self._preprocess, groups, self.thread_count), forward)
        else:
            results = (self._postprocess(forward(self._preprocess(group))) for group in groups)
        with closing(results):
            yield from itertools.chain.from_iterable(results)

    def _run_overlapped(
        self, batches: Iterator[InputBatch], forward: Callable[[InputBatch], tuple[InputBatch, list[Array]]]
    ) -> Generator[BatchResults]:
        batch_count, batches = peek_items(batches, 2, len)
        if batch_count < 2:  # a single batch is fastest when one call uses every core
            yield from map(self._postprocess, map(forward, batches))
            return
        with self.backend.enable_concurrency() as threads:
            outputs = prefetch_map(forward, batches, threads) if threads > 1 else (forward(batch) for batch in batches)
            with closing(outputs):
                yield from prefetch_map(self._postprocess, outputs, POSTPROCESS_THREADS)

    def _preprocess(self, requests: list[InferenceRequest]) -> InputBatch:
        letterboxes = [replace(self.get_letterbox(request.shape), offset=request.offset) for request in requests]
        pairs = zip(requests, letterboxes, strict=True)
        images = [letterbox.apply(request.read(letterbox.content_shape)) for request, letterbox in pairs]
        return InputBatch([request.tag for request in requests], letterboxes, np.stack(images))

    def _forward(self, predict: PredictFunction | None, batch: InputBatch) -> tuple[InputBatch, list[Array]]:
        start = time.perf_counter()
        min_confidence = min(nms.score_threshold for nms in (self.nms, *self.extra_nms))
        predictions = predict(batch) if predict else self.backend.predict(batch.images, min_confidence)
        self.seconds["model"] += time.perf_counter() - start
        return batch, predictions

    def _postprocess(self, output: tuple[InputBatch, list[Array]]) -> BatchResults:
        (batch, predictions), start = output, time.perf_counter()
        detections = [self.nms(candidates) for candidates in predictions]
        self.seconds["nms"] += time.perf_counter() - start
        extras = [[nms(candidates) for candidates in predictions] for nms in self.extra_nms]
        return [
            (tag, [replace(result, xyxy=letterbox.to_source(result.xyxy)) for result in results])
            for tag, letterbox, *results in zip(batch.tags, batch.letterboxes, detections, *extras, strict=True)
        ]


def peek_items[Item, Result](
    items: Iterator[Item], count: int, inspect: Callable[[list[Item]], Result]
) -> tuple[Result, Iterator[Item]]:
    """Return `inspect` of the first `count` items, and an iterator over all `items`.

    The inspected items are released once the iterator has passed them.
    """
    head = list(itertools.islice(items, count))
    return inspect(head), itertools.chain(iter(head), items)
