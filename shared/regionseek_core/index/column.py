"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_NOTHING = np.empty((0, 0), np.float32)


class Column:
    def __init__(self, start: NDArray[Any] = _NOTHING) -> None:
        self._room = self.values = start

    def __len__(self) -> int:
        return len(self.values)

    def truncate(self, length: int) -> None:
        self.values = self.values[:length]

    def extend(self, more: ArrayLike) -> None:
        more = np.asarray(more)
        used = len(self.values)
        if not used:  # the first values settle the width, and the type of a column that was given none
            kind = more.dtype if self._room is _NOTHING else self.values.dtype
            self._room = self.values = np.empty((0, *more.shape[1:]), kind)
        if used + len(more) > len(self._room):
            # Spare room is never touched, so it takes no memory.
            self._room = np.empty((2 * (used + len(more)), *more.shape[1:]), self.values.dtype)
            self._room[:used] = self.values
        self._room[used : used + len(more)] = more
        self.values = self._room[: used + len(more)]


Columns = dict[str, Column]
"""A shard's arrays as they are restored, with room to grow."""
