"""The metadata of a shard's rows, and the rows that pass each filter, kept from one search to the next."""

import hashlib
import threading
from collections.abc import Sequence

import numpy as np

from regionseek_core.features import Arrays, Ints, grouped, within
from regionseek_core.filters import Filter
from regionseek_core.index import bitmaps
from regionseek_core.index.attributes import Attributes
from regionseek_core.index.bitmaps import Bitmap, Mask
from regionseek_core.index.column import Column, Columns
from regionseek_core.lru import LruCache
from regionseek_core.metadata import Metadata

_KEPT = 2_048  # filters, at a bit a row each


class _Passing:
    """The rows that pass one filter, by the records that have been tested so far."""

    def __init__(self) -> None:
        self.bits, self.tested, self.lock = np.zeros(0, np.uint8), 0, threading.Lock()


class Labels:
    """New metadata for a row appends a record to the attributes, which supersedes the row's last one.

    Reads may run together, and a change must run alone. Dead rows are the reader's concern.
    """

    def __init__(self, saved: Columns) -> None:
        self.attributes = Attributes.restored(within(saved, "attributes")) if saved else Attributes()
        blank = {"owners": np.int32, "is_newest": np.bool_, "newest": np.int32}
        # For each record, its row and whether it still counts; for each row, the record that does.
        self._owners, self._is_newest, self._newest = (
            saved[name] if saved else Column(np.empty(0, kind)) for name, kind in blank.items()
        )
        self._kept: LruCache[bytes, _Passing] = LruCache(_KEPT)

    def arrays(self) -> Arrays:
        """They stay as they are through later changes."""
        changing = {"is_newest": self._is_newest.values.copy(), "newest": self._newest.values.copy()}
        return grouped(attributes=self.attributes.arrays()) | changing | {"owners": self._owners.values}

    def set(self, rows: Ints, images: Sequence[Metadata]) -> None:
        """The rows are distinct, and each is known already or is among the next new ones."""
        known = rows[rows < len(self._newest)]
        self._is_newest.values[self._newest.values[known]] = False
        self._newest.extend(np.zeros(len(rows) - len(known), np.int32))
        self._newest.values[rows] = np.arange(len(rows)) + self.attributes.rows
        self._is_newest.extend(np.ones(len(rows), np.bool_))
        self._owners.extend(rows)
        self.attributes.extend(images)

    def passing(self, where: Filter) -> Bitmap:
        """It must not be written to."""
        key = hashlib.blake2b(repr(where).encode(), digest_size=16).digest()  # a filter itself may take megabytes
        kept = self._kept.get(key) or self._kept.put(key, _Passing())
        with kept.lock:
            if kept.tested < self.attributes.rows:
                self._catch_up(kept, self.attributes.mask(where, kept.tested))
            return kept.bits

    def records_of(self, rows: Bitmap) -> Mask:
        """Which records hold the present metadata of these rows."""
        return bitmaps.contains(rows, self._owners.values) & self._is_newest.values

    def rows_of(self, records: Ints) -> Ints:
        return self._owners.values[records].astype(np.int64)

    def _catch_up(self, kept: _Passing, fresh: Mask) -> None:
        if not kept.tested:
            kept.bits = bitmaps.packed(fresh.take(self._newest.values))
        else:
            if missing := (len(self._newest) + 7) // 8 - len(kept.bits):
                kept.bits = np.concatenate([kept.bits, np.zeros(missing, np.uint8)])
            bitmaps.assign(kept.bits, self._owners.values[kept.tested :], fresh)
        kept.tested += len(fresh)
