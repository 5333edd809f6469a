"""One service to a process, on PostgreSQL, Redis and S3."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from regionseek_core import v1
from regionseek_core.catalog import leader_leases
from regionseek_core.errors import Error, InvalidArgument, ModelUnavailable, Unavailable
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.indexing.servicer import Indexing
from regionseek_services.runtime import monitor
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.grpc_server import GrpcServer
from regionseek_services.runtime.json_log import log_as_json
from regionseek_services.runtime.lifetime import stop_on_signals
from regionseek_services.runtime.observing import Observer
from regionseek_services.runtime.peers import Peers
from regionseek_services.runtime.shard_client import RemoteShard, ShardServicer
from regionseek_services.runtime.shards import Shards
from regionseek_services.settings import Settings
from regionseek_services.wiring.listeners import start_listeners
from regionseek_services.wiring.searching import SearchSide
from regionseek_services.wiring.storage import Storage, connect_storage
from regionseek_services.wiring.writing import WriteSide

_RETRY_SECONDS = 1.0
_log = logging.getLogger(__name__)


def run(service: str, settings: Settings) -> None:
    """Until SIGTERM."""
    settings.require("database_url", "redis_url", "s3_endpoint", "cluster_secret")
    if settings.shard >= len(settings.shard_addresses):
        raise InvalidArgument("REGIONSEEK_SHARD counts from 0, and must be one of REGIONSEEK_SHARD_ADDRESSES.")
    log_as_json(service, settings)
    stopping, ready = stop_on_signals(), threading.Event()
    monitor.serve(settings, ready)
    monitor.report(lambda: {"ready": ("Whether this process is ready for work", int(ready.is_set()))})
    storage = _patiently(lambda: connect_storage(settings), stopping)
    if storage is None:
        return
    with ExitStack() as closing:
        process = _Process(service, storage, settings, stopping, closing)
        if service == "worker":
            process.run_codebook_jobs(lambda: _announce(ready))
        else:
            _STARTERS[service](process)
            if not stopping.is_set():
                _announce(ready)
            stopping.wait()
            ready.clear()
    _log.info("Stopped")


def _announce(ready: threading.Event) -> None:
    ready.set()
    _log.info("Ready")


class _Process:
    """Starts one service. Whatever it starts is stopped, in reverse, when `closing` ends."""

    def __init__(
        self, service: str, storage: Storage, settings: Settings, stopping: threading.Event, closing: ExitStack
    ) -> None:
        self._storage, self._settings, self._stopping, self._closing = storage, settings, stopping, closing
        self._observer = Observer(service, settings)
        closing.callback(self._observer.close)
        self._peers, self._searching = Peers(settings, self._observer), SearchSide(storage, settings)
        self._background = Background(storage.bus)
        self._broker = settings.redis_url.get_secret_value(), storage.catalog.installation()

    def start_gateway(self) -> None:
        peers, storage = self._peers, self._storage
        inner = peers.ingestion(), peers.inference(), peers.clustering(), peers.matching(), peers.prediction()
        gateway = Gateway(storage.catalog, storage.blobs, self._settings, {}, self._shards(), *inner)
        gateway.access.check_reachable()
        monitor.report(lambda: monitor.catalog_readings(storage.catalog))
        self._closing.callback(self._background.stop)
        gateway.followers.start(self._background)
        start_listeners(gateway, self._settings, self._observer, self._closing)

    def start_ingestion(self) -> None:
        """The workers and the inference service share this process, and so its models."""
        writing = WriteSide(self._storage, self._settings, self._searching.embedder)
        with self._serving({v1.IngestionService: writing.ingestion, v1.InferenceService: self._searching.inference()}):
            _patiently(self._searching.warm_up_models, self._stopping)
            writing.start(self._background)

    def start_indexing(self) -> None:
        replicas = self._searching.replicas(self._settings.shard, len(self._settings.shard_addresses), preload=True)
        self._closing.callback(replicas.close)
        monitor.report(lambda: {"shard_lag_changes": ("Changes that this replica has yet to apply", replicas.lag())})
        with self._serving({v1.IndexingService: ShardServicer(Indexing(replicas))}):
            self._searching.warm_up_searches()
            _patiently(replicas.build, self._stopping)
            replicas.start(self._background)

    def start_clustering(self) -> None:
        from regionseek_services.clustering import celery_jobs

        clustering = self._searching.clustering(self._shards(), celery_jobs.dispatcher(*self._broker))
        with self._serving({v1.ClusteringService: clustering}):
            clustering.start(self._background)

    def start_matching(self) -> None:
        matching = self._searching.matching(self._shards(), self._peers.inference(), self._peers.prediction())
        with self._serving({v1.MatchingService: matching}):
            self._searching.warm_up_searches()
            matching.start(self._background)

    def start_prediction(self) -> None:
        prediction = self._searching.prediction()
        with self._serving({v1.PredictionService: prediction}):
            self._searching.warm_up_searches()
            prediction.start(self._background)

    def run_codebook_jobs(self, on_ready: Callable[[], None]) -> None:
        from regionseek_services.clustering import celery_jobs

        self._searching.start_eviction(self._background)
        run_job = partial(self._searching.job_runner().run, stopping=self._stopping)
        celery_jobs.work(*self._broker, run_job, self._stopping, on_ready)

    def _shards(self) -> Shards:
        return Shards([*map(RemoteShard, self._peers.shard_stubs())])

    @contextmanager
    def _serving(self, servicers: Mapping[type, object]) -> Iterator[None]:
        """Listen at once, so that probes are answered, and report ready when the block has warmed the service up."""
        self._closing.callback(_release_leases, self._storage)
        self._closing.callback(self._background.stop)
        self._searching.start_eviction(self._background)
        server = GrpcServer(self._settings, self._observer, self._peers.admit, mutual_tls=True)
        server.start(servicers)
        self._closing.callback(server.stop)
        yield
        server.set_ready(True)


_STARTERS = {
    "gateway": _Process.start_gateway,
    "ingestion": _Process.start_ingestion,
    "indexing": _Process.start_indexing,
    "clustering": _Process.start_clustering,
    "matching": _Process.start_matching,
    "prediction": _Process.start_prediction,
}


def _release_leases(storage: Storage) -> None:
    with suppress(Error), storage.catalog.write() as tx:
        leader_leases.release(tx, storage.process)


def _patiently[Result](attempt: Callable[[], Result], stopping: threading.Event) -> Result | None:
    """Services may start in any order, and before their storage."""
    while not stopping.is_set():
        try:
            return attempt()
        except (Unavailable, ModelUnavailable) as error:
            _log.warning("Not ready: %s", error)
            stopping.wait(_RETRY_SECONDS * (10 if isinstance(error, ModelUnavailable) else 1))
    return None
