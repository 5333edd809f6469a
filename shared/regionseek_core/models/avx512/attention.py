"""Self-attention in bfloat16, one head and one tile of queries at a time."""

import numpy as np

from regionseek_core.compiled import reproducible_kernel
from regionseek_core.features import Floats
from regionseek_core.models.avx512 import lanes
from regionseek_core.models.avx512.lanes import LANES, filled, load, store
from regionseek_core.models.avx512.layers import LOG2_E, Linear, Work, exp2, output
from regionseek_core.models.avx512.products import PANEL, ROW_WORDS, TILE_ROWS, Words, aligned, multiply

HEAD_WIDTH = 64
_HEAD_WORDS = HEAD_WIDTH // 2
_SCALE = LOG2_E / HEAD_WIDTH**0.5


@reproducible_kernel
def attend(count: int, layer: Linear, work: Work, gathered: Floats) -> None:
    """From the products of a layer that gives `count` tokens' queries, keys and values side by side."""
    panels, pairs = -(-count // PANEL), -(-count // 2)
    keys = aligned(panels * _HEAD_WORDS, PANEL).reshape(panels, _HEAD_WORDS, PANEL)
    values = aligned(HEAD_WIDTH // PANEL * pairs, PANEL)
    value_panels = values.reshape(HEAD_WIDTH // PANEL, pairs, PANEL)
    weights, logits = aligned(TILE_ROWS, ROW_WORDS), aligned(TILE_ROWS, panels * PANEL).view(np.float32)
    blends, shares = aligned(TILE_ROWS, HEAD_WIDTH).view(np.float32), np.empty(TILE_ROWS, np.float32)
    keys[:] = 0
    for start in range(0, gathered.shape[1], HEAD_WIDTH):
        _lay_out(count, start, layer, work, keys, values)
        for first in range(0, count, TILE_ROWS):
            multiply(work.rows[first : first + TILE_ROWS], keys, logits, False)
            _softmax(logits, count, weights, shares)
            multiply(weights, value_panels, blends, False)
            for row in range(TILE_ROWS):
                for column in range(0, HEAD_WIDTH, LANES):
                    store(gathered, first + row, start + column, load(blends, row, column) * shares[row])


@reproducible_kernel
def _lay_out(count: int, start: int, layer: Linear, work: Work, keys: Words, values: Words) -> None:
    """One head's queries as `work.rows`, its keys as panels of tokens, and its values as panels of channels."""
    rows, sums, ranges, terms = work.rows, work.sums, work.ranges, layer.terms
    width, pairs = terms.shape[1] // 3, -(-count // 2)
    for row in range(count):
        step, low = ranges[row, 0], ranges[row, 1]
        for channel in range(0, HEAD_WIDTH, LANES):
            query = output(sums, terms, row, start + channel, step, low)
            key = output(sums, terms, row, width + start + channel, step, low)
            lanes.store_bfloat16(rows, row, channel // 2, query * _SCALE)
            lanes.store_bfloat16(rows, row, _HEAD_WORDS + channel // 2, key)
    for row in range(count):
        for word in range(_HEAD_WORDS):
            keys[row // PANEL, word, row % PANEL] = rows[row, _HEAD_WORDS + word]
    for pair in range(pairs):
        first, second = 2 * pair, min(2 * pair + 1, count - 1)  # a token past the last gets no weight
        for channel in range(0, HEAD_WIDTH, LANES):
            column = 2 * width + start + channel
            one = output(sums, terms, first, column, ranges[first, 0], ranges[first, 1])
            other = output(sums, terms, second, column, ranges[second, 0], ranges[second, 1])
            store(values, channel // PANEL * pairs + pair, channel % PANEL, lanes.paired(one, other))


@reproducible_kernel
def _softmax(logits: Floats, count: int, weights: Words, shares: Floats) -> None:
    """In base 2. Each row's weights sum to the inverse of its share."""
    for row in range(TILE_ROWS):
        for column in range(count, -(-count // LANES) * LANES):
            logits[row, column] = -1e30
    for row in range(TILE_ROWS):
        highs = load(logits, row, 0)
        for column in range(LANES, count, LANES):
            highs = lanes.maximum(highs, load(logits, row, column))
        shares[row] = lanes.largest(highs)
    for row in range(TILE_ROWS):
        high, sums = shares[row], filled(0)
        for column in range(0, count, LANES):
            powers = exp2(load(logits, row, column) - high)
            sums = sums + powers
            lanes.store_bfloat16(weights, row, column // 2, powers)
        shares[row] = np.float32(1) / lanes.total(sums)
