"""Fair queueing: a worker serves the collections that have pending images in turn, a small batch each."""

import time

from sqlalchemy import Connection

from regionseek_core.catalog import leases
from regionseek_core.catalog.leases import Queue

_LIVE_TURNS = 7  # in a row at most, so that a flood of live adds does not stop every backfill
_BLOCKED_SECONDS = 5.0


class Turns:
    def __init__(self) -> None:
        self._last = {bulk: Queue(bulk, "", "") for bulk in (False, True)}
        self._live_turns = 0
        self._blocked: dict[str, float] = {}  # until when

    def next(self, db: Connection) -> Queue | None:
        """The queue to serve now. Live adds go ahead of bulk ones."""
        now = time.monotonic()
        self._blocked = {key: until for key, until in self._blocked.items() if until > now}
        for bulk in (True, False) if self._live_turns >= _LIVE_TURNS else (False, True):
            if queue := self._after(db, self._last[bulk]) or self._after(db, Queue(bulk, "", "")):
                self._last[bulk] = queue
                self._live_turns = 0 if bulk else self._live_turns + 1
                return queue
        return None

    def block(self, collection: str) -> None:
        """Pass over a collection for a while, as when its model is missing."""
        self._blocked[collection] = time.monotonic() + _BLOCKED_SECONDS

    def _after(self, db: Connection, last: Queue) -> Queue | None:
        queue = leases.next_queue(db, last)
        while queue and queue.collection in self._blocked:
            queue = leases.next_queue(db, queue)
        return queue
