"""A session's judgements as arrays: their labels, their features, and how they match the query."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import FeatureTable, Floats, Ints
from regionseek_core.methods.classic.distances import nearest_regions
from regionseek_core.methods.query import Judgement


def relevance_labels(judgements: Sequence[Judgement]) -> NDArray[np.bool_]:
    return np.array([judgement.relevant for judgement in judgements], np.bool_)


def judged_table(judgements: Sequence[Judgement]) -> tuple[FeatureTable, Ints]:
    """Stack the features of one or more judged images. Returns the table and the indexes of all its rows."""
    return FeatureTable.of([judgement.meant for judgement in judgements]), np.arange(len(judgements))


def nearest_in_judged(query_regions: Floats, metric: Floats, judgements: Sequence[Judgement]) -> tuple[Floats, Floats]:
    """Find each query region's nearest region in each judged image.

    Returns (images, query regions) distances and (images, query regions, features) vectors.
    """
    if not judgements:
        return np.empty((0, len(query_regions)), np.float32), np.empty((0, *query_regions.shape), np.float32)
    table, rows = judged_table(judgements)
    distances, nearest = nearest_regions(query_regions, metric, table, rows)
    return distances, table.regions[table.starts[:-1, None] + nearest]
