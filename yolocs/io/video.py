"""Reads video files and URLs, and writes H.264 that browsers play."""

import errno
import io
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import av
import av.container
import av.format
import cv2
import numpy as np
from av.video.frame import supported_np_pix_fmts

from yolocs.io.images.codec import from_array
from yolocs.io.images.metadata import apply_orientation
from yolocs.io.sources import Frame, Input, describe_broken_link, is_url, read_still_image_bytes
from yolocs.io.video_damage import DamageMonitor
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import format_count, log
from yolocs.structures import Image, IntensityRange

DEFAULT_RATE = Fraction(30)
TIMEOUT_SECONDS = 10
TICKS_PER_SECOND = 90_000
MAX_PIXEL_ASPECT = 8
MAX_GAP_SECONDS = 10
"""In a format that can be concatenated, a keyframe after a longer gap starts a new segment. FFmpeg's own threshold."""
MAX_INTERFRAME_GAP_SECONDS = 3600
"""The threshold for packets other than keyframes. FFmpeg takes some resets for a 33-bit overflow, adding 26.5 hours."""
MAX_FRAME_TICKS = 1 << 28
"""About 50 minutes. MP4 stores a frame's duration, and the delay from reordering, in 31 bits."""
MAX_CONSECUTIVE_READ_ERRORS = 100_000
"""The TS demuxer fails once for each 64 KB that it skips."""
_BT601, _LIMITED_RANGE = 6, 1
_ORIENTATIONS = (1, 2, 4, 3, 5, 6, 8, 7)
"""The EXIF orientation for each index of three bits: transposed (4), flipped vertically (2) and horizontally (1)."""


@contextmanager
def export_trust_store() -> Iterator[str]:
    """Yield the path of a temporary PEM file with every certificate authority that `ssl` trusts by default."""
    certificates = ssl.create_default_context().get_ca_certs(binary_form=True)
    entries = [ssl.DER_cert_to_PEM_cert(certificate).encode() for certificate in certificates]
    # `get_ca_certs` omits self-signed server certificates, and those in `capath`, which OpenSSL loads on demand.
    defaults = ssl.get_default_verify_paths()
    paths = [Path(defaults.cafile)] if defaults.cafile else []
    paths += Path(defaults.capath).glob("????????.[0-9]") if defaults.capath else []
    entries += [path.read_bytes() for path in paths if path.is_file()]
    with tempfile.TemporaryDirectory() as directory:
        bundle_path = Path(directory, "certificates.pem")
        bundle_path.write_bytes(b"\n".join(dict.fromkeys(entries)))
        yield str(bundle_path)


class NoVideoError(YolocsError):
    """The input was opened, but has no video stream."""


@contextmanager
def open_video(source: Input, timeout: float = TIMEOUT_SECONDS) -> Iterator[av.container.InputContainer]:
    """Yield the open container of `source`, verifying TLS certificates. `timeout` is in seconds, per operation."""
    # TCP is preferred because lost UDP packets corrupt frames.
    options = {"rtsp_flags": "prefer_tcp", "analyzeduration": "500000"} if source.kind == "stream" else {}
    with ExitStack() as stack:
        if is_url(source.location):  # any scheme, since a server can redirect to TLS
            options |= {"tls_verify": "1", "ca_file": stack.enter_context(export_trust_store())}
        container = stack.enter_context(_open_container(source, options, timeout))
        if not container.streams.video:
            raise NoVideoError(f"{source.label}: it has no video stream")
        yield container


def _open_container(source: Input, options: dict[str, str], timeout: float) -> av.container.InputContainer:
    try:
        return av.open(source.location, options=options, timeout=timeout)
    except av.InvalidDataError:
        url = urlsplit(source.location) if is_url(source.location) else None
        if not (url and url.scheme == "https" and url.path.endswith(".m3u8")):
            raise
    # FFmpeg does not pass `ca_file` on to HLS segments. Where its own path has no certificates, Python fetches them.
    options = options | {"http_persistent": "0", "http_multiple": "0"}
    return av.open(source.location, options=options, io_open=_download_hls_file)


def _download_hls_file(url: str, flags: int, options: dict[str, str]) -> io.BytesIO:
    """Download a playlist or segment with Python's HTTP client. This is the `io_open` callback of `av.open`."""
    if not url.startswith(("http://", "https://")) or "end_offset" in options:
        raise OSError(0, "HLS with encryption or byte ranges needs the certificates in /etc/pki/tls/cert.pem")
    try:
        return io.BytesIO(read_still_image_bytes(url, "an HLS request failed"))
    except YolocsError as error:
        raise OSError(0, str(error)) from None


