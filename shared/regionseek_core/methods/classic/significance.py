"""DRM's region reweighting (Table 1, step 9)."""

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Floats

REWARD, PENALTY = 1.5, 0.5


def learned_significance(areas: Floats, distances: Floats, relevant: NDArray[np.bool_]) -> Floats:
    """The query regions' weights after feedback. They start as the regions' areas, and are scaled to sum to 1.

    Each judged image multiplies the weight of the query region that it matches best, by REWARD if it is relevant and
    by PENALTY if not. `distances` is (judged images, query regions), to the nearest region in each image.
    """
    # In logarithms, since a long session's product would overflow.
    exponents = np.bincount(distances.argmin(axis=1), np.log(np.where(relevant, REWARD, PENALTY)), len(areas))
    significance = areas * np.exp(exponents - exponents.max())
    return (significance / significance.sum()).astype(np.float32)
