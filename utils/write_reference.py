"""Write docs/reference/ from the declarations: the settings, the hyperparameters and the public names' docstrings."""

import ast
import inspect
import re
import textwrap
import typing
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import Field, fields
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import yolocs
from yolocs.cli import COMMANDS
from yolocs.config.hyp import Hyp
from yolocs.config.settings import Settings, get_item_type, get_value_type
from yolocs.io.sources import Frame
from yolocs.training.callbacks import BatchStart, EpochEnd, Run, RunStart

REFERENCE_DIRECTORY = Path(__file__).parents[1] / "docs/reference"
NOTICE = "<!-- Do not edit: `make format` writes this page from the source. -->"
RETURNED_CLASSES = (Run, Frame, RunStart, BatchStart, EpochEnd)
"""Classes that the API returns or passes to callbacks, and that users never construct."""
INTERNAL_MEMBERS = {
    "Detector": ("detect_frames", "build_predictor", "detect_decoded"),
    "Frame": ("stem", "file_name", "sequence"),
    "Head": ("decode", "merge_convs"),
}
"""Members that other packages of YOLOCS call, and users do not."""
HYP_FILES = {
    "`paper`, N and S": "hyp.scratch-low.yaml",
    "`paper`, M and L": "hyp.scratch-high.yaml",
    "`fast`": "hyp.fast.yaml",
    "`distill`": "hyp.distill.yaml",
}

COMMANDS_INTRO = """\
`yolocs train` and `python train.py` are the same command, and likewise `val`, `detect` and `export`. A flag may be
shortened to any unambiguous prefix. In Python, each flag is a keyword with underscores: `--batch-size 8` is
`batch_size=8`."""
HYP_INTRO = """\
Change these with `--hyp lr0=0.003`, or with a YAML file. The columns give the values in the bundled files. `fast` also
[trains on crops](../training.md#the-two-recipes), and lowers its learning rates for fine-tuning. A run
saves its values in `hyp.yaml`."""
PYTHON_INTRO = """\
[Python](../python.md) is the guide to these names. The examples assume this setup:

```python
import torch

import yolocs

detector = yolocs.Detector("best.pt")
found = detector("street.jpg")
```"""


def render_pages() -> dict[str, str]:
    """Return the Markdown of each reference page, by file name."""
    bodies = {
        "commands.md": ["# Commands and flags", COMMANDS_INTRO, *_render_commands()],
        "hyperparameters.md": ["# Hyperparameters", HYP_INTRO, _render_hyperparameters()],
        "python.md": ["# API reference", PYTHON_INTRO, *_render_api()],
    }
    return {name: "\n\n".join([NOTICE, *parts]) + "\n" for name, parts in bodies.items()}


def _render_commands() -> Iterator[str]:
    yield " · ".join(f"[{name}](#{name})" for name in COMMANDS)
    for name, (cls, _) in COMMANDS.items():
        yield from (f"## {name}", inspect.getdoc(cls) or "")
        yield _render_table(
            ["Flag", "Takes", "Default", "Meaning"], (_build_flag_row(cls, entry) for entry in fields(cls))
        )


def _build_flag_row(settings_class: type[Settings], entry: Field[Any]) -> list[str]:
    flags = ", ".join(f"`{settings_class.format_name(name)}`" for name in (entry.name, *entry.metadata["aliases"]))
    meaning, _, default_description = entry.metadata["help"].partition("; default: ")
    default = " ".join(map(str, entry.default)) if isinstance(entry.default, tuple) else entry.default
    default_text = "" if default in (None, "") or get_value_type(entry) is bool else f"`{default}`"
    return [flags, _describe_accepted_values(entry), default_description or default_text, meaning]


