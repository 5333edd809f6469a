"""The feedback log: finished sessions with their judgements, and what their method learned from each."""

import hashlib
import time
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, text, update

from regionseek_core import v1
from regionseek_core.catalog import collections
from regionseek_core.catalog.database import chunks
from regionseek_core.catalog.schema import log
from regionseek_core.catalog.sessions import forget_mentions


class Entry(NamedTuple):
    """The schema says what each column means."""

    session: str
    collection: str
    scope: str
    method: str
    record: bytes
    data: bytes
    picture: bytes


def scope_of(where: v1.Struct) -> str:
    """Keys with equal mandatory filters share a scope, and an entry serves only its own."""
    return hashlib.sha256(where.SerializeToString(deterministic=True)).hexdigest()[:32] if where.fields else ""


def append(tx: Connection, entry: Entry, capacity: int) -> None:
    """Make room within the entry's scope first, by dropping the least used and then the oldest."""
    ranked = select(log.c.session).filter_by(collection=entry.collection, scope=entry.scope, method=entry.method)
    ranked = ranked.order_by(log.c.uses.desc(), log.c.logged_at.desc()).offset(capacity - 1).limit(capacity)
    if surplus := tx.scalars(ranked).all():
        remove(tx, log.c.session.in_(surplus))
    tx.execute(insert(log), entry._asdict() | {"uses": 0, "logged_at": time.time(), "stale": False})
    collections.note_log_change(tx, entry.collection)


def holds(db: Connection, session: str) -> bool:
    return db.scalar(select(log.c.session).filter_by(session=session)) is not None


def records(db: Connection, collection: str, scope: str, method: str) -> dict[str, bytes]:
    """By session, oldest first."""
    query = select(log.c.session, log.c.record).filter_by(collection=collection, scope=scope, method=method)
    return {row.session: row.record for row in db.execute(query.order_by(log.c.logged_at, log.c.session)) if row.record}


def any_stale(db: Connection) -> Entry | None:
    """An entry that has yet to be learned under its collection's new profile, chosen at random."""
    session = db.scalar(select(log.c.session).where(text("stale")).order_by(func.random()).limit(1))
    row = db.execute(select(*log.c[Entry._fields]).filter_by(session=session)).first() if session else None
    return None if row is None else Entry._make(row)


def relearned(tx: Connection, entry: Entry) -> None:
    changing = update(log).filter_by(session=entry.session, collection=entry.collection)
    tx.execute(changing.values(method=entry.method, record=entry.record, stale=False))
    collections.note_log_change(tx, entry.collection)


def count_uses(tx: Connection, uses: Mapping[str, int]) -> None:
    counting = update(log).where(log.c.session == bindparam("used")).values(uses=log.c.uses + bindparam("times"))
    tx.execute(counting, [{"used": session, "times": times} for session, times in sorted(uses.items())])


def size(db: Connection, collection: str) -> int:
    return db.execute(select(func.count()).where(log.c.collection == collection)).scalar_one()


def count_without_judgements(db: Connection, collection: str) -> int:
    """The entries that cannot be learned from again."""
    return db.execute(select(func.count()).where(log.c.collection == collection, log.c.data.is_(None))).scalar_one()


def clear(tx: Connection, collection: str) -> None:
    remove(tx, log.c.collection == collection)


def remove(tx: Connection, chosen: ColumnElement[bool]) -> None:
    rows = tx.execute(delete(log).where(chosen).returning(log.c.session, log.c.collection)).all()
    for some in chunks([row.session for row in rows]):
        forget_mentions(tx, some)
    for collection in sorted({row.collection for row in rows}):
        collections.note_log_change(tx, collection)
