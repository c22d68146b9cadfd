"""The output of `convert` gives the same boxes in YOLOCS, pycocotools and supervision."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from support.helpers import hash_directory, run_cli, write_coco_json, write_file, write_image_file, write_yolo_dataset
from support.layouts import SPLITS, VOC_XML, assert_dataset, load_datasets, write_pairs

import yolocs
from yolocs import YolocsError

NAMES = ["no", "a & <b>", "猫: 'x'", "unused"]


@pytest.fixture
def source_datasets():
    """Write and load three splits, with names that collide or need quoting, a polygon and a background image."""
    rng = np.random.default_rng(0)
    for split in ("train", "val", "test"):
        files = ["day/1.jpg", "night/1.jpg", "a b.png", "# c.jpg.jpg", "empty.jpg"]
        for index, file in enumerate(files):
            write_image_file(f"set/{split}/{file}", 200 + index, 100)
        annotations = [(index % 4, 10 + index % 3, rng.uniform(5, 45, 4).round(2).tolist(), {}) for index in range(9)]
        annotations.append((0, 10, (1, 2, 30, 40), {"segmentation": [[1, 2, 31, 2, 31, 42]]}))
        write_coco_json(f"set/{split}/labels.json", list(enumerate(files)), annotations, dict(enumerate(NAMES, 10)))
    return load_datasets()


def get_objects(dataset):
    """Return the classes and boxes of item image, keyed by its bytes, since conversion may rename files."""
    images = {Path(path).read_bytes(): dataset.get_labels(index) for index, path in enumerate(dataset.paths)}
    return {key: (labels.class_id.tolist(), labels.xyxy.round(2).tolist()) for key, labels in images.items()}


@pytest.mark.parametrize("format", ["yolo", "coco", "voc"])
def test_round_trip_preserves_objects_and_names(source_datasets, format):
    digest = hash_directory("set")
    expected = {split: get_objects(dataset) for split, dataset in source_datasets.items()}
    converted = yolocs.convert(data="set", to=format, out="parent/converted")
    restored = yolocs.convert(data=converted, to="coco")
    for data in (converted, "parent", restored):
        actual = load_datasets(data)
        assert {split: get_objects(dataset) for split, dataset in actual.items()} == expected
        assert actual["train"].names == tuple(NAMES)
    assert hash_directory("set") == digest


def test_pycocotools_reads_the_ids_boxes_and_polygons(source_datasets):
    written = COCO(str(yolocs.convert(data="set", to="coco") / "annotations/instances_val.json"))
    original = COCO("set/val/labels.json")
    assert written.cats == original.cats
    for id in original.imgs:
        assert [(item["category_id"], item["bbox"], item["segmentation"]) for item in written.imgToAnns[id]] == [
            (item["category_id"], item["bbox"], item.get("segmentation", [])) for item in original.imgToAnns[id]
        ]


@pytest.mark.parametrize("format", ["yolo", "coco", "voc"])
def test_supervision_reads_the_same_boxes(source_datasets, format):
    reader, out = pytest.importorskip("supervision").DetectionDataset, yolocs.convert(data="set", to=format)
    paths = {
        "yolo": ("images/val", "labels/val", "data.yaml"),
        "coco": ("images/val", "annotations/instances_val.json"),
        "voc": ("JPEGImages", "Annotations"),
    }[format]
    dataset = getattr(reader, f"from_{format.replace('voc', 'pascal_voc')}")(*(str(out / path) for path in paths))
    actual = {Path(path).read_bytes(): detections for path, _, detections in dataset}
    for key, (classes, boxes) in get_objects(source_datasets["val"]).items():
        assert [dataset.classes[index] for index in actual[key].class_id] == [NAMES[index] for index in classes]
        shift = format == "voc"  # supervision counts VOC's pixels from 1
        np.testing.assert_allclose(actual[key].xyxy + shift, np.reshape(boxes, (-1, 4)), atol=1 if shift else 0.01)


def test_unsupported_annotation_type_logs_a_warning():
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML)
    difficult = VOC_XML.replace("<bndbox>", "<difficult>1</difficult><bndbox>")
    write_file("set/train/a.xml", difficult)
    result = run_cli("convert", "--data", "set", "--to", "yolo", "--out", "out")
    assert (result.returncode, result.stderr) == (
        0,
        "warning: YOLO has no difficult objects, so they are left out: 1\n",
    )
    assert Path("out/labels/train/a.txt").read_text() == ""
    assert load_datasets(yolocs.convert(data="set", to="voc"))["train"].annotation_types.tolist() == [2, 0, 0]


def test_second_conversion_removes_stale_files_and_backs_up_edited_ones():
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML, {**SPLITS, "val": "def"})
    yolocs.convert(data="set", out="set/out")
    write_file("set/out/labels/val/f.txt", "edited")
    Path("set/val/f.jpg").unlink()
    Path("set/val/f.xml").unlink()
    yolocs.convert(data="set", out="set/out")
    assert assert_dataset(SPLITS, "set/out") == {}
    assert assert_dataset(SPLITS) == {"not_searched": 1}
    assert [path.read_text() for path in Path("set/out").glob("earlier-*/labels/val/f.txt")] == ["edited"]


def test_output_directory_that_overlaps_a_dataset_is_rejected():
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML)
    write_image_file("other/images/train/z.jpg")
    converted, digest = yolocs.convert(data="set", out="out"), hash_directory(".")
    for data, out, message in (
        ("set", "set/train/new", "would lie among the images"),
        ("set", "set", "holds the dataset itself"),
        (converted, converted, "holds the dataset itself"),
        ("set", "other", "z.jpg would be mixed"),
    ):
        with pytest.raises(YolocsError, match=message):
            yolocs.convert(data=data, to="voc", out=out)
    assert hash_directory(".") == digest


@pytest.mark.parametrize("has_record", [True, False])
def test_conversion_of_another_dataset_is_not_replaced(has_record):
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML)
    yolocs.convert(data="set", out="out")
    if not has_record:  # as version 0.1.0 wrote it
        Path("out/.yolocs-sources").unlink()
    shutil.move("set", "original")
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML)
    for path in Path("set").glob("*/*.jpg"):
        write_image_file(path)
    expected = hash_directory("out")
    with pytest.raises(YolocsError, match="--out out holds a conversion of another dataset"):
        yolocs.convert(data="set", out="out")
    assert hash_directory("out") == expected
    shutil.rmtree("set")
    shutil.move("original", "set")
    assert_dataset(SPLITS, yolocs.convert(data="set", to="coco", out="out"))


def test_conversion_may_gain_a_source_but_not_lose_one():
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML)
    yolocs.convert(data="set", out="out")
    yolocs.convert(data=["set", write_yolo_dataset(root="small")], out="out")
    with pytest.raises(YolocsError, match="another dataset"):
        yolocs.convert(data="set", out="out")
    assert len(list(Path("out/images").glob("*/*.jpg"))) == 7


def test_results_of_another_command_are_not_replaced():
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML)
    directory = yolocs.check(data="set", noplots=True)["folder"]
    with pytest.raises(YolocsError, match="holds the results of another command"):
        yolocs.convert(data="set", out=directory)
    assert Path(directory, "report.json").is_file()
