"""The matching service: searches, sessions, saved searches and duplicates."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from regionseek_core import limits, v1
from regionseek_core.catalog.database import Database
from regionseek_core.errors import Error, InvalidArgument
from regionseek_core.resources import cpu_count
from regionseek_core.storage.blobs import Blobs
from regionseek_core.storage.bus import Bus
from regionseek_services.matching.duplicates import DuplicateFinder
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.matching.saved.backfilling import Backfiller
from regionseek_services.matching.saved.calls import SavedSearchCalls
from regionseek_services.matching.saved.checking import Checker
from regionseek_services.matching.saved.resuming import Planner
from regionseek_services.matching.sessions.answering import Answers
from regionseek_services.matching.sessions.calls import SessionCalls
from regionseek_services.matching.sessions.learning import LogLearner
from regionseek_services.matching.spreading import Spreader
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.caches import Caches
from regionseek_services.runtime.codebooks import Codebooks
from regionseek_services.runtime.shards import Shards

MAX_SEARCHES = 100
_MOST_AT_ONCE = 8  # searches of one SearchMany


class Matching:
    def __init__(
        self,
        catalog: Database,
        blobs: Blobs,
        bus: Bus,
        codebooks: Codebooks,
        caches: Caches,
        shards: Shards,
        inference: v1.InferenceService,
        prediction: v1.PredictionService,
        spreader: Spreader | None = None,
    ) -> None:
        self._spreader = spreader
        self._pipeline = pipeline = Pipeline(catalog, blobs, codebooks, shards, inference)
        self._duplicates = DuplicateFinder(catalog, blobs, codebooks, shards)
        answers = Answers(catalog, pipeline, prediction)
        learner, planner = LogLearner(catalog, pipeline, answers), Planner(catalog, pipeline, answers)
        checker = Checker(catalog, bus, codebooks, caches, pipeline, planner)
        self._tasks = learner, checker, Backfiller(catalog, bus, pipeline, planner)

        sessions = SessionCalls(catalog, blobs, pipeline, answers, learner)
        self.StartSession = sessions.StartSession
        self.GetSession = sessions.GetSession
        self.GetSessionPicture = sessions.GetSessionPicture
        self.GiveFeedback = sessions.GiveFeedback
        self.UndoFeedback = sessions.UndoFeedback
        self.FinishSession = sessions.FinishSession
        saved = SavedSearchCalls(catalog, blobs, bus, pipeline, sessions.resumed)
        self.SaveSearch = saved.SaveSearch
        self.ListSavedSearches = saved.ListSavedSearches
        self.DeleteSavedSearch = saved.DeleteSavedSearch

    def start(self, background: Background) -> None:
        for task in self._tasks:
            task.start(background)

    def Search(self, request: v1.SearchRequest) -> v1.SearchResponse:
        search = self._pipeline.search
        return self._spreader.search(request, search) if self._spreader else search(request)

    def SearchMany(self, request: v1.SearchManyRequest) -> v1.SearchManyResponse:
        limits.check_count(request.searches, MAX_SEARCHES, "searches in one request")
        if any(search.collection not in ("", request.collection) for search in request.searches):
            raise InvalidArgument(f"Every search must be of the collection {request.collection!r}.")

        def numbered(number: int, search: v1.SearchRequest) -> v1.SearchResponse:
            search.collection = request.collection
            try:
                return self.Search(search)
            except Error as error:
                raise type(error)(f"searches[{number}]: {error}") from error

        threads = ThreadPoolExecutor(min(cpu_count(), _MOST_AT_ONCE), "regionseek-search")
        try:
            tasks = (partial(numbered, *each) for each in enumerate(request.searches))
            running = [threads.submit(copy_context().run, task) for task in tasks]
            return v1.SearchManyResponse(results=[search.result() for search in running])
        finally:
            threads.shutdown(cancel_futures=True)

    def FindDuplicates(self, request: v1.FindDuplicatesRequest) -> v1.FindDuplicatesResponse:
        return self._duplicates.find(request)
