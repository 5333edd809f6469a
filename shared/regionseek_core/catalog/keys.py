"""API keys, of which only a hash is stored."""

import hashlib
import secrets

from sqlalchemy import Connection, insert, select, update

from regionseek_core import v1
from regionseek_core.catalog import grants
from regionseek_core.catalog.schema import keys
from regionseek_core.errors import NotFound


def _digest(secret: str) -> str:
    # A secret is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()


def create(tx: Connection, key: v1.Key) -> None:
    """Store the key, and give it its id and secret."""
    key.id, secret = secrets.token_hex(6), "rs_" + secrets.token_urlsafe(32)
    row = {"id": key.id, "digest": _digest(secret), "data": key.SerializeToString(), "id_prefix": key.id_prefix}
    tx.execute(insert(keys), row)
    grants.create(tx, key)
    key.secret = secret


def with_secret(db: Connection, secret: str) -> v1.Key | None:
    data = db.scalar(select(keys.c.data).where(keys.c.digest == _digest(secret)))
    return None if data is None else v1.Key.FromString(data)


def every(db: Connection) -> list[v1.Key]:
    found = [v1.Key.FromString(data) for data in db.scalars(select(keys.c.data).order_by(keys.c.id))]
    lapsed = grants.all_lapsed(db)
    for key in found:
        key.lapsed_collections.extend(lapsed.get(key.id, ()))
    return found


def id_prefix(db: Connection, key_id: str) -> str:
    return db.scalar(select(keys.c.id_prefix).where(keys.c.id == key_id)) or ""


def any_exist(db: Connection) -> bool:
    """Revoked ones count, so that revoking the last does not let everybody in."""
    return db.scalar(select(keys.c.id).limit(1)) is not None


def revoke(tx: Connection, key_id: str) -> None:
    data = tx.scalar(select(keys.c.data).where(keys.c.id == key_id)) if key_id.isalnum() else None
    if data is None:
        raise NotFound(f"There is no key with the id {key_id[:80]!r}. List the keys to see their ids.")
    key = v1.Key.FromString(data)
    key.revoked = True
    tx.execute(update(keys).where(keys.c.id == key_id).values(data=key.SerializeToString()))
