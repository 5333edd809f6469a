"""Reading images' rows."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, func, literal_column, select, true

from regionseek_core import v1
from regionseek_core.catalog import prepared
from regionseek_core.catalog.attributes import passing
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import chunks
from regionseek_core.catalog.schema import AnyRow, attributes, features, images, mentions
from regionseek_core.errors import FailedPrecondition, NotFound
from regionseek_core.filters import EVERYTHING, Filter
from regionseek_core.limits import check_id
from regionseek_core.text import normalised


class ImageRow(NamedTuple):
    """The schema says what each column means."""

    key: int
    collection: str
    id: str
    slot: int
    change: int
    version: int | None
    state: str
    metadata: bytes
    extracted: str
    sidecars: bytes
    origin: str
    fingerprint: str
    lane: str
    revision: str | None
    location: str
    next_digest: str
    next_metadata: bytes | None
    reembedding: bool
    error: str
    shown: str | None
    picture: str | None
    width: int
    height: int
    layout: bytes
    digest: str
    pixels: str
    tags: bytes | None
    guarded: bytes | None
    accepted: int
    accepted_at: float
    bulk: bool
    attempts: int
    leased_until: float
    lessee: str
    data: bytes = b""  # its features, if they were asked for and it is searchable

    @property
    def active_revision(self) -> str:
        """The token of the blobs that go with its features. Only a searchable image has one."""
        if self.shown is None:
            why = f"it failed: {self.error}" if self.state == FAILED else "it is still pending. Call wait() first."
            raise FailedPrecondition(f"The image {self.id!r} has no regions, because {why}")
        return self.shown


COLUMNS = ImageRow._fields[:-1]
CONTENT = COLUMNS[COLUMNS.index("state") : COLUMNS.index("guarded")]
"""The columns that follow a picture when its file moves."""
ROWS = select(*images.c[COLUMNS])
FILTERED_METADATA = func.coalesce(images.c.guarded, images.c.metadata).label("metadata")
"""What filters are evaluated on."""
PENDING, READY, FAILED, DELETED = "pending", "ready", "failed", "deleted"
ANY_STATE = "any"  # stands for all but DELETED
STATES = {PENDING: v1.IMAGE_STATE_PENDING, READY: v1.IMAGE_STATE_READY, FAILED: v1.IMAGE_STATE_FAILED}
UNREAD = "The file cannot be read"  # begins the error of an image whose bytes were out of reach

_WITH_FEATURES = images.outerjoin(features, features.c.image == images.c.key)
_ROWS_WITH_FEATURES = ROWS.add_columns(func.coalesce(features.c.data, b"")).select_from(_WITH_FEATURES)
_LOOKUPS = {
    (column, with_features): query.where(
        images.c.collection == bindparam("collection"), images.c[column].in_(bindparam("ids", expanding=True))
    )
    for column in ("id", "composed_id")
    for with_features, query in ((False, ROWS), (True, _ROWS_WITH_FEATURES))
}


def typed(rows: Iterable[Sequence[Any]]) -> list[ImageRow]:
    """Convert the results of a query that starts from `ROWS`."""
    return [ImageRow(*row) for row in rows]


def distinct(rows: Iterable[ImageRow]) -> list[ImageRow]:
    """Each once, since two spellings of an id find the same row."""
    return list({row.key: row for row in rows}.values())


def slot_of(image_id: str) -> int:
    return int.from_bytes(hashlib.blake2b(image_id.encode(), digest_size=7).digest())


def in_state(state: str) -> ColumnElement[bool]:
    if state == ANY_STATE:
        return ~in_state(DELETED)
    # Spelled out, because a partial index does not match a parameter.
    return images.c.state == literal_column(f"'{state}'")


def by_ids(
    db: Connection, collection: str, ids: Sequence[str], where: Filter = EVERYTHING, with_features: bool = False
) -> dict[str, ImageRow]:
    """Those that pass the filter, deleted ones included, by the id that was asked for.

    An id is found in any Unicode normalisation, and its exact spelling comes first.
    """

    def look_up(column: str, values: Sequence[str]) -> list[ImageRow]:
        query = _LOOKUPS[column, with_features]
        if where == EVERYTHING and len(values) == 1:
            found = typed(prepared.rows(db, query, collection=collection, ids=[*values]))
            return [row._replace(reembedding=bool(row.reembedding), bulk=bool(row.bulk)) for row in found]
        if where != EVERYTHING:
            query = query.where(passing(collection, where, by_image=True))
        return [
            row for some in chunks(values) for row in typed(db.execute(query, {"collection": collection, "ids": some}))
        ]

    found = {row.id: row for row in look_up("id", ids)}
    if missing := {asked: normalised(asked) for asked in ids if asked not in found and not asked.isascii()}:
        forms = list(missing.values())
        respelled = {normalised(row.id): row for column in ("composed_id", "id") for row in look_up(column, forms)}
        found |= {asked: respelled[form] for asked, form in missing.items() if form in respelled}
    return found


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


def any_has(db: Connection, collection: str, field: str, where: Filter) -> bool:
    """Whether an image that passes the filter has this metadata field."""
    held = attributes.alias("held")
    query = select(held.c.image).join(images, images.c.key == held.c.image)
    query = query.where(held.c.collection == collection, held.c.field == field)
    return db.execute(query.where(passing(collection, where, by_image=True)).limit(1)).first() is not None


def within_reach(collection: str, where: Filter, id_prefix: str) -> ColumnElement[bool]:
    """The rows that a writer may know of. A deleted image has no metadata, so its id decides."""
    if where == EVERYTHING:
        return true()
    own_id = func.substr(images.c.id, 1, len(id_prefix)) == id_prefix
    return (in_state(DELETED) & own_id) | (~in_state(DELETED) & passing(collection, where, by_image=True))


def with_digests(db: Connection, collection: str, digests: Collection[str], where: Filter) -> list[ImageRow]:
    """The images whose files have one of these digests."""
    query = ROWS.where(images.c.collection == collection, images.c.next_digest.in_(digests), ~in_state(DELETED))
    return typed(db.execute(query.where(passing(collection, where, by_image=True))))


def being_replaced(db: Connection, collection: str, where: Filter, after: int, limit: int) -> list[ImageRow]:
    """The images whose next revision brings other metadata, in the order of their keys."""
    query = ROWS.where(images.c.collection == collection, images.c.guarded.is_not(None), images.c.key > after)
    query = query.where(passing(collection, where, by_image=True))
    return typed(db.execute(query.order_by(images.c.key).limit(limit)))


def is_judged(db: Connection, row: ImageRow) -> bool:
    """Whether a session or the feedback log refers to the image's picture."""
    return db.execute(select(mentions).where(mentions.c.picture == row.picture).limit(1)).first() is not None


def fingerprints(
    db: Connection, collection: str, origin: str, reach: ColumnElement[bool], after: str, limit: int
) -> Sequence[AnyRow]:
    chosen = (images.c.collection == collection, images.c.origin == origin, reach)
    query = select(*images.c["id", "fingerprint", "state", "error", "next_digest"]).where(*chosen, images.c.id > after)
    return db.execute(query.order_by(images.c.id).limit(limit)).all()


def changed_rows(db: Connection, collection: str, after: int, limit: int) -> Sequence[ImageRow]:
    query = ROWS.where(images.c.collection == collection, images.c.change > after)
    return typed(db.execute(query.order_by(images.c.change).limit(limit)))
