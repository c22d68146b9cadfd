"""Splits a validation holdout from a dataset that has no val split, keeping similar images in the same split."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

import numpy as np

from yolocs.data.dataset import Dataset
from yolocs.data.duplicates import THUMBNAIL_SIZE, compute_correlations, decode_thumbnails, find_near_duplicates
from yolocs.data.issues import ERROR, DatasetIssues
from yolocs.data.label_cache import MIN_IMAGES
from yolocs.data.listing import get_stem
from yolocs.data.spec import DatasetSpec
from yolocs.runtime.cache import get_cache_path
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import write_text
from yolocs.structures import Array

HOLDOUT_FRACTION = 0.2
NEIGHBOR_CORRELATION = 0.7
"""Consecutive files whose thumbnails have at least this correlation are treated as frames of one scene."""
MAX_GROUP_RATIO, CHUNK_RATIO = 1.5, 0.5
"""In multiples of the holdout size: a larger group, such as the only video, is split into chunks of `CHUNK_RATIO`."""
KEY_LENGTH = 12
"""The number of hexadecimal digits per image in a holdout record."""
_VIDEO_NAME = re.compile(r"frame|(?<![a-z])(?:mp4|mov|avi|mkv)(?![a-z])", re.IGNORECASE)


def split_holdout(dataset: Dataset, spec: DatasetSpec) -> tuple[Dataset, Dataset]:
    """Return the training and validation splits. The latter's `holdout` is a record that reproduces the split."""
    if not can_split_holdout(dataset):
        if errors := DatasetIssues(dataset.issues.errors):
            return dataset, replace(dataset.select_subset(np.zeros(len(dataset), bool)), issues=errors)
        raise YolocsError(f"{spec.reference} has no val split, and too few images to hold one out")
    mask = _select_by_name(dataset) if spec.holdout is None else _match_records(dataset, spec.holdout)
    if mask is None:
        mask = choose_holdout_mask(dataset, HOLDOUT_FRACTION)
        if spec.holdout:
            dataset.issues.add("new_hold_out", spec.reference)

    val_stems, train_issues, val_issues = set(map(get_stem, dataset.paths[mask])), DatasetIssues(), DatasetIssues()
    for issue in dataset.issues:
        is_val = get_stem(issue.file) in val_stems or issue.kind == "new_hold_out"
        (val_issues if is_val else train_issues).append(issue)
        if issue.kind in (ERROR, "skipped") and not is_val:
            val_issues.append(issue)  # an excluded image could have been in either split
    record = _encode_record(dataset.paths.tolist(), mask)
    val = replace(dataset.select_subset(mask), issues=val_issues, source_paths=(), holdout=record)
    return replace(dataset.select_subset(~mask), issues=train_issues), val


def can_split_holdout(dataset: Dataset) -> bool:
    """Return whether the images have at least two distinct names, not counting augmented copies."""
    return len(set(map(_get_original_name, dataset.paths))) > 1


def combine_holdout_records(datasets: Sequence[Dataset]) -> str:
    """Return one record for the holdouts of several sources: `signature:record` entries, separated by commas.

    Sources often have the same file names, so each entry carries the signature of one of its images.
    """
    holdouts = [dataset for dataset in datasets if dataset.holdout]
    if len(holdouts) == 1:
        return holdouts[0].holdout
    return ",".join(
        dataset.holdout if ":" in dataset.holdout else f"{dataset.signatures.max():x}:{dataset.holdout}"
        for dataset in holdouts
    )


def choose_holdout_mask(dataset: Dataset, fraction: float) -> Array:
    """Return an (images,) boolean mask that selects about `fraction` of the images.

    The choice requires decoding every image, so it is cached for a dataset of at least `MIN_IMAGES`.
    """
    paths = dataset.paths.tolist()
    inputs = dataset.paths, dataset.signatures, np.diff(dataset.object_offsets) > 0, np.array(fraction)
    cache_path = get_cache_path("hold-outs", b"".join(array.tobytes() for array in inputs))
    with suppress(OSError, ValueError):
        if (mask := _decode_record(paths, cache_path.read_text())) is not None:
            return mask
    mask = _select_by_similarity(dataset, fraction)
    if len(dataset) >= MIN_IMAGES:
        with suppress(OSError):  # a read-only cache only makes the next run slower
            write_text(cache_path, _encode_record(paths, mask))
    return mask


def _match_records(dataset: Dataset, records: str) -> Array | None:
    """Return the mask of the first entry whose paths match, preferring entries with one of `dataset.signatures`."""
    entries = [entry.rpartition(":")[::2] for entry in records.split(",")]
    if len(entries) > 1:
        signatures = {f"{signature:x}" for signature in dataset.signatures.tolist()}
        entries.sort(key=lambda entry: entry[0] not in signatures)
    masks = (_decode_record(dataset.paths.tolist(), record) for _, record in entries)
    return next((mask for mask in masks if mask is not None), None)


def _encode_record(paths: list[str], mask: Array) -> str:
    """Concatenate a digest of each selected path, relative to the common directory. This reveals no file name."""
    start = len(os.path.commonpath(paths).rstrip(os.sep)) + 1
    return "".join(sorted(_hash_path(paths[index][start:].split(os.sep)) for index in np.flatnonzero(mask)))


