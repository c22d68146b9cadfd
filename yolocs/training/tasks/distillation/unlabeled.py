"""Loads unlabeled images as a dataset, with the teacher's detections as pseudo-labels.

No loss uses the pseudo-labels for training. They position the training crops on objects, and validation measures the
student's agreement with them.
"""

import os
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from yolocs.checkpoint import Checkpoint
from yolocs.config.command_settings import TrainConfig
from yolocs.data.builder import DatasetBuilder, ImageSelection
from yolocs.data.dataset import AnnotationType, Dataset, lengths_to_offsets
from yolocs.data.holdout import can_split_holdout, choose_holdout_mask
from yolocs.data.issues import DatasetIssue, DatasetIssues
from yolocs.data.listing import list_tree, normalize_path
from yolocs.data.spec import DatasetSpec
from yolocs.data.splits import MAX_ERRORS_SHOWN
from yolocs.evaluation.loop import DEFAULT_IOU, MAX_DETECTIONS
from yolocs.inference.backends.pytorch import TorchBackend
from yolocs.inference.predictor import InferenceRequest, Predictor
from yolocs.io.images.codec import measure_intensity_range
from yolocs.io.sources import find_inputs, is_url
from yolocs.ops.boxes import box_areas, box_sizes
from yolocs.ops.letterbox import MARGIN_STRIDES, round_up_to_stride
from yolocs.ops.nms import NonMaxSuppression
from yolocs.ops.polygons import EMPTY_POLYGON
from yolocs.ops.tiles import Tiling
from yolocs.runtime.device import get_half_dtype
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.host import cpu_count
from yolocs.runtime.log import create_progress_bar, format_count, log
from yolocs.structures import Detections, Image, Shape

HOLDOUT_FRACTION, MAX_HOLDOUT_COUNT = 0.05, 500
MIN_HOLDOUT_COUNT, MAX_HOLDOUT_FRACTION = 32, 0.2
"""A small dataset holds out `MIN_HOLDOUT_COUNT` images, but at most `MAX_HOLDOUT_FRACTION` of its images."""
PSEUDO_LABEL_CONFIDENCE = 0.25


def locate_unlabeled_images(source: str) -> DatasetSpec:
    """Return the `DatasetSpec` of `source`, which is a directory, a glob pattern or a list file."""
    if is_url(source):
        raise YolocsError("--source must be local images: a directory, a glob pattern or a list file")
    path = normalize_path(Path(source).expanduser())
    return DatasetSpec(str(path), path if path.is_dir() else path.parent, {})


