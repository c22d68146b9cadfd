"""Measures timings that no command reports. It runs in each tool's interpreter, and prints seconds per image last.

probe.py TOOL loader DATA_YAML HYP IMGSZ CACHE IMAGES WORKERS wall|cpu
probe.py TOOL latency WEIGHTS IMAGE IMGSZ DEVICE CALLS [tuned]
"""

import importlib
import itertools
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import psutil
import yaml

BATCH_SIZE = 16


def get_yolov5_directory() -> str:
    return os.environ["PYTHONPATH"].split(os.pathsep)[0]


def iter_batches(tool: str, data: str, hyp: str, imgsz: int, cache: bool, workers: int) -> Iterator[Any]:
    """Return an endless iterator over training batches, from the data loader of `tool`."""
    data_yaml = yaml.safe_load(Path(data).read_text())
    images = f"{data_yaml['path']}/{data_yaml['train']}"
    if tool == "yolov5":
        values = yaml.safe_load(Path(get_yolov5_directory(), "data/hyps", hyp).read_text())
        create = importlib.import_module("utils.dataloaders").create_dataloader
        options = dict(hyp=values, augment=True, cache=cache and "ram", workers=workers, shuffle=True)
        return itertools.chain.from_iterable(itertools.repeat(create(images, imgsz, BATCH_SIZE, 32, **options)[0]))
    if tool == "ultralytics":
        module = importlib.import_module("ultralytics.data")
        settings = importlib.import_module("ultralytics.cfg").get_cfg(overrides=dict(imgsz=imgsz, cache=cache))
        metadata = {"names": dict(enumerate(data_yaml["names"])), "nc": len(data_yaml["names"]), "channels": 3}
        peer_dataset = module.build_yolo_dataset(settings, images, BATCH_SIZE, metadata)
        peer_loader = module.build_dataloader(peer_dataset, BATCH_SIZE, workers)
        return itertools.chain.from_iterable(itertools.repeat(peer_loader))

    import torch

    from yolocs.config.hyp import Hyp
    from yolocs.data import splits
    from yolocs.data.discovery import locate
    from yolocs.data.loading import augment, batch_builder, image_cache, loader
    from yolocs.runtime.distributed import DistributedContext
    from yolocs.runtime.host import tune_process

    tune_process()
    dataset = splits.read_splits(locate.locate_dataset(data), ["train"])["train"]
    load = image_cache.ImageCache(dataset, imgsz, "ram" if cache else "off", DistributedContext())
    for index in range(len(dataset) * cache):  # the peers fill their caches before the first batch too
        load(index)
    settings = Hyp.load(hyp, mosaic_from_batch=int("fast" in hyp))
    builder = batch_builder.BatchBuilder(augment.Augmenter(dataset, settings, imgsz, load), 0)
    sampler = batch_builder.BatchSampler(dataset, BATCH_SIZE, imgsz, 32, False, 0, DistributedContext())
    specs = sampler.iter_specs(0, lambda _: batch_builder.AugmentationPhase("mosaic"))
    return loader.load_batches(builder, specs, torch.device("cpu"), workers, loader.get_max_batch_bytes(sampler))


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and its workers."""
    process = psutil.Process()
    return sum(sum(member.cpu_times()[:2]) for member in (process, *process.children(recursive=True)))


def time_loader(tool: str, data: str, hyp: str, imgsz: str, cache: str, images: str, workers: str, clock: str) -> float:
    """Return the loader's seconds per image, on one core per worker. The consuming process shares those cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: max(1, int(workers))])
    source = iter_batches(tool, data, hyp, int(imgsz), cache == "cached", int(workers))
    count = int(images) // BATCH_SIZE
    cv2.setNumThreads(0)
    importlib.import_module("torch").set_num_threads(1)
    now = get_cpu_seconds if clock == "cpu" else time.perf_counter
    for batch_count in (2 + 4 * int(workers), count):  # the first round warms up, and drains the prefetched batches
        start = now()
        for _ in itertools.islice(source, batch_count):
            pass
    seconds = now() - start
    if (worker_count := len(psutil.Process().children())) < int(workers):
        raise SystemExit(f"{tool} started {worker_count} workers, not {workers}")
    return seconds / (count * BATCH_SIZE)


def load_detector(tool: str, weights: str, imgsz: int, device: str, tuned: bool) -> Callable[[Any], Any]:
    """Return a function from an image array to boxes in host memory."""
    half = device != "cpu"
    if tool == "yolov5":
        hub = importlib.import_module("torch").hub
        model = hub.load(get_yolov5_directory(), "custom", weights, source="local", device=device)
        model = model.half() if half else model
        return lambda image: model(image, size=imgsz).xyxy[0].cpu()
    if tool == "ultralytics":
        model = importlib.import_module("ultralytics").YOLO(weights)
        return lambda image: model(image, imgsz=imgsz, device=device, half=half, verbose=False)[0].boxes.xyxy.cpu()
    cuda_graphs = "on" if tuned else "auto"
    return importlib.import_module("yolocs").Detector(
        weights, imgsz=imgsz, device=device, half=half, cuda_graphs=cuda_graphs
    )


def time_latency(tool: str, weights: str, image: str, imgsz: str, device: str, calls: str, tuned: str = "") -> float:
    """Return the median seconds per call, over `calls` calls on the file `image`."""
    detect, pixels, seconds = load_detector(tool, weights, int(imgsz), device, bool(tuned)), cv2.imread(image), []
    for _ in range(int(calls)):
        start = time.perf_counter()
        detect(pixels)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


if __name__ == "__main__":
    tool, kind, *arguments = sys.argv[1:]
    probes: dict[str, Callable[..., float]] = {"loader": time_loader, "latency": time_latency}
    print(f"\nseconds per image: {probes[kind](tool, *arguments)}")
