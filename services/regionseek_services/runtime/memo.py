"""What a process has read or worked out about a collection, kept for the next request."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Container
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")


class _Entry(NamedTuple, Generic[Value]):
    version: object
    loaded_at: float
    value: Value


class Memo(Generic[Value]):
    def __init__(self, most: int) -> None:
        self._most = most
        self._entries: OrderedDict[tuple[str, str], _Entry[Value]] = OrderedDict()  # the last used comes last
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, collection: str, load: Callable[[], Value], *, name: str = "", version: object = None) -> Value:
        """One version of each thing is kept."""
        key = (collection, name)
        with self._lock:
            if (entry := self._entries.get(key)) and entry.version == version:
                self._entries.move_to_end(key)
                return entry.value
        entry = _Entry(version, time.monotonic(), load())
        with self._lock:
            self._entries[key] = entry
            self._entries.move_to_end(key)
            if len(self._entries) > self._most:
                self._entries.popitem(last=False)
        return entry.value

    def keep_only(self, collections: Container[str], seconds: float) -> None:
        """Forget other collections, and whatever was loaded longer ago."""
        since = time.monotonic() - seconds
        with self._lock:
            for key, entry in list(self._entries.items()):
                if key[0] not in collections or entry.loaded_at < since:
                    del self._entries[key]
