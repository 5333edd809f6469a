"""The id prefix of a write key with a filter. Keys with different filters get disjoint ranges of ids."""

import hashlib
import json
import re
from collections.abc import Iterator

from sqlalchemy import Connection, select

from regionseek_core import metadata, v1
from regionseek_core.catalog.schema import keys

_READABLE = re.compile(r"[A-Za-z0-9_@.+-]{1,64}")
_LAST_LETTER = "\U0010ffff"


def default_for(db: Connection, key: v1.Key) -> str:
    """The filter's only value, as "acme/" for {"tenant": "acme"}, or else a hash of the filter."""
    where = metadata.from_struct(key.where)
    values = [str(value) for value in where.values() if type(value) in (str, int)]
    is_readable = len(where) == len(values) == 1 and _READABLE.fullmatch(values[0])
    if is_readable and not any(overlapping(db, key, f"{values[0]}/")):
        return f"{values[0]}/"
    return f"~{hashlib.sha256(json.dumps(where).encode()).hexdigest()[:12]}/"


def overlapping(db: Connection, key: v1.Key, prefix: str) -> Iterator[v1.Key]:
    """The keys with another filter that could create one of these ids in one of this key's collections."""
    shorter = keys.c.id_prefix.in_([prefix[:length] for length in range(1, len(prefix))])
    longer = (keys.c.id_prefix >= prefix) & (keys.c.id_prefix < prefix + _LAST_LETTER)
    for other in map(v1.Key.FromString, db.scalars(select(keys.c.data).where(shorter | longer)).all()):
        apart = key.collections and other.collections and set(key.collections).isdisjoint(other.collections)
        if other.where != key.where and not apart:
            yield other
