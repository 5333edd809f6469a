"""Collections' rows."""

import time
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, delete, func, select, update

from regionseek_core.catalog import prepared
from regionseek_core.catalog.database import chunks, upsert
from regionseek_core.catalog.schema import collections
from regionseek_core.errors import NotFound, Superseded
from regionseek_core.limits import check_name


class CollectionRow(NamedTuple):
    """The schema says what each column means."""

    key: str
    id: str
    name: str | None
    succeeds: str | None
    copied: int
    profile: str
    profile_version: str
    change: int
    retractions: int
    pending: int
    ready: int
    failed: int
    problem: str
    problem_at: float
    codebook: int
    codebook_images: int
    turnover: int
    log_version: int
    gps: bool


_ROWS = select(*collections.c[CollectionRow._fields])
_BY_NAME = _ROWS.where(collections.c.name == bindparam("name"))
_BY_KEY = _ROWS.where(collections.c.key == bindparam("key"))
_IN_USE = collections.c.name.is_not(None) | collections.c.succeeds.is_not(None)


def create(
    tx: Connection,
    profile: str,
    version: str,
    *,
    name: str | None = None,
    succeeds: str | None = None,
    gps: bool = False,
) -> bool:
    """False if the name is taken, or the collection has a successor already."""
    key = uuid.uuid4().hex
    row = {"key": key, "id": key, "name": name, "succeeds": succeeds, "profile": profile, "profile_version": version}
    gps = keyed(tx, succeeds).gps if succeeds else gps
    inserting = upsert(tx, collections).values(**row, gps=gps).on_conflict_do_nothing().returning(collections.c.key)
    return tx.execute(inserting).first() is not None


def find(db: Connection, name: str) -> CollectionRow | None:
    check_name(name)
    rows = prepared.rows(db, _BY_NAME, name=name)
    return CollectionRow._make((*rows[0][:-1], bool(rows[0][-1]))) if rows else None


def named(db: Connection, name: str) -> CollectionRow:
    if row := find(db, name):
        return row
    raise NotFound(f"There is no collection {name!r}. Create it first, or list the collections to see their names.")


def keyed(db: Connection, key: str, lock: bool = False) -> CollectionRow:
    """With `lock`, other writers to the collection wait until this transaction ends."""
    row = db.execute(_BY_KEY.with_for_update() if lock else _BY_KEY, {"key": key}).first()
    if row is None or (row.name is None and row.succeeds is None):
        raise Superseded("The collection has just been deleted or reindexed.")
    return CollectionRow._make(row)


def in_use(db: Connection) -> Sequence[CollectionRow]:
    """Named collections, and successors that are being built."""
    return _where(db, _IN_USE)


def by_keys(db: Connection, keys: Sequence[str]) -> dict[str, CollectionRow]:
    """Those of the collections that are in use."""
    found = (_where(db, collections.c.key.in_(some), _IN_USE) for some in chunks(keys))
    return {row.key: row for rows in found for row in rows}


def by_names(db: Connection, names: Sequence[str]) -> Sequence[CollectionRow]:
    return _where(db, collections.c.name.in_(names))


def successors(db: Connection) -> Sequence[CollectionRow]:
    """Those that are being built. The range lets the index skip every other collection."""
    return _where(db, collections.c.succeeds > "")


def totals(db: Connection) -> dict[str, int]:
    """The number of images in each state, over all collections in use."""
    sums = (
        func.coalesce(func.sum(column), 0).label(column.name) for column in collections.c["pending", "ready", "failed"]
    )
    return {state: int(total) for state, total in db.execute(select(*sums).where(_IN_USE)).one()._asdict().items()}


def with_at_least(db: Connection, images: int) -> Sequence[CollectionRow]:
    """The collections in use that have this many ready images or more."""
    return _where(db, _IN_USE, collections.c.ready >= images)


def with_turnover(db: Connection, images: int, share: float) -> Sequence[CollectionRow]:
    """The collections in use with at least `images` images, of which `share` changed since their last codebook job."""
    changed = collections.c.turnover >= collections.c.codebook_images * share
    return _where(db, _IN_USE, collections.c.ready >= images, changed)


def successor(db: Connection, key: str) -> CollectionRow | None:
    return next(iter(_where(db, collections.c.succeeds == key)), None)


def _where(db: Connection, *conditions: ColumnElement[bool]) -> list[CollectionRow]:
    """Sorted by name here, since an ORDER BY would make the database walk the index of all names."""
    return sorted(map(CollectionRow._make, db.execute(_ROWS.where(*conditions))), key=lambda row: row.name or "")


def dropped(db: Connection) -> Sequence[str]:
    """The condition is spelled as in its partial index."""
    return db.scalars(
        select(collections.c.key).where(func.coalesce(collections.c.name, collections.c.succeeds).is_(None))
    ).all()


def change(tx: Connection, key: str, **values: Any) -> None:
    tx.execute(update(collections).where(collections.c.key == key), values)


def drop(tx: Connection, key: str) -> None:
    """Free the name at once; the sweeper removes the contents."""
    change(tx, key, name=None, succeeds=None)
    tx.execute(update(collections).where(collections.c.succeeds == key).values(succeeds=None))


def erase(tx: Connection, key: str) -> None:
    tx.execute(delete(collections).where(collections.c.key == key))


def note_problem(tx: Connection, key: str, problem: str) -> None:
    """Its time is when the trouble began."""
    began = case((collections.c.problem == "", time.time()), else_=collections.c.problem_at)
    tx.execute(update(collections).where(collections.c.key == key).values(problem=problem, problem_at=began))


def forget_problems(tx: Connection) -> None:
    tx.execute(update(collections).where(collections.c.problem != "").values(problem=""))


def note_log_change(tx: Connection, key: str) -> None:
    tx.execute(update(collections).where(collections.c.key == key).values(log_version=collections.c.log_version + 1))
