"""A search without judgements: the query, moved towards its nearest images in the collection."""

from collections.abc import Callable

import numpy as np

from regionseek_core.features import Features, FeatureTable, Floats
from regionseek_core.methods.adaptive.matching import best_regions
from regionseek_core.methods.adaptive.scorer import STRICTNESS, Scorer
from regionseek_core.methods.method import Context, Retrieval
from regionseek_core.vectors import unit

NEIGHBOURS = 64
GAIN = 4.0  # the neighbours' weight, against the query's 1
STRANGE, FAMILIAR = 0.5, 0.8  # cosines of the last protected hit, between which the gain rises from none to all
ORDINARY = 0.95  # a neighbour counts by how far it beats this share of the random negatives
PASSES = 2
PROTECTED = 10  # hits of the query as given that keep their lead, so that copies and rare things are not crowded out
SUBJECT = 0.3  # the main region's weight in a whole-image search, against the global embedding's 1

_ONE = np.ones(1, np.float32)
_FIRST = np.zeros(1, np.int64)

Seeing = Callable[[Floats, FeatureTable], Floats]
"""The vector of each image that a query vector is compared with."""


def _best_regions(vector: Floats, table: FeatureTable) -> Floats:
    return table.regions[best_regions(vector, table)]


def _global_embeddings(vector: Floats, table: FeatureTable) -> Floats:
    return table.global_embeddings


def _expand(given: Floats, see: Seeing, near: FeatureTable, negatives: FeatureTable) -> Floats:
    """Rocchio's rule, away from what this very query matches in ordinary images."""
    vector = given
    gain = np.float32(GAIN * np.clip((_floor(given, see, near) - STRANGE) / (FAMILIAR - STRANGE), 0, 1))
    for _ in range(PASSES):
        found, usual = see(vector, near), see(vector, negatives)
        ordinary = np.sort(usual @ vector)[int(ORDINARY * len(usual))]
        trust = np.maximum(found @ vector - ordinary, np.float32(1e-6))
        vector = unit(given + gain * (trust @ found) / trust.sum() - (1 + gain) * usual.mean(axis=0))
    return vector


def _floor(given: Floats, see: Seeing, near: FeatureTable) -> np.float32:
    return np.sort(see(given, near) @ given)[-PROTECTED:][0]


def for_each_box(features: Features) -> dict[str, Retrieval]:
    nothing = 0 * features.global_embedding
    alone = (Scorer(nothing, part[None], _ONE, STRICTNESS, _FIRST) for part in features.regions)
    return {f"box {place}": Retrieval(scorer.plan(_ONE), NEIGHBOURS) for place, scorer in enumerate(alone)}


def for_boxes(features: Features, context: Context) -> Scorer:
    count, negatives = len(features.regions), context.negatives
    given, shares = features.regions, np.full(count, 1 / count, np.float32)
    plain = Scorer(0 * features.global_embedding, given, shares, STRICTNESS, np.arange(count))
    if negatives is None:
        return plain
    expanded, floors = [], []
    for place, part in enumerate(given):
        if (near := context.neighbours.get(f"box {place}")) is None:
            return plain
        expanded.append(_expand(part, _best_regions, near.table, negatives))
        floors.append(_floor(part, _best_regions, near.table))
    return plain._replace(parts=np.stack(expanded), given_parts=given, floors=np.array(floors))


def unexpanded(features: Features) -> Scorer:
    """A whole image is its global embedding, and a little of its first region, which is the picture's main subject."""
    return Scorer(features.global_embedding, SUBJECT * features.regions[:1], _ONE, STRICTNESS, _FIRST)


def for_whole_image(features: Features, context: Context) -> Scorer:
    subject, negatives, plain = features.regions[:1], context.negatives, unexpanded(features)
    if negatives is None or (near := context.neighbours.get("picture")) is None:
        return plain
    return plain._replace(
        global_embedding=_expand(features.global_embedding, _global_embeddings, near.table, negatives),
        parts=SUBJECT * _expand(subject[0], _best_regions, near.table, negatives)[None],
        given_global=features.global_embedding,
        floors=np.array([_floor(features.global_embedding, _global_embeddings, near.table)]),
    )
