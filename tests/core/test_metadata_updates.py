from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regionseek_core.errors import InvalidArgument
from regionseek_core.metadata_updates import Update, added, discarded


@pytest.mark.parametrize(
    ("before", "additions", "after"),
    [
        ({}, {"tags": "a"}, {"tags": ["a"]}),
        ({"tags": None}, {"tags": ["a", "a"]}, {"tags": ["a"]}),
        ({"tags": "a"}, {"tags": ["b", "a"]}, {"tags": ["a", "b"]}),
        ({"e\u0301": ["e\u0301"]}, {"\xe9": "\xe9"}, {"e\u0301": ["e\u0301"]}),
        ({"tags": [{"a": 1}]}, {"tags": [{"a": 1.0}, {"a": 2}]}, {"tags": [{"a": 1}, {"a": 2}]}),
        ({"shop": {"n": 1}}, {"shop.tags": "a"}, {"shop": {"n": 1, "tags": ["a"]}}),
    ],
)
def test_adding_appends_what_a_list_lacks(before, additions, after):
    untouched = deepcopy(before)
    assert added(before, additions) == after
    assert before == untouched


def test_true_and_one_are_different_values():
    assert repr(added({"a": [1]}, {"a": True})) == "{'a': [1, True]}"
    assert repr(discarded({"a": [1, True]}, {"a": True})) == "{'a': [1]}"


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("xyz"), min_size=1))
def test_adding_twice_is_adding_once_and_discarding_undoes_it(present, new):
    before = {"tags": present} if present else {}
    once = added(before, {"tags": new})
    assert added(once, {"tags": new}) == once
    assert discarded(once, {"tags": new}) == before


@pytest.mark.parametrize(
    "update",
    [
        Update(set={"a": 1}, add={"a": 2}),
        Update(remove=["a"], discard={"a": 2}),
        Update(set={"a": {}}, add={"a.b": 2}),
        Update(add={"a": [1, 2]}, discard={"a": 2}),
        Update(add={"$id": "a"}),
    ],
)
def test_an_update_that_contradicts_itself_or_fits_no_image_is_refused(update):
    with pytest.raises(InvalidArgument):
        update.check()
