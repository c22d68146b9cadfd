"""Tests that mutated and oversized files either load or raise YolocsError, and never another exception."""

import json
import random
import struct
import zlib

import pytest
from support.helpers import (
    TINY_MODEL_YAML,
    format_voc_xml,
    load_dataset_split,
    write_coco_json,
    write_file,
    write_image_file,
    write_yolo_dataset,
)

from yolocs import YolocsError
from yolocs.config.hyp import Hyp
from yolocs.nn.model import Model
from yolocs.nn.model_config import ModelConfig

REPLACEMENT_TOKENS = (
    *(b"", b"\0", b"\xff", b"\n", b" "),
    *b', - [ ] { } < > " : &a *a ? null true NaN 1e999 -1 0 0.5'.split(),
    *(b"9" * 30, b"[]", b"{}", b'"x"', b"[[1]]", b"!!python/none"),
)


def mutate_bytes(data, rng):
    """Return `data` with one to three random spans replaced by elements of `REPLACEMENT_TOKENS`."""
    for _ in range(rng.randint(1, 3)):
        start = stop = rng.randrange(len(data) + 1)
        if rng.random() < 0.6:  # Replace a whole word or number.
            while start and data[start - 1 : start].isalnum():
                start -= 1
            while data[stop : stop + 1].isalnum():
                stop += 1
        else:
            stop += rng.randrange(6)
        data = data[:start] + rng.choice(REPLACEMENT_TOKENS) + data[stop:]
    return data


def write_voc_input():
    write_image_file("set/a.jpg")
    write_file("set/data.yaml", "train: .\nval: .")
    return write_file("set/a.xml", format_voc_xml([("cat", (1, 2, 30, 40), "<difficult>0</difficult>")] * 2))


def write_coco_input():
    write_image_file("set/a.jpg")
    write_file("set/data.yaml", "train: .\nval: .\nannotations: {train: a.json, val: a.json}")
    annotations = [(1, 3, (1, 2, 30, 40), {"segmentation": [[1, 2, 30, 2, 30, 40]]}), (1, 4, (5, 5, 9, 9), {})]
    return write_coco_json("set/a.json", [(1, "a.jpg")], annotations, {3: "cat", 4: "dog"})


def write_labelme_input():
    write_image_file("set/a.jpg")
    write_file("set/data.yaml", "train: .\nval: .")
    shapes = [("rectangle", [[1, 2], [30, 40]]), ("polygon", [[1, 2], [30, 2], [9, 9]]), ("circle", [[9, 9], [9, 12]])]
    shapes = [{"label": "cat", "points": points, "shape_type": kind, "group_id": 1} for kind, points in shapes]
    return write_file("set/a.json", json.dumps({"shapes": shapes, "imageWidth": 200, "imageHeight": 100}))


def write_cvat_input():
    write_image_file("set/a.jpg")
    write_file("set/data.yaml", "train: .\nval: .")
    shapes = '<box label="a" xtl="1" ytl="2" xbr="30" ybr="40" rotation="5"/><polygon label="b" points="1,2;30,2;9,9"/>'
    return write_file(
        "set/a.xml", f'<annotations><image name="a.jpg" width="200" height="100">{shapes}</image></annotations>'
    )


def write_csv_input():
    write_image_file("set/a.jpg")
    write_file("set/data.yaml", "train: .\nval: .")
    return write_file(
        "set/a.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\n" + "a.jpg,200,100,cat,1,2,30,40\n" * 2
    )


def write_yolo_input():
    write_yolo_dataset("0 0.5 0.5 0.2 0.4\n1 0 0 0.5 0 0.5 1\n")
    return write_file("set/labels/val/a.txt", "0 0.5 0.5 0.2 0.4\n1 0 0 0.5 0 0.5 1\n")


def write_list_input():
    write_file(write_yolo_dataset(), "train: list.txt\nval: images/val\nnc: 2")
    return write_file("set/list.txt", "./images/train/a.jpg\nimages/val/a.jpg\n")


