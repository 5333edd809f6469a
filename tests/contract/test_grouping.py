import pytest

import regionseek
from tests.pictures import fill, ids, picture


def metadata(number):
    """One huge group, some small ones of each kind of value, and images with no value."""
    if number < 110:
        return {"item": {"sku": "common"}}
    return {"item": {"sku": [f"rare {number % 4}", number % 3, True][number % 3]}} if number < 135 else {}


@pytest.fixture(scope="module")
def shop(store):
    yield fill(store.create_collection("shop", "classic-firm"), 140, metadata=metadata)
    store.delete_collection("shop")


def by_hand(hits, per_group):
    groups = {}
    for hit in hits:
        groups.setdefault(repr(hit.metadata.get("item", hit.id)), []).append(hit.id)
    return [group[:per_group] for group in groups.values()]


@pytest.mark.parametrize(("per_group", "offset", "limit"), [(None, 0, 3), (1, 0, 20), (2, 2, 4), (4, 0, 8)])
def test_a_page_holds_the_best_groups_and_the_best_of_each(shop, per_group, offset, limit):
    groups = by_hand(shop.search(picture(3), limit=200, exhaustive=True), per_group or 1)[offset : offset + limit]
    options = {"group_by": "item.sku", "per_group": per_group, "offset": offset, "limit": limit, "exhaustive": True}
    assert ids(shop.search(picture(3), **options)) == [name for group in groups for name in group]


def test_a_session_pages_by_groups(shop):
    options = {"group_by": "item.sku", "per_group": 2, "exhaustive": True}
    session = shop.start_session(picture(3), limit=4, **options)
    paged = [*session.hits, *session.page(4), *session.page(8), *session.page(12)]
    assert ids(paged) == ids(shop.search(picture(3), limit=16, **options))


def test_grouping_obeys_the_filter(shop):
    hits = shop.search(picture(3), group_by="item.sku", where={"item.sku": {"$in": ["common", True]}})
    assert sorted(str(hit.metadata["item"]["sku"]) for hit in hits) == ["True", "common"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"per_group": 2}, "needs group_by"),
        ({"group_by": "a", "per_group": 0}, "1 or more"),
        ({"group_by": "a", "offset": 5_000}, "offset \\+ limit"),
        ({"min_confidence": 0.5}, "'classic-firm' has no confidence, which min_confidence needs"),
    ],
)
def test_a_bad_option_is_named(shop, options, advice):
    with pytest.raises(regionseek.InvalidArgument, match=advice):
        shop.search(image_id="1", **options)


def test_many_searches_answer_as_each_would_alone(shop):
    searches = [{"image_id": str(number), "limit": 1 + number % 3} for number in range(103)]
    searches.append({"image": picture(3), "boxes": [(0, 0, 0.5, 0.5)], "group_by": "item.sku"})
    answers = shop.search_many(searches)
    assert len(answers) == 104
    assert all(answers[place] == shop.search(**searches[place]) for place in (0, 1, 99, 100, 103))
    with pytest.raises(regionseek.NotFound, match=r"searches\[1\].*'typo'"):
        shop.search_many([{"image_id": "1"}, {"image_id": "typo"}])
