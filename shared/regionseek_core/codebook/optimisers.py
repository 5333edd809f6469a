"""The clustering algorithms for a codebook, by name, and the objective that compares them."""

from collections.abc import Callable

import numpy as np

from regionseek_core.codebook.budget import Progress
from regionseek_core.codebook.kmeans import kmeans
from regionseek_core.codebook.mga import mga
from regionseek_core.codebook.mga_published import published_mga
from regionseek_core.codebook.partition import Partition
from regionseek_core.errors import InvalidArgument
from regionseek_core.features import Floats

Optimiser = Callable[[Floats, int, int, Progress], Floats]
"""Takes (n, d) points, a count of at most n, a seed and a progress callback. Returns (count, d) centres."""

DEFAULT_OPTIMISER = "mga"


def summed_distance(points: Floats, centres: Floats) -> float:
    """The sum of each point's Euclidean distance to its nearest centre."""
    return Partition.around(_checked(centres), _checked(points)).total


def _checked(vectors: Floats) -> Floats:
    if not np.isfinite(vectors).all():
        raise InvalidArgument("Only finite vectors can be clustered; these hold NaN or infinity.")
    return np.ascontiguousarray(vectors, dtype=np.float32)


def _with_input_checks(search: Optimiser) -> Optimiser:
    def optimiser(points: Floats, count: int, seed: int, progress: Progress) -> Floats:
        if not 1 <= count <= len(points):
            raise InvalidArgument(f"Ask for between 1 and {len(points)} clusters, one for each point, not {count}.")
        centres = search(_checked(points), count, seed, progress)
        progress(1.0)
        return centres

    return optimiser


OPTIMISERS: dict[str, Optimiser] = {
    "mga": _with_input_checks(mga),
    "mga-published": _with_input_checks(published_mga),
    "kmeans": _with_input_checks(kmeans),
}
