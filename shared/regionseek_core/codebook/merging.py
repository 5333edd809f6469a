"""Ward's agglomerative clustering, with which the default MGA reduces two parents' centres to one child's."""

import numpy as np
from numpy.typing import NDArray

from regionseek_core.codebook.partition import squared_distance
from regionseek_core.compiled import kernel
from regionseek_core.features import Floats


@kernel
def merge_centres(centres: Floats, sizes: Floats, count: int) -> Floats:
    """Repeatedly merge the pair that adds the least squared error, until `count` centres are left."""
    centres, sizes = centres.copy(), sizes.copy()
    alive = np.ones(len(centres), np.bool_)
    # A merge never makes another one cheaper, so a stale cost is a lower bound. It is recomputed only once it is the
    # smallest.
    costs = np.zeros(len(centres), np.float32)
    partners = np.arange(len(centres))
    computed_at = np.full(len(centres), -1)
    changed_at = np.zeros(len(centres), np.int64)
    merges = 0
    while merges < len(centres) - count:
        first = np.argmin(costs)
        second = partners[first]
        if computed_at[first] < max(changed_at[first], changed_at[second]):
            partners[first], costs[first] = _cheapest_merge(centres, sizes, alive, int(first))
            computed_at[first] = merges
            continue
        merges += 1
        sizes[first] += sizes[second]
        centres[first] += sizes[second] / sizes[first] * (centres[second] - centres[first])
        alive[second], costs[second] = False, np.inf
        changed_at[first] = changed_at[second] = merges
    return centres[alive]


@kernel
def _cheapest_merge(centres: Floats, sizes: Floats, alive: NDArray[np.bool_], first: int) -> tuple[int, float]:
    partner, least = first, np.inf
    for other in np.flatnonzero(alive):
        weight = sizes[first] * sizes[other] / (sizes[first] + sizes[other])
        cost = weight * squared_distance(centres[first], centres[other])
        if cost < least and other != first:
            partner, least = int(other), cost
    return partner, least
