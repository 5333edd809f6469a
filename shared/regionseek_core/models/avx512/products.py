"""Matrix products of 32-bit words, each of which holds four bytes or two bfloat16 along the shared dimension.

The left matrix has rows of ROW_WORDS, in whole tiles of TILE_ROWS. The right one is in panels of PANEL columns.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import intp, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from regionseek_core.compiled import reproducible_kernel
from regionseek_core.features import Floats
from regionseek_core.models.avx512.lanes import FLOATS, INTEGER, INTEGERS, LANES, call, repeated

Words = NDArray[np.int32]

TILE_ROWS, PANEL = 14, 2 * LANES  # a tile's sums fill 28 of the 32 registers
MOST_WORDS = 768  # along the shared dimension
ROW_WORDS = MOST_WORDS + LANES  # an odd number of cache lines, so that a tile's rows do not evict each other
_WORD = 4  # bytes
_INDEX = ir.IntType(64)


def _add_int8(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    """These two take whole words in LLVM 15, and later versions upgrade such a call."""
    return call(builder, "llvm.x86.avx512.vpdpbusd.512", INTEGERS, sums, left, right)


def _add_bfloat16(builder: Any, sums: Any, left: Any, right: Any) -> Any:
    return call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", FLOATS, sums, left, right)


def _tile(kind: Any, add: Callable[..., Any]) -> Any:
    """One tile's products as floats, from the addresses of its rows, of a panel and of the result.

    Each step also prefetches from `ahead`, which moves on by `stride` bytes.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        rows, panel, steps, result, result_row, ahead, stride = arguments

        def at(address: Any, index: Any, size: Any, offset: int, element: Any) -> Any:
            start = builder.inttoptr(builder.add(address, builder.mul(index, size)), element.as_pointer())
            return builder.gep(start, [_INDEX(offset)])

        places = [(row, half) for row in range(TILE_ROWS) for half in range(PANEL // LANES)]
        sums = {place: cgutils.alloca_once_value(builder, kind(None)) for place in places}
        with cgutils.for_range(builder, steps) as loop:
            step = loop.index
            for_reading, into_second_cache, as_data = INTEGER(0), INTEGER(2), INTEGER(1)
            wanted = at(ahead, step, stride, 0, ir.IntType(8))
            call(builder, "llvm.prefetch.p0", ir.VoidType(), wanted, for_reading, into_second_cache, as_data)
            for (row, half), slot in sums.items():
                left = repeated(builder, builder.load(at(rows, step, _INDEX(_WORD), row * ROW_WORDS, INTEGER)))
                right = builder.load(at(panel, step, _INDEX(PANEL * _WORD), half, INTEGERS), align=_WORD)
                builder.store(add(builder, builder.load(slot), left, right), slot)
        for (row, half), slot in sums.items():
            values = builder.load(slot) if kind == FLOATS else builder.sitofp(builder.load(slot), FLOATS)
            builder.store(values, at(result, _INDEX(row), result_row, half, FLOATS), align=_WORD)
        return context.get_dummy_value()

    return intrinsic(lambda _, a, b, c, d, e, f, g: (types.void(*[intp] * 7), generate))


_int8_tile, _bfloat16_tile = _tile(INTEGERS, _add_int8), _tile(FLOATS, _add_bfloat16)


@reproducible_kernel
def multiply(rows: Words, panels: Words, result: Floats, quantized: bool) -> None:
    """Multiply the rows by (panels, words, PANEL): uint8 by int8 if `quantized`."""
    tiles, steps = len(rows) // TILE_ROWS, panels.shape[1]
    stride = -(-PANEL * _WORD // tiles)  # so the next panel has come from memory when this one is done
    for number in range(len(panels)):
        panel = intp(panels.ctypes.data) + number * panels.strides[0]
        for tile in range(tiles):
            left = intp(rows.ctypes.data) + tile * TILE_ROWS * ROW_WORDS * _WORD
            into = intp(result.ctypes.data) + tile * TILE_ROWS * result.strides[0] + number * PANEL * _WORD
            ahead = panel + panels.strides[0] + tile * steps * stride
            if quantized:
                _int8_tile(left, panel, steps, into, result.strides[0], ahead, stride)
            else:
                _bfloat16_tile(left, panel, steps, into, result.strides[0], ahead, stride)


@reproducible_kernel
def aligned(rows: int, columns: int) -> Words:
    """An empty matrix that starts on a cache line."""
    spare = np.empty(rows * columns + LANES, np.int32)
    start = -intp(spare.ctypes.data) // _WORD % LANES
    return spare[start : start + rows * columns].reshape(rows, columns)
