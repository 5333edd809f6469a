"""Metadata as rows, and filters as SQL over them."""

import zlib
from collections.abc import Mapping, Sequence

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    delete,
    exists,
    insert,
    literal_column,
    or_,
    select,
    true,
    union_all,
)

from regionseek_core import filters, metadata
from regionseek_core.catalog.schema import attributes, images
from regionseek_core.periods import Interval


def replace(tx: Connection, collection: str, stored: Mapping[int, bytes]) -> None:
    """Index the serialised metadata of the images with these keys."""
    tx.execute(delete(attributes).where(attributes.c.image.in_(stored)))
    rows = [
        {"image": key, "collection": collection, "field": field, "kind": int(kind)}
        | ({"number": _checksum(value), "text": value} if kind.is_text else {"number": value, "text": None})
        for key, data in stored.items()
        for field, kind, value in set(metadata.attributes(metadata.from_bytes(data)))
    ]
    if rows:
        tx.execute(insert(attributes), rows)


def passing(collection: str, where: filters.Filter, by_image: bool = False) -> ColumnElement[bool]:
    """A condition on `images`. `by_image` looks at each image in turn, which suits a few known ones."""

    def holds(condition: filters.Condition) -> ColumnElement[bool]:
        field = attributes.c.field == condition.field
        tests = [*map(_test, condition.comparisons)] or [true()]
        if by_image:
            return exists().where(attributes.c.image == images.c.key, field, or_(*tests))
        # Each query of the union reads one range of the index.
        having = select(attributes.c.image).where(attributes.c.collection == collection, field)
        return images.c.key.in_(union_all(*map(having.where, tests)))

    always: ColumnElement[bool] = true()
    return filters.evaluate(where, holds, always)


def _test(comparison: filters.Comparison) -> ColumnElement[bool]:
    kind, operator, values = comparison
    column = attributes.c.text if kind.is_text else attributes.c.number
    of_kind = attributes.c.kind == int(kind)
    if operator in filters.ORDERINGS:
        return of_kind & filters.ORDERINGS[operator](column, values[0])
    if operator == "$within":
        near = of_kind & column.between(values[0].first, values[-1].last)
        return near if len(values) == 1 else near & literal_column(f"({_binary_search(values)})", Boolean)
    if kind.is_text:
        return of_kind & attributes.c.number.in_([_checksum(value) for value in values]) & column.in_(values)
    return of_kind & column.in_(values)


def _binary_search(intervals: Sequence[Interval]) -> str:
    """SQL that tests whether the number is in one of these disjoint, ordered intervals.

    A chain of ORs with bound parameters would exceed SQLite's limits on an expression's depth and on parameters.
    """
    if len(intervals) == 1:
        return f"attributes.number BETWEEN {intervals[0].first:.0f} AND {intervals[0].last:.0f}"
    half = len(intervals) // 2
    earlier, later = _binary_search(intervals[:half]), _binary_search(intervals[half:])
    return f"CASE WHEN attributes.number < {intervals[half].first:.0f} THEN {earlier} ELSE {later} END"


def _checksum(text: str) -> float:
    return float(zlib.crc32(text.encode()))
