"""Synthetic embeddings for any number of images, made from those of real ones. It needs a deep profile.

A made image follows a real one, its template, region for region. Each of its vectors is a random point in the
neighbourhood of the template's: the mean of its 32 nearest vectors in other images, plus a Gaussian blend of how four
of those differ from that mean. So made images spread as real ones do, and none is a near-copy of another. Its windows
are the same blend as its global embedding.

It has its template's keypoint frames and sketch, but new codes. Each code is drawn near a random one of 65,536 real
codes: every bit comes from one of four of that code's 16 nearest in other images.

An image depends only on its number and on the templates.
"""

import math
from collections.abc import Sequence
from typing import Any

import faiss
import numpy as np
from real_images import Template

from regionseek_core.codebook.codebook import Codebook
from regionseek_core.compiled import kernel
from regionseek_core.features import GLOBAL, REGIONS, FeatureTable, starts_of, take_runs
from regionseek_core.keypoints.stored import KEYPOINTS
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import profile_named
from regionseek_core.vectors import unit
from regionseek_core.verification.windows import WINDOWS, pack

NEIGHBOURS, BLENDED = 32, 4
REAL_CODES, CODE_NEIGHBOURS = 65_536, 16


@kernel
def _choices(seeds, starts):
    """For each vector of each image, which neighbours it blends, and their weights."""
    places, weights = np.empty((starts[-1], BLENDED), np.int64), np.empty((starts[-1], BLENDED), np.float32)
    for image, seed in enumerate(seeds):
        np.random.seed(seed)
        for row in range(starts[image], starts[image + 1]):
            for place in range(BLENDED):
                places[row, place] = np.random.randint(NEIGHBOURS)
                weights[row, place] = np.random.standard_normal() / math.sqrt(BLENDED)
    return places, weights


@kernel
def _blend(means, vectors, own, chosen, weights):
    made = np.empty((len(own), vectors.shape[1]), np.float32)
    for row in range(len(own)):
        out, mean, rest = made[row], means[own[row]], np.float32(1 - weights[row].sum())
        for axis in range(len(out)):
            out[axis] = rest * mean[axis]
        for place in range(BLENDED):
            vector, weight = vectors[chosen[row, place]], weights[row, place]
            for axis in range(len(out)):
                out[axis] += weight * vector[axis]
    return made


@kernel
def _means(vectors, near):
    means = np.zeros(vectors.shape, np.float32)
    for row in range(len(near)):
        for other in near[row]:
            mean, vector = means[row], vectors[other]
            for axis in range(len(mean)):
                mean[axis] += vector[axis] / np.float32(near.shape[1])
    return means


@kernel
def _crossed(codes, near, draws):
    """`draws` has nine random words for each new code: one picks its four parents, and the others pick its bits."""
    made = np.empty((len(draws), codes.shape[1]), np.uint64)
    for row in range(len(draws)):
        pick = np.int64(draws[row, 8] >> np.uint64(1))
        parents, count = near[(pick >> 32) % len(near)], near.shape[1]
        a, b = codes[parents[(pick & 255) % count]], codes[parents[(pick >> 8 & 255) % count]]
        c, d = codes[parents[(pick >> 16 & 255) % count]], codes[parents[(pick >> 24 & 255) % count]]
        for word in range(codes.shape[1]):
            one, two = draws[row, word], draws[row, 4 + word]
            made[row, word] = (a[word] & one | b[word] & ~one) & two | (c[word] & one | d[word] & ~one) & ~two
    return made


