"""Reading an archive gives the same dataset as its extracted directory, or raises."""

import gzip
import io
import os
import shutil
import stat
import tarfile
import zipfile
from pathlib import Path

import pytest
from support.helpers import load_dataset_split, write_file, write_image_file, write_yolo_dataset
from support.layouts import SPLITS, UNSPLIT, VOC_XML, assert_dataset, load_datasets, write_pairs

import yolocs
from yolocs import YolocsError
from yolocs.io import archives


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_archive_is_extracted_once_per_revision(kind, capsys):
    write_pairs("pets/{s}/{}.jpg", "pets/{s}/{}.xml", VOC_XML)
    archive = shutil.make_archive("downloads/pets", kind, "set")
    assert yolocs.check(data=archive, noplots=True)["data"] == str(Path(archive).absolute())
    assert_dataset(SPLITS, archive)
    assert capsys.readouterr().out.count("Unpacking") == 1
    with pytest.raises(YolocsError, match="give --data the archive itself: downloads/pets"):
        load_datasets("downloads")
    shutil.rmtree("set"), write_pairs("{}.jpg", "{}.xml", VOC_XML)
    assert_dataset(UNSPLIT, shutil.make_archive("downloads/pets", kind, "set"))
    assert len(list(Path("downloads").iterdir())) == 1


@pytest.mark.parametrize("name", ["../../out.txt", "a\\..\\..\\..\\out.txt", "{}/out.txt"])
def test_path_traversal_is_rejected(name, tmp_path, monkeypatch):
    monkeypatch.setenv("YOLOCS_CACHE", "cache")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr(name.format(tmp_path), "x")
    with pytest.raises(YolocsError, match="leads outside the archive"):
        load_datasets("a.zip")
    assert not list(tmp_path.rglob("out.txt"))


def test_oversized_and_truncated_archives_are_rejected(monkeypatch):
    write_file("set/zeros.txt", bytes(1 << 20)), write_file("set/more.txt", "")
    intact = Path(shutil.make_archive("a", "zip", "set")).read_bytes()
    with pytest.raises(YolocsError, match=r"cut\.zip: cannot unpack it"):
        load_datasets(write_file("cut.zip", intact[:-30]))
    monkeypatch.setattr(archives, "MIN_SIZE_LIMIT", 1000)
    for archive in ("a.zip", shutil.make_archive("a", "gztar", "set")):
        with pytest.raises(YolocsError, match="more than 100 times its size"):
            load_datasets(archive)
    monkeypatch.setattr(archives, "MAX_FILES", 1)
    with pytest.raises(YolocsError, match="over the limit of 1 files"):
        load_datasets("a.zip")


