"""Other readings of the DRM and IRuRF papers, beside the ones that RegionSeek uses. Prints a JSON line for each.

    python benchmarks/papers_readings.py corel1k.tar corel5k.tar

The product runs only one reading of each paper, so these are computed in memory from its building blocks. Scores are
mean average precision over 1,000 hits, and an image is relevant if it has the query's theme.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from labelled_sets import photos_in
from PIL.Image import Image, Resampling

from regionseek.evaluation.measures import average_precision
from regionseek_core.compiled import kernel
from regionseek_core.features import Features, FeatureTable
from regionseek_core.fields.classic import canvas, dictionary, lohr
from regionseek_core.fields.classic.components import large_components
from regionseek_core.fields.classic.drm_regions import DrmAnalysis
from regionseek_core.imaging.decode import decode
from regionseek_core.methods.classic import distances, drm, featureboost, irurf, significance
from regionseek_core.methods.classic.integrated import Matcher
from regionseek_core.vectors import unit

DEPTH, PAGE, ROUNDS = 1_000, 20, 3
QUERY_EVERY = 10  # images
MARGIN = 0.02  # of average precision, beyond which feedback has helped or harmed a query


def precision_of(ranking: np.ndarray, relevant: np.ndarray, ignored: list[int]) -> float:
    ranking = ranking[:DEPTH]
    return average_precision(relevant[ranking[~np.isin(ranking, ignored)]], relevant.sum() - relevant[ignored].sum())


@kernel
def _one_pair_each(gaps, supply, starts, shares):
    matrix, demand = np.zeros_like(gaps), shares.copy()
    for image in range(len(starts) - 1):
        first, last = starts[image], starts[image + 1]
        for pair in np.argsort(gaps[:, first:last].ravel()):
            row, column = pair // (last - first), first + pair % (last - first)
            if not matrix[row, first:last].any():
                matrix[row, column] = min(supply[row], demand[column])
                demand[column] -= matrix[row, column]
        matrix[:, first:last] /= matrix[:, first:last].sum()
    return matrix


class OnePairEach(Matcher):
    """Table 1, step 3: a query region is closed after its first match."""

    def match(self, metric, table, selection):
        gaps, _ = super().match(metric, table, selection)
        return gaps, _one_pair_each(gaps, self.significance[self._active], selection.starts, selection.shares)


class InverseDistances(Matcher):
    """Table 1, step 3: a pair's weight is 1/distance. Once normalised, that gives the pairs' harmonic mean."""

    def match(self, metric, table, selection):
        gaps, matrix = super().match(metric, table, selection)
        inverse = (matrix > 0) / np.maximum(gaps, np.float32(1e-6))
        totals = np.add.reduceat(inverse.sum(axis=0), selection.starts[:-1])
        return gaps, inverse / np.repeat(totals, np.diff(selection.starts))


Reweighting = Callable[[Matcher, FeatureTable, np.ndarray], Matcher]


def into_areas(matcher: Matcher, judged: FeatureTable, relevant: np.ndarray) -> Matcher:
    gaps, _ = distances.nearest_regions(matcher.query_regions, matcher.metric, judged, np.arange(judged.rows))
    return matcher._replace(significance=significance.learned_significance(matcher.significance, gaps, relevant))


def as_multipliers(matcher: Matcher, judged: FeatureTable, relevant: np.ndarray) -> Matcher:
    """Step 9: the factors start at 1, and multiply the matched pairs' distances."""
    return matcher._replace(weights=into_areas(matcher, judged, relevant).significance / matcher.significance)


def for_every_pair(matcher: Matcher, judged: FeatureTable, relevant: np.ndarray) -> Matcher:
    """Step 9 to the letter: the same, with a factor for every matched pair of a judged image."""
    selection = distances.select(judged, np.arange(judged.rows))
    pairs = np.add.reduceat(matcher.match(matcher.metric, judged, selection)[1] > 0, selection.starts[:-1], 1, int)
    exponents = pairs @ np.log(np.where(relevant, significance.REWARD, significance.PENALTY))
    factors = np.exp(exponents - exponents.max())
    return matcher._replace(weights=np.float32(factors / (factors @ matcher.significance)))


class Reading(NamedTuple):
    matcher: type[Matcher] = Matcher
    reweight: Reweighting | None = into_areas
    boost: bool = True

    def scores(self, query: Features, judged: FeatureTable, relevant: np.ndarray, table: FeatureTable, rows):
        ones, metric = np.ones_like(query.areas), distances.matching_metric(query)
        matcher = self.matcher(query.regions, query.areas, ones, metric, max_pairs=drm.MAX_PAIRS)
        if self.reweight and judged.rows:
            matcher = self.reweight(matcher, judged, relevant)
        if self.boost and relevant.any() and not relevant.all():
            committee = featureboost.boost(matcher, distances.basis_columns(query), judged, relevant)
            return committee.vote(matcher.distances_under(committee.metrics, table, rows))
        return -matcher.distances(table, rows)


