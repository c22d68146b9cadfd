"""The `compare` command."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from yolocs.config.compare_settings import CompareConfig
from yolocs.data.dataset import Dataset
from yolocs.data.discovery.locate import locate_dataset, locate_training_dataset
from yolocs.data.spec import DatasetSpec
from yolocs.data.splits import load_splits
from yolocs.evaluation.bootstrap import CONFIDENCE_LEVEL, compute_resampled_ap, draw_image_weights
from yolocs.evaluation.comparison import ModelScores, format_comparison, summarize_scores
from yolocs.evaluation.evaluator import get_unique_name
from yolocs.evaluation.loop import DEFAULT_DETECT_NMS, ValidationLoop
from yolocs.evaluation.setup import fit_eval_settings, resolve_eval_settings
from yolocs.evaluation.summary import describe_evaluation
from yolocs.inference.backends import Backend, open_backend, resolve_weights_path
from yolocs.inference.predictor import InferenceRequest
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path, serialize_paths
from yolocs.runtime.log import log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.run_directories import create_run_directory
from yolocs.structures import Array, ModelInfo

LATENCY_SAMPLES = 20
_WEIGHTS_SUFFIXES = {".xml": ".bin", ".param": ".bin", ".onnx": ".onnx.data"}


def compare(config: CompareConfig) -> dict[str, Any]:
    """Evaluate each model as `val` does, write `comparison.json`, and return its contents."""
    if len(config.weights) < 2:
        raise YolocsError("compare needs two or more models, as in `yolocs compare old.onnx new.pt --data my-dataset`")
    paths = [resolve_weights_path(weights) for weights in config.weights]
    backends = [open_backend(path, config.to_val_config()) for path in paths]
    spec = _locate_shared_dataset(config, [backend.info for backend in backends])
    loops = _build_loops(config, spec, paths, backends)
    dataset = loops[0].dataset
    names = {index: get_unique_name(dataset.names, index) for index in np.flatnonzero(dataset.class_counts).tolist()}
    excluded = sorted({index for loop in loops for index in loop.settings.find_unscored_classes(dataset)})
    if not (shared_names := [name for index, name in names.items() if index not in excluded]):
        raise YolocsError("no labeled class is common to all the models; --single-cls compares their boxes alone")
    output_directory = OutputDirectory(
        create_run_directory(config.project, config.name, config.exist_ok, dataset.directories)
    )

    image_weights = draw_image_weights(len(dataset), config.resamples, config.seed)
    scores = [_score_model(loop, image_weights) for loop in loops]
    models = []
    for path, loop, model_scores, latency in zip(paths, loops, scores, _measure_latencies(loops), strict=True):
        description = describe_evaluation(path, spec.reference, config.task, loop.settings)
        model = {key: description[key] for key in ("weights", "imgsz", "tile", "conf_thres", "iou_thres", "max_det")}
        model |= {"device": loop.backend.device_name, "size_bytes": _get_model_size(path), "latency_ms": latency}
        models.append(model | summarize_scores(model_scores, scores[0], shared_names))
    comparison = {
        "data": serialize_paths(spec.reference),
        "split": config.task,
        "images": len(dataset),
        "skipped_images": dataset.issues.count_by_kind().get("skipped", 0),
        "instances": {name: int(dataset.class_counts[index]) for index, name in names.items()},
        "excluded_classes": [names[index] for index in excluded],
        "confidence_level": CONFIDENCE_LEVEL,
        "resamples": config.resamples,
        "seed": config.seed,
        "models": models,
    }
    output_directory.write_text("comparison.json", json.dumps(comparison, indent=2, ensure_ascii=False) + "\n")
    log.info(format_comparison(comparison, config.verbose))
    log.info(f"Results are in {format_path(output_directory.path)}")
    return comparison


def _locate_shared_dataset(config: CompareConfig, infos: Sequence[ModelInfo]) -> DatasetSpec:
    """Locate `--data`, or else the one dataset that the models record. Its holdout is the first recorded one."""
    if config.data:
        spec = locate_dataset(config.data, [config.task])
    elif len(references := {info.data for info in infos if info.data}) > 1:
        raise YolocsError("the models were trained on different datasets; pass --data")
    else:
        spec = locate_training_dataset(next(iter(references), ""), [config.task])
    return spec.with_holdout(next((info.holdout for info in infos if info.holdout), infos[0].holdout))


def _build_loops(
    config: CompareConfig, spec: DatasetSpec, paths: Sequence[Path], backends: Sequence[Backend]
) -> list[ValidationLoop]:
    """Load the split, and return a loop over it for each model."""
    val_config = config.to_val_config()
    if not config.single_cls and any(backend.info.names == ("item",) for backend in backends):
        log.info("A model was trained with --single-cls, so all classes are scored as one.")
        val_config = replace(val_config, single_cls=True)
    models = list(zip(paths, backends, strict=True))
    all_settings = [resolve_eval_settings(val_config, backend, path, spec.is_coco) for path, backend in models]
    log.info(f"data:    {spec.display_name}")
    dataset = _load_labeled_split(config, spec)
    dataset = dataset.to_single_class() if val_config.single_cls else dataset
    loops = []
    for (path, backend), settings in zip(models, all_settings, strict=True):
        if dataset.holdout and backend.info.holdout != dataset.holdout:
            log.warning(
                f"the dataset has no val split, and {format_path(path)} does not record this holdout. "
                "If it was trained on these images, its AP is too high"
            )
        try:
            settings = fit_eval_settings(settings, val_config, backend, dataset, spec.is_coco)
        except YolocsError as error:
            raise YolocsError(f"{format_path(path)}: {error}") from None
        loops.append(ValidationLoop(backend, replace(dataset, intensity_range=backend.info.intensity_range), settings))
    return loops


def _load_labeled_split(config: CompareConfig, spec: DatasetSpec) -> Dataset:
    dataset = load_splits(spec, [config.task], config.skip_invalid)[config.task]
    if not dataset.is_ordinary.any():
        raise YolocsError(f"compare needs labels, and the {config.task} split has none")
    return dataset


def _score_model(loop: ValidationLoop, image_weights: Array) -> ModelScores:
    evaluator = loop.run()
    scores = evaluator.evaluate()
    per_class = scores.metrics["per_class"]
    resampled_ap = compute_resampled_ap(evaluator, scores.classes.tolist(), image_weights)
    return ModelScores(per_class, dict(zip(per_class, resampled_ap, strict=True)))


def _measure_latencies(loops: Sequence[ValidationLoop]) -> list[float]:
    """Return each model's median milliseconds from one decoded image to its detections, at `detect`'s thresholds.

    The models alternate, so that a change in the machine's load affects them equally.
    """
    milliseconds: list[list[float]] = [[] for _ in loops]
    for index in np.linspace(0, len(loops[0].dataset) - 1, LATENCY_SAMPLES).astype(int).tolist():
        for loop, samples in zip(loops, milliseconds, strict=True):
            nms = replace(loop.settings.detect_nms, score_threshold=DEFAULT_DETECT_NMS.score_threshold)
            predictor = replace(loop.build_predictor(), nms=nms, extra_nms=())
            request = InferenceRequest.from_image(index, loop.dataset.read_image(index, loop.dataset.get_shape(index)))
            list(predictor.run([[request]], overlap=False))  # A new shape incurs allocation and kernel selection.
            start = time.perf_counter()
            list(predictor.run([[request]], overlap=False))
            samples.append(1000 * (time.perf_counter() - start))
    return [float(np.median(samples)) for samples in milliseconds]


def _get_model_size(path: Path) -> int:
    """Return the bytes in the file or directory `path`, including the separate weights file that some formats have."""
    paths = (
        set(path.iterdir())
        if path.is_dir()
        else {path, path.with_suffix(_WEIGHTS_SUFFIXES.get(path.suffix, path.suffix))}
    )
    return sum(file_path.stat().st_size for file_path in paths if file_path.is_file())
