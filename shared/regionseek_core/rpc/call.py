"""The context of the running request: its id, deadline, credentials and cancellation token."""

import math
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from regionseek_core import v1
from regionseek_core.rpc.cancellation import Cancellation

REQUEST_ID_HEADER = "x-request-id"
CALLER_HEADER = "regionseek-caller-bin"
HOST_HEADER = "regionseek-host"  # the name by which a gRPC client reached the server
ERROR_HEADER = "regionseek-error"  # the name of the error's class


@dataclass(frozen=True)
class Call:
    request_id: str = ""
    deadline: float | None = None  # on time.monotonic()
    secret: str = ""  # the bearer token that came with it
    headers: Mapping[str, Any] = field(default_factory=dict)
    in_process: bool = True  # made by the program that opened the store, which may read its files anyway
    key: v1.Key = field(default_factory=v1.Key)  # known in the gateway alone
    caller: v1.Caller = field(default_factory=v1.Caller)
    cancellation: Cancellation | None = None  # set by the async client, whose tasks can be cancelled

    def seconds_left(self) -> float | None:
        return None if self.deadline is None else self.deadline - time.monotonic()


_current: ContextVar[Call] = ContextVar("call")
_OWN = Call()


def current() -> Call:
    return _current.get(_OWN)


def new_request_id() -> str:
    return uuid.uuid4().hex[:16]


@contextmanager
def calling(**changes: Any) -> Iterator[None]:
    token = _current.set(replace(current(), **changes))
    try:
        yield
    finally:
        _current.reset(token)


def within(seconds: float) -> AbstractContextManager[None]:
    """Bring the deadline forward, if it is later than this."""
    return calling(deadline=min(time.monotonic() + seconds, current().deadline or math.inf))


def invoke(method: Any, request: Any, **options: Any) -> Any:
    """Call a unary gRPC method and return its response. Cancelling the current call aborts the RPC."""
    if (cancellation := current().cancellation) is None:
        return method(request, **options)
    return cancellation.wait_for(lambda: method.future(request, **options))
