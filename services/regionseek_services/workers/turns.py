"""Fair queueing: a worker serves the collections that have pending images in turn, a small batch each.

Within a collection, filtered keys take turns in the same way.
"""

import time

from sqlalchemy import Connection

from regionseek_core.catalog import leases
from regionseek_core.catalog.leases import Queue

_LIVE_TURNS = 7  # in a row at most, so that a flood of live adds does not stop every backfill
_BLOCKED_SECONDS = 5.0


class Turns:
    def __init__(self, unfetched: bool = False) -> None:
        """With `unfetched`, it serves the images whose URLs are still to be fetched, and otherwise the rest."""
        self._unfetched = unfetched
        self._last = {False: "", True: ""}  # the collection that was served last, for live and for bulk images
        self._lanes: dict[tuple[bool, str], Queue] = {}  # the queue of each collection that was served last
        self._live_turns = 0
        self._blocked: dict[str, float] = {}  # until when

    def next(self, db: Connection) -> Queue | None:
        """The queue to serve now. Live adds go ahead of bulk ones."""
        now = time.monotonic()
        self._blocked = {key: until for key, until in self._blocked.items() if until > now}
        for bulk in (True, False) if self._live_turns >= _LIVE_TURNS else (False, True):
            if queue := self.next_of_kind(db, bulk):
                self._live_turns = 0 if bulk else self._live_turns + 1
                return queue
        self._lanes.clear()
        return None

    def next_of_kind(self, db: Connection, bulk: bool) -> Queue | None:
        if queue := self._after(db, bulk, self._last[bulk]) or self._after(db, bulk, ""):
            if last := self._lanes.get((bulk, queue.collection)):
                queue = leases.next_lane(db, last, self._unfetched) or queue
            self._last[bulk], self._lanes[bulk, queue.collection] = queue.collection, queue
        return queue

    def block(self, collection: str) -> None:
        """Pass over a collection for a while, as when its model is missing."""
        self._blocked[collection] = time.monotonic() + _BLOCKED_SECONDS

    def _after(self, db: Connection, bulk: bool, collection: str) -> Queue | None:
        queue = leases.next_collection(db, bulk, collection, self._unfetched)
        while queue and queue.collection in self._blocked:
            queue = leases.next_collection(db, bulk, queue.collection, self._unfetched)
        return queue
