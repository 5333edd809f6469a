"""The bus on Redis Streams, using only the commands of Redis 7.0. While Redis is down, it drops messages."""

import logging
import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import redis

from regionseek_core.storage.bus import KEPT_EVENTS, QUEUES, Listener, Message
from regionseek_core.storage.redis_server import RedisServer

_log = logging.getLogger(__name__)
_LONGEST_BLOCK = 1.0  # seconds; below the socket's time-out, and short enough for a prompt shutdown
_REST_SECONDS = 1.0  # after a failure, everybody skips Redis for at least this long instead of each waiting for it
_REST_PER_WAIT = 5  # and for this many times what the failure took, since a frozen server fails slowly


class RedisBus:
    def __init__(self, url: str, prefix: str, abandoned_seconds: float) -> None:
        server = RedisServer(url)
        server.check()
        self.client: Any = redis.Redis.from_pool(server.pool(decode_responses=True))
        self.prefix, self.abandoned_seconds = f"{{{prefix}}}:", abandoned_seconds
        self.closed = threading.Event()
        self._resting_until = 0.0

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._resting_until

    def rest(self, failure_began: float) -> None:
        now = time.monotonic()
        self._resting_until = now + max(_REST_SECONDS, _REST_PER_WAIT * (now - failure_began))

    def publish(self, topic: str, *bodies: str) -> None:
        if self.resting:
            return
        batch, began = self.client.pipeline(transaction=False), time.monotonic()
        for body in bodies:
            # Trimming drops unacknowledged entries, so queues are not trimmed.
            batch.xadd(self.prefix + topic, {"body": body}, maxlen=None if topic in QUEUES else KEPT_EVENTS)
        try:
            batch.execute()
        except redis.RedisError as error:
            self.rest(began)
            _log.warning("Redis took no message; its work will be found in the catalog: %s", error)

    def listen(self, topics: Sequence[str], group: str | None) -> Listener:
        return _GroupListener(self, topics, group) if group else _Listener(self, topics)

    def close(self) -> None:
        self.closed.set()


class _Listener:
    """Follows streams from their present end."""

    def __init__(self, bus: RedisBus, topics: Sequence[str]) -> None:
        self._bus, self._client = bus, bus.client
        self._streams = [bus.prefix + topic for topic in topics]
        self._positions = dict.fromkeys(self._streams, f"{int(time.time() * 1000)}-0")
        self._failing = False

    def receive(self, most: int, seconds: float) -> list[Message]:
        deadline = time.monotonic() + seconds
        while True:
            left = max(0.0, deadline - time.monotonic())
            if self._bus.resting:
                found = []
                self._bus.closed.wait(min(left, _LONGEST_BLOCK))
            else:
                found = self._try_to_read(most, int(min(left, _LONGEST_BLOCK) * 1000) or None)
            messages = [
                Message(stream.removeprefix(self._bus.prefix), fields["body"], receipt)
                for stream, entries in found
                for receipt, fields in entries
            ]
            if messages or left <= _LONGEST_BLOCK or self._bus.closed.is_set():
                return messages

    def acknowledge(self, messages: Sequence[Message]) -> None:
        for message in messages:
            self._positions[self._bus.prefix + message.topic] = message.receipt

    def _try_to_read(self, most: int, block: int | None) -> list[Any]:
        began = time.monotonic()
        try:
            found = self._read(most, block)
        except redis.RedisError as error:
            if not self._failing:
                _log.warning("Redis gave no messages; looking in the catalog until it does: %s", error)
            self._failing = True
            self._bus.rest(began)
            return []
        self._failing = False
        return found

    def _read(self, most: int, block: int | None) -> list[Any]:
        return self._client.xread(self._positions, count=most, block=block) or []


class _GroupListener(_Listener):
    """Shares streams with its group, and takes over what a dead member left unacknowledged."""

    def __init__(self, bus: RedisBus, topics: Sequence[str], group: str) -> None:
        super().__init__(bus, topics)
        self._group, self._name = group, uuid.uuid4().hex
        self._next_reclaim = 0.0

    def acknowledge(self, messages: Sequence[Message]) -> None:
        batch = self._client.pipeline(transaction=False)
        for message in messages:
            batch.xack(self._bus.prefix + message.topic, self._group, message.receipt)
            if message.topic in QUEUES:
                batch.xdel(self._bus.prefix + message.topic, message.receipt)
        with suppress(redis.RedisError):  # they are delivered again, and handlers are idempotent
            batch.execute()

    def _read(self, most: int, block: int | None) -> list[Any]:
        try:
            return self._reclaim(most) or self._read_new(most, block)
        except redis.ResponseError:  # a new or wiped Redis has no groups
            for stream in self._streams:
                with suppress(redis.ResponseError):  # another member was first
                    self._client.xgroup_create(stream, self._group, id="0", mkstream=True)
            return self._read_new(most, block)

    def _read_new(self, most: int, block: int | None) -> list[Any]:
        for stream in self._streams:
            if found := self._client.xreadgroup(self._group, self._name, {stream: ">"}, count=most):
                return found
        if block is None:
            return []
        return self._client.xreadgroup(self._group, self._name, dict.fromkeys(self._streams, ">"), 1, block) or []

    def _reclaim(self, most: int) -> list[Any]:
        if time.monotonic() < self._next_reclaim:
            return []
        idle = int(self._bus.abandoned_seconds * 1000)
        for stream in self._streams:
            if entries := self._client.xautoclaim(stream, self._group, self._name, idle, count=most)[1]:
                return [(stream, entries)]
            for member in self._client.xinfo_consumers(stream, self._group):
                if not member["pending"] and member["idle"] > 10 * idle:
                    self._client.xgroup_delconsumer(stream, self._group, member["name"])
        self._next_reclaim = time.monotonic() + self._bus.abandoned_seconds / 4
        return []
