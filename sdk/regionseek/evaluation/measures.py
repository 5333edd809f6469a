"""Measures of one ranking. `found` says which ranks hold a relevant image; `relevant` counts all such images."""

import numpy as np
from numpy.typing import NDArray

Found = NDArray[np.bool_]

RECALL_LEVELS = np.arange(1, 11) / 10
MISS_PENALTY = 1.25


def precision_at(found: Found, k: int) -> float:
    """The share of relevant images in the first k, or in the whole ranking if it is shorter."""
    return float(found[:k].mean()) if len(found) else 0.0


def average_precision(found: Found, relevant: int) -> float:
    """Normalised by the ranking's length if that is less than `relevant`, so that a perfect ranking always scores 1."""
    return float(_precisions(found).sum()) / max(1, min(relevant, len(found)))


def nmrr(found: Found, relevant: int, most_relevant: int) -> float:
    """MPEG-7's normalised modified retrieval rank: 0 is perfect, and 1 finds nothing.

    `most_relevant` is the greatest `relevant` of any query.
    """
    window = min(4 * relevant, 2 * most_relevant)
    ranks = np.flatnonzero(found[:window]) + 1
    mean_rank = (ranks.sum() + (relevant - len(ranks)) * MISS_PENALTY * window) / relevant
    best = (1 + relevant) / 2
    return float((mean_rank - best) / (MISS_PENALTY * window - best))


def precision_by_recall(found: Found, relevant: int) -> list[float]:
    """Interpolated precision: the best at or beyond each of RECALL_LEVELS, or 0 if that recall is never reached."""
    precisions = _precisions(found)
    recalls = np.arange(1, len(precisions) + 1) / relevant
    return [float(precisions[recalls >= level].max(initial=0)) for level in RECALL_LEVELS]


def _precisions(found: Found) -> NDArray[np.float64]:
    """The precision at the rank of each relevant image."""
    ranks = np.flatnonzero(found) + 1
    return np.arange(1, len(ranks) + 1, dtype=np.float64) / ranks
