"""Finds damage and truncation in a video file, from the packets and frames that FFmpeg returns.

FFmpeg reports some faults only in its log. That log is not read: its callback is process-wide, and can deadlock with
the decoder's threads.
"""

import math
import os
from fractions import Fraction
from typing import Any

import av
import av.container

DURATION_TOLERANCE_SECONDS, DURATION_TOLERANCE_FRACTION = 0.5, 0.02
"""An intact file may end this far before the duration in its header."""
MAX_DECODER_DELAY_FRAMES = 32
"""Reordering and frame threads delay a frame by at most this many others."""
MIN_SKIPPED_BYTES = 256
CALIBRATION_PACKET_COUNT = 8
"""Distances between the first video packets are taken as the container's overhead."""
MAX_LISTED_RANGES = 3
_RESYNCHRONIZING_FORMATS = ("matroska", "asf", "flv", "mxf")
"""Their demuxers skip unreadable bytes without flagging a packet."""
_FRAME_COUNT_FORMATS = ("avi", "ivf")
_UNKNOWN_FRAME_COUNT = 1 << 30
"""FFmpeg writes at least this value to a header when its output is not seekable."""
_MIN_INDEX_ENTRY_SIZE = 8
_TS_PACKET_SIZES = (188, 192, 204)
_MATROSKA_SEGMENT_ID = bytes.fromhex("18538067")
_ASF_FILE_PROPERTIES_ID = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_PROBE_SIZE = 4096


