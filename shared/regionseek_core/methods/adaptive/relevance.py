"""The relevance model of one query part, and the prior model that the part gives before anything is learned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Features, FeatureTable, Floats
from regionseek_core.methods.adaptive.matching import best_products, global_products, matches
from regionseek_core.methods.query import Part, Source

SLOPE, THRESHOLD = 10.0, 0.6  # the log-odds that an image is wanted are SLOPE × (response − THRESHOLD)
ORDINARY = 0.4  # the quantile of random images whose response is 0; under a half, since many of them may be wanted
SAME_KIND = 0.35  # a picture or box responds 1 at this share of the way from an ordinary image to itself
SUBJECT = 0.15  # the weight of a whole picture's main subject, against its global embedding's 1
WORDS_WEIGHT = 0.83  # of the best region and of the global embedding alike
WORDS_SLOPE = 8.5  # log-odds for each unit of the words' score, which is 1 at even odds
WORDS_FIRMNESS = 0.2
SHARPNESS, WORDS_SHARPNESS = 10.0, 25.0  # words' cosines to images span a narrower range
THING_CONTEXT = 0.35  # a box or words ask for a thing, whose surroundings say less about it

_MEASURED = 48  # random images, which is enough to tell an ordinary score
_USUAL_COSINE = 0.4  # of an ordinary image, where there is none to measure
_LEAST_GAP = 0.05  # between the query's own score and an ordinary image's, in a collection of its copies


class RelevanceModel(NamedTuple):
    """A linear function of an image's best region and its global embedding.

    Its response is near 0 for an ordinary image, and near 1 for a wanted one.
    """

    region: Floats
    whole: Floats
    offset: float = 0.0

    def responses(self, table: FeatureTable) -> Floats:
        rows = np.arange(table.rows)
        found = best_products(self.region[None], table, rows) + global_products(self.whole[None], table, rows)
        return found[0] + np.float32(self.offset)

    def scaled(self, gain: float, shift: float = 0.0) -> RelevanceModel:
        """The model whose response is `gain` times this one's, plus `shift`."""
        factor = np.float32(gain)
        return RelevanceModel(factor * self.region, factor * self.whole, float(gain * self.offset + shift))


class RelevanceModels(NamedTuple):
    """Several models as stacked arrays."""

    regions: Floats
    global_embeddings: Floats
    offsets: Floats

    @classmethod
    def of(cls, models: Sequence[RelevanceModel]) -> RelevanceModels:
        return cls(*(np.array(arrays, np.float32) for arrays in zip(*models, strict=True)))

    def each(self) -> list[RelevanceModel]:
        return [RelevanceModel(*model) for model in zip(*self, strict=True)]

    def responses(self, table: FeatureTable) -> Floats:
        """(models, rows)"""
        wholes = self.global_embeddings @ table.global_embeddings.T
        return matches(self.regions, table) + wholes + self.offsets[:, None]

    def projected(self, projection: Projection) -> RelevanceModels:
        """Turn models of unprojected embeddings into models of projected ones."""
        regions = projection.project_weights(self.regions, "region")
        wholes = projection.project_weights(self.global_embeddings, "global")
        return RelevanceModels(regions, wholes, self.offsets + self._at_centre(projection))

    def restored(self, projection: Projection) -> RelevanceModels:
        """The inverse of `projected`, to a form that outlasts the projection."""
        regions = projection.restore_weights(self.regions, "region")
        raw = RelevanceModels(regions, projection.restore_weights(self.global_embeddings, "global"), self.offsets)
        return raw._replace(offsets=self.offsets - raw._at_centre(projection))

    def _at_centre(self, projection: Projection) -> Floats:
        return projection.at_centre(self.regions, "region") + projection.at_centre(self.global_embeddings, "global")


class Prior(NamedTuple):
    """All that the learner knows of a query part. Only `prior_of` asks whether that is a picture, a box or words."""

    model: RelevanceModel
    example: Features | None  # an image that shows what is wanted. With several regions, any of them may be meant.
    context: float  # how freely the learner may use the global embedding, against a region's 1
    firmness: float = 0.0  # the share of this model that the learner shrinks towards
    sharpness: float = SHARPNESS  # per unit of cosine: how sharply an image is reduced to its best matching regions

    @property
    def is_absolute(self) -> bool:
        """Whether the model says how likely an image is to be wanted, and not only how like an example it is."""
        return self.example is None

    @property
    def is_ambiguous(self) -> bool:
        """Whether the user may turn out to want any one of several things in it."""
        return self.example is not None and len(self.example.regions) > 1


def prior_of(part: Part, projection: Projection, sample: FeatureTable | None) -> Prior:
    """`sample` holds random images."""
    own = part.features
    if part.source is Source.WORDS:
        return Prior(
            _from_words(part.unprojected or own, projection), None, THING_CONTEXT, WORDS_FIRMNESS, WORDS_SHARPNESS
        )
    if part.source is Source.BOX:
        return Prior(_by_similarity(own.regions[0], 0 * own.global_embedding, sample), own, THING_CONTEXT)
    return Prior(_by_similarity(np.float32(SUBJECT) * own.regions[0], own.global_embedding, sample), own, context=1.0)


def _from_words(words: Features, projection: Projection) -> RelevanceModel:
    """The encoder's own scale holds in any collection, so the confidence in words does not depend on the others."""
    raw = RelevanceModel(words.regions[0], words.global_embedding).scaled(WORDS_WEIGHT)
    gain = WORDS_SLOPE / SLOPE
    return RelevanceModels.of([raw.scaled(gain, THRESHOLD - gain)]).projected(projection).each()[0]


def _by_similarity(region: Floats, whole: Floats, sample: FeatureTable | None) -> RelevanceModel:
    model, own = RelevanceModel(region, whole), float(np.linalg.norm(region) + np.linalg.norm(whole))
    usual = ordinary(model.responses(sample.first(_MEASURED))) if sample else _USUAL_COSINE * own
    gain = 1 / (SAME_KIND * max(own - usual, _LEAST_GAP))
    return model.scaled(gain, -gain * usual)


def ordinary(scores: Floats) -> float:
    """The score of an ordinary image, from those of a random sample."""
    return quantile(scores, ORDINARY)


def quantile(scores: Floats, share: float) -> float:
    place = int(share * len(scores))
    return float(np.partition(scores, place)[place])


def chance(log_odds: NDArray[np.floating]) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds), dtype=np.float32)
