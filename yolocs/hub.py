"""The model that `torch.hub.load` returns: a `Detector` with the attributes, columns and shapes of YOLOv5's hub API."""

import copy
import os
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import cv2
import numpy as np
import PIL.Image
import torch
from torch import Tensor

from yolocs.config.command_settings import DetectorConfig
from yolocs.config.detect_settings import DetectConfig
from yolocs.inference.backends.pytorch import TorchBackend
from yolocs.inference.detector import Detector
from yolocs.inference.results import BOX_COLUMNS, Detections, crop_boxes, format_class_counts, save_crops, to_data_frame
from yolocs.inference.source_images import expand_batch, make_file_names, open_image_input
from yolocs.ops.boxes import clip_boxes, cxcywh_to_xyxy
from yolocs.ops.letterbox import Letterbox, round_up_to_stride
from yolocs.runtime.errors import make_unknown_name_error
from yolocs.runtime.files import format_path
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.run_directories import create_run_directory
from yolocs.structures import Array, Image, Shape

CROP_GAIN, CROP_PAD = 1.02, 10
"""A crop's width and height are those of its box, times `CROP_GAIN`, plus `CROP_PAD` pixels."""
_LOAD_LOCK = threading.Lock()


class HubModel:
    """A callable detector, configured by `conf`, `iou`, `classes`, `agnostic`, `multi_label`, `max_det` and `amp`."""

    conf, iou, max_det = DetectorConfig.conf_thres, DetectorConfig.iou_thres, DetectorConfig.max_det
    classes: Any = None
    agnostic = multi_label = amp = False

    def __init__(self, path: str | os.PathLike[str], **settings: Any) -> None:
        self._settings: dict[str, Any] = {"weights": path, "half": False, **settings, "augment": False}
        detector = Detector(**self._settings)
        self._detectors = {False: detector}
        """Keyed by `augment`. The augmenting detector is created by the first call that needs it."""
        self.conf, self.iou, self.max_det = detector.conf, detector.iou, detector.max_det
        self.classes, self.agnostic = detector.classes, detector.agnostic_nms
        self.names = dict(enumerate(detector.names))

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = ("conf", "iou", "classes", "agnostic", "multi_label", "max_det", "amp", "names")
        if name not in attributes and not name.startswith("_"):
            raise AttributeError(str(make_unknown_name_error("attribute", name, attributes)))
        if name == "amp":
            self._reload_detector(half=bool(value))
        super().__setattr__(name, value)

    @property
    def stride(self) -> int:
        """The model's largest stride, in pixels."""
        return self._detectors[False].backend.info.stride

    def __call__(self, ims: Any, size: int | tuple[int, int] | None = None, augment: bool = False) -> "HubResults":
        """Detect objects in `ims`.

        Args:
            ims: An image or a list of images, as for `Detector`.
            size: The long side of the model's input, in pixels. The default is the training size.
            augment: Whether to use test-time augmentation.
        """
        detector = self._get_detector(bool(augment))
        start, info = time.perf_counter(), detector.backend.info
        sources = [ims] if (batch := expand_batch(ims)) is None else batch
        named = zip(sources, make_file_names(sources), strict=True)
        decoded = [open_image_input(source, name, False, info.intensity_range) for source, name in named]
        options = {"conf": self.conf, "iou": self.iou, "classes": self.classes, "max_det": self.max_det}
        predictor = detector.build_predictor(**options, agnostic_nms=self.agnostic, **({"imgsz": size} if size else {}))
        predictor = replace(predictor, nms=replace(predictor.nms, multi_label=self.multi_label))
        if decoded and not info.fixed_shape and not predictor.tiling:
            shapes = [source.shape for source, _ in decoded]
            canvas = _compute_shared_canvas(shapes, size or predictor.max_shape, info.stride)
            predictor = replace(predictor, letterbox_factory=lambda shape: _HubLetterbox.from_canvas(shape, canvas))
        names = tuple(self.names[index] for index in range(len(info.names)))
        results = [replace(result, names=names) for result in detector.detect_decoded(decoded, predictor)]
        seconds = time.perf_counter() - start
        model, nms = predictor.seconds["model"], predictor.seconds["nms"]
        times = tuple(1000 * part / max(len(results), 1) for part in (max(0, seconds - model - nms), model, nms))
        return HubResults(results, [image.copy() for _, image in decoded], dict(enumerate(names)), times)

    def to(self, device: Any) -> Self:
        """Reload the model on `device`."""
        return self._reload_detector(device=str(device))

    def cpu(self) -> Self:
        """Reload the model on the CPU."""
        return self.to("cpu")

    def cuda(self, device: int = 0) -> Self:
        """Reload the model on the GPU with index `device`."""
        return self.to(device)

    def half(self) -> Self:
        """Reload the model in FP16."""
        return self._reload_detector(half=True)

    def float(self) -> Self:
        """Reload the model in FP32."""
        return self._reload_detector(half=False)

    def eval(self) -> Self:
        """Do nothing, since the model is always in evaluation mode."""
        return self

    def _reload_detector(self, **settings: Any) -> Self:
        """Reload the model if `settings`, which are fixed at load time, differ from the current ones."""
        with _LOAD_LOCK:
            if (merged := self._settings | settings) != self._settings:
                self._settings, self._detectors = merged, {False: Detector(**merged)}
        return self

    def _get_detector(self, augment: bool) -> Detector:
        if detector := self._detectors.get(augment):
            return detector
        with _LOAD_LOCK:
            if augment not in self._detectors:
                self._detectors[augment] = self._create_augmenting_detector()
            return self._detectors[augment]

    def _create_augmenting_detector(self) -> Detector:
        """Create a detector on the torch backend, which alone can augment. Share the weights if torch has them."""
        detector = copy.copy(self._detectors[False])
        if not isinstance(detector.backend, TorchBackend):
            settings: dict[str, Any] = self._settings | {"augment": True}
            return Detector(**settings)
        detector.backend = backend = copy.copy(detector.backend)
        backend.augment = True
        return detector


