"""Changes to images that need no new picture: metadata, deletes and retries."""

from collections.abc import Callable, Sequence

from regionseek_core import filters, limits, metadata, v1
from regionseek_core.catalog import collections, images
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import DELETED, FAILED, ImageRow
from regionseek_core.catalog.writes import Edit, is_stale
from regionseek_core.errors import InvalidArgument
from regionseek_core.storage.bus import COLLECTION_CHANGED, Bus
from regionseek_services.ingestion.accepting import check_in_scope, version_of
from regionseek_services.runtime.queueing import announce


class Amender:
    def __init__(self, catalog: Database, bus: Bus) -> None:
        self._catalog, self._bus = catalog, bus

    def update_metadata(
        self, collection: CollectionRow, request: v1.UpdateMetadataRequest, scope: filters.Filter
    ) -> v1.WriteResult:
        limits.check_id(request.id)
        version, changed = version_of(request), metadata.from_struct(request.set)
        if both := sorted(changed.keys() & set(request.remove)):
            raise InvalidArgument(f"{both[0]!r} is both set and removed: choose one.")
        with self._catalog.write() as tx:
            edit = Edit(tx, collection.key)
            if is_stale(version, images.by_ids(tx, collection.key, [request.id], scope).get(request.id)):
                return v1.WriteResult(id=request.id, outcome=v1.OUTCOME_IGNORED)
            [old] = images.existing(tx, collection, [request.id], scope)
            touched = changed.keys() | request.remove
            values = {name: value for name, value in metadata.from_bytes(old.metadata).items() if name not in touched}
            check_in_scope(values | changed, scope)
            extracted = " ".join(name for name in old.extracted.split() if name not in touched)
            edit.amend(old, metadata=metadata.to_bytes(values | changed), extracted=extracted, version=version)
            edit.apply()
        self._bus.publish(COLLECTION_CHANGED, collection.key)
        return v1.WriteResult(id=request.id, outcome=v1.OUTCOME_APPLIED)

    def delete(self, collection: CollectionRow, request: v1.DeleteImagesRequest, scope: filters.Filter) -> int:
        """With a filter in the request, `scope` includes it."""
        if bool(request.ids) == bool(request.where.fields):
            raise InvalidArgument("Give either ids or a filter with a condition. To delete all, delete the collection.")
        version = version_of(request)
        # A file that is still in its folder keeps its fingerprint, so that following the folder does not bring it back.
        left = {"origin": "", "fingerprint": ""} if request.origin else {}

        def remove(edit: Edit, row: ImageRow) -> bool:
            if is_stale(version, row) or request.origin not in ("", row.origin):
                return False
            edit.delete(row.id, row, version=version, **left)
            return row.state != DELETED

        if request.where.fields:
            count = sum(self._each_passing(collection, state, scope, remove) for state in images.STATES)
        else:
            count = self._delete_named(collection, request, scope, remove)
        self._bus.publish(COLLECTION_CHANGED, collection.key)
        return count

    def retry(self, collection: CollectionRow, ids: Sequence[str], scope: filters.Filter) -> int:
        def queue(edit: Edit, row: ImageRow) -> bool:
            if row.state == FAILED:
                edit.accept(row.id, row, bulk=True)
            return row.state == FAILED

        if not ids:
            return self._each_passing(collection, FAILED, scope, queue)
        limits.check_count(ids, limits.MAX_BATCH, "ids")
        with self._catalog.write() as tx:
            edit = Edit(tx, collection.key)
            count = sum(queue(edit, row) for row in images.existing(tx, collection, list(set(ids)), scope))
            queued = edit.apply()
        announce(self._bus, queued, bulk=True)
        return count

    def _delete_named(
        self,
        collection: CollectionRow,
        request: v1.DeleteImagesRequest,
        scope: filters.Filter,
        remove: Callable[[Edit, ImageRow], bool],
    ) -> int:
        limits.check_count(request.ids, limits.MAX_BATCH, "ids")
        ids, version = list(dict.fromkeys(request.ids)), version_of(request)
        for image_id in ids:
            limits.check_id(image_id)
        with self._catalog.write() as tx:
            edit = Edit(tx, collection.key)
            if version is None and not request.missing_ok:
                images.existing(tx, collection, ids, scope)
            stored, visible = images.by_ids(tx, collection.key, ids), images.by_ids(tx, collection.key, ids, scope)
            count = sum(remove(edit, row) for row in stored.values() if row.id in visible or row.state == DELETED)
            for image_id in ids:
                if version is not None and image_id not in stored:
                    edit.delete(image_id, None, version=version)
            edit.apply()
        return count

    def _each_passing(
        self,
        collection: CollectionRow,
        state: str,
        where: filters.Filter,
        change: Callable[[Edit, ImageRow], bool],
    ) -> int:
        """Change them a batch at a time, so that other writers are not shut out."""
        count, after = 0, ""
        while True:
            with self._catalog.read() as db:
                collections.keyed(db, collection.key)  # or a replaced collection, being emptied, would look finished
                ids = [row.id for row in images.page(db, collection.key, state, where, after, limits.MAX_BATCH)]
            if not ids:
                return count
            with self._catalog.write() as tx:
                edit = Edit(tx, collection.key)
                count += sum(change(edit, row) for row in images.by_ids(tx, collection.key, ids, where).values())
                queued = edit.apply()
            announce(self._bus, queued, bulk=True)
            after = ids[-1]
