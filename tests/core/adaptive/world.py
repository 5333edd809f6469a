"""A made-up collection in memory. Each image shows three things, and every vector shares one large offset."""

import numpy as np

from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Features, FeatureTable
from regionseek_core.methods.adaptive import scorer
from regionseek_core.methods.adaptive.method import ADAPTIVE
from regionseek_core.methods.method import Neighbours
from regionseek_core.methods.query import Judgement, Query, projected_parts
from regionseek_core.vectors import unit
from tests.core.planning import SOURCES, context_for, fitted, plan_for

WIDTH, COMMON = 64, 16
DOG, CAT, TREE, CAR, RARE, ABSENT = 0, 1, 2, 3, COMMON, COMMON + 1
*THINGS, OFFSET = np.eye(WIDTH, dtype=np.float32)[: COMMON + 3]
THINGS[RARE] = unit(THINGS[RARE] + THINGS[DOG])  # half a dog, so that expansion is tempted


def image(things, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.05, (len(things), WIDTH)).astype(np.float32)
    regions = unit(np.array(THINGS)[list(things)] + 0.5 * OFFSET + noise)
    return Features(unit(regions.sum(axis=0)), regions, np.full(len(things), 1 / len(things), np.float32))


def words(*things):
    """One text that any of the things fits. It scores about 1.6 on an image of one, and 1 stands for even odds."""
    vector = np.float32(1.4) * sum(THINGS[thing] for thing in things)
    return Features(vector, vector[None], np.ones(1, np.float32))


class World:
    """The first three images alone show the rare thing. Under a codebook, vectors are int8 as in a shard."""

    def __init__(self, size, codebook, dimensions=32, everywhere=None):
        random = np.random.default_rng(0)
        self.things = np.array([random.choice(COMMON, 3, replace=False) for _ in range(size)])
        self.things[:3, 1] = RARE
        if everywhere is not None:
            self.things[:, 0] = everywhere
        self.images = [image(things, seed) for seed, things in enumerate(self.things, 1)]
        raw = FeatureTable.of(self.images)
        self.projection, self.codebook = fitted(raw, dimensions) if codebook else Projection(), codebook
        self.stored = self.table = self.projection.project_table(raw)
        if codebook:
            scenes, regions = (np.rint(127 * part).astype(np.int8) for part in self.table[:2])
            self.stored = self.table._replace(global_embeddings=scenes, regions=regions, scale=1 / 127)
        self.hidden = []

    def negatives(self):
        return self.table.take(np.arange(min(256, self.table.rows))) if self.codebook else None

    def nearest(self, plan, limit):
        scores = scorer.score(plan.arrays, self.stored, np.arange(self.table.rows))
        keys = np.argsort(-scores, kind="stable")
        keys = keys[~np.isin(keys, self.hidden)][:limit]
        return Neighbours(keys, scores[keys], self.table.take(keys)) if len(keys) else None

    def parts(self, asked, kind, wanted=True):
        features = asked if isinstance(asked, Features) else words(*asked) if kind == "text" else image(asked)
        return projected_parts(SOURCES[kind], features, self.projection, wanted)

    def query(self, query, kind, verdicts=(), unwanted=None, texts=(), unwanted_texts=()):
        """The query is a list of things or an image. A verdict is (image, relevant) or (image, relevant, region)."""
        self.hidden = [key for key, *_ in verdicts]
        judged = [Judgement(self.table.row(key), *rest) for key, *rest in verdicts]
        parts = self.parts(query, kind) + (self.parts(unwanted, "boxes", wanted=False) if unwanted else [])
        for thing in (*texts, *unwanted_texts):
            parts += self.parts([thing], "text", wanted=thing in texts)
        return Query(parts, [judged] if judged else [])

    def confidences(self, *asked, **more):
        """Of every image."""
        query = self.query(*asked, **more)
        plan = ADAPTIVE.plan(query, context := context_for("adaptive", query, self))
        scores = scorer.score(plan.arrays, self.stored, np.arange(self.table.rows))
        return ADAPTIVE.confidence(query, context, plan, scores)

    def plan(self, *asked, **more):
        return plan_for("adaptive", self.query(*asked, **more), self)

    def best(self, *asked, limit=10, **more):
        return self.nearest(self.plan(*asked, **more), limit).keys

    def shows(self, thing, keys=slice(None)):
        return (self.things[keys] == thing).any(axis=-1)

    def verdicts(self, query, thing, limit=20):
        """A careful user's judgements of the first hits."""
        return [(key, bool(self.shows(thing, key))) for key in self.best(query, "whole", limit=limit)]
