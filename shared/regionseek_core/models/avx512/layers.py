"""The steps around a block's matrix products. Each works on one token, so no token's rounding depends on another."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from regionseek_core.compiled import reproducible_kernel
from regionseek_core.features import Floats
from regionseek_core.models.avx512 import lanes
from regionseek_core.models.avx512.lanes import LANES, filled, load, multiply_add, store
from regionseek_core.models.avx512.products import ROW_WORDS, TILE_ROWS, Words, aligned

LOG2_E = 1.4426950408889634
_GELU = -2 * LOG2_E * (2 / np.pi) ** 0.5
_STEPS = 254  # of a byte's 255, which leaves room to shift them


class Linear(NamedTuple):
    panels: Words
    terms: Floats  # (3, outputs) each output's scale, the sum of its weights, and its bias
    quantized: bool


class Work(NamedTuple):
    """What lies on either side of a product. Rows past the last token are padding."""

    rows: Words  # the inputs; quantized, a byte b stands for low + b * step
    ranges: Floats  # (rows, 2) step and low
    sums: Floats  # (rows, most outputs) the products
    line: Floats  # (1, most outputs) the token in hand


def new_work(tokens: int, outputs: int) -> Work:
    rows, columns = max(1, -(-tokens // TILE_ROWS)) * TILE_ROWS, outputs + LANES  # an odd number of cache lines
    inputs = aligned(rows, ROW_WORDS)
    inputs[tokens:] = 0
    return Work(inputs, np.empty((rows, 2), np.float32), *(aligned(n, columns).view(np.float32) for n in (rows, 1)))


@register_jitable(inline="always")
def exp2(powers: Any) -> Any:
    """To one part in 10,000."""
    powers = lanes.minimum(lanes.maximum(powers, -60), 60)  # far from denormal numbers, which are slow
    whole = lanes.rounded(powers)
    part = powers - whole
    slope = multiply_add(multiply_add(part, 0.0551716, 0.2426111), part, 0.6932610)
    return lanes.times_two_to(multiply_add(slope, part, 0.9999281), whole)


@register_jitable(inline="always")
def output(sums: Floats, terms: Floats, row: int, column: int, step: float, low: float) -> Any:
    """Sixteen of a linear layer's outputs for one token."""
    offset = multiply_add(load(terms, 1, column), low, load(terms, 2, column))
    return multiply_add(load(sums, row, column), load(terms, 0, column) * step, offset)


@reproducible_kernel
def take(values: Floats, at: int, width: int, layer: Linear, work: Work, row: int) -> None:
    """Make a row of `values` one token's input to the layer."""
    rows, ranges = work.rows, work.ranges
    if not layer.quantized:
        ranges[row, 0], ranges[row, 1] = 1, 0
        for column in range(0, width, LANES):
            lanes.store_bfloat16(rows, row, column // 2, load(values, at, column))
        return
    lows = highs = load(values, at, 0)
    for column in range(0, width, 2 * LANES):
        first, second = load(values, at, column), load(values, at, column + LANES)
        lows, highs = (
            lanes.minimum(lows, lanes.minimum(first, second)),
            lanes.maximum(highs, lanes.maximum(first, second)),
        )
    low = lanes.smallest(lows)
    step = max((lanes.largest(highs) - low) / np.float32(_STEPS), np.float32(1e-12))
    low = np.rint(low / step) * step  # zero is exact, or the many values near it would all be rounded the same way
    ranges[row, 0], ranges[row, 1], inverse = step, low, np.float32(1) / step
    for column in range(0, width, LANES):
        lanes.store_bytes(rows, row, column // 4, multiply_add(load(values, at, column) - low, inverse, 0.5))


@reproducible_kernel
def normalize(tokens: Floats, row: int, norm: Floats, epsilon: float, into: Floats, at: int) -> None:
    """Layer normalization of one token, with the (2, width) gain and bias."""
    width, sums, squares = tokens.shape[1], filled(0), filled(0)
    for column in range(0, width, LANES):
        values = load(tokens, row, column)
        sums, squares = sums + values, multiply_add(values, values, squares)
    mean = lanes.total(sums) / width
    inverse = 1 / np.sqrt(max(lanes.total(squares) / width - mean * mean, 0) + epsilon)
    for column in range(0, width, LANES):
        values = (load(tokens, row, column) - mean) * inverse
        store(into, at, column, multiply_add(values, load(norm, 0, column), load(norm, 1, column)))


@reproducible_kernel
def add_outputs(tokens: Floats, row: int, layer: Linear, work: Work) -> None:
    sums, terms, step, low = work.sums, layer.terms, work.ranges[row, 0], work.ranges[row, 1]
    for column in range(0, tokens.shape[1], LANES):
        store(tokens, row, column, load(tokens, row, column) + output(sums, terms, row, column, step, low))


@reproducible_kernel
def activate(row: int, layer: Linear, work: Work) -> None:
    """GELU of the layer's outputs, into `work.line`. Its tanh form is within 0.0005 of the exact one."""
    sums, terms, line, step, low = work.sums, layer.terms, work.line, work.ranges[row, 0], work.ranges[row, 1]
    for column in range(0, terms.shape[1], LANES):
        x = output(sums, terms, row, column, step, low)
        store(line, 0, column, x / (exp2(x * multiply_add(x * x, 0.044715 * _GELU, _GELU)) + 1))
