"""Asking every shard."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from regionseek_core import v1
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.errors import Error
from regionseek_services.runtime.backing import view_of

Answer = TypeVar("Answer")
_THREADS_PER_SHARD = 16


class Shards:
    def __init__(self, stubs: Sequence[v1.IndexingService]) -> None:
        self._stubs = stubs
        self._threads = ThreadPoolExecutor(_THREADS_PER_SHARD * len(stubs), "regionseek-shard")

    def ask(self, collection: CollectionRow, question: Callable[[v1.IndexingService, v1.View], Answer]) -> list[Answer]:
        """All at once. If any fails, so does the whole."""
        first, *others = (
            (stub, view_of(collection, shard, len(self._stubs))) for shard, stub in enumerate(self._stubs)
        )
        later = [self._threads.submit(copy_context().run, partial(question, stub, view)) for stub, view in others]
        return [question(*first), *(answer.result() for answer in later)]

    def statuses(self, collection: CollectionRow) -> list[v1.ShardStatus]:
        return self.ask(collection, _shard_status)


def _shard_status(shard: v1.IndexingService, view: v1.View) -> v1.ShardStatus:
    try:
        return shard.GetShardStatus(view)
    except Error as error:
        return v1.ShardStatus(shard=view.shard, error=str(error))
