"""Regions made of a vision transformer's patch tokens. A pooling is a (regions, patches) matrix of shares."""

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats, Ints
from regionseek_core.vectors import spherical_kmeans, unit

_ITERATIONS = 3
_SAME_THING = 0.6  # the cosine above which two touching regions are parts of one thing
_KINSHIP = 10.0  # per unit of cosine: how sharply a patch sides with the patches that resemble it


def patch_grid(picture: Image, patches: int) -> tuple[int, int]:
    """Rows and columns of about that many patches that keep the picture's shape."""
    rows = min(max(round((patches * picture.height / picture.width) ** 0.5), 1), patches)
    return rows, max(round(patches / rows), 1)


def cluster(tokens: Floats, count: int) -> Floats:
    """Cosine k-means from farthest-first seeds, which give a small, distinct thing a region of its own."""
    points = unit(tokens)
    seeds = [int(np.argmax(tokens @ tokens.mean(axis=0)))]
    nearest = points @ points[seeds[0]]
    for _ in range(count - 1):
        seeds.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, points @ points[seeds[-1]])
    labels = spherical_kmeans(points, points[seeds], _ITERATIONS)
    return (labels == np.unique(labels)[:, None]).astype(np.float32)


def coverage(boxes: Floats, rows: int, columns: int) -> Floats:
    """(boxes, rows, columns) the share of each patch that a box covers."""
    return _overlap(boxes[:, 1], boxes[:, 3], rows)[:, :, None] * _overlap(boxes[:, 0], boxes[:, 2], columns)[:, None]


def resampled(shares: Floats, rows: int, columns: int) -> Floats:
    """Lay (regions, any rows, any columns) shares over another grid of the same picture, by area."""

    def taps(source: int, cells: int) -> Floats:
        edges = np.linspace(0, 1, cells + 1, dtype=np.float32)
        return _overlap(edges[:-1], edges[1:], source) * np.float32(cells / source)

    return taps(shares.shape[1], rows) @ shares @ taps(shares.shape[2], columns).T


def _overlap(low: Floats, high: Floats, cells: int) -> Floats:
    """(spans, cells) the share of each cell along an axis that each span covers."""
    edges = np.arange(cells, dtype=np.float32)
    return np.clip(np.minimum(high[:, None] * cells, edges + 1) - np.maximum(low[:, None] * cells, edges), 0, 1)


def foreground(tokens: Floats, covered: Floats) -> Floats:
    """Discount the patches in each box that resemble those outside it. Tokens are of unit length."""
    kinship = np.exp(_KINSHIP * (tokens @ tokens.T - 1))
    inside = covered / covered.max(axis=1, keepdims=True)
    return unit(inside * (inside @ kinship / kinship.sum(axis=0)) ** 2)


def centrality(members: Floats) -> Floats:
    """For (regions, rows, columns) masks: high for regions near the middle of the picture, and a little for size."""
    down, across = (np.exp(-1.5 * np.linspace(-1, 1, cells, dtype=np.float32) ** 2) for cells in members.shape[1:])
    return members @ across @ down / members.sum(axis=(1, 2)) ** 0.7


def extents(members: Floats, vectors: Floats) -> NDArray[np.bool_]:
    """Grow each of the (regions, rows, columns) masks from a part, such as a wheel, to the whole thing."""
    return largest_pieces(members.argmax(axis=0), vectors @ vectors.T > _SAME_THING)


@kernel
def largest_pieces(labels: Ints, alike: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each region, the connected piece of the regions like it that holds most of its own patches."""
    rows, columns = labels.shape
    masks = np.zeros((len(alike), rows, columns), np.bool_)
    for region in range(len(alike)):
        seen, most = np.zeros((rows, columns), np.bool_), 0
        for start in np.ndindex(rows, columns):
            if labels[start] != region or seen[start]:
                continue
            piece, own, seen[start] = [start], 0, True
            for row, column in piece:
                own += labels[row, column] == region
                for y, x in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
                    if 0 <= y < rows and 0 <= x < columns and not seen[y, x] and alike[region, labels[y, x]]:
                        seen[y, x] = True
                        piece.append((y, x))
            if own > most:
                masks[region], most = False, own
                for cell in piece:
                    masks[region][cell] = True
    return masks
