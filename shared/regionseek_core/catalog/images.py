"""Reading images' rows."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, func, literal_column, select

from regionseek_core import v1
from regionseek_core.catalog.attributes import passing
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import chunks
from regionseek_core.catalog.schema import AnyRow, features, images
from regionseek_core.errors import FailedPrecondition, NotFound
from regionseek_core.filters import EVERYTHING, Filter
from regionseek_core.limits import check_id


class ImageRow(NamedTuple):
    """The schema says what each column means."""

    key: int
    collection: str
    id: str
    slot: int
    state: str
    change: int
    version: int | None
    metadata: bytes
    extracted: str
    origin: str
    fingerprint: str
    revision: str | None
    location: str
    error: str
    accepted: int
    accepted_at: float
    bulk: bool
    attempts: int
    leased_until: float
    lessee: str
    shown: str | None
    picture: str | None
    width: int
    height: int
    layout: bytes
    digest: str
    data: bytes = b""  # its features, if they were asked for and it is searchable

    @property
    def active_revision(self) -> str:
        """The token of the blobs that go with its features. Only a searchable image has one."""
        if self.shown is None:
            why = f"it failed: {self.error}" if self.state == FAILED else "it is still pending. Call wait() first."
            raise FailedPrecondition(f"The image {self.id!r} has no regions, because {why}")
        return self.shown


COLUMNS = ImageRow._fields[:-1]
ROWS = select(*images.c[COLUMNS])
PENDING, READY, FAILED, DELETED = "pending", "ready", "failed", "deleted"
STATES = {PENDING: v1.IMAGE_STATE_PENDING, READY: v1.IMAGE_STATE_READY, FAILED: v1.IMAGE_STATE_FAILED}
UNREAD = "The file cannot be read"  # begins the error of an image whose bytes were out of reach

_WITH_FEATURES = images.outerjoin(features, features.c.image == images.c.key)
_NAMED = (images.c.collection == bindparam("collection"), images.c.id.in_(bindparam("ids", expanding=True)))
_BY_IDS = ROWS.where(*_NAMED)
_BY_IDS_WITH_FEATURES = ROWS.add_columns(func.coalesce(features.c.data, b"")).select_from(_WITH_FEATURES).where(*_NAMED)


def typed(rows: Iterable[AnyRow]) -> list[ImageRow]:
    """Convert the results of a query that starts from `ROWS`."""
    return [ImageRow(*row) for row in rows]


def slot_of(image_id: str) -> int:
    return int.from_bytes(hashlib.blake2b(image_id.encode(), digest_size=7).digest())


def in_state(state: str) -> ColumnElement[bool]:
    # Spelled out, because a partial index does not match a parameter.
    return images.c.state == literal_column(f"'{state}'")


def by_ids(
    db: Connection, collection: str, ids: Sequence[str], where: Filter = EVERYTHING, with_features: bool = False
) -> dict[str, ImageRow]:
    """Those that pass the filter, deleted ones included."""
    query = _BY_IDS_WITH_FEATURES if with_features else _BY_IDS
    if where != EVERYTHING:
        query = query.where(passing(collection, where, by_image=True))
    found = (db.execute(query, {"collection": collection, "ids": some}) for some in chunks(ids))
    return {row.id: row for rows in found for row in typed(rows)}


def existing(
    db: Connection, collection: CollectionRow, ids: Sequence[str], where: Filter, with_features: bool = False
) -> list[ImageRow]:
    """One row for each id. An image outside the filter is as unknown as one that was never added."""
    for image_id in ids:
        check_id(image_id)
    found = by_ids(db, collection.key, ids, where, with_features)
    for image_id in ids:
        if image_id not in found or found[image_id].state == DELETED:
            raise NotFound(
                f"There is no image {image_id!r} in the collection {collection.name!r}. List its images to see their "
                "ids; a folder's are paths within it."
            )
    return [found[image_id] for image_id in ids]


def searchable(
    db: Connection, collection: CollectionRow, ids: Sequence[str], where: Filter, with_features: bool = False
) -> list[ImageRow]:
    rows = existing(db, collection, ids, where, with_features)
    for row in rows:
        _ = row.active_revision
    return rows


def page(db: Connection, collection: str, state: str, where: Filter, after: str, limit: int) -> Sequence[ImageRow]:
    chosen = (images.c.collection == collection, in_state(state), passing(collection, where, by_image=True))
    return typed(db.execute(ROWS.where(*chosen, images.c.id > after).order_by(images.c.id).limit(limit)))


def count(db: Connection, collection: CollectionRow, state: str, where: Filter) -> int:
    if where == EVERYTHING:
        return getattr(collection, state)
    chosen = (images.c.collection == collection.key, in_state(state), passing(collection.key, where))
    return db.execute(select(func.count()).select_from(images).where(*chosen)).scalar_one()


def fingerprints(
    db: Connection, collection: str, origin: str, where: Filter, after: str, limit: int
) -> Sequence[AnyRow]:
    chosen = (images.c.collection == collection, images.c.origin == origin, passing(collection, where, by_image=True))
    query = select(*images.c["id", "fingerprint", "state", "error"]).where(*chosen, images.c.id > after)
    return db.execute(query.order_by(images.c.id).limit(limit)).all()


def changed_rows(db: Connection, collection: str, after: int, limit: int) -> Sequence[ImageRow]:
    query = ROWS.where(images.c.collection == collection, images.c.change > after)
    return typed(db.execute(query.order_by(images.c.change).limit(limit)))
