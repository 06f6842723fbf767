"""Headless Chromium, for the report's tests, timings and picture."""

import shutil
from contextlib import contextmanager

_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
AT_REST = "#picture[aria-busy=false]"


@contextmanager
def offline_tab(**options):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        path = shutil.which("chromium")
        with driver.chromium.launch(executable_path=path, args=_QUIET.split()) as browser:
            yield browser.new_page(offline=True, **options)


def find(tab, gene):
    tab.fill("#search", gene)
    tab.press("#search", "Enter")
