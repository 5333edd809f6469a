"""Which folders feed which collections."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, delete, func, literal, select, true, update

from regionseek_core import v1
from regionseek_core.catalog.database import upsert
from regionseek_core.catalog.schema import absences, collections, folders, images


def remember(tx: Connection, collection: str, origin: str, lane: str) -> None:
    tx.execute(upsert(tx, folders).values(collection=collection, origin=origin, lane=lane).on_conflict_do_nothing())


def listed(db: Connection, name: str, origin: str, lane: str) -> Sequence[v1.Folder]:
    """Those with this collection name, origin and lane. An empty value stands for any."""
    wanted = ((collections.c.name, name), (folders.c.origin, origin), (folders.c.lane, lane))
    query = select(collections.c.name, folders.c.origin).join(collections, collections.c.key == folders.c.collection)
    query = query.where(*(column == value for column, value in wanted if value))
    return [
        v1.Folder(collection=row.name, origin=row.origin) for row in sorted(set(db.execute(query)), key=str) if row.name
    ]


def rename(
    tx: Connection,
    collection: str,
    origins: tuple[str, str],
    locations: tuple[str, str],
    reach: ColumnElement[bool],
    lane: str,
) -> None:
    """Change a folder's origin, and the start of its files' locations, from the first of each pair to the second.

    Searches see neither, so these changes get no numbers.
    """
    own_absences = absences.c.lane == lane if lane else true()
    for table, allowed in ((images, reach), (absences, own_absences)):
        chosen = update(table).where(table.c.collection == collection, table.c.origin == origins[0], allowed)
        in_place = func.substr(table.c.location, 1, len(locations[0])) == locations[0]
        rest = func.substr(table.c.location, len(locations[0]) + 1)
        tx.execute(chosen.where(in_place).values(location=literal(locations[1]).concat(rest)))
        tx.execute(chosen.values(origin=origins[1]))
    tx.execute(delete(folders).filter_by(collection=collection, origin=origins[0], lane=lane))


def move(tx: Connection, collection: str, successor: str) -> None:
    tx.execute(update(folders).filter_by(collection=collection).values(collection=successor))
