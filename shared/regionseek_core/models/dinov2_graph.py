"""DINOv2 with registers as an ONNX graph, for pictures of any whole number of patches."""

import math
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from regionseek_core.features import Arrays
from regionseek_core.models.graph import Affine, Graph, Value
from regionseek_core.models.transformer import Block, attend, embed_patches, feed

LAYERS, HEADS, WIDTH, EPSILON = 12, 6, 384, 1e-6
PIXEL_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
PIXEL_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
# Quantized, the first layer would turn the tokens of a drawing by 40 degrees, and double the error for a photo.
EXACT = {0: frozenset({"widen", "narrow"})}
LOUD = {4: (603, 735, 995, 1337, 1463)}  # by layer; they reach 90 where the others stay under 6


def _affine(weights: Arrays, name: str) -> Affine:
    return Affine(weights[f"{name}.weight"], weights[f"{name}.bias"])


def _block(weights: Arrays, number: int) -> Block:
    def layer(name: str) -> Affine:
        return _affine(weights, f"encoder.layer.{number}.{name}")

    def scaled(name: str, scale: str) -> Affine:
        gain, (weight, bias) = weights[f"encoder.layer.{number}.{scale}.lambda1"], layer(name)
        return Affine(weight * gain[:, None], bias * gain)

    return Block(
        attention_norm=layer("norm1"),
        query=layer("attention.attention.query"),
        key=layer("attention.attention.key"),
        value=layer("attention.attention.value"),
        mix=scaled("attention.output.dense", "layer_scale1"),
        feed_norm=layer("norm2"),
        widen=layer("mlp.fc1"),
        narrow=scaled("mlp.fc2", "layer_scale2"),
        heads=HEADS,
        epsilon=EPSILON,
        exact=EXACT.get(number, frozenset()),
        loud=LOUD.get(number, ()),
    )


def _embed(graph: Graph, weights: Arrays) -> Value:
    projection = _affine(weights, "embeddings.patch_embeddings.projection")
    side = projection.weight.shape[-1]
    pixels = graph.input("pixels", np.uint8, ["rows", side, "columns", side, 3])
    trained = weights["embeddings.position_embeddings"]
    grid = math.isqrt(trained.shape[1] - 1)  # patches a side in the learned position table
    row_taps = graph.input("row_taps", np.float32, ["rows", grid])
    column_taps = graph.input("column_taps", np.float32, ["columns", grid])
    by_row = graph.op("MatMul", row_taps, trained[0, 1:].reshape(grid, -1))
    positions = graph.op("MatMul", column_taps, graph.op("Reshape", by_row, [-1, grid, WIDTH]))
    patches = embed_patches(graph, pixels, projection, PIXEL_MEAN, PIXEL_DEVIATION)
    special = np.concatenate(
        [weights["embeddings.cls_token"] + trained[:, :1], weights["embeddings.register_tokens"]], 1
    )
    return graph.op("Concat", special, graph.op("Add", patches, graph.op("Reshape", positions, [1, -1, WIDTH])), axis=1)


def build(file: Path, *, quantized: bool) -> bytes:
    """A graph whose `tokens` are the special ones, then the patches row by row."""
    weights, graph = load_file(file), Graph()
    tokens = _embed(graph, weights)
    for number in range(LAYERS):
        block = _block(weights, number)
        tokens = feed(graph, attend(graph, tokens, block, quantized=quantized), block, quantized=quantized)
    return graph.serialize(tokens=graph.normalize(tokens, _affine(weights, "layernorm"), EPSILON))
