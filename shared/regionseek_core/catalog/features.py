"""What searches and shards read of images: their features, and what a hit shows."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, select

from regionseek_core.catalog.database import chunks
from regionseek_core.catalog.images import DELETED, in_state
from regionseek_core.catalog.schema import AnyRow, features, images

_WITH_FEATURES = images.outerjoin(features, features.c.image == images.c.key)
_CARDS = select(*images.c["key", "change", "id", "metadata", "width", "height", "shown", "layout"]).where(
    images.c.key.in_(bindparam("keys", expanding=True))
)


def cards(db: Connection, keys: Sequence[int]) -> dict[int, AnyRow]:
    """What a hit shows."""
    return {row[0]: row for some in chunks(keys) for row in db.execute(_CARDS, {"keys": some}).all()}


def changes(db: Connection, collection: str, after: int, shard: int, shards: int, limit: int) -> Sequence[AnyRow]:
    """The feed that a shard follows: each changed image's present state, whose `data` is None once it is deleted."""
    query = (
        select(*images.c["key", "change", "metadata"], features.c.data)
        .select_from(_WITH_FEATURES)
        .where(images.c.collection == collection, images.c.change > after, images.c.slot % shards == shard)
        .where(images.c.shown.is_not(None) | in_state(DELETED))
    )
    return db.execute(query.order_by(images.c.change).limit(limit)).all()


def sample(db: Connection, collection: str, limit: int) -> Sequence[AnyRow]:
    """A random sample's slots and features, the same whatever order the images came in."""
    query = select(images.c.slot, features.c.data).join(features, features.c.image == images.c.key)
    return db.execute(query.where(images.c.collection == collection).order_by(images.c.slot).limit(limit)).all()
