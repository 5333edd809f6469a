"""Every service in one process, on SQLite and a folder."""

import queue
from contextlib import suppress
from pathlib import Path

from regionseek_core.catalog import codebooks, leader_leases, leases
from regionseek_core.errors import Error
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.indexing.servicer import Indexing
from regionseek_services.runtime import blas
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.presence import Presence
from regionseek_services.runtime.shards import Shards
from regionseek_services.settings import Settings
from regionseek_services.wiring.search_processes import spreader
from regionseek_services.wiring.searching import SearchSide
from regionseek_services.wiring.storage import open_storage
from regionseek_services.wiring.writing import WriteSide


class Embedded:
    def __init__(self, folder: Path, settings: Settings, serving: bool = False) -> None:
        """Only a server starts processes of its own."""
        self._storage = storage = open_storage(folder, settings)
        blas.confine()
        self._presence = Presence(folder / "processes", storage.process)
        self._background = background = Background(storage.bus)
        self._jobs: queue.SimpleQueue[str] = queue.SimpleQueue()

        searching = SearchSide(storage, settings)
        self.caches, self._runner = searching.caches, searching.job_runner()
        self._writing = WriteSide(storage, settings, searching.embedder)
        self._replicas, self._prediction = searching.replicas(0, 1, preload=False), searching.prediction()
        shards, inference = Shards([Indexing(self._replicas)]), searching.inference()
        clustering = searching.clustering(shards, self._jobs.put)
        spreads = serving and settings.search_processes
        self.spreader = spreader(storage.catalog, self._replicas, folder, settings) if spreads else None
        matching = searching.matching(shards, inference, self._prediction, self.spreader)
        inner = self._writing.ingestion, inference, clustering, matching, self._prediction
        self.gateway = Gateway(storage.catalog, storage.blobs, settings, background.failures, shards, *inner)

        searching.start_eviction(background)
        for service in (self._writing, self._replicas, self._prediction, self.gateway.followers):
            service.start(background)
        if self.spreader:
            self.spreader.start(background)
        if settings.workers:
            matching.start(background)
            clustering.start(self._background)
            self._background.repeat("codebooks", self._run_job)
            self._background.every(1.0, "recovery", self._recover)
            with suppress(Error):  # a full disk must not stop searches
                self._recover()

    def close(self) -> None:
        self.gateway.followers.close()
        self._background.stopping.set()
        self._jobs.put("")
        self._background.stop()
        if self.spreader:
            self.spreader.close()
        self._replicas.close()
        with suppress(Error):
            self._prediction.save_uses()
            self._writing.sweeper.sweep()
            with self._storage.catalog.write() as tx:
                leader_leases.release(tx, self._storage.process)
        self._storage.catalog.close()
        self._presence.leave()
        blas.release()

    def _run_job(self) -> None:
        if collection := self._jobs.get():
            self._runner.run(collection, self._background.stopping)

    def _recover(self) -> None:
        """Take over from killed processes at once, instead of when their leases end."""
        for process in self._presence.departed():
            with self._storage.catalog.write() as tx:
                leases.expire(tx, process)
                leader_leases.release(tx, process)
                codebooks.expire_jobs(tx)
