"""Recognising a folder's or a bucket's files by their content.

Every move takes the same two steps in one transaction: the image leaves its id and becomes an absence, and a file
with its content brings it back. So a rename, a swap and a drive that returns after a week are all one case.
"""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from regionseek_core import limits, v1
from regionseek_core.catalog import absences, folders, images
from regionseek_core.catalog.absences import OVERWRITTEN, TAKEN_DOWN, Absence
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import DELETED, FAILED, READY, ImageRow
from regionseek_core.catalog.writes import Edit
from regionseek_core.errors import Error, InvalidArgument
from regionseek_core.file_identity import Stamp, is_folder
from regionseek_core.storage.blobs import Blobs
from regionseek_core.storage.bus import COLLECTION_CHANGED, Bus
from regionseek_core.text import normalised
from regionseek_services.ingestion.arrivals import Arrival
from regionseek_services.ingestion.handover import hand_over
from regionseek_services.ingestion.pairing import pair
from regionseek_services.ingestion.placing import Placer
from regionseek_services.ingestion.writer import Writer
from regionseek_services.runtime import originals
from regionseek_services.runtime.queueing import announce


class Reconciler:
    def __init__(self, catalog: Database, blobs: Blobs, bus: Bus) -> None:
        self._catalog, self._blobs, self._bus = catalog, blobs, bus

    def match(
        self, collection: CollectionRow, request: v1.MatchFilesRequest, places: Sequence[str], writer: Writer
    ) -> v1.MatchFilesResponse:
        """`places` gives each file's location."""
        files = [
            Arrival(image, place, image.id, image.digest) for image, place in zip(request.files, places, strict=True)
        ]
        if len({normalised(file.id) for file in files}) < len(files) or not all(file.digest for file in files):
            raise InvalidArgument("Name each file once, and give its digest.")
        for each in request.left:
            limits.check_id(each.id)
        for file in files:
            try:
                file.check(writer)
            except Error as error:
                file.error = error
        digests = self._missing_digests(collection.key, request, files, writer)
        with self._catalog.write(collection.key) as tx:
            matching = _Matching(tx, collection.key, request, writer, digests)
            matching.run([file for file in files if not file.error])
        announce(self._bus, matching.queued, bulk=True)
        self._bus.publish(COLLECTION_CHANGED, collection.key)
        return v1.MatchFilesResponse(files=map(matching.outcome, files))

    def _missing_digests(
        self, collection: str, request: v1.MatchFilesRequest, files: Sequence[Arrival], writer: Writer
    ) -> dict[str | None, str]:
        """By revision. Format 1 kept no digests of uploads, so those that may have moved are read now."""
        stamps = {file.id: Stamp.of(file.image.fingerprint) for file in files if not file.error}
        with self._catalog.read() as db:
            rows, _ = writer.rows(db, collection, [*stamps, *(each.id for each in request.left)])
        return {
            row.revision: originals.digest(self._blobs, row)
            for asked, row in rows.items()
            if not row.next_digest and row.origin == request.origin and stamps.get(asked) != Stamp.of(row.fingerprint)
        }


