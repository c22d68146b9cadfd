"""Unusable GPUs, the cgroup limits of containers and batch jobs, and unwritable home directories."""

import gc
import os
import shutil
import sys
import tempfile
import weakref
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from support.helpers import to_cli_flags, write_file
from support.training import run_torchrun

import yolocs
from yolocs import Detector, YolocsError
from yolocs.inference.backends import pytorch
from yolocs.runtime import host
from yolocs.runtime.cache import get_cache_root
from yolocs.runtime.device import select_device
from yolocs.runtime.extras import import_extra

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux's control groups and shared memory")


@pytest.fixture
def v100(monkeypatch):
    """Simulate a V100 that `nvidia-smi` reports and torch cannot initialize."""
    write_file("bin/nvidia-smi", "#!/bin/sh\necho 'Tesla V100-SXM2-16GB, 535.104.05, 7.0'").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


def mock_cuda_device(monkeypatch, capability):
    for name, value in dict(
        is_available=True,
        device_count=1,
        get_device_capability=capability,
        get_device_name="Tesla V100",
        get_arch_list=["sm_75", "sm_80", "sm_90a", "compute_120"],
        set_device=None,
    ).items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, value=value: value)


@pytest.mark.parametrize("driver_is_new", [False, True])
def test_unusable_gpu_stops_training_and_inference_falls_back_to_cpu(
    v100, driver_is_new, train_settings, trained_run, monkeypatch, capsys
):
    with monkeypatch.context() as patch:
        if driver_is_new:
            mock_cuda_device(patch, (7, 0))
        cause = "no code for sm_70" if driver_is_new else "driver 535|CPUs only"
        for call in (lambda: yolocs.train(**train_settings), lambda: Detector(trained_run.best, device=0)):
            with pytest.raises(YolocsError, match=rf"cannot use the Tesla V100.*({cause}).*whl/cu126.*--device cpu"):
                call()
        assert Detector(trained_run.best).backend.device_name.startswith("cpu")
        assert "Falling back to the CPU" in capsys.readouterr().err
    assert yolocs.train(**train_settings, device="cpu").best.exists()
    assert yolocs.train(resume=True).best.exists()  # it keeps its device


@pytest.mark.parametrize("capability", [(7, 5), (8, 9), (9, 0), (13, 0)])
def test_gpu_with_compatible_architecture_is_selected(monkeypatch, capability):
    mock_cuda_device(monkeypatch, capability)
    assert select_device("", training=True) == torch.device("cuda", 0)


def test_gpu_run_does_not_implicitly_resume_on_cpu(trained_run):
    content = torch.load(trained_run.last, weights_only=True)
    content["training"]["config"]["device"] = "0"
    torch.save(content, "gpu.pt")
    with pytest.raises(YolocsError, match="--device 0: PyTorch sees 0"):
        yolocs.train(resume="gpu.pt")


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_onnx_runtime_cuda_failure_is_reported(v100, trained_run, monkeypatch, capsys):
    (path,), runtime = (
        yolocs.export(weights=shutil.copy(trained_run.best, "a.pt"), include="onnx"),
        import_extra("onnxruntime"),
    )
    preloaded = []
    monkeypatch.setattr(runtime, "get_available_providers", lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"])
    monkeypatch.setattr(runtime, "preload_dlls", lambda: preloaded.append(True))
    with pytest.raises(YolocsError, match="could not start CUDA"):
        Detector(path, device=0)
    assert preloaded
    assert Detector(path).backend.device_name.endswith("CPU")
    assert "runs on the CPU, not on the Tesla V100" in capsys.readouterr().err


def test_cuda_graphs_are_freed_with_their_detector(trained_run, monkeypatch):
    """The cyclic garbage collector could otherwise free them during another capture."""
    monkeypatch.setattr(pytorch, "select_device", lambda _: SimpleNamespace(type="cuda"))
    monkeypatch.setattr(pytorch, "describe_device", lambda *_: "a GPU")
    monkeypatch.setattr(pytorch.Model, "move_to_device", lambda self, *_: self)
    monkeypatch.setattr(torch.cuda, "graph_pool_handle", lambda: None)
    monkeypatch.setattr(torch.cuda, "Stream", lambda _: None)
    gc.disable()
    try:
        reference = weakref.ref(Detector(trained_run.best, cuda_graphs=True).backend.cuda_graph_runner.cuda_graphs)
        assert reference() is None
    finally:
        gc.enable()


JOB = "slurm/uid_7/job_42"
CGROUPS = {
    "version 2": {
        "cgroup": f"0::/{JOB}/step_0",
        f"{JOB}/step_0/memory.max": "max",
        f"{JOB}/step_0/cpu.max": "max 100000",
        f"{JOB}/memory.max": "9000000",
        f"{JOB}/memory.stat": "anon 1500000\nfile 7000000\nshmem 500000",
        f"{JOB}/cpu.max": "250000 100000",
    },
    "version 1": {
        "cgroup": f"4:memory:/{JOB}\n3:cpu,cpuacct:/{JOB}\n0::/",
        f"memory/{JOB}/memory.limit_in_bytes": "9000000",
        f"memory/{JOB}/memory.stat": "total_cache 7000000\ntotal_rss 2000000",
        "cpu,cpuacct/cpu.cfs_quota_us": "-1",
        "cpu,cpuacct/cpu.cfs_period_us": "100000",
        f"cpu,cpuacct/{JOB}/cpu.cfs_quota_us": "250000",
        f"cpu,cpuacct/{JOB}/cpu.cfs_period_us": "100000",
    },
}


@pytest.mark.parametrize("version", CGROUPS)
def test_cgroup_limits_apply_to_memory_and_threads(version, monkeypatch, request):
    for name, content in CGROUPS[version].items():
        write_file(name, content + "\n")
    monkeypatch.setattr(host, "CGROUPS", Path())
    monkeypatch.setattr(host, "PROCESS_CGROUPS", Path("cgroup"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 64)
    monkeypatch.setattr(torch, "set_num_threads", (threads := []).append)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    host._read_cpu_quota.cache_clear(), request.addfinalizer(host._read_cpu_quota.cache_clear)
    select_device("cpu")
    assert (host.get_free_memory(), host.cpu_count(), threads) == (7_000_000, 3, [3])


def test_unwritable_home_falls_back_to_private_temporary_cache(train_settings, tmp_path, monkeypatch):
    """HOME is a regular file, since directory permissions do not restrict root."""
    monkeypatch.setenv("HOME", str(write_file("home", "").absolute()))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in ("YOLOCS_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    assert yolocs.train(**train_settings, cache="disk").best.exists()
    assert (get_cache_root().parent, get_cache_root().stat().st_mode & 0o777) == (tmp_path, 0o700)


def test_several_ranks_share_a_ram_cache_with_their_workers(train_settings):
    process = run_torchrun(f"""
import yolocs.cli
yolocs.cli.run_command(["train", *{to_cli_flags(train_settings | dict(epochs=1, workers=1, cache="ram"))}])
""")
    assert process.returncode == 0, process.stderr
    assert "Warning" not in process.stderr
