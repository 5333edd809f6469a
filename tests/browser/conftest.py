import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.visitor import Visitor
from tests.pictures import fill
from tests.serving import serving

QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]
PATIENCE = 30_000  # milliseconds


def chromium():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    return program or pytest.fail("These tests need Chromium: run tools/ensure_chromium.sh.", pytrace=False)


@pytest.fixture(scope="module")
def browser():
    """For one module at a time: while Playwright runs, its thread can run no other event loop."""
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=[f"--disable-{each}" for each in QUIET])


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("site")) as running:
        yield running


@pytest.fixture(scope="session")
def things(site, sample):
    """The sample, under the quickest profile that can tell its things apart."""
    collection = site.store.create_collection("things", "dinov2")
    collection.add_folder(sample[0])
    collection.wait(timeout=120)
    return collection


@pytest.fixture(scope="session")
def many(site):
    """Enough made-up pictures for several pages. Tests may change its metadata."""
    return fill(site.store.create_collection("many", "classic-firm"), 130)


@pytest.fixture
def empty(site, name):
    yield site.store.create_collection(name, "classic-firm")
    site.store.delete_collection(name)


@pytest.fixture
def visit(browser):
    """Opens a page. A script error, a breach of the content policy or a request to another host fails the test."""
    contexts, faults = [], []

    def open_page(server, collection=None, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        own = (server.url + "/", f"blob:{server.url}/")
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(server.url + (f"/#collection={collection.name}" if collection else "/"))
        return Visitor(page, server)

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