def _describe_accepted_values(setting_field: Field[Any]) -> str:
    value_type, metadata = get_value_type(setting_field), setting_field.metadata
    is_list, value_type = typing.get_origin(value_type) is tuple or metadata["per_class"], get_item_type(value_type)
    if typing.get_origin(value_type) is Literal:
        text = ", ".join(f"`{choice}`" for choice in typing.get_args(value_type) if choice)
    elif metadata["maximum"] is not None:
        text = f"{metadata['minimum']} to {metadata['maximum']}"
    elif metadata["minimum"] is not None:
        text = f"{metadata['minimum']} or more"
    else:
        text = {bool: "", str: "text", int: "an integer", float: "a number"}[value_type]
    return text + "; one or several" * is_list + (f"; alone, `{metadata['const']}`" if metadata["const"] else "")


def _render_hyperparameters() -> str:
    columns, rows = [Hyp.load(file).to_dict() for file in HYP_FILES.values()], []
    for entry in fields(Hyp):
        values = (f"{column[entry.name]:g}" for column in columns)
        rows.append([f"`{entry.name}`", *values, _describe_accepted_values(entry), entry.metadata["help"]])
    return _render_table(["Key", *HYP_FILES, "Range", "Meaning"], rows)


def _render_api() -> Iterator[str]:
    public = [getattr(yolocs, name) for name in yolocs.__all__]
    public.sort(key=inspect.isclass)
    yield " · ".join(f"[{item.__name__}](#{item.__name__.lower()})" for item in (*public, *RETURNED_CLASSES))
    for item in (*public, *RETURNED_CLASSES):
        name = item.__name__
        yield f"## {name}"
        if name in COMMANDS:
            callbacks = "callbacks=(), " if "callbacks" in inspect.signature(item).parameters else ""
            yield f"`yolocs.{name}({callbacks}**flags)`, with [the flags of `{name}`](commands.md#{name}) as keywords."
        elif inspect.isfunction(item) or name in ("Detector", "Tracker", "LineCounter", "ClassRows"):
            yield f"`yolocs.{name}{_format_signature(item)}`"
        yield _render_docstring(item)
        if inspect.isclass(item):
            yield from _render_members(item)


def _render_members(cls: type) -> Iterator[str]:
    attributes: dict[str, str] = {}
    methods = {}
    for owner in reversed([base for base in cls.__mro__ if base.__module__.startswith("yolocs.")]):
        attributes |= _read_attribute_docstrings(owner)
        for name, member in vars(owner).items():
            if (name.startswith("_") and name != "__call__") or name in INTERNAL_MEMBERS.get(cls.__name__, ()):
                continue
            if isinstance(member, property):
                attributes[name] = inspect.getdoc(member) or ""
            elif inspect.isfunction(member) or isinstance(member, classmethod):
                methods[name] = getattr(cls, name)
    if attributes:
        yield _render_table(["Attribute", "Meaning"], ([f"`{name}`", text] for name, text in attributes.items()))
    for name, method in methods.items():
        yield from (f"### `{cls.__name__}.{name}{_format_signature(method)}`", _render_docstring(method))


def _read_attribute_docstrings(cls: type) -> dict[str, str]:
    """Return the docstring of each field of `cls`. Python discards these, so they are parsed from the source."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(first.target): ast.literal_eval(second.value)
        for first, second in pairwise(definition.body)
        if isinstance(first, ast.AnnAssign) and isinstance(second, ast.Expr)
    }


def _format_signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    unannotated = [
        parameter.replace(annotation=parameter.empty) for parameter in parameters if parameter.name != "self"
    ]
    return str(inspect.Signature(unannotated))


def _render_docstring(item: Any) -> str:
    """Return the docstring of `item` as Markdown, with its `Example:` section as a code block."""
    text, _, example = inspect.cleandoc(item.__doc__).partition("\nExample:\n")
    text = re.sub(r"docs/(\w+\.md)", r"[\1](../\1)", text.strip())
    return f"{text}\n\n```python\n{textwrap.dedent(example)}\n```" if example else text


def _render_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)
    return "\n".join(["| " + " | ".join(header) + " |", "|---" * len(header) + "|", *lines])


if __name__ == "__main__":
    REFERENCE_DIRECTORY.mkdir(exist_ok=True)
    for name, text in render_pages().items():
        (REFERENCE_DIRECTORY / name).write_text(text, encoding="utf-8")
