"""`yolocs.Detections`, and its conversion to crops, records, tables and text."""

import io
import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from yolocs import structures
from yolocs.config.detect_settings import DetectConfig
from yolocs.inference.source_images import ImageInput, SourceImage, open_image_input
from yolocs.io.images.codec import get_writable_suffix, is_image_name, write_image
from yolocs.io.sources import Frame
from yolocs.io.text_outputs import make_crop_stem, sanitize_file_name
from yolocs.ops.boxes import xyxy_to_cxcywh
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.files import format_path
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.run_directories import create_run_directory
from yolocs.structures import Array, Image, Shape
from yolocs.visualization.drawing import draw_detections

_CORNER_COLUMNS, _CENTER_COLUMNS = ("xmin", "ymin", "xmax", "ymax"), ("xcenter", "ycenter", "width", "height")
BOX_COLUMNS = {"xyxy": _CORNER_COLUMNS, "xywh": _CENTER_COLUMNS, "xyxyn": _CORNER_COLUMNS, "xywhn": _CENTER_COLUMNS}
"""YOLOv5's DataFrame column names for each box format, which is an attribute of `Detections`."""
MAX_REPR_DETECTIONS = 10
NOTEBOOK_IMAGE_SIZE = 1280
_get_output_directory = lru_cache(maxsize=8)(OutputDirectory)
"""Cached, so that saving in a loop does not read the directory's manifest on every call."""


def crop_boxes(image: Image, boxes: Array) -> list[Image]:
    """Return a view of the pixels that each of the (n, 4) xyxy `boxes` touches. A box outside `image` has none."""
    corners = np.column_stack([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])]).clip(0).astype(int)
    return [image[top:bottom, left:right] for left, top, right, bottom in corners.tolist()]


def save_crops(directory: OutputDirectory, stem: str, crops: Sequence[Image], class_names: Sequence[str]) -> None:
    """Write each non-empty crop to `crops/CLASS/`, named after the `stem` of its source image."""
    counts: Counter[str] = Counter()
    for crop, class_name in zip(crops, map(sanitize_file_name, class_names), strict=True):
        if crop.size:
            counts[class_name.lower()] += 1
            crop_stem = make_crop_stem(stem, counts[class_name.lower()])
            save_image(directory, f"crops/{class_name}/{crop_stem}.jpg", crop)


def save_image(directory: OutputDirectory, name: str, image: Image) -> None:
    """Write the RGB `image` atomically to the relative path `name`, whose suffix selects the format."""
    with directory.stage_file(name) as path:
        write_image(path, image)


def to_records(detections: structures.Detections) -> list[dict[str, Any]]:
    """Convert to one JSON-serializable dictionary per detection."""
    records = [
        {
            "class_id": class_id,
            "class_name": name,
            "confidence": round(score, 5),
            "xyxy": [round(value, 2) for value in box.tolist()],
        }
        for (box, score, class_id), name in zip(detections, detections.class_name, strict=True)
    ]
    if detections.tracker_id is None:
        return records
    return [record | {"tracker_id": id} for record, id in zip(records, detections.tracker_id.tolist(), strict=True)]


def to_image_record(source: str, shape: Shape, detections: structures.Detections, **timing: float) -> dict[str, Any]:
    """Build one record of `predictions.jsonl`, for the image named `source` with the (height, width) `shape`."""
    return {"source": source, **timing, "width": shape[1], "height": shape[0], "detections": to_records(detections)}


def to_frame_record(frame: Frame, detections: structures.Detections) -> dict[str, Any]:
    """Build the record of `frame`, with its `frame` number and its time in `seconds` where it has them."""
    timing: dict[str, float] = {"frame": frame.number} if frame.number else {}
    timing |= {} if frame.input.kind == "image" else {"seconds": round(float(frame.seconds), 3)}
    return to_image_record(frame.input.label, (frame.image.shape[0], frame.image.shape[1]), detections, **timing)


def to_data_frame(detections: "Detections", box_format: str) -> Any:
    """Convert to a pandas DataFrame with YOLOv5's column names and types. `box_format` is a key of `BOX_COLUMNS`."""
    pandas = import_extra("pandas")
    columns = dict(zip(BOX_COLUMNS[box_format], getattr(detections, box_format).astype(np.float64).T, strict=True))
    columns |= {"confidence": detections.confidence.astype(np.float64), "class": detections.class_id.astype(np.int64)}
    columns["name"] = pandas.Series(detections.class_name, dtype=str)
    columns |= {} if detections.tracker_id is None else {"tracker_id": detections.tracker_id}
    return pandas.DataFrame(columns)


def format_class_counts(detections: structures.Detections) -> str:
    """Format the number of detections per class, most frequent first, such as "2 car, 1 bus"."""
    return ", ".join(f"{count} {name}" for name, count in Counter(detections.class_name).most_common()) or "nothing"


def format_detection_lines(detections: structures.Detections) -> list[str]:
    """Format one line for each of the first `MAX_REPR_DETECTIONS` detections, and the count of the rest."""
    records, lines = to_records(detections[:MAX_REPR_DETECTIONS]), []
    width = max((len(record["class_name"]) for record in records), default=0)
    for record in records:
        box = " ".join(f"{value:5.0f}" for value in record["xyxy"])
        track = f"  #{record['tracker_id']}" if "tracker_id" in record else ""
        lines.append(f"{record['class_name']:<{width}}  {record['confidence']:.2f}  [{box}]{track}")
    return lines if len(lines) == len(detections) else [*lines, f"and {len(detections) - len(lines):,} more"]


