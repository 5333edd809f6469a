"""Sessions' rows, and which pictures each one mentions."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, select, tuple_, update

from regionseek_core.catalog.database import chunks
from regionseek_core.catalog.schema import AnyRow, log, mentions, sessions
from regionseek_core.errors import NotFound

_BATCH = 500


class SessionRow(NamedTuple):
    """The schema says what each column means."""

    id: str
    data: bytes
    edits: int
    finished: bool


def create(tx: Connection, session: str, collection: str, owner: str, data: bytes, picture: bytes) -> None:
    row = {"id": session, "collection": collection, "owner": owner, "data": data, "picture": picture}
    tx.execute(insert(sessions), row | dict.fromkeys(("started_at", "touched_at"), time.time()))


def get(db: Connection, collection: str, owner: str, session: str) -> SessionRow:
    query = select(*sessions.c[SessionRow._fields]).filter_by(id=session, collection=collection, owner=owner)
    if session.isalnum() and (row := db.execute(query).first()):
        return SessionRow._make(row)
    raise NotFound(f"There is no session {session[:80]!r} here: it may have expired. Start a new one.")


def newest(db: Connection, collection: str, owner: str, before: Sequence[Any] | None, limit: int) -> Sequence[AnyRow]:
    """One key's sessions. `before` is the start time and the id of the last one on the page before."""
    query = select(*sessions.c["id", "data", "finished", "started_at"]).filter_by(collection=collection, owner=owner)
    if before:
        query = query.where(tuple_(sessions.c.started_at, sessions.c.id) < tuple(before))
    return db.execute(query.order_by(sessions.c.started_at.desc(), sessions.c.id.desc()).limit(limit)).all()


def picture(db: Connection, session: str) -> bytes:
    return db.scalar(select(sessions.c.picture).where(sessions.c.id == session)) or b""


def save(tx: Connection, seen: SessionRow, data: bytes, finished: bool) -> bool:
    """Returns False, and changes nothing, if the row has changed since it was seen."""
    changing = update(sessions).filter_by(id=seen.id, edits=seen.edits)
    values = {"data": data, "finished": finished, "edits": seen.edits + 1, "touched_at": time.time()}
    return tx.execute(changing.values(values)).rowcount > 0


def mention(tx: Connection, session: str, wanted: Mapping[str, bool]) -> None:
    """Record which pictures the session refers to, and whether it wants each, so that a delete can find it."""
    if wanted:
        tx.execute(delete(mentions).where(mentions.c.session == session, mentions.c.picture.in_(wanted)))
        rows = [{"session": session, "picture": token, "wanted": yes} for token, yes in wanted.items()]
        tx.execute(insert(mentions), rows)


def move(tx: Connection, collection: str, successor: str) -> None:
    """Hand the sessions and the feedback log to a reindexed collection's successor, to be learned from again."""
    moving = update(sessions).filter_by(collection=collection)
    tx.execute(moving.values(collection=successor, edits=sessions.c.edits + 1))
    relearnable = update(log).where(log.c.collection == collection, log.c.data.is_not(None))
    tx.execute(relearnable.values(collection=successor, record=b"", stale=True))


def erase(tx: Connection, collection: str) -> None:
    """Remove a dropped collection's sessions and feedback log."""
    for column in (sessions.c.id, log.c.session):
        erasing = delete(column.table).where(column.table.c.collection == collection).returning(column)
        for ids in chunks(tx.scalars(erasing).all()):
            forget_mentions(tx, ids)


def idle(db: Connection, since: float) -> Sequence[str]:
    return db.scalars(select(sessions.c.id).where(sessions.c.touched_at < since).limit(_BATCH)).all()


def surplus(db: Connection, most: int) -> Sequence[str]:
    """The longest-idle sessions of one key that has too many in a collection."""
    holder = sessions.c["collection", "owner"]
    crowded = db.execute(select(*holder).group_by(*holder).having(func.count() > most).limit(1)).first()
    if crowded is None:
        return []
    query = select(sessions.c.id).filter_by(**crowded._asdict()).order_by(sessions.c.touched_at.desc())
    return db.scalars(query.offset(most).limit(_BATCH)).all()


def remove(tx: Connection, ids: Sequence[str]) -> None:
    tx.execute(delete(sessions).where(sessions.c.id.in_(ids)))
    forget_mentions(tx, ids)


def forget_mentions(tx: Connection, ids: Sequence[str]) -> None:
    """For those of the sessions that are neither stored nor in the log."""
    stored, logged = (exists().where(column == mentions.c.session) for column in (sessions.c.id, log.c.session))
    tx.execute(delete(mentions).where(mentions.c.session.in_(ids), ~stored, ~logged))
