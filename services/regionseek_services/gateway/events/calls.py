"""The public calls that read events and manage webhooks."""

import base64
import secrets
from collections.abc import Iterator

from regionseek_core import v1
from regionseek_core.catalog import collections, events, webhooks
from regionseek_core.catalog.database import Database
from regionseek_core.errors import InvalidArgument
from regionseek_core.hosts import check_url
from regionseek_services.gateway.access import Access
from regionseek_services.gateway.events.following import Follower, Followers
from regionseek_services.gateway.events.reader import NOW, Reader
from regionseek_services.settings import Settings

_SECRET_BYTES = 32


class EventCalls:
    def __init__(self, catalog: Database, settings: Settings, access: Access, followers: Followers) -> None:
        self._catalog, self._settings, self._access, self._followers = catalog, settings, access, followers

    def ListEvents(self, request: v1.ListEventsRequest) -> v1.EventPage:
        return self._reader(request).next_page()

    def StreamEvents(self, request: v1.ListEventsRequest) -> Iterator[v1.EventPage]:
        if request.newest_first:
            raise InvalidArgument("A stream follows new events, so it cannot be newest first.")
        return Follower(self._followers, self._reader(request), self._access.identify)

    def CreateWebhook(self, request: v1.CreateWebhookRequest) -> v1.Webhook:
        check_url(request.url, self._settings.fetch_hosts)
        listing = v1.ListEventsRequest(collection=request.collection, types=request.types, search=request.search)
        listing.after = request.after or NOW
        reader = self._reader(listing)
        start = reader.cursor
        reader.next_page()  # refuses an expired cursor
        webhook = v1.Webhook(id=secrets.token_hex(6), url=request.url, search=request.search)
        webhook.types.extend(dict.fromkeys(request.types))
        webhook.secret = "whsec_" + base64.b64encode(secrets.token_bytes(_SECRET_BYTES)).decode()
        with self._catalog.write(reader.feed.collection) as tx:
            collection = collections.keyed(tx, reader.feed.collection, lock=True)
            webhooks.create(tx, collection.id, webhook, start.position if start else events.head(tx, collection))
        return webhook

    def ListWebhooks(self, request: v1.CollectionRequest) -> v1.ListWebhooksResponse:
        with self._catalog.read() as db:
            return v1.ListWebhooksResponse(webhooks=webhooks.listed(db, collections.named(db, request.collection).id))

    def DeleteWebhook(self, request: v1.DeleteWebhookRequest) -> v1.Empty:
        with self._catalog.write() as tx:
            webhooks.remove(tx, collections.named(tx, request.collection).id, request.webhook_id)
        return v1.Empty()

    def _reader(self, request: v1.ListEventsRequest) -> Reader:
        return Reader(self._catalog, request, self._settings.event_seconds)
