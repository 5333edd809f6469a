"""MGA against CMA-ES and k-means on real regions: summed distance as in FIRM's Table I, and an inverted file's recall.

    python benchmarks/mga.py corel1k.tar corel5k.tar    # classic-firm regions, at 2,400 evaluations
    python benchmarks/mga.py voc.tar --recall           # dinov2 regions, at the default effort

Each archive holds images/ and labels.json. If they have too few regions, crops of them supply the rest.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path

import cma
import faiss
import numpy as np
from labelled_sets import photos_in
from PIL.Image import Image
from real_images import encoders_of
from threadpoolctl import threadpool_limits

from regionseek_core.codebook.budget import Budget
from regionseek_core.codebook.kmeans import kmeans_run
from regionseek_core.codebook.mga import mga
from regionseek_core.codebook.mga_published import EVALUATIONS, published_mga
from regionseek_core.codebook.optimisers import OPTIMISERS, summed_distance
from regionseek_core.codebook.partition import nearest
from regionseek_core.codebook.projection import Projection
from regionseek_core.features import FeatureTable, Floats
from regionseek_core.imaging.decode import decode
from regionseek_core.profiles.registry import profile_named

PAPER_REGIONS, PAPER_CLUSTERS = 82_556, 1000
VIEWS = [(0, 0, 1, 1), (0, 0, 0.7, 0.7), (0.3, 0.3, 1, 1), (0.3, 0, 1, 0.7), (0, 0.3, 0.7, 1), (0.2, 0.2, 0.8, 0.8)]
KMEANS_ITERATIONS = 100  # in each restart
CMA_INDEX_SPREAD = 0.3  # of the range of indexes
CMA_CENTRE_SPREAD = 0.1  # of the typical gap on one axis between a point and its centre
HELD_OUT_EVERY = 10  # images
NEIGHBOURS = 20
SCANNED_SHARES = (0.005, 0.01, 0.02, 0.05)

Figures = dict[str, dict[str, float]]


def pictures(archives: Sequence[Path]) -> Iterator[Image]:
    for view in VIEWS:
        for archive in archives:
            for _, data, _ in photos_in(archive):
                image = decode(data).image
                yield image.crop(tuple(np.multiply(view, image.size * 2)))


def embed(archives: Sequence[Path], profile: str, regions: int) -> FeatureTable:
    """The features of as many pictures as it takes to have `regions` regions."""
    encoders, found, count = encoders_of(profile_named(profile)), [], 0
    for picture in pictures(archives):
        found.append(encoders.analyse(picture).as_image().regions.features)
        count += len(found[-1].regions)
        if count >= regions:
            return FeatureTable.of(found)
    raise SystemExit(f"These photos and their crops have only {count:,} regions. Give more, or lower --regions.")


def no_progress(share: float) -> None:
    pass


def restarted_kmeans(budget: Budget, count: int, random: np.random.Generator) -> Floats:
    def runs():
        while budget.left > 0:
            yield kmeans_run(budget, count, min(KMEANS_ITERATIONS, budget.left), random)

    return min(runs(), key=attrgetter("total")).centres


def cma_es(budget: Budget, start: np.ndarray, spread: float, centres_of: Callable, seed: int, **options) -> Floats:
    strategy = cma.CMAEvolutionStrategy(start, spread, {"seed": seed + 1, "verbose": -9, **options})
    while budget.left > 0:
        solutions = strategy.ask()
        strategy.tell(solutions, [budget.evaluate(centres_of(solution)).total for solution in solutions])
    candidates = [centres_of(strategy.result.xbest), centres_of(strategy.result.xfavorite)]
    return min(candidates, key=partial(summed_distance, budget.points))


def cma_on_indexes(budget: Budget, count: int, seed: int) -> Floats:
    """The paper's encoding: each number picks a region."""
    points, start = budget.points, np.random.default_rng(seed).random(count)
    return cma_es(
        budget, start, CMA_INDEX_SPREAD, lambda at: points[(at * len(points)).astype(int) % len(points)], seed
    )


def cma_on_centres(budget: Budget, count: int, seed: int) -> Floats:
    """Real-valued centres. A full covariance matrix of so many numbers cannot be learned, so it is diagonal."""
    start = np.random.default_rng(seed).choice(budget.points, count, replace=False)
    spread = CMA_CENTRE_SPREAD * budget.evaluate(start).distances.mean() / np.sqrt(start.shape[1])
    return cma_es(
        budget, start.ravel(), spread, lambda at: np.float32(at).reshape(start.shape), seed, CMA_diagonal=True
    )


