"""Byte strings whose order is the order in which a listing shows metadata values."""

import struct
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from enum import IntFlag
from typing import NamedTuple

from regionseek_core.metadata import Attribute, Kind

TEXT_BYTES = 256  # with a field's name and an id, a key must fit in an entry of a PostgreSQL index
RANKS = {Kind.NUMBER: 0, Kind.NAIVE_TIME: 1, Kind.UTC_TIME: 1, Kind.TEXT: 2, Kind.FLAG: 3}
_SIGN_BIT, _ALL_BITS = 1 << 63, (1 << 64) - 1


class Sorted(NamedTuple):
    """A value as it sorts: first by the rank of its kind."""

    rank: int
    value: float | str


class Extreme(IntFlag):
    """An image with several values of a field sorts by its least going up, and by its greatest going down."""

    LEAST = 1
    GREATEST = 2


def extremes(attributes: Iterable[Attribute]) -> dict[Attribute, int]:
    """The attributes by which one image sorts, each with its `Extreme` flags."""
    by_field: dict[str, list[Attribute]] = defaultdict(list)
    for attribute in attributes:
        if attribute.kind in RANKS and not attribute.field.startswith("$"):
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
        ordered = value.encode()[:TEXT_BYTES] + b"\0"
    else:
        bits = int.from_bytes(struct.pack(">d", value + 0.0))  # the sum turns -0.0 into 0.0
        ordered = (bits ^ (_ALL_BITS if bits & _SIGN_BIT else _SIGN_BIT)).to_bytes(8)
    return b"%d" % RANKS[kind] + ordered + image_id.encode()


def value_in(key: bytes, image_id: str) -> Sorted | None:
    """The value that `sort_key` turns into this key, if there is one. Text that was cut within a character has none."""
    ordered = key[1:].removesuffix(image_id.encode())
    for kind, rank in RANKS.items():
        with suppress(UnicodeDecodeError, OverflowError):
            value = ordered[:-1].decode() if kind is Kind.TEXT else _number_in(int.from_bytes(ordered))
            if value == value and sort_key(Attribute("", kind, value), image_id) == key:  # and so is not NaN
                return Sorted(rank, value)
    return None


def _number_in(bits: int) -> float:
    return float(struct.unpack(">d", (bits ^ (_SIGN_BIT if bits & _SIGN_BIT else _ALL_BITS)).to_bytes(8))[0])
