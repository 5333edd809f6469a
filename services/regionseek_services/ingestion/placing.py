"""Giving a file the stored image that has its content, without sending or embedding it again."""

from regionseek_core import metadata
from regionseek_core.catalog import absences, image_metadata
from regionseek_core.catalog.absences import TAKEN_DOWN, Absence
from regionseek_core.catalog.images import ImageRow
from regionseek_core.catalog.writes import Columns, Edit, content_of
from regionseek_core.storage.blobs import new_token
from regionseek_services.ingestion.arrivals import Arrival
from regionseek_services.ingestion.writer import Writer
from regionseek_services.runtime import originals


class Placer:
    """Each method stages one change. `old` is the row under the file's id, which is deleted unless it is touched."""

    def __init__(self, edit: Edit, origin: str, writer: Writer) -> None:
        self._edit, self._origin, self._writer = edit, origin, writer

    def touch(self, file: Arrival, old: ImageRow) -> None:
        self._edit.amend(old, id=file.id, **self._at_file(file, content_of(old)))

    def bring_back(self, file: Arrival, old: ImageRow | None, absence: Absence, vectors: bytes | None) -> None:
        self._edit.restore(file.id, old, self._at_file(file, dict(absence.content)), vectors)

    def copy(self, file: Arrival, old: ImageRow | None, original: ImageRow) -> None:
        """A copy is an image of its own, which shares the original's blobs."""
        content = content_of(original)
        content |= image_metadata.combined(
            metadata.from_bytes(file.metadata), image_metadata.tags_of(content), file.sidecars
        )
        content |= {"picture": new_token(), "accepted": self._edit.next_change}
        self._edit.activate(file.id, old, original.data, **self._at_file(file, content))

    def keep_deleted(self, file: Arrival, old: ImageRow | None, takedown: Absence, has_moved: bool) -> None:
        columns = file.file_columns(self._origin, self._writer) | {"lane": takedown.content["lane"]}
        self._edit.delete(file.id, old, **columns)
        if has_moved:
            absences.remove(self._edit.tx, [takedown], for_good=False)
        renamed = absences.new(file.id, TAKEN_DOWN, {**takedown.content, **columns})._replace(since=takedown.since)
        absences.add(self._edit.tx, self._edit.collection.key, [(renamed, None)])

    def _at_file(self, file: Arrival, content: Columns) -> Columns:
        """The content as it is at this file's path, beside this file's sidecars."""
        moved = content | file.file_columns(self._origin, self._writer)
        moved["lane"] = moved["lane"] or (content["lane"] if file.id.startswith(content["lane"]) else "")
        if file.location != originals.UPLOADED:
            moved["location"] = file.location
        if content["shown"] == content["revision"]:
            moved["digest"] = file.digest
        if file.sidecars != content["sidecars"]:
            own = image_metadata.own(content["metadata"], content["extracted"])
            moved |= image_metadata.combined(own, image_metadata.tags_of(content), file.sidecars)
        return moved