class DamageMonitor:
    """Receives every packet, frame and error of one file, and then describes what was lost.

    A timestamp gap alone is normal at a variable frame rate, and so is a corrupt flag where TS segments were joined.
    Together they mean that frames are missing.
    """

    def __init__(self, container: av.container.InputContainer, frame_interval: Fraction) -> None:
        self.read_error: str | None = None
        """The error that ended reading, such as a lost connection."""
        self._container, self._stream = container, container.streams.video[0]
        self._format = container.format.name.partition(",")[0]
        self._frame_interval = self._last_interval = float(frame_interval)
        self._frame_count = self._packet_count = 0
        self._seconds = self._end_seconds = self._video_end_seconds = 0.0
        self._starts_with_keyframe = True
        self._has_partial_packet = self._has_pending_error = False
        self._packet_offset = self._end_offset = self._max_overhead_bytes = self._block_size = 0
        self._suspect_until_frame = -1
        self._ranges: list[tuple[int, float, float]] = []
        """The last intact frame's number, and the start and end in seconds, of each damaged range."""
        self._range_end_frame = 0
        self._gap_in_block: tuple[int, float, float] | None = None
        """A timestamp gap since the packets' byte offset last changed."""

    def add_packet(self, packet: "av.Packet[Any]") -> None:
        """Record a demuxed `packet` of any stream, before its timestamp is shifted."""
        timestamp = packet.dts if packet.pts is None else packet.pts
        end_seconds = 0 if timestamp is None else float((timestamp + (packet.duration or 0)) * packet.time_base)
        self._end_seconds = max(self._end_seconds, end_seconds)  # audio may continue after the last frame
        if packet.stream is self._stream:
            self._video_end_seconds = max(self._video_end_seconds, end_seconds)
            if not self._packet_count:
                self._starts_with_keyframe = packet.is_keyframe
            self._packet_count += 1
        self._has_partial_packet |= packet.is_corrupt and self._format != "mpegts"
        is_new_block, has_skipped_bytes = packet.pos != self._packet_offset, self._follows_skipped_bytes(packet)
        # In ASF, the first block after the damage has an offset from before it, so the gap precedes the skip.
        if has_skipped_bytes and self._gap_in_block:
            self._add_range(*self._gap_in_block)
        if is_new_block:
            self._gap_in_block = None
        if has_skipped_bytes or packet.is_corrupt:
            self._suspect_until_frame = self._frame_count + MAX_DECODER_DELAY_FRAMES

    def add_error(self) -> None:
        """Record that the demuxer or the decoder rejected data."""
        # A recording that starts between keyframes begins with packets that no decoder can use.
        self._has_pending_error |= self._starts_with_keyframe or self._frame_count > 0

    def add_frame(self, frame: av.VideoFrame, seconds: float) -> None:
        """Record a decoded `frame`, whose time from the start is `seconds`."""
        interval = seconds - self._seconds
        has_gap = interval > 1.5 * max(self._frame_interval, self._last_interval)
        is_damaged = frame.is_corrupt or bool(frame.decode_error_flags)
        if is_damaged or self._has_pending_error or (has_gap and self._frame_count <= self._suspect_until_frame):
            self._add_range(self._frame_count, self._seconds, seconds)
        elif has_gap:
            self._gap_in_block = self._frame_count, self._seconds, seconds
        self._frame_count += 1
        self._seconds, self._last_interval, self._has_pending_error = seconds, interval, False

    def describe_damage(self, location: str) -> str:
        """Describe the damage, or return "" if there is none. Call it after the last frame, with the container open."""
        if not self._frame_count:
            return f"the video has no frames that can be decoded{f': {self.read_error}' if self.read_error else ''}"
        problems = []
        if self._ranges:
            ranges = [f"after frame {frame:,} ({start:.2f} to {end:.2f} s)" for frame, start, end in self._ranges]
            omitted_count = len(ranges) - MAX_LISTED_RANGES
            omitted = f" and in {omitted_count:,} more ranges" if omitted_count > 0 else ""
            problems.append(f"frames are damaged or missing {', '.join(ranges[:MAX_LISTED_RANGES])}{omitted}")
        indexed_count = sum(entry.size > 0 for entry in self._stream.index_entries)
        if self.read_error:
            problems.append(f"cannot be read after frame {self._frame_count:,}: {self.read_error}")
        elif self._is_truncated(location) or self._has_pending_error:
            problems.append(f"the file is truncated or damaged: it ends after frame {self._frame_count:,}")
        elif indexed_count > self._packet_count:
            problems.append(f"its index lists {indexed_count:,} frames, but it ends after frame {self._frame_count:,}")
        return "; ".join(problems)

    def _add_range(self, frame_number: int, start_seconds: float, end_seconds: float) -> None:
        """Record a damaged range, or extend the previous one if it is within the decoder's delay."""
        if self._ranges and frame_number <= self._range_end_frame + MAX_DECODER_DELAY_FRAMES:
            self._ranges[-1] = *self._ranges[-1][:2], end_seconds
        else:
            self._ranges.append((frame_number, start_seconds, end_seconds))
        self._range_end_frame = frame_number

    def _follows_skipped_bytes(self, packet: "av.Packet[Any]") -> bool:
        """Return whether the byte distance from the previous packet is well above the container's overhead so far."""
        if packet.pos is None:
            return False
        skipped_bytes = packet.pos - self._end_offset if self._end_offset else 0
        # Packets that share a block have its offset. ASF's blocks have a fixed size, and may be padded.
        self._block_size = math.gcd(self._block_size, packet.pos - self._packet_offset) if self._end_offset else 0
        self._packet_offset, self._end_offset = packet.pos, max(packet.pos, self._end_offset) + packet.size
        if self._format not in _RESYNCHRONIZING_FORMATS:
            return False
        skipped_bytes -= sum(side_data.data_size for side_data in packet.iter_sidedata())
        is_skip = skipped_bytes > max(MIN_SKIPPED_BYTES, 2 * self._max_overhead_bytes, 2 * self._block_size)
        if not is_skip or self._packet_count <= CALIBRATION_PACKET_COUNT:
            self._max_overhead_bytes = max(self._max_overhead_bytes, skipped_bytes)
            return False
        return True

    def _is_truncated(self, location: str) -> bool:
        container, stream = self._container, self._stream
        if self._has_partial_packet:
            return True
        if self._format == "mpegts":
            tail_size = (container.size or 0) - self._packet_offset
            return tail_size > 0 and all(tail_size % size for size in _TS_PACKET_SIZES)
        if self._format == "mov" and stream.frames:  # its index is exact, and edit lists change its duration
            return False
        tolerance = self._last_interval + DURATION_TOLERANCE_SECONDS
        if self._format in _FRAME_COUNT_FORMATS:  # FFmpeg fits their duration to the file size, but not the count
            if (container.size or 0) - self._end_offset < _MIN_INDEX_ENTRY_SIZE * self._packet_count:
                tolerance = 1.5 * self._last_interval  # no index follows the last packet
            has_count = stream.frames < _UNKNOWN_FRAME_COUNT
            return has_count and self._video_end_seconds + tolerance < float(stream.frames * stream.time_base)
        if (is_short := _is_shorter_than_header(location, self._format)) is not None:
            return is_short
        duration = (container.duration or 0) / av.time_base if container.duration_estimation_method == "stream" else 0
        return self._end_seconds + tolerance < (1 - DURATION_TOLERANCE_FRACTION) * duration


def _is_shorter_than_header(path: str, format_name: str) -> bool | None:
    """Compare a Matroska or ASF file's size with its header's, since FFmpeg only logs their truncation.

    Returns:
        Whether the file is truncated, or None if its size cannot decide that.
    """
    if format_name not in ("matroska", "asf") or not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        header, size = file.read(_PROBE_SIZE), file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _PROBE_SIZE))
        is_zero_filled = not any(file.read())  # an unfinished download may be preallocated
    expected_size = _parse_asf_size(header) if format_name == "asf" else _parse_matroska_size(header)
    if expected_size > size:
        return True
    return None if is_zero_filled or not expected_size else False


def _parse_asf_size(header: bytes) -> int:
    return int.from_bytes(header.partition(_ASF_FILE_PROPERTIES_ID)[2][24:32], "little")


def _parse_matroska_size(header: bytes) -> int:
    """Return the file size in bytes that `header` declares, or 0 if it is unknown."""
    if not (segment := header.partition(_MATROSKA_SEGMENT_ID)[2]):
        return 0
    width = 9 - segment[0].bit_length()  # the leading zeros give the integer's width in bytes
    unknown_length = (1 << 7 * width) - 1
    length = int.from_bytes(segment[:width]) & unknown_length
    return 0 if length in (0, unknown_length) else len(header) - len(segment) + width + length
