"""The settings of `compare`."""

import copy
from dataclasses import dataclass
from typing import Any, Literal

from yolocs.config.command_settings import RunSettings, ValConfig
from yolocs.config.settings import setting


def _copy_val_field(name: str) -> Any:
    """Return a copy of `ValConfig`'s field `name`, with its default, help text and bounds."""
    return copy.copy(ValConfig.__dataclass_fields__[name])


@dataclass(frozen=True, kw_only=True)
class CompareConfig(RunSettings):
    """Compare models on one dataset split. They can be given without --weights, as in `yolocs compare a.pt b.onnx`."""

    project: str = setting("runs/compare", "the parent directory of the runs")
    weights: tuple[str, ...] = setting((), "two or more checkpoints or exports; the first is the baseline")
    data: str = _copy_val_field("data")
    task: Literal["val", "train", "test"] = setting("val", "the split to evaluate")
    imgsz: int | None = _copy_val_field("imgsz")
    tile: int | None = _copy_val_field("tile")
    batch_size: int = _copy_val_field("batch_size")
    conf_thres: float | None = _copy_val_field("conf_thres")
    iou_thres: float | None = _copy_val_field("iou_thres")
    max_det: int | None = _copy_val_field("max_det")
    device: str = _copy_val_field("device")
    half: bool = _copy_val_field("half")
    workers: int = _copy_val_field("workers")
    single_cls: bool = _copy_val_field("single_cls")
    verbose: bool = _copy_val_field("verbose")
    skip_invalid: bool = _copy_val_field("skip_invalid")
    resamples: int = setting(1000, "the number of bootstrap resamples of the images", minimum=100, maximum=100_000)
    seed: int = setting(0, "the random seed of the bootstrap", minimum=0, maximum=2**32 - 1)

    def to_val_config(self) -> ValConfig:
        """Return the settings with which each model is evaluated."""
        own_names = ("weights", "resamples", "seed")
        return ValConfig.from_dict({name: value for name, value in self.to_dict().items() if name not in own_names})
