"""Tracks objects through each sequence of a `detect` run, and reports what `--line` and `--region` count."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from yolocs.config.detect_settings import DetectConfig
from yolocs.inference.jobs.job import Job
from yolocs.inference.tracking.line_counter import LineCounter
from yolocs.inference.tracking.region_counter import RegionCounter, RegionEvent
from yolocs.inference.tracking.tracker import Tracker
from yolocs.io.sources import Frame, Input
from yolocs.io.text_outputs import escape_csv_formula
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.log import format_count, log
from yolocs.structures import Detections, Image
from yolocs.visualization.drawing import draw_zones

IMAGES_LABEL = "the images"
TABLE_COLUMNS = {
    "events.csv": ("Source", "Frame", "Seconds", "Event", "Zone", "Direction", "Track", "Class", "Dwell seconds"),
    "crossings.csv": ("Source", "Direction", "Class", "Count"),
    "occupancy.csv": ("Source", "Frame", "Seconds", "Region", "Count"),
    "regions.csv": ("Source", "Region", "Class", "Entries", "Exits", "Mean dwell seconds", "Max dwell seconds"),
}
_Tables = dict[str, Any]
"""The `csv.writer` of each file in `TABLE_COLUMNS` that the run writes."""


class _SequenceCounts:
    """The tracker, the counters and the totals of one `Frame.sequence`."""

    def __init__(self, label: str, config: DetectConfig, nms: NonMaxSuppression, tables: _Tables) -> None:
        self._label, self._tables = label, tables
        self._tracker = Tracker(nms.class_thresholds or nms.score_threshold)
        self.lines = [LineCounter(line) for line in config.line]
        self.regions = [RegionCounter(region, self._tracker.patience) for region in config.region]
        self._frame_count = 0
        self._track_counts: Counter[str] = Counter()
        self._recent_tracks: dict[int, tuple[str, int]] = {}
        """The class name and the last frame of each track that can still continue."""
        self._occupancies, self._peaks = [-1] * len(self.regions), [0] * len(self.regions)
        self._visits: list[dict[str, list[float]]] = [{} for _ in self.regions]
        """By region and class name: the number of visits, the number of exits, and the total and maximum dwell time."""

    def update[Result: Detections](self, frame: Frame, detections: Result) -> Result:
        """Track `detections`, write the events of `frame`, and return the tracked detections."""
        tracked = self._tracker.update(detections)
        self._frame_count += 1
        self._count_tracks(tracked)
        frame_number = frame.number or self._frame_count
        seconds = frame_number - 1.0 if frame.input.kind == "image" else float(frame.seconds)
        for index, line in enumerate(self.lines):
            for direction, id, name in line.update(tracked):
                cells = "crossing", f"line {index + 1}", direction, id, name, ""
                self._write_row("events.csv", frame_number, f"{seconds:.3f}", *cells)
        for index, region in enumerate(self.regions):
            self._add_events(index, region.update(tracked, seconds, frame_number))
            if (occupancy := region.occupancy) != self._occupancies[index]:
                self._occupancies[index], self._peaks[index] = occupancy, max(occupancy, self._peaks[index])
                self._write_row("occupancy.csv", frame_number, f"{seconds:.3f}", index + 1, occupancy)
        return tracked

    def report_totals(self) -> None:
        """End the sequence: log its totals, and write them to the tables."""
        classes = +self._track_counts
        heading = f"{self._label}: {format_count(classes.total(), 'track')}{_format_by_class(classes)}"
        log.info("\n  ".join([heading, *self._report_lines(), *self._report_regions()]))

    def state_dict(self) -> dict[str, Any]:
        """Return the state as JSON-serializable values."""
        return {
            "components": [component.state_dict() for component in self._list_components()],
            "tracks": [self._frame_count, dict(self._track_counts), list(self._recent_tracks.items())],
            "regions": [self._occupancies, self._peaks, self._visits],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the result of `state_dict`."""
        for component, component_state in zip(self._list_components(), state["components"], strict=True):
            component.load_state_dict(component_state)
        self._frame_count, track_counts, recent_tracks = state["tracks"]
        self._track_counts, self._recent_tracks = Counter(track_counts), dict(recent_tracks)
        self._occupancies, self._peaks, self._visits = state["regions"]

    def _list_components(self) -> list[Tracker | LineCounter | RegionCounter]:
        return [self._tracker, *self.lines, *self.regions]

    def _count_tracks(self, tracked: Detections) -> None:
        """Count each track once, under its latest class."""
        assert tracked.tracker_id is not None
        for id, name in zip(tracked.tracker_id.tolist(), tracked.class_name, strict=True):
            if id in self._recent_tracks:
                self._track_counts[self._recent_tracks[id][0]] -= 1
            self._track_counts[name] += 1
            self._recent_tracks[id] = name, self._frame_count
        oldest = self._frame_count - self._tracker.patience
        self._recent_tracks = {id: track for id, track in self._recent_tracks.items() if track[1] >= oldest}

    def _add_events(self, index: int, events: list[RegionEvent]) -> None:
        """Write the `events` of the region `index`, and add each finished visit to its totals."""
        for kind, id, name, frame_number, seconds, dwell in events:
            cells = kind, f"region {index + 1}", "", id, name, "" if dwell is None else f"{dwell:.3f}"
            self._write_row("events.csv", frame_number, f"{seconds:.3f}", *cells)
            if dwell is not None:
                count, exit_count, total, maximum = self._visits[index].get(name, [0] * 4)
                self._visits[index][name] = [
                    count + 1,
                    exit_count + (kind == "exit"),
                    total + dwell,
                    max(maximum, dwell),
                ]

    def _report_lines(self) -> Iterator[str]:
        for index, line in enumerate(self.lines):
            line_number = [index + 1] if len(self.lines) > 1 else []
            for direction, total in line.totals.items():
                classes = Counter({key[1]: count for key, count in line.counts.items() if key[0] == direction})
                for name, count in classes.items():
                    self._write_row("crossings.csv", direction, name, count, *line_number)
                prefix = f"line {index + 1}, " if line_number else ""
                yield f"{prefix}crossing {direction}: {total:,}{_format_by_class(classes)}"

    def _report_regions(self) -> Iterator[str]:
        for index, (region, visits) in enumerate(zip(self.regions, self._visits, strict=True)):
            self._add_events(index, region.end_visits())
            for name, (count, exit_count, total, maximum) in sorted(visits.items()):
                self._write_row(
                    "regions.csv", index + 1, name, count, exit_count, f"{total / count:.3f}", f"{maximum:.3f}"
                )
            classes = Counter({name: int(totals[0]) for name, totals in visits.items()})
            text = f"region {index + 1}: {format_count(region.entry_count, 'entry', 'entries')}"
            if visits:
                _, exit_count, total, _ = map(sum, zip(*visits.values(), strict=True))
                text += f"{_format_by_class(classes)}, {format_count(int(exit_count), 'exit')}"
                text += f", peak occupancy {self._peaks[index]:,}, mean dwell time {total / region.entry_count:.1f} s"
            yield text

    def _write_row(self, table: str, *cells: str | float) -> None:
        row = (escape_csv_formula(cell) if isinstance(cell, str) else cell for cell in (self._label, *cells))
        self._tables[table].writerow(row)


