"""Reads live streams and webcams. One thread drains each source, and keeps only its latest frame."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from functools import partial

import av
import av.container
import cv2

from yolocs.io.sources import Frame, Input
from yolocs.io.video import NoVideoError, describe_error, get_pixel_aspect, open_video, read_packets, to_display_image
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import log
from yolocs.structures import Image, IntensityRange

INITIAL_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 0.25, 4.0
TIMEOUT_SECONDS = 5
KEYFRAME_TIMEOUT_SECONDS = 10
"""Decoding starts after this time even with no keyframe, since a stream with intra refresh may have none."""
DECODE_TIMEOUT_SECONDS = 60
"""A connection whose packets give no frame for this long is closed."""
LazyImage = Callable[[], Image]
"""Converts a decoded frame to RGB when called, so that dropped frames are never converted."""


def read_live_frames(
    inputs: list[Input],
    stride: int,
    reconnect_seconds: float,
    on_error: Callable[[YolocsError], None],
    intensity_range: IntensityRange | None,
) -> Iterator[Frame]:
    """Yield each stream's latest frame in turn, and never a frame twice. The arguments are those of `read_frames`."""
    condition, stop = threading.Condition(), threading.Event()
    readers = [_StreamReader(source, stride, reconnect_seconds, intensity_range, condition, stop) for source in inputs]
    for reader in readers:
        reader.start()
    active = list(readers)
    try:
        while active:
            with condition:
                condition.wait_for(lambda: any(reader.latest_frame or reader.failure for reader in active))
                reader = next(reader for reader in active if reader.latest_frame or reader.failure)
                latest, reader.latest_frame = reader.latest_frame, None
            active.remove(reader)
            if latest:
                active.append(reader)  # round-robin: the other streams come first
                load_image, frame_number, seconds = latest
                yield Frame(reader.source, load_image(), frame_number, Fraction(seconds))
            elif reader.failure:
                on_error(reader.failure)
    finally:
        stop.set()
        for reader in readers:
            reader.join(1)


class _StreamReader(threading.Thread):
    """Reads `source` until `stop_event` is set, and notifies `condition` of each `latest_frame` and of `failure`."""

    def __init__(
        self,
        source: Input,
        stride: int,
        reconnect_seconds: float,
        intensity_range: IntensityRange | None,
        condition: threading.Condition,
        stop_event: threading.Event,
    ) -> None:
        super().__init__(daemon=True)
        self.source, self._stride = source, stride
        self._reconnect_seconds, self._intensity_range = reconnect_seconds, intensity_range
        self._condition, self._stop_event = condition, stop_event
        self.latest_frame: tuple[LazyImage, int, float] | None = None
        """The image, its frame number from 1, and the seconds since the first frame."""
        self.failure: YolocsError | None = None
        self._first_connection_time: float | None = None

    def run(self) -> None:
        cause = "its reader failed"
        try:
            cause = self._read_with_reconnects()
        finally:
            with self._condition:
                self.failure = YolocsError(f"{self.source.label}: {cause}")
                self._condition.notify()

    def _read_with_reconnects(self) -> str:
        """Read frames, reconnecting with exponential backoff. Return the reason for giving up."""
        frame_count, backoff, first_time, last_time = 0, INITIAL_BACKOFF_SECONDS, 0.0, 0.0
        while not self._stop_event.is_set():
            cause = "the stream ended"
            try:
                with closing(self._read_images()) as images:
                    for load_image in images:
                        if self._stop_event.is_set():
                            break
                        last_time, backoff, frame_count = time.monotonic(), INITIAL_BACKOFF_SECONDS, frame_count + 1
                        first_time = first_time or last_time
                        if (frame_count - 1) % self._stride == 0:
                            with self._condition:
                                self.latest_frame = load_image, frame_count, last_time - first_time
                                self._condition.notify()
            except (av.FFmpegError, OSError) as error:
                cause = describe_error(self.source, error)
            except NoVideoError:
                cause = "it has no video stream"
            last_time = last_time or self._first_connection_time or 0
            if not last_time:
                return f"cannot be opened: {cause}"
            if time.monotonic() - last_time >= self._reconnect_seconds:
                return f"no frames for {time.monotonic() - last_time:.0f} s: {cause}"
            if backoff == INITIAL_BACKOFF_SECONDS and not self._stop_event.is_set():
                log.warning(f"{self.source.label}: {cause}; reconnecting")
            self._stop_event.wait(backoff)
            backoff = min(2 * backoff, MAX_BACKOFF_SECONDS)
        return "stopped"

    def _read_images(self) -> Generator[LazyImage]:
        """Open the source once, and yield its frames until it ends or fails."""
        if not self.source.location.isdecimal():
            with open_video(self.source, TIMEOUT_SECONDS) as container:
                self._first_connection_time = self._first_connection_time or time.monotonic()
                for frame in self._decode_frames(container):
                    aspect = get_pixel_aspect(container.streams.video[0])
                    yield partial(to_display_image, frame, aspect, self._intensity_range)
            return
        camera = cv2.VideoCapture(int(self.source.location))
        try:
            if not camera.isOpened():
                raise OSError(0, "the camera does not exist, or is in use by another program")
            while (grabbed := camera.read())[0]:
                yield partial(cv2.cvtColor, grabbed[1], cv2.COLOR_BGR2RGB)
        finally:
            camera.release()

    def _decode_frames(self, container: av.container.InputContainer) -> Iterator[av.VideoFrame]:
        """Yield frames from the first keyframe on, and skip packets that cannot be decoded."""
        stream, has_started, last_frame_time = container.streams.video[0], False, time.monotonic()
        for packet in read_packets(container):
            if self._stop_event.is_set():
                return
            if (elapsed_seconds := time.monotonic() - last_frame_time) > DECODE_TIMEOUT_SECONDS:
                raise TimeoutError(0, f"no frame could be decoded for {DECODE_TIMEOUT_SECONDS} s")
            if packet is None or packet.stream is not stream:
                continue
            has_started = has_started or packet.is_keyframe or elapsed_seconds > KEYFRAME_TIMEOUT_SECONDS
            with suppress(av.FFmpegError):
                for frame in stream.decode(packet) if has_started else ():
                    last_frame_time = time.monotonic()
                    yield frame
