"""The main loop and local search of the Modified Genetic Algorithm (MGA; FIRM, section II.B.1).

An individual is a set of cluster centres, and each centre is a gene. The default MGA and the published one differ in
their `Genes`.
"""

from operator import attrgetter
from typing import Protocol

import numpy as np

from regionseek_core.codebook.budget import Budget
from regionseek_core.codebook.partition import Partition
from regionseek_core.features import Floats

POPULATION = 50
MUTATION_RATE = 0.04

_TOTAL = attrgetter("total")


class Genes(Protocol):
    """The genetic operators, which depend on how centres are encoded."""

    @property
    def step(self) -> float:
        """One move of the local search, as a share of the way from a parent to its child."""

    def breed(self, mother: Partition, father: Partition) -> list[Partition]:
        """Cross over, mutate and evaluate. Returns fewer children if the budget runs out."""

    def direction(self, parent: Partition, child: Partition) -> Floats:
        """How each of the child's centres has moved from its counterpart in the parent."""

    def shifted(self, centres: Floats, shift: Floats) -> Floats:
        """The valid chromosome nearest to `centres + shift`."""


def evolve(population: list[Partition], genes: Genes, budget: Budget, random: np.random.Generator) -> Partition:
    """The paper's steps 4 to 8: breed until the budget is spent, and return the fittest individual."""
    size = len(population)
    while budget.left > 0:
        pairs = random.permutation(size).reshape(-1, 2)
        couples = [(population[mother], population[father]) for mother, father in pairs]
        parents = {child: couple for couple in couples for child in genes.breed(*couple)}
        children = sorted(parents, key=_TOTAL)
        if children[0].total < min(map(_TOTAL, population)):
            directions = three_directions(*(genes.direction(parent, children[0]) for parent in parents[children[0]]))
            children[0] = local_search(children[0], directions, genes, budget)
        population = sorted(population + children, key=_TOTAL)[:size]
    return min(population, key=_TOTAL)


def three_directions(first: Floats, second: Floats) -> list[Floats]:
    """The two parents' directions, and their mean on the axes where they agree in sign."""
    return [first, second, np.where(np.sign(first) == np.sign(second), (first + second) / 2, 0)]


def local_search(best: Partition, directions: list[Floats], genes: Genes, budget: Budget) -> Partition:
    """Try a move in each direction and take the best, until none is an improvement."""
    while budget.left >= len(directions):
        moves = [genes.shifted(best.centres, genes.step * direction) for direction in directions]
        found = min((budget.evaluate(centres, best) for centres in moves), key=_TOTAL)
        if found.total >= best.total:
            break
        best = found
    return best
