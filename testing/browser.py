"""Headless Chromium for tests and pictures. It asks nothing of the network by itself."""

import shutil
from contextlib import contextmanager

import pytest

from processes import TIMEOUT

FLAGS = (
    "--disable-gpu",  # WebGL2 still works, in software
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)


def missing(tool, remedy):
    """Skip for want of an optional tool."""
    pytest.skip(f"{tool} is not installed: {remedy}")


def require_chromium():
    """Its path. Call this before anything slow, so that a skip costs nothing."""
    try:
        import playwright  # noqa: F401
    except ImportError:
        missing("Playwright", "pip install playwright")
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return next(found, None) or missing("Chromium", "apt-get install chromium")


@contextmanager
def open_page(width=640, height=480, **options):
    """A blank Playwright page. `options` are those of Playwright's `new_context`.

    `page.errors` collects uncaught exceptions, and `page.requested` the address of each request.
    Playwright's events arrive only during its own calls, such as `page.wait_for_function`.
    """
    path = require_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        try:
            viewport = {"width": width, "height": height}
            page = browser.new_context(viewport=viewport, **options).new_page()
            page.set_default_timeout(TIMEOUT * 1000)
            page.errors, page.requested = [], []
            page.on("pageerror", lambda error: page.errors.append(str(error)))
            page.on("request", lambda request: page.requested.append(request.url))
            yield page
        finally:
            browser.close()
