"""Finds byte-identical images, near-duplicate images, and label files that give the same boxes."""

import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from yolocs.data.classes import get_class_key
from yolocs.data.dataset import AnnotationType, Dataset
from yolocs.data.formats.annotations import Annotation, ImageLabels
from yolocs.data.issues import DatasetIssues
from yolocs.io.images.codec import verify_image
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import compute_sha256, format_path
from yolocs.runtime.host import cpu_count
from yolocs.runtime.log import create_progress_bar
from yolocs.runtime.threads import prefetch_map
from yolocs.structures import Array, Shape

MIN_BOX_TOLERANCE = 2.01
"""In pixels. Format converters round coordinates, and some shift them by one pixel."""
MAX_COMPARISONS = 8
"""Label comparisons per image. The limit keeps `drop_copies` linear when many identical frames differ in labels."""
THUMBNAIL_SIZE = 32
HASH_BAND_COUNT = 4
MIN_CORRELATION = 0.97
"""Images whose thumbnails have at least this correlation are near-duplicates."""
MAX_BUCKET_SIZE = 64
"""Images per hash bucket. The limit keeps `find_near_duplicates` linear when thousands of frames are similar."""


def are_labels_equivalent(first: ImageLabels, second: ImageLabels, shape: Shape) -> bool:
    """Return whether two files give the same objects for an image whose height and width are `shape`.

    Format converters drop difficult and empty boxes, so only the other boxes must be in both.
    """
    keys = [[_get_label_key(labels, item) for item in labels.annotations] for labels in (first, second)]
    if len({key.isdecimal() for file_keys in keys for key in file_keys}) > 1:  # an index is not comparable to a name
        keys = [[""] * len(file_keys) for file_keys in keys]
    # Coordinates may have been normalized by the size that the other file declares.
    for size in dict.fromkeys(filter(None, (shape, first.shape, second.shape))):
        objects = _get_pixel_boxes(first, size), np.array(keys[0], str)
        others = _get_pixel_boxes(second, size), np.array(keys[1], str)
        if _is_matched(first, objects, others, size) and _is_matched(second, others, objects, size):
            return True
    return False


def _get_box_tolerance(shape: Shape) -> float:
    """Return the distance in pixels within which two box edges are equal. YOLO text may have only three digits."""
    return max(MIN_BOX_TOLERANCE, max(shape) / 500)


def _get_label_key(labels: ImageLabels, annotation: Annotation) -> str:
    """Return the key of the annotation's class name, or its class index as text if the file has no name for it."""
    names, label = labels.file.names, annotation.label
    return get_class_key(names[label] if isinstance(label, int) and label < len(names) else str(label))


def _get_pixel_boxes(labels: ImageLabels, shape: Shape) -> Array:
    """Return the (n, 4) xyxy boxes in pixels, clipped to an image of `shape`."""
    boxes, limits = np.array([item.xyxy for item in labels.annotations], float).reshape(-1, 4), shape[::-1] * 2
    return (boxes * limits if labels.file.is_normalized else boxes).clip(0, limits)


def _is_matched(labels: ImageLabels, objects: tuple[Array, Array], others: tuple[Array, Array], shape: Shape) -> bool:
    """Return whether every ordinary, non-empty object of `labels` has a match in `others`.

    `objects`, which are those of `labels`, and `others` are pairs of (n, 4) pixel boxes and (n,) class keys.
    """
    tolerance = _get_box_tolerance(shape)
    return all(
        annotation.kind != AnnotationType.ORDINARY
        or (box[2:] <= box[:2]).any()
        or ((np.abs(others[0] - box).max(axis=1) <= tolerance) & (others[1] == key)).any()
        for annotation, box, key in zip(labels.annotations, *objects, strict=True)
    )


def find_copies(paths: Iterable[str]) -> dict[str, list[str]]:
    """Map each file that has copies to all the files with the same name and bytes, including itself."""
    groups = [list(paths)]
    # The keys are in order of cost.
    for key in (lambda path: path.rpartition(os.sep)[2], os.path.getsize, compute_file_signature, compute_sha256):
        groups = [subgroup for group in groups for subgroup in _find_collisions(group, key)]
    return {path: group for group in groups for path in group}


