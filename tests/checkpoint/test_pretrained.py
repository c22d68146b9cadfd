"""Downloads weights by name from a loopback server, and checks the provenance that models record."""

import hashlib
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from support.helpers import run_loopback_server, write_image_file

import yolocs
from yolocs import YolocsError
from yolocs.checkpoint import load_checkpoint
from yolocs.commands.info import show_info
from yolocs.inference.backends import resolve_weights_path
from yolocs.io import download
from yolocs.io.pretrained import RELEASES, identify_checkpoint

WEIGHTS_NAME = "yolox_s.pth"


@pytest.fixture
def server(monkeypatch, tmp_path, trained_run):
    """Serve a small model as WEIGHTS_NAME. `truncations` are the byte offsets at which the next responses end."""
    state = SimpleNamespace(body=trained_run.best.read_bytes(), truncations=[], requests=[])
    monkeypatch.setitem(RELEASES[0].digests, WEIGHTS_NAME, hashlib.sha256(state.body).hexdigest())
    monkeypatch.setattr(download, "RETRY_SECONDS", (0,))
    monkeypatch.setenv("YOLOCS_CACHE", str(tmp_path / "cache"))

    def handle_request(handler):
        start = int(handler.headers.get("Range", "bytes=0-")[6:-1])
        state.requests.append((handler.command, handler.path, start))
        handler.send_response(206 if start else 200)
        handler.send_header("Content-Length", len(state.body) - start)
        handler.end_headers()
        if handler.command == "GET":
            handler.wfile.write(state.body[start : state.truncations.pop(0) if state.truncations else None])

    with run_loopback_server(handle_request) as address:
        monkeypatch.setenv("YOLOCS_WEIGHTS_URL", f"http://{address}")
        yield state


def test_bare_name_is_logged_and_downloaded_once(server, capsys):
    server.truncations = [1000]
    yolocs.detect(weights=WEIGHTS_NAME, source=write_image_file("a.png"))
    assert f"{len(server.body) / 1e6:.1f} MB, by Megvii, under Apache-2.0" in capsys.readouterr().out
    assert server.requests == [
        ("HEAD", f"/{WEIGHTS_NAME}", 0),
        ("GET", f"/{WEIGHTS_NAME}", 0),
        ("GET", f"/{WEIGHTS_NAME}", 1000),
    ]
    assert yolocs.export(weights=WEIGHTS_NAME, include=["onnx"], imgsz=64)[0].resolve().parent == Path.cwd()
    assert len(server.requests) == 3


def test_failed_download_resumes_on_the_next_call(server):
    server.truncations = [1000] * 3
    with pytest.raises(YolocsError, match="again to resume"):
        resolve_weights_path(WEIGHTS_NAME)
    assert resolve_weights_path(WEIGHTS_NAME).read_bytes() == server.body
    assert server.requests[-1][2] == 1000


def test_file_with_wrong_checksum_is_deleted(server):
    valid_body, server.body = server.body, server.body[:-1] + b"x"
    with pytest.raises(YolocsError, match=f"not the published {hashlib.sha256(valid_body).hexdigest()}"):
        resolve_weights_path(WEIGHTS_NAME)
    server.body = valid_body
    assert resolve_weights_path(WEIGHTS_NAME).read_bytes() == valid_body


def test_paths_unknown_names_and_local_files_are_not_downloaded(server, trained_run):
    for weights in (f"./{WEIGHTS_NAME}", f"weights/{WEIGHTS_NAME}", "yolox_q.pth"):
        with pytest.raises(YolocsError, match="not found"):
            yolocs.Detector(weights)
    with pytest.raises(YolocsError, match=rf"python detect.py --weights {WEIGHTS_NAME} --source 'a b.png'"):
        yolocs.detect(source=write_image_file("a b.png"))
    shutil.copy(trained_run.best, WEIGHTS_NAME)
    yolocs.Detector(WEIGHTS_NAME)
    assert not server.requests


def test_connection_error_names_the_url(monkeypatch):
    with run_loopback_server(None) as address:
        monkeypatch.setenv("YOLOCS_WEIGHTS_URL", f"http://{address}")
    with pytest.raises(YolocsError, match=rf"cannot download http://{address}/yolov5s.pt: .*give its path"):
        yolocs.Detector("yolov5s.pt")


def test_provenance_propagates_through_training_and_export(server, train_settings, trained_run, capsys):
    assert load_checkpoint(trained_run.best).info.provenance == ()
    first = yolocs.train(**train_settings | dict(weights=WEIGHTS_NAME, epochs=1))
    second = yolocs.train(**train_settings | dict(weights=first.best, epochs=1))
    resumed = yolocs.train(resume=shutil.copy(second.last, "copy.pt"))
    show_info(weights=yolocs.export(weights=resumed.best, include=["onnx"])[0])
    output = capsys.readouterr().out
    assert output.endswith(f"started from best.pt (licence: unknown), {WEIGHTS_NAME} (licence: Apache-2.0)\n")
    assert "hint:" not in output


def test_missing_provenance_is_reported_as_unknown(trained_run, capsys):
    content = torch.load(trained_run.best)
    del content["started_from"]
    torch.save(content, "old.pt")
    show_info(weights="old.pt", json=True)
    assert [source["licence"] for source in json.loads(capsys.readouterr().out)["started_from"]] == ["unknown"]


def test_small_run_from_scratch_suggests_pretrained_weights(train_settings, capsys):
    yolocs.train(**train_settings | dict(epochs=1))
    assert f"do far better: replace --cfg with --weights {WEIGHTS_NAME}\n" in capsys.readouterr().out


def test_renamed_file_is_identified_by_checksum(real_data):
    assert identify_checkpoint(shutil.copy(real_data / "weights/yolov5n.pt", Path("mine.pt")))[:2] == (
        "yolov5n.pt",
        "GPL-3.0",
    )
