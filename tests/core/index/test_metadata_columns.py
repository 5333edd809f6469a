"""Filters, facets and orders on a shard's columns, against a plain reading of each image's newest metadata."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regionseek_core import filters, metadata, sort_keys
from regionseek_core.index import bitmaps, summaries
from regionseek_core.index.attributes import Attributes, passes
from regionseek_core.index.column import Column
from regionseek_core.index.labels import Labels
from regionseek_core.index.ordering import After, first_rows
from regionseek_core.index.text_ranks import TextRanks

SINGLES = st.sampled_from(
    [-2.5, -0.0, 0, 3, 1e9, "", "a", "ab", "é", "😀", "2020-01-01", "2020-01-01T00:00+01:00", True, None]
)
VALUES = SINGLES | st.lists(SINGLES, max_size=3)
IMAGES = st.dictionaries(st.text("abé/0", min_size=1, max_size=4), VALUES, min_size=1, max_size=130)


def columns_of(images):
    attributes = Attributes()
    attributes.extend([{"$id": image_id, "x": value} for image_id, value in images.items()])
    return attributes


def key_of(image_id, value, descending):
    """As the catalog has it."""
    keys = [sort_keys.sort_key(each, image_id) for each in sort_keys.extremes(metadata.attributes({"x": value}))]
    return (max if descending else min)(keys, default=b"")


@settings(max_examples=60)
@given(IMAGES, st.booleans(), st.integers(1, 9), st.integers(0, 2**32))
def test_each_page_is_the_next_in_the_catalogs_order(images, descending, limit, seed):
    ids, chosen = list(images), np.random.default_rng(seed).random(len(images)) < 0.8
    keys = {image_id: key_of(image_id, images[image_id], descending) for image_id in np.array(ids)[chosen].tolist()}
    expected = sorted(filter(keys.get, keys), key=keys.get, reverse=descending)
    expected += sorted(image_id for image_id in keys if not keys[image_id])
    attributes, after = columns_of(images), None
    for start in range(0, len(expected) + limit, limit):
        page = expected[start : start + limit]
        assert sorted(ids[row] for row in first_rows(attributes, chosen, "x", descending, after, limit)) == sorted(page)
        if page:
            after = After(page[-1], sort_keys.value_in(keys[page[-1]], page[-1]))


def test_a_page_may_follow_an_image_and_a_value_that_are_gone():
    attributes, chosen = columns_of({"a": "k", "c": "m", "e": "m", "g": "o"}), np.ones(4, bool)
    for value, expected in (("l", [1, 2, 3]), ("m", [2, 3]), ("z", [])):
        after = After("d", sort_keys.Sorted(sort_keys.RANKS[metadata.Kind.TEXT], value))
        assert sorted(first_rows(attributes, chosen, "x", False, after, 9)) == expected
    assert sorted(first_rows(attributes, chosen, "$id", True, After("d", None), 9)) == [0, 1]


def test_text_that_the_catalog_cuts_short_is_left_to_it():
    assert first_rows(columns_of({"a": "é" * 129}), np.ones(1, bool), "x", False, None, 1) is None


@given(st.binary(max_size=12))
def test_only_a_real_sort_key_has_a_value(key):
    if found := sort_keys.value_in(key, "a"):
        kind = next(kind for kind, rank in sort_keys.RANKS.items() if rank == found.rank)
        assert sort_keys.sort_key(metadata.Attribute("x", kind, found.value), "a") == key


def test_texts_keep_their_ranks_as_more_arrive():
    texts = [f"{number:x}" for number in np.random.default_rng(0).permutation(300).tolist()]
    column = Column(np.array([], np.dtypes.StringDType()))
    ranks = TextRanks(column)
    for end in (1, 200, 201, 208, 300):
        column.extend(np.array(texts[len(column) : end], np.dtypes.StringDType()))
        assert ranks.now().ranks.tolist() == [*map(sorted(texts[:end]).index, texts[:end])]


@pytest.mark.parametrize(
    "value_of", [str, float, lambda n: n / 7, lambda n: n * 1e6 - 5], ids=["text", "whole", "fractions", "wide"]
)
def test_facets_that_tie_give_their_least_values(value_of, monkeypatch):
    monkeypatch.setattr(summaries, "_MOST_DECODED", 0)
    values = [value_of(number) for number in [*np.random.default_rng(0).permutation(50).tolist(), 40, 40]]
    attributes = columns_of({str(number): value for number, value in enumerate(values)})
    counts, chosen = Counter(values[1:]), np.arange(len(values)) > 0
    expected = sorted(counts.items(), key=lambda facet: (-facet[1], facet[0]))[:5]
    assert summaries.count_values(attributes, chosen, "x", 5) == (expected, len(counts))


@settings(max_examples=60)
@given(st.lists(st.tuples(st.dictionaries(st.integers(0, 30), VALUES, max_size=12), st.booleans()), max_size=8))
def test_filters_follow_new_metadata_for_old_rows_and_survive_a_snapshot(batches):
    labels, row_of, newest = Labels({}), {}, {}
    wheres = [filters.parse(metadata.to_struct(each)) for each in ({"x": {"$gte": 0}}, {"x": {"$not": "a"}})]
    for number, (batch, restart) in enumerate(batches):
        rows = [row_of.setdefault(key, len(row_of)) for key in batch]
        newest.update((row, {"x": value}) for row, value in zip(rows, batch.values(), strict=True))
        labels.set(np.array(rows, np.int64), [newest[row] for row in rows])
        if restart:
            labels = Labels({name: Column(array) for name, array in labels.arrays().items()})
        for where in wheres[: 1 + number % 2]:
            expected = np.flatnonzero(passes(where, [newest[row] for row in range(len(newest))])).tolist()
            found = labels.passing(where)
            assert (bitmaps.members(found).tolist(), bitmaps.size(found)) == (expected, len(expected))
            assert sorted(labels.rows_of(np.flatnonzero(labels.records_of(found)))) == expected
