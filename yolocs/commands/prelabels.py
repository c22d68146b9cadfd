"""`detect --save-dataset`: writes images with their detections as labels, to be corrected and then trained on."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yolocs.data.dataset import AnnotationType, Dataset, lengths_to_offsets
from yolocs.data.duplicates import get_copied_fraction
from yolocs.data.formats.writers import write_dataset
from yolocs.data.label_size import read_orientation
from yolocs.inference.jobs.job import AppendOnlyFile, Job, read_journal
from yolocs.inference.sinks import Sink
from yolocs.io.images.codec import is_image_name, write_image
from yolocs.io.sources import Frame, is_url
from yolocs.io.text_outputs import escape_csv_formula, open_csv
from yolocs.ops.boxes import box_areas, box_sizes
from yolocs.ops.polygons import EMPTY_POLYGON
from yolocs.runtime.files import format_path
from yolocs.runtime.log import format_count, log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.structures import Detections, Shape

DATASET_DIRECTORY, REVIEW_FILE = "dataset", "review.csv"
LABELING_TOOL_SUFFIXES = (".jpg", ".jpeg", ".png")
MIN_BOX_SIDE = 1
"""In pixels. It drops boxes that lay in the letterbox padding, which clipping reduces to zero size."""


class _LabeledImage(NamedTuple):
    path: str
    source: str
    shape: Shape
    detections: Detections

    @property
    def mean_confidence(self) -> float:
        """The mean score, or 0 with no detections, since the model may have missed every object."""
        return float(self.detections.confidence.mean()) if len(self.detections) else 0.0


@contextmanager
def open_dataset_sink(job: Job, format: str, names: tuple[str, ...]) -> Iterator[Sink]:
    """Yield a sink that journals frames, and on exit write them as a dataset in `format`, with the classes `names`.

    The dataset is also written on Ctrl-C, which is how a live stream ends.
    """
    journal, frame_directory = job.open_journal("prelabels.jsonl"), job.state_directory.absolute() / "frames"

    def write_journaled_frames() -> None:
        journal.flush()
        images = [
            _LabeledImage(str(frame_directory / path), source, tuple(shape), _to_detections(values, names))
            for path, source, shape, values in read_journal(journal.path)
        ]
        _write_prelabels(job.output_directory, images, format)

    try:
        yield partial(_add_frame, journal, frame_directory)
    except KeyboardInterrupt:
        write_journaled_frames()
        raise
    write_journaled_frames()


def _add_frame(journal: AppendOnlyFile, frame_directory: Path, frame: Frame, detections: Detections) -> None:
    """Add `frame` to `journal`. Re-encode it, unless a labeling tool would display its file as the model saw it."""
    source, path = frame.input, frame.input.location
    is_supported = not frame.number and not is_url(path) and path.lower().endswith(LABELING_TOOL_SUFFIXES)
    if not is_supported or read_orientation(path) > 1:
        is_lossy = source.kind != "image" or frame.file_name.lower().endswith((".jpg", ".jpeg"))
        path = f"{frame.stem}.{'jpg' if is_lossy else 'png'}"
        write_image(frame_directory / path, frame.image)
    detections = detections[box_sizes(detections.xyxy).min(axis=1) >= MIN_BOX_SIDE]
    values = np.column_stack([detections.xyxy, detections.confidence, detections.class_id]).tolist()
    journal.write_record([path, source.label, frame.image.shape[:2], values])


def _to_detections(values: list[list[float]], names: tuple[str, ...]) -> Detections:
    """Convert journaled rows of left, top, right, bottom, confidence and class index."""
    table = np.array(values).reshape(-1, 6)
    return Detections(table[:, :4], table[:, 4].astype(np.float32), table[:, 5].astype(np.int64), names)


def _write_prelabels(output: OutputDirectory, images: list[_LabeledImage], format: str) -> None:
    """Write the dataset, and a review table that lists `images` by ascending mean confidence."""
    if not images:
        return
    images = sorted(images, key=lambda image: image.mean_confidence)
    with output.stage_files() as staging_path:
        directory = staging_path / DATASET_DIRECTORY
        (files,) = write_dataset(directory, {"train": _build_dataset(images)}, format, flat=True)
        for name, lines in _build_class_files(images[0].detections.names, format).items():
            (directory / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        _clear_previous_dataset(output, [image.path for image in images])
    with open_csv(output, REVIEW_FILE, ("Image", "Source", "Objects", "Mean confidence")) as table:
        for file, image in zip(files, images, strict=True):
            text_cells = map(escape_csv_formula, (file, image.source))
            table.writerow([*text_cells, len(image.detections), f"{image.mean_confidence:.4f}"])
    log.info(
        f"{format_path(output.path / DATASET_DIRECTORY)} has {format_count(len(images), 'model-labelled image')}. "
        f"{REVIEW_FILE} lists the least certain first: {', '.join(files[:3])}"
    )


def _clear_previous_dataset(output: OutputDirectory, new_images: list[str]) -> None:
    """Delete the previous dataset if it is unedited and all its images are in `new_images`. Otherwise back it up."""
    directory = output.path / DATASET_DIRECTORY
    names = [path.relative_to(output.path).as_posix() for path in directory.rglob("*") if not path.is_dir()]
    old_images = [str(output.path / name) for name in names if is_image_name(name.rpartition("/")[2])]
    is_unedited = all(map(output.is_unmodified_output, names))
    if is_unedited and (not old_images or get_copied_fraction(old_images, new_images) == 1):
        for name in names:
            output.remove(name)
        for subdirectory, _, _ in os.walk(directory, topdown=False):
            if subdirectory != str(directory):
                os.rmdir(subdirectory)
    else:
        cause = "holds other images" if is_unedited else "has been edited"
        backup_path = output.move_to_backup(DATASET_DIRECTORY)
        log.warning(f"{format_path(directory)} {cause}, so it was moved to {format_path(backup_path)}")


def _build_dataset(images: list[_LabeledImage]) -> Dataset:
    boxes = np.concatenate([image.detections.xyxy for image in images]).astype(np.float64)
    return Dataset(
        names=images[0].detections.names,
        category_ids=(),
        paths=np.array([image.path for image in images]),
        ids=np.array([json.dumps(index + 1) for index in range(len(images))]),
        shapes=np.array([image.shape for image in images]),
        signatures=np.zeros(len(images), np.int64),
        object_offsets=lengths_to_offsets(np.array([len(image.detections) for image in images])),
        boxes=boxes,
        classes=np.concatenate([image.detections.class_id for image in images]),
        areas=box_areas(boxes),
        annotation_types=np.full(len(boxes), AnnotationType.ORDINARY),
        point_offsets=np.zeros(len(boxes) + 1, np.int64),
        points=EMPTY_POLYGON,
    )


def _build_class_files(names: tuple[str, ...], format: str) -> dict[str, list[str]]:
    """Return the lines of the class-name files for Label Studio, CVAT and Datumaro. COCO's JSON needs none."""
    lines = [" ".join(name.split()) for name in names]
    if format == "yolo":
        return {"classes.txt": lines, "obj.names": lines}
    return {"labelmap.txt": [f"{line}:::" for line in lines]} if format == "voc" else {}
