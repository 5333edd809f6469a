"""Expiring events, and purging deleted images from the feeds."""

import time
from collections import defaultdict
from collections.abc import Sequence

from regionseek_core import filters, metadata, v1
from regionseek_core.catalog import collections, event_retention, events, keys
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.event_reading import EventRow
from regionseek_core.catalog.feedback_log import scope_of
from regionseek_core.index.attributes import Attributes


def expire_some(catalog: Database, event_seconds: float) -> bool:
    """False if nothing was due."""
    with catalog.read() as db:
        due = event_retention.older_than(db, time.time() - event_seconds)
    for feed_id, position in due.items():
        with catalog.write() as tx:
            event_retention.expire(tx, feed_id, position)
    return bool(due)


def purge_some(catalog: Database, before: float) -> bool:
    """False if nothing was due."""
    by_feed = defaultdict(list)
    with catalog.read() as db:
        for row in event_retention.unpurged_deletions(db, before):
            by_feed[row.feed].append(row)
        filtered_keys = [key for key in keys.every(db) if key.where.fields and keys.is_valid(key)] if by_feed else []
    for feed_id, deletions in by_feed.items():
        with catalog.read() as db:
            feed = events.feed(db, feed_id)
            names = {row.name for row in collections.by_keys(db, [feed.collection] if feed else []).values()}
        readers = [key for key in filtered_keys if not key.collections or names.intersection(key.collections)]
        addressed = _with_audiences(deletions, readers)
        with catalog.write() as tx:
            event_retention.purge(tx, addressed)
    return bool(by_feed)


def _with_audiences(deletions: Sequence[EventRow], readers: Sequence[v1.Key]) -> list[EventRow]:
    """Decide now which filtered keys may see each deletion, since the metadata that decides it is about to go."""
    table, audiences = Attributes(), [list[str]() for _ in deletions]
    table.extend([metadata.from_bytes(row.metadata or b"") for row in deletions])
    for scope, where in {scope_of(key.where): key.where for key in readers}.items():
        for index in table.mask(filters.parse(where)).nonzero()[0]:
            audiences[index].append(scope)
    return [row._replace(audience=" ".join(scopes)) for row, scopes in zip(deletions, audiences, strict=True)]
