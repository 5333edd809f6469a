"""The public API on embedded stores of three sizes. Prints a JSON line for each; times are median milliseconds.

    python benchmarks/scale.py voc.tar logos.tar [--sizes 10000 100000 1000000] [--parts searches filters ...]

The images are made from the archives' (see made_images.py). The queries are real photos that were held out, of which
100 were then added to the collection. The stores are kept for later runs (see scale_stores.py). With `hybrid`, they
take 10 GB of disk up to 100,000 images, and the million takes 25 GB, and 13 GB more while it is open.
Memory is read from /proc, so this needs Linux.
"""

import json
import multiprocessing
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import real_images
from labelled_sets import command_line
from large_store import Unwritten, made_id
from measuring import evict, mapped_bytes, milliseconds, per_second, resident_bytes, seconds
from real_images import BoxedPhoto
from scale_stores import MOST_WRITTEN, NAME, SMALL, Stores

import regionseek
from regionseek_core.imaging.decode import decode
from regionseek_core.profiles.profile import Profile
from regionseek_core.storage.store_files import CATALOG_FILE

Figures = dict[str, Any]
IN_USE, RECALLED = 1_000, 25
PHRASES = ("a {}", "a {} at night", "a white {}", "a {} in the street", "a small {} far away")


def tenth(number: float) -> Figures:
    return {"lot": {"$gte": 0.9 * number, "$lt": 0.9 * number + 100}}


FILTERS: dict[str, Callable[[float], Figures]] = {  # a different one for each number from 0 to 1,000
    "0.1%": lambda number: {"lot": {"$gt": number - 1, "$lte": number}},
    "10%": tenth,
    "90%": lambda number: {"$not": tenth(number)},
}


class Subject(NamedTuple):
    photos: regionseek.Collection
    real: real_images.RealImages
    profile: Profile
    folder: Path

    @property
    def names(self) -> list[str]:
        return [query.path.name for query in self.real.singles]

    @property
    def texts(self) -> list[str]:
        labels = sorted({query.label for query in self.real.singles})
        return [phrase.format(label) for phrase in PHRASES for label in labels]

    def stored(self, name: str, **options: Any) -> list[regionseek.Hit]:
        return self.photos.search(image_id=name, **options)

    def boxed(self, query: BoxedPhoto, **options: Any) -> list[regionseek.Hit]:
        return self.photos.search(query.path.read_bytes(), boxes=query.boxes, **options)

    def words(self, text: str, **options: Any) -> list[regionseek.Hit]:
        return self.photos.search(text=text, **options)


def searches(on: Subject) -> Figures:
    singles = on.real.singles
    figures = {
        "stored": milliseconds(on.stored, on.names * 2),
        "stored_p95": milliseconds(on.stored, on.names * 2, 95),
        "upload": milliseconds(lambda query: on.photos.search(query.path.read_bytes()), singles[:50]),
        "one_box": milliseconds(on.boxed, singles[50:]),
        "two_boxes": milliseconds(on.boxed, on.real.pairs[20:70]),
        "box_on_stored_p95": milliseconds(lambda query: on.stored(query.path.name, boxes=query.boxes), singles, 95),
        "words_p95": milliseconds(on.words, on.texts, 95) if on.profile.reads_text else None,
        "page_of_1000": milliseconds(partial(on.stored, limit=1000), on.names[:10]),
        "per_second": {clients: per_second(on.stored, on.names * 2, clients) for clients in (1, 4, 16)},
    }
    evict(on.folder / CATALOG_FILE)
    return figures | {"stored_from_disk": milliseconds(on.stored, on.names)}


def feedback(on: Subject) -> Figures:
    def is_wanted(hit: regionseek.Hit, label: str) -> bool:
        return hit.id.startswith("made/") and label in on.real.labels[int(hit.id[5:12]) % len(on.real.labels)]

    times = []
    for query in on.real.singles[:40]:
        session = on.photos.start_session(image_id=query.path.name)
        for _ in range(3):
            liked = [hit for hit in session.hits if is_wanted(hit, query.label)]
            times.append(seconds(partial(session.feedback, liked, [hit for hit in session.hits if hit not in liked])))
    return {"feedback_p95": round(1000 * float(np.percentile(times, 95)), 2)}


def filtered(on: Subject) -> Figures:
    """Each search has a filter of its own: one of 1,000 that are in use, or one that has never been used."""

    def under(where: Callable[[float], Figures], numbers: Sequence[float]) -> float:
        asked = zip(on.names, map(where, numbers), strict=False)
        return milliseconds(lambda each: on.stored(each[0], where=each[1]), asked)

    figures, chosen = {"all": milliseconds(on.stored, on.names)}, random.Random(0).sample(range(IN_USE), 100)
    for share, where in FILTERS.items():
        for number in range(IN_USE):
            on.photos.count(where=where(number))
        figures[share] = {"in_use": under(where, chosen), "new": under(where, [each + 0.25 for each in chosen])}
    return {"filtered": figures}


