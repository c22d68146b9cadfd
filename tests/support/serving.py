"""Runs the server on a loopback port, in a thread of the test process."""

import threading
import time
from contextlib import closing, contextmanager
from dataclasses import replace

import httpx

from yolocs.checkpoint import load_checkpoint
from yolocs.config.serve_settings import ServeConfig
from yolocs.serving.access import bind_socket
from yolocs.serving.app import create_app
from yolocs.serving.server import HttpServer
from yolocs.serving.service import DetectionService

API_KEY = "a-key-for-tests-only"


@contextmanager
def run_server(weights, api_key="", **settings):
    """Yield an HTTP client for a new server. The client's `service` attribute is the `DetectionService`."""
    config = ServeConfig.from_dict({"weights": weights, **settings})
    with bind_socket("127.0.0.1", 0, False) as listener, closing(DetectionService(config)) as service:
        listener.listen()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = HttpServer(create_app(service, api_key, "1.0"))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                client.service = service
                yield client
        finally:
            server.should_exit = True
            thread.join()


def write_renamed_checkpoint(source, path, names):
    """Copy the checkpoint `source` to `path`, with `names` in place of its first class names."""
    checkpoint = load_checkpoint(source)
    replace(checkpoint, info=replace(checkpoint.info, names=(*names, *checkpoint.info.names[len(names) :]))).save(path)
    return path


def wait_until(predicate, timeout=30):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline, f"the condition is still false after {timeout} s"
        time.sleep(0.005)
