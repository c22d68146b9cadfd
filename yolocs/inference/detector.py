"""`yolocs.Detector`, which loads a model and detects objects in images, videos and streams."""

import os
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, Unpack, overload

from yolocs.config.command_settings import DetectorConfig
from yolocs.config.detect_settings import DetectConfig
from yolocs.inference.backends import open_backend, resolve_input_shape, resolve_nms, resolve_weights_path
from yolocs.inference.predictor import InferenceRequest, Predictor, get_default_imgsz, peek_items, resolve_tiling
from yolocs.inference.results import Detections
from yolocs.inference.source_images import ImageInput, SourceImage, expand_batch, make_file_names, open_image_input
from yolocs.inference.thresholds import resolve_thresholds
from yolocs.io.frame_reader import DECODE_THREADS, read_frames
from yolocs.io.sources import Frame, Input, find_inputs
from yolocs.ops.letterbox import MARGIN_STRIDES
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.log import log
from yolocs.runtime.plugins import load_plugins
from yolocs.runtime.threads import prefetch_map
from yolocs.structures import Image

if TYPE_CHECKING:
    from yolocs.config.keywords import DetectorKeywords

_ADJUSTABLE_SETTINGS = {
    alias: field.name
    for field in fields(DetectorConfig)
    if field.name in ("conf_thres", "iou_thres", "max_det", "classes", "agnostic_nms")
    or field.name in ("imgsz", "tile", "tile_overlap", "batch_size")
    for alias in (field.name, *field.metadata["aliases"])
}
"""Maps each name and alias of a setting that can change after loading to its `DetectorConfig` field."""
_FIXED_SETTING_MESSAGE = "{} is fixed once the model is loaded; pass it to Detector(...)"
_PUBLIC_ATTRIBUTES = ("weights", "backend", "names")
_FrameResults = Generator[tuple[Frame, Detections]]


