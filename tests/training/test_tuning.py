"""The `tune` command: its trials, pruning and resuming."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from support.helpers import have_equal_weights, write_file
from support.training import call_before_batch, make_raiser, resolve_recipe

import yolocs
from yolocs import YolocsError
from yolocs.commands.tune import _PruningCallback
from yolocs.config.hyp import Hyp
from yolocs.training.callbacks import EpochEnd
from yolocs.training.search import SearchState, Trial, build_search_space


def read_trials(hyp_path):
    return json.loads(hyp_path.with_name("search.json").read_text())["trials"]


def test_search_starts_from_defaults_resumes_and_writes_best_hyp(train_settings, monkeypatch):
    settings = train_settings | dict(hyp={"box": 0.2}, val_period=1)
    uninterrupted = yolocs.tune(**settings, trials=3, name="uninterrupted")
    assert have_equal_weights(uninterrupted.parent / "trial0/weights/last.pt", yolocs.train(**settings).last)
    trials = read_trials(uninterrupted)
    assert len({trial["hyp"]["muon_lr"] for trial in trials}) == 3
    assert "box" not in trials[1]["hyp"]

    with monkeypatch.context() as patch:
        call_before_batch(patch, 12 + 8, make_raiser(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            yolocs.tune(**settings, trials=2)
    with pytest.raises(YolocsError, match="--epochs cannot change"):
        yolocs.tune(resume=True, epochs=9)
    hyp_path = yolocs.tune(resume=True, trials=3)
    assert (hyp_path, read_trials(hyp_path)) == (Path("runs/tune/exp/hyp.best.yaml"), trials)
    # The interrupted trial was resumed, not restarted.
    assert not list(hyp_path.parent.rglob("earlier-*"))

    best_index = max(range(3), key=lambda index: trials[index]["fitness"])
    assert resolve_recipe(**train_settings, hyp=hyp_path)[2] == yaml.safe_load(
        (hyp_path.parent / f"trial{best_index}/hyp.yaml").read_text()
    )


def test_new_search_in_existing_directory_backs_up_previous_search(train_settings):
    hyp_path = yolocs.tune(**train_settings | dict(epochs=1), trials=1)
    previous_weights = (hyp_path.parent / "trial0/weights/best.pt").read_bytes()
    yolocs.tune(**train_settings | dict(epochs=1), trials=1, exist_ok=True, seed=1)
    assert [path.read_bytes() for path in hyp_path.parent.glob("earlier-*/trial0/weights/best.pt")] == [
        previous_weights
    ]
    assert (hyp_path.parent / "trial0/weights/best.pt").read_bytes() != previous_weights


@pytest.mark.parametrize(("score", "expected_epochs"), [(0.1, [3, 4, 5, 6, 7, 8]), (0.9, [])])
def test_low_fitness_trial_is_pruned_except_in_early_and_last_epochs(score, expected_epochs):
    defaults = Hyp.load().to_dict()
    space = build_search_space(defaults, ())
    complete_trial = Trial(
        {key: defaults[key] for key in space}, "complete", 0.5, [(epoch, 0.5) for epoch in range(10)]
    )
    callback = _PruningCallback(SearchState({"seed": 0}, defaults, space, [complete_trial] * 3).suggest_trial())
    metrics = {"metrics/mAP_0.5": score, "metrics/mAP_0.5:0.95": score}
    epoch_ends = [EpochEnd(epoch, 10, metrics | {"epoch": epoch}, score, False, 1, 0, 0) for epoch in range(10)]
    for epoch_end in epoch_ends:
        callback.on_epoch_end(epoch_end)
    assert [epoch_end.epoch for epoch_end in epoch_ends if epoch_end.stopped] == expected_epochs


@pytest.mark.parametrize("has_input_record", [True, False])
def test_resumed_search_accepts_moved_dataset_and_rejects_changed_one(
    train_settings, sample_directory, has_input_record
):
    hyp_path = yolocs.tune(**train_settings | dict(epochs=1), trials=1)
    record = json.loads(hyp_path.with_name("search.json").read_text())
    if not has_input_record:
        del record["inputs"]
    original = write_file(hyp_path.with_name("search.json"), json.dumps(record)).read_text()
    for name in ("renamed", "smaller", "relabeled", "moved"):
        shutil.copytree(sample_directory, name)
    write_file("renamed/classes.txt", "a\nb\nc\nd\ne\n")
    Path("smaller/images/train/train000.jpg").unlink()
    write_file("relabeled/labels/val/val000.txt", "0 .5 .5 .1 .1")
    for data, message in (("renamed", "classes or size"), ("smaller", "classes or size"), ("relabeled", "validation")):
        with pytest.raises(YolocsError, match=f"{message}.* changed since the search began"):
            yolocs.tune(resume=True, trials=2, data=data)
    assert hyp_path.with_name("search.json").read_text() == original
    assert len(read_trials(yolocs.tune(resume=True, trials=2, data="moved"))) == 2


def test_resumed_search_rejects_edited_settings_files(train_settings, tiny_config, trained_run):
    cfg, hyp = write_file("model.yaml", tiny_config.read_text()), write_file("hyp.yaml", "fliplr: 0.1")
    yolocs.tune(**train_settings | dict(epochs=1, cfg=cfg), hyp=hyp, trials=1)
    with pytest.raises(YolocsError, match="--teacher changed"):
        yolocs.tune(resume=True, trials=2, teacher=trained_run.best)
    write_file(cfg, cfg.read_text().replace("C3", "DCFS"))
    with pytest.raises(YolocsError, match="--cfg changed"):
        yolocs.tune(resume=True, trials=2)
    write_file(hyp, "fliplr: 0.2")
    with pytest.raises(YolocsError, match="--hyp changed"):
        yolocs.tune(resume=True, trials=2)
