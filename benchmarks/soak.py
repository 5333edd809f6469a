"""Memory while 20,000 images are added, and rescanning 100,000 unchanged files. Prints JSON. Needs Linux.

python benchmarks/soak.py corel5k.tar [--profile dinov2]
"""

import json
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

from labelled_sets import command_line, unpack
from measuring import resident_bytes, seconds

import regionseek
from regionseek_services.runtime.eviction import ROUND_SECONDS


def link(photos: list[Path], folder: Path, count: int) -> None:
    for number, path in enumerate(islice(cycle(photos), count)):
        (folder / str(number // 500)).mkdir(parents=True, exist_ok=True)
        (folder / str(number // 500) / f"{number}.jpg").symlink_to(path)


def megabytes_at_rest() -> int:
    time.sleep(2 * ROUND_SECONDS)
    return resident_bytes()["Anon"] // 2**20


def memory(photos: list[Path], profile: str, step: int, steps: int, keeping: bool) -> list[int]:
    """Megabytes after each step, and with no collection left. Unless `keeping`, each step fills a new collection."""
    readings = []
    with tempfile.TemporaryDirectory() as folder, regionseek.open(folder) as store:
        for first in range(0, steps * step, step):
            collection = store.create_collection("photos", profile, exist_ok=True)
            collection.add_many({"image": photos[n % len(photos)], "id": str(n)} for n in range(first, first + step))
            collection.wait()
            collection.search(photos[0])
            readings.append(megabytes_at_rest())
            if not keeping or len(readings) == steps:
                store.delete_collection("photos")
        return [*readings, megabytes_at_rest()]


def rescan(photos: list[Path], count: int) -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory() as folder,
        regionseek.open(Path(folder, "store"), workers=0, max_backlog=2 * count) as store,
    ):
        link(photos, files := Path(folder, "files"), count)
        collection = store.create_collection("photos", "classic-irurf")
        return {name: round(seconds(lambda: collection.add_folder(files)), 1) for name in ("queue_s", "rescan_s")}


if __name__ == "__main__":
    parser = command_line(__doc__, "dinov2")
    parser.add_argument("archive", type=Path)
    parser.add_argument("--step", type=int, default=2_000, help="images added between two readings of memory")
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--files", type=int, default=100_000, help="files that are rescanned")
    options = parser.parse_args()
    paths = sorted(unpack(options.archive)[0].iterdir())
    runs = {
        "rescan": (rescan, paths, options.files),
        "megabytes, collections deleted in turn": (memory, paths, options.profile, options.step, options.steps, False),
        "megabytes, one collection": (memory, paths, options.profile, options.step, options.steps, True),
    }
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:  # a new one for each
        for name, run in runs.items():
            print(json.dumps({name: processes.submit(*run).result()}), flush=True)
