"""Connected components of an image whose pixels are class labels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Ints


def large_components(classes: NDArray[np.uint8], min_share: float) -> tuple[NDArray[np.int32], Ints, Ints]:
    """Number the 8-connected components that cover `min_share` of the image or more, largest first.

    Returns each pixel's component (-1 for none), and each component's class and size. If none is large enough, all
    pixels of the commonest class are returned as one component.
    """
    counts = np.bincount(classes.ravel())
    min_size = min_share * classes.size
    numbered = np.zeros(classes.shape, np.int32)
    owners = [-1]
    for owner in np.flatnonzero(counts >= min_size).tolist():
        members = (classes == owner).view(np.uint8)
        found, parts = cv2.connectedComponents(members, connectivity=8)
        cv2.add(parts, np.array([len(owners) - 1.0]), dst=numbered, mask=members)
        owners += [owner] * (found - 1)
    sizes = np.bincount(numbered.ravel())
    sizes[0] = 0
    kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= min_size)]
    if not len(kept):
        commonest = np.array([counts.argmax()])
        return (classes == commonest).astype(np.int32) - 1, commonest, counts[commonest]
    numbers = np.full(len(sizes), -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    return numbers.take(numbered), np.array(owners)[kept], sizes[kept]
