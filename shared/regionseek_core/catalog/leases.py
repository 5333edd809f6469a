"""Pending images as a work list: who may fetch or embed which, and for how long."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, TextClause, func, select, text, update

from regionseek_core.catalog.attributes import passing
from regionseek_core.catalog.images import PENDING, ROWS, ImageRow, in_state, typed
from regionseek_core.catalog.schema import AnyRow, collections, images
from regionseek_core.catalog.schema.image_tables import QUEUED, UNFETCHED
from regionseek_core.filters import EVERYTHING, Filter


class Queue(NamedTuple):
    """The live or the bulk images of one collection that one filtered key added, or that the others did."""

    bulk: bool
    collection: str
    lane: str


def _unleased(unfetched: bool, *conditions: ColumnElement[bool]) -> tuple[ColumnElement[bool] | TextClause, ...]:
    return text(UNFETCHED if unfetched else QUEUED), images.c.leased_until < time.time(), *conditions


def next_collection(db: Connection, bulk: bool, after: str, unfetched: bool) -> Queue | None:
    """The first queue of the next collection that has an unleased image. It takes one seek in the index."""
    return _first_queue(db, unfetched, images.c.bulk == bulk, images.c.collection > after)


def next_lane(db: Connection, after: Queue, unfetched: bool) -> Queue | None:
    return _first_queue(
        db, unfetched, images.c.bulk == after.bulk, images.c.collection == after.collection, images.c.lane > after.lane
    )


def _first_queue(db: Connection, unfetched: bool, *conditions: ColumnElement[bool]) -> Queue | None:
    query = select(*images.c["bulk", "collection", "lane"]).where(*_unleased(unfetched, *conditions))
    row = db.execute(query.order_by(images.c.collection, images.c.lane).limit(1)).first()
    return None if row is None else Queue._make(row)


def claim(
    tx: Connection, queue: Queue, most: int, lessee: str, seconds: float, unfetched: bool = False
) -> Sequence[ImageRow]:
    """Lease the queue's oldest free images, and count the attempt.

    An image that was tried before is leased alone, so that one which kills its worker takes no others with it.
    """
    query = ROWS.where(*_unleased(unfetched, *(images.c[name] == value for name, value in queue._asdict().items())))
    rows = typed(tx.execute(query.order_by(images.c.accepted).limit(most).with_for_update(skip_locked=True)))
    rows = [row for row in rows if row.attempts][:1] or rows
    if rows:
        leasing = update(images).where(images.c.key.in_([row.key for row in rows]))
        tx.execute(leasing.values(leased_until=time.time() + seconds, lessee=lessee, attempts=images.c.attempts + 1))
    return rows


def renew(tx: Connection, keys: Sequence[int], lessee: str, seconds: float) -> None:
    held = select(images.c.key).where(images.c.key.in_(keys), images.c.lessee == lessee)
    held = held.with_for_update(skip_locked=True)
    tx.execute(update(images).where(images.c.key.in_(held)).values(leased_until=time.time() + seconds))


def give_back(tx: Connection, keys: Sequence[int], lessee: str) -> None:
    """Undo a claim for a reason that is not the images' fault."""
    held = select(images.c.key).where(images.c.key.in_(keys), images.c.lessee == lessee)
    freeing = update(images).where(images.c.key.in_(held.with_for_update(skip_locked=True)))
    tx.execute(freeing.values(leased_until=0.0, lessee="", attempts=images.c.attempts - 1))


def expire(tx: Connection, lessee: str) -> None:
    """Free the images of a process that is known to be dead."""
    tx.execute(update(images).where(in_state(PENDING), images.c.lessee == lessee).values(leased_until=0.0, lessee=""))


def oldest(db: Connection, collection: str, where: Filter = EVERYTHING) -> AnyRow | None:
    """When the longest-waiting image was accepted, as a change number and as a time."""
    query = select(images.c.accepted, images.c.accepted_at).where(images.c.collection == collection, in_state(PENDING))
    query = query.where(passing(collection, where, by_image=True))
    return db.execute(query.order_by(images.c.accepted).limit(1)).first()


def oldest_of_all(db: Connection) -> float | None:
    """When the longest-waiting image of any collection in use was accepted."""
    first = select(images.c.accepted_at).where(images.c.collection == collections.c.key, in_state(PENDING))
    first = first.order_by(images.c.accepted).limit(1)
    in_use = collections.c.name.is_not(None) | collections.c.succeeds.is_not(None)
    earliest = func.min(first.correlate(collections).scalar_subquery())
    return db.scalar(select(earliest).select_from(collections).where(in_use, collections.c.pending > 0))


def waiting(db: Connection, collection: str, lane: str) -> int:
    """The number of pending images in a lane."""
    chosen = (
        images.c.bulk.in_([False, True]),
        images.c.collection == collection,
        images.c.lane == lane,
    )
    counting = select(func.count()).select_from(images).where(*chosen)
    return sum(db.execute(counting.where(text(kind))).scalar_one() for kind in (QUEUED, UNFETCHED))
