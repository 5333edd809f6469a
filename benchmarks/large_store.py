"""Filling a store with made images. They have no pictures to embed, so they are written straight to its catalog."""

import uuid
from pathlib import Path

import numpy as np
from made_images import Maker

from regionseek_core import metadata, wire
from regionseek_core.catalog import collections
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.writes import Edit
from regionseek_core.storage.store_files import CATALOG_FILE

_BATCH = 2_000


def made_id(number: int) -> str:
    return f"made/{number:07}.jpg"


def grow(store: Path, name: str, maker: Maker, first: int, last: int) -> None:
    """Add the images with these numbers. Each gets a random `lot` from 0 to 999, and one of 50 values of `brand`."""
    catalog = Database.in_file(store / CATALOG_FILE)
    for start in range(first, last, _BATCH):
        made = maker.make(start, min(_BATCH, last - start))
        lots = np.random.default_rng(start).integers(1_000, size=len(made)).tolist()
        with catalog.write() as tx:
            edit = Edit(tx, collections.named(tx, name).key)
            for number, (image, lot) in enumerate(zip(made, lots, strict=True), start):
                edit.activate(
                    made_id(number),
                    None,
                    wire.dump_embedding(maker.profile, image.embedding),
                    **dict.fromkeys(("revision", "shown", "picture"), uuid.uuid4().hex),
                    metadata=metadata.to_bytes({"lot": lot, "brand": f"brand-{lot % 50}"}),
                    layout=image.layout,
                    width=image.width,
                    height=image.height,
                )
            edit.apply()
    catalog.close()
