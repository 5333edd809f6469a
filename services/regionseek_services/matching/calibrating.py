"""The seventh stage: give each hit its confidence, and drop those that the request does not want."""

import numpy as np

from regionseek_core.index.ranking import Ranking
from regionseek_services.matching.planning import PlannedSearch


def calibrate(search: PlannedSearch, ranking: Ranking) -> Ranking:
    """For words and after feedback, the method knows the confidence. Otherwise verification has given it."""
    request, method = search.parsed.request, search.parsed.method
    if method.confidence and ranking.size:
        learned = method.confidence(search.query, search.context, search.plan, ranking.scores.astype(np.float32))
        ranking = ranking if learned is None else ranking._replace(confidences=learned)
    if request.copies:
        ranking = ranking.take(np.flatnonzero(ranking.verified))
    if request.min_confidence:
        ranking = ranking.take(np.flatnonzero(ranking.confidences >= request.min_confidence))
    return ranking
