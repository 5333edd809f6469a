"""Embedding pending images: lease them, process each, and commit those whose revision is still current."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from regionseek_core.catalog import collections, garbage, images, leases
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import PENDING, ImageRow
from regionseek_core.catalog.writes import Edit
from regionseek_core.errors import FailedPrecondition, NotFound, Unavailable
from regionseek_core.storage.bus import COLLECTION_CHANGED, QUEUES, Bus
from regionseek_services.runtime.collections import profile_of
from regionseek_services.workers.processing import Outcome, Processor

_BATCH = 6
_COMMIT_SECONDS = 0.5
_IDLE_SECONDS = 1.0
_BLOCKED_SECONDS = 5.0  # before a collection whose model is missing is tried again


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
        self._blocked: dict[str, float] = {}
        self._busy = True
        self._next_look = 0.0

    def step(self) -> None:
        messages = self._queue.receive(_BATCH, 0 if self._busy else _IDLE_SECONDS)
        keys = [int(message.body) for message in messages]
        # The catalog shows what the queue has lost, even while the queue is never empty.
        if not keys or time.monotonic() > self._next_look:
            keys += self._unleased()
        self._busy = bool(keys)
        if keys and not self._stopping.is_set():
            with self._catalog.write() as tx:
                rows = leases.claim(tx, keys, self._process, self._lease_seconds)
            self._work_on(rows)
            self._queue.acknowledge(messages)

    def _unleased(self) -> Sequence[int]:
        now = time.monotonic()
        self._next_look = now + _IDLE_SECONDS
        self._blocked = {key: until for key, until in self._blocked.items() if until > now}
        with self._catalog.read() as db:
            return leases.available(db, _BATCH, list(self._blocked))

    def _work_on(self, rows: Sequence[ImageRow]) -> None:
        held = {row.key for row in rows}
        try:
            for collection, its_rows in groupby(rows, lambda row: row.collection):
                if collection not in self._blocked:
                    self._work_in(collection, list(its_rows), held)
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
            self._blocked[key] = time.monotonic() + _BLOCKED_SECONDS
            self._report(key, str(error))
            return
        outcomes: list[_Outcome] = []
        committed_at = time.monotonic()
        try:
            for row in rows:
                if self._stopping.is_set():
                    break
                outcomes.append((row, self._processor.process(row, profile)))
                if time.monotonic() - committed_at > _COMMIT_SECONDS:
                    self._commit(key, outcomes, held)
                    outcomes, committed_at = [], time.monotonic()
            self._commit(key, outcomes, held)
        except Unavailable as error:
            self._report(key, str(error))
            raise

    def _commit(self, collection: str, outcomes: Sequence[_Outcome], held: set[int]) -> None:
        if not outcomes:
            return
        done = {row.key for row, _ in outcomes}
        with self._catalog.write() as tx:
            unused = {row.revision for row, _ in outcomes}
            with suppress(NotFound):
                edit = Edit(tx, collection)
                now = images.by_ids(tx, collection, [row.id for row, _ in outcomes])
                for row, outcome in outcomes:
                    if (now[row.id].revision, now[row.id].state) != (row.revision, PENDING):
                        continue
                    unused.discard(row.revision)
                    if outcome is None:
                        edit.keep(now[row.id])
                    elif isinstance(outcome, str):
                        edit.fail(now[row.id], outcome)
                    else:
                        edit.show(now[row.id], *outcome)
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