DRM_READINGS = {
    "as built": Reading(),
    "one pair for each query region": Reading(OnePairEach),
    "pairs weighted by 1/distance": Reading(InverseDistances),
    "multipliers, for the best region": Reading(reweight=as_multipliers),
    "multipliers, for every pair": Reading(reweight=for_every_pair),
    "FeatureBoost alone": Reading(reweight=None),
    "region reweighting alone": Reading(boost=False),
    "no learning": Reading(reweight=None, boost=False),
}


def drm_session(reading: Reading, query: Features, own: int, table: FeatureTable, relevant: np.ndarray) -> list[float]:
    """The first search's score, the pages' precision after feedback, and what feedback adds on unjudged images."""
    by_global_features = np.linalg.norm(table.global_embeddings - query.global_embedding, axis=1).argsort()
    judged, rankings = np.zeros(0, np.int64), []
    for number in range(ROUNDS + 1):
        rows = by_global_features[~np.isin(by_global_features, [own, *judged])]
        rows = rows if number in (0, ROUNDS) else rows[: drm.CANDIDATES]  # the other rounds need only a page
        scores = reading.scores(query, table.take(judged), relevant[judged], table, rows)
        rankings.append(rows[np.lexsort((-scores, np.arange(len(rows)) >= drm.CANDIDATES))])
        judged = np.concatenate([judged, rankings[-1][:PAGE]])
    before, after = (precision_of(rankings[each], relevant, [own, *judged[:-PAGE]]) for each in (0, -1))
    return [precision_of(rankings[0], relevant, [own]), relevant[judged[PAGE:]].mean(), after - before]


def compare_drm(pictures: list[Image], themes: np.ndarray) -> Iterator[tuple[str, dict]]:
    stored, queries = [], {}
    for row, picture in enumerate(pictures):
        analysis = DrmAnalysis(canvas.working_pixels(picture))
        stored.append(analysis.segment().features)
        if row % QUERY_EVERY == 0:
            queries[row] = analysis.query(np.empty((0, 4), np.float32)).features
    table = FeatureTable.of(stored)
    for name, reading in DRM_READINGS.items():
        sessions = [drm_session(reading, query, row, table, themes == themes[row]) for row, query in queries.items()]
        first, pages, gains = np.transpose(sessions)
        figures = {"first search": first, "pages": pages, "gain": gains}
        figures |= {"helped": gains > MARGIN, "harmed": gains < -MARGIN}
        yield name, {measure: round(float(values.mean()), 3) for measure, values in figures.items()}


def irurf_vectors(picture: Image) -> dict[str, np.ndarray]:
    pixels = canvas.working_pixels(picture)
    colours, one_hot = lohr.quantise(pixels), np.eye(dictionary.COLOURS)
    _, owners, sizes = large_components(colours, dictionary.MIN_SHARE / 10)
    shares = np.float32(sizes / colours.size)
    large = shares >= min(dictionary.MIN_SHARE, shares[0])
    entries = np.arange(np.log(dictionary.MIN_SHARE), 0, np.log(1.5))  # the dictionary's sizes, as logarithms
    within_theta = abs(np.log(shares[large, None]) - entries) < np.log(dictionary.SIZE_RATIO)
    return {
        "as built": lohr.IrurfAnalysis(pixels).segment().features.global_embedding,
        "one term for each colour": one_hot[owners[large]].sum(axis=0),
        "the same, with a tenth of T": one_hot[owners].sum(axis=0),
        "every term within θ": (one_hot[owners[large]].T @ within_theta).ravel(),
        "regions counted by their area": shares[large] @ one_hot[owners[large]],
    }


def compare_irurf(pictures: list[Image], themes: np.ndarray) -> Iterator[tuple[str, dict]]:
    def figures(scores_for: Callable[[int], np.ndarray]) -> dict:
        rows = range(0, len(pictures), 2)
        each = [precision_of(np.argsort(-scores_for(row)), themes == themes[row], [row]) for row in rows]
        return {"first search": round(float(np.mean(each)), 3)}

    vectors = [irurf_vectors(picture) for picture in pictures]
    for name in vectors[0]:
        counts = np.float32([each[name] for each in vectors])
        idf = irurf.inverse_frequencies(len(counts), (counts > 0).sum(axis=0), terms=counts.shape[1])
        weights = unit(counts * idf)
        yield name, figures(lambda row, weights=weights: weights @ weights[row])
    thumbnails = np.float32([np.ravel(picture.resize((6, 6), Resampling.BOX)) for picture in pictures])
    yield "6 × 6 thumbnail", figures(lambda row: -np.linalg.norm(thumbnails - thumbnails[row], axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archives", type=Path, nargs="+")
    for archive in parser.parse_args().archives:
        photos = sorted(photos_in(archive), key=lambda photo: (photo[2][0]["label"], photo[0]))
        pictures = [decode(data).image for _, data, _ in photos]
        themes = np.unique([objects[0]["label"] for _, _, objects in photos], return_inverse=True)[1]
        for paper, compare in (("IRuRF", compare_irurf), ("DRM", compare_drm)):
            for reading, figures in compare(pictures, themes):
                line = {"set": archive.stem, "paper": paper, "reading": reading} | figures
                print(json.dumps(line, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
