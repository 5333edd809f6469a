"""A search with judgements: one relevance model for a whole image, or one for each box."""

import numpy as np

from regionseek_core.features import Features, FeatureTable, Floats
from regionseek_core.methods.adaptive.learning import Bags, Learner, RelevanceModel, contrasts, first_guess, softmax
from regionseek_core.methods.adaptive.matching import matches
from regionseek_core.methods.adaptive.scorer import STRICTNESS, Scorer
from regionseek_core.methods.method import Context, Retrieval
from regionseek_core.methods.query import Query, Source

_STAND_IN_IMAGES = 100


def relevance_models(query: Query, context: Context) -> tuple[list[RelevanceModel], Floats]:
    """The relevance models, and the weights of the query's parts."""
    features, bags = query.features, Bags.of(query.judgements)
    negatives = context.negatives or _stand_in(query, context)
    learner = Learner(negatives)
    weights = softmax(contrasts(features.regions, bags, negatives))
    if query.has(Source.PICTURE):
        return [learner.learn(first_guess(features, bags, negatives), features, bags)], weights
    found = matches(features.regions, bags.table)
    # An irrelevant image lacks at least one of the boxed things: the one that it matches worst is taken to be missing.
    missing = (found - matches(features.regions, negatives).mean(axis=1, keepdims=True)).argmin(axis=0)
    learned = []
    for part, vector in enumerate(features.regions):
        own = bags._replace(sample_weights=bags.sample_weights * ((bags.relevant > 0) | (missing == part)))
        learned.append(learner.learn(vector, features.only(part), own))
    return learned, weights


def any_images(features: Features) -> Retrieval:
    """Some images, unrelated to the query, which stand in for the random negatives until there is a codebook."""
    one = np.ones(1, np.float32)
    anything = Scorer(0 * features.global_embedding, 0 * features.regions[:1], one, STRICTNESS, np.zeros(1, np.int64))
    return Retrieval(anything.plan(one), _STAND_IN_IMAGES)


def _stand_in(query: Query, context: Context) -> FeatureTable:
    others = context.neighbours.get("sample")
    return others.table if others else FeatureTable.of([judgement.features for judgement in query.judgements])


def scorer_of(learned: list[RelevanceModel], shares: Floats, answers: list[int]) -> Scorer:
    regions, global_embeddings, offsets = map(np.stack, zip(*learned, strict=True))
    return Scorer(shares @ global_embeddings, regions, shares, STRICTNESS, np.array(answers), offsets)
