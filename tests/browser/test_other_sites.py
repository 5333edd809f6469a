"""A page on another site, in a real browser."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.pictures import fill
from tests.serving import ADMIN_KEY, serving

SHOW = """url => new Promise(done => {
  const image = document.body.appendChild(new Image());
  image.onload = image.onerror = () => done(image.naturalWidth);
  image.src = url;
})"""
SEARCH = """([url, key]) => fetch(url, {
  method: "POST",
  headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
  body: JSON.stringify({ imageId: "0" }),
}).then(response => response.json(), () => "blocked")"""


@pytest.fixture
def port(tmp_path):
    """Of a site that has one empty page."""
    (tmp_path / "index.html").write_text("<!doctype html><title>Shop</title><body>")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site.server_port
        site.shutdown()


def test_any_site_shows_a_signed_url_and_only_a_named_one_can_search(browser, port, tmp_path):
    named = f"http://localhost:{port}"
    with (
        serving(tmp_path / "store", admin_key=ADMIN_KEY, cors_origins=named) as server,
        browser.new_context() as context,
    ):
        shop, key = fill(server.store.create_collection("shop", "classic-firm"), 3), server.store.create_key("read")
        page, search = context.new_page(), f"{server.url}/v1/collections/shop/search"
        page.goto(named)
        first, second = page.evaluate(SEARCH, [search, key.secret])["hits"]
        assert page.evaluate(SEARCH, [search, "wrong"])["kind"] == "Unauthenticated"

        page.goto(f"http://unnamed.localhost:{port}")
        assert page.evaluate(SEARCH, [search, key.secret]) == "blocked"
        assert [page.evaluate(SHOW, first[name]) for name in ("thumbnailUrl", "previewUrl")] == [64, 64]
        shop.delete([first["id"], second["id"]])
        page.reload()
        assert page.evaluate(SHOW, second["thumbnailUrl"]) == 0
        assert page.evaluate(SHOW, first["thumbnailUrl"]) == 64  # from the browser's cache
