"""Charts of labels, training runs and evaluations. They use `Figure` directly, so no window opens."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from yolocs.structures import Array
from yolocs.visualization.drawing import get_class_color

ACCENT_COLOR = "#1f6fc4"
METRIC_COLUMNS = (("metrics/precision", "metrics/recall"), ("metrics/mAP_0.5", "metrics/mAP_0.5:0.95"))
MAX_NAMED_BARS = 30
BINS = 40
_QUANTITIES = ("centre x", "centre y", "width", "height")
MAX_NAMED_CURVES = 20
MAX_MATRIX_CLASSES = 100
MAX_ANNOTATED_CLASSES = 25


def get_hex_color(index: int) -> str:
    """Return the color of the class `index` as `#rrggbb`."""
    return "#{:02x}{:02x}{:02x}".format(*get_class_color(index))


def escape_label(name: str) -> str:
    """Truncate `name`, and escape it so that matplotlib neither parses it as math nor omits it from a legend."""
    text = name[:32].replace("$", r"\$")
    return " " + text if text.startswith("_") else text


def style_axes(axes: Axes) -> None:
    """Remove the top and right spines of `axes`, and add a faint grid."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)


def save_figure(figure: Figure, path: Path) -> None:
    """Write `figure` as PNG or JPEG by the suffix of `path`, without warnings about missing glyphs."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path, dpi=110, pil_kwargs={"compress_level": 1} if path.suffix == ".png" else {"quality": 90})


def save_history(path: Path, history: Sequence[dict[str, float]]) -> None:
    """Plot `history`, the rows of results.csv: one column per loss term (train above, val below), two for scores."""
    losses = [[name for name in history[-1] if name.startswith(split)] for split in ("train/", "val/")]
    term_count = max(map(len, losses))  # Validation has no distillation terms.
    splits = zip(losses, METRIC_COLUMNS, strict=True)
    panels = [name for names, scores in splits for name in (*names, *[""] * (term_count - len(names)), *scores)]
    figure = Figure((1.4 * len(panels), 6))
    margins = dict(left=0.05, right=0.99, top=0.94, bottom=0.09, wspace=0.3, hspace=0.3)
    for axes, column in zip(figure.subplots(2, len(panels) // 2, gridspec_kw=margins).flat, panels, strict=True):
        if not column:
            axes.remove()
            continue
        points = np.array([(metrics["epoch"], metrics.get(column, np.nan)) for metrics in history])
        axes.plot(*points[np.isfinite(points[:, 1])].T, ".-", color=ACCENT_COLOR, markersize=4)
        first, last = points[[0, -1], 0]
        margin = max(0.5, 0.05 * (last - first))
        # Every panel has the same range, even if it has values for only some epochs.
        axes.set_xlim(first - margin, last + margin)
        axes.set_title(column, fontsize=11, y=1)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5))
        style_axes(axes)
    figure.supxlabel("Epoch", fontsize=11)
    save_figure(figure, path)


def save_label_charts(directory: Path, classes: Array, boxes: Array, names: Sequence[str]) -> None:
    """Write `labels.jpg` and `labels_correlogram.jpg` to `directory`.

    Args:
        directory: The output directory.
        classes: (n,) class indices.
        boxes: (n, 4) cx, cy, width and height, as fractions of their images.
        names: The class names.
    """
    figure = Figure((14, 4.8))
    margins = dict(left=0.06, right=0.98, top=0.93, bottom=0.22)
    bar_axes, center_axes, size_axes = figure.subplots(1, 3, gridspec_kw=margins)
    counts = np.bincount(classes, minlength=len(names))
    if len(names) <= MAX_NAMED_BARS:
        bar_axes.bar(range(len(names)), counts, color=[get_hex_color(index) for index in range(len(names))])
        bar_axes.set_xticks(range(len(names)), [escape_label(name) for name in names], rotation=45, ha="right")
    else:
        bar_axes.stairs(counts, fill=True, color=ACCENT_COLOR)
        bar_axes.set_xlabel("class")
    bar_axes.set_title("Objects per class", y=1)
    style_axes(bar_axes)
    for axes, title, column_index in ((center_axes, "Where they are", 0), (size_axes, "How large they are", 2)):
        _plot_density(axes, boxes[:, column_index], boxes[:, column_index + 1])
        axes.set(xlabel=_QUANTITIES[column_index], ylabel=_QUANTITIES[column_index + 1])
        axes.set_title(title, y=1)
    center_axes.invert_yaxis()
    save_figure(figure, directory / "labels.jpg")

    figure = Figure((9, 9))
    grid = figure.add_gridspec(4, 4, left=0.08, right=0.98, top=0.98, bottom=0.07, wspace=0.12, hspace=0.12)
    for row, column in np.transpose(np.tril_indices(4)).tolist():
        axes = figure.add_subplot(grid[row, column], xticks=[], yticks=[])
        if row == column:
            axes.stairs(*np.histogram(boxes[:, row], BINS, (0, 1)), fill=True, color=ACCENT_COLOR)
        else:
            _plot_density(axes, boxes[:, column], boxes[:, row])
        if row == 3:
            axes.set(xlabel=_QUANTITIES[column], xticks=[0.25, 0.5, 0.75])
        if column == 0 and row:
            axes.set(ylabel=_QUANTITIES[row], yticks=[0.25, 0.5, 0.75])
    save_figure(figure, directory / "labels_correlogram.jpg")


def _plot_density(axes: Axes, x: Array, y: Array) -> None:
    counts = np.histogram2d(y, x, BINS, ((0, 1), (0, 1)))[0]
    axes.imshow(np.sqrt(counts), "Blues", origin="lower", extent=(0, 1, 0, 1), aspect="auto", interpolation="nearest")


def save_curves(
    path: Path,
    x: Array,
    curves: Array,
    labels: Sequence[str],
    classes: Array,
    x_title: str,
    y_title: str,
    best: float | None = None,
) -> None:
    """Plot one thin line per class and a bold line for their mean, and write the chart to `path`.

    Args:
        path: The image file to write.
        x: (n,) values from 0 to 1.
        curves: (classes, n) values from 0 to 1, with NaN where a curve is undefined.
        labels: The legend text of each curve.
        classes: The class index of each curve, which selects its color.
        x_title: The title of the x axis.
        y_title: The title of the y axis.
        best: The x at which to mark the mean, if any.
    """
    figure = Figure((8.5, 5.2))
    axes = figure.add_axes((0.08, 0.1, 0.66, 0.86))
    if len(curves) <= MAX_NAMED_CURVES:
        for curve, label, index in zip(curves, labels, classes, strict=True):
            axes.plot(x, curve, color=get_hex_color(index), linewidth=1.2, label=escape_label(label))
    else:
        axes.plot(x, curves.T, color="0.7", linewidth=0.6)
    mean = np.ma.masked_invalid(curves).mean(axis=0)
    axes.plot(x, mean, color="black", linewidth=2.5, label="mean")
    if best is not None:
        best_y = mean[np.abs(x - best).argmin()]
        axes.vlines(best, 0, best_y, "black", "dotted", linewidth=1)
        label = f"best {best_y:.2f} at {best:.3f}"
        axes.plot(best, best_y, "o", color="black", mfc="white", ms=8, clip_on=False, label=label)
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel=x_title, ylabel=f"{y_title} at IoU 0.5")
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)
    style_axes(axes)
    save_figure(figure, path)


def save_confusion_matrix(path: Path, pairs: Array, names: Sequence[str], confidence: float) -> None:
    """Plot the confusion matrix of the `MAX_MATRIX_CLASSES` most frequent classes, normalized per true class.

    `pairs` is (n, 2) predicted and true classes at the threshold `confidence`, with `len(names)` for the background.
    """
    class_counts = np.bincount(pairs.ravel(), minlength=len(names) + 1)[:-1]
    class_count = min(int(np.count_nonzero(class_counts)), MAX_MATRIX_CLASSES)
    frequent = np.sort(np.argsort(-class_counts, kind="stable")[:class_count])
    indices, size = np.append(frequent, len(names)), class_count + 1
    cells = np.searchsorted(indices, pairs[np.isin(pairs, indices).all(axis=1)])
    counts = np.bincount(cells[:, 0] * size + cells[:, 1], minlength=size**2).reshape(size, size)
    fractions = counts / np.maximum(counts.sum(axis=0), 1)

    is_small = size <= MAX_ANNOTATED_CLASSES
    figure = Figure((8.5, 7.5) if is_small else (13, 12))
    axes = figure.add_axes((0.19, 0.19, 0.72, 0.75) if is_small else (0.1, 0.1, 0.84, 0.86))
    heatmap = axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    figure.colorbar(heatmap, ax=axes, fraction=0.04, label="Share of the true class")
    labels = [escape_label(names[index]) for index in frequent] + ["background"]
    axes.set_xticks(range(size), labels, rotation=45 if is_small else 90, ha="right" if is_small else "center")
    axes.set_yticks(range(size), labels)
    axes.tick_params(labelsize=10 if is_small else 7, length=0)
    axes.set(xlabel="True", ylabel="Predicted", title=f"Detections at confidence {confidence:.3f}, matched at IoU 0.5")
    for row, column in np.argwhere(counts) if is_small else ():
        text_color = "white" if fractions[row, column] > 0.55 else "black"
        axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=text_color, fontsize=9)
    save_figure(figure, path)
