"""`Dataset`, the in-memory representation of a split, into which every label format is read."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from yolocs.data.issues import DatasetIssues
from yolocs.io.images.codec import read_resized
from yolocs.ops.boxes import xyxy_to_cxcywh
from yolocs.structures import Array, Detections, Image, IntensityRange, Shape

IMAGE_COLUMNS = ("paths", "ids", "shapes", "signatures")
OBJECT_COLUMNS = ("boxes", "classes", "areas", "annotation_types")
ARRAY_FIELDS = (*IMAGE_COLUMNS, *OBJECT_COLUMNS, "object_offsets", "points", "point_offsets")


class AnnotationType(IntEnum):
    """Only ordinary objects are trained on and counted. Evaluation ignores detections that match the other types."""

    ORDINARY = 0
    CROWD = 1
    DIFFICULT = 2


@dataclass(frozen=True)
class SourceSummary:
    """What one source contributes to a split of a joined dataset."""

    reference: str
    image_count: int
    is_held_out: bool
    classes: tuple[tuple[str, str | None, int], ...]
    """Per class: its name in the source, its joined name or None if it is dropped, and its object count."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """One split, stored as flat arrays with one element per image, object or polygon point.

    Loader processes share the arrays' memory, whereas reference counting would copy the pages of Python objects.
    """

    names: tuple[str, ...]
    category_ids: tuple[int, ...]
    """The id of each class in COCO results. Empty if the labels have no category ids."""

    paths: Array
    ids: Array
    """(images,) ids in COCO results, as JSON text, which preserves both integers and strings."""
    shapes: Array
    """(images, 2) height and width in pixels, after EXIF rotation."""
    signatures: Array
    """(images,) results of `compute_file_signature`, for finding copies."""
    object_offsets: Array
    """(images + 1,) offsets. Image i has the objects in `object_offsets[i]:object_offsets[i + 1]`."""

    boxes: Array
    """(objects, 4) xyxy in pixels."""
    classes: Array
    """(objects,) indices into `names`."""
    areas: Array
    """(objects,) areas in square pixels: the `area` of a COCO annotation that has one, or else that of the box."""
    annotation_types: Array
    """(objects,) values of `AnnotationType`."""
    point_offsets: Array
    """(objects + 1,) offsets. The polygon of object j is `points[point_offsets[j]:point_offsets[j + 1]]`."""
    points: Array
    """(points, 2) x and y in pixels, in the layout that `ops.polygons` describes."""

    issues: DatasetIssues = field(default_factory=DatasetIssues)
    intensity_range: IntensityRange | None = None
    """The range that maps high-bit-depth images to 8 bits. It must be that of the model which receives them."""
    directories: tuple[str, ...] = ()
    """The directories that contain the images and the per-image label files."""
    source_paths: tuple[str, ...] = ()
    """A short list of the files and directories that were read, for display."""
    holdout: str = ""
    """If the images were held out of the training split, the record that identifies them, which checkpoints store."""
    sources: tuple[SourceSummary, ...] = ()
    """Empty unless the dataset is joined, or its classes are remapped."""

    def __len__(self) -> int:
        return len(self.paths)

    def get_shape(self, image_index: int) -> Shape:
        """Return an image's height and width in pixels, after EXIF rotation."""
        return int(self.shapes[image_index, 0]), int(self.shapes[image_index, 1])

    def read_image(self, image_index: int, shape: Shape) -> Image:
        """Decode an image as 8-bit RGB, resized to `shape`, which is (height, width)."""
        return read_resized(self.paths[image_index], self.get_shape(image_index), shape, self.intensity_range)

    def get_object_indices(self, image_index: int) -> Array:
        """Return the indices of an image's ordinary objects."""
        start, stop = self.object_offsets[image_index : image_index + 2].tolist()
        return start + (self.annotation_types[start:stop] == AnnotationType.ORDINARY.value).nonzero()[0]

    def get_labels(self, image_index: int) -> Detections:
        """Return an image's ordinary objects as detections with a confidence of 1."""
        indices = self.get_object_indices(image_index)
        return Detections(self.boxes[indices], np.ones(len(indices)), self.classes[indices], self.names)

    def get_polygon(self, object_index: int) -> Array:
        """Return an object's (points, 2) polygon in pixels. It is empty if the object has only a box."""
        return self.points[self.point_offsets[object_index] : self.point_offsets[object_index + 1]]

    @property
    def image_indices(self) -> Array:
        """The (objects,) index of each object's image."""
        return np.repeat(np.arange(len(self)), np.diff(self.object_offsets))

    @property
    def is_ordinary(self) -> Array:
        """An (objects,) mask of the objects that are neither crowds nor difficult."""
        return np.asarray(self.annotation_types == AnnotationType.ORDINARY)

    @cached_property
    def class_counts(self) -> Array:
        """The (classes,) number of ordinary objects of each class."""
        return np.bincount(self.classes[self.is_ordinary], minlength=len(self.names))

    def get_box_sizes(self, imgsz: int) -> Array:
        """Return the (objects, 2) box widths and heights in pixels, with each image's long side scaled to `imgsz`."""
        scales = imgsz / self.shapes.max(axis=1)[self.image_indices]
        return np.asarray((self.boxes[:, 2:] - self.boxes[:, :2]) * scales[:, None])

    def get_normalized_labels(self) -> tuple[Array, Array]:
        """Return the ordinary objects' (n,) classes, and their (n, 4) cxcywh boxes as fractions of the image size."""
        boxes = xyxy_to_cxcywh(self.boxes) / np.tile(self.shapes[self.image_indices, ::-1], 2)
        return self.classes[self.is_ordinary], boxes[self.is_ordinary]

    def select_subset(self, image_mask: Array, object_mask: Array | None = None) -> "Dataset":
        """Return a dataset of the selected images and their objects.

        Args:
            image_mask: (images,) boolean mask of the images to keep.
            object_mask: (objects,) boolean mask that further restricts their objects.
        """
        is_kept = image_mask[self.image_indices] & (True if object_mask is None else object_mask)
        lengths = np.diff(self.point_offsets)
        columns: dict[str, Any] = {name: getattr(self, name)[image_mask] for name in IMAGE_COLUMNS}
        columns |= {name: getattr(self, name)[is_kept] for name in OBJECT_COLUMNS}
        object_counts = np.bincount(self.image_indices[is_kept], minlength=len(self))[image_mask]
        columns["object_offsets"], columns["point_offsets"] = map(lengths_to_offsets, (object_counts, lengths[is_kept]))
        points = self.points if is_kept.all() else self.points[np.repeat(is_kept, lengths)]
        return replace(self, **columns, points=points)

    def remap_classes(self, names: tuple[str, ...], mapping: Array) -> "Dataset":
        """Return a dataset with `names`, in which class i has index `mapping[i]`. New classes get unused ids."""
        ids = np.arange(len(names)) + max(self.category_ids, default=0) + 1
        if self.category_ids:
            ids[mapping] = self.category_ids
        category_ids = tuple(ids.tolist()) if self.category_ids else ()
        return replace(self, names=names, category_ids=category_ids, classes=mapping[self.classes].astype(np.int32))

    def to_single_class(self) -> "Dataset":
        """Merge all classes into one named "item", unless there is only one already."""
        return self if len(self.names) == 1 else self.remap_classes(("item",), np.zeros(len(self.names), np.int32))


def lengths_to_offsets(lengths: Array) -> Array:
    """Return the (n + 1,) boundaries of n consecutive segments that have the given `lengths`."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def concatenate_datasets(parts: list[Dataset]) -> Dataset:
    """Concatenate datasets that have the same class names."""
    if len(parts) == 1:
        return parts[0]
    columns: dict[str, Any] = {
        name: lengths_to_offsets(np.concatenate([np.diff(getattr(part, name)) for part in parts]))
        if name.endswith("_offsets")
        else np.concatenate([getattr(part, name) for part in parts])
        for name in ARRAY_FIELDS
    }
    for name in ("directories", "source_paths"):
        columns[name] = tuple(dict.fromkeys(path for part in parts for path in getattr(part, name)))
    return replace(parts[0], **columns, issues=DatasetIssues([issue for part in parts for issue in part.issues]))
