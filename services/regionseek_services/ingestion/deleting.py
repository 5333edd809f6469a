"""Deleting images by id or by filter, including those whose files are away and those that are being replaced."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection

from regionseek_core import filters, limits, metadata, v1
from regionseek_core.catalog import absences, image_metadata, images
from regionseek_core.catalog.absences import OVERWRITTEN, TAKEN_DOWN, VANISHED, Absence
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import DELETED, PENDING, ImageRow
from regionseek_core.catalog.writes import Edit, is_stale, remains
from regionseek_core.errors import InvalidArgument
from regionseek_core.filter_forms import refuse_vacuous
from regionseek_core.storage.bus import COLLECTION_CHANGED, Bus
from regionseek_core.text import normalised
from regionseek_services.ingestion.accepting import version_of
from regionseek_services.ingestion.batches import change_passing
from regionseek_services.ingestion.writer import Writer, satisfies

_TO_DELETE_ALL = "To delete all, delete the collection."


class Deleter:
    def __init__(self, catalog: Database, bus: Bus) -> None:
        self._catalog, self._bus = catalog, bus

    def delete(self, collection: CollectionRow, request: v1.DeleteImagesRequest, writer: Writer) -> int:
        if bool(request.ids) == bool(request.where.fields):
            raise InvalidArgument(f"Give either ids or a filter with a condition. {_TO_DELETE_ALL}")
        count = (self._by_ids if request.ids else self._by_filter)(collection, request, writer)
        self._bus.publish(COLLECTION_CHANGED, collection.key)
        return count

    def _by_ids(self, collection: CollectionRow, request: v1.DeleteImagesRequest, writer: Writer) -> int:
        limits.check_count(request.ids, limits.MAX_BATCH, "ids")
        ids, version = list(dict.fromkeys(request.ids)), version_of(request)
        for image_id in ids:
            limits.check_id(image_id)
        with self._catalog.write(collection.key) as tx:
            edit = Edit(tx, collection.key)
            stored, hidden = writer.rows(tx, collection.key, ids)
            unused = [each for each in ids if each not in stored or stored[each].state == DELETED]
            current = [] if request.origin else [each for each in unused if _is_vacant(stored.get(each), version)]
            away = _last_holders(absences.with_ids(tx, collection.key, current), writer)
            away_ids = {normalised(each.id) for each in away if each.reason == VANISHED}
            if version is None and not request.missing_ok:
                images.existing(
                    tx, collection, [each for each in unused if normalised(each) not in away_ids], writer.scope
                )
            count = _delete_rows(request, writer, edit, images.distinct(stored.values()))
            if version is not None:
                unknown = {normalised(each): each for each in ids if each not in stored and each not in hidden}
                for image_id in filter(writer.owns, unknown.values()):
                    edit.delete(image_id, None, version=version)
            edit.apply()
            return count + _take_down_absent(tx, collection.key, away)

    def _by_filter(self, collection: CollectionRow, request: v1.DeleteImagesRequest, writer: Writer) -> int:
        where = filters.parse(request.where)
        refuse_vacuous(where, _TO_DELETE_ALL)
        count = self._being_replaced(collection.key, request, where, writer)
        both, delete_rows = filters.Combination("$and", (writer.scope, where)), partial(_delete_rows, request, writer)
        for state in images.STATES:
            count += change_passing(self._catalog, self._bus, collection.key, state, both, delete_rows)
        return count if request.origin else count + self._absent(collection.key, where, writer)

    def _being_replaced(
        self, collection: str, request: v1.DeleteImagesRequest, where: filters.Filter, writer: Writer
    ) -> int:
        """Act as if each replacement had taken effect: if only the old metadata passes, only the old picture goes."""
        count, after = 0, 0
        while True:
            with self._catalog.write(collection) as tx:
                edit, doomed = Edit(tx, collection), []
                rows = images.being_replaced(tx, collection, writer.scope, after, limits.MAX_BATCH)
                for row in rows:
                    both, own = (
                        metadata.from_bytes(row.guarded or b""),
                        metadata.properties(row.id, row.width, row.height),
                    )
                    if satisfies(where, both[image_metadata.NEXT] | own):
                        doomed.append(row)
                    elif row.state == PENDING and satisfies(where, both | own) and _applies(request, row):
                        edit.retract(row)
                count += _delete_rows(request, writer, edit, doomed)
                edit.apply()
            if len(rows) < limits.MAX_BATCH:
                return count
            after = rows[-1].key

    def _absent(self, collection: str, where: filters.Filter, writer: Writer) -> int:
        count, after = 0, ""
        while True:
            with self._catalog.write(collection) as tx:
                Edit(tx, collection)  # takes the lock
                if not (page := absences.kept(tx, collection, after)):
                    return count
                passing = (each for each in page if satisfies(where, _filtered(each)))
                count += _take_down_absent(tx, collection, [each for each in passing if writer.reaches(each)])
            after = page[-1].key


def _filtered(absence: Absence) -> metadata.Metadata:
    content = absence.content
    return metadata.from_bytes(content["metadata"]) | metadata.properties(
        absence.id, content["width"], content["height"]
    )


def _is_vacant(row: ImageRow | None, version: int | None) -> bool:
    """Whether a delete of a deleted row's id can mean a vanished image. It cannot while a deleted file has the id."""
    return row is None or not (row.origin or is_stale(version, row))


def _last_holders(found: Sequence[Absence], writer: Writer) -> list[Absence]:
    """Several pictures may have left one id, as when drives were swapped. A delete means the last of them."""
    oldest_first = sorted(filter(writer.reaches, found), key=lambda each: each.since)
    last = {normalised(each.id): each for each in oldest_first if each.reason != OVERWRITTEN}
    vanished = {image_id: each for image_id, each in last.items() if each.reason == VANISHED}
    earlier = [each for each in oldest_first if each.reason == OVERWRITTEN and normalised(each.id) in vanished]
    return [*vanished.values(), *earlier]


def _applies(request: v1.DeleteImagesRequest, row: ImageRow) -> bool:
    return not is_stale(version_of(request), row) and request.origin in ("", row.origin)


def _delete_rows(request: v1.DeleteImagesRequest, writer: Writer, edit: Edit, rows: list[ImageRow]) -> int:
    rows = [row for row in rows if _applies(request, row)]
    for row in rows:
        if request.origin:
            edit.vanish(row)
            continue
        # A file that is still in its folder keeps its fingerprint, so that following the folder does not bring it back.
        edit.delete(row.id, row, version=version_of(request), next_digest=row.next_digest if row.origin else "")
        if row.origin and row.state != DELETED:
            edit.set_aside(row, TAKEN_DOWN)
    living = [row.id for row in rows if row.state != DELETED]
    if not request.origin:
        earlier = absences.with_ids(edit.tx, edit.collection.key, living)
        absences.remove(
            edit.tx, [each for each in earlier if each.reason == OVERWRITTEN and writer.reaches(each)], for_good=True
        )
    return len(living)


def _take_down_absent(tx: Connection, collection: str, found: Sequence[Absence]) -> int:
    """Returns the number of images that would otherwise have returned with their files."""
    absences.remove(tx, [each for each in found if each.reason != TAKEN_DOWN], for_good=True)
    away = [each for each in found if each.reason == VANISHED]
    absences.add(
        tx, collection, [(absences.new(each.id, TAKEN_DOWN, remains(each.content, TAKEN_DOWN)), None) for each in away]
    )
    return len(away)
