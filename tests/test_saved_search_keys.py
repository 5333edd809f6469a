"""Saved searches under keys with filters, through HTTP."""

import base64

from tests.photos import CAT, SMALL_CAT
from tests.serving import ADMIN_KEY, serving


def test_a_tenant_matches_tags_and_sees_only_its_own(tmp_path):
    with serving(tmp_path, admin_key=ADMIN_KEY) as server:
        photos = server.store.create_collection("photos", "dinov2")
        a, b, reader = (
            server.client("photos", server.store.create_key(role, where={"tenant": tenant}).secret)
            for role, tenant in (("write", "a"), ("write", "b"), ("read", "a"))
        )
        saving = {"name": "cat", "search": {"image": base64.b64encode(CAT).decode()}}
        assert reader.post("/saved-searches", json=saving).status_code == 403
        assert a.post("/saved-searches", json=saving | {"tag": {"tenant": "b"}}).status_code == 403
        own = a.post("/saved-searches", json=saving | {"tag": {"pets": "cat"}}).json()
        assert b.get("/saved-searches").json() == {"searches": []}
        assert [b.delete("/saved-searches", params={"name": name}).status_code for name in ("cat", own["id"])] == [
            404
        ] * 2
        assert b.post("/saved-searches", json=saving).ok
        assert b.delete("/saved-searches", params={"name": "cat"}).ok

        for tenant, picture in (("a", CAT), ("b", CAT), ("a", SMALL_CAT)):
            photos.add(picture, f"{tenant}/{len(picture)}", {"tenant": tenant})
        photos.wait(timeout=120)
        tagged = [image.id for image in photos.list(where={"pets": "cat"})]
        assert f"a/{len(CAT)}" in tagged and all(name.startswith("a/") for name in tagged)
        assert sorted(event.image_id for event in photos.events() if event.type == "search.matched") == tagged
        assert [each["id"] for each in reader.get("/saved-searches").json()["searches"]] == [own["id"]]
        assert photos.delete_saved_search(own["id"], untag=True) == len(tagged)
