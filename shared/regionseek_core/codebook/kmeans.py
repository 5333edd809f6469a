"""Lloyd's k-means. It is the baseline optimiser, and also seeds the default MGA's population."""

import numpy as np

from regionseek_core.codebook.budget import Budget, Progress
from regionseek_core.codebook.partition import Partition
from regionseek_core.features import Floats
from regionseek_core.vectors import lloyd

ITERATIONS = 25  # as in FAISS


def kmeans(points: Floats, count: int, seed: int, progress: Progress) -> Floats:
    return kmeans_run(Budget(points, ITERATIONS, progress), count, ITERATIONS, np.random.default_rng(seed)).means()


def kmeans_run(budget: Budget, count: int, evaluations: int, random: np.random.Generator) -> Partition:
    """One run from random points, until it converges or has spent `evaluations`."""
    start = random.choice(budget.points, count, replace=False)
    return lloyd(start, budget.evaluate, Partition.means, evaluations)
