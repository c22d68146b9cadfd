"""The benchmark suites. Each gives every tool the same files, image size, batch size and cores."""

import argparse
import contextlib
import io
import itertools
import re
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from utils.benchmark.data import copy_dataset
from utils.benchmark.measure import Measurement, compare_tools, measure_command
from utils.benchmark.throughput import measure_training_rate
from utils.benchmark.tools import ROOT, ULTRALYTICS_OF_EQUAL_COMPUTE, Command, CommandBuilder
from yolocs.runtime.log import format_count
from yolocs.structures import ModelInfo

Records = list[dict[str, Any]]
COCO_TRAIN_IMAGES, COCO_EPOCHS = 118_287, 300


class Suites:
    """Each `time_*` method runs one suite, prints its table and returns its records."""

    def __init__(self, options: argparse.Namespace, work_directory: Path) -> None:
        self.options, self.work_directory = options, work_directory
        self.tools = CommandBuilder(work_directory, options.yolov5, options.peer_python)
        self.gpu = None if options.device == "cpu" else options.device
        self.weights: dict[str, Path] = {
            tool: Path(shutil.copy(path, work_directory / f"{tool}-{path.name}"))
            for tool, path in (("yolocs", options.weights), ("ultralytics", options.ultralytics_weights))
            if path
        }
        if options.yolov5_weights:  # YOLOCS and YOLOv5 then run the same model
            self.weights["yolov5"] = Path(shutil.copy(options.yolov5_weights, work_directory / "peer.pt"))
            self.weights["same"] = Path(shutil.copy(options.yolov5_weights, work_directory / "same.pt"))
        self._run_indices = itertools.count()

    @cached_property
    def counts(self) -> dict[str, int]:
        """The number of images in each split. The first access copies the dataset."""
        requested = {"train": self.options.files, "val": self.options.val_files}
        return copy_dataset(self.options.data, self.work_directory / "data", requested, self.options.photo_size)

    @property
    def data(self) -> Path:
        """The YAML file of the dataset's copy."""
        assert self.counts
        return self.work_directory / "data/data.yaml"

    def time_training(self) -> Records:
        """Time the whole command on a CPU, or a steady-state epoch from JPEG files on a GPU."""
        options, tools, size = self.options, self.tools, self.options.size
        shared = dict(
            data=self.data, epochs=options.epochs, batch=options.batch, imgsz=options.img, device=options.device
        )
        quiet = dict(noval=bool(self.gpu))
        build_yolocs = partial(tools.build_yolocs, "train", **shared, **quiet, recipe=options.recipe)
        if self.gpu:  # The files are hard links to a few images, and a real dataset of this size would not fit in RAM.
            build_yolocs = partial(build_yolocs, cache="off")
        yolov5 = partial(tools.build_yolov5, "train", **shared, **quiet, cfg=f"yolov5{size}.yaml", weights="")
        ultralytics = partial(
            tools.build_ultralytics,
            "train",
            **shared,
            val=not self.gpu,
            plots=not self.gpu,
            model=ULTRALYTICS_OF_EQUAL_COMPUTE[size],
        )
        equal_compute = {"yolocs": partial(build_yolocs, cfg=f"yolocs-{size}"), "ultralytics": ultralytics}
        same_model = {"yolocs": partial(build_yolocs, cfg=f"yolov5{size}"), "yolov5": yolov5}
        if options.tuned:
            equal_compute["ultralytics, tuned"] = partial(ultralytics, cache="ram", compile=bool(self.gpu))
            same_model["yolov5, tuned"] = partial(yolov5, cache="ram")
        if self.gpu:
            equal_compute["yolocs --cuda-graphs"] = partial(equal_compute["yolocs"], cuda_graphs=True)

        records, image_count = [], self.counts["train"] * (1 if self.gpu else options.epochs)
        comparisons = {f"yolocs-{size}": equal_compute} | (
            {f"yolov5{size}": same_model} if "yolov5" in options.peers else {}
        )
        for model_name, commands in comparisons.items():
            benchmarks = {
                name: partial(self._train_once, name, build_command) for name, build_command in commands.items()
            }
            title = f"train {model_name}, {options.img} px, batch {options.batch}, {self.counts['train']:,} images"
            records += self._compare(
                title + (", one epoch" if self.gpu else f", {format_count(options.epochs, 'epoch')}"),
                benchmarks,
                image_count,
            )
        if self.gpu and records:
            hours = COCO_TRAIN_IMAGES * COCO_EPOCHS / records[0]["images_per_second"] / 3600
            records[0]["projected_coco_hours"] = hours
            print(f"At the first rate, 300 epochs of COCO are projected to take {hours:.0f} hours, without validation.")
        return records

    def time_validation(self) -> Records:
        """Time the whole `val` command."""
        shared = dict(data=self.data, imgsz=self.options.img, batch=32, device=self.options.device, half=bool(self.gpu))
        return self._compare_model_pairs(
            f"val, {self.options.img} px, {self.counts['val']:,} images", "val", "val", shared, self.counts["val"]
        )

    def time_detection(self) -> Records:
        """Time the whole `detect` command on `--source`, or on the validation images."""
        source = self.options.source or self.data.parent / "images/val"
        shared = dict(source=source, imgsz=self.options.img, device=self.options.device, half=bool(self.gpu))
        return self._compare_model_pairs(
            f"detect, {self.options.img} px, {source.name}", "detect", "predict", shared, None
        )

    def time_exports(self) -> Records:
        """Time `detect` on `--source` with each YOLOCS export, and with YOLOv5's checkpoint and ONNX export."""
        options, tools = self.options, self.tools
        shape = options.export_shape or [options.img] * 2
        export = [*tools.build_yolocs("export", weights=self.weights["same"], data=options.data), "--imgsz", *shape]
        measure_command([*export, "--include", "onnx", "openvino"], self.work_directory)
        measure_command([*export, "--include", "onnx", "openvino", "--int8"], self.work_directory)
        measure_command(
            [*tools.build_yolov5("export", weights=self.weights["yolov5"], include="onnx"), "--imgsz", *shape],
            self.work_directory,
        )
        detect = dict(source=options.source, device="cpu", project=self.work_directory / "runs")
        suffixes = {
            "ONNX": ".onnx",
            "OpenVINO": "_openvino_model",
            "ONNX INT8": "_int8.onnx",
            "OpenVINO INT8": "_int8_openvino_model",
        }
        commands = {
            f"yolocs, {name}": tools.build_yolocs("detect", **detect, weights=f"same{suffix}")
            for name, suffix in suffixes.items()
        }
        commands["yolocs, checkpoint"] = tools.build_yolocs("detect", **detect, weights="same.pt", imgsz=options.img)
        commands["yolov5, default"] = tools.build_yolov5(
            "detect", **detect, weights=self.weights["yolov5"], imgsz=options.img
        )
        commands["yolov5, its ONNX"] = [
            *tools.build_yolov5("detect", **detect, weights=self.work_directory / "peer.onnx"),
            "--imgsz",
            *shape,
        ]
        return self._compare_commands(f"detect from exports at {shape[0]}x{shape[1]}, {options.source.name}", commands)

    def time_peer_exports(self) -> Records:
        """Time `detect` on `--source` in FP32 and INT8, against Ultralytics' checkpoint and its four CPU exports."""
        options, tools = self.options, self.tools
        shared = dict(source=options.source, device="cpu", project=self.work_directory / "runs")
        detect = partial(tools.build_yolocs, "detect", **shared, weights=self.weights["yolocs"], imgsz=options.img)
        commands = {"yolocs": detect(), "yolocs, INT8": detect(int8=True, data=options.data)}
        for command in commands.values():  # the first run converts the checkpoint, as an export does
            measure_command(command, self.work_directory)
        predict = partial(tools.build_ultralytics, "predict", **shared)
        commands["ultralytics"] = predict(model=self.weights["ultralytics"], imgsz=options.img)
        imgsz = ",".join(map(str, options.export_shape or [options.img]))
        for name, export_format, suffix in (("ONNX", "onnx", ".onnx"), ("OpenVINO", "openvino", "_openvino_model")):
            for precision, settings in (("FP32", {}), ("INT8", dict(int8=True, data=self.data))):
                (directory := self.work_directory / f"{name}-{precision}").mkdir()
                settings |= dict(model=shutil.copy(self.weights["ultralytics"], directory), format=export_format)
                settings |= dict(imgsz=imgsz, dynamic=not options.export_shape, simplify=True)
                measure_command(tools.build_ultralytics("export", **settings), directory)
                (path,) = directory.glob(f"*{'int8' * (precision == 'INT8')}{suffix}")
                commands[f"ultralytics, {name} {precision}"] = predict(model=path, imgsz=imgsz)
        return self._compare_commands(f"detect, {options.img} px, {options.source.name}", commands)

    def time_latency(self) -> Records:
        """Time one call from an image array to boxes, at batch size 1."""
        options, records = self.options, []
        image = next((self.data.parent / "images/val").glob("0.*"))
        for weights, peer in self._list_model_pairs() if self.weights else self._create_untrained_pair():
            common = image, options.img, options.device, 200 if self.gpu else 40
            probes: dict[str, Any] = {"yolocs": ("yolocs", weights, *common), peer: (peer, self.weights[peer], *common)}
            if self.gpu:
                probes["yolocs --cuda-graphs"] = (*probes["yolocs"], "tuned")
            benchmarks = {
                name: partial(self._run_probe, tool, "latency", *rest) for name, (tool, *rest) in probes.items()
            }
            records += self._compare(f"array to boxes, {options.img} px, against {peer}", benchmarks, 1)
        return records

    def time_cached_loader(self) -> Records:
        """Time the training data loaders with images in RAM. Ultralytics runs only its default augmentation."""
        return self._compare_loaders("cached", "scratch-low", "yolov5", "ultralytics") + self._compare_loaders(
            "cached", "scratch-high", "yolov5"
        )

    def time_uncached_loader(self) -> Records:
        """Time the data loaders with JPEG files. `fast` uses `mosaic_from_batch`, as it does on a large dataset."""
        pairs = (("scratch-low", "yolov5"), ("scratch-high", "yolov5"), ("fast", "ultralytics"))
        return [record for hyp, peer in pairs for record in self._compare_loaders("uncached", hyp, peer)]

    def time_scoring(self) -> Records:
        """Time COCO AP for 100 generated detections on each of 5,000 images, already in memory."""
        from pycocotools.coco import COCO
        from pycocotools.cocoeval import COCOeval

        from utils.rehearse_coco import generate_noisy_detections, generate_split
        from yolocs.data.discovery.locate import locate_dataset
        from yolocs.data.splits import read_splits
        from yolocs.evaluation.coco_ap import compute_coco_scores
        from yolocs.evaluation.evaluator import Evaluator

        generate_split(root := self.work_directory / "coco", "val")
        evaluator = Evaluator(dataset := read_splits(locate_dataset(str(root)), ["val"])["val"])
        for image_index, detections in enumerate(generate_noisy_detections(dataset)):
            evaluator.process(image_index, detections)
        results, scores = evaluator.get_coco_results(), []
        with_ids = results.copy()
        with_ids[:, 6] = [dataset.category_ids[int(index)] for index in results[:, 6]]

        def score_with_pycocotools() -> float:
            ground_truth.dataset["info"] = {}
            evaluation = COCOeval(ground_truth, ground_truth.loadRes(with_ids), "bbox")
            for step in (evaluation.evaluate, evaluation.accumulate, evaluation.summarize):
                step()
            return evaluation.stats[0]

        def time_scorer(score: Callable[[], float]) -> Measurement:
            start = time.perf_counter()
            with contextlib.redirect_stdout(io.StringIO()):
                scores.append(score())
            return Measurement(time.perf_counter() - start)

        ground_truth = COCO(root / "annotations/instances_val2017.json")
        benchmarks = {"yolocs": partial(time_scorer, lambda: compute_coco_scores(dataset, results).summary["AP"])}
        records = compare_tools(
            "COCO scoring, 5,000 images",
            benchmarks | {"pycocotools": partial(time_scorer, score_with_pycocotools)},
            self.options.repeats,
            5000,
        )
        if max(scores) - min(scores) > 1e-6:
            raise SystemExit(f"the scores differ: {scores}")
        return records

    def _compare(self, title: str, benchmarks: dict[str, Any], image_count: int | None = None) -> Records:
        """Run `compare_tools` on YOLOCS and the peers in `--peers`. Skip a comparison that includes none of them."""
        selected = {
            name: benchmark
            for name, benchmark in benchmarks.items()
            if name.startswith(("yolocs", *self.options.peers))
        }
        has_peer = any(not name.startswith("yolocs") for name in selected)
        return (
            compare_tools(title, selected, self.options.repeats, image_count)
            if has_peer or not self.options.peers
            else []
        )

    def _compare_commands(self, title: str, commands: dict[str, Command], image_count: int | None = None) -> Records:
        """Run `_compare` on the whole duration of each of `commands`."""
        measure = partial(measure_command, directory=self.work_directory, gpu=self.gpu)
        return self._compare(title, {name: partial(measure, line) for name, line in commands.items()}, image_count)

    def _compare_loaders(self, cache: str, hyp: str, *peers: str) -> Records:
        options, clock = self.options, "cpu" if self.options.cpu_time else "wall"
        arguments = self.data, f"hyp.{hyp}.yaml", options.img, cache, options.loader_images, options.workers, clock
        benchmarks = {tool: partial(self._run_probe, tool, "loader", *arguments) for tool in ("yolocs", *peers)}
        workers, cores = format_count(options.workers, "worker"), format_count(max(1, options.workers), "core")
        resources = f"{workers} on {cores}, {clock} time"
        title = f"loader, {resources}, {options.img} px, {cache}, {hyp}, {self.counts['train']:,} files"
        return self._compare(title, benchmarks, 1)

    def _list_model_pairs(self) -> list[tuple[Path, str]]:
        """Return (YOLOCS weights, peer) pairs: YOLOv5 with the same checkpoint, and Ultralytics at equal compute."""
        pairs = (("same", "yolov5"), ("yolocs", "ultralytics"))
        available = [(self.weights[key], peer) for key, peer in pairs if {key, peer} <= self.weights.keys()]
        if not available:
            raise SystemExit(
                "give --yolov5-weights, or --weights and --ultralytics-weights, or run the `train` suite first"
            )
        for weights, _ in available if not self.gpu else ():  # a checkpoint's first run converts it, and is not timed
            measure_command(
                [sys.executable, "-c", "import sys, yolocs; yolocs.Detector(sys.argv[1], device='cpu')", weights], ROOT
            )
        return available

    def _create_untrained_pair(self) -> list[tuple[Path, str]]:
        """Return a model pair with random weights for 80 classes. Ultralytics builds its model from a YAML name."""
        from yolocs.checkpoint import Checkpoint
        from yolocs.nn.model import Model
        from yolocs.nn.model_config import ModelConfig

        model, path = Model(ModelConfig.load(f"yolocs-{self.options.size}")), self.work_directory / "untrained.pt"
        info = ModelInfo(tuple(map(str, range(80))), self.options.img)
        Checkpoint(model.model_config, dict(model.state_dict()), info).save(path)
        self.weights |= {"yolocs": path, "ultralytics": Path(ULTRALYTICS_OF_EQUAL_COMPUTE[self.options.size])}
        return [(path, "ultralytics")]

    def _compare_model_pairs(
        self, title: str, script: str, mode: str, shared: dict[str, Any], image_count: int | None
    ) -> Records:
        """Time the YOLOCS or YOLOv5 `script`, or the Ultralytics `mode`, with the `shared` settings for each pair."""
        records, shared = [], shared | {"project": self.work_directory / "runs"}
        for weights, peer in self._list_model_pairs():
            build_peer = partial(self.tools.build_yolov5, script, weights=self.weights[peer])
            if peer == "ultralytics":
                build_peer = partial(self.tools.build_ultralytics, mode, model=self.weights[peer])
            commands = {
                "yolocs": self.tools.build_yolocs(script, **shared, weights=weights),
                peer: build_peer(**shared),
            }
            records += self._compare_commands(f"{title}, against {peer}", commands, image_count)
        return records

    def _train_once(self, name: str, build_command: Callable[..., Command]) -> Measurement:
        """Measure one training run of the tool `name`. On a CPU, keep its weights for later suites."""
        run_directory = self.work_directory / "runs" / f"train{next(self._run_indices)}"
        command = build_command(project=run_directory.parent, name=run_directory.name)
        if self.gpu:
            measurement = measure_training_rate(
                command, self.work_directory, self.gpu, self.counts["train"], self.options.batch
            )
            if re.search("AMP.*checks failed", measurement.output):
                raise SystemExit(
                    f"{name} disabled mixed precision, so the ratio is unfair:\n{measurement.output[-2000:]}"
                )
            return measurement
        # Later suites need weights; those that the user gave come first.
        if name in ("yolov5", "ultralytics") or f"yolocs-{self.options.size}" in command:
            self.weights.setdefault(re.split("[ ,]", name)[0], run_directory / "weights/last.pt")
            if name == "yolov5":
                self.weights.setdefault("same", run_directory / "weights/last.pt")
        return measure_command(command, self.work_directory)

    def _run_probe(self, tool: str, *arguments: object) -> Measurement:
        """Run `probe.py`, and return its measurement with the seconds per image that it printed."""
        measurement = measure_command(self.tools.build_probe(tool, *arguments), self.work_directory, self.gpu)
        return replace(measurement, seconds=float(re.findall(r"seconds per image: (\S+)", measurement.output)[-1]))
