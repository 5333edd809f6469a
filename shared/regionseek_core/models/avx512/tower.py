"""A transformer's blocks, packed for the kernels and run in them."""

from typing import NamedTuple

import numpy as np

from regionseek_core.compiled import reproducible_kernel
from regionseek_core.features import Arrays, Floats
from regionseek_core.models.avx512.attention import attend
from regionseek_core.models.avx512.layers import Linear, Work, activate, add_outputs, new_work, normalize, take
from regionseek_core.models.avx512.packing import pack_layer, unpack_layer
from regionseek_core.models.avx512.products import MOST_WORDS, aligned, multiply
from regionseek_core.models.transformer import EPSILON, Affine, Transformer

MOST_TOKENS = 2 * MOST_WORDS  # a query's attention weights are one row of a product


class _Block(NamedTuple):
    norms: Floats  # (2, 2, width) the gain and bias before attention, and those before the MLP
    attention: Linear  # queries, keys and values side by side
    mix: Linear
    widen: Linear
    narrow: Linear


def pack(transformer: Transformer) -> Arrays:
    arrays: Arrays = {"norm": np.stack(transformer.norm)}
    for number, block in enumerate(transformer.blocks):
        attention = Affine(*map(np.concatenate, zip(block.query, block.key, block.value, strict=True)))
        exact = block.exact | ({"narrow"} if block.loud else set())
        arrays[f"{number}.norms"] = np.array([block.attention_norm, block.feed_norm])
        for name, layer in zip(_Block._fields[1:], (attention, block.mix, block.widen, block.narrow), strict=True):
            packed = pack_layer(layer, exact=name in exact)
            arrays[f"{number}.{name}"], arrays[f"{number}.{name}.terms"] = packed
    return arrays


class KernelTower:
    def __init__(self, arrays: Arrays) -> None:
        def linear(name: str) -> Linear:
            return unpack_layer(arrays.pop(name), arrays[f"{name}.terms"])

        self._norm = arrays["norm"]
        self._blocks = [
            _Block(arrays[f"{number}.norms"], *(linear(f"{number}.{name}") for name in _Block._fields[1:]))
            for number in range(sum(name.endswith(".norms") for name in arrays))
        ]
        self._most_outputs = max(layer.terms.shape[1] for layer in self._blocks[0][1:])

    def run(self, tokens: Floats) -> Floats:
        if not 0 < len(tokens) <= MOST_TOKENS or tokens.shape[1] != self._norm.shape[1]:
            raise ValueError(f"The kernels cannot take tokens of shape {tokens.shape}.")
        work = new_work(len(tokens), self._most_outputs)
        gathered, state = (aligned(rows, tokens.shape[1]).view(np.float32) for rows in (len(work.rows), len(tokens)))
        state[:] = tokens
        for block in self._blocks:
            _run_block(state, block, work, gathered)
        _normalize_all(state, self._norm)
        return state


@reproducible_kernel
def _run_block(tokens: Floats, block: _Block, work: Work, gathered: Floats) -> None:
    norms, attention, mix, widen, narrow = block
    (count, width), line, before_attention, before_feed = tokens.shape, work.line, norms[0], norms[1]
    for row in range(count):
        normalize(tokens, row, before_attention, EPSILON, line, 0)
        take(line, 0, width, attention, work, row)
    multiply(work.rows, attention.panels, work.sums, attention.quantized)
    attend(count, attention, work, gathered)
    for row in range(count):
        take(gathered, row, width, mix, work, row)
    multiply(work.rows, mix.panels, work.sums, mix.quantized)
    for row in range(count):
        add_outputs(tokens, row, mix, work)
        normalize(tokens, row, before_feed, EPSILON, line, 0)
        take(line, 0, width, widen, work, row)
    multiply(work.rows, widen.panels, work.sums, widen.quantized)
    for row in range(count):
        activate(row, widen, work)
        take(line, 0, widen.terms.shape[1], narrow, work, row)
    multiply(work.rows, narrow.panels, work.sums, narrow.quantized)
    for row in range(count):
        add_outputs(tokens, row, narrow, work)


@reproducible_kernel
def _normalize_all(tokens: Floats, norm: Floats) -> None:
    for row in range(len(tokens)):
        normalize(tokens, row, norm, EPSILON, tokens, row)
