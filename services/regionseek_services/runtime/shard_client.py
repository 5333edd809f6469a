"""What other services may ask of one shard, and how that travels over gRPC."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from regionseek_core import v1, wire
from regionseek_core.features import Arrays, FeatureTable
from regionseek_core.index.ranking import Ranking
from regionseek_core.index.shard import Eligible
from regionseek_core.methods.method import Neighbours, Retrieval, TermFrequencies
from regionseek_services.runtime.scope import bound


@dataclass(frozen=True)
class Restriction:
    """Which images a search may return, with its filters still in the form that can be sent."""

    wheres: Sequence[v1.Struct] = ()  # all must hold, and so must the caller's mandatory filter
    excluded: Sequence[int] = ()  # keys
    exhaustive: bool = False

    @cached_property
    def eligible(self) -> Eligible:
        return Eligible(bound(*self.wheres), self.excluded, self.exhaustive)


class ShardClient(Protocol):
    """The calls of IndexingService, on arrays. Within one process, the indexing service is itself one."""

    def rank(self, view: v1.View, retrievals: Sequence[Retrieval], restriction: Restriction) -> list[Ranking]: ...

    def neighbours(
        self, view: v1.View, retrievals: Sequence[Retrieval], restriction: Restriction
    ) -> list[Neighbours | None]: ...

    def term_frequencies(self, view: v1.View) -> TermFrequencies: ...

    def summary(self, view: v1.View, query: v1.SummaryQuery) -> v1.Summary: ...

    def status(self, view: v1.View) -> v1.ShardStatus: ...


class RemoteShard:
    """A shard in another process."""

    def __init__(self, stub: v1.IndexingService) -> None:
        self._stub = stub

    def rank(self, view: v1.View, retrievals: Sequence[Retrieval], restriction: Restriction) -> list[Ranking]:
        results = self._stub.Rank(_request(view, retrievals, restriction)).results
        return [Ranking(**wire.unpack(result)) for result in results]

    def neighbours(
        self, view: v1.View, retrievals: Sequence[Retrieval], restriction: Restriction
    ) -> list[Neighbours | None]:
        results = self._stub.FindNeighbours(_request(view, retrievals, restriction)).results
        return [_neighbours_of(wire.unpack(result)) for result in results]

    def term_frequencies(self, view: v1.View) -> TermFrequencies:
        counts = wire.unpack(self._stub.CountTerms(view))
        return TermFrequencies(int(counts["images"]), counts["holders"])

    def summary(self, view: v1.View, query: v1.SummaryQuery) -> v1.Summary:
        return self._stub.Summarise(v1.SummariseRequest(view=view, query=query))

    def status(self, view: v1.View) -> v1.ShardStatus:
        return self._stub.GetShardStatus(view)


class ShardServicer:
    """The other end of a RemoteShard."""

    def __init__(self, shard: ShardClient) -> None:
        self._shard = shard

    def Rank(self, request: v1.RetrieveRequest) -> v1.RetrieveResponse:
        rankings = self._shard.rank(*_arguments(request))
        return v1.RetrieveResponse(results=[wire.pack(ranking._asdict()) for ranking in rankings])

    def FindNeighbours(self, request: v1.RetrieveRequest) -> v1.RetrieveResponse:
        found = self._shard.neighbours(*_arguments(request))
        return v1.RetrieveResponse(results=[wire.pack(_neighbour_arrays(each)) for each in found])

    def CountTerms(self, request: v1.View) -> v1.Arrays:
        images, holders = self._shard.term_frequencies(request)
        return wire.pack({"images": np.array(images), "holders": holders})

    def Summarise(self, request: v1.SummariseRequest) -> v1.Summary:
        return self._shard.summary(request.view, request.query)

    def GetShardStatus(self, request: v1.View) -> v1.ShardStatus:
        return self._shard.status(request)


def _request(view: v1.View, retrievals: Sequence[Retrieval], restriction: Restriction) -> v1.RetrieveRequest:
    return v1.RetrieveRequest(
        view=view,
        retrievals=[v1.Retrieval(plan=wire.pack_plan(plan), limit=limit) for plan, limit in retrievals],
        filters=restriction.wheres,
        excluded_keys=restriction.excluded,
        exhaustive=restriction.exhaustive,
    )


def _arguments(request: v1.RetrieveRequest) -> tuple[v1.View, list[Retrieval], Restriction]:
    retrievals = [Retrieval(wire.unpack_plan(each.plan), each.limit) for each in request.retrievals]
    return request.view, retrievals, Restriction(request.filters, request.excluded_keys, request.exhaustive)


def _neighbour_arrays(found: Neighbours | None) -> Arrays:
    if not found:
        return {}
    return {**found.table.arrays(), "scale": np.array(found.table.scale), "keys": found.keys, "scores": found.scores}


def _neighbours_of(arrays: Arrays) -> Neighbours | None:
    if not arrays:
        return None
    table = FeatureTable.from_arrays(arrays)._replace(scale=float(arrays["scale"]))
    return Neighbours(arrays["keys"], arrays["scores"], table)
