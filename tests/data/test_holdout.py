"""A holdout keeps similar images in one split, and a model is evaluated on the holdout that it was trained with."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch
from support.helpers import write_file, write_image_file
from support.layouts import YOLO_LINE, load_datasets

import yolocs


def write_labeled_image(name, image=None, **options):
    path = write_image_file(f"set/{name}.jpg", **{"width": 48, "height": 48} | options)
    if image is not None:
        PIL.Image.fromarray(image).save(path)
    write_file(path.with_suffix(".txt"), YOLO_LINE)


def make_panning_frames(seed, frame_count):
    """Return 48x48 crops of a wide image, each shifted by one pixel from the previous one."""
    scene = np.asarray(PIL.Image.open(write_image_file("scene.png", 48 + frame_count, 48, seed=seed)))
    return [scene[:, offset : offset + 48] for offset in range(frame_count)]


def get_holdout_stems():
    return {Path(path).stem for path in load_datasets()["val"].paths}


def test_clips_with_sequential_file_names_are_not_split():
    for index, frame in enumerate(frame for clip in range(10) for frame in make_panning_frames(clip, 12)):
        write_labeled_image(f"{index}", frame)
    holdout = {int(stem) for stem in get_holdout_stems()}
    assert holdout == {index for index in range(120) if index // 12 * 12 in holdout}
    assert 12 <= len(holdout) <= 36


def test_single_video_is_split_into_a_few_contiguous_chunks():
    for index in range(100):
        write_labeled_image(f"frame_{index}", seed=index)
    holdout = {int(stem[6:]) for stem in get_holdout_stems()}
    assert len(holdout) == 20
    assert sum(not {index - 1, index + 1} <= holdout for index in holdout) <= 4


def test_near_duplicates_with_unrelated_names_share_a_split():
    for index in range(40):
        write_labeled_image(f"image{index}", seed=index)
        write_labeled_image(f"copy{99 - index}x", seed=index, width=64, quality=50)
    holdout = get_holdout_stems()
    expected = {f"copy{99 - int(stem[5:])}x" for stem in holdout if stem.startswith("image")}
    assert {stem for stem in holdout if stem.startswith("copy")} == expected != set()


@pytest.fixture
def clip_settings(tiny_config):
    """Write six clips of five frames with no val split, and return the settings that train on them."""
    for clip in range(6):
        for index, frame in enumerate(make_panning_frames(clip, 5)):
            write_labeled_image(f"clip{clip}_{index}", frame)
    return dict(cfg=tiny_config, data="set", imgsz=64, batch=8, epochs=2, save_period=1, noplots=True, noamp=True)


def get_evaluated_stems(weights, **settings):
    """Run `val`, and return the stems of the images that it evaluated."""
    name = f"{len(list(Path().glob('runs/val/*')))}"
    yolocs.val(weights=weights, conf=0, save_txt=True, noplots=True, name=name, **settings)
    return {path.stem for path in Path("runs/val", name, "labels").glob("*.txt")}


def test_checkpoint_and_export_use_the_recorded_holdout_after_the_dataset_changes(clip_settings, capsys):
    expected, run = get_holdout_stems(), yolocs.train(**clip_settings)
    (export,) = yolocs.export(weights=run.best, include="onnx")
    for index in range(40):
        write_labeled_image(f"more/{index}", seed=100 + index)
    Path("set").rename("moved")
    assert get_evaluated_stems(run.best, data="moved") == get_evaluated_stems(export, data="moved") == expected

    shutil.move("moved/more", "set")
    assert get_evaluated_stems(run.best) == get_holdout_stems()
    assert "the images that the model held out are not here" in capsys.readouterr().out


def test_checkpoint_without_a_record_uses_the_holdout_by_file_name(clip_settings, monkeypatch):
    names = [path.name for path in Path("set").glob("*.jpg")]
    by_name = {name[:-4] for name in names if hashlib.sha256(name.encode()).digest()[0] < 51}
    assert len(by_name) != len(get_holdout_stems())
    with monkeypatch.context() as patch:
        patch.setattr(
            "yolocs.data.holdout.choose_holdout_mask",
            lambda dataset, fraction: np.array([Path(path).stem in by_name for path in dataset.paths]),
        )
        run = yolocs.train(**clip_settings)
    content = torch.load(min((run.folder / "weights").glob("epoch*.pt")), weights_only=True)
    del content["hold_out"]
    torch.save(content, "released.pt")
    assert get_evaluated_stems("released.pt") == get_evaluated_stems(yolocs.train(resume="released.pt").last) == by_name
