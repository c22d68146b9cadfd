"""Verifies an export, as loaded from its file, against its checkpoint."""

from dataclasses import replace
from functools import partial

import numpy as np

from yolocs.data.dataset import Dataset
from yolocs.evaluation.loop import EvalSettings, ValidationLoop, apply_class_map
from yolocs.inference.backends import Backend
from yolocs.inference.backends.exported import FP16_TOLERANCE, FP32_TOLERANCE, compute_prediction_error
from yolocs.io.images.codec import read_image
from yolocs.ops.letterbox import Letterbox
from yolocs.ops.nms import NonMaxSuppression
from yolocs.ops.tiles import Tiling
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import format_count
from yolocs.structures import Array, Image, Shape

MAX_INT8_LOSS = 0.05
"""The maximum decrease in AP that an INT8 export may have."""
MAX_SCORED_IMAGES = 500


def compare_outputs(
    export: Backend,
    reference: Backend,
    paths: list[str],
    shape: Shape,
    half: bool,
    nms: NonMaxSuppression | None,
    tiling: Tiling | None,
) -> str:
    """Verify that the predictions of `export` are within tolerance of those of `reference`.

    Args:
        export: The export to verify.
        reference: The checkpoint, in FP32.
        paths: The image files to compare on.
        shape: The input (height, width) that the export was traced at.
        half: Whether the export is in FP16, which has a larger tolerance.
        nms: The NMS that is embedded in the export, if any.
        tiling: The model's tiling, if any. The second of the two batches then consists of tiles.

    Returns:
        A message that gives the maximum error.

    Raises:
        YolocsError: If that error exceeds the tolerance.
    """
    tolerance, stride = FP16_TOLERANCE if half else FP32_TOLERANCE, reference.info.stride
    # A dynamic export must also work at a shape and a batch size that it was not traced at.
    other_shape = shape if export.info.fixed_shape else (shape[0] + stride, max(stride, shape[1] - stride))
    measure_error = partial(_compute_nms_error, nms=nms, tolerance=tolerance) if nms else compute_prediction_error
    errors: list[float] = []
    for canvas, batch_paths, batch_tiling in ((shape, paths[:1], None), (other_shape, paths[1:] or paths, tiling)):
        images = (read_image(path, reference.info.intensity_range) for path in batch_paths)
        crops = (_crop_center_tile(image, batch_tiling) for image in images)
        batch = np.stack([Letterbox.from_canvas(crop.shape[:2], canvas).apply(crop) for crop in crops])
        outputs = export.predict(batch, nms.score_threshold if nms else -1)
        errors += [measure_error(*pair) for pair in zip(outputs, reference.predict(batch, -1), strict=True)]
    if not (max_error := np.max(errors)) <= tolerance:  # A NaN also fails.
        raise YolocsError(f"it differs from the checkpoint by {max_error:.2g}, and the limit is {tolerance:g}")
    return f"within {max_error:.1g} of the checkpoint on {format_count(len(paths), 'image')}"


def compare_accuracy(export: Backend, reference: Backend, dataset: Dataset, shape: Shape, tiling: Tiling | None) -> str:
    """Return a message with the AP of `reference` and of the INT8 `export`, on a sample of `dataset`.

    `reference.info` is modified to have the export's fixed shape, so that both models receive the same input.

    Raises:
        YolocsError: If the AP decreases by more than `MAX_INT8_LOSS`.
    """
    dataset = dataset.select_subset(np.random.default_rng(0).permutation(len(dataset)) < MAX_SCORED_IMAGES)
    reference.info = replace(reference.info, fixed_shape=export.info.fixed_shape)
    settings = EvalSettings(max(shape), tiling=tiling).fit_detection_limits(dataset)
    settings = apply_class_map(settings, reference.info, dataset)
    loops = (ValidationLoop(backend, dataset, settings) for backend in (reference, export))
    before, after = (loop.run().evaluate().metrics["AP"] for loop in loops)
    result = f"AP {before:.4f} before and {after:.4f} after, on {format_count(len(dataset), 'validation image')}"
    if before - after > MAX_INT8_LOSS:
        raise YolocsError(f"INT8 costs this model more than {MAX_INT8_LOSS} AP: {result}")
    return result


def _crop_center_tile(image: Image, tiling: Tiling | None) -> Image:
    """Return the middle one of the tiles of `image`, or the whole image if `tiling` is None."""
    if not tiling:
        return image
    tiles = tiling.compute_views(image.shape[:2])
    left, top, right, bottom = tiles[len(tiles) // 2]
    return image[top:bottom, left:right]


def _compute_nms_error(actual: Array, expected: Array, nms: NonMaxSuppression, tolerance: float) -> float:
    """Return the maximum error between each `actual` detection and its nearest `expected` prediction before NMS.

    Near-ties can change which box NMS keeps, so the detections are not compared one to one. The result is infinite if
    their count differs too much from that of `nms(expected)`.
    """
    kept = nms(expected)
    min_count = int((kept.confidence > nms.score_threshold + tolerance).sum())
    if not 0.9 * min_count - 1 <= len(actual) <= 1.1 * len(kept) + 2 or (min_count and not len(actual)):
        return np.inf
    errors = [0.0]
    for detection in actual:
        candidates = np.column_stack([expected[:, :4], expected[:, 4] * expected[:, 5 + detection[5:].argmax()]])
        errors.append((np.abs(candidates - detection[:5]) / [*[max(*detection[2:4], 16)] * 4, 1]).max(axis=1).min())
    return float(np.max(errors))
