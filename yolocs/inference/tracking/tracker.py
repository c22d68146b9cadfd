"""Tracking by detection after ByteTrack (Zhang et al., 2022), with a constant-velocity Kalman filter.

A box's center x, center y, width and height are filtered independently, so each has a 2x2 covariance and no matrix is
inverted. A state has shape (5, n, 4): the values, their velocities, and the three distinct entries of the covariances.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from yolocs.ops.boxes import box_iou, cxcywh_to_xyxy, xyxy_to_cxcywh
from yolocs.runtime.errors import YolocsError
from yolocs.structures import Array, Detections

POSITION_NOISE, VELOCITY_NOISE = 1 / 20, 1 / 160
"""Standard deviations per frame, as fractions of the box's size."""
_SIZE_INDICES = np.array([2, 3, 2, 3])
LOW_CONFIDENCE = 0.1
"""The lowest score of a detection that is worth passing to a tracker."""
HIGH_SCORE_IOU, LOW_SCORE_IOU = 0.2, 0.5
"""The minimum IoU with a track's predicted box, for detections that score at least `conf` and below `conf`."""
DUPLICATE_IOU = 0.7
"""Above this IoU, two boxes are one object and get one track. Per-class NMS keeps both if the class is ambiguous."""
MAX_DISPLACEMENT = 3.0
"""The maximum distance that a new track may move in one frame, in multiples of its box's size."""
MAX_SIZE_RATIO = 1.5
"""The largest change of width or height in a match by distance."""


def create_state(boxes: Array) -> Array:
    """Create a (5, n, 4) state at the (n, 4) xyxy `boxes`, with unknown velocities."""
    values = xyxy_to_cxcywh(boxes)
    scale, zeros = _get_squared_sizes(values), np.zeros(values.shape)
    return np.array([values, zeros, (2 * POSITION_NOISE) ** 2 * scale, zeros, (10 * VELOCITY_NOISE) ** 2 * scale])


def restart_with_velocity(state: Array, boxes: Array) -> Array:
    """Create a state at the (n, 4) xyxy `boxes`, with each center's displacement from `state` as its velocity."""
    restarted = create_state(boxes)
    restarted[1, :, :2] = restarted[0, :, :2] - state[0, :, :2]
    return restarted


def predict_state(state: Array) -> None:
    """Advance the (5, n, 4) `state` by one frame, in place."""
    values, velocities, variance, covariance, velocity_variance = state
    scale = _get_squared_sizes(values)
    values += velocities
    variance += 2 * covariance + velocity_variance + POSITION_NOISE**2 * scale
    covariance += velocity_variance
    velocity_variance += VELOCITY_NOISE**2 * scale


def correct_state(state: Array, boxes: Array) -> Array:
    """Return the (5, n, 4) `state` after the Kalman update with the measured (n, 4) xyxy `boxes`."""
    values, _, variance, covariance, _ = state
    error = xyxy_to_cxcywh(boxes) - values
    gains = state[2:4] / (variance + POSITION_NOISE**2 * _get_squared_sizes(values))
    return state + np.concatenate([gains * error, -gains * variance, -gains[1:] * covariance])


def get_state_boxes(state: Array) -> Array:
    """Return the (n, 4) xyxy boxes that the (5, n, 4) `state` estimates."""
    return cxcywh_to_xyxy(state[0])


def _get_squared_sizes(values: Array) -> Array:
    """Return the noise scale of (n, 4) cxcywh `values`: the squares of width, height, width, height, at least 1."""
    return np.maximum(values.take(_SIZE_INDICES, axis=1), 1) ** 2


@dataclass(slots=True)
class _Track:
    id: int = 0
    """The id is 0 until the track is confirmed."""
    hit_count: int = 0
    last_frame: int = 0
    min_frames: int = 0
    """Raises the tracker's `min_frames` for this track."""
    class_scores: dict[int, float] = field(default_factory=dict)
    """The sum of the detection scores for each class index."""


