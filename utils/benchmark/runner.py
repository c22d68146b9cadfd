"""Times whole training commands on one dataset, and evaluates every tool's result with the same evaluator."""

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from utils.benchmark.data import copy_dataset
from utils.benchmark.measure import measure_command
from utils.benchmark.tools import Command, CommandBuilder
from yolocs.data.dataset import Dataset
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.splits import read_splits
from yolocs.evaluation.evaluator import Evaluator
from yolocs.ops.boxes import cxcywh_to_xyxy
from yolocs.structures import Detections


@dataclass(frozen=True)
class RunResult:
    dataset: str
    series: str
    """The tool and its settings. Each series has one color in the plot."""
    length: str
    """The training budget, such as `40 epochs` or `600 s`."""
    seed: int
    seconds: float
    cores: int
    ap: float
    ap50: float


@dataclass
class TrainingRunner:
    """Trains and evaluates each tool on `data`. Runs take hours, so each result is cached in `directory`."""

    data: str
    directory: Path
    tools: CommandBuilder
    imgsz: int
    device: str

    def train_yolocs(self, series: str, length: str, seed: int, **settings: object) -> RunResult:
        build_train = partial(self.tools.build_yolocs, "train", **settings, seed=seed)
        return self._run_cached(
            series, length, seed, build_train, partial(self._build_val_command, self.tools.build_yolocs)
        )

    def train_yolov5(self, series: str, epochs: int, **settings: object) -> RunResult:
        build_train = partial(self.tools.build_yolov5, "train", **settings, epochs=epochs)
        return self._run_cached(
            series, f"{epochs} epochs", 0, build_train, partial(self._build_val_command, self.tools.build_yolov5)
        )

    def train_ultralytics(self, series: str, epochs: int, **settings: object) -> RunResult:
        def build_val(weights: Path, **options: object) -> Command:
            return self.tools.build_ultralytics("val", model=weights, save_txt=True, save_conf=True, **options)

        build_train = partial(self.tools.build_ultralytics, "train", **settings, epochs=epochs)
        return self._run_cached(series, f"{epochs} epochs", 0, build_train, build_val)

    @cached_property
    def _data_yaml(self) -> Path:
        """The YAML file of the dataset's copy, which is written on first use."""
        if not (self.directory / "data/data.yaml").exists():
            shutil.rmtree(self.directory / "data", ignore_errors=True)
            copy_dataset(self.data, self.directory / "data", {"train": None, "val": None}, None)
        return self.directory / "data/data.yaml"

    @staticmethod
    def _build_val_command(tool: Callable[..., Command], **settings: object) -> Command:
        return tool("val", **settings, **{"save-txt": True, "save-conf": True})

    def _run_cached(
        self,
        series: str,
        length: str,
        seed: int,
        build_train: Callable[..., Command],
        build_val: Callable[..., Command],
    ) -> RunResult:
        """Return the stored result of a run. If there is none, train, validate and store it first."""
        run_directory = self.directory / "-".join(f"{series} {length} seed {seed}".replace(",", "").lower().split())
        if not (run_directory / "result.json").exists():
            shutil.rmtree(run_directory, ignore_errors=True)
            shared = dict(data=self._data_yaml, imgsz=self.imgsz, device=self.device, project=run_directory)
            seconds = measure_command(build_train(**shared, name="train"), self.directory).seconds
            measure_command(
                build_val(**shared, name="val", weights=run_directory / "train/weights/best.pt"), self.directory
            )
            scores = score_label_files(
                read_splits(locate_dataset(str(self._data_yaml)), ["val"])["val"], run_directory / "val/labels"
            )
            result = RunResult(
                self.directory.name, series, length, seed, seconds, len(os.sched_getaffinity(0)), *scores
            )
            (run_directory / "result.json").write_text(json.dumps(asdict(result), indent=2) + "\n")
            print(f"{result.dataset}, {series}, {length}, seed {seed}: AP {result.ap:.3f}, {seconds:.0f} s", flush=True)
        return RunResult(**json.loads((run_directory / "result.json").read_text()))


def score_label_files(dataset: Dataset, directory: Path) -> tuple[float, float]:
    """Return the COCO AP and AP50 of the label files in `directory`, which every tool's `val` can write.

    Each line has a class index, a normalized (cx, cy, w, h) box and a confidence.
    """
    evaluator = Evaluator(dataset)
    for image_index, path in enumerate(dataset.paths):
        file = directory / f"{Path(path).stem}.txt"
        predictions = np.array(file.read_text().split() if file.exists() else [], float).reshape(-1, 6)
        predictions = predictions[np.argsort(-predictions[:, 5], kind="stable")]
        boxes = cxcywh_to_xyxy(predictions[:, 1:5] * (dataset.get_shape(image_index)[::-1] * 2))
        evaluator.process(image_index, Detections(boxes, predictions[:, 5], predictions[:, 0].astype(np.int64)))
    metrics = evaluator.evaluate().metrics
    return metrics["AP"], metrics["AP50"]


def load_results(directory: Path) -> list[RunResult]:
    """Return the stored result of every run under `directory`."""
    return [RunResult(**json.loads(file.read_text())) for file in sorted(directory.glob("*/*/result.json"))]
