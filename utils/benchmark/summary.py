"""Summarizes training runs as a table and a plot of AP against wall time."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from utils.benchmark.runner import RunResult
from yolocs.visualization.charts import escape_label, save_figure, style_axes


class Point(NamedTuple):
    """The medians over seeds, and the range of their AP."""

    length: str
    seconds: float
    ap: float
    ap50: float
    min_ap: float
    max_ap: float
    seed_count: int


def summarize_results(results: Sequence[RunResult]) -> dict[str, dict[str, list[Point]]]:
    """Return the points by dataset and series, in order of wall time."""
    runs = defaultdict(list)
    for result in results:
        runs[result.dataset, result.series, result.length].append(result)
    table: dict[str, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for (dataset, series, length), group in sorted(runs.items(), key=lambda item: (item[0][:2], item[1][0].seconds)):
        seconds, ap, ap50 = np.median([(result.seconds, result.ap, result.ap50) for result in group], axis=0).tolist()
        aps = [result.ap for result in group]
        table[dataset][series].append(Point(length, seconds, ap, ap50, min(aps), max(aps), len(group)))
    return table


def print_summary(results: Sequence[RunResult]) -> None:
    for dataset, by_series in summarize_results(results).items():
        print(f"\n{dataset:<36}{'seconds':>8}{'AP50':>8}{'AP':>8}{'lowest':>8}{'highest':>8}{'seeds':>7}")
        for series, points in by_series.items():
            for point in points:
                scores = "".join(f"{score:8.3f}" for score in (point.ap50, point.ap, point.min_ap, point.max_ap))
                print(f"{f'{series}, {point.length}':<36}{point.seconds:8.0f}{scores}{point.seed_count:7}")


def save_summary_plot(results: Sequence[RunResult], path: Path) -> None:
    table, names = summarize_results(results), sorted({result.series for result in results}, reverse=True)
    figure = Figure((5 * len(table), 4), layout="constrained")
    for axes, (dataset, by_series) in zip(figure.subplots(1, len(table), squeeze=False)[0], table.items(), strict=True):
        for series, points in by_series.items():
            minutes, ap, min_ap, max_ap = np.array([(p.seconds / 60, p.ap, p.min_ap, p.max_ap) for p in points]).T
            style = "o-" if series.startswith("YOLOCS") else "s"
            color = f"C{names.index(series)}"
            axes.errorbar(minutes, ap, [ap - min_ap, max_ap - ap], fmt=style, color=color, capsize=3, label=series)
            for position in zip(minutes, ap, strict=True):
                axes.annotate(
                    f"{position[1]:.3f}", position, (0, 8), textcoords="offset points", ha="center", color=color
                )
        right, top = 1.12 * axes.dataLim.max
        axes.set(
            title=escape_label(dataset), xlabel="minutes, whole command", ylabel="AP", xlim=(0, right), ylim=(0, top)
        )
        style_axes(axes)
    handles = {handle.get_label(): handle for axes in figure.axes for handle in axes.containers}
    figure.legend(handles=list(handles.values()), loc="outside lower center", ncols=2 * len(table) + 1, frameon=False)
    save_figure(figure, path)
