"""Comparing a new picture with the preview of the one that it replaces."""

from io import BytesIO

import numpy as np
from PIL import Image

_ROUNDING_MEAN, _ROUNDING_MOST = 0.5, 12  # levels out of 255 by which two previews of the same pixels can differ
_SIDE = 16
_LEAST_CORRELATION = 0.9


def has_same_pixels(preview: bytes, other: bytes) -> bool:
    first, second = (np.asarray(_opened(each), np.int16) for each in (preview, other))
    if first.shape != second.shape:
        return False
    difference = np.abs(first - second)
    return bool(difference.mean() <= _ROUNDING_MEAN and difference.max() <= _ROUNDING_MOST)


def looks_alike(preview: bytes, other: bytes) -> bool:
    """Whether one could be the other after resizing, recompressing, adjusting its tones or turning it."""
    first, second = (_standardised(each) for each in (preview, other))
    return any((np.rot90(first, turns) * second).mean() >= _LEAST_CORRELATION for turns in range(4))


def _standardised(preview: bytes) -> np.ndarray:
    grey = np.asarray(_opened(preview).convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX), np.float32)
    return np.asarray((grey - grey.mean()) / max(float(grey.std()), 1e-3))


def _opened(preview: bytes) -> Image.Image:
    return Image.open(BytesIO(preview), formats=["JPEG"])
