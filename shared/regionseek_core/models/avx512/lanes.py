"""A numba type for one AVX-512 register of 16 floats. Rows are too short for the compiler to vectorise them well.

Arrays are contiguous and two-dimensional, and no access is checked against their bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
FLOAT, INTEGER = ir.FloatType(), ir.IntType(32)
FLOATS, INTEGERS = ir.VectorType(FLOAT, LANES), ir.VectorType(INTEGER, LANES)
_FLAGS = ("nnan", "nsz")


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, FLOATS)


_LANES = Lanes()


def call(builder: Any, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
    """Call one of LLVM's intrinsic functions."""
    shape = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments, fastmath=flags)


def repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, INTEGER(0))
    return builder.shuffle_vector(first, first, INTEGERS(None))


def _emitted(result: Any, kinds: tuple[Any, ...], write: Callable[..., Any]) -> Any:
    """What numba needs of an intrinsic whose instructions `write` emits, given a builder and the arguments.

    An array with the row and column after it is given as one pointer, and a number as 16 copies of it.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        given, values = iter(zip(kinds, arguments, strict=True)), []
        for kind, value in given:
            if isinstance(kind, types.Array):
                place = [context.cast(builder, at, of, types.intp) for of, at in (next(given), next(given))]
                array = context.make_array(kind)(context, builder, value)
                value = cgutils.get_item_pointer(context, builder, kind, array, place)
            elif isinstance(kind, types.Number):
                value = repeated(builder, context.cast(builder, value, kind, types.float32))
            values.append(value)
        written = write(builder, *values)
        return context.get_dummy_value() if result == types.void else written

    return result(*kinds), generate


def _unary(write: Callable[..., Any], result: Any = _LANES) -> Any:
    return intrinsic(lambda _, a: _emitted(result, (a,), write))


def _binary(write: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: _emitted(_LANES, (a, b), write))


def _storing(convert: Callable[..., Any]) -> Any:
    def write(builder: Any, pointer: Any, values: Any) -> None:
        values = convert(builder, values)
        builder.store(values, builder.bitcast(pointer, values.type.as_pointer()), align=1)

    return intrinsic(lambda _, array, row, column, values: _emitted(types.void, (array, row, column, values), write))


def _overload(symbol: Any, instruction: str) -> None:
    compute = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FLAGS))
    overload(symbol)(lambda a, b: (lambda a, b: compute(a, b)) if _LANES in (a, b) else None)


for _symbol, _name in {
    operator.add: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.truediv: "fdiv",
}.items():
    _overload(_symbol, _name)


def _elementwise(name: str) -> Callable[..., Any]:
    return lambda builder, *values: call(builder, f"llvm.{name}.v16f32", FLOATS, *values, flags=_FLAGS)


def _reduction(name: str, *start: Any) -> Any:
    function, pairwise = f"llvm.vector.reduce.{name}.v16f32", (*_FLAGS, "reassoc")
    return _unary(lambda builder, values: call(builder, function, FLOAT, *start, values, flags=pairwise), types.float32)


def _load(builder: Any, pointer: Any) -> Any:
    return builder.load(builder.bitcast(pointer, FLOATS.as_pointer()), align=1)


def _to_bytes(builder: Any, values: Any) -> Any:
    return builder.trunc(builder.fptosi(values, INTEGERS), ir.VectorType(ir.IntType(8), LANES))


def _upper_halves(builder: Any, values: Any) -> Any:
    """A bfloat16 is the upper half of a float, rounded."""
    return builder.lshr(builder.add(builder.bitcast(values, INTEGERS), INTEGERS(0x8000)), INTEGERS(16))


def _to_bfloat16(builder: Any, values: Any) -> Any:
    return builder.trunc(_upper_halves(builder, values), ir.VectorType(ir.IntType(16), LANES))


def _paired(builder: Any, first: Any, second: Any) -> Any:
    upper = builder.shl(_upper_halves(builder, second), INTEGERS(16))
    return builder.bitcast(builder.or_(_upper_halves(builder, first), upper), FLOATS)


def _scaled(builder: Any, values: Any, powers: Any) -> Any:
    every_lane, as_rounded_now = ir.IntType(16)(-1), INTEGER(4)
    return call(
        builder, "llvm.x86.avx512.mask.scalef.ps.512", FLOATS, values, powers, values, every_lane, as_rounded_now
    )


load = intrinsic(lambda _, array, row, column: _emitted(_LANES, (array, row, column), _load))
store = _storing(lambda _, values: values)
store_bytes = _storing(_to_bytes)  # of values from 0 to under 256, rounded down
store_bfloat16 = _storing(_to_bfloat16)
paired = _binary(_paired)  # in each lane, the bits of two bfloat16
filled = _unary(lambda _, values: values)
multiply_add = intrinsic(lambda _, a, b, c: _emitted(_LANES, (a, b, c), _elementwise("fma")))
rounded = _unary(_elementwise("rint"))
maximum, minimum = _binary(_elementwise("maxnum")), _binary(_elementwise("minnum"))
times_two_to = _binary(_scaled)  # whole powers
largest, smallest, total = _reduction("fmax"), _reduction("fmin"), _reduction("fadd", FLOAT(0))
