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
from regionseek_core.methods.classic.judged import counterparts
from regionseek_core.methods.method import Context, Matches, QueryPlan
from regionseek_core.methods.query import Query

DEVIATION_FLOOR = 0.1  # of the features' mean deviation: a feature on which all examples agree must not be the only one


def reweighted(metric: Floats, examples: Floats) -> Floats:
    """FRE: weigh each of the metric's features by the inverse of its deviation, scaled to average 1.

    `examples` is (images, parts, features); the deviation is taken over images, and pooled over parts.
    """
    used = metric > 0
    deviation = np.sqrt(examples.var(axis=0).mean(axis=0))
    if not deviation[used].any():
        return metric
    inverse = metric / (deviation + DEVIATION_FLOOR * deviation[used].mean())
    return inverse / inverse[used].mean()


def global_plan(query: Query, context: Context) -> QueryPlan:
    features = query.features
    global_embeddings = np.stack(
        [
            features.global_embedding,
            *(judged.features.global_embedding for judged in query.judgements if judged.relevant),
        ]
    )
    arrays = {
        "global_embedding": global_embeddings[:1],
        "metric": reweighted(np.ones_like(features.global_embedding), global_embeddings[:, None]),
    }
    probes = global_embeddings if len(global_embeddings) == 1 else None  # the index knows nothing of a learned metric
    return QueryPlan("global", arrays, features.areas / features.areas.sum(), global_probes=probes)


def global_score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    return similarity(
        distances_to(arrays["global_embedding"], arrays["metric"], table.global_embeddings, table.scale, rows)[0]
    )


def global_explain(arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches:
    """No region takes part."""
    return Matches(rows[:0], rows[:0], rows[:0], np.empty(0, np.float32))


def srm_plan(query: Query, context: Context) -> QueryPlan:
    parts, metric = query.features.regions, matching_metric(query.features)
    _, matched = counterparts(parts, metric, [judged for judged in query.judgements if judged.relevant])
    arrays = {"parts": parts, "metric": reweighted(metric, np.concatenate([parts[None], matched]))}
    return QueryPlan("srm", arrays, np.full(len(parts), 1 / len(parts), np.float32), probes=parts)


def srm_score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    """Each part takes its nearest region, and every part counts alike."""
    parts, metric = arrays["parts"], arrays["metric"]
    least = [nearest_regions(parts, metric, table, batch)[0].mean(axis=1) for batch in batches(rows)]
    return similarity(np.concatenate(least))


def srm_explain(arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches:
    distances, nearest = nearest_regions(arrays["parts"], arrays["metric"], table, rows)
    position, part = np.indices(nearest.shape).reshape(2, -1)
    return Matches(position, part, nearest.ravel(), similarity(distances.ravel()))
