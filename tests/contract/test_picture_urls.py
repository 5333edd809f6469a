"""Signed URLs, fetched without a key from a server on the same store."""

import pytest
import requests

from tests.pictures import fill, picture
from tests.serving import serving


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("urls")) as server:
        yield server.store


@pytest.fixture(params=["served", "remote"], ids=["embedded", "remote"])
def store(request):
    return request.getfixturevalue(request.param)


def fetch(url):
    with requests.Session() as http:
        http.trust_env = False
        return http.get(url, timeout=60)


def test_every_hit_and_image_has_urls_for_its_own_pictures(photos):
    fill(photos, 3)
    for number, odd_id in enumerate(["../a b?c#d%2F.png", "写真/é", "?" * 1024]):
        photos.add(picture(10 + number), odd_id)
    photos.wait(timeout=120)
    session = photos.start_session(image_id="0")
    found = [*photos.search(image_id="0"), *photos.search_many([{"image_id": "1"}])[0][:1], *photos.list(limit=1)]
    found += [session.hits[0], session.feedback(["1"])[0], photos.get("2")]
    assert len(found) == 10
    for each in found:
        assert fetch(each.thumbnail_url).content == photos.preview(each.id, True)
        assert fetch(each.preview_url).content == photos.preview(each.id)


def test_an_image_that_was_never_ready_has_no_urls(photos):
    photos.add(picture(0)[:60], "broken")
    [broken] = photos.wait(timeout=120).failures
    assert (broken.thumbnail_url, broken.preview_url) == (None, None)


def test_a_url_outlasts_metadata_and_reindexing_but_no_delete_or_replacement(photos):
    urls = {image.id: image.thumbnail_url for image in fill(photos, 4).list()}
    photos.update_metadata("0", {"n": 7})
    photos.delete(["1", "3"])
    photos.add(picture(50), "2")
    photos.add(picture(51), "3")
    assert fetch(urls["3"]).status_code == 404
    photos.wait(timeout=120)
    photos.reindex("classic-drm")
    photos.wait(timeout=120)
    assert [fetch(url).status_code for url in urls.values()] == [200, 404, 404, 404]
    assert fetch(photos.get("2").thumbnail_url).content == photos.preview("2", True)


def test_a_url_does_not_reach_a_new_collection_of_the_same_name(store, photos):
    url = fill(photos, 1).get("0").preview_url
    store.delete_collection(photos.name)
    fill(store.create_collection(photos.name, "classic-firm"), 1)
    assert fetch(url).status_code == 404
