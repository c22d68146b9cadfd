"""Keywords for editors and type checkers. Do not edit: `make format` generates this file."""

# fmt: off
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict

Text = str | int | PathLike[str]


class PluginKeywords(TypedDict, total=False):
    plugin: Text | Sequence[Text] | None
    """Python files that register custom blocks and heads; they are imported first"""


class RunKeywords(PluginKeywords, total=False):
    project: Text | None
    """the parent directory of the runs"""
    name: Text | None
    """the name of the run directory; a number is appended if it exists"""
    exist_ok: bool | None
    """reuse the run directory if it exists"""


class DetectorKeywords(PluginKeywords, total=False):
    device: Text | None
    """cpu, a GPU index, or an accelerator such as mps; default: the first GPU, if any"""
    half: bool | None
    """compute in 16 bits: FP16 on a GPU, bf16 on a CPU that has it"""
    int8: bool | None
    """run a checkpoint in INT8 on a CPU, calibrated on --data; prints the cost in AP"""
    data: Text | Sequence[Text] | None
    """a dataset to calibrate --int8 on, or to name the classes of a model that has no names; several are joined by class name"""
    runtime: Literal["auto", "onnxruntime", "openvino", "torch"] | None
    """the library that runs a checkpoint on a CPU; auto selects the fastest that is installed"""
    cuda_graphs: Literal["off", "on", "auto"] | bool | None
    """replay a CUDA graph per shape; auto benchmarks it on long GPU workloads"""
    augment: bool | None
    """test-time augmentation: add flipped and downscaled copies; not for exports"""
    tile: int | None
    """also detect in tiles of this many pixels; 0 disables tiling; default: as trained"""
    tile_overlap: float | None
    """the minimum overlap, as a fraction of the tile size"""
    imgsz: int | Sequence[int] | None
    """the long side, or height and width; default: the trained size"""
    img: int | Sequence[int] | None
    """the long side, or height and width; default: the trained size"""
    img_size: int | Sequence[int] | None
    """the long side, or height and width; default: the trained size"""
    conf_thres: float | Text | Mapping[str, float] | Mapping[int, float] | Sequence[float | Text | Mapping[str, float] | Mapping[int, float]] | None
    """the confidence threshold; per class, give items such as car=0.5, or a metrics.json for its best thresholds"""
    conf: float | Text | Mapping[str, float] | Mapping[int, float] | Sequence[float | Text | Mapping[str, float] | Mapping[int, float]] | None
    """the confidence threshold; per class, give items such as car=0.5, or a metrics.json for its best thresholds"""
    iou_thres: float | None
    """the IoU above which NMS removes a box"""
    iou: float | None
    """the IoU above which NMS removes a box"""
    max_det: int | None
    """the maximum detections per image"""
    classes: Text | Sequence[Text] | None
    """keep only these classes, by index or by name"""
    agnostic_nms: bool | None
    """let boxes of different classes suppress each other"""
    batch_size: int | None
    """the maximum images per batch; a batch is never larger than is faster"""
    batch: int | None
    """the maximum images per batch; a batch is never larger than is faster"""


