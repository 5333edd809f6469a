"""Running one codebook job, on a Celery worker or in the embedded store's own thread."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from regionseek_core import wire
from regionseek_core.catalog import codebooks, collections
from regionseek_core.catalog import features as stored
from regionseek_core.catalog.codebooks import JobRow
from regionseek_core.codebook import learning
from regionseek_core.errors import Error
from regionseek_core.features import Features, FeatureTable
from regionseek_core.storage import bus
from regionseek_services.runtime.backing import Backing, profile_of

_SAMPLE_IMAGES = 9_000
_HELD_BACK_ONE_IN = 10  # by a hash of the id, so that no codebook was ever learned from them
_HASH_SHIFT = 16  # past the bits that pick the shard
_log = logging.getLogger(__name__)


class _Abandoned(Exception):
    """The process is stopping, or the job has gone to another worker."""


def run(backing: Backing, collection: str, stopping: threading.Event) -> None:
    """Does nothing unless the collection's job is still waiting for a worker."""
    with backing.catalog.write() as tx:
        job = codebooks.job(tx, collection)
        if job is None or job.state != codebooks.QUEUED:
            return
        lease = backing.settings.lease_seconds
        job = codebooks.advance(tx, job, lease, state=codebooks.RUNNING, attempts=job.attempts + 1)
    if job is None:
        return
    try:
        _learn(backing, job, stopping)
        return
    except _Abandoned:
        ending = {"attempts": job.attempts - 1}
    except Exception as error:
        _log.exception("Learning a codebook failed")
        ending = {"error": f"{type(error).__name__}: {error}"}
    with backing.catalog.write() as tx:
        codebooks.advance(tx, job, state=codebooks.QUEUED, **ending)


def _learn(backing: Backing, job: JobRow, stopping: threading.Event) -> None:
    with _Heartbeat(backing, job, stopping).beating() as heartbeat:
        with backing.catalog.read() as db:
            collection = collections.keyed(db, job.collection)
            rows = stored.sample(db, job.collection, _SAMPLE_IMAGES)
        kept, held_back = list[Features](), list[Features]()
        for slot, data in rows:
            (kept if (slot >> _HASH_SHIFT) % _HELD_BACK_ONE_IN else held_back).append(wire.load_features(data))
        sample, trial = FeatureTable.of(kept), FeatureTable.of(held_back or kept)
        del rows, kept
        size = max(collection.ready, sample.rows)
        learned = learning.learn(profile_of(collection), sample, size, job.optimiser, job.clusters, heartbeat.report)
        current = backing.codebook(job.collection, collection.codebook)
        wins = learning.held_back_error(learned, sample, trial) < learning.held_back_error(current, sample, trial)
    with backing.catalog.write() as tx:
        if wins and learned.centres is not None:
            codebooks.stage(tx, job, len(learned.centres), wire.dumps(learned.arrays()))
        else:
            codebooks.advance(tx, job, state=codebooks.REJECTED, progress=1.0)
    backing.bus.publish(bus.CODEBOOK_READY, job.collection)


class _Heartbeat:
    """Stores the job's progress and renews its lease, however long a step of the learning takes."""

    def __init__(self, backing: Backing, job: JobRow, stopping: threading.Event) -> None:
        self._backing, self._job, self._stopping = backing, job, stopping
        self._progress, self._lost, self._over = 0.0, False, threading.Event()

    def report(self, progress: float) -> None:
        if self._lost or self._stopping.is_set():
            raise _Abandoned
        self._progress = progress

    @contextmanager
    def beating(self) -> Iterator["_Heartbeat"]:
        thread = threading.Thread(target=self._beat, name="regionseek-heartbeat", daemon=True)
        thread.start()
        try:
            yield self
        finally:
            self._over.set()
            thread.join()

    def _beat(self) -> None:
        lease = self._backing.settings.lease_seconds
        while not self._over.wait(min(1.0, lease / 4)):
            with suppress(Error), self._backing.catalog.write() as tx:
                self._lost = codebooks.advance(tx, self._job, lease, progress=self._progress) is None
