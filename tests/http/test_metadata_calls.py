"""The calls on metadata as JSON, and what a key with a filter can learn or change through them."""

import pytest

from tests.pictures import fill, ids
from tests.serving import ADMIN_KEY


def test_facets_fields_orders_updates_and_sessions_travel_as_json(api, discs):
    update = {"where": {"$id": {"$in": ["1", "2"]}}, "add": {"tags": ["sale", 1, True]}}
    assert api.post("/images/update", json=update).json() == {"count": "2"}
    facets = api.get("/facets", params={"field": "tags"}).json()
    assert [(repr(each["value"]), each["count"]) for each in facets["facets"]] == [
        ("1", "2"),
        ("'sale'", "2"),
        ("True", "2"),
    ]
    assert api.get("/fields").json()["fields"][1] == {"name": "tags", "types": ["boolean", "number", "text"]}
    page = api.get("/images", params={"orderBy": "-n", "limit": 2}).json()
    page = api.get("/images", params={"orderBy": "-n", "limit": 2, "pageToken": page["nextPageToken"]}).json()
    assert [image["id"] for image in page["images"]] == ["3", "2"]
    assert api.get("/image", params={"id": "0", "vectors": "true"}).json()["vectors"][0]["regions"][0]["values"]
    session = discs.start_session(image_id="0")
    [listed] = api.get("/sessions").json()["sessions"]
    assert (listed["id"], listed["search"]["imageId"], listed["rounds"]) == (session.id, "0", 0)


@pytest.fixture
def tenant(guarded, name):
    """The owner's collection, and a client whose key sees its even ids."""
    photos = guarded.store.create_collection(name, "classic-firm")
    fill(photos, 4, metadata=lambda n: {"tenant": "b", "secret": n, "width": 1} if n % 2 else {"tenant": "a"})
    key = guarded.store.create_key("write", where={"tenant": "a"})
    with guarded.client(name, key.secret) as api:
        yield photos, api
    guarded.store.revoke_key(key.id)
    guarded.store.delete_collection(name)


def test_a_key_learns_of_no_value_field_or_session_outside_its_filter(tenant):
    photos, api = tenant
    photos.start_session(image_id="0")
    assert api.get("/facets?field=tenant").json() == {"facets": [{"value": "a", "count": "2"}], "distinct": "1"}
    assert api.get("/facets?field=secret").json() == {"facets": [], "distinct": "0"}
    assert [field["name"] for field in api.get("/fields").json()["fields"]] == ["tenant"]
    assert [image["id"] for image in api.get("/images?orderBy=secret").json()["images"]] == ["0", "2"]
    assert "$width" in api.get("/images", params={"where": '{"width": 1}'}).text
    assert api.get("/image?id=1&vectors=true").status_code == 404
    assert api.get("/sessions").json()["sessions"] == []


def test_a_key_updates_only_within_its_filter(tenant):
    photos, api = tenant
    every = {"$id": {"$exists": True}}
    assert api.post("/images/update", json={"where": every, "set": {"seen": 1}}).json() == {"count": "2"}
    assert api.post("/images/update", json={"where": every, "add": {"tenant": "b"}}).status_code == 403
    assert api.post("/images/update", json={"ids": ["0"], "discard": {"tenant": "a"}}).status_code == 403
    assert api.post("/images/update", json={"updates": [{"id": "1", "set": {"seen": 1}}]}).status_code == 404
    assert ids(photos.list(where={"seen": 1})) == ids(photos.list(where={"tenant": "a"})) == ["0", "2"]


def test_a_keys_filter_tests_only_metadata(guarded):
    with guarded.client(key=ADMIN_KEY) as admin:
        answer = admin.post("/v1/keys", json={"role": "ROLE_READ", "where": {"$not": {"$id": "a"}}})
    assert (answer.status_code, "only metadata" in answer.text) == (400, True)
