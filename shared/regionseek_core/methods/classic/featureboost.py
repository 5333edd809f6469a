"""FeatureBoost (DRM's Table 2): select sets of features from the judged images, as AdaBoost selects classifiers.

Each set is a classifier: it matches regions using only its own features, and thresholds the distance.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.features import FeatureTable, Floats, Ints
from regionseek_core.methods.classic.distances import select, similarity
from regionseek_core.methods.classic.integrated import Matcher

SETS = 8  # the paper's m
MAX_SET_SIZE = 8
WRONG_FACTOR, RIGHT_FACTOR = np.exp(2), np.exp(0.5)
TIE_BREAK = 0.02
_TINY = 1e-6


class Committee(NamedTuple):
    metrics: Floats  # (sets, region dimensions) zero for the features that a set does not use
    thresholds: Floats  # (sets,) an image at this distance or less is classified as similar
    accuracies: Floats  # (sets,) the share of the judged images that each classifies correctly

    def vote(self, distances: Floats) -> Floats:
        """Score images from their (sets, images) distances, by a majority vote weighted by the sets' accuracies.

        Most images would tie, so a small part of each vote goes by distance.
        """
        votes = (1 - TIE_BREAK) * (distances <= self.thresholds[:, None]) + TIE_BREAK * similarity(distances)
        return np.average(votes, axis=0, weights=self.accuracies).astype(np.float32)


@kernel
def fit_stumps(
    distances: Floats, order: Ints, relevant: NDArray[np.bool_], weights: NDArray[np.float64]
) -> tuple[NDArray[np.float64], Floats]:
    """Fit a decision stump to each row of (classifiers, samples) distances. `order` is each row's argsort.

    Returns the total weight of the samples that each classifies correctly, and its threshold, which lies midway
    between two samples or on the last.
    """
    classifiers, samples = distances.shape
    right, thresholds = np.full(classifiers, -1.0), np.empty(classifiers, np.float32)
    irrelevant, steps = weights[~relevant].sum(), np.where(relevant, weights, -weights)
    for row in range(classifiers):
        running = irrelevant
        for rank in range(samples):
            sample = order[row, rank]
            running += steps[sample]
            here, following = distances[row, sample], distances[row, order[row, min(rank + 1, samples - 1)]]
            if running > right[row] and (following > here or rank == samples - 1):
                right[row], thresholds[row] = running, (here + following) / 2
    return right, thresholds


def boost(matcher: Matcher, basis: Ints, samples: FeatureTable, relevant: NDArray[np.bool_]) -> Committee:
    """Grow a set from each of the most discriminative features. It needs relevant and irrelevant samples."""
    selection = select(samples, np.arange(samples.rows), matcher.max_regions)
    # Each feature is divided by its standard deviation, so that none outweighs the rest of its set.
    variances = samples.regions[:, basis].var(axis=0)
    axes = np.zeros((len(basis), samples.regions.shape[1]), np.float32)
    axes[np.arange(len(basis)), basis] = 1 / np.maximum(variances, _TINY)
    single_feature = np.stack([matcher.selected_distances(axis, samples, selection) for axis in axes])
    order = single_feature.argsort(axis=1)
    balanced = np.where(relevant, 1 / relevant.sum(), 1 / (~relevant).sum())
    members = []
    for seed in np.argsort(-fit_stumps(single_feature, order, relevant, balanced)[0], kind="stable")[:SETS]:
        chosen, weights, metric, distances = [seed], balanced, axes[seed], single_feature[seed]
        while True:
            _, (threshold,) = fit_stumps(distances[None], distances.argsort()[None], relevant, balanced)
            wrong = (distances <= threshold) != relevant
            if not wrong.any() or len(chosen) == min(MAX_SET_SIZE, len(basis)):
                break
            weights = weights * np.where(wrong, WRONG_FACTOR, RIGHT_FACTOR)
            gains = fit_stumps(single_feature, order, relevant, weights)[0]  # Eq. 5
            gains[chosen] = -np.inf
            chosen.append(gains.argmax())
            metric = metric + axes[chosen[-1]]
            distances = matcher.selected_distances(metric, samples, selection)
        members.append((metric, threshold, 1 - wrong.mean()))
    return Committee(*(np.array(column, np.float32) for column in zip(*members, strict=True)))
