"""Changing all the images that pass a filter."""

from collections.abc import Callable

from regionseek_core import filters, limits
from regionseek_core.catalog import collections, images
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import ImageRow
from regionseek_core.catalog.writes import Edit
from regionseek_core.storage.bus import Bus
from regionseek_services.runtime.queueing import announce

Change = Callable[[Edit, list[ImageRow]], int]
"""Stages its changes to some rows, and returns how many images it changed."""


def change_passing(
    catalog: Database, bus: Bus, collection: str, state: str, where: filters.Filter, change: Change
) -> int:
    """A batch at a time, so that other writers are not shut out."""
    count, after = 0, ""
    while True:
        with catalog.read() as db:
            collections.keyed(db, collection)  # or a replaced collection, being emptied, would look finished
            ids = [row.id for row in images.page(db, collection, state, where, after, limits.MAX_BATCH)]
        if not ids:
            return count
        with catalog.write(collection) as tx:
            edit = Edit(tx, collection)
            count += change(edit, images.distinct(images.by_ids(tx, collection, ids, where).values()))
            queued = edit.apply()
        announce(bus, queued, bulk=True)
        after = ids[-1]
