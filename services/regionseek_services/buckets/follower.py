"""Following one bucket: notifications as they come, and a periodic comparison for those that were missed."""

import logging
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from sqlalchemy import true

from regionseek_core import limits, v1
from regionseek_core.catalog import collections, images, sources
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database, chunks
from regionseek_core.errors import Error, Overloaded
from regionseek_core.imaging.formats import is_picture_name
from regionseek_core.text import normalised
from regionseek_services.ingestion.accepting import Acceptor
from regionseek_services.ingestion.reconciling import Reconciler
from regionseek_services.ingestion.writer import Writer
from regionseek_services.runtime import originals

if TYPE_CHECKING:
    from regionseek_core.storage.s3 import S3, StoredObject

_log = logging.getLogger(__name__)


class Follower:
    def __init__(
        self,
        catalog: Database,
        s3: S3,
        acceptor: Acceptor,
        reconciler: Reconciler,
        compare_seconds: float,
        collection: str,
        source: v1.Source,
        stopping: threading.Event,
    ) -> None:
        self._catalog, self._s3, self._acceptor, self._reconciler = catalog, s3, acceptor, reconciler
        self._compare_seconds, self._collection, self._source = compare_seconds, collection, source
        self._stopping, self.dismissed = stopping, threading.Event()
        self._origin = sources.origin_of(source)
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
                _log.warning("Comparing %s failed: %s", self._origin, failure)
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
            refusal = self._apply(new, [], bulk=True, only_new=True) or refusal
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
                rows = images.fingerprints(db, self._collection, self._origin, true(), after, limits.MAX_BATCH)
            if not rows:
                break
            known |= {row.id: row.fingerprint for row in rows if last is None or row.id <= last}
            after = rows[-1].id
        return known

    def _refresh(self, keys: Sequence[str], bulk: bool) -> None:
        now = {key: self._s3.find(self._source.bucket, key) for key in keys}
        self._apply(filter(None, now.values()), [key for key, each in now.items() if each is None], bulk)

    def _apply(self, found: Iterable[StoredObject], gone: Sequence[str], bulk: bool, only_new: bool = False) -> str:
        """Returns a refusal, if any."""
        pictures = [each for each in found if each.size and is_picture_name(each.key)]
        while (pictures or gone) and not self._ended():
            try:
                with self._applying:
                    return self._apply_changed(pictures, gone, bulk, only_new)
            except Overloaded:
                self._ended(1.0)
        return ""

    def _apply_changed(self, pictures: Sequence[StoredObject], gone: Sequence[str], bulk: bool, only_new: bool) -> str:
        keys = [key for key in (*gone, *(each.key for each in pictures)) if "\0" not in key]
        with self._catalog.read() as db:
            rows = images.by_ids(db, self._collection, keys)
        known = {row.id: row.fingerprint for row in rows.values() if row.origin == self._origin}
        # Two keys that differ only in their Unicode form would take one image from each other at every comparison.
        respelled = {key for key, row in rows.items() if row.id != key and row.id in known and row.id not in gone}
        changed = {
            normalised(each.key): self._message(each)
            for each in pictures
            if each.key not in respelled
            and (each.key not in known or not (only_new or known[each.key] == each.fingerprint))
        }
        left = [v1.Fingerprint(id=key, fingerprint=known[key]) for key in gone if key in known]
        if not (changed or left):
            return ""
        matching = v1.MatchFilesRequest(origin=self._origin, left=left, files=changed.values())
        matched = self._reconciler.match(self._row(), matching, self._places(matching.files), Writer()).files
        unknown = [
            file for file, each in zip(matching.files, matched, strict=True) if each.match == v1.FILE_MATCH_UNKNOWN
        ]
        errors = [each.error for each in matched]
        if unknown:
            adding = v1.AddImagesRequest(images=unknown, bulk=bulk, origin=self._origin)
            errors += [
                each.error
                for each in self._acceptor.accept(self._row(), adding, self._places(unknown), Writer()).results
            ]
        return next(filter(None, errors), "")

    def _message(self, found: StoredObject) -> v1.NewImage:
        """An object's size and ETag identify its content, so they serve as its digest too."""
        return v1.NewImage(
            id=found.key, fingerprint=found.fingerprint, digest=found.fingerprint, metadata=self._source.metadata
        )

    def _places(self, files: Iterable[v1.NewImage]) -> list[str]:
        return [originals.of_object(self._source.bucket, file.id) for file in files]

    def _row(self) -> CollectionRow:
        with self._catalog.read() as db:
            return collections.keyed(db, self._collection)
