"""A shard's images as columns. A new picture appends a row and marks the old one dead."""

from collections.abc import Callable, Sequence

import numpy as np

from regionseek_core.features import Arrays, FeatureTable, Ints
from regionseek_core.index.column import Column, Columns

VECTORS = ("regions", "global_embeddings")
_INT8_STEPS = 127


class Rows:
    def __init__(self, compact: bool, saved: Columns, new_column: Callable[[], Column]) -> None:
        """`compact` holds unit vectors as int8. `new_column` gives the columns for VECTORS, unless they were saved."""
        self._compact = compact
        blank = {
            "keys": np.empty(0, np.int64),
            "changes": np.empty(0, np.int64),
            "stamps": np.empty(0, np.int64),
            "alive": np.empty(0, bool),
            "areas": np.empty(0, np.float32),
            "starts": np.zeros(1, np.int64),
        }
        self._columns = saved or {name: new_column() for name in VECTORS} | {
            name: Column(array) for name, array in blank.items()
        }
        self._refresh()
        living = np.flatnonzero(self.alive)
        self._row_of = dict(zip(self.keys[living].tolist(), living.tolist(), strict=True))

    @property
    def living(self) -> int:
        return len(self._row_of)

    def of(self, keys: Sequence[int]) -> Ints:
        """The rows of those keys that are here."""
        return np.array([self._row_of[key] for key in keys if key in self._row_of], np.int64)

    def holds(self, key: int, stamp: int) -> bool:
        """Whether the image is here, with the embedding that has this stamp."""
        return key in self._row_of and self._columns["stamps"].values[self._row_of[key]] == stamp

    def kill(self, keys: Sequence[int]) -> Ints:
        rows = np.array([self._row_of.pop(key) for key in keys if key in self._row_of], np.int64)
        self.alive[rows] = False
        return rows

    def append(self, keys: Sequence[int], changes: Sequence[int], stamps: Sequence[int], table: FeatureTable) -> Ints:
        rows = np.arange(len(self.keys), len(self.keys) + len(keys))
        # The vectors go first, since their storage may fail. What an earlier failure left of them is dropped.
        self._columns["regions"].truncate(len(self.table.regions))
        vectors = {name: getattr(table, name) for name in VECTORS}
        if self._compact:
            vectors = {name: np.rint(part.clip(-1, 1) * _INT8_STEPS).astype(np.int8) for name, part in vectors.items()}
        places = {"areas": table.areas, "starts": table.starts[1:] + self.table.starts[-1]}
        identities = {"keys": keys, "changes": changes, "stamps": stamps, "alive": np.ones(len(keys), bool)}
        for name, values in (vectors | places | identities).items():
            self._columns[name].extend(np.asarray(values))
        self._row_of.update(zip(keys, rows.tolist(), strict=True))
        self._refresh()
        return rows

    def arrays(self) -> Arrays:
        """They stay as they are through later changes."""
        changing = {"alive": self.alive.copy(), "changes": self.changes.copy()}
        return {name: column.values for name, column in self._columns.items()} | changing

    def _refresh(self) -> None:
        now = {name: column.values for name, column in self._columns.items()}
        self.keys, self.changes, self.alive = now["keys"], now["changes"], now["alive"]
        scale = 1 / _INT8_STEPS if self._compact else 1.0
        self.table = FeatureTable(now["global_embeddings"], now["regions"], now["areas"], now["starts"], scale)
