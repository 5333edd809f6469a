"""Feedback-based integrated region matching (FIRM, section III), and IRM, which is FIRM without feedback."""

from dataclasses import replace

import numpy as np

from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.methods.classic.distances import matching_metric, similarity
from regionseek_core.methods.classic.integrated import Matcher, total_significance
from regionseek_core.methods.classic.judged import nearest_in_judged
from regionseek_core.methods.method import Context, QueryPlan
from regionseek_core.methods.query import Query, Source

MAX_REGIONS = 6
_MIN_DISTANCE = 1e-3  # keeps the inverse distance to an exact copy finite


def region_weights(distances: Floats) -> Floats:
    """Eq. 8: weight each query region by the inverse of its mean distance, scaled to average 1.

    `distances` is (relevant images, query regions), to the nearest region in each image.
    """
    if not len(distances):
        return np.ones(distances.shape[1], np.float32)
    inverse = 1 / np.maximum(distances.mean(axis=0), _MIN_DISTANCE)
    return np.asarray(inverse / inverse.mean(), np.float32)


def firm_plan(query: Query, context: Context) -> QueryPlan:
    features, metric = query.features, matching_metric(query.features)
    used = np.argsort(-features.areas, kind="stable")[: None if query.has(Source.BOX) else MAX_REGIONS]
    significance, weights = np.zeros((2, len(features.areas)), np.float32)
    significance[used] = total_significance(query) * features.areas[used] / features.areas[used].sum()
    relevant = [judgement for judgement in query.judgements if judgement.relevant]
    weights[used] = region_weights(nearest_in_judged(features.regions[used], metric, relevant)[0])
    matcher = Matcher(features.regions, significance, weights, metric, max_regions=MAX_REGIONS)
    influence = weights * significance
    return QueryPlan("firm", matcher.arrays(), influence / influence.sum(), peers=features.regions[used])


def irm_plan(query: Query, context: Context) -> QueryPlan:
    return firm_plan(replace(query, rounds=()), context)


def score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    return similarity(Matcher.from_arrays(arrays).distances(table, rows))
