"""A limit on the bodies of the requests that one process serves at once.

A body is copied about five times on its way to the decoder, so a few dozen of 128 MiB would exhaust any container.
A large one therefore stays unread, with its sender, until there is room for it.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, contextmanager, nullcontext
from contextvars import copy_context

from regionseek_core.errors import Overloaded
from regionseek_core.imaging.budget import MemoryBudget, patience
from regionseek_core.limits import MAX_MESSAGE_BYTES

_UNCOUNTED_BYTES = 1024 * 1024  # the limit on running calls bounds these
_BODIES = MemoryBudget(256 * 1024 * 1024)
_UNSIZED_READS = threading.Semaphore(3)
_WAITERS = ThreadPoolExecutor(64, "regionseek-body")  # apart from the threads that the admitted requests need


@contextmanager
def grpc_body(declared_size: str, read: Callable[[], bytes]) -> Iterator[bytes]:
    """Read a message and hold room for it.

    gRPC does not tell a message's size before it is read, so the SDK declares it in a header. Other clients' messages
    are read a few at a time, and then refused if too many bytes are waiting already.
    """
    if declared_size.isdecimal():
        with _room_for(int(declared_size)):
            yield read()
        return
    if not _UNSIZED_READS.acquire(timeout=patience()):
        raise Overloaded("The server is busy receiving large requests. Try again soon.")
    try:
        data = read()
    finally:
        _UNSIZED_READS.release()
    with _room_for(len(data), already_read=True):
        yield data


@asynccontextmanager
async def http_body(headers: Mapping[str, str]) -> AsyncIterator[None]:
    """Hold room for the body that these headers announce. A chunked one may be of any legal size."""
    size = MAX_MESSAGE_BYTES if "transfer-encoding" in headers else int(headers.get("content-length", 0))
    with ExitStack() as held:
        if _UNCOUNTED_BYTES < size <= MAX_MESSAGE_BYTES:  # a larger one is refused unread
            await asyncio.wrap_future(_WAITERS.submit(copy_context().run, lambda: held.enter_context(_room_for(size))))
        yield


def _room_for(size: int, already_read: bool = False) -> AbstractContextManager[None]:
    if size <= _UNCOUNTED_BYTES:
        return nullcontext()
    return _BODIES.reserve(min(size, MAX_MESSAGE_BYTES), patience(), size if already_read else 0)
