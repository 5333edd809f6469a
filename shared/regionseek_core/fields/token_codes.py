"""Patch tokens at two bits a number, which are kept so that a box on a stored image needs no pass through a model.

It is scalar quantisation (Lloyd and Max), after each channel and each token is standardised. A box pools several
tokens, which averages most of the error away.
"""

import numpy as np

from regionseek_core.features import Arrays, Floats

_THRESHOLD = np.float32(0.9816)  # standard deviations
_KEPT = 0.8825  # of a number's variance. Undoing that leaves pooled tokens unbiased, and not drawn towards the mean.
_LEVELS = np.array([0.4528, -0.4528, 1.510, -1.510], np.float32) / _KEPT  # by a code's bits: is large, is negative
_NUMBERS = _LEVELS[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]  # (256, 4) those that each byte holds
_TINY = np.float32(1e-6)


def encode(tokens: Floats) -> Arrays:
    """`tokens` is (patches, width), and the width is a multiple of four."""
    mean = tokens.mean(axis=0)
    centred = tokens - mean
    squares = centred * centred
    channels = np.sqrt(squares.mean(axis=0)) + _TINY
    lengths = np.sqrt(squares @ (1 / channels**2) / np.float32(len(channels)))
    large = squares > np.outer((_THRESHOLD * lengths) ** 2, channels**2)
    codes = (large.view(np.uint8) << 1 | (centred < 0)).view("<u4")  # four to a word, which are then moved to its top
    packed = (codes * np.uint32(1 << 24 | 1 << 18 | 1 << 12 | 1 << 6) >> 24).astype(np.uint8)
    return {"codes": packed, "mean": mean, "channels": channels, "lengths": lengths}


def decode(arrays: Arrays) -> Floats:
    numbers = _NUMBERS.take(arrays["codes"], axis=0).reshape(len(arrays["codes"]), -1)
    return numbers * np.outer(arrays["lengths"], arrays["channels"]) + arrays["mean"]