class TrainKeywords(RunKeywords, total=False):
    cfg: Text | None
    """the model configuration: a YAML file, or a bundled name such as yolocs-s.yaml"""
    weights: Text | None
    """a YOLOCS, YOLOv5 or YOLOX checkpoint to start from; yolox_s.pth and the like are downloaded"""
    teacher: Text | None
    """a checkpoint with the dataset's classes, to distill from alongside the labels"""
    data: Text | Sequence[Text] | None
    """a dataset directory, archive or YAML; coco.yaml is COCO, and sample is built in; several are joined by class name"""
    recipe: Literal["paper", "fast", "distill"] | None
    """the set of training defaults; default: paper on COCO, otherwise fast"""
    hyp: Text | Mapping[str, float | str] | Sequence[Text | Mapping[str, float | str]] | None
    """hyperparameter overrides, as lr0=0.003 or in YAML files; a complete YOLOv5 file sets --recipe paper"""
    epochs: int | None
    """passes over the training set; default: the recipe's"""
    time: float | None
    """finish within this many hours; the schedule is fitted to them"""
    batch_size: int | None
    """images per batch over all GPUs; -1 picks the largest that fits; default: the recipe's"""
    batch: int | None
    """images per batch over all GPUs; -1 picks the largest that fits; default: the recipe's"""
    imgsz: int | None
    """the long side in pixels; default: as YOLOCS --weights, else --tile or 640"""
    img: int | None
    """the long side in pixels; default: as YOLOCS --weights, else --tile or 640"""
    img_size: int | None
    """the long side in pixels; default: as YOLOCS --weights, else --tile or 640"""
    tile: int | None
    """train on tiles of this many pixels, cut from large images; 0 disables tiling; default: that of --weights"""
    resume: Text | bool | None
    """resume the newest run, or the given run directory or last.pt"""
    device: Text | None
    """cpu, GPU indices such as 0 or 0,1,2,3, or an accelerator such as mps; default: the first GPU, if any"""
    workers: int | None
    """data loader processes per GPU; default: by the number of cores"""
    cache: Literal["auto", "ram", "disk", "off"] | bool | None
    """where to cache decoded images; auto uses RAM if they fit"""
    optimizer: Literal["SGD", "Adam", "AdamW", "Muon"] | None
    """the optimizer; default: the recipe's"""
    cos_lr: bool | None
    """use a cosine learning rate schedule"""
    label_smoothing: float | None
    """the label smoothing factor of the class targets"""
    patience: int | None
    """stop early after this many epochs without improvement; 0 disables this"""
    freeze: int | Sequence[int] | None
    """freeze the first N layers; several values are layer indices"""
    rect: bool | None
    """batch images of similar shape, with no mosaic and no shuffling"""
    multi_scale: bool | None
    """vary the image size by up to 50%"""
    single_cls: bool | None
    """treat all classes as one"""
    sync_bn: bool | None
    """synchronize BatchNorm statistics across GPUs"""
    speed_trial: Literal["off", "on", "auto"] | bool | None
    """benchmark the training step's modes, and use the fastest; auto does so only for long runs"""
    compile: Literal["off", "on", "auto"] | bool | None
    """use torch.compile; auto lets --speed-trial decide"""
    cuda_graphs: Literal["off", "on", "auto"] | bool | None
    """replay steps as CUDA graphs; auto lets --speed-trial decide"""
    precision: Literal["auto", "bf16", "fp16"] | None
    """the 16-bit format; auto lets --speed-trial decide"""
    noamp: bool | None
    """compute in FP32 rather than mixed precision"""
    noautoanchor: bool | None
    """keep the model YAML's anchors, even if they fit the boxes badly"""
    val_period: int | None
    """validate every N epochs; default: the recipe's"""
    noval: bool | None
    """validate only the last epoch"""
    nosave: bool | None
    """save only the last epoch"""
    noplots: bool | None
    """draw no plots"""
    logger: Literal["mlflow", "wandb"] | Sequence[Literal["mlflow", "wandb"]] | None
    """also record the run with these services"""
    save_period: int | None
    """also keep a checkpoint every N epochs; -1 keeps none"""
    save_minutes: float | None
    """within a long epoch, save last.pt every N minutes"""
    skip_invalid: bool | None
    """skip images that have errors, and count them"""
    seed: int | None
    """the random seed for the weights, the order of images and the augmentation"""


