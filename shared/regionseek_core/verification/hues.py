"""Histograms of hue. The models weigh colour lightly, yet it is often all that tells a product from its neighbour."""

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats
from regionseek_core.products import add_scaled
from regionseek_core.vectors import unit

_HUES = 24
_STEP = 8  # levels of a colour difference that share a cell
_GREY, _VIVID = 5.0, 30.0  # the lengths of chroma between which a pixel comes to count as coloured
_GREY_WEIGHT = 0.3


def _votes() -> Floats:
    """(cells, _HUES + 1) what a pixel in each cell of the chroma plane gives to each hue, and to grey."""
    blue, red = (np.indices((256 // _STEP,) * 2).reshape(2, -1, 1) + 0.5) * _STEP - 128
    coloured = ((np.hypot(blue, red) - _GREY) / (_VIVID - _GREY)).clip(0, 1)
    apart = (np.arctan2(blue, red) / (2 * np.pi) * _HUES - np.arange(_HUES) + _HUES / 2) % _HUES - _HUES / 2
    return np.hstack([coloured * np.maximum(1 - np.abs(apart), 0), _GREY_WEIGHT * (1 - coloured)]).astype(np.float32)


_VOTES = _votes()


def hue_histograms(sketches: NDArray[np.uint8]) -> Floats:
    """For each sketch, the root of its histogram at unit length, so that a product is Bhattacharyya's coefficient."""
    return unit(np.sqrt(_histograms(sketches, _VOTES)))


@kernel
def _histograms(sketches: NDArray[np.uint8], votes: Floats) -> Floats:
    histograms = np.zeros((len(sketches), votes.shape[1]), np.float32)
    for number, sketch in enumerate(sketches):
        counts = np.zeros(len(votes), np.int32)
        for row in range(0, sketch.shape[0], 2):
            for column in range(0, sketch.shape[1], 2):
                counts[sketch[row, column, 1] // _STEP * (256 // _STEP) + sketch[row, column, 2] // _STEP] += 1
        for cell, count in enumerate(counts):
            if count:
                add_scaled(histograms[number], float(count), votes[cell])
    return histograms
