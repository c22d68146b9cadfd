"""Builds the inputs of `detect` jobs, and compares their outputs."""

import hashlib
import time
from pathlib import Path

import cv2
import numpy as np

from yolocs.io.images.codec import write_image


def write_moving_circle(directory, image_count):
    """Write numbered images of a circle that moves to the right and back, between x = 60 and x = 200."""
    for index in range(image_count):
        center = (200 - 20 * abs(index % 14 - 7), 128)
        image = cv2.circle(np.full((256, 256, 3), 60, np.uint8), center, 32, (255, 200, 80), -1, cv2.LINE_AA)
        write_image(Path(directory, f"{index}.jpg"), image)


def hash_outputs(run_directory):
    """Return the digest of each file by its relative path, except for the manifest and the job record."""
    paths = (path for path in Path(run_directory).rglob("*") if path.is_file())
    return {
        path.relative_to(run_directory).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in paths
        if path.name not in (".yolocs-written", ".yolocs-job.json")
    }


def wait_for_lines(path, line_count, process, timeout=200):
    """Wait until the running `process` has written `line_count` lines to `path`."""
    deadline = time.monotonic() + timeout
    while not Path(path).exists() or Path(path).read_bytes().count(b"\n") < line_count:
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.005)
