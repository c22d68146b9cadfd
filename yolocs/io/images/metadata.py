"""Reads an image file's EXIF orientation, and which of its frames are pages."""

import struct
from contextlib import suppress
from typing import IO, TYPE_CHECKING, cast

import cv2
import numpy as np
import PIL.ExifTags
import PIL.Image

from yolocs.structures import Array

if TYPE_CHECKING:
    from PIL.TiffImagePlugin import TiffImageFile

_FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""Maps each EXIF orientation to the `cv2.flip` code that it needs, after any transposition."""
_PNG_CHUNK_OVERHEAD = 12
"""The bytes of a PNG chunk's length, type and checksum."""
_ANIMATION_FORMATS = ("AVIF", "GIF", "PNG", "WEBP")
"""MPO, HEIC and PSD are excluded, because their additional frames are previews, depth maps and layers."""
_NEW_SUBFILE_TYPE, _REDUCED_OR_MASK = 254, 0b101
_THUMBNAIL_SIZE = (16, 16)


def parse_exif_orientation(exif: bytes | None) -> int:
    """Return the orientation tag of `exif`, from 1 (upright, the default) to 8. From 5 on, the axes are transposed."""
    if not exif:
        return 1
    tags = PIL.Image.Exif()  # not `Image.getexif`, which also reads XMP
    with suppress(SyntaxError, ValueError, LookupError, struct.error):  # invalid tags do not affect the pixels
        tags.load(exif)
        if (orientation := tags.get(PIL.ExifTags.Base.Orientation, 1)) in range(1, 9):
            return int(orientation)
    return 1


def apply_orientation(pixels: Array, orientation: int) -> Array:
    """Transpose and flip `pixels`, which are stored with the EXIF `orientation`, so that they are upright."""
    pixels = cv2.transpose(pixels) if orientation >= 5 else pixels
    return cv2.flip(pixels, _FLIP_CODES[orientation]) if orientation in _FLIP_CODES else pixels


def read_png_exif(file: IO[bytes], pixels_start: int, file_size: int) -> bytes | None:
    """Return the EXIF chunk that follows a PNG's pixel data, where ImageMagick writes it, or None.

    Pillow finds it only by decoding the pixels. `pixels_start` is the byte offset of the first IDAT chunk's data.
    """

    def read_chunk_header(offset: int) -> tuple[int, bytes]:
        file.seek(offset)
        return struct.unpack(">I4s", file.read(8))

    first, end = pixels_start - 8, file_size - _PNG_CHUNK_OVERHEAD
    # Encoders split the pixel data into equal chunks, so one seek usually reaches the last of them.
    step = read_chunk_header(first)[0] + _PNG_CHUNK_OVERHEAD
    last = first + (end - first - 1) // step * step
    offset = last if read_chunk_header(last)[1] == b"IDAT" else first
    while offset < end:
        length, chunk_type = read_chunk_header(offset)
        if chunk_type == b"eXIf":
            return file.read(length)
        offset += length + _PNG_CHUNK_OVERHEAD
    return None


def find_page_indices(pil_image: PIL.Image.Image) -> list[int]:
    """Return the `seek` index of each page, without thumbnails, masks and pyramid levels. There is at least one."""
    if pil_image.format in _ANIMATION_FORMATS:
        return list(range(getattr(pil_image, "n_frames", 1)))
    if pil_image.format != "TIFF" or not (tiff := cast("TiffImageFile", pil_image)).is_animated:
        return [pil_image.tell()]
    pages: list[int] = []
    page_size = (0, 0)
    for index in range(tiff.n_frames):
        tiff.seek(index)
        if tiff.tag_v2.get(_NEW_SUBFILE_TYPE, 0) & _REDUCED_OR_MASK:
            continue
        size = tiff.size
        # Not every writer marks its thumbnails and pyramid levels.
        if size[0] < page_size[0] and size[1] < page_size[1] and _are_pages_correlated(tiff, pages[-1], index):
            continue
        pages.append(index)
        page_size = size
    return pages or [0]


def _are_pages_correlated(pil_image: PIL.Image.Image, first: int, second: int) -> bool:
    """Return whether the pages with the indices `first` and `second` show the same image, at any resolution."""

    def make_thumbnail(index: int) -> Array:
        pil_image.seek(index)
        values = cv2.resize(np.asarray(pil_image.convert("F")), _THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)
        return (values - values.mean()) / max(float(values.std()), 1e-9)

    return bool((make_thumbnail(first) * make_thumbnail(second)).mean() > 0.98)
