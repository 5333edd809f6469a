"""From a stored session back to an embedded search, under whichever profile its collection has now."""

from collections.abc import Callable

from sqlalchemy import Connection

from regionseek_core import v1
from regionseek_core.catalog import features
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import FailedPrecondition
from regionseek_core.profiles.registry import PROFILES
from regionseek_services.matching import parsing
from regionseek_services.matching.embedding import EmbeddedSearch
from regionseek_services.matching.parsing import Example, ParsedSearch
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.runtime.collections import profile_of
from regionseek_services.runtime.scope import bound


def stored_form(search: EmbeddedSearch) -> v1.StoredSession:
    parsed = search.parsed
    state = v1.StoredSession(search=parsed.request, example=parsed.example.picture if parsed.example else "")
    _keep(state, search)
    return state


def resume(
    catalog: Database,
    pipeline: Pipeline,
    collection: CollectionRow,
    state: v1.StoredSession,
    preview: Callable[[], bytes],
) -> EmbeddedSearch:
    """After reindexing, the query is embedded again, and `state` is brought up to date.

    `preview` reads the picture of a query that was uploaded.
    """
    with catalog.read() as db:
        example = _example(db, collection, state)
    if (state.profile, state.profile_version) == (collection.profile, collection.profile_version):
        uploaded = preview() if state.search.HasField("image") else b""  # verification compares documents' pixels
        return EmbeddedSearch.of(
            parsing.checked(collection, state.search)._replace(example=example), state.parts, uploaded
        )
    search = _under_new_profile(collection, state, preview)
    if example and search.is_stored_whole:
        with catalog.read() as db:
            example = example._replace(embedding=features.embeddings(db, [example.key]).get(example.key, b""))
    elif example is None and state.search.HasField("image_id"):
        raise FailedPrecondition("The picture that this session started from is gone. Start a new one.")
    embedded = pipeline.embed(search._replace(example=example), with_preview=True)
    _keep(state, embedded)
    state.ClearField("served")
    for judgement in (judgement for each in state.rounds for judgement in each.judgements):
        judgement.ClearField("region")  # its box finds the new profile's region
    return embedded


def _example(db: Connection, collection: CollectionRow, state: v1.StoredSession) -> Example | None:
    """The image that the session started from, while the caller can see it. Its id follows a rename."""
    pictures = [state.example] if state.example else []
    for card in features.cards_of_pictures(db, collection.key, pictures, bound()).values():
        state.search.image_id = card.id
        return Example(card.key, card.picture, card.shown, card.layout, b"")
    return None


def _under_new_profile(
    collection: CollectionRow, state: v1.StoredSession, preview: Callable[[], bytes]
) -> ParsedSearch:
    """A session that ran on the old profile's default method moves to the new one's."""
    request, earlier = v1.SearchRequest(), PROFILES.get(state.profile)
    request.CopyFrom(state.search)
    if request.method not in profile_of(collection).methods or (earlier and request.method == earlier.methods[0]):
        request.method = ""
    if request.HasField("image"):
        request.image = preview()
    return parsing.checked(collection, request)


def _keep(state: v1.StoredSession, search: EmbeddedSearch) -> None:
    state.profile, state.profile_version = search.parsed.profile.name, search.parsed.profile.version
    state.search.method = search.parsed.method.name
    if state.search.HasField("image"):
        state.search.image = b""
    del state.parts[:]
    state.parts.extend(search.stored)
