"""Following users' buckets: notifications as they come, and a periodic comparison for those that were missed."""

import logging
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from regionseek_core import limits, v1
from regionseek_core.catalog import collections, images, leader_leases, sources
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database, chunks
from regionseek_core.errors import Error, InvalidArgument, Overloaded
from regionseek_core.filters import EVERYTHING
from regionseek_core.imaging.formats import is_picture_name
from regionseek_services.ingestion.accepting import Acceptor
from regionseek_services.ingestion.amending import Amender
from regionseek_services.runtime import originals
from regionseek_services.runtime.background import Background

if TYPE_CHECKING:
    from regionseek_core.storage.s3 import S3, StoredObject

_LEASE_SECONDS = 15.0
_log = logging.getLogger(__name__)


class Buckets:
    """Keeps one follower for each source, on whichever replica holds the source's leader lease."""

    def __init__(
        self, catalog: Database, s3: "S3", acceptor: Acceptor, amender: Amender, process: str, compare_seconds: float
    ) -> None:
        self._catalog, self._process = catalog, process
        self._follower = partial(_Follower, catalog, s3, acceptor, amender, compare_seconds)
        self._followers: dict[tuple[str, str], _Follower] = {}

    def start(self, background: Background) -> None:
        background.every(0.5, "sources", lambda: self._assign(background.stopping))

    def _assign(self, stopping: threading.Event) -> None:
        with self._catalog.read() as db:
            listed = sources.every(db)
        mine = set()
        for collection, source in listed:
            with self._catalog.write() as tx:
                if leader_leases.hold(tx, f"source {source.id}", self._process, _LEASE_SECONDS):
                    mine.add((collection, source.id))
            if (collection, source.id) in mine - self._followers.keys():
                self._followers[collection, source.id] = self._follower(collection, source, stopping)
        for lost in self._followers.keys() - mine:
            self._followers.pop(lost).dismissed.set()


class _Follower:
    def __init__(
        self,
        catalog: Database,
        s3: "S3",
        acceptor: Acceptor,
        amender: Amender,
        compare_seconds: float,
        collection: str,
        source: v1.Source,
        stopping: threading.Event,
    ) -> None:
        self._catalog, self._s3, self._acceptor, self._amender = catalog, s3, acceptor, amender
        self._compare_seconds, self._collection, self._source = compare_seconds, collection, source
        self._stopping, self.dismissed = stopping, threading.Event()
        self._applying = threading.Lock()
        for task in (self._listen, self._keep_comparing):
            threading.Thread(target=task, name=f"regionseek-source-{source.id}", daemon=True).start()

    def _ended(self, after_seconds: float = 0) -> bool:
        return self.dismissed.wait(after_seconds) or self._stopping.is_set()

    def _listen(self) -> None:
        while not self._ended():
            began = time.monotonic()
            with suppress(Error):  # the comparison covers what is missed, and reports a lasting fault
                for key in self._s3.changed_keys(self._source.bucket, self._source.prefix):
                    if self._ended():
                        return
                    self._refresh([key], bulk=False)
            refused = time.monotonic() - began < 1
            self._ended(min(self._compare_seconds, 30) if refused else 0)

    def _keep_comparing(self) -> None:
        pause = 0.2  # lets the listener connect, so that nothing falls between the two
        while not self._ended(pause):
            pause, error = self._compare_seconds, ""
            try:
                error = self._compare()
            except Exception as failure:
                _log.warning("Comparing %s failed: %s", sources.origin_of(self._source), failure)
                pause, error = min(pause, 5.0), str(failure)
            if error != self._source.error:
                with suppress(Error), self._catalog.write() as tx:
                    self._source.error = error
                    sources.save(tx, self._source)

    def _compare(self) -> str:
        """Walk the bucket and the catalog side by side, both in the order of their keys. Returns a refusal, if any."""
        listing, after, refusal = self._s3.objects(self._source.bucket, self._source.prefix), "", ""
        while not self._ended():
            found = {each.key: each for each in islice(listing, limits.MAX_BATCH)}
            last = max(found, default=None)
            known = self._known(after, last)
            new = [each for key, each in found.items() if key not in known]
            refusal = self._add(new, bulk=True, only_new=True) or refusal
            # A listing may be older than a notification, so what differs is looked up afresh.
            differing = [key for key, seen in known.items() if key not in found or found[key].fingerprint != seen]
            for keys in chunks(differing, 100):
                self._refresh(keys, bulk=True)
            if last is None:
                break
            after = last
        return refusal

    def _known(self, after: str, last: str | None) -> dict[str, str]:
        known: dict[str, str] = {}
        while last is None or after < last:
            with self._catalog.read() as db:
                rows = images.fingerprints(
                    db, self._collection, sources.origin_of(self._source), EVERYTHING, after, limits.MAX_BATCH
                )
            if not rows:
                break
            known |= {row.id: row.fingerprint for row in rows if last is None or row.id <= last}
            after = rows[-1].id
        return known

    def _refresh(self, keys: Sequence[str], bulk: bool) -> None:
        now = {key: self._s3.find(self._source.bucket, key) for key in keys}
        self._add([each for each in now.values() if each], bulk)
        if gone := [key for key, each in now.items() if each is None]:
            request = v1.DeleteImagesRequest(ids=gone, missing_ok=True, origin=sources.origin_of(self._source))
            with suppress(InvalidArgument):  # a key that could never be an id
                self._amender.delete(self._row(), request, EVERYTHING)

    def _add(self, found: Iterable["StoredObject"], bulk: bool, only_new: bool = False) -> str:
        pictures = [each for each in found if each.size and is_picture_name(each.key)]
        while pictures and not self._ended():
            try:
                with self._applying:
                    return self._add_changed(pictures, bulk, only_new)
            except Overloaded:
                self._ended(1.0)
        return ""

    def _add_changed(self, pictures: Sequence["StoredObject"], bulk: bool, only_new: bool) -> str:
        origin = sources.origin_of(self._source)
        with self._catalog.read() as db:
            rows = images.by_ids(db, self._collection, [each.key for each in pictures if "\0" not in each.key])
        known = {row.id: row.fingerprint for row in rows.values() if row.origin == origin}
        changed = [p for p in pictures if p.key not in known or not (only_new or known[p.key] == p.fingerprint)]
        news = [v1.NewImage(id=p.key, fingerprint=p.fingerprint, metadata=self._source.metadata) for p in changed]
        places = [originals.of_object(self._source.bucket, each.key) for each in changed]
        request = v1.AddImagesRequest(images=news, bulk=bulk, origin=origin)
        results = self._acceptor.accept(self._row(), request, places, EVERYTHING).results
        return next((result.error for result in results if result.error), "")

    def _row(self) -> CollectionRow:
        with self._catalog.read() as db:
            return collections.keyed(db, self._collection)
