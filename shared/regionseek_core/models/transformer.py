"""A pre-norm transformer encoder's weights, in the form from which each runtime builds its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Arrays, Floats

EPSILON = 1e-6  # of every layer norm
_GREY = 128  # taken from each pixel, so that rounding the weights matters less


class Affine(NamedTuple):
    """A linear layer as PyTorch stores it, or a layer norm's gain and bias."""

    weight: Floats  # (outputs, inputs), or (width,)
    bias: Floats


@dataclass(frozen=True)
class Block:
    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    mix: Affine
    feed_norm: Affine
    widen: Affine
    narrow: Affine
    exact: frozenset[str] = frozenset()  # layers whose inputs have outliers that 8 bits cannot hold
    loud: tuple[int, ...] = ()  # the wide channels that have such outliers, where only a few do


class Transformer(NamedTuple):
    blocks: Iterable[Block]  # may be read from a file as they are taken
    norm: Affine  # after the last block
    heads: int
    activation: str = "Gelu"  # or "FastGelu", the tanh form
    has_large_tokens: bool = False  # some are hundreds of times the others' size


def layer_named(arrays: Arrays, name: str) -> Affine:
    return Affine(arrays[f"{name}.weight"], arrays[f"{name}.bias"])


def named_layers(**layers: Affine) -> Arrays:
    return {f"{name}.{part}": array for name, layer in layers.items() for part, array in layer._asdict().items()}


def quantize(weight: Floats, limit: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers up to `limit`, and each row's scale."""
    scales = np.maximum(np.maximum(weight.max(axis=1), -weight.min(axis=1)), np.float32(1e-12)) / limit
    steps = weight / scales[:, None]
    return np.rint(steps, out=steps).astype(np.int8), np.asarray(scales, np.float32)


def patch_layer(projection: Affine, mean: Floats, deviation: Floats) -> Affine:
    """A convolution over standardized pixels, as a linear layer over `patches`."""
    weight = projection.weight.transpose(0, 2, 3, 1) / (255 * deviation)
    bias = projection.bias - (weight * (255 * mean - _GREY)).sum(axis=(1, 2, 3))
    return Affine(weight.reshape(len(weight), -1), bias)


def patches(pixels: NDArray[np.uint8], side: int) -> Floats:
    """(patches, side × side × 3) from a picture of whole patches."""
    tiled = pixels.reshape(len(pixels) // side, side, -1, side * 3).transpose(0, 2, 1, 3)
    return np.subtract(tiled, _GREY, dtype=np.float32, order="C").reshape(-1, side * side * 3)
