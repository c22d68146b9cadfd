"""The settings of `detect`."""

from dataclasses import dataclass
from typing import Literal

from yolocs.config.command_settings import DetectorConfig, RunSettings
from yolocs.config.settings import setting


@dataclass(frozen=True, kw_only=True)
class DetectConfig(DetectorConfig, RunSettings):
    """Detect objects in images, video and streams. With no flags, it runs the newest model on validation images."""

    project: str = setting("runs/detect", "the parent directory of the runs")
    source: str = setting("", "an image, video, directory, glob, list file, URL, webcam index or .streams file")
    vid_stride: int = setting(1, "process every n-th frame of a video", minimum=1)
    reconnect_seconds: float = setting(120.0, "the timeout for reconnecting to a dropped stream, in seconds", minimum=0)
    view_img: bool = setting(False, "show the results in a window")
    nosave: bool = setting(False, "write no annotated images or videos")
    save_txt: bool = setting(False, "write YOLO label files")
    save_conf: bool = setting(False, "write YOLO label files with a confidence on each line")
    save_format: int = setting(0, "boxes in label files: 0 is center and size, 1 is corners", minimum=0, maximum=1)
    save_csv: bool = setting(False, "write predictions.csv")
    save_jsonl: bool = setting(False, "write predictions.jsonl, one line per image or frame")
    save_parquet: bool = setting(False, "write predictions.parquet, one row per image or frame")
    save_crop: bool = setting(False, "write each object as an image")
    save_dataset: Literal["yolo", "coco", "voc", ""] = setting(
        "", "write the images and detections as a dataset that you can correct and train on", const="yolo"
    )
    track: bool = setting(False, "track objects across frames, and assign each an ID")
    line: tuple[tuple[float, ...], ...] = setting(
        (), "count the objects that cross the line X1 Y1 X2 Y2, in pixels; repeat the flag for several lines"
    )
    region: tuple[tuple[float, ...], ...] = setting(
        (), "measure occupancy and dwell time in the polygon X1 Y1 X2 Y2 X3 Y3 ..., in pixels; repeatable"
    )
    line_thickness: int | None = setting(
        None, "the width of drawn boxes, in pixels; default: chosen from the image's size", minimum=1, maximum=100
    )
    hide_labels: bool = setting(False, "draw boxes only")
    hide_conf: bool = setting(False, "draw no confidences")
    resume: str = setting(
        "", "continue the newest run that has these flags, or the given run directory", const="newest"
    )
    ray: str = setting("", "run on the Ray cluster at this address; with no address, on a local Ray", const="local")
    ray_workers: int | None = setting(
        None, "the number of models that --ray runs; default: one per GPU, or else one per core", minimum=1
    )

    @property
    def is_tracking(self) -> bool:
        """Whether objects are tracked. `--line` and `--region` imply `--track`."""
        return bool(self.track or self.line or self.region)
