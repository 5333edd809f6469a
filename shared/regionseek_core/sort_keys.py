"""Byte strings whose order is the order in which a listing shows metadata values."""

import struct
from collections import defaultdict
from collections.abc import Iterable
from enum import IntFlag

from regionseek_core.metadata import Attribute, Kind

_TEXT_BYTES = 256  # with a field's name and an id, a key must fit in an entry of a PostgreSQL index
_RANKS = {Kind.NUMBER: b"0", Kind.NAIVE_TIME: b"1", Kind.UTC_TIME: b"1", Kind.TEXT: b"2", Kind.FLAG: b"3"}
_SIGN_BIT, _ALL_BITS = 1 << 63, (1 << 64) - 1


class Extreme(IntFlag):
    """An image with several values of a field sorts by its least going up, and by its greatest going down."""

    LEAST = 1
    GREATEST = 2


def extremes(attributes: Iterable[Attribute]) -> dict[Attribute, int]:
    """The attributes by which one image sorts, each with its `Extreme` flags."""
    by_field: dict[str, list[Attribute]] = defaultdict(list)
    for attribute in attributes:
        if attribute.kind in _RANKS and not attribute.field.startswith("$"):
            by_field[attribute.field].append(attribute)
    flags: dict[Attribute, int] = defaultdict(int)
    for values in by_field.values():
        if len(values) > 1:
            values.sort(key=sort_key)
        flags[values[0]] |= Extreme.LEAST.value
        flags[values[-1]] |= Extreme.GREATEST.value
    return dict(flags)


def sort_key(attribute: Attribute, image_id: str = "") -> bytes:
    """Numbers come first, then dates, text and booleans. The id breaks ties."""
    _, kind, value = attribute
    if kind is Kind.TEXT:
        ordered = value.encode()[:_TEXT_BYTES] + b"\0"
    else:
        bits = int.from_bytes(struct.pack(">d", value + 0.0))  # the sum turns -0.0 into 0.0
        ordered = (bits ^ (_ALL_BITS if bits & _SIGN_BIT else _SIGN_BIT)).to_bytes(8)
    return _RANKS[kind] + ordered + image_id.encode()
