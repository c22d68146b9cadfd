"""The hyperparameters: YOLOv5's keys, then those that YOLOCS adds. data/hyps/ has each recipe's values."""

import re
import sys
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, Self, get_args

from yolocs.config.command_settings import RecipeName
from yolocs.config.settings import Settings, setting
from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.yaml_files import find_bundled_yaml, find_yaml, read_yaml

BASE_HYP_FILE = "hyp.scratch-low.yaml"


def _declare_fraction(help: str, default: Any = MISSING) -> Any:
    return setting(default, help, minimum=0, maximum=1)


def _declare_nonnegative(help: str, default: Any = MISSING) -> Any:
    return setting(default, help, minimum=0)


@dataclass(frozen=True, kw_only=True)
class Hyp(Settings):
    """The validated hyperparameters of a run."""

    lr0: float = _declare_nonnegative("the peak learning rate; with Muon, that of the parameters that AdamW trains")
    lrf: float = _declare_nonnegative("the final learning rate, as a fraction of the peak")
    momentum: float = setting(help="the optimizer's momentum, or Adam's first beta", minimum=0, maximum=0.9999)
    weight_decay: float = _declare_nonnegative("the weight decay, for 64 images per optimizer step")
    warmup_epochs: float = _declare_nonnegative("the epochs over which the learning rate rises to its peak")
    warmup_momentum: float = _declare_fraction("SGD's momentum at the start of warm-up")
    warmup_bias_lr: float = _declare_nonnegative("the initial learning rate of biases; other parameters start from 0")
    box: float = _declare_nonnegative("the weight of the box loss")
    cls: float = _declare_nonnegative("the weight of the class loss, at 80 classes")
    cls_pw: float = _declare_nonnegative("an extra weight on positive class targets")
    obj: float = _declare_nonnegative("the weight of the objectness loss, at 640 px")
    obj_pw: float = _declare_nonnegative("an extra weight on positive objectness targets")
    anchor_t: float = setting(help="the maximum ratio between the sides of a box and a matching anchor", minimum=1.01)
    fl_gamma: float = _declare_nonnegative("the gamma of focal loss, for objectness and classes; 0 disables it")
    hsv_h: float = _declare_fraction("the hue is multiplied by up to 1 plus or minus this")
    hsv_s: float = _declare_fraction("the saturation is multiplied by up to 1 plus or minus this")
    hsv_v: float = _declare_fraction("the brightness is multiplied by up to 1 plus or minus this")
    degrees: float = setting(help="the maximum random rotation, in degrees", minimum=0, maximum=360)
    translate: float = _declare_fraction("the maximum random translation, as a fraction of the image size")
    scale: float = _declare_fraction("the random zoom is `zoom` plus or minus up to this")
    shear: float = setting(help="the maximum random shear, in degrees", minimum=0, maximum=45)
    perspective: float = setting(help="the strength of a random change of perspective", minimum=0, maximum=0.001)
    flipud: float = _declare_fraction("the probability of a vertical flip")
    fliplr: float = _declare_fraction("the probability of a horizontal flip")
    mosaic: float = _declare_fraction("the probability of a mosaic of four images")
    mixup: float = _declare_fraction("the probability of blending in a second mosaic")
    copy_paste: float = _declare_fraction("the fraction of a mosaic's polygons that are pasted again, mirrored")
    iou_t: float = _declare_fraction("has no effect; it is accepted because YOLOv5's files have it", 0.2)
    anchors: float = setting(0.0, "fit this many anchors per level, replacing the model YAML's", minimum=0, maximum=100)

    nominal_batch: int = _declare_nonnegative("accumulate gradients over about this many images; 0 disables this", 64)
    warmup_min_steps: int = _declare_nonnegative("warm-up lasts at least this many batches", 1000)
    warmup_share: float = _declare_fraction("warm-up lasts at least this fraction of the run", 0.0)
    hold_share: float = setting(
        0.0, "the fraction of the run before learning rate decay; above 0, decay is per batch", minimum=0, maximum=0.99
    )
    no_mosaic_share: float = _declare_fraction("the final fraction of the run, which trains on whole images", 0.0)
    mosaic_from_batch: int = _declare_fraction("1 builds mosaics within each batch: less decoding, but less variety", 0)
    gentle_epochs: int = _declare_nonnegative(
        "the epochs over which `scale`, `hsv_s` and `hsv_v` grow from 40% to their values", 0
    )
    windows: int = setting(
        0, "1 trains on crops instead of mosaics during `gentle_epochs`, and 2 in every epoch", minimum=0, maximum=2
    )
    zoom: float = setting(1.0, "the mean of the random zoom", minimum=0.1, maximum=10)
    cover: float = _declare_nonnegative("the weight of the auxiliary loss on the classes that cover each cell", 0.0)
    teacher_outputs: float = _declare_nonnegative("the distillation weight of boxes, objectness and classes", 0.1)
    teacher_features: float = _declare_nonnegative("the distillation weight of feature maps", 2.0)
    head_lr: float = _declare_nonnegative("the peak learning rate of the outputs for new classes; 0 uses `lr0`", 0.0)
    muon_lr: float = _declare_nonnegative("Muon's peak learning rate", 0.01)
    muon_decay: float = _declare_nonnegative("Muon's weight decay", 0.0005)
    whiten: int = _declare_fraction(
        "1 makes Muon whiten convolution inputs, for a converted model with frozen BatchNorm", 0
    )
    bn_momentum: float = _declare_fraction("the momentum of BatchNorm's running statistics", 0.03)
    norm_images: int = _declare_nonnegative(
        "recompute BatchNorm's statistics on this many images before a mid-run validation", 0
    )
    frozen_norm_share: float = _declare_fraction("the final fraction of the run, with frozen BatchNorm statistics", 0.0)
    clip_norm: float = _declare_nonnegative("clip the gradient to this norm; 0 disables clipping", 0.0)

    @property
    def crop_epochs(self) -> int:
        """The number of initial epochs that train on crops instead of mosaics."""
        return (0, self.gentle_epochs, sys.maxsize)[self.windows]

    @staticmethod
    def format_name(name: str) -> str:
        """Return `name` unchanged, since a hyperparameter has no flag."""
        return name

    @classmethod
    def load(cls, *files: str, **values: Any) -> Self:
        """Load `BASE_HYP_FILE`, and override its values with each of `files` in order and then with `values`."""
        merged: dict[str, Any] = {}
        for name in (BASE_HYP_FILE, *files):
            merged |= read_yaml(find_yaml(name, "data/hyps", "hyperparameter"))
        merged.pop("recipe", None)
        return cls.from_dict(merged | values)


