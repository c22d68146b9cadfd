"""Resolves `--conf` to a confidence threshold for each class."""

import json
from collections.abc import Sequence
from pathlib import Path

from yolocs.config.command_settings import DETECT_CONFIDENCE
from yolocs.config.settings import is_number
from yolocs.runtime.errors import YolocsError, make_unknown_name_error
from yolocs.runtime.files import read_text


def resolve_thresholds(conf: float | Sequence[str], names: Sequence[str]) -> tuple[float, ...]:
    """Return a threshold for each class in `names`.

    Args:
        conf: One threshold, or items of three forms. `CLASS=VALUE` sets a class, by name or by index. A metrics.json,
            or its directory, sets the classes that it lists. A number sets the remaining classes.
    """
    if not isinstance(conf, Sequence):
        return (conf,) * len(names)
    default: float | None = None
    stored: dict[int, float] = {}
    explicit: dict[int, float] = {}
    for item in conf:
        name, _, value = item.rpartition("=")
        if item.lower().endswith(".json") or (not is_number(value) and Path(item).expanduser().is_dir()):
            if stored:
                raise YolocsError(f"--conf takes one metrics.json, and {item} is the second")
            stored = _read_best_thresholds(Path(item).expanduser(), names)
        elif not name:
            if default is not None:
                raise YolocsError(f"--conf has two defaults, {default:g} and {item}; name a class, as in car={item}")
            default = _parse_threshold(value, item)
        else:
            threshold = _parse_threshold(value, item)
            for index in _find_classes(name.strip(), names):
                if explicit.setdefault(index, threshold) != threshold:
                    raise YolocsError(f"--conf gives the class '{names[index]}' two thresholds")
    default = DETECT_CONFIDENCE if default is None else default
    return tuple(explicit.get(index, stored.get(index, default)) for index in range(len(names)))


def _parse_threshold(text: str, item: str) -> float:
    if not (is_number(text) and 0 <= float(text) <= 1):
        raise YolocsError(f"--conf takes a number from 0 to 1, CLASS=NUMBER or a metrics.json, not '{item}'")
    return float(text)


def _find_classes(name: str, names: Sequence[str]) -> list[int]:
    """Return the indices of the classes named `name`, or else `name` as an index."""
    if indices := [index for index, candidate in enumerate(names) if candidate == name]:
        return indices
    if name.isdecimal() and int(name) < len(names):
        return [int(name)]
    raise make_unknown_name_error("class", name, names)


def _read_best_thresholds(path: Path, names: Sequence[str]) -> dict[int, float]:
    """Return the `best_confidence` of each class in the metrics.json at `path`, by class index."""
    path = path / "metrics.json" if path.is_dir() else path
    try:
        per_class = json.loads(read_text(path))["per_class"]
        values = {name: str(scores["best_confidence"]) for name, scores in per_class.items()}
    except json.JSONDecodeError as error:
        raise YolocsError(f"--conf {path} is not valid JSON: {error}") from None
    except (KeyError, TypeError, AttributeError):
        raise YolocsError(f"--conf {path} is not a metrics.json from val or train: no best_confidence") from None
    # metrics.json appends the index to a name that several classes have.
    indices = {f"{name} ({index})": index for index, name in enumerate(names)} | {n: i for i, n in enumerate(names)}
    if unknown := [name for name in values if name not in indices]:
        raise YolocsError(f"--conf {path} belongs to another model: this one has no class '{unknown[0]}'")
    return {indices[name]: _parse_threshold(value, f"{name}={value}") for name, value in values.items()}
