"""Letting go of memory that is no longer needed."""

import ctypes
import sys

from regionseek_core.catalog import collections
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.backing import Backing

ROUND_SECONDS = 5.0

# glibc keeps freed pages for reuse, and learning a codebook or loading a shard frees hundreds of megabytes.
_return_freed_pages = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def start(backing: Backing, background: Background) -> None:
    background.every(min(ROUND_SECONDS, backing.settings.purge_seconds / 8), "tidying", lambda: _tidy(backing))


def _tidy(backing: Backing) -> None:
    if any(backing.memos):
        with backing.catalog.read() as db:
            in_use = {collection.key for collection in collections.in_use(db)}
        for memo in backing.memos:
            # The catalog is purged within half the purge time, and this makes memory follow it.
            memo.keep_only(in_use, backing.settings.purge_seconds / 4)
    if _return_freed_pages:
        _return_freed_pages(0)
