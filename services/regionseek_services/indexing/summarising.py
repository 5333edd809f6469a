"""One shard's answer to a count, or to a request for facets or fields."""

import numpy as np

from regionseek_core import v1
from regionseek_core.filters import Combination, Condition
from regionseek_core.index import summaries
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
    chosen = shard.attributes.mask(Combination("$and", (bound(query.where), _READY))) & shard.rows.alive
    summary = v1.Summary(count=int(np.count_nonzero(chosen)))
    if summary.count <= query.most_keys:
        summary.keys.extend(shard.rows.keys[chosen].tolist())
    if query.facet_field:
        counted = summaries.count_values(shard.attributes, chosen, query.facet_field, limit)
        summary.facets.CopyFrom(facets_message(*counted))
    if query.with_fields:
        for name, types in summaries.field_types(shard.attributes, chosen):
            summary.fields.add(name=name, types=types)
    return summary
