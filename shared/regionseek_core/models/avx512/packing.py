"""A linear layer's weights in the order in which the kernels read them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Floats
from regionseek_core.models.avx512.layers import Linear
from regionseek_core.models.avx512.products import MOST_WORDS, PANEL, aligned
from regionseek_core.models.transformer import Affine, quantize

_WEIGHT_LIMIT = 127


def fits(layer: Affine, *, exact: bool) -> bool:
    outputs, inputs = layer.weight.shape
    return outputs % PANEL == 0 and inputs <= MOST_WORDS * (2 if exact else 4)


def pack_layer(layer: Affine, *, exact: bool) -> tuple[NDArray[Any], Floats]:
    """The panels, as int8 or as the bits of bfloat16, and `Linear.terms`."""
    if not fits(layer, exact=exact):
        raise ValueError(f"The kernels cannot take a layer of shape {layer.weight.shape}.")
    weights: NDArray[Any]
    if exact:
        weights = ((layer.weight.view(np.uint32) + 0x8000) >> 16).astype(np.uint16)
        scales, sums = np.ones_like(layer.bias), np.zeros_like(layer.bias)
    else:
        weights, scales = quantize(layer.weight, _WEIGHT_LIMIT)
        sums = scales * weights.sum(axis=1, dtype=np.float32)
    words = np.ascontiguousarray(weights).view(np.int32).reshape(len(weights) // PANEL, PANEL, -1)
    return np.ascontiguousarray(words.transpose(0, 2, 1)).view(weights.dtype), np.stack([scales, sums, layer.bias])


def unpack_layer(weights: NDArray[Any], terms: Floats) -> Linear:
    words = weights.view(np.int32)
    panels = aligned(words.size // PANEL, PANEL).reshape(words.shape)
    panels[:] = words
    return Linear(panels, terms, weights.dtype == np.int8)
