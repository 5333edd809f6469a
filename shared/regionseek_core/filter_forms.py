"""What follows from a filter's form alone."""

from collections.abc import Iterator
from dataclasses import replace

from regionseek_core.errors import InvalidArgument
from regionseek_core.filters import Combination, Condition, Filter
from regionseek_core.metadata import PROPERTIES


def is_vacuous(where: Filter) -> bool:
    """Whether every image passes, whatever the filter's conditions say of it."""
    return _constant(where) is True


def refuse_vacuous(where: Filter, advice: str) -> None:
    if is_vacuous(where):
        raise InvalidArgument(f"Every image passes this filter, because it is empty or has an empty part. {advice}")


def _constant(where: Filter) -> bool | None:
    """None if the outcome depends on a condition."""
    if isinstance(where, Condition):
        return None
    outcomes, decisive = {_constant(part) for part in where.parts}, where.operator == "$or"
    outcome = decisive if decisive in outcomes else None if None in outcomes else not decisive
    return not outcome if where.operator == "$not" and outcome is not None else outcome


def refuse_properties(mandatory: Filter) -> None:
    """A key's filter is also applied to writes and events, which have only metadata."""
    if field := next((each.field for each in conditions(mandatory) if each.field in PROPERTIES), None):
        raise InvalidArgument(f"A key's filter tests only metadata, not {field}. Give its images a field of their own.")


def conditions(where: Filter) -> Iterator[Condition]:
    if isinstance(where, Condition):
        yield where
    else:
        for part in where.parts:
            yield from conditions(part)


def positive_conditions(where: Filter, positive: bool = True) -> Iterator[Condition]:
    """The conditions that help an image to pass by holding: those under an even number of $not."""
    if isinstance(where, Combination):
        for part in where.parts:
            yield from positive_conditions(part, positive != (where.operator == "$not"))
    elif positive:
        yield where


def nested_under(where: Filter, parent: str) -> Filter:
    """The same filter, on the metadata that is nested in the field `parent`."""
    if isinstance(where, Combination):
        return replace(where, parts=tuple(nested_under(part, parent) for part in where.parts))
    return where if where.field.startswith("$") else replace(where, field=f"{parent}.{where.field}")
