"""Decodes inputs into frames on background threads, ahead of the model and in bounded memory."""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator

from yolocs.io.images.codec import decode_pages
from yolocs.io.sources import Frame, Input, read_image_bytes
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.threads import prefetch_items, prefetch_map
from yolocs.structures import IntensityRange

DECODE_THREADS = 8
PREFETCH_FRAMES = 4


class InputError(YolocsError):
    """The file `source` could not be read completely."""

    def __init__(self, message: str, source: Input | None = None) -> None:
        super().__init__(message)
        self.source = source


def read_frames(
    inputs: Iterable[Input],
    stride: int,
    reconnect_seconds: float,
    on_error: Callable[[YolocsError], None],
    intensity_range: IntensityRange | None = None,
) -> Generator[Frame]:
    """Yield the frames of `inputs`: files in order, and live streams interleaved.

    Args:
        inputs: The result of `find_inputs`.
        stride: Every `stride`-th frame or page of an input is yielded.
        reconnect_seconds: How long to retry a live stream after its last frame.
        on_error: Receives the error of each unreadable input, an `InputError` for a file. The other inputs continue.
        intensity_range: The values that map to 0 and 255 in high-bit-depth frames. By default, they are measured.
    """
    for kind, group in itertools.groupby(inputs, key=lambda source: source.kind):
        if kind == "stream":
            from yolocs.io.streams import read_live_frames

            yield from read_live_frames(list(group), stride, reconnect_seconds, on_error, intensity_range)
            continue
        files: Iterator[Iterator[Frame]]
        if kind == "image":
            readers = (_tag_errors(source, _read_image_frames(source, stride, intensity_range)) for source in group)
            files = prefetch_map(_decode_first_frame, readers, DECODE_THREADS)
        else:
            from yolocs.io.video import read_video_frames  # PyAV is slow to import

            readers = (_tag_errors(source, read_video_frames(source, stride, intensity_range)) for source in group)
            files = (prefetch_items(reader, PREFETCH_FRAMES) for reader in readers)
        for frames in files:
            try:
                yield from frames
            except YolocsError as error:
                on_error(error)


def _tag_errors(source: Input, frames: Iterator[Frame]) -> Iterator[Frame]:
    try:
        yield from frames
    except YolocsError as error:
        raise InputError(str(error), source) from None


def _read_image_frames(source: Input, stride: int, intensity_range: IntensityRange | None) -> Iterator[Frame]:
    data = read_image_bytes(source.location, source.label)
    for image, page_number, page_count in decode_pages(data, source.label, intensity_range, stride):
        yield Frame(source, image, page_number, total=page_count) if page_count > 1 else Frame(source, image)


def _decode_first_frame(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Decode the first of `frames` on this thread. Defer the other frames, and any error, to iteration."""

    def raise_on_iteration(error: YolocsError) -> Iterator[Frame]:
        yield from ()
        raise error

    try:
        return itertools.chain([next(frames)], frames)
    except YolocsError as error:
        return raise_on_iteration(error)
