"""Opening an embedded store's storage, or connecting to a cluster's."""

import uuid
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from regionseek_core import disk
from regionseek_core.catalog.database import FORMAT_VERSION, Database
from regionseek_core.errors import FailedPrecondition, InvalidArgument, Unavailable
from regionseek_core.storage.blobs import Blobs
from regionseek_core.storage.bus import Bus, LocalBus
from regionseek_core.storage.folder_blobs import FolderBlobs
from regionseek_core.storage.store_files import CATALOG_FILE, OPENING_LOCK
from regionseek_services.settings import Settings

if TYPE_CHECKING:
    from regionseek_core.storage.s3 import S3


class Storage(NamedTuple):
    """One process's connections. The wiring hands each service only those that it needs."""

    catalog: Database
    blobs: Blobs
    bus: Bus
    s3: S3 | None
    scratch: Path  # a folder for files that need not outlive the process
    process: str  # names this process in leases


def open_storage(folder: Path, settings: Settings) -> Storage:
    catalog = _open_catalog(folder)
    blobs = FolderBlobs(folder / "blobs" / catalog.installation())
    s3 = _object_storage(settings) if settings.s3_endpoint else None
    return Storage(catalog, blobs, LocalBus(), s3, folder, uuid.uuid4().hex)


def connect_storage(settings: Settings, migrate: bool = False) -> Storage:
    """An empty database is set up by whoever comes first; an older one only when `migrate` asks for it."""
    settings.require("database_url", "redis_url", "s3_endpoint")
    if not all(map(find_spec, ("celery", "minio", "psycopg", "redis"))):
        raise InvalidArgument("The cluster's services need RegionSeek installed with its `cluster` extra.")
    from regionseek_core.storage.redis_bus import RedisBus
    from regionseek_core.storage.redis_server import RedisServer
    from regionseek_core.storage.s3 import S3Blobs

    RedisServer(settings.redis_url.get_secret_value())  # refuses a bad URL before any wait for the other servers
    catalog, s3 = Database(settings.database_url.get_secret_value()), _object_storage(settings)
    if migrate or not catalog.format_version():
        s3.ensure_bucket(settings.s3_bucket)
        catalog.migrate()
    if catalog.format_version() < FORMAT_VERSION:
        raise Unavailable("The catalog has an older format. Run `regionseek migrate`.")
    installation = catalog.installation()
    bus = RedisBus(settings.redis_url.get_secret_value(), f"regionseek.{installation}", settings.lease_seconds)
    return Storage(
        catalog, S3Blobs(s3, settings.s3_bucket, f"{installation}/"), bus, s3, settings.cache, uuid.uuid4().hex
    )


def _object_storage(settings: Settings) -> S3:
    from regionseek_core.storage.s3 import S3  # needs the `cluster` extra

    secret = settings.s3_secret_key.get_secret_value()
    return S3(settings.s3_endpoint, settings.s3_access_key, secret, settings.s3_region)


def _open_catalog(folder: Path) -> Database:
    try:
        if folder.is_dir() and not (folder / CATALOG_FILE).exists() and (folder / "blobs").exists():
            raise FailedPrecondition(f"The store in {folder} has lost its {CATALOG_FILE}. Restore it from a backup.")
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / OPENING_LOCK):
            catalog = Database.in_file(folder / CATALOG_FILE)
            catalog.migrate()
    except OSError as error:
        if disk.is_full(error):
            raise Unavailable(disk.explain(folder, error)) from error
        raise FailedPrecondition(
            f"A store cannot be kept in {folder}: {error.strerror}. Choose a writable folder."
        ) from error
    return catalog
