"""Facets and fields: what values and names occur in some rows of a shard's metadata."""

import heapq
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.index.attributes import Attributes, Values
from regionseek_core.index.bitmaps import Mask
from regionseek_core.metadata import Kind

_TYPES = {Kind.NUMBER: "number", Kind.TEXT: "text", Kind.DATE: "date", Kind.FLAG: "boolean", Kind.NULL: "null"}
_COUNTED = (Kind.NUMBER, Kind.TEXT, Kind.DATE, Kind.FLAG)
_MOST_DECODED = 10_000  # texts; among more, the least are found by their ranks
_MOST_TALLIED = 1 << 16  # whole numbers within so short a span are counted without being sorted
_FIRST_LOOK = 1_024  # values; a common field has a chosen row among these


class Facet(NamedTuple):
    value: float | str | bool
    images: int


def field_types(attributes: Attributes, chosen: Mask) -> Iterator[tuple[str, list[str]]]:
    """Each field that users see in the chosen rows, with the types of its values."""
    for field, kinds in attributes.fields.items():
        held = (kind for kind, values in kinds.items() if kind in _TYPES and _occurs(values, chosen))
        if not field.startswith("$") and (types := sorted(_TYPES[kind] for kind in held)):
            yield field, types


def count_values(attributes: Attributes, chosen: Mask, field: str, limit: int | None) -> tuple[list[Facet], int]:
    """The field's commonest values in the chosen rows, and how many different ones there are."""
    facets: list[Facet] = []
    distinct = 0
    for kind, values in attributes.fields.get(field, {}).items():
        if kind not in _COUNTED:
            continue
        found, counts = _counts(values, chosen, kind)
        distinct += len(found)
        if limit and len(found) > limit:
            least = int(np.partition(counts, -limit)[-limit])
            facets += (Facet(value, least) for value in _least_of(values, kind, found[counts == least], limit))
            found, counts = found[counts > least], counts[counts > least]
        facets += map(Facet, _decoded(values, kind, found), counts.tolist(), strict=True)
    return commonest(facets, limit or len(facets)), distinct


def commonest(facets: Iterable[Facet], limit: int) -> list[Facet]:
    """Ties go to numbers, then text, then booleans, each in their own order."""
    ranks = {float: 0, str: 1, bool: 2}
    return heapq.nsmallest(limit, facets, key=lambda facet: (-facet.images, ranks[type(facet.value)], facet.value))


def _counts(values: Values, chosen: Mask, kind: Kind) -> tuple[NDArray[Any], NDArray[Any]]:
    """The different numbers, or codes of texts, and how often each occurs."""
    rows, numbers = values.rows.values, values.numbers.values
    least, span = (0, len(values.texts)) if kind.is_text else (numbers.min(), np.ptp(numbers) + 1)
    if kind.is_text or (span <= _MOST_TALLIED and (np.rint(numbers) == numbers).all()):
        counts = _tally(rows, numbers, chosen, least, int(span))
        found = np.flatnonzero(counts > 0)
        return found + least, counts[found]
    return np.unique(numbers[chosen.take(rows)], return_counts=True)


@kernel
def _tally(rows: NDArray[np.int32], numbers: NDArray[Any], chosen: Mask, least: float, span: int) -> NDArray[np.int32]:
    counts = np.zeros(span, np.int32)
    for place, row in enumerate(rows):
        counts[np.uint32(numbers[place] - least)] += chosen[np.uint32(row)]
    return counts


def _least_of(values: Values, kind: Kind, found: NDArray[Any], limit: int) -> list[Any]:
    """The least values among these numbers, which are in order, or codes of texts. There may be millions."""
    if not kind.is_text:
        found = found[:limit]
    elif len(found) > max(limit, _MOST_DECODED):
        order, ranks, _ = values.ranks.now()
        found = order[np.partition(ranks[found], limit)[:limit]]
    return sorted(_decoded(values, kind, found))[:limit]


def _decoded(values: Values, kind: Kind, numbers: NDArray[Any]) -> list[Any]:
    if kind.is_text:
        return values.texts.values[numbers].tolist()
    return (numbers.astype(bool) if kind is Kind.FLAG else numbers + 0.0).tolist()  # the sum turns -0.0 into 0.0


def _occurs(values: Values, chosen: Mask) -> bool:
    rows = values.rows.values
    return bool(chosen[rows[-_FIRST_LOOK:]].any() or chosen[rows].any())
