"""Measures `yolocs serve` on loopback: its request rate against Ultralytics behind FastAPI, or a soak test.

python -m utils.benchmark.serving --images DIRECTORY --weights W --peer-python INTERPRETER --ultralytics-weights W
python -m utils.benchmark.serving --images DIRECTORY --weights W --soak 600
"""

import argparse
import http.client
import io
import itertools
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import psutil

import yolocs
from utils.benchmark.tools import ROOT, CommandBuilder, make_absolute
from yolocs.config.serve_settings import API_KEY_VARIABLE

MAX_IMAGES = 64
TIMEOUT_SECONDS = 180
SOAK_CLIENTS = 8
MEMORY_INTERVALS = 10


class Endpoint(NamedTuple):
    port: int
    path: str
    process_id: int


@contextmanager
def run_process(command: Sequence[object], **options: Any) -> Iterator[subprocess.Popen[str]]:
    """Yield the running `command`, and terminate it afterwards."""
    with subprocess.Popen([*map(str, command)], stdin=subprocess.DEVNULL, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def start_yolocs(stack: ExitStack, options: argparse.Namespace) -> Endpoint:
    flags = ["--weights", options.weights, "--img", options.img, "--device", options.device, "--port", 0]
    environment = os.environ | {"PYTHONPATH": str(ROOT), API_KEY_VARIABLE: ""}
    command = [sys.executable, "-m", "yolocs", "serve", *flags]
    process = stack.enter_context(run_process(command, stdout=subprocess.PIPE, env=environment))
    for line in process.stdout or ():
        if match := re.search(r"http://127\.0\.0\.1:(\d+)", line):
            return Endpoint(int(match[1]), "/detect", process.pid)
        print(line, end="")
    raise SystemExit("yolocs serve did not start")


def start_ultralytics(stack: ExitStack, options: argparse.Namespace) -> dict[str, Endpoint]:
    """Start the peer with no network. It inherits a loopback socket, which stays in this network namespace."""
    work_directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        arguments = options.ultralytics_weights, options.img, options.device, listener.fileno()
        tools = CommandBuilder(work_directory, None, options.peer_python)
        command = tools.build_peer_script("peer_server.py", *arguments)
        process = stack.enter_context(run_process(command, pass_fds=[listener.fileno()], cwd=work_directory))
        port = listener.getsockname()[1]
    return {f"ultralytics, {path}": Endpoint(port, f"/{path}", process.pid) for path in ("event-loop", "thread-pool")}


def open_connection(endpoint: Endpoint) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection("127.0.0.1", endpoint.port, timeout=TIMEOUT_SECONDS))


def post_body(connection: http.client.HTTPConnection, path: str, body: bytes) -> tuple[int, bytes]:
    """Return the response's status and body."""
    connection.request("POST", path, body)
    response = connection.getresponse()
    return response.status, response.read()


def measure_rate(endpoint: Endpoint, images: list[bytes], client_count: int, seconds: float) -> tuple[float, float]:
    """Return the requests per second and the server's CPU seconds per request. Clients keep one request in progress."""

    def run_client(client_index: int) -> int:
        with open_connection(endpoint) as connection:
            for request_count in itertools.count(1):
                image = images[(client_index + request_count * client_count) % len(images)]
                status, body = post_body(connection, endpoint.path, image)
                if status != 200:
                    raise SystemExit(f"{endpoint.path} returned {status}: {body!r}")
                if time.perf_counter() - start >= seconds:
                    break
        return request_count

    process = psutil.Process(endpoint.process_id)
    start_cpu_seconds, start = sum(process.cpu_times()[:2]), time.perf_counter()
    with ThreadPoolExecutor(client_count) as pool:
        total = sum(pool.map(run_client, range(client_count)))
    return total / (time.perf_counter() - start), (sum(process.cpu_times()[:2]) - start_cpu_seconds) / total


def compare_rates(endpoints: dict[str, Endpoint], images: list[bytes], options: argparse.Namespace) -> None:
    """Measure the `endpoints` alternately, and print their medians. A ratio is the first one's rate over a line's."""
    for endpoint in endpoints.values():  # Each input shape is slower the first time.
        with open_connection(endpoint) as connection:
            for image in images:
                post_body(connection, endpoint.path, image)
    for client_count in options.clients:
        trials: dict[str, list[tuple[float, float]]] = {name: [] for name in endpoints}
        for endpoint in endpoints.values():
            measure_rate(endpoint, images, client_count, options.seconds / 3)
        for _, (name, endpoint) in itertools.product(range(options.repeats), endpoints.items()):
            trials[name].append(measure_rate(endpoint, images, client_count, options.seconds))
        medians = {name: np.median(results, axis=0) for name, results in trials.items()}
        print(
            f"\n{f'clients: {client_count}, {options.img} px':<28}{'requests/s':>11}{'ratio':>7}{'CPU ms':>8}  trials"
        )
        for name, (rate, cpu_seconds) in medians.items():
            rates = " ".join(f"{trial_rate:.1f}" for trial_rate, _ in trials[name])
            print(f"{name:<28}{rate:11.1f}{medians['yolocs'][0] / rate:7.2f}{1000 * cpu_seconds:8.1f}  {rates}")