def compare(points: Floats, clusters: int = PAPER_CLUSTERS, evaluations: int = EVALUATIONS, seed: int = 0) -> Figures:
    """Each optimiser's summed distance and CPU seconds. CMA-ES may overspend, to finish its last generation."""
    budget = partial(Budget, points, evaluations, no_progress)
    searches = {
        "mga-published": lambda: published_mga(points, clusters, seed, no_progress, evaluations),
        "cma-es on indexes": lambda: cma_on_indexes(budget(), clusters, seed),
        "cma-es on centres": lambda: cma_on_centres(budget(), clusters, seed),
        "kmeans, restarted": lambda: restarted_kmeans(budget(), clusters, np.random.default_rng(seed)),
        "mga": lambda: mga(points, clusters, seed, no_progress, evaluations),
        "kmeans, default effort": lambda: OPTIMISERS["kmeans"](points, clusters, seed, no_progress),
        "mga, default effort": lambda: OPTIMISERS["mga"](points, clusters, seed, no_progress),
    }
    warm_up(points)
    figures = {}
    for name, search in searches.items():
        centres, seconds = timed(search)
        figures[name] = {"summed distance": summed_distance(points, centres), "cpu seconds": seconds}
    return figures


def compare_recall(points: Floats, queries: Floats, clusters: int, seeds: int = 3) -> Figures:
    """Means over seeds for codebooks learned on `points`, with `queries` held out."""
    neighbours = faiss.knn(queries, points, NEIGHBOURS)[1]
    warm_up(points)
    figures = {}
    for name in ("kmeans", "mga"):
        runs = []
        for seed in range(seeds):
            centres, seconds = timed(partial(OPTIMISERS[name], points, clusters, seed, no_progress))
            distances = [summed_distance(part, centres) for part in (points, queries)]
            runs.append([*distances, seconds, *recalls(points, queries, neighbours, centres)])
        columns = [
            "summed distance",
            "held out",
            "cpu seconds",
            *(f"recall at {share:.1%}" for share in SCANNED_SHARES),
        ]
        figures[name] = dict(zip(columns, np.mean(runs, axis=0).tolist(), strict=True))
    return figures


def recalls(points: Floats, queries: Floats, neighbours: np.ndarray, centres: Floats) -> np.ndarray:
    """The share of true neighbours found for each share of the points scanned, interpolated between probe counts."""
    labels = nearest(points, centres)
    probed = faiss.knn(queries, centres, len(centres))[1]
    scanned = np.bincount(labels, minlength=len(centres))[probed].mean(axis=0).cumsum() / len(points)
    found_at = np.take_along_axis(probed.argsort(axis=1), labels[neighbours], axis=1)
    found = np.bincount(found_at.ravel(), minlength=len(centres)).cumsum() / found_at.size
    return np.interp(SCANNED_SHARES, [0, *scanned], [0, *found])


def warm_up(points: Floats) -> None:
    """Keeps compilation out of the timings."""
    OPTIMISERS["mga"](points[:10], 2, 0, no_progress)


def timed(search: Callable[[], Floats]) -> tuple[Floats, float]:
    started = time.process_time()
    with threadpool_limits(1):
        return search(), time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archives", type=Path, nargs="+")
    parser.add_argument("--recall", action="store_true")
    parser.add_argument("--regions", type=int, default=PAPER_REGIONS)
    parser.add_argument("--clusters", type=int, default=PAPER_CLUSTERS)
    parser.add_argument("--evaluations", type=int, default=EVALUATIONS, help="for each optimiser, without --recall")
    args = parser.parse_args()
    if args.recall:
        table = embed(args.archives, "dinov2", args.regions)
        held_out = np.arange(table.rows) % HELD_OUT_EVERY == 0
        kept, queries = table.take(np.flatnonzero(~held_out)), table.take(np.flatnonzero(held_out))
        project = Projection.fit(kept, profile_named("dinov2").shapes).project_regions
        figures = compare_recall(project(kept.regions), project(queries.regions), args.clusters)
    else:
        regions = embed(args.archives, "classic-firm", args.regions).regions[: args.regions]
        figures = compare(regions, args.clusters, args.evaluations)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
