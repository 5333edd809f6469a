"""Merging lists of candidate rows."""

import numpy as np

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats, Ints


@kernel
def _places(rows: Ints) -> tuple[Ints, Ints]:
    """The distinct rows in the order that they first appear, and each entry's place among them; -1 has none."""
    size = 1 << int(np.log2(4 * len(rows) + 1))
    table, found = np.full(size, -1, np.int32), np.empty(len(rows), np.int64)
    places, count = np.full(len(rows), -1, np.int64), 0
    for entry, row in enumerate(rows):
        if row < 0:
            continue
        slot = (row * 0x9E3779B1 >> 12) & (size - 1)
        while table[slot] >= 0 and found[table[slot]] != row:
            slot = (slot + 1) & (size - 1)
        if table[slot] < 0:
            table[slot], found[count] = count, row
            count += 1
        places[entry] = table[slot]
    return found[:count], places


def distinct(rows: Ints) -> Ints:
    """In the order that they first appear, without -1."""
    return _places(rows)[0]


@kernel
def _leads(distances: Floats, weights: Floats, places: Ints, count: int, presence: float) -> Floats:
    total, counted = np.zeros(count, np.float32), np.full(count, -1, np.int32)
    for probe in range(len(places)):
        listed = (places[probe] >= 0).sum()
        for rank in range(listed):
            place = places[probe, rank]
            if counted[place] != probe:  # an image's nearest region comes first
                counted[place] = probe
                total[place] += weights[probe] * (distances[probe, listed - 1] - distances[probe, rank] + presence)
    return total


def near_all(distances: Floats, rows: Ints, weights: Floats, presence: float, most: int) -> Ints:
    """The rows that stand highest in all the weighted (lists, length) lists together, best first.

    A row gains its lead in squared distance over a list's last row, and `presence` for being in the list at all.
    """
    found, places = _places(rows.ravel())
    lags = -_leads(distances, weights, places.reshape(rows.shape), len(found), presence)
    best = np.argpartition(lags, most)[:most] if len(lags) > most else np.arange(len(lags))
    return found[best[np.argsort(lags[best])]]
