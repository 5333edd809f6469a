"""The judged images as a table that the matchers can read."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import FeatureTable, Floats, Ints
from regionseek_core.methods.classic.distances import nearest_regions
from regionseek_core.methods.query import Judgement


def verdicts(judgements: Sequence[Judgement]) -> NDArray[np.bool_]:
    return np.array([judgement.relevant for judgement in judgements], np.bool_)


def judged_table(judgements: Sequence[Judgement]) -> tuple[FeatureTable, Ints]:
    """At least one judgement as a table, with the numbers of all its rows."""
    return FeatureTable.of([judgement.meant for judgement in judgements]), np.arange(len(judgements))


def counterparts(parts: Floats, metric: Floats, judgements: Sequence[Judgement]) -> tuple[Floats, Floats]:
    """Each part's nearest region in each judged image: (images, parts) distances, (images, parts, features) vectors."""
    if not judgements:
        return np.empty((0, len(parts)), np.float32), np.empty((0, *parts.shape), np.float32)
    table, rows = judged_table(judgements)
    distances, nearest = nearest_regions(parts, metric, table, rows)
    return distances, table.regions[table.starts[:-1, None] + nearest]
