"""Webhooks, and how far each has got through its collection's feed. One sender at a time leases each."""

import time
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from regionseek_core import v1
from regionseek_core.catalog.schema import AnyRow, events, feeds, webhooks
from regionseek_core.errors import FailedPrecondition, NotFound

MAX_WEBHOOKS = 20  # for each collection


class Lease(NamedTuple):
    webhook: v1.Webhook  # with its secret and its failures
    feed: str
    position: int
    token: str


_NEXT_EVENT = (events.c.feed == webhooks.c.feed, events.c.position > webhooks.c.position)
_WAITING_SINCE = select(events.c.at).where(*_NEXT_EVENT).order_by(events.c.position).limit(1).scalar_subquery()


def create(tx: Connection, feed_id: str, webhook: v1.Webhook, position: int) -> None:
    if tx.execute(select(func.count()).where(webhooks.c.feed == feed_id)).scalar_one() >= MAX_WEBHOOKS:
        raise FailedPrecondition(f"A collection has at most {MAX_WEBHOOKS} webhooks. Delete one first.")
    row = {"id": webhook.id, "feed": feed_id, "data": webhook.SerializeToString(), "position": position}
    tx.execute(insert(webhooks), row | {"next_attempt": time.time()})


def listed(db: Connection, feed_id: str) -> list[v1.Webhook]:
    """Without their secrets."""
    found, query = [], select(webhooks, _WAITING_SINCE.label("since")).where(webhooks.c.feed == feed_id)
    for row in db.execute(query.order_by(webhooks.c.id)):
        webhook = v1.Webhook.FromString(row.data)
        webhook.secret, webhook.failures, webhook.error, webhook.missed = "", row.failures, row.error, row.missed
        webhook.lag_seconds = max(0, time.time() - row.since) if row.since else 0
        found.append(webhook)
    return found


def remove(tx: Connection, feed_id: str, webhook_id: str) -> None:
    chosen = (webhooks.c.feed == feed_id, webhooks.c.id == webhook_id)
    if not (webhook_id.isalnum() and tx.execute(delete(webhooks).where(*chosen)).rowcount):
        raise NotFound(f"There is no webhook with the id {webhook_id[:80]!r}. List the webhooks to see their ids.")


def behind(db: Connection) -> AnyRow:
    """Over all collections: how many webhooks are `failing`, and `since` when the oldest undelivered event waits."""
    failing = func.count().filter(webhooks.c.failures > 0).label("failing")
    query = select(failing, func.min(_WAITING_SINCE).label("since")).select_from(webhooks)
    return db.execute(query.where(webhooks.c.next_attempt.is_not(None))).one()


def due(db: Connection, failing: bool, most: int) -> Sequence[str]:
    """The ids of the unleased webhooks that have something to send now, the longest waiting first."""
    query = select(webhooks.c.id).where(webhooks.c.next_attempt <= time.time(), (webhooks.c.failures > 0) == failing)
    return db.scalars(query.order_by(webhooks.c.next_attempt).limit(most)).all()


def claim(tx: Connection, webhook_id: str, seconds: float) -> Lease | None:
    token, now = uuid.uuid4().hex, time.time()
    claiming = update(webhooks).where(webhooks.c.id == webhook_id, webhooks.c.next_attempt <= now)
    row = tx.execute(claiming.values(next_attempt=now + seconds, lease=token).returning(webhooks)).first()
    if row is None:
        return None
    webhook = v1.Webhook.FromString(row.data)
    webhook.failures, webhook.error = row.failures, row.error
    return Lease(webhook, row.feed, row.position, token)


def is_held(db: Connection, lease: Lease) -> bool:
    """False once the webhook is deleted, or another sender has taken it over."""
    return db.scalar(select(webhooks.c.lease).where(webhooks.c.id == lease.webhook.id)) == lease.token


def release(tx: Connection, lease: Lease, position: int, missed: int, pause: float) -> None:
    """Record the progress, and the failures of the lease's webhook. One that has caught up waits for a new event."""
    # The lock keeps an event from slipping in between this comparison and the update.
    head = tx.scalar(select(feeds.c.head).where(feeds.c.id == lease.feed).with_for_update())
    values: dict[str, Any] = {"position": position, "missed": webhooks.c.missed + missed, "lease": ""}
    values |= {"failures": lease.webhook.failures, "error": lease.webhook.error}
    values["next_attempt"] = None if position == head else time.time() + pause
    tx.execute(
        update(webhooks).where(webhooks.c.id == lease.webhook.id, webhooks.c.lease == lease.token).values(values)
    )
