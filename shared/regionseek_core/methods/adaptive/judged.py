"""Judged images as examples. A relevant one holds a wanted region, nobody says which; an irrelevant one holds none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionseek_core.features import FeatureTable, Floats
from regionseek_core.methods.adaptive.matching import matches
from regionseek_core.methods.adaptive.relevance import chance
from regionseek_core.methods.query import Judgement

BOXED_WEIGHT = 2.0  # of a judgement on one region, against 1 for a whole image
SHARPNESS = 30.0  # per unit of contrast, in a blend of regions

_LIKE_ITSELF = 0.55  # the query's own regions match it perfectly, which counts as no more than a good match
# Of the way from an ordinary match to 1. An image matches its own region perfectly, so a slip would prove itself right.
_BEST_MATCH = 0.6
_SEED_IMAGES = 12  # the latest relevant images, whose regions are tried as the first guess
_SEED_JUDGEMENTS = 200
_SEED_SAMPLE = 64
_SAMPLE_WEIGHT = 5.0  # the random sample counts as this many irrelevant images

# Slips of the hand.
_CREDIBLE_SHARE, _CREDIBLE_SLOPE = 0.2, 30.0  # so many relevant images, of all or of the latest, are more than slips
_LATEST = 20
_SHOWN, _SHOWN_SLOPE = 0.25, 15.0  # an image shows a region's thing from this far between an ordinary match and 1
_MARKED_IF_SHOWN, _MARKED_BY_SLIP = 0.8, 0.1  # chances that an image is marked relevant
_LEAST_BELIEF = 0.2
_TEMPERING = 0.5  # the judged images resemble each other, so each is less than one piece of evidence


def _usual_matches(regions: Floats, sample: FeatureTable) -> Floats:
    return matches(regions, sample.first(_SEED_SAMPLE)).mean(axis=1)


class Bags(NamedTuple):
    """Judged images, each cut down to its boxed region if it has one."""

    table: FeatureTable
    relevant: Floats  # 1 or 0
    weights: Floats

    @classmethod
    def of(cls, judgements: Sequence[Judgement]) -> Bags:
        relevant = np.array([judgement.relevant for judgement in judgements], np.float32)
        weights = np.array([1 if each.region is None else BOXED_WEIGHT for each in judgements], np.float32)
        return cls(FeatureTable.of([judgement.meant for judgement in judgements]), relevant, weights)

    def doubted(self, asked: Floats, sample: FeatureTable) -> Bags:
        """Where the relevant images are so few that all may be slips, each counts as far as the query explains it.

        Each of the query's regions, `asked`, is a hypothesis of what is wanted, rated by the judgements' likelihood.
        """
        share = max(self.relevant.mean(), self.relevant[-_LATEST:].mean())
        credible = chance(np.asarray(_CREDIBLE_SLOPE * (share - _CREDIBLE_SHARE)))
        usual = _usual_matches(asked, sample)[:, None]
        closeness = (matches(asked, self.table) - usual) / np.maximum(1 - usual, 1e-3)
        shown = chance(_SHOWN_SLOPE * (closeness - _SHOWN))
        marked = _MARKED_BY_SLIP + (_MARKED_IF_SHOWN - _MARKED_BY_SLIP) * shown
        likelihoods = _TEMPERING * np.log(np.where(self.relevant, marked, 1 - marked)).sum(axis=1)
        posterior = np.exp(likelihoods - likelihoods.max())
        explained = posterior @ (_MARKED_IF_SHOWN * shown / marked) / posterior.sum()
        belief = credible + (1 - credible) * np.maximum(explained, _LEAST_BELIEF)
        in_doubt = (self.relevant > 0) & (self.weights == 1)  # nobody draws a box by a slip
        return self._replace(weights=np.where(in_doubt, belief, self.weights))

    def importances(self, regions: Floats, asked: Floats, sample: FeatureTable) -> Floats:
        """Shares that favour the regions which match the relevant images better than the irrelevant ones.

        The query, whose regions are `asked`, counts as one more relevant image.
        """
        recent = np.arange(self.table.rows)[-_SEED_JUDGEMENTS:]
        relevant, usual = self.relevant[recent], _usual_matches(regions, sample)
        found = np.minimum(matches(regions, self.table.take(recent)), (usual + _BEST_MATCH * (1 - usual))[:, None])
        believed = relevant * np.minimum(self.weights[recent], 1)
        own = np.minimum((regions @ asked.T).max(axis=1), _LIKE_ITSELF)
        liked = (found @ believed + own + usual) / (believed.sum() + 2)
        disliked = (found @ (1 - relevant) + _SAMPLE_WEIGHT * usual) / ((1 - relevant).sum() + _SAMPLE_WEIGHT)
        shares = np.exp(SHARPNESS * (liked - disliked - (liked - disliked).max()))
        return shares / shares.sum()

    def first_guess(self, asked: Floats, sample: FeatureTable) -> Floats:
        """A blend of those regions, of the query and of relevant images, that best tell the judged images apart."""
        liked = self.table.take(np.flatnonzero(self.relevant)[-_SEED_IMAGES:])
        candidates = np.concatenate([asked, liked.regions])
        return self.importances(candidates, asked, sample) @ candidates

    def shared_out(self, margins: Floats, wanted: int) -> list[Bags]:
        """What the judgements say of each wanted part, given (parts, rows) how well each image satisfies each part.

        The wanted parts come first. An irrelevant image fails at least one part, which is taken to be its worst. A
        relevant one shows them all, unless it is cut down to a region: that speaks only of the part it fits best.
        """
        worst, best, boxed = margins.argmin(axis=0), margins[:wanted].argmax(axis=0), self.weights != 1
        return [
            self._replace(weights=self.weights * np.where(self.relevant, ~boxed | (best == part), worst == part))
            for part in range(wanted)
        ]
