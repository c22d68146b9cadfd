"""Locating and downloading COCO, tested with a small imitation of it on a loopback server."""

import builtins
import errno
import http.client
import io
import json
import shutil
import ssl
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.helpers import (
    TINY_MODEL_YAML,
    hash_directory,
    run_loopback_server,
    write_coco_json,
    write_file,
    write_image_file,
)

import yolocs
from yolocs import YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.data import coco2017
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.splits import load_splits
from yolocs.io import download

ARCHIVES = {
    "/zips/train2017.zip": "train2017/*",
    "/zips/val2017.zip": "val2017/*",
    "/zips/test2017.zip": "test2017/*",
    "/annotations/annotations_trainval2017.zip": "annotations/instances*",
    "/annotations/image_info_test2017.zip": "annotations/image_info*",
}
COCO_DIRECTORY = Path("datasets/coco")


@pytest.fixture
def mirror(monkeypatch):
    """Serve the archives, and yield the server's state. `max_bytes` truncates each response body."""
    categories = dict(zip(coco2017.CATEGORY_IDS, coco2017.read_coco_names(), strict=True))
    polygon = {"segmentation": [[20, 20, 120, 20, 70, 80]]}
    for split, name in (("train", "instances_train"), ("val", "instances_val"), ("test", "image_info_test-dev")):
        images = [(id, write_image_file(f"server/{split}2017/{id:012}.jpg").name) for id in (9, 25, 30, 34)]
        annotations = [(id, 90, (20, 20, 100, 60), polygon) for id, _ in images if split != "test"]
        write_coco_json(
            f"server/annotations/{name}2017.json", images[: 3 if split == "test" else 4], annotations, categories
        )
    state = SimpleNamespace(files={}, requests=[], max_bytes=None, supports_ranges=True)
    for url, pattern in ARCHIVES.items():
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for path in sorted(Path("server").glob(pattern)):
                archive.write(path, path.relative_to("server"))
            archive.writestr("../../../escaped.txt", "")
        state.files[url] = buffer.getvalue()

    def handle_request(request):
        start = int(request.headers.get("Range", "bytes=0-")[6:-1]) if state.supports_ranges else 0
        body = state.files[request.path][start:]
        request.send_response(206 if start else 200)
        request.send_header("Content-Length", str(len(body)))
        request.end_headers()
        if request.command == "GET":
            state.requests.append((request.path, start))
            request.wfile.write(body[: state.max_bytes])

    monkeypatch.delenv("YOLOCS_DATASETS")
    monkeypatch.setattr(download, "RETRY_SECONDS", (0, 0))
    with run_loopback_server(handle_request) as address:
        monkeypatch.setenv("YOLOCS_COCO_URL", f"http://{address}")
        yield state


def assert_val_is_complete():
    assert sorted(path.name for path in COCO_DIRECTORY.iterdir()) == ["annotations", "val2017"]
    for path in Path("server/val2017").iterdir():
        assert (COCO_DIRECTORY / "val2017" / path.name).read_bytes() == path.read_bytes()
    assert not list(Path().rglob("escaped.txt"))


def test_only_required_archives_are_downloaded_once_despite_disconnects(mirror):
    mirror.max_bytes = 3000
    locate_dataset("coco.yaml", ["val"])
    assert_val_is_complete()
    assert {path for path, _ in mirror.requests} == {"/zips/val2017.zip", "/annotations/annotations_trainval2017.zip"}
    assert ("/zips/val2017.zip", 6000) in mirror.requests
    mirror.requests.clear()
    locate_dataset("data/coco.yaml", ["val"])
    assert not mirror.requests


def test_tls_errors_are_retried(mirror, monkeypatch):
    read, errors = http.client.HTTPResponse.read1, [ssl.SSLEOFError(), ssl.SSLError("decryption failed")]

    def read_after_errors(response, size):
        if errors:
            raise errors.pop()
        return read(response, size)

    monkeypatch.setattr(http.client.HTTPResponse, "read1", read_after_errors)
    locate_dataset("coco.yaml", ["val"])
    assert_val_is_complete()
    assert not errors


def test_download_restarts_if_the_server_ignores_ranges(mirror):
    mirror.max_bytes, mirror.supports_ranges = 1000, False
    with pytest.raises(YolocsError, match=r"cannot download .* again"):
        locate_dataset("coco.yaml", ["val"])
    mirror.max_bytes = None
    locate_dataset("coco.yaml", ["val"])
    assert_val_is_complete()


