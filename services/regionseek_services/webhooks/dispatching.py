"""Giving each webhook that has events to deliver a thread of its own, so that a dead receiver holds up no other."""

import threading
from functools import partial

from regionseek_core.catalog import webhooks
from regionseek_core.catalog.database import Database
from regionseek_core.storage.bus import COLLECTION_CHANGED
from regionseek_services.runtime.background import Background
from regionseek_services.settings import Settings

_POLL_SECONDS = 0.25
_MOST_SENDERS = {False: 128, True: 32}  # by whether the webhook is failing, so that failing ones cannot take them all


class Dispatcher:
    def __init__(self, catalog: Database, settings: Settings) -> None:
        self._catalog, self._settings = catalog, settings
        self._slots = {failing: threading.Semaphore(most) for failing, most in _MOST_SENDERS.items()}

    def start(self, background: Background) -> None:
        background.every(_POLL_SECONDS, "webhooks", partial(self._dispatch, background), [COLLECTION_CHANGED])

    def _dispatch(self, background: Background) -> None:
        for failing, slots in self._slots.items():
            with self._catalog.read() as db:
                due = webhooks.due(db, failing, _MOST_SENDERS[failing])
            for webhook_id in due:
                if not slots.acquire(blocking=False):
                    break
                background.spawn("webhook", partial(self._send, webhook_id, background.stopping), slots.release)

    def _send(self, webhook_id: str, stopping: threading.Event) -> None:
        from regionseek_services.webhooks.sending import Sender  # the HTTP client is slow to import

        Sender(self._catalog, self._settings, stopping).take_turn(webhook_id)
