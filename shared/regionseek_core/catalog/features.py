"""What searches and shards read of images: their embeddings, and what a hit shows."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from regionseek_core import metadata, v1
from regionseek_core.catalog import prepared
from regionseek_core.catalog.attributes import passing
from regionseek_core.catalog.database import chunks
from regionseek_core.catalog.images import DELETED, FILTERED_METADATA, READY, in_state
from regionseek_core.catalog.schema import AnyRow, features, images
from regionseek_core.filters import EVERYTHING, Filter
from regionseek_core.text import normalised


class Card(NamedTuple):
    """What a hit shows of a searchable image."""

    key: int
    change: int
    id: str
    metadata: bytes
    width: int
    height: int
    shown: str  # its active revision
    picture: str
    layout: bytes


class Changed(NamedTuple):
    key: int
    change: int
    metadata: bytes  # all that filters can test, including the fields that start with $
    shown: str | None  # its active revision, whose embedding never changes; None once it is deleted


_CARDS = select(*images.c[Card._fields]).where(images.c.shown.is_not(None))
_CARDS_BY_KEY = _CARDS.where(images.c.key.in_(bindparam("keys", expanding=True)))
_CARDS_BY_PICTURE = _CARDS.where(images.c.picture.in_(bindparam("pictures", expanding=True)))
_EMBEDDINGS = select(features).where(features.c.image.in_(bindparam("keys", expanding=True)))


def cards(db: Connection, keys: Sequence[int]) -> dict[int, Card]:
    found = (prepared.rows(db, _CARDS_BY_KEY, keys=[*some]) for some in chunks(keys))
    return {row[0]: Card._make(row) for rows in found for row in rows}


def cards_of_pictures(
    db: Connection, collection: str, pictures: Sequence[str], where: Filter = EVERYTHING
) -> dict[str, Card]:
    """By picture token, for those that are searchable and pass the filter."""
    # The concatenation keeps SQLite from walking the whole collection's index instead of the pictures'.
    query = _CARDS_BY_PICTURE.where(images.c.collection + "" == collection)
    if where != EVERYTHING:
        query = query.where(passing(collection, where, by_image=True))
    found = (Card._make(row) for some in chunks(pictures) for row in db.execute(query, {"pictures": some}).all())
    return {card.picture: card for card in found}


def missing_pictures(db: Connection, pictures: Sequence[str]) -> list[str]:
    """The tokens that no row holds any longer."""
    return list(set(pictures) - set(db.scalars(select(images.c.picture).where(images.c.picture.in_(pictures)))))


def embeddings(db: Connection, keys: Sequence[int]) -> dict[int, bytes]:
    return {key: data for some in chunks(keys) for key, data in prepared.rows(db, _EMBEDDINGS, keys=[*some])}


def changes(db: Connection, collection: str, after: int, shard: int, shards: int, limit: int) -> list[Changed]:
    """The feed that a shard follows: the present state of each image that has changed."""
    query = (
        select(*images.c["key", "change", "state", "id", "width", "height", "shown"], FILTERED_METADATA)
        .where(images.c.collection == collection, images.c.change > after, images.c.slot % shards == shard)
        .where(images.c.shown.is_not(None) | in_state(DELETED))
    )
    return [*map(_changed, db.execute(query.order_by(images.c.change).limit(limit)))]


def _changed(row: AnyRow) -> Changed:
    own = v1.Struct()
    own.update(metadata.properties(row.id, row.width, row.height))
    if normalised(row.id) != row.id:
        own[metadata.DECOMPOSED] = True
    if row.state != READY:
        own[metadata.UNREADY] = True
    return Changed(
        row.key, row.change, row.metadata + own.SerializeToString(), row.shown
    )  # the two parse as one Struct


def sample(db: Connection, collection: str, limit: int) -> Sequence[tuple[int, bytes]]:
    """A random sample's slots and embeddings, the same whatever order the images came in."""
    query = select(images.c.key, images.c.slot).where(images.c.collection == collection, images.c.shown.is_not(None))
    rows = db.execute(query.order_by(images.c.slot).limit(limit)).all()
    stored = embeddings(db, [key for key, _ in rows])
    return [(slot, stored[key]) for key, slot in rows if key in stored]
