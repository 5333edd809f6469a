"""MGA as FIRM describes it (section II.B.2): a random start, and distinct regions as genes."""

from dataclasses import dataclass

import numpy as np

from regionseek_core.codebook.budget import Budget, Progress
from regionseek_core.codebook.evolution import MUTATION_RATE, POPULATION, evolve
from regionseek_core.codebook.partition import Partition, nearest
from regionseek_core.features import Floats

EVALUATIONS = 2400
_CROSSOVER_POINTS = 2


def published_mga(points: Floats, count: int, seed: int, progress: Progress, evaluations: int = EVALUATIONS) -> Floats:
    random, budget = np.random.default_rng(seed), Budget(points, evaluations, progress)
    regions = np.unique(points, axis=0)
    if len(regions) <= count:
        return np.resize(regions, (count, points.shape[1]))
    population = [budget.evaluate(random.choice(regions, count, replace=False)) for _ in range(POPULATION)]
    return evolve(population, RegionGenes(regions, budget, random), budget, random).centres


@dataclass(frozen=True)
class RegionGenes:
    regions: Floats  # all different, so a region's features serve as its index
    budget: Budget
    random: np.random.Generator
    step: float = 0.1

    def breed(self, mother: Partition, father: Partition) -> list[Partition]:
        """Swap the genes between two cuts, blend those at the cuts, and mutate."""
        count = len(mother.centres)
        cuts = np.sort(self.random.integers(count, size=_CROSSOVER_POINTS))
        blend = self.random.random((_CROSSOVER_POINTS, 1), dtype=np.float32)
        children = []
        for outer, inner in [(mother, father), (father, mother)][: self.budget.left]:
            centres = outer.centres.copy()
            centres[cuts[0] : cuts[1]] = inner.centres[cuts[0] : cuts[1]]
            centres[cuts] = self._nearest_regions((1 - blend) * outer.centres[cuts] + blend * inner.centres[cuts])
            mutated = self.random.random(count) < MUTATION_RATE
            centres[mutated] = self.random.choice(self.regions, mutated.sum())
            closer = inner if 2 * (cuts[1] - cuts[0]) > count else outer
            children.append(self.budget.evaluate(self._distinct(centres), closer))
        return children

    def direction(self, parent: Partition, child: Partition) -> Floats:
        return child.centres - parent.centres

    def shifted(self, centres: Floats, shift: Floats) -> Floats:
        moving, centres = shift.any(axis=1), centres.copy()
        if moving.any():
            centres[moving] = self._nearest_regions(centres[moving] + shift[moving])
        return self._distinct(centres)

    def _nearest_regions(self, places: Floats) -> Floats:
        return self.regions[nearest(places, self.regions)]

    def _distinct(self, centres: Floats) -> Floats:
        """Replace each duplicate centre with a random region."""
        taken: set[bytes] = set()
        for centre in centres:
            while centre.tobytes() in taken:
                centre[:] = self.regions[self.random.integers(len(self.regions))]
            taken.add(centre.tobytes())
        return centres
