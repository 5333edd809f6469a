"""The buckets that collections follow."""

from sqlalchemy import Connection, delete, insert, select, update

from regionseek_core import v1
from regionseek_core.catalog.schema import sources
from regionseek_core.errors import NotFound


def origin_of(source: v1.Source) -> str:
    return f"s3://{source.bucket}/{source.prefix}"


def create(tx: Connection, collection: str, source: v1.Source) -> None:
    tx.execute(insert(sources), {"id": source.id, "collection": collection, "data": source.SerializeToString()})


def save(tx: Connection, source: v1.Source) -> None:
    tx.execute(update(sources).filter_by(id=source.id).values(data=source.SerializeToString()))


def every(db: Connection) -> dict[str, str]:
    """The key of each source's collection, by the source's id."""
    return {row.id: row.collection for row in db.execute(select(sources.c.id, sources.c.collection))}


def of(db: Connection, collection: str) -> list[v1.Source]:
    query = select(sources.c.data).filter_by(collection=collection).order_by(sources.c.id)
    return [v1.Source.FromString(data) for data in db.scalars(query)]


def move(tx: Connection, collection: str, successor: str) -> None:
    tx.execute(update(sources).filter_by(collection=collection).values(collection=successor))


def remove(tx: Connection, collection: str, source_id: str) -> None:
    if (
        not source_id.isalnum()
        or not tx.execute(delete(sources).filter_by(collection=collection, id=source_id)).rowcount
    ):
        raise NotFound(f"There is no source {source_id[:80]!r}. List the sources to see their ids.")
