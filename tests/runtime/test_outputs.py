"""No command destroys a user's file, and every output has a unique name."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.helpers import build_cli_environment, hash_directory, have_equal_weights, write_file
from support.media import SCENE, write_scene_image, write_scene_video
from support.training import read_results_csv, train_until_interrupt

import yolocs
from yolocs import YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.io.images.codec import read_image, write_image
from yolocs.io.text_outputs import make_crop_stem, make_output_stems
from yolocs.runtime import outputs
from yolocs.runtime.outputs import MANIFEST_NAME, OutputDirectory
from yolocs.runtime.run_directories import create_run_directory

SAVE_ALL = dict(conf=0.05, save_txt=True, save_crop=True, save_csv=True, save_jsonl=True)


def list_files(directory):
    return sorted(path for path in Path(directory).rglob("*") if path.is_file())


@pytest.fixture(params=["train", "val", "detect", "export", "check", "tune"])
def command(request, train_settings, trained_run, sample_directory):
    """A function that runs one command with all of its outputs enabled, into `out/`."""
    output_settings = dict(project=".", name="out", exist_ok=True)

    def export():
        if not os.path.lexists("out/model.pt"):
            write_file("out/model.pt", trained_run.best.read_bytes())
        yolocs.export(weights="out/model.pt", include=["pt2", "onnx", "openvino"])

    write_scene_image("in/a.png"), write_scene_video("in/clip.mp4", 2)
    return {
        "train": lambda: yolocs.train(**train_settings | dict(noplots=False, save_period=1), **output_settings),
        "val": lambda: yolocs.val(
            weights=trained_run.best,
            data=sample_directory,
            save_txt=True,
            save_json=True,
            report=True,
            **output_settings,
        ),
        "detect": lambda: yolocs.detect(
            weights=trained_run.best, source="in", **SAVE_ALL, save_dataset="voc", **output_settings
        ),
        "export": export,
        "tune": lambda: yolocs.tune(**train_settings | dict(epochs=1), trials=1, **output_settings),
        "check": lambda: yolocs.check(data=sample_directory, **output_settings),
    }[request.param]


def test_existing_paths_with_output_names_are_backed_up(command, capsys):
    command()
    written = [path for path in list_files("out") if path.name != "model.pt" and "tfevents" not in path.name]
    assert len(written) > 3
    for seed in range(2):
        rng, contents, link_targets = random.Random(seed), set(), {}
        if seed:  # round 1 modifies recorded outputs, and round 0 starts without a manifest
            written = [path for path in written if path.name != MANIFEST_NAME]
        else:
            shutil.rmtree("out")
        for index, path in enumerate(written):
            contents.add(content := f"the user's {seed} {index}".encode())
            path.parent.mkdir(parents=True, exist_ok=True)
            kind = rng.choice(["file", "link", "relative link", "hard link", "directory"])
            if kind != "file":
                path.unlink(missing_ok=True)
            if "link" in kind:
                link_targets[target := write_file(f"elsewhere/{seed}-{index}", content).absolute()] = content
                link = os.link if kind == "hard link" else os.symlink
                link(os.path.relpath(target, path.parent) if kind == "relative link" else target, path)
            else:
                write_file(path / "inside" if kind == "directory" else path, content)
        capsys.readouterr()
        command()
        assert contents <= {path.read_bytes() for path in list_files("out")}  # moved links keep their targets
        assert all(target.read_bytes() == content for target, content in link_targets.items())
        assert all(path.is_file() for path in written)
        assert [path.name for path in written if path.read_bytes() in contents] == []
        assert "moved to" in "".join(capsys.readouterr())


@pytest.mark.parametrize("command", ["val", "detect", "check", "export"], indirect=True)
def test_rerun_replaces_unmodified_outputs(command, capsys):
    command()
    first = list_files("out")
    command()
    assert list_files("out") == first
    output = "".join(capsys.readouterr())
    assert "moved" not in output
    assert output.count("replaces the earlier export") == (3 if Path("out/model.pt").exists() else 0)


def test_file_at_directory_path_and_stale_user_label_are_backed_up(trained_run):
    write_file("out/crops", "notes"), write_file("out/labels/blank.txt", "mine")
    write_image(Path("in/blank.png"), np.zeros_like(SCENE)), write_scene_image("in/a.png")
    yolocs.detect(
        weights=trained_run.best, source="in", **SAVE_ALL | dict(conf=0.2), project=".", name="out", exist_ok=True
    )
    assert sorted(path.read_text() for path in list_files(next(Path("out").glob("earlier-*")))) == ["mine", "notes"]
    assert os.listdir("out/labels") == ["a.txt"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else():
    directory = OutputDirectory(Path("out"))
    directory.write_text("a.txt", "whole")
    with pytest.raises(OSError, match="full"), directory.stage_file("a.txt") as path:  # noqa: PT012
        path.write_text("half")
        raise OSError("full")
    assert (sorted(os.listdir("out")), Path("out/a.txt").read_text()) == ([MANIFEST_NAME, "a.txt"], "whole")


def test_output_directory_inside_dataset_is_rejected(trained_run, train_settings, sample_directory):
    data = Path(shutil.copytree(sample_directory, "ds"))
    before, reuse = hash_directory(data), dict(project=".", name="ds", exist_ok=True)
    for call in (
        lambda: yolocs.detect(weights=trained_run.best, source="ds/images/val", save_txt=True, **reuse),
        lambda: yolocs.detect(weights=trained_run.best, source="ds/images/val", project="ds/images/val"),
        lambda: yolocs.val(weights=trained_run.best, data=data, save_txt=True, **reuse),
        lambda: yolocs.val(weights=trained_run.best, data=data, project="ds/labels", name="val", exist_ok=True),
        lambda: yolocs.train(**train_settings | dict(data=data), project="ds/images/train"),
    ):
        with pytest.raises(YolocsError, match="would lie among the images or labels"):
            call()
    assert hash_directory(data) == before


def test_labeling_in_place_is_rejected_once_a_label_is_edited(trained_run):
    settings = dict(weights=trained_run.best, source="ds/images", conf=0.05, save_txt=True, nosave=True)
    write_scene_image("ds/images/a.png")
    for _ in range(2):
        yolocs.detect(**settings, project=".", name="ds", exist_ok=True)
    write_file("ds/labels/a.txt", "0 .5 .5 .1 .1")
    with pytest.raises(YolocsError, match="would lie among the images or labels"):
        yolocs.detect(**settings, project=".", name="ds", exist_ok=True)


def test_source_linked_into_output_directory_is_rejected(trained_run):
    Path("a.png").symlink_to(write_scene_image("out/a.png"))
    with pytest.raises(YolocsError, match="overwrite their sources"):
        yolocs.detect(weights=trained_run.best, source="a.png", project=".", name="out", exist_ok=True)
    assert np.array_equal(read_image("a.png"), SCENE)


def test_frames_crops_and_images_have_distinct_names(trained_run):
    Path("in").mkdir(), write_scene_video("in/clip.mp4"), write_scene_image("in/clip_1.png")
    directory = yolocs.detect(weights=trained_run.best, source="in", **SAVE_ALL, nosave=True)
    labels = {path.stem: len(path.read_text().splitlines()) for path in directory.glob("labels/*")}
    assert labels.keys() == {"clip_1", *(f"clip_mp4_{frame}" for frame in range(1, 13))}
    crops = [path.name.split(".")[0] for path in directory.glob("crops/*/*")]
    assert {stem: crops.count(stem) for stem in crops} == labels
    assert list(directory.glob("crops/*/clip_mp4_1.crop2.jpg"))


def test_a_second_run_leaves_no_crops_of_the_first(trained_run):
    for conf in (0.01, 0.2):
        directory = yolocs.detect(
            weights=trained_run.best, source=write_scene_image(), **SAVE_ALL | dict(conf=conf), exist_ok=True
        )
    assert len(list(directory.glob("crops/*/*"))) == len((directory / "labels/a.txt").read_text().splitlines())


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_names_gives_distinct_outputs(seed):
    rng = random.Random(seed)
    endings, suffixes = ["", "", "_1", "_2", "_mp4", "_mp4_1", "_jpg", ".crop2", "_1.crop2"], [".jpg", ".png", ".mp4"]
    parts = (["", "x/", "a/"], ["a", "A", "x_a"], endings, suffixes)
    paths = sorted({"".join(map(rng.choice, parts)) for _ in range(25)})
    videos = [path.endswith(".mp4") for path in paths]
    names = [
        make_crop_stem(stem + frame, crop).lower()
        for stem, is_video in zip(make_output_stems(paths, videos), videos, strict=True)
        for frame in ([f"_{index}" for index in range(1, 30)] if is_video else [""])
        for crop in (1, 2)
    ]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("name", ["from-server.pt", "last.pt"])
def test_resume_outside_run_directory_creates_new_directory(train_settings, name):
    settings = train_settings | dict(epochs=3, val_period=1, project="server")
    uninterrupted = yolocs.train(**settings, name="unbroken")
    train_until_interrupt(14, **settings)
    for file_name in ("weights/best.pt", "hyp.yaml", "results.csv"):
        write_file(f"project/{file_name}", "mine")
    shutil.copy("server/exp/weights/last.pt", f"project/weights/{name}")
    before, resumed = hash_directory("project"), yolocs.train(resume=f"project/weights/{name}")
    assert (hash_directory("project"), resumed.folder) == (before, Path("runs/train/exp"))
    assert have_equal_weights(resumed.last, uninterrupted.last)
    assert read_results_csv(resumed.folder) == read_results_csv(uninterrupted.folder)
    assert yolocs.val(weights=resumed.best, noplots=True)["AP"] == pytest.approx(resumed.metrics["AP"], abs=1e-4)


def test_resuming_copied_final_checkpoint_writes_best_checkpoint(trained_run):
    resumed = yolocs.train(resume=shutil.copy(trained_run.last, "alone.pt"), noplots=True)
    assert have_equal_weights(resumed.best, trained_run.last)


@pytest.mark.parametrize("renamed", [False, True])
def test_later_results_survive_a_resume_from_an_early_epoch(train_settings, renamed):
    run = yolocs.train(**train_settings | dict(epochs=5, save_period=1, val_period=1))
    early = run.last.with_name("epoch1.pt")
    early = shutil.copy(early, run.last) if renamed else early
    before = hash_directory(run.folder)
    train_until_interrupt(7, resume=early)
    assert hash_directory(run.folder) == before
    assert load_checkpoint("runs/train/exp2/weights/last.pt").epoch == 2


def test_resume_backs_up_best_checkpoint_of_another_model(train_settings, trained_run):
    train_until_interrupt(8, **train_settings | dict(val_period=1, save_minutes=0))
    shutil.copy(trained_run.best, "runs/train/exp/weights/best.pt")
    resumed = yolocs.train(resume=True)
    assert have_equal_weights(resumed.best, resumed.last)
    assert have_equal_weights(next(resumed.folder.glob("earlier-*/weights/best.pt")), trained_run.best)


def test_every_command_runs_without_standard_streams(command, monkeypatch):
    """pythonw and windowed executables set them to None."""
    with monkeypatch.context() as patch:
        for name in ("stdin", "stdout", "stderr"):
            patch.setattr(sys, name, None)
        command()
    assert len(list_files("out")) > 3


@pytest.mark.parametrize("reuses_directory", [True, False])
def test_the_next_run_removes_only_a_dead_process_staging(reuses_directory):
    def run_and_list_leftovers():
        OutputDirectory(create_run_directory(".", "out", reuses_directory)).write_text("a.txt", "")
        shutil.rmtree("out2", ignore_errors=True)
        return sorted(set(os.listdir("out")) - {MANIFEST_NAME, "a.txt"})

    code = """
