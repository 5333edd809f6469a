"""What the cluster costs, with every process and server on this machine. Prints JSON; times are median milliseconds.

python -m benchmarks.cluster corel1k.tar
"""

import json
import shutil
import tempfile
import time
from pathlib import Path

import regionseek
from benchmarks.labelled_sets import command_line, unpack
from benchmarks.measuring import milliseconds, seconds
from deploy.local.cluster import Cluster
from deploy.local.servers import Servers, temporary_servers

WARM_UP = 50  # images before the timed ones, and as many again after them


def ingest_rate(servers: Servers, profile: str, photos: list[Path], images: int, workers: int) -> float:
    """Single-threaded worker processes draining a queue that is already full."""
    cluster = Cluster(servers.folder, servers.installation(f"ingest{workers}") | {"REGIONSEEK_WORKERS": "0"})
    with cluster, regionseek.connect(cluster.address) as store:
        collection = store.create_collection("photos", profile)
        collection.add_many(photos[: images + 2 * WARM_UP])
        for number in range(workers):
            cluster.add(f"queue-{number}", "ingestion", workers=1, port=0).start()
        wait_for_count(collection, WARM_UP)
        done = collection.count()
        taken = seconds(lambda: wait_for_count(collection, done + images))
        return round((collection.count() - done) / taken, 1)


def wait_for_count(collection: regionseek.Collection, count: int) -> None:
    while collection.count() < count:
        time.sleep(0.2)


def latencies(store: regionseek.Store, profile: str, folder: Path, extra: list[Path]) -> dict[str, float]:
    collection = store.create_collection("photos", profile)
    names = collection.add_folder(folder).added[:200]
    collection.wait()

    def until_searchable(path: Path) -> None:
        collection.add(path, "new/" + path.name, {"new": path.name})
        while not collection.search(image_id=names[0], where={"new": path.name}):
            time.sleep(0.01)

    milliseconds(lambda name: collection.search(image_id=name), names[:20])
    return {
        "search": milliseconds(lambda name: collection.search(image_id=name), names),
        "add_to_searchable": milliseconds(until_searchable, extra),
    }


def main() -> None:
    parser = command_line(__doc__, "hybrid")
    parser.add_argument("archive", type=Path)
    parser.add_argument("--images", type=int, default=300, help="how many are searched, and how many are ingested")
    options = parser.parse_args()
    photos, figures = sorted(unpack(options.archive)[0].iterdir()), {}
    with temporary_servers() as servers, tempfile.TemporaryDirectory() as scratch:
        folder, extra = Path(scratch, "photos"), photos[-20:]
        folder.mkdir()
        for path in photos[: options.images]:
            shutil.copy(path, folder)
        with regionseek.open(Path(scratch, "store")) as store:
            figures["embedded"] = latencies(store, options.profile, folder, extra)
        for shards in (1, 3):
            cluster = Cluster(servers.folder, servers.installation(f"latency{shards}"), shards)
            with cluster, regionseek.connect(cluster.address) as store:
                figures[f"{shards}_shards"] = latencies(store, options.profile, folder, extra)
        figures["images_per_second"] = {
            workers: ingest_rate(servers, options.profile, photos, options.images, workers) for workers in (1, 2)
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
