"""The one learner, for pictures, boxes and words, with judgements or without.

It is multiple-instance ridge regression: choose each image's regions, fit the model, and repeat. The examples are the
query, the judged images, the query's nearest images as likely positives, and random images as likely negatives.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from regionseek_core.features import FeatureTable, Floats
from regionseek_core.methods.adaptive.judged import Bags
from regionseek_core.methods.adaptive.matching import pool_regions
from regionseek_core.methods.adaptive.relevance import THRESHOLD, Prior, RelevanceModel, chance, ordinary, quantile
from regionseek_core.methods.adaptive.ridge import ridge
from regionseek_core.vectors import unit

PASSES = 3
RIDGE = 1.2
NEIGHBOUR_WEIGHT = 8.0  # of all the neighbours together, against one judgement's 1
RECRUIT_WEIGHT = 2.0  # of all the random images as positives, for each unit of the other positives' weight
UNUSUAL = 0.7  # a neighbour counts by how far it beats this share of the random images
DECAY = 3.0  # per unit of response: how fast a neighbour's weight falls behind the best one's
RECRUITED = 0.75  # the response from which an unjudged image counts as a positive, which broadens a common kind
DOUBTED = 0.9  # the response from which an irrelevant image is taken for a slip of the hand
STEEPNESS = 11.0  # per unit of response, of those two changes
MOST_ORDINARY = 0.3  # an ordinary image lies at most this far along from a random region to a wanted one

_FULL_SAMPLE = 100  # random images. Fewer count less, since many of them may be wanted.
_CLUTTER_REGIONS = 96
_MOST_RECRUITING = 15.0
_QUERY_LEVEL = 0.5  # the query's weight in the level of the positive examples
_TINY = 1e-6


class Balance(NamedTuple):
    """Weights are those of a whole group of examples, against one judgement's 1."""

    query: float
    random: float
    clutter: float  # random regions, which are negatives even in a collection whose every image is wanted
    spared: float  # per unit of response: how fast those two stop counting as negatives
    context: float = 1.0  # times `Prior.context`
    slope: float = 1.0  # of the result, unless it is calibrated
    stray: float = -np.inf  # the response below which a relevant image is taken for a slip of the hand
    hard: float = 0.0  # the neighbours that respond weakly, as hard negatives


ALONE = Balance(query=0.5, random=20.0, clutter=5.0, spared=1.5)
JUDGED = Balance(query=6.0, random=10.0, clutter=5.0, spared=1.5, hard=10.0)
# Where judgements choose one thing in a picture, a few wrong ones could choose another.
CHOOSING = Balance(query=6.0, random=22.0, clutter=5.0, spared=1.5, context=0.2, stray=0.4)
# Images that show several things show less typical ones, so each part must reach further into its kind.
AMONG_OTHERS = Balance(query=0.5, random=2.5, clutter=1.0, spared=2.5, context=1.4, slope=0.7)


class Examples(NamedTuple):
    sample: FeatureTable  # random images
    neighbours: FeatureTable | None = None
    judged: Bags | None = None
    alone: bool = True  # whether the query has no other part
    calibrated: bool = True  # whether the responses must be chances, and not only rank the images


class _Rows(NamedTuple):
    """A number for each row of the regression, by group."""

    asked: Floats
    judged: Floats
    near: Floats
    random: Floats
    clutter: Floats

    def joined(self) -> Floats:
        return np.concatenate(self, dtype=np.float32)


def learn(prior: Prior, examples: Examples) -> RelevanceModel:
    fit = _Fit(prior, examples)
    for done in range(PASSES):
        fit.improve(first=done == 0)
    return fit.model()


