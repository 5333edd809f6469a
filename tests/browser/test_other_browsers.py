"""One journey through the page in Firefox and in WebKit, wherever their WebDriver servers are installed."""

import os
import shutil
import signal
import subprocess
from urllib.parse import parse_qs, urlsplit

import pytest

from deploy.local.process import fetch, free_port
from regionseek_core import v1
from tests.browser.webdriver import ENTER, Driver
from tests.pictures import picture
from tests.waiting import eventually

# Each browser's server, what must run before it, and its options.
BROWSERS = {
    "firefox": ("geckodriver", [], {"moz:firefoxOptions": {"args": ["-headless"]}}),
    "webkit": ("WebKitWebDriver", ["xvfb-run", "--auto-servernum"], {}),
}


@pytest.fixture(params=BROWSERS)
def driver(request):
    program, before, options = BROWSERS[request.param]
    if missing := [name for name in (program, *before[:1]) if not shutil.which(name)]:
        pytest.skip(f"{missing[0]} is not installed.")
    port = free_port()
    server = subprocess.Popen([*before, program, f"--port={port}"], start_new_session=True)
    try:
        eventually(lambda: fetch(port, "/status"))
        driver = Driver(f"http://127.0.0.1:{port}", options)
        driver.command("window/rect", width=1280, height=900)
        yield driver
        driver.quit()
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def test_browsing_boxes_feedback_back_and_filters_work(driver, site, many, tmp_path):
    def session():
        [id] = parse_qs(urlsplit(driver.evaluate("location.href")).fragment)["session"]
        return site.store.stub.GetSession(v1.GetSessionRequest(collection=many.name, session_id=id))

    def top_of_80th():
        return driver.evaluate("document.querySelector('#images .card:nth-child(80)').getBoundingClientRect().top")

    driver.command("url", url=f"{site.url}/#collection={many.name}")
    driver.expect("#images .card", 60)
    driver.click("#more-images")
    driver.expect("#images .card", 120)
    driver.click("#images .card:nth-child(80) .info")
    driver.expect("#detail-controls:not([inert])")
    top = top_of_80th()
    driver.click("#detail-search")
    driver.expect("#hits .card", 24)
    for come_back in ("back", "refresh"):
        driver.command(come_back)
        driver.expect("#images .card", 120)
        assert top_of_80th() == pytest.approx(top, abs=1)

    (query := tmp_path / "query.png").write_bytes(picture(1, size=(320, 240)))
    driver.type("#query-file", str(query))
    driver.expect("#hits .card", 24)
    driver.expect("#query-stage:not(.loading)")
    driver.drag("#query-stage", (0.2, 0.2, 0.7, 0.8))
    eventually(lambda: session().search.boxes)
    [box] = session().search.boxes
    assert [box.left, box.top, box.right, box.bottom] == pytest.approx([0.2, 0.2, 0.7, 0.8], abs=0.01)
    eventually(lambda: driver.count("#hits .match") and driver.count("#hits img[src]"))
    driver.type("#hits .picture", "y")
    driver.click("#refine")
    eventually(lambda: session().rounds)

    driver.click("#search-filter button")
    driver.type("#filtering [name=field]", "n")
    driver.type("#filtering [name=value]", f"77{ENTER}")
    driver.expect("#hits .card", 1)
    driver.click("#hits .picture")
    driver.expect("#detail-stage:not(.loading)")
    driver.command("back")
    driver.expect("#detail[open]", 0)
    assert [hit.id for hit in session().hits] == ["77"]
