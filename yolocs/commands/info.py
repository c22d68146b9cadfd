"""The `info` command, which prints a model's layers, size and provenance."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from yolocs.config.command_settings import InfoConfig, ModelSettings
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.log import format_count
from yolocs.runtime.plugins import load_plugins
from yolocs.structures import UNKNOWN, Provenance, format_provenance, provenance_to_dict


def show_info(**settings: Any) -> None:
    """Print a summary of the model that `cfg` or `weights` names. `settings` are the fields of `InfoConfig`."""
    config = InfoConfig.from_dict(settings)
    if config.cfg and config.weights:
        raise YolocsError("give --cfg or --weights, not both")
    load_plugins(config.plugin)
    from yolocs.inference.backends import is_export, resolve_weights_path

    path = resolve_weights_path(config.weights) if config.weights else None
    if path and is_export(path):
        return _show_export_info(path, config)
    from yolocs.checkpoint import get_provenance, load_checkpoint
    from yolocs.nn.model import Model
    from yolocs.nn.model_config import ModelConfig
    from yolocs.nn.summary import count_parameters, summarize_layers

    if path:
        checkpoint = load_checkpoint(path)
        model, provenance = checkpoint.model(), get_provenance(checkpoint, path)
    else:
        model, provenance = Model(ModelConfig.load(config.cfg or "yolocs-s.yaml")), None
    imgsz = config.imgsz or 640
    layers = summarize_layers(model, imgsz)
    name, gflops = model.model_config.name, sum(layer.gflops for layer in layers)
    parameters, fused = count_parameters(model), count_parameters(model.copy_and_fuse())
    if config.json:
        totals = {"parameters": parameters, "fused_parameters": fused, "gflops": gflops, "imgsz": imgsz}
        metadata = {"classes": model.model_config.setting("nc"), "strides": model.strides}
        metadata |= provenance_to_dict(provenance)
        print(json.dumps({"model": name, **totals, **metadata, "layers": [*map(asdict, layers)]}, indent=2))
        return
    print(f"{'row':>3}  {'from':<16}{'n':>2}  {'block':<12}{'parameters':>12}{'GFLOPs':>9}")
    for layer in layers:
        sources = ", ".join("image" if source < 0 else str(source) for source in layer.sources)
        size = f"{layer.parameters:12,}{layer.gflops:9.2f}"
        print(f"{layer.row:3}  {sources:<16}{layer.repeats:2}  {layer.block:<12}{size}")
    print(f"{name}: {parameters:,} parameters ({fused:,} fused), {gflops:.2f} GFLOPs at {imgsz} px")
    if provenance is not None:
        print(f"started from {format_provenance(provenance)}")


def _show_export_info(path: Path, config: InfoConfig) -> None:
    """Print the metadata of the export at `path`, which has no layer information."""
    from yolocs.inference.backends import open_backend

    if config.imgsz:
        raise YolocsError("--img would do nothing: GFLOPs are counted only for a model config or a checkpoint")
    info = open_backend(path, ModelSettings(device="cpu")).info
    provenance = (Provenance(UNKNOWN),) if info.provenance is None else info.provenance
    if config.json:
        metadata = {"imgsz": info.imgsz, "classes": len(info.names)}
        print(json.dumps({"model": path.name, **metadata, **provenance_to_dict(provenance)}, indent=2))
        return
    print(f"{path.name}: {format_count(len(info.names), 'class', 'classes')}, trained at {info.imgsz} px")
    print(f"started from {format_provenance(provenance)}")
