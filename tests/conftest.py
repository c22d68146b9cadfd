"""Fixtures that isolate the tests from the user's environment, and that share small inputs and one trained run."""

import os
from pathlib import Path

import pytest
from support.helpers import TINY_MODEL_YAML, write_file

import yolocs
from yolocs.data.sample import write_sample
from yolocs.runtime.log import log


def pytest_configure(config):
    if getattr(
        config.option, "numprocesses", None
    ):  # Parallel test processes, and their children, each use one thread.
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Escape the surrogates of undecodable file names in captured logs, since pytest-xdist crashes on them."""
    report = yield
    report.sections = [(title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections]
    return report


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory, request):
    """Redirect the caches, datasets and download URLs, so that tests use neither the user's files nor the network."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("YOLOCS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("YOLOCS_DATASETS", str(tmp_path_factory.mktemp("datasets")))
        patch.setenv("YOLOCS_COCO_URL", (tmp_path_factory.mktemp("no-mirror")).as_uri())
        patch.setenv("YOLOCS_WEIGHTS_URL", os.environ["YOLOCS_COCO_URL"])
        patch.setenv("HF_HUB_ETAG_TIMEOUT", "300")  # A very large inherited value overflows in the hub's client.
        patch.setenv("no_proxy", "127.0.0.1")
        if not all(test.get_closest_marker("gpu") for test in request.session.items):
            patch.setenv("CUDA_VISIBLE_DEVICES", "")
        yield


@pytest.fixture(autouse=True)
def isolate_test(tmp_path, monkeypatch):
    """Run each test in an empty working directory, and restore the log level afterwards."""
    monkeypatch.chdir(tmp_path)
    level = log.level
    yield
    log.setLevel(level)


@pytest.fixture(scope="session")
def real_data(request):
    """The directory of real datasets. A test that uses it is skipped unless YOLOCS_TEST_DATA is set."""
    if not os.environ.get("YOLOCS_TEST_DATA"):
        pytest.skip("YOLOCS_TEST_DATA does not name the directory of real datasets")
    return Path(request.config.invocation_params.dir, os.environ["YOLOCS_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory):
    """The path of a small model YAML for 5 classes."""
    return write_file(tmp_path_factory.mktemp("model") / "tiny.yaml", TINY_MODEL_YAML)


@pytest.fixture(scope="session")
def sample_directory(tmp_path_factory):
    """A small version of the built-in sample dataset, with 24 training and 7 validation images."""
    directory = tmp_path_factory.mktemp("shapes")
    write_sample(directory, {"train": 24, "val": 7})
    return directory


@pytest.fixture(scope="session")
def train_settings(tiny_config, sample_directory):
    """Keywords of `yolocs.train` for a run of about one second."""
    return dict(cfg=tiny_config, data=sample_directory, imgsz=64, batch=4, epochs=2, noplots=True, noamp=True)


@pytest.fixture(scope="session")
def trained_run(private_environment, tiny_config, tmp_path_factory):
    """A finished `Run` on the built-in sample, trained long enough to detect objects."""
    project = tmp_path_factory.mktemp("trained")
    return yolocs.train(cfg=tiny_config, data="sample", imgsz=128, epochs=8, noamp=True, project=project)