from pathlib import Path
from yolocs.runtime.outputs import OutputDirectory
with OutputDirectory(Path("out")).stage_file("half.txt") as path:
    path.touch(), print(flush=True), input()
"""
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], env=build_cli_environment(), **pipes) as process:
        process.stdout.readline()
        run_and_list_leftovers()
        assert len(list(Path("out").glob("*/half.txt"))) == 1
        process.kill()
    assert run_and_list_leftovers() == []


@pytest.fixture
def open_names(monkeypatch):
    """The names of files that another program has open. As on Windows, they cannot be replaced, moved or deleted."""
    names = set()

    def wrap_with_lock_check(function):
        def call_unless_open(*paths, **options):
            if any(
                Path(path).name in names and Path(path).parent.suffix != ".partial" for path in paths if not options
            ):
                raise PermissionError(13, "The file is being used by another process")
            return function(*paths, **options)

        return call_unless_open

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, wrap_with_lock_check(getattr(os, name)))
    monkeypatch.setattr(outputs, "REPLACE_RETRY_SECONDS", (0.001,))
    return names


def train_with_open_file(settings, open_names, name, epochs):
    """Train while the file `name` is open from the end of one of `epochs` until the end of another epoch."""

    class OpenFile(yolocs.Callback):
        def on_epoch_end(self, epoch):
            (open_names.add if epoch.epoch in epochs else open_names.discard)(name)

    return yolocs.train(**settings | dict(epochs=5, val_period=1), callbacks=[OpenFile()])


@pytest.mark.parametrize(
    ("epochs", "names"), [(range(3), ["results.csv"]), (range(5), ["results.csv", "results.new.csv"])]
)
def test_training_continues_while_results_are_open_elsewhere(train_settings, open_names, epochs, names, capsys):
    run = train_with_open_file(train_settings, open_names, "results.csv", epochs)
    assert sorted(path.name for path in run.folder.rglob("results*")) == names
    assert len((run.folder / names[-1]).read_text().splitlines()) == 1 + 5
    assert capsys.readouterr().err.count("results.csv is out of date") == 1


def test_no_version_of_an_open_file_is_lost(open_names):
    write_file("out/a.csv", "the user's"), write_file("out/a.new.csv", "an earlier run's")
    open_names.add("a.csv")
    output_directory = OutputDirectory(Path("out"))
    for text in ("first", "second"):
        output_directory.write_text("a.csv", text)
    assert output_directory.get_latest_path("a.csv").read_text() == "second"
    with OutputDirectory(Path("out")).write_in_place("a.csv") as path:
        path.write_text("log")
    open_names.clear()
    output_directory.retry_replacements()
    contents = sorted(path.read_text() for path in Path("out").rglob("*.csv"))
    assert (Path("out/a.csv").read_text(), contents) == ("second", ["an earlier run's", "log", "second", "the user's"])


def test_an_open_checkpoint_loses_no_epoch(train_settings, open_names):
    run = train_with_open_file(train_settings, open_names, "last.pt", range(5))
    assert (load_checkpoint(run.last).epoch, load_checkpoint(run.last.with_name("last.new.pt")).epoch) == (0, 4)
