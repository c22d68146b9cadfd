"""Data loader workers: equal batches, error reporting, and process lifetime."""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import torch
from support.helpers import build_cli_environment, load_dataset_split, write_file

from yolocs import YolocsError
from yolocs.config.hyp import Hyp
from yolocs.data.loading.augment import Augmenter
from yolocs.data.loading.batch_builder import AugmentationPhase, BatchBuilder, BatchSampler
from yolocs.data.loading.image_cache import ImageCache
from yolocs.data.loading.loader import get_max_batch_bytes, load_batches
from yolocs.data.sample import write_sample
from yolocs.runtime.distributed import DistributedContext

CPU = torch.device("cpu")


def make_loader(data, worker_count, cache="off"):
    """Return a generator of 6 batches of crops, followed by 8 batches of mosaics."""
    dataset = load_dataset_split(data)
    builder = BatchBuilder(Augmenter(dataset, Hyp.load(), 96, ImageCache(dataset, 96, cache, DistributedContext())), 0)
    sampler = BatchSampler(dataset, 5, 96, 32, False, 0, DistributedContext())
    specs = sampler.iter_specs(0, lambda index: AugmentationPhase("crops" if index < 6 else "mosaic"))
    return load_batches(builder, itertools.islice(specs, 14), CPU, worker_count, get_max_batch_bytes(sampler))


def find_workers(parent):
    return [child for child in parent.children() if "yolocs.runtime.worker_pool" in child.cmdline()]


@pytest.mark.parametrize("cache", ["off", "ram", "disk"])
def test_workers_build_the_same_batches_as_the_main_process(sample_directory, cache):
    actual, expected = list(make_loader(sample_directory, 2, cache)), list(make_loader(sample_directory, 0))
    assert len(actual) == 14
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)
    assert not find_workers(psutil.Process())


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_workers_load_neither_torch_nor_dev_shm(sample_directory):
    next(loader := make_loader(sample_directory, 1, "ram"))
    (worker,) = find_workers(psutil.Process())
    mapped_paths = [mapping.path for mapping in worker.memory_maps()]
    loader.close()
    assert any(path.startswith("/memfd:yolocs") for path in mapped_paths)
    assert any("numpy" in path for path in mapped_paths)
    assert not [path for path in mapped_paths if "libtorch" in path or path.startswith("/dev/shm")]


def test_killed_worker_is_an_error_and_not_a_hang(sample_directory):
    next(loader := make_loader(sample_directory, 1))
    find_workers(psutil.Process())[0].kill()
    with pytest.raises(YolocsError, match=r"worker exited \(Killed"):
        list(loader)


def test_unreadable_image_is_reported_by_name():
    write_sample(Path("data"), {"train": 6, "val": 2})
    loader = make_loader("data", 1)
    (image_path := next(Path("data/images/train").iterdir())).unlink()
    with pytest.raises(YolocsError, match=image_path.name):
        list(loader)


def test_unguarded_script_trains_once_in_a_daemonic_process_and_its_workers_die_with_it(train_settings):
    settings = {key: str(value) if isinstance(value, Path) else value for key, value in train_settings.items()}
    script = f"""
import multiprocessing, time, yolocs
multiprocessing.current_process().daemon = True
print("script started", flush=True)
class Pause(yolocs.Callback):
    def on_epoch_end(self, epoch):
        print("paused", flush=True)
        time.sleep(120)
yolocs.train(**{settings!r}, workers=2, callbacks=[Pause()])
"""
    command = [sys.executable, write_file("script.py", script)]
    with psutil.Popen(
        command, env=build_cli_environment(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as parent:
        output = list(itertools.takewhile(lambda line: line != "paused\n", parent.stdout))
        workers = find_workers(parent)
        parent.kill()
    assert (output.count("script started\n"), len(workers), os.listdir("runs/train")) == (1, 2, ["exp"]), output

    def is_running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(is_running, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_running, workers))
