"""Decodes the images that a `Detector` is called on, and reloads their pixels later for drawing and cropping."""

import os
import sys
import weakref
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import cv2
import numpy as np
import PIL.Image

from yolocs.io.images.codec import decode_image, from_array, from_pillow, get_writable_suffix, read_image
from yolocs.io.sources import Frame, find_inputs, is_url, read_still_image_bytes, redact_url
from yolocs.io.text_outputs import make_output_stems, sanitize_file_name
from yolocs.runtime.errors import YolocsError
from yolocs.structures import Array, Image, IntensityRange, Shape

if TYPE_CHECKING:
    from torch import Tensor

type ImageInput = "str | os.PathLike[str] | bytes | Array | PIL.Image.Image | Tensor"


class SourceImage(NamedTuple):
    """The image that a result belongs to. Files are reloaded on demand, so that many results use little memory."""

    name: str
    """The file name for outputs that are derived from the image."""
    shape: Shape
    load: Callable[[], Image]
    path: str = ""
    """The absolute path of the image file, or "" if there is none."""

    @classmethod
    def from_frame(cls, frame: Frame) -> "SourceImage":
        """Create a source image that holds only a weak reference to the pixels of `frame`."""
        path = frame.input.location if frame.input.kind == "image" and not is_url(frame.input.location) else ""
        return cls(frame.file_name, (frame.image.shape[0], frame.image.shape[1]), _WeakImageLoader(frame.image), path)


def expand_batch(sources: Any) -> list[ImageInput] | None:
    """Return the images of a list, a 4-dimensional batch or a directory, or None if `sources` is a single image."""
    if isinstance(sources, list | tuple) or getattr(sources, "ndim", 0) == 4:
        return list(sources)
    if isinstance(sources, str | os.PathLike) and os.path.isdir(os.path.expanduser(sources)):
        return [entry.location for entry in find_inputs(os.fspath(sources))]
    return None


def make_file_names(sources: list[ImageInput]) -> list[str]:
    """Return a unique output file name per source: based on its file name if it has one, or else `image0.jpg` etc."""
    names = [_get_explicit_name(source) or f"image{index}.jpg" for index, source in enumerate(sources)]
    return [stem + get_writable_suffix(name) for stem, name in zip(make_output_stems(names), names, strict=True)]


def open_image_input(
    source: ImageInput, name: str, bgr: bool, intensity_range: IntensityRange | None
) -> tuple[SourceImage, Image]:
    """Decode `source`, and return its `SourceImage` and its (height, width, 3) RGB uint8 pixels.

    Args:
        source: A path, a URL, an encoded file, a PIL image, or an array or tensor with channels first or last.
        name: The file name for derived outputs.
        bgr: Whether an array or tensor has BGR channel order.
        intensity_range: The values that map to 0 and 255 in a high-bit-depth image. By default, they are measured.
    """
    load: Callable[[], Image]
    path = ""
    if isinstance(source, bytes | bytearray | memoryview):
        image = (load := partial(decode_image, bytes(source), "image bytes", intensity_range))()
    elif not isinstance(source, str | os.PathLike):
        image = _convert_to_rgb(source, bgr, intensity_range)
        # Keep a copy, because callers draw on their arrays and decode the next frame into them.
        load = partial(np.asarray, image if image.flags.owndata and image is not source else image.copy())
    elif is_url(location := os.fspath(source)):
        label = redact_url(location)
        image = (load := partial(decode_image, read_still_image_bytes(location, label), label, intensity_range))()
    else:
        image = decode_image(read_still_image_bytes(location, location), location, intensity_range)
        path = os.path.abspath(location)
        load = partial(_read_unchanged_file, path, _get_file_version(path), intensity_range)
    return SourceImage(name, (image.shape[0], image.shape[1]), load, path), image


def _get_explicit_name(source: ImageInput) -> str:
    """Return the path or the URL's file name, or "" if `source` has neither."""
    if not isinstance(source, str | os.PathLike):
        return os.fsdecode(getattr(source, "filename", None) or "")
    if not is_url(location := os.fspath(source)):
        return location
    return sanitize_file_name(redact_url(location).partition("?")[0].rpartition("/")[2])


def _convert_to_rgb(source: Any, bgr: bool, intensity_range: IntensityRange | None) -> Image:
    if isinstance(source, PIL.Image.Image):
        return from_pillow(source, intensity_range)
    if "torch" in sys.modules and isinstance(source, sys.modules["torch"].Tensor):
        source = (source.float() if source.is_floating_point() else source).numpy(force=True)
    if not isinstance(source, np.ndarray):
        expected_types = "a path, a URL, bytes, a PIL image, a NumPy array or a tensor"
        raise YolocsError(f"expected {expected_types}, not {type(source).__name__}")
    channels_first = source.ndim == 3 and source.shape[0] <= 4 < source.shape[2]
    image = from_array(source.transpose(1, 2, 0) if channels_first else source, intensity_range)
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if bgr else image


def _get_file_version(path: str) -> tuple[int, int] | None:
    """Return the modification time in nanoseconds and the size in bytes, or None if `path` is inaccessible."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _read_unchanged_file(path: str, version: tuple[int, int] | None, intensity_range: IntensityRange | None) -> Image:
    if _get_file_version(path) != version:
        raise YolocsError(f"{path} was modified or deleted after detection; pass the original pixels as image=")
    return read_image(path, intensity_range)


class _WeakImageLoader:
    """Returns a frame's pixels through a weak reference, so that a list of results does not hold a whole video."""

    def __init__(self, image: Image | None = None) -> None:
        self._reference = None if image is None else weakref.ref(image)

    def __call__(self) -> Image:
        if self._reference is None or (image := self._reference()) is None:
            raise YolocsError("a video's results do not keep their frames; keep the frame too, or pass image=")
        return image

    def __reduce__(self) -> tuple[Any, ...]:
        return _WeakImageLoader, ()
