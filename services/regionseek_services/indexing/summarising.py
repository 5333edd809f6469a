"""One shard's answer to a count, or to a request for facets or fields."""

from regionseek_core import v1
from regionseek_core.filters import Combination, Condition
from regionseek_core.index import bitmaps, summaries
from regionseek_core.index.shard import Shard
from regionseek_core.metadata import UNREADY
from regionseek_services.indexing.replicas import Replicas
from regionseek_services.runtime.scope import bound
from regionseek_services.runtime.summaries import facets_message

_READY = Combination("$not", (Condition(UNREADY),))


def summarise(replicas: Replicas, place: tuple[str, int], change: int, query: v1.SummaryQuery) -> v1.Summary:
    """`place` is the collection's key and its codebook's version."""
    if query.only_if_loaded and not replicas.find(*place):
        return v1.Summary(unloaded=True)
    with replicas.get(*place).at(change) as shard:
        return _summary(shard, query, query.facet_limit if replicas.options.shards == 1 else None)


def _summary(shard: Shard, query: v1.SummaryQuery, limit: int | None) -> v1.Summary:
    rows = shard.passing(bound(query.where)) & shard.labels.passing(_READY)
    summary, attributes = v1.Summary(count=bitmaps.size(rows)), shard.labels.attributes
    if summary.count <= query.most_keys:
        summary.keys.extend(shard.rows.keys[bitmaps.members(rows)].tolist())
    if query.facet_field:
        counted = summaries.count_values(attributes, shard.labels.records_of(rows), query.facet_field, limit)
        summary.facets.CopyFrom(facets_message(*counted))
    if query.with_fields:
        for name, types in summaries.field_types(attributes, shard.labels.records_of(rows)):
            summary.fields.add(name=name, types=types)
    return summary
