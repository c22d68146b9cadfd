"""The errors and warnings from reading a dataset, and the descriptions that every command prints for them."""

import re
from collections import Counter
from dataclasses import dataclass

import yaml

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path

ERROR = "error"
ISSUE_DESCRIPTIONS = {
    "background": "images with no objects, used as background",
    "clipped": "boxes clipped to their image",
    "zero_size": "zero-size boxes dropped",
    "repeated": "repeated boxes dropped",
    "crowd": "crowd regions, not trained on and ignored in scoring",
    "difficult": "difficult objects, not trained on and ignored in scoring",
    "masks": "files of nothing but masks marked as crowds, read as ordinary boxes",
    "no_box": "points, lines and other shapes that are not boxes, left out",
    "keypoints": "lines with keypoints after the box, of which only the box is read",
    "track_id": "lines with a track id after the box, of which only the box is read",
    "spelling": "class names that differ from another only in case, read as that one",
    "stated_size": "images whose real size, which is used, is not the one in their labels",
    "rescaled": "images that were labelled at another size or rotation, whose boxes were moved to fit",
    "turned": "images with an EXIF rotation, whose labels are taken to be for the upright image",
    "unlisted": "image files that no split names, left out",
    "unlabelled": "images with no labels, outside the splits and apart from the labelled ones, left out",
    "copy": "copies of images that are used, left out",
    "conflicting_copy": "copies of an image with different labels, all used",
    "dropped": "classes dropped with their objects",
    "renumbered": "class lists of other datasets, whose classes are matched to `names` by name",
    "listed_twice": "images listed twice, used once",
    "orphan": "label files with no image",
    "agreeing": "label files with the same boxes as other files, which count once",
    "unused": "label files that are not used",
    "unread": "files in an unsupported format",
    "not_searched": "directories of results, environments and duplicate links, left out",
    "not_a_split": "names that are not taken as splits, since labelled images lie outside them",
    "declared": "files in subdirectories that declare the splits",
    "moved": "declared paths that were not found as written",
    "shared": "images that are also training images",
    "near_duplicate": "validation images that are near-duplicates of training images",
    "tiny": "objects with a side of 2 px or less at this image size, too small to train on",
    "new_hold_out": "new holdouts, chosen because the images that the model held out are not here",
    "unscored": "classes with no validation objects, which get no score",
    "skipped": "images with errors, left out",
}


@dataclass(frozen=True)
class DatasetIssue:
    """An error or a warning about one file of a dataset."""

    kind: str
    """`ERROR`, or a key of `ISSUE_DESCRIPTIONS`."""
    file: str
    line: int = 0
    """The 1-based line number, or 0 if there is none."""
    detail: str = ""

    @classmethod
    def from_error(cls, error: YolocsError, file: str) -> "DatasetIssue":
        """Convert `error` to an `ERROR` issue, parsing a `file: ` or `file:line: ` prefix of its message."""
        if match := re.match(rf"{re.escape(file)}(?::(\d+))?: ", str(error)):
            return cls(ERROR, file, int(match[1] or 0), str(error)[match.end() :])
        return cls(ERROR, file, 0, str(error))

    def __str__(self) -> str:
        location = format_path(self.file) + (f":{self.line}" if self.line else "")
        return f"{location}: {self.detail}" if self.detail else location


class DatasetIssues(list[DatasetIssue]):
    """A list of issues, with methods that summarize it."""

    def add(self, kind: str, file: object, line: int = 0, detail: str = "") -> None:
        """Append an issue, converting paths and NumPy scalars to built-in types."""
        self.append(DatasetIssue(kind, str(file), int(line), detail))

    @property
    def errors(self) -> list[DatasetIssue]:
        """The `ERROR` issues, sorted by file and line."""
        return sorted((issue for issue in self if issue.kind == ERROR), key=lambda issue: (issue.file, issue.line))

    def count_by_kind(self) -> dict[str, int]:
        """Return the number of issues of each kind other than `ERROR`."""
        return dict(Counter(issue.kind for issue in self if issue.kind != ERROR))

    def format_summary(self) -> list[str]:
        """Return one line for each kind other than `ERROR`, with its description, its count and its first issue."""
        first = {issue.kind: issue for issue in reversed(self)}
        return [
            f"{ISSUE_DESCRIPTIONS[kind]}: {count:,} ({'first: ' if count > 1 else ''}{first[kind]})"
            for kind, count in self.count_by_kind().items()
        ]


def format_yaml_advice(**settings: object) -> str:
    """Return the end of an error message about an ambiguity: the `settings` that would resolve it, as YAML lines."""
    lines = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=1000).splitlines()
    return "\n    ".join(["Settle it in the dataset's data.yaml, with lines such as:", *lines])
