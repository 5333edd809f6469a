"""Downloading the images that were added by URL. It has threads of its own, so a slow host holds up no embedding."""

import tempfile
import threading
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from regionseek_core.catalog import garbage, images, leases
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import PENDING, ImageRow
from regionseek_core.catalog.leases import Queue
from regionseek_core.catalog.writes import Edit
from regionseek_core.errors import NotFound, Unavailable
from regionseek_core.file_identity import digest_of
from regionseek_core.imaging.formats import MAX_IMAGE_BYTES
from regionseek_core.storage.blobs import ORIGINAL, Blobs, new_token
from regionseek_core.storage.bus import COLLECTION_CHANGED, URLS_WAITING, Bus
from regionseek_services.runtime import originals
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.queueing import announce
from regionseek_services.settings import Settings
from regionseek_services.workers.turns import Turns

MAX_ATTEMPTS = 3
_FIRST_PAUSE = 1.0  # seconds before the second attempt; each later pause is four times the last
_MOST_PER_KIND, _MOST_PER_QUEUE = 32, 8  # downloads at once; the kinds are live and bulk
_POLL_SECONDS = 0.5
_GATHER_SECONDS = 0.01
_SPOOLED_BYTES = 4 * 2**20  # a larger download waits on disk
_IN_MEMORY = threading.Semaphore(2)  # whole downloads, on their way to the blobs
_FAILED = "Its URL could not be fetched."


class Fetcher:
    def __init__(
        self, catalog: Database, blobs: Blobs, bus: Bus, settings: Settings, scratch: Path, process: str
    ) -> None:
        self._catalog, self._blobs, self._bus = catalog, blobs, bus
        self._settings, self._scratch, self._process = settings, scratch, process
        self._turns, self._lock = Turns(unfetched=True), threading.Lock()
        self._running: Counter[Queue] = Counter()

    def start(self, background: Background) -> None:
        dispatch = partial(self._dispatch, background)
        background.every(_POLL_SECONDS, "fetching", dispatch, [URLS_WAITING], pause=_GATHER_SECONDS)

    def _dispatch(self, background: Background) -> None:
        """Go once round the live queues and the bulk ones, or until their threads are all taken."""
        for bulk in (False, True):
            served: set[Queue] = set()
            while self._free_threads(bulk):
                with self._catalog.read() as db:
                    queue = self._turns.next_of_kind(db, bulk)
                if queue is None or queue in served:
                    break
                served.add(queue)
                self._start_some(queue, background)

    def _free_threads(self, bulk: bool) -> int:
        with self._lock:
            return _MOST_PER_KIND - sum(count for queue, count in self._running.items() if queue.bulk == bulk)

    def _start_some(self, queue: Queue, background: Background) -> None:
        """A queue takes only a share of the threads, so that its slow host leaves some to the others."""
        if not (room := min(self._free_threads(queue.bulk), _MOST_PER_QUEUE - self._running[queue])):
            return
        seconds = self._settings.fetch_seconds + self._settings.lease_seconds
        with self._catalog.write() as tx:
            rows = leases.claim(tx, queue, room, self._process, seconds, unfetched=True)
        for row in rows:
            with self._lock:
                self._running[queue] += 1
            background.spawn("fetch", partial(self._fetch, row, background.stopping), partial(self._ended, queue))

    def _ended(self, queue: Queue) -> None:
        with self._lock:
            self._running -= Counter([queue])
        self._bus.publish(URLS_WAITING, queue.collection)

    def _fetch(self, row: ImageRow, stopping: threading.Event) -> None:
        from regionseek_services.runtime.http_client import CallFailed, HttpClient, Stopped  # slow to import

        if row.attempts >= MAX_ATTEMPTS:
            return self._commit(row, f"{_FAILED} Its worker died while fetching it. It can be retried.")
        try:
            self._scratch.mkdir(parents=True, exist_ok=True)
            with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES, dir=str(self._scratch)) as file:
                with HttpClient(self._settings.fetch_hosts, stopping) as client:
                    client.download(originals.url_of(row.location), file, MAX_IMAGE_BYTES, self._settings.fetch_seconds)
                file.seek(0)
                with _IN_MEMORY:
                    stored = self._store(file.read())
        except CallFailed as error:
            if not error.may_pass or row.attempts + 1 >= MAX_ATTEMPTS:
                return self._commit(row, f"{_FAILED} {error}")
            with self._catalog.write() as tx:
                leases.renew(tx, [row.key], self._process, _FIRST_PAUSE * 4**row.attempts)
        except (Stopped, Unavailable, OSError) as error:  # none is the image's fault
            stopping.wait(_FIRST_PAUSE)
            with self._catalog.write() as tx:
                leases.give_back(tx, [row.key], self._process)
            if not isinstance(error, Stopped):
                raise
        else:
            self._commit(row, stored)

    def _store(self, data: bytes) -> dict[str, Any]:
        """The columns that turn the image into an upload. The URL is forgotten, since it may hold a token."""
        revision = new_token()
        self._blobs.put(revision, ORIGINAL, data)
        return {"revision": revision, "location": originals.UPLOADED, "next_digest": digest_of(data)}

    def _commit(self, row: ImageRow, outcome: dict[str, Any] | str) -> None:
        """Text is why the image failed."""
        with self._catalog.write(row.collection) as tx:
            with suppress(NotFound):
                edit = Edit(tx, row.collection)
                now = images.by_ids(tx, row.collection, [row.id])[row.id]
                if (now.revision, now.state) == (row.revision, PENDING):
                    if isinstance(outcome, str):
                        edit.fail(now, outcome)
                    else:
                        edit.amend(now, **outcome, attempts=0, leased_until=0.0, lessee="")
                    edit.apply()
            if not isinstance(outcome, str):
                garbage.add(tx, [outcome["revision"]])  # the sweeper removes it only if no image has taken it
        if isinstance(outcome, str):
            self._bus.publish(COLLECTION_CHANGED, row.collection)
        else:
            announce(self._bus, [row.key], row.bulk)
