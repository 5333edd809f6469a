"""The public API on one embedded store as it grows. Prints a JSON line for each size; times are median milliseconds.

    python benchmarks/scale.py voc.tar logos.tar corel1k.tar corel5k.tar [--sizes 10000 100000 1000000]

The images are made from the archives' (see made_images.py). The queries are 100 real photos that were held out, and
then added to the collection. A million images need 20 GB of disk with `dinov2`, and over 70 GB with `hybrid`.
Memory is read from /proc, so this needs Linux.
"""

import json
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean

import real_images
from labelled_sets import CACHE, command_line
from large_store import grow, made_id
from made_images import Maker
from measuring import milliseconds, per_second, resident_bytes, seconds

import regionseek
from regionseek_core import v1
from regionseek_core.imaging.decode import decode
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import profile_named

NAME = "large"
FILTERS = {"0.1%": {"lot": 7}, "10%": {"lot": {"$lt": 100}}, "90%": {"lot": {"$gte": 100}}}


def overlap(one: list[regionseek.Hit], other: list[regionseek.Hit]) -> float:
    return len({hit.id for hit in one} & {hit.id for hit in other}) / len(other)


def searches(photos: regionseek.Collection, real: real_images.RealImages) -> dict[str, object]:
    names = [query.path.name for query in real.singles]
    uploads = {query.path: query.path.read_bytes() for query in real.singles + real.pairs}

    def stored(name: str, **options: object) -> list[regionseek.Hit]:
        return photos.search(image_id=name, **options)

    def boxed(query: real_images.BoxedPhoto, **options: object) -> list[regionseek.Hit]:
        return photos.search(uploads[query.path], boxes=query.boxes, **options)

    recall = {
        "stored": fmean(overlap(stored(name), stored(name, exhaustive=True)) for name in names[:20]),
        "one_box": fmean(overlap(boxed(query), boxed(query, exhaustive=True)) for query in real.singles[:20]),
        "two_boxes": fmean(overlap(boxed(query), boxed(query, exhaustive=True)) for query in real.pairs[:10]),
    }
    return {
        "stored": milliseconds(stored, names * 3),
        "stored_p95": milliseconds(stored, names * 3, 95),
        "exhaustive": milliseconds(lambda name: stored(name, exhaustive=True), names[:5]),
        "upload": milliseconds(lambda query: photos.search(uploads[query.path]), real.singles[:50]),
        "one_box": milliseconds(boxed, real.singles[:50]),
        "two_boxes": milliseconds(boxed, real.pairs[:50]),
        "page_of_1000": milliseconds(lambda name: stored(name, limit=1000), names[:20]),
        "filtered": {
            share: milliseconds(lambda name, where=where: stored(name, where=where), names)
            for share, where in FILTERS.items()
        },
        "per_second": {clients: per_second(stored, names * 5, clients) for clients in (1, 4, 16)},
        "recall": {kind: round(value, 3) for kind, value in recall.items()},
    }


def feedback(photos: regionseek.Collection, real: real_images.RealImages) -> dict[str, float]:
    def is_wanted(hit: regionseek.Hit, label: str) -> bool:
        return hit.id.startswith("made/") and label in real.labels[int(hit.id[5:12]) % len(real.labels)]

    times = []
    for query in real.singles[:50]:
        session = photos.start_session(image_id=query.path.name)
        for _ in range(3):
            page = session.hits
            liked = [hit for hit in page if is_wanted(hit, query.label)]
            began = time.perf_counter()
            session.feedback(liked, [hit for hit in page if hit not in liked])
            times.append(time.perf_counter() - began)
    return {"feedback_p95": round(1000 * sorted(times)[int(0.95 * len(times))], 2)}


