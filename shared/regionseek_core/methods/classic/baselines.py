"""DRM's baselines (section 5.2): single region matching and global features, both with feature reweighting."""

import numpy as np

from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.methods.classic.distances import (
    batches,
    distances_to,
    matching_metric,
    nearest_regions,
    similarity,
)
from regionseek_core.methods.classic.judged import nearest_in_judged
from regionseek_core.methods.method import Context, Matches, QueryPlan
from regionseek_core.methods.query import Query

# A share of the mean deviation that is added to each, so that a feature with no variance cannot take all the weight.
DEVIATION_FLOOR = 0.1


def reweighted(metric: Floats, examples: Floats) -> Floats:
    """Feature reweighting (FRE): weight each feature by the inverse of its standard deviation, scaled to average 1.

    `examples` is (images, query regions, features). The variance is taken over images and averaged over regions.
    """
    used = metric > 0
    deviation = np.sqrt(examples.var(axis=0).mean(axis=0))
    if not deviation[used].any():
        return metric
    inverse = metric / (deviation + DEVIATION_FLOOR * deviation[used].mean())
    return np.asarray(inverse / inverse[used].mean(), np.float32)


def global_plan(query: Query, context: Context) -> QueryPlan:
    features = query.features
    relevant = [judged.features.global_embedding for judged in query.judgements if judged.relevant]
    examples = np.stack([features.global_embedding, *relevant])
    arrays = {
        "global_embedding": examples[:1],
        "metric": reweighted(np.ones_like(features.global_embedding), examples[:, None]),
    }
    probes = None if relevant else examples  # the index cannot search under learned feature weights
    return QueryPlan("global", arrays, features.areas / features.areas.sum(), global_probes=probes)


def global_score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    return similarity(
        distances_to(arrays["global_embedding"], arrays["metric"], table.global_embeddings, table.scale, rows)[0]
    )


def global_explain(arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches:
    """Return no matches, since a global score uses no region."""
    return Matches(rows[:0], rows[:0], rows[:0], np.empty(0, np.float32))


def srm_plan(query: Query, context: Context) -> QueryPlan:
    query_regions, metric = query.features.regions, matching_metric(query.features)
    _, matched = nearest_in_judged(query_regions, metric, [judged for judged in query.judgements if judged.relevant])
    arrays = {
        "query_regions": query_regions,
        "metric": reweighted(metric, np.concatenate([query_regions[None], matched])),
    }
    return QueryPlan(
        "srm", arrays, np.full(len(query_regions), 1 / len(query_regions), np.float32), probes=query_regions
    )


def srm_score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    """Single region matching: the plain mean of each query region's distance to its nearest region in the image."""
    query_regions, metric = arrays["query_regions"], arrays["metric"]
    least = [nearest_regions(query_regions, metric, table, batch)[0].mean(axis=1) for batch in batches(rows)]
    return similarity(np.concatenate(least))


def srm_explain(arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches:
    distances, nearest = nearest_regions(arrays["query_regions"], arrays["metric"], table, rows)
    position, query_region = np.indices(nearest.shape).reshape(2, -1)
    return Matches(position, query_region, nearest.ravel(), similarity(distances.ravel()))
