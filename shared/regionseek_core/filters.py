"""The `where` language: parsed once, then evaluated by SQL in the catalog and by arrays in a shard."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

from google.protobuf.struct_pb2 import Struct, Value

from regionseek_core import limits, periods
from regionseek_core.errors import InvalidArgument
from regionseek_core.metadata import ID, PROPERTIES, Kind, comparable, from_struct, to_struct
from regionseek_core.text import normalised

ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
TEXT_TESTS = ("$contains", "$icontains", "$prefix")
MAX_FILTER_BYTES = 8 * 2**20
_MAX_ELEMENTS = 2 * limits.MAX_FILTER_VALUES  # the values, with the objects and lists around them
_OPERATORS = (
    "$in, $gt, $gte, $lt, $lte, $contains, $icontains, $prefix, $exists and $not on a field or on $id, $width and "
    "$height, and $and, $or and $not around filters"
)


class Comparison(NamedTuple):
    """A test of the attributes of one kind."""

    kind: Kind
    operator: str  # "$in", one of ORDERINGS or TEXT_TESTS, or "$within", whose values are disjoint intervals in order
    values: tuple[Any, ...]


@dataclass(frozen=True)
class Condition:
    """Holds when any attribute of the field passes any of the comparisons. With none, any attribute will do."""

    field: str
    comparisons: tuple[Comparison, ...] = ()


@dataclass(frozen=True)
class Combination:
    operator: str  # "$and", "$or" or "$not"
    parts: tuple[Filter, ...]


Filter = Condition | Combination
EVERYTHING, NOTHING = Combination("$and", ()), Combination("$or", ())


def parse(*wheres: Struct) -> Filter:
    """The filter that holds when all of these do."""
    parts = tuple(_parse_within_limits(where) for where in wheres if where.fields)
    return Combination("$and", parts)


def field_named(name: str, purpose: str) -> str:
    """Check the name of a field to sort or count by, and return it as attributes have it."""
    is_reserved = name.startswith("$") and name not in PROPERTIES
    if not name or is_reserved or "\0" in name or len(name.encode()) > limits.MAX_FIELD_BYTES:
        raise InvalidArgument(f"{purpose} takes a metadata field, $id, $width or $height, not {name[:80]!r}.")
    return normalised(name)


def evaluate[Truth](where: Filter, condition: Callable[[Condition], Truth], true: Truth) -> Truth:
    """Fold the filter over anything that has &, | and ~."""
    if isinstance(where, Condition):
        return condition(where)
    parts = (evaluate(part, condition, true) for part in where.parts)
    if where.operator == "$or":
        return reduce(operator.or_, parts) if where.parts else operator.invert(true)  # type: ignore[arg-type]
    together = reduce(operator.and_, parts) if where.parts else true
    return operator.invert(together) if where.operator == "$not" else together  # type: ignore[arg-type]


def _parse_within_limits(struct: Struct) -> Filter:
    """Check the size first, so that a huge filter is refused without being read."""
    if (size := struct.ByteSize()) > MAX_FILTER_BYTES:
        raise InvalidArgument(f"A filter of {size:,} bytes is too large: the limit is {MAX_FILTER_BYTES:,}.")
    elements = list(islice(_elements(Value(struct_value=struct)), _MAX_ELEMENTS + 1))
    values = sum(each.WhichOneof("kind") in ("string_value", "number_value", "null_value") for each in elements)
    if values > limits.MAX_FILTER_VALUES or len(elements) > _MAX_ELEMENTS:
        raise InvalidArgument(f"There are too many values in a filter: the limit is {limits.MAX_FILTER_VALUES:,}.")
    where = _parse(from_struct(to_struct(from_struct(struct))), 0)
    limits.check_count(list(_leaves(where)), limits.MAX_FILTER_CONDITIONS, "conditions in a filter")
    return where


def _elements(value: Value) -> Iterator[Value]:
    yield value
    for inner in value.list_value.values or value.struct_value.fields.values():
        yield from _elements(inner)


def _leaves(where: Filter) -> Iterator[Filter]:
    """The conditions, and the empty combinations, which cost a shard as much memory."""
    if isinstance(where, Condition) or not where.parts:
        yield where
    else:
        for part in where.parts:
            yield from _leaves(part)


def _parse(where: object, depth: int) -> Filter:
    if not isinstance(where, dict):
        raise InvalidArgument(f'A filter is an object such as {{"brand": "acme"}}, not {where!r:.80}.')
    if depth > limits.MAX_DEPTH:
        raise InvalidArgument(f"A filter may be nested {limits.MAX_DEPTH} deep at most.")
    return Combination("$and", tuple(_parse_entry(name, value, depth) for name, value in where.items()))


def _parse_entry(name: str, value: object, depth: int) -> Filter:
    if name == "$not":
        return Combination(name, (_parse(value, depth + 1),))
    if name in ("$and", "$or"):
        if not isinstance(value, list):
            raise InvalidArgument(f"{name} takes a list of filters.")
        return Combination(name, tuple(_parse(part, depth + 1) for part in value))
    if name.startswith("$") and name not in PROPERTIES:
        raise InvalidArgument(f"Unknown filter operator {name!r}. There are {_OPERATORS}.")
    if not isinstance(value, dict):
        return _one_of(name, [value])
    if not value:
        raise InvalidArgument(f"The filter on {name!r} is empty: give a value or an operator.")
    return Combination("$and", tuple(_parse_operator(name, *entry, depth) for entry in value.items()))


def _parse_operator(field: str, name: str, value: object, depth: int) -> Filter:
    if name == "$not":
        return Combination(name, (_parse({field: value}, depth + 1),))
    if name == "$in":
        if not isinstance(value, list):
            raise InvalidArgument(f"$in on {field!r} takes a list of values.")
        return _one_of(field, value)
    if name == "$exists":
        if not isinstance(value, bool):
            raise InvalidArgument(f"$exists on {field!r} takes true or false.")
        return Combination("$and" if value else "$not", (Condition(normalised(field)),))
    if name in TEXT_TESTS:
        if not (isinstance(value, str) and value):  # every text would pass an empty one
            raise InvalidArgument(f"{name} on {field!r} takes text that is not empty.")
        if name == "$icontains":
            limits.check_count(value, limits.MAX_CASELESS_CHARACTERS, "characters in $icontains")
        if field in PROPERTIES:
            return _property_test(field, name, [value])
        wanted = (normalised(value),)
        return Condition(normalised(field), tuple(Comparison(kind, name, wanted) for kind in (Kind.TEXT, Kind.DATE)))
    if name in ORDERINGS and field in PROPERTIES:
        return _property_test(field, name, [value])
    if name in ORDERINGS:
        return Condition(normalised(field), _ordered(field, name, value))
    nested = "" if name.startswith("$") else f' For a nested field, write "{field}.{name}".'
    raise InvalidArgument(f"Unknown filter operator {name!r} on {field!r}. There are {_OPERATORS}.{nested}")


def _property_test(field: str, name: str, values: list[object]) -> Filter:
    """An id is plain text even if it reads as a date."""
    kind, found = Kind.TEXT if field == ID else Kind.NUMBER, [*map(comparable, values)]
    if any(each is not kind for each, _ in found):
        raise InvalidArgument(f"{field} can only be compared with {'text' if field == ID else 'a number'}.")
    return Condition(field, (Comparison(kind, name, tuple(value for _, value in found)),)) if found else NOTHING


def _ordered(field: str, name: str, value: object) -> tuple[Comparison, ...]:
    kind, bound = comparable(value)
    if kind is Kind.NUMBER:
        return (Comparison(kind, name, (bound,)),)
    if kind is not Kind.TEXT:
        raise InvalidArgument(f"{name} on {field!r} takes a number or text.")
    as_text = Comparison(kind, name, (bound,))
    if (period := periods.parse(bound)) is None:
        return as_text, Comparison(Kind.DATE, name, (bound,))
    return as_text, *(
        Comparison(time, name, (interval.last if name in ("$gt", "$lte") else interval.first,))
        for time, interval in _intervals(period).items()
    )


def _one_of(field: str, values: list[object]) -> Filter:
    if field in PROPERTIES:
        return _property_test(field, "$in", values)
    equal: dict[Kind, list[Any]] = defaultdict(list)
    within: dict[Kind, list[periods.Interval]] = defaultdict(list)
    for kind, value in map(comparable, values):
        if kind is Kind.GROUP:
            raise InvalidArgument(f'{field!r} can only equal a single value. For any of several, use {{"$in": [...]}}.')
        period = periods.parse(value) if kind is Kind.TEXT else None
        if not (period and period.has_day):
            equal[kind].append(value)
        # Four digits alone may well be a tenant's code in a key's filter, so they equal no date.
        if period and period.has_month:
            for time, interval in _intervals(period).items():
                within[time].append(interval)
    comparisons = [Comparison(kind, "$in", tuple(found)) for kind, found in equal.items()]
    comparisons += [Comparison(kind, "$within", periods.merged(found)) for kind, found in within.items()]
    return Condition(normalised(field), tuple(comparisons)) if comparisons else NOTHING


def _intervals(period: periods.Period) -> dict[Kind, periods.Interval]:
    """Two dates that both have an offset are compared as instants, and any others by their clocks as written."""
    if period.utc:
        return {Kind.NAIVE_TIME: period.local, Kind.UTC_TIME: period.utc}
    return {Kind.NAIVE_TIME: period.local, Kind.LOCAL_TIME: period.local}
