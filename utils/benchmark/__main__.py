"""Time YOLOCS and its peers alternately, and print ratios and peak memory. docs/benchmarks.md has the method."""

import argparse
import json
import tempfile
from pathlib import Path

from utils.benchmark.suites import Suites
from utils.benchmark.tools import make_absolute

SUITES = {
    "train": Suites.time_training,
    "val": Suites.time_validation,
    "detect": Suites.time_detection,
    "exports": Suites.time_exports,
    "peer-exports": Suites.time_peer_exports,
    "latency": Suites.time_latency,
    "cached": Suites.time_cached_loader,
    "uncached": Suites.time_uncached_loader,
    "scoring": Suites.time_scoring,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m utils.benchmark", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", choices=SUITES)
    add("--yolov5", type=make_absolute, help="a checkout of YOLOv5")
    add("--peer-python", type=make_absolute, help="an interpreter that has YOLOv5's requirements and Ultralytics")
    add("--peers", nargs="+", choices=("yolov5", "ultralytics"), default=["yolov5", "ultralytics"])
    add("--tuned", action="store_true", help="also train the peers with their cache, and on a GPU compiled")
    add("--data", default="sample", help="a dataset to copy")
    add("--files", type=int, help="repeat or truncate its training images to this many")
    add("--val-files", type=int, help="repeat or truncate its validation images to this many")
    add("--photo-size", type=int, help="enlarge its images to this long side, such as 4032")
    add("--size", choices="nsml", default="n")
    add("--recipe", choices=("paper", "fast"), default="paper")
    add("--img", type=int, default=640)
    add("--batch", type=int, default=16)
    add("--epochs", type=int, default=3)
    add("--device", default="cpu", help="cpu, or a GPU index")
    add("--source", type=make_absolute, help="for detect and the exports: an image, a directory or a video")
    add("--export-shape", type=int, nargs=2, help="for the exports: height and width")
    add("--yolov5-weights", type=make_absolute, help="a YOLOv5 checkpoint, which both YOLOv5 and YOLOCS run")
    add("--weights", type=make_absolute, help="a YOLOCS checkpoint, to compare with --ultralytics-weights")
    add("--ultralytics-weights", type=make_absolute)
    add("--loader-images", type=int, default=320)
    add("--workers", type=int, default=1, help="for the loaders: worker processes, each with a core; 0 uses none")
    add("--cpu-time", action="store_true", help="for the loaders: count CPU time, which suits a busy machine")
    add("--repeats", type=int, default=3)
    add("--json", type=make_absolute, help="also write the results to this file")
    options = parser.parse_args()
    if not options.peer_python:
        options.peers = []  # The benchmark never fetches a peer, so it then times YOLOCS alone.
    elif "yolov5" in options.peers and not options.yolov5:
        parser.error("give --yolov5, or --peers ultralytics")
    if "exports" in options.suites and not (options.source and options.yolov5_weights):
        parser.error("exports needs --source and --yolov5-weights")
    if "peer-exports" in options.suites and not (options.source and options.weights and options.ultralytics_weights):
        parser.error("peer-exports needs --source, --weights and --ultralytics-weights")
    options.data = str(make_absolute(options.data)) if Path(options.data).exists() else options.data

    records = []
    with tempfile.TemporaryDirectory() as work_directory:
        suites = Suites(options, Path(work_directory))
        for name in options.suites:
            records += SUITES[name](suites)
            if options.json:
                options.json.write_text(json.dumps(records, indent=2) + "\n")


if __name__ == "__main__":
    main()
