"""Decodes JPEG with simplejpeg, which raises libjpeg's warnings. OpenCV prints them, and Pillow discards them."""

import io
import math
import re

import PIL.Image
import simplejpeg  # type: ignore[import-untyped]

from yolocs.structures import Image, Shape

MAX_EXTRANEOUS_BYTES = 8
"""Some cameras write a few extra bytes after the scan data."""
_END_MARKER = b"\xff\xd9"
_DAMAGE_WARNING = re.compile(r"Premature end|premature end|bad \w+ code|instead of RST|Inconsistent progression")
_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
_EXTRANEOUS_BYTES_WARNING = re.compile(r"(\d+) extraneous bytes before marker 0x(\w\w)")


class DamagedJpegError(ValueError):
    """Some of the image's pixels are wrong or missing."""


def decode_jpeg(data: bytes, stored_shape: Shape, reduction: int) -> Image | None:
    """Decode `data` to RGB uint8, without applying the EXIF orientation.

    Args:
        data: The encoded file.
        stored_shape: The height and width in the file's header.
        reduction: The divisor of both sides: 1, 2, 4 or 8.

    Returns:
        The pixels, or None for an unusual but undamaged file, which the caller decodes with Pillow.
    """
    height, width = (math.ceil(side / reduction) if reduction > 1 else 0 for side in stored_shape)
    try:
        return simplejpeg.decode_jpeg(data, min_height=height, min_width=width)
    except ValueError as warning:
        # Some cameras omit only the end marker. With it appended, a file that also lacks pixels still warns.
        if "Premature end of JPEG file" in str(warning) and not data.endswith(_END_MARKER):
            return decode_jpeg(data + _END_MARKER, stored_shape, reduction)
        if _is_damage(str(warning), data):
            raise DamagedJpegError from None
        return None


def salvage_jpeg(data: bytes) -> PIL.Image.Image:
    """Decode as much of the damaged file `data` as possible. A truncated file still raises."""
    pil_image = PIL.Image.open(file := io.BytesIO(data))
    marker = _MARKER.search(data, file.tell())
    try:
        pil_image.load()
    except OSError:
        if not marker:
            raise
        return PIL.Image.open(io.BytesIO(data[: marker.start()] + _END_MARKER))  # truncate at the first stray marker
    return pil_image


def _is_damage(warning: str, data: bytes) -> bool:
    """Return whether libjpeg's `warning` about the file `data` means that pixels are wrong."""
    match = _EXTRANEOUS_BYTES_WARNING.search(warning)
    if not match:
        return bool(_DAMAGE_WARNING.search(warning))
    try:
        simplejpeg.decode_jpeg_header(data)
    except ValueError:  # the extraneous bytes are in the headers, not in the scan data
        return False
    # Damage desynchronizes the decoder, so that it finishes with scan data left over. Padding is all zeros.
    byte_count = int(match[1])
    return byte_count > MAX_EXTRANEOUS_BYTES and bytes(byte_count) + bytes.fromhex(f"ff{match[2]}") not in data
