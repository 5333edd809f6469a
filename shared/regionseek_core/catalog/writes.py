"""Every change to an image goes through an `Edit`, which numbers it and keeps the tables in step."""

import time
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from regionseek_core.catalog import absences, attributes, collections, events, garbage, image_metadata, tags, traces
from regionseek_core.catalog.absences import OVERWRITTEN, TAKEN_DOWN, VANISHED, Absence
from regionseek_core.catalog.image_events import event_of
from regionseek_core.catalog.images import COLUMNS, CONTENT, DELETED, FAILED, PENDING, READY, ImageRow, slot_of
from regionseek_core.catalog.schema import features, images
from regionseek_core.text import normalised

Columns = dict[str, Any]
_UNLEASED: Columns = {"leased_until": 0.0, "lessee": ""}
_NO_PICTURE: Columns = {
    "shown": None,
    "picture": None,
    "width": 0,
    "height": 0,
    "layout": b"",
    "digest": "",
    "pixels": "",
    "tags": None,
}
_NO_REVISION: Columns = {"revision": None, "location": "", "next_metadata": None, "reembedding": False, "error": ""}
_BLANK = _NO_PICTURE | _NO_REVISION | {"state": DELETED, "metadata": b"", "extracted": "", "sidecars": b""}
_NO_FILE: Columns = {"origin": "", "fingerprint": "", "next_digest": "", "lane": ""}
_UNQUEUED = _UNLEASED | {"accepted": 0, "accepted_at": 0.0, "bulk": False, "attempts": 0}
_NEW_ROW = _BLANK | _NO_FILE | _UNQUEUED | {"version": None, "guarded": None}
_UPDATE = update(images).where(images.c.key == bindparam("image"))


