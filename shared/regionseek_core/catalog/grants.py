"""The collections that a key is limited to. A grant lapses with its collection, so a reused name admits no old key."""

from sqlalchemy import Connection, Select, bindparam, delete, insert, select, update

from regionseek_core import v1
from regionseek_core.catalog.schema import grants
from regionseek_core.errors import PermissionDenied

_IS_LAPSED = select(grants.c.lapsed).where(grants.c.key == bindparam("key"), grants.c.name == bindparam("name"))


def create(tx: Connection, key: v1.Key) -> None:
    if key.collections:
        tx.execute(insert(grants), [{"key": key.id, "name": name} for name in set(key.collections)])


def remove(tx: Connection, key_ids: Select[str]) -> None:
    tx.execute(delete(grants).where(grants.c.key.in_(key_ids)))


def check(db: Connection, key_id: str, name: str) -> None:
    if db.scalar(_IS_LAPSED, {"key": key_id, "name": name}):
        raise PermissionDenied(
            f"The collection {name!r} that this key was made for has been deleted. Ask an admin for a new key."
        )


def lapsed(db: Connection, key_id: str) -> set[str]:
    return set(db.scalars(select(grants.c.name).where(grants.c.key == key_id, grants.c.lapsed)))


def all_lapsed(db: Connection) -> dict[str, list[str]]:
    """By the key's id."""
    found: dict[str, list[str]] = {}
    for key_id, name in db.execute(select(grants.c.key, grants.c.name).where(grants.c.lapsed).order_by(grants.c.name)):
        found.setdefault(key_id, []).append(name)
    return found


def lapse(tx: Connection, name: str) -> None:
    tx.execute(update(grants).where(grants.c.name == name).values(lapsed=True))


def renew(tx: Connection, key_id: str, name: str) -> None:
    """A key may use a collection that it has created itself."""
    tx.execute(update(grants).where(grants.c.key == key_id, grants.c.name == name).values(lapsed=False))
