"""Loads user code: the files that `--plugin` names, and the entry points of installed packages."""

import hashlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import compute_sha256
from yolocs.runtime.log import log

PACKAGE_DIRECTORY = Path(__file__).parents[1]
ENTRY_POINT_GROUP = "yolocs.plugins"
LOADED_FILES: list[Path] = []
"""The plugin files that this process has loaded, in order."""


def load_plugins(files: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> None:
    """Import each Python file, so that its blocks register. A file that is already imported is not run again.

    Example:
        yolocs.load_plugins(["my_blocks.py"])
    """
    for file in [files] if isinstance(files, str | os.PathLike) else files:
        path = Path(file).expanduser().resolve()
        if not (path.is_file() and path.suffix == ".py"):
            raise YolocsError(f"plugin {file} {'is not a .py file' if path.exists() else 'not found'}")
        try:
            _import_file(path)
        except Exception as error:  # the user's code can raise anything
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
            cause = error if isinstance(error, YolocsError) else f"{type(error).__name__}: {error}"
            raise YolocsError(f"plugin {file}{f':{lines[-1]}' if lines else ''}: {cause}") from error
        if path not in LOADED_FILES:
            LOADED_FILES.append(path)


@cache
def load_installed_plugins() -> None:
    """Import the module of every entry point in the group. One broken package does not stop the others."""
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except Exception as error:
            log.warning(f"the installed plugin {entry.name} ({entry.value}) failed: {type(error).__name__}: {error}")


def compute_code_digests(*patterns: str) -> list[str]:
    """Return the SHA-256 of each package file that matches the glob `patterns`, and of each loaded plugin.

    Cache keys use these, since a version number would not reflect a user's edits to the code.
    """
    package_files = [file for pattern in patterns for file in sorted(PACKAGE_DIRECTORY.glob(pattern))]
    return [compute_sha256(file) for file in (*package_files, *LOADED_FILES) if file.is_file()]


def _import_file(path: Path) -> None:
    """Execute the Python file `path` as a module, unless it is already imported."""
    # With its directory on `sys.path`, the file can import its siblings, and workers can unpickle what it defines.
    # The directory is appended, so that it shadows no other module.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    name = _choose_module_name(path)
    if name in sys.modules:
        return
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    assert spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]  # so that the file can be loaded again once it is fixed
        raise


def _choose_module_name(path: Path) -> str:
    """Return the stem of `path` if `import` resolves it to this file, and otherwise a unique private name."""
    importlib.invalidate_caches()
    if "." not in path.stem and path.stem != "__main__":
        spec = importlib.util.find_spec(path.stem)
        if spec and spec.origin and Path(spec.origin).resolve() == path:
            return path.stem
    return f"yolocs_plugin_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
