"""The scoring function that every adaptive search comes down to."""

from typing import NamedTuple

import numpy as np

from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.methods.adaptive.matching import best_products, best_regions, global_products
from regionseek_core.methods.method import Matches, QueryPlan

NAME = "adaptive"
STRICTNESS = np.float32(3)  # per unit of score: the worse a part is matched, the more it counts
LIFT = 10.0  # what the query as given adds, per unit of cosine above its floor
PENALTY, TOLERATED = 1.0, 0.2  # per unit of cosine to an unwanted thing, above this cosine

_LEAST_PROBED = 0.1  # of the longest vector; a shorter one seldom decides which images come first


class Scorer(NamedTuple):
    """The score is the product of the global embeddings, plus the soft minimum of each part's best region product."""

    global_embedding: Floats
    parts: Floats  # (parts, dimensions)
    shares: Floats  # (parts,) in the soft minimum; they sum to 1
    strictness: np.float32  # of the soft minimum; 0 gives the mean
    answers: Ints  # the query part that each of `parts` stands for
    offsets: Floats | None = None  # (parts,) added to their products
    # The query before expansion, as parts or as a whole. Matching it above the floor lifts an image over the rest.
    given_parts: Floats | None = None
    given_global: Floats | None = None
    floors: Floats | None = None  # one for each given vector
    unwanted: Floats | None = None

    def score(self, table: FeatureTable, rows: Ints) -> Floats:
        count, total = len(self.parts), np.zeros(len(rows), np.float32)
        vectors = [each for each in (self.parts, self.given_parts, self.unwanted) if each is not None]
        products = best_products(np.concatenate(vectors), table, rows)
        if self.unwanted is not None:
            total -= PENALTY * np.maximum(products[-len(self.unwanted) :].max(axis=0) - TOLERATED, 0)
        if self.global_embedding.any():
            total += global_products(self.global_embedding[None], table, rows)[0]
        found = products[:count] if self.offsets is None else products[:count] + self.offsets[:, None]
        if self.floors is not None and self.given_global is not None:
            total += LIFT * np.maximum(global_products(self.given_global[None], table, rows)[0] - self.floors, 0)
        elif self.floors is not None:
            found += LIFT * np.maximum(products[count : 2 * count] - self.floors[:, None], 0)
        return total + self._soft_minimum(found)

    def plan(self, weights: Floats) -> QueryPlan:
        arrays = {name: np.asarray(value) for name, value in self._asdict().items() if value is not None}
        lengths, global_length = np.linalg.norm(self.parts, axis=1), np.linalg.norm(self.global_embedding)
        least = _LEAST_PROBED * max(lengths.max(initial=0), global_length)
        joint = self.parts if len(self.parts) > 1 else None
        probes = [*(self.parts[lengths >= least] if joint is None else ())]
        global_embeddings = [self.global_embedding] if global_length >= least else []
        if self.given_parts is not None:
            probes.extend(self.given_parts)
        if self.given_global is not None:
            global_embeddings.append(self.given_global)
        region_probes, global_probes = (np.stack(each) if each else None for each in (probes, global_embeddings))
        return QueryPlan(NAME, arrays, weights, region_probes, global_probes, joint)

    def _soft_minimum(self, found: Floats) -> Floats:
        if len(found) < 2 or not self.strictness:
            return (self.shares[:, None] * found).sum(axis=0)
        worst = found.min(axis=0)
        spread = (self.shares[:, None] * np.exp(self.strictness * (worst - found))).sum(axis=0)
        return worst - np.log(spread) / self.strictness


def score(arrays: Arrays, table: FeatureTable, rows: Ints) -> Floats:
    return Scorer._make(map(arrays.get, Scorer._fields)).score(table, rows)


def explain(arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches:
    """Each part's best region, with their cosine."""
    vectors, answers, hits = arrays["parts"], arrays["answers"], table.take(rows)
    hits = hits._replace(regions=hits.regions.astype(np.float32))
    regions = np.stack([best_regions(vector, hits) for vector in vectors], axis=1)
    lengths = np.maximum(np.linalg.norm(vectors, axis=1), np.float32(1e-12))
    cosines = (hits.regions[regions] * vectors).sum(axis=2) * np.float32(table.scale) / lengths
    positions = np.repeat(np.arange(len(rows)), len(vectors))
    return Matches(positions, np.tile(answers, len(rows)), (regions - hits.starts[:-1, None]).ravel(), cosines.ravel())
