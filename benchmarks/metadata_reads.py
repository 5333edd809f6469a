"""Counts, facets, listings and bulk updates as a store grows. Prints a JSON line for each size, in CPU milliseconds.

    python benchmarks/metadata_reads.py [--sizes 10000 100000]

Every image shares one small embedding, which none of these calls reads.
"""

import argparse
import json
import random
import tempfile
import time
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from io import BytesIO
from pathlib import Path
from statistics import median

from PIL import Image

import regionseek
from regionseek_core import metadata
from regionseek_core.catalog import collections, images
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.writes import Edit
from regionseek_core.storage.store_files import CATALOG_FILE

NAME, BATCH = "large", 2_000
FILTERS = {
    "all": None,
    "0.1%": {"lot": 7},
    "10%": {"lot": {"$lt": 100}},
    "90%": {"lot": {"$gte": 100}},
    "a week": {"taken": {"$gte": "2010-03-01", "$lte": "2010-03-07"}},
    "id contains": {"$id": {"$contains": "777."}},
}


def made_metadata(chance: random.Random) -> bytes:
    lot, taken = chance.randrange(1_000), datetime(2000, 1, 1) + timedelta(seconds=chance.randrange(25 * 365 * 86_400))
    return metadata.to_bytes({"lot": lot, "brand": f"brand-{lot % 50}", "taken": taken.isoformat()})


def grow(folder: Path, first: int, last: int) -> None:
    catalog, chance = Database.in_file(folder / CATALOG_FILE), random.Random(first)
    for start in range(first, last, BATCH):
        with catalog.write() as tx:
            edit = Edit(tx, collections.named(tx, NAME).key)
            seed = images.by_ids(tx, edit.collection.key, ["seed"], with_features=True)["seed"]
            for number in range(start, min(start + BATCH, last)):
                columns = dict.fromkeys(("revision", "shown", "picture"), uuid.uuid4().hex)
                columns |= {"metadata": made_metadata(chance), "width": chance.randrange(500, 5_000), "height": 500}
                edit.activate(f"made/{number:07}.jpg", None, seed.data, layout=seed.layout, **columns)
            edit.apply()
            collections.change(tx, edit.collection.key, turnover=0, codebook_images=last)  # so that no job is due
    catalog.close()


def milliseconds(call: Callable[[], object], repeats: int = 5) -> float:
    """An embedded call runs on its caller's thread."""
    times = []
    for _ in range(repeats):
        began = time.thread_time()
        call()
        times.append(time.thread_time() - began)
    return round(1_000 * median(times), 1)


def measure(photos: regionseek.Collection) -> dict[str, object]:
    calls = {
        "count": photos.count,
        "facets brand": partial(photos.facets, "brand"),
        "facets lot": partial(photos.facets, "lot"),
        "facets taken": partial(photos.facets, "taken"),
        "fields": photos.fields,
        "list": partial(photos.list, limit=100),
    }
    calls |= {f"list by {by}": partial(photos.list, limit=100, order_by=by) for by in ("-taken", "brand", "$width")}
    found: dict[str, object] = {"load shard": milliseconds(photos.fields, 1)}
    for name, call in calls.items():
        found[name] = {kept: milliseconds(partial(call, where=where)) for kept, where in FILTERS.items()}
    found["list all by brand"] = milliseconds(lambda: sum(1 for _ in photos.list(order_by="brand")), 1)
    some = [f"made/{number:07}.jpg" for number in range(1_000)]
    found["update 1,000 ids"] = milliseconds(lambda: photos.update_metadata(some, {"seen": time.time()}), 1)
    found["update 0.1% by filter"] = milliseconds(partial(photos.update_metadata, where={"lot": 7}, set={"seen": 1}), 1)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    sizes, seed = parser.parse_args().sizes, BytesIO()
    Image.new("RGB", (64, 48)).save(seed, "PNG")
    with tempfile.TemporaryDirectory() as folder:
        with regionseek.open(folder) as store:
            photos = store.create_collection(NAME, "classic-firm")
            photos.add(seed.getvalue(), "seed")
            photos.wait()
        for first, last in zip([0, *sizes], sizes, strict=False):
            grow(Path(folder), first, last)
            with regionseek.open(folder) as store:
                print(json.dumps({"images": last} | measure(store.get_collection(NAME))), flush=True)


if __name__ == "__main__":
    main()
