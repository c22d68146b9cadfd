"""Logging to a local MLflow store and to offline Weights & Biases, including runs that are interrupted and resumed."""

import json
from pathlib import Path

import pytest
from support.helpers import run_loopback_server
from support.training import train_until_interrupt

import yolocs
from yolocs.runtime.extras import import_extra


def interrupt_and_resume(train_settings, logger):
    train_until_interrupt(14, **train_settings | dict(epochs=4, val_period=1), hyp={"fliplr": 0.25}, logger=logger)
    return yolocs.train(resume=True, workers=1)


def test_resumed_run_continues_its_mlflow_run(train_settings, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('store.db').absolute()}")
    run = interrupt_and_resume(train_settings, "mlflow")
    assert "failed" not in capsys.readouterr().err
    client = import_extra("mlflow").MlflowClient()
    (stored,) = client.search_runs([client.get_experiment_by_name("yolocs").experiment_id])
    assert stored.info.status == "FINISHED"
    assert (stored.data.params["epochs"], stored.data.params["hyp/fliplr"]) == ("4", "0.25")
    losses = client.get_metric_history(stored.info.run_id, "train/box_loss")
    expected = [(metrics["epoch"], metrics["train/box_loss"]) for metrics in run.history]
    assert [(loss.step, loss.value) for loss in losses] == expected
    assert stored.data.metrics["best/AP"] == run.metrics["AP"]
    assert Path(client.download_artifacts(stored.info.run_id, "weights/best.pt")).read_bytes() == run.best.read_bytes()


def test_training_continues_if_the_mlflow_server_returns_errors(train_settings, monkeypatch, capsys):
    with run_loopback_server(lambda request: request.send_error(503)) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://{address}")
        assert len(yolocs.train(**train_settings, logger="mlflow").history) == 2
    assert "mlflow failed, and training goes on" in capsys.readouterr().err


def read_wandb_records(path):
    """Parse a LevelDB log: a 7-byte header, then 32 KiB blocks of fragments that each have a 7-byte header."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, offset, record = path.read_bytes(), 7, b""
    while offset + 7 <= len(data):
        if 0 < (padding := -offset % 32768) < 7:
            offset += padding
            continue
        length, fragment_type = int.from_bytes(data[offset + 4 : offset + 6], "little"), data[offset + 6]
        record, offset = record + data[offset + 7 : offset + 7 + length], offset + 7 + length
        if fragment_type in (1, 4):  # A whole record, or the last fragment of one.
            yield Record.FromString(record)
            record = b""


def test_resumed_run_keeps_its_wandb_id(train_settings, monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("WANDB_MODE", "offline")
    for name in ("WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    run = interrupt_and_resume(train_settings, "wandb")
    assert "failed" not in capsys.readouterr().err
    paths = sorted(run.folder.glob("wandb/offline-run-*/*.wandb"))
    assert len({path.name for path in paths}) == 1
    records = [record for path in paths for record in read_wandb_records(path)]

    def parse_items(items):
        return {item.key or item.nested_key[0]: json.loads(item.value_json) for item in items}

    settings = parse_items(next(record for record in records if record.HasField("run")).run.config.update)
    assert (settings["epochs"], settings["hyp/fliplr"]) == (4, 0.25)
    history = [parse_items(record.history.item) for record in records if record.HasField("history")]
    expected = [metrics["train/box_loss"] for metrics in run.history]
    assert [metrics["train/box_loss"] for metrics in history] == pytest.approx(expected)
    ((entry,),) = (record.artifact.manifest.contents for record in records if record.HasField("artifact"))
    assert Path(entry.local_path).read_bytes() == run.best.read_bytes()


def test_mlflow_uses_the_experiment_id_from_the_environment(train_settings, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('store.db').absolute()}")
    client = import_extra("mlflow").MlflowClient()
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", experiment_id := client.create_experiment("team"))
    yolocs.train(**train_settings | dict(epochs=1), logger="mlflow")
    assert (len(client.search_runs([experiment_id])), client.get_experiment_by_name("yolocs")) == (1, None)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "other")
    yolocs.train(**train_settings | dict(epochs=1), logger="mlflow")
    assert "MLFLOW_EXPERIMENT_ID selects 'team', but MLFLOW_EXPERIMENT_NAME is 'other'" in capsys.readouterr().err
