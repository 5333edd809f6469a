"""Changes to images that need no new picture: metadata and retries."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from regionseek_core import filters, limits, metadata, v1
from regionseek_core.catalog import image_metadata, images, tags
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import ANY_STATE, DELETED, FAILED, ImageRow
from regionseek_core.catalog.writes import Edit, is_stale
from regionseek_core.errors import InvalidArgument, PermissionDenied
from regionseek_core.filter_forms import refuse_vacuous
from regionseek_core.metadata_updates import Update
from regionseek_core.storage.bus import COLLECTION_CHANGED, Bus
from regionseek_core.text import normalised
from regionseek_services.ingestion.accepting import version_of
from regionseek_services.ingestion.batches import change_passing
from regionseek_services.ingestion.writer import Writer, satisfies
from regionseek_services.runtime.queueing import announce

_TO_UPDATE_ALL = 'To update all, give the filter {"$id": {"$exists": true}}.'


class Amender:
    def __init__(self, catalog: Database, bus: Bus) -> None:
        self._catalog, self._bus = catalog, bus

    def update_metadata(
        self, collection: CollectionRow, request: v1.UpdateMetadataRequest, writer: Writer
    ) -> v1.WriteResult:
        count = self._update_ids(collection, {request.id: _update_of(request)}, _Sender(writer, version_of(request)))
        return v1.WriteResult(id=request.id, outcome=v1.OUTCOME_APPLIED if count else v1.OUTCOME_IGNORED)

    def update_images(self, collection: CollectionRow, request: v1.UpdateImagesRequest, writer: Writer) -> int:
        if sum(map(bool, (request.ids, request.where.fields, request.updates))) != 1:
            raise InvalidArgument(f"Give either ids, a filter with a condition, or updates. {_TO_UPDATE_ALL}")
        update, sender = _update_of(request), _Sender(writer, version_of(request))
        if request.where.fields:
            return self._update_passing(collection, filters.parse(request.where), update, sender)
        limits.check_count(request.ids or request.updates, limits.MAX_BATCH, "ids")
        if request.updates and update.names:
            raise InvalidArgument("With updates, each image's changes go in its own `set`.")
        updates = dict.fromkeys(request.ids, update) or _own_updates(request.updates)
        return self._update_ids(collection, updates, sender, request.missing_ok)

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

    def _update_ids(
        self, collection: CollectionRow, updates: dict[str, Update], sender: _Sender, missing_ok: bool = False
    ) -> int:
        """All of them, or after an error none."""
        for image_id in updates:
            limits.check_id(image_id)
        with self._catalog.write(collection.key) as tx:
            edit = Edit(tx, collection.key)
            stored, _ = sender.writer.rows(tx, collection.key, list(updates))
            current = [each for each in updates if not is_stale(sender.version, stored.get(each))]
            living = {each: stored[each] for each in current if each in stored and stored[each].state != DELETED}
            if not missing_ok:  # this raises NotFound for any of the others
                images.existing(tx, collection, [each for each in current if each not in living], sender.writer.scope)
            changes = {row.key: (row, updates[each]) for each, row in living.items()}
            _stage_updates(edit, list(changes.values()), sender)
            edit.apply()
        self._bus.publish(COLLECTION_CHANGED, collection.key)
        return len(changes)

    def _update_passing(self, collection: CollectionRow, where: filters.Filter, update: Update, sender: _Sender) -> int:
        """A batch at a time. Repeating an update changes nothing more, so one that was cut short can be sent again."""
        refuse_vacuous(where, _TO_UPDATE_ALL)
        done = 0

        def change(edit: Edit, rows: list[ImageRow]) -> int:
            nonlocal done
            current = [row for row in rows if row.state != DELETED and not is_stale(sender.version, row)]
            _stage_updates(edit, [(row, update) for row in current], sender, where)
            done += len(current)
            return len(current)

        chosen = filters.Combination("$and", (sender.writer.scope, image_metadata.on_either(where)))
        try:
            return change_passing(self._catalog, self._bus, collection.key, ANY_STATE, chosen, change)
        except (InvalidArgument, PermissionDenied) as error:
            earlier = f"{done:,} images with earlier ids were updated" if done else "No image was updated"
            raise type(error)(f"{error} {earlier}.") from None
        finally:
            self._bus.publish(COLLECTION_CHANGED, collection.key)


class _Sender(NamedTuple):
    writer: Writer
    version: int | None


def _stage_updates(
    edit: Edit,
    updates: Sequence[tuple[ImageRow, Update]],
    sender: _Sender,
    where: filters.Filter = filters.EVERYTHING,
) -> None:
    """Every metadata update that a user sends passes through here, a batch at a time.

    It applies to the searched picture and to a replacement that is on its way, each if it passes the filter.
    """
    tags.note_edits(edit.tx, {row.picture: update for row, update in updates if row.picture})
    for row, update in updates:
        present, coming = True, row.next_metadata is not None
        if row.guarded and where != filters.EVERYTHING:
            both, own = metadata.from_bytes(row.guarded), metadata.properties(row.id, row.width, row.height)
            present, coming = satisfies(where, both | own), satisfies(where, both[image_metadata.NEXT] | own)
        values: dict[str, object] = {} if sender.version is None else {"version": sender.version}
        if present:
            edited = {name.partition(".")[0] for name in update.names}  # these become the user's own
            values["extracted"] = " ".join(name for name in row.extracted.split() if name not in edited)
            values["metadata"] = _applied(update, row.id, row.metadata, sender.writer)
        if coming:
            values["next_metadata"] = _applied(update, row.id, row.next_metadata or b"", sender.writer)
        if any(getattr(row, name) != value for name, value in values.items()):
            edit.amend(row, **values)


def _applied(update: Update, image_id: str, stored: bytes, writer: Writer) -> bytes:
    before = metadata.from_bytes(stored)
    try:
        after = update.applied_to(before)
        serialised = metadata.to_bytes(after)
    except InvalidArgument as error:
        raise InvalidArgument(f"The image {image_id!r} cannot take the update. {error}") from None
    writer.check_metadata(after, before)
    return serialised


def _update_of(request: v1.UpdateMetadataRequest | v1.UpdateImagesRequest) -> Update:
    changed, add, discard = map(metadata.from_struct, (request.set, request.add, request.discard))
    update = Update(changed, list(request.remove), add, discard)
    update.check()
    return update


def _own_updates(messages: Iterable[v1.ImageUpdate]) -> dict[str, Update]:
    updates, forms = {}, set()
    for message in messages:
        if (form := normalised(message.id)) in forms:
            raise InvalidArgument(f"The image {message.id[:80]!r} has two updates. Join them into one.")
        forms.add(form)
        updates[message.id] = update = Update(metadata.from_struct(message.set))
        try:
            update.check()
        except InvalidArgument as error:
            raise InvalidArgument(f"The update of {message.id[:80]!r} is refused. {error}") from None
    return updates


def _queue_failed(edit: Edit, rows: list[ImageRow]) -> int:
    failed = [row for row in rows if row.state == FAILED]
    for row in failed:
        edit.accept(row.id, row, bulk=True)
    return len(failed)
