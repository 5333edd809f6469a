"""WavSeg, FIRM's segmentation.

A wavelet approximation gives a first partition. SPCPE (simultaneous partition and class parameter estimation) then
refines it.
"""

import numpy as np
import pywt
from numpy.typing import NDArray

from regionseek_core.features import Floats
from regionseek_core.fields.classic.canvas import BLOCK, Masks
from regionseek_core.fields.classic.components import large_components
from regionseek_core.fields.classic.splitting import partitions

LEVELS = 2  # each halves the picture, which leaves one value per block
CLASSES = 4
MAX_ROUNDS = 6
MIN_SHARE = 0.015  # smaller components belong to no region
_RIDGE = 1e-6  # lets a class that lies on one line be fitted


def approximation(lab: Floats) -> Floats:
    """The low band of the Haar transform, in the picture's own units."""
    for _ in range(LEVELS):
        lab = pywt.dwt(pywt.dwt(lab, "haar", axis=0)[0], "haar", axis=1)[0]
    return lab / np.float32(BLOCK)


def spcpe(values: Floats, labels: NDArray[np.integer]) -> NDArray[np.uint8]:
    """Fit each class a₀ + a₁y + a₂x + a₃xy per channel, give each pixel to the class with the least error, repeat."""
    rows, columns, channels = values.shape
    y, x = (axis.ravel() for axis in np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij"))
    terms = np.stack([np.ones_like(x), y, x, x * y])  # (4, pixels)
    observed = np.ascontiguousarray(values.reshape(-1, channels).T, np.float64)
    current = labels.ravel()
    for _ in range(MAX_ROUNDS):
        classes = np.flatnonzero(np.bincount(current))
        members = terms * (current == classes[:, None, None])  # (classes, 4, pixels)
        coefficients = np.linalg.solve(members @ terms.T + _RIDGE * np.eye(4), members @ observed.T)
        errors = ((coefficients.swapaxes(1, 2) @ terms - observed) ** 2).sum(axis=1)
        previous, current = current, classes[errors.argmin(axis=0)]
        if np.array_equal(previous, current):
            break
    return current.reshape(rows, columns).astype(np.uint8)


def segment(smooth: Floats) -> Masks:
    """The connected components of the classes, largest first."""
    *_, first = partitions(smooth.reshape(-1, smooth.shape[-1]), CLASSES)
    numbers, owners, _ = large_components(spcpe(smooth, first.labels), MIN_SHARE)
    return numbers == np.arange(len(owners))[:, None, None]
