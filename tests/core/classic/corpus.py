"""A collection in memory, searched as a shard would, and small builders of features."""

import numpy as np

from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Features, FeatureTable
from regionseek_core.methods.classic.methods import CLASSIC_METHODS
from regionseek_core.methods.method import Neighbours
from regionseek_core.methods.registry import SCORINGS
from regionseek_core.vectors import unit

METHODS = {method.name: method for method in CLASSIC_METHODS}


def image(regions, areas=None, global_embedding=None):
    regions = np.array(regions, np.float32).reshape(len(regions), -1)
    areas = np.full(len(regions), 1 / len(regions)) if areas is None else areas
    global_embedding = regions.mean(axis=0) if global_embedding is None else global_embedding
    return Features(np.array(global_embedding, np.float32), regions, np.array(areas, np.float32))


def deep_image(random, dimensions=128, around=0):
    """Unit vectors, and overlapping regions whose areas do not sum to 1."""
    count = random.integers(1, 25)
    vectors = unit((around + random.normal(size=(count + 1, dimensions))).astype(np.float32))
    return Features(vectors[0], vectors[1:], random.uniform(0.01, 0.6, count).astype(np.float32))


def scores(plan, table):
    return SCORINGS[plan.scoring].score(plan.arrays, table, np.arange(table.rows))


class MemoryCorpus:
    projection = Projection()

    def __init__(self, images):
        self.table = FeatureTable.of(images)
        self.hidden = []

    def negatives(self):
        return None

    def ranking(self, plan):
        keys = np.arange(self.table.rows)
        listed = np.isin(keys, [] if plan.shortlist is None else plan.shortlist)
        order = np.lexsort((-scores(plan, self.table), ~listed))
        return order[~np.isin(order, self.hidden)]

    def nearest(self, plan, limit):
        keys = self.ranking(plan)[:limit]
        return Neighbours(keys, scores(plan, self.table)[keys], self.table.take(keys)) if len(keys) else None

    def term_frequencies(self):
        return self.table.rows, np.trim_zeros((self.table.global_embeddings > 0).sum(axis=0), "b")
