"""The calls that save, list and delete searches."""

import secrets
from collections.abc import Callable

from regionseek_core import filters, limits, metadata, v1
from regionseek_core.catalog import collections, events, feedback_log, saved_searches, tags
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.saved_searches import SavedRow
from regionseek_core.catalog.writes import Edit
from regionseek_core.errors import InvalidArgument, PermissionDenied
from regionseek_core.metadata_updates import added
from regionseek_core.rpc import call
from regionseek_core.storage.blobs import PREVIEW, Blobs
from regionseek_core.storage.bus import COLLECTION_CHANGED, Bus
from regionseek_core.text import normalised
from regionseek_services.matching.embedding import EmbeddedSearch
from regionseek_services.matching.parsing import unsuitable
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.matching.saved.tagging import take_back
from regionseek_services.matching.saved.watchers import Saved
from regionseek_services.matching.sessions.resuming import stored_form

DEFAULT_CONFIDENCE, _LEAST_CONFIDENCE = 0.5, 0.01
_NAME_BYTES, _TAG_FIELDS = 200, 16
ResumeSession = Callable[[v1.SessionRequest], tuple[EmbeddedSearch, v1.StoredSession]]


class SavedSearchCalls:
    def __init__(self, catalog: Database, blobs: Blobs, bus: Bus, pipeline: Pipeline, session: ResumeSession) -> None:
        self._catalog, self._blobs, self._bus, self._pipeline, self._session = catalog, blobs, bus, pipeline, session

    def SaveSearch(self, request: v1.SaveSearchRequest) -> v1.SavedSearch:
        scope = call.current().caller.where
        _check_name(request.name)
        _check_tag(request.tag, scope)
        search, state = self._source(request)
        summary = v1.SavedSearch(search=_as_saved(search, state, request), tag=request.tag, scope=scope)
        summary.judgements = sum(len(each.judgements) for each in state.rounds)
        preview, example, key = search.preview, search.parsed.example, search.parsed.collection.key
        kept = v1.StoredSession(search=summary.search, parts=state.parts, rounds=state.rounds)
        kept.profile, kept.profile_version = state.profile, state.profile_version
        if state.search.HasField("image_id"):  # the search keeps its own copy, and so outlives that image
            if example is None:
                raise InvalidArgument("The picture that this session started from is gone. Start a new one.")
            preview, kept.search.image = self._blobs.get(example.revision, PREVIEW), b""
        with self._catalog.write(key) as tx:
            since = events.head(tx, collections.keyed(tx, key, lock=True))
            place = secrets.token_hex(8), key, feedback_log.scope_of(scope), normalised(request.name)
            row = SavedRow(*place, summary.SerializeToString(), since, bool(request.tag.fields), "")
            saved_searches.create(tx, row, kept.SerializeToString(), preview)
        return row.message()

    def ListSavedSearches(self, request: v1.CollectionRequest) -> v1.ListSavedSearchesResponse:
        scope = feedback_log.scope_of(call.current().caller.where)
        with self._catalog.read() as db:
            rows = saved_searches.of(db, collections.named(db, request.collection).key, scope or None)
        return v1.ListSavedSearchesResponse(searches=[row.message() for row in rows])

    def DeleteSavedSearch(self, request: v1.DeleteSavedSearchRequest) -> v1.Count:
        """Tags go a batch at a time, so that other writers are not shut out. The search goes with the last batch."""
        _check_name(request.name)
        scope, untagged = feedback_log.scope_of(call.current().caller.where), 0
        with self._catalog.read() as db:
            key = collections.named(db, request.collection).key
        while True:
            with self._catalog.write(key) as tx:
                edit = Edit(tx, key)
                row = saved_searches.named(tx, key, scope, normalised(request.name))
                pictures = tags.of_search(tx, row.id, limits.MAX_BATCH) if request.untag else []
                untagged += take_back(edit, Saved(row, row.message()), pictures)
                edit.apply()
                if is_last := len(pictures) < limits.MAX_BATCH:
                    saved_searches.remove(tx, row)
                else:
                    saved_searches.change(tx, row.id, tagging=False)
            self._bus.publish(COLLECTION_CHANGED, key)
            if is_last:
                return v1.Count(count=untagged)

    def _source(self, request: v1.SaveSearchRequest) -> tuple[EmbeddedSearch, v1.StoredSession]:
        if request.HasField("session_id"):
            return self._session(v1.SessionRequest(collection=request.collection, session_id=request.session_id))
        if request.search.collection not in ("", request.collection):
            raise InvalidArgument(f"The search must be of the collection {request.collection!r}.")
        request.search.collection = request.collection
        search = self._pipeline.embed(self._pipeline.parse(request.search), with_preview=True)
        return search, stored_form(search)


def _as_saved(search: EmbeddedSearch, state: v1.StoredSession, request: v1.SaveSearchRequest) -> v1.SearchRequest:
    """The query with its threshold, and without what only shapes a page."""
    profile, saved = search.parsed.profile, v1.SearchRequest()
    if not profile.is_deep:
        raise unsuitable(profile, "has no confidence, which a saved search needs", "is_deep")
    if search.parsed.method.name != profile.methods[0]:
        raise InvalidArgument(f"A saved search runs on the method {profile.methods[0]!r}. Leave the method out.")
    if state.search.copies:
        raise InvalidArgument(
            "Save the search without `copies`: a high min_confidence keeps it to the very same thing."
        )
    saved.CopyFrom(state.search)
    for name in ("limit", "offset", "group_by", "per_group"):
        saved.ClearField(name)
    given = [each.min_confidence for each in (request, state.search) if each.HasField("min_confidence")]
    saved.min_confidence = given[0] if given else DEFAULT_CONFIDENCE
    if not _LEAST_CONFIDENCE <= round(saved.min_confidence, 6) <= 1:
        raise InvalidArgument(f"min_confidence must be from {_LEAST_CONFIDENCE} to 1, not {saved.min_confidence:g}.")
    return saved


def _check_name(name: str) -> None:
    limits.check_id(name, "A saved search's name")
    limits.check_count(name.encode(), _NAME_BYTES, "bytes in a saved search's name")


def _check_tag(tag: v1.Struct, scope: v1.Struct) -> None:
    """A tag may not touch a field of its key's filter, or it could move images into another key's reach."""
    values = metadata.from_struct(tag)
    limits.check_count(values, _TAG_FIELDS, "fields in a tag")
    metadata.to_bytes(added({}, values))
    guarded: list[str] = []
    filters.evaluate(filters.parse(scope), lambda condition: guarded.append(condition.field) or 0, 0)  # type: ignore[func-returns-value]
    for field, value in values.items():
        if not isinstance(value, str | int | float):
            raise InvalidArgument('A tag gives each field one text, number or boolean, as in {"brands": "bmw"}.')
        if any(
            f"{name}.".startswith(f"{normalised(field)}.") or normalised(field).startswith(f"{name}.")
            for name in guarded
        ):
            raise PermissionDenied(f"This key's mandatory filter tests {field!r}, so it cannot tag that field.")
