"""Reading the rows of a feed."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, literal_column, select

from regionseek_core import event_cursors, limits, v1
from regionseek_core.catalog.database import chunks
from regionseek_core.catalog.events import TYPES, Feed
from regionseek_core.catalog.schema import events, feeds
from regionseek_core.errors import CursorExpired, InvalidArgument
from regionseek_core.event_cursors import Cursor


class EventRow(NamedTuple):
    """The schema says what each column means."""

    feed: str
    position: int
    type: str
    at: float
    image_id: str
    search: str
    scope: str
    details: bytes
    metadata: bytes | None
    audience: str


class Selection(NamedTuple):
    """Which events a reader asks for. An empty field narrows nothing."""

    types: Sequence[str]
    search: str

    def check(self) -> None:
        if unknown := [name for name in self.types if name not in TYPES]:
            raise InvalidArgument(f"Unknown event type {unknown[0][:80]!r}. Choose from: {', '.join(TYPES)}.")
        if self.search:
            limits.check_id(self.search, "A saved search's name")


ROWS = select(*events.c[EventRow._fields])


def between(
    db: Connection, feed_id: str, selection: Selection, after: int, until: int, limit: int, newest_first: bool = False
) -> list[EventRow]:
    """The selected events whose positions are above `after`, and at most `until`."""
    query = ROWS.where(events.c.feed == feed_id, events.c.position > after, events.c.position <= until)
    if selection.types:
        query = query.where(events.c.type.in_(set(selection.types)))
    if selection.search:  # the second condition is the partial index's
        query = query.where(events.c.search == selection.search, events.c.search > literal_column("''"))
    order = events.c.position.desc() if newest_first else events.c.position
    return list(map(EventRow._make, db.execute(query.order_by(order).limit(limit))))


def heads(db: Connection, feed_ids: Collection[str]) -> dict[str, int]:
    queries = (select(feeds.c.id, feeds.c.head).where(feeds.c.id.in_(some)) for some in chunks(list(feed_ids)))
    return {row.id: row.head for query in queries for row in db.execute(query)}


def check_not_rewound(db: Connection, feed: Feed, cursor: Cursor) -> None:
    """A catalog that is restored from a backup gives the positions that it lost to new events."""
    last = select(events.c.at).where(events.c.feed == feed.id, events.c.position <= cursor.position)
    if cursor.position > feed.head or (db.scalar(last.order_by(events.c.position.desc()).limit(1)) or 0) > cursor.at:
        raise CursorExpired(
            "The store has been restored from a backup that is older than this cursor. Take a new cursor, and list "
            "the images to catch up."
        )


def message(row: EventRow, feed: Feed, collection: str) -> v1.Event:
    event = v1.Event.FromString(row.details)
    event.type, event.image_id, event.search, event.collection = row.type, row.image_id, row.search, collection
    event.cursor = event_cursors.encode(feed.secret, Cursor(row.position, row.at))
    event.time = datetime.fromtimestamp(row.at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return event
