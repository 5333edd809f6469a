"""Purging what sessions, the feedback log and the random negatives hold of pictures that are gone."""

import time
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, delete, select, tuple_, update

from regionseek_core import v1
from regionseek_core.catalog import feedback_log, schema, sessions, tags
from regionseek_core.catalog.database import chunks
from regionseek_core.catalog.schema import mentions, negatives

_BATCH = 500


def note_gone(tx: Connection, pictures: Sequence[str]) -> None:
    """Mark the traces of pictures that were deleted or replaced for good."""
    tags.forget(tx, pictures)
    for table in (mentions, negatives):
        for some in chunks(pictures):
            tx.execute(update(table).where(table.c.picture.in_(some)).values(deleted_at=time.time()))


def any_before(db: Connection, before: float) -> bool:
    due = (select(table.c.picture).where(table.c.deleted_at < before).limit(1) for table in (mentions, negatives))
    return any(db.execute(query).first() for query in due)


def purge_some(tx: Connection, before: float) -> None:
    """A session that started from such a picture ends, and others lose their judgements of it.

    An entry in the feedback log goes if the picture was its query or was judged relevant.
    """
    tx.execute(delete(negatives).where(negatives.c.deleted_at < before))
    rows = tx.execute(select(mentions).where(mentions.c.deleted_at < before).limit(_BATCH)).all()
    gone = defaultdict(set)
    for row in rows:
        gone[row.session].add(row.picture)
    feedback_log.remove(tx, schema.log.c.session.in_({row.session for row in rows if row.wanted}))
    table = schema.sessions
    held = select(table.c.id, table.c.data).where(table.c.id.in_(gone)).with_for_update()
    for session, data in tx.execute(held).all():
        stored = v1.StoredSession.FromString(data)
        if stored.example in gone[session]:
            sessions.remove(tx, [session])
            continue
        for judged in stored.rounds:
            kept = [judgement for judgement in judged.judgements if judgement.picture not in gone[session]]
            judged.CopyFrom(v1.StoredRound(judgements=kept))
        values = {"data": stored.SerializeToString(), "edits": table.c.edits + 1}
        tx.execute(update(table).where(table.c.id == session).values(values))
    if pairs := [(row.session, row.picture) for row in rows]:
        tx.execute(delete(mentions).where(tuple_(mentions.c.session, mentions.c.picture).in_(pairs)))
