"""Describes where a dataset's files are and how to read them, before any image or label file is opened."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from yolocs.data.classes import ClassMap
from yolocs.data.issues import DatasetIssue
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_paths

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class SplitSource:
    """One location of a split's images and labels. A split may have several."""

    images: Path
    """A directory, a list file or one image."""
    annotations: Path | None = None
    """A label file or a directory of label files. If it is None, labels are searched for near the images."""


@dataclass(frozen=True)
class LabelOptions:
    """The settings in a dataset's YAML that control how its labels are read."""

    encoding: str = ""
    label_format: str = ""
    label_size: str = ""
    """`real` or `stated`: the size that the boxes use if the labels declare another size than the image has."""
    keypoints: bool | None = None
    """Whether long YOLO lines are boxes with keypoints (True) or polygons (False). None infers it from the lines."""
    annotations: tuple[Path, ...] = ()
    """If the splits are not declared, restricts the search for labels to these paths."""


@dataclass(frozen=True)
class SourceEntry:
    """An item of a YAML's `sources` list, before it is located."""

    data: str
    class_map: ClassMap


@dataclass(frozen=True)
class JoinMember:
    """One source of a joined dataset, with the class rules that apply to it alone."""

    spec: "DatasetSpec"
    class_map: ClassMap = field(default_factory=ClassMap)


@dataclass(frozen=True)
class DatasetSpec:
    """The locations and settings from which `read_splits` reads a dataset."""

    reference: str
    """The value of `--data` that locates the dataset from any working directory."""
    root: Path
    splits: dict[str, list[SplitSource]]
    """The declared splits. If it is empty, the splits are discovered in `root` when the dataset is read."""
    names: tuple[str, ...] = ()
    """The class names. Empty if the label files must supply them."""
    missing_splits: dict[str, str] = field(default_factory=dict)
    """An error message for each declared split that was not found. Only a command that needs the split raises it."""
    is_coco: bool = False
    options: LabelOptions = LabelOptions()
    issues: tuple[DatasetIssue, ...] = ()
    search_directory: Path | None = None
    """The directory that the user passed, in which every image must be either used or reported."""
    missing_val_error: str = ""
    """The error for a val split that a YAML declares inside the dataset but that was not found.

    It is raised instead of splitting a holdout, which could put the validation images in the training split.
    """
    holdout: str | None = ""
    """For a dataset without a val split, a model's holdout record, or empty to choose a new holdout.

    None is for a model without a record. Such models were trained with a holdout chosen by file name alone.
    """
    keeps_copies: bool = False
    """Whether byte-identical images all count, as they did in runs that version 0.1 started."""
    entries: tuple[SourceEntry, ...] = ()
    """The YAML's `sources`, which `locate_dataset` resolves to `members`."""
    members: tuple[JoinMember, ...] = ()
    """The sources of a joined dataset, whose `splits` is empty."""
    class_map: ClassMap = field(default_factory=ClassMap)

    @property
    def display_name(self) -> str:
        """`reference`, formatted for messages."""
        return format_paths(self.reference)

    def get_split_sources(self, split: str) -> list[SplitSource]:
        """Return the sources of `split`, or raise if it is not declared or was not found."""
        if split in self.missing_splits:
            raise YolocsError(self.missing_splits[split])
        if split not in self.splits:
            raise YolocsError(f"{self.reference} has no {split} split")
        return self.splits[split]

    def get_split_paths(self, split: str) -> list[Path]:
        """Return the image and annotation paths that are declared for `split`."""
        return [path for source in self.splits.get(split, []) for path in (source.images, source.annotations) if path]

    def declares_split(self, split: str) -> bool:
        """Return whether `split` is declared, even if its files were not found."""
        return split in self.splits or split in self.missing_splits

    @property
    def has_declared_splits(self) -> bool:
        return bool(self.splits or self.missing_splits)

    def with_holdout(self, record: str | None) -> "DatasetSpec":
        """Return a copy whose `holdout` is `record`."""
        return replace(self, holdout=record)
