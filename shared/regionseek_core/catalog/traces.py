"""Purging what sessions, the log and background samples hold of deleted images."""

import time
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, delete, select, tuple_, update

from regionseek_core import v1
from regionseek_core.catalog import feedback_log, schema, sessions
from regionseek_core.catalog.schema import backgrounds, images, mentions

_BATCH = 500


def note_deleted(tx: Connection, keys: Sequence[int]) -> None:
    for table in (mentions, backgrounds):
        tx.execute(update(table).where(table.c.image.in_(keys)).values(deleted_at=time.time()))


def any_before(db: Connection, before: float) -> bool:
    due = (select(table.c.image).where(table.c.deleted_at < before).limit(1) for table in (mentions, backgrounds))
    return any(db.execute(query).first() for query in due)


def purge_some(tx: Connection, before: float) -> None:
    """A session that started from a deleted image ends, and others lose their judgements of it.

    A record in the log goes if the image was its query or was judged relevant.
    """
    tx.execute(delete(backgrounds).where(backgrounds.c.deleted_at < before))
    query = select(mentions, images.c.id).join(images, images.c.key == mentions.c.image, isouter=True)
    rows = tx.execute(query.where(mentions.c.deleted_at < before).limit(_BATCH)).all()
    gone = defaultdict(set)
    for row in rows:
        gone[row.session].add(row.id)
    feedback_log.remove(tx, schema.log.c.session.in_({row.session for row in rows if row.wanted}))
    table = schema.sessions
    for session, data in tx.execute(
        select(table.c.id, table.c.data).where(table.c.id.in_(gone)).with_for_update()
    ).all():
        stored = v1.StoredSession.FromString(data)
        if stored.search.image_id in gone[session]:
            sessions.remove(tx, [session])
            continue
        for judged in stored.rounds:
            kept = [judgement for judgement in judged.judgements if judgement.id not in gone[session]]
            judged.CopyFrom(v1.Round(judgements=kept))
        tx.execute(update(table).where(table.c.id == session).values(data=stored.SerializeToString()))
    if pairs := [(row.session, row.image) for row in rows]:
        tx.execute(delete(mentions).where(tuple_(mentions.c.session, mentions.c.image).in_(pairs)))