class _Matching:
    """One request's transaction."""

    def __init__(
        self,
        tx: Connection,
        collection: str,
        request: v1.MatchFilesRequest,
        writer: Writer,
        digests: dict[str | None, str],
    ) -> None:
        self._tx, self._collection, self._request, self._writer, self._digests = (
            tx,
            collection,
            request,
            writer,
            digests,
        )
        self._origin = request.origin
        self._matched: dict[str, v1.MatchedFile] = {}
        self._vanished: dict[str, Absence] = {}  # by key: those that this request took out, and has not brought back
        self.queued: list[int] = []

    def run(self, files: list[Arrival]) -> None:
        changed = self._free_ids(files)
        absent = self._absent(changed)
        staying = self._still_in_place(absent, changed)
        pairs = pair(changed, self._origin, [each for each in absent if each.key not in staying])
        self._place(changed, pairs, self._takedowns(changed, absent))
        hand_over(self._tx, self._collection, list(self._vanished.values()), self._writer)

    def outcome(self, file: Arrival) -> v1.MatchedFile:
        if file.error:
            return v1.MatchedFile(id=file.id, match=v1.FILE_MATCH_REFUSED, error=str(file.error))
        return self._matched.get(file.id) or v1.MatchedFile(id=file.id, match=v1.FILE_MATCH_UNKNOWN)

    def _free_ids(self, files: list[Arrival]) -> list[Arrival]:
        """Settle the files that were only touched, take out the images that have left, and return the other files."""
        edit, changed = Edit(self._tx, self._collection), []
        if is_folder(self._origin):
            folders.remember(self._tx, self._collection, self._origin, self._writer.id_prefix)
        rows, hidden = self._rows([*(file.id for file in files), *(each.id for each in self._request.left)])
        leaving = {
            row.key: row
            for each in self._request.left
            if (row := rows.get(each.id)) and row.fingerprint == each.fingerprint
        }
        for file in files:
            old = rows.get(file.id)
            try:
                file.check_id_is_free(old, file.id in hidden, self._origin, self._writer)
            except Error as error:
                file.error = error
                continue
            if old is None or not _holds(old, file):
                changed.append(file)
                continue
            leaving.pop(old.key, None)
            if old.state != FAILED:  # which is sent again
                Placer(edit, self._origin, self._writer).touch(file, old)
                self._note(file, v1.FILE_MATCH_UNCHANGED if file.sidecars == old.sidecars else v1.FILE_MATCH_STORED)
        arriving = {file.digest for file in changed}
        for old in filter(None, (rows.get(file.id) for file in changed)):
            if old.next_digest in arriving:
                leaving[old.key] = old
            elif old.key not in leaving and old.revision in self._digests:
                edit.amend(old, next_digest=old.next_digest, digest=old.digest)
        self._vanish(edit, [row for row in leaving.values() if row.origin == self._origin])
        return changed

    def _absent(self, files: list[Arrival]) -> list[Absence]:
        """The absent images that these files may be. Overwritten ones have no features, so workers match those."""
        if not files:
            return []
        sizes = {Stamp.of(file.image.fingerprint).size for file in files}
        found = absences.of_files(self._tx, self._collection, {file.digest for file in files}, sizes)
        found = [each for each in found if each.reason != OVERWRITTEN and self._writer.reaches(each)]
        if not self._request.restore_deleted:
            return sorted(found, key=lambda each: each.reason == TAKEN_DOWN)
        undone = [each for each in found if each.digest] + absences.with_ids(
            self._tx, self._collection, [file.id for file in files]
        )
        for pixels in {each.content["pixels"] for each in undone if each.reason == TAKEN_DOWN} - {""}:
            undone += absences.with_pixels(self._tx, self._collection, self._origin, pixels)
        undone = [each for each in undone if each.reason == TAKEN_DOWN and self._writer.reaches(each)]
        absences.remove(self._tx, undone, for_good=False)
        return [each for each in found if each.reason != TAKEN_DOWN]

    def _still_in_place(self, absent: list[Absence], files: list[Arrival]) -> set[str]:
        """The keys of the takedowns whose own files have not moved."""
        deleted, arriving = (
            [each for each in absent if each.reason == TAKEN_DOWN],
            {normalised(file.id) for file in files},
        )
        rows, _ = self._rows([each.id for each in deleted if normalised(each.id) not in arriving])
        return {
            each.key
            for each in deleted
            if (row := rows.get(each.id)) and row.fingerprint == each.content["fingerprint"]
        }

    def _takedowns(self, files: list[Arrival], absent: list[Absence]) -> dict[str, Absence]:
        """By the file's id: a takedown of its content."""
        deleted = {(each.digest, each.content["origin"]): each for each in absent if each.reason == TAKEN_DOWN}
        origins = {origin for _, origin in deleted}
        return {
            file.id: each
            for file in files
            for origin in origins
            if (each := deleted.get((file.digest, origin)))
            and each.applies_to(file.id)
            and each.may_be(self._origin, file.image.fingerprint)
        }

    def _place(self, files: list[Arrival], pairs: dict[str, Absence], takedowns: dict[str, Absence]) -> None:
        digests = {file.digest for file in files if file.id not in pairs}
        stored = images.with_digests(self._tx, self._collection, digests, self._writer.scope)
        ready = {row.next_digest: row.id for row in stored if row.state == READY and row.origin == self._origin}
        sources = images.by_ids(self._tx, self._collection, list(ready.values()), with_features=True)
        known = [file for file in files if file.id in pairs or file.digest in ready or file.id in takedowns]
        rows, _ = self._rows([file.id for file in files])
        # A pending image has no picture that a file from another drive could be compared with.
        unrelated = [
            file for file in files if file.image.maybe_unrelated and file.id in rows and not rows[file.id].shown
        ]
        self._vanish(Edit(self._tx, self._collection), [rows[file.id] for file in known + unrelated if file.id in rows])

        edit = Edit(self._tx, self._collection)
        placer, (rows, _) = Placer(edit, self._origin, self._writer), self._rows([file.id for file in known])
        returning = [each for each in pairs.values() if each.reason != TAKEN_DOWN]
        vectors = absences.features_of(self._tx, [each.key for each in returning])
        for file in known:
            old, absence = rows.get(file.id), pairs.get(file.id)
            if absence and absence.reason != TAKEN_DOWN:
                placer.bring_back(file, old, absence, vectors[absence.key])
                self._vanished.pop(absence.key, None)
                self._note(
                    file, *((v1.FILE_MATCH_STORED,) if absence.id == file.id else (v1.FILE_MATCH_MOVED, absence.id))
                )
            elif absence is None and file.digest in ready:
                placer.copy(file, old, sources[ready[file.digest]])
                self._note(file, v1.FILE_MATCH_STORED)
            else:
                placer.keep_deleted(file, old, absence or takedowns[file.id], has_moved=absence is not None)
                self._note(file, v1.FILE_MATCH_DELETED)
        absences.remove(self._tx, returning, for_good=False)
        self.queued = edit.apply()

    def _rows(self, ids: Sequence[str]) -> tuple[dict[str, ImageRow], set[str]]:
        rows, hidden = self._writer.rows(self._tx, self._collection, ids)
        for asked, row in rows.items():
            if digest := self._digests.get(row.revision):
                rows[asked] = row._replace(
                    next_digest=digest, digest=digest if row.shown == row.revision else row.digest
                )
        return rows, hidden

    def _vanish(self, edit: Edit, rows: Iterable[ImageRow]) -> None:
        for row in images.distinct(rows):
            if row.origin and (absence := edit.vanish(row)):
                self._vanished[absence.key] = absence
        edit.apply()

    def _note(self, file: Arrival, match: v1.FileMatch, previous_id: str = "") -> None:
        self._matched[file.id] = v1.MatchedFile(id=file.id, match=match, previous_id=previous_id)


def _holds(row: ImageRow, file: Arrival) -> bool:
    """Whether the image has the file's content already."""
    if row.state == DELETED:
        return False
    return (
        row.next_digest == file.digest
        if row.next_digest
        else Stamp.of(row.fingerprint) == Stamp.of(file.image.fingerprint)
    )
