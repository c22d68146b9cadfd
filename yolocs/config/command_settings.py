"""The settings of each command. For `None` and `''`, the command chooses a value and logs it."""

import copy
from dataclasses import dataclass, fields
from typing import Any, Literal

from yolocs.config.settings import Settings, setting

MAX_IMAGE_SIZE = 8192
DETECT_CONFIDENCE = 0.25
RecipeName = Literal["paper", "fast", "distill"]
Optimizer = Literal["SGD", "Adam", "AdamW", "Muon"]
Switch = Literal["off", "on", "auto", ""]
"""The Python value False is coerced to the empty string, which also means off."""


def _declare_data(default: str, help: str) -> Any:
    return setting(default, f"{help}; several are joined by class name", path_list=True)


def _declare_image_size(help: str) -> Any:
    return setting(None, help, aliases=("img", "img_size"), minimum=32, maximum=MAX_IMAGE_SIZE)


def _declare_tile_size(help: str) -> Any:
    return setting(None, help, minimum=0, maximum=MAX_IMAGE_SIZE)


def _declare_threshold(default: float | None, help: str, alias: str) -> Any:
    """Declare a threshold from 0 to 1, which also has the short name `alias`."""
    return setting(default, help, aliases=(alias,), minimum=0, maximum=1)


@dataclass(frozen=True, kw_only=True)
class PluginSettings(Settings):
    """The settings of every command that builds a model."""

    plugin: tuple[str, ...] = setting((), "Python files that register custom blocks and heads; they are imported first")


@dataclass(frozen=True, kw_only=True)
class RunSettings(PluginSettings):
    """The settings of every command that creates a run directory."""

    project: str = setting("runs", "the parent directory of the runs")
    name: str = setting("exp", "the name of the run directory; a number is appended if it exists")
    exist_ok: bool = setting(False, "reuse the run directory if it exists")


@dataclass(frozen=True, kw_only=True)
class TrainConfig(RunSettings):
    """Train a model. With no flags, it trains a small one on the built-in sample."""

    project: str = setting("runs/train", "the parent directory of the runs")
    cfg: str = setting("", "the model configuration: a YAML file, or a bundled name such as yolocs-s.yaml")
    weights: str = setting(
        "", "a YOLOCS, YOLOv5 or YOLOX checkpoint to start from; yolox_s.pth and the like are downloaded"
    )
    teacher: str = setting("", "a checkpoint with the dataset's classes, to distill from alongside the labels")
    data: str = _declare_data("", "a dataset directory, archive or YAML; coco.yaml is COCO, and sample is built in")
    recipe: RecipeName | None = setting(None, "the set of training defaults; default: paper on COCO, otherwise fast")
    hyp: tuple[str, ...] = setting(
        (),
        "hyperparameter overrides, as lr0=0.003 or in YAML files; a complete YOLOv5 file sets --recipe paper",
        pairs=True,
    )
    epochs: int | None = setting(None, "passes over the training set; default: the recipe's", minimum=1)
    time: float | None = setting(None, "finish within this many hours; the schedule is fitted to them", minimum=0.001)
    batch_size: int | None = setting(
        None,
        "images per batch over all GPUs; -1 picks the largest that fits; default: the recipe's",
        aliases=("batch",),
        minimum=-1,
    )
    imgsz: int | None = _declare_image_size("the long side in pixels; default: as YOLOCS --weights, else --tile or 640")
    tile: int | None = _declare_tile_size(
        "train on tiles of this many pixels, cut from large images; 0 disables tiling; default: that of --weights"
    )
    resume: str = setting("", "resume the newest run, or the given run directory or last.pt", const="newest")
    device: str = setting(
        "", "cpu, GPU indices such as 0 or 0,1,2,3, or an accelerator such as mps; default: the first GPU, if any"
    )
    workers: int | None = setting(None, "data loader processes per GPU; default: by the number of cores", minimum=0)
    cache: Literal["auto", "ram", "disk", "off", ""] = setting(
        "auto", "where to cache decoded images; auto uses RAM if they fit", const="ram"
    )
    optimizer: Optimizer | None = setting(None, "the optimizer; default: the recipe's")
    cos_lr: bool = setting(False, "use a cosine learning rate schedule")
    label_smoothing: float = setting(0.0, "the label smoothing factor of the class targets", minimum=0, maximum=1)
    patience: int = setting(100, "stop early after this many epochs without improvement; 0 disables this", minimum=0)
    freeze: tuple[int, ...] = setting((0,), "freeze the first N layers; several values are layer indices", minimum=0)
    rect: bool = setting(False, "batch images of similar shape, with no mosaic and no shuffling")
    multi_scale: bool = setting(False, "vary the image size by up to 50%")
    single_cls: bool = setting(False, "treat all classes as one")
    sync_bn: bool = setting(False, "synchronize BatchNorm statistics across GPUs")
    speed_trial: Switch = setting(
        "auto", "benchmark the training step's modes, and use the fastest; auto does so only for long runs", const="on"
    )
    compile: Switch = setting("auto", "use torch.compile; auto lets --speed-trial decide", const="on")
    cuda_graphs: Switch = setting("auto", "replay steps as CUDA graphs; auto lets --speed-trial decide", const="on")
    precision: Literal["auto", "bf16", "fp16"] = setting("auto", "the 16-bit format; auto lets --speed-trial decide")
    noamp: bool = setting(False, "compute in FP32 rather than mixed precision")
    noautoanchor: bool = setting(False, "keep the model YAML's anchors, even if they fit the boxes badly")
    val_period: int | None = setting(None, "validate every N epochs; default: the recipe's", minimum=1)
    noval: bool = setting(False, "validate only the last epoch")
    nosave: bool = setting(False, "save only the last epoch")
    noplots: bool = setting(False, "draw no plots")
    logger: tuple[Literal["mlflow", "wandb"], ...] = setting((), "also record the run with these services")
    save_period: int = setting(-1, "also keep a checkpoint every N epochs; -1 keeps none", minimum=-1)
    save_minutes: float = setting(15.0, "within a long epoch, save last.pt every N minutes", minimum=0)
    skip_invalid: bool = setting(False, "skip images that have errors, and count them")
    seed: int = setting(
        0, "the random seed for the weights, the order of images and the augmentation", minimum=0, maximum=2**32 - 1
    )