def compute_file_signature(path: str) -> int:
    """Return a cheap digest of a file: its size in the high bits, and the CRC-32 of 1 KiB from its middle."""
    with open(path, "rb", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(size // 2)
        return size << 32 | zlib.crc32(file.read(1024))


def get_copied_fraction(paths: Sequence[str], others: Iterable[str], sample_size: int | None = None) -> float:
    """Return the fraction of `paths`, or of an evenly spaced sample of them, whose bytes a file in `others` has."""
    sample = paths[:: max(1, len(paths) // sample_size)] if sample_size else paths
    by_size, get_digest = _group_by_key(others, os.path.getsize), cache(compute_sha256)
    index_signatures = cache(lambda size: _group_by_key(by_size.get(size, ()), compute_file_signature))
    copy_count = 0
    for path in sample:
        with suppress(OSError):
            candidates = index_signatures(os.path.getsize(path)).get(compute_file_signature(path), ())
            copy_count += any(get_digest(other) == get_digest(path) for other in candidates)
    return copy_count / max(1, len(sample))


def _find_collisions[Item](items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Return the groups of two or more items that have the same key."""
    return [group for group in _group_by_key(items, key).values() if len(group) > 1]


def _group_by_key[Item](items: Iterable[Item], key: Callable[[Item], Hashable]) -> dict[Hashable, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        with suppress(OSError):  # an unreadable image is reported when it is probed
            groups[key(item)].append(item)
    return groups


def drop_copies(dataset: Dataset) -> Dataset:
    """Remove each image whose bytes, and all of whose objects, another image has too.

    Only files with equal signatures are hashed, so a dataset without copies costs no I/O.
    """
    if not len(dataset.boxes):  # an unlabeled test split needs a prediction for every file name
        return dataset
    _, inverse, counts = np.unique(dataset.signatures, return_inverse=True, return_counts=True)
    candidates = np.flatnonzero(counts[inverse] > 1).tolist()
    groups = _find_collisions(candidates, lambda index: compute_sha256(dataset.paths[index]))
    if not groups:
        return dataset

    is_kept, new_issues = np.ones(len(dataset), bool), DatasetIssues()
    paths, object_counts = dataset.paths, np.diff(dataset.object_offsets)
    for group in groups:
        first, *others = sorted(group, key=lambda index: -object_counts[index])
        kept = [first]
        for index in others:
            original = next((other for other in kept[:MAX_COMPARISONS] if _is_subset(dataset, index, other)), None)
            if original is None:
                kept.append(index)
                new_issues.add("conflicting_copy", paths[index], 0, f"a copy of {format_path(paths[first])}")
            else:
                is_kept[index] = False
                new_issues.add("copy", paths[index], 0, f"a copy of {format_path(paths[original])}")
    removed = set(dataset.paths[~is_kept].tolist())
    issues = (issue for issue in dataset.issues if issue.kind != "background" or issue.file not in removed)
    return replace(dataset.select_subset(is_kept), issues=DatasetIssues([*issues, *new_issues]))


def _is_subset(dataset: Dataset, image_index: int, other_index: int) -> bool:
    """Return whether each ordinary object of `image_index` has one of the same class and box in `other_index`."""
    other_objects = slice(*dataset.object_offsets[other_index : other_index + 2])
    boxes, classes = dataset.boxes[other_objects], dataset.classes[other_objects]
    tolerance = _get_box_tolerance(dataset.get_shape(image_index))
    return all(
        ((np.abs(boxes - dataset.boxes[index]).max(axis=1) <= tolerance) & (classes == dataset.classes[index])).any()
        for index in dataset.get_object_indices(image_index)
    )


def decode_thumbnails(dataset: Dataset, description: str) -> Iterator[Array | YolocsError]:
    """Yield each image as a square grayscale thumbnail, or its decoding error. `description` labels the progress."""

    def decode_thumbnail(index: int) -> Array | YolocsError:
        try:
            gray = cv2.cvtColor(verify_image(dataset.paths[index], dataset.intensity_range), cv2.COLOR_RGB2GRAY)
        except YolocsError as error:
            return error
        return cv2.resize(gray, (THUMBNAIL_SIZE, THUMBNAIL_SIZE), interpolation=cv2.INTER_AREA)

    with create_progress_bar(description, len(dataset)) as bar:
        for result in prefetch_map(decode_thumbnail, range(len(dataset)), cpu_count()):
            bar.update()
            yield result


def find_near_duplicates(references: list[Array], queries: list[Array]) -> Iterator[tuple[int, list[int]]]:
    """Find the near-duplicates of each thumbnail in `queries` among the thumbnails in `references`.

    Perceptual hashes select the candidates, and those with a correlation of at least `MIN_CORRELATION` match.

    Yields:
        The index of each query that has matches, and their indices in `references`, the most similar first.
    """
    buckets: dict[tuple[int, bytes], list[int]] = defaultdict(list)
    for index, thumbnail in enumerate(references):
        for band in _compute_hash_bands(thumbnail):
            if len(buckets[band]) < MAX_BUCKET_SIZE:
                buckets[band].append(index)
    for query_index, query in enumerate(queries):
        if candidates := sorted({index for band in _compute_hash_bands(query) for index in buckets.get(band, ())}):
            correlations = compute_correlations(query, [references[index] for index in candidates])
            order = np.argsort(-correlations, kind="stable")
            if matches := [candidates[index] for index in order if correlations[index] >= MIN_CORRELATION]:
                yield query_index, matches


def compute_correlations(thumbnail: Array, others: list[Array]) -> Array:
    """Return the (len(others),) Pearson correlations of `thumbnail` with `others`, which must not be empty."""
    return _normalize_thumbnails(np.stack(others)) @ _normalize_thumbnails(thumbnail[None])[0]


def _compute_hash_bands(thumbnail: Array) -> list[tuple[int, bytes]]:
    """Return the numbered slices of a 64-bit DCT hash. Similar images differ in few bits, so usually share a slice."""
    frequencies = cv2.dct(thumbnail.astype(np.float32))[:8, :8].ravel()
    return list(enumerate(band.tobytes() for band in np.split(frequencies > np.median(frequencies), HASH_BAND_COUNT)))


def _normalize_thumbnails(thumbnails: Array) -> Array:
    """Flatten (n, height, width) thumbnails to n vectors of zero mean and unit length."""
    vectors = thumbnails.reshape(len(thumbnails), -1).astype(np.float32)
    vectors -= vectors.mean(axis=1, keepdims=True)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)
