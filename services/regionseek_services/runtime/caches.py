"""Caches of what a process has loaded or computed for a collection."""

import time
from collections.abc import Callable, Container
from typing import Any, NamedTuple

from regionseek_core.lru import LruCache


class _Entry[Value](NamedTuple):
    version: object
    loaded_at: float
    value: Value


class CollectionCache[Value]:
    def __init__(self, capacity: int) -> None:
        self.entries: LruCache[tuple[str, str], _Entry[Value]] = LruCache(capacity)

    def get(self, collection: str, load: Callable[[], Value], *, name: str = "", version: object = None) -> Value:
        """Return the cached value, or load it. Only one version is kept for each collection and name."""
        entry = self.entries.get((collection, name))
        if entry is None or entry.version != version:
            entry = self.entries.put((collection, name), _Entry(version, time.monotonic(), load()))
        return entry.value

    def find(self, collection: str, name: str, version: object) -> Value | None:
        entry = self.entries.get((collection, name))
        return entry.value if entry and entry.version == version else None

    def put(self, collection: str, name: str, version: object, value: Value) -> None:
        self.entries.put((collection, name), _Entry(version, time.monotonic(), value))


class Caches:
    """All of a process's caches, so that one background task can evict from them."""

    def __init__(self) -> None:
        self._caches: list[CollectionCache[Any]] = []

    def create(self, capacity: int) -> CollectionCache[Any]:
        self._caches.append(cache := CollectionCache[Any](capacity))
        return cache

    def collections(self) -> set[str]:
        """The keys of the collections that have an entry."""
        return {collection for cache in self._caches for collection, _ in cache.entries.keys()}  # noqa: SIM118

    def keep_only(self, collections: Container[str], seconds: float) -> None:
        """Evict the entries of other collections, and those that were loaded more than `seconds` ago."""
        since = time.monotonic() - seconds
        for cache in self._caches:
            cache.entries.evict(lambda key, entry: key[0] not in collections or entry.loaded_at < since)
