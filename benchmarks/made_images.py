"""As many images' features as are wanted, made from those of real ones.

A made image follows a real one, its template, region for region. Each of its vectors is a random point in the
neighbourhood of the template's: the mean of its 32 nearest vectors in other images, plus a Gaussian blend of how four
of those differ from that mean. So made images spread as real ones do, and none is a near-copy of another.
"""

import math

import faiss
import numpy as np

from regionseek_core.vectors import unit
from regionseek_core.compiled import kernel
from regionseek_core.features import FeatureTable

NEIGHBOURS, BLENDED = 32, 4


@kernel
def _blend(means, vectors, own, chosen, weights):
    made = np.empty((len(own), vectors.shape[1]), np.float32)
    for row in range(len(own)):
        out, mean, rest = made[row], means[own[row]], 1 - weights[row].sum()
        for axis in range(len(out)):
            out[axis] = rest * mean[axis]
        for place in range(BLENDED):
            vector, weight = vectors[chosen[row, place]], weights[row, place]
            for axis in range(len(out)):
                out[axis] += weight * vector[axis]
    return made


class _Neighbourhoods:
    def __init__(self, vectors: np.ndarray, owners: np.ndarray) -> None:
        index = faiss.index_factory(vectors.shape[1], f"PCA64,IVF{int(math.sqrt(len(vectors)) / 2)},Flat")
        index.train(vectors[:: max(1, len(vectors) // 20_000)].copy())
        index.add(vectors)
        faiss.extract_index_ivf(index).nprobe = 4
        found = index.search(vectors, 2 * NEIGHBOURS)[1]
        others_first = np.argsort(owners[found] == owners[:, None], axis=1, kind="stable")
        self.vectors, self.near = vectors, np.take_along_axis(found, others_first[:, :NEIGHBOURS], axis=1)
        self.means = sum(vectors[column] for column in self.near.T) / NEIGHBOURS

    def draw(self, own: np.ndarray, random: np.random.Generator) -> np.ndarray:
        chosen = self.near[own[:, None], random.integers(NEIGHBOURS, size=(len(own), BLENDED))]
        weights = random.standard_normal((len(own), BLENDED), np.float32) / np.float32(math.sqrt(BLENDED))
        return unit(_blend(self.means, self.vectors, own, chosen, weights))


class Maker:
    def __init__(self, real: FeatureTable) -> None:
        self._real, rows = real, np.arange(real.rows)
        self._regions = _Neighbourhoods(real.regions, np.repeat(rows, np.diff(real.starts)))
        self._scenes = _Neighbourhoods(real.global_embeddings, rows)

    def templates(self, first: int, count: int) -> np.ndarray:
        return np.arange(first, first + count) % self._real.rows

    def make(self, first: int, count: int) -> FeatureTable:
        random, templates = np.random.default_rng(first), self.templates(first, count)
        numbered = self._real._replace(regions=np.arange(len(self._real.regions))).take(templates)
        return numbered._replace(
            scenes=self._scenes.draw(templates, random), regions=self._regions.draw(numbered.regions, random)
        )
