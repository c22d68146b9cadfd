"""Reads and atomically writes files, and formats paths and commands for messages."""

import hashlib
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.staging import create_staging_directory

MEBIBYTE = 1 << 20
MAX_TEXT_BYTES = 256 * MEBIBYTE
_SEPARATOR = "\n"
_ENCODING_ADVICE = "save the file as UTF-8, or name its encoding in the dataset's YAML, as in `encoding: cp1252`"


def read_bytes(path: str | Path, limit: int) -> bytes:
    """Read a whole file of at most `limit` bytes."""
    try:
        size = os.stat(path).st_size
        if size > limit:
            raise YolocsError(f"{path}: {size / MEBIBYTE:,.0f} MiB is over the limit of {limit // MEBIBYTE:,} MiB")
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise YolocsError(f"{path}: {error.strerror}") from None
    except ValueError:
        raise YolocsError(f"{str(path)!r} is not a possible file name") from None


def read_text(path: str | Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Read a UTF-8 file of at most `limit` bytes."""
    return decode_text(read_bytes(path, limit), path)


def read_dataset_text(path: str | Path, encoding: str = "", limit: int = MAX_TEXT_BYTES) -> str:
    """Read a file of at most `limit` bytes in the `encoding` from the dataset's YAML, by default UTF-8."""
    return decode_text(read_bytes(path, limit), path, encoding, _ENCODING_ADVICE)


def decode_text(data: bytes, path: str | Path, encoding: str = "", advice: str = "save the file as UTF-8") -> str:
    """Decode the contents of `path`, by default as UTF-8, and drop a byte-order mark."""
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise YolocsError(f"{path}:{line}: not {encoding or 'UTF-8'} text; {advice}") from None


def compute_sha256(path: str | Path) -> str:
    """Return the file's SHA-256 digest in hexadecimal."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write. If the block succeeds, sync that file to disk and rename it to `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with create_staging_directory(path.parent) as staging_directory:
        yield (temporary_path := staging_directory / path.name)
        with open(temporary_path, "rb+") as file:
            os.fsync(file.fileno())
        os.replace(temporary_path, path)


def write_text(path: Path, text: str) -> None:
    """Write `text` to `path` atomically, as UTF-8."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", errors="backslashreplace")


def format_path(path: str | Path) -> str:
    """Format `path` for a message: relative if it is under the working directory, and otherwise absolute."""
    path = Path(path).absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def join_paths(paths: Iterable[str]) -> str:
    """Join `paths` into a path list, the single string in which a setting such as `--data` holds them."""
    return _SEPARATOR.join(paths)


def split_paths(path_list: str) -> list[str]:
    """Split a path list from `join_paths`."""
    return path_list.split(_SEPARATOR)


def serialize_paths(path_list: str) -> str | list[str]:
    """Return the value for YAML and JSON output: a string for one path, and a list for several."""
    return split_paths(path_list) if _SEPARATOR in path_list else path_list


def format_paths(paths: str | list[str]) -> str:
    """Format a path list, or its serialized form, for a message."""
    return " + ".join(map(format_path, split_paths(paths) if isinstance(paths, str) else paths))


def quote_argument(argument: str) -> str:
    """Quote `argument` for this platform's shell. Windows gets double quotes, which cmd.exe and PowerShell accept."""
    if sys.platform != "win32":
        return shlex.quote(argument)
    if re.fullmatch(r"[\w./:\\-]+", argument):
        return argument
    # Backslashes are literal, except before a quote.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", argument).replace('"', '""') + '"'


def join_arguments(arguments: Iterable[str]) -> str:
    """Format `arguments` as a command line that can be pasted into this platform's shell."""
    return " ".join(map(quote_argument, arguments))
