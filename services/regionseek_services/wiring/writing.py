"""Building the side that writes: ingestion, the workers, bucket following, webhooks and maintenance."""

from contextlib import suppress
from functools import partial

from regionseek_core.catalog import collections
from regionseek_core.errors import Unavailable
from regionseek_core.profiles.embedder import Embedder
from regionseek_services.buckets.following import Buckets
from regionseek_services.ingestion.accepting import Acceptor
from regionseek_services.ingestion.amending import Amender
from regionseek_services.ingestion.deleting import Deleter
from regionseek_services.ingestion.reconciling import Reconciler
from regionseek_services.ingestion.servicer import Ingestion
from regionseek_services.ingestion.sources import create_source
from regionseek_services.maintenance import reindexing
from regionseek_services.maintenance.sweeper import Sweeper
from regionseek_services.runtime.background import Background
from regionseek_services.settings import Settings
from regionseek_services.webhooks.dispatching import Dispatcher
from regionseek_services.wiring.storage import Storage
from regionseek_services.workers.fetching import Fetcher
from regionseek_services.workers.processing import Processor
from regionseek_services.workers.worker import Worker


class WriteSide:
    def __init__(self, storage: Storage, settings: Settings, embedder: Embedder) -> None:
        self._storage, self._settings = storage, settings
        self._acceptor = Acceptor(
            storage.catalog, storage.blobs, storage.bus, settings.max_backlog, settings.fetch_hosts
        )
        self._reconciler = Reconciler(storage.catalog, storage.blobs, storage.bus)
        amender, deleter = Amender(storage.catalog, storage.bus), Deleter(storage.catalog, storage.bus)
        self._processor = Processor(storage.blobs, storage.s3, embedder)
        sources = partial(create_source, storage.catalog, storage.s3, settings.s3_bucket)
        self.ingestion = Ingestion(storage.catalog, self._acceptor, self._reconciler, amender, deleter, sources)
        self.sweeper = Sweeper(storage.catalog, storage.blobs, settings)

    def start(self, background: Background) -> None:
        """A process without workers only accepts writes, and starts nothing here."""
        catalog, blobs, bus, s3, scratch, process = self._storage
        settings = self._settings
        if not settings.workers:
            return
        with suppress(Unavailable), catalog.write() as tx:
            collections.forget_problems(tx)  # new workers may not have them
        for number in range(settings.workers):
            worker = Worker(catalog, bus, self._processor, process, settings.lease_seconds, background.stopping)
            background.repeat(f"worker-{number}", worker.step, yielding=True)
        Fetcher(catalog, blobs, bus, settings, scratch, process).start(background)
        Dispatcher(catalog, settings).start(background)
        self.sweeper.start(background)
        background.every(0.25, "reindexing", partial(reindexing.advance, catalog, bus, settings.max_backlog))
        if s3:
            Buckets(catalog, s3, self._acceptor, self._reconciler, process, settings.source_seconds).start(background)
