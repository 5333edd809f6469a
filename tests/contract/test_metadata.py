"""Facets, fields, sorted listings, bulk updates, the list of sessions, and vectors."""

import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from regionseek import InvalidArgument, NotFound
from regionseek_services.gateway import metadata_calls
from tests.pictures import fill, ids, picture

# In the order in which they sort.
ORDERED = [
    -1e9,
    -1.5,
    0,
    2,
    10,
    "2023-03-05",
    "2023-03-06T01:00+05:00",
    "2023-03-05 23:00",
    "",
    "B",
    "a",
    "a b",
    "é",
    True,
]
COUNT = 40


def ranks_of(number):
    chance = random.Random(number)
    return chance.choices(range(len(ORDERED)), k=chance.choice([0, 1, 1, 1, 3]))


def metadata_of(number):
    values = [ORDERED[rank] for rank in ranks_of(number)]
    mixed = {"mixed": values[0] if len(values) == 1 else values} if values or number % 2 else {}
    return mixed | {"n": number, "shop": {"brand": f"b{number % 7 % 4}"}, "owner": None}


@pytest.fixture(scope="module")
def varied(store):
    return fill(store.create_collection("varied", "classic-firm"), COUNT, metadata=metadata_of)


@pytest.fixture(params=["catalog", "shards"])
def either_plan(request, varied, monkeypatch):
    """An embedded store lets its shard filter even this small collection."""
    if request.param == "shards":
        varied.fields()  # loads it
        monkeypatch.setattr(metadata_calls, "LEAST_FOR_SHARDS", 0)


def paged(photos, limit, **options):
    found, token = [], None
    while True:
        page = photos.list(limit=limit, page_token=token, **options)
        found, token = found + ids(page), page.next_page_token
        if not token:
            return found


@pytest.mark.parametrize("most", [COUNT, 30, 9, 0])
@pytest.mark.usefixtures("either_plan")
def test_pages_follow_a_fields_order_and_end_with_the_images_that_lack_it(varied, most):
    where = None if most == COUNT else {"n": {"$lt": most}}
    ranks = {str(number): ranks_of(number) for number in range(most)}
    lacking, having = sorted(id for id in ranks if not ranks[id]), [id for id in ranks if ranks[id]]
    up = sorted(having, key=lambda id: (min(ranks[id]), id))
    down = sorted(having, key=lambda id: (max(ranks[id]), id), reverse=True)
    assert paged(varied, 4, where=where, order_by="mixed") == up + lacking
    assert paged(varied, 7, where=where, order_by="-mixed") == down + lacking
    assert paged(varied, 7, where=where, order_by="-$id") == sorted(ranks, reverse=True)
    assert paged(varied, 7, where=where) == sorted(ranks)
    assert varied.count(where=where) == most


def test_writes_between_pages_neither_repeat_nor_skip_an_image(photos):
    first = fill(photos, 6).list(limit=3, order_by="-n")
    photos.delete(["3", "4"])
    photos.update_metadata("0", {"n": 1.5})
    fill(photos, 1, start=6)
    assert ids(photos.list(page_token=first.next_page_token, order_by="-n")) == ["2", "0", "1"]
    for token, order_by in ((first.next_page_token, "n"), ("bm8=", "-n"), (None, "$next"), (None, "-")):
        with pytest.raises(InvalidArgument):
            photos.list(page_token=token, order_by=order_by)


@pytest.mark.usefixtures("either_plan")
def test_ids_sort_as_they_are_spelt(photos):
    spelt = ["e\u0301", "f", "g", "h", "\u00e8"]
    photos.add_many({"image": picture(), "id": id, "metadata": {"n": 1}} for id in spelt)
    photos.wait()
    assert photos.fields() == {"n": ["number"]}
    assert paged(photos, 1, where={"n": 1}) == spelt


@pytest.mark.usefixtures("either_plan")
def test_a_write_while_a_page_is_read_does_not_end_the_listing(photos, monkeypatch):
    assert fill(photos, 6).fields()
    keys_of = metadata_calls._paged_keys

    def delete_meanwhile(summaries):
        photos.delete(where={"n": 1})
        return keys_of(summaries)

    monkeypatch.setattr(metadata_calls, "_paged_keys", delete_meanwhile)
    assert [id for id in paged(photos, 2, where={"n": {"$gte": 0}}) if id != "1"] == [*"02345"]


@pytest.mark.usefixtures("either_plan")
def test_images_sort_by_their_size(photos):
    photos.add_many(
        {"image": picture(size=(width, 40)), "id": id} for id, width in zip("abc", (96, 32, 96), strict=True)
    )
    photos.wait()
    assert (paged(photos, 1, order_by="$width"), paged(photos, 2, order_by="-$width")) == ([*"bac"], [*"cab"])
    assert photos.facets("$width") == {96: 2, 32: 1}
    assert paged(photos, 1, order_by="-$width", where={"$height": 40}) == [*"cab"]


