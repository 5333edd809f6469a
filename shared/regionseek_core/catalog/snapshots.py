"""The record of each shard's newest snapshot. A snapshot that the catalog does not name is never loaded."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from regionseek_core.catalog import collections, garbage, schema
from regionseek_core.catalog.schema import snapshots


class Snapshot(NamedTuple):
    """The schema says what each column means."""

    token: str
    checksums: str
    change: int
    built_at: float
    retractions: int


def find(db: Connection, collection: str, codebook: int, shard: int, shards: int) -> Snapshot | None:
    query = select(*snapshots.c[Snapshot._fields])
    row = db.execute(query.filter_by(collection=collection, codebook=codebook, shard=shard, shards=shards)).first()
    return None if row is None else Snapshot._make(row)


def record(tx: Connection, collection: str, codebook: int, shard: int, shards: int, snapshot: Snapshot) -> None:
    """Replace the shard's snapshot, and those of another number of shards."""
    if collections.keyed(tx, collection, lock=True).codebook > codebook:
        garbage.add(tx, [snapshot.token])
        return
    same = (snapshots.c.codebook == codebook) & (snapshots.c.shard == shard)
    _discard(tx, collection, same | (snapshots.c.shards != shards))
    place = {"collection": collection, "codebook": codebook, "shard": shard, "shards": shards}
    tx.execute(insert(snapshots), place | snapshot._asdict())


def discard_before(tx: Connection, collection: str, codebook: int) -> None:
    _discard(tx, collection, snapshots.c.codebook < codebook)


def _discard(tx: Connection, collection: str, chosen: ColumnElement[bool]) -> None:
    discarding = delete(snapshots).where(snapshots.c.collection == collection, chosen).returning(snapshots.c.token)
    garbage.add(tx, tx.scalars(discarding).all())


def overdue(db: Connection, shard: int, built_before: float) -> Sequence[str]:
    """The collections whose snapshot of this shard is that old, and may hold an image that has since been deleted."""
    query = select(snapshots.c.collection).join(schema.collections, schema.collections.c.key == snapshots.c.collection)
    stale = snapshots.c.built_at < built_before, snapshots.c.retractions < schema.collections.c.retractions
    return db.scalars(query.where(snapshots.c.shard == shard, *stale)).all()