class HubResults:
    """The results of one call. `xyxy`, `xywh`, `xyxyn` and `xywhn` hold one (n, 6) tensor per image: box, score, class.

    `pred` and `xyxy` are the same mutable list. All other attributes and methods reflect edits to it.
    """

    def __init__(
        self, results: list[Detections], ims: list[Image], names: dict[int, str], t: tuple[float, ...]
    ) -> None:
        self.ims, self.names, self.n = ims, names, len(results)
        self._source_images, self._detections = ims, results
        self.files = [result.source_image.name for result in results if result.source_image]
        self.t = t
        """Milliseconds per image for preprocessing, the forward pass and NMS."""
        self.pred = [_to_tensor(result, "xyxy") for result in results]
        self._pred_snapshots = [tensor.numpy().copy() for tensor in self.pred]
        self._converted_tensors: dict[str, list[Tensor]] = {}

    @property
    def xyxy(self) -> list[Tensor]:
        return self.pred

    @xyxy.setter
    def xyxy(self, tensors: list[Tensor]) -> None:
        self.pred = tensors

    @property
    def xywh(self) -> list[Tensor]:
        return self._get_tensors("xywh")

    @property
    def xyxyn(self) -> list[Tensor]:
        return self._get_tensors("xyxyn")

    @property
    def xywhn(self) -> list[Tensor]:
        return self._get_tensors("xywhn")

    @property
    def detections(self) -> list[Detections]:
        """One `Detections` per image, including any edits to `pred`."""
        self._apply_edits()
        return self._detections

    def pandas(self) -> SimpleNamespace:
        """Return a namespace with `xyxy`, `xywh`, `xyxyn` and `xywhn` as lists of DataFrames."""
        tables = {key: [to_data_frame(result, key) for result in self.detections] for key in BOX_COLUMNS}
        return SimpleNamespace(**tables, names=self.names, files=self.files)

    def render(self, labels: bool = True) -> list[Image]:
        """Replace `ims` with annotated copies of the source images, and return it."""
        self.ims = [result.plot(image, labels=labels) for result, image in self._zip_images()]
        return self.ims

    def show(self, labels: bool = True) -> None:
        """Open each annotated image in the system's image viewer."""
        for result, image in self._zip_images():
            PIL.Image.fromarray(result.plot(image, labels=labels)).show()

    def save(self, labels: bool = True, save_dir: Any = None, exist_ok: bool = False) -> None:
        """Write the annotated images to `save_dir`, which gets a numeric suffix if it exists, unless `exist_ok`."""
        directory = _create_save_directory(save_dir, exist_ok)
        for result, image in self._zip_images():
            result.save(directory, image, labels=labels)
        print(f"Saved to {format_path(directory)}")

    def crop(self, save: bool = True, save_dir: Any = None, exist_ok: bool = False) -> list[dict[str, Any]]:
        """Crop each detection, lowest score first. With `save`, also write the crops under `save_dir`.

        Returns:
            One dictionary per detection, with `box`, `conf`, `cls`, `label`, and the BGR pixels as `im`.
        """
        directory, entries = OutputDirectory(_create_save_directory(save_dir, exist_ok)) if save else None, []
        for result, image, file in zip(self.detections, self._source_images, self.files, strict=True):
            padded_boxes = result.xywh * [1, 1, CROP_GAIN, CROP_GAIN] + [0, 0, CROP_PAD, CROP_PAD]
            crops = crop_boxes(image, np.trunc(cxcywh_to_xyxy(padded_boxes)))
            if directory:
                save_crops(directory, Path(file).stem, crops, result.class_name)
            objects = list(zip(_to_tensor(result, "xyxy"), result.class_name, crops, strict=True))
            for (*box, score, class_id), name, crop in reversed(objects):
                entry = {"box": box, "conf": score, "cls": class_id, "label": f"{name} {score:.2f}"}
                entries.append(entry | {"im": crop[..., ::-1].copy()})
        if directory:
            print(f"Saved to {format_path(directory.path)}")
        return entries

    def tolist(self) -> list["HubResults"]:
        """Split into one `HubResults` per image."""
        return [HubResults([result], [image], self.names, self.t) for result, image in self._zip_images()]

    def print(self) -> None:
        """Print each image's class counts, and the timings."""
        print(self)

    def _zip_images(self) -> Iterator[tuple[Detections, Image]]:
        return zip(self.detections, self._source_images, strict=True)

    def _apply_edits(self) -> None:
        """Rebuild the detections of each image whose tensor in `pred` has changed."""
        for index, (edited, previous) in enumerate(zip(self.pred, self._pred_snapshots, strict=True)):
            tensor = torch.stack(edited) if isinstance(edited, list) and edited else torch.as_tensor(edited)
            array = tensor.float().numpy(force=True).reshape(-1, previous.shape[1])
            if not np.array_equal(array, previous):
                self._pred_snapshots[index] = array = array.copy()
                self._detections[index] = replace(
                    self._detections[index], xyxy=array[:, :4], confidence=array[:, 4], class_id=array[:, 5].astype(int)
                )
                self._converted_tensors.clear()

    def _get_tensors(self, box_format: str) -> list[Tensor]:
        detections = self.detections
        if box_format not in self._converted_tensors:
            self._converted_tensors[box_format] = [_to_tensor(result, box_format) for result in detections]
        return self._converted_tensors[box_format]

    def __len__(self) -> int:
        return self.n

    def __repr__(self) -> str:
        lines = [
            f"image {position}/{self.n}: {image.shape[0]}x{image.shape[1]} {format_class_counts(result)}"
            for position, (result, image) in enumerate(zip(self.detections, self.ims, strict=True), 1)
        ]
        timings = "Per image: {:.1f} ms to prepare, {:.1f} ms in the model, {:.1f} ms in NMS".format(*self.t)
        return "\n".join([*lines, timings])