@dataclass(frozen=True, kw_only=True)
class TrainSettings(TrainConfig):
    """A run's settings after its recipe has supplied the defaults. An `epochs` or `time` of None means no limit."""

    recipe: RecipeName = setting()
    batch_size: int = setting(minimum=1)
    imgsz: int = setting(minimum=1)
    tile: int = setting(0, minimum=0)
    optimizer: Optimizer = setting()
    val_period: int = setting(minimum=1)


@dataclass(frozen=True, kw_only=True)
class TuneConfig(TrainConfig):
    """Search for better hyperparameters. Each trial is a training run with these flags; the first uses the defaults."""

    project: str = setting("runs/tune", "the parent directory of the searches")
    trials: int = setting(20, "the total number of training runs", minimum=1)
    time: float | None = setting(None, "hours for each trial", minimum=0.001)
    resume: str = setting("", "resume the newest search, or the one in the given directory", const="newest")
    noplots: bool = setting(True, "has no effect, since trials draw no plots")


def _copy_train_field(name: str) -> Any:
    """Return a copy of `TrainConfig`'s field `name`, with its default, help text and bounds."""
    return copy.copy(TrainConfig.__dataclass_fields__[name])


@dataclass(frozen=True, kw_only=True)
class DistillConfig(RunSettings):
    """Distill another detector into a YOLOCS model, using unlabeled images."""

    project: str = setting("runs/distill", "the parent directory of the runs")
    teacher: str = setting("", "the YOLOCS, YOLOv5 or YOLOX checkpoint to distill, or a name such as yolox_s.pth")
    source: str = setting("", "unlabeled images from the target domain: a directory, a glob or a list file")
    cfg: str = setting("", "the student's model YAML or bundled name; default: the teacher's, with DCFS and ADH")
    weights: str = setting("", "a checkpoint for the student to start from; default: the teacher, converted")
    hyp: tuple[str, ...] = setting((), "hyperparameter overrides, as muon_lr=0.001 or in YAML files", pairs=True)
    epochs: int | None = _copy_train_field("epochs")
    time: float | None = _copy_train_field("time")
    batch_size: int | None = _copy_train_field("batch_size")
    imgsz: int | None = _declare_image_size("the long side in pixels; default: the teacher's training size")
    resume: str = _copy_train_field("resume")
    device: str = _copy_train_field("device")
    workers: int | None = _copy_train_field("workers")
    cache: Literal["auto", "ram", "disk", "off", ""] = _copy_train_field("cache")
    speed_trial: Literal["off", "on", "auto", ""] = _copy_train_field("speed_trial")
    compile: Literal["off", "on", "auto", ""] = _copy_train_field("compile")
    cuda_graphs: Literal["off", "on", "auto", ""] = _copy_train_field("cuda_graphs")
    precision: Literal["auto", "bf16", "fp16"] = _copy_train_field("precision")
    noamp: bool = _copy_train_field("noamp")
    val_period: int | None = _copy_train_field("val_period")
    noplots: bool = _copy_train_field("noplots")
    logger: tuple[Literal["mlflow", "wandb"], ...] = _copy_train_field("logger")
    save_period: int = _copy_train_field("save_period")
    save_minutes: float = _copy_train_field("save_minutes")
    skip_invalid: bool = _copy_train_field("skip_invalid")
    seed: int = _copy_train_field("seed")

    def to_train_config(self) -> TrainConfig:
        """Return the equivalent training settings: the `distill` recipe, with `source` as `data`."""
        values = self.to_dict()
        return TrainConfig.from_dict({"data": values.pop("source"), "recipe": "distill", **values})


