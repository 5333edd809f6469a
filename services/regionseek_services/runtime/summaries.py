"""Facets and fields as messages, and the merging of several shards' summaries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from regionseek_core import v1
from regionseek_core.index.summaries import Facet, commonest

_VALUE_FIELDS = {float: "number_value", str: "string_value", bool: "bool_value"}


def facets_message(facets: Iterable[Facet], distinct: int) -> v1.ListFacetsResponse:
    message = v1.ListFacetsResponse(distinct=distinct)
    for value, count in facets:
        setattr(message.facets.add(count=count).value, _VALUE_FIELDS[type(value)], value)
    return message


def merged_facets(summaries: Sequence[v1.Summary], limit: int) -> v1.ListFacetsResponse:
    """Several shards must each give all their values, since one that is rare in each may be common in all."""
    if len(summaries) == 1:
        return summaries[0].facets
    counts: Counter[tuple[str, Any]] = Counter()  # by type too, since Python holds True and 1 equal
    for facet in (facet for summary in summaries for facet in summary.facets.facets):
        kind = str(facet.value.WhichOneof("kind"))
        counts[kind, getattr(facet.value, kind)] += facet.count
    return facets_message(commonest((Facet(value, count) for (_, value), count in counts.items()), limit), len(counts))


def merged_fields(summaries: Sequence[v1.Summary]) -> v1.ListFieldsResponse:
    types: dict[str, set[str]] = defaultdict(set)
    for field in (field for summary in summaries for field in summary.fields):
        types[field.name].update(field.types)
    return v1.ListFieldsResponse(
        fields=(v1.MetadataField(name=name, types=sorted(types[name])) for name in sorted(types))
    )
