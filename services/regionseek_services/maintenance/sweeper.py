"""Removing what nothing needs: blobs, dropped collections, idle sessions, old events, long-absent images, traces."""

import threading
import time
from contextlib import suppress
from itertools import islice

from regionseek_core.catalog import absences, collections, garbage, leader_leases, sessions, traces
from regionseek_core.catalog.database import Database
from regionseek_core.errors import Superseded
from regionseek_core.storage.blobs import Blobs
from regionseek_services.maintenance import feed_retention
from regionseek_services.runtime.background import Background
from regionseek_services.settings import Settings

_ROUND_SECONDS = 2.0
_LISTING_SECONDS = 6 * 3_600
_ORPHAN_SECONDS = 3_600  # a blob is written before its row, so a young one may be about to be referenced


class Sweeper:
    def __init__(self, catalog: Database, blobs: Blobs, settings: Settings) -> None:
        self._catalog, self._blobs, self._settings = catalog, blobs, settings
        self._stopping = threading.Event()

    def start(self, background: Background) -> None:
        self._stopping = background.stopping
        background.every(min(_ROUND_SECONDS, self._settings.purge_seconds / 4), "sweeper", self._round)

    def sweep(self, stopping: threading.Event | None = None) -> None:
        """Remove all that the catalog lists as unwanted."""
        steps = (
            self._erase_dropped,
            self._expire_absences,
            self._expire_sessions,
            self._purge_traces,
            self._trim_feeds,
            self._remove_garbage,
        )
        while any([step() for step in steps]) and not (stopping and stopping.is_set()):  # noqa: C419
            pass

    def remove_orphans(self, older_than: float = _ORPHAN_SECONDS) -> None:
        """List the blobs, to find those left by a process that died before it could record them."""
        before = time.time() - older_than
        old = (blob.token for blob in self._blobs.listing() if blob.written_at < before)
        while not self._stopping.is_set() and (tokens := set(islice(old, garbage.BATCH))):
            self._remove_unreferenced(tokens)

    def _round(self) -> None:
        self.sweep(self._stopping)
        with self._catalog.read() as db:
            if leader_leases.is_held(db, "orphans"):
                return
        with self._catalog.write() as tx:
            due = leader_leases.hold(tx, "orphans", str(time.time()), _LISTING_SECONDS)
        if due:
            self.remove_orphans()

    def _erase_dropped(self) -> bool:
        with self._catalog.read() as db:
            dropped = collections.dropped(db)
        for key in dropped:
            with self._catalog.write() as tx:
                garbage.erase_some(tx, key)
        return bool(dropped)

    def _expire_absences(self) -> bool:
        with self._catalog.read() as db:
            expired = absences.expired(db)
        for collection, keys in expired.items():
            with suppress(Superseded), self._catalog.write(collection) as tx:
                collections.keyed(tx, collection, lock=True)  # or a file could return meanwhile
                absences.remove(tx, absences.with_keys(tx, keys), for_good=True)
        return bool(expired)

    def _expire_sessions(self) -> bool:
        with self._catalog.read() as db:
            idle = sessions.idle(db, time.time() - self._settings.session_idle_seconds)
            unwanted = idle or sessions.surplus(db, self._settings.max_sessions)
        if unwanted:
            with self._catalog.write() as tx:
                sessions.remove(tx, unwanted)
        return bool(unwanted)

    def _purge_traces(self) -> bool:
        before = time.time() - self._settings.purge_seconds / 2
        with self._catalog.read() as db:
            due = traces.any_before(db, before)
        if due:
            with self._catalog.write() as tx:
                traces.purge_some(tx, before)
        return due

    def _trim_feeds(self) -> bool:
        expired = feed_retention.expire_some(self._catalog, self._settings.event_seconds)
        return feed_retention.purge_some(self._catalog, time.time() - self._settings.purge_seconds / 2) or expired

    def _remove_garbage(self) -> bool:
        with self._catalog.read() as db:
            listed = garbage.listed(db)
        if not listed or not self._remove_unreferenced({row.token for row in listed}):
            return False
        with self._catalog.write() as tx:
            garbage.unlist(tx, [row.key for row in listed])
        return True

    def _remove_unreferenced(self, tokens: set[str]) -> bool:
        """False while a backup runs, whose catalog may still reference them, or a restore, whose catalog soon will."""
        with self._catalog.read() as db:
            paused = leader_leases.is_held(db, leader_leases.BACKUP)
            tokens = garbage.unreferenced(db, tokens)
            if paused or leader_leases.is_held(
                db, leader_leases.BACKUP
            ):  # a restore may have just ended, or a backup begun
                return False
        self._blobs.remove(tokens)
        return True
