"""The input list and the manifest of a job with more files than memory holds."""

import glob
import os
import random
import re
from decimal import Decimal
from pathlib import Path

import pytest
from support.helpers import write_file

from yolocs.io import sources
from yolocs.io.sources import find_inputs, read_list_entries
from yolocs.runtime import spilling
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.outputs import MANIFEST_NAME, OutputDirectory


@pytest.mark.parametrize("seed", range(5))
def test_spilling_dict_matches_dict(seed, monkeypatch):
    monkeypatch.setattr(spilling, "MAX_MEMORY_ENTRIES", 7)
    rng, actual, expected = random.Random(seed), spilling.SpillingDict(), {}
    for index in range(1500):
        key = "".join(rng.choices("\0ab\xe9\udce9\uffff\U0001f600", k=rng.randrange(5)))
        assert (actual.get(key), key in actual) == (expected.get(key), key in expected)
        actual[key] = expected[key] = rng.choice([0, (index,)])
    assert list(actual.items()) == list(expected.items())
    assert list(actual.items(sort=True)) == sorted(expected.items())


def test_sort_key_compares_numbers_by_value():
    def split_numbers(name):
        parts = re.split(r"((?<![^\W_])\d+\.\d+|\d+)", name)
        return [*(Decimal(part) if index % 2 else part + "0" for index, part in enumerate(parts[:-1])), parts[-1]], name

    rng = random.Random(0)
    names = ["".join(rng.choices("00129٣._a/ ", k=rng.randrange(1, 9))) for _ in range(5000)]
    assert sorted(names, key=sources._make_sort_key) == sorted(names, key=split_numbers)


@pytest.mark.parametrize(
    "pattern",
    ["*", "**", "**/*.jpg", "a/**", "a/**/*", "*/[xy].*", "*/x.jpg", "a/.*", "**/b/?.jpg", "none/*", "x.jpg/*"],
)
def test_patterns_match_as_in_glob(pattern):
    for name in ("x.jpg", ".h.jpg", "a/x.jpg", "a/y.png", "a/.h.jpg", "a/b/x.jpg", "a/.c/x.jpg"):
        write_file(name, "")
    for path in (Path(pattern), Path(pattern).absolute()):
        expected = [match for match in glob.glob(str(path), recursive=True) if not match.endswith(os.sep)]
        assert sorted(sources._match_pattern(path)) == sorted(expected)


def test_list_files_are_read_in_any_line_ending_and_report_bad_encodings():
    assert list(read_list_entries(write_file("a.txt", "\ufeffa\r\n\rb\nc"))) == [(1, "a"), (3, "b"), (4, "c")]
    with pytest.raises(YolocsError, match=r"a\.txt:2: not UTF-8"):
        list(read_list_entries(write_file("a.txt", b"a\ncaf\xe9")))


@pytest.mark.parametrize("source", ["a", "*/*", "list.txt"])
def test_inputs_on_disk_equal_those_in_memory(source, monkeypatch):
    names = ["a/frame.mp4", *(f"{directory}/frame_{index}.jpg" for directory in "ab" for index in range(150))]
    for name in names:
        write_file(name, "")
    write_file("list.txt", "\n".join(names + names[:9]))
    expected = find_inputs(source)
    assert [item.label for item in expected] == names[: 151 if source == "a" else None]
    monkeypatch.setattr(spilling, "MAX_MEMORY_ENTRIES", 16)
    assert find_inputs(source) == expected


def test_a_spilled_manifest_still_protects_edits(monkeypatch):
    monkeypatch.setattr(spilling, "MAX_MEMORY_ENTRIES", 3)
    write_file(f"out/{MANIFEST_NAME}", "")  # as if killed before the header was written
    for _ in range(2):
        output_directory = OutputDirectory(Path("out"))
        for index in range(10):
            output_directory.write_text(f"{index}.txt", "output")
        write_file("out/4.txt", "edited")
    assert [path.name for path in Path("out").glob("earlier-*/*")] == ["4.txt"]
