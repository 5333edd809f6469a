"""The prediction service: suggestions from the feedback log."""

import threading
from collections import Counter

from regionseek_core import v1, wire
from regionseek_core.catalog import collections, feedback_log
from regionseek_core.catalog.database import Database
from regionseek_core.features import Arrays
from regionseek_core.methods.method import Predictor
from regionseek_core.methods.registry import METHODS
from regionseek_core.profiles.registry import profile_named
from regionseek_core.rpc import call
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.caches import Caches, CollectionCache
from regionseek_services.runtime.codebooks import Codebooks

_CACHED_LOGS = 64
_Prepared = tuple[list[str], Arrays]  # the records' sessions, and the records as the predictor gathered them


class Prediction:
    def __init__(self, catalog: Database, codebooks: Codebooks, caches: Caches) -> None:
        self._catalog, self._codebooks = catalog, codebooks
        self._prepared: CollectionCache[_Prepared] = caches.create(_CACHED_LOGS)
        self._uses: Counter[str] = Counter()
        self._counting = threading.Lock()

    def start(self, background: Background) -> None:
        background.every(5.0, "prediction", self.save_uses)

    def Predict(self, request: v1.PredictRequest) -> v1.PredictResponse:
        view, predictor = request.view, METHODS[request.method].predictor
        if predictor is None:
            return v1.PredictResponse()
        scope = feedback_log.scope_of(call.current().caller.where)
        with self._catalog.read() as db:
            version = collections.keyed(db, view.collection_key).log_version
        sessions, prepared = self._prepared.get(
            view.collection_key,
            lambda: self._prepare(view, scope, request.method, predictor),
            name=f"{request.method} {scope}",
            version=(view.codebook_version, version),
        )
        prediction = predictor.predict(prepared, wire.unpack(request.trace)) if sessions else None
        if prediction is None:
            return v1.PredictResponse()
        with self._counting:
            self._uses.update(sessions[place] for place in prediction.used)
        return v1.PredictResponse(plan=wire.pack_plan(prediction.plan))

    def ClearLog(self, request: v1.CollectionRequest) -> v1.Empty:
        with self._catalog.write() as tx:
            collection = collections.keyed(tx, collections.named(tx, request.collection).key, lock=True)
            feedback_log.clear(tx, collection.key)
        return v1.Empty()

    def save_uses(self) -> None:
        """Record which entries have served, since a full log drops the least used."""
        with self._counting:
            uses, self._uses = self._uses, Counter()
        if uses:
            with self._catalog.write() as tx:
                feedback_log.count_uses(tx, uses)

    def _prepare(self, view: v1.View, scope: str, method: str, predictor: Predictor) -> _Prepared:
        with self._catalog.read() as db:
            records = feedback_log.records(db, view.collection_key, scope, method)
        if not records:
            return [], {}
        codebook = self._codebooks.get(view.collection_key, profile_named(view.profile), view.codebook_version)
        return list(records), predictor.prepare([*map(wire.loads, records.values())], codebook.projection)
