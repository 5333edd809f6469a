"""Sets of rows with a bit for each, the first row in the lowest bit, as FAISS reads them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.features import Ints

Bitmap = NDArray[np.uint8]
Mask = NDArray[np.bool_]


def packed(mask: Mask) -> Bitmap:
    return np.packbits(mask, bitorder="little")


def size(bits: Bitmap) -> int:
    words = len(bits) // 8 * 8
    return int(np.bitwise_count(bits[:words].view(np.uint64)).sum() + np.bitwise_count(bits[words:]).sum())


def members(bits: Bitmap) -> Ints:
    return np.flatnonzero(np.unpackbits(bits, bitorder="little").view(np.bool_))


@kernel
def contains(bits: Bitmap, rows: NDArray[Any]) -> Mask:
    found = np.empty(len(rows), np.bool_)
    for place, row in enumerate(rows):
        found[place] = bits[np.uint32(row) >> 3] >> (row & 7) & 1
    return found


@kernel
def assign(bits: Bitmap, rows: NDArray[Any], values: Mask) -> None:
    """A row that is given twice gets the later value."""
    for place, row in enumerate(rows):
        byte = np.uint32(row) >> 3
        bits[byte] = bits[byte] & ~(1 << (row & 7)) | np.int64(values[place]) << (row & 7)