@dataclass(frozen=True, kw_only=True)
class ModelSettings(PluginSettings):
    """The settings of every command that runs inference."""

    weights: str = setting("", "a checkpoint or an exported model; default: the newest run's best.pt")
    device: str = setting("", "cpu, a GPU index, or an accelerator such as mps; default: the first GPU, if any")
    half: bool = setting(False, "compute in 16 bits: FP16 on a GPU, bf16 on a CPU that has it")
    int8: bool = setting(False, "run a checkpoint in INT8 on a CPU, calibrated on --data; prints the cost in AP")
    data: str = _declare_data("", "the dataset to calibrate --int8 on; default: the model's training dataset")
    runtime: Literal["auto", "onnxruntime", "openvino", "torch"] = setting(
        "auto", "the library that runs a checkpoint on a CPU; auto selects the fastest that is installed"
    )
    cuda_graphs: Switch = setting(
        "auto", "replay a CUDA graph per shape; auto benchmarks it on long GPU workloads", const="on"
    )
    augment: bool = setting(False, "test-time augmentation: add flipped and downscaled copies; not for exports")
    tile: int | None = _declare_tile_size(
        "also detect in tiles of this many pixels; 0 disables tiling; default: as trained"
    )
    tile_overlap: float = setting(0.2, "the minimum overlap, as a fraction of the tile size", minimum=0.05, maximum=0.8)

    @property
    def long_side(self) -> int | None:
        """The longest side that `--img` gives, in the commands that have it."""
        imgsz = getattr(self, "imgsz", None)
        return max(imgsz) if isinstance(imgsz, tuple) else imgsz

    @property
    def torch_only_flags(self) -> list[str]:
        """The flags in use that require the PyTorch back end."""
        return self.list_changed_flags("augment") + (["--cuda-graphs"] if self.cuda_graphs == "on" else [])


@dataclass(frozen=True, kw_only=True)
class ValConfig(ModelSettings, RunSettings):
    """Evaluate a model with COCO AP. With no flags, it evaluates the newest run on that run's validation set."""

    project: str = setting("runs/val", "the parent directory of the runs")
    data: str = _declare_data("", "a dataset directory, archive or YAML; default: the model's training dataset")
    task: Literal["val", "train", "test", "speed"] = setting(
        "val", "the split to evaluate; speed also times the model on val"
    )
    imgsz: int | None = _declare_image_size("the long side in pixels; default: the model's training size")
    batch_size: int = setting(32, "the maximum batch size; it never affects AP", aliases=("batch",), minimum=1)
    conf_thres: float | None = _declare_threshold(None, "the confidence threshold; default: 0.001", "conf")
    iou_thres: float | None = _declare_threshold(None, "the NMS IoU threshold; default: 0.65 on COCO, else 0.6", "iou")
    max_det: int | None = setting(None, "the maximum detections per image; default: 300, or more if needed", minimum=1)
    workers: int = setting(8, "the maximum number of image decoding threads", minimum=0)
    single_cls: bool = setting(False, "treat all classes as one")
    verbose: bool = setting(False, "list every class even when there are 50 or more")
    save_txt: bool = setting(False, "write YOLO label files")
    save_conf: bool = setting(False, "write YOLO label files with a confidence on each line")
    save_json: bool = setting(False, "write the detections as COCO JSON; always on for COCO")
    report: bool = setting(False, "write report.html: error types, the worst images and likely label errors")
    noplots: bool = setting(False, "draw no plots")
    skip_invalid: bool = setting(False, "skip images that have errors, and count them")


