"""A collection's calls that change and summarise metadata, and the one that lists sessions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from regionseek import arguments
from regionseek.arguments import Where
from regionseek.searching import Searchable
from regionseek_core import v1
from regionseek_core.errors import InvalidArgument
from regionseek_core.limits import MAX_BATCH
from regionseek_core.metadata import from_value

_BATCH_BYTES = 4 * 2**20
_SESSIONS_PAGE = 100


class Facets(dict[Any, int]):
    """The number of images with each value, the commonest first."""

    distinct: int  # how many different values there are, including any beyond the limit


@dataclass(frozen=True)
class SessionSummary:
    id: str
    search: v1.SearchRequest  # as it was started, without an uploaded picture
    rounds: int
    finished: bool
    started: datetime

    @classmethod
    def of(cls, session: v1.SessionSummary) -> SessionSummary:
        started = datetime.fromtimestamp(session.started_at, UTC)
        return cls(session.id, session.search, session.rounds, session.finished, started)


class SessionSummaries(list[SessionSummary]):
    """Newest first."""

    next_page_token: str | None = None


class Catalogued(Searchable):
    def update_metadata(
        self,
        id: str | Iterable[str] | None = None,
        set: Mapping[str, Any] | None = None,
        remove: Iterable[str] = (),
        version: int | None = None,
        *,
        where: Where = None,
        add: Mapping[str, Any] | None = None,
        discard: Mapping[str, Any] | None = None,
        missing_ok: bool = False,
    ) -> int:
        """Change one image, up to 1,000, or all that pass a filter. A dotted name, as "size.width", is a nested field.

        `add` puts values into fields' lists, and `discard` takes them out. It returns how many images it applied to,
        which leaves out those with a newer version; for one id, that is True or False.
        """
        changes = {"set": set, "remove": arguments.several(remove), "add": add, "discard": discard, "version": version}
        if isinstance(id, str) and where is None and not missing_ok:
            request = self._request(v1.UpdateMetadataRequest, id=id, **changes)
            return self._stub.UpdateMetadata(request).outcome == v1.OUTCOME_APPLIED
        if not isinstance(id, Iterable | None):
            raise InvalidArgument(f"id is text or a list of texts, not {id!r:.80}.")
        ids = None if id is None else arguments.several(id)
        if ids == [] and where is None:
            return 0
        bulk = self._request(v1.UpdateImagesRequest, ids=ids, where=where, missing_ok=missing_ok, **changes)
        return self._stub.UpdateImages(bulk).count

    def update_many(
        self,
        updates: Mapping[str, Mapping[str, Any]],
        *,
        missing_ok: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> int:
        """Set different fields on each id, up to 1,000 images a call, and return how many were updated."""
        if not isinstance(updates, Mapping):
            raise InvalidArgument('update_many takes a dict such as {"a.jpg": {"price": 5}}.')
        count, size, batch = 0, 0, self._request(v1.UpdateImagesRequest, missing_ok=missing_ok)
        for done, (image_id, fields) in enumerate(updates.items(), 1):
            batch.updates.append(arguments.message(v1.ImageUpdate, id=image_id, set=fields))
            size += batch.updates[-1].ByteSize()
            if len(batch.updates) == MAX_BATCH or size > _BATCH_BYTES or done == len(updates):
                count, size = count + self._stub.UpdateImages(batch).count, 0
                batch.ClearField("updates")
                if progress:
                    progress(done, len(updates))
        return count

    def facets(self, field: str, where: Where = None, limit: int = 1_000) -> Facets:
        """Count the ready images by their values of a field. A list counts once under each of its elements."""
        if not limit:
            raise InvalidArgument("limit must be 1 or more.")
        answer = self._stub.ListFacets(self._request(v1.ListFacetsRequest, field=field, where=where, limit=limit))
        facets = Facets()
        facets.distinct = answer.distinct
        for facet in answer.facets:
            value = from_value(facet.value)
            facets[value] = facets.get(value, 0) + facet.count  # in a dict, True and 1 are one key
        return facets

    def fields(self, where: Where = None) -> dict[str, list[str]]:
        """The ready images' metadata fields, each with its types: "boolean", "date", "null", "number" or "text"."""
        answer = self._stub.ListFields(self._request(v1.ListFieldsRequest, where=where))
        return {field.name: list(field.types) for field in answer.fields}

    def list_sessions(self, limit: int | None = None, page_token: str | None = None) -> SessionSummaries:
        """This key's sessions, newest first: all, or with `limit` one page, which has a `next_page_token`."""
        if limit is not None and not limit:
            raise InvalidArgument("limit must be 1 or more.")
        found = SessionSummaries()
        request = self._request(v1.ListSessionsRequest, limit=limit or _SESSIONS_PAGE, page_token=page_token)
        while True:
            page = self._stub.ListSessions(request)
            found.extend(map(SessionSummary.of, page.sessions))
            if limit or not page.next_page_token:
                found.next_page_token = page.next_page_token or None
                return found
            request.page_token = page.next_page_token
