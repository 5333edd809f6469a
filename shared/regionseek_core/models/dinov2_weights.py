"""Reading the weights of DINOv2 with registers."""

import math
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from regionseek_core.features import Arrays
from regionseek_core.models.transformer import Affine, Block, Transformer, layer_named, named_layers, patch_layer

LAYERS, HEADS = 12, 6
PIXEL_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
PIXEL_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
# Quantized, the first layer would turn the tokens of a drawing by 40 degrees, and double the error for a photo.
EXACT = {0: frozenset({"widen", "narrow"})}
LOUD = {4: (603, 735, 995, 1337, 1463)}  # by layer; they reach 90 where the others stay under 6


def _block(weights: Arrays, number: int) -> Block:
    def layer(name: str) -> Affine:
        return layer_named(weights, f"encoder.layer.{number}.{name}")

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
        exact=EXACT.get(number, frozenset()),
        loud=LOUD.get(number, ()),
    )


def read_transformer(file: Path) -> Transformer:
    weights = load_file(file)
    return Transformer([_block(weights, number) for number in range(LAYERS)], layer_named(weights, "layernorm"), HEADS)


def read_tables(file: Path) -> Arrays:
    """What makes the first tokens: the `special` ones, the `patch` layer, and a square grid of `positions`."""
    weights = load_file(file)
    patch = patch_layer(layer_named(weights, "embeddings.patch_embeddings.projection"), PIXEL_MEAN, PIXEL_DEVIATION)
    trained = weights["embeddings.position_embeddings"][0]
    grid = math.isqrt(len(trained) - 1)
    special = [weights["embeddings.cls_token"][0] + trained[:1], weights["embeddings.register_tokens"][0]]
    positions = trained[1:].reshape(grid, grid, -1)
    return {"special": np.concatenate(special), "positions": positions} | named_layers(patch=patch)