@pytest.mark.parametrize("failing_file", ["val2017.zip", "000000000030.jpg"])
def test_download_and_extraction_resume_after_a_full_disk(mirror, monkeypatch, failing_file):
    class FullDiskFile(io.FileIO):
        def write(self, data):
            super().write(data[:500])
            raise OSError(errno.ENOSPC, "No space left on device")

    def open_file(file, mode="r", *arguments, original=open, **options):
        is_failing = str(file).endswith(failing_file) and mode in ("wb", "ab")
        return FullDiskFile(file, mode) if is_failing else original(file, mode, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(builtins, "open", open_file)
        with pytest.raises(YolocsError, match="No space left"):
            locate_dataset("coco.yaml", ["val"])
    assert not (COCO_DIRECTORY / "val2017").exists()
    locate_dataset("coco.yaml", ["val"])
    assert_val_is_complete()
    assert mirror.requests.count(("/zips/val2017.zip", 0)) == 1


def test_insufficient_disk_space_raises_before_downloading(mirror, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(YolocsError, match="YOLOCS_DATASETS"):
        locate_dataset("coco.yaml", ["val"])
    assert not mirror.requests


def test_corrupt_archive_is_downloaded_again(mirror):
    content = mirror.files["/zips/val2017.zip"]
    mirror.files["/zips/val2017.zip"] = content[:900] + bytes(50) + content[950:]
    with pytest.raises(YolocsError, match="damaged"):
        locate_dataset("coco.yaml", ["val"])
    mirror.files["/zips/val2017.zip"] = content
    locate_dataset("coco.yaml", ["val"])
    assert_val_is_complete()


@pytest.mark.parametrize("answer", ["", "y"])
def test_default_coco_download_requires_confirmation(mirror, monkeypatch, answer):
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr(builtins, "input", lambda _: answer)
    if answer:
        locate_dataset("coco.yaml", ["val"], is_explicit=False)
    else:
        with pytest.raises(YolocsError, match="nothing was downloaded"):
            locate_dataset("coco.yaml", ["val"], is_explicit=False)
    assert bool(mirror.requests) == bool(answer)


def test_existing_copy_in_yolov5_layout_is_used(mirror, monkeypatch):
    for split in ("train", "val"):
        shutil.copytree(f"server/{split}2017", COCO_DIRECTORY / f"images/{split}2017")
        write_file(COCO_DIRECTORY / f"labels/{split}2017/{9:012}.txt", "79 .1 .2 .6 .2 .35 .8")
    write_file(
        COCO_DIRECTORY / "annotations/instances_val2017.json",
        Path("server/annotations/instances_val2017.json").read_text(),
    )
    monkeypatch.chdir(write_file("checkout/file", "").parent)
    train, val = load_splits(locate_dataset("coco.yaml", ["train", "val"]), ["train", "val"]).values()
    assert train.category_ids[79] == 90
    assert train.boxes.round().tolist() == [[20, 20, 120, 80]]
    assert len(train.get_polygon(0)) == 5
    assert (len(val.boxes), mirror.requests) == (4, [])


def test_paper_recipe_runs_from_download_to_test_dev_results(mirror, capsys):
    run = yolocs.train(
        cfg=write_file("tiny.yaml", TINY_MODEL_YAML), data="coco.yaml", epochs=1, batch=2, imgsz=64, noplots=True
    )
    training, digest = load_checkpoint(run.last).training_state, hash_directory(COCO_DIRECTORY)
    assert training["config"]["recipe"] == "paper"
    assert training["hyp"]["copy_paste"] == 0.1
    assert run.metrics["iou_thres"] == 0.65
    assert "4 with polygons" in capsys.readouterr().out
    assert yolocs.val(noplots=True)["iou_thres"] == 0.65
    assert len(list(yolocs.detect().glob("*.jpg"))) == 4
    assert hash_directory(COCO_DIRECTORY) == digest
    yolocs.val(task="test", data="coco.yaml", conf=0, name="test-dev")
    results = json.loads(Path("runs/val/test-dev/best_predictions.json").read_text())
    assert {result["image_id"] for result in results} == {9, 25, 30}
    assert {result["category_id"] for result in results} <= set(coco2017.CATEGORY_IDS)
