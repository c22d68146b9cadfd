"""Builds each tool's command lines. The peers are black boxes that the user has installed, and run with no network."""

import importlib.util
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ULTRALYTICS_OF_EQUAL_COMPUTE = {"n": "yolo11n.yaml", "s": "yolov5s.yaml", "m": "yolov5m.yaml", "l": "yolov5l.yaml"}
Command = list[object]


def make_absolute(text: str) -> Path:
    return Path(text).absolute()


def to_flags(settings: dict[str, object]) -> Command:
    """Convert `settings` to flags. True gives a flag with no value, and False gives no flag."""
    flags: Command = []
    for key, value in settings.items():
        flags += [f"--{key}"] if value is True else [] if value is False else [f"--{key}", value]
    return flags


@dataclass
class CommandBuilder:
    """Builds command lines for YOLOCS, YOLOv5 and Ultralytics. `work_directory` receives the peers' settings."""

    work_directory: Path
    yolov5_directory: Path | None
    peer_python: Path | None
    """An interpreter that has YOLOv5's requirements, which include Ultralytics."""

    def build_yolocs(self, script: str, **settings: object) -> Command:
        return [sys.executable, ROOT / f"{script}.py", *to_flags(settings)]

    def build_yolov5(self, script: str, **settings: object) -> Command:
        assert self.yolov5_directory
        return [*self._offline_prefix, self.peer_python, self.yolov5_directory / f"{script}.py", *to_flags(settings)]

    def build_ultralytics(self, mode: str, **settings: object) -> Command:
        assert self.peer_python
        pairs = (f"{key}={value}" for key, value in settings.items())
        return [*self._offline_prefix, self.peer_python.with_name("yolo"), "detect", mode, *pairs]

    def build_peer_script(self, name: str, *arguments: object) -> Command:
        """Return the command that runs the script `name` of this package with the peers' interpreter."""
        return [*self._offline_prefix, self.peer_python, Path(__file__).with_name(name), *arguments]

    def build_probe(self, tool: str, *arguments: object) -> Command:
        """Return the command that runs `probe.py` with the interpreter and import path of `tool`."""
        script = [Path(__file__).with_name("probe.py"), tool, *arguments]
        if tool == "yolocs":
            return ["env", f"PYTHONPATH={ROOT}", sys.executable, *script]
        return [*self._offline_prefix, f"PYTHONPATH={self.yolov5_directory or ''}", self.peer_python, *script]

    @cached_property
    def _offline_prefix(self) -> Command:
        """The command prefix that denies a peer network access and gives it a private settings directory."""
        settings = self.work_directory / "peer-settings"
        matplotlib = Path(str(importlib.util.find_spec("matplotlib").origin)).parent  # type: ignore[union-attr]
        for directory in (settings, settings / "Ultralytics"):  # without this font they try to download one
            directory.mkdir(parents=True, exist_ok=True)
            shutil.copy(matplotlib / "mpl-data/fonts/ttf/DejaVuSans.ttf", directory / "Arial.ttf")
        isolation = next(
            (
                prefix
                for prefix in (["unshare", "-n"], ["unshare", "-rn"])
                if shutil.which("unshare") and not subprocess.run([*prefix, "true"], capture_output=True).returncode
            ),
            [],
        )
        if not isolation:
            print("unshare is not available, so only environment variables keep the peers offline")
        variables = ["YOLO_OFFLINE=true", "YOLO_AUTOINSTALL=false", "YOLOv5_AUTOINSTALL=false"]
        return [*isolation, "env", *variables, f"YOLO_CONFIG_DIR={settings}", f"YOLOV5_CONFIG_DIR={settings}"]
