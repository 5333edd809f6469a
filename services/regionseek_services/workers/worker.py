"""Embedding pending images: lease them, process each, and commit those whose revision is still current."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from regionseek_core.catalog import collections, garbage, images, leases
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import PENDING, ImageRow
from regionseek_core.catalog.writes import Edit
from regionseek_core.errors import FailedPrecondition, NotFound, Unavailable
from regionseek_core.storage.bus import COLLECTION_CHANGED, QUEUES, Bus
from regionseek_services.runtime.collections import profile_of
from regionseek_services.workers.activating import activate
from regionseek_services.workers.processing import Outcome, Processor
from regionseek_services.workers.turns import Turns
from regionseek_services.workers.write_behind import WriteBehind

_BATCH = 6
_COMMIT_SECONDS = 0.5
_IDLE_SECONDS = 1.0


_Outcome = tuple[ImageRow, Outcome]


class Worker:
    def __init__(
        self,
        catalog: Database,
        bus: Bus,
        processor: Processor,
        process: str,
        lease_seconds: float,
        stopping: threading.Event,
    ) -> None:
        self._catalog, self._bus, self._processor = catalog, bus, processor
        self._process, self._lease_seconds, self._stopping = process, lease_seconds, stopping
        self._queue = bus.listen(QUEUES, "ingestion")
        self._turns, self._busy = Turns(), True

    def step(self) -> None:
        """Messages only end the wait. The work comes from the catalog, so a lost message delays nothing for long."""
        self._queue.acknowledge(self._queue.receive(_BATCH, 0 if self._busy else _IDLE_SECONDS))
        with self._catalog.read() as db:
            queue = self._turns.next(db)
        self._busy = False
        if queue is None or self._stopping.is_set():
            return
        with self._catalog.write() as tx:
            rows = leases.claim(tx, queue, _BATCH, self._process, self._lease_seconds)
        self._busy, held = True, {row.key for row in rows}
        try:
            self._work_in(queue.collection, rows, held)
        finally:
            if held:
                with self._catalog.write() as tx:
                    leases.give_back(tx, list(held), self._process)

    def _work_in(self, key: str, rows: Sequence[ImageRow], held: set[int]) -> None:
        try:
            with self._catalog.read() as db:
                collection = collections.keyed(db, key)
            profile = profile_of(collection)
            self._processor.embedder.load(profile)
        except (NotFound, FailedPrecondition) as error:
            self._turns.block(key)
            self._report(key, str(error))
            return
        outcomes: list[_Outcome] = []
        committed_at = time.monotonic()
        try:
            with self._processor.writer() as writer:
                for row in rows:
                    if self._stopping.is_set():
                        break
                    outcomes.append((row, self._processor.process(row, profile, writer)))
                    if time.monotonic() - committed_at > _COMMIT_SECONDS:
                        self._commit(key, outcomes, writer, held)
                        outcomes, committed_at = [], time.monotonic()
                self._commit(key, outcomes, writer, held)
        except Unavailable as error:
            self._report(key, str(error))
            raise

    def _commit(self, collection: str, outcomes: Sequence[_Outcome], writer: WriteBehind, held: set[int]) -> None:
        if not outcomes:
            return
        writer.flush()
        done = {row.key for row, _ in outcomes}
        with self._catalog.write(collection) as tx:
            unused = {row.revision for row, _ in outcomes if row.revision}
            with suppress(NotFound):
                edit = Edit(tx, collection)
                stored = images.by_ids(tx, collection, [row.id for row, _ in outcomes])
                for row, outcome in outcomes:
                    now = stored[row.id]
                    if (now.revision, now.state) != (row.revision, PENDING):
                        continue
                    unused.discard(now.revision or "")
                    if (now.shown, now.location) != (row.shown, row.location):  # it was read or compared in vain
                        done.discard(row.key)
                    elif isinstance(outcome, str):
                        edit.fail(now, outcome)
                    else:
                        activate(edit, now, outcome)
                edit.apply()
                if edit.collection.problem:
                    collections.change(tx, collection, problem="")
            garbage.add(tx, unused)
            if held - done:
                leases.renew(tx, list(held - done), self._process, self._lease_seconds)
        held -= done
        self._bus.publish(COLLECTION_CHANGED, collection)

    def _report(self, collection: str, problem: str) -> None:
        with self._catalog.write() as tx:
            collections.note_problem(tx, collection, problem)
