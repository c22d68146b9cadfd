"""Windows-specific behavior, with the platform mocked."""

import os
import signal
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import platformdirs
import pytest
from support.helpers import write_file

from yolocs.cli import launch
from yolocs.config.command_settings import TrainConfig
from yolocs.runtime import device, files
from yolocs.runtime.cache import get_cache_root


@pytest.mark.parametrize(
    ("platform", "argument", "expected"),
    [
        ("win32", r"C:\runs\exp\last.pt", r"C:\runs\exp\last.pt"),
        ("win32", r"my runs\last.pt", r'"my runs\last.pt"'),
        ("win32", "R&D's", '"R&D\'s"'),
        ("win32", "my runs\\", '"my runs\\\\"'),
        ("win32", "", '""'),
        ("linux", "my $runs", "'my $runs'"),
    ],
)
def test_a_suggested_command_is_quoted_for_the_shell(platform, argument, expected, monkeypatch):
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform=platform))
    assert files.join_arguments(["--resume", argument]) == f"--resume {expected}"


def test_the_launcher_waits_for_torchrun_and_passes_on_its_status(monkeypatch):
    interpreter = write_file("python", '#!/bin/sh\nprintf "%s\\n" "$@" > arguments.txt\nexit 7\n').absolute()
    interpreter.chmod(0o755)
    monkeypatch.setattr(launch, "sys", SimpleNamespace(platform="win32", executable=str(interpreter), exit=sys.exit))
    monkeypatch.setattr(device, "parse_gpu_indices", lambda _: [0, 1])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.delattr(os, "execve")
    with pytest.raises(SystemExit, match="7"):
        launch.launch_torchrun_if_needed("train", TrainConfig.from_dict({"device": "0,1"}), ["--data", "my data"])
    assert "my data" in Path("arguments.txt").read_text().splitlines()


def test_the_fallback_cache_needs_no_user_id(tmp_path, monkeypatch):
    monkeypatch.delenv("YOLOCS_CACHE")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: write_file(tmp_path / "home", "") / "yolocs")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.delattr(os, "getuid")
        assert get_cache_root() == tmp_path / "yolocs"
