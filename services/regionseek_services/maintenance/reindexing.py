"""Building a collection's successor under another profile, and switching over to it."""

from contextlib import suppress

from sqlalchemy import Connection

from regionseek_core.catalog import (
    absences,
    codebooks,
    collections,
    events,
    folders,
    images,
    saved_searches,
    sessions,
    sources,
)
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import CONTENT, DELETED, FAILED, PENDING, ImageRow
from regionseek_core.catalog.writes import Edit
from regionseek_core.errors import NotFound
from regionseek_core.filters import EVERYTHING
from regionseek_core.limits import MAX_BATCH
from regionseek_core.storage.bus import Bus
from regionseek_services.runtime import originals
from regionseek_services.runtime.codebook_schedule import is_due
from regionseek_services.runtime.queueing import announce

_OF_THE_FILE = ("version", "origin", "fingerprint", "next_digest", "lane")
_OF_THE_PICTURE = ("metadata", "extracted", "sidecars", "tags", "picture", "width", "height", "digest", "pixels")
_OF_THE_PROFILE = ("shown", "layout")


def advance(catalog: Database, bus: Bus, max_backlog: int) -> None:
    with catalog.read() as db:
        successors = collections.successors(db)
    for successor in successors:
        if successor.succeeds and successor.pending < max_backlog:
            with suppress(NotFound):
                with catalog.write(successor.succeeds) as tx:
                    queued = _step(tx, successor.succeeds, successor.key)
                announce(bus, queued, bulk=True)


def _step(tx: Connection, old_key: str, new_key: str) -> list[int]:
    """Take over some changes, and switch if that leaves nothing to wait for. Returns the keys that it queued."""
    old, edit = collections.keyed(tx, old_key, lock=True), Edit(tx, new_key)
    rows = images.changed_rows(tx, old.key, edit.collection.copied, MAX_BATCH)
    twins = images.by_ids(tx, new_key, [row.id for row in rows])
    for row in rows:
        _mirror(edit, row, twins.get(row.id))
    queued = edit.apply()
    if rows:
        collections.change(tx, new_key, copied=rows[-1].change)
    new, job = collections.keyed(tx, new_key), codebooks.job(tx, new_key)
    if len(rows) == MAX_BATCH or new.pending or is_due(new) or (job and job.state in codebooks.UNFINISHED):
        return queued
    return _switch(tx, old, new)


def _mirror(edit: Edit, row: ImageRow, twin: ImageRow | None) -> None:
    """The successor follows what is searched; a revision that is not yet waits for the switch."""
    carried = {name: getattr(row, name) for name in _OF_THE_FILE}
    if row.shown is None:
        if row.state == DELETED or (twin and twin.state != DELETED):
            edit.delete(row.id, twin, **carried)
        return
    carried |= {name: getattr(row, name) for name in _OF_THE_PICTURE}
    carried["location"] = row.location if row.revision == row.shown else originals.UPLOADED
    if twin and twin.revision == row.shown:
        edit.amend(twin, id=row.id, **carried)
    else:  # what the twin showed before must not appear under this image's metadata
        edit.accept(row.id, twin, **carried, revision=row.shown, reembedding=True, shown=None, layout=b"", bulk=True)


def _switch(tx: Connection, old: CollectionRow, new: CollectionRow) -> list[int]:
    queued = []
    for state in (PENDING, FAILED):
        after = ""
        while rows := images.page(tx, old.key, state, EVERYTHING, after, MAX_BATCH):
            edit, twins = Edit(tx, new.key), images.by_ids(tx, new.key, [row.id for row in rows])
            for row in rows:
                kept = (name for name in (*CONTENT, "version", "bulk", "guarded") if name not in _OF_THE_PROFILE)
                edit.accept(row.id, twins.get(row.id), **{name: getattr(row, name) for name in kept})
            queued += edit.apply()
            after = rows[-1].id
    for table in (sources, folders, absences, events, saved_searches):
        table.move(tx, old.key, new.key)
    sessions.move(tx, old.key, new.key)
    collections.drop(tx, old.key)
    collections.change(tx, new.key, name=old.name, id=old.id)
    return queued
