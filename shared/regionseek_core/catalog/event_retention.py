"""Removing old events, and what the feed holds of deleted images."""

import unicodedata
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, literal_column, select, update

from regionseek_core.catalog.event_reading import ROWS, EventRow
from regionseek_core.catalog.events import IMAGE_DELETED
from regionseek_core.catalog.schema import events, feeds

_EXPIRED_AT_ONCE, _PURGED_AT_ONCE = 5_000, 500
# Spelled out, because a partial index does not match a parameter.
_IS_DELETION = events.c.type == literal_column(f"'{IMAGE_DELETED}'")
_IN_FEED = events.c.feed == bindparam("its_feed")


def older_than(db: Connection, before: float) -> dict[str, int]:
    """For some feeds, a position up to which every event is older than this."""
    query = select(events.c.feed, events.c.position).where(events.c.at < before).order_by(events.c.at)
    return dict(sorted((row.feed, row.position) for row in db.execute(query.limit(_EXPIRED_AT_ONCE))))


def expire(tx: Connection, feed_id: str, position: int) -> None:
    tx.execute(update(feeds).where(feeds.c.id == feed_id, feeds.c.expired < position).values(expired=position))
    tx.execute(delete(events).where(events.c.feed == feed_id, events.c.position <= position))


def unpurged_deletions(db: Connection, before: float) -> list[EventRow]:
    query = ROWS.where(_IS_DELETION, events.c.metadata.is_not(None), events.c.at < before)
    return list(map(EventRow._make, db.execute(query.order_by(events.c.at).limit(_PURGED_AT_ONCE))))


def purge(tx: Connection, deletions: Sequence[EventRow]) -> None:
    """Remove each image's earlier events. Its deletion stays, with its row's `audience` in place of the metadata."""
    earlier = (events.c.image_id == bindparam("image"), events.c.position < bindparam("its_position"), ~_IS_DELETION)
    places = [{"its_feed": row.feed, "its_position": row.position} for row in deletions]
    spellings = [
        place | {"image": spelling}
        for place, row in zip(places, deletions, strict=True)
        for spelling in {row.image_id, *(unicodedata.normalize(form, row.image_id) for form in ("NFC", "NFD"))}
    ]
    tx.execute(delete(events).where(_IN_FEED, *earlier), spellings)
    tx.execute(
        update(events).where(_IN_FEED, events.c.position == bindparam("its_position")),
        [place | {"metadata": None, "audience": row.audience} for place, row in zip(places, deletions, strict=True)],
    )
