"""Learning from judged images. A relevant one holds a wanted region, nobody says which; an irrelevant one, none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionseek_core.features import Features, FeatureTable, Floats
from regionseek_core.methods.adaptive.matching import best_regions, matches
from regionseek_core.methods.query import Judgement
from regionseek_core.vectors import unit

ALTERNATIONS = 3
RIDGE = 2.0
GLOBAL_WEIGHT = 0.7  # the global embedding's length beside a region's 1
SOFTNESS = 12.0  # per unit of cosine: how sharply an image is reduced to its best matching regions
QUERY_WEIGHT = 3.0  # weights in the regression, against one judgement's 1
BOXED_WEIGHT = 2.0
ANY_REGION_WEIGHT = 15.0  # all the random negatives' regions together
BEST_REGION_WEIGHT = 5.0  # all the random negatives' best matching regions together
SEED_SHARPNESS = 20.0

_SEED_IMAGES = 24  # the latest relevant images, whose regions are tried as the first guess
_SEED_JUDGEMENTS = 200
_SEED_NEGATIVES = 96
_NEGATIVES_PRIOR = 5.0  # the random negatives counts as this many irrelevant images in a first guess
_TRUSTED_NEGATIVES = 100  # images. Fewer count less, since many of them may be wanted.
_NEGATIVE_REGIONS = 2_048


class RelevanceModel(NamedTuple):
    """A linear function of an image's best region and its global embedding: near 1 if it is wanted, 0 if not."""

    region: Floats
    global_embedding: Floats
    offset: np.float32

    def responses(self, table: FeatureTable) -> Floats:
        return matches(self.region[None], table)[0] + table.global_embeddings @ self.global_embedding + self.offset


class Bags(NamedTuple):
    """Judged images, each cut down to its boxed region if it has one."""

    table: FeatureTable
    relevant: Floats  # 1 or 0
    sample_weights: Floats

    @classmethod
    def of(cls, judgements: Sequence[Judgement]) -> "Bags":
        sample_weights = [1 if judgement.region is None else BOXED_WEIGHT for judgement in judgements]
        relevant = [judgement.relevant for judgement in judgements]
        return cls(
            FeatureTable.of([judgement.meant for judgement in judgements]),
            np.array(relevant, np.float32),
            np.array(sample_weights, np.float32),
        )


def contrasts(vectors: Floats, bags: Bags, negatives: FeatureTable) -> Floats:
    """How much better each vector matches the relevant images than the irrelevant ones."""
    recent = np.arange(bags.table.rows)[-_SEED_JUDGEMENTS:]
    found, relevant = matches(vectors, bags.table.take(recent)), bags.relevant[recent]
    usual = matches(vectors, negatives.take(np.arange(min(_SEED_NEGATIVES, negatives.rows)))).mean(axis=1)
    liked = (found @ relevant + usual) / (relevant.sum() + 1)
    return liked - (found @ (1 - relevant) + _NEGATIVES_PRIOR * usual) / ((1 - relevant).sum() + _NEGATIVES_PRIOR)


def softmax(contrast: Floats) -> Floats:
    weights = np.exp(SEED_SHARPNESS * (contrast - contrast.max()))
    return weights / weights.sum()


def first_guess(features: Features, bags: Bags, negatives: FeatureTable) -> Floats:
    """A blend of those regions, of the query and of relevant images, that best tell the judged images apart."""
    liked = bags.table.take(np.flatnonzero(bags.relevant)[-_SEED_IMAGES:])
    candidates = np.concatenate([features.regions, liked.regions])
    return softmax(contrasts(candidates, bags, negatives)) @ candidates


def _inputs(regions: Floats, global_embeddings: Floats) -> Floats:
    return np.hstack([regions, GLOBAL_WEIGHT * global_embeddings, np.ones((len(regions), 1), np.float32)])


def _soft_best(vector: Floats, table: FeatureTable) -> Floats:
    weights = np.exp(SOFTNESS * (table.regions @ unit(vector)), dtype=np.float32)[:, None]
    sums = np.add.reduceat(weights * table.regions, table.starts[:-1])
    return np.divide(sums, np.add.reduceat(weights, table.starts[:-1]), dtype=np.float32)


class Learner:
    """Ridge regression that alternates with choosing each image's regions. The random negatives count as unwanted."""

    def __init__(self, negatives: FeatureTable) -> None:
        self._background, self._weight = negatives, min(negatives.rows / _TRUSTED_NEGATIVES, 1)
        every = np.arange(0, len(negatives.regions), -(-len(negatives.regions) // _NEGATIVE_REGIONS))
        owners = np.searchsorted(negatives.starts, every, side="right") - 1
        inputs = _inputs(negatives.regions[every], negatives.global_embeddings[owners])
        self._prior = inputs.T @ inputs * np.float32(self._weight * ANY_REGION_WEIGHT / len(inputs))
        self._prior[np.diag_indices(len(self._prior) - 1)] += RIDGE

    def learn(self, guess: Floats, features: Features, bags: Bags) -> RelevanceModel:
        """The query counts as one more relevant image."""
        asked, negatives = FeatureTable.of([features]), self._background
        goals = np.concatenate([[1], bags.relevant, np.zeros(negatives.rows)], dtype=np.float32)
        usual_weights = np.full(negatives.rows, self._weight * BEST_REGION_WEIGHT / negatives.rows)
        sample_weights = np.concatenate([[QUERY_WEIGHT], bags.sample_weights, usual_weights], dtype=np.float32)
        global_embeddings = np.concatenate(
            [asked.global_embeddings, bags.table.global_embeddings, negatives.global_embeddings]
        )
        for _ in range(ALTERNATIONS):
            usual = negatives.regions[best_regions(guess, negatives)]
            inputs = _inputs(
                np.concatenate([_soft_best(guess, asked), _soft_best(guess, bags.table), usual]), global_embeddings
            )
            weighted = inputs.T * sample_weights
            solution = np.linalg.solve(weighted @ inputs + self._prior, weighted @ goals)
            guess = solution[: len(guess)]
        return RelevanceModel(guess, np.float32(GLOBAL_WEIGHT) * solution[len(guess) : -1], solution[-1])
