"""The one way that kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

# Every fast-math flag but those that assume away infinities, which kernels use as "no match yet".
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_CACHE_LINE = 64


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """numba's disk cache. It only saves time, so a full disk or a damaged entry must not fail a call."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # unpickling a damaged file can raise anything
            self._empty()
            return None

    def save_overload(self, *entry: Any) -> None:
        try:
            super().save_overload(*entry)
        except Exception:
            self._empty()  # the index is written first, and may now name a file of older code

    def _empty(self) -> None:
        with suppress(OSError):
            self.flush()


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile serially and without the GIL: numba's fallback threading layer aborts on concurrent calls."""
    return _compiled(function, _FAST_MATH)


def reproducible_kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Without fast math, under which newly compiled code and cached code round differently."""
    return _compiled(function, set())


def _compiled[Function: Callable[..., object]](function: Function, fast_math: set[str]) -> Function:
    compiled = numba.njit(nogil=True, fastmath=fast_math)(function)
    with suppress(RuntimeError):  # no cache folder is writable, so each process compiles for itself
        compiled._cache = _OptionalCache(function)  # as cache=True does
    return compiled


def cpu_features() -> set[str]:
    """The instruction sets that kernels are compiled for, by LLVM's names. NUMBA_CPU_FEATURES overrides the host's."""
    *_, features = cpu_target.target_context.codegen().magic_tuple()
    return {feature[1:] for feature in features.split(",") if feature.startswith("+")}


@intrinsic
def _prefetch_line(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        for_reading, into_every_cache, as_data = number(0), number(3), number(1)
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), for_reading, into_every_cache, as_data])
        return context.get_dummy_value()

    return numba.void(numba.intp), generate


@kernel
def prefetch(array: Any) -> None:
    """Within a kernel, start bringing a contiguous array into the cache."""
    start = numba.intp(array.ctypes.data)
    for address in range(start, start + array.size * array.itemsize, _CACHE_LINE):
        _prefetch_line(address)


def stored_numbers(array: NDArray[Any]) -> NDArray[Any]:
    """An array as kernels take it. numba has no half-precision floats, so those go as their bits; see `widened`."""
    return array.view(np.uint16) if array.dtype == np.float16 else array


@intrinsic
def widened(_: Any, number: Any) -> Any:
    """Within a kernel, one of `stored_numbers` as float32. It needs no half-precision instructions."""

    def from_half(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        word, single = ir.IntType(32), ir.FloatType()
        bits = builder.zext(arguments[0], word)
        magnitude = builder.and_(bits, word(0x7FFF))
        normal = builder.bitcast(builder.add(builder.shl(magnitude, word(13)), word(112 << 23)), single)
        subnormal = builder.fmul(builder.sitofp(magnitude, single), single(2.0**-24))
        value = builder.select(builder.icmp_unsigned("<", magnitude, word(0x400)), subnormal, normal)
        sign = builder.shl(builder.and_(bits, word(0x8000)), word(16))
        return builder.bitcast(builder.or_(builder.bitcast(value, word), sign), single)

    def from_other(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[0], number, numba.float32)

    return numba.float32(number), from_half if number == numba.uint16 else from_other
