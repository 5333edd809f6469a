"""Filling a store with made images. They have no pictures to embed, so they are written straight to its catalog."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import numpy as np
from made_images import Maker
from sqlalchemy import Connection, bindparam, update

from regionseek_core import metadata, wire
from regionseek_core.catalog import collections, features, schema
from regionseek_core.catalog.database import Database, chunks
from regionseek_core.catalog.writes import Edit
from regionseek_core.storage.store_files import CATALOG_FILE

_BATCH, _BATCHES_AT_ONCE = 2_000, 25
_UNWRITTEN = b"made image "  # and its number, in place of an embedding
_YEARS_SECONDS = 25 * 365 * 86_400


def made_id(number: int) -> str:
    return f"made/{number:07}.jpg"


def grow(store: Path, name: str, maker: Maker, first: int, last: int, unwritten: bool = False) -> None:
    """Add the images with these numbers. Each gets a random `lot` from 0 to 999, one of 50 `brand`s, and `taken`.

    With `unwritten`, the catalog gets only a note of each one's number; see `Unwritten`.
    """
    step = _BATCH * (_BATCHES_AT_ONCE if unwritten else 1)
    with closing(Database.in_file(store / CATALOG_FILE)) as catalog:
        for start in range(first, last, step):
            with catalog.write() as tx:
                tx.exec_driver_sql("PRAGMA cache_size = -500000")
                for numbers in chunks(range(start, min(start + step, last)), _BATCH):
                    stored = [b"%s%d" % (_UNWRITTEN, n) for n in numbers] if unwritten else _dumped(maker, numbers)
                    _add(Edit(tx, collections.named(tx, name).key), maker, numbers, stored)


def _add(edit: Edit, maker: Maker, numbers: Sequence[int], stored: Sequence[bytes]) -> None:
    drawn = np.random.default_rng(numbers[0]).integers((1_000, _YEARS_SECONDS), size=(len(numbers), 2)).tolist()
    for number, data, (lot, seconds) in zip(numbers, stored, drawn, strict=True):
        template, taken = maker.templates[maker.template_of(number)], datetime(2000, 1, 1) + timedelta(seconds=seconds)
        edit.activate(
            made_id(number),
            None,
            data,
            **dict.fromkeys(("revision", "shown", "picture"), uuid.uuid4().hex),
            metadata=metadata.to_bytes({"lot": lot, "brand": f"brand-{lot % 50}", "taken": taken.isoformat()}),
            layout=template.layout,
            width=template.width,
            height=template.height,
        )
    edit.apply()


def _dumped(maker: Maker, numbers: Sequence[int]) -> list[bytes]:
    made = (image for some in chunks(numbers, 32) for image in maker.make_each(np.array(some)))
    return [wire.dump_embedding(maker.profile, image.embedding) for image in made]


class Unwritten:
    """For a store whose embeddings would not all fit on the disk. Its shard and its other rows are all real.

    An embedding that is not yet in the catalog is made when it is read, which is slower than reading it. Those that a
    rehearsal of the searches reads are then written, so the timed searches read them as from any store.
    """

    def __init__(self, store: Path, maker: Maker | None) -> None:
        """With no maker, all are written already."""
        self._store, self._maker = store, maker
        self.read: dict[int, int] = {}  # the numbers of those that were made on reading, by key
        self.seconds = 0.0  # of CPU that making them took

    @contextmanager
    def made_on_reading(self) -> Iterator[None]:
        from_catalog = features.embeddings

        def embeddings(db: Connection, keys: Sequence[int]) -> dict[int, bytes]:
            found = from_catalog(db, keys)
            noted = {key: int(data[len(_UNWRITTEN) :]) for key, data in found.items() if data.startswith(_UNWRITTEN)}
            self.read |= noted
            began = time.thread_time()
            found.update(zip(noted, _dumped(self._maker, [*noted.values()]), strict=True))
            self.seconds += time.thread_time() - began
            return found

        with mock.patch.object(features, "embeddings", embeddings if self._maker else from_catalog):
            yield

    def write_those_read(self) -> None:
        statement = update(schema.features).where(schema.features.c.image == bindparam("key"))
        with closing(Database.in_file(self._store / CATALOG_FILE)) as catalog:
            for keys in chunks(sorted(self.read), _BATCH):
                stored = _dumped(self._maker, [self.read.pop(key) for key in keys])
                with catalog.write() as tx:
                    tx.execute(statement, [{"key": key, "data": data} for key, data in zip(keys, stored, strict=True)])
