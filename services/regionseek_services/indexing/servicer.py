"""The indexing service: one shard of every collection."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from regionseek_core import v1
from regionseek_core.errors import FailedPrecondition
from regionseek_core.index.ranking import Ranking
from regionseek_core.index.shard import Shard
from regionseek_core.methods.method import Neighbours, Retrieval, TermFrequencies
from regionseek_services.indexing.replicas import Replicas
from regionseek_services.indexing.summarising import summarise
from regionseek_services.runtime.shard_client import Restriction


class Indexing:
    def __init__(self, replicas: Replicas) -> None:
        self._replicas = replicas

    def rank(self, view: v1.View, retrievals: Sequence[Retrieval], restriction: Restriction) -> list[Ranking]:
        with self._shard(view) as shard:
            return [shard.rank(retrieval, restriction.eligible) for retrieval in retrievals]

    def neighbours(
        self, view: v1.View, retrievals: Sequence[Retrieval], restriction: Restriction
    ) -> list[Neighbours | None]:
        with self._shard(view) as shard:
            return [shard.neighbours(retrieval, restriction.eligible) for retrieval in retrievals]

    def term_frequencies(self, view: v1.View) -> TermFrequencies:
        with self._shard(view) as shard:
            return TermFrequencies(shard.rows.living, shard.term_holders)

    def summary(self, view: v1.View, query: v1.SummaryQuery) -> v1.Summary:
        return summarise(self._replicas, self._named_by(view), view.change, query)

    def status(self, view: v1.View) -> v1.ShardStatus:
        replica = self._replicas.find(*self._named_by(view))
        if replica is None:
            return v1.ShardStatus(shard=view.shard)
        lag = max(0, view.change - replica.change)
        return v1.ShardStatus(shard=view.shard, loaded=True, images=replica.images, lag=lag)

    def _shard(self, view: v1.View) -> AbstractContextManager[Shard]:
        return self._replicas.get(*self._named_by(view)).at(view.change)

    def _named_by(self, view: v1.View) -> tuple[str, int]:
        own = self._replicas.options
        if (view.shard, view.shards) != (own.shard, own.shards):
            raise FailedPrecondition(
                f"Shard {view.shard} of {view.shards} was asked for, but this is shard {own.shard} of {own.shards}. "
                "Give every service the same REGIONSEEK_SHARD_ADDRESSES."
            )
        return view.collection_key, view.codebook_version
