"""A key's filter reads text and dates as any other filter does."""

import pytest

from tests.pictures import fill, picture
from tests.serving import ADMIN_KEY

TENANTS = ["Caf\xe9", "Cafe\u0301", "Cafe", "2023", "2023-03-05", "2023-03-05T14:30:00", "2023-03-05-east"]


@pytest.fixture(scope="module")
def tenants(guarded):
    photos = guarded.store.create_collection("tenants", "classic-firm")
    yield fill(photos, len(TENANTS), metadata=lambda number: {"tenant": TENANTS[number]})
    guarded.store.delete_collection(photos.name)


@pytest.mark.parametrize(("tenant", "visible"), [("Cafe\u0301", "01"), ("2023", "3"), ("2023-03-05", "45")])
def test_a_key_reads_and_writes_the_same_values_and_no_others(guarded, tenants, tenant, visible):
    with guarded.client(key=ADMIN_KEY) as admin:
        key = admin.post("/v1/keys", json={"role": "ROLE_WRITE", "where": {"tenant": tenant}}).json()
        with guarded.client(tenants.name, key["secret"]) as api:
            hits = api.post("/search", files={"image": picture()}).json()["hits"]
            assert [image["id"] for image in api.get("/images").json()["images"]] == [*visible]
            assert sorted(hit["id"] for hit in hits) == [*visible]
            own = visible[0]
            for number, value in reversed(list(enumerate(TENANTS))):
                answer = api.patch("/image", json={"id": own, "set": {"tenant": value}})
                assert answer.ok == (str(number) in visible)
        admin.delete(f"/v1/keys/{key['id']}")
