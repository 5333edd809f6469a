"""How alike a query and its candidates look, from their embeddings as stored, which no codebook has blurred."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel, stored_numbers, widened
from regionseek_core.features import Floats, Ints, Runs
from regionseek_core.products import add_scaled, product, products
from regionseek_core.vectors import unit
from regionseek_core.verification.everyday import everyday
from regionseek_core.verification.windows import MIDDLE, WHOLE

_WINDOW_FOCUS, _REGION_FOCUS = 0.07, 0.1  # temperatures, of cosines


class Likeness(NamedTuple):
    scores: Floats  # (candidates,) on the scale of a cosine
    between: Floats  # (candidates, candidates) cosines of the parts in which they resemble the query
    commonness: float | None = None  # of the query's subject, where that is known


class Views(NamedTuple):
    """Each candidate's windows or regions, as stored."""

    vectors: Runs
    mean: Floats | None = None  # if given, they are compared in the form that `Everyday.particular` gives them

    def compared(self, queries: Floats, leading: int = 0, temperature: float = 1.0) -> tuple[Floats, Floats]:
        """(candidates, queries) best cosines, and (candidates, width) sums of each candidate's views.

        In a sum, a view has the softmax weight of its mean cosine with the `leading` queries, without the divisor.
        """
        width = queries.shape[1]
        mean = np.zeros(width, np.float32) if self.mean is None else self.mean
        contexts = everyday().contexts if self.mean is not None else np.empty((0, width), np.float32)
        stored = stored_numbers(self.vectors.values)
        return _compared(stored, self.vectors.starts, mean, contexts, queries, leading, temperature)


def probes_of(windows: Floats, subject: Floats | None) -> Floats:
    """What stands for a query's thing: its whole, its middle and its main region."""
    return windows[[WHOLE, MIDDLE]] if subject is None else np.vstack([windows[[WHOLE, MIDDLE]], subject])


def by_windows(probes: Floats, windows: Floats, others: Views, regions: Views | None, commonness: float) -> Likeness:
    """Part against whole, for the probes and windows of a query, and the windows and regions of each candidate.

    Each probe takes its best view of a candidate, and each of the query's smaller windows its best window.
    """
    best, focus = others.compared(np.concatenate([probes, windows[WHOLE + 1 :]]), len(probes), _WINDOW_FOCUS)
    best_views, best_windows = best[:, : len(probes)], best[:, len(probes) :]
    if regions is not None:
        best_regions, more = regions.compared(probes, len(probes), _WINDOW_FOCUS)
        best_views, focus = np.maximum(best_views, best_regions), focus + more
    focus, gist = unit(focus), unit(probes.sum(axis=0))
    scores = best_views.sum(axis=1) / len(probes) + best_windows.sum(axis=1) / best_windows.shape[1] + focus @ gist
    return Likeness(scores / 3, focus @ focus.T, commonness)


def by_regions(regions: Floats, areas: Floats, others: Views, wholes: Floats | None) -> Likeness:
    """The main region's best match, every region's best by area, and the global embeddings' cosines, if any."""
    best, focus = others.compared(regions, 1, _REGION_FOCUS)
    scores = best[:, 0] + best @ (areas / max(float(areas.sum()), 1e-12)) + (best[:, 0] if wholes is None else wholes)
    focus = unit(focus)
    return Likeness(np.divide(scores, 3, dtype=np.float32), focus @ focus.T)


@kernel
def _compared(
    stored: NDArray[Any], starts: Ints, mean: Floats, contexts: Floats, queries: Floats, leading: int, focus: float
) -> tuple[Floats, Floats]:
    """Damping the contexts is symmetric, so it is done to the few queries and sums instead of to the many views."""
    count, width = len(starts) - 1, len(mean)
    against = np.concatenate((_damped(queries.copy(), contexts), contexts))
    lost = np.array([2 - product(each, each) for each in contexts], np.float32)  # of a square along each context
    best, sums = np.full((count, len(queries)), -1, np.float32), np.zeros((count, width), np.float32)
    room = np.empty((np.diff(starts).max(), width), np.float32)
    for image in range(count):
        views = _centred(stored[starts[image] : starts[image + 1]], mean, room)
        found = products(views, against)
        for view in range(len(views)):
            square, closeness = product(views[view], views[view]), 0.0
            for context in range(len(contexts)):
                square -= lost[context] * found[view, len(queries) + context] ** 2
            scale = 1 / np.sqrt(max(float(square), 1e-12))
            for query in range(len(queries)):
                best[image, query] = max(best[image, query], found[view, query] * scale)
                closeness += found[view, query] * scale * (query < leading)
            if leading:
                add_scaled(sums[image], np.exp(closeness / leading / focus) * scale, views[view])
    return best, _damped(sums, contexts)


@kernel
def _centred(stored: NDArray[Any], mean: Floats, room: Floats) -> Floats:
    """At unit length, less the mean."""
    for row in range(len(stored)):
        given, view, square = stored[row], room[row], np.float32(1e-12)
        for axis in range(len(view)):
            view[axis] = widened(given[axis])
            square += view[axis] * view[axis]
        scale = np.float32(1 / np.sqrt(square))
        for axis in range(len(view)):
            view[axis] = view[axis] * scale - mean[axis]
    return room[: len(stored)]


@kernel
def _damped(vectors: Floats, contexts: Floats) -> Floats:
    """It overwrites the vectors."""
    along = products(vectors, contexts)
    for row in range(len(vectors)):
        for context in range(len(contexts)):
            add_scaled(vectors[row], -along[row, context], contexts[context])
    return vectors