def load_unlabeled_images(
    spec: DatasetSpec, teacher: Checkpoint, config: TrainConfig, device: torch.device
) -> tuple[Dataset, Dataset]:
    """Return the training and holdout sets of the images in `spec`, pseudo-labeled by `teacher`."""
    info, skip_invalid = teacher.info, config.skip_invalid
    log.info(f"images:  {format_path(spec.reference)}")
    selection = ImageSelection({path: [] for path in _list_images(spec)})
    dataset = DatasetBuilder(selection, replace(spec, names=info.names)).build()
    errors = DatasetIssues(dataset.issues.errors)
    _report_unreadable_images(errors, spec, skip_invalid)
    _check_holdout_possible(dataset, spec)
    intensity_range = info.intensity_range or measure_intensity_range(dataset.paths.tolist())
    dataset = replace(dataset, names=info.names, category_ids=info.category_ids, intensity_range=intensity_range)

    model, dtype = teacher.model().fuse(), torch.float32 if config.noamp else get_half_dtype(device)
    backend = TorchBackend(model, teacher.get_model_info(model), device, dtype)
    nms = NonMaxSuppression(PSEUDO_LABEL_CONFIDENCE, DEFAULT_IOU, MAX_DETECTIONS)
    tiling = Tiling(config.tile) if config.tile else None
    imgsz = round_up_to_stride(config.imgsz or info.imgsz, model.stride)
    full_size = Predictor(backend, nms, (imgsz, imgsz), MARGIN_STRIDES, thread_count=cpu_count(), tiling=tiling)
    # Half the resolution is accurate enough to position crops, and takes a quarter of the time.
    half_size = replace(full_size, max_shape=(imgsz // 2, imgsz // 2), margin=0)
    decode_errors = DatasetIssues()
    dataset = _add_pseudo_labels(dataset, full_size if tiling else half_size, decode_errors)
    _report_unreadable_images(decode_errors, spec, skip_invalid)
    _check_holdout_possible(dataset, spec)
    is_holdout = choose_holdout_mask(dataset, _choose_holdout_count(len(dataset)) / len(dataset))
    train = dataset.select_subset(~is_holdout)
    val = _add_pseudo_labels(dataset.select_subset(is_holdout), full_size, decode_errors)

    for error in (*errors, *decode_errors):
        train.issues.add("skipped", error.file)
    for split, subset in (("train", train), ("val", val)):
        objects = format_count(len(subset.boxes), "object")
        log.info(f"{split + ':':<9}{format_count(len(subset), 'image')}, in which the teacher finds {objects}")
        for line in subset.issues.format_summary():
            log.info(f"         {line}")
    if not (len(train.boxes) and len(val.boxes)):
        raise YolocsError("the teacher detects no objects in one split of --source; add images that show its classes")
    return train, val


def _list_images(spec: DatasetSpec) -> list[str]:
    if not os.path.isdir(spec.reference):
        inputs = find_inputs(spec.reference)
        if invalid := next((item for item in inputs if item.kind != "image" or is_url(item.location)), None):
            raise YolocsError(f"{invalid.label} is not a local image. For a video, save its frames as images")
        return [item.location for item in inputs]
    tree = list_tree(spec.reference)
    for paths, nouns in ((tree.other_files, ["other file"]), (tree.excluded_directories, ["directory", "directories"])):
        if paths:
            log.info(f"         skipped: {format_count(len(paths), *nouns)}, such as {format_path(paths[0])}")
    return tree.images


def _check_holdout_possible(dataset: Dataset, spec: DatasetSpec) -> None:
    if not can_split_holdout(dataset):
        count = format_count(len(dataset), "image")
        raise YolocsError(f"{format_path(spec.reference)} has {count}; a holdout set needs two different images")


def _choose_holdout_count(image_count: int) -> int:
    target_count = max(HOLDOUT_FRACTION * image_count, MIN_HOLDOUT_COUNT)
    return max(1, round(min(target_count, MAX_HOLDOUT_FRACTION * image_count, MAX_HOLDOUT_COUNT)))


def _report_unreadable_images(errors: DatasetIssues, spec: DatasetSpec, skip_invalid: bool) -> None:
    """Raise an error that lists `errors`, or only log a warning if `skip_invalid` is true."""
    if not errors:
        return
    heading = f"{format_count(len(errors), 'image')} in {format_path(spec.reference)} cannot be read:"
    more = [f"and {len(errors) - MAX_ERRORS_SHOWN:,} more"] if len(errors) > MAX_ERRORS_SHOWN else []
    report = "\n  ".join([heading, *map(str, errors.errors[:MAX_ERRORS_SHOWN]), *more])
    if not skip_invalid:
        raise YolocsError(f"{report}\nFix them, or pass --skip-invalid to leave them out.")
    log.warning(report)


def _add_pseudo_labels(dataset: Dataset, predictor: Predictor, errors: DatasetIssues) -> Dataset:
    """Return `dataset` labeled by `predictor`. Images that cannot be decoded are dropped, and added to `errors`."""
    is_readable = np.ones(len(dataset), bool)

    def read_image(index: int, shape: Shape) -> Image:
        try:
            return dataset.read_image(index, shape)
        except YolocsError as error:
            is_readable[index] = False
            errors.append(DatasetIssue.from_error(error, str(dataset.paths[index])))
            return np.zeros((*shape, 3), np.uint8)

    indices = range(len(dataset))
    requests = [InferenceRequest(index, dataset.get_shape(index), partial(read_image, index)) for index in indices]
    requests.sort(key=lambda request: predictor.get_letterbox(request.shape).canvas_shape)
    by_index: dict[int, Detections] = {}
    groups = predictor.group_requests(requests)
    with create_progress_bar("pseudo-labeling", len(dataset)) as bar, closing(predictor.run(groups)) as results:
        for index, detections in results:
            by_index[index] = detections[box_sizes(detections.xyxy).min(axis=1) > 0]
            bar.update()
    boxes = np.concatenate([by_index[index].xyxy for index in indices]).astype(np.float64)
    return replace(
        dataset,
        object_offsets=lengths_to_offsets(np.array([len(by_index[index]) for index in indices])),
        boxes=boxes,
        classes=np.concatenate([by_index[index].class_id for index in indices]).astype(np.int32),
        areas=box_areas(boxes),
        annotation_types=np.full(len(boxes), AnnotationType.ORDINARY, np.uint8),
        point_offsets=np.zeros(len(boxes) + 1, np.int64),
        points=EMPTY_POLYGON,
        issues=DatasetIssues(),
    ).select_subset(is_readable)
