"""Resolves the flags of `val` and `compare` to the `EvalSettings` of one model."""

from dataclasses import replace
from pathlib import Path

from yolocs.config.command_settings import ValConfig
from yolocs.data.dataset import Dataset
from yolocs.evaluation.loop import (
    COCO_IOU,
    DEFAULT_CONFIDENCE,
    DEFAULT_DETECT_NMS,
    DEFAULT_IOU,
    MAX_DETECTIONS,
    EvalSettings,
    apply_class_map,
)
from yolocs.inference.backends import Backend, resolve_input_shape, resolve_nms
from yolocs.inference.predictor import describe_model, get_default_imgsz, resolve_tiling
from yolocs.ops.nms import NonMaxSuppression
from yolocs.runtime.log import log

SPEED_TASK_NMS = replace(DEFAULT_DETECT_NMS, max_detections=MAX_DETECTIONS)


def resolve_eval_settings(config: ValConfig, backend: Backend, weights: Path, is_coco: bool) -> EvalSettings:
    """Return and log the settings that do not depend on the labels. `weights` is the path of `backend`'s model."""
    info = backend.info
    if info.fixed_shape:  # Raise if --img conflicts with it.
        resolve_input_shape((config.imgsz,) if config.imgsz else None, info, weights)
    tiling = resolve_tiling(config, info)
    imgsz = max(info.fixed_shape or [config.imgsz or get_default_imgsz(tiling, info)])
    ap_nms = NonMaxSuppression(DEFAULT_CONFIDENCE, COCO_IOU if is_coco else DEFAULT_IOU, MAX_DETECTIONS)
    default_nms = SPEED_TASK_NMS if config.task == "speed" else ap_nms
    overrides = dict(score_threshold=config.conf_thres, iou_threshold=config.iou_thres, max_detections=config.max_det)
    nms = resolve_nms(backend, replace(default_nms, multi_label=True, agnostic=config.single_cls), overrides)
    detect_nms = resolve_nms(backend, replace(DEFAULT_DETECT_NMS, agnostic=config.single_cls), overrides)
    log.info(describe_model(weights, info.fixed_shape or (imgsz, imgsz), nms, tiling))
    log.info(f"device:  {backend.device_name}")
    settings = EvalSettings(
        imgsz, nms, batch_size=config.batch_size, thread_count=max(1, config.workers), tiling=tiling
    )
    return replace(settings, detect_iou=detect_nms.iou_threshold, detect_max_detections=detect_nms.max_detections)


def fit_eval_settings(
    settings: EvalSettings, config: ValConfig, backend: Backend, dataset: Dataset, is_coco: bool
) -> EvalSettings:
    """Return `settings` with the detection limits and the class map for `dataset`."""
    if not is_coco:
        fitted = settings.fit_detection_limits(dataset)
        settings = replace(fitted, nms=settings.nms) if config.max_det or backend.nms else fitted
    return apply_class_map(settings, backend.info, dataset, config.single_cls)
