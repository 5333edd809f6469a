"""A made-up collection in memory. Each image shows three things, and every vector shares one large offset."""

import numpy as np

from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Features, FeatureTable
from regionseek_core.methods.adaptive import scorer
from regionseek_core.methods.method import Neighbours
from regionseek_core.methods.query import Judgement
from regionseek_core.vectors import unit
from tests.core.planning import fitted, plan_for, query_of

WIDTH, COMMON = 64, 16
DOG, CAT, TREE, CAR, RARE = 0, 1, 2, 3, COMMON
*THINGS, OFFSET = np.eye(WIDTH, dtype=np.float32)[: COMMON + 2]
THINGS[RARE] = unit(THINGS[RARE] + THINGS[DOG])  # half a dog, so that expansion is tempted


def image(things, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.05, (len(things), WIDTH)).astype(np.float32)
    regions = unit(np.array(THINGS)[list(things)] + 0.5 * OFFSET + noise)
    return Features(unit(regions.sum(axis=0)), regions, np.full(len(things), 1 / len(things), np.float32))


class World:
    """The first three images alone show the rare thing. Under a codebook, vectors are int8 as in a shard."""

    def __init__(self, size, codebook, dimensions=32):
        random = np.random.default_rng(0)
        self.things = np.array([random.choice(COMMON, 3, replace=False) for _ in range(size)])
        self.things[:3, 1] = RARE
        self.images = [image(things, seed) for seed, things in enumerate(self.things, 1)]
        raw = FeatureTable.of(self.images)
        self.projection, self.codebook = fitted(raw, dimensions) if codebook else Projection(), codebook
        self.stored = self.table = self.projection.project_table(raw)
        if codebook:
            scenes, regions = (np.rint(127 * part).astype(np.int8) for part in self.table[:2])
            self.stored = self.table._replace(global_embeddings=scenes, regions=regions, scale=1 / 127)
        self.hidden = []

    def negatives(self):
        return self.table.take(np.arange(256)) if self.codebook else None

    def nearest(self, plan, limit):
        scores = scorer.score(plan.arrays, self.stored, np.arange(self.table.rows))
        keys = np.argsort(-scores)
        keys = keys[~np.isin(keys, self.hidden)][:limit]
        return Neighbours(keys, scores[keys], self.table.take(keys)) if len(keys) else None

    def query(self, query, kind, verdicts=(), unwanted=None):
        """The query is a list of things or an image. A verdict is (image, relevant) or (image, relevant, region)."""
        self.hidden = [key for key, *_ in verdicts]
        judged = [Judgement(self.table.row(key), *rest) for key, *rest in verdicts]
        unwanted = None if unwanted is None else self.projection.project_regions(image(unwanted).regions)
        features = self.projection.project(query if isinstance(query, Features) else image(query))
        return query_of(features, kind, unwanted, [judged] if judged else [])

    def plan(self, *asked, **more):
        return plan_for("adaptive", self.query(*asked, **more), self)

    def best(self, *asked, limit=10, **more):
        return self.nearest(self.plan(*asked, **more), limit).keys

    def shows(self, thing, keys=slice(None)):
        return (self.things[keys] == thing).any(axis=-1)

    def verdicts(self, query, thing):
        """A careful user's judgements of the first page."""
        return [(key, bool(self.shows(thing, key))) for key in self.best(query, "whole", limit=20)]
