"""The asyncio client: `connect`, and a Store, Collection and Session whose methods and properties are awaited.

The classes are derived from the blocking ones when this module is imported. Type checkers read `__init__.pyi`, which
tools/generate_async_stubs.py writes from the same classes.
"""

from functools import wraps
from typing import Any

import regionseek
import regionseek_core.rpc.remote  # noqa: F401  (loading gRPC in connect() would hold up the event loop)
from regionseek.aio.streams import Page, Stream
from regionseek.aio.wrappers import Collection, Session, Store

__all__ = ["Collection", "Page", "Session", "Store", "Stream", "connect"]


@wraps(regionseek.connect, assigned=["__doc__"])
def connect(*args: Any, **kwargs: Any) -> Store:
    return Store(regionseek.connect(*args, **kwargs))
