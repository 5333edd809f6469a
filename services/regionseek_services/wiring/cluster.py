"""One service to a process, on PostgreSQL, Redis and S3."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from typing import Any, TypeVar

from regionseek_core import v1
from regionseek_core.catalog import duties
from regionseek_core.catalog.database import FORMAT_VERSION, Database
from regionseek_core.errors import Error, InvalidArgument, ModelUnavailable, Unavailable
from regionseek_services.clustering.servicer import Clustering
from regionseek_services.gateway.servicer import Gateway
from regionseek_services.indexing.servicer import Indexing
from regionseek_services.ingestion.servicer import Ingestion
from regionseek_services.matching.servicer import Matching
from regionseek_services.prediction.servicer import Prediction
from regionseek_services.runtime import monitor, tidying
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.backing import Backing, object_storage
from regionseek_services.runtime.grpc_server import GrpcServer
from regionseek_services.runtime.json_log import log_as_json
from regionseek_services.runtime.lifetime import stop_on_signals
from regionseek_services.runtime.observing import Observer
from regionseek_services.runtime.peers import Peers
from regionseek_services.settings import Settings
from regionseek_services.wiring.doors import open_doors

Result = TypeVar("Result")
_RETRY_SECONDS = 1.0
_log = logging.getLogger(__name__)


def connect_storage(settings: Settings, migrate: bool = False) -> Backing:
    """An empty database is set up by whoever comes first; an older one only when `migrate` asks for it."""
    settings.require("database_url", "redis_url", "s3_endpoint")
    if not all(map(find_spec, ("celery", "minio", "psycopg", "redis"))):
        raise InvalidArgument("The cluster's services need RegionSeek installed with its `cluster` extra.")
    from regionseek_core.storage.redis_bus import RedisBus
    from regionseek_core.storage.s3 import S3Blobs

    catalog, s3 = Database(settings.database_url.get_secret_value()), object_storage(settings)
    if migrate or not catalog.format_version():
        s3.ensure_bucket(settings.s3_bucket)
        catalog.migrate()
    if catalog.format_version() < FORMAT_VERSION:
        raise Unavailable("The catalog has an older format. Run `regionseek migrate`.")
    installation = catalog.installation()
    bus = RedisBus(settings.redis_url.get_secret_value(), f"regionseek.{installation}", settings.lease_seconds)
    return Backing(settings, catalog, S3Blobs(s3, settings.s3_bucket, f"{installation}/"), bus, settings.cache, s3)


def run(service: str, settings: Settings) -> None:
    """Until SIGTERM."""
    settings.require("database_url", "redis_url", "s3_endpoint", "cluster_secret")
    if settings.shard >= len(settings.shard_addresses):
        raise InvalidArgument("REGIONSEEK_SHARD counts from 0, and must be one of REGIONSEEK_SHARD_ADDRESSES.")
    log_as_json(service, settings)
    stopping, ready = stop_on_signals(), threading.Event()
    monitor.serve(settings, ready)
    monitor.report(lambda: {"ready": ("Whether this process is ready for work", int(ready.is_set()))})
    backing = _patiently(lambda: connect_storage(settings), stopping)
    if backing is None:
        return
    if service == "worker":
        from regionseek_services.clustering import celery_jobs

        tidying.start(backing, Background(backing))
        celery_jobs.work(backing, stopping, lambda: _announce(ready))
    else:
        _serve(service, backing, stopping, ready)
    _log.info("Stopped")


def _serve(service: str, backing: Backing, stopping: threading.Event, ready: threading.Event) -> None:
    settings = backing.settings
    with ExitStack() as closing:
        observer = Observer(service, settings)
        closing.callback(observer.close)
        peers = Peers(settings, observer)
        if service == "gateway":
            _start_gateway(backing, peers, observer, closing)
        else:
            _start_inner(service, backing, peers, observer, closing, stopping)
        if not stopping.is_set():
            _announce(ready)
        stopping.wait()
        ready.clear()


def _announce(ready: threading.Event) -> None:
    ready.set()
    _log.info("Ready")


def _start_gateway(backing: Backing, peers: Peers, observer: Observer, closing: ExitStack) -> None:
    gateway = Gateway(
        backing, peers.shards(), peers.ingestion(), peers.clustering(), peers.matching(), peers.prediction()
    )
    gateway.access.check_reachable()
    monitor.report(lambda: monitor.catalog_readings(backing))
    open_doors(gateway, backing.settings, observer, closing)


def _start_inner(
    service: str, backing: Backing, peers: Peers, observer: Observer, closing: ExitStack, stopping: threading.Event
) -> None:
    protocol, servicer = _inner_servicer(service, backing, peers, closing)
    background = Background(backing)
    closing.callback(_release_duties, backing)
    closing.callback(background.stop)
    tidying.start(backing, background)
    server = GrpcServer(protocol, backing.settings, observer, peers.admit, mutual_tls=True)
    server.start(servicer)
    closing.callback(server.stop)
    if hasattr(servicer, "warm_up"):
        _patiently(servicer.warm_up, stopping)
    if hasattr(servicer, "start"):
        servicer.start(background)
    server.set_ready(True)


def _inner_servicer(service: str, backing: Backing, peers: Peers, closing: ExitStack) -> tuple[type, Any]:
    if service == "ingestion":
        return v1.IngestionService, Ingestion(backing)
    if service == "indexing":
        indexing = Indexing(backing, eager=True)
        closing.callback(indexing.replicas.close)
        monitor.report(
            lambda: {"shard_lag_changes": ("Changes that this replica has yet to apply", indexing.replicas.lag())}
        )
        return v1.IndexingService, indexing
    if service == "clustering":
        from regionseek_services.clustering import celery_jobs

        return v1.ClusteringService, Clustering(backing, peers.shards(), celery_jobs.dispatcher(backing))
    if service == "matching":
        return v1.MatchingService, Matching(backing, peers.shards(), peers.ingestion(), peers.prediction())
    return v1.PredictionService, Prediction(backing)


def _release_duties(backing: Backing) -> None:
    with suppress(Error), backing.catalog.write() as tx:
        duties.release(tx, backing.process)


def _patiently(attempt: Callable[[], Result], stopping: threading.Event) -> Result | None:
    """Services may start in any order, and before their storage."""
    while not stopping.is_set():
        try:
            return attempt()
        except (Unavailable, ModelUnavailable) as error:
            _log.warning("Not ready: %s", error)
            stopping.wait(_RETRY_SECONDS * (10 if isinstance(error, ModelUnavailable) else 1))
    return None
