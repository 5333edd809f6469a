"""Inner products of a few vectors with stored ones, for use within kernels, where BLAS is out of reach."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel, widened
from regionseek_core.features import Floats


@kernel
def product(vector: Floats, stored: NDArray[Any]) -> np.float32:
    total = np.float32(0)
    for axis in range(len(stored)):
        total += vector[axis] * widened(stored[axis])
    return total


@kernel
def add_scaled(total: Floats, factor: float | np.float32, stored: NDArray[Any]) -> None:
    single = np.float32(factor)
    for axis in range(len(stored)):
        total[axis] += single * widened(stored[axis])


@kernel
def products(rows: Floats, vectors: Floats) -> Floats:
    """`rows @ vectors.T`, four by four, so that each number that is loaded serves four sums."""
    out = np.empty((len(rows) + 3, len(vectors) + 3), np.float32)
    for row in range(0, len(rows), 4):
        a, b, c, d = _four(rows, row)
        for column in range(0, len(vectors), 4):
            p, q, r, s = _four(vectors, column)
            ap = aq = ar = as_ = bp = bq = br = bs = cp = cq = cr = cs = dp = dq = dr = ds = np.float32(0)
            for i in range(len(a)):
                ap, aq, ar, as_ = ap + a[i] * p[i], aq + a[i] * q[i], ar + a[i] * r[i], as_ + a[i] * s[i]
                bp, bq, br, bs = bp + b[i] * p[i], bq + b[i] * q[i], br + b[i] * r[i], bs + b[i] * s[i]
                cp, cq, cr, cs = cp + c[i] * p[i], cq + c[i] * q[i], cr + c[i] * r[i], cs + c[i] * s[i]
                dp, dq, dr, ds = dp + d[i] * p[i], dq + d[i] * q[i], dr + d[i] * r[i], ds + d[i] * s[i]
            for down, sums in enumerate(((ap, aq, ar, as_), (bp, bq, br, bs), (cp, cq, cr, cs), (dp, dq, dr, ds))):
                for across, total in enumerate(sums):
                    out[row + down, column + across] = total
    return out[: len(rows), : len(vectors)]


@kernel
def _four(matrix: Floats, first: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Past the end, the last row repeats."""
    last = len(matrix) - 1
    return matrix[first], matrix[min(first + 1, last)], matrix[min(first + 2, last)], matrix[min(first + 3, last)]
