"""IRuRF's dictionary of regions. A region's vector is its colour and its size class, and each pair is a term."""

import numpy as np

from regionseek_core.features import Floats, Ints

COLOURS = 15  # N
MIN_SHARE = 0.005  # T: smaller regions are dropped
SIZE_RATIO = 3.0  # θ: the sizes in one class differ by less than this factor
SIZE_CLASSES = int(np.log(1 / MIN_SHARE) / np.log(SIZE_RATIO)) + 1
TERMS = COLOURS * SIZE_CLASSES


def region_vectors(colours: Ints, shares: Floats) -> Floats:
    size_classes = np.floor(np.log(np.maximum(shares / MIN_SHARE, 1)) / np.log(SIZE_RATIO))
    return np.stack([colours, size_classes], axis=1).astype(np.float32)


def terms_of(regions: Floats) -> Ints:
    return (regions[:, 0] * SIZE_CLASSES + regions[:, 1]).astype(np.int64)


def regions_of(terms: Ints) -> Floats:
    return np.stack(np.divmod(terms, SIZE_CLASSES), axis=1).astype(np.float32)


def term_counts(regions: Floats) -> Floats:
    return np.bincount(terms_of(regions), minlength=TERMS).astype(np.float32)
