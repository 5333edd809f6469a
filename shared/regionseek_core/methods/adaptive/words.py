"""How `adaptive` searches by words, and learns from feedback on them.

An image's score is one linear function of its global embedding and its best region. The words give that function, and
feedback and the best hits correct it. It is a (2, dimensions) array: the global weights, then the region's.
"""

from collections.abc import Sequence

import numpy as np

from regionseek_core.features import FeatureTable, Floats
from regionseek_core.methods.adaptive.learning import Bags
from regionseek_core.methods.adaptive.matching import best_regions
from regionseek_core.methods.adaptive.scorer import Scorer
from regionseek_core.methods.method import Context, Neighbours, QueryPlan, Retrieval
from regionseek_core.methods.query import Judgement, Query

EXPANSION_HITS, EXPANSION_WEIGHT = 20, 1.0
RIDGE = 2.0  # how firmly the words hold, against one judgement's 1
SAMPLE_WEIGHT = 0.03  # how much an unjudged image asks to keep its score, against one judgement's 1
SAMPLE_IMAGES = 256
GLOBAL_FREEDOM = 0.7  # feedback moves the global embedding's weights less than the region's
LEAST_GAP, GAP_GAIN = 3.0, 1.7  # relevant images should stand out by this many deviations at least, times the gain
ALTERNATIONS = 2

_ONE_PART = np.ones(1, np.float32)
_TINY = 1e-6


def preliminaries(query: Query, context: Context) -> dict[str, Retrieval]:
    if context.negatives:
        return {"words": Retrieval(_plan(_learned(query, context)), EXPANSION_HITS)}
    return {"sample": Retrieval(_plan(_given(query)), SAMPLE_IMAGES)} if query.judgements else {}


def plan(query: Query, context: Context) -> QueryPlan:
    weights, hits = _learned(query, context), context.neighbours.get("words")
    # Vectors are centred only under a codebook. Without one, any region is far more like the others than like words.
    return _plan(_expanded(weights, hits, context.negatives) if hits and context.negatives else weights)


def _given(query: Query) -> Floats:
    return np.stack([query.features.global_embedding, query.features.regions[0]])


def _learned(query: Query, context: Context) -> Floats:
    if not query.judgements:
        return _given(query)
    others = context.neighbours.get("sample")
    return _corrected(_given(query), query.judgements, others.table if others else context.negatives)


def _plan(weights: Floats) -> QueryPlan:
    return Scorer(weights[0], weights[1:], _ONE_PART, np.float32(0), np.zeros(1, np.int64)).plan(_ONE_PART)


def _seen(weights: Floats, table: FeatureTable) -> Floats:
    """(rows, 2, dimensions) each image's global embedding and best region."""
    return np.stack([table.global_embeddings, table.regions[best_regions(weights[1], table)]], axis=1)


def _expanded(weights: Floats, hits: Neighbours, negatives: FeatureTable) -> Floats:
    """Add the best hits' regions. Those far behind the first count little, so a rare thing keeps its lead."""
    deviation = np.tensordot(_seen(weights, negatives), weights).std() + _TINY
    trust = np.exp((hits.scores - hits.scores[0]) / deviation) / EXPANSION_HITS
    shown = trust @ _seen(weights, hits.table)[:, 1]
    return np.stack([weights[0], weights[1] + EXPANSION_WEIGHT * np.linalg.norm(weights[1]) * shown])


def _corrected(words: Floats, judgements: Sequence[Judgement], sample: FeatureTable | None) -> Floats:
    """Ridge regression, shrunk towards the words: relevant images rise, and irrelevant ones sink to the average."""
    judged, relevant, judged_weights = Bags.of(judgements)
    sample = sample or judged
    freedom = np.array([[GLOBAL_FREEDOM], [1]], np.float32)
    sample_weights = np.concatenate([judged_weights, np.full(sample.rows, SAMPLE_WEIGHT)])
    weights = words
    for _ in range(ALTERNATIONS):
        seen = np.concatenate([_seen(weights, judged), _seen(weights, sample)])
        seen -= seen[judged.rows :].mean(axis=0)
        scores, ordinary = np.split(np.tensordot(seen, words), [judged.rows])
        goal = GAP_GAIN * max(np.quantile(scores, 0.9), LEAST_GAP * ordinary.std())
        inputs = (seen * freedom).reshape(len(seen), -1)
        wanted = np.where(relevant, np.maximum(scores, goal), np.minimum(scores, 0))
        errors = np.concatenate([wanted - scores, np.zeros(sample.rows)])
        products = inputs @ inputs.T
        ridge = RIDGE * products.diagonal().mean() + _TINY  # vectors spread less where no codebook has centred them
        change = np.linalg.solve(products + np.diag(ridge / sample_weights), errors) @ inputs
        weights = words + freedom * change.reshape(words.shape).astype(np.float32)
    return weights
