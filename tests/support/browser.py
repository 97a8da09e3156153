"""A real Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
# Every name but those of the tests fails at once, so nothing leaves the machine.
_FLAGS = [
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]

needs_chromium = pytest.mark.skipif(
    not (_CHROMIUM or "VANDALWATCH_TEST_SERVERS" in os.environ), reason="needs Chromium"
)


@contextmanager
def chromium():
    expect.set_options(timeout=60_000)  # Only so that a broken test ends.
    with sync_playwright() as playwright:
        assert _CHROMIUM
        yield playwright.chromium.launch(executable_path=_CHROMIUM, args=_FLAGS)
