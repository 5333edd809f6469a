"""Saved searches' rows, and how far through the event feed each collection's have got."""

import secrets
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from regionseek_core import v1
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import upsert
from regionseek_core.catalog.events import IMAGE_READY
from regionseek_core.catalog.schema import collections, events, images, saved_searches, tags, watches
from regionseek_core.errors import AlreadyExists, FailedPrecondition, NotFound

MAX_IN_SCOPE = 2_000
_UNSEEN = -1


class SavedRow(NamedTuple):
    """The schema says what each column means."""

    id: str
    collection: str
    scope: str
    name: str
    summary: bytes
    since: int
    tagging: bool
    error: str

    def message(self) -> v1.SavedSearch:
        message = v1.SavedSearch.FromString(self.summary)
        message.id, message.name, message.tagging, message.error = self.id, self.name, self.tagging, self.error
        return message


class Watch(NamedTuple):
    """The schema says what each column means."""

    collection: str
    position: int
    change: int
    edits: int


_ROWS = select(*saved_searches.c[SavedRow._fields])


def create(tx: Connection, row: SavedRow, data: bytes, picture: bytes) -> None:
    """The caller holds the collection's lock."""
    place = {"collection": row.collection, "scope": row.scope}
    if tx.execute(_ROWS.filter_by(**place, name=row.name)).first():
        raise AlreadyExists(f"There is a saved search {row.name!r} already. Delete it first, or choose another name.")
    if tx.execute(select(func.count()).select_from(saved_searches).filter_by(**place)).scalar_one() >= MAX_IN_SCOPE:
        raise FailedPrecondition(f"There are {MAX_IN_SCOPE:,} saved searches, which is the limit. Delete some.")
    tx.execute(insert(saved_searches), row._asdict() | {"data": data, "picture": picture})
    first = upsert(tx, watches).values(Watch(row.collection, row.since, _UNSEEN, 0)._asdict())
    tx.execute(first.on_conflict_do_nothing())
    _note_edit(tx, row.collection)


def of(db: Connection, collection: str, scope: str | None = None) -> list[SavedRow]:
    """By name. Without a scope, those of every scope."""
    query = (
        _ROWS.filter_by(collection=collection) if scope is None else _ROWS.filter_by(collection=collection, scope=scope)
    )
    return [*map(SavedRow._make, db.execute(query.order_by(saved_searches.c.name, saved_searches.c.id)))]


def named(db: Connection, collection: str, scope: str, name: str) -> SavedRow:
    """By its name within the scope, or by its id. Only the unfiltered scope reaches others' searches."""
    by_id = _ROWS.filter_by(id=name, scope=scope) if scope else _ROWS.filter_by(id=name)
    for query in (_ROWS.filter_by(scope=scope, name=name), by_id):
        if row := db.execute(query.filter_by(collection=collection)).first():
            return SavedRow._make(row)
    raise NotFound(f"There is no saved search {name[:80]!r}. List the saved searches to see their names.")


def data(db: Connection, search: str) -> bytes | None:
    return db.scalar(select(saved_searches.c.data).filter_by(id=search))


def picture(db: Connection, search: str) -> bytes:
    return db.scalar(select(saved_searches.c.picture).filter_by(id=search)) or b""


def change(tx: Connection, search: str, **values: Any) -> None:
    tx.execute(update(saved_searches).filter_by(id=search).values(values))


def remove(tx: Connection, row: SavedRow) -> None:
    """The caller holds the collection's lock. The search's tags stay in the metadata, as if a person had added them."""
    tx.execute(delete(saved_searches).filter_by(id=row.id))
    tx.execute(delete(tags).filter_by(search=row.id))
    _note_edit(tx, row.collection)
    others = exists().where(saved_searches.c.collection == row.collection)
    tx.execute(delete(watches).where(watches.c.collection == row.collection, ~others))


def behind(db: Connection) -> list[Watch]:
    """The watches of collections that have changed since they were last looked at."""
    query = select(*watches.c[Watch._fields]).join(collections, collections.c.key == watches.c.collection)
    in_use = collections.c.name.is_not(None)
    return [*map(Watch._make, db.execute(query.where(in_use, collections.c.change != watches.c.change)))]


def watch(db: Connection, collection: str) -> Watch | None:
    row = db.execute(select(*watches.c[Watch._fields]).filter_by(collection=collection)).first()
    return None if row is None else Watch._make(row)


def advance(tx: Connection, seen: Watch, position: int, change: int | None) -> bool:
    """False if another replica, or a new search, came first. With no `change`, the collection is looked at again."""
    values = {"position": position, "change": _UNSEEN if change is None else change}
    unchanged = {"collection": seen.collection, "position": seen.position, "edits": seen.edits}
    return tx.execute(update(watches).filter_by(**unchanged).values(values)).rowcount > 0


def tagging(db: Connection, collection: str | None = None) -> list[SavedRow]:
    """Those that have yet to tag the images that came before them."""
    query = (
        _ROWS.filter_by(tagging=True) if collection is None else _ROWS.filter_by(tagging=True, collection=collection)
    )
    return [*map(SavedRow._make, db.execute(query))]


def have_work(db: Connection, collection: CollectionRow, scope: str, change: int) -> bool:
    """Whether a search is still tagging, or has yet to see an image that was accepted by this change.

    With a scope, only that scope's searches count.
    """
    if (seen := watch(db, collection.key)) is None:
        return False
    own = [saved_searches.c.collection == collection.key, *([saved_searches.c.scope == scope] if scope else [])]
    unseen = exists().where(
        events.c.feed == collection.id,
        events.c.position > seen.position,
        events.c.type == IMAGE_READY,
        images.c.picture == events.c.picture,
        images.c.accepted <= change,
    )
    return bool(db.scalar(select(exists().where(*own, saved_searches.c.tagging | unseen))))


def move(tx: Connection, collection: str, successor: str) -> None:
    """Hand them to a reindexed collection's successor, whose profile may run one that the old could not."""
    tx.execute(update(saved_searches).filter_by(collection=collection).values(collection=successor, error=""))
    tx.execute(update(watches).filter_by(collection=collection).values(collection=successor, change=_UNSEEN))


def erase(tx: Connection, collection: str) -> None:
    tx.execute(delete(tags).where(tags.c.search.in_(select(saved_searches.c.id).filter_by(collection=collection))))
    for table in (saved_searches, watches):
        tx.execute(delete(table).filter_by(collection=collection))


def _note_edit(tx: Connection, collection: str) -> None:
    tx.execute(update(watches).filter_by(collection=collection).values(edits=secrets.randbits(62)))
