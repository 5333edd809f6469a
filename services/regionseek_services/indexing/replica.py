"""One collection's shard in memory, following the catalog: a snapshot, plus the changes since."""

import hashlib
import logging
import threading
import time
from collections.abc import Iterator, Sequence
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
from regionseek_core.features import Arrays
from regionseek_core.index.column import Column, Columns
from regionseek_core.index.shard import Change, Shard, is_bulk, is_current
from regionseek_core.index.vector_finder import Effort
from regionseek_core.storage.blobs import Blobs, new_token
from regionseek_core.storage.mapped_column import MappedColumn
from regionseek_services.indexing import snapshot_parts
from regionseek_services.indexing.lending import Loan
from regionseek_services.indexing.shared_lock import SharedLock
from regionseek_services.runtime.codebooks import Codebooks
from regionseek_services.runtime.collections import profile_of

_PAGE = 250
_MERGED_WHILE_BEHIND = 1 << 23  # keypoints; a segment of this size is mapped, and takes a tenth of a second to make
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
        loan: Loan | None = None,  # takes the place of the snapshot
    ) -> None:
        self._catalog, self._blobs, self._stopping = catalog, blobs, stopping
        self._place = (key, codebook, options.shard, options.shards)
        self._lock, self._following = SharedLock(), threading.Lock()
        self.used_at = time.monotonic()
        with catalog.read() as db:
            collection = collections.keyed(db, key)
            snapshot = snapshots.find(db, *self._place) if from_snapshot and not loan else None
        self.change = self.saved_change = 0
        self._built_at, self._retractions = time.time(), collection.retractions
        self._profile = profile = profile_of(collection)
        saved = snapshot and self._restore(snapshot, options.scratch)
        if loan:
            saved, self.change = loan
        mapped = partial(MappedColumn, options.scratch)
        self._shard = Shard(profile, codebooks.get(key, profile, codebook), saved, options.effort, mapped)
        self.catch_up(collection.change)
        self.merge_keypoints()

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
            position, full = self.change, True
            while full:
                if self._stopping.is_set():
                    raise Unavailable("The shard is shutting down.")
                if rows := self._apply_page(position):
                    position = rows[-1].change
                if full := len(rows) == _PAGE:
                    self._shard.keypoints.merge(_MERGED_WHILE_BEHIND)
            self.change = max(position, change)

    def merge_keypoints(self) -> None:
        """Searches and changes go on meanwhile."""
        self._shard.keypoints.merge()

    def needs_compaction(self, collection: CollectionRow, built_before: float) -> bool:
        """Whether superseded records outnumber the images, or the shard is this old and may hold a deleted image."""
        dead = self._shard.labels.attributes.rows - self.images
        overdue = self._retractions < collection.retractions and self._built_at < built_before
        return overdue or dead > max(_LEAST_DEAD_ROWS, self.images)

    def state(self) -> tuple[Arrays, int]:
        """The shard's arrays, and the last change that they hold."""
        with self._following:
            return self._shard.arrays(), self.change

    def save(self) -> None:
        arrays, change = self.state()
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
            if not is_current(saved):
                raise snapshot_parts.DamagedSnapshot("it has another layout")
        except (snapshot_parts.DamagedSnapshot, NotFound, Unavailable) as error:
            _log.warning("Rebuilding from the catalog, because the snapshot is unusable: %s", error)
            return None
        self.change = self.saved_change = snapshot.change
        self._built_at, self._retractions = snapshot.built_at, snapshot.retractions
        return saved

    def _apply_page(self, after: int) -> Sequence[features.Changed]:
        """An image whose picture is as it was keeps its place in the indexes, and its embedding is not even read."""
        (key, _, shard, shards), holds = self._place, self._shard.rows.holds
        with self._catalog.frozen() as db:
            rows = features.changes(db, key, after, shard, shards, _PAGE)
            kept = {row.key for row in rows if row.shown and holds(row.key, _stamp(row.shown))}
            stored = features.embeddings(db, [row.key for row in rows if row.shown and row.key not in kept])
        changes = [self._decoded(row, stored.get(row.key)) for row in rows]
        if kept:
            with self._lock.writing():
                self._shard.relabel([change for change in changes if change.key in kept])
        if others := [change for change in changes if change.key not in kept]:
            self._shard.apply(others, self._lock.writing())
        return rows

    def _decoded(self, row: features.Changed, stored: bytes | None) -> Change:
        embedding = wire.load_embedding(self._profile, stored) if stored else None
        return Change(row.key, row.change, metadata.from_bytes(row.metadata), embedding, _stamp(row.shown or ""))


def _stamp(revision: str) -> int:
    return int.from_bytes(hashlib.blake2b(revision.encode(), digest_size=8).digest(), signed=True)
