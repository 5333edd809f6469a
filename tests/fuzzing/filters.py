"""Fuzz filters: each is refused clearly, or SQL and a shard's masks agree on it.

python -m tests.fuzzing.filters --cases 10000
"""

import random

import pytest
from sqlalchemy import create_engine, select, text

from regionseek import arguments
from regionseek_core import filters, metadata, v1
from regionseek_core.catalog import attributes, schema
from regionseek_core.errors import InvalidArgument
from regionseek_core.index.attributes import Attributes
from regionseek_core.index.column import Column
from regionseek_core.text import normalised
from tests.fuzzing import harness, values

IMAGES = [values.metadata(random.Random(number)) for number in range(150)]


def row(key):
    chance = random.Random(key)
    id, width = chance.choice([*values.TEXTS[1:], values.date(chance)]), chance.choice([0, 1, 2023])
    return key, id, None if normalised(id) == id else normalised(id), width, width and chance.choice([1, 2])


ROWS = [*map(row, range(len(IMAGES)))]


class Evaluators:
    """The same images in the catalog's tables, and in a shard that was restored from a snapshot and then added to."""

    def __init__(self):
        stored = [metadata.to_bytes(each) for each in IMAGES]
        self.db = create_engine("sqlite://").connect()
        schema.attributes.create(self.db)
        self.db.execute(text("CREATE TABLE images (key INTEGER PRIMARY KEY, id, composed_id, width, height)"))
        self.db.exec_driver_sql("INSERT INTO images VALUES (?, ?, ?, ?, ?)", ROWS)
        seen = [metadata.from_bytes(stored[key]) | metadata.properties(id, *size) for key, id, _, *size in ROWS]
        attributes.replace(self.db, "photos", dict(enumerate(stored)))
        saved = Attributes()
        saved.extend(seen[:100])
        self.shard = Attributes.restored({name: Column(array) for name, array in saved.arrays().items()})
        self.shard.extend(seen[100:])

    def passing(self, where, first_row=0):
        parsed = filters.parse(arguments.message(v1.CountImagesRequest, where=where).where)
        rows = self.shard.mask(parsed).nonzero()[0].tolist()
        assert (self.shard.mask(parsed, first_row) == self.shard.mask(parsed)[first_row:]).all(), where
        for by_image in (False, True):
            query = select(schema.images.c.key).where(attributes.passing("photos", parsed, by_image))
            assert sorted(self.db.scalars(query)) == rows, where
        return set(rows)


def check(chance):
    where = values.where(chance)
    if chance.random() < 0.3:
        where = values.damaged(chance, where)
    try:
        EVALUATORS.passing(where, chance.randrange(len(IMAGES)))
    except InvalidArgument:
        return
    if chance.random() < 0.2:
        check_laws(chance)


def check_laws(chance):
    """Whatever a value means, it equals itself, and a list of values means any of them."""
    texts = [values.date(chance) for _ in range(4)]
    each = [EVALUATORS.passing({"a": text}) for text in texts]
    assert EVALUATORS.passing({"a": {"$in": texts}}) == set().union(*each), texts
    number = chance.randrange(len(IMAGES))
    for field, value in metadata.flattened(IMAGES[number]):
        if isinstance(value, str):
            assert number in EVALUATORS.passing({field: value, "$and": [{field: {"$gte": value, "$lte": value}}]})
            break


def the_largest_filters_are_answered():
    EVALUATORS.passing({"a": {"$in": [f"{year:04}-02-28T00:00Z" for year in range(1, 5_001)]}})
    EVALUATORS.passing({"a": {"$in": [f"{number:01000}" for number in range(5_000)]}})
    EVALUATORS.passing({"a": "x" + "\u0301\u0316" * 200_000})
    widest = {"$or": [{f"{number}": {"$in": ["2023-02", "x", 1, True, None]}} for number in range(93)]}
    for _ in range(7):
        widest = {"$not": widest, "a": {"$gte": "2023"}}
    EVALUATORS.passing(widest)


def larger_filters_are_refused():
    flood = v1.Struct()
    flood.get_or_create_list("$or").MergeFromString(b"\x0a\x02\x2a\x00" * 1_000_000)  # a million empty objects
    too_many = [{"$or": [{"$or": []}] * 101}, {"a": {"$in": [*range(5_001)]}}, {"a": "x" * filters.MAX_FILTER_BYTES}]
    for struct in (flood, *map(metadata.to_struct, too_many)):
        with pytest.raises(InvalidArgument, match="the limit is"):
            filters.parse(struct)


if __name__ == "__main__":
    EVALUATORS = Evaluators()
    harness.run(check, [the_largest_filters_are_answered, larger_filters_are_refused])
