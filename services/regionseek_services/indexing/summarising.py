"""One shard's answer to a count, or to a request for facets or fields."""

from regionseek_core import sort_keys, v1
from regionseek_core.features import Ints
from regionseek_core.filters import Combination, Condition
from regionseek_core.index import bitmaps, summaries
from regionseek_core.index.bitmaps import Bitmap
from regionseek_core.index.ordering import After, first_rows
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
    if query.HasField("page") and (paged := _page(shard, rows, summary.count, query.page)) is not None:
        summary.keys.extend(shard.rows.keys[paged].tolist())
        summary.paged = True
    if query.facet_field:
        counted = summaries.count_values(attributes, shard.labels.records_of(rows), query.facet_field, limit)
        summary.facets.CopyFrom(facets_message(*counted))
    if query.with_fields:
        for name, types in summaries.field_types(attributes, shard.labels.records_of(rows)):
            summary.fields.add(name=name, types=types)
    return summary


def _page(shard: Shard, rows: Bitmap, count: int, page: v1.PageQuery) -> Ints | None:
    """Some of the rows, among which are those of the page."""
    value = sort_keys.value_in(page.after_key, page.after_id)
    if count > page.limit and (value or not page.after_key):
        after, labels = After(page.after_id, value) if page.HasField("after_id") else None, shard.labels
        first = first_rows(labels.attributes, labels.records_of(rows), page.field, page.descending, after, page.limit)
        if first is not None:
            return labels.rows_of(first)
    return bitmaps.members(rows) if count <= max(page.limit, page.most_keys) else None
