"""Users' metadata: its checks, its protobuf form, and the attributes that filters see."""

import math
from collections.abc import Iterator, Mapping
from enum import IntEnum
from itertools import count
from numbers import Integral, Real
from typing import Any, NamedTuple

from google.protobuf.struct_pb2 import Struct, Value

from regionseek_core import limits, periods
from regionseek_core.errors import InvalidArgument
from regionseek_core.text import normalised

Metadata = dict[str, Any]
ID, WIDTH, HEIGHT = PROPERTIES = "$id", "$width", "$height"
"""What filters can test of an image beside its metadata. No user's field can start with $."""
UNREADY = "$unready"
"""In a shard, marks a searchable image whose replacement is pending or has failed."""
DECOMPOSED = "$decomposed"
"""In a shard, marks an image whose id is not in Unicode's form NFC, and so sorts unlike the id that filters see."""
_EXACT_INTEGERS = 2**53  # numbers travel as doubles
_MAX_ELEMENTS = 100_000  # more than any metadata or filter within the limits holds


class Kind(IntEnum):
    """What an attribute holds. The catalog and snapshots store these numbers."""

    NUMBER = 0
    TEXT = 1
    FLAG = 2
    NULL = 3
    GROUP = 4  # an object or an empty list, which only `$exists` sees
    DATE = 5  # text that is an ISO 8601 day, with or without a time
    # Beside its text, a date has one or two attributes that hold it as microseconds since 1970.
    NAIVE_TIME = 6  # of a date without an offset
    LOCAL_TIME = 7  # of a date with an offset, by its own clock
    UTC_TIME = 8  # of a date with an offset

    @property
    def is_text(self) -> bool:
        return self in (Kind.TEXT, Kind.DATE)


class Attribute(NamedTuple):
    """One value as filters compare it. The field's name and any text are normalised."""

    field: str
    kind: Kind
    value: Any  # text if the kind is text, and otherwise a number


def comparable(value: object) -> tuple[Kind, Any]:
    """A single value's kind, and the text or number that stands for it. Dates count as text here."""
    if isinstance(value, str):
        return Kind.TEXT, normalised(value)
    if isinstance(value, bool):
        return Kind.FLAG, float(value)
    if isinstance(value, int | float):
        return Kind.NUMBER, float(value)
    return Kind.NULL if value is None else Kind.GROUP, 0.0


def properties(image_id: str, width: int, height: int) -> Metadata:
    """Join these to an image's metadata to evaluate a filter on it. It has no size until it is first ready."""
    return {ID: image_id, WIDTH: width, HEIGHT: height} if width else {ID: image_id}


def attributes(metadata: Metadata) -> Iterator[Attribute]:
    """All that filters can see of this metadata."""
    for name, stored in flattened(metadata):
        field, (kind, value) = normalised(name), comparable(stored)
        period = periods.parse(value) if kind is Kind.TEXT and field != ID else None
        if period is None or not period.has_day:  # "2023" and "2010-11" are as often codes as dates
            yield Attribute(field, kind, value)
            continue
        yield Attribute(field, Kind.DATE, value)
        yield Attribute(field, Kind.LOCAL_TIME if period.utc else Kind.NAIVE_TIME, period.local.first)
        if period.utc:
            yield Attribute(field, Kind.UTC_TIME, period.utc.first)


def flattened(metadata: Metadata, parent: str = "") -> Iterator[tuple[str, Any]]:
    """Each field and value as stored. A list gives one per element, and nested fields are joined with dots."""
    for name, value in metadata.items():
        yield from _values_of(parent + name, value)


def _values_of(field: str, value: object) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and value:
        for element in value:
            yield from _values_of(field, element)
        return
    yield field, value
    if isinstance(value, dict):
        yield from flattened(value, field + ".")


def to_struct(values: Mapping[str, Any] | None) -> Struct:
    if not isinstance(values, Mapping | None):
        raise InvalidArgument(f"Metadata and filters are dicts, not {type(values).__name__}.")
    struct = Struct()
    struct.update(_checked(values or {}, "", 0, count(1)))
    return struct


def from_struct(struct: Struct) -> Metadata:
    return {name: from_value(value) for name, value in sorted(struct.fields.items())}


def from_bytes(stored: bytes) -> Metadata:
    return from_struct(Struct.FromString(stored))


def to_bytes(metadata: Metadata) -> bytes:
    """Serialise for the catalog, within the limits."""
    stored = to_struct(metadata).SerializeToString(deterministic=True)
    limits.check_count(stored, limits.MAX_METADATA_BYTES, "bytes of metadata")
    found = list(flattened(metadata))
    limits.check_count(found, limits.MAX_METADATA_VALUES, "metadata values")
    for field, _ in found:
        if not field or field.startswith("$") or len(field.encode()) > limits.MAX_FIELD_BYTES:
            raise InvalidArgument(
                f"A metadata field's name is 1 to {limits.MAX_FIELD_BYTES} bytes and does not start with $, "
                f"unlike {field[:80]!r}."
            )
    return stored


def from_value(value: Value) -> Any:
    match value.WhichOneof("kind"):
        case "number_value":
            number = value.number_value
            return int(number) if number.is_integer() and abs(number) <= _EXACT_INTEGERS else number
        case "struct_value":
            return from_struct(value.struct_value)
        case "list_value":
            return [from_value(element) for element in value.list_value.values]
        case "string_value":
            return value.string_value
        case "bool_value":
            return value.bool_value
    return None


def _checked(value: Any, field: str, depth: int, elements: Iterator[int]) -> Any:
    """The value in the types that a Struct takes. `elements` counts the names and values seen so far."""
    if next(elements) > _MAX_ELEMENTS:
        raise InvalidArgument(
            f"There are too many values: the limit is {limits.MAX_METADATA_VALUES:,} in metadata, and "
            f"{limits.MAX_FILTER_VALUES:,} in a filter."
        )
    if depth > 3 * limits.MAX_DEPTH:
        raise InvalidArgument(f"{field!r} is nested too deeply.")
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        if "\0" in value:
            raise InvalidArgument(f"{field!r} holds a NUL character, which cannot be stored.")
        return value
    if isinstance(value, Integral) and abs(int(value)) > _EXACT_INTEGERS:
        raise InvalidArgument(f"{field!r} is {value}, and whole numbers are exact only up to 2**53: give it as text.")
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
        return {
            _checked(name, name, depth, elements): _checked(inner, name, depth + 1, elements)
            for name, inner in value.items()
        }
    if isinstance(value, list | tuple | set | frozenset):
        return [_checked(element, field, depth + 1, elements) for element in value]
    raise InvalidArgument(
        f"{field or 'Metadata'!r} holds {value!r:.80}. Use text, finite numbers, booleans, None, lists, or dicts with "
        "text keys; give a date as ISO 8601 text."
    )
