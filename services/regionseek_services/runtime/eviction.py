"""The background task that evicts stale cache entries and returns freed memory to the system."""

from regionseek_core.catalog import collections
from regionseek_core.catalog.database import Database
from regionseek_core.resources import return_freed_pages
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.caches import Caches

ROUND_SECONDS = 5.0


def start(catalog: Database, caches: Caches, purge_seconds: float, background: Background) -> None:
    def evict() -> None:
        if cached := caches.collections():
            with catalog.read() as db:
                in_use = collections.by_keys(db, list(cached))
            # The catalog is purged within half the purge time, and this makes memory follow it.
            caches.keep_only(in_use, purge_seconds / 4)
        return_freed_pages()  # learning a codebook or loading a shard frees hundreds of megabytes

    background.every(min(ROUND_SECONDS, purge_seconds / 8), "eviction", evict)
