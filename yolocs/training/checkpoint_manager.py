"""Writes the checkpoints and settings files of a run directory, in YOLOv5's layout."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from yolocs.checkpoint import Checkpoint
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.log import log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.run_directories import lock_run_directory
from yolocs.runtime.threads import BackgroundWorker
from yolocs.runtime.yaml_files import format_yaml

LAST_CHECKPOINT, BEST_CHECKPOINT, INITIAL_CHECKPOINT = "weights/last.pt", "weights/best.pt", "weights/initial.pt"
_WEIGHTS_PATTERN = re.compile(
    r"(best|last|initial|epoch\d+)([_-]int8|-fp16)?(\.(pt|pt2|onnx|torchscript|tflite)|_(openvino|ncnn)_model)"
)


class CheckpointManager:
    """Locks the run directory `path`, and writes checkpoints on a background thread in the order of submission."""

    def __init__(self, path: Path) -> None:
        self.path, self.last_path, self.best_path = path, path / LAST_CHECKPOINT, path / BEST_CHECKPOINT
        self.output_directory = OutputDirectory(path)
        self._lock = lock_run_directory(self.output_directory)
        self._background = BackgroundWorker()
        self.output_directory.discard_stale_staging()
        self.output_directory.discard_stale_staging("weights")

    def back_up_previous_run(self) -> None:
        """Move an earlier run's weights and results to a backup directory, so that `--exist-ok` overwrites none."""
        weights = [path for path in self.last_path.parent.glob("*") if _WEIGHTS_PATTERN.fullmatch(path.name)]
        if weights:
            patterns = ("results.csv", "opt.yaml", "hyp.yaml", "metrics.json", "events.out.*")
            for path in (*weights, *(path for pattern in patterns for path in self.path.glob(pattern))):
                backup_path = self.output_directory.move_to_backup(path.relative_to(self.path).as_posix(), path.name)
            log.info(f"The earlier checkpoints and results were moved to {format_path(backup_path.parent)}")

    def write_settings(self, settings: dict[str, Any], hyp: dict[str, Any]) -> None:
        """Write `settings` to opt.yaml, and the recipe name and `hyp` to hyp.yaml."""
        self.output_directory.write_text("opt.yaml", format_yaml(settings), durable=True)
        self.output_directory.write_text("hyp.yaml", format_yaml({"recipe": settings["recipe"]} | hyp), durable=True)

    def save_checkpoint(self, checkpoint: Checkpoint, best: bool = False, numbered: bool = False) -> None:
        """Queue `checkpoint` as last.pt, and also as best.pt if `best` and as epochN.pt if `numbered`."""
        # last.pt is written last, so that an epoch which it records as complete has all of its other checkpoints.
        if best:
            self.save_best(checkpoint)
        if numbered:
            self._background.submit(self._write_checkpoint, checkpoint, f"weights/epoch{checkpoint.epoch}.pt")
        self._background.submit(self._write_checkpoint, checkpoint, LAST_CHECKPOINT)

    def save_best(self, checkpoint: Checkpoint) -> None:
        """Queue `checkpoint` as best.pt, without its training state."""
        self._background.submit(self._write_checkpoint, replace(checkpoint, training_state=None), BEST_CHECKPOINT)

    def save_initial(self, checkpoint: Checkpoint) -> None:
        """Queue `checkpoint` as initial.pt."""
        self._background.submit(self._write_checkpoint, checkpoint, INITIAL_CHECKPOINT)

    def wait_for_writes(self) -> None:
        """Block until every queued checkpoint is on disk."""
        self._background.wait()

    def close(self) -> None:
        """Finish the queued writes and release the directory's lock."""
        self._background.close()
        self.output_directory.retry_replacements()
        self._lock.release()

    def _write_checkpoint(self, checkpoint: Checkpoint, name: str) -> None:
        try:
            with self.output_directory.stage_file(name, durable=True) as path:
                checkpoint.save(path)
        # `torch.save` raises RuntimeError for a failed write.
        except (OSError, RuntimeError) as error:
            cause = getattr(error, "strerror", None) or getattr(error.__context__, "strerror", None) or error
            raise YolocsError(
                f"cannot write {format_path(self.path / name)}: {cause}. Any earlier checkpoint there is intact"
            ) from None
