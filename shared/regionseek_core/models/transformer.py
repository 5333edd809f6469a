"""The layers of a pre-norm transformer encoder, over one sequence of shape (1, tokens, width)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Floats
from regionseek_core.models.graph import Affine, Graph, Value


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
    heads: int
    epsilon: float
    activation: str = "Gelu"  # or "FastGelu", the tanh form
    exact: frozenset[str] = frozenset()  # layers whose inputs have outliers that 8 bits cannot hold
    loud: tuple[int, ...] = ()  # the wide channels that have such outliers, where only a few do


def attend(graph: Graph, tokens: Value, block: Block, *, quantized: bool) -> Value:
    normed = graph.normalize(tokens, block.attention_norm, block.epsilon)
    projected = [
        graph.linear(normed, layer, quantized=quantized and "attention" not in block.exact)
        for layer in (block.query, block.key, block.value)
    ]
    gathered = graph.op("MultiHeadAttention", *projected, num_heads=block.heads)
    return graph.op("Add", tokens, graph.linear(gathered, block.mix, quantized=quantized and "mix" not in block.exact))


def feed(graph: Graph, tokens: Value, block: Block, *, quantized: bool) -> Value:
    normed = graph.normalize(tokens, block.feed_norm, block.epsilon)

    def through(channels: NDArray[np.bool_], bias: Floats, quantized: bool) -> Value:
        widen = Affine(block.widen.weight[channels], block.widen.bias[channels])
        wide = graph.op(
            block.activation, graph.linear(normed, widen, quantized=quantized and "widen" not in block.exact)
        )
        narrow = Affine(block.narrow.weight[:, channels], bias)
        return graph.linear(wide, narrow, quantized=quantized and "narrow" not in block.exact)

    loud = np.isin(np.arange(len(block.widen.bias)), block.loud)
    tokens = graph.op("Add", tokens, through(~loud, block.narrow.bias, quantized))
    return graph.op("Add", tokens, through(loud, 0 * block.narrow.bias, False)) if block.loud else tokens


def embed_patches(graph: Graph, pixels: Value, projection: Affine, mean: Floats, deviation: Floats) -> Value:
    """(1, patches, width) from uint8 `pixels` of shape (rows, side, columns, side, 3), standardized on the way."""
    weight = projection.weight.transpose(0, 2, 3, 1) / (255 * deviation)
    layer = Affine(weight.reshape(len(weight), -1), projection.bias - (weight * (255 * mean)).sum(axis=(1, 2, 3)))
    patches = graph.op("Reshape", graph.op("Transpose", pixels, perm=[0, 2, 1, 3, 4]), [1, -1, layer.weight.shape[1]])
    return graph.linear(graph.op("CastLike", patches, np.float32(0)), layer, quantized=False)
