"""`detect --save-dataset`."""

import csv
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from support.helpers import hash_directory, load_dataset_split, write_file, write_image_file
from support.media import SCENE, write_scene_image, write_scene_video

import yolocs
from yolocs import Detector, YolocsError
from yolocs.data.dataset import concatenate_datasets
from yolocs.io.images.codec import read_image, write_image


def write_prelabels(trained_run, source, format="yolo", **settings):
    return yolocs.detect(weights=trained_run.best, source=source, save_dataset=format, nosave=True, **settings)


@pytest.mark.parametrize("format", ["yolo", "coco", "voc"])
def test_prelabels_match_the_detections_and_can_be_trained_on(trained_run, sample_directory, train_settings, format):
    shutil.copytree(sample_directory / "images/val", "unlabeled")
    write_image(Path("unlabeled/blank.png"), np.full_like(SCENE, 60))
    run_directory, detector = write_prelabels(trained_run, "unlabeled", format), Detector(trained_run.best)
    dataset = concatenate_datasets([load_dataset_split(run_directory / "dataset", split) for split in ("train", "val")])
    assert (len(dataset), dataset.names) == (8, detector.names)
    mean_confidences = {}
    for index, path in enumerate(map(Path, dataset.paths)):
        detections, labels = detector(Path("unlabeled", path.name)), dataset.get_labels(index)
        assert path.read_bytes() == Path("unlabeled", path.name).read_bytes()
        assert labels.class_name == detections.class_name
        np.testing.assert_allclose(labels.xyxy, detections.xyxy, atol=0.02)
        mean_confidences[path.name] = detections.confidence.mean() if len(detections) else 0
    review_order = [
        record["Image"] for record in csv.DictReader((run_directory / "review.csv").read_text("utf-8-sig").splitlines())
    ]
    assert review_order == sorted(mean_confidences, key=mean_confidences.get)
    assert review_order[0] == "blank.png"
    assert yolocs.train(**train_settings | dict(data=run_directory / "dataset", epochs=1)).metrics["instances"] > 0


def test_video_frames_and_rotated_images_are_reencoded_upright(trained_run):
    Path("in").mkdir()
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(SCENE[:200])).save("in/phone.jpg", exif=exif)
    write_scene_image("in/scan.tif"), write_scene_video("in/clip.mp4")
    run_directory = write_prelabels(trained_run, "in", vid_stride=10)
    images = {path.name: path for path in (run_directory / "dataset/images").iterdir()}
    assert sorted(images) == ["clip_1.jpg", "clip_11.jpg", "phone.jpg", "scan.png"]
    assert np.asarray(PIL.Image.open(images["phone.jpg"])).shape == SCENE[:200].shape
    assert np.array_equal(read_image(images["scan.png"]), SCENE)
    assert sorted(path.name for path in run_directory.iterdir()) == [
        ".yolocs-job.json",
        ".yolocs-written",
        "dataset",
        "review.csv",
    ]


def test_rerun_replaces_an_unedited_dataset_and_backs_up_an_edited_one(trained_run):
    write_prelabels(
        trained_run, write_scene_image("old.png"), "voc", exist_ok=True
    )  # the same bytes under another name
    run_directory = write_prelabels(trained_run, write_scene_image(), exist_ok=True)
    assert ([*run_directory.rglob("old.*")], [*run_directory.glob("earlier-*")]) == ([], [])
    write_file(run_directory / "dataset/labels/a.txt", "0 0.5 0.5 0.1 0.1\n")
    before = hash_directory(run_directory)
    with pytest.raises(YolocsError, match="overwrite their sources"):
        write_prelabels(trained_run, run_directory / "dataset/images", exist_ok=True)
    assert hash_directory(run_directory) == before
    write_prelabels(trained_run, "a.png", exist_ok=True)
    (backup,) = run_directory.glob("earlier-*/dataset")
    assert ((backup / "labels/a.txt").read_text(), (backup / "images/a.png").exists()) == ("0 0.5 0.5 0.1 0.1\n", True)


def test_dataset_of_other_images_is_backed_up(trained_run):
    expected = write_image_file("first/a.png").read_bytes()
    write_prelabels(trained_run, "first", exist_ok=True)
    output_directory = write_prelabels(trained_run, write_image_file("second/a.png"), exist_ok=True)
    assert [path.read_bytes() for path in output_directory.glob("earlier-*/dataset/images/*")] == [expected]
