"""The whole collection as one search sees it, gathered from every shard."""

from collections.abc import Sequence

import numpy as np

from regionseek_core import v1, wire
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.codebook.space import Space
from regionseek_core.features import Arrays, FeatureTable, Ints
from regionseek_core.index.ranking import merge, neighbours
from regionseek_core.methods.method import Neighbours, Target
from regionseek_core.rpc import call
from regionseek_services.runtime.backing import Backing
from regionseek_services.runtime.shards import Shards


class ShardedCorpus:
    def __init__(
        self,
        backing: Backing,
        shards: Shards,
        collection: CollectionRow,
        search: v1.SearchRequest,
        excluded: Sequence[int],
    ) -> None:
        self._shards, self.collection, self._change = shards, collection, collection.change
        self._backing = backing
        self._codebook = backing.codebook(collection.key, collection.codebook)
        wheres = [where for where in (call.current().caller.where, search.where) if where.fields]
        self._terms = {"filters": wheres, "excluded_keys": excluded, "exhaustive": search.exhaustive}
        self._nearest: dict[tuple[bytes, int], Neighbours | None] = {}

    @property
    def space(self) -> Space:
        return self._codebook.space

    def background(self) -> FeatureTable | None:
        return self._backing.background(self.collection.key, self.collection.codebook)

    def nearest(self, target: Target, limit: int) -> Neighbours | None:
        packed = wire.pack_target(target)
        if (question := (packed.SerializeToString(deterministic=True), limit)) not in self._nearest:
            found = self.rank(packed, 0, limit, with_features=True)
            self._nearest[question] = neighbours(found) if found else None
        return self._nearest[question]

    def term_frequencies(self) -> tuple[int, Ints]:
        counts = self._shards.ask(self.collection, lambda shard, view: wire.unpack(shard.CountTerms(view)))
        holders = np.zeros(max(len(count["holders"]) for count in counts), np.int64)
        for count in counts:
            holders[: len(count["holders"])] += count["holders"]
        return sum(int(count["images"]) for count in counts), holders

    def catch_up(self, collection: CollectionRow) -> None:
        """See the collection's newest changes, under the codebook that the search began with."""
        self._change = collection.change

    def rank(self, target: v1.Target, offset: int, limit: int, with_features: bool = False) -> Arrays:
        def score(shard: v1.IndexingService, view: v1.View) -> Arrays:
            view.change = self._change
            wanted = {"target": target, "limit": offset + limit, "with_features": with_features}
            return wire.unpack(shard.Score(v1.ScoreRequest(view=view, **wanted, **self._terms)))  # type: ignore[arg-type]

        return merge(self._shards.ask(self.collection, score), offset, limit)
