"""Who can use a signed URL, for how long, and at which address."""

import time
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

import regionseek
from regionseek.duplicates import Duplicate
from regionseek_core import v1
from regionseek_core.rpc import call
from regionseek_services.gateway import picture_urls
from regionseek_services.gateway.http import signed_pictures
from regionseek_services.gateway.http.routes import ROUTES
from tests.pictures import fill
from tests.serving import ADMIN_KEY, serving
from tests.waiting import eventually


@pytest.fixture
def shop(guarded, name):
    yield fill(guarded.store.create_collection(name, "classic-firm"), 3)
    guarded.store.delete_collection(name)


@pytest.fixture
def set_clock(monkeypatch):
    def set_to(seconds):
        for module in (picture_urls, signed_pictures):
            monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: seconds))

    return set_to


def url_for(server, collection, key=None, **options):
    return server.client(collection, key).get("/image?id=0", **options).json()["thumbnailUrl"]


def fetch(server, url, **options):
    return server.client().get(urlsplit(url).path, **options)


def test_a_url_needs_no_key_holds_none_and_is_briefly_cached_by_the_browser_alone(guarded, shop):
    key = guarded.store.create_key("read").secret
    url = url_for(guarded, shop.name, key)
    response = fetch(guarded, url)
    assert (response.content, response.headers["content-type"]) == (shop.preview("0", True), "image/jpeg")
    assert not any(key[start : start + 8] in url for start in range(len(key) - 7))
    assert response.headers["cache-control"] == "private, max-age=300"
    asking_again = {"if-none-match": response.headers["etag"]}
    assert fetch(guarded, url, headers=asking_again).status_code == 304
    shop.delete("0")
    assert fetch(guarded, url, headers=asking_again).status_code == 404


def test_a_url_with_any_part_changed_is_refused(guarded, shop):
    parts = urlsplit(url_for(guarded, shop.name, guarded.store.create_key("read").secret)).path.split("/")
    other = urlsplit(shop.get("1").preview_url).path.split("/")
    changed = [[*parts[:place], part, *parts[place + 1 :]] for place in range(2, 9) for part in (other[place], "é", "")]
    for each in [*changed, parts[:-1], [*parts, ""], [*parts[:3], "9999999999", *parts[4:]]]:
        assert fetch(guarded, "/".join(each)).status_code == (200 if each == parts else 403), each


@pytest.mark.parametrize("loss", ["revoked", "expired", "filtered"])
def test_a_url_stops_when_its_key_loses_the_image(guarded, shop, loss):
    key = guarded.store.create_key("read", where={"n": 0}, expires_in=2 if loss == "expired" else None)
    url, owners = url_for(guarded, shop.name, key.secret), url_for(guarded, shop.name, ADMIN_KEY)
    assert fetch(guarded, url).ok
    if loss == "revoked":
        guarded.store.revoke_key(key.id)
    elif loss == "filtered":
        shop.update_metadata("0", {"n": 5})
    else:
        eventually(lambda: not fetch(guarded, url).ok)
    assert fetch(guarded, url).status_code == (404 if loss == "filtered" else 403)
    assert fetch(guarded, owners).ok


def test_a_url_stays_the_same_for_an_hour_and_then_works_for_another(guarded, shop, set_clock):
    hour = time.time() // 3600 * 3600
    set_clock(hour)
    url, hits, image = shop.get("0").preview_url, shop.search(image_id="0"), shop.get("0")
    set_clock(hour + 3599)
    assert shop.get("0").preview_url == url
    set_clock(hour + 7190)
    assert fetch(guarded, url).headers["cache-control"] == "private, max-age=10"
    later = shop.search(image_id="0")
    assert (later, shop.get("0")) == (hits, image) and later[0].preview_url != hits[0].preview_url
    assert later[0] != later[1]
    set_clock(hour + 7200)
    assert "expired" in fetch(guarded, url).json()["message"]


