"""Counts the tracks in a polygon, and measures how long each stays."""

import itertools
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

from yolocs.inference.tracking.line_counter import HYSTERESIS_FRACTION, Point, compute_cross_product
from yolocs.ops.boxes import xyxy_to_cxcywh
from yolocs.runtime.errors import YolocsError
from yolocs.structures import Detections

OCCUPANCY_TIMEOUT_FRAMES = 5
"""A track counts towards the occupancy for this many frames without a detection, so that one miss changes nothing."""


class RegionEvent(NamedTuple):
    """A track's entry into a region, or the end of its visit."""

    kind: Literal["entry", "exit", "end"]
    """`end` means that the track was still inside when the video ended."""
    tracker_id: int
    class_name: str
    frame_number: int
    seconds: float
    dwell_seconds: float | None = None
    """The time since the entry, or None for an entry."""


@dataclass(slots=True)
class _Visit:
    entry_seconds: float
    class_name: str = ""
    missed_count: int = 0
    """The number of frames since the track was last detected."""
    is_inside: bool = True
    frame_number: int = 0
    seconds: float = 0
    """With `frame_number`, the time of the exit if there is one: the last detection inside, or the first outside."""


class RegionCounter:
    """Follows box centers into and out of a polygon. Use one instance per video.

    `region` holds the corners in pixels, as (x, y) pairs or as a flat list. Two corners define a rectangle. A track
    exits when it leaves the polygon, or after `patience` frames without a detection, as in `Tracker`.

    Example:
        counter = yolocs.RegionCounter([(0, 150), (768, 150), (768, 300), (0, 300)])
    """

    def __init__(self, region: Sequence[float] | Sequence[Sequence[float]], patience: int = 30) -> None:
        self.points, self.patience = _parse_polygon(region), patience
        self.entry_count = 0
        self._contour = np.array(self.points, np.float32)
        self._visits: dict[int, _Visit] = {}
        self._frame_count = 0

    @property
    def occupancy(self) -> int:
        """The number of tracks that are in the region."""
        return sum(visit.missed_count <= OCCUPANCY_TIMEOUT_FRAMES for visit in self._visits.values())

    def update(self, tracked: Detections, seconds: float, frame_number: int | None = None) -> list[RegionEvent]:
        """Take the `tracked` detections of the next frame, at `seconds`, and return the events that they confirm.

        `frame_number` is copied to the events. By default, the calls are numbered from 1.

        Example:
            counter = yolocs.RegionCounter((0, 150, 768, 300))
            for frame, detections in detector.video("street.mp4", track=True):
                for event in counter.update(detections, frame.seconds):
                    print(event.kind, event.tracker_id, event.dwell_seconds, counter.occupancy)
        """
        if tracked.tracker_id is None:
            raise YolocsError("a RegionCounter needs tracked detections; use detector.video(source, track=True)")
        self._frame_count += 1
        frame_number, seconds, events = frame_number or self._frame_count, float(seconds), []
        for open_visit in self._visits.values():
            open_visit.missed_count += 1
        boxes = xyxy_to_cxcywh(tracked.xyxy).tolist()
        for id, name, (x, y, width, height) in zip(tracked.tracker_id.tolist(), tracked.class_name, boxes, strict=True):
            depth = cv2.pointPolygonTest(self._contour, (x, y), measureDist=True)
            if depth >= 0 and id not in self._visits:
                self._visits[id] = _Visit(seconds)
                self.entry_count += 1
                events.append(RegionEvent("entry", id, name, frame_number, seconds))
            if visit := self._visits.get(id):
                if visit.is_inside or depth >= 0:
                    visit.frame_number, visit.seconds = frame_number, seconds
                visit.class_name, visit.missed_count, visit.is_inside = name, 0, depth >= 0
                if depth < -HYSTERESIS_FRACTION * min(width, height):
                    events.append(self._end_visit(id, "exit"))
        lost_ids = [id for id, visit in self._visits.items() if visit.missed_count > self.patience]
        return events + [self._end_visit(id, "exit") for id in lost_ids]

    def end_visits(self) -> list[RegionEvent]:
        """Return the last event of each track that has entered and not exited. Call this after the last frame.

        Example:
            events = yolocs.RegionCounter((0, 150, 768, 300)).end_visits()
        """
        return [
            self._end_visit(id, "end" if visit.is_inside and visit.missed_count <= OCCUPANCY_TIMEOUT_FRAMES else "exit")
            for id, visit in list(self._visits.items())
        ]

    def state_dict(self) -> dict[str, Any]:
        """Return the state as JSON-serializable values, for `load_state_dict`."""
        visits = [[id, *astuple(visit)] for id, visit in self._visits.items()]
        return {"frame_count": self._frame_count, "entry_count": self.entry_count, "visits": visits}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the result of `state_dict`."""
        self._frame_count, self.entry_count = state["frame_count"], state["entry_count"]
        self._visits = {id: _Visit(*values) for id, *values in state["visits"]}

    def _end_visit(self, id: int, kind: Literal["exit", "end"]) -> RegionEvent:
        visit = self._visits.pop(id)
        dwell_seconds = visit.seconds - visit.entry_seconds
        return RegionEvent(kind, id, visit.class_name, visit.frame_number, visit.seconds, dwell_seconds)


def _parse_polygon(region: Sequence[float] | Sequence[Sequence[float]]) -> list[Point]:
    """Return the corners of `region` without repeats. Raise unless they form a simple polygon."""
    try:
        values: list[float] = np.array(region, float).ravel().tolist()
    except (TypeError, ValueError):
        values = []
    if len(values) < 4 or len(values) % 2 or not np.isfinite(values).all():
        raise YolocsError("--region takes three or more corners, X1 Y1 X2 Y2 X3 Y3 ..., or two of a rectangle")
    name = "--region " + " ".join(f"{value:g}" for value in values)
    if len(values) == 4:
        left, top, right, bottom = values
        values = [left, top, right, top, right, bottom, left, bottom]
    corners = list(zip(values[::2], values[1::2], strict=True))
    edges = [(start, end) for start, end in itertools.pairwise([*corners, corners[0]]) if start != end]
    if any(_is_straddling(*pair) and _is_straddling(*pair[::-1]) for pair in itertools.combinations(edges, 2)):
        raise YolocsError(f"{name} has edges that cross; list the corners in order around the region")
    if not sum(compute_cross_product(corners[0], *edge) for edge in edges):
        raise YolocsError(f"{name} has no area")
    return [start for start, _ in edges]


def _is_straddling(edge: tuple[Point, Point], other: tuple[Point, Point]) -> bool:
    """Return whether the ends of `edge` are on opposite sides of the line through `other`."""
    return compute_cross_product(*other, edge[0]) * compute_cross_product(*other, edge[1]) < 0
