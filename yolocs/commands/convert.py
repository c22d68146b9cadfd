"""The `convert` command: reads a dataset as training would, and writes its splits in another label format."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from yolocs.config.command_settings import ConvertConfig
from yolocs.data.dataset import AnnotationType, Dataset
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.duplicates import get_copied_fraction
from yolocs.data.formats.writers import write_dataset
from yolocs.data.label_size import read_orientation
from yolocs.data.listing import list_tree
from yolocs.data.spec import DatasetSpec
from yolocs.data.splits import load_splits
from yolocs.io.images.codec import is_image_name
from yolocs.io.text_outputs import CONVERTED_YAML
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path, read_text
from yolocs.runtime.log import format_count, log
from yolocs.runtime.outputs import OutputDirectory, check_outside_dataset
from yolocs.runtime.run_directories import create_run_directory

SOURCE_RECORD = ".yolocs-sources"
"""The file that stores a digest of each source's path, so that only the same sources can replace a conversion."""


def convert(config: ConvertConfig) -> Path:
    """Write the dataset `config.data` in the format `config.to`, and return the output directory."""
    spec = locate_dataset(config.data)
    log.info(f"data:    {spec.display_name}")
    datasets = load_splits(spec, None, config.skip_invalid)
    if "test" in spec.missing_splits:
        log.warning(f"the test split is left out: {spec.missing_splits['test']}")
    inputs = [directory for dataset in datasets.values() for directory in dataset.directories]
    path = Path(config.out).expanduser() if config.out else create_run_directory("runs/convert", "exp", False, inputs)
    check_outside_dataset(path, inputs)
    output = OutputDirectory(path)
    _check_no_other_data(output, inputs)
    digests = _hash_sources(spec)
    _validate_replacement(output, digests, datasets)

    previous_names = output.list_written_names()
    with output.stage_files() as staging_directory:
        write_dataset(staging_directory, datasets, config.to)
        (staging_directory / SOURCE_RECORD).write_text("".join(f"{digest}\n" for digest in digests), encoding="ascii")
        written_names = {file.relative_to(staging_directory).as_posix() for file in staging_directory.rglob("*")}
    for name in previous_names:
        if name not in written_names:  # a stale file of a previous conversion would be read as part of this one
            output.remove(name)
    for warning in _describe_format_losses(datasets, config.to):
        log.warning(warning)
    image_count = sum(map(len, datasets.values()))
    log.info(f"Wrote {format_count(image_count, 'image')} as {config.to.upper()} to {format_path(path)}")
    return path


def _check_no_other_data(output: OutputDirectory, dataset_directories: list[str]) -> None:
    """Raise if `output` contains the input dataset, or any image or label file that YOLOCS did not write."""
    if not output.path.is_dir():
        return
    if any(Path(directory).resolve().is_relative_to(output.path.resolve()) for directory in dataset_directories):
        raise YolocsError(f"{format_path(output.path)} holds the dataset itself; give --out another directory")
    tree = list_tree(output.path, is_search=True)
    written_paths = {str(output.path / name) for name in output.list_written_names()}
    for path in (*tree.images, *tree.label_candidates):
        if str(Path(path)) not in written_paths:
            raise YolocsError(f"{format_path(path)} would be mixed with the conversion; give --out an empty directory")


def _hash_sources(spec: DatasetSpec) -> list[str]:
    """Return the SHA-256 of the real path of each source, including those of nested joins."""
    if spec.members:
        return [digest for member in spec.members for digest in _hash_sources(member.spec)]
    path = os.path.realpath(spec.reference) if os.path.isabs(spec.reference) else spec.reference
    return [hashlib.sha256(os.fsencode(path)).hexdigest()]


def _validate_replacement(output: OutputDirectory, source_digests: list[str], datasets: Mapping[str, Dataset]) -> None:
    """Raise unless all that YOLOCS has written to `output` is a conversion of these sources, or of some of them."""
    names = [name for name in output.list_written_names() if (output.path / name).is_file()]
    if not set(names) - {SOURCE_RECORD}:
        return
    images = [str(output.path / name) for name in names if is_image_name(name.rpartition("/")[2])]
    source_images = [path for dataset in datasets.values() for path in dataset.paths.tolist()]
    if SOURCE_RECORD in names:  # a source may have been edited, but another dataset may also have taken its path
        is_same = set(read_text(output.path / SOURCE_RECORD).split()) <= set(source_digests)
        is_same = is_same and (not images or get_copied_fraction(images, source_images) >= 0.5)
    else:
        is_same = CONVERTED_YAML in names and get_copied_fraction(images, source_images) == 1
    if not is_same:
        content = "a conversion of another dataset" if CONVERTED_YAML in names else "the results of another command"
        raise YolocsError(
            f"--out {format_path(output.path)} holds {content}; give --out another directory. "
            "To join datasets, give them all to --data"
        )


def _describe_format_losses(datasets: Mapping[str, Dataset], format: str) -> Iterator[str]:
    """Yield a warning for each feature that `format` cannot represent, or that other tools may read differently."""
    annotation_types = np.concatenate([dataset.annotation_types for dataset in datasets.values()])
    fallbacks = {
        "yolo": {AnnotationType.CROWD: "left out", AnnotationType.DIFFICULT: "left out"},
        "coco": {AnnotationType.DIFFICULT: "marked as crowds"},
        "voc": {AnnotationType.CROWD: "marked as difficult"},
    }
    for annotation_type, fallback in fallbacks[format].items():
        if count := int((annotation_types == annotation_type).sum()):
            yield f"{format.upper()} has no {annotation_type.name.lower()} objects, so they are {fallback}: {count:,}"
    polygon_count = sum(int(np.count_nonzero(np.diff(dataset.point_offsets))) for dataset in datasets.values())
    if polygon_count and format != "coco":
        yield f"polygons written as their boxes: {polygon_count:,}. COCO keeps them"
    if count := sum(read_orientation(path) > 1 for dataset in datasets.values() for path in dataset.paths.tolist()):
        yield f"images with an EXIF rotation: {count:,}. Boxes are for the upright image, but some tools ignore EXIF"
