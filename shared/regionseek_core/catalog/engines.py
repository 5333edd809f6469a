"""What differs between SQLite and PostgreSQL: how to connect, how to begin a transaction, and what an error means."""

import errno
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event

from regionseek_core import disk
from regionseek_core.errors import FailedPrecondition, InvalidArgument

POOL_SIZE, MOST_CONNECTIONS = 8, 24  # to PostgreSQL, for each process
IDLE_SECONDS = 20.0  # PostgreSQL ends a transaction that is silent for this long, which frees its locks
LOCK_SECONDS = 30.0  # longer, so that a waiter outlasts a writer that vanished
_PATIENT_IDLE_SECONDS = 3_600.0
_LOCK_NOT_AVAILABLE = "55P03"
# The idle timeout misses a client that vanishes in the middle of a statement. Keepalives find that one.
_KEEPALIVES = {"tcp_keepalives_idle": 10, "tcp_keepalives_interval": 5, "tcp_user_timeout": 30_000}

_OLDEST_SQLITE = (3, 35)  # the first with RETURNING
_BUSY_SECONDS = 60
_SQLITE_SETUP = (
    "synchronous = FULL",
    "fullfsync = ON",  # on macOS, a plain fsync leaves data in the drive's cache
    "secure_delete = ON",
    "mmap_size = 1073741824",
    "journal_size_limit = 67108864",
)
_DISK_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")


def sqlite_engine(url: URL) -> Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        found, needed = (".".join(map(str, each)) for each in (sqlite3.sqlite_version_info, _OLDEST_SQLITE))
        raise FailedPrecondition(
            f"This Python has SQLite {found}, and a store needs {needed} or later. "
            "Use a Python that brings its own, such as one from uv or conda-forge."
        )
    engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, isolation_level="AUTOCOMMIT", max_overflow=-1)
    event.listen(engine, "connect", _set_up_sqlite)
    return engine


def _set_up_sqlite(connection: Any, _: object) -> None:
    for pragma in _SQLITE_SETUP:
        connection.execute(f"PRAGMA {pragma}")


def postgresql_engine(url: URL) -> Engine:
    """Nothing outlives a transaction on its connections, so that PgBouncer's transaction mode can share them."""
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise InvalidArgument(f"REGIONSEEK_DATABASE_URL must start with postgresql://, not {url.drivername}://.")
    timeouts = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"prepare_threshold": None} | {name: timeouts[name] for name in timeouts.keys() - url.query},
        isolation_level="AUTOCOMMIT",
        pool_size=POOL_SIZE,
        max_overflow=MOST_CONNECTIONS - POOL_SIZE,
    )


def postgresql_begin(mode: str = "", patient: bool = False) -> str:
    """BEGIN and the transaction's timeouts, for one round trip. PgBouncer refuses them as options of a connection."""
    settings = _KEEPALIVES | {
        "lock_timeout": 0 if patient else round(LOCK_SECONDS * 1000),
        "idle_in_transaction_session_timeout": round((_PATIENT_IDLE_SECONDS if patient else IDLE_SECONDS) * 1000),
    }
    return "; ".join([f"BEGIN {mode}", *(f"SET LOCAL {name} = {value}" for name, value in settings.items())])


def explain(error: BaseException, url: URL) -> str:
    """The message for a driver's error."""
    if getattr(error, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
        return lock_timeout_message()
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(_DISK_ERRORS):
        catalog, largest = Path(url.database or ""), 0
        for path in (catalog, catalog.with_name(f"{catalog.name}-wal")):
            with suppress(OSError):
                largest = max(largest, path.stat().st_size)
        # A failed transaction gives its room back, so the probe may pass although SQLite found the disk full.
        full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) if name == "SQLITE_FULL" else None
        if cause := full or disk.probe(catalog.parent, largest):
            return disk.explain(catalog.parent, cause)
    return f"The catalog failed: {error}"


def lock_timeout_message() -> str:
    return f"Other writers have kept the catalog locked for {LOCK_SECONDS:g} seconds. Try again."
