"""The record of a `detect` job, which holds its settings and its latest checkpoint."""

import json
import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from yolocs.config.detect_settings import DetectConfig
from yolocs.io.sources import is_url, redact_url
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import read_text

RECORD_NAME, FORMAT_VERSION = ".yolocs-job.json", 1
UNRECORDED_SETTINGS = frozenset(
    {"resume", "project", "name", "exist_ok", "plugin", "view_img", "reconnect_seconds"}
    | {"device", "runtime", "cuda_graphs", "batch_size", "ray", "ray_workers"}
)
"""These say where and how a job runs, and not what it writes, so each `--resume` takes them from its own flags."""
_SAMPLE_COUNT, _SAMPLE_BYTES = 16, 4096


@dataclass
class Progress:
    """The totals of the inputs before `next_index`."""

    next_index: int = 0
    frame_count: int = 0
    object_count: int = 0
    capped_count: int = 0
    """The number of frames that reached `--max-det`."""
    failure_count: int = 0


@dataclass
class JobRecord:
    """The contents of `RECORD_NAME`. The field names are stored."""

    settings: dict[str, Any]
    working_directory: str
    """The directory that relative paths in `settings`, and the labels of the inputs, are relative to."""
    model_checksum: int
    thresholds: list[float]
    """The resolved `--conf`, which may have come from a file."""
    input_counts: dict[str, int]
    """The number of inputs of each kind."""
    input_checksum: int = 0
    progress: Progress = field(default_factory=Progress)
    files: dict[str, tuple[str, int, int]] = field(default_factory=dict)
    """For each file that grows with the job: its name on disk, and its size and CRC-32 at the checkpoint."""
    states: dict[str, Any] = field(default_factory=dict)
    closed_files: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The final size and CRC-32 of each of `files`, if the last process closed them."""
    is_complete: bool = False
    format_version: int = FORMAT_VERSION

    @property
    def input_count(self) -> int:
        """The number of inputs of all kinds."""
        return sum(self.input_counts.values())

    @classmethod
    def from_directory(cls, run_directory: Path) -> Self | None:
        """Read the record in `run_directory`. Return None if it has none in this format."""
        try:
            stored = json.loads(read_text(run_directory / RECORD_NAME))
            record = cls(**stored | {"progress": Progress(**stored["progress"])})
        except (YolocsError, ValueError, TypeError, KeyError):
            return None
        return record if record.format_version == FORMAT_VERSION else None

    def to_json(self) -> str:
        """Serialize the record."""
        return json.dumps(self, default=vars)


def get_recorded_settings(config: DetectConfig) -> dict[str, Any]:
    """Return the settings of `config` that a record stores, without credentials."""
    settings = {name: value for name, value in config.to_dict().items() if name not in UNRECORDED_SETTINGS}
    return settings | {"source": redact_url(config.source) if is_url(config.source) else config.source}


def compute_model_checksum(weights: Path) -> int:
    """Return a CRC-32 of evenly spaced blocks of the model's files. Hashing all of them would delay every start."""
    checksum = 0
    companions = [weights.with_suffix(".bin")] if weights.suffix in (".xml", ".param") else []
    for path in filter(Path.is_file, sorted(weights.iterdir()) if weights.is_dir() else [weights, *companions]):
        size = os.path.getsize(path)
        with open(path, "rb") as file:
            for index in range(_SAMPLE_COUNT):
                file.seek(size * index // _SAMPLE_COUNT)
                checksum = zlib.crc32(file.read(_SAMPLE_BYTES), checksum)
    return checksum
