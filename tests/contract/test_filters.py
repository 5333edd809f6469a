"""The catalog's SQL and the shards' columns both agree with a plain reading of the language."""

import operator
import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regionseek import InvalidArgument
from tests.pictures import fill, ids, picture

VALUES = [0, 1, 1.5, -3, 2**53, True, False, None, "", "1", "a", "B", "é", "e\u0301", "f", "a" * 4000, "%_'"]
ORDER = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
TEXT_TESTS = {
    "$contains": operator.contains,
    "$icontains": lambda text, part: part.lower() in text.lower(),
    "$prefix": str.startswith,
}


def metadata_of(number):
    chance = random.Random(number)
    choices = [*VALUES, chance.sample(VALUES, 3), [], {"c": chance.choice(VALUES)}]
    return {field: chance.choice(choices) for field in "ab" if chance.random() < 0.8}


def kind(value):
    return float if type(value) is int else type(value)


def composed(value):
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def holds(where, metadata):
    def entry(name, test):
        if name in ("$and", "$or"):
            return (all if name == "$and" else any)(holds(part, metadata) for part in test)
        if name == "$not":
            return not holds(test, metadata)
        first, _, rest = name.partition(".")
        within = (metadata.get(first) if isinstance(metadata.get(first), dict) else {}) if rest else metadata
        found = within.get(rest or first, [])
        found = [*map(composed, found if isinstance(found, list) else [found])]
        [(sign, wanted)] = test.items() if isinstance(test, dict) else [("$in", [test])]
        if sign == "$exists":
            return ((rest or first) in within) == wanted
        if sign in TEXT_TESTS:
            return any(isinstance(value, str) and TEXT_TESTS[sign](value, composed(wanted)) for value in found)
        if sign == "$in":
            return any(kind(value) is kind(each) and value == composed(each) for value in found for each in wanted)
        return any(kind(value) is kind(wanted) and ORDER[sign](value, composed(wanted)) for value in found)

    return all(entry(*item) for item in where.items())


values = st.sampled_from(VALUES)
tests = st.one_of(
    values,
    st.fixed_dictionaries({"$in": st.lists(values, max_size=3)}),
    *(st.fixed_dictionaries({name: st.sampled_from([*"aAbe%_1éÉ.[\\", "aa", "e\u0301"])}) for name in TEXT_TESTS),
    st.fixed_dictionaries({"$exists": st.booleans()}),
    st.dictionaries(
        st.sampled_from(list(ORDER)), values.filter(lambda v: kind(v) in (float, str)), min_size=1, max_size=1
    ),
)
wheres = st.recursive(
    st.dictionaries(st.sampled_from(["a", "b", "a.c", "absent"]), tests, max_size=2),
    lambda inner: st.one_of(
        st.fixed_dictionaries({"$not": inner}),
        *(st.fixed_dictionaries({name: st.lists(inner, max_size=3)}) for name in ("$and", "$or")),
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def tagged(store):
    return fill(store.create_collection("filters", "classic-firm"), 60, metadata=metadata_of)


@settings(max_examples=120)
@given(wheres)
def test_searches_lists_and_counts_obey_any_filter(tagged, where):
    expected = sorted(str(n) for n in range(60) if holds(where, metadata_of(n)))
    assert sorted(ids(tagged.search(picture(), where=where, limit=100))) == expected
    assert ids(tagged.list(where=where)) == expected
    assert tagged.count(where=where) == len(expected)


def test_several_operators_on_a_field_all_hold(photos):
    assert ids(fill(photos, 9).list(where={"n": {"$gte": 2, "$lt": 6, "$not": {"$in": [4]}}})) == ["2", "3", "5"]


TAKEN = {
    "eve": "2023-03-04T23:59:59.999",
    "day": "2023-03-05",
    "noon": "2023-03-05T14:30:00",
    "space": "2023-03-05 14:30:20.25",
    "west": "2023-03-05T23:30:00-05:00",
    "utc": "2023-03-06T04:30:00Z",
    "april": "2023-04-01T00:00:00",
    "list": ["2022-01-01", "2024-01-01"],
    "album": "2023-03-05 beach",
    "code": "2023",
}


@pytest.fixture(scope="module")
def dated(store):
    photos = store.create_collection("dates", "classic-firm")
    photos.add_many({"image": picture(), "id": id, "metadata": {"taken": taken}} for id, taken in TAKEN.items())
    photos.wait(timeout=120)
    return photos


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("2023-03-05", "day noon space west"),
        ({"$in": ["2023-03-04", "2023-03-06", "2023"]}, "eve utc code"),
        ({"$not": "2023-03"}, "april list album code"),
        ({"$lte": "2023-03-05"}, "eve day noon space west list code"),
        ({"$lt": "2023-03-05"}, "eve list code"),
        ({"$gt": "2023-03-05"}, "utc april list album"),
        ({"$gt": "2023-03"}, "april list album"),
        ({"$gt": "2023"}, "list album"),
        ("2023", "code"),
        ("2023-03-05 14:30", "noon space"),
        ("2023-03-05T14:30:20", "space"),
        ("2023-03-05T14:30:20.250", "space"),
        ({"$gte": "2023-03-05T14:30:01", "$lte": "2023-03-05 23:30"}, "space west list"),
        ("2023-03-06T05:30:00+01:00", "west utc"),
        ("2023-03-05T14:30:00Z", "noon"),
        ("2023-03-05 beach", "album"),
        ({"$gte": "2023-03-05T1", "$lt": "2023-03-05T2"}, "noon list"),
    ],
)
def test_a_date_in_a_filter_means_its_whole_period(dated, test, expected):
    where, expected = {"taken": test}, sorted(expected.split())
    assert ids(dated.list(where=where)) == sorted(ids(dated.search(picture(), where=where))) == expected


