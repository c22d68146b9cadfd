"""Flag parsing, error messages, exit statuses, `info`, `check` and the wheel's contents."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.helpers import (
    ROOT,
    build_cli_environment,
    hash_directory,
    run_cli,
    write_file,
    write_image_file,
    write_yolo_dataset,
)

import yolocs
from yolocs import YolocsError
from yolocs.cli import COMMANDS, run_command
from yolocs.cli.flags import parse_flags
from yolocs.runtime.run_directories import create_run_directory, find_latest_checkpoint


def parse_command_line(name, line):
    settings_class = COMMANDS[name][0]
    return settings_class.from_dict(parse_flags(settings_class, name, line.replace("''", "").split(" ")))


def test_yolov5_command_lines_are_parsed():
    train = parse_command_line(
        "train", "--data coco.yaml --epochs 300 --weights '' --cfg yolov5n.yaml --batch-size -1 --img 320 --cache"
    )
    assert (train.weights, train.batch_size, train.imgsz, train.cache) == ("", -1, 320, "ram")
    train = parse_command_line("train", "--batch=8 --freeze 0 1 --opt adamw --resume --label_smoothing 1e-1 --epoch 3")
    assert (train.freeze, train.optimizer, train.resume, train.label_smoothing) == ((0, 1), "AdamW", "newest", 0.1)
    val = parse_command_line("val", "--img 640 --conf 0.001 --iou 0.65 --task speed --batch 1 --half")
    assert (val.conf_thres, val.iou_thres, val.half) == (0.001, 0.65, True)
    detect = parse_command_line(
        "detect", "--weight a.pt --source 0 --img-size 480 640 --classes 0 2 --agnostic --save-txt"
    )
    assert (detect.imgsz, detect.classes, detect.agnostic_nms) == ((480, 640), ("0", "2"), True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian", "did you mean 'train'"),
        ("train --epohcs 3", "unknown flag '--epohcs'; did you mean '--epochs'"),
        ("train --epochs many", "--epochs must be an integer of at least 1, not 'many'"),
        ("train --epochs", "expected one argument"),
        ("train --no", "could be"),
        ("train --evolve 10", "not supported"),
        ("train --cfg yolocs-z.yaml", "unknown model file 'yolocs-z.yaml'"),
        ("train --data nowhere", "dataset nowhere not found"),
        ("train --data sample --hyp nowhere.yaml", "unknown hyperparameter file"),
        ("train --device 0", "sees 0 CUDA GPUs"),
        ("train --resume", "no run under runs/train/ has a last.pt"),
        ("train --cfg yolocs-n.yaml", r"needs a download of about 20\.\d GB.*--data coco.yaml"),
        ("val", "train first"),
        ("val --conf 2", "from 0 to 1"),
        ("val --weights a.pt b.pt", "ensembles are not supported"),
        ("val --task study", "not supported"),
        ("detect --source nowhere.jpg", "source nowhere.jpg not found"),
        ("export --include coreml", "not supported"),
    ],
)
def test_invalid_command_raises_error_and_creates_no_run(line, message):
    with pytest.raises(YolocsError, match=message):
        run_command(line.split())
    assert not os.listdir()


def test_directory_named_sample_is_not_silently_ignored():
    with pytest.raises(YolocsError, match=r"write \./sample"):
        yolocs.train(data=str(write_yolo_dataset(root="sample").parent))


def test_misspelled_keyword_or_hyperparameter_gets_suggestion():
    with pytest.raises(YolocsError, match="did you mean 'epochs'"):
        yolocs.train(epoch=3)
    with pytest.raises(YolocsError, match=r"hyp.yaml: .*did you mean 'mosaic'"):
        yolocs.train(data="sample", hyp=write_file("hyp.yaml", "mosiac: 0"))


def test_user_error_sets_exit_status_without_traceback():
    process = run_cli("train", "--data", write_yolo_dataset("0 .5 .5 .2"))
    assert process.returncode == 1
    assert "set/labels/train/a.txt:1: " in process.stderr
    assert "Traceback" not in process.stderr


@pytest.mark.parametrize("script", ["train", "val", "detect", "export"])
def test_help_does_not_import_torch(script):
    arguments = [sys.executable, "-X", "importtime", ROOT / f"{script}.py", "--help"]
    process = subprocess.run(arguments, capture_output=True, text=True, check=True, env=build_cli_environment())
    assert "--weights" in process.stdout
    assert "yolocs.cli" in process.stderr
    assert "torch" not in process.stderr


def test_info_reports_parameters_gflops_and_layers(capsys):
    run_command(["info", "--cfg", "models/yolocs-n.yaml", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (report["parameters"], round(report["gflops"], 2), len(report["layers"])) == (2_689_541, 5.97, 25)


def test_runs_are_numbered_and_latest_checkpoint_skips_sample_and_trials():
    directories = [create_run_directory("runs/train", "exp", False) for _ in range(3)]
    assert [directory.name for directory in directories] == ["exp", "exp2", "exp3"]
    for mtime, (directory, data) in enumerate(zip(directories, ("mine", "mine", "sample"), strict=True)):
        write_file(directory / "opt.yaml", f"data: {data}")
        os.utime(write_file(directory / "weights/best.pt", ""), (mtime, mtime))
    write_file("runs/tune/exp/search.json", "{}"), write_file("runs/tune/exp/trial0/weights/best.pt", "")
    write_file("runs/train/exp/earlier-20270101-120000/weights/best.pt", "")
    assert find_latest_checkpoint("best.pt").parts[2] == "exp2"


def test_check_reports_duplicates_tiny_objects_and_same_errors_as_training():
    data = write_yolo_dataset("0 .5 .5 .2 .4\n1 .5 .5 .002 .4")
    (
        write_image_file("set/images/train/b.jpg", seed=1),
        write_image_file("set/images/val/smaller.jpg", 120, 60, seed=1, quality=40),
    )
    write_image_file("set/images/train/c.jpg"), write_file("set/labels/train/c.txt", "\n7 .5 .5 .2 .2")
    before, process = hash_directory("set"), run_cli("check", "--data", data, "--json")
    report = json.loads(process.stdout)
    (error,) = report["errors"]
    assert (process.returncode, Path(error["file"]).name, error["line"]) == (1, "c.txt", 2)
    assert (report["splits"]["train"]["counts"]["tiny"], report["splits"]["val"]["counts"]["near_duplicate"]) == (1, 1)
    assert {"labels.jpg", "train_labels.jpg", "val_labels.jpg"} <= set(os.listdir(report["folder"]))
    assert hash_directory("set") == before
    with pytest.raises(YolocsError, match=f"c.txt:2: {error['cause']}"):
        yolocs.train(data=data)


def test_check_finds_bccds_two_zero_size_boxes(real_data):
    report = yolocs.check(data=real_data / "bccd", noplots=True)
    issues = [issue for split in report["splits"].values() for issue in split["notes"] if issue["kind"] == "zero_size"]
    assert (report["errors"], sorted(Path(issue["file"]).stem[-3:] for issue in issues)) == ([], ["338", "343"])


def test_wheel_contains_only_package_and_bundled_files():
    for name in ("yolocs", "models", "data/hyps"):
        shutil.copytree(ROOT / name, f"checkout/{name}")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", "data/coco.yaml"):
        shutil.copy(ROOT / name, f"checkout/{name}")
    write_file("checkout/data/private.yaml", "train: mine"), write_file("checkout/models/mine.pt", "")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd="checkout", check=True)
    with zipfile.ZipFile(next(Path("checkout/dist").glob("*.whl"))) as wheel:
        wheel.extractall("site")
    assert [name for name in os.listdir("site") if not name.endswith(".dist-info")] == ["yolocs"]
    bundled = {path.relative_to("site/yolocs/shipped") for path in Path("site/yolocs/shipped").rglob("*.*")}
    patterns = ("models/yolo*.yaml", "data/coco.yaml", "data/hyps/hyp.*.yaml")
    assert bundled == {path.relative_to(ROOT) for pattern in patterns for path in ROOT.glob(pattern)}
    code = "from yolocs.config.hyp import *; print(find_yaml('hyp.fast', 'data/hyps', ''))"
    process = subprocess.run([sys.executable, "-c", code], cwd="site", capture_output=True, text=True, check=True)
    assert "site/yolocs/shipped/data/hyps" in process.stdout