class ValKeywords(RunKeywords, total=False):
    weights: Text | None
    """a checkpoint or an exported model; default: the newest run's best.pt"""
    device: Text | None
    """cpu, a GPU index, or an accelerator such as mps; default: the first GPU, if any"""
    half: bool | None
    """compute in 16 bits: FP16 on a GPU, bf16 on a CPU that has it"""
    int8: bool | None
    """run a checkpoint in INT8 on a CPU, calibrated on --data; prints the cost in AP"""
    data: Text | Sequence[Text] | None
    """a dataset directory, archive or YAML; default: the model's training dataset; several are joined by class name"""
    runtime: Literal["auto", "onnxruntime", "openvino", "torch"] | None
    """the library that runs a checkpoint on a CPU; auto selects the fastest that is installed"""
    cuda_graphs: Literal["off", "on", "auto"] | bool | None
    """replay a CUDA graph per shape; auto benchmarks it on long GPU workloads"""
    augment: bool | None
    """test-time augmentation: add flipped and downscaled copies; not for exports"""
    tile: int | None
    """also detect in tiles of this many pixels; 0 disables tiling; default: as trained"""
    tile_overlap: float | None
    """the minimum overlap, as a fraction of the tile size"""
    task: Literal["val", "train", "test", "speed"] | None
    """the split to evaluate; speed also times the model on val"""
    imgsz: int | None
    """the long side in pixels; default: the model's training size"""
    img: int | None
    """the long side in pixels; default: the model's training size"""
    img_size: int | None
    """the long side in pixels; default: the model's training size"""
    batch_size: int | None
    """the maximum batch size; it never affects AP"""
    batch: int | None
    """the maximum batch size; it never affects AP"""
    conf_thres: float | None
    """the confidence threshold; default: 0.001"""
    conf: float | None
    """the confidence threshold; default: 0.001"""
    iou_thres: float | None
    """the NMS IoU threshold; default: 0.65 on COCO, else 0.6"""
    iou: float | None
    """the NMS IoU threshold; default: 0.65 on COCO, else 0.6"""
    max_det: int | None
    """the maximum detections per image; default: 300, or more if needed"""
    workers: int | None
    """the maximum number of image decoding threads"""
    single_cls: bool | None
    """treat all classes as one"""
    verbose: bool | None
    """list every class even when there are 50 or more"""
    save_txt: bool | None
    """write YOLO label files"""
    save_conf: bool | None
    """write YOLO label files with a confidence on each line"""
    save_json: bool | None
    """write the detections as COCO JSON; always on for COCO"""
    report: bool | None
    """write report.html: error types, the worst images and likely label errors"""
    noplots: bool | None
    """draw no plots"""
    skip_invalid: bool | None
    """skip images that have errors, and count them"""


class DetectKeywords(DetectorKeywords, total=False):
    project: Text | None
    """the parent directory of the runs"""
    name: Text | None
    """the name of the run directory; a number is appended if it exists"""
    exist_ok: bool | None
    """reuse the run directory if it exists"""
    weights: Text | None
    """a checkpoint or an exported model; default: the newest run's best.pt"""
    source: Text | None
    """an image, video, directory, glob, list file, URL, webcam index or .streams file"""
    vid_stride: int | None
    """process every n-th frame of a video"""
    reconnect_seconds: float | None
    """the timeout for reconnecting to a dropped stream, in seconds"""
    view_img: bool | None
    """show the results in a window"""
    nosave: bool | None
    """write no annotated images or videos"""
    save_txt: bool | None
    """write YOLO label files"""
    save_conf: bool | None
    """write YOLO label files with a confidence on each line"""
    save_format: int | None
    """boxes in label files: 0 is center and size, 1 is corners"""
    save_csv: bool | None
    """write predictions.csv"""
    save_jsonl: bool | None
    """write predictions.jsonl, one line per image or frame"""
    save_parquet: bool | None
    """write predictions.parquet, one row per image or frame"""
    save_crop: bool | None
    """write each object as an image"""
    save_dataset: Literal["yolo", "coco", "voc"] | bool | None
    """write the images and detections as a dataset that you can correct and train on"""
    track: bool | None
    """track objects across frames, and assign each an ID"""
    line: Sequence[Sequence[Sequence[float] | float] | float] | None
    """count the objects that cross the line X1 Y1 X2 Y2, in pixels; repeat the flag for several lines"""
    region: Sequence[Sequence[Sequence[float] | float] | float] | None
    """measure occupancy and dwell time in the polygon X1 Y1 X2 Y2 X3 Y3 ..., in pixels; repeatable"""
    line_thickness: int | None
    """the width of drawn boxes, in pixels; default: chosen from the image's size"""
    hide_labels: bool | None
    """draw boxes only"""
    hide_conf: bool | None
    """draw no confidences"""
    resume: Text | bool | None
    """continue the newest run that has these flags, or the given run directory"""
    ray: Text | bool | None
    """run on the Ray cluster at this address; with no address, on a local Ray"""
    ray_workers: int | None
    """the number of models that --ray runs; default: one per GPU, or else one per core"""


