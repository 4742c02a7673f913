import shutil
from contextlib import ExitStack

import pytest
from hosting import PATIENCE_S
from playwright.sync_api import expect, sync_playwright

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("needs Chromium on PATH")
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def new_page(browser):
    """Makes pages that share no storage. An error in any one's scripts fails the test."""
    errors = []

    def new_page(**options):
        context = contexts.enter_context(
            browser.new_context(viewport={"width": 800, "height": 480}, **options)
        )
        context.set_default_timeout(PATIENCE_S * 1000)
        context.on("weberror", lambda event: errors.append(event.error))
        return context.new_page()

    with ExitStack() as contexts:
        yield new_page
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()
