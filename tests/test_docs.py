"""The manual's examples run, its links resolve, its quoted messages exist, and its reference is up to date."""

import ast
import inspect
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support.helpers import ROOT, write_file
from support.media import BOXES, SCENE, write_scene_video

import yolocs
from utils import write_reference
from yolocs.cli import COMMANDS, parse_command, run_command
from yolocs.io.images.codec import write_image
from yolocs.nn import registry
from yolocs.ops.boxes import box_iou

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def read_page(page):
    return (ROOT / page).read_text(encoding="utf-8")


def extract_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", read_page(page), re.DOTALL)


def extract_anchors(page):
    """Return the anchors that GitHub generates from the headings of `page`."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", read_page(page), flags=re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture
def example_files(trained_run):
    """Write the checkpoint, image and video that the examples open."""
    shutil.copy(trained_run.best, "best.pt")
    write_image(Path("street.jpg"), SCENE)
    write_scene_video("street.mp4")


def run_example(heading):
    """Execute the first Python block under `heading` in docs/python.md, and return its global variables."""
    code = re.search(rf"## {heading}\n.*?```python\n(.*?)```", read_page("docs/python.md"), re.DOTALL)[1]
    exec(code.replace('"path/to/yolocs"', repr(str(ROOT))), variables := {})
    return variables


def test_tutorial_runs_on_sample_dataset(capsys):
    """Run the commands as committed, except that training has fewer epochs and a smaller image size."""
    for line in "".join(extract_code_blocks("docs/tutorial.md", "sh")).splitlines():
        program, *arguments = shlex.split(line)
        overrides = ["--epochs", "2", "--img", "128"] if arguments[0] == "train" else []
        {"yolocs": run_command, "cp": lambda paths: shutil.copy(*paths)}[program](arguments + overrides)
    capsys.readouterr()
    (program,) = extract_code_blocks("docs/tutorial.md", "python")
    exec(program, {})
    assert re.fullmatch(r"(\w+ 0\.\d\d at \(\d+, \d+\)\n){1,3}", capsys.readouterr().out)
    documented_paths = set(re.findall(r"runs/[\w/.]*\w", read_page("docs/tutorial.md")))
    assert len(documented_paths) > 5
    assert [path for path in (*documented_paths, "boxes.jpg") if not Path(path).exists()] == []


@pytest.mark.parametrize("heading", ["Detections", "torch.hub"])
def test_example_detects_objects(example_files, heading):
    boxes = run_example(heading)["table"][["xmin", "ymin", "xmax", "ymax"]].to_numpy()
    assert box_iou(BOXES, boxes).max() > 0.5


def test_tracking_example_keeps_ids(example_files):
    variables = run_example("Tracking")
    assert variables["frame"].number == 12
    assert 0 < variables["detections"].tracker_id.max() <= len(variables["detections"])  # no object got a second id


def test_reference_is_up_to_date():
    committed = {page.name: read_page(page) for page in write_reference.REFERENCE_DIRECTORY.iterdir()}
    assert committed == write_reference.render_pages(), "run `make format`"


def test_reference_describes_every_name():
    for name in yolocs.__all__:
        assert "Example:" in inspect.getdoc(getattr(yolocs, name)) or name == "Head", name  # Head has a page
    for page in write_reference.REFERENCE_DIRECTORY.iterdir():
        assert "|  |\n" not in read_page(page), f"{page.name} has a table row with an empty description"


def test_reference_examples_run(example_files, train_settings, monkeypatch):
    """Run every example, with training limited to one epoch of a tiny model."""
    shutil.copytree(train_settings["data"], "my-dataset")
    write_file("my_blocks.py", "")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(registry, "BLOCKS", dict(registry.BLOCKS))
    minimal = dict(cfg=train_settings["cfg"], imgsz=64, epochs=1, noplots=True)
    command_overrides = {"train": minimal, "tune": minimal | dict(trials=1), "distill": minimal | dict(imgsz=128)}
    for name, overrides in command_overrides.items():
        command = getattr(yolocs, name)
        monkeypatch.setattr(
            yolocs, name, lambda command=command, overrides=overrides, **kwargs: command(**kwargs | overrides)
        )
    preamble, *examples = extract_code_blocks("docs/reference/python.md", "python")
    exec(preamble, variables := {})
    assert len(examples) > 20
    for example in examples:
        exec(example, dict(variables))


def test_every_documented_command_parses():
    pattern = rf"(?:python |yolocs )({'|'.join(COMMANDS)})\b(?:\.py)?([^`#\n]*)"
    lines = [line for page in PAGES for line in re.findall(pattern, read_page(page))]
    assert len(lines) > 40
    for name, flags in lines:
        if "--help" not in flags:
            COMMANDS[name][0].from_dict(parse_command([name, *shlex.split(flags)]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    prose = re.sub(r"```.*?```", "", read_page(page), flags=re.DOTALL)
    for target, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in extract_anchors(linked), f"{target}#{anchor}"


def render_string_literals(node):
    """Yield each string literal and f-string under `node`, with "…" in place of each interpolated value.

    Docstrings are skipped, since no command prints them.
    """
    match node:
        case ast.Expr(value=ast.Constant()):
            return
        case ast.Constant(value=str(text)):
            yield text
        case ast.JoinedStr(values=parts):
            yield "".join(part.value if isinstance(part, ast.Constant) else "…" for part in parts)
    for child in ast.iter_child_nodes(node):
        yield from render_string_literals(child)


def find_missing_messages(messages, source_paths):
    """Return the `messages` that occur in no string literal of `source_paths`. In a message, "…" matches any text."""
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in source_paths)
    # One literal per line, so that a match cannot span two literals.
    literals = "\n".join(literal.replace("\n", " ") for tree in trees for literal in render_string_literals(tree))
    return [message for message in messages if not re.search(".+".join(map(re.escape, message.split("…"))), literals)]


def test_missing_messages_are_detected():
    source = write_file("module.py", '"""in a docstring"""\nprint(f"needs {size} GB" " more", "less")  # in a comment')
    missing = ["in a docstring", "in a comment", "needs … MB more", "needs … less"]
    assert find_missing_messages(["needs … GB more", "less", *missing], [Path(source)]) == missing


def test_troubleshooting_messages_exist_in_source():
    page = read_page("docs/troubleshooting.md")
    messages = re.findall(r"^\| `([^`]+)` \|", page, re.MULTILINE)
    assert len(messages) == page.count("\n| ") - page.count("\n| Message |") > 40
    assert find_missing_messages(messages, (ROOT / "yolocs").rglob("*.py")) == []