@dataclass(frozen=True, kw_only=True)
class DetectorConfig(ModelSettings):
    """The keywords of `yolocs.Detector`."""

    imgsz: tuple[int, ...] | None = _declare_image_size("the long side, or height and width; default: the trained size")
    conf_thres: float | tuple[str, ...] = setting(
        DETECT_CONFIDENCE,
        "the confidence threshold; per class, give items such as car=0.5, or a metrics.json for its best thresholds",
        aliases=("conf",),
        minimum=0,
        maximum=1,
        per_class=True,
    )
    iou_thres: float = _declare_threshold(0.45, "the IoU above which NMS removes a box", "iou")
    max_det: int = setting(1000, "the maximum detections per image", minimum=1)
    classes: tuple[str, ...] | None = setting(None, "keep only these classes, by index or by name")
    agnostic_nms: bool = setting(False, "let boxes of different classes suppress each other")
    batch_size: int = setting(
        16, "the maximum images per batch; a batch is never larger than is faster", aliases=("batch",), minimum=1
    )
    data: str = _declare_data(
        "", "a dataset to calibrate --int8 on, or to name the classes of a model that has no names"
    )

    def to_detector_keywords(self) -> dict[str, Any]:
        """Return the settings that `Detector` takes, without those that a subclass adds."""
        return {field.name: getattr(self, field.name) for field in fields(DetectorConfig)}


@dataclass(frozen=True, kw_only=True)
class ExportConfig(PluginSettings):
    """Export a checkpoint, and check each export against it."""

    weights: str = setting("", "a checkpoint; default: the newest run's best.pt")
    include: tuple[str, ...] | None = setting(None, "any of onnx, openvino, ncnn, tflite and pt2; default: onnx")
    data: str = _declare_data("", "images to check and calibrate on; default: the model's training dataset")
    imgsz: tuple[int, ...] | None = _declare_image_size("one side, or height and width; default: the trained size")
    batch_size: int = setting(1, "the batch size that the export takes", aliases=("batch",), minimum=1)
    device: str = setting("cpu", "the device that a pt2 export's weights are stored for")
    dynamic: bool = setting(False, "accept any batch size and image shape; not for NCNN or LiteRT")
    half: bool = setting(False, "store the weights in FP16")
    int8: bool = setting(False, "quantize ONNX, OpenVINO and LiteRT, calibrated on the training images")
    nms: bool = setting(False, "include NMS in the ONNX model")
    agnostic_nms: bool = setting(False, "with --nms: let boxes of different classes suppress each other")
    conf_thres: float = _declare_threshold(DETECT_CONFIDENCE, "with --nms: the confidence threshold", "conf")
    iou_thres: float = _declare_threshold(0.45, "with --nms: the IoU above which a box is removed", "iou")
    topk_all: int = setting(100, "with --nms: the maximum detections per image", aliases=("max_det",), minimum=1)
    opset: int = setting(17, "the ONNX operator set", minimum=11, maximum=22)
    simplify: bool = setting(False, "has no effect, since the ONNX model is always simplified")
    inplace: bool = setting(False, "has no effect; it is accepted for YOLOv5's commands")
    verbose: bool = setting(False, "show the export libraries' messages")


@dataclass(frozen=True, kw_only=True)
class InfoConfig(PluginSettings):
    """List a model's layers, parameters and GFLOPs."""

    cfg: str = setting("", "a model YAML or a bundled name; default: yolocs-s.yaml")
    weights: str = setting("", "a checkpoint or an export to describe, instead of --cfg")
    imgsz: int | None = _declare_image_size("count GFLOPs for a square image of this side; default: 640")
    json: bool = setting(False, "print JSON")


@dataclass(frozen=True, kw_only=True)
class CheckConfig(RunSettings):
    """Report a dataset's contents and problems, and draw its labels."""

    project: str = setting("runs/check", "the parent directory of the runs")
    data: str = _declare_data("sample", "a dataset directory, archive or YAML")
    imgsz: int | None = _declare_image_size("the training size, to find objects too small for it; default: 640")
    json: bool = setting(False, "print JSON")
    noplots: bool = setting(False, "draw no plots")


@dataclass(frozen=True, kw_only=True)
class ConvertConfig(Settings):
    """Write a dataset as YOLO, COCO or VOC, with its splits, for other tools."""

    data: str = _declare_data("sample", "a dataset directory, archive or YAML")
    to: Literal["yolo", "coco", "voc"] = setting("yolo", "the format to write")
    out: str = setting("", "a directory that contains no other dataset; default: a new one in runs/convert")
    skip_invalid: bool = setting(False, "skip images that have errors, and count them")
