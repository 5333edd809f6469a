"""Facets and fields: what values and names occur in some rows of a shard's metadata."""

import heapq
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.index.attributes import Attributes, Values
from regionseek_core.index.bitmaps import Mask
from regionseek_core.metadata import Kind

_TYPES = {Kind.NUMBER: "number", Kind.TEXT: "text", Kind.DATE: "date", Kind.FLAG: "boolean", Kind.NULL: "null"}
_COUNTED = (Kind.NUMBER, Kind.TEXT, Kind.DATE, Kind.FLAG)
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
            tied = heapq.nsmallest(limit, _decoded(values, kind, found[counts == least]))  # there may be millions
            facets += (Facet(value, least) for value in tied)
            found, counts = found[counts > least], counts[counts > least]
        facets += map(Facet, _decoded(values, kind, found), counts.tolist())
    return commonest(facets, limit or len(facets)), distinct


def commonest(facets: Iterable[Facet], limit: int) -> list[Facet]:
    """Ties go to numbers, then text, then booleans, each in their own order."""
    ranks = {float: 0, str: 1, bool: 2}
    return heapq.nsmallest(limit, facets, key=lambda facet: (-facet.images, ranks[type(facet.value)], facet.value))


def _counts(values: Values, chosen: Mask, kind: Kind) -> tuple[NDArray[Any], NDArray[Any]]:
    """The different numbers, or codes of texts, and how often each occurs."""
    numbers = values.numbers.values[chosen[values.rows.values]]
    if not kind.is_text:
        return np.unique(numbers, return_counts=True)
    counts = np.bincount(numbers)
    codes = np.flatnonzero(counts)
    return codes, counts[codes]


def _decoded(values: Values, kind: Kind, numbers: NDArray[Any]) -> list[Any]:
    if kind.is_text:
        return values.texts.values[numbers].tolist()
    return (numbers.astype(bool) if kind is Kind.FLAG else numbers + 0.0).tolist()  # the sum turns -0.0 into 0.0


def _occurs(values: Values, chosen: Mask) -> bool:
    rows = values.rows.values
    return bool(chosen[rows[-_FIRST_LOOK:]].any() or chosen[rows].any())
