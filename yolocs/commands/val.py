"""The `val` command."""

from dataclasses import replace
from typing import Any

from yolocs.config.command_settings import ValConfig
from yolocs.data.discovery.locate import locate_dataset, locate_training_dataset
from yolocs.data.splits import load_splits
from yolocs.evaluation.loop import ValidationLoop
from yolocs.evaluation.setup import fit_eval_settings, resolve_eval_settings
from yolocs.evaluation.summary import (
    describe_evaluation,
    get_category_ids,
    report_scores,
    save_plots,
    write_results,
    write_submission,
)
from yolocs.inference.backends import is_export, open_backend, resolve_weights_path
from yolocs.inference.backends.cached_onnx import is_cpu_device
from yolocs.io.text_outputs import make_output_stems, write_labels
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import format_path
from yolocs.runtime.log import format_count, log
from yolocs.runtime.outputs import OutputDirectory
from yolocs.runtime.run_directories import create_run_directory


def validate(config: ValConfig) -> dict[str, Any]:
    """Evaluate a model on one split of a dataset, write the results, and return the contents of `metrics.json`.

    If the split has no labels, the predictions are written instead, and the returned dictionary has no scores.
    """
    is_timed, weights = config.task == "speed", resolve_weights_path(config.weights)
    is_timing_gpu = is_timed and not is_export(weights) and not is_cpu_device(config.device)
    backend = open_backend(weights, replace(config, half=True) if is_timing_gpu else config)
    info, split = backend.info, "val" if is_timed else config.task
    spec = locate_dataset(config.data, [split]) if config.data else locate_training_dataset(info.data, [split])
    spec = spec.with_holdout(info.holdout)
    settings = resolve_eval_settings(config, backend, weights, spec.is_coco)
    log.info(f"data:    {spec.display_name}")
    dataset = replace(load_splits(spec, [split], config.skip_invalid)[split], intensity_range=info.intensity_range)
    has_labels = dataset.is_ordinary.any()
    if config.report and not has_labels:
        raise YolocsError(f"--report needs labels, and the {split} split has none")
    if config.single_cls or info.names == ("item",):
        dataset = dataset.to_single_class()
    settings = fit_eval_settings(settings, config, backend, dataset, spec.is_coco)
    save_txt = config.save_txt or config.save_conf
    subdirectories = ["labels"] if save_txt else []
    directory = create_run_directory(config.project, config.name, config.exist_ok, dataset.directories, subdirectories)
    output_directory = OutputDirectory(directory)

    loop = ValidationLoop(backend, dataset, settings)
    if is_timed:
        loop.run(slice(1), overlap=False)  # The first batch includes allocation and kernel selection.
        loop.seconds.clear()
    evaluator = loop.run(overlap=not is_timed)
    metrics = describe_evaluation(weights, spec.reference, split, settings)
    metrics["unscored_classes"] = [dataset.names[index] for index in settings.find_unscored_classes(dataset)]
    if is_timed:
        metrics["ms_per_image"] = {stage: 1000 * seconds / len(dataset) for stage, seconds in loop.seconds.items()}

    if config.save_json or spec.is_coco or not has_labels:
        results_name = f"{weights.stem}_predictions.json"
        write_results(evaluator, get_category_ids(info, dataset), output_directory, results_name)
        if spec.is_coco and split == "test":
            write_submission(output_directory, results_name, weights.stem)
    if save_txt:
        for index, stem in enumerate(make_output_stems(dataset.paths.tolist())):
            detections = evaluator.image_results[index].ap_detections
            write_labels(output_directory, stem, detections, dataset.get_shape(index), config.save_conf)
    if has_labels:
        scores = evaluator.evaluate()
        metrics = report_scores(evaluator, scores, metrics, output_directory, config.verbose)
        if not (config.noplots or is_timed):
            save_plots(evaluator, scores, output_directory)
        if config.report:
            from yolocs.evaluation.error_analysis.report import write_report

            write_report(evaluator, scores, metrics, output_directory)
    else:
        log.info(f"The {format_count(len(dataset), 'image')} have no labels, so there is no score.")
    if is_timed:
        log.info("Per image: {model:.2f} ms in the model, {nms:.2f} ms in NMS.".format(**metrics["ms_per_image"]))
    log.info(f"Results are in {format_path(output_directory.path)}")
    return metrics
