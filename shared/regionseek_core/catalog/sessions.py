"""Sessions' rows, and which images each one mentions."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from regionseek_core.catalog.schema import AnyRow, log, mentions, sessions
from regionseek_core.errors import NotFound

SessionRow = AnyRow
_BATCH = 500
_WITHOUT_BLOBS = sessions.c["id", "collection", "data", "edits", "finished"]


def create(tx: Connection, session: str, collection: str, owner: str, data: bytes, picture: bytes) -> None:
    row = {"id": session, "collection": collection, "owner": owner, "data": data, "picture": picture}
    tx.execute(insert(sessions), row | {"touched_at": time.time()})


def get(db: Connection, collection: str, owner: str, session: str, lock: bool = False) -> SessionRow:
    query = select(*_WITHOUT_BLOBS).where(sessions.c.id == session, sessions.c.collection == collection)
    query = query.where(sessions.c.owner == owner)
    if session.isalnum() and (row := db.execute(query.with_for_update() if lock else query).first()):
        return row
    raise NotFound(f"There is no session {session[:80]!r} here: it may have expired. Start a new one.")


def picture(db: Connection, session: str) -> bytes:
    return db.scalar(select(sessions.c.picture).where(sessions.c.id == session)) or b""


def save(tx: Connection, session: str, **values: Any) -> None:
    changing = update(sessions).where(sessions.c.id == session)
    tx.execute(changing.values(edits=sessions.c.edits + 1, touched_at=time.time(), **values))


def mention(tx: Connection, session: str, wanted: Mapping[int, bool]) -> None:
    """Remember the images, by key, whose traces the session holds."""
    if wanted:
        tx.execute(delete(mentions).where(mentions.c.session == session, mentions.c.image.in_(wanted)))
        tx.execute(insert(mentions), [{"session": session, "image": key, "wanted": yes} for key, yes in wanted.items()])


def move(tx: Connection, collection: str, successor: str) -> None:
    """Hand the sessions and the feedback log to a reindexed collection's successor."""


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