class Detector:
    """A checkpoint or an export, loaded for inference. `weights` defaults to the latest run's best.pt.

    The keywords are `detect`'s flags for the model: `imgsz`, `conf`, `iou`, `max_det`, `classes`, `agnostic_nms`,
    `tile`, `tile_overlap`, `batch_size`, `augment`, `half`, `int8`, `device`, `runtime`, `cuda_graphs`, `data` and
    `plugin`. The first nine can also be passed to a single call, or set as attributes. `conf` is a number, a mapping
    from class to number, or the path of a metrics.json. `names` holds the class names.

    Example:
        detector = yolocs.Detector("best.pt", conf=0.4)
        detector.iou = 0.6
    """

    _is_short_job = False

    def __init__(self, weights: str | os.PathLike[str] = "", **settings: "Unpack[DetectorKeywords]") -> None:
        config = DetectorConfig.from_dict({**settings, "weights": weights})
        load_plugins(config.plugin)
        self.weights = resolve_weights_path(config.weights)
        self.backend = open_backend(self.weights, config, self._is_short_job)
        self.names = _load_class_names(config, self.backend.info.names) if config.data else self.backend.info.names
        self._set_config(config)

    def __setattr__(self, name: str, value: Any) -> None:
        """Validate and apply an adjustable setting. Reject unknown names, unless a subclass may have defined them."""
        if name in _ADJUSTABLE_SETTINGS:
            self._set_config(replace(self._config, **{_ADJUSTABLE_SETTINGS[name]: value}))
        elif name in _PUBLIC_ATTRIBUTES or name.startswith("_") or type(self) is not Detector:
            super().__setattr__(name, value)
        elif name in vars(self._config):
            raise AttributeError(_FIXED_SETTING_MESSAGE.format(name))
        else:
            raise AttributeError(str(make_unknown_name_error("attribute", name, _ADJUSTABLE_SETTINGS)))

    def __getattr__(self, name: str) -> Any:
        if name in _ADJUSTABLE_SETTINGS:
            return getattr(self._config, _ADJUSTABLE_SETTINGS[name])
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    @overload
    def __call__(
        self, pictures: list[Any] | tuple[Any, ...], *, bgr: bool = False, **settings: Any
    ) -> list[Detections]: ...
    @overload
    def __call__(self, pictures: ImageInput, *, bgr: bool = False, **settings: Any) -> Detections | Any: ...
    def __call__(self, pictures: Any, *, bgr: bool = False, **settings: Any) -> Detections | list[Detections]:
        """Detect objects in an image: a path, a URL, a file's bytes, a PIL image, an array or a tensor.

        A list, a directory or a 4-dimensional batch returns a list of `Detections`. Arrays and tensors are RGB; pass
        `bgr=True` for OpenCV's channel order. `settings` override the detector's settings for this call.

        Example:
            detections = detector("street.jpg", conf=0.1)
            first, second = detector(["street.jpg", "street.jpg"])
        """
        predictor, batch = self.build_predictor(**settings), expand_batch(pictures)
        open_image = partial(open_image_input, bgr=bgr, intensity_range=self.backend.info.intensity_range)
        if batch is None:
            return self._detect_image(*open_image(pictures, make_file_names([pictures])[0]), predictor)
        named = zip(batch, make_file_names(batch), strict=True)
        return self.detect_decoded(prefetch_map(lambda pair: open_image(*pair), named, DECODE_THREADS), predictor)

    def video(
        self, source: str | os.PathLike[str] | int, stride: int = 1, track: bool = False, **settings: Any
    ) -> _FrameResults:
        """Yield `(frame, detections)` for every `stride`-th frame. A live stream always yields its latest frame.

        With `track=True`, the detections pass through a `Tracker`, which sets their `tracker_id`.

        Example:
            for frame, detections in detector.video("street.mp4", stride=2):
                print(frame.number, detections.class_name)
        """
        inputs, intensity_range = find_inputs(str(source)), self.backend.info.intensity_range
        frames = read_frames(inputs, stride, DetectConfig.reconnect_seconds, _raise_error, intensity_range)
        return self.detect_frames(frames, track, **settings)

    def detect_frames(self, frames: Iterable[Frame], track: bool = False, **settings: Any) -> _FrameResults:
        """Yield `(frame, detections)` for each of `frames`. `track` and `settings` are as for `video`."""
        self.build_predictor(**settings)  # raises for invalid settings now, before the generator starts
        if track:
            return self._track_frames(frames, settings)
        return self._detect_frames(frames, lambda: self.build_predictor(**settings))

    def build_predictor(self, **settings: Any) -> Predictor:
        """Build a `Predictor` from the detector's settings, overridden by `settings`."""
        overrides = DetectorConfig.resolve_aliases(settings)
        if fixed := [name for name in overrides if name not in _ADJUSTABLE_SETTINGS]:
            raise YolocsError(_FIXED_SETTING_MESSAGE.format(fixed[0]))
        config = replace(self._config, **overrides) if overrides else self._config
        is_overridden = config.conf_thres != self._config.conf_thres
        return self._build_from_config(
            config, resolve_thresholds(config.conf_thres, self.names) if is_overridden else self._thresholds
        )

    def detect_decoded(self, images: Iterable[tuple[SourceImage, Image]], predictor: Predictor) -> list[Detections]:
        """Detect objects in decoded `images`, which are results of `open_image_input`."""
        return [detections for _, detections in self._run_predictor(((None, *pair) for pair in images), predictor)]

    def _set_config(self, config: DetectorConfig) -> None:
        thresholds = resolve_thresholds(config.conf_thres, self.names)
        self._build_from_config(config, thresholds)  # raises for settings that this model does not support
        self._config, self._thresholds = config, thresholds

    def _build_from_config(self, config: DetectorConfig, thresholds: tuple[float, ...]) -> Predictor:
        info = self.backend.info
        tiling = resolve_tiling(config, info)
        info = replace(info, imgsz=get_default_imgsz(tiling, info))
        max_shape = resolve_input_shape(config.imgsz, info, self.weights)
        classes = None if config.classes is None else tuple(map(self._get_class_index, config.classes))
        nms = NonMaxSuppression(
            *(min(thresholds), config.iou_thres, config.max_det),
            agnostic=config.agnostic_nms,
            classes=classes,
            class_thresholds=thresholds if min(thresholds) < max(thresholds) else None,
        )
        nms_flags = {"score_threshold": "conf_thres", "iou_threshold": "iou_thres", "max_detections": "max_det"}
        overrides = {key: getattr(nms, key) for key, name in nms_flags.items() if config.list_changed_flags(name)}
        nms = resolve_nms(self.backend, nms, overrides)
        return Predictor(self.backend, nms, max_shape, MARGIN_STRIDES, config.batch_size, tiling=tiling)

    def _track_frames(self, frames: Iterable[Frame], settings: dict[str, Any]) -> _FrameResults:
        """Detect down to `LOW_CONFIDENCE`, and track with one `Tracker` for each `Frame.sequence`."""
        from yolocs.inference.tracking.tracker import LOW_CONFIDENCE, Tracker  # SciPy is slow to import

        predictor = self.build_predictor(**settings)
        nms = predictor.nms
        conf = nms.class_thresholds or nms.score_threshold
        nms = replace(nms, score_threshold=min(nms.score_threshold, LOW_CONFIDENCE), class_thresholds=None)
        predictor = replace(predictor, nms=nms)
        trackers: dict[Input | None, Tracker] = defaultdict(lambda: Tracker(conf))
        with closing(self._detect_frames(frames, lambda: predictor)) as results:
            for frame, detections in results:
                yield frame, trackers[frame.sequence].update(detections)

    def _detect_frames(self, frames: Iterable[Frame], get_predictor: Callable[[], Predictor]) -> _FrameResults:
        """Call `get_predictor` once for files, and per frame for streams, where settings may change meanwhile."""
        is_live, frames = peek_items(iter(frames), 1, lambda head: any(frame.input.kind == "stream" for frame in head))
        if is_live:  # prefetching would only add latency
            for frame in frames:
                yield frame, self._detect_image(SourceImage.from_frame(frame), frame.image, get_predictor())
        else:
            tagged_images = ((frame, SourceImage.from_frame(frame), frame.image) for frame in frames)
            yield from self._run_predictor(tagged_images, get_predictor())

    def _detect_image(self, source: SourceImage, image: Image, predictor: Predictor) -> Detections:
        ((_, detections),) = self._run_predictor([(None, source, image)], predictor, overlap=bool(predictor.tiling))
        return detections

    def _run_predictor(
        self, tagged_images: Iterable[tuple[Any, SourceImage, Image]], predictor: Predictor, overlap: bool = True
    ) -> Iterator[tuple[Any, Detections]]:
        """Yield `(tag, detections)` for each `(tag, source, image)`, in order."""
        requests = (InferenceRequest.from_image((tag, source), image) for tag, source, image in tagged_images)
        with closing(predictor.run(predictor.group_requests(requests), overlap=overlap)) as results:
            for (tag, source), result in results:
                yield tag, Detections(result.xyxy, result.confidence, result.class_id, self.names, source_image=source)

    def _get_class_index(self, name: str) -> int:
        """Resolve a value of `--classes`. A valid class index takes precedence over a numeric class name."""
        if name.isdecimal() and int(name) < len(self.names):
            if name in self.names and self.names[int(name)] != name:
                log.warning(
                    f"--classes {name} is taken as a number, which is the class '{self.names[int(name)]}'; "
                    f"the class named '{name}' is number {self.names.index(name)}"
                )
            return int(name)
        if name in self.names:
            return self.names.index(name)
        if name.isdecimal():
            raise YolocsError(f"--classes {name}: the model's classes are 0 to {len(self.names) - 1}")
        raise make_unknown_name_error("class", name, self.names)


class ShortJobDetector(Detector):
    """A `Detector` for a few images, which uses the CPU runtime that starts soonest."""

    _is_short_job = True


def _load_class_names(config: DetectorConfig, model_names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the class names of `config.data` if `model_names` are placeholders, and otherwise `model_names`."""
    from yolocs.data.discovery.dataset_yaml import make_placeholder_names
    from yolocs.data.discovery.locate import locate_dataset

    if model_names != make_placeholder_names(len(model_names)):
        if not config.int8:
            log.info(f"The model has class names of its own, so none are taken from {config.data}.")
        return model_names
    names = locate_dataset(config.data).names
    if len(names) != len(model_names):
        raise YolocsError(f"the model has {len(model_names)} classes, and {config.data} names {len(names)}")
    return names


def _raise_error(error: YolocsError) -> NoReturn:
    raise error