def test_urls_outlast_a_restart_but_not_the_first_key_a_new_admin_key_or_another_store(tmp_path, guarded):
    with regionseek.open(tmp_path) as store:
        own = fill(store.create_collection("shop", "classic-firm"), 1).get("0").thumbnail_url
    assert own.startswith("http://127.0.0.1:7401/")  # where `serve` listens by default
    assert fetch(guarded, own).status_code == 403
    with serving(tmp_path) as server:
        keyless = url_for(server, "shop")
        assert fetch(server, keyless).ok
    with serving(tmp_path, admin_key="first") as server:
        admins = url_for(server, "shop", "first")
        assert [fetch(server, url).status_code for url in (own, keyless, admins)] == [200, 403, 200]
    with serving(tmp_path, admin_key="second") as server:
        assert [fetch(server, url).status_code for url in (own, admins)] == [200, 403]


def test_the_address_is_the_one_that_the_caller_used(guarded, shop):
    for headers, base in [
        ({}, guarded.url),
        ({"host": "Photos.example:81"}, "http://photos.example:81"),
        ({"x-forwarded-host": "photos.example, inner", "x-forwarded-proto": "https"}, "https://photos.example"),
        ({"x-forwarded-proto": "javascript"}, guarded.url),
        ({"x-forwarded-host": 'a"><b'}, guarded.url),
    ]:
        assert url_for(guarded, shop.name, ADMIN_KEY, headers=headers).startswith(base + "/pictures/")


def test_over_grpc_a_server_on_every_interface_uses_the_name_that_was_dialled(tmp_path):
    with regionseek.open(tmp_path, host="0.0.0.0") as store:  # no port is opened
        shop = fill(store.create_collection("shop", "classic-firm"), 1)
        assert shop.get("0").preview_url.startswith("http://localhost:7401/")
        with call.calling(headers={call.HOST_HEADER: "photos.example"}):
            assert shop.get("0").preview_url.startswith("http://photos.example:7401/")


def test_a_public_url_wins_and_pictures_do_not_use_up_a_keys_other_requests(tmp_path):
    with serving(tmp_path, public_url="HTTPS://Pictures.example:443/at/", requests_per_second=0.001) as server:
        fill(server.store.create_collection("shop", "classic-firm"), 1)
        url = url_for(server, "shop", server.store.create_key("read").secret)
        assert url.startswith("https://pictures.example/at/pictures/")
        assert [fetch(server, url.replace("/at/", "/")).status_code for _ in range(2)] == [200, 429]
        assert "blob: https://pictures.example;" in server.client().get("/").headers["content-security-policy"]


def test_suggestions_and_duplicates_get_urls_too(guarded, shop):
    revision = guarded.client(shop.name, ADMIN_KEY).get("/image?id=0").json()["revision"]
    facts, request = {"id": "0", "revision": revision}, v1.CollectionRequest(collection=shop.name)
    session = v1.Session(suggestions=[v1.Hit(**facts)])
    duplicates = v1.FindDuplicatesResponse(groups=[v1.DuplicateGroup(images=[v1.Duplicate(**facts)])])
    methods = {route.rpc: route.method for route in ROUTES}
    guarded.gateway.urls.adding(methods["GetSession"], lambda _: session, request)
    guarded.gateway.urls.adding(methods["FindDuplicates"], lambda _: duplicates, request)
    duplicate = Duplicate.of(duplicates.groups[0].images[0])
    assert duplicate == ("0", 0, 0)
    for each in (session.suggestions[0], duplicate):
        assert fetch(guarded, each.preview_url).content == shop.preview("0")


def test_every_call_whose_answer_can_hold_pictures_names_its_collection():
    holding = [route for route in ROUTES if picture_urls._holds_pictures(route.method.output_type)]
    assert {"Search", "ListImages", "GetStatus"} < {route.rpc for route in holding}
    assert all("collection" in route.method.input_type.fields_by_name for route in holding)
