"""Builds small test inputs, and runs the command line."""

import contextlib
import hashlib
import http.server
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import PIL.Image
import torch

from yolocs.config.command_settings import TrainSettings
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.splits import load_splits

ROOT = Path(__file__).resolve().parents[2]
TINY_MODEL_YAML = """
nc: 5
anchors: [[10, 10, 14, 18, 18, 14], [24, 24, 28, 36, 36, 28], [48, 48, 56, 72, 72, 56]]
backbone:
  - [-1, 1, Conv, [16, 6, 2, 2]]
  - [-1, 1, Conv, [24, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, DCFS, [32]]
  - [-1, 1, Conv, [48, 3, 2]]
  - [-1, 1, C3, [48]]
  - [-1, 1, Conv, [48, 3, 2]]
head:
  - [5, 1, nn.Upsample, [None, 2, 'nearest']]
  - [[-1, 3], 1, Concat, [1]]
  - [-1, 1, Conv, [32]]
  - [[9, 5, 6], 1, ADH, [nc, anchors]]
"""


def write_file(path, content):
    """Write the text or bytes `content` to `path`, creating its parent directories, and return the path."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_image_file(path, width=200, height=100, seed=None, **options):
    """Write an image of smooth random colors, seeded by `seed` or else by `path`. `options` go to Pillow's `save`."""
    rng = np.random.default_rng(list(str(path).encode()) if seed is None else seed)
    image = PIL.Image.fromarray(rng.integers(0, 256, (6, 6, 3), np.uint8)).resize((width, height))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return Path(path)


def write_yolo_dataset(label="0 0.5 0.5 0.2 0.4\n", root="set", names="[cat, dog]"):
    """Write a dataset with one 200x100 image per split, and return its YAML. `label` is the training label file."""
    for split, lines in (("train", label), ("val", "1 0.5 0.5 0.5 0.5\n")):
        write_image_file(f"{root}/images/{split}/a.jpg")
        write_file(f"{root}/labels/{split}/a.txt", lines)
    return write_file(f"{root}/data.yaml", f"train: images/train\nval: images/val\nnames: {names}\n")


def format_voc_xml(objects, width=200, height=100):
    """Return a VOC annotation for `objects`, which are (name, xyxy box, extra XML) tuples."""
    elements = [
        f"<object><name>{name}</name>{extra}<bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax>"
        "</bndbox></object>"
        for name, (x1, y1, x2, y2), extra in objects
    ]
    size = f"<size><width>{width}</width><height>{height}</height></size>"
    return "\n".join(["<annotation><filename>wrong.png</filename>" + size, *elements, "</annotation>"])


def write_coco_json(path, images, annotations, categories):
    """Write a COCO annotation file, and return its path.

    Args:
        path: The file to write.
        images: (id, file name) pairs.
        annotations: (image id, category id, xywh box, extra keys) tuples.
        categories: The class names by id.
    """
    content = {
        "images": [{"id": id, "file_name": name} for id, name in images],
        "annotations": [
            {"id": index, "image_id": image, "category_id": category, "bbox": list(box)}
            | {"area": box[2] * box[3], "iscrowd": 0, **extra}
            for index, (image, category, box, extra) in enumerate(annotations, 1)
        ],
        "categories": [{"id": id, "name": name} for id, name in categories.items()],
    }
    return write_file(path, json.dumps(content))


def load_dataset_split(data, split="train", skip_invalid=False):
    """Load the training and validation splits of `data` as training does, and return `split`."""
    return load_splits(locate_dataset(str(data)), ["train", "val"], skip_invalid)[split]


def make_step_settings(optimizer):
    """Return minimal resolved settings for a training step with `optimizer`."""
    return TrainSettings(recipe="paper", batch_size=4, imgsz=64, optimizer=optimizer, val_period=1, noamp=True)


def to_cli_flags(settings):
    """Convert keywords to command-line arguments. True gives a flag with no value."""
    return [token for key, value in settings.items() for token in ([f"--{key}"] + [str(value)] * (value is not True))]


def build_cli_command(*arguments):
    """Return the command line that runs `yolocs` with `arguments`."""
    return [sys.executable, "-m", "yolocs", *map(str, arguments)]


def build_cli_environment():
    """Return the environment in which a child process imports this checkout."""
    return os.environ | {"PYTHONPATH": str(ROOT)}


def run_cli(*arguments):
    """Run `yolocs` with `arguments` in a child process, and return the `CompletedProcess` with its output as text."""
    options = dict(env=build_cli_environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
    return subprocess.run(build_cli_command(*arguments), **options)


def have_equal_weights(first, second):
    """Return whether the checkpoint files `first` and `second` have identical weights."""
    a, b = (torch.load(path, weights_only=True)["weights"] for path in (first, second))
    return a.keys() == b.keys() and all(torch.equal(a[key], b[key]) for key in a)


def hash_directory(directory):
    """Return a digest of every path and file content under `directory`."""
    digest = hashlib.sha256()
    for path in sorted(Path(directory).rglob("*")):
        digest.update(str(path).encode() + (path.read_bytes() if path.is_file() else b""))
    return digest.hexdigest()


@contextlib.contextmanager
def run_loopback_server(respond):
    """Yield the `host:port` of a local HTTP server that calls `respond(handler)` for each request."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.suppress(ConnectionError):
                respond(self)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
