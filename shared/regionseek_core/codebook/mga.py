"""The default MGA: its population starts from k-means runs, and its genes are real-valued centres."""

import math
from dataclasses import dataclass

import numpy as np

from regionseek_core.codebook.budget import Budget, Progress
from regionseek_core.codebook.evolution import MUTATION_RATE, POPULATION, evolve
from regionseek_core.codebook.kmeans import kmeans_run
from regionseek_core.codebook.merging import merge_centres
from regionseek_core.codebook.partition import Partition, nearest
from regionseek_core.features import Floats

# Few, because `wait()` also waits for index training. The paper's 2,400 lower the summed distance by only 0.5% more.
EVALUATIONS = 72
_EVALUATIONS_PER_INDIVIDUAL = 16
_KMEANS_EVALUATIONS = 4
_CHILD_EVALUATIONS = 2
_FINAL_EVALUATIONS = 8
_EMPTY_SIZE = 1e-6  # an empty cluster is the first to be merged away


def mga(points: Floats, count: int, seed: int, progress: Progress, evaluations: int = EVALUATIONS) -> Floats:
    random, budget = np.random.default_rng(seed), Budget(points, evaluations, progress, reserved=_FINAL_EVALUATIONS)
    size = min(POPULATION, 2 * math.ceil(evaluations / _EVALUATIONS_PER_INDIVIDUAL / 2))  # even, for pairing
    population = [kmeans_run(budget, count, _KMEANS_EVALUATIONS, random) for _ in range(size)]
    best = evolve(population, CentreGenes(budget, random), budget, random)
    for _ in range(_FINAL_EVALUATIONS):
        best = budget.evaluate(best.medians(), best)
    return best.medians()


@dataclass(frozen=True)
class CentreGenes:
    budget: Budget
    random: np.random.Generator
    step: float = 0.1

    def breed(self, mother: Partition, father: Partition) -> list[Partition]:
        """Pool both parents' centres with a few random points, then merge them back to one parent's number."""
        if self.budget.left <= 0:
            return []
        points, count = self.budget.points, len(mother.centres)
        pool = mother.joined(father)
        if mutants := self.random.binomial(count, MUTATION_RATE):
            pool = pool.joined(Partition.around(self.random.choice(points, mutants), points))
        sizes = np.maximum(pool.sizes, _EMPTY_SIZE).astype(np.float32)
        child = self.budget.evaluate(merge_centres(pool.means(), sizes, count))
        for _ in range(min(_CHILD_EVALUATIONS - 1, self.budget.left)):
            child = self.budget.evaluate(child.medians(), child)
        return [child]

    def direction(self, parent: Partition, child: Partition) -> Floats:
        return child.centres - parent.centres[nearest(child.centres, parent.centres)]

    def shifted(self, centres: Floats, shift: Floats) -> Floats:
        return centres + shift
