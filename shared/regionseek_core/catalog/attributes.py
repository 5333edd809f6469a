"""Metadata as rows, and filters as SQL over them."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    Double,
    and_,
    cast,
    delete,
    exists,
    func,
    insert,
    literal_column,
    or_,
    select,
    true,
    union_all,
)

from regionseek_core import filters, metadata, sort_keys
from regionseek_core.catalog.schema import attributes, images
from regionseek_core.periods import Interval
from regionseek_core.text import caseless_pattern

_PROPERTIES: dict[str, ColumnElement[Any]] = {
    metadata.ID: func.coalesce(images.c.composed_id, images.c.id),
    metadata.WIDTH: cast(images.c.width, Double),
    metadata.HEIGHT: cast(images.c.height, Double),
}


def replace(tx: Connection, collection: str, stored: Mapping[int, bytes]) -> None:
    """Index the serialised metadata of the images with these keys."""
    tx.execute(delete(attributes).where(attributes.c.image.in_(stored)))
    rows = []
    for key, image_id in tx.execute(select(images.c.key, images.c.id).where(images.c.key.in_(stored))).all():
        found = set(metadata.attributes(metadata.from_bytes(stored[key])))
        extremes = sort_keys.extremes(found)
        for attribute in found:
            (field, kind, value), extreme = attribute, extremes.get(attribute)
            rows.append(
                {"image": key, "collection": collection, "field": field, "kind": int(kind)}
                | ({"number": _checksum(value), "text": value} if kind.is_text else {"number": value, "text": None})
                | {"sort_key": sort_keys.sort_key(attribute, image_id) if extreme else None, "extreme": extreme}
            )
    if rows:
        tx.execute(insert(attributes), rows)


def passing(collection: str, where: filters.Filter, by_image: bool = False) -> ColumnElement[bool]:
    """A condition on `images`. `by_image` looks at each image in turn, which suits a few known ones."""

    def holds(condition: filters.Condition) -> ColumnElement[bool]:
        if condition.field in _PROPERTIES:
            known = true() if condition.field == metadata.ID else images.c.width > 0
            return and_(known, *(_compared(_PROPERTIES[condition.field], each) for each in condition.comparisons))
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
    if operator == "$within":
        near = of_kind & column.between(values[0].first, values[-1].last)
        return near if len(values) == 1 else near & literal_column(f"({_binary_search(values)})", Boolean)
    if kind.is_text and operator == "$in":
        of_kind &= attributes.c.number.in_([_checksum(value) for value in values])
    return of_kind & _compared(column, comparison)


def _compared(column: ColumnElement[Any], comparison: filters.Comparison) -> ColumnElement[bool]:
    """LIKE is avoided, because SQLite's ignores case."""
    _, operator, values = comparison
    if operator == "$prefix":
        return func.substr(column, 1, len(values[0])) == values[0]
    if operator == "$icontains":
        return column.regexp_match(caseless_pattern(values[0]))
    if operator == "$contains":
        return func.replace(column, values[0], "") != column
    return column.in_(values) if operator == "$in" else filters.ORDERINGS[operator](column, values[0])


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
