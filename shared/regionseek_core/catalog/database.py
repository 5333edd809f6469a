"""Connections and transactions, on SQLite or PostgreSQL."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from sqlalchemy import URL, Connection, Table, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError, InterfaceError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from regionseek_core.catalog import engines
from regionseek_core.errors import FailedPrecondition, InvalidArgument, Unavailable

FORMAT_VERSION = 2
"""The newest migration's number."""

_MIGRATION_LOCK = 0x5245_4749
_MOST_WRITERS = engines.MOST_CONNECTIONS - engines.POOL_SIZE  # the other connections are kept for reads
_WRITERS_PER_COLLECTION = 2  # one holds the collection's row lock, and the next waits for it in the server


class Database:
    def __init__(self, url: str | URL) -> None:
        try:
            url = make_url(url)
        except ArgumentError, ValueError:  # their messages may quote the password
            raise InvalidArgument("Write REGIONSEEK_DATABASE_URL as postgresql://user:password@host/name.") from None
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._engine = engines.sqlite_engine(url) if self.is_sqlite else engines.postgresql_engine(url)
        self._lock = threading.Lock()
        self._writers = threading.Semaphore(_MOST_WRITERS)
        self._writers_of: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()

    @classmethod
    def in_file(cls, path: Path) -> Database:
        return cls(URL.create("sqlite", database=str(path)))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees all that was committed before it."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except IntegrityError, ProgrammingError:
            raise
        except (DatabaseError, InterfaceError, PoolTimeout) as error:
            raise Unavailable(engines.explain(getattr(error, "orig", error), self._engine.url)) from error

    @contextmanager
    def write(self, collection: str = "", patient: bool = False) -> Iterator[Connection]:
        """One durable transaction.

        Give the key of the `collection` whose row it will lock. That collection's writers then queue here, where
        they hold no connection. On PostgreSQL, only a `patient` transaction may wait or stay silent for long.
        """
        with self._turn_to_write(collection), self.read() as connection:
            begin = "BEGIN IMMEDIATE" if self.is_sqlite else engines.postgresql_begin(patient=patient)
            try:
                connection.exec_driver_sql(begin)
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                _roll_back(connection)
                raise

    @contextmanager
    def _turn_to_write(self, collection: str) -> Iterator[None]:
        if self.is_sqlite:
            with self._lock:  # SQLite would make a second writer sleep and retry; a lock hands over at once
                yield
            return
        with self._lock:
            own = self._writers_of.setdefault(collection, threading.Semaphore(_WRITERS_PER_COLLECTION))
        with ExitStack() as held:
            for turn in (own, self._writers) if collection else (self._writers,):
                if not turn.acquire(timeout=engines.LOCK_SECONDS):
                    raise Unavailable(engines.lock_timeout_message())
                held.callback(turn.release)
            yield

    @contextmanager
    def frozen(self) -> Iterator[Connection]:
        """Every statement sees the same moment, and writers are not held up."""
        with self.read() as connection:
            mode = "ISOLATION LEVEL REPEATABLE READ READ ONLY"
            try:
                connection.exec_driver_sql("BEGIN" if self.is_sqlite else engines.postgresql_begin(mode, patient=True))
                connection.exec_driver_sql("SELECT id FROM installation").all()  # the first read fixes the moment
                yield connection
            finally:
                _roll_back(connection)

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
        with self.write(patient=True) as connection:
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


def _roll_back(connection: Connection) -> None:
    if not connection.invalidated:
        try:
            connection.connection.rollback()
        except connection.dialect.loaded_dbapi.Error:  # the server has ended the transaction with the connection
            connection.invalidate()


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that takes `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)


def chunks[Item](items: Sequence[Item], size: int = 5_000) -> Iterator[Sequence[Item]]:
    """Pieces that fit within the databases' limits on parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))
