"""From evidence to a verdict: how candidates rank as the very same thing, and the chance that each is.

There are three ways to be it, joined as a noisy OR: the same picture (keypoints and sketches agree), the same object
(keypoints agree), or a look so close that few other things have it. Each is a logistic model.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Floats, Ints
from regionseek_core.verification.everyday import by_rarity
from regionseek_core.verification.evidence import Evidence
from regionseek_core.verification.likeness import Likeness

# The order.
_HUBNESS, _HUB_NEIGHBOURS = 0.25, 3
_INLIERS = 0.03  # per unit of the logarithm
_SMOOTHING, _SMOOTHED_NEIGHBOURS = 2.0, 5
_KIN = (0.78, 0.88)  # the cosines between which two candidates come to count as showing one thing

# Geometry.
_CHANCE_WEIGHT, _SHARPNESS = 3.5, 6.0  # a match's weight that chance reaches about once in 10,000 pairs
_SAME_PICTURE, _PICTURE_SLOPE = 0.95, 40.0  # of the sketches' correlation, to which more inliers add a little
_PICTURE_INLIERS = 0.04
_OBJECT_BIAS, _OBJECT_INLIERS, _OBJECT_LAG, _OBJECT_RIVALS = -1.5, 1.2, 10.0, -1.0
_SUREST = 0.999
_REFUTED = np.float32(0.2)  # another document with this layout, or a copy that someone has marked

_MOST_LAG = 0.06


class _LookModel(NamedTuple):
    bias: float
    likeness: float
    margin: float  # per unit by which the likeness exceeds the background's
    lag: float  # per unit by which the candidate trails the best
    commonness: float


_WITH_GEOMETRY = _LookModel(-7.2, 10.5, 7.3, 5.0, -11.2)
_BY_WINDOWS = _LookModel(-6.7, 8.5, 6.8, 12.0, -5.1)
_BY_REGIONS = _LookModel(-4.7, 5.0, 5.2, 4.5, 0.0)
_USUAL_COMMONNESS = 0.3
_BACKGROUND = (30, 10)  # the rank whose likeness stands for the mere kind of a rare subject, and of a common one


class Verdict(NamedTuple):
    """An entry for each candidate."""

    merits: Floats  # higher is earlier
    confidences: Floats
    same_picture: NDArray[np.bool_]
    located: NDArray[np.bool_]  # its match shows where the thing lies

    def refuted(self, positions: Ints) -> Verdict:
        """These candidates seemed to be the same picture, but their pixels differ."""
        refuted = np.isin(np.arange(len(self.merits)), positions)
        confidences = np.where(refuted, _REFUTED, self.confidences)
        return Verdict(self.merits - refuted, confidences, self.same_picture & ~refuted, self.located & ~refuted)


def confirmed(evidence: Sequence[Evidence], lookalike: NDArray[np.bool_]) -> Ints:
    """The lookalikes, and the candidates that geometry confirms. Chance votes, which vary with the sharding, go."""
    located = (each.matches.weights > _CHANCE_WEIGHT for each in evidence if each.matches)
    return np.flatnonzero(reduce(np.logical_or, located, lookalike))


def judge(evidence: Evidence) -> Verdict:
    likeness, matches, nothing = evidence.likeness, evidence.matches, np.zeros(len(evidence.details))
    weights, correlations = (matches.weights, matches.brightness) if matches else (nothing, nothing)
    strengths = np.log(np.maximum(weights, 1))
    real = _sigmoid(_SHARPNESS * (strengths - np.log(_CHANCE_WEIGHT))) * (weights > 1)
    located = real > 0.5
    merits = _reranked(likeness, evidence.details + _INLIERS * np.log1p(np.maximum(weights - 2.5, 0)))

    agreement = correlations + _PICTURE_INLIERS * strengths
    picture = real * _sigmoid(_PICTURE_SLOPE * (agreement - _SAME_PICTURE))
    # Products of one brand share their print, so the keypoints speak only for the likeliest of those that have it.
    lags = np.minimum(merits - merits[located].max(initial=-np.inf), 0)
    rivals = np.log(max(located.sum(), 1))
    thing = real * _sigmoid(_OBJECT_BIAS + _OBJECT_INLIERS * strengths + _OBJECT_LAG * lags + _OBJECT_RIVALS * rivals)
    look = _by_look(likeness, merits, located if evidence.matches else None)
    confidences = _SUREST * (1 - (1 - picture) * (1 - thing) * (1 - look))
    same_picture = picture > 0.5
    merits = np.where(same_picture, 2 + agreement, merits)
    return Verdict(merits.astype(np.float32), confidences.astype(np.float32), same_picture, located)


def _reranked(likeness: Likeness, details: NDArray[Any]) -> NDArray[Any]:
    """Discount hubs, which resemble everything, and then let mutual nearest neighbours share their scores."""
    scores, count = likeness.scores + details, len(details)
    if count == 1 or likeness.commonness is None:  # measured to help only the likeness by windows
        return scores
    between = likeness.between - 3 * np.eye(count, dtype=np.float32)
    nearest = np.sort(between, axis=1)[:, :0:-1]
    scores = scores - _HUBNESS * nearest[:, :_HUB_NEIGHBOURS].mean(axis=1)
    near = between >= nearest[:, :_SMOOTHED_NEIGHBOURS][:, -1:]
    kinship = np.interp(between, _KIN, (0, _SMOOTHING / _SMOOTHED_NEIGHBOURS)) * (near & near.T)
    return (scores + kinship @ scores) / (1 + kinship.sum(axis=1))


def _by_look(likeness: Likeness, merits: NDArray[Any], located: NDArray[np.bool_] | None) -> NDArray[Any]:
    known = likeness.commonness is not None
    model = _BY_REGIONS if not known else _BY_WINDOWS if located is None else _WITH_GEOMETRY
    commonness = _USUAL_COMMONNESS if likeness.commonness is None else likeness.commonness
    # Everyday photos set the least background, so unrelated images change nothing, and a small collection has one.
    behind = np.argsort(-likeness.scores)[by_rarity(likeness.commonness, *_BACKGROUND) - 1 :]
    crowding = max(likeness.scores[behind[0]] - commonness, 0) if len(behind) else 0.0
    if located is not None and len(behind):  # a crowd that geometry confirms is the thing itself, and no background
        crowding *= max(1 - 2 * located[behind].mean(), 0)
    logits = model.bias + model.likeness * likeness.scores + model.commonness * commonness
    logits += model.margin * (likeness.scores - commonness - crowding)
    return _sigmoid(logits + model.lag * np.maximum(merits - merits.max(), -_MOST_LAG))


def _sigmoid(logits: NDArray[Any]) -> NDArray[Any]:
    return 0.5 + 0.5 * np.tanh(logits / 2)
