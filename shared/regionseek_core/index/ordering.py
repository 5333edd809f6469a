"""Which of some rows of metadata come first in a listing. The order is that of `sort_keys`, and then of ids."""

import heapq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.features import Ints
from regionseek_core.index.attributes import Attributes
from regionseek_core.index.bitmaps import Mask
from regionseek_core.metadata import DECOMPOSED, ID, Kind
from regionseek_core.sort_keys import RANKS, TEXT_BYTES, Sorted

_LACKING = 1 + max(RANKS.values())  # an image without a value comes last, in either direction
_SAMPLED = 61  # rows apart; see `_first`


class After(NamedTuple):
    """The last image of the page before."""

    id: str
    value: Sorted | None  # None if it lacks the field, or if the order is by id


def first_rows(
    attributes: Attributes, chosen: Mask, field: str, descending: bool, after: After | None, limit: int
) -> Ints | None:
    """In no order. None if the catalog's order rests on what a shard does not hold: see DECOMPOSED and TEXT_BYTES."""
    kinds, sign = {} if field == ID else attributes.fields.get(field, {}), -1 if descending else 1
    ids, texts = attributes.fields[ID][Kind.TEXT], kinds.get(Kind.TEXT)
    if DECOMPOSED in attributes.fields or (texts and texts.ranks.now().longest > TEXT_BYTES):
        return None
    ranks, values = np.full(attributes.rows, _LACKING, np.int8), np.zeros(attributes.rows)
    for kind, own in kinds.items():
        if kind in RANKS:
            numbers = own.ranks.now().ranks.take(own.numbers.values) if kind is Kind.TEXT else own.numbers.values
            _keep_least(own.rows.values, numbers, RANKS[kind], sign, ranks, values)
    lacking_sign, start = sign if field == ID else 1, (-_LACKING, 0.0, 0.0)
    if after and after.value:
        rank, value = after.value
        if isinstance(value, str):
            value = texts.ranks.place_of(value) if texts else 0
        start = (sign * rank, sign * float(value), sign * float(ids.ranks.place_of(after.id)))
    elif after:
        start = (_LACKING, 0.0, lacking_sign * float(ids.ranks.place_of(after.id)))
    return _first(chosen, ranks, values, ids.numbers.values, ids.ranks.now().ranks, sign, lacking_sign, start, limit)


@kernel
def _keep_least(
    rows: NDArray[np.int32], numbers: NDArray[Any], rank: int, sign: int, ranks: NDArray[np.int8], values: Any
) -> None:
    """A descending order is the ascending order of negated ranks and values."""
    for place, signed_row in enumerate(rows):
        row, value = np.uint32(signed_row), sign * np.float64(numbers[place])
        if sign * rank < ranks[row] or (sign * rank == ranks[row] and value < values[row]):
            ranks[row], values[row] = sign * rank, value


@kernel
def _first(
    chosen: Mask,
    ranks: NDArray[np.int8],
    values: Any,
    ids: NDArray[np.int32],
    id_ranks: NDArray[np.int32],
    sign: int,
    lacking_sign: int,
    start: tuple[int, float, float],
    limit: int,
) -> Ints:
    """A heap of negated keys has the last on top. A sample goes first, or rows in reverse order would all enter it."""
    heap = [(-_LACKING - 1, 0.0, 0.0, -1)] * limit
    last = (_LACKING + 1, 0.0, 0.0)
    for step in (_SAMPLED, 1):
        for row in range(0, len(chosen), step):
            rank, value = int(ranks[row]), values[row]
            if not chosen[row] & ((rank < last[0]) | ((rank == last[0]) & (value <= last[1]))):
                continue
            key = (rank, value, float((lacking_sign if rank == _LACKING else sign) * id_ranks[ids[row]]))
            if start < key < last and (step > 1 or row % _SAMPLED):
                heapq.heapreplace(heap, (-key[0], -key[1], -key[2], row))
                last = (-heap[0][0], -heap[0][1], -heap[0][2])
    return np.array([entry[3] for entry in heap if entry[3] >= 0], np.int64)
