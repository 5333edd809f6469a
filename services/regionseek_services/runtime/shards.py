"""Asking every shard at once, and merging their answers. If any shard fails, so does the whole."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

import numpy as np

from regionseek_core import v1
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.errors import Error
from regionseek_core.index.ranking import Ranking, merge, merge_neighbours
from regionseek_core.methods.method import Neighbours, Retrieval, TermFrequencies
from regionseek_services.runtime.shard_client import Restriction, ShardClient

_THREADS_PER_SHARD = 16


def view_of(collection: CollectionRow, shard: int = 0, shards: int = 1) -> v1.View:
    return v1.View(
        collection_key=collection.key,
        profile=collection.profile,
        codebook_version=collection.codebook,
        change=collection.change,
        shard=shard,
        shards=shards,
    )


class Shards:
    def __init__(self, clients: Sequence[ShardClient]) -> None:
        self._clients = clients
        self._threads = ThreadPoolExecutor(_THREADS_PER_SHARD * len(clients), "regionseek-shard")

    def rank(
        self, collection: CollectionRow, retrievals: Sequence[Retrieval], restriction: Restriction
    ) -> list[Ranking]:
        answers = self._ask(collection, lambda shard, view: shard.rank(view, retrievals, restriction))
        return [merge(rankings, retrieval.limit) for retrieval, *rankings in zip(retrievals, *answers, strict=True)]

    def neighbours(
        self, collection: CollectionRow, retrievals: Sequence[Retrieval], restriction: Restriction
    ) -> list[Neighbours | None]:
        answers = self._ask(collection, lambda shard, view: shard.neighbours(view, retrievals, restriction))
        return [merge_neighbours(found, each.limit) for each, *found in zip(retrievals, *answers, strict=True)]

    def term_frequencies(self, collection: CollectionRow) -> TermFrequencies:
        counts = self._ask(collection, lambda shard, view: shard.term_frequencies(view))
        holders = np.zeros(max(len(count.holders) for count in counts), np.int64)
        for count in counts:
            holders[: len(count.holders)] += count.holders
        return TermFrequencies(sum(count.images for count in counts), holders)

    def summaries(self, collection: CollectionRow, query: v1.SummaryQuery) -> list[v1.Summary]:
        return self._ask(collection, lambda shard, view: shard.summary(view, query))

    def statuses(self, collection: CollectionRow) -> list[v1.ShardStatus]:
        """A shard that does not answer gets a status with the error."""

        def status(shard: ShardClient, view: v1.View) -> v1.ShardStatus:
            try:
                return shard.status(view)
            except Error as error:
                return v1.ShardStatus(shard=view.shard, error=str(error))

        return self._ask(collection, status)

    def _ask[Answer](
        self, collection: CollectionRow, question: Callable[[ShardClient, v1.View], Answer]
    ) -> list[Answer]:
        first, *others = (
            partial(question, client, view_of(collection, shard, len(self._clients)))
            for shard, client in enumerate(self._clients)
        )
        later = [self._threads.submit(copy_context().run, ask) for ask in others]
        return [first(), *(answer.result() for answer in later)]
