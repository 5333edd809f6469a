"""Changes to images that need no new picture: metadata and retries."""

from collections.abc import Sequence

from regionseek_core import limits, metadata, v1
from regionseek_core.catalog import images
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import FAILED, ImageRow
from regionseek_core.catalog.writes import Edit, is_stale
from regionseek_core.metadata_updates import check_update, updated
from regionseek_core.storage.bus import COLLECTION_CHANGED, Bus
from regionseek_services.ingestion.accepting import version_of
from regionseek_services.ingestion.batches import change_passing
from regionseek_services.ingestion.writer import Writer
from regionseek_services.runtime.queueing import announce


class Amender:
    def __init__(self, catalog: Database, bus: Bus) -> None:
        self._catalog, self._bus = catalog, bus

    def update_metadata(
        self, collection: CollectionRow, request: v1.UpdateMetadataRequest, writer: Writer
    ) -> v1.WriteResult:
        """The update applies both to the searched picture and to a replacement that is on its way."""
        limits.check_id(request.id)
        version, changed = version_of(request), metadata.from_struct(request.set)
        check_update(changed, request.remove)

        def applied(stored: bytes) -> bytes:
            before = metadata.from_bytes(stored)
            after = updated(before, changed, request.remove)
            serialised = metadata.to_bytes(after)
            writer.check_metadata(after, before)
            return serialised

        with self._catalog.write(collection.key) as tx:
            edit = Edit(tx, collection.key)
            if is_stale(version, writer.rows(tx, collection.key, [request.id])[0].get(request.id)):
                return v1.WriteResult(id=request.id, outcome=v1.OUTCOME_IGNORED)
            [old] = images.existing(tx, collection, [request.id], writer.scope)
            extracted = " ".join(name for name in old.extracted.split() if name not in (*changed, *request.remove))
            coming = None if old.next_metadata is None else applied(old.next_metadata)
            edit.amend(old, metadata=applied(old.metadata), next_metadata=coming, extracted=extracted, version=version)
            edit.apply()
        self._bus.publish(COLLECTION_CHANGED, collection.key)
        return v1.WriteResult(id=request.id, outcome=v1.OUTCOME_APPLIED)

    def retry(self, collection: CollectionRow, ids: Sequence[str], writer: Writer) -> int:
        if not ids:
            return change_passing(self._catalog, self._bus, collection.key, FAILED, writer.scope, _queue_failed)
        limits.check_count(ids, limits.MAX_BATCH, "ids")
        with self._catalog.write(collection.key) as tx:
            edit = Edit(tx, collection.key)
            count = _queue_failed(edit, images.distinct(images.existing(tx, collection, ids, writer.scope)))
            queued = edit.apply()
        announce(self._bus, queued, bulk=True)
        return count


def _queue_failed(edit: Edit, rows: list[ImageRow]) -> int:
    failed = [row for row in rows if row.state == FAILED]
    for row in failed:
        edit.accept(row.id, row, bulk=True)
    return len(failed)
