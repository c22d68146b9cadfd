"""Extracts zip and tar archives safely. An archive that is passed as a dataset is extracted once, into the cache."""

import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Literal, NamedTuple, Self

from yolocs.runtime.cache import find_enclosing_entry, get_cache_root, get_or_create_cache_directory
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import MEBIBYTE, format_path
from yolocs.runtime.log import create_progress_bar, log

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_FILES = 2_000_000
MAX_COMPRESSION_RATIO = 100
"""The limit on extracted bytes per archive byte. Images hardly compress, and labels compress about tenfold."""
MIN_SIZE_LIMIT = 1024 * MEBIBYTE
"""Any archive may extract to this many bytes, whatever its compression ratio."""
_CACHE_KIND = "archives"
_MAX_LINK_BYTES = 4096
_FORMAT_ERRORS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


class DamagedArchiveError(YolocsError):
    """The archive's own bytes are invalid, so extracting it again cannot succeed."""


class _Member(NamedTuple):
    name: str
    kind: Literal["file", "directory", "symbolic link", "hard link"]
    size: int
    open: Callable[[], IO[bytes] | None]
    link_target: str = ""


def is_archive(path: str | Path) -> bool:
    """Return whether `path` has a supported archive suffix."""
    return str(path).lower().endswith(ARCHIVE_SUFFIXES)


def extract_to_cache(archive: Path) -> Path:
    """Return the cache directory with the current contents of `archive`, extracting it if necessary."""

    def extract_into(directory: Path) -> None:
        log.info(f"Unpacking {format_path(archive)} into {format_path(get_cache_root() / _CACHE_KIND)}")
        extract_archive(archive, directory)

    source, status = archive.resolve(), archive.stat()
    key, revision = os.fsencode(source), f"{status.st_size} {status.st_mtime_ns} {status.st_ino}".encode()
    try:
        return get_or_create_cache_directory(_CACHE_KIND, key, extract_into, revision=revision, source=source)
    except OSError as error:
        raise YolocsError(f"{archive}: cannot unpack it: {error.strerror or error}") from None


def make_path_filter(declaring_file: Path) -> Callable[[str | Path], bool]:
    """Return a predicate for the paths that `declaring_file`, a YAML or a list, may refer to.

    It accepts every path, unless the file was extracted from an archive. It then accepts only paths in that archive,
    because the directory that the archive was made from may still exist, with other contents.
    """
    root = find_enclosing_entry(_CACHE_KIND, declaring_file)
    return lambda path: root is None or Path(os.path.realpath(path)).is_relative_to(root)


def extract_archive(archive: Path, directory: Path, prefixes: Sequence[str] = (), resume: bool = False) -> None:
    """Extract `archive` into `directory`, within the size limits. No path or link may lead outside `directory`.

    Args:
        archive: A zip, or a tar with any compression.
        directory: An existing directory.
        prefixes: The files and directories to extract. By default, all.
        resume: Whether to keep the complete files of an interrupted extraction.

    Raises:
        DamagedArchiveError: If the archive is truncated or fails a checksum.
        OSError: If a file cannot be read or written.
    """
    limits, included = _ExtractionLimits(archive, directory), tuple(f"{prefix}/" for prefix in prefixes)
    members = _read_zip(archive, limits) if archive.name.lower().endswith(".zip") else _read_tar(archive, limits)
    links: list[tuple[_Member, Path]] = []
    try:
        with closing(members), create_progress_bar(f"unpacking {archive.name}", None, "file") as bar:
            for member in members:
                if included and not f"{member.name}/".startswith(included):
                    continue
                path = _get_member_path(archive, directory, member.name)
                if resume and member.kind == "file" and path.is_file() and path.stat().st_size == member.size:
                    continue
                limits.add(member.kind != "directory", member.size)
                (path if member.kind == "directory" else path.parent).mkdir(parents=True, exist_ok=True)
                if member.kind == "file" and (content := member.open()):
                    with content, open(path, "wb" if resume else "xb") as output:
                        shutil.copyfileobj(content, output)
                elif member.kind != "directory":
                    links.append((member, path))
                bar.update()
        _create_links(archive, directory, links, limits)
    except FileExistsError as error:
        name = os.path.relpath(error.filename2 or error.filename, directory)
        raise YolocsError(f"{archive}: it holds {name} twice") from None
    except _FORMAT_ERRORS as error:
        raise DamagedArchiveError(f"{archive}: cannot unpack it: {error}") from None


