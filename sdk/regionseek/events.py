"""A collection's calls that read its events and manage its webhooks."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Any, cast

from regionseek import arguments
from regionseek.results import Box
from regionseek_core import v1
from regionseek_core.errors import InvalidArgument, Unavailable
from regionseek_core.limits import MAX_BATCH

Webhooks = list[v1.Webhook]
Types = str | Iterable[str] | None
_FIRST_PAGE = 100  # events; many readers want only the first few
_RECONNECT_PAUSE, _RECONNECT_SECONDS = 0.5, 120.0


@dataclass(frozen=True)
class Event:
    type: str  # "image.ready", "image.failed", "image.deleted" or "search.matched"
    image_id: str
    cursor: str  # give it as `after` to read what follows
    time: datetime
    error: str | None = None  # why the image failed
    search: str | None = None  # the name of the saved search that matched
    confidence: float | None = None
    box: Box | None = None

    @classmethod
    def of(cls, event: v1.Event) -> Event:
        confidence = event.confidence if event.HasField("confidence") else None
        details = event.error or None, event.search or None, confidence
        box = Box.of(event.box) if event.HasField("box") else None
        return cls(event.type, event.image_id, event.cursor, datetime.fromisoformat(event.time), *details, box)


class EventFeed:
    _stub: v1.GatewayService
    name: str

    def events(
        self,
        after: str | None = None,
        *,
        follow: bool = False,
        types: Types = None,
        search: str | None = None,
        newest_first: bool = False,
    ) -> Iterator[Event]:
        """The events after a cursor, in the order of their commits: by default all that are kept, with "now" none.

        `follow` goes on waiting for new ones, and reconnects if the server restarts. `search` keeps only the matches
        of one saved search. Raises CursorExpired if events after the cursor are no longer kept.
        """
        if follow and newest_first:
            raise InvalidArgument("follow waits for new events, so it cannot be newest first.")
        fields = {"after": after, "types": _named(types), "search": search, "newest_first": newest_first}
        request = arguments.message(v1.ListEventsRequest, collection=self.name, limit=_FIRST_PAGE, **fields)
        first = self._stub.ListEvents(request)
        request.limit = MAX_BATCH
        pages = (_followed if follow else _listed)(self._stub, request, first)
        return (Event.of(event) for page in pages for event in page.events)

    def latest_cursor(self) -> str:
        """A cursor that skips everything so far."""
        return self._stub.ListEvents(v1.ListEventsRequest(collection=self.name, after="now")).cursor

    def create_webhook(
        self, url: str, types: Types = None, *, search: str | None = None, after: str | None = None
    ) -> v1.Webhook:
        """POST each new event, or each one after a cursor, to a host in REGIONSEEK_FETCH_HOSTS.

        The `secret`, which verifies the signatures, is returned this once.
        """
        fields = {"url": url, "types": _named(types), "search": search, "after": after}
        return self._stub.CreateWebhook(arguments.message(v1.CreateWebhookRequest, collection=self.name, **fields))

    def list_webhooks(self) -> Webhooks:
        return [*self._stub.ListWebhooks(v1.CollectionRequest(collection=self.name)).webhooks]

    def delete_webhook(self, id: str) -> None:
        self._stub.DeleteWebhook(arguments.message(v1.DeleteWebhookRequest, collection=self.name, webhook_id=id))


def _named(types: Types) -> list[str] | None:
    if types is not None and not (types := arguments.several(types)):
        raise InvalidArgument("Name at least one event type, or leave types out for all.")
    return types


def _listed(stub: v1.GatewayService, request: v1.ListEventsRequest, page: v1.EventPage) -> Iterator[v1.EventPage]:
    yield page
    while page.more:
        request.after = page.cursor
        yield (page := stub.ListEvents(request))


def _followed(stub: v1.GatewayService, request: v1.ListEventsRequest, page: v1.EventPage) -> Iterator[v1.EventPage]:
    yield page
    request.after, failing_since = page.cursor, None
    while True:
        try:
            with closing(cast(Any, stub.StreamEvents(request))) as pages:
                for page in pages:
                    request.after, failing_since = page.cursor, None
                    yield page
        except Unavailable:
            failing_since = failing_since or time.monotonic()
            if time.monotonic() - failing_since > _RECONNECT_SECONDS:
                raise
        time.sleep(_RECONNECT_PAUSE)
