"""Following feeds. One thread watches the catalog for all of a process's followers, and wakes those with news."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context

from regionseek_core import v1
from regionseek_core.catalog import event_reading, keys
from regionseek_core.catalog.database import Database
from regionseek_core.errors import Overloaded, Unavailable
from regionseek_core.limits import MAX_FOLLOWERS
from regionseek_core.rpc import call
from regionseek_core.storage.bus import COLLECTION_CHANGED
from regionseek_services.gateway.events.reader import Reader
from regionseek_services.runtime.background import Background

HEARTBEAT_SECONDS = 10.0
READS_AT_ONCE = 4  # so that a crowd of followers leaves the catalog's connections to other requests
_MOST_PER_PARTY = MAX_FOLLOWERS // 2  # a party is a collection together with a key's filter
_POLL_SECONDS = 0.5  # for changes that no message announces: another process's, or any while Redis is down
_GATHER_SECONDS = 0.02
Wake = Callable[[], object]


class Followers:
    def __init__(self, catalog: Database) -> None:
        self._catalog, self._lock = catalog, threading.Lock()
        self._wakers: dict[Follower, Wake] = {}
        self._parties: Counter[Hashable] = Counter()
        self.reading = threading.Semaphore(READS_AT_ONCE)
        self.closed = False

    def start(self, background: Background) -> None:
        background.every(_POLL_SECONDS, "followers", self._wake_some, [COLLECTION_CHANGED], pause=_GATHER_SECONDS)

    def close(self) -> None:
        """End every stream, so that none holds up a shutdown."""
        with self._lock:
            self.closed = True
            for wake in self._wakers.values():
                wake()

    @contextmanager
    def watching(self, follower: Follower, wake: Wake) -> Iterator[None]:
        with self._lock:
            if len(self._wakers) >= MAX_FOLLOWERS or self._parties[follower.party] >= _MOST_PER_PARTY:
                raise Overloaded("The server has too many open streams of events. Try again, or read by cursor.")
            self._wakers[follower] = wake
            self._parties[follower.party] += 1
        try:
            yield
        finally:
            with self._lock:
                del self._wakers[follower]
                self._parties -= Counter([follower.party])

    def _wake_some(self) -> None:
        with self._lock:
            followers = list(self._wakers)
        if not followers:
            return
        with self._catalog.read() as db:
            heads = event_reading.heads(db, {each.reader.feed.id for each in followers})
            invalid = keys.invalid_among(db, {each.key_id for each in followers} - {""})
        with self._lock:
            for each in self._wakers.keys() & followers:
                if heads.get(each.reader.feed.id) != each.reader.feed.head or each.key_id in invalid:
                    self._wakers[each]()


class Follower:
    """A stream of pages. Iterate it in a thread, or call `poll` whenever `watching` wakes you or a heartbeat is due."""

    def __init__(self, followers: Followers, reader: Reader, check_key: Callable[[], object]) -> None:
        """Create it within the call that asks for it. It reads its first page, so that a bad request fails at once."""
        self._followers, self.reader, self._check_key = followers, reader, check_key
        caller = call.current().caller
        self.key_id, self.party = caller.key_id, (reader.feed.id, caller.where.SerializeToString(deterministic=True))
        self._context = copy_context()
        self._first: v1.EventPage | None = reader.next_page()
        self._heartbeat_at = 0.0
        self._woken, self._cancelled = threading.Event(), False
        self._pages = self._blocking()

    def watching(self, wake: Wake) -> AbstractContextManager[None]:
        return self._followers.watching(self, wake)

    def poll(self) -> v1.EventPage | None:
        """The next page to send, if any. Empty pages keep to the clock, so they do not reveal hidden events."""
        page, self._first = self._first or self._read(), None
        if not page.events and self.seconds_to_heartbeat():
            return None
        self._heartbeat_at = time.monotonic() + HEARTBEAT_SECONDS
        return page

    def seconds_to_heartbeat(self) -> float:
        return max(0.0, self._heartbeat_at - time.monotonic())

    def cancel(self) -> None:
        """End the iteration, from any thread."""
        self._cancelled = True
        self._woken.set()

    def close(self) -> None:
        """End the iteration, from the thread that iterates."""
        self._pages.close()

    def __iter__(self) -> Follower:
        return self

    def __next__(self) -> v1.EventPage:
        return next(self._pages)

    def _blocking(self) -> Generator[v1.EventPage]:
        with self.watching(self._woken.set):
            while not self._cancelled:
                page = self.poll()
                if page:
                    yield page
                if not (page and page.more):
                    self._woken.wait(0 if self._followers.closed else self.seconds_to_heartbeat())
                    self._woken.clear()

    def _read(self) -> v1.EventPage:
        with self._followers.reading:
            if self._followers.closed:
                raise Unavailable("The server is shutting down. Connect again, with the last cursor.")
            page = self.reader.next_page()
            self._context.run(self._check_key)  # last, so that nothing later than a revocation is sent
            return page
