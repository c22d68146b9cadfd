"""The validation loop, which runs a model over a dataset while overlapping image decoding, inference and NMS."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from yolocs.config.command_settings import DETECT_CONFIDENCE, DetectorConfig
from yolocs.data.classes import find_class_indices, format_names, match_classes
from yolocs.data.dataset import Dataset
from yolocs.evaluation.coco_ap import MAX_SCORED
from yolocs.evaluation.evaluator import Evaluator
from yolocs.inference.backends import Backend
from yolocs.inference.predictor import InferenceRequest, Predictor
from yolocs.ops.letterbox import MARGIN_STRIDES, Letterbox
from yolocs.ops.nms import NonMaxSuppression
from yolocs.ops.tiles import Tiling
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import create_progress_bar, log
from yolocs.structures import Array, Detections, Image, ModelInfo, Shape

DEFAULT_CONFIDENCE, DEFAULT_IOU, COCO_IOU = 0.001, 0.6, 0.65
MAX_DETECTIONS = 300
DEFAULT_DETECT_NMS = NonMaxSuppression(DETECT_CONFIDENCE, DetectorConfig.iou_thres, DetectorConfig.max_det)
MIN_DETECT_CONFIDENCE = 0.01
"""The lowest threshold that precision and recall are computed at. Most of NMS's work is on candidates below it."""


class ValBatch(NamedTuple):
    """One letterboxed batch of validation images."""

    indices: list[int]
    """The dataset index of each input. A tiled image appears once per tile, and once for the whole image."""
    letterboxes: list[Letterbox]
    images: Array


PredictFunction = Callable[[ValBatch], list[Array]]


@dataclass(frozen=True)
class EvalSettings:
    """The settings of an evaluation, other than the model and the dataset."""

    imgsz: int
    nms: NonMaxSuppression = NonMaxSuppression(DEFAULT_CONFIDENCE, DEFAULT_IOU, MAX_DETECTIONS, multi_label=True)
    """The NMS for AP."""
    class_map: Array | None = None
    """The dataset's class index for each of the model's classes, or -1 if the dataset lacks that class."""
    batch_size: int = 32
    thread_count: int = 8
    max_scored: int = MAX_SCORED
    """The maximum number of detections that AP scores per image and class."""
    tiling: Tiling | None = None
    detect_iou: float = DEFAULT_DETECT_NMS.iou_threshold
    detect_max_detections: int = DEFAULT_DETECT_NMS.max_detections

    @property
    def detect_nms(self) -> NonMaxSuppression:
        """The NMS for every metric that has a threshold: that of `detect`, at the lowest confidence."""
        confidence = max(self.nms.score_threshold, MIN_DETECT_CONFIDENCE)
        nms = NonMaxSuppression(confidence, self.detect_iou, self.detect_max_detections)
        return replace(nms, agnostic=self.nms.agnostic, classes=self.nms.classes)

    def find_unscored_classes(self, dataset: Dataset) -> list[int]:
        """Return the classes that have objects in `dataset`, and that the model cannot predict."""
        present = np.flatnonzero(dataset.class_counts)
        return [] if self.class_map is None else np.setdiff1d(present, self.class_map).tolist()

    def count_inputs(self, dataset: Dataset) -> int:
        """Return the number of model inputs in one pass over `dataset`: the images, and any tiles of them."""
        if not self.tiling:
            return len(dataset)
        return sum(len(self.tiling.compute_views(shape)) for shape in dataset.shapes.tolist())

    def fit_detection_limits(self, dataset: Dataset) -> "EvalSettings":
        """Return a copy in which a detection limit that the object count exceeds is raised to twice that count.

        The factor of two allows for false positives. The limits are `nms.max_detections` and `max_scored`.
        """

        def fit_limit(limit: int, groups: Array) -> int:
            max_count = int(np.unique(groups[dataset.is_ordinary], return_counts=True)[1].max(initial=0))
            return limit if max_count <= limit else 2 * max_count

        nms = replace(self.nms, max_detections=fit_limit(self.nms.max_detections, dataset.image_indices))
        max_scored = fit_limit(self.max_scored, dataset.image_indices * len(dataset.names) + dataset.classes)
        return replace(self, nms=nms, max_scored=max_scored)


