"""Connections and transactions, on SQLite or PostgreSQL."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DatabaseError, IntegrityError, InterfaceError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from regionseek_core.errors import FailedPrecondition, Unavailable

FORMAT_VERSION = 2
"""The newest migration's number."""

_BUSY_SECONDS = 60
_MIGRATION_LOCK = 0x5245_4749
_SQLITE_SETUP = ("synchronous = FULL", "secure_delete = ON", "mmap_size = 1073741824", "journal_size_limit = 67108864")
Item = TypeVar("Item")


class Database:
    def __init__(self, url: str | URL) -> None:
        url = make_url(url)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            self._engine = create_engine(
                url, connect_args={"timeout": _BUSY_SECONDS}, isolation_level="AUTOCOMMIT", max_overflow=-1
            )
            event.listen(self._engine, "connect", _set_up_sqlite)
        else:
            self._engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                connect_args={"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000},
                isolation_level="AUTOCOMMIT",
                pool_size=8,
                max_overflow=16,
            )
        # SQLite makes a second writer sleep and retry; a lock hands over at once.
        self._writer: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()

    @classmethod
    def in_file(cls, path: Path) -> "Database":
        return cls(URL.create("sqlite", database=str(path)))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees all that was committed before it."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (IntegrityError, ProgrammingError):
            raise
        except (DatabaseError, InterfaceError, PoolTimeout) as error:
            raise Unavailable(f"The catalog failed: {getattr(error, 'orig', error)}") from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One durable transaction."""
        with self._writer, self.read() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            try:
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                if not connection.invalidated:
                    connection.connection.rollback()
                raise

    @contextmanager
    def frozen(self) -> Iterator[Connection]:
        """Every statement sees the same moment, and writers are not held up."""
        with self.read() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            try:
                connection.exec_driver_sql("SELECT id FROM installation").all()  # the first read fixes the moment
                yield connection
            finally:
                if not connection.invalidated:
                    connection.connection.rollback()

    def format_version(self) -> int:
        """0 for an empty database."""
        with self.read() as connection:
            version = 0
            if inspect(connection).has_table("alembic_version"):
                version = int(connection.scalar(text("SELECT version_num FROM alembic_version")) or 0)
        if version > FORMAT_VERSION:
            raise FailedPrecondition(
                f"The store has format version {version}, and this release reads up to version {FORMAT_VERSION}. "
                "Upgrade RegionSeek."
            )
        return version

    def migrate(self) -> None:
        if self.format_version() == FORMAT_VERSION:
            return
        from alembic import command, config  # slow to import, and seldom needed

        if self.is_sqlite:
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self.write() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "regionseek_core.catalog:migrations")
            command.upgrade(settings, "head")

    def installation(self) -> str:
        with self.read() as connection:
            return connection.execute(text("SELECT id FROM installation")).scalar_one()

    def close(self) -> None:
        self._engine.dispose()


def _set_up_sqlite(connection: Any, _: object) -> None:
    for pragma in _SQLITE_SETUP:
        connection.execute(f"PRAGMA {pragma}")


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that takes `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)


def chunks(items: Sequence[Item], size: int = 5_000) -> Iterator[Sequence[Item]]:
    """Pieces that fit within the databases' limits on parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))