def pack_with_links(name):
    """Archive `set/`, and store its symbolic links as links."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w") as archive:
            for path in Path("set").rglob("*"):
                if path.is_symlink():
                    entry = zipfile.ZipInfo(str(path))
                    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
                    archive.writestr(entry, os.readlink(path))
                else:
                    archive.write(path)
    else:
        with tarfile.open(name, "w:gz") as archive:
            archive.add("set")
    return name


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_links_resolve_as_in_the_directory(name):
    write_yolo_dataset(), write_image_file("set/pool/b.jpg"), write_file("set/pool/b.txt", "1 .5 .5 .1 .1")
    Path("set/images/train/more").symlink_to("../../pool")
    Path("set/labels/train/more").symlink_to("../../pool")
    Path("set/images/train/c.jpg").symlink_to(os.path.relpath(write_image_file("set/pool/.c.jpg"), "set/images/train"))
    os.link("set/pool/b.txt", "set/labels/train/c.txt")
    expected, actual = load_dataset_split("set"), load_dataset_split(pack_with_links(name))
    assert [Path(path).name for path in actual.paths] == ["a.jpg", "c.jpg", "b.jpg"]
    assert (actual.boxes.tolist(), actual.classes.tolist()) == (expected.boxes.tolist(), [0, 1, 1])


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
@pytest.mark.parametrize("target", ["{}/private.jpg", "{}", "../../../..", "missing.jpg", "b.jpg"])
def test_a_link_to_no_member_is_an_error(name, target, tmp_path):
    write_yolo_dataset(), write_image_file("private.jpg")
    Path("set/images/val/b.jpg").symlink_to(target.format(tmp_path))
    with pytest.raises(YolocsError, match="leads to no file in the archive"):
        load_datasets(pack_with_links(name))


def test_no_file_is_written_through_a_link(tmp_path):
    Path("outside").mkdir()
    with tarfile.open("a.tar", "w") as archive:
        link = tarfile.TarInfo("images")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "outside")
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("images/a.txt"), io.BytesIO())
    with pytest.raises(YolocsError, match="the link images"):
        load_datasets("a.tar")
    assert not os.listdir("outside")


def test_a_file_link_is_a_copy_where_links_cannot_be_created(monkeypatch):
    def raise_permission_error(*_):
        raise PermissionError

    write_yolo_dataset(), Path("set/images/val/b.jpg").symlink_to("a.jpg")
    monkeypatch.setattr(Path, "symlink_to", raise_permission_error)
    directory = archives.extract_to_cache(Path(pack_with_links("a.tar.gz")))
    assert (directory / "set/images/val/b.jpg").read_bytes() == Path("set/images/val/a.jpg").read_bytes()


def test_a_tar_with_links_is_decompressed_once(monkeypatch):
    for index in range(20):
        os.link(write_file(f"set/a{index}.bin", os.urandom(20_000)), f"set/b{index}.bin")
    archive, rewinds, rewind = Path(pack_with_links("a.tar.gz")), [], gzip._GzipReader._rewind
    monkeypatch.setattr(gzip._GzipReader, "_rewind", lambda reader: rewinds.append(rewind(reader)))
    directory = archives.extract_to_cache(archive)
    assert (directory / "set/b7.bin").read_bytes() == Path("set/a7.bin").read_bytes()
    assert not rewinds


def test_every_truncation_and_a_wrong_checksum_are_rejected():
    write_yolo_dataset()
    intact = Path(shutil.make_archive("intact", "tar", "set")).read_bytes()
    with tarfile.open("intact.tar") as archive:
        members = archive.getmembers()
    header = members[-2].offset
    damaged = {f"{length}.tar": intact[:length] for length in range(256, members[-1].offset_data + 512, 256)}
    damaged["zeroed.tar"] = intact[:header] + bytes(512) + intact[header + 512 :]
    damaged["header.tar"] = intact[:header] + b"x" + intact[header + 1 :]
    damaged["checksum.tar.gz"] = gzip.compress(intact)[:-8] + gzip.compress(intact[::-1])[-8:]
    damaged["trailer.tar.gz"] = gzip.compress(intact)[:-4]
    for name, content in damaged.items():
        with pytest.raises(YolocsError, match=f"{name}: cannot unpack it"):
            load_datasets(write_file(name, content))


@pytest.mark.parametrize("train", ["images/train", "{}/images/train", "train.txt"])
def test_paths_in_an_archive_resolve_inside_it(train, tmp_path):
    root = tmp_path / "set"
    write_file(write_yolo_dataset(), f"path: {root}\ntrain: {train.format(root)}\nval: images/val\nnames: [cat, dog]")
    write_file("set/train.txt", f"{root}/images/train/a.jpg")
    archive = shutil.make_archive("snapshot", "zip", "set")
    write_image_file("set/images/train/b.jpg"), write_file("set/labels/train/a.txt", "1 .5 .5 .1 .1")
    dataset = load_dataset_split(archive)
    assert (len(dataset), dataset.classes.tolist()) == (1, [0])


def test_a_replaced_archive_leaves_one_copy_in_the_cache(monkeypatch):
    monkeypatch.setenv("YOLOCS_CACHE", "cache")
    write_yolo_dataset()
    for revision in range(3):
        os.utime(shutil.make_archive("a", "zip", "set"), (revision, revision))
        yolocs.check(data="a.zip", noplots=True)
    assert len(os.listdir("cache/archives")) == 1
