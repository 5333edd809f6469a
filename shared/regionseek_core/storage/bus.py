"""Queues and events. The catalog holds the truth, so a lost message delays work and loses none."""

import threading
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple, Protocol

LIVE_IMAGES, BULK_IMAGES = "image-accepted.live", "image-accepted.bulk"
COLLECTION_CHANGED, CODEBOOK_READY, SESSION_FINISHED = "collection-changed", "codebook-ready", "session-finished"
URLS_WAITING = "urls-waiting"
QUEUES = (LIVE_IMAGES, BULK_IMAGES)
"""Their messages wake workers, and are kept until acknowledged. Events carry a collection's key."""
KEPT_EVENTS = 10_000


class Message(NamedTuple):
    topic: str
    body: str
    receipt: str = ""


class Listener(Protocol):
    def receive(self, most: int, seconds: float) -> list[Message]:
        """Messages of earlier topics come first. Waits up to `seconds` when there are none."""

    def acknowledge(self, messages: Sequence[Message]) -> None: ...


class Bus(Protocol):
    def publish(self, topic: str, *bodies: str) -> None: ...

    def listen(self, topics: Sequence[str], group: str | None) -> Listener:
        """Listeners of one group share the messages; without a group, each gets them all."""

    def close(self) -> None:
        """Stop listeners from waiting."""


class LocalBus:
    """The bus within one process. A topic that nobody listens to keeps nothing."""

    def __init__(self) -> None:
        self.arrival = threading.Condition()
        self.closed = False
        self._inboxes: dict[str, dict[object, deque[str]]] = defaultdict(dict)

    def publish(self, topic: str, *bodies: str) -> None:
        with self.arrival:
            for inbox in self._inboxes[topic].values():
                inbox.extend(bodies)
            self.arrival.notify_all()

    def listen(self, topics: Sequence[str], group: str | None) -> Listener:
        reader = group or object()
        with self.arrival:
            inboxes = {
                topic: self._inboxes[topic].setdefault(reader, deque(maxlen=None if topic in QUEUES else KEPT_EVENTS))
                for topic in topics
            }
        return _LocalListener(self, inboxes)

    def close(self) -> None:
        with self.arrival:
            self.closed = True
            self.arrival.notify_all()


class _LocalListener:
    def __init__(self, bus: LocalBus, inboxes: dict[str, deque[str]]) -> None:
        self._bus, self._inboxes = bus, inboxes

    def receive(self, most: int, seconds: float) -> list[Message]:
        with self._bus.arrival:
            self._bus.arrival.wait_for(lambda: self._bus.closed or any(self._inboxes.values()), seconds)
            for topic, inbox in self._inboxes.items():
                if inbox:
                    return [Message(topic, inbox.popleft()) for _ in range(min(most, len(inbox)))]
        return []

    def acknowledge(self, messages: Sequence[Message]) -> None:
        """A local message dies with the process that took it."""
