"""The public call that lists the caller's sessions."""

from regionseek_core import limits, v1
from regionseek_core.catalog import collections, features, sessions
from regionseek_core.catalog.database import Database
from regionseek_core.rpc import call
from regionseek_services.gateway.page_tokens import from_token, to_token
from regionseek_services.runtime.scope import bound

_DEFAULT_PAGE, _MAX_PAGE = 20, 100


class SessionListCalls:
    def __init__(self, catalog: Database) -> None:
        self._catalog = catalog

    def ListSessions(self, request: v1.ListSessionsRequest) -> v1.ListSessionsResponse:
        limit = request.limit or _DEFAULT_PAGE
        limits.check_range("limit", limit, 1, _MAX_PAGE)
        before = from_token(request.page_token, float, str) if request.page_token else None
        with self._catalog.read() as db:
            key = collections.named(db, request.collection).key
            rows = sessions.newest(db, key, call.current().caller.key_id, before, limit + 1)
            states = [v1.StoredSession.FromString(row.data) for row in rows[:limit]]
            examples = features.cards_of_pictures(db, key, [state.example for state in states], bound())
        response = v1.ListSessionsResponse()
        for row, state in zip(rows, states, strict=False):
            if card := examples.get(state.example):
                state.search.image_id = card.id  # which follows a rename
            response.sessions.add(
                id=row.id,
                search=state.search,
                rounds=len(state.rounds),
                finished=row.finished,
                started_at=row.started_at,
            )
        if len(rows) > limit:
            response.next_page_token = to_token(rows[limit - 1].started_at, rows[limit - 1].id)
        return response
