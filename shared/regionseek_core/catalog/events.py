"""The outbox: each collection's ordered feed of events, written in the transaction of the change that they report."""

import secrets
import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, case, delete, insert, select, update

from regionseek_core import v1
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import upsert
from regionseek_core.catalog.images import ImageRow
from regionseek_core.catalog.schema import events, feeds, webhooks

IMAGE_READY, IMAGE_FAILED, IMAGE_DELETED = "image.ready", "image.failed", "image.deleted"
SEARCH_MATCHED = "search.matched"
TYPES = (IMAGE_READY, IMAGE_FAILED, IMAGE_DELETED, SEARCH_MATCHED)
_ERASED_AT_ONCE = 5_000


class Feed(NamedTuple):
    """The schema says what each column means."""

    id: str
    collection: str
    secret: bytes
    head: int
    head_at: float
    expired: int


class NewEvent(NamedTuple):
    type: str
    image_id: str
    metadata: bytes
    picture: str = ""
    details: bytes = b""
    search: str = ""
    scope: str = ""


class Match(NamedTuple):
    image: ImageRow
    search: str
    confidence: float
    box: v1.Box | None
    scope: str  # `feedback_log.scope_of` the filter of the key that saved the search


class Ready(NamedTuple):
    position: int
    image_id: str
    picture: str


_FEEDS = select(*feeds.c[Feed._fields])
_FEED = _FEEDS.where(feeds.c.id == bindparam("id"))
_ADVANCE = (
    update(feeds)
    .where(feeds.c.id == bindparam("feed"))
    .values(
        head=feeds.c.head + bindparam("count"),
        head_at=case((feeds.c.head_at > bindparam("now"), feeds.c.head_at), else_=bindparam("now")),
    )
    .returning(feeds.c.head, feeds.c.head_at)
)
_WAKE_WEBHOOKS = (
    update(webhooks)
    .where(webhooks.c.feed == bindparam("its_feed"), webhooks.c.next_attempt.is_(None))
    .values(next_attempt=bindparam("now"))
)


def feed(db: Connection, feed_id: str) -> Feed | None:
    """A collection's feed has the collection's `id`. There is none until it is first written or read."""
    row = db.execute(_FEED, {"id": feed_id}).first()
    return None if row is None else Feed._make(row)


def open_feed(tx: Connection, collection: CollectionRow) -> Feed:
    """Create the feed if it is missing. The caller holds the collection's lock."""
    row = {"id": collection.id, "collection": collection.key, "secret": secrets.token_bytes(32)}
    tx.execute(upsert(tx, feeds).values(row).on_conflict_do_nothing())
    return Feed._make(tx.execute(_FEED, {"id": collection.id}).one())


def head(db: Connection, collection: CollectionRow) -> int:
    """The position of the newest event, or 0."""
    found = feed(db, collection.id)
    return found.head if found else 0


def record(tx: Connection, collection: CollectionRow, new: Sequence[NewEvent]) -> None:
    """Append to the feed. The caller holds the collection's lock."""
    if not new:
        return
    step = {"feed": collection.id, "count": len(new), "now": time.time()}
    if (advanced := tx.execute(_ADVANCE, step).first()) is None:
        open_feed(tx, collection)
        advanced = tx.execute(_ADVANCE, step).one()
    shared = {"feed": collection.id, "at": advanced.head_at, "audience": ""}
    numbered = enumerate(new, advanced.head - len(new) + 1)
    tx.execute(insert(events), [event._asdict() | shared | {"position": position} for position, event in numbered])
    tx.execute(_WAKE_WEBHOOKS, {"its_feed": collection.id, "now": step["now"]})


def record_matches(tx: Connection, collection: CollectionRow, matches: Sequence[Match]) -> None:
    """Append a `search.matched` event for each. The caller holds the collection's lock."""
    new = []
    for image, search, confidence, box, scope in matches:
        details = v1.Event(confidence=confidence, box=box).SerializeToString()
        # During a replacement the match is of the old picture, so it goes under the old metadata.
        new.append(NewEvent(SEARCH_MATCHED, image.id, image.metadata, image.picture or "", details, search, scope))
    record(tx, collection, new)


def ready_after(db: Connection, collection: CollectionRow, position: int, limit: int) -> list[Ready]:
    """The `image.ready` events past a position, in order. The image may since have been replaced or deleted."""
    chosen = (events.c.feed == collection.id, events.c.position > position, events.c.type == IMAGE_READY)
    query = select(*events.c[Ready._fields]).where(*chosen).order_by(events.c.position).limit(limit)
    return list(map(Ready._make, db.execute(query)))


def move(tx: Connection, collection: str, successor: str) -> None:
    tx.execute(update(feeds).where(feeds.c.collection == collection).values(collection=successor))


def erase_some(tx: Connection, collection: str) -> bool:
    """Remove a batch of a dropped collection's feed. False if it has none left."""
    if (feed_id := tx.scalar(select(feeds.c.id).where(feeds.c.collection == collection).with_for_update())) is None:
        return False
    tx.execute(delete(webhooks).where(webhooks.c.feed == feed_id))
    oldest = select(events.c.position).where(events.c.feed == feed_id).order_by(events.c.position)
    batch = events.c.position.in_(oldest.limit(_ERASED_AT_ONCE))
    if tx.execute(delete(events).where(events.c.feed == feed_id, batch)).rowcount < _ERASED_AT_ONCE:
        tx.execute(delete(feeds).where(feeds.c.id == feed_id))
    return True
