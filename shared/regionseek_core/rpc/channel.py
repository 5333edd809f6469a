"""A gRPC channel that shares calls among a name's replicas, and recovers from their faults."""

import json
import threading
import time
from collections.abc import Callable
from typing import Any

import grpc

from regionseek_core.limits import MAX_MESSAGE_BYTES

PING_SECONDS = 10.0  # a connection is pinged after this long a silence, and dropped after as long again
MESSAGE_SIZES = [("grpc.max_send_message_length", -1), ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)]
_RECONNECT_SECONDS = 1.0
_OPTIONS = [
    *MESSAGE_SIZES,
    # The default policy sends every call to one replica.
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", round(_RECONNECT_SECONDS * 1000)),
    ("grpc.dns_min_time_between_resolutions_ms", round(_RECONNECT_SECONDS * 1000)),
]


def keepalive(seconds: float) -> list[tuple[str, int]]:
    """Options that drop the connection of a frozen peer, whose kernel would keep it open for ever."""
    # gRPC documents keepalive_timeout_ms as the wait for an answer, but enforces ping_timeout_ms.
    names = ("grpc.keepalive_time_ms", "grpc.keepalive_timeout_ms", "grpc.http2.ping_timeout_ms")
    return [("grpc.keepalive_permit_without_calls", 1), *((name, round(seconds * 1000)) for name in names)]


class Channel:
    """Holds the current grpc.Channel, and can replace it.

    While a name is absent from DNS, gRPC waits ever longer between lookups, up to two minutes, and has no option
    to shorten that. A new channel looks the name up at once.
    """

    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None, use_proxy: bool) -> None:
        self._address, self._credentials = address, credentials
        self._options = [*_OPTIONS, *keepalive(PING_SECONDS), ("grpc.enable_http_proxy", int(use_proxy))]
        self._lock, self._closed = threading.Lock(), False
        self._open()

    def method(self, path: str, make: Callable[[grpc.Channel, str], Any]) -> Any:
        """The current channel's callable for this path, made on first use."""
        with self._lock:
            if path not in self._methods:
                self._methods[path] = make(self._channel, path)
            return self._methods[path]

    def renew(self) -> bool:
        """Replace the channel, unless it is new. gRPC closes the old one when its last call lets go of it."""
        with self._lock:
            due = not self._closed and time.monotonic() - self._opened_at > _RECONNECT_SECONDS
            if due:
                self._open()
            return due

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._channel.close()

    def _open(self) -> None:
        if self._credentials:
            self._channel = grpc.secure_channel(self._address, self._credentials, self._options)
        else:
            self._channel = grpc.insecure_channel(self._address, self._options)
        self._methods: dict[str, Any] = {}
        self._opened_at = time.monotonic()
