"""The alphabetical order of a growing list of distinct texts."""

import threading
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.index.column import Column

_INSERTED = 0.05  # of the texts; with more new ones, it is quicker to sort them all again


class Ranks(NamedTuple):
    order: NDArray[np.int32]  # the codes, by their texts' code points
    ranks: NDArray[np.int32]  # each code's place in that order
    longest: int  # bytes


class TextRanks:
    """It sorts only when it is first read. Reads may run together."""

    def __init__(self, texts: Column) -> None:
        self._texts, self._lock = texts, threading.Lock()
        self._known = Ranks(np.empty(0, np.int32), np.empty(0, np.int32), 0)

    def now(self) -> Ranks:
        with self._lock:
            if len(self._known.order) < len(self._texts):
                self._known = self._extended()
            return self._known

    def place_of(self, text: str) -> float:
        """Its rank, or a number between those of the texts on either side of it."""
        order = self.now().order
        place = self._first_from(order, text)
        return place if place < len(order) and self._texts.values[order[place]] == text else place - 0.5

    def _extended(self) -> Ranks:
        order, _, longest = self._known
        if len(self._texts) - len(order) > _INSERTED * len(order):
            order = order[:0]
        texts = self._texts.values[len(order) :].tolist()
        fresh = sorted(range(len(texts)), key=texts.__getitem__)
        codes = np.array(fresh, np.int32) + np.int32(len(order))
        order = np.insert(order, [self._first_from(order, texts[at]) for at in fresh], codes) if len(order) else codes
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order), dtype=np.int32)
        return Ranks(order, ranks, max(longest, *map(len, map(str.encode, texts))))

    def _first_from(self, order: NDArray[np.int32], text: str) -> int:
        return bisect_left(order, text, key=self._texts.values.__getitem__)
