"""The calls on sessions. Each reads the session, works without a lock, and saves only if nobody else has meanwhile."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection

from regionseek_core import limits, v1
from regionseek_core.catalog import collections, features, feedback_log, sessions
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.sessions import SessionRow
from regionseek_core.errors import FailedPrecondition, InvalidArgument, NotFound, Unavailable
from regionseek_core.rpc import call
from regionseek_core.storage.blobs import PREVIEW, Blobs
from regionseek_services.matching.embedding import EmbeddedSearch
from regionseek_services.matching.parsing import Page
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.matching.sessions.answering import Answers, known_tag
from regionseek_services.matching.sessions.judging import stored_round
from regionseek_services.matching.sessions.learning import LogLearner
from regionseek_services.matching.sessions.resuming import resume, stored_form
from regionseek_services.runtime.scope import bound

_TRIES = 16
_REMEMBERED_REQUESTS, _REQUEST_ID_BYTES = 64, 64
_NamesSession = v1.SessionRequest | v1.GetSessionRequest | v1.GiveFeedbackRequest | v1.FinishSessionRequest


class _Loaded(NamedTuple):
    collection: CollectionRow
    row: SessionRow
    state: v1.StoredSession


class _Conflict(Exception):
    """The session was saved by another call since this one read it."""


class SessionCalls:
    def __init__(
        self, catalog: Database, blobs: Blobs, pipeline: Pipeline, answers: Answers, learner: LogLearner
    ) -> None:
        self._catalog, self._blobs, self._pipeline = catalog, blobs, pipeline
        self._answers, self._learner = answers, learner

    def StartSession(self, request: v1.SearchRequest) -> v1.Session:
        search = self._pipeline.embed(self._pipeline.parse(request), with_preview=True)
        state, collection = stored_form(search), search.parsed.collection
        session = self._answers.answer(secrets.token_hex(16), search, state)
        with self._catalog.write() as tx:
            collections.keyed(tx, collection.key, lock=True)  # so that reindexing cannot leave it behind
            owner = call.current().caller.key_id
            sessions.create(tx, session.id, collection.key, owner, state.SerializeToString(), search.preview)
            if state.example and not _mention(tx, session.id, {state.example: True}):
                raise NotFound(f"The image {request.image_id!r} has just been deleted or replaced.")
        return session

    def GetSession(self, request: v1.GetSessionRequest) -> v1.Session:
        def answer(loaded: _Loaded) -> v1.Session:
            if request.unless_tag and request.unless_tag == known_tag(loaded.collection, loaded.row.id, loaded.state):
                return v1.Session(id=loaded.row.id, tag=request.unless_tag)
            search, paging = self._resume(loaded), v1.SearchRequest()
            paging.CopyFrom(loaded.state.search)
            for name in filter(request.HasField, ("limit", "offset")):
                setattr(paging, name, getattr(request, name))
            session = self._answer(loaded, search._replace(parsed=search.parsed._replace(page=Page.of(paging))))
            if loaded.state != v1.StoredSession.FromString(loaded.row.data):
                with suppress(Unavailable), self._catalog.write() as tx:  # a full disk must not stop searches
                    _save(tx, loaded)
            return v1.Session(id=session.id, tag=session.tag) if session.tag == request.unless_tag else session

        return self._attempt(request, answer)

    def GetSessionPicture(self, request: v1.SessionRequest) -> v1.Rendition:
        collection, row, state = self._load(request)
        with self._catalog.read() as db:
            uploaded = sessions.picture(db, row.id)
            card = features.cards_of_pictures(db, collection.key, [state.example], bound()).get(state.example)
        if card:
            data = self._blobs.get(card.shown, PREVIEW)
            return v1.Rendition(data=data, content_type="image/jpeg", revision=card.shown)
        if not uploaded:
            raise NotFound("The session has no picture: it started from words, or from an image that is gone.")
        return v1.Rendition(data=uploaded, content_type="image/jpeg", revision=row.id)

    def GiveFeedback(self, request: v1.GiveFeedbackRequest) -> v1.Session:
        def add_round(collection: CollectionRow, state: v1.StoredSession) -> dict[str, bool]:
            with self._catalog.read() as db:
                new = stored_round(db, collection, request.judgements)
            if new.judgements and new not in state.rounds[-1:]:  # the same round again says nothing new
                state.rounds.append(new)
            given = [judgement for each in state.rounds for judgement in each.judgements]
            limits.check_count(given, limits.MAX_JUDGEMENTS, "judgements in a session")
            wanted = {state.example, *(judgement.picture for judgement in given if judgement.relevant)}
            return {judgement.picture: judgement.picture in wanted for judgement in new.judgements}

        return self._edit(request, add_round)

    def UndoFeedback(self, request: v1.SessionRequest) -> v1.Session:
        def drop_round(collection: CollectionRow, state: v1.StoredSession) -> dict[str, bool]:
            if not state.rounds:
                raise FailedPrecondition("The session has no feedback to undo.")
            del state.rounds[-1]
            return {}

        return self._edit(request, drop_round)

    def FinishSession(self, request: v1.FinishSessionRequest) -> v1.FinishSessionResponse:
        caller = call.current().caller

        def finish(loaded: _Loaded) -> v1.FinishSessionResponse:
            collection, row, state = loaded
            if row.finished:
                with self._catalog.read() as db:
                    return v1.FinishSessionResponse(logged=feedback_log.holds(db, row.id))
            search = None if request.forget or caller.unlogged else self._resume(loaded)
            record = self._learner.record(search, state) if search else b""
            with self._catalog.write() as tx:
                collections.keyed(tx, collection.key, lock=True)
                _save(tx, loaded, finished=True)
                if search and record and (predictor := search.parsed.method.predictor):
                    state.ClearField("served")
                    state.scope.CopyFrom(caller.where)
                    place = collection.key, feedback_log.scope_of(caller.where), search.parsed.method.name
                    source = state.SerializeToString(), sessions.picture(tx, row.id)
                    feedback_log.append(tx, feedback_log.Entry(row.id, *place, record, *source), predictor.capacity)
                return v1.FinishSessionResponse(logged=feedback_log.holds(tx, row.id))

        return self._attempt(request, finish)

    def resumed(self, request: v1.SessionRequest) -> tuple[EmbeddedSearch, v1.StoredSession]:
        """The session's query, with the preview of an uploaded picture, and its state."""
        loaded = self._load(request)
        return self._resume(loaded), loaded.state

    def _edit(
        self,
        request: v1.SessionRequest | v1.GiveFeedbackRequest,
        change: Callable[[CollectionRow, v1.StoredSession], dict[str, bool]],
    ) -> v1.Session:
        """`change` returns the pictures that it mentions, and whether the session wants each."""
        if len(request.request_id.encode()) > _REQUEST_ID_BYTES:
            raise InvalidArgument(f"A request_id has at most {_REQUEST_ID_BYTES} bytes.")

        def edit(loaded: _Loaded) -> v1.Session:
            collection, row, state = loaded
            search, mentioned = self._resume(loaded), {}
            if request.request_id not in state.request_ids:
                if row.finished:
                    raise FailedPrecondition("The session is finished. Start a new one.")
                mentioned = change(collection, state)
                state.edits += 1
                if request.request_id:
                    state.request_ids[:] = [*state.request_ids, request.request_id][-_REMEMBERED_REQUESTS:]
            session = self._answer(loaded, search)
            with self._catalog.write() as tx:
                _save(tx, loaded)
                if not _mention(tx, row.id, mentioned):
                    raise _Conflict
            return session

        return self._attempt(request, edit)

    def _attempt[Result](self, request: _NamesSession, work: Callable[[_Loaded], Result]) -> Result:
        for _ in range(_TRIES):
            with suppress(_Conflict):
                return work(self._load(request))
        raise Unavailable("The session kept changing during the call. Try again.")

    def _load(self, request: _NamesSession) -> _Loaded:
        with self._catalog.read() as db:
            collection = collections.named(db, request.collection)
            try:
                row = sessions.get(db, collection.key, call.current().caller.key_id, request.session_id)
            except NotFound:
                collections.keyed(db, collection.key)  # raises if reindexing has just taken the session along
                raise
        return _Loaded(collection, row, v1.StoredSession.FromString(row.data))

    def _resume(self, loaded: _Loaded) -> EmbeddedSearch:
        def preview() -> bytes:
            with self._catalog.read() as db:
                return sessions.picture(db, loaded.row.id)

        return resume(self._catalog, self._pipeline, loaded.collection, loaded.state, preview)

    def _answer(self, loaded: _Loaded, search: EmbeddedSearch) -> v1.Session:
        session = self._answers.answer(loaded.row.id, search, loaded.state)
        session.finished = loaded.row.finished
        return session


def _save(tx: Connection, loaded: _Loaded, finished: bool = False) -> None:
    if not sessions.save(tx, loaded.row, loaded.state.SerializeToString(), finished or loaded.row.finished):
        raise _Conflict


def _mention(tx: Connection, session: str, wanted: dict[str, bool]) -> bool:
    """False if a picture went while the call ran, since its delete could not find this mention."""
    sessions.mention(tx, session, wanted)
    return not (wanted and features.missing_pictures(tx, list(wanted)))