class ExportKeywords(PluginKeywords, total=False):
    weights: Text | None
    """a checkpoint; default: the newest run's best.pt"""
    include: Text | Sequence[Text] | None
    """any of onnx, openvino, ncnn, tflite and pt2; default: onnx"""
    data: Text | Sequence[Text] | None
    """images to check and calibrate on; default: the model's training dataset; several are joined by class name"""
    imgsz: int | Sequence[int] | None
    """one side, or height and width; default: the trained size"""
    img: int | Sequence[int] | None
    """one side, or height and width; default: the trained size"""
    img_size: int | Sequence[int] | None
    """one side, or height and width; default: the trained size"""
    batch_size: int | None
    """the batch size that the export takes"""
    batch: int | None
    """the batch size that the export takes"""
    device: Text | None
    """the device that a pt2 export's weights are stored for"""
    dynamic: bool | None
    """accept any batch size and image shape; not for NCNN or LiteRT"""
    half: bool | None
    """store the weights in FP16"""
    int8: bool | None
    """quantize ONNX, OpenVINO and LiteRT, calibrated on the training images"""
    nms: bool | None
    """include NMS in the ONNX model"""
    agnostic_nms: bool | None
    """with --nms: let boxes of different classes suppress each other"""
    conf_thres: float | None
    """with --nms: the confidence threshold"""
    conf: float | None
    """with --nms: the confidence threshold"""
    iou_thres: float | None
    """with --nms: the IoU above which a box is removed"""
    iou: float | None
    """with --nms: the IoU above which a box is removed"""
    topk_all: int | None
    """with --nms: the maximum detections per image"""
    max_det: int | None
    """with --nms: the maximum detections per image"""
    opset: int | None
    """the ONNX operator set"""
    simplify: bool | None
    """has no effect, since the ONNX model is always simplified"""
    inplace: bool | None
    """has no effect; it is accepted for YOLOv5's commands"""
    verbose: bool | None
    """show the export libraries' messages"""


class ServeKeywords(DetectorKeywords, total=False):
    weights: Text | None
    """a checkpoint or an exported model; default: the newest run's best.pt"""
    host: Text | None
    """the address to listen on; any but loopback needs a key in YOLOCS_API_KEY"""
    port: int | None
    """the TCP port; 0 selects a free one"""
    max_requests: int | None
    """the maximum detection requests in progress; further ones get 503"""
    max_megabytes: float | None
    """the maximum size of a request body; a larger one gets 413"""
    max_megapixels: float | None
    """the maximum size of an image; a larger one gets 413"""
    upload_timeout: float | None
    """the seconds in which a request body must arrive, or get 408"""


class CompareKeywords(RunKeywords, total=False):
    weights: Text | Sequence[Text] | None
    """two or more checkpoints or exports; the first is the baseline"""
    data: Text | Sequence[Text] | None
    """a dataset directory, archive or YAML; default: the model's training dataset; several are joined by class name"""
    task: Literal["val", "train", "test"] | None
    """the split to evaluate"""
    imgsz: int | None
    """the long side in pixels; default: the model's training size"""
    img: int | None
    """the long side in pixels; default: the model's training size"""
    img_size: int | None
    """the long side in pixels; default: the model's training size"""
    tile: int | None
    """also detect in tiles of this many pixels; 0 disables tiling; default: as trained"""
    batch_size: int | None
    """the maximum batch size; it never affects AP"""
    batch: int | None
    """the maximum batch size; it never affects AP"""
    conf_thres: float | None
    """the confidence threshold; default: 0.001"""
    conf: float | None
    """the confidence threshold; default: 0.001"""
    iou_thres: float | None
    """the NMS IoU threshold; default: 0.65 on COCO, else 0.6"""
    iou: float | None
    """the NMS IoU threshold; default: 0.65 on COCO, else 0.6"""
    max_det: int | None
    """the maximum detections per image; default: 300, or more if needed"""
    device: Text | None
    """cpu, a GPU index, or an accelerator such as mps; default: the first GPU, if any"""
    half: bool | None
    """compute in 16 bits: FP16 on a GPU, bf16 on a CPU that has it"""
    workers: int | None
    """the maximum number of image decoding threads"""
    single_cls: bool | None
    """treat all classes as one"""
    verbose: bool | None
    """list every class even when there are 50 or more"""
    skip_invalid: bool | None
    """skip images that have errors, and count them"""
    resamples: int | None
    """the number of bootstrap resamples of the images"""
    seed: int | None
    """the random seed of the bootstrap"""


