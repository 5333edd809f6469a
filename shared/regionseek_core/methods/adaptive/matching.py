"""Which region of each image best matches a vector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel, prefetch
from regionseek_core.features import FeatureTable, Floats, Ints

_AHEAD = 2  # rows; candidates lie far apart, and waiting for memory would take most of the time
_NEGLIGIBLE = 0.003  # of a blend


@kernel
def _float_product(weights: Floats, stored: NDArray[Any]) -> np.float32:
    total = np.float32(0)
    for axis in range(len(stored)):
        total += weights[axis] * np.float32(stored[axis])
    return total


@kernel
def _best_products(vectors: Floats, stored: NDArray[Any], starts: Ints, rows: Ints) -> Floats:
    best = np.empty((len(vectors), len(rows)), np.float32)
    for position, row in enumerate(rows):
        ahead = rows[min(position + _AHEAD, len(rows) - 1)]
        prefetch(stored[starts[ahead] : starts[ahead + 1]])
        for part in range(len(vectors)):
            most = np.float32(-np.inf)
            for region in range(starts[row], starts[row + 1]):
                most = max(most, _float_product(vectors[part], stored[region]))
            best[part, position] = most
    return best


@kernel
def _row_products(vectors: Floats, stored: NDArray[Any], rows: Ints) -> Floats:
    products = np.empty((len(vectors), len(rows)), np.float32)
    for position, row in enumerate(rows):
        for part in range(len(vectors)):
            products[part, position] = _float_product(vectors[part], stored[row])
    return products


@kernel
def _best_places(products: Floats, starts: Ints) -> Ints:
    places = np.empty(len(starts) - 1, np.int64)
    for row in range(len(places)):
        places[row] = starts[row] + products[starts[row] : starts[row + 1]].argmax()
    return places


@kernel
def _softmax_means(logits: Floats, regions: Floats, starts: Ints) -> Floats:
    means = np.zeros((len(starts) - 1, regions.shape[1]), np.float32)
    for row in range(len(means)):
        shares = np.exp(logits[starts[row] : starts[row + 1]] - logits[starts[row] : starts[row + 1]].max())
        shares /= shares.sum()
        for place in np.flatnonzero(shares > _NEGLIGIBLE):
            mean, region, share = means[row], regions[starts[row] + place], shares[place]
            for axis in range(len(mean)):
                mean[axis] += share * region[axis]
    return means


def best_products(vectors: Floats, table: FeatureTable, rows: Ints) -> Floats:
    """(vectors, rows) each vector's greatest inner product with a region of the row."""
    return _best_products(vectors * np.float32(table.scale), table.regions, table.starts, rows)


def global_products(vectors: Floats, table: FeatureTable, rows: Ints) -> Floats:
    """(vectors, rows)"""
    return _row_products(vectors * np.float32(table.scale), table.global_embeddings, rows)


def matches(vectors: Floats, table: FeatureTable) -> Floats:
    """`best_products` over a whole float table, by one matrix product, which is quicker for many vectors."""
    return np.maximum.reduceat(vectors @ table.regions.T, table.starts[:-1], axis=1)


def best_regions(vector: Floats, table: FeatureTable) -> Ints:
    """Each row's region, counted through the table, with the greatest inner product."""
    return _best_places(table.regions @ vector, table.starts)


def pooled_regions(direction: Floats, table: FeatureTable, sharpness: float) -> Floats:
    """(rows, dimensions) each row's regions, blended by a softmax of their products with a direction."""
    if np.isinf(sharpness):
        return table.regions[best_regions(direction, table)]
    return _softmax_means(table.regions @ (direction * np.float32(sharpness)), table.regions, table.starts)
