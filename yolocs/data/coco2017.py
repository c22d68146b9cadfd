"""Finds a copy of COCO 2017, and downloads and extracts the missing parts so that any step can be interrupted."""

import os
import shutil
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from yolocs.data.discovery.dataset_yaml import parse_class_names
from yolocs.data.spec import SPLITS, DatasetSpec, SplitSource
from yolocs.io.archives import DamagedArchiveError, extract_archive
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import log
from yolocs.runtime.yaml_files import BUNDLED_DIRECTORY, read_yaml

WORK_DIRECTORY = ".downloading"
MAX_ARCHIVE_BYTES = 64 << 30
YAML_NAME = "coco.yaml"
CATEGORY_IDS = tuple(id for id in range(1, 91) if id not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83))
DEFAULT_URL = "https://s3.amazonaws.com/images.cocodataset.org"
"""The bucket behind images.cocodataset.org. That host has no TLS certificate, and would require plain HTTP."""
_YAML_PATH = BUNDLED_DIRECTORY / "data" / YAML_NAME
_YOLOV5_LISTS = {"train": "train2017.txt", "val": "val2017.txt", "test": "test-dev2017.txt"}
_IMAGE_GIGABYTES = {"train": 19.3, "val": 0.8, "test": 6.6}
_TRAINVAL_LABELS = "annotations/annotations_trainval2017.zip", 0.25
_LABEL_ARCHIVES = {
    "train": _TRAINVAL_LABELS,
    "val": _TRAINVAL_LABELS,
    "test": ("annotations/image_info_test2017.zip", 0),
}


@dataclass(frozen=True)
class Archive:
    """A zip file to download."""

    url: str
    gigabytes: float
    """The approximate size, which is shown to the user before any network request."""
    members: list[Path]
    """The final paths of the files or directories to extract. Each is moved there only once it is complete."""


def is_bundled_yaml(path: Path) -> bool:
    """Return whether `path` is the bundled `coco.yaml`."""
    return path.samefile(_YAML_PATH)


def read_coco_names() -> tuple[str, ...]:
    """Return COCO's 80 class names."""
    return parse_class_names(read_yaml(_YAML_PATH), _YAML_PATH)


def get_coco_directory() -> Path:
    """Return `$YOLOCS_DATASETS/coco`, or else `datasets/coco`, or YOLOv5's `../datasets/coco` if only that exists."""
    if configured := os.environ.get("YOLOCS_DATASETS"):
        return Path(configured).expanduser().absolute() / "coco"
    default, yolov5_directory = Path.cwd() / "datasets/coco", Path.cwd().parent / "datasets/coco"
    return yolov5_directory if yolov5_directory.is_dir() and not default.is_dir() else default


def locate_coco(required_splits: Collection[str], is_explicit: bool) -> DatasetSpec:
    """Return the spec of COCO 2017, after downloading the missing files of `required_splits`.

    Unless `is_explicit`, which means that the user named COCO in `--data`, a download needs confirmation.
    """
    root, content = get_coco_directory(), read_yaml(_YAML_PATH)
    base_url = os.environ.get("YOLOCS_COCO_URL", DEFAULT_URL).rstrip("/")
    splits, missing = {}, {}
    archives: dict[str, Archive] = {}
    for split in SPLITS:
        name, labels = content[split], root / content["annotations"][split]
        images = root / "images" / name if (root / "images" / name).is_dir() else root / name
        list_file = root / _YOLOV5_LISTS[split]
        has_text_labels = (root / "labels" / name).is_dir() or (split == "test" and list_file.is_file())
        if images.parent != root and has_text_labels and not labels.is_file():
            splits[split] = [SplitSource(list_file if list_file.is_file() else images)]
        elif split in required_splits or (images.is_dir() and labels.is_file()):
            splits[split] = [SplitSource(images, labels)]
            for target, (path, gigabytes) in (
                (labels, _LABEL_ARCHIVES[split]),
                (images, (f"zips/{name}.zip", _IMAGE_GIGABYTES[split])),
            ):
                if not target.exists():
                    archives.setdefault(path, Archive(f"{base_url}/{path}", gigabytes, [])).members.append(target)
        else:
            missing[split] = f"COCO's {split} split is not in {root}"

    if archives:
        total_gigabytes = sum(archive.gigabytes for archive in archives.values())
        message = f"COCO 2017 needs a download of about {total_gigabytes:.1f} GB into {root}"
        if not is_explicit:
            _confirm_download(message)
        _install_archives(list(archives.values()), root, message)
    return DatasetSpec(YAML_NAME, root, splits, read_coco_names(), missing, is_coco=True)


def _confirm_download(message: str) -> None:
    """Ask on the terminal whether to download. Raise if the user declines or stdin is not a terminal."""
    advice = (
        f"Pass --data {YAML_NAME} to download it, set YOLOCS_DATASETS to the directory that contains coco/, "
        "or give --data your own dataset."
    )
    if sys.stdin is None or not sys.stdin.isatty():
        raise YolocsError(f"{message}. {advice}")
    if input(f"{message}. Continue? [y/N] ").strip().lower() not in ("y", "yes"):
        raise YolocsError(f"nothing was downloaded. {advice}")


def _install_archives(archives: list[Archive], root: Path, message: str) -> None:
    """Download and extract `archives` into `root`, resuming an interrupted attempt. `message` is logged first."""
    from yolocs.io.download import download_file, fetch_size, strip_credentials

    log.info(f"{message}, from {strip_credentials(archives[0].url).rsplit('/', 2)[0]}")
    work_directory = root / WORK_DIRECTORY
    work_directory.mkdir(parents=True, exist_ok=True)
    sizes = [fetch_size(archive.url) or int(archive.gigabytes * 1e9) for archive in archives]
    # Images unpack to about their archive's size, and each archive is deleted before the next is fetched.
    downloaded_bytes = sum(path.stat().st_size for path in work_directory.rglob("*") if path.is_file())
    _require_space(root, sum(sizes) + max(sizes) - downloaded_bytes)
    try:
        for archive in archives:
            path = work_directory / archive.url.rpartition("/")[2]
            download_file(archive.url, path, MAX_ARCHIVE_BYTES)
            _install_members(path, archive.members, root)
            path.unlink()
    except DamagedArchiveError as error:
        shutil.rmtree(work_directory)
        raise YolocsError(f"the download is damaged ({error}). Run the command again to repeat it") from None
    except OSError as error:
        raise YolocsError(f"{root}: {error.strerror or error}. Run the command again to resume the download") from None
    shutil.rmtree(work_directory)


def _require_space(directory: Path, byte_count: int) -> None:
    if byte_count > (free_bytes := shutil.disk_usage(directory).free):
        raise YolocsError(
            f"{directory} needs {byte_count / 1e9:,.2f} GB more and its disk has {free_bytes / 1e9:,.2f} GB free. "
            "Free some space, or set YOLOCS_DATASETS to a directory on another disk"
        )


def _install_members(archive: Path, members: list[Path], root: Path) -> None:
    """Extract `members` beside `archive`, and then rename each to its final path below `root`."""
    names = [member.relative_to(root).as_posix() for member in members]
    extract_archive(archive, archive.parent, names, resume=True)
    for name, member in zip(names, members, strict=True):
        if not (archive.parent / name).exists():
            raise DamagedArchiveError(f"{archive.name} has no {name}")
        member.parent.mkdir(exist_ok=True)
        (archive.parent / name).rename(member)
