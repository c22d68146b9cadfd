"""Launches one process per GPU through torchrun, for `--device 0,1`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import yolocs
from yolocs.config.command_settings import TrainConfig


def launch_torchrun_if_needed(command: str, config: TrainConfig, flags: list[str]) -> None:
    """If `config` names several GPUs, run `command` with `flags` under torchrun, and never return."""
    devices = config.device
    if config.resume:
        from yolocs.training.resume import restore_device_setting

        devices = restore_device_setting(config).device
    if "," not in devices:
        return
    from yolocs.runtime.device import parse_gpu_indices

    flags = [*flags, "--device", devices]
    torchrun = ["-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={len(parse_gpu_indices(devices))}"]
    # A checkout that is not installed must be importable from any working directory.
    search_path = [os.environ.get("PYTHONPATH"), str(Path(yolocs.__file__).parent.parent)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search_path))}
    arguments = [sys.executable, *torchrun, "-m", "yolocs", "--", command, *flags]
    if sys.platform == "win32":  # there, execve neither waits for the new process nor quotes its arguments
        with subprocess.Popen(arguments, env=environment) as process:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # the console sends Ctrl-C to torchrun too
            sys.exit(process.wait())
    os.execve(sys.executable, arguments, environment)
