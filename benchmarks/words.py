"""What quality.py leaves out about search by words, on a labelled set through the public API. Prints one JSON object.

    python benchmarks/words.py voc.tar [--profile siglip2]

Each class is asked for as "a photo of a <class>". Images where it is marked difficult are ignored.

global      mean average precision over 1,000 hits by the global embedding alone (the method `global`)
recall      the share of the exhaustive first 20 hits that a search for 20 finds through the index
feedback    three pages of 20 are judged, and the images not yet judged are scored; `unaided` scores the same images
            as the words alone rank them
reliability for each fifth of the confidence's range, the mean confidence of the hits in it and the share that are right
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

from labelled_sets import unpack
from quality_tasks import DEPTH, PAGE, Labels, Scorer, spoken
from real_images import indexed, store_of

import regionseek
from regionseek_core.profiles.registry import DEFAULT_PROFILE

ROUNDS, BINS = 3, 5


def measure(scorer: Scorer, label: str) -> dict[str, float]:
    def ranking(**options: object) -> list[str]:
        return [hit.id for hit in scorer.collection.search(text=spoken(label), **{"limit": DEPTH} | options)]

    session, judged = scorer.collection.start_session(text=spoken(label), limit=DEPTH), set[str]()
    for _ in range(ROUNDS):
        page = [hit.id for hit in session.hits[:PAGE]]
        liked = [name for name in page if scorer.shows(name, label)]
        session.feedback(relevant=liked, irrelevant=[name for name in page if name not in liked])
        judged.update(page)
    unaided = [name for name in ranking() + ranking(limit=len(judged), offset=DEPTH) if name not in judged]
    return {
        "global": scorer.precision(ranking(method="global"), label, set()),
        "recall": len(set(ranking(limit=PAGE)) & set(ranking(limit=PAGE, exhaustive=True))) / PAGE,
        "unaided": scorer.precision(unaided[:DEPTH], label, judged),
        "feedback": scorer.precision([hit.id for hit in session.hits], label, judged),
    }


def reliability(scorer: Scorer) -> list[list[float]]:
    bins: list[list[tuple[float, bool]]] = [[] for _ in range(BINS)]
    for label, holders in scorer.labels.holders.items():
        for hit in scorer.collection.search(text=spoken(label), limit=DEPTH):
            if hit.id not in scorer.labels.unsure[label]:
                bins[min(int(hit.confidence * BINS), BINS - 1)].append((hit.confidence, hit.id in holders))
    return [[round(fmean(column), 2) for column in zip(*hits, strict=True)] for hits in bins]


def figures(scorer: Scorer) -> dict[str, object]:
    rows = [measure(scorer, label) for label in sorted(scorer.labels.holders)]
    return {name: round(fmean(row[name] for row in rows), 3) for name in rows[0]} | {"reliability": reliability(scorer)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--profile", default=DEFAULT_PROFILE)
    options = parser.parse_args()
    with regionseek.open(store_of(options.archive)) as store:
        collection = indexed(options.archive, store, options.profile)
        print(json.dumps(figures(Scorer(collection, Labels(unpack(options.archive)[1])))))


if __name__ == "__main__":
    main()
