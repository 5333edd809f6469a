"""The boxes around regions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Floats


def bounds(masks: NDArray[Any]) -> Floats:
    """(regions, 4) boxes around (regions, rows, columns) masks."""

    def span(held: NDArray[Any]) -> tuple[Floats, Floats]:
        return held.argmax(axis=1) / held.shape[1], 1 - held[:, ::-1].argmax(axis=1) / held.shape[1]

    (top, bottom), (left, right) = span(masks.max(axis=2)), span(masks.max(axis=1))
    return np.stack([left, top, right, bottom], axis=1).astype(np.float32)
