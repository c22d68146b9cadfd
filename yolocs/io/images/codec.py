"""Decodes image files, PIL images and arrays to upright (height, width, 3) RGB uint8 arrays, and encodes them.

Every `intensity_range` parameter gives the values that map to 0 and 255 in a high-bit-depth image. If it is None, they
are measured from the image. Every `name` parameter identifies the file in error messages.
"""

import io
import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image
import PIL.ImageFile

from yolocs.io.images.jpeg import DamagedJpegError, decode_jpeg, salvage_jpeg
from yolocs.io.images.metadata import apply_orientation, find_page_indices, parse_exif_orientation, read_png_exif
from yolocs.io.images.pixels import fit_intensity_range, flatten_alpha, measure_pixel_range, to_uint8
from yolocs.ops.letterbox import resize_image
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.extras import import_extra
from yolocs.runtime.files import MEBIBYTE, read_bytes
from yolocs.runtime.log import log
from yolocs.structures import Array, Image, IntensityRange, Shape

_JPEG_2000_SUFFIXES = (".j2c", ".j2k", ".jp2", ".jpf", ".jpx")
_HIGH_BIT_DEPTH_SUFFIXES = (*_JPEG_2000_SUFFIXES, ".pfm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff")
IMAGE_SUFFIXES = frozenset(
    {".apng", ".avif", ".bmp", ".dib", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"}
    | {".pbm", ".pcx", ".qoi", ".tga", ".webp", *_HIGH_BIT_DEPTH_SUFFIXES}
)
_WRITABLE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
MAX_PIXELS = 160_000_000
MAX_IMAGE_BYTES = 1024 * MEBIBYTE
MAX_UPLOAD_SIDE = 65_535
MAX_UPLOAD_FRAMES = 16
"""The limit on the frames of an uploaded TIFF, which include its thumbnails, masks and pyramid levels."""
_UPLOAD_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF", "JPEG2000", "PPM", "QOI")
"""Pillow's other plugins include some that start Ghostscript, or decode an embedded image of unchecked size."""
INTENSITY_SAMPLE_SIZE = 64
MIN_VERIFY_SIDE = 64
_JPEG_FORMATS = ("JPEG", "MPO")
_TRAILERS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_JPEG_REDUCTIONS = (2, 4, 8)
_HEIF_BRANDS = (b"heic", b"heim", b"heis", b"heix", b"hevc", b"hevx", b"mif1", b"msf1")
_BITS_PER_SAMPLE, _PLANAR_CONFIGURATION = 258, 284
_PILLOW_ERRORS = (OSError, SyntaxError, ValueError, EOFError, RuntimeError, TypeError, LookupError, struct.error)


class ImageTooLargeError(YolocsError):
    """An image's header declares more pixels than the limit."""


class Page(NamedTuple):
    """One page of a TIFF, or one frame of an animation."""

    image: Image
    number: int
    """The position among the file's `total` pages, from 1."""
    total: int


def is_image_name(name: str) -> bool:
    """Return whether the file name `name` has a supported image suffix and is not hidden."""
    return not name.startswith(".") and os.path.splitext(name)[1].lower() in IMAGE_SUFFIXES


def get_writable_suffix(name: str) -> str:
    """Return the suffix of `name` if `write_image` supports it, and otherwise ".jpg"."""
    suffix = os.path.splitext(name)[1]
    return suffix if suffix.lower() in _WRITABLE_SUFFIXES else ".jpg"


def read_image(path: str | Path, intensity_range: IntensityRange | None = None) -> Image:
    """Read and decode the single-page image at `path`."""
    return decode_image(read_bytes(path, MAX_IMAGE_BYTES), str(path), intensity_range)


def read_resized(path: str, source_shape: Shape, shape: Shape, intensity_range: IntensityRange | None = None) -> Image:
    """Read an image at `shape`, given its `source_shape` from `probe_image`. A large JPEG is decoded at reduced size.

    Damage inside a JPEG is detected only here, possibly hours into a run, so it logs a warning instead of raising.
    """
    data = read_bytes(path, MAX_IMAGE_BYTES)
    height, width = source_shape
    factors = (n for n in _JPEG_REDUCTIONS if max(source_shape) >= n * max(shape) and height % n == width % n == 0)
    with _open_image(io.BytesIO(data), path) as pil_image:
        _seek_only_page(pil_image, path)
        try:
            image = _decode_page(pil_image, data, intensity_range, max(factors, default=1))
        except (DamagedJpegError, OSError):
            if pil_image.format not in _JPEG_FORMATS:
                raise
            image = from_pillow(salvage_jpeg(data))
            _warn_of_damage(path)
    return resize_image(image, shape)


def verify_image(path: str, intensity_range: IntensityRange | None = None) -> Image:
    """Decode the whole file, and raise if it is damaged. Return the image, which for a JPEG is at reduced size."""
    data = read_bytes(path, MAX_IMAGE_BYTES)
    with _open_image(io.BytesIO(data), path) as pil_image:
        _seek_only_page(pil_image, path)
        factors = (n for n in _JPEG_REDUCTIONS if min(pil_image.size) >= n * MIN_VERIFY_SIDE)
        return _decode_page(pil_image, data, intensity_range, max(factors, default=1))


def decode_image(data: bytes, name: str, intensity_range: IntensityRange | None = None) -> Image:
    """Decode the encoded file `data`. Raise if it has several pages."""
    with _open_image(io.BytesIO(data), name) as pil_image:
        _seek_only_page(pil_image, name)
        return _decode_page(pil_image, data, intensity_range)


def decode_upload(data: bytes, name: str, max_pixels: int, intensity_range: IntensityRange | None = None) -> Image:
    """Decode the untrusted file `data` as `decode_image` does, in `_UPLOAD_FORMATS` only.

    Raises:
        ImageTooLargeError: If any frame exceeds `max_pixels` or `MAX_UPLOAD_SIDE`. No pixels are decoded before that.
    """
    with _open_image(io.BytesIO(data), name, max_pixels, _UPLOAD_FORMATS) as pil_image:
        if pil_image.format not in _JPEG_FORMATS and getattr(pil_image, "is_animated", False):
            _check_upload_frames(pil_image, name, max_pixels)
            _seek_only_page(pil_image, name)
        if max(pil_image.size) > MAX_UPLOAD_SIDE:
            raise ImageTooLargeError(f"{name}: the image is over the limit of {MAX_UPLOAD_SIDE:,} pixels on a side")
        return _decode_page(pil_image, data, intensity_range)


def decode_pages(
    data: bytes, name: str, intensity_range: IntensityRange | None = None, stride: int = 1
) -> Iterator[Page]:
    """Yield every `stride`-th page of a TIFF or frame of an animation. Any other image has one page."""
    with _open_image(io.BytesIO(data), name) as pil_image:
        indices = find_page_indices(pil_image)
        for index in range(0, len(indices), stride):
            pil_image.seek(indices[index])
            _check_size(pil_image, name)
            yield Page(_decode_page(pil_image, data, intensity_range), index + 1, len(indices))


def count_pages(path: str) -> int:
    """Return the number of pages, or 0 if `path` cannot be opened. That error is reported when the file is read."""
    with suppress(YolocsError), _open_image(path, path) as pil_image:
        return len(find_page_indices(pil_image))
    return 0


def probe_image(path: str) -> Shape:
    """Return the upright (height, width) from the header. Decode the file only if it has no JPEG or PNG trailer."""
    with _open_image(path, path) as header:
        trailer = _TRAILERS.get(header.format or "")
        if trailer and header.fp:
            _seek_only_page(header, path)
            size = header.fp.seek(-len(trailer), os.SEEK_END) + len(trailer)
            if header.fp.read() == trailer:
                exif = header.info.get("exif")
                if header.format == "PNG":
                    exif = read_png_exif(header.fp, header.tile[0].offset, size) or exif
                is_transposed = parse_exif_orientation(exif) >= 5
                return (header.width, header.height) if is_transposed else (header.height, header.width)
    height, width = read_image(path).shape[:2]
    return height, width


def measure_intensity_range(paths: Sequence[str]) -> IntensityRange | None:
    """Fit one range to the high-bit-depth images in an evenly spaced sample of `paths`. Return None if it has none."""
    candidates = [path for path in paths if path.lower().endswith(_HIGH_BIT_DEPTH_SUFFIXES)]
    ranges, are_float = [], set()
    for index in np.linspace(0, len(candidates) - 1, min(len(candidates), INTENSITY_SAMPLE_SIZE)).astype(int):
        path = candidates[index]
        with suppress(YolocsError), _open_image(path, path) as pil_image:
            _seek_only_page(pil_image, path)
            if _is_high_bit_depth_gray(pil_image) or _is_high_bit_depth_color(pil_image):
                pixels = _get_color_channels(_load_pixels(pil_image, read_bytes(path, MAX_IMAGE_BYTES))[0])
                ranges.append(measure_pixel_range(pixels))
                are_float.add(pixels.dtype.kind == "f")
    # No single range fits a mix of floating-point and integer images.
    return fit_intensity_range(ranges, *are_float) if len(are_float) == 1 else None


def from_pillow(pil_image: PIL.Image.Image, intensity_range: IntensityRange | None = None) -> Image:
    """Convert `pil_image` to an RGB uint8 array, and apply its EXIF orientation."""
    pixels, orientation = _load_pixels(pil_image)
    return apply_orientation(from_array(pixels, intensity_range), orientation)


def from_array(array: Array, intensity_range: IntensityRange | None = None) -> Image:
    """Convert a gray, gray and alpha, RGB or RGBA `array` of any bit depth, with channels last, to RGB uint8."""
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] > 4:
        raise YolocsError(f"an image array must be height x width, or height x width x channels, not {array.shape}")
    pixels = to_uint8(_get_color_channels(array), intensity_range)
    if array.shape[2:] in ((2,), (4,)):
        pixels = flatten_alpha(pixels, array[..., -1])
    return np.ascontiguousarray(pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2))