def test_the_longest_list_of_dates_is_accepted(dated):
    days = [f"{year:04}-03-05" for year in range(1, 5_001)]
    where = {"taken": {"$in": days}}
    assert ids(dated.list(where=where)) == sorted(ids(dated.search(picture(), where=where)))
    assert ids(dated.list(where=where)) == ["day", "noon", "space", "west"]


def test_composed_and_decomposed_text_are_equal_and_each_is_returned_as_stored(photos):
    forms = [unicodedata.normalize(form, "Café 한글") for form in ("NFC", "NFD")]
    fill(photos, 2, metadata=lambda number: {forms[number]: {forms[number]: forms[number]}})
    for form in forms:
        for where in (
            {f"{form}.{form}": form},
            {form: {"$exists": True}},
            {f"{form}.{form}": {"$gte": form, "$lte": form}},
        ):
            assert ids(photos.list(where=where)) == sorted(ids(photos.search(picture(), where=where))) == ["0", "1"]
    assert [image.metadata for image in photos.list()] == [{form: {form: form}} for form in forms]


SIZES = {
    "IMG_12.jpg": (64, 48),
    "a/IMG_123.jpg": (48, 64),
    "img_12%": (96, 48),
    "2023-03-05": (64, 64),
    "e\u0301": (32, 32),
}


@pytest.fixture(scope="module")
def sized(store):
    photos = store.create_collection("sizes", "classic-firm")
    photos.add_many({"image": picture(size=size), "id": id} for id, size in SIZES.items())
    photos.wait(timeout=120)
    return photos


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"$id": {"$contains": "IMG_12"}}, "IMG_12.jpg a/IMG_123.jpg"),
        ({"$id": {"$icontains": "iMg_12.JPG"}}, "IMG_12.jpg"),
        ({"$id": {"$icontains": "\xc9"}}, "e\u0301"),
        ({"$id": {"$icontains": "x" * 255}}, ""),
        ({"$id": {"$contains": "%"}}, "img_12%"),
        ({"$id": {"$prefix": "a/"}}, "a/IMG_123.jpg"),
        ({"$id": {"$in": ["\xe9", "2023-03-05", "2023-03", "absent"]}}, "2023-03-05 e\u0301"),
        ({"$id": "2023-03"}, ""),
        ({"$id": {"$gt": "img"}}, "e\u0301 img_12%"),
        ({"$width": {"$gte": 64}, "$height": 48}, "IMG_12.jpg img_12%"),
        ({"$width": {"$not": {"$in": [64, 48.5, 2**53]}}}, "a/IMG_123.jpg e\u0301 img_12%"),
        ({"width": {"$exists": True}}, ""),
    ],
)
def test_filters_test_an_images_id_and_size(sized, where, expected):
    assert ids(sized.list(where=where)) == sorted(ids(sized.search(picture(), where=where))) == expected.split()
    assert sized.count(where=where) == len(expected.split())


@pytest.mark.parametrize(
    "where",
    [
        {"$id": 5},
        {"$width": "5"},
        {"$width": {"$prefix": "5"}},
        {"a": {"$contains": ""}},
        {"$unready": True},
        {"a": {"$icontains": "x" * 256}},
    ],
)
def test_a_test_that_can_only_be_a_mistake_is_refused(sized, where):
    with pytest.raises(InvalidArgument):
        sized.count(where=where)


@pytest.mark.parametrize("field", ["id", "width", "height"])
def test_a_property_without_its_dollar_is_explained(sized, field):
    where = {"$not": {field: {"$gt": 1}}}
    for call in (
        lambda: sized.search(picture(), where=where),
        lambda: sized.search_many([{"image": picture(), "where": where}]),
        lambda: sized.delete(where=where),
        lambda: sized.list(order_by=f"-{field}"),
        lambda: sized.facets(field),
    ):
        with pytest.raises(InvalidArgument, match=rf"\${field}"):
            call()


def test_metadata_may_be_named_like_a_property(photos):
    assert photos.count(where={"id": 1}) == 0
    assert ids(fill(photos, 2, metadata=lambda n: {"id": 1 - n}).list(where={"id": 1})) == ["0"]
