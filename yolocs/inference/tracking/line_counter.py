"""Counts the tracks that cross a line segment."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from yolocs.ops.boxes import xyxy_to_cxcywh
from yolocs.runtime.errors import YolocsError
from yolocs.structures import Detections

Point = tuple[float, float]
HYSTERESIS_FRACTION = 0.1
"""A center must pass the line by this fraction of its box's shorter side, so an object resting on it counts once."""
TRACK_EXPIRY_FRAMES = 10_000
"""A track's state is dropped after this many frames without a detection, which bounds memory on an endless stream."""


class Crossing(NamedTuple):
    """One crossing of a line."""

    direction: str
    tracker_id: int
    class_name: str


@dataclass(slots=True)
class _TrackState:
    last_frame: int = 0
    last_position: Point | None = None
    """The latest center that was outside the hysteresis band around the line."""
    class_name: str = ""
    crossings: Counter[str] = field(default_factory=Counter)


class LineCounter:
    """Counts box centers that cross the segment `x1, y1, x2, y2`, in pixels. Use one instance per video.

    The directions are `down` and `up` in the image, or `right` and `left` for a line that is closer to vertical.

    Example:
        counter = yolocs.LineCounter((0, 216, 768, 216))
    """

    def __init__(self, line: Sequence[float]) -> None:
        if len(line) != 4 or tuple(line[:2]) == tuple(line[2:]):
            raise YolocsError("--line takes two different points: X1 Y1 X2 Y2; repeat the flag for several lines")
        self.line = x1, y1, x2, y2 = tuple(map(float, line))
        is_horizontal = abs(x2 - x1) >= abs(y2 - y1)
        self.directions = ("down", "up") if is_horizontal else ("right", "left")
        # In this order, `compute_cross_product` is positive below a horizontal line, and right of a vertical one.
        self._endpoints = sorted([(x1, y1), (x2, y2)], key=lambda end: end[0] if is_horizontal else -end[1])
        self._tracks: dict[int, _TrackState] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._frame_count = 0

    @property
    def counts(self) -> dict[tuple[str, str], int]:
        """The crossings by direction and class. All crossings of a track count under its current class."""
        return dict(sorted((+self._counts).items()))

    @property
    def totals(self) -> dict[str, int]:
        """The crossings by direction."""
        counts = self._counts.items()
        return {direction: sum(count for key, count in counts if key[0] == direction) for direction in self.directions}

    def update(self, tracked: Detections) -> list[Crossing]:
        """Count and return the crossings in the next frame. `tracked` holds its detections, with `tracker_id`.

        Example:
            counter = yolocs.LineCounter((0, 216, 768, 216))
            for frame, detections in detector.video("street.mp4", track=True):
                counter.update(detections)
            print(counter.totals)
        """
        if tracked.tracker_id is None:
            raise YolocsError("a LineCounter needs tracked detections; use detector.video(source, track=True)")
        self._frame_count += 1
        boxes, crossings = xyxy_to_cxcywh(tracked.xyxy).tolist(), []
        for id, name, (x, y, width, height) in zip(tracked.tracker_id.tolist(), tracked.class_name, boxes, strict=True):
            track = self._tracks.get(id) or self._tracks.setdefault(id, _TrackState())
            for direction, count in track.crossings.items() if name != track.class_name else ():
                self._counts[direction, track.class_name] -= count
                self._counts[direction, name] += count
            track.class_name, track.last_frame = name, self._frame_count
            if direction := self._update_position(track, (x, y), HYSTERESIS_FRACTION * min(width, height)):
                track.crossings[direction] += 1
                self._counts[direction, name] += 1
                crossings.append(Crossing(direction, id, name))
        if self._frame_count % TRACK_EXPIRY_FRAMES == 0:
            oldest = self._frame_count - TRACK_EXPIRY_FRAMES
            self._tracks = {id: track for id, track in self._tracks.items() if track.last_frame > oldest}
        return crossings

    def state_dict(self) -> dict[str, Any]:
        """Return the state as JSON-serializable values, for `load_state_dict`."""
        tracks = [
            [id, track.last_frame, track.last_position, track.class_name, dict(track.crossings)]
            for id, track in self._tracks.items()
        ]
        return {"frame_count": self._frame_count, "counts": list(self._counts.items()), "tracks": tracks}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the result of `state_dict`."""
        self._frame_count = state["frame_count"]
        self._counts = Counter({(direction, name): count for (direction, name), count in state["counts"]})
        self._tracks = {
            id: _TrackState(last_frame, position, name, Counter(crossings))
            for id, last_frame, position, name, crossings in state["tracks"]
        }

    def _update_position(self, track: _TrackState, center: Point, hysteresis: float) -> str:
        """Move `track` to `center`, unless that is within `hysteresis` pixels of the line.

        Returns:
            The direction in which the track crossed the segment, or "" if it did not.
        """
        start, end = self._endpoints
        side = compute_cross_product(start, end, center)
        if abs(side) <= hysteresis * math.dist(start, end):
            return ""
        previous, track.last_position = track.last_position, center
        if previous is None or not side * compute_cross_product(start, end, previous) < 0:
            return ""
        start_side, end_side = (compute_cross_product(previous, center, point) for point in (start, end))
        return self.directions[side < 0] if start_side * end_side <= 0 else ""


def compute_cross_product(start: Point, end: Point, point: Point) -> float:
    """Return the signed distance of `point` from the line through `start` and `end`, times the segment's length."""
    return (end[0] - start[0]) * (point[1] - start[1]) - (end[1] - start[1]) * (point[0] - start[0])