def metadata(on: Subject) -> Figures:
    """Each call has a filter that has never been used."""
    photos, fresh = on.photos, random.Random(1)

    def listed(**options: Any) -> list[regionseek.Image]:
        return list(photos.list(limit=100, **options))

    calls = {"count": photos.count, "fields": photos.fields, "list": listed}
    calls |= {f"facets {field}": partial(photos.facets, field) for field in ("brand", "lot", "taken")}
    calls |= {f"list by {by}": partial(listed, order_by=by) for by in ("-taken", "brand")}
    shares: dict[str, Callable[[float], Figures | None]] = {"all": lambda _: None, **FILTERS}
    shares["1%"] = lambda number: {"lot": {"$gte": number, "$lt": number + 10}}
    shares["older half"] = lambda number: {
        "taken": {"$lt": f"2012-06-{int(number) % 28 + 1:02}T00:{int(number) % 60:02}"}
    }

    def timed(call: Callable[..., Any], where: Callable[[float], Figures | None]) -> float:
        return milliseconds(lambda each: call(where=each), [where(fresh.uniform(0, 990)) for _ in range(7)])

    return {name: {share: timed(call, where) for share, where in shares.items()} for name, call in calls.items()}


def writes(on: Subject) -> Figures:
    photos, data = on.photos, on.real.singles[0].path.read_bytes()
    some, extra = [*map(made_id, range(5_000))], [f"extra/{number}" for number in range(20)]
    figures = {
        "get": milliseconds(photos.get, some[:50]),
        "update_metadata": milliseconds(lambda name: photos.update_metadata(name, {"seen": time.time()}), some[:50]),
        "update_1000": milliseconds(lambda ids: photos.update_metadata(ids, {"seen": time.time()}), [some[:1_000]]),
        "search_after_that": milliseconds(on.stored, on.names[:1]),
        "add": milliseconds(lambda name: photos.add(data, name), extra),
    }
    photos.wait()
    figures["delete"] = milliseconds(photos.delete, extra)
    bulk = [{"image": query.path, "id": f"bulk/{number}"} for number, query in enumerate(on.real.pairs * 4)]
    figures["idle_p95"] = milliseconds(on.stored, on.names * 2, 95)
    photos.add_many(bulk)
    times: list[float] = []
    while photos.count("pending") > 20:
        times.append(seconds(partial(on.stored, on.names[len(times) % len(on.names)])))
        time.sleep(0.02)
    photos.wait()
    photos.delete([each["id"] for each in bulk])
    return figures | {"during_ingest_p95": round(1000 * float(np.percentile(times, 95)), 2)}


def recall(on: Subject) -> Figures:
    """Of the top 20 hits, against an exhaustive search."""

    def shared(search: Callable[..., list[regionseek.Hit]], query: object) -> float:
        found, best = ({hit.id for hit in search(query, limit=20, exhaustive=each)} for each in (False, True))
        return len(found & best) / len(best)

    kinds = {"stored": (on.stored, on.names), "one_box": (on.boxed, on.real.singles)}
    kinds |= {"two_boxes": (on.boxed, on.real.pairs)} | (
        {"words": (on.words, on.texts)} if on.profile.reads_text else {}
    )
    found = {kind: fmean(shared(search, each) for each in some[:RECALLED]) for kind, (search, some) in kinds.items()}
    exhaustive = milliseconds(partial(on.stored, exhaustive=True), on.names[:3])
    return {"recall": {kind: round(value, 3) for kind, value in found.items()}, "exhaustive": exhaustive}


PARTS = {part.__name__: part for part in (searches, feedback, filtered, metadata, recall, writes)}


def measure(stores: Stores, size: int, parts: Sequence[str]) -> Figures:
    """Run in a new process, so that its memory can be measured. A small collection warms it up first."""
    real, profile = stores.queries(), stores.profile
    unwritten = Unwritten(stores.folder(size), stores.maker() if size > MOST_WRITTEN else None)
    with unwritten.made_on_reading(), stores.open(size) as store:
        on, small = Subject(store.get_collection(NAME), real, profile, stores.folder(size)), store.get_collection(SMALL)
        small.search(real.pairs[0].path, boxes=real.pairs[0].boxes)
        if profile.reads_text:
            small.search(text="a lighthouse")
        before = resident_bytes()["Anon"]
        figures: Figures = {"images": size, "restart_s": round(seconds(partial(on.stored, on.names[0])), 2)}
        figures["stored_first"] = milliseconds(on.stored, on.names)
        own = resident_bytes()["Anon"] - before
        figures["bytes_each"] = {"own": own // size, "mapped": mapped_bytes() // size}
        for part in parts:
            figures |= PARTS[part](on)
    figures["made_on_reading"] = len(unwritten.read)
    unwritten.write_those_read()
    stores.forget_turnover(size)
    return figures


def embedding(stores: Stores) -> float:
    """The time for one picture to pass through all of the profile's models, on one core."""
    pictures = [decode(query.path.read_bytes()).image for query in stores.queries().singles[:50]]
    return milliseconds(real_images.encoders_of(stores.profile).analyse, pictures)


def in_new_process(task: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(task, *arguments).result()


def main() -> None:
    parser = command_line(__doc__, "hybrid")
    parser.add_argument("archives", nargs="+", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=[*PARTS])
    options = parser.parse_args()
    stores = in_new_process(Stores, options.archives, options.profile)
    print(json.dumps({"embedding": in_new_process(embedding, stores)}), flush=True)
    for size in options.sizes:
        if not stores.built(size):
            in_new_process(stores.build, size)
            if size > MOST_WRITTEN:
                in_new_process(measure, stores, size, [*PARTS])  # a rehearsal; see large_store.Unwritten
        print(json.dumps(in_new_process(measure, stores, size, options.parts) | stores.built(size)), flush=True)


if __name__ == "__main__":
    main()
