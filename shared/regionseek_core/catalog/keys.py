"""API keys, of which only a hash is stored."""

import hashlib
import secrets
import time
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from regionseek_core import v1
from regionseek_core.catalog import grants, prepared
from regionseek_core.catalog.schema import installation, keys
from regionseek_core.errors import NotFound

_EXPIRED_KEPT_SECONDS = 30 * 86_400
_BY_DIGEST = select(keys.c.data).where(keys.c.digest == bindparam("digest"))
_ANY = select(keys.c.id).limit(1)


def _digest(secret: str) -> str:
    # A secret is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()


def create(tx: Connection, key: v1.Key) -> None:
    """Store the key, and give it its id and secret. Keys that expired long ago are removed."""
    long_expired = keys.c.expires_at < time.time() - _EXPIRED_KEPT_SECONDS
    grants.remove(tx, select(keys.c.id).where(long_expired))
    tx.execute(delete(keys).where(long_expired))
    key.id, secret = secrets.token_hex(6), "rs_" + secrets.token_urlsafe(32)
    row = {"id": key.id, "digest": _digest(secret), "data": key.SerializeToString(), "id_prefix": key.id_prefix}
    tx.execute(insert(keys), row | {"expires_at": _expiry(key)})
    grants.create(tx, key)
    key.secret = secret


def with_secret(db: Connection, secret: str) -> v1.Key | None:
    found = prepared.rows(db, _BY_DIGEST, digest=_digest(secret))
    return v1.Key.FromString(found[0][0]) if found else None


def with_id(db: Connection, key_id: str) -> v1.Key | None:
    data = db.scalar(select(keys.c.data).where(keys.c.id == key_id)) if key_id.isalnum() else None
    return None if data is None else v1.Key.FromString(data)


def is_valid(key: v1.Key) -> bool:
    return not (key.revoked or _has_expired(key))


def _has_expired(key: v1.Key) -> bool:
    return (expiry := _expiry(key)) is not None and expiry <= time.time()


def _expiry(key: v1.Key) -> float | None:
    return datetime.fromisoformat(key.expires_at).timestamp() if key.expires_at else None


def url_secret(db: Connection) -> bytes:
    """The installation's secret for signing URLs. A backup does not carry it."""
    return bytes.fromhex(db.execute(select(installation.c.url_secret)).scalar_one())


def every(db: Connection) -> list[v1.Key]:
    found = [v1.Key.FromString(data) for data in db.scalars(select(keys.c.data).order_by(keys.c.id))]
    lapsed = grants.all_lapsed(db)
    for key in found:
        key.lapsed_collections.extend(lapsed.get(key.id, ()))
        key.expired = _has_expired(key)
    return found


def invalid_among(db: Connection, key_ids: Collection[str]) -> set[str]:
    found = map(v1.Key.FromString, db.scalars(select(keys.c.data).where(keys.c.id.in_(key_ids))))
    return {key.id for key in found if not is_valid(key)}


def id_prefix(db: Connection, key_id: str) -> str:
    return db.scalar(select(keys.c.id_prefix).where(keys.c.id == key_id)) or ""


def any_exist(db: Connection) -> bool:
    """Revoked and expired ones count, so that losing the last does not let everybody in."""
    return bool(prepared.rows(db, _ANY))


def revoke(tx: Connection, key_id: str) -> None:
    if (key := with_id(tx, key_id)) is None:
        raise NotFound(f"There is no key with the id {key_id[:80]!r}. List the keys to see their ids.")
    key.revoked = True
    tx.execute(update(keys).where(keys.c.id == key_id).values(data=key.SerializeToString()))
