"""What thousands of small collections cost an embedded store, in CPU time. Prints JSON.

python -m benchmarks.many_collections [COLLECTIONS]
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from io import BytesIO
from pathlib import Path

from PIL import Image

import regionseek
from regionseek_core.catalog.database import Database
from regionseek_core.storage.store_files import CATALOG_FILE
from regionseek_services.runtime.monitor import catalog_readings

_FEW, _IDLE_SECONDS, _REPEATS = 10, 10, 20


def cpu_milliseconds(call: Callable[[], object], repeats: int = _REPEATS) -> float:
    began = time.process_time()
    for _ in range(repeats):
        call()
    return round(1000 * (time.process_time() - began) / repeats, 2)


def measure(folder: Path, first: int, count: int, picture: bytes) -> dict[str, float]:
    """Grow the store to `count` collections of one image each."""
    numbers = iter(range(first, count))
    with regionseek.open(folder, workers=1) as store:

        def grow() -> None:
            store.create_collection(f"tenant-{next(numbers)}", "classic-firm").add(picture, "a")

        figures = {"create_and_add_ms": cpu_milliseconds(grow, count - first)}
        with closing(Database.in_file(folder / CATALOG_FILE)) as catalog:
            while catalog_readings(catalog)["backlog_images"][1]:
                time.sleep(1)
            figures["metrics_ms"] = cpu_milliseconds(lambda: catalog_readings(catalog))
    figures["open_and_close_ms"] = cpu_milliseconds(lambda: regionseek.open(folder, workers=1).close(), 3)
    with regionseek.open(folder, workers=1) as store:
        photos = store.get_collection("tenant-0")
        photos.search(picture)

        def add_and_wait() -> None:
            photos.add(picture, "a")
            photos.wait()

        return figures | {
            "idle_ms_a_second": round(cpu_milliseconds(lambda: time.sleep(_IDLE_SECONDS), 1) / _IDLE_SECONDS, 2),
            "add_and_wait_ms": cpu_milliseconds(add_and_wait),
            "search_ms": cpu_milliseconds(lambda: photos.search(picture)),
            "list_collections_ms": cpu_milliseconds(store.list_collections, 3),
        }


if __name__ == "__main__":
    many, output = int(sys.argv[1]) if sys.argv[1:] else 10_000, BytesIO()
    Image.linear_gradient("L").resize((32, 32)).save(output, "PNG")
    with tempfile.TemporaryDirectory() as scratch:
        sizes = ((0, _FEW), (_FEW, many))
        print(json.dumps({last: measure(Path(scratch), first, last, output.getvalue()) for first, last in sizes}))
