"""The cache is bounded, and never evicts what is in use or what may be a user's only copy."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.helpers import build_cli_environment, write_file

from yolocs.runtime import cache
from yolocs.runtime.cache import get_cache_path, get_or_create_cache_directory, hold_cache_entries
from yolocs.runtime.files import write_text

ENTRY_BYTES = 10_000


@pytest.fixture(autouse=True)
def limit_cache_to_two_entries(tmp_path, monkeypatch):
    monkeypatch.setenv("YOLOCS_CACHE", str(tmp_path / "cache"))
    disk_bytes = cache.shutil.disk_usage(tmp_path).total
    monkeypatch.setattr(cache, "MAX_DISK_FRACTION", 2.5 * ENTRY_BYTES / disk_bytes)
    monkeypatch.setitem(cache.MAX_BYTES, "labels", 2.5 * ENTRY_BYTES)


def use_entry(key, **options):
    """Get or create the directory entry `key` in a separate command scope."""
    with hold_cache_entries():
        return get_or_create_cache_directory(
            "images", key.encode(), lambda path: write_file(path / "a", bytes(ENTRY_BYTES)), **options
        )


def test_the_least_recently_used_entry_is_evicted_and_no_other_file():
    users_file = write_file("cache/images/0123456789abcdef01234567-0123456789abcdef", bytes(10 * ENTRY_BYTES))
    entries = {key: use_entry(key) for key in "abac"}
    assert {key for key, entry in entries.items() if entry.exists()} == {"a", "c"}
    assert users_file.exists()


def test_file_entries_are_bounded_without_a_command_scope():
    for index in range(10):
        write_text(get_cache_path("labels", b"%d" % index), "x" * ENTRY_BYTES)
    assert len(os.listdir("cache/labels")) == 3  # the limit, and the entry that was written after the last eviction


def test_entries_of_a_running_command_stay_over_the_limit():
    with hold_cache_entries():
        entries = [use_entry(key) for key in "abcd"] + [use_entry("a", revision=b"2")]
    assert all(entry.exists() for entry in entries)
    use_entry("e")
    assert len(os.listdir("cache/images")) == 2


def test_another_process_protects_its_entry_and_its_staging_until_it_is_killed():
    code = """
from yolocs.runtime.cache import get_or_create_cache_directory
get_or_create_cache_directory("images", b"a", None)
get_or_create_cache_directory("images", b"unfinished", lambda path: (print(flush=True), input()))
"""
    leased = use_entry("a")
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], env=build_cli_environment(), **pipes) as process:
        process.stdout.readline()
        use_entry("a", revision=b"2")
        assert (leased.exists(), len(list(leased.parent.glob("*.partial")))) == (True, 1)
        process.kill()
    latest = use_entry("a", revision=b"3")
    assert (os.listdir(latest.parent), list(Path("cache/.leases").glob(".yolocs*"))) == ([latest.name], [])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_release_its_parents_leases():
    with hold_cache_entries():
        leased = use_entry("a")
        if not (child := os.fork()):
            try:
                use_entry("a", revision=b"2"), use_entry("a", revision=b"3")
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        assert (leased.exists(), len(os.listdir(leased.parent))) == (True, 2)


@pytest.mark.parametrize("event", ["none", "source deleted", "copy edited", "file added"])
def test_a_users_only_copy_is_never_evicted(event):
    source = write_file("a.zip", "").absolute()
    entry = use_entry("a", source=source)
    if event == "source deleted":
        source.unlink()
    elif event == "copy edited":
        os.utime(entry / "a", ns=(0, (entry / "a").stat().st_mtime_ns + 1))
    elif event == "file added":
        write_file(entry / "labels/b.txt", "")
    use_entry("b"), use_entry("c")
    assert entry.exists() == (event != "none")


def test_copy_is_kept_when_writing_its_next_revision_fails():
    def raise_error(_):
        raise OSError("damaged")

    entry = use_entry("a", source=write_file("a.zip", "").absolute())
    with pytest.raises(OSError, match="damaged"), hold_cache_entries():
        get_or_create_cache_directory("images", b"a", raise_error, revision=b"2")
    assert os.listdir(entry.parent) == [entry.name]


def test_the_version_is_part_of_every_key(monkeypatch):
    path = get_cache_path("labels", b"a")
    monkeypatch.setattr(cache, "VERSION", cache.VERSION + 1)
    assert get_cache_path("labels", b"a") != path