def load_and_validate_dataset(_):
    """Load the dataset in `set/`, and assert that its boxes and classes are within range."""
    dataset = load_dataset_split("set/data.yaml", "val")
    assert (dataset.boxes >= 0).all()
    assert (dataset.boxes <= [200, 100, 200, 100]).all()
    assert (dataset.boxes[:, 2:] > dataset.boxes[:, :2]).all()
    assert set(dataset.classes) <= set(range(len(dataset.names)))


@pytest.mark.parametrize(
    ("write_input", "load"),
    [
        (write_yolo_input, load_and_validate_dataset),
        (write_list_input, load_and_validate_dataset),
        (write_voc_input, load_and_validate_dataset),
        (write_coco_input, load_and_validate_dataset),
        (write_labelme_input, load_and_validate_dataset),
        (write_cvat_input, load_and_validate_dataset),
        (write_csv_input, load_and_validate_dataset),
        (lambda: write_yolo_dataset(names="{0: cat, 1: dog}\nnc: 2\npath: ."), load_and_validate_dataset),
        (lambda: write_file("hyp.yaml", "lr0: 0.01\nmosaic: 1\nanchors: 3\n"), lambda file: Hyp.load(str(file))),
        (lambda: write_file("model.yaml", TINY_MODEL_YAML), lambda file: Model(ModelConfig.load(file))),
    ],
    ids=["label", "list", "xml", "json", "labelme", "cvat", "csv", "dataset yaml", "hyp yaml", "model yaml"],
)
def test_mutated_file_loads_or_raises_yolocs_error(write_input, load):
    file, rng, error_count = write_input(), random.Random(0), 0
    original = file.read_bytes()
    load(file)
    for _ in range(150):
        file.unlink()  # Truncating an existing file makes ext4 flush it to disk, which is slow.
        file.write_bytes(mutate_bytes(original, rng))
        try:
            load(file)
        except YolocsError:
            error_count += 1
    assert 0 < error_count < 150


def make_oversized_png():
    """Return a PNG whose header declares 169 megapixels, with no pixel data."""
    header = b"IHDR" + struct.pack(">IIBBBBB", 13_000, 13_000, 8, 2, 0, 0, 0)
    chunks = [
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, b"IDAT", b"IEND")
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("write_input", "file", "content", "message"),
    [
        (write_yolo_dataset, "set/data.yaml", ALIAS_BOMB, "aliases .* over the limit"),
        (write_yolo_dataset, "set/data.yaml", "a: " + "[" * 40 + "]" * 40, "nesting is over the limit"),
        (write_yolo_dataset, "set/data.yaml", "a: " + "[" * 100_000, "nesting"),
        (write_yolo_dataset, "set/images/val/b.png", make_oversized_png(), "160 megapixels"),
        (write_yolo_dataset, "set/labels/val/a.txt", "0 .5 .5 .1 .1\n" * 20_001, "over the limit of 20,000"),
        (write_yolo_dataset, "set/labels/val/a.txt", "x\n" * 10**6, "over the limit of 20,000"),
        (write_yolo_dataset, "set/labels/val/a.txt", 1 << 26, "over the limit of 32 MiB"),
        (write_yolo_dataset, "set/data.yaml", "train: images/train\nnc: 65537", "from 1 to 65,536"),
        (
            write_yolo_dataset,
            "set/labels/val/classes.txt",
            "a\n" * 65_537,
            "65,537 classes are over the limit of 65,536",
        ),
        (write_coco_input, "set/a.json", "[" * 100_000, "nesting .* over the limit"),
        (write_list_input, "set/list.txt", "x\n" * 10**6, "nor were 20,000 others"),
        (write_coco_input, "set/a.json", 1 << 32, "over the limit of 2,048 MiB"),
        (write_voc_input, "set/a.xml", "<annotation>" + "<a>" * 600_000, "over the limit of 500,000"),
        (write_voc_input, "set/a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotation/>', "entity declarations"),
        (write_yolo_dataset, "set/labels/val/a.txt", "0 .5 .5 .1 .1".encode("utf-16"), "save the file as UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_input_over_limit_is_rejected(write_input, file, content, message):
    write_input()
    if isinstance(content, int):
        with open(file, "wb") as sparse:
            sparse.truncate(content)
    else:
        write_file(file, content)
    with pytest.raises(YolocsError, match=message):
        load_dataset_split("set/data.yaml")
