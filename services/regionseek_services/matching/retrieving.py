"""The fourth and fifth stages: retrieve candidates from every shard, and fuse them into one ranking."""

from typing import NamedTuple

from regionseek_core.index.ranking import Ranking
from regionseek_core.methods.method import Retrieval
from regionseek_services.matching.planning import PlannedSearch
from regionseek_services.runtime.shards import Shards


class Candidates(NamedTuple):
    by_plan: Ranking


def retrieve(shards: Shards, search: PlannedSearch, depth: int) -> Candidates:
    return Candidates(*shards.rank(search.collection, [Retrieval(search.plan, depth)], search.restriction))


def fuse(candidates: Candidates) -> Ranking:
    return candidates.by_plan
