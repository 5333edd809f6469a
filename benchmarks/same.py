"""Finding the very same thing: RegionSeek beside two rivals. Prints a JSON line for each run.

    python benchmarks/same.py DATA [--runs library small one_vector tiles] [--seed N] [--plot docs/reliability.png]

library     RegionSeek on the tasks of same_tasks.py
small       the same searches, each among 40 images: the wanted ones and a random draw, chosen by a filter
one_vector  one SigLIP 2 vector for each image, with a box's crop as the query
tiles       SigLIP 2 on each tile of a 1 + 4 + 9 grid (Patchify's method), where an image scores as its best tile. That
            takes 14 passes an image, so it runs on every 11th query and the images that those want, beside the others
"""

import argparse
import json
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from labelled_sets import CACHE
from matplotlib.figure import Figure
from PIL import Image
from same_tasks import DEPTH, Answer, Query, TaskSet, cut, draw, figures, first_hits, opened

import regionseek
from regionseek_core.features import GLOBAL
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.loaded import LoadedProfile
from regionseek_core.profiles.registry import PROFILES
from regionseek_services.settings import Settings

RUNS = ("library", "small", "one_vector", "tiles")
SMALL, SUBSET_STEP, SUBSET_EVERYDAY = 40, 11, 20
BINS = (0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1)
_PLOTTED_HITS = 10


class Ours:
    def __init__(self, store: regionseek.Store, profile: str, seed: int, tasks: TaskSet) -> None:
        def filled(name: str, files: dict[str, bytes]) -> regionseek.Collection:
            collection = store.create_collection(f"{name}-{profile}-{seed}", profile, exist_ok=True)
            if collection.count() != len(files):
                collection.add_many({"id": name, "image": data} for name, data in sorted(files.items()))
                collection.wait()
            return collection

        self._library, self._catalogue = filled("library", tasks.library), filled("catalogue", tasks.catalogue)

    def answer(self, query: Query, among: Sequence[str] = ()) -> Answer:
        if query.task == "recognise":
            hits = self._catalogue.search(query.image, limit=DEPTH)
        else:
            where = {"$id": {"$in": list(among)}} if among else None
            hits = self._library.search(query.image, boxes=[query.box] if query.box else [], where=where, limit=DEPTH)
        return [(hit.id, hit.confidence) for hit in hits]


def rival(tasks: TaskSet, grids: Sequence[int]) -> list[Answer]:
    profile = LoadedProfile.load(PROFILES["siglip2"], ModelOptions(Settings().cache))
    tiles = [np.array([x, y, x + 1, y + 1]) / side for side in grids for y in range(side) for x in range(side)]

    def embed(picture: Image.Image) -> np.ndarray:
        return profile.analyse(picture).as_image().embedding.fields["siglip2"][GLOBAL]

    def index(files: dict[str, bytes]) -> tuple[list[str], np.ndarray]:
        return list(files), np.array([[embed(cut(opened(data), tile)) for tile in tiles] for data in files.values()])

    library, catalogue, answers = index(tasks.library), index(tasks.catalogue), []
    for query in tasks.queries:
        names, vectors = catalogue if query.task == "recognise" else library
        scores = (vectors @ embed(cut(opened(query.image), query.box or (0, 0, 1, 1)))).max(axis=1)
        answers.append([(names[row], float(scores[row])) for row in np.argsort(-scores)[:DEPTH]])
    return answers


def subset(tasks: TaskSet) -> TaskSet:
    queries = tasks.queries[::SUBSET_STEP]
    kept = set().union(*(query.wanted for query in queries))
    kept.update([name for name in tasks.library if name not in kept][:SUBSET_EVERYDAY])
    return TaskSet({name: data for name, data in tasks.library.items() if name in kept}, tasks.catalogue, queries)


def reliability(confidences: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each bin that holds any: its mean confidence, its share of right hits, and their number."""
    bins = np.digitize(confidences, BINS[1:-1])
    return np.array([(confidences[bins == n].mean(), right[bins == n].mean(), sum(bins == n)) for n in np.unique(bins)])


def curves(queries: Sequence[Query], answers: Sequence[Answer]) -> list[np.ndarray]:
    """Of the library's first hits, and of each search's first ten."""
    pairs = [(query, answer) for query, answer in zip(queries, answers, strict=True) if query.task != "recognise"]
    hits = [(sure, name in query.wanted) for query, answer in pairs for name, sure in answer[:_PLOTTED_HITS]]
    return [reliability(*first_hits(queries, answers).T[:2]), reliability(*np.array(hits).T)]


def calibration_errors(both: list[np.ndarray]) -> list[float]:
    """For each curve, the mean gap between a bin's confidence and its share of right hits."""
    return [round(float(np.average(abs(each[:, 0] - each[:, 1]), weights=each[:, 2])), 3) for each in both]


def plot(by_size: dict[str, list[np.ndarray]], path: Path) -> None:
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    for number, (axes, title) in enumerate(zip(figure.subplots(1, 2), ("First hits", "First ten hits"), strict=True)):
        axes.plot((0, 1), (0, 1), ":", color="grey")
        for size, both in by_size.items():
            stated, right, counts = both[number].T
            axes.plot(stated, right, label=size)
            axes.scatter(stated, right, s=4 * np.sqrt(counts))
        axes.set(title=f"{title} (larger dots hold more)", xlabel="confidence", ylabel="share that is right")
        axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with voc.tar, logos.tar and products.tar")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument("--profile", default="hybrid")
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--store", type=Path, default=CACHE / "same", help="keeps the indexed collections")
    parser.add_argument("--plot", type=Path, help="draw the reliability of the confidence here")
    options = parser.parse_args()
    tasks, by_size = draw(options.data, options.seed), {}

    def report(system: str, images: int, queries: list[Query], answers: list[Answer]) -> None:
        line = {"system": system, "images": images} | figures(queries, answers)
        if system == options.profile:
            by_size[f"{images:,} images"] = both = curves(queries, answers)
            line["calibration_errors"] = calibration_errors(both)
        print(json.dumps(line), flush=True)

    def among_few(query: Query) -> list[str]:
        drawn = random.Random(query.image).sample(sorted(tasks.library), SMALL)
        return list(dict.fromkeys([*query.wanted, *drawn]))[:SMALL]

    with regionseek.open(options.store) as store:
        ours = Ours(store, options.profile, options.seed, tasks)
        if "library" in options.runs:
            report(options.profile, len(tasks.library), tasks.queries, [*map(ours.answer, tasks.queries)])
        if "small" in options.runs:
            queries = [query for query in tasks.queries if query.task != "recognise"]
            report(options.profile, SMALL, queries, [ours.answer(query, among_few(query)) for query in queries])
        if options.plot:
            plot(by_size, options.plot)
        if "one_vector" in options.runs:
            report("one vector", len(tasks.library), tasks.queries, rival(tasks, [1]))
        if "tiles" in options.runs:
            few = subset(tasks)
            size = len(few.library)
            report(options.profile, size, few.queries, [ours.answer(each, list(few.library)) for each in few.queries])
            report("one vector", size, few.queries, rival(few, [1]))
            report("tiles", size, few.queries, rival(few, [1, 2, 3]))


if __name__ == "__main__":
    main()
