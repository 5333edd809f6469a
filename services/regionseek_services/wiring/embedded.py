"""Every service in one process, on SQLite and a folder."""

import queue
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from regionseek_core.catalog import codebooks, duties, leases
from regionseek_core.catalog.database import Database
from regionseek_core.errors import Error, FailedPrecondition
from regionseek_core.storage.bus import LocalBus
from regionseek_core.storage.folder_blobs import FolderBlobs
from regionseek_core.storage.store_files import CATALOG_FILE, OPENING_LOCK
from regionseek_services.clustering import job
from regionseek_services.clustering.servicer import Clustering
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.indexing.servicer import Indexing
from regionseek_services.ingestion.servicer import Ingestion
from regionseek_services.matching.servicer import Matching
from regionseek_services.prediction.servicer import Prediction
from regionseek_services.runtime import blas, tidying
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.backing import Backing, object_storage
from regionseek_services.runtime.presence import Presence
from regionseek_services.runtime.shards import Shards
from regionseek_services.settings import Settings


class Embedded:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.backing = backing = open_storage(folder, settings)
        blas.confine()
        self._presence = Presence(folder / "processes", backing.process)
        self._background = Background(backing)
        self._jobs: queue.SimpleQueue[str] = queue.SimpleQueue()

        self._ingestion, self._indexing = Ingestion(backing), Indexing(backing, eager=False)
        self._prediction, shards = Prediction(backing), Shards([self._indexing])
        clustering = Clustering(backing, shards, self._jobs.put)
        matching = Matching(backing, shards, self._ingestion, self._prediction)
        self.gateway = Gateway(backing, shards, self._ingestion, clustering, matching, self._prediction)

        tidying.start(backing, self._background)
        for service in (self._ingestion, self._indexing, self._prediction):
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
            self._ingestion.sweeper.sweep()
            with self.backing.catalog.write() as tx:
                duties.release(tx, self.backing.process)
        self.backing.catalog.close()
        self._presence.leave()
        blas.release()

    def _run_job(self) -> None:
        if collection := self._jobs.get():
            job.run(self.backing, collection, self._background.stopping)

    def _recover(self) -> None:
        """Take over from killed processes at once, instead of when their leases end."""
        for process in self._presence.departed():
            with self.backing.catalog.write() as tx:
                leases.expire(tx, process)
                duties.release(tx, process)
                codebooks.expire_jobs(tx)


def open_storage(folder: Path, settings: Settings) -> Backing:
    settings = settings.model_copy(update={"shard": 0, "shard_addresses": ["in process"]})
    catalog = _open_catalog(folder)
    blobs = FolderBlobs(folder / "blobs" / catalog.installation())
    return Backing(
        settings, catalog, blobs, LocalBus(), folder, object_storage(settings) if settings.s3_endpoint else None
    )


def _open_catalog(folder: Path) -> Database:
    try:
        if folder.is_dir() and not (folder / CATALOG_FILE).exists() and (folder / "blobs").exists():
            raise FailedPrecondition(f"The store in {folder} has lost its {CATALOG_FILE}. Restore it from a backup.")
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / OPENING_LOCK):
            catalog = Database.in_file(folder / CATALOG_FILE)
            catalog.migrate()
    except OSError as error:
        raise FailedPrecondition(
            f"A store cannot be kept in {folder}: {error.strerror}. Choose a writable folder."
        ) from error
    return catalog
