"""The clustering service: it starts codebook jobs, sees them through, and swaps their results in."""

import time
from collections.abc import Callable
from contextlib import suppress

from regionseek_core import limits, v1
from regionseek_core.catalog import codebooks, collections
from regionseek_core.catalog.codebooks import JobRow
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.codebook.optimisers import DEFAULT_OPTIMISER, OPTIMISERS
from regionseek_core.errors import FailedPrecondition, InvalidArgument, NotFound
from regionseek_core.storage import bus
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.codebook_schedule import LEAST_IMAGES, is_due, possibly_due
from regionseek_services.runtime.collections import collection_named, profile_of
from regionseek_services.runtime.shards import Shards

_MOST_CLUSTERS = 16_384
_MAX_ATTEMPTS = 3
_REST_SECONDS = 3_600  # after a job has failed, before the next


class Clustering:
    def __init__(
        self, catalog: Database, shards: Shards, dispatch: Callable[[str], None], lease_seconds: float
    ) -> None:
        """`dispatch` hands a collection's queued job to a worker."""
        self._catalog, self._shards, self._dispatch, self._lease_seconds = catalog, shards, dispatch, lease_seconds

    def start(self, background: Background) -> None:
        background.every(1.0, "clustering", self._tend, [bus.COLLECTION_CHANGED], "clustering", pause=0.5)

    def LearnCodebook(self, request: v1.LearnCodebookRequest) -> v1.CodebookJob:
        collection, optimiser = (
            collection_named(self._catalog, request.collection),
            request.optimiser or DEFAULT_OPTIMISER,
        )
        limits.check_range("clusters", request.clusters, 0, _MOST_CLUSTERS)
        if optimiser not in OPTIMISERS:
            raise InvalidArgument(f"Unknown optimiser {optimiser[:80]!r}. Choose one of: {', '.join(OPTIMISERS)}.")
        if profile_of(collection).terms:
            raise FailedPrecondition(f"The profile {collection.profile!r} has a fixed dictionary, and no codebook.")
        if collection.ready < LEAST_IMAGES:
            raise FailedPrecondition(f"A codebook needs {LEAST_IMAGES} images, and there are {collection.ready}.")
        return self._see_to(collection, lambda _: True, optimiser, request.clusters)

    def LearnCodebookIfDue(self, request: v1.CollectionRequest) -> v1.CodebookJob:
        return self._see_to(collection_named(self._catalog, request.collection), is_due)

    def _tend(self) -> None:
        with self._catalog.read() as db:
            busy = {job.collection for job in codebooks.unfinished_jobs(db)}
            rested = {job.collection for job in codebooks.failed_jobs(db) if job.leased_until < time.time()}
            candidates = collections.by_keys(db, list(busy | rested)) | {row.key: row for row in possibly_due(db)}
        for collection in candidates.values():
            with suppress(NotFound, FailedPrecondition):
                if collection.key in rested:
                    self._see_to(collection, lambda now: now.ready >= LEAST_IMAGES)
                elif collection.key in busy or is_due(collection):
                    self._see_to(collection, is_due)

    def _see_to(
        self,
        collection: CollectionRow,
        wanted: Callable[[CollectionRow], bool],
        optimiser: str = "",
        clusters: int = 0,
    ) -> v1.CodebookJob:
        """Start a job if one is wanted and none is unfinished; move the unfinished one along, and return it.

        With no optimiser named, a job keeps to that of the last.
        """
        job = self._unfinished(collection.key)
        if job is None and wanted(collection):
            with self._catalog.write() as tx:
                collection, last = collections.keyed(tx, collection.key, lock=True), codebooks.job(tx, collection.key)
                if wanted(collection) and not (last and last.state in codebooks.UNFINISHED):
                    codebooks.start_job(
                        tx, collection, optimiser or (last.optimiser if last else DEFAULT_OPTIMISER), clusters
                    )
            job = self._unfinished(collection.key)
        if job and job.state == codebooks.STAGED:
            self._publish_once_loaded(collection, job)
        elif job and job.leased_until < time.time():
            self._hand_out(job)
        return codebooks.job_message(job)

    def _unfinished(self, collection: str) -> JobRow | None:
        with self._catalog.read() as db:
            job = codebooks.job(db, collection)
        return job if job and job.state in codebooks.UNFINISHED else None

    def _hand_out(self, job: JobRow) -> None:
        """It is new, its message was lost, or its last attempt failed."""
        with self._catalog.write() as tx:
            if job.attempts >= _MAX_ATTEMPTS:
                error = job.error or f"Its worker died {job.attempts} times."
                codebooks.advance(tx, job, _REST_SECONDS, state=codebooks.FAILED, error=error)
                return
            queued = codebooks.advance(tx, job, self._lease_seconds, state=codebooks.QUEUED)
        if queued:
            self._dispatch(job.collection)

    def _publish_once_loaded(self, collection: CollectionRow, job: JobRow) -> None:
        if all(shard.loaded for shard in self._shards.statuses(collection._replace(codebook=job.version))):
            with self._catalog.write() as tx:
                codebooks.publish(tx, job)
