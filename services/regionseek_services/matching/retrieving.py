"""The fourth and fifth stages: retrieve candidates from every shard, and fuse those that are to be verified."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionseek_core.index.lookalikes import plan_as_given, plan_by_votes
from regionseek_core.index.ranking import NOTHING, Ranking
from regionseek_core.methods.method import Retrieval
from regionseek_core.methods.query import Part, Source
from regionseek_core.verification.everyday import by_rarity
from regionseek_core.verification.evidence import Thing
from regionseek_services.matching.planning import PlannedSearch
from regionseek_services.runtime.shards import Shards

WIDENINGS = (1, 4, 16)  # the next is tried while the very same thing fills the candidates, and the page wants more

# A rare subject's lookalikes may be the very thing, in another light or place. A common one's are just of its kind.
_LOOKALIKES = (56, 12)
_COPY_LOOKALIKES = 40  # where no keypoints vote
_VOTED = 8  # for each thing


class Candidates(NamedTuple):
    by_plan: Ranking
    proposals: list[Ranking]  # nearest to the query as given, and most voted for by each thing's keypoints


class Fused(NamedTuple):
    by_plan: Ranking
    proposed: Ranking  # distinct images, in no order. They do not depend on the page, so neither does the order.


def things_of(search: PlannedSearch) -> list[Thing]:
    """What a picture or its boxes ask for. With words, feedback or a predicted plan, a search asks for a kind."""
    query = search.query
    if not search.parsed.profile.is_deep or search.predicted:
        return []
    if not search.parsed.request.copies and (query.judgements or query.has(Source.WORDS)):
        return []
    [part] = (part for part in search.embedded.parts if part.wanted)
    boxes = [None] if part.source is Source.PICTURE else range(len(part.embedding.areas))
    return [Thing.of(part.embedding, box) for box in boxes]


def retrieve(shards: Shards, search: PlannedSearch, depth: int, widening: int) -> Candidates:
    retrievals = [Retrieval(search.plan, depth)]
    if things := things_of(search):
        retrievals += proposing(search.query.wanted, things, search.parsed.request.copies, widening)
    by_plan, *proposals = shards.rank(search.collection, retrievals, search.restriction)
    return Candidates(by_plan, proposals)


def proposing(parts: Sequence[Part], things: Sequence[Thing], copies: bool, widening: int) -> list[Retrieval]:
    """The retrievals that propose candidates for verification."""
    voters = [thing.keypoints for thing in things if thing.keypoints is not None]
    count = max(by_rarity(thing.commonness(), *_LOOKALIKES) for thing in things)
    as_given = plan_as_given(parts)
    lookalikes = Retrieval(as_given, widening * (_COPY_LOOKALIKES if copies and not voters else count))
    return [lookalikes, *(Retrieval(plan_by_votes(as_given, keypoints), widening * _VOTED) for keypoints in voters)]


def fuse(candidates: Candidates) -> Fused:
    proposed = Ranking.joined(candidates.proposals or [NOTHING])
    if len(candidates.proposals) > 1:
        proposed = proposed.take(np.unique(proposed.keys, return_index=True)[1])
    return Fused(candidates.by_plan, proposed)
