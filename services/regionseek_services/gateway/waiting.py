"""The public call that waits for earlier writes."""

import time

from regionseek_core import limits, v1
from regionseek_core.catalog import collections, feedback_log, images, leases, saved_searches
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import FailedPrecondition
from regionseek_core.rpc import call
from regionseek_services.gateway.image_calls import image_message
from regionseek_services.runtime.background import Failures
from regionseek_services.runtime.collections import collection_named
from regionseek_services.runtime.scope import bound

_LONGEST_WAIT = 30
_FIRST_PAUSE, _LONGEST_PAUSE = 0.005, 0.1
_PATIENCE_SECONDS = 3.0  # with a problem that may pass


class Waiting:
    def __init__(self, catalog: Database, failures: Failures, clustering: v1.ClusteringService) -> None:
        self._catalog, self._failures, self._clustering = catalog, failures, clustering

    def Wait(self, request: v1.WaitRequest) -> v1.WaitResponse:
        limits.check_range("seconds", request.seconds, 0, _LONGEST_WAIT)
        deadline, pause, mark = time.monotonic() + request.seconds, _FIRST_PAUSE, request.mark
        while True:
            row = collection_named(self._catalog, request.collection)
            key, _, change = mark.partition(":")
            if key != row.key or not change.isdecimal():  # reindexing numbers the changes anew
                change = str(row.change)
                mark = f"{row.key}:{change}"
            done = self._is_settled(row, int(change[:18]))
            if done or time.monotonic() >= deadline:
                return self._answer(request.collection, mark, done)
            time.sleep(pause)
            pause = min(pause * 1.2, _LONGEST_PAUSE)

    def _is_settled(self, row: CollectionRow, change: int) -> bool:
        with self._catalog.read() as db:
            successor, oldest = collections.successor(db, row.key), leases.oldest(db, row.key, bound())
            if not successor and (oldest is None or oldest.accepted > change):
                collections.keyed(db, row.key)  # raises if the successor has just taken over
                scope = feedback_log.scope_of(call.current().caller.where)
                behind = row if saved_searches.have_work(db, row, scope, change) else None
            else:
                behind = successor or row
        if behind is None and not self._clustering.LearnCodebookIfDue(v1.CollectionRequest(collection=row.name)).state:
            return True
        recorded = [(behind.problem_at, behind.problem)] if behind and behind.problem else []
        for since, problem in (*recorded, *list(self._failures.values())):
            if time.time() - since > _PATIENCE_SECONDS:
                raise FailedPrecondition(f"The work is held up, and nothing is lost. {problem}")
        return False

    def _answer(self, name: str, mark: str, done: bool) -> v1.WaitResponse:
        with self._catalog.read() as db:
            row, scope = collections.named(db, name), bound()
            counts = {state: images.count(db, row, state, scope) for state in images.STATES}
            failures = (
                images.page(db, row.key, images.FAILED, scope, "", limits.MAX_BATCH) if done and row.failed else []
            )
        return v1.WaitResponse(done=done, mark=mark, failures=map(image_message, failures), **counts)
