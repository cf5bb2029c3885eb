"""A real bridge with its panel, a headless browser, and a bare client of the panel's socket."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.bridge import running_bridge

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
_OFFLINE_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)


@contextmanager
def running_panel(*flags, port=0, midi=False, env=None):
    """The bridge also has the panel's `url` and `panel_port`."""
    flags = ("--panel", "--panel-port", port, "--no-browser", "--quiet", *flags)
    with running_bridge(*flags, *["--no-midi"] * (not midi), env=env) as bridge:
        address = re.search(r"http://\S+:(\d+)/", bridge.wait_for_line("panel: "))
        bridge.url, bridge.panel_port = address[0], int(address[1])
        yield bridge


@contextmanager
def headless_browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE_FLAGS)
        try:
            yield browser
        finally:
            browser.close()
