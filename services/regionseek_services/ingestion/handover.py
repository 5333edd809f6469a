"""A move that is made as a copy and then a delete, as in every bucket: the copy takes over from the original."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection

from regionseek_core.catalog import absences, image_metadata, images
from regionseek_core.catalog.absences import Absence
from regionseek_core.catalog.images import ImageRow
from regionseek_core.catalog.writes import Columns, Edit, content_of
from regionseek_services.ingestion.writer import Writer


def hand_over(tx: Connection, collection: str, vanished: Sequence[Absence], writer: Writer) -> None:
    """Give each vanished image's metadata and judgements to a copy of its file that has none of its own."""
    copies = defaultdict(list)
    digests = {each.digest for each in vanished} - {""}
    for row in images.with_digests(tx, collection, digests, writer.scope) if digests else ():
        copies[row.next_digest, row.lane].append(row)
    if not copies:
        return
    edit = Edit(tx, collection)
    for absence in vanished:
        candidates = copies[absence.digest, absence.content["lane"]]
        own = image_metadata.own(absence.content["metadata"], absence.content["extracted"])
        if heir := next((row for row in reversed(candidates) if _can_inherit(row, absence, own)), None):
            candidates.remove(heir)
            values = image_metadata.combined(own, image_metadata.tags_of(content_of(heir)), heir.sidecars)
            edit.amend(heir, **values, **_exchange_pictures(edit, absence, heir))
    edit.apply()


def _is_copy(row: ImageRow, absence: Absence) -> bool:
    """A file that arrived as a copy shares its original's blobs, unless it arrived in another folder."""
    is_copy = row.shown == absence.content["shown"] or row.origin != absence.content["origin"]
    return is_copy and row.shown is not None and absence.content["shown"] is not None


def _can_inherit(row: ImageRow, absence: Absence, own: Columns) -> bool:
    if not absence.may_be(row.origin, row.fingerprint):
        return False
    if _is_copy(row, absence) and row.change == row.accepted:  # untouched since it arrived
        return True
    its_own = image_metadata.own(row.metadata, row.extracted)
    return all(name in own and own[name] == value for name, value in its_own.items())


def _exchange_pictures(edit: Edit, absence: Absence, heir: ImageRow) -> Columns:
    """Judgements refer to the picture's token. The original keeps the copy's, in case its file returns."""
    if not _is_copy(heir, absence) or images.is_judged(edit.tx, heir):
        return {}
    absences.change(edit.tx, absence.key, picture=heir.picture)
    edit.keep_picture(heir.picture)
    return {"picture": absence.content["picture"]}
