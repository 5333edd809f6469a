"""A shard that follows the catalog: a snapshot, plus the changes since."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from regionseek_core import metadata, wire
from regionseek_core.catalog import collections, snapshots
from regionseek_core.catalog import features as stored
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.errors import NotFound, Unavailable
from regionseek_core.index.column import Columns
from regionseek_core.index.shard import BULK, Change, Shard
from regionseek_core.index.vector_finder import Effort
from regionseek_core.storage.blobs import new_token
from regionseek_core.storage.mapped_column import MappedColumn
from regionseek_services.indexing import snapshot_parts
from regionseek_services.indexing.shared_lock import SharedLock
from regionseek_services.runtime.backing import Backing, profile_of

_PAGE = 2_000
_LEAST_DEAD_ROWS = 1_000
_log = logging.getLogger(__name__)


class Replica:
    def __init__(
        self, backing: Backing, key: str, codebook: int, stopping: threading.Event, from_snapshot: bool = True
    ) -> None:
        self._backing, self._stopping = backing, stopping
        self._place = (key, codebook, backing.settings.shard, len(backing.settings.shard_addresses))
        self._lock, self._following = SharedLock(), threading.Lock()
        self.used_at = time.monotonic()
        with backing.catalog.read() as db:
            collection = collections.keyed(db, key)
            snapshot = snapshots.find(db, *self._place) if from_snapshot else None
        self.change = self.saved_change = 0
        self._built_at, self._retractions = time.time(), collection.retractions
        saved: Columns = {BULK: MappedColumn(backing.scratch)}
        if snapshot:
            try:
                saved = snapshot_parts.read(
                    backing.blobs, snapshot.token, snapshot.checksums, {BULK: MappedColumn(backing.scratch)}
                )
                self.change = self.saved_change = snapshot.change
                self._built_at, self._retractions = snapshot.built_at, snapshot.retractions
            except (snapshot_parts.DamagedSnapshot, NotFound, Unavailable) as error:
                _log.warning("Rebuilding from the catalog, because the snapshot is unusable: %s", error)
        self._shard = Shard(
            profile_of(collection), backing.codebook(key, codebook), saved, Effort(backing.settings.exact_below)
        )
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
                with self._backing.catalog.read() as db:
                    rows = stored.changes(db, key, position, shard, shards, _PAGE)
                if rows:
                    changes = [
                        Change(
                            image,
                            number,
                            metadata.from_bytes(values),
                            wire.load_features(data) if data else None,
                        )
                        for image, number, values, data in rows
                    ]
                    with self._lock.writing():
                        self._shard.apply(changes)
                    position = rows[-1].change
                full = len(rows) == _PAGE
            self.change = max(position, change)

    def is_worn(self, collection: CollectionRow) -> bool:
        """Whether dead rows have come to outnumber living ones, or may have outstayed the purge time."""
        dead = len(self._shard.rows.keys) - self.images
        overdue = is_overdue(self._backing, collection, self._built_at, self._retractions)
        return overdue or dead > max(_LEAST_DEAD_ROWS, self.images)

    def save(self) -> None:
        with self._following:
            arrays, change = self._shard.arrays(), self.change
        token = new_token()
        checksums = snapshot_parts.write(self._backing.blobs, token, arrays)
        age = {"built_at": self._built_at, "retractions": self._retractions}
        with self._backing.catalog.write() as tx:
            snapshots.record(tx, *self._place, token=token, checksums=checksums, change=change, **age)
        self.saved_change = change


def is_overdue(backing: Backing, collection: CollectionRow, built_at: float, retractions: int) -> bool:
    return retractions < collection.retractions and time.time() - built_at > backing.settings.purge_seconds / 2