class Tracker:
    """Assigns each object an id that persists across frames. Use one instance per video.

    A detection that scores at least `conf` starts a track, and lower-scoring ones can continue it. A track is confirmed
    once it has been detected in `min_frames` consecutive frames, or in the video's first frame. It ends after
    `patience` frames without a detection. `conf` is one number, or a sequence with a number for each class index.

    Example:
        tracker = yolocs.Tracker(conf=0.4, patience=60)
    """

    def __init__(self, conf: float | Sequence[float] = 0.25, min_frames: int = 2, patience: int = 30) -> None:
        if not (0 <= np.min(conf) <= np.max(conf) <= 1 and min_frames >= 1 and patience >= 0):
            raise YolocsError("a Tracker needs conf from 0 to 1, min_frames of at least 1 and patience of at least 0")
        self.conf, self.min_frames, self.patience = conf, min_frames, patience
        self.count = 0
        """The number of ids assigned so far."""
        self._frame_count = 0
        self._tracks: list[_Track] = []
        self._state = create_state(np.empty((0, 4)))

    def update[Result: Detections](self, found: Result) -> Result:
        """Take the next frame's detections, and return those that belong to a confirmed track, with `tracker_id`.

        Boxes and scores are unchanged. The class is the one with the highest summed score over the track so far.

        Example:
            tracker = yolocs.Tracker()
            for frame, detections in detector.video("street.mp4", conf=0.1):
                print(tracker.update(detections).tracker_id)
        """
        self._frame_count += 1
        boxes, scores, classes = found.xyxy.astype(np.float64), found.confidence.tolist(), found.class_id.tolist()
        predict_state(self._state)
        thresholds = np.array(self.conf, np.float64)
        is_high_score = (found.confidence >= (thresholds[found.class_id] if thresholds.ndim else thresholds)).tolist()
        track_indices, box_indices, unmatched = self._match_by_iou(boxes, found.confidence, is_high_score)
        matched_state = self._state.take(track_indices, axis=1)
        self._state[:, track_indices] = correct_state(matched_state, boxes.take(box_indices, axis=0))
        for track_index, box_index in self._match_by_distance(boxes, classes, track_indices, box_indices, unmatched):
            self._state[:, [track_index]] = restart_with_velocity(self._state[:, [track_index]], boxes[[box_index]])
            # Two unrelated boxes can match by distance, so a third detection must confirm the velocity.
            self._tracks[track_index].min_frames = 3
            track_indices.append(track_index)
            box_indices.append(box_index)
            unmatched.remove(box_index)
        unmatched.sort(key=lambda index: -scores[index])
        if unmatched and (new := _remove_duplicates(boxes, unmatched, box_indices)):
            track_indices += range(len(self._tracks), len(self._tracks) + len(new))
            box_indices += new
            self._tracks += [_Track() for _ in new]
            self._state = np.concatenate([self._state, create_state(boxes[new])], axis=1)

        ids = [0] * len(found)
        for box_index, track_index in sorted(zip(box_indices, track_indices, strict=True)):
            track = self._tracks[track_index]
            track.hit_count, track.last_frame = track.hit_count + 1, self._frame_count
            track.class_scores[classes[box_index]] = track.class_scores.get(classes[box_index], 0) + scores[box_index]
            if not track.id and (track.hit_count >= max(self.min_frames, track.min_frames) or self._frame_count == 1):
                track.id = self.count = self.count + 1
            ids[box_index], classes[box_index] = track.id, max(track.class_scores, key=track.class_scores.__getitem__)
        self._remove_expired_tracks()
        tracked = replace(found, class_id=np.array(classes, found.class_id.dtype), tracker_id=np.array(ids, np.int64))
        return tracked if all(ids) else tracked[np.flatnonzero(ids)]

    def state_dict(self) -> dict[str, Any]:
        """Return the state as JSON-serializable values, for `load_state_dict`."""
        tracks = [
            [track.id, track.hit_count, track.last_frame, track.min_frames, list(track.class_scores.items())]
            for track in self._tracks
        ]
        return {"count": self.count, "frame_count": self._frame_count, "tracks": tracks, "state": self._state.tolist()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the result of `state_dict`."""
        self.count, self._frame_count = state["count"], state["frame_count"]
        self._tracks = [
            _Track(id, hit_count, last_frame, min_frames, dict(class_scores))
            for id, hit_count, last_frame, min_frames, class_scores in state["tracks"]
        ]
        self._state = np.array(state["state"], np.float64).reshape(5, -1, 4)

    def _match_by_iou(
        self, boxes: Array, scores: Array, is_high_score: list[bool]
    ) -> tuple[list[int], list[int], list[int]]:
        """Match tracks to the (n, 4) xyxy `boxes` by IoU. Classes are ignored, since they vary between frames.

        Returns:
            The indices of the matched tracks, of the box that continues each, and of the unmatched high-score boxes.
        """
        ious = box_iou(get_state_boxes(self._state), boxes)
        track_indices: list[int] = []
        box_indices: list[int] = []

        def assign_pairs(tracks: list[int], detections: list[int], min_iou: float) -> None:
            if tracks and detections:
                pair_ious = ious.take(tracks, axis=0).take(detections, axis=1)
                gains = pair_ious * scores.take(detections) * (pair_ious >= min_iou)
                for track, detection in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
                    if gains[track, detection]:
                        track_indices.append(tracks[track])
                        box_indices.append(detections[detection])

        high_score, low_score = _partition_indices(is_high_score)
        confirmed, tentative = _partition_indices([track.id > 0 for track in self._tracks])
        assign_pairs(confirmed, high_score, HIGH_SCORE_IOU)
        if low_score:
            unmatched = _exclude_indices(confirmed, track_indices)
            recent = [index for index in unmatched if self._tracks[index].last_frame == self._frame_count - 1]
            assign_pairs(recent, low_score, LOW_SCORE_IOU)
        assign_pairs(tentative, _exclude_indices(high_score, box_indices), HIGH_SCORE_IOU)
        return track_indices, box_indices, _exclude_indices(high_score, box_indices)

    def _match_by_distance(
        self, boxes: Array, classes: list[int], used_tracks: list[int], used_boxes: list[int], box_indices: list[int]
    ) -> list[tuple[int, int]]:
        """Match the unmatched tracks that began in the previous frame to the nearest similar boxes in `box_indices`.

        Such a track has no velocity yet, so a fast object does not overlap its predicted box.

        Returns:
            Pairs of a track index and a box index.
        """
        if not box_indices:
            return []
        is_new = [(track.hit_count, track.last_frame) == (1, self._frame_count - 1) for track in self._tracks]
        if not (track_indices := _exclude_indices(_partition_indices(is_new)[0], used_tracks)):
            return []
        box_indices = _remove_duplicates(boxes, box_indices, used_boxes)
        previous, current = self._state[0, track_indices][:, None], xyxy_to_cxcywh(boxes[box_indices])
        sizes = np.maximum(previous[..., 2:], 1)
        distances = np.linalg.norm((current[:, :2] - previous[..., :2]) / sizes, axis=-1)
        size_changes = np.abs(np.log(np.maximum(current[:, 2:], 1) / sizes)).max(axis=-1)
        class_scores = [self._tracks[index].class_scores for index in track_indices]
        same_class = np.array([[classes[index] in scores for index in box_indices] for scores in class_scores], bool)
        is_allowed = same_class & (distances <= MAX_DISPLACEMENT) & (size_changes <= np.log(MAX_SIZE_RATIO))
        gains = np.where(is_allowed, 2 * MAX_DISPLACEMENT - distances - size_changes, 0)
        pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
        return [(track_indices[track], box_indices[box]) for track, box in pairs if is_allowed[track, box]]

    def _remove_expired_tracks(self) -> None:
        alive = [self._frame_count - track.last_frame <= (self.patience if track.id else 0) for track in self._tracks]
        if not all(alive):
            self._tracks = [track for track, kept in zip(self._tracks, alive, strict=True) if kept]
            self._state = self._state[:, alive]


def _remove_duplicates(boxes: Array, candidates: list[int], matched: list[int]) -> list[int]:
    """Return the `candidates` that duplicate no `matched` box and no earlier candidate. Both lists index `boxes`."""
    kept = list(matched)
    for box_index, overlaps in zip(candidates, box_iou(boxes.take(candidates, axis=0), boxes), strict=True):
        if overlaps.take(kept).max(initial=0) <= DUPLICATE_IOU:
            kept.append(box_index)
    return kept[len(matched) :]


def _partition_indices(flags: list[bool]) -> tuple[list[int], list[int]]:
    """Return the indices of the true `flags`, and those of the false ones."""
    return [index for index, flag in enumerate(flags) if flag], [index for index, flag in enumerate(flags) if not flag]


def _exclude_indices(items: list[int], others: list[int]) -> list[int]:
    return sorted(set(items).difference(others))
