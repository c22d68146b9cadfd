"""Resolves the value of `--source` to a list of inputs, and defines the frames that they yield."""

import fnmatch
import glob
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from yolocs.io.images.codec import MAX_IMAGE_BYTES, count_pages, get_writable_suffix, is_image_name
from yolocs.io.text_outputs import CONVERTED_YAML, StemEntry, resolve_stem_collisions, sanitize_file_name
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import MAX_TEXT_BYTES, format_path, read_bytes, read_dataset_text
from yolocs.runtime.log import format_count, log
from yolocs.runtime.outputs import MANIFEST_NAME, OutputDirectory
from yolocs.runtime.spilling import SpillingDict
from yolocs.structures import Image

TIMEOUT_SECONDS = 30
_LIVE_SUFFIXES = (".264", ".265", ".flv", ".h265", ".hevc", ".m2t", ".mjpeg", ".mjpg", ".ogv", ".ts")
"""Cameras serve endless streams at URLs with these suffixes."""
VIDEO_SUFFIXES = frozenset(
    {".3g2", ".3gp", ".asf", ".avi", ".dav", ".divx", ".dv", ".f4v", ".h264", ".ivf", ".m2ts", ".m2v", ".m4v", ".mkv"}
    | {".mov", ".mp4", ".mpe", ".mpeg", ".mpg", ".mts", ".mxf", ".qt", ".rm", ".rmvb", ".vob", ".webm", ".wmv", ".y4m"}
    | {*_LIVE_SUFFIXES}
)
UNREADABLE_SUFFIXES = frozenset(
    {".arw", ".cr2", ".cr3", ".dcm", ".dng", ".exr", ".fits", ".hdr", ".jxl", ".jxr", ".nef", ".orf", ".pef", ".psd"}
    | {".raf", ".rw2", ".srw", ".svg"}
)
"""Image formats that cannot be decoded. Such files are inputs that fail with an error, rather than skipped files."""
MAX_LISTED = 3
"""The maximum number of skipped files, and of skipped directories, that a message names."""
_NUMBER = re.compile(r"((?<![^\W_])\d+\.\d+|\d+)")
"""After a letter, as in `cam1.10.jpg`, a dot separates two integers."""
_WILDCARD = re.compile(r"[*?[]")
_URL = re.compile(r"(https?|rtsps?|rtmps?|tcp|udp|srt)://", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Input:
    """One image file, video file or live stream."""

    kind: Literal["image", "video", "stream"]
    location: str
    """A path, a webcam index or a URL. It may contain a password, so print `label` instead."""
    label: str
    stem: str = ""
    """The stem of its output files, which is unique within a run."""
    index: int = field(default=0, compare=False)
    """Its index among the inputs of a run."""

    def __repr__(self) -> str:
        return f"Input({self.kind}, {self.label})"


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame of a video, as `Detector.video` yields it."""

    input: Input
    image: Image
    """The upright image, as a (height, width, 3) RGB uint8 array."""
    number: int = 0
    """Its position in a video, a stream or a multi-page file, from 1 and including skipped frames. 0 for an image."""
    seconds: Fraction = Fraction(0)
    """The time since the first frame."""
    rate: Fraction = Fraction(30)
    """The expected number of frames per second."""
    total: int = 0
    """The number of frames or pages in its file, or 0 if the file does not record it."""

    @property
    def stem(self) -> str:
        """The stem of its output files."""
        return f"{self.input.stem}_{self.number}" if self.number else self.input.stem

    @property
    def file_name(self) -> str:
        """The file name for an image derived from it, with the input's suffix if that format is writable."""
        return self.stem + get_writable_suffix(self.input.label.partition("?")[0])

    @property
    def sequence(self) -> Input | None:
        """The key of the sequence that objects are tracked through. All single images share the key None."""
        return self.input if self.number else None


class InputList:
    """The unique inputs that `sources` expand to, with unique stems. A long list is stored on disk.

    A source is a path, a directory, a glob, a list file, a URL or a webcam index.
    """

    def __init__(self, *sources: str) -> None:
        self._records: SpillingDict[tuple[Any, str, str]] = SpillingDict()
        """The kind, the label and the name to derive the stem from, by location."""
        for source in sources:
            for item in _expand_source(source, None):
                self._records[item.location] = item.kind, item.label, item.stem or item.location
        self.kind_counts: Counter[str] = Counter(kind for kind, _, _ in self._records.values())
        if "stream" in self.kind_counts and len(self.kind_counts) > 1:
            raise YolocsError("live streams and files cannot share one run")
        self._stems: SpillingDict[str] = SpillingDict()
        for index, stem in enumerate(resolve_stem_collisions(self._build_stem_entries().values)):
            self._stems[f"{index:012}"] = stem

    def __len__(self) -> int:
        return self.kind_counts.total()

    def __iter__(self) -> Iterator[Input]:
        pairs = zip(self._records.items(), self._stems.values(), strict=True)
        for index, ((location, (kind, label, _)), stem) in enumerate(pairs):
            yield Input(kind, location, label, stem, index)

    def _build_stem_entries(self) -> SpillingDict[StemEntry]:
        """Find each input's default stem, and whether its output names have frame numbers.

        An image is opened to count its pages only if another input's name could collide with one of them.
        """
        prefixes: SpillingDict[bool] = SpillingDict()
        for _, _, name in self._records.values():
            for word, following in itertools.pairwise(_get_stem(name).lower().split("_")):
                if following[:1].isdecimal():
                    prefixes[word] = True
        entries: SpillingDict[StemEntry] = SpillingDict()
        for index, (location, (kind, _, name)) in enumerate(self._records.items()):
            last_word = (stem := _get_stem(name)).lower().rpartition("_")[2]
            has_frames = kind != "image" or (last_word in prefixes and count_pages(location) > 1)
            entries[f"{index:012}"] = name, stem, has_frames
        return entries


def find_inputs(*sources: str) -> list[Input]:
    """Return the inputs of `InputList` in memory."""
    return list(InputList(*sources))


def _get_stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def is_video_name(name: str) -> bool:
    """Return whether the path `name` has a video suffix and is not hidden."""
    return _get_media_kind(os.path.basename(name)) == "video"


def describe_broken_link(path: str) -> str | None:
    """Return an error description if `path` is a broken symbolic link, and otherwise None."""
    is_broken = os.path.islink(path) and not os.path.exists(path)
    return f"it is a broken link to {os.readlink(path)}" if is_broken else None


def is_url(text: str) -> bool:
    """Return whether `text` starts with a supported URL scheme."""
    return bool(_URL.match(text))


def redact_url(url: str) -> str:
    """Mask the user and password of `url`, and its query values, which often hold credentials too."""
    scheme, _, rest = url.partition("://")
    rest = "***@" + rest.rpartition("@")[2] if "@" in rest else rest
    return f"{scheme}://" + re.sub(r"=[^&]*", "=***", rest)


def _expand_source(source: str, listed_in: Path | None) -> Iterable[Input]:
    """Expand one `source` to inputs. `listed_in` is the list file that it is an entry of, if any."""
    if is_url(source):
        return [_make_url_input(source, is_live=listed_in is not None and listed_in.suffix == ".streams")]
    path = Path(source).expanduser()
    if listed_in and (listed_in.parent / path).exists():
        path = listed_in.parent / path
    if path.is_file():
        if path.suffix.lower() in (".txt", ".streams") and listed_in is None:
            if next(read_list_entries(path), None) is None:
                raise YolocsError(f"the list {source} is empty")
            return (item for _, entry in read_list_entries(path) for item in _expand_source(entry, path))
        if not _get_media_kind(path.name.lstrip(".")):
            raise YolocsError(f"{source} is not an image, a video or a list of them, by its suffix")
        return [_make_file_input(str(path))]
    if source.isdecimal() and not path.exists():
        return [Input("stream", source, f"webcam {source}", f"{source}.cam")]
    return _expand_directory_or_glob(path, source, listed_in)


def _expand_directory_or_glob(path: Path, source: str, listed_in: Path | None) -> Iterator[Input]:
    """Yield the inputs in the directory `path`, or those that the pattern `path` matches, in numeric order."""
    is_directory = path.is_dir()
    entries: SpillingDict[str] = SpillingDict()
    for entry in _list_directory(str(path)) if is_directory else _expand_glob(path, source):
        entries[_make_sort_key(entry)] = entry
    skipped: SpillingDict[bool] = SpillingDict()
    has_inputs = False
    for _, entry in entries.items(sort=True):
        if _get_media_kind(os.path.basename(entry)) and _is_file(entry):
            has_inputs = True
            yield _make_file_input(entry)
        else:
            skipped[entry] = True
    if is_directory and not has_inputs:
        raise YolocsError(f"no images or videos directly in {source}; for its subdirectories, use '{path}/**/*'")
    if not has_inputs:
        name = redact_url(source) if "://" in source else source
        cause = "matches no images or videos" if any(map(os.path.exists, skipped)) else "not found"
        raise YolocsError(f"source {name} {cause}" + (f" (listed in {listed_in})" if listed_in else ""))
    _report_skipped(source, skipped, is_directory)


def _make_sort_key(path: str) -> str:
    """Return a key that compares numbers by value, so `frame2` precedes `frame10`, and `t_1.25` precedes `t_1.5`."""
    parts = _NUMBER.split(path)
    for index in range(1, len(parts), 2):
        integer, _, fraction = f"{Decimal(parts[index]):f}".partition(".")
        parts[index] = chr(len(integer)) + integer + fraction.rstrip("0")
        parts[index - 1] += "0"  # this digit keeps a number's usual order against letters and punctuation
    return "\0".join([*parts, path])


def _list_directory(directory: str) -> Iterator[str]:
    """Yield the path of each entry of `directory`, without holding the listing in memory."""
    with os.scandir(directory or os.curdir) as scan:
        yield from (os.path.join(directory, entry.name) for entry in scan)


def _match_pattern(pattern: Path) -> Iterator[str]:
    """Yield the matches of `glob.iglob`, which would hold the names of all files of a directory in memory."""
    if not _WILDCARD.search(pattern.name):
        yield from glob.iglob(str(pattern), recursive=True)
        return
    parent, name_pattern = (pattern, "*") if pattern.name == "**" else (pattern.parent, pattern.name)
    for directory in glob.iglob(os.path.join(os.curdir, *parent.parts, ""), recursive=True):
        with suppress(OSError):  # as in `glob`, an unreadable directory has no matches
            for path in _list_directory(directory):
                name = os.path.basename(path)
                if fnmatch.fnmatch(name, name_pattern) and (name_pattern[0] == "." or name[0] != "."):
                    yield path.removeprefix(os.curdir + os.sep)


def _expand_glob(pattern: Path, source: str) -> Iterator[str]:
    """Yield the matches of `pattern`, without the outputs of earlier runs that its wildcards reach."""
    literal_depth = len(list(itertools.takewhile(lambda part: not _WILDCARD.search(part), pattern.parts)))

    @lru_cache(maxsize=64)
    def find_runs(directory: Path) -> tuple[OutputDirectory, ...]:
        """Return the output directories among `directory` and its parents, up to the first wildcard."""
        if len(directory.parts) <= literal_depth:
            return ()
        inherited = find_runs(directory.parent)
        if not os.path.isfile(directory / MANIFEST_NAME):
            return inherited
        run = OutputDirectory(directory)
        return inherited if run.is_written_name(CONVERTED_YAML) else (*inherited, run)  # a dataset is an input

    def is_output(path: Path) -> bool:
        names = ((run, path.relative_to(run.path).as_posix()) for run in find_runs(path.parent))
        # A pattern that names a run's subdirectory, such as runs/detect/*/crops/**, asks for those files.
        return any(
            run.is_written_name(name) and name.partition("/")[0] not in pattern.parts[:-1] for run, name in names
        )

    output_count, first_output, has_media = 0, "", False
    for match in _match_pattern(pattern):
        is_media = bool(_get_media_kind(os.path.basename(match)))
        if not is_output(Path(match)):
            has_media |= is_media
            yield match
        elif is_media:
            output_count, first_output = output_count + 1, min(first_output or match, match)
    if output_count:
        summary = f"{format_count(output_count, 'result')} of earlier runs, such as {format_path(first_output)}"
        if not has_media:
            raise YolocsError(f"source {source} matches only {summary}; to read them, name the run's directory")
        log.info(f"skipped: {summary}")


def _is_file(path: str) -> bool:
    """Return whether `path` is a file or a broken link. A broken link fails when it is read."""
    return os.path.isfile(path) or not os.path.exists(path)


def _report_skipped(source: str, entries: Iterable[str], is_directory: bool) -> None:
    """Log the `entries` of the directory or glob `source` that are not inputs."""
    file_noun, directory_noun = ("other file", "other files"), ("subdirectory", "subdirectories")
    counts: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], list[str]] = {file_noun: [], directory_noun: []}
    for entry in entries:
        if not os.path.exists(entry):
            log.warning(f"{format_path(entry)}: {describe_broken_link(entry)}")
            continue
        noun = directory_noun if os.path.isdir(entry) else file_noun
        if is_directory or noun == file_noun:  # a glob pattern may have descended into the directories that it matched
            counts[noun] += 1
            if counts[noun] <= MAX_LISTED + 1:
                examples[noun].append(os.path.basename(entry) if counts[noun] <= MAX_LISTED else "...")
    parts = [f"{format_count(counts[noun], *noun)} ({', '.join(names)})" for noun, names in examples.items() if names]
    if parts:
        hint = f"; '{os.path.join(source, '**', '*')}' reads subdirectories too" if counts[directory_noun] else ""
        log.info(f"skipped: {' and '.join(parts)} in {source}{hint}")