def read_packets(container: av.container.InputContainer) -> Iterator["av.Packet[Any] | None"]:
    """Yield the packets of all streams, and None wherever the demuxer rejects data."""
    error_count = 0
    while error_count < MAX_CONSECUTIVE_READ_ERRORS:
        try:
            for packet in container.demux():
                if packet.size:  # an empty packet would flush the decoder
                    error_count = 0
                    yield packet
            return
        except (av.InvalidDataError, av.BlockingIOError):
            error_count += 1
            yield None


def get_pixel_aspect(stream: av.VideoStream) -> float:
    """Return a pixel's width divided by its height, or 1 if that is unknown or implausible."""
    aspect = float(stream.sample_aspect_ratio or stream.cctx.sample_aspect_ratio or 1)
    return aspect if 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT else 1


def to_display_image(frame: av.VideoFrame, aspect: float, intensity_range: IntensityRange | None) -> Image:
    """Convert `frame` to RGB uint8 as a player displays it: stretched by the pixel `aspect`, then oriented.

    Phones record rotated or mirrored frames and tag the file. DV and DVD video has non-square pixels.
    """
    pixel_format, components = frame.format, frame.format.components
    # High-bit-depth YUV is graded for display. Gray and RGB come from instruments, and are scaled as images are.
    is_high_bit_depth = components[0].bits > 8 and (pixel_format.is_rgb or len(components) == 1)
    if is_high_bit_depth and pixel_format.name in supported_np_pix_fmts and not pixel_format.is_bayer:
        image = from_array(frame.to_ndarray(channel_last=True), intensity_range)
    else:
        has_alpha = any(component.is_alpha for component in components)
        image = from_array(frame.to_ndarray(format="rgba" if has_alpha else "rgb24"))
    if (width := max(1, round(frame.width * aspect))) != frame.width:
        image = cv2.resize(image, (width, frame.height))
    return apply_orientation(image, _get_orientation(frame))


def read_video_frames(source: Input, stride: int, intensity_range: IntensityRange | None = None) -> Iterator[Frame]:
    """Yield every `stride`-th frame of a video file or URL. If it is damaged, raise after the last readable frame."""
    if cause := describe_broken_link(source.location):
        raise YolocsError(f"{source.label}: {cause}")
    try:
        with open_video(source) as container:
            stream = container.streams.video[0]
            stream.cctx.thread_type = "AUTO"  # most files have one slice per frame, so only frame threads help
            rate = stream.average_rate or stream.guessed_rate or DEFAULT_RATE
            timeline, monitor = _Timeline(container, 1 / rate), DamageMonitor(container, 1 / rate)
            for index, frame in enumerate(_decode_frames(container, timeline, monitor)):
                seconds = timeline.add_frame(frame)
                monitor.add_frame(frame, float(seconds))
                if index % stride == 0:
                    image = to_display_image(frame, get_pixel_aspect(stream), intensity_range)
                    yield Frame(source, image, index + 1, seconds, rate / stride, stream.frames)
            damage = monitor.describe_damage(source.location)
    except (av.FFmpegError, OSError) as error:
        raise YolocsError(f"{source.label}: cannot be read as a video: {describe_error(source, error)}") from None
    if timeline.reset_count:
        resets = format_count(timeline.reset_count, "timestamp discontinuity", "timestamp discontinuities")
        log.warning(f"{source.label}: {resets}; each segment is timed from the end of the previous one")
    if damage:
        raise YolocsError(f"{source.label}: {damage}")


def describe_error(source: Input, error: av.FFmpegError | OSError) -> str:
    """Describe `error` without its full text, which repeats the URL of `source` with any password."""
    scheme = source.location.partition("://")[0].lower()
    if isinstance(error, av.ProtocolNotFoundError):
        return f"this build of PyAV has no {scheme}:// support; relay the stream over RTSP, RTMP, HTTP, TCP or UDP"
    cause = error.strerror or type(error).__name__
    if scheme in ("https", "rtsps", "rtmps") and error.errno == errno.EIO:
        return f"{cause}; if the server's certificate is from a private authority, set SSL_CERT_FILE"
    return cause


