"""The fixed windows over which a picture's tokens are pooled, so that a part can be compared with a whole."""

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Floats

WINDOWS = "windows"  # the name of the stored array

_GRIDS = (1, 2, 3)  # windows a side; neighbours overlap by half
_BOXES = np.array(
    [np.array([x, y, x + 2, y + 2]) / (side + 1) for side in _GRIDS for y in range(side) for x in range(side)],
    np.float32,
)
WHOLE, MIDDLE = 0, 9  # the window that spans everything, and the smallest one in the middle


def window_boxes(box: Floats | None = None) -> Floats:
    """(windows, 4) boxes within a box, or within the whole picture."""
    if box is None:
        return _BOXES
    return np.tile(box[:2], 2) + _BOXES * np.tile(box[2:] - box[:2], 2)


def pack(embeddings: Floats) -> NDArray[np.int8]:
    """The windows' embeddings as they are stored. Only their directions are kept."""
    largest = np.maximum(np.abs(embeddings).max(axis=-1, keepdims=True), np.float32(1e-12))
    return np.rint(embeddings * (127 / largest)).astype(np.int8)