def _get_media_kind(name: str) -> Literal["image", "video"] | None:
    suffix = "" if name.startswith(".") else os.path.splitext(name)[1].lower()
    is_image = is_image_name(name) or suffix in UNREADABLE_SUFFIXES
    return "image" if is_image else "video" if suffix in VIDEO_SUFFIXES else None


def _make_file_input(path: str) -> Input:
    is_image = _get_media_kind(os.path.basename(path).lstrip(".")) == "image"
    is_animated = path.lower().endswith(".gif") and count_pages(path) > 1
    return Input("image" if is_image and not is_animated else "video", os.path.abspath(path), format_path(path))


def _make_url_input(url: str, is_live: bool) -> Input:
    """Create a file input for an HTTP URL with an image or video suffix, unless `is_live`, and otherwise a stream."""
    label = redact_url(url)
    try:
        name = urlsplit(url).path.rpartition("/")[2] if url.lower().startswith("http") else ""
    except ValueError:
        raise YolocsError(f"{label} is not a valid URL") from None
    if not is_live and (kind := _get_media_kind(name)) and not name.endswith(_LIVE_SUFFIXES):
        return Input("video" if name.lower().endswith(".gif") else kind, url, label, sanitize_file_name(name))
    address = label.partition("://")[2].removeprefix("***@").partition("?")[0]
    return Input("stream", url, label, re.sub(r"\W+", "_", address).strip("_")[:100] + ".live")


