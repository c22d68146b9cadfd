"""Train YOLOCS and its peers as whole commands, and plot AP against wall time. docs/benchmarks.md has the method."""

import argparse
import json
import shutil
from fractions import Fraction
from pathlib import Path

from utils.benchmark.runner import TrainingRunner, load_results
from utils.benchmark.summary import print_summary, save_summary_plot
from utils.benchmark.tools import ULTRALYTICS_OF_EQUAL_COMPUTE, CommandBuilder, make_absolute
from yolocs.nn.model_config import ModelConfig
from yolocs.runtime.yaml_files import write_yaml

PEER_EPOCHS, FINE_TUNING_EPOCHS = 40, 30
SCRATCH, FINE_TUNED = "YOLOCS", "YOLOCS, fine-tuned"
ULTRALYTICS_SETTINGS: dict[str, dict[str, object]] = {"defaults": {}, "tuned": {"batch": 8, "nbs": 8, "cache": "ram"}}
ABLATION = "Ablation"
"""The name prefix of the series that appear in the table but not in the plot."""
ABLATION_MODELS = {
    f"{ABLATION}, baseline": "yolov5l",
    f"{ABLATION}, with DCFS": "yolov5l-dcfs",
    f"{ABLATION}, with ADH": "yolov5l-adh",
    SCRATCH: "yolocs-l",
}


def compare_with_peer(runner: TrainingRunner, name: str, options: argparse.Namespace) -> None:
    """Train the peer `name`, and then YOLOCS for each fraction of the peer's time in `options.shares`."""

    def train_series(series: str, fractions: list[Fraction], **model: object) -> None:
        for fraction in fractions:
            seconds = int(peer.seconds * fraction)
            for seed in options.seeds:
                runner.train_yolocs(series, f"{seconds} s", seed, **model, time=seconds / 3600)

    cfg = f"yolocs-{options.size}"
    if name == "fine-tune":
        weights = copy_pretrained_weights(options)
        peer = runner.train_yolov5("YOLOv5, fine-tuned", FINE_TUNING_EPOCHS, weights=weights)
        train_series(FINE_TUNED, options.shares, weights=weights)
    else:
        settings = ULTRALYTICS_SETTINGS[name] | {"model": ULTRALYTICS_OF_EQUAL_COMPUTE[options.size]}
        peer = runner.train_ultralytics(f"Ultralytics, {name}", PEER_EPOCHS, **settings)
        train_series(SCRATCH, options.shares, cfg=cfg)
    if options.start:  # its conversion is part of the command, and so of the time
        train_series(f"YOLOCS, from {options.start.stem}", options.start_shares, cfg=cfg, weights=options.start)


def run_ablation(runner: TrainingRunner, options: argparse.Namespace) -> None:
    """Train the paper's four architectures from scratch, and fine-tune any checkpoint, for the same epochs."""
    model_config = ModelConfig.load(f"yolocs-{options.size}")
    multiples = {key: model_config.setting(key) for key in ("depth_multiple", "width_multiple")}
    models: dict[str, dict[str, object]] = {}
    for series, name in ABLATION_MODELS.items():
        file = options.directory / f"{name}-at-{options.size}.yaml"
        write_yaml(file, ModelConfig.load(name).changed(**multiples).declaration)
        models[series] = {"cfg": file}
    if options.yolov5_weights:
        models[FINE_TUNED] = {"weights": copy_pretrained_weights(options)}
    for seed in options.seeds:
        for series, model in models.items():
            runner.train_yolocs(series, f"{options.ablation} epochs", seed, **model, epochs=options.ablation)


def copy_pretrained_weights(options: argparse.Namespace) -> Path:
    return Path(shutil.copy(options.yolov5_weights, options.directory / "pretrained.pt"))


def check_run_conditions(directory: Path, conditions: dict[str, object]) -> None:
    """Record `conditions` in `directory`, or exit if it has others, since stored runs are matched only by name."""
    directory.mkdir(parents=True, exist_ok=True)
    file = directory / "conditions.json"
    if not file.exists():
        file.write_text(json.dumps(conditions) + "\n")
    if (stored := json.loads(file.read_text())) != conditions:
        raise SystemExit(f"{directory} holds runs made with {stored}; use another directory for {conditions}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m utils.benchmark.accuracy", description=__doc__)
    add = parser.add_argument
    add("directory", type=make_absolute, help="the output directory; runs already stored there are not repeated")
    add("--against", nargs="+", choices=(*ULTRALYTICS_SETTINGS, "fine-tune"), default=[], help="the peers' runs")
    add("--ablation", type=int, metavar="EPOCHS", help="train YOLOv5's architecture, with DCFS, with ADH and with both")
    add("--data", nargs="+", type=make_absolute, default=[], help="datasets to copy")
    add(
        "--shares",
        nargs="*",
        type=Fraction,
        default=[Fraction(1, 5), Fraction(1, 3), 1],
        help="fractions of the peer's time",
    )
    add("--start", type=make_absolute, help="also train YOLOCS, but not the peer, from this checkpoint")
    add("--start-shares", nargs="+", type=Fraction, default=[Fraction(1, 8)], help="--shares for the runs from --start")
    add("--seeds", nargs="+", type=int, default=[0, 1, 2])
    add("--peer-python", type=make_absolute, help="an interpreter that has YOLOv5's requirements and Ultralytics")
    add("--yolov5", type=make_absolute, help="for fine-tune: a checkout of YOLOv5")
    add("--yolov5-weights", type=make_absolute, help="the checkpoint to fine-tune, for fine-tune and --ablation")
    add("--size", choices="nsml", default="n")
    add("--img", type=int, default=320)
    add("--device", default="cpu", help="cpu, or a GPU index")
    options = parser.parse_args()
    if options.against and not (options.peer_python and options.data):
        parser.error("--against needs --data and --peer-python; the benchmark never fetches a peer")
    if options.start and not (options.against and options.start.is_file()):
        parser.error("--start needs a checkpoint file and --against")
    if options.ablation and not options.data:
        parser.error("--ablation needs --data")
    if "fine-tune" in options.against and not (options.yolov5 and options.yolov5_weights):
        parser.error("fine-tune needs --yolov5 and --yolov5-weights")

    if options.data:
        check_run_conditions(options.directory, {"size": options.size, "img": options.img, "device": options.device})
    tools = CommandBuilder(options.directory, options.yolov5, options.peer_python)
    for data in options.data:
        runner = TrainingRunner(str(data), options.directory / data.stem, tools, options.img, options.device)
        for name in options.against:
            compare_with_peer(runner, name, options)
        if options.ablation:
            run_ablation(runner, options)
    if not (results := load_results(options.directory)):
        parser.error(f"{options.directory} holds no runs; give --against or --ablation")
    print_summary(results)
    plotted = [result for result in results if not result.series.startswith(ABLATION)]
    save_summary_plot(plotted, options.directory / "time-to-accuracy.png")


if __name__ == "__main__":
    main()
