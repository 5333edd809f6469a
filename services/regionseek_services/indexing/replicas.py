"""The replicas in this process: loading, following, saving, rebuilding and dropping them."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection

from regionseek_core.catalog import codebooks, collections, snapshots
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import Error, FailedPrecondition, NotFound
from regionseek_core.storage import bus
from regionseek_core.storage.blobs import Blobs
from regionseek_services.indexing.lending import Loan
from regionseek_services.indexing.replica import Replica, ShardOptions
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.codebooks import Codebooks

LARGE = 2_000  # images. A smaller collection loads quickly, so it is held only while it is being searched.
MOST_SMALL = 256  # collections held at once
_IDLE_SECONDS = 900.0  # after which a small collection is unloaded
_LINGER_SECONDS = 30.0  # for requests that began under a codebook that has since been replaced
_LEAST_UNSAVED = 2_000
_LEAST_UNSAVED_AT_CLOSE = 200
_log = logging.getLogger(__name__)


class Replicas:
    def __init__(
        self, catalog: Database, blobs: Blobs, learned: Codebooks, options: ShardOptions, preload: bool
    ) -> None:
        """With `preload`, large collections are loaded before their first search."""
        self._catalog, self.options, self._preload = catalog, options, preload
        self._load = partial(Replica, catalog, blobs, learned, options)
        self._loaded: dict[tuple[str, int], Replica] = {}
        self._loading: dict[tuple[str, int], threading.Lock] = {}
        self._stopping = threading.Event()

    def start(self, background: Background) -> None:
        self._stopping = background.stopping
        background.every(1.0, "follower", self._follow, [bus.COLLECTION_CHANGED])
        background.every(1.0, "builder", self.build, [bus.CODEBOOK_READY], pause=0.01)

    def find(self, key: str, codebook: int) -> Replica | None:
        return self._loaded.get((key, codebook))

    def get(self, key: str, codebook: int, save_first: bool = False, loan: Loan | None = None) -> Replica:
        """Waits while it loads."""
        if replica := self.find(key, codebook):
            return replica
        with self._loading.setdefault((key, codebook), threading.Lock()):
            if not (replica := self.find(key, codebook)):
                replica = self._load(self._stopping, key, codebook, loan=loan)
                if save_first and not replica.saved_change:
                    replica.save()
                self._loaded[key, codebook] = replica
            return replica

    def build(self) -> None:
        """The slow work: load what should be held, compact it, save what has changed much, and unload the rest."""
        built_before, held = time.time() - self.options.purge_seconds / 2, list(self._loaded)
        with self._catalog.read() as db:
            jobs = codebooks.unfinished_jobs(db)
            overdue = snapshots.overdue(db, self.options.shard, built_before)
            in_use = collections.by_keys(db, list({*overdue, *(key for key, _ in held)}))
            wanted = {row.key: row for row in self._preloaded(db)}
        staged = {(job.collection, job.version) for job in jobs if job.state == codebooks.STAGED}
        wanted |= {key: row for key, row in in_use.items() if key in overdue or self.find(key, row.codebook)}
        for key, version in staged:
            self._attempt(self.get, key, version, True)
        for collection in wanted.values():
            self._attempt(self._maintain, collection, built_before)
        self._unload([place for place in held if place not in staged], in_use)

    def lag(self) -> int:
        """The changes that the collections which are held, or should be, have yet to apply."""
        with self._catalog.read() as db:
            rows = collections.by_keys(db, [key for key, _ in list(self._loaded)])
            rows |= {row.key: row for row in self._preloaded(db)}
        held = [(row.change, self.find(row.key, row.codebook)) for row in rows.values()]
        return sum(max(0, change - (replica.change if replica else 0)) for change, replica in held)

    def close(self) -> None:
        """Spare the next start some catching up."""
        for replica in list(self._loaded.values()):
            if replica.change - replica.saved_change >= max(_LEAST_UNSAVED_AT_CLOSE, replica.images / 50):
                with suppress(Error):
                    replica.save()
        self._loaded.clear()

    def _preloaded(self, db: Connection) -> Sequence[CollectionRow]:
        return collections.with_at_least(db, LARGE) if self._preload else []

    def _unload(self, places: Sequence[tuple[str, int]], in_use: Mapping[str, CollectionRow]) -> None:
        now, small = time.monotonic(), 0
        idle = {place: now - replica.used_at for place in places if (replica := self.find(*place))}
        for key, version in sorted(idle, key=idle.__getitem__):
            if key not in in_use:
                keep = False
            elif version < in_use[key].codebook:
                keep = idle[key, version] < min(_LINGER_SECONDS, self.options.purge_seconds / 2)
            else:
                small += in_use[key].ready < LARGE
                keep = in_use[key].ready >= LARGE or (small <= MOST_SMALL and idle[key, version] < _IDLE_SECONDS)
            if not keep:
                self._loaded.pop((key, version), None)
                self._loading.pop((key, version), None)

    def _maintain(self, collection: CollectionRow, built_before: float) -> None:
        replica = self.get(collection.key, collection.codebook)
        replica.merge_keypoints()
        if replica.needs_compaction(collection, built_before):
            replica = self._load(self._stopping, collection.key, collection.codebook, from_snapshot=False)
            self._loaded[collection.key, collection.codebook] = replica
            replica.save()
        elif replica.change - replica.saved_change >= max(_LEAST_UNSAVED, replica.images / 4):
            replica.save()

    def _follow(self) -> None:
        held = [(key, version, replica, replica.change) for (key, version), replica in list(self._loaded.items())]
        if not held:
            return
        with self._catalog.read() as db:
            in_use = collections.by_keys(db, [key for key, *_ in held])
        for key, version, replica, applied in held:
            if key in in_use and applied > in_use[key].change:
                _log.warning("Dropping a shard that is ahead of the catalog, which must have been restored.")
                self._loaded.pop((key, version), None)
            elif key in in_use and version >= in_use[key].codebook:
                replica.catch_up(in_use[key].change)

    @staticmethod
    def _attempt(task: Callable[..., object], *arguments: object) -> None:
        # One collection that has just been deleted, or that this release cannot read, must not hold up the others.
        with suppress(NotFound, FailedPrecondition):
            task(*arguments)
