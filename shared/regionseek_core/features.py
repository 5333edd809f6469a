"""Embeddings as arrays: one image's by field, one image's joined, and many images' as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel, stored_numbers, widened

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Arrays = dict[str, NDArray[Any]]
"""Named arrays: the form in which embeddings, query plans and codebooks are sent and stored."""

GLOBAL, REGIONS = "scene", "regions"
"""The names under which a vector field stores its global embedding and its (regions, width) region embeddings."""


@dataclass(frozen=True)
class Features:
    """The vectors of one image or query. With several vector fields, each vector holds them side by side."""

    global_embedding: Floats  # (global dimensions,)
    regions: Floats  # (regions, region dimensions); at least one
    areas: Floats  # (regions,) shares of the image

    def only(self, region: int) -> Features:
        """The same image, cut down to one of its regions."""
        return Features(self.global_embedding, self.regions[region : region + 1], self.areas[region : region + 1])


class Embedding(NamedTuple):
    """What a profile's encoders computed for an image or for part of a query, before any projection."""

    fields: dict[str, Arrays]  # by field name. A vector field has GLOBAL and REGIONS, and may have more.
    areas: Floats  # (regions,) shares of the image

    def features(self, fields: Sequence[str]) -> Features:
        """Join these vector fields."""
        global_embedding, regions = (
            np.concatenate([_single(self.fields[field][name]) for field in fields], axis=-1, dtype=np.float32)
            for name in (GLOBAL, REGIONS)
        )
        return Features(global_embedding, regions, self.areas)


def _single(array: NDArray[Any]) -> NDArray[Any]:
    """numpy widens half-precision floats several times as slowly."""
    return _widened(stored_numbers(array.ravel())).reshape(array.shape) if array.dtype == np.float16 else array


@kernel
def _widened(numbers: NDArray[Any]) -> Floats:
    singles = np.empty(len(numbers), np.float32)
    for place, number in enumerate(numbers):
        singles[place] = widened(number)
    return singles


class Runs(NamedTuple):
    """One array of each of several images, end to end. Image `i` owns `starts[i]` up to `starts[i + 1]`."""

    values: NDArray[Any]
    starts: Ints

    @classmethod
    def of(cls, arrays: Sequence[NDArray[Any]]) -> Runs:
        return cls(np.concatenate(arrays), np.array([0, *accumulate(map(len, arrays))]))


Gathered = dict[str, dict[str, Runs]]
"""The embeddings of at least one image, by field and by name. An array that one of them lacks is left out."""


def gathered(embeddings: Sequence[Embedding]) -> Gathered:
    def of(field: str) -> dict[str, Runs]:
        every = [embedding.fields[field] for embedding in embeddings]
        return {name: Runs.of([own[name] for own in every]) for name in set(every[0]).intersection(*every)}

    return {field: of(field) for field in embeddings[0].fields}


class FeatureTable(NamedTuple):
    """The features of many images. Row `r` owns regions `starts[r]` up to `starts[r + 1]`."""

    global_embeddings: NDArray[Any]  # (rows, global dimensions) float32, or int8 in a shard
    regions: NDArray[Any]  # (all regions, region dimensions) of the same type
    areas: Floats  # (all regions,)
    starts: Ints  # (rows + 1,)
    scale: float = 1.0  # a stored number times this is the feature's value

    @classmethod
    def of(cls, images: Sequence[Features]) -> FeatureTable:
        """Stack at least one image."""
        return cls(
            np.stack([image.global_embedding for image in images]),
            np.concatenate([image.regions for image in images]),
            np.concatenate([image.areas for image in images]),
            np.cumsum([0, *(len(image.areas) for image in images)], dtype=np.int64),
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> FeatureTable:
        return cls(arrays["global_embeddings"], arrays["regions"], arrays["areas"], arrays["starts"])

    def arrays(self) -> Arrays:
        """All but its scale."""
        return {name: value for name, value in self._asdict().items() if name != "scale"}

    @property
    def rows(self) -> int:
        return len(self.global_embeddings)

    def row(self, row: int) -> Features:
        span, scale = slice(self.starts[row], self.starts[row + 1]), np.float32(self.scale)
        return Features(self.global_embeddings[row] * scale, self.regions[span] * scale, self.areas[span])

    def as_floats(self) -> FeatureTable:
        scale = np.float32(self.scale)
        return FeatureTable(self.global_embeddings * scale, self.regions * scale, self.areas, self.starts)

    def as_int16(self) -> FeatureTable:
        """Of unit vectors: half the memory to read, and exact to four decimals."""
        most = np.iinfo(np.int16).max
        wholes, regions = (np.rint(each.clip(-1, 1) * most).astype(np.int16) for each in self.as_floats()[:2])
        return FeatureTable(wholes, regions, self.areas, self.starts, 1 / most)

    def columns(self, span: slice) -> FeatureTable:
        """One field of a table of joined vectors."""
        return self._replace(global_embeddings=self.global_embeddings[:, span], regions=self.regions[:, span])

    def first(self, count: int) -> FeatureTable:
        """At most so many rows from the start, without copying them."""
        starts = self.starts[: count + 1]
        end = starts[-1]
        return FeatureTable(self.global_embeddings[:count], self.regions[:end], self.areas[:end], starts, self.scale)

    def take(self, rows: Ints) -> FeatureTable:
        starts, chosen = take_runs(self.starts, rows)
        return FeatureTable(self.global_embeddings[rows], self.regions[chosen], self.areas[chosen], starts, self.scale)


def take_runs(starts: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """For a flat array cut into runs at `starts`: the starts of the chosen runs alone, and their entries' places."""
    counts = starts[runs + 1] - starts[runs]
    taken = starts_of(counts)
    return taken, np.repeat(starts[runs] - taken[:-1], counts) + np.arange(taken[-1])


def starts_of(counts: Ints) -> Ints:
    starts = np.zeros(len(counts) + 1, np.int64)
    np.add.accumulate(counts, out=starts[1:])
    return starts


def grouped(**groups: Arrays) -> Arrays:
    return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}


def within[Part](arrays: Mapping[str, Part], group: str) -> dict[str, Part]:
    prefix = f"{group}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