@dataclass(frozen=True, eq=False, repr=False)
class Detections(structures.Detections):
    """The objects detected in one image, sorted by descending score. It can be indexed like an array.

    Methods that need pixels use the source image, unless another is passed as `image`.

    Example:
        detections = detector("street.jpg")
        for box, score, class_id in detections[detections.confidence > 0.5]:
            print(box, score, detections.names[class_id])
    """

    source_image: SourceImage | None = field(default=None, kw_only=True)

    @property
    def xywh(self) -> Array:
        """(n, 4) center x, center y, width and height, in pixels."""
        return xyxy_to_cxcywh(self.xyxy)

    @property
    def xyxyn(self) -> Array:
        """`xyxy` as fractions of the image's width and height."""
        return self.xyxy / np.array(self._get_source_image().shape[::-1] * 2, np.float32)

    @property
    def xywhn(self) -> Array:
        """`xywh` as fractions of the image's width and height, as in YOLO label files."""
        return xyxy_to_cxcywh(self.xyxyn)

    def plot(
        self, image: ImageInput | None = None, *, labels: bool = True, scores: bool = True, thickness: int | None = None
    ) -> Image:
        """Draw the boxes on a copy of the image, and return it as an RGB array.

        `labels` and `scores` select the text beside each box. `thickness` is the line width in pixels.

        Example:
            pixels = detector("street.jpg").plot(scores=False, thickness=2)
        """
        return draw_detections(self._load_pixels(image).copy(), self, thickness, labels, scores)

    def save(self, path: str | os.PathLike[str] | None = None, image: ImageInput | None = None, **style: Any) -> Path:
        """Write `plot(image, **style)` to `path`, an image file or a directory, and return the file's path.

        With no `path`, the file is written to a new directory under `runs/detect`.

        Example:
            detector("street.jpg").save("boxes.jpg", labels=False)
        """
        annotated = self.plot(image, **style)
        file = Path(path).expanduser() if path else create_run_directory(DetectConfig.project, DetectConfig.name, False)
        if file.is_dir() or not is_image_name(file.name):
            file /= self._file_name
        elif get_writable_suffix(file.name) != file.suffix:
            raise YolocsError(f"{file.suffix} files cannot be written; save it as .jpg or .png")
        if self.source_image and self.source_image.path and file.resolve() == Path(self.source_image.path).resolve():
            raise YolocsError(f"the result would overwrite its source, {format_path(file)}; pass another path")
        save_image(_get_output_directory(file.parent.absolute()), file.name, annotated)
        return file

    def crop(self, folder: str | os.PathLike[str] | None = None, image: ImageInput | None = None) -> list[Image]:
        """Return each box's pixels as an RGB array. With `folder`, also write them to `crops/CLASS/` under it.

        Example:
            crops = detector("street.jpg").crop("objects")
        """
        crops = [crop.copy() for crop in crop_boxes(self._load_pixels(image), self.xyxy)]
        if folder is not None:
            output_directory = _get_output_directory(Path(folder).expanduser().absolute())
            save_crops(output_directory, Path(self._file_name).stem, crops, self.class_name)
        return crops

    def to_json(self) -> str:
        """Return a JSON list with one entry per detection, in the format of `detect --save-jsonl`.

        Example:
            print(detector("street.jpg").to_json())
        """
        return json.dumps(to_records(self))

    def to_pandas(self) -> Any:
        """Return a DataFrame with the columns xmin, ymin, xmax, ymax, confidence, class, name and any tracker_id.

        It requires the `pandas` extra.

        Example:
            counts = detector("street.jpg").to_pandas()["name"].value_counts()
        """
        return to_data_frame(self, "xyxy")

    def to_supervision(self) -> Any:
        """Convert to `supervision.Detections`, for that library's zones and annotators.

        Example:
            areas = detector("street.jpg").to_supervision().area
        """
        import supervision

        data: Any = {"class_name": np.array(self.class_name, str)}
        return supervision.Detections(
            self.xyxy, confidence=self.confidence, class_id=self.class_id, tracker_id=self.tracker_id, data=data
        )

    def __repr__(self) -> str:
        source = self.source_image
        location = " in {} ({}x{})".format(source.name, *source.shape[::-1]) if source else ""
        return "\n  ".join([f"Detections{location}: {format_class_counts(self)}", *format_detection_lines(self)])

    def _repr_jpeg_(self) -> bytes | None:
        """Encode a preview for notebooks. Without a source image, return None, so that they display `repr`."""
        try:
            preview = PIL.Image.fromarray(self.plot())
        except YolocsError:
            return None
        preview.thumbnail((NOTEBOOK_IMAGE_SIZE, NOTEBOOK_IMAGE_SIZE))
        preview.save(data := io.BytesIO(), "JPEG", quality=90)
        return data.getvalue()

    @property
    def _file_name(self) -> str:
        return self.source_image.name if self.source_image else "image0.jpg"

    def _get_source_image(self) -> SourceImage:
        if self.source_image is None:
            raise YolocsError("these detections were not made by a Detector, so they have no source image")
        return self.source_image

    def _load_pixels(self, image: ImageInput | None) -> Image:
        """Return the RGB pixels of `image`, or those of the source image if it is None."""
        return self._get_source_image().load() if image is None else open_image_input(image, "", False, None)[1]
