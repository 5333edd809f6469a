"""The seventh stage: make one ranking, give each hit its confidence, and drop those that the request does not want."""

from dataclasses import replace

import numpy as np

from regionseek_core.features import Floats
from regionseek_core.index.ranking import Ranking
from regionseek_core.methods.method import Retrieval
from regionseek_core.methods.registry import method_for
from regionseek_services.matching.planning import PlannedSearch
from regionseek_services.matching.verifying import Verified
from regionseek_services.runtime.shards import Shards

_LEAD = 0.01  # by which the first hit's score leads, beside its confidence; it falls with the place


def calibrate(shards: Shards, search: PlannedSearch, verified: Verified) -> Ranking:
    """For words and after feedback, the method knows the confidence. Otherwise verification has given it."""
    request, ranking = search.parsed.request, verified.by_plan
    if verified.examined.size:
        ranking = _same_thing_first(verified)
    elif ranking.size and search.parsed.profile.is_deep and (learned := _learned(shards, search, ranking)) is not None:
        ranking = ranking._replace(confidences=learned)
    if request.copies:
        ranking = ranking.take(np.flatnonzero(ranking.verified))
    if request.min_confidence:
        ranking = ranking.take(np.flatnonzero(ranking.confidences >= request.min_confidence))
    return ranking


def _same_thing_first(verified: Verified) -> Ranking:
    by_plan, ahead, examined, _ = verified
    rest = by_plan.take(np.flatnonzero(~np.isin(by_plan.keys, ahead.keys))) if ahead.size else by_plan
    # An image that was not even proposed is less likely than any that was, and ever less so down the list.
    confidences = examined.confidences.min() / (1 + np.arange(rest.size, dtype=np.float32) / examined.size) ** 2
    _, here, there = np.intersect1d(rest.keys, examined.keys, assume_unique=True, return_indices=True)
    confidences[here] = np.minimum(examined.confidences[there], ahead.confidences.min(initial=1))
    scores = by_plan.scores[:1].sum() + ahead.confidences.astype(np.float64) + _LEAD / np.arange(1, ahead.size + 1)
    return Ranking.joined(
        [ahead._replace(scores=scores), rest._replace(confidences=np.asarray(confidences, np.float32))]
    )


def _learned(shards: Shards, search: PlannedSearch, ranking: Ranking) -> Floats | None:
    """A method without confidences of its own has its hits rated by the profile's default method."""
    method, query, context = search.parsed.method, search.query, search.context
    if method.confidence:
        return method.confidence(query, context, search.plan, ranking.scores.astype(np.float32))
    rater = method_for(search.parsed.profile, "")
    if not rater.confidence:
        return None
    plan = rater.plan(query, context := replace(context, neighbours={}))
    retrieval = Retrieval(replace(plan, shortlist=ranking.keys), ranking.size)
    [rated] = shards.rank(search.collection, [retrieval], replace(search.restriction, exhaustive=False))
    scores = dict(zip(rated.keys.tolist(), rated.scores.tolist(), strict=True))
    lowest = rated.scores.min(initial=0)
    own = np.array([scores.get(key, lowest) for key in ranking.keys.tolist()], np.float32)
    return rater.confidence(query, context, plan, own)
