"""Divisive k-means. It has no random start, so a picture always gets the same regions."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Floats

_CONVERGED = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 10, 0.01)
_FLAT = 1e-5  # less distortion than this is rounding error


class Partition(NamedTuple):
    labels: NDArray[np.int32]
    classes: int
    distortion: float  # mean squared distance to the class's centre


def partitions(points: Floats, most: int) -> Iterator[Partition]:
    """Partitions into 1, 2, ... `most` classes, ending early when nothing is left to split.

    Each starts from the one before. The class and feature with the greatest sum of squares are found, and that class
    is split at that feature's mean.
    """
    labels = np.zeros(len(points), np.int32)
    centres = points.mean(axis=0, keepdims=True, dtype=np.float64).astype(np.float32)
    for classes in range(1, most + 1):
        offsets = points - centres[labels]
        scatter = np.eye(classes, dtype=np.float32)[labels].T @ offsets**2
        distortion = float(scatter.sum()) / len(points)
        yield Partition(labels, classes, distortion)
        if distortion < _FLAT or classes == most:
            return
        widest, feature = np.unravel_index(scatter.argmax(), scatter.shape)
        start = np.where((labels == widest) & (offsets[:, feature] > 0), np.int32(classes), labels)
        _, found, means = cv2.kmeans(points, classes + 1, start[:, None], _CONVERGED, 1, cv2.KMEANS_USE_INITIAL_LABELS)
        labels, centres = np.asarray(found, np.int32).ravel(), np.asarray(means, np.float32)
