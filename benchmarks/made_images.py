"""Synthetic embeddings for any number of images, made from those of real ones. It needs a deep profile.

A made image follows a real one, its template, region for region. Each of its vectors is a random point in the
neighbourhood of the template's: the mean of its 32 nearest vectors in other images, plus a Gaussian blend of how four
of those differ from that mean. So made images spread as real ones do, and none is a near-copy of another.

Only the global and region embeddings are made in this way. Other arrays, such as keypoints, repeat the template's.
"""

import math
from collections.abc import Sequence

import faiss
import numpy as np
from real_images import Template

from regionseek_core.codebook.codebook import Codebook
from regionseek_core.compiled import kernel
from regionseek_core.features import GLOBAL, REGIONS, FeatureTable, take_runs
from regionseek_core.profiles.profile import Profile
from regionseek_core.vectors import unit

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
        return _blend(self.means, self.vectors, own, chosen, weights)


class Maker:
    def __init__(self, profile: Profile, templates: Sequence[Template]) -> None:
        self.profile, self._templates = profile, templates
        self._real = real = FeatureTable.of([profile.features(each.embedding) for each in templates])
        rows = np.arange(real.rows)
        self._regions = _Neighbourhoods(real.regions, np.repeat(rows, np.diff(real.starts)))
        self._globals = _Neighbourhoods(real.global_embeddings, rows)
        self._fields = Codebook(profile.shapes).projection.columns

    def template_of(self, number: int) -> int:
        return number % len(self._templates)

    def make(self, first: int, count: int) -> list[Template]:
        """The images with these numbers. The fields' vectors are drawn together, and then normalised one by one."""
        random, rows = np.random.default_rng(first), self.template_of(np.arange(first, first + count))
        starts, regions = take_runs(self._real.starts, rows)
        drawn = {GLOBAL: self._globals.draw(rows, random), REGIONS: self._regions.draw(regions, random)}
        by_field = {
            field: {name: unit(vectors[:, columns.raw]) for name, vectors in drawn.items()}
            for field, columns in self._fields.items()
        }
        made = []
        for place, row in enumerate(rows):
            template, span = self._templates[row], slice(starts[place], starts[place + 1])
            fields = dict(template.embedding.fields)
            for field, own in by_field.items():
                fields[field] = fields[field] | {GLOBAL: own[GLOBAL][place], REGIONS: own[REGIONS][span]}
            made.append(template._replace(embedding=template.embedding._replace(fields=fields)))
        return made
