"""The rows that pass a filter, kept from one search to the next."""

import threading

import numpy as np

from regionseek_core.filters import Filter
from regionseek_core.index.attributes import Attributes
from regionseek_core.index.column import Column
from regionseek_core.lru import LruCache

_KEPT = 32


class Selection:
    """A row's metadata never changes, so only new rows need testing. Dead rows are the reader's concern."""

    def __init__(self) -> None:
        self.mask = Column(np.empty(0, bool))
        self.bits = Column(np.empty(0, np.uint8))  # the mask, packed as FAISS reads it
        self.rows = Column(np.empty(0, np.int32))

    def catch_up(self, attributes: Attributes, where: Filter) -> None:
        known = len(self.mask)
        if known < attributes.rows:
            fresh = attributes.mask(where, known)
            self.mask.extend(fresh)
            self.rows.extend(np.flatnonzero(fresh) + known)
            self.bits.values = self.bits.values[: known // 8]
            self.bits.extend(np.packbits(self.mask.values[known // 8 * 8 :], bitorder="little"))


class Selections:
    def __init__(self, attributes: Attributes) -> None:
        self._attributes = attributes
        self._kept: LruCache[Filter, Selection] = LruCache(_KEPT)
        self._lock = threading.Lock()

    def of(self, where: Filter) -> Selection:
        with self._lock:
            selection = self._kept.get(where) or self._kept.put(where, Selection())
            selection.catch_up(self._attributes, where)
            return selection