class DistillKeywords(RunKeywords, total=False):
    teacher: Text | None
    """the YOLOCS, YOLOv5 or YOLOX checkpoint to distill, or a name such as yolox_s.pth"""
    source: Text | None
    """unlabeled images from the target domain: a directory, a glob or a list file"""
    cfg: Text | None
    """the student's model YAML or bundled name; default: the teacher's, with DCFS and ADH"""
    weights: Text | None
    """a checkpoint for the student to start from; default: the teacher, converted"""
    hyp: Text | Mapping[str, float | str] | Sequence[Text | Mapping[str, float | str]] | None
    """hyperparameter overrides, as muon_lr=0.001 or in YAML files"""
    epochs: int | None
    """passes over the training set; default: the recipe's"""
    time: float | None
    """finish within this many hours; the schedule is fitted to them"""
    batch_size: int | None
    """images per batch over all GPUs; -1 picks the largest that fits; default: the recipe's"""
    batch: int | None
    """images per batch over all GPUs; -1 picks the largest that fits; default: the recipe's"""
    imgsz: int | None
    """the long side in pixels; default: the teacher's training size"""
    img: int | None
    """the long side in pixels; default: the teacher's training size"""
    img_size: int | None
    """the long side in pixels; default: the teacher's training size"""
    resume: Text | bool | None
    """resume the newest run, or the given run directory or last.pt"""
    device: Text | None
    """cpu, GPU indices such as 0 or 0,1,2,3, or an accelerator such as mps; default: the first GPU, if any"""
    workers: int | None
    """data loader processes per GPU; default: by the number of cores"""
    cache: Literal["auto", "ram", "disk", "off"] | bool | None
    """where to cache decoded images; auto uses RAM if they fit"""
    speed_trial: Literal["off", "on", "auto"] | bool | None
    """benchmark the training step's modes, and use the fastest; auto does so only for long runs"""
    compile: Literal["off", "on", "auto"] | bool | None
    """use torch.compile; auto lets --speed-trial decide"""
    cuda_graphs: Literal["off", "on", "auto"] | bool | None
    """replay steps as CUDA graphs; auto lets --speed-trial decide"""
    precision: Literal["auto", "bf16", "fp16"] | None
    """the 16-bit format; auto lets --speed-trial decide"""
    noamp: bool | None
    """compute in FP32 rather than mixed precision"""
    val_period: int | None
    """validate every N epochs; default: the recipe's"""
    noplots: bool | None
    """draw no plots"""
    logger: Literal["mlflow", "wandb"] | Sequence[Literal["mlflow", "wandb"]] | None
    """also record the run with these services"""
    save_period: int | None
    """also keep a checkpoint every N epochs; -1 keeps none"""
    save_minutes: float | None
    """within a long epoch, save last.pt every N minutes"""
    skip_invalid: bool | None
    """skip images that have errors, and count them"""
    seed: int | None
    """the random seed for the weights, the order of images and the augmentation"""


class TuneKeywords(TrainKeywords, total=False):
    trials: int | None
    """the total number of training runs"""


class CheckKeywords(RunKeywords, total=False):
    data: Text | Sequence[Text] | None
    """a dataset directory, archive or YAML; several are joined by class name"""
    imgsz: int | None
    """the training size, to find objects too small for it; default: 640"""
    img: int | None
    """the training size, to find objects too small for it; default: 640"""
    img_size: int | None
    """the training size, to find objects too small for it; default: 640"""
    json: bool | None
    """print JSON"""
    noplots: bool | None
    """draw no plots"""


class ConvertKeywords(TypedDict, total=False):
    data: Text | Sequence[Text] | None
    """a dataset directory, archive or YAML; several are joined by class name"""
    to: Literal["yolo", "coco", "voc"] | None
    """the format to write"""
    out: Text | None
    """a directory that contains no other dataset; default: a new one in runs/convert"""
    skip_invalid: bool | None
    """skip images that have errors, and count them"""
