"""Imports optional dependencies, and reports how to install a missing one."""

import importlib
import importlib.util
import json
import os
import sys
from pathlib import Path
from typing import Any

from yolocs.runtime.errors import YolocsError

_PIP_PACKAGES = {
    "onnx": "onnx onnxruntime onnxscript",
    "openvino": "openvino 'openvino-telemetry>=2026.5.1'",
    "ncnn": "ncnn",
    "pnnx": "pnnx ncnn onnx",
    "ai_edge_litert": "ai-edge-litert",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "ray": "'ray[data]'",
    **dict.fromkeys(
        ("fastapi", "uvicorn", "prometheus_client", "python_multipart"),
        "fastapi 'uvicorn[standard]' prometheus-client python-multipart",
    ),
    "pillow_heif": "pillow-heif",
    "mlflow": "mlflow-skinny alembic",
    "wandb": "wandb",
    "optuna": "optuna",
    "timm": "timm",
}
"""The packages to install, by the prefix of the module's name."""
_NO_TELEMETRY = {
    "ORT_DISABLE_TELEMETRY": "1",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "WANDB_ERROR_REPORTING": "false",
}
"""Environment variables that disable telemetry. They must be set before the packages are imported."""


def import_extra(module: str) -> Any:
    """Import the optional `module` with telemetry disabled. If it is missing, raise `YolocsError`."""
    for variable, value in _NO_TELEMETRY.items():
        os.environ.setdefault(variable, value)
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise _make_import_error(module, error.name) from None


def require_extra(package: str) -> None:
    """Raise `YolocsError` if `package` is missing, without importing it, which can take seconds."""
    if not importlib.util.find_spec(package):
        raise _make_import_error(package, package)


def _make_import_error(module: str, missing_module: str | None) -> YolocsError:
    if module.startswith(("litert_torch", "ai_edge_quantizer")):
        scripts_directory = Path("litert-env", "Scripts" if os.name == "nt" else "bin")
        return YolocsError(
            f"{missing_module} is not installed. It needs an older torch, so install it in a separate environment:\n"
            f'  "{sys.executable}" -m venv litert-env\n'
            f'  {scripts_directory / "pip"} install "{_get_yolocs_requirement("tflite")}"\n'
            f"Then repeat the export with {scripts_directory / 'yolocs'} export"
        )
    packages = next(packages for prefix, packages in _PIP_PACKAGES.items() if module.startswith(prefix))
    return YolocsError(f"{missing_module} is not installed. Run: pip install {packages}")


def _get_yolocs_requirement(extra: str) -> str:
    """Return the pip requirement for this copy of YOLOCS with `extra`: its checkout, or its installation source."""
    from importlib.metadata import distribution

    if ((checkout := Path(__file__).parents[2]) / "pyproject.toml").is_file():
        return f"{checkout}[{extra}]"
    installed = distribution("yolocs")
    if not (source := json.loads(installed.read_text("direct_url.json") or "{}")):
        return f"yolocs[{extra}]=={installed.version}"
    vcs = source.get("vcs_info")
    url = f"{vcs['vcs']}+{source['url']}@{vcs['commit_id']}" if vcs else source["url"]
    return f"yolocs[{extra}] @ {url}"
