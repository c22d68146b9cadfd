"""Rehearse the COCO run at full size, on generated labels over a few repeated images.

Measures the time to the first batch, cold and warm; the loader's memory; and the time to score 5,000 images.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from yolocs.data.coco2017 import CATEGORY_IDS, read_coco_names
from yolocs.data.dataset import Dataset
from yolocs.data.discovery.locate import locate_dataset
from yolocs.data.sample import draw_sample_image
from yolocs.data.splits import load_splits
from yolocs.evaluation.evaluator import Evaluator
from yolocs.io.images.codec import write_image
from yolocs.ops.letterbox import resize_image
from yolocs.structures import Detections

SPLIT_SIZES = {"train": (118_287, 860_000), "val": (5_000, 36_781)}
"""The numbers of images and of annotations in each split."""
DISTINCT_IMAGES = 16
POLYGON_VERTICES = 28
"""With this many vertices per polygon, the JSON file is about as large as the real one."""


def generate_split(root: Path, split: str) -> None:
    """Write the images and the annotation file of a synthetic `split` under `root`, in COCO's layout."""
    image_count, polygon_count = SPLIT_SIZES[split]
    rng, directory = np.random.default_rng(0), root / f"{split}2017"
    for index in range(image_count):
        if index < DISTINCT_IMAGES:
            write_image(directory / f"{index:012}.jpg", resize_image(draw_sample_image(rng)[0], (480, 640)))
        else:
            os.link(directory / f"{index % DISTINCT_IMAGES:012}.jpg", directory / f"{index:012}.jpg")
    header = {
        "images": [{"id": i, "file_name": f"{i:012}.jpg", "width": 640, "height": 480} for i in range(image_count)],
        "categories": [{"id": id, "name": name} for id, name in zip(CATEGORY_IDS, read_coco_names(), strict=True)],
    }
    radii = np.exp(rng.uniform(2, 5, (polygon_count, 1)) + rng.uniform(-0.3, 0.3, (polygon_count, 2)))
    centers, angles = rng.uniform(radii, (640, 480) - radii), np.arange(POLYGON_VERTICES) * 2 * np.pi / POLYGON_VERTICES
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    image_ids = rng.integers(image_count, size=polygon_count).tolist()
    (root / "annotations").mkdir(exist_ok=True)
    with open(root / f"annotations/instances_{split}2017.json", "w") as file:
        file.write(json.dumps(header)[:-1] + ',"annotations":[')
        for index, (center, radius, image_id) in enumerate(zip(centers, radii, image_ids, strict=True)):
            annotation = {
                "segmentation": [(center + radius * circle).round(2).ravel().tolist()],
                "area": round(np.pi * radius[0] * radius[1], 2),
                "iscrowd": 0,
                "image_id": image_id,
                "bbox": np.concatenate([center - radius, 2 * radius]).round(2).tolist(),
                "category_id": CATEGORY_IDS[index % 80 if index % 3 else 0],
                "id": index + 1,
            }
            file.write("," * bool(index) + json.dumps(annotation, separators=(",", ":")))
        file.write("]}")


def generate_noisy_detections(dataset: Dataset, count: int = 100) -> list[Detections]:
    """Return `count` detections per image: jittered copies of its boxes, and of random boxes in the dataset."""
    rng, results = np.random.default_rng(0), []
    for image_index in range(len(dataset)):
        objects = dataset.get_object_indices(image_index)
        matches = np.resize(objects, min(count, 3 * len(objects)))
        indices = np.concatenate([matches, rng.integers(len(dataset.boxes), size=count - len(matches))])
        boxes = dataset.boxes[indices] + np.tile(rng.normal(0, 3, (count, 2)), 2)
        results.append(Detections(boxes.astype(np.float32), np.sort(rng.random(count))[::-1], dataset.classes[indices]))
    return results


def run_loader(batch_count: int) -> None:
    """Run in a child process: start training YOLOCS-L, but only load `batch_count` batches and report the memory."""
    from yolocs import cli
    from yolocs.structures import Batch
    from yolocs.training.trainer import Trainer

    process, counter = psutil.Process(), itertools.count(1)
    start_time = time.monotonic() - (time.time() - float(os.environ["REHEARSAL_STARTED"]))

    def skip_training_step(trainer: Trainer, batch: Batch) -> bool:
        count = next(counter)
        if count == 1:
            print(f"  first batch after {time.monotonic() - start_time:.1f} s", flush=True)
        elif count % (batch_count // 5) == 0:
            total = sum(member.memory_full_info().pss for member in (process, *process.children(recursive=True)))
            print(f"  {total / 1e9:.2f} GB in all processes after {count * len(batch.images):,} images", flush=True)
        if count == batch_count:
            sys.exit()
        trainer.state.batch += 1
        return True

    Trainer._train_batch = skip_training_step  # type: ignore[method-assign, assignment]
    flags = "--cfg yolocs-l.yaml --workers 8 --cache off --batch 24 --device cpu --noplots --speed-trial off"
    sys.argv[1:] = flags.split()
    sys.argv += ["--project", os.environ["YOLOCS_CACHE"]]
    cli.main("train")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="a directory that keeps the generated data for later runs")
    parser.add_argument("--batches", type=int, default=400, help="the number of batches to load while sampling memory")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        return run_loader(arguments.batches)

    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        os.environ |= {"YOLOCS_DATASETS": str(work), "YOLOCS_CACHE": scratch}
        if not (work / "coco").exists():
            for split in SPLIT_SIZES:
                generate_split(work / "coco", split)
            time.sleep(3)  # labels that have only just changed are not cached
        for name, batch_count in (("cold", arguments.batches), ("warm", 1)):
            print(f"{name}:", flush=True)
            child = [sys.executable, "-m", "utils.rehearse_coco", "--child", "--batches", str(batch_count)]
            subprocess.run(child, check=True, env=os.environ | {"REHEARSAL_STARTED": str(time.time())})

        evaluator = Evaluator(load_splits(locate_dataset("coco.yaml"), ["val"])["val"])
        results, start = generate_noisy_detections(evaluator.dataset), time.perf_counter()
        for image_index, detections in enumerate(results):
            evaluator.process(image_index, detections)
        score = evaluator.evaluate().metrics["AP"]
        print(f"scoring {len(results):,} images took {time.perf_counter() - start:.2f} s (AP {score:.3f})")


if __name__ == "__main__":
    main()