@dataclass
class ValidationLoop:
    """Runs one backend over one dataset."""

    backend: Backend
    dataset: Dataset
    settings: EvalSettings
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The accumulated time in the model and in NMS, under the keys "model" and "nms"."""

    def run(
        self, shard: slice = slice(None), predict: PredictFunction | None = None, overlap: bool = True
    ) -> Evaluator:
        """Detect in the dataset's images, and return an `Evaluator` that has processed them.

        Args:
            shard: The slice of the batches to process.
            predict: A function to call instead of `backend.predict`.
            overlap: Whether to pipeline the stages. Without it, `seconds` measures their true latencies.
        """
        dataset, settings = self.dataset, self.settings
        if unscored_classes := settings.find_unscored_classes(dataset):
            dataset = dataset.select_subset(np.ones(len(dataset), bool), ~np.isin(dataset.classes, unscored_classes))
        predictor = self.build_predictor()
        groups = list(predictor.group_requests(self._build_requests(predictor)))[shard]
        predict_batch = (lambda batch: predict(ValBatch(*batch))) if predict else None
        results = predictor.run_all_nms(groups, predict_batch, overlap)
        evaluator = Evaluator(dataset, settings.detect_nms.score_threshold, settings.max_scored)
        with create_progress_bar("validating", sum(map(len, groups))) as bar, closing(results):
            for index, (detections, ap_detections) in results:
                evaluator.process(index, self._map_classes(ap_detections), self._map_classes(detections))
                bar.update()
        return evaluator

    def build_predictor(self) -> Predictor:
        """Return the predictor of `run`, whose extra NMS is the one for AP."""
        settings = self.settings
        max_shape = settings.imgsz, settings.imgsz
        return Predictor(
            self.backend,
            settings.detect_nms,
            max_shape,
            MARGIN_STRIDES,
            settings.batch_size,
            settings.thread_count,
            settings.tiling,
            seconds=self.seconds,
            extra_nms=(settings.nms,),
        )

    def _map_classes(self, detections: Detections) -> Detections:
        class_map = self.settings.class_map
        class_id = detections.class_id if class_map is None else class_map[detections.class_id]
        return replace(detections, class_id=class_id, names=self.dataset.names)

    def _read_image(self, index: int, shape: Shape) -> Image:
        """Decode an image at `shape`, or at full size for a model whose input must not be antialiased."""
        return self.dataset.read_image(index, shape if self.backend.info.antialias else self.dataset.get_shape(index))

    def _build_requests(self, predictor: Predictor) -> list[InferenceRequest]:
        """Return one request per image, grouped by input shape so that batches are full."""
        by_canvas: dict[Shape, list[InferenceRequest]] = defaultdict(list)
        for index in range(len(self.dataset)):
            request = InferenceRequest(index, self.dataset.get_shape(index), partial(self._read_image, index))
            by_canvas[predictor.get_letterbox(request.shape).canvas_shape].append(request)
        return [request for requests in by_canvas.values() for request in requests]


def apply_class_map(settings: EvalSettings, info: ModelInfo, dataset: Dataset, merge: bool = False) -> EvalSettings:
    """Return `settings` with a `class_map` from the classes of `info` to those of `dataset`.

    With `merge`, every class maps to class 0 and NMS is class-agnostic.

    Raises:
        YolocsError: If the classes cannot be matched, or the model has none of the labeled classes.
    """
    if merge:
        nms = replace(settings.nms, multi_label=False, agnostic=True)
        return replace(settings, nms=nms, class_map=np.zeros(len(info.names), np.int64))
    class_map = _build_class_map(info.names, dataset.names)
    pairs = ((name, dataset.names[index]) for name, index in zip(info.names, class_map, strict=True) if index >= 0)
    if renamed := [f"{name} as {dataset_name}" for name, dataset_name in pairs if name != dataset_name]:
        log.warning(f"the class names differ, so they are matched by position: {format_names(renamed)}")
    scored_classes = None if (class_map >= 0).all() else tuple(np.flatnonzero(class_map >= 0).tolist())
    settings = replace(settings, nms=replace(settings.nms, classes=scored_classes), class_map=class_map)
    if unscored := [dataset.names[index] for index in settings.find_unscored_classes(dataset)]:
        if len(unscored) == np.count_nonzero(dataset.class_counts):
            raise YolocsError(
                f"the model has none of the classes that are labeled in the dataset: {format_names(unscored)}. "
                f"Its classes are: {format_names(info.names)}"
            )
        log.warning(f"the model lacks these classes of the dataset, so they are not scored: {format_names(unscored)}")
    return settings


def _build_class_map(model_names: tuple[str, ...], dataset_names: tuple[str, ...]) -> Array:
    """Return the dataset's class index for each of the model's classes, or -1."""
    try:
        model_indices = match_classes(dataset_names, model_names, "the dataset", "the model")
    except YolocsError:  # The dataset has classes that the model lacks.
        dataset_indices = find_class_indices(model_names, dataset_names)
        if set(dataset_indices) == {None}:
            raise
        return np.array([-1 if index is None else index for index in dataset_indices])
    class_map = np.full(len(model_names), -1)
    class_map[model_indices] = np.arange(len(dataset_names))
    return class_map
