"""One collection's shard in memory, following the catalog: a snapshot, plus the changes since."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from regionseek_core import metadata, wire
from regionseek_core.catalog import collections, features, snapshots
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.snapshots import Snapshot
from regionseek_core.errors import NotFound, Unavailable
from regionseek_core.index.column import Column, Columns
from regionseek_core.index.shard import BULK, Change, Shard, is_bulk
from regionseek_core.index.vector_finder import Effort
from regionseek_core.storage.blobs import Blobs, new_token
from regionseek_core.storage.mapped_column import MappedColumn
from regionseek_services.indexing import snapshot_parts
from regionseek_services.indexing.shared_lock import SharedLock
from regionseek_services.runtime.codebooks import Codebooks
from regionseek_services.runtime.collections import profile_of

_PAGE = 1_000
_LEAST_DEAD_ROWS = 1_000
_log = logging.getLogger(__name__)


class ShardOptions(NamedTuple):
    shard: int
    shards: int
    effort: Effort
    scratch: Path  # where large vectors are mapped from
    purge_seconds: float


class Replica:
    def __init__(
        self,
        catalog: Database,
        blobs: Blobs,
        codebooks: Codebooks,
        options: ShardOptions,
        stopping: threading.Event,
        key: str,
        codebook: int,
        from_snapshot: bool = True,
    ) -> None:
        self._catalog, self._blobs, self._stopping = catalog, blobs, stopping
        self._place = (key, codebook, options.shard, options.shards)
        self._lock, self._following = SharedLock(), threading.Lock()
        self.used_at = time.monotonic()
        with catalog.read() as db:
            collection = collections.keyed(db, key)
            snapshot = snapshots.find(db, *self._place) if from_snapshot else None
        self.change = self.saved_change = 0
        self._built_at, self._retractions = time.time(), collection.retractions
        self._profile = profile = profile_of(collection)
        saved = (snapshot and self._restore(snapshot, options.scratch)) or {BULK: MappedColumn(options.scratch)}
        mapped = partial(MappedColumn, options.scratch)
        self._shard = Shard(profile, codebooks.get(key, profile, codebook), saved, options.effort, mapped)
        self.catch_up(collection.change)

    @property
    def images(self) -> int:
        return self._shard.rows.living

    @contextmanager
    def at(self, change: int) -> Iterator[Shard]:
        """The shard, with at least this change applied."""
        self.used_at = time.monotonic()
        self.catch_up(change)
        with self._lock.reading():
            yield self._shard

    def catch_up(self, change: int) -> None:
        if self.change >= change:
            return
        with self._following:
            if self.change >= change:
                return
            # The feed is read to its end, because an image that changed twice appears only at its later number.
            key, _, shard, shards = self._place
            position, full = self.change, True
            while full:
                if self._stopping.is_set():
                    raise Unavailable("The shard is shutting down.")
                with self._catalog.read() as db:
                    rows = features.changes(db, key, position, shard, shards, _PAGE)
                if changes := [*map(self._decoded, rows)]:
                    with self._lock.writing():
                        self._shard.apply(changes)
                    position = rows[-1].change
                full = len(rows) == _PAGE
            self.change = max(position, change)

    def needs_compaction(self, collection: CollectionRow, built_before: float) -> bool:
        """Whether dead rows outnumber living ones, or the shard is this old and may hold a deleted image."""
        dead = len(self._shard.rows.keys) - self.images
        overdue = self._retractions < collection.retractions and self._built_at < built_before
        return overdue or dead > max(_LEAST_DEAD_ROWS, self.images)

    def save(self) -> None:
        with self._following:
            arrays, change = self._shard.arrays(), self.change
        token = new_token()
        checksums = snapshot_parts.write(self._blobs, token, arrays)
        with self._catalog.write() as tx:
            snapshots.record(tx, *self._place, Snapshot(token, checksums, change, self._built_at, self._retractions))
        self.saved_change = change

    def _restore(self, snapshot: Snapshot, scratch: Path) -> Columns | None:
        def new_column(name: str) -> Column:
            return MappedColumn(scratch) if is_bulk(name) else Column()

        try:
            saved = snapshot_parts.read(self._blobs, snapshot.token, snapshot.checksums, new_column)
        except (snapshot_parts.DamagedSnapshot, NotFound, Unavailable) as error:
            _log.warning("Rebuilding from the catalog, because the snapshot is unusable: %s", error)
            return None
        self.change = self.saved_change = snapshot.change
        self._built_at, self._retractions = snapshot.built_at, snapshot.retractions
        return saved

    def _decoded(self, row: features.Changed) -> Change:
        embedding = wire.load_embedding(self._profile, row.embedding) if row.embedding else None
        return Change(row.key, row.change, metadata.from_bytes(row.metadata), embedding)
