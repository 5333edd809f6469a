"""A least-recently-used cache that threads may share."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable


class LruCache[Key: Hashable, Value]:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[Key, Value] = OrderedDict()  # the most recently used comes last
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Key) -> Value | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: Key, value: Value) -> Value:
        with self._lock:
            self._entries[key] = value
            self._entries.move_to_end(key)
            if len(self._entries) > self._capacity:
                self._entries.popitem(last=False)
        return value

    def keys(self) -> list[Key]:
        with self._lock:
            return list(self._entries)

    def evict(self, unwanted: Callable[[Key, Value], bool]) -> None:
        with self._lock:
            for key in [key for key, value in self._entries.items() if unwanted(key, value)]:
                del self._entries[key]
