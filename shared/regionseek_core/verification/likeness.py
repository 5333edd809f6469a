"""How alike a query and its candidates look, from their embeddings as stored, which no codebook has blurred."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Floats
from regionseek_core.vectors import unit
from regionseek_core.verification.everyday import everyday
from regionseek_core.verification.windows import MIDDLE, WHOLE

_WINDOW_FOCUS, _REGION_FOCUS = 0.07, 0.1  # temperatures, of cosines


class Likeness(NamedTuple):
    scores: Floats  # (candidates,) on the scale of a cosine
    between: Floats  # (candidates, candidates) cosines of the parts in which they resemble the query
    commonness: float | None = None  # of the query's subject, where that is known


def stacked(arrays: Sequence[NDArray[Any]]) -> Floats:
    """(images, most vectors, width) from each image's vectors. One with fewer repeats some."""
    most = max(map(len, arrays))
    stack = np.stack([each if len(each) == most else np.resize(each, (most, each.shape[1])) for each in arrays])
    # OpenCV widens half-precision floats several times as fast as numpy.
    return np.reshape(cv2.add(stack.reshape(-1, stack.shape[2]), 0.0, dtype=cv2.CV_32F), stack.shape)


def probes_of(windows: Floats, subject: Floats | None) -> Floats:
    """What stands for a query's thing: its whole, its middle and its main region."""
    return windows[[WHOLE, MIDDLE]] if subject is None else np.vstack([windows[[WHOLE, MIDDLE]], subject])


def by_windows(windows: Floats, others: Floats, subject: Floats | None, regions: Floats | None) -> Likeness:
    """Part against whole, for the windows and main region of a query, and the windows and regions of each candidate.

    Each probe takes its best view of a candidate, and each of the query's smaller windows its best window.
    """
    probes = probes_of(windows, subject)
    views = [others] if regions is None else [others, regions]
    cosines = [_products(each, probes) for each in views]  # (candidates, views, probes)
    weights = [np.exp(each.mean(axis=2) / _WINDOW_FOCUS) for each in cosines]
    focus = unit(np.sum([(each[:, None] @ view)[:, 0] for each, view in zip(weights, views, strict=True)], axis=0))
    gist = unit(probes.sum(axis=0))
    best_views = np.concatenate(cosines, axis=1).max(axis=1).mean(axis=1)
    best_windows = _products(others, windows[WHOLE + 1 :]).max(axis=1).mean(axis=1)
    return Likeness((best_views + best_windows + focus @ gist) / 3, focus @ focus.T, everyday().commonness(probes))


def by_regions(regions: Floats, areas: Floats, others: Floats, wholes: Floats | None) -> Likeness:
    """The main region's best match, every region's best by area, and the global embeddings' cosines, if any."""
    cosines = _products(others, regions)
    best = cosines.max(axis=1)
    scores = best[:, 0] + best @ (areas / max(areas.sum(), 1e-12)) + (best[:, 0] if wholes is None else wholes)
    focus = unit((np.exp(cosines[:, None, :, 0] / _REGION_FOCUS) @ others)[:, 0])
    return Likeness(scores / 3, focus @ focus.T)


def best_cosines(vector: Floats, others: Floats) -> Floats:
    return _products(others, vector[None]).max(axis=(1, 2))


def _products(stack: Floats, vectors: Floats) -> Floats:
    return (stack.reshape(-1, stack.shape[2]) @ vectors.T).reshape(*stack.shape[:2], len(vectors))