class _HubLetterbox(Letterbox):
    """A letterbox with YOLOv5's resampling and rounding. On large images, `Letterbox` differs by a few pixels."""

    def apply(self, image: Image) -> Image:
        return super().apply(cv2.resize(image, self.content_shape[::-1]))

    def to_source(self, boxes: Array) -> Array:
        source, canvas = np.array(self.source_shape[::-1]), np.array(self.canvas_shape[::-1])
        scale = (canvas / source).min()
        return clip_boxes(((boxes - np.tile(canvas - scale * source, 2) / 2) / scale).astype(boxes.dtype), *source)


def _compute_shared_canvas(shapes: list[Shape], size: int | Shape, stride: int) -> Shape:
    """Compute one input shape for all `shapes` at the long side `size`, as YOLOv5 does. Padding affects the boxes."""
    scaled = np.array(shapes) * (np.max(size) / np.max(shapes, axis=1, keepdims=True))
    height, width = scaled.astype(int).clip(1).max(axis=0).tolist()
    return round_up_to_stride(height, stride), round_up_to_stride(width, stride)


def _to_tensor(detections: Detections, box_format: str) -> Tensor:
    """Return an (n, 6) float32 tensor: the box in `box_format`, the score and the class index."""
    columns = [getattr(detections, box_format), detections.confidence, detections.class_id]
    return torch.from_numpy(np.column_stack(columns)).float()


def _create_save_directory(save_dir: Any, exist_ok: bool) -> Path:
    path = Path(save_dir or Path(DetectConfig.project, DetectConfig.name)).expanduser().absolute()
    return create_run_directory(str(path.parent), path.name, exist_ok)