def _in_other_images(found: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    others_first = np.argsort(owners[found] == owners[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, others_first[:, :count], axis=1)


def _nearest(vectors: np.ndarray, owners: np.ndarray) -> np.ndarray:
    some = vectors[:: max(1, len(vectors) // 20_000)]
    axes = np.linalg.eigh(np.cov(some.T))[1][:, -64:].astype(np.float32)
    reduced = vectors @ axes
    index = faiss.index_factory(axes.shape[1], f"IVF{int(math.sqrt(len(vectors)) / 2)},Flat")
    index.train(reduced[:: max(1, len(vectors) // 20_000)].copy())
    index.add(reduced)
    index.nprobe = 4
    return _in_other_images(index.search(reduced, 2 * NEIGHBOURS)[1], owners, NEIGHBOURS)


class _Neighbourhoods:
    def __init__(self, vectors: np.ndarray, near: np.ndarray) -> None:
        self._vectors, self._near, self._means = vectors, near, _means(vectors, near)

    def draw(self, own: np.ndarray, places: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return _blend(self._means, self._vectors, own, self._near[own[:, None], places], weights)


class _Codes:
    def __init__(self, images: Sequence[np.ndarray]) -> None:
        owners = np.repeat(np.arange(len(images)), [*map(len, images)])
        chosen = np.random.default_rng(0).permutation(len(owners))[:REAL_CODES]
        self._codes = np.concatenate(images)[chosen]
        found = faiss.knn_hamming(self._codes.view(np.uint8), self._codes.view(np.uint8), 2 * CODE_NEIGHBOURS)[1]
        self._near = _in_other_images(found, owners[chosen], CODE_NEIGHBOURS)

    def draw(self, seed: int, count: int) -> np.ndarray:
        return _crossed(self._codes, self._near, np.random.SFC64(seed).random_raw((count, 9)))


class Maker:
    def __init__(self, profile: Profile, templates: Sequence[Template]) -> None:
        self.profile, self.templates = profile, templates
        real = FeatureTable.of([profile.features(each.embedding) for each in templates])
        rows, stored = np.arange(real.rows), [each.embedding.fields for each in templates]
        self._starts, alike = real.starts, _nearest(real.global_embeddings, rows)
        self._regions = _Neighbourhoods(real.regions, _nearest(real.regions, np.repeat(rows, np.diff(real.starts))))
        self._globals = _Neighbourhoods(real.global_embeddings, alike)
        self._windows = {
            field: _Neighbourhoods(np.stack([each[field][WINDOWS].ravel() for each in stored]), alike)
            for field, arrays in stored[0].items()
            if WINDOWS in arrays
        }
        self._codes = _Codes([each[KEYPOINTS]["codes"] for each in stored]) if KEYPOINTS in stored[0] else None
        self._fields = Codebook(profile.shapes).projection.columns

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"profile": self.profile.name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, profile=profile_named(state["profile"]))

    def template_of(self, number: int) -> int:
        return number % len(self.templates)

    def make(self, first: int, count: int) -> list[Template]:
        return self.make_each(np.arange(first, first + count))

    def make_each(self, numbers: np.ndarray) -> list[Template]:
        """The images with these numbers. The fields' vectors are drawn together, and then normalised one by one."""
        rows = self.template_of(numbers)
        starts, regions = take_runs(self._starts, rows)
        whole = _choices(2 * numbers, starts_of(np.ones_like(rows)))
        drawn = {
            GLOBAL: self._globals.draw(rows, *whole),
            REGIONS: self._regions.draw(regions, *_choices(2 * numbers + 1, starts)),
        }
        by_field = {
            field: {name: unit(vectors[:, columns.raw]) for name, vectors in drawn.items()}
            for field, columns in self._fields.items()
        }
        windows = {field: own.draw(rows, *whole) for field, own in self._windows.items()}
        made = []
        for place, row in enumerate(rows):
            template, span = self.templates[row], slice(starts[place], starts[place + 1])
            fields = dict(template.embedding.fields)
            for field, own in by_field.items():
                fields[field] = fields[field] | {GLOBAL: own[GLOBAL][place], REGIONS: own[REGIONS][span]}
            for field, own in windows.items():
                fields[field][WINDOWS] = pack(own[place].reshape(fields[field][WINDOWS].shape))
            if self._codes:
                codes = self._codes.draw(int(numbers[place]), len(fields[KEYPOINTS]["codes"]))
                fields[KEYPOINTS] = fields[KEYPOINTS] | {"codes": codes}
            made.append(template._replace(embedding=template.embedding._replace(fields=fields)))
        return made