@dataclass
class HypOverrides:
    """The values from `--hyp`: YAML files and `key=value` pairs, of which later ones take precedence."""

    values: dict[str, Any] = field(default_factory=dict)
    """The values by key, before type coercion."""
    recipe: str | None = None
    """The recipe that a `recipe` key names, or that a complete file implies."""
    explicit_sources: dict[str, str] = field(default_factory=dict)
    """The source, `--hyp` or a path, of each key that the user set individually, not in a complete or bundled file."""

    @classmethod
    def from_arguments(cls, entries: Sequence[str]) -> Self:
        """Parse and validate the arguments of `--hyp`."""
        overrides = cls()
        for entry in entries:
            if (pair := re.fullmatch(r"\s*(\w+)\s*=([^/\\]*)", entry)) and not Path(entry).is_file():
                overrides._add_values({pair[1]: pair[2].strip()}, "--hyp", is_user_defined=True)
            else:
                path = find_yaml(entry, "data/hyps", "hyperparameter")
                is_bundled = path.resolve() == find_bundled_yaml(path.name, "data/hyps")
                overrides._add_values(read_yaml(path), str(path), is_user_defined=not is_bundled)
        return overrides

    def apply_to(self, hyp: Hyp) -> Hyp:
        """Return a copy of `hyp` with the overrides applied."""
        return Hyp.from_dict(hyp.to_dict() | self.values)

    def _add_values(self, values: dict[str, Any], source: str, is_user_defined: bool) -> None:
        """Merge and validate `values`. Errors name `source`."""
        inferred_recipe = _infer_recipe(values)
        self.recipe = values.pop("recipe", None) or inferred_recipe or self.recipe
        self.values |= values
        if is_user_defined and not inferred_recipe:
            self.explicit_sources |= dict.fromkeys(values, source)
        try:
            self.apply_to(Hyp.load())
            if self.recipe not in (None, *get_args(RecipeName)):
                raise make_unknown_name_error("recipe", str(self.recipe), get_args(RecipeName))
        except YolocsError as error:
            raise YolocsError(f"{source}: {error}") from None


def _infer_recipe(values: dict[str, Any]) -> str | None:
    """Return the recipe of a complete hyperparameter file, or None if `values` lacks a required key."""
    # YOLOv5's files from before r6.0 have no copy_paste.
    if not {entry.name for entry in fields(Hyp) if entry.default is MISSING} - {"copy_paste"} <= values.keys():
        return None
    # A run of format version 1 stored every key but no `recipe`. Only `fast` recomputes BatchNorm's statistics.
    return "fast" if "bn_momentum" in values and values.get("norm_images", "0") != "0" else "paper"
