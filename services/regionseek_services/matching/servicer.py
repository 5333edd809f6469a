"""The matching service."""

import secrets
from collections.abc import Callable

from sqlalchemy import Connection

from regionseek_core import limits, v1
from regionseek_core.catalog import collections, images, sessions
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.images import ImageRow
from regionseek_core.catalog.sessions import SessionRow
from regionseek_core.errors import FailedPrecondition, InvalidArgument, NotFound
from regionseek_core.rpc import call
from regionseek_core.storage import blobs, bus
from regionseek_services.matching.answering import Answer
from regionseek_services.matching.duplicates import find_duplicates
from regionseek_services.matching.inquiry import Page, checked_method, stored_query
from regionseek_services.runtime.backing import Backing, profile_of
from regionseek_services.runtime.scope import bound
from regionseek_services.runtime.shards import Shards

_NamesSession = v1.SessionRequest | v1.GetSessionRequest | v1.GiveFeedbackRequest | v1.FinishSessionRequest


class Matching:
    def __init__(
        self, backing: Backing, shards: Shards, ingestion: v1.InferenceService, prediction: v1.PredictionService
    ) -> None:
        self._backing, self._catalog, self._shards = backing, backing.catalog, shards
        self._ingestion, self._prediction = ingestion, prediction

    def Search(self, request: v1.SearchRequest) -> v1.SearchResponse:
        collection, state, asked, _ = self._begin(request, with_preview=False)
        response = v1.SearchResponse()
        Answer(self._backing, self._shards, collection, state, asked).fill(response, Page.of(request))
        return response

    def SearchMany(self, request: v1.SearchManyRequest) -> v1.SearchManyResponse:
        for search in request.searches:
            search.collection = request.collection
        return v1.SearchManyResponse(results=map(self.Search, request.searches))

    def StartSession(self, request: v1.SearchRequest) -> v1.Session:
        collection, state, asked, preview = self._begin(request, with_preview=True)
        session = v1.Session(id=secrets.token_hex(16), tag=_tag(collection, 0))
        self._fill(session, collection, state, asked)
        with self._catalog.write() as tx:
            owner = call.current().caller.key_id
            sessions.create(tx, session.id, collection.key, owner, state.SerializeToString(), preview)
            sessions.mention(tx, session.id, {asked.key: True} if asked else {})
        return session

    def GetSession(self, request: v1.GetSessionRequest) -> v1.Session:
        with self._catalog.read() as db:
            collection = collections.named(db, request.collection)
            row = _session_row(db, collection, request)
            session = v1.Session(id=row.id, tag=_tag(collection, row.edits))
            if session.tag == request.unless_tag:
                return session
            state = v1.StoredSession.FromString(row.data)
            asked = _asked(db, collection, state)
        for name in ("limit", "offset"):
            if request.HasField(name):
                setattr(state.search, name, getattr(request, name))
        session.finished = row.finished
        self._fill(session, collection, state, asked)
        return session

    def GiveFeedback(self, request: v1.GiveFeedbackRequest) -> v1.Session:
        limits.check_count(request.judgements, limits.MAX_JUDGEMENTS, "judgements")
        limits.check_boxes(judgement.box for judgement in request.judgements if judgement.HasField("box"))
        verdicts: dict[str, bool] = {}
        for judgement in request.judgements:
            if verdicts.setdefault(judgement.id, judgement.relevant) != judgement.relevant:
                raise InvalidArgument(f"{judgement.id!r} is marked both relevant and irrelevant: choose one.")

        def add_round(tx: Connection, collection: CollectionRow, state: v1.StoredSession) -> None:
            rows = images.searchable(tx, collection, list(verdicts), bound())
            if rows:
                state.rounds.add(judgements=request.judgements)
            given = [judgement for each in state.rounds for judgement in each.judgements]
            limits.check_count(given, limits.MAX_JUDGEMENTS, "judgements in a session")
            sessions.mention(tx, request.session_id, {row.key: verdicts[row.id] for row in rows})

        return self._edit(request, add_round)

    def UndoFeedback(self, request: v1.SessionRequest) -> v1.Session:
        def drop_round(tx: Connection, collection: CollectionRow, state: v1.StoredSession) -> None:
            if not state.rounds:
                raise FailedPrecondition("The session has no feedback to undo.")
            del state.rounds[-1]

        return self._edit(request, drop_round)

    def FinishSession(self, request: v1.FinishSessionRequest) -> v1.Empty:
        with self._catalog.read() as db:
            collection = collections.named(db, request.collection)
            state = v1.StoredSession.FromString(_session_row(db, collection, request).data)
            asked = _asked(db, collection, state)
        lesson = None if request.forget else Answer(self._backing, self._shards, collection, state, asked).lesson()
        with self._catalog.write() as tx:
            if lesson:
                collections.note_log_change(tx, collection.key)
            if not _session_row(tx, collection, request, lock=True).finished:
                sessions.save(tx, request.session_id, finished=True, lesson=lesson)
        self._backing.bus.publish(bus.SESSION_FINISHED, collection.key)
        return v1.Empty()

    def GetSessionPicture(self, request: v1.SessionRequest) -> v1.Rendition:
        with self._catalog.read() as db:
            key = collections.named(db, request.collection).key
            row = sessions.get(db, key, call.current().caller.key_id, request.session_id)
            picture = sessions.picture(db, row.id)
        if image_id := v1.StoredSession.FromString(row.data).search.image_id:
            return self._preview(request.collection, image_id)
        if not picture:
            raise NotFound("The session started from words, and has no picture.")
        return v1.Rendition(data=picture, content_type="image/jpeg", revision=row.id)

    def _preview(self, name: str, image_id: str) -> v1.Rendition:
        with self._catalog.read() as db:
            [row] = images.searchable(db, collections.named(db, name), [image_id], bound())
        return v1.Rendition(
            data=self._backing.blobs.get(row.shown, blobs.PREVIEW), content_type="image/jpeg", revision=row.shown
        )

    def FindDuplicates(self, request: v1.FindDuplicatesRequest) -> v1.FindDuplicatesResponse:
        return find_duplicates(self._backing, self._shards, request)

    def _begin(
        self, search: v1.SearchRequest, with_preview: bool
    ) -> tuple[CollectionRow, v1.StoredSession, ImageRow | None, bytes]:
        with self._catalog.read() as db:
            collection = collections.named(db, search.collection)
            profile = profile_of(collection)
            method = checked_method(profile, search)
            as_stored = profile.stored_features_are_query and not search.boxes and not search.unwanted
            asked = (
                images.searchable(db, collection, [search.image_id], bound(), as_stored)[0] if search.image_id else None
            )
        if asked and as_stored:
            query, preview = stored_query(asked), b""
        else:
            request = v1.DescribeQueryRequest(search=search, collection_key=collection.key, with_preview=with_preview)
            described = self._ingestion.DescribeQuery(request)
            query, preview = described.query, described.preview
        state = v1.StoredSession(search=search, query=query)
        state.search.method = method.name
        if state.search.image:
            state.search.image = b""
        return collection, state, asked, preview

    def _edit(
        self, request: _NamesSession, change: Callable[[Connection, CollectionRow, v1.StoredSession], None]
    ) -> v1.Session:
        with self._catalog.write() as tx:
            collection = collections.named(tx, request.collection)
            row = _session_row(tx, collection, request, lock=True)
            if row.finished:
                raise FailedPrecondition("The session is finished. Start a new one.")
            state = v1.StoredSession.FromString(row.data)
            change(tx, collection, state)
            sessions.save(tx, row.id, data=state.SerializeToString())
            asked = _asked(tx, collection, state)
        session = v1.Session(id=row.id, tag=_tag(collection, row.edits + 1))
        self._fill(session, collection, state, asked)
        return session

    def _fill(
        self, session: v1.Session, collection: CollectionRow, state: v1.StoredSession, asked: ImageRow | None
    ) -> None:
        page = Page.of(state.search)
        answer = Answer(self._backing, self._shards, collection, state, asked)
        answer.fill(session, page)
        answer.suggest(self._prediction, session.suggestions, page.limit)
        session.search.CopyFrom(state.search)
        for each in state.rounds:
            session.rounds.add(judgements=[judgement for judgement in each.judgements if judgement.id in answer.judged])


def _session_row(db: Connection, collection: CollectionRow, request: _NamesSession, lock: bool = False) -> SessionRow:
    return sessions.get(db, collection.key, call.current().caller.key_id, request.session_id, lock)


def _asked(db: Connection, collection: CollectionRow, state: v1.StoredSession) -> ImageRow | None:
    image_id = state.search.image_id
    return images.by_ids(db, collection.key, [image_id]).get(image_id) if image_id else None


def _tag(collection: CollectionRow, edits: int) -> str:
    return f"{edits}.{collection.retractions}"
