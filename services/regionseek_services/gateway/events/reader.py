"""Reading a collection's feed a page at a time, as one caller may see it."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection

from regionseek_core import event_cursors, limits, metadata, v1
from regionseek_core.catalog import collections, event_reading, events, images
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.event_reading import EventRow, Selection
from regionseek_core.catalog.events import IMAGE_DELETED, SEARCH_MATCHED, Feed
from regionseek_core.catalog.feedback_log import scope_of
from regionseek_core.errors import CursorExpired, NotFound
from regionseek_core.event_cursors import Cursor
from regionseek_core.index.attributes import passes
from regionseek_core.rpc import call
from regionseek_services.runtime.scope import bound

NOW = "now"
_DEFAULT_LIMIT = 100
_SCANNED_AT_ONCE = 500


def feed_of(catalog: Database, name: str) -> Feed:
    with catalog.read() as db:
        collection = collections.named(db, name)
        if feed := events.feed(db, collection.id):
            return feed
    with catalog.write(collection.key) as tx:
        return events.open_feed(tx, collections.keyed(tx, collection.key, lock=True))


class Reader:
    """It keeps the filter of the call that created it, and stays with that collection even if the name is reused."""

    def __init__(self, catalog: Database, request: v1.ListEventsRequest, event_seconds: float) -> None:
        self._catalog, self._request, self._event_seconds = catalog, request, event_seconds
        self._selection, self._limit = Selection(request.types, request.search), request.limit or _DEFAULT_LIMIT
        self._selection.check()
        limits.check_range("limit", self._limit, 1, limits.MAX_BATCH)
        self._where, self._scope = bound(), scope_of(call.current().caller.where)
        self.feed = feed_of(catalog, request.collection)
        self.cursor: Cursor | None = None  # None until the first page, if that starts at an end of the feed
        if request.after not in ("", NOW):
            self.cursor = event_cursors.decode(self.feed.secret, request.after)

    def next_page(self) -> v1.EventPage:
        with self._catalog.read() as db:
            now = time.time()
            self.feed = feed = self._current_feed(db)
            rows = self._earlier(db) if self._request.newest_first else self._later(db, now)
        more = len(rows) == self._limit
        if rows and (more or self._request.newest_first):
            self.cursor = Cursor(rows[-1].position, rows[-1].at)
        else:
            self.cursor = Cursor(0 if self._request.newest_first else feed.head, max(now, feed.head_at))
        messages = (event_reading.message(row, feed, self._request.collection) for row in rows)
        return v1.EventPage(events=messages, cursor=event_cursors.encode(feed.secret, self.cursor), more=more)

    def _current_feed(self, db: Connection) -> Feed:
        collection = collections.named(db, self._request.collection)
        if collection.id != self.feed.id or (feed := events.feed(db, collection.id)) is None:
            raise NotFound(f"The collection {collection.name!r} was deleted, and another now has its name.")
        return feed

    def _earlier(self, db: Connection) -> list[EventRow]:
        return self._scan(db, 0, self.cursor.position - 1 if self.cursor else self.feed.head)

    def _later(self, db: Connection, now: float) -> list[EventRow]:
        if self.cursor is None:
            return [] if self._request.after == NOW else self._scan(db, 0, self.feed.head)
        event_reading.check_not_rewound(db, self.feed, self.cursor)
        rows = self._scan(db, self.cursor.position, self.feed.head)
        # A filtered key's cursor expires by its age even if it has missed nothing. Otherwise the error would tell
        # whether anything had happened outside the filter.
        too_old = bool(self._scope) and self.cursor.at < now - self._event_seconds
        if too_old or self.cursor.position < self._current_feed(db).expired:  # read last, for a sweep during the scan
            raise CursorExpired(
                f"The cursor has expired: events are kept for {self._event_seconds:,.0f} seconds. Take a new cursor, "
                "and list the images to catch up."
            )
        return rows

    def _scan(self, db: Connection, after: int, until: int) -> list[EventRow]:
        """Go on until the page is full, since a short one would show where hidden events lie."""
        found: list[EventRow] = []
        newest_first, step = self._request.newest_first, _SCANNED_AT_ONCE if self._scope else self._limit
        while after < until and len(found) < self._limit:
            rows = event_reading.between(db, self.feed.id, self._selection, after, until, step, newest_first)
            found += self._visible(db, rows) if self._scope else rows
            if len(rows) < step:
                break
            after, until = (after, rows[-1].position - 1) if newest_first else (rows[-1].position, until)
        return found[: self._limit]

    def _visible(self, db: Connection, rows: Sequence[EventRow]) -> list[EventRow]:
        """The image must have passed the key's filter at the time, and must not have left it since."""
        oldest = time.time() - self._event_seconds
        rows = [row for row in rows if row.at >= oldest and (row.type != SEARCH_MATCHED or row.scope == self._scope)]
        distinct = list({row.metadata for row in rows if row.metadata is not None})
        passed = dict(zip(distinct, passes(self._where, [*map(metadata.from_bytes, distinct)]), strict=True))
        rows = [row for row in rows if (self._scope in row.audience if row.metadata is None else passed[row.metadata])]
        ids = list({row.image_id for row in rows if row.type != IMAGE_DELETED})
        stored = images.by_ids(db, self.feed.collection, ids)
        living = [image_id for image_id, image in stored.items() if image.state != images.DELETED]
        left = set(living) - images.by_ids(db, self.feed.collection, living, self._where).keys()
        return [row for row in rows if row.type == IMAGE_DELETED or row.image_id not in left]
