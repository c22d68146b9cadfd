"""Builds a `Dataset` from images and parsed labels, with the validation that all label formats share."""

import json
import os
from array import array
from dataclasses import dataclass, field, replace

import numpy as np

from yolocs.data.dataset import AnnotationType, Dataset, lengths_to_offsets
from yolocs.data.duplicates import are_labels_equivalent, compute_file_signature
from yolocs.data.formats.annotations import MAX_OBJECTS_PER_IMAGE, ImageLabels, LabelFile
from yolocs.data.formats.yolo import find_ambiguous_polygon
from yolocs.data.issues import ERROR, DatasetIssue, DatasetIssues, format_yaml_advice
from yolocs.data.label_size import fit_labels_to_images
from yolocs.data.listing import get_directory, get_stem
from yolocs.data.numbering import ClassNumbering
from yolocs.data.spec import DatasetSpec
from yolocs.io.images.codec import probe_image
from yolocs.ops.boxes import box_areas, box_sizes
from yolocs.ops.polygons import EMPTY_POLYGON
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.log import create_progress_bar
from yolocs.structures import Array, Shape

ROUNDING_TOLERANCE = 0.02
"""A box that exceeds its image by at most this many pixels is a rounding error, and is not reported as clipped."""
MAX_SOURCE_PATHS = 6
"""More image directories or label locations than this are reported as their common parent."""
_CLIP_CHUNK_SIZE = 4096


@dataclass
class ImageSelection:
    """The files of a split, or of one `SplitSource`, before any image is opened."""

    images: dict[str, list[ImageLabels]] = field(default_factory=dict)
    """Maps each image path to its candidate labels, in order of preference. The list may be empty."""
    issues: DatasetIssues = field(default_factory=DatasetIssues)
    source_paths: list[str] = field(default_factory=list)
    """The files that determined the images or the class names."""


