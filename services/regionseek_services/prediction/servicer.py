"""The prediction service."""

import threading
from collections import Counter
from contextlib import suppress

from regionseek_core import v1, wire
from regionseek_core.catalog import collections, feedback_log
from regionseek_core.errors import NotFound
from regionseek_core.features import Arrays
from regionseek_core.methods.registry import METHODS
from regionseek_core.storage import bus
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.backing import Backing
from regionseek_services.runtime.caches import CollectionCache

_KEPT_LOGS = 16


class Prediction:
    def __init__(self, backing: Backing) -> None:
        self._backing, self._catalog = backing, backing.catalog
        self._prepared: CollectionCache[tuple[list[str], Arrays]] = backing.caches.create(_KEPT_LOGS)
        self._uses: Counter[str] = Counter()
        self._counting = threading.Lock()

    def start(self, background: Background) -> None:
        background.every(5.0, "prediction", self.take_lessons, [bus.SESSION_FINISHED], "prediction")

    def Predict(self, request: v1.PredictRequest) -> v1.PredictResponse:
        view, predictor = request.view, METHODS[request.method].predictor
        with self._catalog.read() as db:
            waiting = view.collection_key in feedback_log.collections_with_lessons(db)
        if waiting:  # so that a session counts from the moment that it is finished
            self.take_lessons()
        with self._catalog.read() as db:
            version = collections.keyed(db, view.collection_key).log_version
        logged, prepared = self._prepared.get(
            view.collection_key,
            lambda: self._prepare(view.collection_key, request.method, view.codebook_version),
            name=request.method,
            version=(view.codebook_version, version),
        )
        prediction = predictor.predict(prepared, wire.unpack(request.trace)) if predictor and logged else None
        if prediction is None:
            return v1.PredictResponse()
        with self._counting:
            self._uses.update(logged[place] for place in prediction.used)
        return v1.PredictResponse(target=wire.pack_target(prediction.target))

    def ClearLog(self, request: v1.CollectionRequest) -> v1.Empty:
        with self._catalog.write() as tx:
            feedback_log.clear(tx, collections.keyed(tx, collections.named(tx, request.collection).key, lock=True).key)
        return v1.Empty()

    def take_lessons(self) -> None:
        """Move finished sessions into the log, after counting which of its records have been of use."""
        with self._counting:
            uses, self._uses = self._uses, Counter()
        if uses:
            with self._catalog.write() as tx:
                feedback_log.count_uses(tx, uses)
        with self._catalog.read() as db:
            waiting = feedback_log.collections_with_lessons(db)
        for collection in waiting:
            with suppress(NotFound), self._catalog.write() as tx:
                collections.keyed(tx, collection, lock=True)
                for session, data, lesson in feedback_log.take_lessons(tx, collection):
                    method = METHODS[v1.StoredSession.FromString(data).search.method]
                    if method.predictor:
                        feedback_log.append(tx, collection, method.name, session, lesson, method.predictor.capacity)

    def _prepare(self, collection: str, method: str, codebook: int) -> tuple[list[str], Arrays]:
        with self._catalog.read() as db:
            rows = feedback_log.records(db, collection, method)
        predictor, space = METHODS[method].predictor, self._backing.codebook(collection, codebook).space
        if not rows or predictor is None:
            return [], {}
        return [row.session for row in rows], predictor.prepare([wire.loads(row.record) for row in rows], space)
