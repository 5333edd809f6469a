"""Sharing the server among collections, so that one's flood of requests does not starve the others.

A party is a collection together with a key's filter. Each party runs a limited number of requests at once, and its
other requests wait in its own queue.
"""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from regionseek_core.errors import Overloaded
from regionseek_core.resources import cpu_count
from regionseek_core.rpc import call
from regionseek_services.settings import Settings

_ALONE = 48  # requests at once for a party that has the server to itself; an inner service has more threads than this
_LEAST = 2
_MOST_THREADS = 256  # for one party, running or waiting; a listener has twice as many
_ACTIVE_SECONDS = 10.0


@dataclass
class _Party:
    present: int = 0
    running: int = 0
    waiting: deque[threading.Event] = field(default_factory=deque)


class FairShare:
    def __init__(self, slots: int) -> None:
        """`slots` is the number of requests that keep the server busy, to be divided among the active parties."""
        self._slots, self._lock = slots, threading.Lock()
        self._parties: dict[Hashable, _Party] = {}
        self._seen: OrderedDict[Hashable, float] = OrderedDict()  # the least recent first

    @classmethod
    def for_settings(cls, settings: Settings) -> FairShare:
        """A cluster's gateway does little of the work, so its own cores say nothing."""
        return cls(_ALONE if settings.database_url else min(_ALONE, 2 * cpu_count()))

    @contextmanager
    def turn(self, name: Hashable, sleeps: bool) -> Iterator[None]:
        """Wait until the party may run one more request. One that `sleeps` needs a thread, but no turn."""
        granted = threading.Event()
        with self._lock:
            party = self._parties.setdefault(name, _Party())
            if party.present >= _MOST_THREADS and not call.current().in_process:
                raise Overloaded(f"This collection has {_MOST_THREADS} requests under way. Slow down, and try again.")
            party.present += 1
            if not sleeps:
                party.waiting.append(granted)
                self._grant(name, party)
        try:
            if not (sleeps or granted.wait(call.current().seconds_left())):
                raise Overloaded("This collection's other requests took all the time. Slow down, and try again.")
            yield
        finally:
            with self._lock:
                party.present -= 1
                if not sleeps:
                    if granted.is_set():
                        party.running -= 1
                    else:
                        party.waiting.remove(granted)
                    self._grant(name, party)
                if not party.present:
                    del self._parties[name]

    def _grant(self, name: Hashable, party: _Party) -> None:
        now = self._seen[name] = time.monotonic()
        self._seen.move_to_end(name)
        while next(iter(self._seen.values())) < now - _ACTIVE_SECONDS:
            self._seen.popitem(last=False)
        share = _ALONE if len(self._seen) == 1 else max(_LEAST, self._slots // len(self._seen))
        while party.waiting and party.running < share:
            party.running += 1
            party.waiting.popleft().set()
