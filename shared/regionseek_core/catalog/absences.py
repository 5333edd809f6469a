"""Folders' and buckets' images that have left their ids. Each is recognised by its content when it turns up again."""

import time
import unicodedata
import uuid
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from regionseek_core.catalog import garbage, traces
from regionseek_core.catalog.database import chunks
from regionseek_core.catalog.images import CONTENT
from regionseek_core.catalog.schema import absences
from regionseek_core.file_identity import Stamp, is_folder
from regionseek_core.text import normalised

VANISHED = "vanished"  # its file left; all of it is kept
OVERWRITTEN = "overwritten"  # its file was edited; its metadata and judgements are kept, but not its picture
TAKEN_DOWN = "deleted"  # by hand; only what identifies the file is kept
KEPT_SECONDS = 30 * 86_400
_BATCH = 500


class Absence(NamedTuple):
    key: str
    id: str
    reason: str
    since: float
    content: Mapping[str, Any]  # the image's columns of `images.CONTENT`

    @property
    def digest(self) -> str:
        return str(self.content["next_digest"])

    def may_be(self, origin: str, fingerprint: str) -> bool:
        """Whether a file with its content can be this image's file.

        In another folder, that takes the modification time too, which a move keeps. Another tenant's folder or bucket
        may hold the same picture by chance.
        """
        own_origin, own_stamp = self.content["origin"], Stamp.of(self.content["fingerprint"])
        return bool(
            origin == own_origin or (is_folder(origin) and is_folder(own_origin) and own_stamp == Stamp.of(fingerprint))
        )

    def applies_to(self, image_id: str) -> bool:
        """What a filtered key left behind has no effect outside that key's ids."""
        return image_id.startswith(self.content["lane"])


_ROWS = select(*absences.c["key", "id", "reason", "since"], *absences.c[CONTENT])


def new(image_id: str, reason: str, content: Mapping[str, Any]) -> Absence:
    """An id outside its lane was given out by an unfiltered key, so its absence belongs to no lane."""
    lane = content["lane"] if image_id.startswith(content["lane"]) else ""
    return Absence(uuid.uuid4().hex, image_id, reason, time.time(), {**content, "lane": lane})


def add(tx: Connection, collection: str, added: Sequence[tuple[Absence, bytes | None]]) -> None:
    """Store each with its features."""
    rows = [
        {"key": each.key, "collection": collection, "id": each.id, "reason": each.reason, "since": each.since}
        | {"expires_at": None if each.reason == TAKEN_DOWN else each.since + KEPT_SECONDS, "features": features}
        | {"size": Stamp.of(each.content["fingerprint"]).size, **each.content}
        for each, features in added
    ]
    if rows:
        tx.execute(insert(absences), rows)


def any_exist(db: Connection, collection: str) -> bool:
    return db.scalar(select(absences.c.key).where(absences.c.collection == collection).limit(1)) is not None


def of_files(db: Connection, collection: str, digests: Collection[str], sizes: Collection[int]) -> list[Absence]:
    """Those with one of the digests, and those with one of the sizes whose digest was never known."""
    here = absences.c.collection == collection
    unhashed = _where(db, here, absences.c.next_digest == "", absences.c.size.in_(sizes))
    return _where(db, here, absences.c.next_digest.in_(set(digests) - {""})) + unhashed


def with_pixels(db: Connection, collection: str, origin: str, pixels: str) -> list[Absence]:
    return _where(db, absences.c.collection == collection, absences.c.pixels == pixels, absences.c.origin == origin)


def with_ids(db: Connection, collection: str, ids: Sequence[str]) -> list[Absence]:
    """In either Unicode form."""
    forms = list({form for asked in ids for form in (asked, normalised(asked), unicodedata.normalize("NFD", asked))})
    return [
        each
        for some in chunks(forms)
        for each in _where(db, absences.c.collection == collection, absences.c.id.in_(some))
    ]


def kept(db: Connection, collection: str, after: str) -> list[Absence]:
    """A page of those that still have metadata, in the order of their keys."""
    query = _ROWS.where(absences.c.collection == collection, absences.c.reason != TAKEN_DOWN, absences.c.key > after)
    return [_absence(row) for row in db.execute(query.order_by(absences.c.key).limit(_BATCH))]


def features_of(db: Connection, keys: Collection[str]) -> dict[str, bytes | None]:
    query = select(*absences.c["key", "features"]).where(absences.c.key.in_(keys))
    return {row.key: row.features for row in db.execute(query)}


def change(tx: Connection, key: str, **values: Any) -> None:
    tx.execute(update(absences).where(absences.c.key == key), values)


def remove(tx: Connection, removed: Collection[Absence], for_good: bool) -> None:
    """Blobs that nothing else uses go too. Unless the pictures have returned, so do their judgements."""
    if not removed:
        return
    tx.execute(delete(absences).where(absences.c.key.in_([each.key for each in removed])))
    garbage.add(tx, {token for each in removed for name in ("revision", "shown") if (token := each.content[name])})
    if for_good and (pictures := [each.content["picture"] for each in removed if each.content["picture"]]):
        traces.note_gone(tx, pictures)


def expired(db: Connection) -> dict[str, list[str]]:
    """The keys of some that have been kept long enough, by collection."""
    found: dict[str, list[str]] = {}
    query = select(*absences.c["collection", "key"]).where(absences.c.expires_at < time.time()).limit(_BATCH)
    for collection, key in db.execute(query):
        found.setdefault(collection, []).append(key)
    return found


def with_keys(db: Connection, keys: Collection[str]) -> list[Absence]:
    return _where(db, absences.c.key.in_(keys))


def move(tx: Connection, collection: str, successor: str) -> None:
    """Hand them to a reindexed collection, which cannot use their features."""
    tx.execute(update(absences).where(absences.c.collection == collection).values(collection=successor, features=None))


def _where(db: Connection, *conditions: ColumnElement[bool]) -> list[Absence]:
    """The newest first."""
    return sorted(map(_absence, db.execute(_ROWS.where(*conditions))), key=lambda each: -each.since)


def _absence(row: Sequence[Any]) -> Absence:
    key, image_id, reason, since, *content = row
    return Absence(key, image_id, reason, since, dict(zip(CONTENT, content, strict=True)))