class _Timeline:
    """Maps a file's timestamps to seconds that start at 0 and never decrease.

    Resets are found among the packets, because a decoder also returns frames out of order after damage.
    """

    def __init__(self, container: av.container.InputContainer, frame_interval: Fraction) -> None:
        self.reset_count = 0
        self._frame_interval = frame_interval
        self._time_base = container.streams.video[0].time_base
        self._can_concatenate = bool(container.format.flags & av.format.Flags.ts_discont.value)
        self._has_pts = container.format.name != "avi"  # FFmpeg's guesses are out of order with B-frames
        self._max_pts: int | None = None
        self._last_dts: int | None = None
        self._pts_offset = 0
        self._start_seconds: Fraction | None = None
        self._seconds = -frame_interval

    def shift_packet(self, packet: "av.Packet[Any]") -> None:
        """Offset `packet.pts` in place, so that each segment continues where the previous one ended."""
        if not self._has_pts or packet.pts is None:
            return
        pts = packet.pts + self._pts_offset
        if not packet.is_discard:  # an edit list's hidden frames overlap the visible ones
            if self._max_pts is not None and self._is_reset(packet, (pts - self._max_pts) * self._time_base):
                pts = self._max_pts + round(self._frame_interval / self._time_base)
                self._pts_offset = pts - packet.pts
                self.reset_count += 1
            self._max_pts = pts if self._max_pts is None else max(self._max_pts, pts)
        packet.pts, self._last_dts = pts, packet.dts

    def add_frame(self, frame: av.VideoFrame) -> Fraction:
        """Advance to `frame`, and return its time in seconds."""
        seconds = self._seconds + self._frame_interval
        if (timestamp := frame.pts if self._has_pts else frame.dts) is not None:
            if self._start_seconds is None:
                self._start_seconds = timestamp * self._time_base - seconds
            seconds = max(self._seconds, timestamp * self._time_base - self._start_seconds)
        self._seconds = seconds
        return seconds

    def _is_reset(self, packet: "av.Packet[Any]", interval: Fraction) -> bool:
        """Return whether `packet`, `interval` seconds after the highest timestamp so far, starts a new segment."""
        if packet.is_keyframe:
            return interval < 0 or (self._can_concatenate and interval > MAX_GAP_SECONDS + self._frame_interval)
        is_backward = packet.dts is not None and self._last_dts is not None and packet.dts < self._last_dts
        return self._can_concatenate and (interval > MAX_INTERFRAME_GAP_SECONDS or (is_backward and interval < 0))


def _decode_frames(
    container: av.container.InputContainer, timeline: _Timeline, monitor: DamageMonitor
) -> Iterator[av.VideoFrame]:
    """Yield every frame that can be decoded. Errors go to `monitor`."""
    stream = container.streams.video[0]

    def decode_packet(packet: "av.Packet[Any] | None") -> list[av.VideoFrame]:
        try:
            return stream.decode(packet)
        except av.FFmpegError:
            monitor.add_error()
            return []

    try:
        for packet in read_packets(container):
            if packet is None:
                monitor.add_error()
                continue
            monitor.add_packet(packet)
            if packet.stream is stream:
                timeline.shift_packet(packet)
                yield from decode_packet(packet)
    except av.FFmpegError as error:
        monitor.read_error = error.strerror
    yield from decode_packet(None)


def _get_orientation(frame: av.VideoFrame) -> int:
    """Convert the display matrix of `frame` to an EXIF orientation."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # x, y -> a x + c y, b x + d y
    transposed = abs(b) > abs(a)
    x_scale, y_scale = (c, b) if transposed else (a, d)
    return _ORIENTATIONS[4 * transposed + 2 * (y_scale < 0) + (x_scale < 0)]


class VideoWriter:
    """Writes H.264 in MP4. Each frame has its own timestamp, so variable rates and strides play at the true speed."""

    def __init__(self, path: Path, first_frame: Frame) -> None:
        # A live recording is written in fragments, so that it survives a crash.
        movflags = "frag_keyframe+empty_moov" if first_frame.input.kind == "stream" else "faststart"
        self._container = av.open(str(path.absolute()), "w", options={"movflags": movflags})
        rate = first_frame.rate.limit_denominator(1001)
        self._stream = stream = self._container.add_stream("libx264", rate, {"preset": "superfast", "crf": "23"})
        encoder = stream.cctx
        encoder.height, encoder.width = (side + side % 2 for side in first_frame.image.shape[:2])
        encoder.pix_fmt = "yuv420p"
        encoder.time_base = stream.time_base = Fraction(1, TICKS_PER_SECOND)
        encoder.colorspace, encoder.color_range = _BT601, _LIMITED_RANGE
        self._ticks, self._omitted_ticks = -1, 0

    def write(self, image: Image, seconds: Fraction) -> None:
        """Encode the RGB `image` at `seconds` from the start. A gap above `MAX_FRAME_TICKS` is shortened to it."""
        height, width = image.shape[:2]
        if height % 2 or width % 2:  # 4:2:0 chroma subsampling needs an even height and width
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        planes: Image = cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        ticks = round(seconds * TICKS_PER_SECOND)
        self._omitted_ticks = max(self._omitted_ticks, ticks - self._ticks - MAX_FRAME_TICKS)
        frame.pts = self._ticks = max(self._ticks + 1, ticks - self._omitted_ticks)
        frame.time_base = Fraction(1, TICKS_PER_SECOND)
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        """Flush the encoder, and finalize the file."""
        self._container.mux(self._stream.encode())
        self._container.close()
