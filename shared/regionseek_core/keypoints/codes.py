"""Descriptors as 256-bit codes, compared by Hamming distance.

A code's first half is signs of what mirroring leaves alone in a descriptor, and its second half signs of what
mirroring negates. The mirrored picture's code is therefore the same with its second half inverted, and one comparison
serves both. Within each half the steadiest bits come first. `tools/train_keypoint_codes.py` makes the projection.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from regionseek_core.features import Floats

Codes = NDArray[np.uint64]
"""(points, WORDS). The lowest bit of a word is its first."""

WORDS, HALF_BITS = 4, 128
PROJECTION_FILE = Path(__file__).with_name("projection.npy")


@cache
def _projection() -> Floats:
    """(dimensions + 1, bits): the weights, and in the last row the thresholds."""
    return np.load(PROJECTION_FILE).astype(np.float32)


def encode(descriptors: Floats) -> Codes:
    projection = _projection()
    return np.packbits(descriptors @ projection[:-1] > projection[-1], axis=1, bitorder="little").view("<u8")


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """Within a kernel, the number of bits that are set in an integer."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return context.cast(builder, builder.ctpop(arguments[0]), word, numba.int32)

    return numba.int32(word), generate
