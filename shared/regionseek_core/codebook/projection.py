"""The projection under which a collection's deep embeddings are compared, learned from a sample without labels.

Each field has its own: centring, PCA and partial whitening. It is linear up to the final scaling, so it treats a rare
thing as it does a common one. The fields' results are laid side by side.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import numpy as np

from regionseek_core.features import Arrays, Features, FeatureTable, Floats
from regionseek_core.vectors import unit

Level = Literal["region", "global"]
WHITENING = {"region": 0.3, "global": 0.0}  # the share of each axis's spread that is divided out, as an exponent

_SAMPLE = 32_768


class Projected(NamedTuple):
    """How one field of unit-length embeddings is projected."""

    width: int  # of the encoder's embeddings
    dimensions: int  # after the projection; an even number
    weight: float = 1.0  # its share of an inner product, against the profile's other fields


def _fit(level: Level, vectors: Floats, shape: Projected) -> Arrays:
    vectors = vectors[np.random.default_rng(0).permutation(len(vectors))[:_SAMPLE]]
    mean = vectors.mean(axis=0)
    centred = vectors - mean
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    variances = variances[::-1][: shape.dimensions]
    axes = np.ascontiguousarray(axes[:, ::-1][:, : shape.dimensions], np.float32)
    # The floor keeps axes that the sample does not span from being blown up.
    spreads = np.sqrt(np.maximum(variances / max(variances[0], 1e-12), 1e-3))
    gains = (spreads ** -WHITENING[level]).astype(np.float32)
    gains /= max(np.linalg.norm(centred @ axes * gains, axis=1).mean(), 1e-12)  # so that weights keep their scale
    return {f"{level}_mean": mean, f"{level}_axes": axes, f"{level}_gains": gains}


@dataclass(frozen=True)
class FieldProjection:
    """Centre, project and scale to unit length. With no arrays, embeddings stay as they are."""

    arrays: Arrays = field(default_factory=dict)

    @classmethod
    def fit(cls, sample: FeatureTable, shape: Projected) -> FieldProjection:
        return cls(_fit("region", sample.regions, shape) | _fit("global", sample.global_embeddings, shape))

    def project(self, vectors: Floats, level: Level) -> Floats:
        if not self.arrays:
            return vectors
        mean, axes, gains = (self.arrays[f"{level}_{name}"] for name in ("mean", "axes", "gains"))
        return unit((vectors - mean) @ axes * gains)

    def restore(self, points: Floats, level: Level) -> Floats:
        if not self.arrays:
            return points
        unscaled = np.divide(points, self.arrays[f"{level}_gains"], dtype=np.float32)
        return self.arrays[f"{level}_mean"] + unscaled @ self.arrays[f"{level}_axes"].T

    def project_weights(self, weights: Floats, level: Level) -> Floats:
        if not self.arrays:
            return weights
        return np.divide(weights @ self.arrays[f"{level}_axes"], self.arrays[f"{level}_gains"], dtype=np.float32)

    def restore_weights(self, weights: Floats, level: Level) -> Floats:
        return weights * self.arrays[f"{level}_gains"] @ self.arrays[f"{level}_axes"].T if self.arrays else weights


class Columns(NamedTuple):
    """Where one field lies in joined vectors."""

    raw: slice
    projected: slice
    length: np.float32  # of its projected part, so that a joined vector has unit length


class Projection:
    """Projects joined vectors, each field by its own. With no fields, as for a classic profile, it changes nothing."""

    def __init__(
        self, shapes: Mapping[str, Projected] | None = None, learned: Mapping[str, FieldProjection] | None = None
    ) -> None:
        shapes, self.is_learned = shapes or {}, bool(learned)
        self.fields = learned or dict.fromkeys(shapes, FieldProjection())
        raw = _spans([shape.width for shape in shapes.values()])
        projected = _spans([shape.dimensions for shape in shapes.values()]) if learned else raw
        total = sum(shape.weight for shape in shapes.values())
        self.columns = {
            name: Columns(before, after, np.float32((shape.weight / total) ** 0.5))
            for (name, shape), before, after in zip(shapes.items(), raw, projected, strict=True)
        }

    @classmethod
    def fit(cls, sample: FeatureTable, shapes: Mapping[str, Projected]) -> Projection:
        raw = cls(shapes).columns
        return cls(shapes, {name: FieldProjection.fit(sample.columns(raw[name].raw), shapes[name]) for name in shapes})

    def project(self, features: Features) -> Features:
        global_embedding = self._project(features.global_embedding, "global")
        return Features(global_embedding, self.project_regions(features.regions), features.areas)

    def project_regions(self, regions: Floats) -> Floats:
        return self._project(regions, "region")

    def project_table(self, table: FeatureTable) -> FeatureTable:
        global_embeddings = self._project(table.global_embeddings, "global")
        return table._replace(global_embeddings=global_embeddings, regions=self.project_regions(table.regions))

    def project_words(self, words: Features) -> Features:
        """Words lie far from every image, so they are a direction among images, and centring would swamp them."""
        global_embedding = self.project_weights(words.global_embedding, "global")
        return Features(unit(global_embedding), unit(self.project_weights(words.regions, "region")), words.areas)

    def restore_regions(self, points: Floats) -> Floats:
        """Unprojected region embeddings that project near these points, and so outlast this projection."""
        return self._joined(points, lambda own, at: own.restore(points[..., at.projected] / at.length, "region"))

    def project_weights(self, weights: Floats, level: Level) -> Floats:
        """Turn linear functions of unprojected embeddings into functions of projected ones."""
        return self._joined(weights, lambda own, at: own.project_weights(weights[..., at.raw], level) / at.length)

    def restore_weights(self, weights: Floats, level: Level) -> Floats:
        """The inverse of `project_weights`, to a form that outlasts this projection."""
        return self._joined(weights, lambda own, at: own.restore_weights(weights[..., at.projected], level) * at.length)

    def at_centre(self, weights: Floats, level: Level) -> Floats:
        """What linear functions of unprojected embeddings give at this projection's origin."""
        if not self.is_learned:
            return np.zeros(weights.shape[:-1], np.float32)
        return weights @ np.concatenate([own.arrays[f"{level}_mean"] for own in self.fields.values()])

    def _project(self, vectors: Floats, level: Level) -> Floats:
        return self._joined(vectors, lambda own, at: own.project(vectors[..., at.raw], level) * at.length)

    def _joined(self, vectors: Floats, part: Callable[[FieldProjection, Columns], Floats]) -> Floats:
        parts = [part(self.fields[name], columns) for name, columns in self.columns.items()]
        return np.concatenate(parts, axis=-1) if parts else vectors


def _spans(widths: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *accumulate(widths)])]
