"""Running one codebook job, on a Celery worker or in the embedded store's own thread."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from regionseek_core import wire
from regionseek_core.catalog import codebooks, collections, features
from regionseek_core.catalog.codebooks import JobRow
from regionseek_core.catalog.database import Database
from regionseek_core.codebook import learning
from regionseek_core.errors import Error
from regionseek_core.features import Features, FeatureTable
from regionseek_core.storage.bus import CODEBOOK_READY, Bus
from regionseek_services.runtime.codebooks import Codebooks
from regionseek_services.runtime.collections import profile_of

_SAMPLE_IMAGES = 9_000
_HELD_BACK_ONE_IN = 10  # by a hash of the id, so that no codebook was ever learned from them
_HASH_SHIFT = 16  # past the bits that pick the shard
_log = logging.getLogger(__name__)


class _Abandoned(Exception):
    """The process is stopping, or the job has gone to another worker."""


class JobRunner:
    def __init__(self, catalog: Database, bus: Bus, learned: Codebooks, lease_seconds: float) -> None:
        self._catalog, self._bus, self._codebooks, self._lease = catalog, bus, learned, lease_seconds

    def run(self, collection: str, stopping: threading.Event) -> None:
        """Does nothing unless the collection's job is still waiting for a worker."""
        with self._catalog.write() as tx:
            job = codebooks.job(tx, collection)
            if job is None or job.state != codebooks.QUEUED:
                return
            job = codebooks.advance(tx, job, self._lease, state=codebooks.RUNNING, attempts=job.attempts + 1)
        if job is None:
            return
        try:
            self._learn(job, stopping)
            return
        except _Abandoned:
            ending: dict[str, Any] = {"attempts": job.attempts - 1}
        except Exception as error:
            _log.exception("Learning a codebook failed")
            ending = {"error": f"{type(error).__name__}: {error}"}
        with self._catalog.write() as tx:
            codebooks.advance(tx, job, state=codebooks.QUEUED, **ending)

    def _learn(self, job: JobRow, stopping: threading.Event) -> None:
        with _Heartbeat(self._catalog, self._lease, job, stopping).beating() as heartbeat:
            with self._catalog.read() as db:
                collection = collections.keyed(db, job.collection)
                rows = features.sample(db, job.collection, _SAMPLE_IMAGES)
            profile = profile_of(collection)
            kept, held_back = list[Features](), list[Features]()
            for slot, data in rows:
                (kept if (slot >> _HASH_SHIFT) % _HELD_BACK_ONE_IN else held_back).append(
                    wire.load_features(profile, data)
                )
            sample, trial = FeatureTable.of(kept), FeatureTable.of(held_back or kept)
            del rows, kept
            size = max(collection.ready, sample.rows)
            learned = learning.learn(profile.shapes, sample, size, job.optimiser, job.clusters, heartbeat.report)
            current = self._codebooks.get(job.collection, profile, collection.codebook)
            wins = learning.held_back_error(learned, sample, trial) < learning.held_back_error(current, sample, trial)
        with self._catalog.write() as tx:
            if wins:
                codebooks.stage(tx, job, learned.clusters, wire.dumps(learned.arrays()))
            else:
                codebooks.advance(tx, job, state=codebooks.REJECTED, progress=1.0)
        self._bus.publish(CODEBOOK_READY, job.collection)


class _Heartbeat:
    """Stores the job's progress and renews its lease, however long a step of the learning takes."""

    def __init__(self, catalog: Database, lease: float, job: JobRow, stopping: threading.Event) -> None:
        self._catalog, self._lease, self._job, self._stopping = catalog, lease, job, stopping
        self._progress, self._lost, self._over = 0.0, False, threading.Event()

    def report(self, progress: float) -> None:
        if self._lost or self._stopping.is_set():
            raise _Abandoned
        self._progress = progress

    @contextmanager
    def beating(self) -> Iterator[_Heartbeat]:
        thread = threading.Thread(target=self._beat, name="regionseek-heartbeat", daemon=True)
        thread.start()
        try:
            yield self
        finally:
            self._over.set()
            thread.join()

    def _beat(self) -> None:
        while not self._over.wait(min(1.0, self._lease / 4)):
            with suppress(Error), self._catalog.write() as tx:
                self._lost = codebooks.advance(tx, self._job, self._lease, progress=self._progress) is None
