"""Making a processed revision the active one. Its picture, its features and its metadata take effect together."""

from regionseek_core import metadata
from regionseek_core.catalog import absences, image_metadata
from regionseek_core.catalog.absences import OVERWRITTEN, TAKEN_DOWN, VANISHED, Absence
from regionseek_core.catalog.images import READY, ImageRow
from regionseek_core.catalog.writes import Columns, Edit
from regionseek_core.imaging.fields import permitted
from regionseek_core.metadata import Metadata
from regionseek_core.storage.blobs import new_token
from regionseek_services.runtime import originals
from regionseek_services.workers.processing import Processed


def activate(edit: Edit, row: ImageRow, done: Processed) -> None:
    values: Columns = {"revision": done.revision, "shown": done.revision, "width": done.width, "height": done.height}
    if done.embedded:
        values["layout"] = done.embedded.layout
    if row.picture and not row.shown and edit.collection.name:
        edit.note_return()
    if not row.reembedding:
        own, picture = _own_fields(row, done), row.picture if done.is_same else new_token()
        if row.origin and not done.is_same:
            earlier = _earlier_life(edit, row, done)
            if row.picture:
                inherits = not row.shown or done.is_edit or (earlier is None and row.next_metadata is None)
                edit.set_aside(_as_it_was(row), OVERWRITTEN if inherits else VANISHED)
            if earlier and earlier.reason == TAKEN_DOWN:
                edit.delete(row.id, row, next_digest=done.digest)
                edit.set_aside(row._replace(next_digest=done.digest, pixels=done.pixels), TAKEN_DOWN)
                return
            if earlier:
                absences.remove(edit.tx, [earlier], for_good=False)
                edit.note_return()
                picture = earlier.content["picture"]
                if not done.is_edit:
                    own = ({} if row.picture else own) | image_metadata.own(
                        earlier.content["metadata"], earlier.content["extracted"]
                    )
        values |= {"picture": picture, "digest": done.digest, "next_digest": done.digest, "pixels": done.pixels}
        values |= image_metadata.combined(own, permitted(done.tags, edit.collection.gps), row.sidecars)
    edit.activate(row.id, row, done.embedded.features if done.embedded else None, **values)


def _own_fields(row: ImageRow, done: Processed) -> Metadata:
    """An upload brings its metadata. A file keeps its image's, unless it is another picture from another drive."""
    if row.next_metadata is None or (row.origin and done.is_edit):
        return image_metadata.own(row.metadata, row.extracted)
    return metadata.from_bytes(row.next_metadata)


def _earlier_life(edit: Edit, row: ImageRow, done: Processed) -> Absence | None:
    """An absent image with the same pixels, which its bytes did not reveal: its tags may have been edited meanwhile."""
    if not edit.has_absences:
        return None
    found = absences.with_pixels(edit.tx, edit.collection.key, row.origin, done.pixels)
    same_bytes = absences.of_files(edit.tx, edit.collection.key, [done.digest], [])
    found += [each for each in same_bytes if each.may_be(row.origin, row.fingerprint)]
    found = [each for each in found if each.applies_to(row.id) and each.id.startswith(row.lane)]
    returning = (
        each
        for each in found
        if each.reason != TAKEN_DOWN and each.content["picture"] and row.lane in ("", each.content["lane"])
    )
    deleted = (each for each in found if each.reason == TAKEN_DOWN and each.since < row.accepted_at)
    return next(returning, None) or next(deleted, None)


def _as_it_was(row: ImageRow) -> ImageRow:
    """The image before its file changed."""
    return row._replace(
        state=READY,
        revision=row.shown,
        next_digest=row.digest,
        next_metadata=None,
        fingerprint="",
        location=originals.UPLOADED,
    )