class _ExtractionLimits:
    """Enforces the limits on the file count, the compression ratio and free disk space."""

    def __init__(self, archive: Path, directory: Path) -> None:
        self._archive, self._directory = archive, directory
        self._max_bytes = max(MIN_SIZE_LIMIT, MAX_COMPRESSION_RATIO * archive.stat().st_size)
        self._free_bytes = shutil.disk_usage(directory).free
        self._file_count = self._byte_count = 0

    def add(self, file_count: int, byte_count: int) -> None:
        """Count files and bytes that are about to be written, and raise if the totals exceed a limit."""
        self._file_count += file_count
        self._byte_count += byte_count
        self.check(self._file_count, self._byte_count)
        if self._byte_count > self._free_bytes:
            variable = "YOLOCS_CACHE" if self._directory.is_relative_to(get_cache_root()) else "YOLOCS_DATASETS"
            raise YolocsError(
                f"{self._archive} needs more than the {self._free_bytes / 1e9:,.1f} GB that are free; "
                f"set {variable} to a larger disk"
            )

    def check(self, file_count: int, byte_count: int) -> None:
        """Raise if `file_count` or `byte_count` exceeds its limit."""
        if file_count > MAX_FILES:
            raise YolocsError(f"{self._archive} is over the limit of {MAX_FILES:,} files")
        if byte_count > self._max_bytes:
            cause = f"it would unpack to more than {MAX_COMPRESSION_RATIO} times its size"
            raise YolocsError(f"{self._archive} is over the limit: {cause}")


def _get_member_path(archive: Path, directory: Path, name: str) -> Path:
    """Return the destination of the member `name`. Raise if it would be outside `directory`."""
    relative_path = PureWindowsPath(name)  # it splits at either slash
    if relative_path.anchor or ".." in relative_path.parts or (os.name == "nt" and ":" in name):
        raise YolocsError(f"{archive}: the path {name} leads outside the archive")
    return directory.joinpath(*relative_path.parts)


def _create_links(archive: Path, directory: Path, links: list[tuple[_Member, Path]], limits: _ExtractionLimits) -> None:
    """Create `links` after all files, so no file is written through one. Targets are read from disk, in linear time."""

    def check_target(member: _Member, target: str | Path) -> None:
        real_path = Path(os.path.realpath(target))
        if not (real_path.is_relative_to(real_directory) and os.path.exists(target)):
            raise YolocsError(f"{archive}: the link {member.name} leads to no file in the archive")

    real_directory = directory.resolve()
    for member, path in sorted(links, key=lambda link: link[0].kind == "symbolic link"):
        if member.kind == "hard link":
            target = _get_member_path(archive, directory, member.link_target)
        else:
            target = path.parent / member.link_target
            with suppress(OSError):  # Windows needs a privilege for this, and FAT has no links
                path.symlink_to(member.link_target, target.is_dir())
                continue
        check_target(member, target)
        if target.is_dir():
            raise YolocsError(f"{archive}: the directory link {member.name} cannot be created on this system")
        if target != path:  # GNU tar stores a file that it was given twice as a link to itself
            limits.add(0, target.stat().st_size)
            with open(target, "rb") as content, open(path, "xb") as output:
                shutil.copyfileobj(content, output)
    for member, path in links:
        check_target(member, path)


def _read_zip(archive: Path, limits: _ExtractionLimits) -> Generator[_Member]:
    with zipfile.ZipFile(archive) as reader:
        entries = reader.infolist()
        limits.check(len(entries), sum(entry.file_size for entry in entries))
        for entry in entries:
            name, open_entry = entry.filename, partial(reader.open, entry)
            with suppress(UnicodeError):  # macOS and Linux write UTF-8 without setting the flag
                name = name if entry.flag_bits & 0x800 else name.encode("cp437").decode()
            if stat.S_ISLNK(entry.external_attr >> 16):
                with open_entry() as content:
                    yield _Member(name, "symbolic link", 0, open_entry, os.fsdecode(content.read(_MAX_LINK_BYTES)))
            else:
                yield _Member(name, "directory" if name.endswith(("/", "\\")) else "file", entry.file_size, open_entry)


class _StrictTarInfo(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, reader: tarfile.TarFile) -> Self:
        """Raise for an invalid header, which `tarfile` treats as the end of the archive unless it is the first."""
        try:
            return super().fromtarfile(reader)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(f"it is truncated or damaged at byte {reader.offset:,} ({error})") from None


def _read_tar(archive: Path, limits: _ExtractionLimits) -> Generator[_Member]:
    with tarfile.open(archive, tarinfo=_StrictTarInfo) as reader:
        for index, entry in enumerate(reader, 1):
            limits.check(index, entry.offset_data)
            open_entry = partial(reader.extractfile, entry)
            if entry.issym() or entry.islnk():
                yield _Member(
                    entry.name, "hard link" if entry.islnk() else "symbolic link", 0, open_entry, entry.linkname
                )
            elif entry.isdir() or entry.isfile():
                yield _Member(entry.name, "file" if entry.isfile() else "directory", entry.size, open_entry)
        # A compressed stream's checksum is verified only when its end is read.
        while reader.fileobj and (padding := reader.fileobj.read(MEBIBYTE)):
            limits.check(0, reader.fileobj.tell())
            if padding.strip(b"\0"):
                raise tarfile.ReadError(f"data follows the end-of-archive marker at byte {reader.offset:,}")
