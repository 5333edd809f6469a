"""Small operations on vectors, and Lloyd's k-means."""

from collections.abc import Callable

import numpy as np

from regionseek_core.features import Floats, Ints


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.add.reduce(vectors * vectors, -1, keepdims=True))
    return np.divide(vectors, np.maximum(lengths, np.float32(1e-12)))


def lloyd[Assignment](
    centres: Floats,
    assign: Callable[[Floats, Assignment | None], Assignment],
    update: Callable[[Assignment], Floats],
    iterations: int,
) -> Assignment:
    """Alternate assigning points to centres and updating the centres, and return the last assignment.

    `assign` also gets the previous assignment, and returns that very object to say that nothing has changed.
    """
    assignment = assign(centres, None)
    for _ in range(iterations - 1):
        previous, assignment = assignment, assign(update(assignment), assignment)
        if assignment is previous:
            break
    return assignment


def spherical_kmeans(points: Floats, centres: Floats, iterations: int) -> Ints:
    """Label unit vectors by cosine, starting from these centres. Clusters that empty are dropped."""
    return lloyd(
        centres, lambda now, _: (points @ now.T).argmax(axis=1), lambda labels: directions(points, labels), iterations
    )


def directions(points: Floats, labels: Ints) -> Floats:
    """The mean direction of each label's points, for the labels in use."""
    order = np.argsort(labels, kind="stable")
    return unit(np.add.reduceat(points[order], np.unique(labels[order], return_index=True)[1]))
