"""A session's answer: its page of hits, its suggestions, and its judgements as they stand."""

import hashlib
import logging
from functools import cache

from regionseek_core import v1, wire
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import Timeout, Unavailable
from regionseek_core.rpc import call
from regionseek_services.matching.embedding import EmbeddedSearch
from regionseek_services.matching.fetching import NONE_FOUND, Found, add_hits
from regionseek_services.matching.parsing import Page
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.matching.planning import PlannedSearch
from regionseek_services.matching.sessions.judging import Judged
from regionseek_services.matching.sessions.serving import serve
from regionseek_services.runtime.shards import view_of

_PREDICTION_SECONDS = 5.0
_log = logging.getLogger(__name__)


class Answers:
    def __init__(self, catalog: Database, pipeline: Pipeline, prediction: v1.PredictionService) -> None:
        self._catalog, self._pipeline, self._prediction = catalog, pipeline, prediction

    def answer(self, session_id: str, search: EmbeddedSearch, state: v1.StoredSession) -> v1.Session:
        """The hits that this serves for the first time are added to `state`."""
        parsed, served = search.parsed, state.served
        with self._catalog.read() as db:
            judged = Judged.of(db, parsed.collection, state.rounds)
        if served.basis != (basis := judged.digest()):
            served.CopyFrom(v1.ServedHits(basis=basis))

        @cache
        def planned() -> PlannedSearch:
            return self.plan(search, judged)

        found = serve(self._catalog, parsed, served, lambda page: self._pipeline.find(planned(), page))
        if not served.weights:
            served.weights[:] = planned().plan.weights.tolist()
        session = v1.Session(id=session_id, search=state.search, rounds=judged.rounds)
        session.search.offset, session.search.limit = parsed.page
        session.regions.extend(search.regions(served.weights))
        add_hits(session.hits, found)
        if parsed.method.predictor and parsed.collection.log_version:
            add_hits(session.suggestions, self._suggest(planned(), parsed.page.limit))
        tag = known_tag(parsed.collection, session_id, state)
        session.tag = tag or _digest(session.SerializeToString(deterministic=True))
        return session

    def plan(self, search: EmbeddedSearch, judged: Judged) -> PlannedSearch:
        if not judged.cards:
            return self._pipeline.plan(search)
        with self._catalog.read() as db:
            images = judged.with_embeddings(db)
        return self._pipeline.plan(search, images)

    def _suggest(self, search: PlannedSearch, limit: int) -> Found:
        method = search.parsed.method
        if method.predictor is None:
            return NONE_FOUND
        trace = wire.pack(method.predictor.trace(search.query, search.context))
        try:
            with call.within(_PREDICTION_SECONDS):
                request = v1.PredictRequest(view=view_of(search.collection), method=method.name, trace=trace)
                prediction = self._prediction.Predict(request)
        except (Unavailable, Timeout) as error:
            _log.warning("Answering without suggestions: %s", error)
            return NONE_FOUND
        if not prediction.HasField("plan"):
            return NONE_FOUND
        return self._pipeline.find(search._replace(plan=wire.unpack_plan(prediction.plan), things=()), Page(0, limit))


def known_tag(collection: CollectionRow, session_id: str, state: v1.StoredSession) -> str:
    """The tag, if it can be told without answering.

    For a key with a filter it cannot: the collection's counter would show that images outside the filter have changed.
    """
    if call.current().caller.where.fields:
        return ""
    return _digest(f"{session_id} {state.edits} {collection.key} {collection.retractions}".encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
