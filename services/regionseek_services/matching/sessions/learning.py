"""Learning from finished sessions for the feedback log, and again once their collection has been reindexed."""

from regionseek_core import v1, wire
from regionseek_core.catalog import collections, feedback_log
from regionseek_core.catalog.database import Database
from regionseek_core.errors import FailedPrecondition, InvalidArgument, ModelUnavailable, NotFound
from regionseek_core.rpc import call
from regionseek_services.matching.embedding import EmbeddedSearch
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.matching.sessions.answering import Answers
from regionseek_services.matching.sessions.judging import Judged
from regionseek_services.matching.sessions.resuming import resume
from regionseek_services.runtime.background import Background


class LogLearner:
    def __init__(self, catalog: Database, pipeline: Pipeline, answers: Answers) -> None:
        self._catalog, self._pipeline, self._answers = catalog, pipeline, answers

    def start(self, background: Background) -> None:
        def relearn_all() -> None:
            while not background.stopping.is_set() and self._relearn_one():
                pass

        background.every(1.0, "relearning", relearn_all)

    def record(self, search: EmbeddedSearch, state: v1.StoredSession) -> bytes:
        """What the method learns from the session; empty if that is nothing."""
        predictor = search.parsed.method.predictor
        if predictor is None or not state.rounds:
            return b""
        with self._catalog.read() as db:
            judged = Judged.of(db, search.parsed.collection, state.rounds)
        planned = self._answers.plan(search, judged)
        record = predictor.record(planned.query, planned.context)
        return b"" if record is None else wire.dumps(record)

    def _relearn_one(self) -> bool:
        """An entry that the new profile cannot learn from keeps its judgements, for a later one that can."""
        with self._catalog.read() as db:
            entry = feedback_log.any_stale(db)
        if entry is None:
            return False
        state = v1.StoredSession.FromString(entry.data)
        try:
            with self._catalog.read() as db:
                collection = collections.keyed(db, entry.collection)
            with call.calling(caller=v1.Caller(where=state.scope)):
                search = resume(self._catalog, self._pipeline, collection, state, lambda: entry.picture)
                learned = entry._replace(method=search.parsed.method.name, record=self.record(search, state))
        except ModelUnavailable:
            raise
        except InvalidArgument, FailedPrecondition, NotFound:
            learned = entry
        with self._catalog.write() as tx:
            feedback_log.relearned(tx, learned)
        return True
