"""Every service in one process, on SQLite and a folder."""

import queue
from contextlib import suppress
from pathlib import Path

from regionseek_core.catalog import codebooks, leader_leases, leases
from regionseek_core.errors import Error
from regionseek_services.clustering import job
from regionseek_services.clustering.servicer import Clustering
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.indexing.servicer import Indexing
from regionseek_services.inference.servicer import Inference
from regionseek_services.matching.servicer import Matching
from regionseek_services.prediction.servicer import Prediction
from regionseek_services.runtime import blas, eviction
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.backing import Backing
from regionseek_services.runtime.caches import Caches
from regionseek_services.runtime.presence import Presence
from regionseek_services.runtime.shards import Shards
from regionseek_services.settings import Settings
from regionseek_services.wiring.storage import open_storage
from regionseek_services.wiring.writing import WriteSide


class Embedded:
    def __init__(self, folder: Path, settings: Settings) -> None:
        settings = settings.model_copy(update={"shard": 0, "shard_addresses": ["in process"]})
        self._storage = storage = open_storage(folder, settings)
        blas.confine()
        self._presence = Presence(folder / "processes", storage.process)
        self._background, self.caches = Background(storage.bus), Caches()
        self._jobs: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._backing = backing = Backing(settings, storage.catalog, storage.blobs, storage.bus, folder, self.caches)

        inference, self._indexing = Inference(backing), Indexing(backing, eager=False)
        self._writing = WriteSide(storage, settings, inference.embedder)
        self._prediction, shards = Prediction(backing), Shards([self._indexing])
        clustering = Clustering(backing, shards, self._jobs.put)
        matching = Matching(backing, shards, inference, self._prediction)
        self.gateway = Gateway(
            storage.catalog,
            storage.blobs,
            settings,
            self._background.failures,
            shards,
            self._writing.ingestion,
            inference,
            clustering,
            matching,
            self._prediction,
        )

        eviction.start(storage.catalog, self.caches, settings.purge_seconds, self._background)
        for service in (self._writing, self._indexing, self._prediction):
            service.start(self._background)
        if settings.workers:
            clustering.start(self._background)
            self._background.repeat("codebooks", self._run_job)
            self._background.every(1.0, "recovery", self._recover)
            with suppress(Error):  # a full disk must not stop searches
                self._recover()

    def close(self) -> None:
        self._background.stopping.set()
        self._jobs.put("")
        self._background.stop()
        self._indexing.replicas.close()
        with suppress(Error):
            self._prediction.take_lessons()
            self._writing.sweeper.sweep()
            with self._storage.catalog.write() as tx:
                leader_leases.release(tx, self._storage.process)
        self._storage.catalog.close()
        self._presence.leave()
        blas.release()

    def _run_job(self) -> None:
        if collection := self._jobs.get():
            job.run(self._backing, collection, self._background.stopping)

    def _recover(self) -> None:
        """Take over from killed processes at once, instead of when their leases end."""
        for process in self._presence.departed():
            with self._storage.catalog.write() as tx:
                leases.expire(tx, process)
                leader_leases.release(tx, process)
                codebooks.expire_jobs(tx)
