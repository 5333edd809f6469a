"""Fill a store of release 0.1 with the images of a `dinov2` store. throughput_stores.py runs it on that release's code.

python released_store.py CATALOG FOLDER COLLECTION
"""

import sqlite3
import sys
from pathlib import Path

from large_store import grow

import regionseek
from regionseek_core import wire
from regionseek_core.features import FeatureTable


class Copier:
    """Stands in for a maker of images."""

    def __init__(self, catalog: str) -> None:
        connection = sqlite3.connect(catalog)
        [self.count] = connection.execute("SELECT count(*) FROM features").fetchone()
        self._stored = connection.execute("SELECT data FROM features ORDER BY image")

    def make(self, first: int, count: int) -> FeatureTable:
        return FeatureTable.of([wire.load_features(data) for [data] in self._stored.fetchmany(count)])


if __name__ == "__main__":
    copier, folder, name = Copier(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    with regionseek.open(folder) as store:
        store.create_collection(name, "dinov2")
    grow(folder, name, copier, 0, copier.count)
    with regionseek.open(folder) as store:
        store.get_collection(name).wait()
