"""The machine's own Chromium, driven by Playwright."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright


def chromium_path():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextlib.contextmanager
def open_chromium():
    with sync_playwright() as playwright:
        options = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        with playwright.chromium.launch(executable_path=chromium_path(), args=options) as browser:
            yield browser