def _decode_record(paths: list[str], record: str) -> Array | None:
    """Return the mask of the paths in `record`, even if the dataset has moved, or None if it is another dataset's."""
    keys = {record[offset : offset + KEY_LENGTH] for offset in range(0, len(record), KEY_LENGTH)}
    path_parts = [path.split(os.sep) for path in paths] if keys else []
    depth = len(os.path.commonpath(paths).rstrip(os.sep).split(os.sep))
    # The depth of the common directory changes when a sibling directory is added or removed.
    for start in (depth, depth + 1, depth - 1, depth + 2, depth - 2):
        mask = np.array([_hash_path(parts[start:]) in keys for parts in path_parts], bool)
        if len(keys) < 2 * mask.sum() and not mask.all():
            return mask
    return None


def _hash_path(parts: list[str]) -> str:
    return hashlib.sha256(os.fsencode("/".join(parts))).hexdigest()[:KEY_LENGTH]


def _get_original_name(path: str) -> str:
    """Return the file name up to `.rf.`, which Roboflow's augmented copies of one image have in common."""
    return os.path.basename(path).partition(".rf.")[0]


def _hash_name(path: str) -> float:
    """Hash an image's original name to a uniform value in [0, 1), so that augmented copies share a split."""
    return int.from_bytes(hashlib.sha256(os.fsencode(_get_original_name(path))).digest()[:4]) / 2**32


def _select_by_name(dataset: Dataset) -> Array:
    """Return a mask by file name alone. Models without a record were trained with it, so it must never change."""
    hashes = np.array([_hash_name(path) for path in dataset.paths])
    labeled = hashes[np.unique(dataset.image_indices)] if len(dataset.boxes) else hashes
    return ((hashes < HOLDOUT_FRACTION) | (hashes == labeled.min())) & (hashes != labeled.max())


def _select_by_similarity(dataset: Dataset, fraction: float) -> Array:
    """Return a mask of whole groups of similar images.

    The hash of a group's first name selects it, so most groups stay in their split when images are added.
    """
    target_count = fraction * len(dataset)
    has_objects, groups = np.diff(dataset.object_offsets) > 0, _group_similar_images(dataset, target_count)
    hashes = [_hash_name(dataset.paths[group[0]]) for group in groups]
    order = np.argsort(hashes, kind="stable").tolist()
    labeled = [index for index in order if has_objects[groups[index]].any()] or order
    candidates = [index for index in order if index != labeled[-1]]  # training must keep some objects
    selected = [index for index in candidates if hashes[index] < fraction]
    tolerance = target_count / (4 if max(map(len, groups)) > target_count / 4 else 2)
    # With a few large groups, the threshold can miss `target_count`, so add groups until it is reached instead.
    if abs(sum(len(groups[index]) for index in selected) - target_count) > tolerance:
        selected, image_count = [], 0
        for index in candidates:
            if image_count + len(groups[index]) / 2 < target_count:
                selected.append(index)
                image_count += len(groups[index])
    if set(selected).isdisjoint(labeled):
        selected.append(min(labeled[:-1] or candidates, key=lambda index: len(groups[index])))
    return np.isin(np.arange(len(dataset)), np.concatenate([groups[index] for index in selected]))


def _group_similar_images(dataset: Dataset, target_count: float) -> list[list[int]]:
    """Group the indices of augmented copies, near-duplicates and consecutive video frames, in natural sort order.

    `target_count` is the size of the holdout in images, which limits the size of a group.
    """
    paths, blank = dataset.paths.tolist(), np.zeros((THUMBNAIL_SIZE, THUMBNAIL_SIZE), np.uint8)
    results = decode_thumbnails(dataset, "choosing a holdout")
    thumbnails = [blank if isinstance(result, YolocsError) else result for result in results]
    originals = [(os.path.dirname(path), _get_original_name(path)) for path in paths]
    # Text is at the even positions, and numbers are at the odd ones.
    tokens = [re.split(r"(\d{1,18})", f"{directory}/{name}") for directory, name in originals]
    sort_keys = [(parts[::2], list(map(int, parts[1::2])), path) for parts, path in zip(tokens, paths, strict=True)]
    order = sorted(range(len(paths)), key=sort_keys.__getitem__)

    parents = list(range(len(paths)))  # a union-find, since importing SciPy's would take over half a second

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for rank, index in enumerate(order):
        if previous := [other for other in order[max(0, rank - 3) : rank] if tokens[other][::2] == tokens[index][::2]]:
            correlations = compute_correlations(thumbnails[index], [thumbnails[other] for other in previous])
            for other, correlation in zip(previous, correlations, strict=True):
                is_next_frame = tokens[other][:-2] == tokens[index][:-2] and _VIDEO_NAME.search(originals[index][1])
                if originals[other] == originals[index] or is_next_frame or correlation >= NEIGHBOR_CORRELATION:
                    parents[find_root(other)] = find_root(index)
    for index, matches in find_near_duplicates(thumbnails, thumbnails):
        for other in matches:
            parents[find_root(other)] = find_root(index)

    groups = defaultdict(list)
    for index in order:
        groups[find_root(index)].append(index)
    return [chunk for group in groups.values() for chunk in _split_group(group, originals, target_count)]


def _split_group(group: list[int], originals: list[tuple[str, str]], target_count: float) -> list[list[int]]:
    """Split a group that is too large into consecutive chunks, without separating images with equal `originals`."""
    if len(group) <= MAX_GROUP_RATIO * target_count:
        return [group]
    chunks: list[list[int]] = [[]]
    for _, copies in groupby(group, originals.__getitem__):
        if len(chunks[-1]) >= CHUNK_RATIO * target_count:
            chunks.append([])
        chunks[-1] += copies
    return chunks