def encode_blank_png(side: int) -> bytes:
    PIL.Image.new("1", (side, side)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def run_soak_test(endpoint: Endpoint, images: list[bytes], options: argparse.Namespace) -> None:
    """Send bursts of requests, a fifth of them bad, and print the server's memory. Fail on any unexpected response."""
    detector = yolocs.Detector(options.weights, imgsz=options.img, device=options.device)
    images = [*images, encode_blank_png(4100)]
    references = [detector(image) for image in images]
    bad_requests = {
        "empty": ("", b"", 400),
        "not an image": ("", bytes(range(256)) * 400, 400),
        "truncated": ("", images[0][: len(images[0]) // 2], 400),
        "unknown class": ("?classes=no-such-class", images[0], 400),
        "path as conf": ("?conf=metrics.json", images[0], 400),
        "JSON": ("", b'{"url": "a.jpg"}', 415),
        "too many pixels": ("", encode_blank_png(9000), 413),
        "too many bytes": ("", bytes(33 * 10**6), 413),
    }

    def send_request(seed: int) -> tuple[str, bool]:
        rng = np.random.default_rng(seed)
        with open_connection(endpoint) as connection:
            if (sample := rng.random()) < 0.02:
                connection.request("POST", endpoint.path, images[0], {"Content-Length": str(2 * len(images[0]))})
                return "disconnected", True
            if sample < 0.2:
                query, body, expected_status = bad_requests[kind := str(rng.choice(list(bad_requests)))]
                return kind, post_body(connection, endpoint.path + query, body)[0] == expected_status
            status, body = post_body(connection, endpoint.path, images[index := rng.integers(len(images))])
        actual = np.reshape([item["xyxy"] for item in json.loads(body).get("detections", [])], (-1, 4))
        expected = references[index].xyxy
        return "good", status == 200 and actual.shape == expected.shape and np.allclose(actual, expected, 0, 0.02)

    outcomes: Counter[tuple[str, bool]] = Counter()
    process, rng, start = psutil.Process(endpoint.process_id), np.random.default_rng(0), time.monotonic()
    print(f"{'seconds':>8}{'requests':>10}{'median MB':>11}{'maximum MB':>12}{'threads':>9}{'open files':>12}")
    with ThreadPoolExecutor(SOAK_CLIENTS) as pool:
        for interval_index in range(1, MEMORY_INTERVALS + 1):
            megabytes: list[float] = []
            while not megabytes or time.monotonic() - start < options.soak * interval_index / MEMORY_INTERVALS:
                outcomes.update(pool.map(send_request, rng.integers(2**32, size=rng.integers(1, 2 * SOAK_CLIENTS))))
                time.sleep(options.soak_delay)
                megabytes.append(process.memory_info().rss / 1e6)
            memory = f"{statistics.median(megabytes):11.0f}{max(megabytes):12.0f}"
            handles = f"{process.num_threads():9}{process.num_fds():12}"
            print(f"{time.monotonic() - start:8.0f}{outcomes.total():10,}{memory}{handles}", flush=True)
    for (kind, is_expected), count in sorted(outcomes.items()):
        print(f"{kind}: {count:,} {'as expected' if is_expected else 'UNEXPECTED'}")
    if not all(is_expected for _, is_expected in outcomes):
        raise SystemExit("some responses were unexpected")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=Path, required=True, help="a directory that is searched for JPEG files")
    parser.add_argument("--weights", type=make_absolute, required=True, help="the model for YOLOCS")
    parser.add_argument("--peer-python", type=make_absolute, help="an interpreter with ultralytics, fastapi, uvicorn")
    parser.add_argument("--ultralytics-weights", type=make_absolute, help="a checkpoint or export of equal compute")
    parser.add_argument("--img", type=int, default=640)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 16])
    parser.add_argument("--seconds", type=float, default=4, help="the duration of each trial")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--soak", type=float, help="run the soak test instead, for this many seconds")
    parser.add_argument("--soak-delay", type=float, default=0.1, help="the seconds between the soak test's bursts")
    options = parser.parse_args()
    if bool(options.peer_python) != bool(options.ultralytics_weights):
        parser.error("--peer-python and --ultralytics-weights need each other")
    if not (images := [path.read_bytes() for path in sorted(options.images.rglob("*.jpg"))[:MAX_IMAGES]]):
        parser.error(f"--images {options.images} has no .jpg file")
    with ExitStack() as stack:
        endpoints = {"yolocs": start_yolocs(stack, options)}
        if options.soak:
            return run_soak_test(endpoints["yolocs"], images, options)
        compare_rates(endpoints | (start_ultralytics(stack, options) if options.peer_python else {}), images, options)


if __name__ == "__main__":
    main()
