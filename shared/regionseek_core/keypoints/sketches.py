"""A sketch is a picture at 40 × 40 pixels. Two of them show whether a match also holds between its keypoints."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats

Sketch = NDArray[np.uint8]
"""(SIDE, SIDE, 3) luma, and the blue and red differences."""

SIDE = 40

_MOST_TAPS = 6  # a side, of the samples of the finer sketch that make one pixel of the coarser
_LEAST_PIXELS = 16
_LUMA_NOISE, _CHROMA_NOISE = 3.0, 2.0  # levels; flat areas correlate with nothing
_PAPER = 245  # brighter pixels are mostly the blank ground of a cut-out, whose colour says nothing


def sketch(picture: Image.Image) -> Sketch:
    return np.array(picture.resize((SIDE, SIDE), Image.Resampling.BOX).convert("YCbCr"))


@kernel
def correlations(first: Sketch, second: Sketch, transform: Floats) -> tuple[float, float]:
    """Of brightness and of colour, where the two overlap. `transform` takes fractions of the first to the second."""
    (a, b, c), (d, e, f) = transform
    determinant = a * e - b * d
    if abs(determinant) < 1e-6:
        return 0.0, 0.0
    if abs(determinant) > 1:
        pixels = _overlap(first, second, transform)
    else:
        inverse = np.array([[e, -b, b * f - c * e], [-d, a, c * d - a * f]], np.float32) / np.float32(determinant)
        pixels = _overlap(second, first, inverse)
    inked = pixels[np.maximum(pixels[:, 0, 0], pixels[:, 1, 0]) < _PAPER]
    return _correlation(pixels, 0, 1, _LUMA_NOISE), _correlation(inked, 1, 3, _CHROMA_NOISE)


@kernel
def _overlap(coarse: Sketch, fine: Sketch, transform: Floats) -> Floats:
    """(pixels, 2, 3) the colours of both, at the pixels of `coarse` that `transform` takes wholly into `fine`."""
    (a, b, c), (d, e, f) = transform
    taps = min(int(np.sqrt(abs(a * e - b * d))) + 1, _MOST_TAPS)
    pixels, count = np.zeros((SIDE * SIDE + 1, 2, 3), np.float32), 0
    reach_x, reach_y = (abs(a) + abs(b)) * (taps - 1) / (2 * taps), (abs(d) + abs(e)) * (taps - 1) / (2 * taps)
    for row in range(SIDE):
        for column in range(SIDE):
            x, y = a * (column + 0.5) + b * (row + 0.5) + c * SIDE, d * (column + 0.5) + e * (row + 0.5) + f * SIDE
            if not (reach_x <= x < SIDE - reach_x - 1e-3 and reach_y <= y < SIDE - reach_y - 1e-3):
                continue
            for down in range(taps):
                for across in range(taps):
                    u, v = (across + 0.5) / taps - 0.5, (down + 0.5) / taps - 0.5
                    fine_row, fine_column = int(y + d * u + e * v), int(x + a * u + b * v)
                    for plane in range(3):
                        pixels[count, 1, plane] += fine[fine_row, fine_column, plane]
            for plane in range(3):
                pixels[count, 0, plane] = coarse[row, column, plane]
                pixels[count, 1, plane] /= taps * taps
            count += 1
    return pixels[:count]


@kernel
def _correlation(pixels: Floats, first_plane: int, end_plane: int, noise: float) -> float:
    if len(pixels) < _LEAST_PIXELS:
        return 0.0
    shared = 0.0
    one_spread = other_spread = noise**2 * len(pixels) * (end_plane - first_plane)
    for plane in range(first_plane, end_plane):
        one_mean, other_mean = pixels[:, 0, plane].mean(), pixels[:, 1, plane].mean()
        for at in range(len(pixels)):
            one, other = pixels[at, 0, plane] - one_mean, pixels[at, 1, plane] - other_mean
            shared, one_spread, other_spread = shared + one * other, one_spread + one**2, other_spread + other**2
    return shared / np.sqrt(one_spread * other_spread)
