"""Delivering a webhook's events one at a time and in order, signed to the Standard Webhooks specification."""

import logging
import random
import threading
import time
from datetime import UTC, datetime

import orjson
import standardwebhooks
from google.protobuf.json_format import MessageToDict
from prometheus_client import Counter

from regionseek_core import v1
from regionseek_core.catalog import collections, event_reading, events, webhooks
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.event_reading import Selection
from regionseek_core.catalog.webhooks import Lease
from regionseek_services.runtime.http_client import CallFailed, HttpClient, Stopped
from regionseek_services.settings import Settings

ANSWER_SECONDS = 15.0
_TURN_SECONDS = 1.0  # progress is saved after this long, which bounds what a crash repeats
_LEASE_SECONDS = _TURN_SECONDS + ANSWER_SECONDS + 4
_TURN_EVENTS = 1_000
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 300.0
_ATTEMPTS = Counter("regionseek_webhook_attempts", "Events sent to webhooks", ["outcome"])
_log = logging.getLogger(__name__)


def backoff(failures: int) -> float:
    """Seconds until the next attempt. The jitter spreads the retries of webhooks that failed together."""
    return min(_LONGEST_PAUSE, _FIRST_PAUSE * 2.0 ** min(failures - 1, 20)) * random.uniform(0.75, 1)


class Sender:
    def __init__(self, catalog: Database, settings: Settings, stopping: threading.Event) -> None:
        self._catalog, self._hosts, self._stopping = catalog, settings.fetch_hosts, stopping

    def take_turn(self, webhook_id: str) -> None:
        with self._catalog.write() as tx:
            lease = webhooks.claim(tx, webhook_id, _LEASE_SECONDS)
        if lease is None:
            return
        turn_ends, webhook = time.monotonic() + _TURN_SECONDS, lease.webhook
        with self._catalog.read() as db:
            feed = events.feed(db, lease.feed)
            collection = collections.by_keys(db, [feed.collection]).get(feed.collection) if feed else None
            if not (feed and collection):  # it was deleted, and the sweeper will remove the webhook
                return
            position, selection = max(lease.position, feed.expired), Selection(webhook.types, webhook.search)
            rows = event_reading.between(db, feed.id, selection, position, feed.head, _TURN_EVENTS)
        missed, pause = position - lease.position, 0.0
        with HttpClient(self._hosts, self._stopping) as client:
            for row in rows:
                position = row.position - 1
                if not self._is_held(lease):
                    return
                try:
                    _post(client, webhook, event_reading.message(row, feed, collection.name or ""))
                except Stopped:
                    break
                except CallFailed as error:
                    _ATTEMPTS.labels("failed").inc()
                    _log.warning("The webhook %s will be tried again: %s", webhook.id, error)
                    webhook.failures, webhook.error = webhook.failures + 1, str(error)
                    pause = backoff(webhook.failures)
                    break
                _ATTEMPTS.labels("delivered").inc()
                position, webhook.failures, webhook.error = row.position, 0, ""
                if time.monotonic() > turn_ends or self._stopping.is_set():
                    break
            else:
                position = position if len(rows) == _TURN_EVENTS else feed.head
                webhook.failures, webhook.error = 0, ""
        with self._catalog.write() as tx:
            webhooks.release(tx, lease, position, missed, pause)

    def _is_held(self, lease: Lease) -> bool:
        with self._catalog.read() as db:
            return webhooks.is_held(db, lease)


def _post(client: HttpClient, webhook: v1.Webhook, event: v1.Event) -> None:
    data = MessageToDict(event, always_print_fields_with_no_presence=True)
    body, now = orjson.dumps({"type": event.type, "timestamp": event.time, "data": data}), datetime.now(UTC)
    message_id = f"{webhook.id}_{event.cursor}"
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(webhook.secret).sign(message_id, now, body.decode()),
    }
    client.post(webhook.url, body, headers, ANSWER_SECONDS)
