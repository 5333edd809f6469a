"""Memory while 20,000 images are added, and rescanning 100,000 unchanged files. Prints JSON. Needs Linux.

python benchmarks/soak.py corel5k.tar [PROFILE]
"""

import json
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

from labelled_sets import unpack
from measuring import resident_bytes, seconds

import regionseek
from regionseek_services.runtime.eviction import ROUND_SECONDS

ADDED, STEP, FILES = 20_000, 2_000, 100_000


def link(photos: list[Path], folder: Path, count: int) -> None:
    for number, path in enumerate(islice(cycle(photos), count)):
        (folder / str(number // 500)).mkdir(parents=True, exist_ok=True)
        (folder / str(number // 500) / f"{number}.jpg").symlink_to(path)


def megabytes_at_rest() -> int:
    time.sleep(2 * ROUND_SECONDS)
    return resident_bytes()["Anon"] // 2**20


def memory(photos: list[Path], profile: str, keeping: bool) -> list[int]:
    """Megabytes after each step, and with no collection left. Unless `keeping`, each step has its own."""
    readings = []
    with tempfile.TemporaryDirectory() as folder, regionseek.open(folder) as store:
        for first in range(0, ADDED, STEP):
            collection = store.create_collection("photos", profile, exist_ok=True)
            collection.add_many({"image": photos[n % len(photos)], "id": str(n)} for n in range(first, first + STEP))
            collection.wait()
            collection.search(photos[0])
            readings.append(megabytes_at_rest())
            if not keeping or first + STEP == ADDED:
                store.delete_collection("photos")
        return [*readings, megabytes_at_rest()]


def rescan(photos: list[Path]) -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory() as folder,
        regionseek.open(Path(folder, "store"), workers=0, max_backlog=2 * FILES) as store,
    ):
        link(photos, files := Path(folder, "files"), FILES)
        collection = store.create_collection("photos", "classic-irurf")
        return {name: round(seconds(lambda: collection.add_folder(files)), 1) for name in ("queue_s", "rescan_s")}


if __name__ == "__main__":
    paths = sorted(unpack(Path(sys.argv[1]))[0].iterdir())
    chosen = [*sys.argv, "dinov2"][2]
    runs = {
        "rescan": (rescan, paths),
        "megabytes, collections deleted in turn": (memory, paths, chosen, False),
        "megabytes, one collection": (memory, paths, chosen, True),
    }
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:  # a new one for each
        for name, run in runs.items():
            print(json.dumps({name: processes.submit(*run).result()}), flush=True)
