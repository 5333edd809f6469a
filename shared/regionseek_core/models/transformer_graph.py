"""A transformer as an ONNX graph from (batch, tokens, width) `tokens` to `encoded` ones of that shape."""

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Floats
from regionseek_core.models.graph import Graph, Value
from regionseek_core.models.transformer import Affine, Block, Transformer


def build(transformer: Transformer, precision: str) -> bytes:
    """In `int8`, `float16` or `float32`. The tokens between blocks are always float32, since they outgrow float16."""
    graph = Graph(precision, scales_tokens=transformer.has_large_tokens)
    tokens = graph.input("tokens", np.float32, ["batch", "count", len(transformer.norm.bias)])
    for block in transformer.blocks:
        tokens = _feed(graph, _attend(graph, tokens, block, transformer.heads), block, transformer.activation)
    return graph.serialize(encoded=graph.normalize(tokens, transformer.norm))


def _attend(graph: Graph, tokens: Value, block: Block, heads: int) -> Value:
    normed = graph.narrowed(graph.normalize(tokens, block.attention_norm))
    layers = block.query, block.key, block.value
    projected = [graph.linear(normed, layer, exact="attention" in block.exact) for layer in layers]
    gathered = graph.op("MultiHeadAttention", *projected, num_heads=heads)
    return graph.op("Add", tokens, graph.widened(graph.linear(gathered, block.mix, exact="mix" in block.exact)))


def _feed(graph: Graph, tokens: Value, block: Block, activation: str) -> Value:
    normed = graph.narrowed(graph.normalize(tokens, block.feed_norm))

    def through(channels: NDArray[np.bool_], bias: Floats, exact: bool) -> Value:
        widen = Affine(block.widen.weight[channels], block.widen.bias[channels])
        wide = graph.op(activation, graph.linear(normed, widen, exact=exact or "widen" in block.exact))
        narrow = Affine(block.narrow.weight[:, channels], bias)
        return graph.widened(graph.linear(wide, narrow, exact=exact or "narrow" in block.exact))

    loud = np.isin(np.arange(len(block.widen.bias)), block.loud if graph.precision == "int8" else ())
    tokens = graph.op("Add", tokens, through(~loud, block.narrow.bias, False))
    return graph.op("Add", tokens, through(loud, 0 * block.narrow.bias, True)) if loud.any() else tokens
