"""A command line in Ultralytics' style gives the equivalent command, and YOLOCS's own syntax is left unchanged."""

import os
import random
import re
import shlex
import zipfile

import pytest
from support.helpers import ROOT, write_file

import yolocs
from yolocs import YolocsError
from yolocs.cli import COMMANDS, parse_command, run_command
from yolocs.config.command_settings import TrainConfig
from yolocs.config.hyp import HypOverrides
from yolocs.config.ultralytics import HYPERPARAMETERS, get_keyword_hint


def translate_command(arguments):
    """Return the suggested command's arguments, after checking that they are valid, and the whole message."""
    with pytest.raises(YolocsError, match="equivalent") as error:
        run_command(shlex.split(arguments) if isinstance(arguments, str) else arguments)
    suggestion = shlex.split(re.search(r"^  yolocs (.*)", str(error.value), re.MULTILINE)[1])
    COMMANDS[suggestion[0]][0].from_dict(parse_command(suggestion))
    return suggestion, str(error.value)


def test_documented_equivalents_are_suggested():
    rows = re.findall(r"\| `yolo (.*?)` \| `yolocs (.*?)` \|", (ROOT / "docs/from-ultralytics.md").read_text("utf-8"))
    assert len(rows) > 5
    for original, expected in rows:
        assert translate_command(original)[0] == expected.split()
    assert not os.listdir()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("task=detect mode=val model=a.pt batch=8", "val --weights a.pt --batch 8"),
        ("detect mode=train epochs = 3, imgsz=[480,640]", "train --epochs 3 --imgsz 640"),
        ("model=a.pt source=0", "detect --weights a.pt --source 0"),
        ("predict --source a.jpg --conf 0.3 cat=0.5", "detect --source a.jpg --conf 0.3 cat=0.5"),
        ("track", "detect --track"),
        ("detect predict classes=[0, 2] half save=True show_conf=false", "detect --classes 0 2 --half --hide-conf"),
        ("train --data a b epochs=3", "train --data a b --epochs 3"),
        (
            "train --model a.pt --lr0 0.01 --box=0.1 --nbs 8",
            "train --weights a.pt --hyp lr0=0.01 box=0.1 nominal_batch=8",
        ),
        ("train --cfg yolov8m.yaml", "train --cfg yolocs-m.yaml"),
        ("train --weights=yolov5su.pt", "train --weights=yolox_s.pth"),
        ("train model=yolo26l pretrained=False", "train --cfg yolocs-l.yaml"),
        ("train model=yolov5s.pt device=[0,1] cache=False", "train --weights yolov5s.pt --device 0,1 --cache off"),
        ("train optimizer=auto resume=False freeze=None cos_lr=1 amp=False", "train --cos-lr --noamp"),
        ("train epochs=50 close_mosaic=10", "train --epochs 50 --hyp no_mosaic_share=0.2"),
        ("val task=test --model=a.pt", "val --task test --weights a.pt"),
        ("export quantize=8 --format onnx", "export --int8 --include onnx"),
        ("compare yolo11n.pt b.pt data=d", "compare --weights yolo11n.onnx b.pt --data d"),
    ],
)
def test_equivalent_command_is_suggested(line, expected):
    assert translate_command(line)[0] == expected.split()


def test_every_hyperparameter_flag_becomes_a_hyp_pair():
    for key in HYPERPARAMETERS:
        suggestion, _ = translate_command(["train", f"--{key.replace('_', '-')}", "1"])
        assert suggestion == ["train", "--hyp", f"{key}=1"]
    suggestion, _ = translate_command("train --hyp mosaic=0 --lr0 0.5")
    assert HypOverrides.from_arguments(parse_command(suggestion)["hyp"]).values == {"mosaic": "0", "lr0": "0.5"}


def test_omitted_arguments_are_explained():
    suggestion, message = translate_command("train epohcs=3 dfl=1.5 box=7.5 batch=0.7 cfg=default.yaml seed=1")
    assert suggestion == ["train", "--seed", "1"]
    assert re.findall(r"(\w+) is omitted: ", message) == ["epohcs", "dfl", "box", "batch", "cfg"]
    assert "did you mean 'epochs'?" in message


def test_values_survive_quoting():
    rng = random.Random(0)
    for _ in range(50):
        source = rng.choice("-a$~") + "".join(rng.choices("ab '\"$&;*?=\\#é(,", k=8)) + ".jpg"
        suggestion, _ = translate_command(["predict", f"source={source}"])
        assert parse_command(suggestion) == {"source": source}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("segment train data=d", "no segment task"),
        ("task=pose mode=val", "no pose task"),
        ("train model=yolov8n-obb.pt", "not a detection model"),
        ("mode=trian", "did you mean 'train'"),
        ("train mode=val", "not both train and val"),
        ("val model=yolov8n.yaml", "needs trained weights"),
        ("export model=yolo11n.pt", "run `yolo export model=yolo11n.pt format=onnx`"),
    ],
)
def test_command_without_equivalent_gives_cause(line, message):
    with pytest.raises(YolocsError, match=message):
        run_command(line.split())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("train --hyp lr0=0.1 mosaic=0 --name epochs=3", {"hyp": ["lr0=0.1", "mosaic=0"], "name": "epochs=3"}),
        ("detect --conf 0.3 scale=0.5 --source mode=val", {"conf_thres": ["0.3", "scale=0.5"], "source": "mode=val"}),
        ("detect --classes train half show", {"classes": ["train", "half", "show"]}),
        ("train --data a split=val", {"data": ["a", "split=val"]}),
        ("train --weights yolov8n.pt --cfg yolov5s.yaml", {"weights": "yolov8n.pt", "cfg": "yolov5s.yaml"}),
        ("compare a runs/b --data d", {"weights": ["a", "runs/b"], "data": "d"}),
        ("compare --data d a.pt --weights=b c.onnx", {"weights": ["a.pt", "b", "c.onnx"], "data": "d"}),
    ],
)
def test_own_syntax_is_unchanged(line, expected):
    write_file("split=val/a.txt", ""), write_file("yolov8n.pt", "not from Ultralytics")
    assert parse_command(line.split()) == expected


def test_model_files_are_recognized_by_content():
    with zipfile.ZipFile("my best.pt", "w") as archive:
        archive.writestr("best/data.pkl", b"\x80\x02cultralytics.nn.tasks\nDetectionModel\n.")
    suggestion, message = translate_command(["val", "--weights", "my best.pt"])
    assert suggestion == ["val", "--weights", "my best.onnx"]
    assert "  yolo export 'model=my best.pt' format=onnx\n" in message
    for content in ("scales: {n: [1, 1, 64]}", "head: [[[1, 2], 1, Detect, [nc]]]"):
        path = write_file("mine.yaml", content)
        assert translate_command("train --cfg mine.yaml")[0] == ["train", "--cfg", "yolocs-n.yaml"]
        with pytest.raises(YolocsError, match=r"ultralytics package.*--cfg yolocs-n\.yaml"):
            yolocs.train(cfg=path, data="sample")
    with pytest.raises(YolocsError, match=r"Run `yolo export model=yolov8n\.pt format=onnx`"):
        yolocs.Detector("yolov8n.pt")


def test_keyword_hints():
    assert "use weights='a.pt'" in get_keyword_hint(TrainConfig, "model", "a.pt")
    assert "use hyp={'lr0': 0.01}" in get_keyword_hint(TrainConfig, "lr0", 0.01)
    assert "use noamp=True" in get_keyword_hint(TrainConfig, "amp", False)
    assert get_keyword_hint(TrainConfig, "epoch", 3) is None