class _Fit:
    def __init__(self, prior: Prior, examples: Examples) -> None:
        sample, neighbours, judged, alone, self._calibrated = examples
        balance = JUDGED if judged else ALONE if alone else AMONG_OTHERS
        example, start = prior.example, prior.model
        if example and judged and prior.is_ambiguous:
            # The user may want any one thing in the picture, so its nearest images say nothing.
            start, neighbours = RelevanceModel(judged.first_guess(example.regions, sample), 0 * start.whole), None
            balance = CHOOSING
        elif example:
            example = example.only(0)
        asked = FeatureTable.of([example]) if example else None
        self._tables = [asked, judged.table if judged else None, neighbours, sample, _clutter(sample)]
        ends = [0, *accumulate(table.rows if table else 0 for table in self._tables)]
        self._spans = [slice(*each) for each in pairwise(ends)]
        self._relevant, self._judged = (judged.relevant, judged.weights) if judged else np.empty((2, 0), np.float32)
        self._expected = prior.model.responses(neighbours) if neighbours else np.empty(0, np.float32)
        self._absolute, self._sharpness, self._width = prior.is_absolute, prior.sharpness, len(start.region)
        self._balance, self._context = balance, np.float32(balance.context * prior.context)
        # The nearest images are as likely to be right as the judged ones were.
        precision = (self._judged @ self._relevant + _TINY) / (self._judged.sum() + _TINY)
        self._neighbour_weight = NEIGHBOUR_WEIGHT * max(float(precision) ** 2, 1e-3)
        self._trust = np.empty(0, np.float32)  # each neighbour's weight
        self._inputs = np.empty((ends[-1], self._width + len(start.whole)), np.float32)
        for table, rows in zip(self._tables, self._spans, strict=True):
            if table:
                wholes = self._inputs[rows, self._width :]
                np.multiply(table.global_embeddings, self._context * np.float32(table.scale), out=wholes)
        self._centre, self._solution = np.float32(prior.firmness) * self._joined(prior.model), self._joined(start)

    def improve(self, first: bool) -> None:
        self._choose_regions()
        balance, scores = self._balance, self._scores()
        self._trust = self._neighbour_weight * _trusted(scores.near, scores.random)
        low, high, _ = self._levels(scores)
        asked, judged, near, random, clutter = ((each - low) / (high - low) for each in scores)
        # Relevant images set the standard. Others are measured against it once the model has been fitted to them.
        enlisting = not (first and self._relevant.any() and len(near))
        if self._relevant.any():
            self._trust *= enlisting * chance(STEEPNESS * (near - RECRUITED))
        believed = self._judged
        if not first:
            margins = np.where(self._relevant, judged - balance.stray, DOUBTED - judged)
            believed = believed * chance(STEEPNESS * margins)
        share = 1 / max(len(random), _FULL_SAMPLE)
        recruiting = RECRUIT_WEIGHT * min(float(self._trust.sum() + believed @ self._relevant), _MOST_RECRUITING)
        in_favour = enlisting * recruiting * share * chance(STEEPNESS * (random - RECRUITED))
        either = in_favour + balance.random * share * self._unlike(random)
        own, cluttering = np.full_like(asked, balance.query), balance.clutter / len(clutter)
        # Where many neighbours are wanted, the weak ones are more often hard positives than hard negatives.
        unwanted = int(np.sum(near < THRESHOLD)) / max(len(near), 1)
        hard = balance.hard * enlisting * self._unlike(near) / max(len(near), _FULL_SAMPLE) * unwanted**2
        nearby = np.asarray(self._trust + hard + 1e-12, np.float32)
        weights = _Rows(own, believed, nearby, either, cluttering * self._unlike(clutter))
        ones = np.ones_like
        trusted = np.asarray(1 - hard / nearby, np.float32)
        targets = _Rows(ones(asked), self._relevant, trusted, in_favour / either, 0 * clutter)
        self._solution = ridge(self._inputs, targets.joined(), weights.joined(), RIDGE, self._centre, self._solution)

    def model(self) -> RelevanceModel:
        """It responds to the positive examples as they deserve and, if it is calibrated, 0 to ordinary images.

        Otherwise it keeps the regression's own slope, which is the gentler the less distinct the thing is.
        """
        low, high, deserved = self._levels(self._scores())
        region, whole = self._solution[: self._width], self._solution[self._width :]
        gain = max(deserved, _TINY) / (high - low) if self._calibrated else self._balance.slope
        return RelevanceModel(region, self._context * whole).scaled(gain, deserved - gain * high)

    def _joined(self, model: RelevanceModel) -> Floats:
        return np.concatenate([model.region, model.whole / self._context])

    def _scores(self) -> _Rows:
        return _Rows._make(map((self._inputs @ self._solution).__getitem__, self._spans))

    def _choose_regions(self) -> None:
        """A random image is reduced to the one region that would be mistaken most, and the others to a blend."""
        direction = unit(self._solution[: self._width])
        for table, rows, sharpness in zip(self._tables, self._spans, [self._sharpness] * 3 + [np.inf] * 2, strict=True):
            if table:
                pool_regions(direction, table, sharpness, self._inputs[rows])

    def _unlike(self, responses: Floats) -> Floats:
        """How far unjudged examples with these responses may be counted as negatives."""
        return np.minimum(np.maximum(1 - self._balance.spared * responses, 1e-3), 1)

    def _levels(self, scores: _Rows) -> tuple[float, float, float]:
        """An ordinary image's score, the positive examples' mean score, and the response that those deserve."""
        own = np.full_like(scores.asked, _QUERY_LEVEL)
        near = 0 * self._trust if self._relevant.any() else self._trust
        weights = np.concatenate([own, self._judged * self._relevant, near]) + 1e-12
        sure = np.ones(len(own) + len(self._judged))
        deserved = np.concatenate([sure, self._expected if self._absolute else np.minimum(self._expected, 1)])
        high = float(weights @ np.concatenate(scores[:3]) / weights.sum())
        clutter = ordinary(scores.clutter)
        low = min(ordinary(scores.random), clutter + MOST_ORDINARY * (high - clutter), high - 1e-3)
        return low, high, float(weights @ deserved / weights.sum())


def _clutter(sample: FeatureTable) -> FeatureTable:
    """Some of the sample's regions, each as an image of its own."""
    chosen = np.unique(np.linspace(0, len(sample.regions) - 1, _CLUTTER_REGIONS).astype(np.int64))
    owners = np.searchsorted(sample.starts, chosen, side="right") - 1
    wholes, starts = sample.global_embeddings[owners], np.arange(len(chosen) + 1)
    return FeatureTable(wholes, sample.regions[chosen], sample.areas[chosen], starts, sample.scale)


def _trusted(near: Floats, random: Floats) -> Floats:
    """Shares among the neighbours, from their scores and those of random images."""
    if not len(near):
        return near
    lead = np.maximum(near - quantile(random, UNUSUAL), _TINY)
    trust = lead * np.exp(DECAY * (near - near.max()) / max(near.max() - ordinary(random), _TINY))
    return np.divide(trust, trust.sum(), dtype=np.float32)
