"""The data structures that the packages share, and that the public API returns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch
    from torch import Tensor

Array = NDArray[Any]
Image = NDArray[Any]
"""A (height, width, 3) RGB uint8 array."""
Shape = tuple[int, int]
"""Height and width in pixels."""

PAD_VALUE = 114
"""The gray value of padding, in all three channels."""
UNKNOWN = "unknown"


class Provenance(NamedTuple):
    """One source of a model's weights. The field names are stored in checkpoints and exports."""

    name: str
    """A file name, or the name of a model on the Hugging Face hub."""
    licence: str = UNKNOWN
    sha256: str = ""
    """The file's SHA-256, or "" if the source is not a file."""


ProvenanceChain = tuple[Provenance, ...] | None
"""A model's sources, most recent first. It is empty after training from scratch, and None if unrecorded."""


def provenance_to_dict(provenance: ProvenanceChain) -> dict[str, Any]:
    """Return the `started_from` entry that stores `provenance`, or an empty dictionary if it is None."""
    return {} if provenance is None else {"started_from": [source._asdict() for source in provenance]}


def provenance_from_dict(stored: Mapping[str, Any]) -> ProvenanceChain:
    """Parse the `started_from` entry of `stored`, or return None if there is none."""
    if "started_from" not in stored:
        return None
    return tuple(Provenance(*(str(entry[key]) for key in Provenance._fields)) for entry in stored["started_from"])


def format_provenance(provenance: Iterable[Provenance]) -> str:
    """Format the names and licenses in `provenance` for the console, or return "scratch" if it is empty."""
    return ", ".join(f"{source.name} (licence: {source.licence})" for source in provenance) or "scratch"


class IntensityRange(NamedTuple):
    """The pixel values of a high-bit-depth image that map to 0 and 255."""

    black: float
    white: float


@dataclass(frozen=True, eq=False)
class Detections:
    """The objects detected in one image, by decreasing score. It can be indexed like an array.

    This class holds only the arrays. The public `inference.results.Detections` adds drawing and saving.
    """

    xyxy: Array
    """(n, 4) left, top, right and bottom, in pixels of the original image."""
    confidence: Array
    """(n,) scores from 0 to 1."""
    class_id: Array
    """(n,) class indices."""
    names: tuple[str, ...] = ()
    """The model's class names, which `class_id` indexes."""
    tracker_id: Array | None = None
    """(n,) track ids, from 1, or None unless a `Tracker` returned these detections."""

    def __post_init__(self) -> None:
        count = len(self.xyxy)
        shapes = (self.xyxy.shape, self.confidence.shape, self.class_id.shape)
        if shapes != ((count, 4), (count,), (count,)):
            raise ValueError(f"xyxy, confidence and class_id must have shapes (n, 4), (n,) and (n,), not {shapes}")
        if self.tracker_id is not None and self.tracker_id.shape != (count,):
            raise ValueError(f"tracker_id must have shape ({count},), not {self.tracker_id.shape}")

    @property
    def class_name(self) -> list[str]:
        """Each object's class name, or its class index as a string if `names` is empty."""
        return [self.names[index] if self.names else str(index) for index in self.class_id.tolist()]

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, selection: Any) -> Self:
        indices = np.atleast_1d(np.arange(len(self))[selection])
        ids = None if self.tracker_id is None else self.tracker_id[indices]
        return replace(
            self,
            xyxy=self.xyxy[indices],
            confidence=self.confidence[indices],
            class_id=self.class_id[indices],
            tracker_id=ids,
        )

    def __iter__(self) -> Iterator[tuple[Array, float, int]]:
        """Yield `(xyxy, confidence, class_id)` for each object."""
        return zip(self.xyxy, self.confidence.tolist(), self.class_id.tolist(), strict=True)


class Batch(NamedTuple):
    """One training batch."""

    images: "Tensor"
    """(batch, height, width, 3) RGB uint8."""
    targets: "Tensor"
    """(slots, 6): image index, class, and cx, cy, w and h as fractions of the image. Padding slots are zero."""
    hsv_gains: "Tensor"
    """(batch, 3) factors for each image's hue, saturation and value, not yet applied to `images`."""
    crops_per_image: int = 1
    """The number of entries in `images` that count as one dataset image."""

    @property
    def size(self) -> int:
        """The number of dataset images, which is what `--batch-size` counts."""
        return len(self.images) // self.crops_per_image

    def to(self, device: "torch.device") -> "Batch":
        """Copy the tensors to `device` without blocking."""
        images, targets, gains = (tensor.to(device, non_blocking=True) for tensor in self[:3])
        return Batch(images, targets, gains, self.crops_per_image)


@dataclass(frozen=True)
class ModelInfo:
    """The metadata that is needed to run a model, for checkpoints and exports alike."""

    names: tuple[str, ...]
    imgsz: int
    """The long side of the training images, in pixels."""
    data: str = ""
    """The `--data` value of the training run, or "" if it is unknown."""
    category_ids: tuple[int, ...] = ()
    """Each class's id in COCO results, if the training labels had ids."""
    intensity_range: IntensityRange | None = None
    """The range of the high-bit-depth training images. If None, each such image is scaled by its own range."""
    holdout: str | None = None
    """The record of the held-out images, if the dataset has no val split. None if the file has no such record."""
    tile: int = 0
    """The side of the training tiles, in pixels of the original images, or 0 for whole images."""
    provenance: ProvenanceChain = None
    stride: int = 0
    """The input's height and width must be multiples of this. It is 0 until a checkpoint's model is built."""
    fixed_shape: Shape | None = None
    """The only input shape that an export accepts."""
    min_input_pixels: int = 0
    """The smallest input area that a dynamic export accepts. A smaller input is padded to it."""
    antialias: bool = True
    """Whether a large reduction averages every pixel. Ultralytics' models expect one bilinear interpolation."""
    nms_iou: float | None = None
    """The default NMS IoU threshold, if the model's output needs no further NMS. A value of 1 removes no box."""

    def to_dict(self) -> dict[str, Any]:
        """Return the entries that checkpoints and exports both store, as docs/files.md specifies them."""
        preprocessing = {"imgsz": self.imgsz, "color": "RGB", "divisor": 255, "fill": PAD_VALUE}
        preprocessing |= {"levels": list(self.intensity_range)} if self.intensity_range else {}
        preprocessing |= {"tile": self.tile} if self.tile else {}
        stored = {"names": list(self.names), "category_ids": list(self.category_ids), "preprocessing": preprocessing}
        return {**stored, "data": self.data, "hold_out": self.holdout, **provenance_to_dict(self.provenance)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Invert `to_dict`. Only `names` and the image size are required, which is all that YOLOv5 records."""
        preprocessing = stored["preprocessing"]
        return cls(
            names=tuple(stored["names"]),
            imgsz=preprocessing["imgsz"],
            data=stored.get("data", ""),
            category_ids=tuple(stored.get("category_ids", ())),
            intensity_range=IntensityRange(*preprocessing["levels"]) if "levels" in preprocessing else None,
            holdout=stored.get("hold_out"),
            tile=preprocessing.get("tile", 0),
            provenance=provenance_from_dict(stored),
        )
