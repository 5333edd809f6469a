"""One service to a process, on PostgreSQL, Redis and S3."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from regionseek_core import v1
from regionseek_core.catalog import leader_leases
from regionseek_core.errors import Error, InvalidArgument, ModelUnavailable, Unavailable
from regionseek_services.clustering import job
from regionseek_services.clustering.servicer import Clustering
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.indexing.servicer import Indexing
from regionseek_services.inference.servicer import Inference
from regionseek_services.matching.servicer import Matching
from regionseek_services.prediction.servicer import Prediction
from regionseek_services.runtime import eviction, monitor
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.backing import Backing
from regionseek_services.runtime.caches import Caches
from regionseek_services.runtime.grpc_server import GrpcServer
from regionseek_services.runtime.json_log import log_as_json
from regionseek_services.runtime.lifetime import stop_on_signals
from regionseek_services.runtime.observing import Observer
from regionseek_services.runtime.peers import Peers
from regionseek_services.settings import Settings
from regionseek_services.wiring.listeners import start_listeners
from regionseek_services.wiring.storage import Storage, connect_storage
from regionseek_services.wiring.writing import WriteSide

Result = TypeVar("Result")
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
    caches = Caches()
    backing = Backing(settings, storage.catalog, storage.blobs, storage.bus, storage.scratch, caches)
    redis = settings.redis_url.get_secret_value(), storage.catalog.installation()
    if service == "worker":
        from regionseek_services.clustering import celery_jobs

        eviction.start(storage.catalog, caches, settings.purge_seconds, Background(storage.bus))
        celery_jobs.work(*redis, lambda key: job.run(backing, key, stopping), stopping, lambda: _announce(ready))
    else:
        _serve(service, storage, backing, stopping, ready)
    _log.info("Stopped")


def _serve(service: str, storage: Storage, backing: Backing, stopping: threading.Event, ready: threading.Event) -> None:
    settings = backing.settings
    with ExitStack() as closing:
        observer = Observer(service, settings)
        closing.callback(observer.close)
        peers = Peers(settings, observer)
        if service == "gateway":
            gateway = Gateway(
                storage.catalog,
                storage.blobs,
                settings,
                {},
                peers.shards(),
                peers.ingestion(),
                peers.inference(),
                peers.clustering(),
                peers.matching(),
                peers.prediction(),
            )
            gateway.access.check_reachable()
            monitor.report(lambda: monitor.catalog_readings(storage.catalog))
            start_listeners(gateway, settings, observer, closing)
        else:
            servicers, tasks = _inner_servicers(service, storage, backing, peers, closing)
            background = Background(storage.bus)
            closing.callback(_release_leases, storage)
            closing.callback(background.stop)
            eviction.start(storage.catalog, backing.caches, settings.purge_seconds, background)
            server = GrpcServer(settings, observer, peers.admit, mutual_tls=True)
            server.start(servicers)
            closing.callback(server.stop)
            for task in tasks:
                if hasattr(task, "warm_up"):
                    _patiently(task.warm_up, stopping)
                if hasattr(task, "start"):
                    task.start(background)
            server.set_ready(True)
        if not stopping.is_set():
            _announce(ready)
        stopping.wait()
        ready.clear()


def _announce(ready: threading.Event) -> None:
    ready.set()
    _log.info("Ready")


def _inner_servicers(
    service: str, storage: Storage, backing: Backing, peers: Peers, closing: ExitStack
) -> tuple[dict[type, object], list[Any]]:
    if service == "ingestion":
        inference = Inference(backing)
        writing = WriteSide(storage, backing.settings, inference.embedder)
        return {v1.IngestionService: writing.ingestion, v1.InferenceService: inference}, [inference, writing]
    if service == "indexing":
        indexing = Indexing(backing, eager=True)
        closing.callback(indexing.replicas.close)
        monitor.report(
            lambda: {"shard_lag_changes": ("Changes that this replica has yet to apply", indexing.replicas.lag())}
        )
        return {v1.IndexingService: indexing}, [indexing]
    if service == "clustering":
        from regionseek_services.clustering import celery_jobs

        dispatch = celery_jobs.dispatcher(backing.settings.redis_url.get_secret_value(), storage.catalog.installation())
        clustering = Clustering(backing, peers.shards(), dispatch)
        return {v1.ClusteringService: clustering}, [clustering]
    if service == "matching":
        return {v1.MatchingService: Matching(backing, peers.shards(), peers.inference(), peers.prediction())}, []
    prediction = Prediction(backing)
    return {v1.PredictionService: prediction}, [prediction]


def _release_leases(storage: Storage) -> None:
    with suppress(Error), storage.catalog.write() as tx:
        leader_leases.release(tx, storage.process)


def _patiently(attempt: Callable[[], Result], stopping: threading.Event) -> Result | None:
    """Services may start in any order, and before their storage."""
    while not stopping.is_set():
        try:
            return attempt()
        except (Unavailable, ModelUnavailable) as error:
            _log.warning("Not ready: %s", error)
            stopping.wait(_RETRY_SECONDS * (10 if isinstance(error, ModelUnavailable) else 1))
    return None
