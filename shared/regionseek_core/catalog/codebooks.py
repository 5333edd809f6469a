"""Codebooks, and the jobs that learn them."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Executable, delete, insert, literal, select, update

from regionseek_core import v1
from regionseek_core.catalog import collections, snapshots
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.schema import codebooks, features, images, jobs, negatives
from regionseek_core.errors import Unavailable


class JobRow(NamedTuple):
    """The schema says what each column means."""

    collection: str
    version: int
    state: str
    optimiser: str
    clusters: int
    progress: float
    attempts: int
    leased_until: float
    error: str


QUEUED, RUNNING, STAGED, PUBLISHED, REJECTED, FAILED = "queued", "running", "staged", "published", "rejected", "failed"
UNFINISHED = (QUEUED, RUNNING, STAGED)
_NEGATIVES = 256


def load(db: Connection, collection: str, version: int) -> bytes:
    data = db.scalar(select(codebooks.c.data).filter_by(collection=collection, version=version))
    if data is None:
        raise Unavailable("The codebook was replaced during the request. Try again.")
    return data


def random_negatives(db: Connection, collection: str, version: int) -> Sequence[bytes]:
    """The embeddings of a codebook's random sample of images."""
    query = select(negatives.c.data).filter_by(collection=collection, version=version)
    return db.scalars(query.order_by(negatives.c.slot)).all()


def clusters(db: Connection, collection: CollectionRow) -> int:
    return (
        db.scalar(select(codebooks.c.clusters).filter_by(collection=collection.key, version=collection.codebook)) or 0
    )


def job(db: Connection, collection: str) -> JobRow | None:
    return next(iter(_jobs(db, select(jobs).filter_by(collection=collection))), None)


def _jobs(db: Connection, statement: Executable) -> list[JobRow]:
    return [JobRow(**row._asdict()) for row in db.execute(statement)]


def job_message(row: JobRow | None) -> v1.CodebookJob:
    if row is None:
        return v1.CodebookJob()
    state = f"JOB_STATE_{row.state.upper()}"
    return v1.CodebookJob(
        state=state, optimiser=row.optimiser, progress=row.progress, attempts=row.attempts, error=row.error
    )


def unfinished_jobs(db: Connection) -> Sequence[JobRow]:
    return _jobs(db, select(jobs).where(jobs.c.state.in_(UNFINISHED)))


def failed_jobs(db: Connection) -> Sequence[JobRow]:
    return _jobs(db, select(jobs).where(jobs.c.state == FAILED))


def start_job(tx: Connection, collection: CollectionRow, optimiser: str, count: int) -> None:
    """The caller holds the collection's lock."""
    last = job(tx, collection.key)
    tx.execute(delete(jobs).filter_by(collection=collection.key))
    row = {"collection": collection.key, "version": (last.version if last else 0) + 1, "optimiser": optimiser}
    fresh = {"state": QUEUED, "clusters": count, "progress": 0.0, "attempts": 0, "leased_until": 0.0, "error": ""}
    tx.execute(insert(jobs), row | fresh)
    collections.change(tx, collection.key, codebook_images=collection.ready, turnover=0)


def advance(tx: Connection, seen: JobRow, lease: float = 0.0, **values: Any) -> JobRow | None:
    """Change a job and lease it for some seconds, unless it has moved on since it was seen."""
    same = {name: getattr(seen, name) for name in ("collection", "version", "state", "attempts")}
    changing = update(jobs).filter_by(**same).values(leased_until=time.time() + lease, **values)
    return next(iter(_jobs(tx, changing.returning(jobs))), None)


def expire_jobs(tx: Connection) -> None:
    tx.execute(update(jobs).where(jobs.c.state.in_(UNFINISHED)).values(leased_until=0.0))


def stage(tx: Connection, running: JobRow, count: int, data: bytes) -> None:
    collections.keyed(tx, running.collection, lock=True)  # so that no delete slips past the sample
    if advance(tx, running, state=STAGED, progress=1.0, error=""):
        row = {"collection": running.collection, "version": running.version, "clusters": count, "data": data}
        tx.execute(insert(codebooks), row)
        sample = select(
            images.c.collection, literal(running.version), *images.c["key", "slot", "picture"], features.c.data
        )
        sample = sample.join(features, features.c.image == images.c.key).where(
            images.c.collection == running.collection, images.c.shown.is_not(None)
        )
        columns = ("collection", "version", "image", "slot", "picture", "data")
        tx.execute(insert(negatives).from_select(columns, sample.order_by(images.c.slot).limit(_NEGATIVES)))


def publish(tx: Connection, staged: JobRow) -> None:
    """The version before stays, for the requests that began under it."""
    collection = collections.keyed(tx, staged.collection, lock=True)
    if advance(tx, staged, state=PUBLISHED):
        collections.change(tx, collection.key, codebook=staged.version)
        for table in (codebooks, negatives):
            tx.execute(delete(table).where(table.c.collection == collection.key, table.c.version < collection.codebook))
        snapshots.discard_before(tx, collection.key, staged.version)
