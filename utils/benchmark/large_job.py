"""Kills and resumes a `detect` job on many small images, and measures peak memory against the number of files.

python -m utils.benchmark.large_job DIRECTORY --weights best.pt --counts 5000 20000 -- --save-txt --save-parquet
"""

import argparse
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from yolocs.data.sample import draw_sample_image
from yolocs.io.images.codec import write_image
from yolocs.runtime.files import compute_sha256
from yolocs.runtime.host import build_python_environment

DISTINCT_IMAGE_COUNT = 100


def create_inputs(directory: Path, count: int) -> Path:
    """Return a directory with `count` hard links to 64 px images of the sample's shapes."""
    rng, source = np.random.default_rng(0), directory / f"inputs-{count}"
    if not source.exists():
        for index in range(count):
            if index < DISTINCT_IMAGE_COUNT:
                write_image(source / f"{index}.jpg", np.ascontiguousarray(draw_sample_image(rng)[0][::4, ::4]))
            else:
                os.link(source / f"{index % DISTINCT_IMAGE_COUNT}.jpg", source / f"{index}.jpg")
    return source


def run_job(flags: list[str], kill_after: int | None = None) -> tuple[float, float]:
    """Run `detect`, and return its CPU seconds and peak MiB. With `kill_after`, kill it after that many images."""
    command = [sys.executable, "-m", "yolocs", "detect", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=build_python_environment()) as process:
        assert process.stdout
        for index, _ in enumerate(line for line in process.stdout if b".jpg: " in line):
            if index == kill_after:
                time.sleep(random.random() / 50)  # otherwise the signal always arrives between two images
                process.kill()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != (0 if kill_after is None else -9):
        sys.exit(f"detect ended with the unexpected status {os.waitstatus_to_exitcode(status)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def hash_outputs(directory: Path) -> dict[Path, str]:
    """Return the digest of each output file, without the manifest and the job record."""
    paths = (path for path in directory.rglob("*") if path.name not in (".yolocs-written", ".yolocs-job.json"))
    return {path.relative_to(directory): compute_sha256(path) for path in paths if path.is_file()}


def main() -> None:
    """Run an unbroken job for each count, and a job with kills for the last count."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="a new directory for the inputs and the runs")
    parser.add_argument("--weights", required=True, help="a model that was trained on the sample dataset")
    parser.add_argument("--counts", type=int, nargs="+", default=[5000, 20000])
    parser.add_argument("--kills", type=int, default=5)
    parser.add_argument("flags", nargs="*", help="further flags of detect, after --")
    arguments = parser.parse_args()
    directory: Path = arguments.directory
    flags = [
        "--weights",
        arguments.weights,
        "--img",
        "64",
        "--conf",
        "0.1",
        "--project",
        str(directory),
        *arguments.flags,
    ]
    # The first run converts the checkpoint, which would dominate its peak memory.
    run_job([*flags, "--source", str(create_inputs(directory, 1)), "--name", "warm-up"])
    for count in arguments.counts:
        job_flags = [*flags, "--source", str(create_inputs(directory, count))]
        seconds, mebibytes = run_job([*job_flags, "--name", f"unbroken-{count}-files"])
        print(f"{count:,} files: {seconds:.1f} s of CPU time, {mebibytes:.0f} MiB", flush=True)
    if arguments.kills:
        job_flags += ["--name", "killed", "--resume"]
        for _ in range(arguments.kills):
            run_job(job_flags, kill_after=count // (arguments.kills + 1))
        _, mebibytes = run_job(job_flags)
        expected = hash_outputs(directory / f"unbroken-{count}-files")
        if hash_outputs(directory / "killed") != expected:
            sys.exit("the outputs of the killed job differ from those of the unbroken job")
        print(f"killed {arguments.kills} times: {len(expected):,} identical files, {mebibytes:.0f} MiB in the last run")


if __name__ == "__main__":
    main()
