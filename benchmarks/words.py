"""Search by words, scored on PASCAL VOC's classes through the public API.

usage: python benchmarks/words.py voc.tar [--store DIR]

Each class is asked for as "a photo of a <class>". Images where it is marked difficult are ignored.

words       mean average precision over the first 1,000 hits, divided by at most 1,000 relevant images
global embedding       the same by the global embedding alone (the method `global`)
recall      the share of the exhaustive first 20 hits that a search for 20 finds through the index
overlap     for relevant hits, the matched region's best intersection over union with a labelled box of the class
feedback    three pages of 20 are judged, and the images not yet judged are scored; `unaided` scores the same images
            as the words alone rank them
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from labelled_sets import photos_in
from quality_tasks import DEPTH, PAGE, average_precision

import regionseek

ROUNDS = 3
SPELLED = {"diningtable": "dining table", "pottedplant": "potted plant", "tvmonitor": "tv monitor"}
Boxes = dict[str, list[Sequence[float]]]  # by image


def precision_of(hits: Sequence[regionseek.Hit], relevant: set[str], ignored: set[str]) -> float:
    return average_precision([hit.id for hit in hits], relevant, ignored)


def overlap(one: Sequence[float], other: Sequence[float]) -> float:
    width, height = (max(0, min(one[axis + 2], other[axis + 2]) - max(one[axis], other[axis])) for axis in (0, 1))
    return width * height / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (one, other)) - width * height)


def measure(collection: regionseek.Collection, text: str, boxes: Boxes, difficult: set[str]) -> dict[str, float]:
    relevant, ignored = set(boxes), difficult - set(boxes)
    hits = collection.search(text=text, limit=DEPTH)
    pages = [{hit.id for hit in collection.search(text=text, limit=PAGE, exhaustive=way)} for way in (False, True)]
    session, judged = collection.start_session(text=text, limit=DEPTH), set[str]()
    for _ in range(ROUNDS):
        page = {hit.id for hit in session.hits[:PAGE]}
        session.feedback(relevant=sorted(page & (relevant | ignored)), irrelevant=sorted(page - relevant - ignored))
        judged |= page
    unaided = [*hits, *collection.search(text=text, limit=len(judged), offset=DEPTH)]
    return {
        "words": precision_of(hits, relevant, ignored),
        "scene": precision_of(collection.search(text=text, limit=DEPTH, method="global"), relevant, ignored),
        "recall": len(pages[0] & pages[1]) / PAGE,
        "overlap": fmean(
            max(overlap(hit.matches[0].box, box) for box in boxes[hit.id]) for hit in hits if hit.id in boxes
        ),
        "unaided": precision_of([hit for hit in unaided if hit.id not in judged][:DEPTH], relevant, ignored | judged),
        "feedback": precision_of(session.hits, relevant, ignored | judged),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--store", type=Path, help="keep the indexed collection here between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, regionseek.open(options.store or scratch) as store:
        collection = store.create_collection(f"{options.archive.stem}-siglip2", "siglip2", exist_ok=True)
        known = {image.id for state in ("ready", "pending") for image in collection.list(state)}
        photos = list(photos_in(options.archive))
        collection.add_many({"id": name, "image": data} for name, data, _ in photos if name not in known)
        collection.wait()
        boxes: dict[str, Boxes] = defaultdict(lambda: defaultdict(list))
        difficult = defaultdict(set)
        for name, _, things in photos:
            for thing in things:
                if thing["difficult"]:
                    difficult[thing["label"]].add(name)
                else:
                    boxes[thing["label"]][name].append(thing["box"])
        scores = {
            label: measure(collection, f"a photo of a {SPELLED.get(label, label)}", boxes[label], difficult[label])
            for label in sorted(boxes)
        }
    means = {name: round(fmean(each[name] for each in scores.values()), 3) for name in next(iter(scores.values()))}
    print(json.dumps(means | {"by_class": {label: round(each["words"], 3) for label, each in scores.items()}}))


if __name__ == "__main__":
    main()
