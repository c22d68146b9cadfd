"""The HTTP client: reads a URL into memory, or downloads it to a file with resume and retries."""

import base64
import http.client
import re
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
from http import HTTPStatus
from pathlib import Path
from typing import Any

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import MEBIBYTE
from yolocs.runtime.log import create_progress_bar

TIMEOUT_SECONDS = 60
RETRY_SECONDS = (1, 2, 5, 15, 30)
"""The delays between consecutive attempts that add no bytes."""
_NETWORK_ERRORS = (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError, ssl.SSLError)
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


def strip_credentials(url: str) -> str:
    """Remove the user and password from `url`."""
    return re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)


def read_url(url: str, label: str, max_bytes: int, timeout: float = TIMEOUT_SECONDS) -> bytes:
    """Return the body of `url`, in one attempt. Errors name `label`, since `url` may hold secrets."""
    try:
        with _open_url(url, timeout=timeout) as response:
            expected_size = _get_content_length(response) or 0
            _check_size(label, expected_size, max_bytes)
            body = response.read(max_bytes + 1)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise YolocsError(f"{label}: {_describe_error(error)}") from None
    _check_size(label, len(body), max_bytes)
    if len(body) < expected_size:
        raise YolocsError(f"{label}: the connection closed after {len(body):,} of {expected_size:,} bytes")
    return body


def fetch_size(url: str) -> int | None:
    """Return the size of `url` in bytes, or None. Many servers reject HEAD or send no length, but still serve GET."""
    try:
        with _open_url(url, "HEAD", timeout=TIMEOUT_SECONDS / 4) as response:
            return _get_content_length(response) or None
    except (*_NETWORK_ERRORS, ValueError):
        return None


def download_file(url: str, path: Path, max_bytes: int) -> None:
    """Download `url` to `path`, resuming from the file's current size. The caller must verify its contents."""
    path.touch()
    label, delays = f"cannot download {strip_credentials(url)}", iter(RETRY_SECONDS)
    largest_size, is_reachable = path.stat().st_size, False
    while True:
        offset = path.stat().st_size
        try:
            with _open_url(url, headers={"Range": f"bytes={offset}-"} if offset else {}) as response:
                is_reachable = True
                return _save_response(response, path, label, max_bytes)
        except urllib.error.HTTPError as error:
            error.close()
            if offset and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # no bytes lie past `offset`
            cause, is_reachable = _describe_error(error), True
            if error.code not in _TRANSIENT_STATUSES:
                raise YolocsError(f"{label}: {cause}") from None
        except (*_NETWORK_ERRORS, ValueError) as error:
            cause = _describe_error(error)
            if not is_reachable:
                raise YolocsError(f"{label}: {cause}") from None
        if path.stat().st_size > largest_size:
            largest_size, delays = path.stat().st_size, iter(RETRY_SECONDS)
        elif (delay := next(delays, None)) is not None:
            time.sleep(delay)
        else:
            raise YolocsError(f"{label}: {cause}. Run the command again to resume the download")


def _open_url(
    url: str, method: str = "GET", headers: dict[str, str] | None = None, timeout: float = TIMEOUT_SECONDS
) -> Any:
    request = urllib.request.Request(strip_credentials(url), headers=headers or {}, method=method)
    if (parts := urllib.parse.urlsplit(url)).username:
        secret = base64.b64encode(urllib.parse.unquote_to_bytes(f"{parts.username}:{parts.password or ''}"))
        request.add_unredirected_header("Authorization", f"Basic {secret.decode()}")
    return urllib.request.urlopen(request, timeout=timeout)


def _save_response(response: Any, path: Path, label: str, max_bytes: int) -> None:
    """Append a partial response to `path`, or overwrite it with a full one. Raise ConnectionError on truncation."""
    offset = path.stat().st_size if response.status == HTTPStatus.PARTIAL_CONTENT else 0
    length = _get_content_length(response)
    total_size = None if length is None else offset + length
    if content_range := re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", "")):
        offset, total_size = min(offset, int(content_range[1])), int(content_range[2])
    _check_size(label, total_size or 0, max_bytes)
    progress_bar = create_progress_bar(path.name, total_size, "B", unit_scale=True, initial=offset)
    with progress_bar as bar, open(path, "ab") as file:
        file.truncate(offset)
        while chunk := response.read1(MEBIBYTE):
            _check_size(label, offset := offset + len(chunk), max_bytes)
            bar.update(file.write(chunk))
    if total_size is not None and offset < total_size:
        raise ConnectionError(f"the connection closed after {offset:,} of {total_size:,} bytes")


def _get_content_length(response: Any) -> int | None:
    text = response.headers.get("Content-Length", "").strip()
    return int(text) if text.isdecimal() else None


def _check_size(label: str, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise YolocsError(f"{label}: the response is over the limit of {max_bytes // MEBIBYTE:,} MiB")


def _describe_error(error: Exception) -> str:
    if isinstance(error, urllib.error.HTTPError):
        return f"HTTP {error.code} {error.reason}"
    if isinstance(error, OSError):
        return str(getattr(error, "reason", None) or error)
    return f"the request failed ({type(error).__name__})"  # the error's text may repeat the URL's secrets