def writes(photos: regionseek.Collection, real: real_images.RealImages, size: int) -> dict[str, float]:
    some, data = [made_id(number) for number in range(size - 50, size)], real.singles[0].path.read_bytes()
    figures = {
        "get": milliseconds(photos.get, some),
        "count": milliseconds(lambda _: photos.count(), range(20)),
        "count_10%": milliseconds(lambda _: photos.count(where=FILTERS["10%"]), range(3)),
        "list_100": milliseconds(lambda _: list(photos.list(limit=100)), range(10)),
        "list_100_of_0.1%": milliseconds(lambda _: list(photos.list(where=FILTERS["0.1%"], limit=100)), range(3)),
        "update_metadata": milliseconds(lambda name: photos.update_metadata(name, {"seen": True}), some),
        "delete": milliseconds(photos.delete, some),
        "add": milliseconds(lambda number: photos.add(data, f"extra/{size}/{number}"), range(20)),
    }
    photos.add_many({"image": query.path, "id": f"bulk/{size}/{n}"} for n, query in enumerate(real.pairs * 8))
    times = []
    while photos.count("pending") > 20:
        name = real.singles[len(times) % len(real.singles)].path.name
        times.append(seconds(lambda name=name: photos.search(image_id=name)))
        time.sleep(0.02)
    photos.wait()
    photos.delete([image.id for image in photos.list(where={"lot": {"$exists": False}}) if "/" in image.id])
    return figures | {"during_ingest_p95": round(1000 * sorted(times)[int(0.95 * len(times))], 2)}


def measure(folder: Path, size: int, real: real_images.RealImages) -> dict[str, object]:
    """Run in a new process, so that its memory can be measured. A small collection warms it up first."""
    with regionseek.open(folder) as store:
        photos, first = store.get_collection(NAME), real.singles[0]
        store.get_collection("small").search(first.path, boxes=first.boxes)
        before = resident_bytes()
        figures: dict[str, object] = {
            "images": size,
            "restart_s": round(seconds(lambda: photos.search(image_id=first.path.name)), 2),
        }
        for query in real.singles:
            photos.search(image_id=query.path.name)
        figures["bytes_each"] = {kind: (now - before[kind]) // size for kind, now in resident_bytes().items()}
        return figures | searches(photos, real) | feedback(photos, real) | writes(photos, real, size)


def learn_and_build(folder: Path) -> dict[str, float]:
    with regionseek.open(folder) as store:
        photos, began, staged_at = store.get_collection(NAME), time.perf_counter(), []

        def note(_: object) -> None:
            if not staged_at and photos.status().job.state == v1.JOB_STATE_STAGED:
                staged_at.append(time.perf_counter())

        photos.wait(progress=note)
        staged = staged_at[0] if staged_at else began
        return {"codebook_s": round(staged - began, 1), "rebuild_s": round(time.perf_counter() - staged, 1)}


def model_pass(real: real_images.RealImages, profile: Profile) -> float:
    """The time for one picture to pass through all of the profile's models, on one core."""
    pictures = [decode(query.path.read_bytes()).image for query in real.singles[:50]]
    return milliseconds(real_images.encoders_of(profile).analyse, pictures)


def in_new_process(task, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(task, *arguments).result()


def main() -> None:
    parser = command_line(__doc__, "dinov2")
    parser.add_argument("archives", nargs="+", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000, 1_000_000])
    options = parser.parse_args()
    profile = profile_named(options.profile)
    real = real_images.load(options.archives, profile)
    maker, queries = Maker(profile, real.templates), real._replace(templates=[])
    print(json.dumps({"model_pass": model_pass(real, profile)}), flush=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        folder = Path(scratch)
        with regionseek.open(folder) as store:
            for name, some in ((NAME, real.singles), ("small", real.singles + real.pairs)):
                photos = store.create_collection(name, profile.name)
                photos.add_many({"image": query.path, "id": query.path.name} for query in some)
                photos.wait()
        for made, size in zip([0, *options.sizes], options.sizes, strict=False):
            grow(folder, NAME, maker, made, size)
            print(
                json.dumps(in_new_process(learn_and_build, folder) | in_new_process(measure, folder, size, queries)),
                flush=True,
            )


if __name__ == "__main__":
    main()
