"""Judged images as examples. A relevant one holds a wanted region, nobody says which; an irrelevant one holds none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionseek_core.features import FeatureTable, Floats
from regionseek_core.methods.adaptive.matching import matches
from regionseek_core.methods.query import Judgement

BOXED_WEIGHT = 2.0  # of a judgement on one region, against 1 for a whole image
SHARPNESS = 30.0  # per unit of contrast, in a blend of regions

_LIKE_ITSELF = 0.55  # the query's own regions match it perfectly, which counts as no more than a good match
_SEED_IMAGES = 12  # the latest relevant images, whose regions are tried as the first guess
_SEED_JUDGEMENTS = 200
_SEED_SAMPLE = 64
_SAMPLE_WEIGHT = 5.0  # the random sample counts as this many irrelevant images


class Bags(NamedTuple):
    """Judged images, each cut down to its boxed region if it has one."""

    table: FeatureTable
    relevant: Floats  # 1 or 0
    weights: Floats

    @classmethod
    def of(cls, judgements: Sequence[Judgement]) -> "Bags":
        relevant = np.array([judgement.relevant for judgement in judgements], np.float32)
        weights = np.array([1 if each.region is None else BOXED_WEIGHT for each in judgements], np.float32)
        return cls(FeatureTable.of([judgement.meant for judgement in judgements]), relevant, weights)

    def importances(self, regions: Floats, asked: Floats, sample: FeatureTable) -> Floats:
        """Shares that favour the regions which match the relevant images better than the irrelevant ones.

        The query, whose regions are `asked`, counts as one more relevant image.
        """
        recent = np.arange(self.table.rows)[-_SEED_JUDGEMENTS:]
        found, relevant = matches(regions, self.table.take(recent)), self.relevant[recent]
        usual = matches(regions, sample.first(_SEED_SAMPLE)).mean(axis=1)
        liked = (found @ relevant + np.minimum((regions @ asked.T).max(axis=1), _LIKE_ITSELF) + usual) / (
            relevant.sum() + 2
        )
        disliked = (found @ (1 - relevant) + _SAMPLE_WEIGHT * usual) / ((1 - relevant).sum() + _SAMPLE_WEIGHT)
        shares = np.exp(SHARPNESS * (liked - disliked - (liked - disliked).max()))
        return shares / shares.sum()

    def first_guess(self, asked: Floats, sample: FeatureTable) -> Floats:
        """A blend of those regions, of the query and of relevant images, that best tell the judged images apart."""
        liked = self.table.take(np.flatnonzero(self.relevant)[-_SEED_IMAGES:])
        candidates = np.concatenate([asked, liked.regions])
        return self.importances(candidates, asked, sample) @ candidates

    def shared_out(self, margins: Floats, wanted: int) -> list["Bags"]:
        """What the judgements say of each wanted part, given (parts, rows) how well each image satisfies each part.

        The wanted parts come first. An irrelevant image fails at least one part, which is taken to be its worst. A
        relevant one shows them all, unless it is cut down to a region: that speaks only of the part it fits best.
        """
        worst, best, boxed = margins.argmin(axis=0), margins[:wanted].argmax(axis=0), self.weights != 1
        return [
            self._replace(weights=self.weights * np.where(self.relevant, ~boxed | (best == part), worst == part))
            for part in range(wanted)
        ]
