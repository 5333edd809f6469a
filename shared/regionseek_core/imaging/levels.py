"""From samples of any depth to 8 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[Any]  # (rows, columns, channels), of any numeric type

_DARK = 1 / 4  # of white: all that 14 bits fill of 16
_VERY_DARK = 1 / 16  # all that 12 bits fill
_LOW_CONTRAST = 1 / 8
_OUTLIERS = 0.001  # the share of samples at each end that may be hot or dead pixels
_FAR = 8  # outliers are dropped when they widen the range of the rest this many times


def display_range(samples: Samples, white: float) -> tuple[float, float]:
    """The values to show as black and as white.

    A photo uses its type's range, from 0 to `white`. An instrument's readings fill only part of that range or lie
    outside it, and would look blank unless they were stretched.
    """
    values = samples[np.isfinite(samples)].astype(np.float64)
    if not values.size or values.min() == values.max():
        return 0, white
    low, most_low, most_high, high = map(float, np.quantile(values, (0, _OUTLIERS, 1 - _OUTLIERS, 1), method="nearest"))
    has_outliers = most_low < most_high and high - low > _FAR * (most_high - most_low)
    if most_low < 0 or most_high > white or most_high <= white * _VERY_DARK:
        return (most_low, most_high) if has_outliers else (low, high)
    return (low, high) if high <= white * _DARK or high - low < white * _LOW_CONTRAST else (0, white)


def to_bytes(samples: Samples, black: float, white: float) -> NDArray[np.uint8]:
    """`black` becomes 0 and `white` 255, whichever is the greater. A NaN becomes 0."""
    if samples.dtype == np.uint8 and (black, white) == (0, 255):
        return samples
    with np.errstate(all="ignore"):
        scaled = np.subtract(samples, black, dtype=np.float32 if samples.itemsize <= 2 else np.float64)
        scaled *= 255 / (white - black)
    scaled += 0.5
    return np.fmin(np.fmax(scaled, 0, out=scaled), 255, out=scaled).astype(np.uint8)