class DatasetBuilder:
    """Validates the images and labels of an `ImageSelection`, and converts them to flat arrays."""

    def __init__(self, selection: ImageSelection, spec: DatasetSpec) -> None:
        self.selection, self.spec, self.issues = selection, spec, DatasetIssues(selection.issues)
        self.paths = sorted(selection.images)
        if all(labels and labels[0].id is not None for labels in selection.images.values()):  # sort as pycocotools does
            self.paths.sort(key=lambda path: (type(id := selection.images[path][0].id) is str, id))
        no_file = LabelFile("", "")
        self.labels = [(selection.images[path] or [ImageLabels(no_file)])[0] for path in self.paths]
        self.files = list(dict.fromkeys(labels.file for labels in self.labels if labels.file is not no_file))
        self._invalid_indices: set[int] = set()

    def build(self) -> Dataset:
        """Return the dataset, without the images that have errors. This clears `selection.images` to free memory."""
        shapes, signatures = self._probe_images()
        self._compare_label_files(shapes)
        entries = ((self.paths[index], shape, self.labels[index]) for index, shape in shapes.items())
        fitted = fit_labels_to_images(entries, self.spec.options.label_size)
        self.labels = [fitted.get(path, labels) for path, labels in zip(self.paths, self.labels, strict=True)]
        if self.spec.options.keypoints is None:
            self._reject_ambiguous_polygons()
        self.issues += (issue for file in self.files for issue in file.issues)
        for index, labels in enumerate(self.labels):
            self.issues += labels.issues
            if labels.has_errors:
                self._invalid_indices.add(index)
        sizes = np.array([shapes.get(index, (1, 1)) for index in range(len(self.paths))], np.int32).reshape(-1, 2)
        directories = self._get_directories()
        self.selection.images.clear()
        dataset = self._assemble_dataset(sizes, signatures)
        errors = dict.fromkeys(self.issues.errors)  # one error can invalidate many images, and is reported once
        issues = DatasetIssues([*errors, *(issue for issue in self.issues if issue.kind != ERROR)])
        return replace(dataset, issues=issues, directories=directories, source_paths=self._get_source_paths())

    def _add_issue(self, kind: str, image_index: int, position: int = 0, detail: str = "") -> None:
        """Record an issue at `position` in an image's label file. An `ERROR` excludes the image."""
        if kind == ERROR:
            self._invalid_indices.add(image_index)
        self.issues.append(self.labels[image_index].file.make_issue(kind, position, detail))

    def _probe_images(self) -> tuple[dict[int, Shape], Array]:
        """Return the shape of each readable image by its index, and all file signatures, with 0 if unreadable."""
        shapes, signatures = {}, np.zeros(len(self.paths), np.int64)
        with create_progress_bar("reading images", len(self.paths)) as bar:
            for index, path in enumerate(self.paths):
                bar.update()
                try:
                    shapes[index], signatures[index] = probe_image(path), compute_file_signature(path)
                except YolocsError as error:
                    self._invalid_indices.add(index)
                    self.issues.append(DatasetIssue.from_error(error, path))
        return shapes, signatures

    def _compare_label_files(self, shapes: dict[int, Shape]) -> None:
        """Report redundant label files, and exclude the images whose label files give different boxes."""
        conflicts, redundant = {}, {}
        for index, shape in shapes.items():
            first, *others = self.selection.images[self.paths[index]] or [self.labels[index]]
            for other in others if not first.has_errors else ():
                if other.has_errors:
                    redundant[other.file] = "unused", "it has errors, and another file has its labels"
                elif are_labels_equivalent(first, other, shape):
                    redundant.setdefault(other.file, ("agreeing", ""))
                else:
                    conflicts[index] = other.file
        used = set(self.files)
        self.issues += (file.make_issue(kind, 0, text) for file, (kind, text) in redundant.items() if file not in used)
        if conflicts:
            index, second = next(iter(conflicts.items()))
            file = self.labels[index].file
            locations = [os.path.relpath(path, self.spec.root) for path in sorted(self._get_label_locations())]
            settings = {"annotations": locations} if file.format == second.format else {"label_format": file.format}
            more = f", and the labels of {len(conflicts) - 1:,} more images differ too" if len(conflicts) > 1 else ""
            cause = f"it and {format_path(second.path)} give {format_path(self.paths[index])} different boxes{more}. "
            self._add_issue(ERROR, index, 0, cause + format_yaml_advice(**settings))
            self._invalid_indices.update(conflicts)

    def _reject_ambiguous_polygons(self) -> None:
        """Add an error to all YOLO labels that have polygons, if those look like boxes with keypoints."""
        yolo_labels = [labels for labels in self.labels if labels.file.format == "yolo"]
        if ambiguity := find_ambiguous_polygon(yolo_labels):
            labels, example = ambiguity
            value_count = 2 * (len(example.polygon) - 4)
            shape = [value_count // 3, 3] if value_count % 3 == 0 else [value_count // 2, 2]
            advice = f"{format_yaml_advice(kpt_shape=shape)}\n  If they are polygons, write `polygons: true`"
            cause = f"the lines could be polygons, but look like boxes with keypoints. {advice}"
            error = labels.file.make_issue(ERROR, example.position, cause)
            for labels in yolo_labels:
                if any(len(annotation.polygon) for annotation in labels.annotations):
                    labels.issues.append(error)

    def _flatten_annotations(self, numbering: ClassNumbering) -> tuple[Array, Array]:
        """Move the annotations out of `self.labels` into two arrays.

        Returns:
            An (objects, 10) table of image index, position, class index, annotation type, area, polygon length and
            xyxy, and the (points, 2) concatenation of the polygons. Coordinates are in each label file's units.
        """
        table, points = array("d"), bytearray()
        for index, labels in enumerate(self.labels):
            class_indices = numbering.get_class_indices(labels.file)
            for position, label, xyxy, annotation_type, area, polygon in labels.annotations:
                if (class_index := class_indices.get(label)) is None:
                    self._add_issue(ERROR, index, position, numbering.describe_unknown_label(labels.file, label))
                else:
                    table.fromlist([index, position, class_index, annotation_type, area, len(polygon), *xyxy])
                    points += polygon.tobytes()
            # Freeing the annotations during the copy lets their memory be reused, and later returned to the system.
            self.labels[index] = ImageLabels(labels.file, id=labels.id)
        return np.frombuffer(table).reshape(-1, 10), np.frombuffer(points, EMPTY_POLYGON.dtype).reshape(-1, 2)

    def _assemble_dataset(self, shapes: Array, signatures: Array) -> Dataset:
        """Convert the boxes to pixels, validate and clip them, and return the valid images and objects."""
        numbering = ClassNumbering(self.labels, self.spec)
        self.issues += numbering.find_spelling_issues()
        names, (table, points) = numbering.names, self._flatten_annotations(numbering)
        image_indices, positions, classes, annotation_types = table[:, :4].T.astype(np.int64)
        limits = np.tile(shapes[image_indices, ::-1], 2)
        is_normalized = np.array([labels.file.is_normalized for labels in self.labels], bool)
        scales = np.where(is_normalized[image_indices, None], limits, 1)
        raw_boxes = table[:, 6:] * scales
        boxes = np.nan_to_num(raw_boxes).clip(0, limits)
        counts = np.bincount(image_indices, minlength=len(self.paths))

        is_kept = signatures[image_indices] != 0  # the boxes of an unreadable image cannot be validated
        for kind, detail, mask in (
            (ERROR, "a coordinate is not a finite number", ~np.isfinite(raw_boxes).all(axis=1)),
            (ERROR, "the box has a negative width or height", (box_sizes(raw_boxes) < 0).any(axis=1)),
            ("zero_size", "", (box_sizes(raw_boxes) == 0).any(axis=1)),
            (ERROR, "the box lies outside its image", (box_sizes(boxes) == 0).any(axis=1)),
            ("repeated", "", _find_duplicate_rows(table[:, [0, 2, 3, 6, 7, 8, 9]])),
        ):
            for index in np.flatnonzero(mask & is_kept).tolist():
                self._add_issue(kind, int(image_indices[index]), positions[index], detail)
            is_kept &= ~mask
        for kind, mask in (
            ("clipped", (np.abs(boxes - raw_boxes) > ROUNDING_TOLERANCE).any(axis=1)),
            ("crowd", annotation_types == AnnotationType.CROWD),
            ("difficult", annotation_types == AnnotationType.DIFFICULT),
        ):
            for index in np.flatnonzero(mask & is_kept).tolist():
                self._add_issue(kind, int(image_indices[index]), positions[index])
        for index in np.flatnonzero(counts > MAX_OBJECTS_PER_IMAGE).tolist():
            cause = f"{counts[index]:,} objects are over the limit of {MAX_OBJECTS_PER_IMAGE:,}"
            self._add_issue(ERROR, index, 0, cause)

        is_valid = ~np.isin(np.arange(len(self.paths)), list(self._invalid_indices))
        is_empty = np.bincount(image_indices[is_kept], minlength=len(is_valid)) == 0
        for kind, mask in (("skipped", ~is_valid), ("background", is_valid & is_empty)):
            for index in np.flatnonzero(mask).tolist():
                self.issues.add(kind, self.paths[index])

        lengths = table[:, 5].astype(np.int64)
        if is_normalized.any():
            points *= np.repeat(scales[:, :2].astype(np.float32), lengths, axis=0)
        return Dataset(
            names,
            next((file.category_ids for file in self.files if file.category_ids and file.names == names), ()),
            paths=np.array(self.paths, str),
            ids=np.array(list(map(_serialize_image_id, self.paths, self.labels)), str),
            shapes=shapes,
            signatures=signatures,
            object_offsets=lengths_to_offsets(counts),
            boxes=boxes,
            classes=classes.astype(np.int32),
            areas=np.where(table[:, 4] > 0, table[:, 4], box_areas(boxes)),
            annotation_types=annotation_types.astype(np.uint8),
            point_offsets=lengths_to_offsets(lengths),
            points=_clip_points(points, lengths, limits[:, :2]),
        ).select_subset(is_valid, is_kept)

    def _get_directories(self) -> tuple[str, ...]:
        """Return the directories of the images and of the per-image label files.

        A label file for a whole split may be anywhere, such as in a project's root, so its directory is omitted.
        """
        files = (labels.file for candidates in self.selection.images.values() for labels in candidates)
        return tuple(sorted(set(map(get_directory, [*self.paths, *(file.path for file in files if file.per_image)]))))

    def _get_label_locations(self) -> set[str]:
        """Return the directories of the per-image label files, and the paths of the other label files."""
        return {get_directory(file.path) if file.per_image else file.path for file in self.files}

    def _get_source_paths(self) -> tuple[str, ...]:
        groups = set(map(get_directory, self.paths)), self._get_label_locations()
        reduced = (sorted(group) if len(group) <= MAX_SOURCE_PATHS else [os.path.commonpath(group)] for group in groups)
        return tuple(dict.fromkeys([*(path for group in reduced for path in group), *self.selection.source_paths]))


def _serialize_image_id(path: str, labels: ImageLabels) -> str:
    """Return the image's COCO id as JSON text. It defaults to the file's stem, as an integer if that is decimal."""
    if (id := labels.id) is None:
        id = int(stem) if (stem := get_stem(path)).isdecimal() else stem
    return str(id) if type(id) is int else json.dumps(id)


def _clip_points(points: Array, lengths: Array, limits: Array) -> Array:
    """Clip polygon points to their images, in place. Chunks bound the memory, since COCO has 30 million points.

    Args:
        points: (points, 2) concatenated polygons, in pixels.
        lengths: (objects,) number of points in each polygon.
        limits: (objects, 2) width and height of each object's image.
    """
    offsets = lengths_to_offsets(lengths)
    for start in range(0, len(lengths), _CLIP_CHUNK_SIZE):
        stop = min(start + _CLIP_CHUNK_SIZE, len(lengths))
        chunk = points[offsets[start] : offsets[stop]]
        chunk.clip(0, np.repeat(limits[start:stop].astype(np.float32), lengths[start:stop], axis=0), out=chunk)
    return points


def _find_duplicate_rows(matrix: Array) -> Array:
    """Return a boolean mask of the rows of `matrix` that equal an earlier row."""
    # Sorting whole rows is slow, so only the rows whose weighted sums collide are compared.
    sums = (np.nan_to_num(matrix).clip(-1e9, 1e9) * np.sqrt(np.arange(2, 2 + matrix.shape[1]))).sum(axis=1)
    values, counts = np.unique(sums, return_counts=True)
    is_duplicate = np.isin(sums, values[counts > 1])
    candidates = np.flatnonzero(is_duplicate)
    is_duplicate[candidates[np.unique(matrix[candidates], axis=0, return_index=True)[1]]] = False
    return is_duplicate
