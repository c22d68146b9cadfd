"""The browser that the tests of web pages share."""

import os
import shutil

import pytest

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server"]
FLAGS += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # LiteRT's environment lacks it.

    program = os.environ.get("YOLOCS_TEST_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("there is no chromium on PATH, and YOLOCS_TEST_BROWSER names none")
    with sync_playwright() as playwright:
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox does not run as root.
        yield playwright.chromium.launch(executable_path=program, args=FLAGS, chromium_sandbox=not is_root)
