"""Which region of each image best matches a vector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel, prefetch
from regionseek_core.features import FeatureTable, Floats, Ints
from regionseek_core.products import add_scaled, product

_AHEAD = 2  # rows; candidates lie far apart, and waiting for memory would take most of the time
_NEGLIGIBLE = 0.003  # of a blend


@kernel
def _best_products(vectors: Floats, stored: NDArray[Any], starts: Ints, rows: Ints) -> Floats:
    best = np.full((len(vectors), len(rows)), -np.inf, np.float32)
    for position, row in enumerate(rows):
        ahead = starts[rows[min(position + _AHEAD, len(rows) - 1)]] - starts[row]
        for region in range(starts[row], starts[row + 1]):
            prefetch(stored[min(ahead + region, len(stored) - 1)])  # a whole row at once would stall the core
            for part in range(len(vectors)):
                best[part, position] = max(best[part, position], product(vectors[part], stored[region]))
    return best


@kernel
def _row_products(vectors: Floats, stored: NDArray[Any], rows: Ints) -> Floats:
    products = np.empty((len(vectors), len(rows)), np.float32)
    for position, row in enumerate(rows):
        prefetch(stored[rows[min(position + 4 * _AHEAD, len(rows) - 1)]])
        for part in range(len(vectors)):
            products[part, position] = product(vectors[part], stored[row])
    return products


@kernel
def _best_matches(vectors: Floats, stored: NDArray[Any], starts: Ints, rows: Ints) -> tuple[Ints, Floats]:
    regions, best = np.zeros((len(rows), len(vectors)), np.int64), np.empty((len(rows), len(vectors)), np.float32)
    for position, row in enumerate(rows):
        for part in range(len(vectors)):
            best[position, part] = -np.inf
            for region in range(starts[row + 1] - starts[row]):
                found = product(vectors[part], stored[starts[row] + region])
                if found > best[position, part]:
                    regions[position, part], best[position, part] = region, found
    return regions, best


@kernel
def _pool(direction: Floats, stored: NDArray[Any], starts: Ints, scale: float, sharpness: float, out: Floats) -> None:
    room, blend = np.empty(np.diff(starts).max(), np.float32), np.empty_like(direction)
    for row in range(len(out)):
        own, logits = stored[starts[row] : starts[row + 1]], room[: starts[row + 1] - starts[row]]
        for region in range(len(own)):
            logits[region] = product(direction, own[region]) * scale
        blend[:], best = 0, logits.argmax()
        if np.isinf(sharpness):
            add_scaled(blend, scale, own[best])
        else:
            shares = np.exp(np.float32(sharpness) * (logits - logits[best]))
            shares /= shares.sum()
            for region, share in enumerate(shares):
                if share > _NEGLIGIBLE:
                    add_scaled(blend, share * scale, own[region])
        pooled = out[row]
        for axis in range(len(blend)):
            pooled[axis] = blend[axis]


def best_products(vectors: Floats, table: FeatureTable, rows: Ints) -> Floats:
    """(vectors, rows) each vector's greatest inner product with a region of the row."""
    return _best_products(vectors * np.float32(table.scale), table.regions, table.starts, rows)


def global_products(vectors: Floats, table: FeatureTable, rows: Ints) -> Floats:
    """(vectors, rows)"""
    return _row_products(vectors * np.float32(table.scale), table.global_embeddings, rows)


def matches(vectors: Floats, table: FeatureTable) -> Floats:
    """`best_products` over a whole table, by one matrix product, which is quicker for many vectors."""
    return np.maximum.reduceat(vectors * np.float32(table.scale) @ table.regions.T, table.starts[:-1], axis=1)


def best_matches(vectors: Floats, table: FeatureTable, rows: Ints) -> tuple[Ints, Floats]:
    """(rows, vectors) which of the row's regions has the greatest inner product with the vector, and that product."""
    return _best_matches(vectors * np.float32(table.scale), table.regions, table.starts, rows)


def pool_regions(direction: Floats, table: FeatureTable, sharpness: float, out: Floats) -> None:
    """Blend each row's regions by a softmax of their products with a direction, into the start of that row of `out`."""
    _pool(direction, table.regions, table.starts, table.scale, sharpness, out)
