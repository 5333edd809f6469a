"""The log of finished sessions."""

import time
from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from regionseek_core.catalog import collections
from regionseek_core.catalog.schema import AnyRow, log, sessions
from regionseek_core.catalog.sessions import forget_mentions

_UNLOGGED = sessions.c.lesson.is_not(None)
_BACKLOG = select(sessions.c.collection).where(_UNLOGGED).distinct()


def collections_with_lessons(db: Connection) -> Sequence[str]:
    return db.scalars(_BACKLOG).all()


def take_lessons(tx: Connection, collection: str) -> Sequence[AnyRow]:
    """Finished sessions that the log has yet to take. Each is handed out once."""
    query = select(*sessions.c["id", "data", "lesson"]).where(sessions.c.collection == collection, _UNLOGGED)
    rows = tx.execute(query.order_by(sessions.c.touched_at).limit(1_000).with_for_update()).all()
    tx.execute(update(sessions).where(sessions.c.id.in_([row.id for row in rows])).values(lesson=None))
    return rows


def append(tx: Connection, collection: str, method: str, session: str, record: bytes, capacity: int) -> None:
    """Make room first, by dropping the least used and then the oldest."""
    ranked = select(log.c.session).where(log.c.collection == collection, log.c.method == method)
    ranked = ranked.order_by(log.c.uses.desc(), log.c.logged_at.desc()).offset(capacity - 1).limit(capacity)
    if surplus := tx.scalars(ranked).all():
        remove(tx, log.c.session.in_(surplus))
    row = {"session": session, "collection": collection, "method": method, "record": record}
    tx.execute(insert(log), row | {"uses": 0, "logged_at": time.time()})
    collections.note_log_change(tx, collection)


def records(db: Connection, collection: str, method: str) -> Sequence[AnyRow]:
    query = select(log.c.session, log.c.record).where(log.c.collection == collection, log.c.method == method)
    return db.execute(query.order_by(log.c.logged_at, log.c.session)).all()


def count_uses(tx: Connection, uses: Mapping[str, int]) -> None:
    counting = update(log).where(log.c.session == bindparam("used")).values(uses=log.c.uses + bindparam("times"))
    tx.execute(counting, [{"used": session, "times": times} for session, times in sorted(uses.items())])


def size(db: Connection, collection: str) -> int:
    return db.execute(select(func.count()).where(log.c.collection == collection)).scalar_one()


def clear(tx: Connection, collection: str) -> None:
    tx.execute(update(sessions).where(sessions.c.collection == collection, _UNLOGGED).values(lesson=None))
    remove(tx, log.c.collection == collection)


def remove(tx: Connection, chosen: ColumnElement[bool]) -> None:
    rows = tx.execute(delete(log).where(chosen).returning(log.c.session, log.c.collection)).all()
    forget_mentions(tx, [row.session for row in rows])
    for collection in sorted({row.collection for row in rows}):
        collections.note_log_change(tx, collection)
