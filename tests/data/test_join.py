"""Joining reads each source as it would be read alone, and matches classes by name."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml
from support.helpers import format_voc_xml, write_coco_json, write_file, write_image_file
from support.layouts import BOX, VOC_XML, YOLO_LINE, count_classes, count_issues, load_datasets, write_coco, write_pairs

import yolocs
from yolocs import YolocsError
from yolocs.cli import run_command
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.listing import list_tree
from yolocs.data.splits import read_splits

WIDTH, HEIGHT = 200, 100
FORMATS = ("yolo", "coco", "voc", "csv", "labelme")


def write_source(root, format, names, images):
    """Write `images`, a list of (split, seed, [(class name, xyxy)]). File names repeat from source to source."""
    for split in {split for split, _, _ in images}:
        entries = [(seed, objects) for image_split, seed, objects in images if image_split == split]
        directory, annotations, table = f"{root}/{split}", [], "filename,class,xmin,ymin,xmax,ymax\n"
        for index, (seed, objects) in enumerate(entries):
            write_image_file(f"{directory}/{index}.png", WIDTH, HEIGHT, seed)
            lines, shapes = "", []
            for name, (left, top, right, bottom) in objects:
                width, height, class_index = right - left, bottom - top, names.index(name)
                center = f"{(left + right) / 2 / WIDTH} {(top + bottom) / 2 / HEIGHT}"
                lines += f"{class_index} {center} {width / WIDTH} {height / HEIGHT}\n"
                annotations.append((index, class_index + 1, (left, top, width, height), {}))
                table += f"{index}.png,{name},{left},{top},{right},{bottom}\n"
                shapes.append({"label": name, "shape_type": "rectangle", "points": [[left, top], [right, bottom]]})
            if format == "yolo":
                write_file(f"{directory}/{index}.txt", lines)
            elif format == "voc":
                write_file(f"{directory}/{index}.xml", format_voc_xml([(name, box, "") for name, box in objects]))
            elif format == "labelme":
                write_file(f"{directory}/{index}.json", json.dumps({"shapes": shapes, "imagePath": f"{index}.png"}))
        if format == "coco":
            files = [(index, f"{index}.png") for index in range(len(entries))]
            write_coco_json(f"{directory}/labels.json", files, annotations, dict(enumerate(names, 1)))
        elif format == "csv":
            write_file(f"{directory}/labels.csv", table)
    if format == "yolo":
        write_file(f"{root}/data.yaml", yaml.safe_dump({"names": names} | {split: split for split, _, _ in images}))
    return root


def write_simple_source(root, names, format="yolo", splits=("train", "train", "val")):
    """Write one image per entry of `splits`, each with one object of every class."""
    objects = [(name, [10 + 20 * index, 10, 25 + 20 * index, 50]) for index, name in enumerate(names)]
    images = [(split, [*root.encode(), index], objects) for index, split in enumerate(splits)]
    return write_source(root, format, names, images)


def get_objects(datasets):
    """Return the sorted (class name, xyxy) pairs of every image, keyed by its split and its bytes."""
    result = {}
    for split, dataset in datasets.items():
        for index, path in enumerate(dataset.paths):
            labels = dataset.get_labels(index)
            names = [dataset.names[class_index] for class_index in labels.class_id]
            result[split, Path(path).read_bytes()] = sorted(zip(names, labels.xyxy.round(2).tolist(), strict=True))
    assert len(result) == sum(map(len, datasets.values()))
    return result


def write_yaml(content, path="all.yaml"):
    return write_file(path, content if isinstance(content, str) else yaml.safe_dump(content))


@pytest.mark.parametrize("seed", range(10))
def test_partitioning_and_joining_restores_every_box_and_class(seed):
    rng, names = np.random.default_rng(seed), ["cat", "dog", "no", "traffic light", "猫"]
    expected, entries = {}, []
    for source_index, format in enumerate(rng.permutation(FORMATS)[: rng.integers(2, 6)]):
        source_names = rng.permutation(names)[: rng.integers(1, 6)].tolist()
        # An alias may be the name of another class, so the renames must not chain.
        aliases = rng.permutation([*names, "a", "b", "c"]).tolist()
        alias_by_name = dict(zip(source_names, aliases if rng.random() < 0.7 else source_names, strict=False))
        images = []
        for index, split in enumerate(["train", "val", *rng.choice(["train", "val", "test"], 4).tolist()]):
            labels = [*source_names, "noise"] if index == 0 else rng.choice(source_names, rng.integers(1, 4)).tolist()
            corners = rng.integers(0, 50, (len(labels), 2))
            boxes = np.hstack([corners, corners + rng.integers(5, 50, corners.shape)]).tolist()
            objects, image_seed = list(zip(labels, boxes, strict=True)), [seed, source_index, index]
            content = write_image_file("reference.png", WIDTH, HEIGHT, image_seed).read_bytes()
            expected[split, content] = sorted((name, box) for name, box in objects if name != "noise")
            images.append((split, image_seed, [(alias_by_name.get(name, name), box) for name, box in objects]))
        root = write_source(
            f"s{source_index}", format, rng.permutation([*alias_by_name.values(), "noise"]).tolist(), images
        )
        data = shutil.make_archive(root, "zip", root) if rng.random() < 0.3 else root
        entries.append({"data": data, "rename": {alias: name for name, alias in alias_by_name.items()}})
    path = write_yaml({"sources": entries, "drop": ["noise"]})
    assert get_objects(load_datasets(path)) == expected
    assert get_objects(load_datasets(yolocs.convert(data=path, to=FORMATS[seed % 3]))) == expected


@pytest.mark.parametrize("flags", ["--data a b", "--data a --data b", "--data=a --data b", "--data all.yaml"])
def test_check_reports_the_classes_of_each_source(flags, capsys):
    write_simple_source("a", ["cat", "dog"])
    write_simple_source("b", ["Dog", "fox"], "coco")
    write_yaml("sources: [a, b]")
    run_command(["check", *flags.split(), "--noplots"])
    report = json.loads(Path("runs/check/exp/report.json").read_text())
    assert report["splits"]["train"]["per_class"] == {"cat": 2, "dog": 4, "fox": 2}
    assert report["sources"][1]["classes"]["Dog"] == {"joined_as": "dog", "instances": {"train": 2, "val": 1}}
    assert "source:  b, 2 classes\n  class     train       val\n  Dog           2         1   -> dog\n" in (
        capsys.readouterr().out
    )


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("rename: {cat: pet, dog: pet}", {"pet": 9, "fox": 3}),
        ("rename: {cat: dog, dog: cat}", {"dog": 3, "cat": 6, "fox": 3}),
        ("rename: {cat: FOX}", {"fox": 6, "dog": 6}),
        ("drop: dog", {"cat": 3, "fox": 3}),
        ("keep: [fox, Cat]", {"cat": 3, "fox": 3}),
        ("names: [fox, unused, Dog, cat]", {"fox": 3, "unused": 0, "Dog": 6, "cat": 3}),
    ],
)
@pytest.mark.parametrize("format", ["yolo", "voc"])
def test_class_rules_set_the_names_and_their_order(rules, expected, format):
    write_simple_source("a", ["cat", "dog"])
    write_simple_source("b", ["dog", "fox"], format)
    datasets = load_datasets(write_yaml(f"sources: [../a, ../b]\n{rules}", "config/data.yaml").parent)
    counts = datasets["train"].class_counts + datasets["val"].class_counts
    assert list(zip(datasets["val"].names, counts.tolist(), strict=True)) == list(expected.items())
    assert (len(datasets["train"]), len(datasets["val"])) == (4, 2)


@pytest.mark.parametrize("declaration", ["train: train\nval: val\n", ""])
def test_class_rules_apply_in_a_single_dataset_yaml(declaration):
    write_simple_source("set", ["cat", "dog", "fox"])
    other_keys = "name: pets\ncrop: 5\nsource: https://example.org\n"
    write_file("set/data.yaml", f"{declaration}{other_keys}names: [cat, dog, fox]\nrename: {{fox: dog}}\ndrop: [cat]")
    assert (count_classes(load_datasets()), count_issues(load_datasets())) == ({"dog": 6}, {"dropped": 2})
    assert locate_dataset("set").names == ("dog",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sources: []", "all.yaml: sources must list"),
        ("sources: [a, c]", "all.yaml: sources: c not found"),
        ("sources: [a, ./a/data.yaml]", "a/data.yaml is given 2 times"),
        ("sources: [a, all.yaml]", "all.yaml includes itself"),
        ("sources: [a, [b]]", "sources, item 2: data must be the path of one dataset"),
        ("sources: [a, {drop: [dog]}]", "sources, item 2: data must be"),
        ("sources: [a, {data: b, renam: {dog: x}}]", "sources, item 2: unknown key 'renam'; did you mean 'rename'"),
        ("sources: [a, {data: b, rename: {cat: x}}]", "source b: rename: no class 'cat' among dog, fox"),
        ("sources: [a, {data: b, rename: [dog]}]", "source b: rename must be a mapping"),
        ("sources: [a, {data: b, rename: {dog: null}}]", "source b: rename: dog must map to one class name"),
        ("sources: [a, {data: b, drop: [{dog: 1}]}]", "source b: drop must be a list of class names"),
        ("sources: [a, b]\nrename: {pet: [cat, dog]}", "To merge classes, rename each"),
        ("sources: [a, b]\nrename: {cat: x, CAT: y}", "rename: 'cat' is given twice"),
        ("sources: [a, b]\nrename: {cat: x}\ndrop: [cat]", "rename: 'cat' is also listed under drop"),
        ("sources: [a, b]\nrename: {cat: x}\nkeep: [dog]", "rename: 'cat' is not listed under keep"),
        ("sources: [a, b]\ndrop: [cat]\nkeep: [dog]", "drop and keep cannot be combined"),
        ("sources: [a, b]\nkeep: []", "keep must list at least one class"),
        ("sources: [a, b]\ndrop: [cow]", "all.yaml: drop: no class 'cow' among cat, dog, fox"),
        ("sources: [a, b]\ndrop: [cat, dog, fox]", "leave no class"),
        ("sources: [a, b]\nnames: [cat, dog]", "names lacks classes of the source b: fox"),
        ("sources: [a, b]\nnames: [cat, dog, fox, dog]", "names lists 'dog' more than once"),
        ("sources: [a, b]\nnames: cat, dog, fox", "names must be a list"),
        ("sources: [a, b]\nmerge: {pet: [cat, dog]}", "unknown key 'merge'"),
        ("sources: [a, b]\nval: a/val", "val cannot be combined with sources"),
        ("source: [a, b]\nnames: [cat]", "unknown key 'source'; did you mean 'sources'"),
        ("train: a/train\nrenames: {cat: x}", "unknown key 'renames'"),
        ("sources: [a, unlabelled]", "source unlabelled: no labelled objects"),
        ("sources: [a, set]", "source set has class indices but no class names"),
        ("sources: [a, broken]", "broken/train/0.txt:1"),
    ],
)
def test_invalid_input_names_the_source_and_the_setting_and_writes_nothing(content, message):
    write_simple_source("a", ["cat", "dog"])
    write_simple_source("b", ["dog", "fox"], "voc")
    write_simple_source("broken", ["cat"])
    write_file("broken/train/0.txt", "7 0.5 0.5 0.1 0.1")
    write_image_file("unlabelled/0.jpg")
    write_pairs("{s}/{}.jpg", "{s}/{}.txt")
    with pytest.raises(YolocsError) as error:
        yolocs.convert(data=write_yaml(content), out="out")
    assert message in str(error.value)
    assert not Path("out").exists()


@pytest.mark.parametrize("data", [[], ["a", ""], ["a", None], ["a", ["b"]]])
def test_invalid_data_list_is_rejected(data):
    with pytest.raises(YolocsError, match="--data must be one or more paths"):
        yolocs.check(data=data)


def test_source_without_names_joins_once_its_classes_are_renamed():
    write_simple_source("a", ["dog", "cat"])
    write_pairs("{s}/{}.jpg", "{s}/{}.txt")
    assert count_classes(load_datasets(write_yaml("sources: [a, {data: set, rename: {class0: cat}}]"))) == {
        "dog": 3,
        "cat": 8,
    }


def test_rule_may_name_a_class_that_the_requested_split_lacks():
    write_simple_source("a", ["cat"])
    write_simple_source("b", ["dog"], "voc")
    write_file("b/train/0.xml", format_voc_xml([("rare", BOX, "")]))
    source = locate_dataset(str(write_yaml("sources: [a, {data: b, drop: [rare]}]")))
    assert read_splits(source, ["val"])["val"].names == ("cat", "dog")


def test_nested_yaml_and_partial_splits_are_joined():
    write_simple_source("a", ["cat"])
    write_simple_source("b", ["dog"], splits=["val"])
    write_simple_source("c", ["fox"], "voc", ["train", "val", "test"])
    write_yaml("sources: [a, b]\nrename: {dog: wolf}", "inner.yaml")
    source = locate_dataset(str(write_yaml("sources: [inner.yaml, c]\nrename: {wolf: fox}")))
    expected = {"train": {"cat": 2, "fox": 1}, "val": {"cat": 1, "fox": 2}, "test": {"fox": 1}}
    for split, counts in expected.items():
        assert count_classes(read_splits(source, [split])) == counts


def test_each_source_keeps_its_recorded_holdout_despite_equal_file_names():
    for root, count in (("a", 20), ("b", 24)):
        write_simple_source(root, [root], "voc", ["train"] * count)
    for index in range(8, 12):  # copies with other bytes, so that the two holdouts differ
        write_image_file(f"b/train/{index}.png", WIDTH, HEIGHT, 7, compress_level=index - 8)
    separate = {root: load_datasets(root)["val"].paths.tolist() for root in "ab"}
    assert [Path(path).name for path in separate["a"]] != [Path(path).name for path in separate["b"]]
    joined = load_datasets("a\nb")["val"]
    assert joined.paths.tolist() == separate["a"] + separate["b"]
    for data, expected in (("b", separate["b"]), ("b\na", separate["b"] + separate["a"])):
        dataset = read_splits(locate_dataset(data).with_holdout(joined.holdout), ["val"])["val"]
        assert (dataset.paths.tolist(), dataset.issues.count_by_kind()) == (expected, {})


def test_joined_dataset_trains_resumes_validates_and_exports(tiny_config):
    write_simple_source("a", ["cat", "dog"])
    write_simple_source("b", ["fox", "dog"], "voc", ["train"] * 10)
    settings = dict(cfg=tiny_config, imgsz=64, batch=4, epochs=3, save_period=1, workers=0, noplots=True, noamp=True)
    first_run = yolocs.train(data=["a", Path("b")], **settings)
    references = [str(Path("a/data.yaml").absolute()), str(Path("b").absolute())]
    assert yaml.safe_load((first_run.folder / "opt.yaml").read_text())["data"] == references
    resumed_run = yolocs.train(resume=first_run.folder / "weights/epoch1.pt")
    assert resumed_run.metrics["AP"] == first_run.metrics["AP"]
    (export,) = yolocs.export(weights=first_run.best, include="onnx")
    assert str(Path.cwd()).encode() not in export.read_bytes()
    image_count = 1 + len(load_datasets("b")["val"])
    for weights in (first_run.best, export):
        metrics = yolocs.val(weights=weights, noplots=True, report=True)
        assert (metrics["data"], metrics["images"]) == (references, image_count)
    shutil.move("b", "moved")
    with pytest.raises(YolocsError, match="b, which does not exist"):
        yolocs.val(weights=first_run.best)
    assert yolocs.val(weights=first_run.best, data=["moved", "a"], noplots=True)["images"] == image_count


@pytest.mark.parametrize(
    "content",
    [
        "{train: [a/train, b/train], val: [a/val, b/val], names: [fox, dog, cat]}",
        "{train: [a/train, b/train], val: [a/val, b/val]}",
        "{train: ., names: [fox, dog, cat]}",
        "{names: [fox, dog, cat]}",
        "{label_format: yolo}",
    ],
)
def test_paths_from_several_datasets_keep_their_own_class_names(content):
    write_simple_source("all/a", ["cat", "dog"])
    write_simple_source("all/b", ["fox"])
    assert count_classes(load_datasets(write_yaml(content, "all/data.yaml"))) == {"cat": 3, "dog": 3, "fox": 3}


@pytest.mark.parametrize("format", ["yolo", "coco"])
def test_paths_from_several_datasets_are_never_matched_by_index(format):
    write_simple_source("a", ["ace"], format)
    write_simple_source("b", ["raccoon"], format)
    with pytest.raises(YolocsError, match=r"names lacks classes of b/\S+ raccoon"):
        load_datasets(write_yaml("{train: [a/train, b/train], val: a/val, names: [ace]}"))


def test_class_indices_are_not_assigned_to_another_datasets_names():
    write_simple_source("a", ["ace"], "coco")
    write_pairs("{s}/{}.jpg", "{s}/{}.txt")
    with pytest.raises(YolocsError, match="set/train have class indices"):
        load_datasets(write_yaml("{train: [a/train, set/train], val: a/val}"))


def test_yaml_overrides_the_names_of_a_single_dataset():
    write_simple_source("a", ["cat", "dog"])
    assert count_classes(load_datasets(write_yaml("{train: a/train, val: a/val, names: [chat, chien]}"))) == {
        "chat": 3,
        "chien": 3,
    }


@pytest.mark.parametrize("images", ["images/{s}", "{s}/images", "photos/{s}"])
def test_labels_in_a_sibling_directory_are_found_outside_the_yamls_root(images):
    write_simple_source("a", ["dog"], "voc")
    write_pairs(images + "/{}.jpg", images.replace("images", "xml").replace("photos", "xml") + "/{}.xml", VOC_XML)
    splits = {split: [f"../a/{split}", "../set/" + images.format(s=split)] for split in ("train", "val")}
    assert count_classes(load_datasets(write_yaml(splits, "config/all.yaml"))) == {"dog": 3, "cat": 5}


@pytest.mark.parametrize("declaration", ["", "train: train\nval: val\n"])
def test_identical_images_count_once_unless_their_labels_conflict(declaration):
    write_pairs("{s}/{}.jpg", "{s}/{}.txt")
    write_file("set/data.yaml", f"{declaration}names: [cat, dog]")
    for name, label in (("same", YOLO_LINE), ("0-unlabelled", None), ("conflict", YOLO_LINE.replace("0", "1", 1))):
        shutil.copy("set/train/a.jpg", f"set/train/{name}.jpg")
        if label:
            write_file(f"set/train/{name}.txt", label)
    datasets = load_datasets()
    assert [Path(path).stem for path in datasets["train"].paths] == ["a", "b", "c", "conflict"]
    assert count_issues(datasets) == {"copy": 2, "conflicting_copy": 1}


def test_identical_images_count_once_across_formats_and_sources():
    write_pairs("{s}/{}.jpg", "{s}/{}.txt")
    write_file("set/classes.txt", "cat")
    shutil.copy("set/train/a.jpg", "set/train/renamed.jpg")
    write_coco("train/labels.json", ["renamed.jpg"])
    converted = yolocs.convert(data="set", to="voc", out="converted")
    for data in ("set", f"set\n{converted}"):
        assert count_classes(load_datasets(data)) == {"cat": 5}


def test_files_with_equal_signatures_and_different_bytes_are_both_used():
    write_pairs("{s}/{}.bmp", "{s}/{}.xml", VOC_XML)
    write_file("set/train/b.bmp", Path("set/train/a.bmp").read_bytes()[:-3] + b"abc")
    dataset = load_datasets()["train"]
    assert (len(dataset), len(set(dataset.signatures))) == (3, 2)


def test_conversion_is_identified_by_content_and_not_by_file_name():
    write_simple_source("all/a", ["cat"], "voc")
    write_simple_source("b", ["dog"], "voc", ["train", "val"] * 5)
    yolocs.convert(data=["all/a", "b"], to="voc", out="all/joined")
    assert count_classes(load_datasets("all")) == {"cat": 3}
    shutil.rmtree("all/joined")
    yolocs.convert(data=write_simple_source("c", ["dog"], "voc"), out="all/other")
    assert len(list_tree("all").images) == 6


def test_real_datasets_join_with_the_counts_that_they_have_alone(real_data):
    paths = [str(real_data / name) for name in ("bccd", "aquarium", "coco-tiny")]
    joined, separate = load_datasets("\n".join(paths)), [load_datasets(path) for path in paths]
    for split, dataset in joined.items():
        parts = [datasets[split] for datasets in separate if split in datasets]
        assert count_classes({split: dataset}) == sum(
            (Counter(count_classes({split: part})) for part in parts), Counter()
        )
        np.testing.assert_array_equal(dataset.boxes, np.concatenate([part.boxes for part in parts]))
