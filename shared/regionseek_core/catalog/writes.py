"""Every change to an image goes through an `Edit`, which numbers it and keeps the tables in step."""

import time
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, update

from regionseek_core import metadata
from regionseek_core.catalog import attributes, collections, garbage, traces
from regionseek_core.catalog.images import DELETED, FAILED, PENDING, READY, ImageRow, slot_of
from regionseek_core.catalog.schema import features, images
from regionseek_core.errors import InvalidArgument

_UNLEASED = {"leased_until": 0.0, "lessee": ""}
_BLANK = _UNLEASED | {
    "state": DELETED,
    "metadata": b"",
    "extracted": "",
    "revision": None,
    "location": "",
    "error": "",
    "accepted": 0,
    "accepted_at": 0.0,
    "bulk": False,
    "attempts": 0,
    "shown": None,
    "picture": None,
    "width": 0,
    "height": 0,
    "layout": b"",
    "digest": "",
}
_UPDATE = update(images).where(images.c.key == bindparam("image"))


class Edit:
    """A batch of changes to one collection, at most one for each image. It holds the collection's lock."""

    def __init__(self, tx: Connection, collection: str) -> None:
        self._tx = tx
        self.collection = collections.keyed(tx, collection, lock=True)
        self._counters = {
            name: getattr(self.collection, name)
            for name in ("change", "retractions", "turnover", PENDING, READY, FAILED)
        }
        self._changes: list[tuple[ImageRow | None, dict[str, Any]]] = []
        self._features: dict[int, bytes] = {}

    def accept(self, image_id: str, old: ImageRow | None, **values: Any) -> None:
        """Queue a new revision; `values` gives it and whatever else is new. The old picture stays shown."""
        queued = {"state": PENDING, "error": "", "attempts": 0, "accepted_at": time.time()}
        self._stage(image_id, old, _UNLEASED | queued | {"accepted": self._counters["change"] + 1} | values)

    def show(
        self,
        old: ImageRow,
        width: int,
        height: int,
        layout: bytes,
        vectors: bytes,
        digest: str,
        extracted: Mapping[str, Any],
    ) -> None:
        values = {"state": READY, "shown": old.revision, "width": width, "height": height, "layout": layout}
        # While a collection is being reindexed, a row names its picture before it has an active revision.
        values["picture"] = old.picture if old.picture and old.shown in (None, old.revision) else old.revision
        self._stage(old.id, old, _UNLEASED | values | {"digest": digest} | _with_extracted(old, extracted))
        self._features[old.key] = vectors

    def keep(self, old: ImageRow) -> None:
        """The file was touched, and holds the picture that is shown already."""
        self._stage(old.id, old, _UNLEASED | {"state": READY, "revision": old.shown})

    def fail(self, old: ImageRow, error: str) -> None:
        self._stage(old.id, old, _UNLEASED | {"state": FAILED, "error": error})

    def amend(self, old: ImageRow, **values: Any) -> None:
        self._stage(old.id, old, values)

    def delete(self, image_id: str, old: ImageRow | None, **values: Any) -> None:
        """The row stays, with its version, to tell shards and late writers."""
        self._stage(image_id, old, _BLANK | values)

    def apply(self) -> list[int]:
        """Write the batch, and return the keys of the images that it queued."""
        if not self._changes:
            return []
        tx, collection = self._tx, self.collection.key
        if added := [new for old, new in self._changes if old is None]:
            keys = {row.id: row.key for row in tx.execute(insert(images).returning(images.c.id, images.c.key), added)}
            for new in added:
                new["key"] = keys[new["id"]]
        if changed := [(old, new) for old, new in self._changes if old is not None]:
            tx.execute(
                _UPDATE,
                [{"image": old.key} | _without(new, "key", "collection", "id", "slot", "data") for old, new in changed],
            )
        if edited := {
            new["key"]: new["metadata"] for old, new in self._changes if _metadata_of(old) != new["metadata"]
        }:
            attributes.replace(tx, collection, edited)
        if stale := [
            old.key for old, new in changed if old.shown and (old.shown != new["shown"] or old.key in self._features)
        ]:
            tx.execute(delete(features).where(features.c.image.in_(stale)))
        if self._features:
            tx.execute(insert(features), [{"image": key, "data": data} for key, data in self._features.items()])
        if deleted := [old.picture for old, new in changed if old.picture and old.picture != new["picture"]]:
            traces.note_gone(tx, deleted)
        unused = ({old.revision, old.shown} - {new["revision"], new["shown"], None} for old, new in changed)
        garbage.add(tx, [token for tokens in unused for token in tokens])
        collections.change(tx, collection, **self._counters)
        return [new["key"] for _, new in self._changes if new["state"] == PENDING and new["accepted"] == new["change"]]

    def _stage(self, image_id: str, old: ImageRow | None, values: dict[str, Any]) -> None:
        before: dict[str, Any] = old._asdict() if old else _BLANK | {"version": None, "origin": "", "fingerprint": ""}
        counters = self._counters
        counters["change"] += 1
        identity = {"collection": self.collection.key, "id": image_id, "slot": slot_of(image_id)}
        new = before | values | identity | {"change": counters["change"]}
        if new["version"] is None:
            new["version"] = before["version"]
        for row, step in ((before, -1), (new, 1)):
            if row["state"] != DELETED:
                counters[row["state"]] += step
        counters["turnover"] += before["shown"] != new["shown"]
        if before["shown"] and (before["shown"], before["metadata"]) != (new["shown"], new["metadata"]):
            counters["retractions"] += 1
        self._changes.append((old, new))


def is_stale(version: int | None, old: ImageRow | None) -> bool:
    """A delete wins a tie, so that a repeated add cannot undo it."""
    if version is None or old is None or old.version is None:
        return False
    return version < old.version or (version == old.version and old.state == DELETED)


def _with_extracted(old: ImageRow, extracted: Mapping[str, Any]) -> dict[str, Any]:
    """What a file says of itself replaces what the last file said, and never what the user set."""
    if not extracted and not old.extracted:
        return {}
    own = _without(metadata.from_bytes(old.metadata), *old.extracted.split())
    taken = _without(extracted, *own)
    try:
        return {"metadata": metadata.to_bytes(own | taken), "extracted": " ".join(taken)}
    except InvalidArgument:  # the user's own metadata leaves no room
        return {"metadata": metadata.to_bytes(own), "extracted": ""}


def _metadata_of(row: ImageRow | None) -> bytes:
    return row.metadata if row else b""


def _without(values: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}
