"""Saved searches end to end: how right their matches are, and what 1,000 of them cost.

    python benchmarks/alerts.py logos.tar voc.tar

Each brand is saved from a session of five boxed examples, when the collection holds only those. The other logo photos
then stream in among VOC's. Prints JSON.
"""

import json
import random
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from labelled_sets import command_line, photos_in

import regionseek

EXAMPLES, SAVED, TIMED, ROUNDS = 5, 1_000, 120, 3
CONFIDENCES = (0.5, 0.6, 0.7, 0.8, 0.9)  # the first is the default


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def quality(store, profile, logos, others):
    photos, by_brand = store.create_collection("brands", profile), defaultdict(list)
    for name, data, objects in logos:
        largest = max(objects, key=lambda each: area(each["box"]))
        by_brand[largest["label"]].append((name, data, largest["box"]))
    examples = {brand: random.Random(brand).sample(shots, EXAMPLES) for brand, shots in by_brand.items()}
    photos.add_many({"image": data, "id": name} for shots in examples.values() for name, data, _ in shots)
    photos.wait()
    for brand, ((first, _, box), *rest) in examples.items():
        session = photos.start_session(image_id=first, boxes=[box])
        session.feedback(relevant=[(name, box) for name, _, box in rest])
        session.save(brand)
    used = {name for shots in examples.values() for name, _, _ in shots}
    stream = [each for each in logos if each[0] not in used]
    wanted = {(each["label"], name) for name, _, objects in stream for each in objects}
    stream += others
    random.Random(0).shuffle(stream)
    for start in range(0, len(stream), 200):  # so that codebooks arrive in between, as they would in a stream
        photos.add_many({"image": data, "id": name} for name, data, _ in stream[start : start + 200])
        photos.wait()
    matches = [event for event in photos.events() if event.type == "search.matched"]
    figures = {"streamed": len(stream)}
    for least in CONFIDENCES:
        found = {(event.search, event.image_id) for event in matches if event.confidence >= least}
        right = len(found & wanted)
        figures |= {f"precision_{least}": right / max(1, len(found)), f"recall_{least}": right / len(wanted)}
    everyday = {name for name, _, _ in others}
    return figures | {"everyday_photos_matched": sum(event.image_id in everyday for event in matches)}


def cost(store, profile, others):
    """The same photos go into a collection without saved searches and one with, in turn."""
    library, fresh = others[:400], iter(others[400:])
    plain, watched = (store.create_collection(name, profile) for name in ("plain", "watched"))
    for photos in (plain, watched):
        photos.add_many({"image": data, "id": name} for name, data, _ in library)
        photos.wait()
    things = [(name, each) for name, _, objects in library for each in objects if area(each["box"]) > 0.02]
    colours = ["red", "green", "blue", "yellow", "white", "black", "old", "new", "small", "wet"]
    for number, (name, thing) in enumerate(random.Random(0).choices(things, k=SAVED)):
        if number % 4 == 0 and profile != "dinov2":
            watched.save_search(str(number), text=f"a {colours[number // 4 % 10]} {thing['label']}")
        else:
            watched.save_search(str(number), image_id=name, boxes=[thing["box"]] if number % 2 else None)
    watched.add(next(fresh)[1])
    watched.wait()
    slowdowns, cpu_slowdowns = [], []
    for _ in range(ROUNDS):
        batch, taken = [next(fresh)[1] for _ in range(TIMED // ROUNDS)], []
        for photos in (plain, watched):
            began = time.perf_counter(), time.process_time()
            photos.add_many(batch)
            photos.wait()
            taken.append((time.perf_counter() - began[0], time.process_time() - began[1]))
        slowdowns.append(taken[1][0] / taken[0][0] - 1)
        cpu_slowdowns.append(taken[1][1] / taken[0][1] - 1)
    ready, delays = {}, []
    for event in watched.events():
        if event.type == "image.ready":
            ready[event.image_id] = event.time
        elif event.type == "search.matched":
            delays.append((event.time - ready[event.image_id]).total_seconds())
    delays = sorted(delays[len(delays) // 10 :])  # the first image waits while every search is planned
    return {
        "slowdown": statistics.median(slowdowns),
        "cpu_slowdown": statistics.median(cpu_slowdowns),
        "matches": len(delays),
        "median_delay": statistics.median(delays),
        "p95_delay": delays[int(0.95 * len(delays))],
    }


def main():
    parser = command_line(__doc__, "hybrid")
    parser.add_argument("logos", type=Path)
    parser.add_argument("others", type=Path)
    parser.add_argument("--photos", type=int, default=1_200, help="of the others (default: %(default)s)")
    parser.add_argument("--only", choices=("quality", "cost"))
    args = parser.parse_args()
    others = random.Random(0).sample(list(photos_in(args.others)), args.photos)
    with tempfile.TemporaryDirectory() as folder, regionseek.open(folder) as store:
        figures = {} if args.only == "cost" else quality(store, args.profile, list(photos_in(args.logos)), others)
        figures |= {} if args.only == "quality" else cost(store, args.profile, others)
    print(json.dumps({name: round(figure, 3) for name, figure in figures.items()}))


if __name__ == "__main__":
    main()
