"""Leader leases, which give a task to one replica at a time."""

import time

from sqlalchemy import Connection, delete, select

from regionseek_core.catalog.database import upsert
from regionseek_core.catalog.schema import leader_leases

BACKUP = "backup"


def hold(tx: Connection, name: str, holder: str, seconds: float) -> bool:
    """Take or renew a lease, unless another holder's has yet to expire."""
    now = time.time()
    held = {"holder": holder, "held_until": now + seconds}
    free = (leader_leases.c.held_until < now) | (leader_leases.c.holder == holder)
    taking = (
        upsert(tx, leader_leases)
        .values(name=name, **held)
        .on_conflict_do_update(index_elements=["name"], set_=held, where=free)
    )
    return tx.execute(taking.returning(leader_leases.c.name)).first() is not None


def is_held(db: Connection, name: str) -> bool:
    return (db.scalar(select(leader_leases.c.held_until).filter_by(name=name)) or 0) >= time.time()


def release(tx: Connection, holder: str) -> None:
    tx.execute(delete(leader_leases).filter_by(holder=holder))