def read_still_image_bytes(location: str, label: str) -> bytes:
    """Call `read_image_bytes`, but raise with advice to use `Detector.video` if `label` names a video."""
    if is_video_name(label.partition("?")[0]):
        raise YolocsError(f"{label} is a video; for its frames, use: for frame, detections in detector.video(...)")
    return read_image_bytes(location, label)


def read_image_bytes(location: str, label: str) -> bytes:
    """Return the encoded image at the path or URL `location`. Errors name `label`, which holds no credentials."""
    if is_url(location):
        from yolocs.io.download import read_url

        return read_url(location, label, MAX_IMAGE_BYTES, TIMEOUT_SECONDS)
    if cause := describe_broken_link(location):
        raise YolocsError(f"{label}: {cause}")
    # Most camera raw files would open as TIFFs, and yield only their thumbnails.
    if (suffix := os.path.splitext(location)[1].lower()) in UNREADABLE_SUFFIXES:
        raise YolocsError(f"{label}: {suffix} images are not supported; convert the file to PNG, TIFF or JPEG")
    return read_bytes(location, MAX_IMAGE_BYTES)


def read_list_entries(path: Path, encoding: str = "") -> Iterator[tuple[int, str]]:
    """Yield the line number and the path of each entry in a list file, without comments, quotes or backslashes."""
    for line_number, line in enumerate(_read_lines(path, encoding), 1):
        if (entry := line.strip().strip('"')) and not entry.startswith("# "):
            yield line_number, entry.replace("\\", "/")


def _read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield the lines of `read_dataset_text`, without holding the file in memory."""
    with suppress(OSError, ValueError):
        if os.path.getsize(path) <= MAX_TEXT_BYTES:
            with open(path, encoding=encoding or "utf-8") as file:
                for index, text in enumerate(file):
                    yield from (text if index else text.removeprefix("\ufeff")).splitlines()
            return
    read_dataset_text(path, encoding)  # raises an error with the cause
    raise YolocsError(f"{path} changed while it was read")
