"""Print the paper's tables with each model's measured size beside the paper's, and its training command."""

from functools import cache

from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig
from yolocs.nn.summary import count_parameters, summarize_layers

PAPER = {  # AP on val2017, millions of parameters and GFLOPs, all from arXiv 2305.04170
    "yolov5s": (37.4, 7.2, 16.5),
    "yolov5m": (45.4, 21.2, 49.0),
    "yolov5l": (49.0, 46.5, 109.1),
    "yolocs-s": (42.6, 10.6, 22.9),
    "yolocs-m": (47.7, 29.9, 64.1),
    "yolocs-l": (50.1, 56.8, 121.2),
    "yolocs-l-1x1": (49.1, 44.8, 94.5),
    "yolocs-l-no-ocj": (49.4, 56.9, 121.3),
    "yolov5l-dcfs": (49.7, 52.4, 113.1),
    "yolov5l-cspvovnet": (49.6, 62.7, 167.4),
    "yolov5l-elan": (49.0, 59.9, 159.2),
    "yolov5l-dh": (49.5, 53.8, 150.1),
    "yolov5l-adh": (49.4, 50.9, 117.4),
}
TABLES = {
    "Table 1: inside DCFS": ("yolov5l", "yolocs-l-1x1", "yolocs-l-no-ocj", "yolov5l-dcfs"),
    "Table 2: rival blocks": ("yolov5l", "yolov5l-cspvovnet", "yolov5l-elan", "yolov5l-dcfs"),
    "Table 3: heads": ("yolov5l", "yolov5l-dh", "yolov5l-adh"),
    "Both changes": ("yolov5l", "yolov5l-dcfs", "yolov5l-adh", "yolocs-l"),
    "The three sizes": ("yolov5s", "yolocs-s", "yolov5m", "yolocs-m", "yolov5l", "yolocs-l"),
}


@cache
def format_model_row(name: str) -> str:
    """Return the Markdown table row of the bundled model `name`."""
    model, (ap, paper_millions, paper_gflops) = Model(ModelConfig.load(name)), PAPER[name]
    millions, gflops = count_parameters(model) / 1e6, sum(layer.gflops for layer in summarize_layers(model, 640))
    command = f"`python train.py --cfg {name}.yaml`"
    return f"| {name} | {ap} | {paper_millions} | {millions:.1f} | {paper_gflops} | {gflops:.1f} | {command} |"


def main() -> None:
    for title, names in TABLES.items():
        print(f"## {title}\n")
        print("| Graph | Paper's AP | Paper's M | Our M | Paper's GFLOPs | Our GFLOPs | Command |\n" + "|---" * 7 + "|")
        print("\n".join(map(format_model_row, names)), end="\n\n")


if __name__ == "__main__":
    main()
