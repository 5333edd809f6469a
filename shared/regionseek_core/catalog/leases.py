"""Pending images as a work list: who may describe which, and for how long."""

import time
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, select, update

from regionseek_core.catalog.images import PENDING, ROWS, ImageRow, in_state, typed
from regionseek_core.catalog.schema import AnyRow, images


def available(db: Connection, limit: int, skipped: Collection[str]) -> Sequence[int]:
    """Keys of unleased pending images outside the skipped collections, live adds first."""
    query = select(images.c.key).where(in_state(PENDING), images.c.leased_until < time.time())
    query = query.where(images.c.collection.not_in(skipped))
    return db.scalars(query.order_by(images.c.bulk, images.c.accepted_at).limit(limit)).all()


def claim(tx: Connection, keys: Sequence[int], lessee: str, seconds: float) -> Sequence[ImageRow]:
    """Lease those that are still free, and count the attempt.

    An image that was tried before is leased alone, so that one which kills its worker takes no others with it.
    """
    now = time.time()
    query = ROWS.where(images.c.key.in_(keys), in_state(PENDING), images.c.leased_until < now)
    rows = typed(tx.execute(query.order_by(images.c.bulk, images.c.key).with_for_update(skip_locked=True)))
    rows = [row for row in rows if row.attempts][:1] or rows
    if rows:
        leasing = update(images).where(images.c.key.in_([row.key for row in rows]))
        tx.execute(leasing.values(leased_until=now + seconds, lessee=lessee, attempts=images.c.attempts + 1))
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


def oldest(db: Connection, collection: str) -> AnyRow | None:
    """When the longest-waiting image was accepted, as a change number and as a time."""
    query = select(images.c.accepted, images.c.accepted_at).where(images.c.collection == collection, in_state(PENDING))
    return db.execute(query.order_by(images.c.accepted).limit(1)).first()
