"""Tests that each real-world directory layout loads as intended, or raises an error that describes the ambiguity."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from support.helpers import format_voc_xml, hash_directory, write_file, write_image_file, write_yolo_dataset
from support.layouts import (
    BOX,
    CSV_HEADER,
    SPLITS,
    SPLITS_WITH_TEST,
    UNSPLIT,
    VOC_XML,
    YOLO_LINE,
    assert_dataset,
    count_classes,
    count_issues,
    get_stems,
    load_datasets,
    make_labelme_json,
    write_coco,
    write_lists,
    write_pairs,
)

import yolocs
from yolocs import YolocsError
from yolocs.data import listing
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.discovery.path_index import ImageIndex
from yolocs.data.splits import load_splits
from yolocs.runtime.outputs import OutputDirectory

LAYOUTS = []


def register_layout(write_layout):
    """Register a function that writes a dataset to `set/` and returns the expected stems of each split."""
    LAYOUTS.append(write_layout)
    return write_layout


def write_class_names(file="classes.txt"):
    write_file(f"set/{file}", "cat\n")


@register_layout
def write_nested_roboflow_export():
    write_file("set/pets/data.yaml", "train: ../train/images\nval: ../val/images\ntest: ../test/images\nnames: [cat]")
    write_pairs("pets/{s}/images/{}.jpg", "pets/{s}/labels/{}.txt", splits=SPLITS_WITH_TEST)
    return SPLITS_WITH_TEST


@register_layout
def write_darknet_with_val_list_named_test():
    write_pairs("data/obj/{}.jpg", "data/obj/{}.txt")
    write_class_names("data/pets.names")
    write_file("set/data/coco.names", "person\n")
    write_lists("data/{s}.txt", "data/obj/{}.jpg", {"train": "abc", "test": "de"})
    write_file(
        "set/cfg/pets.data", "classes= 1\ntrain = data/train.txt\nvalid=data/test.txt\nnames = data/pets.names\n"
    )
    return SPLITS


@register_layout
def write_darknet_with_renamed_names_file():
    write_pairs("obj/{}.jpg", "obj/{}.txt")
    write_class_names("obj.names.txt")
    write_lists("train.txt", "data/obj/{}.jpg", UNSPLIT)
    write_file("set/obj.data", "classes = 1\ntrain = train.txt\nvalid = test.txt\nnames = obj.names\n")
    return UNSPLIT


@register_layout
def write_lists_with_stale_paths():
    write_pairs("obj/{}.jpg", "obj/{}.txt")
    write_lists("{s}.txt", "C:\\Users\\me\\obj\\{}.jpg")
    write_file("set/data.yaml", "train: train.txt\nval: val.txt\nnames: [cat]")
    return SPLITS


@register_layout
def write_yaml_with_stale_root():
    write_pairs("images/{s}/{}.jpg", "labels/{s}/{}.txt")
    write_file("set/data.yaml", "path: /content/pets\ntrain: images/train\nval: images/valid\nnames: [cat]")
    return SPLITS


@register_layout
def write_yaml_with_missing_splits():
    write_pairs("photos/{}.jpg", "labels/{}.txt")
    write_file("set/pets.yaml", "train: /x/train\nval: /x/val\nnames: [cat]")
    return UNSPLIT


@register_layout
def write_names_yaml_with_unrelated_files():
    write_pairs("images/{}.jpg", "labels/{}.txt")
    write_file("set/data.yaml", "nc: 1\nnames:\n- cat")
    write_file("set/environment.yml", "name: pets\ndependencies: [python]")
    write_file("set/package.json", '{"images": []}')
    return UNSPLIT


@register_layout
def write_yaml_without_annotations_key():
    write_pairs("{s}/photos/{}.jpg", "{s}/boxes/{}.xml", VOC_XML)
    write_file("set/data.yaml", "train: train/photos\nval: val/photos")
    return SPLITS


@register_layout
def write_vocdevkit():
    write_pairs("VOC2007/JPEGImages/{}.jpg", "VOC2007/Annotations/{}.xml", VOC_XML, SPLITS_WITH_TEST)
    write_pairs("VOC2007/SegmentationClass/{}.png", None)
    write_lists("VOC2007/ImageSets/Main/{s}.txt", "{}", {**SPLITS_WITH_TEST, "trainval": "abcde"})
    write_lists("VOC2007/ImageSets/Main/cat_{s}.txt", "{}  1")
    write_lists("VOC2007/ImageSets/Segmentation/{s}.txt", "{}", {"train": "d", "val": "a"})
    return SPLITS_WITH_TEST


@register_layout
def write_voc_with_trainval_and_test():
    write_pairs("JPEGImages/{}.jpg", "Annotations/{}.xml", VOC_XML, SPLITS_WITH_TEST)
    write_lists("ImageSets/Main/{s}.txt", "{}", {"trainval": "abcde", "test": "f"})
    return {**UNSPLIT, "test": "f"}


@register_layout
def write_uppercase_paths():
    write_pairs("Images/{}.JPG", "Labels/{}.txt")
    write_class_names("Labels/labels.txt")
    return UNSPLIT


@register_layout
def write_nonstandard_directory_names():
    write_pairs("{s} photos/{}.jpg", "xmls/{}.xml", VOC_XML, SPLITS_WITH_TEST)
    return SPLITS_WITH_TEST


@register_layout
def write_splits_in_label_paths_only():
    write_pairs("pics/{}.jpg", "boxes/{s}/{}.xml", VOC_XML)
    return SPLITS


@register_layout
def write_mixed_yolo_and_voc():
    write_pairs("{}.jpg", "{}.txt", splits={"": "ab"})
    write_pairs("{}.jpg", "{}.xml", VOC_XML, {"": "cde"})
    write_class_names()
    return UNSPLIT


@register_layout
def write_voc_with_mismatched_stems():
    write_pairs("images/{}.jpg", "annotations/{}.jpg.xml", VOC_XML, {"": "abcd"})
    write_image_file("set/images/e.jpg")
    write_file("set/annotations/0005.xml", VOC_XML.replace("wrong.png", "e.jpg"))
    return UNSPLIT


@register_layout
def write_directories_containing_split_words():
    write_pairs(
        "images/{s}/{}.jpg", "labels/{s}/{}.txt", splits={"airport": "ab", "train_station": "cd", "test_site": "e"}
    )
    write_class_names()
    return UNSPLIT


@register_layout
def write_class_directory_named_train():
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML, {"bus": "ab", "car": "c", "train": "de"})
    return UNSPLIT


@register_layout
def write_prefixed_split_directories():
    write_pairs("pets_{s}/{}.jpg", "pets_{s}/{}.xml", VOC_XML, SPLITS_WITH_TEST)
    return SPLITS_WITH_TEST


@register_layout
def write_test_directory_with_unsplit_images():
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML, {"photos": "abcde", "test": "f"})
    return {**UNSPLIT, "test": "f"}


@register_layout
def write_dataset_with_runs_and_virtualenv():
    write_pairs("{}.jpg", "{}.txt")
    write_class_names()
    write_file("set/env/pyvenv.cfg", "")
    for directory in ("runs/detect/exp", "env/lib/samples", "__MACOSX"):
        write_pairs(directory + "/{}.jpg", directory + "/labels/{}.txt", "0 .1 .1 .1 .1", {"": "axy"})
    with OutputDirectory(Path("set/tried")).stage_files() as stage:
        write_image_file(stage / "z.jpg")
        write_file(stage / "labels/z.txt", YOLO_LINE)
    return UNSPLIT


@register_layout
def write_dataset_with_exported_model():
    write_pairs("pets/{s}/{}.jpg", "pets/{s}/{}.xml", VOC_XML)
    OutputDirectory(Path("set/pets")).write_text("best.onnx", "")
    return SPLITS


@register_layout
def write_equivalent_voc_and_csv():
    write_pairs("images/{}.jpg", "annotations/{}.xml", VOC_XML)
    write_lists("data/{s}_labels.csv", "{}.jpg,200,100,Cat,81,30,120,69", {**SPLITS, "pets": "abcde"}, CSV_HEADER)
    return SPLITS


@register_layout
def write_originals_and_split_copies():
    write_pairs("all/{}.jpg", "all/{}.xml", VOC_XML)
    write_pairs("{s}/images/{}.jpg", "{s}/labels/{}.txt")
    write_class_names()
    return SPLITS


@register_layout
def write_unlabeled_split_copies():
    write_pairs("images/{}.jpg", "annotations/{}.xml", VOC_XML)
    write_pairs("{s}/{}.jpg", None)
    return SPLITS


@register_layout
def write_demo_copy_of_train_image():
    write_pairs("data/{s}/{}.jpg", "data/{s}/{}.xml", VOC_XML, SPLITS_WITH_TEST)
    write_pairs("test/{}.jpg", None, splits={"": "af"})
    return SPLITS_WITH_TEST


@register_layout
def write_overlapping_splits():
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML, splits := {"train": "abcd", "val": "cd"})
    return splits


@register_layout
def write_cameras_with_same_file_names():
    write_pairs("cam1/{}.jpg", None, splits={"": "abc"})
    write_image_file("set/cam2/a.jpg")
    write_image_file("set/cam2/d.jpg")
    write_image_file("set/cam1/d.jpg")
    write_coco("all.json", ["cam1/a.jpg", "cam1/b.jpg", "cam1/c.jpg", "cam2/a.jpg", "cam2/d.jpg"])
    write_file("set/data.yaml", "train: cam1\nval: cam2\nannotations: all.json")
    return {"train": "abc", "val": "ad"}


@register_layout
def write_coco_with_other_tasks():
    write_pairs("{s}2017/{}.jpg", None)
    for split, stems in SPLITS.items():
        write_coco(f"annotations/instances_{split}2017.json", [f"{stem}.jpg" for stem in stems])
        write_coco(f"annotations/person_keypoints_{split}2017.json", [f"{stem}.jpg" for stem in stems], {1: "person"})
    return SPLITS


@register_layout
def write_adjacent_labelme_files():
    write_pairs("{s}/{}.jpg", "{s}/{}.json", make_labelme_json(("rectangle", [[120, 70], [80, 30]], {})))
    return SPLITS


@register_layout
def write_cvat_with_subsets():
    box = '<box label="cat" xtl="80.00" ytl="30.00" xbr="120.00" ybr="70.00"/>'
    subsets = {"Train": "abc", "Validation": "de"}
    images = (f'<image name="{stem}.jpg" subset="{key}">{box}</image>' for key in subsets for stem in subsets[key])
    write_pairs("images/{}.jpg", None)
    write_file("set/annotations.xml", f"<annotations>{''.join(images)}</annotations>")
    return SPLITS


@register_layout
def write_csv_per_split():
    write_pairs("{s}/{}.jpg", None)
    write_lists("{s}/_annotations.csv", "{}.jpg,80,30,120,70,cat")
    return SPLITS


@register_layout
def write_keras_text_per_split():
    write_pairs("{s}/{}.jpg", None)
    write_lists("{s}/_annotations.txt", "{}.jpg 80,30,120,70,0")
    write_class_names("train/_classes.txt")
    write_class_names("val/_classes.txt")
    return SPLITS


@register_layout
def write_uncommon_image_formats():
    for stem, suffix in zip("abcde", ("avif", "gif", "jp2", "webp", "jpg"), strict=True):
        write_image_file(f"set/images/{stem}.{suffix}")
        write_file(f"set/annotations/{stem}.xml", VOC_XML)
    write_file("set/images/e.jpg", Path("set/images/e.jpg").read_bytes()[:-2])  # Remove the JPEG end marker.
    return UNSPLIT


@pytest.mark.parametrize("write_layout", LAYOUTS)
def test_layout_loads_expected_splits_without_modifying_files(write_layout):
    splits, before = write_layout(), hash_directory("set")
    assert_dataset(splits)
    assert hash_directory("set") == before


def test_unlabeled_images_are_backgrounds_only_in_labeled_or_split_directories():
    write_pairs("images/{s}/{}.jpg", "labels/{s}/{}.txt")
    write_class_names()
    for name in ("images/train/m.jpg", "images/val/empty/n.jpg", "docs/o.png", "images/train/masks/a.png"):
        write_image_file(f"set/{name}")
    write_file("set/splits.json", "{}")
    write_image_file("set/test_images/p.jpg")
    write_file("set/train.record", b"\0")
    actual = assert_dataset({"train": "abcm", "val": "den", "test": "p"}, background_count=3)
    assert actual == {"background": 3, "unlabelled": 2, "unread": 1, "unused": 1}


def test_unused_labels_with_unlabeled_images_raise_error():
    write_pairs("images/{}.jpg", "labels/{}.txt")
    write_class_names()
    write_file("set/labels/photo 1.txt", YOLO_LINE)
    assert assert_dataset(UNSPLIT) == {"orphan": 1}
    write_image_file("set/images/photo_1.jpg")
    with pytest.raises(YolocsError, match=r"1 error.*\n.*photo 1.txt.* while 1 image .*photo_1.jpg"):
        load_datasets()
    assert get_stems(load_datasets(skip_invalid=True)) == UNSPLIT


def test_orphan_label_does_not_match_image_in_another_directory():
    for camera in ("day", "night"):
        for stem in "abc":
            write_image_file(f"set/{camera}/{stem}.jpg")
    for stem in "abcd":
        write_file(f"set/day/{stem}.xml", VOC_XML)
    write_image_file("set/night/d.jpg")
    datasets = load_datasets()
    assert (get_stems(datasets), count_issues(datasets)) == ({"all": "abc"}, {"orphan": 1, "unlabelled": 4})


def test_pairing_duplicate_stems_makes_linear_number_of_comparisons(monkeypatch):
    images = [
        os.path.join(os.sep, "set", "img", f"clip{clip}", f"{frame}.jpg") for clip in range(300) for frame in "12"
    ]
    index, calls, compute_proximity = ImageIndex(images, os.sep + "set"), [], ImageIndex.compute_proximity
    monkeypatch.setattr(ImageIndex, "compute_proximity", lambda *args: calls.append(1) or compute_proximity(*args))
    for clip in range(300):
        actual = index.find_by_stem(["1", "2"], ["", ""], os.path.join(os.sep, "set", "boxes", f"clip{clip}"))
        assert actual == [[image] for image in images[2 * clip : 2 * clip + 2]]
    assert len(calls) <= len(images)


def test_missing_image_directory_does_not_match_another_directory():
    write_pairs("images/day/{}.jpg", None)
    write_coco("result.json", [f"{camera}/{stem}.jpg" for camera in ("day", "night") for stem in "ab"])
    with pytest.raises(YolocsError, match=r"(?s)2 errors.*night/a.jpg was not found"):
        load_datasets()


def test_image_with_two_ids_merges_annotations():
    write_pairs("images/{}.jpg", None)
    write_coco("result.json", [f"{stem}.jpg" for stem in "abcde" * 2], {1: "cat", 2: "dog"}, [1] * 5 + [2] * 5)
    assert (get_stems(load_datasets()), count_classes(load_datasets())) == (UNSPLIT, {"cat": 5, "dog": 5})


def test_class_names_match_case_insensitively_and_keep_their_objects():
    write_pairs("images/{}.jpg", None)
    write_coco("all.json", [f"{stem}.jpg" for stem in "abcde"], {1: "dog", 2: "cat"}, [1, 1, 1, 1, 2])
    write_file("set/data.yaml", "train: images\nannotations: {train: all.json}\nnames: [Cat, Dog]")
    assert count_classes(load_datasets()) == {"Dog": 4, "Cat": 1}
    shutil.rmtree("set")
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML)
    write_file("set/train/c.xml", VOC_XML.replace("cat", "cAt"))
    write_file("set/val/d.xml", VOC_XML.replace("cat", " CAT"))
    assert list(count_classes(load_datasets()).values()) == [5]
    write_file("set/train/a.xml", format_voc_xml([("A", BOX, ""), ("a", BOX, "")]))
    assert count_classes(load_datasets()).items() >= {("A", 1), ("a", 1)}


def test_yolo_class_names_are_read_per_directory():
    for batch, stems, order in (("one", "abc", "cat\ndog"), ("two", "de", "dog\ncat")):
        write_pairs(batch + "/{}.jpg", batch + "/{}.txt", splits={"": stems})
        write_file(f"set/{batch}/classes.txt", order)
    assert count_classes(load_datasets()) == {"cat": 3, "dog": 2}


def write_conflicting_formats():
    write_pairs("{}.jpg", "{}.xml", VOC_XML)
    write_pairs("{}.jpg", "{}.txt", "0 .1 .1 .1 .1")
    write_class_names()
    return r"a.xml: it and set/a.txt give set/a.jpg different boxes", UNSPLIT


def write_conflicting_label_directories():
    write_pairs("images/{}.jpg", "first/{}.xml", VOC_XML)
    write_pairs("images/{}.jpg", "second/{}.xml", VOC_XML.replace("80", "10"))
    return r"first/a.xml: it and set/second/a.xml", UNSPLIT


def write_ambiguous_image_directories():
    write_pairs("colour/{}.jpg", "boxes/{}.xml", VOC_XML)
    for stem in "abcde":
        write_image_file(f"set/depth/{stem}.jpg")
    return r"could be set/colour/a.jpg or set/depth/a.jpg", UNSPLIT


def write_labeled_images_outside_splits():
    write_pairs("{s}/{}.jpg", "{s}/{}.xml", VOC_XML, {**SPLITS, "more": "f"})
    return r"1 labelled image.* outside .* set/more", SPLITS


def write_cross_validation_lists():
    write_pairs("images/{}.jpg", "labels/{}.txt")
    write_class_names()
    write_lists("fold1/{s}.txt", "images/{}.jpg")
    write_lists("fold2/{s}.txt", "images/{}.jpg", {"train": "cde", "val": "ab"})
    return r"fold1/train.txt and set/fold2/train.txt give different splits", SPLITS


def write_conflicting_name_files():
    write_pairs("images/{}.jpg", "labels/{}.txt")
    write_class_names("a.names")
    write_file("set/b.names", "dog")
    return r"a.names and set/b.names give different class names", UNSPLIT


def write_labels_for_another_size():
    write_pairs("{}.jpg", "{}.xml", format_voc_xml([("cat", [edge / 2 for edge in BOX], "")], 100, 50))
    return r"it is 200x100 upright, and its labels say 100x50", UNSPLIT


@pytest.mark.parametrize(
    "write_layout",
    [
        write_conflicting_formats,
        write_conflicting_label_directories,
        write_ambiguous_image_directories,
        write_labeled_images_outside_splits,
        write_cross_validation_lists,
        write_conflicting_name_files,
        write_labels_for_another_size,
    ],
)
def test_ambiguity_raises_one_error_whose_suggested_yaml_resolves_it(write_layout):
    message, splits = write_layout()
    with pytest.raises(YolocsError, match=message) as raised:
        load_datasets()
    assert str(raised.value).count("Settle it") == 1
    yaml_lines = [line[4:] for line in str(raised.value).splitlines() if line.startswith(" " * 4)]
    write_file("set/data.yaml", "\n".join(yaml_lines))
    assert_dataset(splits)


def test_two_datasets_in_one_directory_raise_error():
    write_yolo_dataset(root="set/one")
    write_yolo_dataset(root="set/two")
    with pytest.raises(YolocsError, match=r"one/data.yaml, set/two/data.yaml describe different datasets"):
        load_datasets()


def test_declared_split_matches_labels_case_insensitively_and_reports_other_files():
    write_yolo_dataset()
    write_image_file("set/images/train/b.jpg")
    write_file("set/labels/train/B.TXT", YOLO_LINE)
    write_image_file("set/images/train/c.jpg")
    write_file("set/images/train/c.xml", VOC_XML)
    write_file("set/images/train/d.dcm", "")
    assert load_datasets()["train"].image_indices.tolist() == [0, 1]
    assert count_issues(load_datasets()) == {"background": 1, "unused": 1, "unread": 1}


def test_images_outside_declared_splits_are_reported():
    write_yolo_dataset()
    write_pairs("more/{}.jpg", "more/{}.txt")
    assert count_issues(load_datasets()) == {"unlisted": 5}
    write_yolo_dataset(root="project/example")
    shutil.move("set/more", "project")
    with pytest.raises(YolocsError, match=r"data.yaml: it describes 2 images, and 4 labelled images are outside"):
        load_datasets("project")


def test_missing_split_is_not_relocated_and_error_mentions_download_script():
    write_pairs("train/images/{}.jpg", "train/labels/{}.txt")
    data = write_file("set/data.yaml", "train: /x/train/images\nval: /x/val/images\nnames: [cat]")
    with pytest.raises(YolocsError, match=r"val/images not found[^.]*\. Tried:\s+\S+$"):
        load_datasets(data)
    write_file(data, "path: ../elsewhere\ntrain: pictures\nval: pictures\nnames: [cat]\ndownload: get.sh")
    for argument in (data, "set"):
        with pytest.raises(YolocsError, match=r"(?s)pictures not found.*download script. It was skipped"):
            yolocs.train(data=argument)


def test_search_of_large_unrelated_tree_aborts_early(monkeypatch):
    monkeypatch.setattr(listing, "MAX_UNRELATED", 20)
    for index in range(100):
        write_file(f"set/{index}/main.c", "")
    with pytest.raises(YolocsError, match=r"set does not look like a dataset: .* after 1\d\d other files"):
        load_datasets()


def test_directory_without_labels_is_test_split_or_error():
    write_pairs("test/images/{}.jpg", None)
    write_file("set/test/images/a.txt", "A photo.\nTaken on:\n1 2 2024 10 30\nBy me\nAt home")
    assert {split: len(dataset) for split, dataset in load_datasets().items()} == {"test": 5}
    Path("set/test").rename("set/photos")
    with pytest.raises(YolocsError, match="no labelled objects for the 5 images in set: no file there contains"):
        load_datasets()


def test_check_reports_unscored_classes_and_rejects_output_inside_dataset():
    issues = yolocs.check(data=write_yolo_dataset(), noplots=True)["splits"]["val"]["notes"]
    assert [issue["cause"][-5:] for issue in issues if issue["kind"] == "unscored"] == [": cat"]
    with pytest.raises(YolocsError, match="would lie among the images or labels"):
        yolocs.check(data="set", project="set/labels", name="train", exist_ok=True)


UNRELATED_FILES = {
    "README.txt": "Pets, 2024.\n1 2 3 steps",
    "requirements.txt": "torch>=2\nnumpy",
    "environment.yml": "name: x\ndependencies: [a]",
    "hyp.yaml": "lr0: 0.01\nval: true",
    "model.yaml": "nc: 80\nbackbone: []",
    "settings.json": '{"images": 3, "annotations": "none"}',
    "results.csv": "epoch,loss\n1,0.5",
    "pom.xml": "<project/>",
    "anchors.txt": "10,13, 16,30, 33,23",
    "test.txt": "hello",
    "train.py": "print()",
    "Thumbs.db": b"\0\xff",
    "notes.txt": "é".encode("cp1252"),
    "docs/plot.png": None,
}


def perturb_layout(rng):
    """Apply one random change to `set/` that does not alter the dataset's summarize_datasets."""
    directories = sorted(path for path in Path("set").rglob("*") if path.is_dir())
    # Only its name identifies a split or results directory, so a split changes only in case and results not at all.
    data_directories = [path for path in directories if not re.search("runs|__macosx", str(path).lower())]
    renamable = [path for path in data_directories if not re.search("train|val|test", path.name.lower())]
    action = rng.choice(["wrap", "case", "rename", "scatter", "scatter"])
    if action == "wrap":
        Path("set").rename("inner")
        Path("set").mkdir()
        Path("inner").rename(Path("set", rng.choice(["pets-main", "v2 (1)", "données", "test", "images"])))
    elif action == "case" and data_directories:
        directory = rng.choice(data_directories)
        directory.rename(directory.with_name(rng.choice([str.upper, str.title])(directory.name)))
    elif action == "rename" and renamable:
        directory = rng.choice(renamable)
        directory.rename(directory.with_name(f"{rng.choice(['stuff', 'part ', '数据'])}{rng.randrange(10**6)}"))
    else:
        for name, content in rng.sample(sorted(UNRELATED_FILES.items()), 4):
            if content is None:
                write_image_file(Path("set", name))
            elif not (path := rng.choice([Path("set"), *directories]) / name).exists():
                write_file(path, content)


def summarize_datasets(datasets):
    boxes = sorted(box for dataset in datasets.values() for box in dataset.boxes.round(2).tolist())
    return get_stems(datasets), count_classes(datasets), boxes


@pytest.mark.parametrize("write_layout", LAYOUTS)
def test_perturbed_layout_loads_same_dataset_or_raises_error(write_layout):
    write_layout()
    original = load_datasets()
    expected, match_count = summarize_datasets(original), 0
    Path("set").rename("original")
    round_count = int(os.environ.get("YOLOCS_TEST_ROUNDS", 6))
    for seed in range(round_count):
        shutil.copytree("original", "set")
        rng = random.Random(f"{write_layout.__name__} {seed}")
        for _ in range(rng.randint(1, 4)):
            perturb_layout(rng)
        try:
            load_splits(locate_dataset("set"), list(original))
            actual = summarize_datasets(load_datasets())
        except YolocsError:
            pass
        else:
            assert actual == expected, seed
            match_count += 1
        shutil.rmtree("set")
    assert match_count >= round_count / 3
