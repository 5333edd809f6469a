"""The fourth and fifth stages: retrieve candidates from every shard, and fuse those that are to be verified."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionseek_core.features import Ints
from regionseek_core.index.lookalikes import plan_as_given, plan_by_votes
from regionseek_core.index.ranking import NOTHING, Ranking
from regionseek_core.methods.method import Retrieval
from regionseek_core.methods.query import Part
from regionseek_core.verification.everyday import by_rarity
from regionseek_core.verification.evidence import Thing
from regionseek_services.matching.planning import PlannedSearch
from regionseek_services.runtime.shards import Shards

WIDTHS = (0, 128, 512)
"""The least length of proposals. The next is tried while the very thing fills one, and the page has room."""

# A rare subject's lookalikes may be the very thing, in another light or place. A common one's are just of its kind.
_LOOKALIKES = (56, 12)
_COPY_LOOKALIKES = 40  # where no keypoints vote
_VOTED = 8  # for each thing


class Candidates(NamedTuple):
    by_plan: Ranking
    proposals: list[Ranking]  # nearest to the query as given, and most voted for by each thing's keypoints
    full: list[Ints]  # the keys of each list of proposals that reached its limit


class Fused(NamedTuple):
    by_plan: Ranking
    proposed: Ranking  # distinct images, in no order. They do not depend on the page, so neither does the order.
    lookalikes: Ints  # the keys of those that were not only voted for
    full: list[Ints]


def retrieve(shards: Shards, search: PlannedSearch, depth: int, width: int) -> Candidates:
    things, copies = search.things, search.parsed.request.copies
    asked = proposing(search.query.wanted, things, copies, width) if things else []
    by_plan, *proposals = shards.rank(search.collection, [Retrieval(search.plan, depth), *asked], search.restriction)
    full = [found.keys for found, retrieval in zip(proposals, asked, strict=True) if found.size == retrieval.limit]
    return Candidates(by_plan, proposals, full)


def proposing(parts: Sequence[Part], things: Sequence[Thing], copies: bool, width: int) -> list[Retrieval]:
    """The retrievals that propose candidates for verification: the lookalikes, and then each thing's votes."""
    voters = [thing.keypoints for thing in things if thing.keypoints is not None]
    count = max(by_rarity(thing.commonness(), *_LOOKALIKES) for thing in things)
    as_given, voted = plan_as_given(parts), max(_VOTED, width // len(things))
    lookalikes = Retrieval(as_given, max(_COPY_LOOKALIKES if copies and not voters else count, width))
    return [lookalikes, *(Retrieval(plan_by_votes(as_given, keypoints), voted) for keypoints in voters)]


def fuse(candidates: Candidates) -> Fused:
    by_plan, proposals, full = candidates
    if len(proposals) < 2:
        proposed = proposals[0] if proposals else NOTHING
        return Fused(by_plan, proposed, proposed.keys, full)
    joined = Ranking.joined(proposals)
    return Fused(by_plan, joined.take(np.unique(joined.keys, return_index=True)[1]), proposals[0].keys, full)