class Edit:
    """A batch of changes to one collection, at most one for each image. It holds the collection's lock."""

    def __init__(self, tx: Connection, collection: str) -> None:
        self.tx = tx
        self.collection = collections.keyed(tx, collection, lock=True)
        self._counters = {
            name: getattr(self.collection, name)
            for name in ("change", "retractions", "turnover", PENDING, READY, FAILED)
        }
        self._changes: list[tuple[ImageRow | None, Columns]] = []
        self._features: dict[str, bytes] = {}  # by id
        self._absences: list[tuple[Absence, int]] = []  # each with its image's key
        self._relabelled: list[str] = []  # pictures whose metadata a person replaces, saved searches' tags included
        self._kept_pictures: set[str | None] = set()

    @property
    def next_change(self) -> int:
        return int(self._counters["change"]) + 1

    @cached_property
    def has_absences(self) -> bool:
        return absences.any_exist(self.tx, self.collection.key)

    def accept(self, image_id: str, old: ImageRow | None, **values: Any) -> None:
        """Queue a new revision; `values` gives it and whatever else is new. The active revision stays as it is."""
        queued = {"state": PENDING, "error": "", "attempts": 0, "accepted_at": time.time()}
        self._stage(image_id, old, _UNLEASED | queued | {"accepted": self.next_change} | values)

    def activate(self, image_id: str, old: ImageRow | None, vectors: bytes | None, **values: Any) -> None:
        """Make the image ready with the active revision in `values`. Without `vectors`, it keeps its features."""
        settled = {"state": READY, "error": "", "next_metadata": None, "reembedding": False}
        self._stage(image_id, old, _UNLEASED | settled | values)
        if vectors is not None:
            self._features[image_id] = vectors

    def restore(self, image_id: str, old: ImageRow | None, content: Mapping[str, Any], vectors: bytes | None) -> None:
        """Give an id the content of an absent image. It is embedded again only if its features are missing."""
        values = dict(content)
        if vectors is None:
            values |= {"shown": None, "layout": b""}
            values["reembedding"] = content["reembedding"] or content["shown"] == content["revision"]
        else:
            self._features[image_id] = vectors
            self.note_return()
        if values["shown"] and values["state"] == READY:
            self._stage(image_id, old, _UNLEASED | values)
            self._counters["turnover"] = max(0, self._counters["turnover"] - 2)  # its leaving and return cancel out
        else:
            self.accept(image_id, old, **values | {"state": PENDING, "error": "", "bulk": True})

    def note_return(self) -> None:
        """An absent picture is searchable again, so its judgements apply, and sessions must take back its hit."""
        self._counters["retractions"] += 1

    def fail(self, old: ImageRow, error: str) -> None:
        self._stage(old.id, old, _UNLEASED | {"state": FAILED, "error": error})

    def amend(self, old: ImageRow, **values: Any) -> None:
        self._stage(values.get("id", old.id), old, values)

    def retract(self, old: ImageRow) -> None:
        """Delete the active revision alone; its replacement stays pending."""
        self._stage(old.id, old, _NO_PICTURE)

    def delete(self, image_id: str, old: ImageRow | None, **values: Any) -> None:
        """The row stays, with its version and its file's fingerprint, to tell shards and late writers."""
        self._stage(image_id, old, _BLANK | _UNQUEUED | values)

    def vanish(self, old: ImageRow) -> Absence | None:
        """Free the id of an image whose file has left, and keep the image in case the file turns up again."""
        self.delete(old.id, old, **_NO_FILE)
        return None if old.state == DELETED else self.set_aside(old, VANISHED)

    def set_aside(self, old: ImageRow, reason: str) -> Absence:
        """Remember what a folder's or bucket's image held before this batch changed it."""
        absence = absences.new(old.id, reason, remains(content_of(old), reason))
        self._absences.append((absence, old.key))
        self._kept_pictures.add(absence.content["picture"])
        return absence

    def keep_picture(self, picture: str | None) -> None:
        """The picture leaves its image, but the caller stores it elsewhere, so its judgements stay."""
        self._kept_pictures.add(picture)

    def apply(self) -> list[int]:
        """Write the batch, and return the keys of the images that it queued."""
        if not self._changes:
            return []
        tx, collection = self.tx, self.collection.key
        changed = [(old, new) for old, new in self._changes if old is not None]
        self._write_absences()
        self._write_rows(changed)
        if edited := {
            new["key"]: _filtered(new)
            for old, new in self._changes
            if _filtered(old._asdict() if old else _NEW_ROW) != _filtered(new)
        }:
            attributes.replace(tx, collection, edited)
        if stale := [
            old.key for old, new in changed if old.shown and (not new["shown"] or new["id"] in self._features)
        ]:
            tx.execute(delete(features).where(features.c.image.in_(stale)))
        if self._features:
            keys = {new["id"]: new["key"] for _, new in self._changes}
            tx.execute(insert(features), [{"image": keys[name], "data": data} for name, data in self._features.items()])
        gone = {old.picture for old, _ in changed} - {new["picture"] for _, new in changed} - self._kept_pictures
        if self.collection.name:  # a successor only mirrors what its predecessor has reported
            traces.note_gone(tx, [picture for picture in gone if picture])
            events.record(tx, self.collection, [event for change in self._changes if (event := event_of(*change))])
        tags.forget(tx, self._relabelled)
        unused = ({old.revision, old.shown} - {new["revision"], new["shown"]} for old, new in changed)
        garbage.add(tx, [token for tokens in unused for token in tokens if token])
        collections.change(tx, collection, **self._counters)
        return [new["key"] for _, new in self._changes if new["state"] == PENDING and new["accepted"] == new["change"]]

    def _write_absences(self) -> None:
        vectors: dict[int, bytes] = {}
        if keys := [key for absence, key in self._absences if absence.content["shown"]]:
            vectors = {
                row.image: row.data for row in self.tx.execute(select(features).where(features.c.image.in_(keys)))
            }
        absences.add(
            self.tx,
            self.collection.key,
            [(absence, vectors.get(key) if absence.content["shown"] else None) for absence, key in self._absences],
        )

    def _write_rows(self, changed: list[tuple[ImageRow, Columns]]) -> None:
        if added := [new for old, new in self._changes if old is None]:
            inserted = self.tx.execute(insert(images).returning(images.c.id, images.c.key), added)
            keys = {row.id: row.key for row in inserted}
            for new in added:
                new["key"] = keys[new["id"]]
        if changed:
            fixed = ("key", "collection", "slot")
            self.tx.execute(_UPDATE, [{"image": old.key} | image_metadata.without(new, fixed) for old, new in changed])

    def _stage(self, image_id: str, old: ImageRow | None, values: Columns) -> None:
        before: Columns = dict(zip(COLUMNS, old, strict=False)) if old else _NEW_ROW | {"slot": slot_of(image_id)}
        counters = self._counters
        counters["change"] += 1
        new = before | values | {"collection": self.collection.key, "id": image_id, "change": counters["change"]}
        new["composed_id"] = None if (form := normalised(image_id)) == image_id else form
        if new["version"] is None:
            new["version"] = before["version"]
        if before["picture"] and values.get("next_metadata") not in (None, before["next_metadata"]):
            self._relabelled.append(before["picture"])
        _settle_metadata(new)
        for row, step in ((before, -1), (new, 1)):
            if row["state"] != DELETED:
                counters[row["state"]] += step
        counters["turnover"] += _searched(before) != _searched(new)
        if before["shown"] and (before["shown"], _filtered(before)) != (new["shown"], _filtered(new)):
            counters["retractions"] += 1
        self._changes.append((old, new))


def content_of(row: ImageRow) -> Columns:
    return {name: getattr(row, name) for name in CONTENT}


def remains(content: Mapping[str, Any], reason: str) -> Columns:
    """What is kept of an absent image."""
    if reason == TAKEN_DOWN:
        return {**content, **_BLANK, "pixels": content["pixels"]}
    if reason == OVERWRITTEN:
        return {**content, **_NO_REVISION, "shown": None, "layout": b"", "next_digest": content["digest"]}
    return dict(content)


def is_stale(version: int | None, old: ImageRow | None) -> bool:
    """A delete wins a tie, so that a repeated add cannot undo it."""
    if version is None or old is None or old.version is None:
        return False
    return version < old.version or (version == old.version and old.state == DELETED)


def _settle_metadata(row: Columns) -> None:
    """New metadata waits for its revision only while there is an older picture that must not be shown under it."""
    withheld = image_metadata.is_withheld(row["guarded"])
    row["guarded"] = None
    if row["next_metadata"] is not None and row["shown"]:
        row["guarded"] = image_metadata.guarded(row["metadata"], row["extracted"], row["next_metadata"], withheld)
    elif row["next_metadata"] is not None:
        row.update(metadata=row["next_metadata"], extracted="", next_metadata=None)


def _filtered(row: Mapping[str, Any]) -> bytes:
    return bytes(row["guarded"] or row["metadata"])


def _searched(row: Mapping[str, Any]) -> str | None:
    return row["picture"] if row["shown"] else None
