"""From a saved search's row to its plan, under the collection's present profile and codebook."""

from regionseek_core import v1
from regionseek_core.catalog import saved_searches
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import InvalidArgument
from regionseek_services.matching.embedding import EmbeddedSearch
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.matching.planning import PlannedSearch
from regionseek_services.matching.saved.watchers import Saved
from regionseek_services.matching.sessions.answering import Answers
from regionseek_services.matching.sessions.judging import Judged
from regionseek_services.matching.sessions.resuming import resume


class Planner:
    """Its calls run as the search's owner."""

    def __init__(self, catalog: Database, pipeline: Pipeline, answers: Answers) -> None:
        self._catalog, self._pipeline, self._answers = catalog, pipeline, answers

    def embedded(self, collection: CollectionRow, saved: Saved) -> tuple[EmbeddedSearch, Judged] | None:
        """None if it has been deleted, or cannot run under this profile. Its row then says why."""

        def preview() -> bytes:
            with self._catalog.read() as db:
                return saved_searches.picture(db, saved.row.id)

        with self._catalog.read() as db:
            data = saved_searches.data(db, saved.row.id)
        if data is None:
            return None
        state = v1.StoredSession.FromString(data)
        embedded_with = state.profile, state.profile_version
        try:
            search = resume(self._catalog, self._pipeline, collection, state, preview)
        except InvalidArgument as error:
            with self._catalog.write() as tx:
                saved_searches.change(tx, saved.row.id, error=str(error), tagging=False)
            return None
        if embedded_with != (state.profile, state.profile_version):
            with self._catalog.write() as tx:
                saved_searches.change(tx, saved.row.id, data=state.SerializeToString())
        with self._catalog.read() as db:
            return search, Judged.of(db, collection, state.rounds)

    def plan(self, search: EmbeddedSearch, judged: Judged) -> PlannedSearch:
        return self._answers.plan(search, judged)