def test_facets_count_each_image_once_under_each_of_its_values(varied):
    expected = Counter(ORDERED[rank] for number in range(COUNT) for rank in set(ranks_of(number)))
    facets = varied.facets("mixed")
    assert facets == expected
    assert list(facets.values()) == sorted(expected.values(), reverse=True)
    assert list(varied.facets("mixed", limit=5).items()) == list(facets.items())[:5]
    assert varied.facets("shop.brand", where={"n": {"$lt": 5}}) == {"b0": 2, "b1": 1, "b2": 1, "b3": 1}
    few = varied.facets("n", limit=3)
    assert (few, few.distinct) == ({0: 1, 1: 1, 2: 1}, COUNT)
    assert varied.facets("absent") == {}


def test_fields_name_every_type_that_occurs(varied):
    mixed = ["boolean", "date", "number", "text"]
    assert varied.fields() == {"mixed": mixed, "n": ["number"], "owner": ["null"], "shop.brand": ["text"]}
    assert varied.fields(where={"n": -1}) == {}


def test_facets_and_fields_follow_writes_and_hide_a_replacement_that_is_not_ready(photos):
    fill(photos, 3, metadata=lambda number: {"tag": "old", f"only{number}": 1})
    assert photos.facets("tag") == {"old": 3}
    photos.delete("0")
    photos.add(b"no picture", "1", {"tag": "coming", "secret": 1})
    photos.wait()
    photos.update_metadata("2", {"tag": "new"})
    assert (photos.facets("tag"), list(photos.fields())) == ({"new": 1}, ["only2", "tag"])
    with pytest.raises(InvalidArgument):
        photos.facets("$next.tag")


def test_an_update_by_filter_reaches_every_state_and_the_next_search(photos):
    fill(photos, 4, metadata=lambda number: {"album": "xy"[number % 2], **({"tags": "old"} if number else {})})
    photos.add(b"no picture", "failed", {"album": "x"})
    for _ in range(2):
        assert photos.update_metadata(where={"album": "x"}, add={"tags": ["sale"]}) == 3
    assert [photos.get(id).metadata["tags"] for id in ("0", "1", "2", "failed")] == [
        ["sale"],
        "old",
        ["old", "sale"],
        ["sale"],
    ]
    assert sorted(ids(photos.search(picture(), where={"tags": "sale"}))) == ["0", "2"]
    assert photos.update_metadata(where={"$id": {"$exists": True}}, discard={"tags": "sale"}, remove=["album"]) == 5
    assert [image.metadata for image in photos.list()][:3] == [{}, {"tags": "old"}, {"tags": ["old"]}]


def test_an_update_by_filter_treats_a_picture_and_its_replacement_apart(photos):
    fill(photos, 1, metadata=lambda _: {"album": "x"}).add(b"no picture", "0", {"album": "y"})
    assert photos.update_metadata(where={"album": "y"}, set={"coming": True}) == 1
    assert photos.get("0").metadata == {"album": "x"}
    assert photos.delete(where={"coming": True, "$id": {"$not": "0"}}) == 0
    assert photos.delete(where={"coming": True, "$id": "0"}) == 1


def test_an_update_by_ids_is_whole_or_nothing(photos):
    fill(photos, 3).update_metadata("2", {"tags": {"an": "object"}}, version=5)
    with pytest.raises(NotFound):
        photos.update_metadata(["0", "absent"], {"n": 9})
    with pytest.raises(InvalidArgument, match="'2' cannot take the update"):
        photos.update_metadata(["0", "2"], add={"tags": "a"})
    assert photos.get("0").metadata == {"n": 0}
    assert photos.update_metadata(["0", "0", "2", "absent"], {"n": 9}, version=4, missing_ok=True) == 1
    assert photos.update_many({"1": {"n": 7}, "2": {"tags.an": 1}}) == 2
    assert [image.metadata for image in photos.list()] == [{"n": 9}, {"n": 7}, {"n": 2, "tags": {"an": 1}}]
    assert photos.update_metadata([], {"n": 1}) == 0


@pytest.mark.parametrize("where", [None, {}, {"$and": []}, {"$or": [{}, {"n": 1}]}, {"$id": {"$prefix": ""}}])
def test_an_update_refuses_a_filter_that_is_empty_by_mistake(varied, where):
    with pytest.raises(InvalidArgument):
        varied.update_metadata(where=where, set={"n": -1})


def test_sessions_are_listed_newest_first_whichever_was_used_last(photos):
    began = datetime.now(UTC)
    first, second, third = (fill(photos, 2).start_session(image_id="0"), *map(photos.start_session, [picture()] * 2))
    page = photos.list_sessions(limit=2)
    first.feedback(relevant=["1"])
    first.finish()
    [last] = photos.list_sessions(limit=2, page_token=page.next_page_token)
    assert ids(photos.list_sessions()) == ids([*page, last]) == [third.id, second.id, first.id]
    assert (last.search.image_id, last.rounds, last.finished) == ("0", 1, True)
    assert (page[0].search.image, page[0].rounds, page[0].finished) == (b"", 0, False)
    assert began <= last.started <= page[0].started <= datetime.now(UTC)


def test_vectors_come_only_on_request_with_one_for_each_region(varied):
    image = varied.get("0", vectors=True)
    [vectors] = image.vectors.values()
    assert len(vectors.regions) == len(image.regions)
    assert vectors.regions != next(iter(varied.get("1", vectors=True).vectors.values())).regions
    assert varied.get("0").vectors is None
