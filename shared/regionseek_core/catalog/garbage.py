"""Which blobs are still referenced, and the rows of dropped collections."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, delete, insert, select, union

from regionseek_core.catalog import collections, events, saved_searches, schema, sessions
from regionseek_core.catalog.schema import AnyRow, absences, garbage, images, snapshots
from regionseek_core.storage.blobs import folder_of

BATCH = 500


def add(tx: Connection, tokens: Collection[str]) -> None:
    if tokens:
        tx.execute(insert(garbage), [{"token": token} for token in tokens])


def listed(db: Connection) -> Sequence[AnyRow]:
    """The oldest. Of many, those that share a folder with the oldest, so that it is read once for them all."""
    oldest = select(garbage).order_by(garbage.c.key).limit(BATCH)
    rows = db.execute(oldest).all()
    if len(rows) < BATCH:
        return rows
    return db.execute(oldest.where(garbage.c.token.startswith(folder_of(rows[0].token)))).all()


def unlist(tx: Connection, keys: Sequence[int]) -> None:
    tx.execute(delete(garbage).where(garbage.c.key.in_(keys)))


def unreferenced(db: Connection, tokens: Collection[str]) -> set[str]:
    columns = (images.c.revision, images.c.shown, absences.c.revision, absences.c.shown, snapshots.c.token)
    return set(tokens) - set(db.scalars(union(*(select(column).where(column.in_(tokens)) for column in columns))))


def erase_some(tx: Connection, collection: str) -> None:
    """Remove a batch of a dropped collection's images, or with none left, everything else of it."""
    if events.erase_some(tx, collection):
        return
    query = select(*images.c["key", "revision", "shown"]).where(images.c.collection == collection).limit(BATCH)
    if rows := tx.execute(query).all():
        add(tx, {token for row in rows for token in (row.revision, row.shown) if token})
        for column in (
            schema.features.c.image,
            schema.attributes.c.image,
            images.c.key,
        ):
            tx.execute(delete(column.table).where(column.in_([row.key for row in rows])))
        return
    query = select(*absences.c["key", "revision", "shown"]).where(absences.c.collection == collection).limit(BATCH)
    if rows := tx.execute(query).all():
        add(tx, {token for row in rows for token in (row.revision, row.shown) if token})
        tx.execute(delete(absences).where(absences.c.key.in_([row.key for row in rows])))
        return
    add(tx, tx.scalars(select(snapshots.c.token).where(snapshots.c.collection == collection)).all())
    for table in (
        snapshots,
        schema.codebooks,
        schema.negatives,
        schema.jobs,
        schema.sources,
        schema.folders,
    ):
        tx.execute(delete(table).where(table.c.collection == collection))
    sessions.erase(tx, collection)
    saved_searches.erase(tx, collection)
    collections.erase(tx, collection)