def write_image(path: Path, image: Image) -> None:
    """Encode the RGB `image` in the format that the suffix of `path` selects.

    `cv2.imwrite` is not used, because it fails silently and cannot open non-ASCII paths on Windows.
    """
    _, data = cv2.imencode(path.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.tobytes())


def _decode_page(
    page: PIL.Image.Image, data: bytes, intensity_range: IntensityRange | None, reduction: int = 1
) -> Image:
    """Decode the current frame of `page`, whose file is `data`. A JPEG's sides are divided by `reduction`."""
    if page.format in _JPEG_FORMATS:
        if (image := decode_jpeg(data, (page.height, page.width), reduction)) is not None:
            return apply_orientation(image, parse_exif_orientation(page.info.get("exif")))
        page.draft(None, (max(1, page.width // reduction), max(1, page.height // reduction)))
    pixels, orientation = _load_pixels(page, data)
    return apply_orientation(from_array(pixels, intensity_range), orientation)


def _load_pixels(pil_image: PIL.Image.Image, data: bytes | None = None) -> tuple[Array, int]:
    """Return the stored values and the EXIF orientation. `data` is the file, for color that Pillow cuts to 8 bits."""
    pixels = _decode_high_bit_depth_color(pil_image, data) if data and _is_high_bit_depth_color(pil_image) else None
    if pixels is None:
        color_mode = "RGBA" if pil_image.has_transparency_data else "RGB"
        mode = pil_image.mode if _is_high_bit_depth_gray(pil_image) else color_mode
        pixels = np.array(pil_image if pil_image.mode == mode else pil_image.convert(mode))
    # Read EXIF after loading, since a PNG's tag may follow its pixels. The TIFF decoder applies the tag itself.
    return pixels, parse_exif_orientation(pil_image.info.get("exif"))


def _get_color_channels(array: Array) -> Array:
    """Return the (height, width, 1 or 3) gray or RGB channels of `array`, without any alpha channel."""
    pixels = np.atleast_3d(array)
    return pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1]


def _is_high_bit_depth_gray(pil_image: PIL.Image.Image) -> bool:
    return pil_image.mode.startswith(("I", "F"))


def _is_high_bit_depth_color(pil_image: PIL.Image.Image) -> bool:
    if not pil_image.mode.startswith("RGB"):
        return False
    if tags := getattr(pil_image, "tag_v2", None):  # OpenCV misreads a TIFF that stores each channel in its own plane
        return max(tags.get(_BITS_PER_SAMPLE, [1])) > 8 and tags.get(_PLANAR_CONFIGURATION, 1) == 1
    decoder_args = next((tile.args for tile in getattr(pil_image, "tile", ())), "")
    if pil_image.format == "PPM":
        return isinstance(decoder_args, tuple) and decoder_args[1] > 255
    return pil_image.format == "PNG" and ";16" in decoder_args and not getattr(pil_image, "is_animated", False)


def _decode_high_bit_depth_color(pil_image: PIL.Image.Image, data: bytes) -> Array | None:
    """Decode the current page to RGB or RGBA at full bit depth with OpenCV. Return None on failure."""
    if pil_image.format == "PNG":
        pil_image.load()  # Pillow raises for damage that libpng would only print, and finds trailing EXIF
    page = pil_image.tell()
    is_decoded, pages = cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED, None, (page, page + 1))
    if not is_decoded or pages[0].ndim != 3:
        return None
    return pages[0][..., [2, 1, 0, 3][: pages[0].shape[2] if pil_image.has_transparency_data else 3]]


def _seek_only_page(pil_image: PIL.Image.Image, name: str) -> None:
    """Seek to the page of a single-page file, past any thumbnails. Raise if there are several pages."""
    if not getattr(pil_image, "is_animated", False):
        return
    first, *others = find_page_indices(pil_image)
    if others:
        raise YolocsError(
            f"{name}: it has {len(others) + 1:,} pages or frames, and a single image is required here. "
            "Split the file; detect and Detector.video() read them all"
        )
    pil_image.seek(first)
    _check_size(pil_image, name)


def _check_upload_frames(pil_image: PIL.Image.Image, name: str, max_pixels: int) -> None:
    """Bound the work of `find_page_indices`, which scans every frame and decodes those of a TIFF."""
    if pil_image.format == "HEIF":  # only its primary image is read
        return
    for index in range(1, MAX_UPLOAD_FRAMES + 1) if pil_image.format == "TIFF" else ():
        try:
            pil_image.seek(index)
        except EOFError:
            return
        _check_size(pil_image, name, max_pixels)
    raise YolocsError(f"{name}: it has several pages or frames; send each as a separate image")


@cache
def _warn_of_damage(path: str) -> None:
    log.warning(f"{path}: the image is damaged, so some of its pixels are wrong")


def _check_size(pil_image: PIL.Image.Image, name: str, max_pixels: int | None = None) -> None:
    if pil_image.width * pil_image.height > (max_pixels or MAX_PIXELS):
        raise _make_size_error(name, max_pixels)


def _make_size_error(name: str, max_pixels: int | None) -> YolocsError:
    limit = (max_pixels or MAX_PIXELS) / 10**6
    return ImageTooLargeError(f"{name}: the image is over the limit of {limit:g} megapixels")


@contextmanager
def _open_image(
    source: str | io.BytesIO, name: str, max_pixels: int | None = None, formats: Sequence[str] | None = None
) -> Iterator[PIL.ImageFile.ImageFile]:
    """Yield the image with only its header read. Convert decoding errors in the block to `YolocsError`."""
    cause = "not an image in a supported format, or an empty or damaged file"
    try:
        with _open_with_pillow(source, name, formats) as pil_image:
            cause = "the image is truncated or damaged"
            _check_size(pil_image, name, max_pixels)
            yield pil_image
    except PIL.Image.DecompressionBombError:
        raise _make_size_error(name, max_pixels) from None
    except _PILLOW_ERRORS as error:
        raise YolocsError(f"{name}: {getattr(error, 'strerror', None) or cause}") from None


def _open_with_pillow(source: str | io.BytesIO, name: str, formats: Sequence[str] | None) -> PIL.ImageFile.ImageFile:
    """Open `source` as one of `formats`, by default any. Register the HEIF plugin first if the file needs it."""

    def open_file() -> PIL.ImageFile.ImageFile:
        if formats is None:
            return PIL.Image.open(source)
        PIL.Image.init()
        return PIL.Image.open(source, formats=[key for key in formats if key in PIL.Image.OPEN])

    try:
        return open_file()
    except PIL.UnidentifiedImageError:
        with open(source, "rb") if isinstance(source, str) else io.BytesIO(source.getvalue()) as file:
            if file.read(12)[8:] not in _HEIF_BRANDS:
                raise
    try:
        import_extra("pillow_heif").register_heif_opener()
    except YolocsError as error:
        raise YolocsError(f"{name}: it is a HEIC image, and {error}") from None
    return open_file()