class TrackCounter:
    """Tracks and counts each `Frame.sequence` of `job`. A track starts at the confidence thresholds of `nms`."""

    def __init__(self, job: Job, config: DetectConfig, nms: NonMaxSuppression) -> None:
        self._config, self._nms = config, nms
        self._tables: _Tables = {}
        for name, columns in TABLE_COLUMNS.items():
            is_crossings = name == "crossings.csv"
            if config.line if is_crossings else config.region or (config.line and name == "events.csv"):
                line_column = ["Line"] if is_crossings and len(config.line) > 1 else []
                self._tables[name] = job.open_table(name, [*columns, *line_column])
        self._sequences: dict[Input | None, _SequenceCounts] = {}
        if state := job.register_state("tracking", self._get_image_state):
            self._add_sequence(None, IMAGES_LABEL).load_state_dict(state)

    def update[Result: Detections](self, frame: Frame, detections: Result) -> Result:
        """Add the `detections` of `frame` to its sequence, and return those that belong to a track."""
        return (self._sequences.get(frame.sequence) or self._start_sequence(frame)).update(frame, detections)

    def draw_totals(self, frame: Frame, image: Image, thickness: int | None) -> None:
        """Draw the lines and regions, with the totals of the sequence of `frame`, on `image` in place."""
        sequence, zones = self._sequences[frame.sequence], []
        for index, line in enumerate(sequence.lines):
            totals = ", ".join(f"{direction} {total}" for direction, total in line.totals.items())
            caption = f"line {index + 1}: {totals}" if len(sequence.lines) > 1 else totals
            zones.append(([line.line[:2], line.line[2:]], caption))
        for index, region in enumerate(sequence.regions):
            caption = f"region {index + 1}: {region.occupancy} inside, {region.entry_count} entered"
            zones.append((list(region.points), caption))
        draw_zones(image, zones, thickness)

    def end_sequence(self, source: Input) -> None:
        """Report and release the sequence of the file `source`, if it has one."""
        if sequence := self._sequences.pop(source, None):
            sequence.report_totals()

    def close(self) -> None:
        """Report the remaining sequences."""
        for sequence in self._sequences.values():
            sequence.report_totals()

    def _get_image_state(self) -> dict[str, Any] | None:
        """Return the state of the still images' sequence, the only one that continues from one input to the next."""
        return self._sequences[None].state_dict() if None in self._sequences else None

    def _add_sequence(self, key: Input | None, label: str) -> _SequenceCounts:
        return self._sequences.setdefault(key, _SequenceCounts(label, self._config, self._nms, self._tables))

    def _start_sequence(self, frame: Frame) -> _SequenceCounts:
        """Create the counts for the sequence of `frame`, and warn of each line or region that no track can reach."""
        label, (height, width) = frame.input.label if frame.sequence else IMAGES_LABEL, frame.image.shape[:2]
        for flag, zones, verb in (("--line", self._config.line, "cross"), ("--region", self._config.region, "enter")):
            for zone in zones:
                xs, ys = zone[::2], zone[1::2]
                name = " ".join([flag, *(f"{value:g}" for value in zone if len(zones) > 1)])
                if max(xs) <= 1 and max(ys) <= 1:
                    log.warning(f"{name} is in pixels, not fractions, so nothing will {verb} it")
                elif min(xs) >= width or min(ys) >= height or max(xs) <= 0 or max(ys) <= 0:
                    log.warning(
                        f"{name} lies outside the {width}x{height} pixels of {label}, so nothing will {verb} it"
                    )
        return self._add_sequence(frame.sequence, label)


def validate_zones(config: DetectConfig) -> None:
    """Raise `YolocsError` if a `--line` or a `--region` is invalid."""
    for line in config.line:
        LineCounter(line)
    for region in config.region:
        RegionCounter(region)


def _format_by_class(counts: Counter[str]) -> str:
    return f" ({', '.join(f'{count:,} {name}' for name, count in counts.most_common())})" if counts else ""
